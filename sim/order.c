/* Advances the clock by which accesses are ordered. */
#include "sim/order.h"

#include <stdlib.h>

_Static_assert(LW_MAX_WORK + 2 * LW_MAX_GROUPS * LW_MAX_LAUNCHES < 1 << (32 - LW_WHO_BITS),
               "every epoch fits a stamp");

struct lw_clock *lw_clock_new(unsigned lanes) {
  struct lw_clock *clock = lw_alloc(1, sizeof *clock);
  clock->subgroup_barrier = lw_alloc(lanes, sizeof *clock->subgroup_barrier);
  clock->exited = lw_alloc(lanes, sizeof *clock->exited);
  return clock;
}

void lw_clock_free(struct lw_clock *clock) {
  free(clock->subgroup_barrier);
  free(clock->exited);
  free(clock);
}

void lw_start_clock(struct lw_machine *machine) {
  struct lw_clock *clock = machine->clock;
  clock->now = lw_run_number(machine) == 0 ? 1 : clock->now + 1;
  clock->group_start = clock->now;
  if (machine->group == 0)
    clock->launch_start = clock->now;
  clock->exits = 0;
  for (unsigned t = 0; t < LW_TRIALS; t++)
    clock->past[t] = clock->launch_start << LW_WHO_BITS;
  memset(clock->group_barrier, 0, sizeof clock->group_barrier);
  memset(clock->subgroup_barrier, 0, machine->subgroup_count * sizeof *clock->subgroup_barrier);
}

void lw_note_barrier(const struct lw_moment *moment) {
  struct lw_clock *clock = moment->machine->clock;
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
    LW_EACH_IN(t, group && moment->machine->group == 0 ? trials & ~clock->exits : 0)
      clock->past[t] = clock->now << LW_WHO_BITS;
  }
}

void lw_note_exit(const struct lw_moment *moment) {
  struct lw_machine *machine = moment->machine;
  struct lw_clock *clock = machine->clock;
  for (unsigned item = 0; item < machine->lanes; item++) {
    clock->exits |= moment->active[item];
    machine->present[item] &= ~moment->active[item];
    const uint32_t *subgroup_barrier = clock->subgroup_barrier[machine->mapping.subgroup[item]];
    LW_EACH_IN(t, moment->active[item]) {
      clock->exited[item][0][t] = clock->group_barrier[t];
      clock->exited[item][1][t] = LW_MAX(clock->group_barrier[t], subgroup_barrier[t]);
    }
  }
}

struct lw_word lw_stamp_text(const struct lw_machine *machine, lw_stamp stamp) {
  struct lw_word word = {"other lanes"};
  if (lw_epoch(stamp) < machine->clock->group_start)
    return (struct lw_word){"another group"};
  if (lw_who(stamp) < LW_SEVERAL)
    snprintf(word.text, sizeof word.text, "lane %u", lw_who(stamp));
  return word;
}
