/* What happens before what: program order within a lane, barriers, and the end of a launch.
 *
 * A stamp is an epoch and a "who": one lane, several lanes of one subgroup (named by any one of
 * them), or lanes of several subgroups. That is all that a barrier can tell apart. */
#include "sim/memory.h"

enum { WHO_BITS = 12, SEVERAL = LW_MAX_LANES, MANY = (1 << WHO_BITS) - 1 };

_Static_assert(LW_MAX_WORK + 2 * LW_MAX_GROUPS * LW_MAX_LAUNCHES < 1 << (32 - WHO_BITS),
               "every epoch fits a stamp");

static uint32_t epoch_of(lw_stamp stamp) { return stamp >> WHO_BITS; }

static unsigned who(lw_stamp stamp) { return stamp & MANY; }

void lw_start_clock(struct lw_machine *machine) {
  struct lw_clock *clock = &machine->memory->clock;
  clock->now = lw_run_number(machine) == 0 ? 1 : clock->now + 1;
  clock->group_start = clock->now;
  if (machine->group == 0)
    clock->launch_start = clock->now;
  memset(clock->group_barrier, 0, sizeof clock->group_barrier);
  memset(clock->subgroup_barrier, 0, machine->subgroup_count * sizeof *clock->subgroup_barrier);
}

void lw_note_barrier(const struct lw_moment *moment) {
  struct lw_clock *clock = &moment->machine->memory->clock;
  unsigned count;
  const struct lw_team *teams = lw_teams(moment, &count);
  clock->now++;
  for (unsigned i = 0; i < count; i++) {
    lw_trials trials = 0;
    for (unsigned lane = 0; lane < teams[i].count; lane++)
      trials |= moment->active[teams[i].item[lane]];
    bool group = moment->step->scope == LW_SCOPE_GROUP;
    LW_EACH_IN(t, trials)
      (group ? clock->group_barrier : clock->subgroup_barrier[i])[t] = clock->now;
  }
}

void lw_note_exit(const struct lw_moment *moment) {
  struct lw_machine *machine = moment->machine;
  struct lw_clock *clock = &machine->memory->clock;
  for (unsigned item = 0; item < machine->lanes; item++) {
    machine->present[item] &= ~moment->active[item];
    LW_EACH_IN(t, moment->active[item])
      clock->exited[item][t] = clock->group_barrier[t];
  }
}

static bool in_subgroup_of(const struct lw_machine *machine, lw_stamp stamp, unsigned item) {
  const uint16_t *subgroup = machine->mapping.subgroup;
  return who(stamp) != MANY && subgroup[who(stamp) % SEVERAL] == subgroup[item];
}

/* No later barrier can order these: another group's accesses, and the last of a lane that exited.
 */
static bool is_stranded(const struct lw_machine *machine, lw_stamp stamp, unsigned trial) {
  const struct lw_clock *clock = &machine->memory->clock;
  unsigned lane = who(stamp);
  return epoch_of(stamp) < clock->group_start ||
         (lane < SEVERAL && !lw_member(machine->present[lane], trial) &&
          epoch_of(stamp) >= clock->exited[lane][trial]);
}

bool lw_is_concurrent(const struct lw_machine *machine, lw_stamp stamp, unsigned item,
                      unsigned trial) {
  const struct lw_clock *clock = &machine->memory->clock;
  uint32_t epoch = epoch_of(stamp);
  if (epoch < clock->launch_start)
    return false;
  if (is_stranded(machine, stamp, trial))
    return true;
  if (who(stamp) == item || epoch < clock->group_barrier[trial])
    return false;
  return !in_subgroup_of(machine, stamp, item) ||
         epoch >= clock->subgroup_barrier[machine->mapping.subgroup[item]][trial];
}

lw_stamp lw_restamp(const struct lw_machine *machine, lw_stamp stamp, unsigned item,
                    unsigned trial) {
  lw_stamp now = machine->memory->clock.now << WHO_BITS;
  if (!lw_is_concurrent(machine, stamp, item, trial))
    return now | item;
  if (is_stranded(machine, stamp, trial))
    return stamp;
  return now | (in_subgroup_of(machine, stamp, item) ? SEVERAL + item : MANY);
}

struct lw_word lw_stamp_text(const struct lw_machine *machine, lw_stamp stamp) {
  struct lw_word word = {"other lanes"};
  if (epoch_of(stamp) < machine->memory->clock.group_start)
    return (struct lw_word){"another group"};
  if (who(stamp) < SEVERAL)
    snprintf(word.text, sizeof word.text, "lane %u", who(stamp));
  return word;
}
