/* What happens before what, in a real kernel.
 *
 * A barrier of a whole group or subgroup only notes its epoch, and sim/rules/race.h draws the
 * conclusions. Vector clocks carry the rest: barriers of only some lanes, and a release that an
 * acquire observes through a volatile or atomic access. A fence orders nothing by itself. A barrier
 * passes each lane's fences on to the others, so one lane may signal or wait for its group.
 *
 * A release and an acquire pair only if each is in the other's scope. So a release goes into the
 * clocks of its scope and of all narrower ones, and an acquire takes from the same. */
#include "sim/kernel/run/memory.h"

#include <stdlib.h>
#include <string.h>

enum { DEVICE = LW_ACROSS_DEVICE, GROUP = LW_ACROSS_GROUP, SUBGROUP = LW_ACROSS_SUBGROUP };

/* A clock has keys for a lane, for a subgroup and for a whole group. */
enum { SUBGROUP_KEYS = LW_MAX_LANES, GROUP_KEY = 2 * LW_MAX_LANES, KEYS = 4 * LW_MAX_LANES };

static uint64_t key_of(uint32_t group, unsigned memory, unsigned who) {
  return ((uint64_t)group * LW_MEMORIES + memory) * KEYS + who;
}

static bool has_exited(const struct lw_issue *issue, unsigned item) {
  const struct lw_mapping *mapping = &issue->state->mapping;
  return !lw_has_lane(issue->subgroup->group->subgroups[mapping->subgroup[item]].live,
                      mapping->lane[item]);
}

/* The key of a group stands for the lanes at its barriers. Which those were is known only for the
 * present group. */
static bool left_before_barrier(const struct lw_issue *issue, const struct lw_access_record *record,
                                unsigned item) {
  const struct lw_work_group *group = issue->subgroup->group;
  return record->group == group->index && has_exited(issue, item) &&
         record->epoch >= group->exited[item].group[LW_EXECUTION];
}

bool lw_clock_knows(const struct lw_issue *issue, const struct lw_vector_clock *clock,
                    unsigned memory, const struct lw_access_record *record, unsigned item) {
  uint64_t keys = key_of(record->group, memory, 0);
  return clock &&
         ((record->epoch < lw_known_epoch(clock, keys + GROUP_KEY) &&
           !left_before_barrier(issue, record, item)) ||
          record->epoch <
              lw_known_epoch(clock, keys + SUBGROUP_KEYS + issue->state->mapping.subgroup[item]) ||
          record->epoch < lw_known_epoch(clock, keys + item));
}

bool lw_lacks_acquire(const struct lw_issue *issue, unsigned lane, unsigned memory,
                      const struct lw_access_record *record, unsigned item) {
  const struct lw_lane_clocks *clocks = issue->subgroup->group->clocks;
  if (!clocks)
    return false;
  clocks += issue->subgroup->item[lane];
  for (unsigned scope = DEVICE; scope <= SUBGROUP; scope++)
    if (lw_clock_knows(issue, clocks->observed[scope], memory, record, item))
      return true;
  return false;
}

/* A barrier of its subgroup counts for other subgroups once a lane from there has met the group. */
static bool is_ordered_by_barriers(const struct lw_issue *issue, unsigned lane, unsigned memory,
                                   uint32_t epoch, unsigned item) {
  const struct lw_subgroup *own = issue->subgroup;
  const struct lw_work_group *group = own->group;
  const struct lw_subgroup *other = &group->subgroups[issue->state->mapping.subgroup[item]];
  const struct lw_last_barriers *last = &group->exited[item];
  uint32_t passed_on =
      LW_MIN(last->subgroup[memory], other == own ? UINT32_MAX : other->published[memory]);
  uint32_t last_barrier = LW_MAX(last->group[memory], passed_on);
  return lw_happens_before((struct lw_earlier_access){
      epoch, item == own->item[lane], other == own, group->barrier[memory], own->barrier[memory],
      has_exited(issue, item) ? &last_barrier : NULL});
}

int lw_find_unordered(const struct lw_issue *issue, unsigned lane, unsigned memory,
                      const struct lw_access_record *record) {
  const struct lw_work_group *group = issue->subgroup->group;
  const struct lw_vector_clock *known =
      group->clocks ? group->clocks[issue->subgroup->item[lane]].known : NULL;
  bool same_group = record->group == group->index;
  if (!same_group &&
      record->epoch < lw_known_epoch(known, key_of(record->group, memory, GROUP_KEY)))
    return -1;
  for (uint32_t lanes = record->lanes; lanes; lanes &= lanes - 1) {
    unsigned item = 32 * record->run + __builtin_ctz(lanes);
    if (!(same_group && is_ordered_by_barriers(issue, lane, memory, record->epoch, item)) &&
        !lw_clock_knows(issue, known, memory, record, item))
      return item;
  }
  return -1;
}

void lw_note_exits(struct lw_subgroup *subgroup, lw_lane_set lanes) {
  struct lw_last_barriers last;
  memcpy(last.group, subgroup->group->barrier, sizeof last.group);
  memcpy(last.subgroup, subgroup->barrier, sizeof last.subgroup);
  LW_EACH_LANE(lane, lanes)
    subgroup->group->exited[subgroup->item[lane]] = last;
}

static struct lw_lane_clocks *clocks_of(const struct lw_issue *issue, unsigned lane) {
  struct lw_work_group *group = issue->subgroup->group;
  if (!group->clocks) {
    lw_charge_memory(issue->state, issue->state->lanes * sizeof *group->clocks);
    group->clocks = lw_alloc(issue->state->lanes, sizeof *group->clocks);
  }
  return &group->clocks[issue->subgroup->item[lane]];
}

void lw_start_epoch(const struct lw_issue *issue) {
  if (++issue->subgroup->group->now == UINT32_MAX)
    lw_refuse_launch(issue->state, "a group passes more than 2^32 barriers and fences");
  lw_charge_memory(issue->state, 0);
}

/* Adds the accesses to `orders` that the barriers of the lanes' group and subgroup have ordered. */
static void learn_barriers(const struct lw_issue *issue, unsigned orders,
                           struct lw_vector_clock **clock) {
  const struct lw_subgroup *subgroup = issue->subgroup;
  const struct lw_work_group *group = subgroup->group;
  for (unsigned memory = 0; memory < LW_MEMORIES; memory++) {
    if (!(orders & LW_BIT(memory)))
      continue;
    lw_learn_epoch(clock, key_of(group->index, memory, GROUP_KEY), group->barrier[memory],
                   &issue->state->bytes);
    if (subgroup->barrier[memory] > group->barrier[memory])
      lw_learn_epoch(clock, key_of(group->index, memory, SUBGROUP_KEYS + subgroup->index),
                     subgroup->barrier[memory], &issue->state->bytes);
  }
}

/* Adds all earlier accesses to `orders` by a lane, or by the lanes of another key. */
static void learn_own(const struct lw_issue *issue, unsigned who, unsigned orders,
                      struct lw_vector_clock **clock) {
  const struct lw_work_group *group = issue->subgroup->group;
  for (unsigned memory = 0; memory < LW_MEMORIES; memory++)
    if (orders & LW_BIT(memory))
      lw_learn_epoch(clock, key_of(group->index, memory, who), group->now, &issue->state->bytes);
}

static void learn_lane(const struct lw_issue *issue, unsigned lane,
                       struct lw_vector_clock **clock) {
  lw_learn_clock(clock, clocks_of(issue, lane)->known, &issue->state->bytes);
  learn_barriers(issue, issue->at->orders, clock);
  learn_own(issue, issue->subgroup->item[lane], issue->at->orders, clock);
}

lw_lane_set lw_recall_past(const struct lw_issue *issue, lw_lane_set lanes, unsigned orders,
                           struct lw_vector_clock **clock) {
  lw_lane_set alike = lanes;
  if (issue->subgroup->group->clocks) {
    struct lw_vector_clock *known = clocks_of(issue, lw_lowest_lane(lanes))->known;
    LW_EACH_LANE(lane, lanes)
      alike &= clocks_of(issue, lane)->known == known ? alike : ~lw_lane_bit(lane);
    lw_learn_clock(clock, known, &issue->state->bytes);
  }
  learn_barriers(issue, orders, clock);
  return alike;
}

static bool acquires(const struct lw_instruction *at) {
  return at->order == LW_ACQUIRE || at->order == LW_ACQUIRE_RELEASE;
}

static bool releases(const struct lw_instruction *at) { return at->order >= LW_RELEASE; }

static unsigned widest_scope(const struct lw_instruction *at, bool only_shared) {
  return only_shared ? LW_MAX(at->scope, LW_ACROSS_GROUP) : at->scope;
}

static unsigned narrowest_scope(const struct lw_issue *issue) {
  return issue->state->code->scopes_subgroups ? SUBGROUP : GROUP;
}

void lw_run_fence(const struct lw_issue *issue) {
  const struct lw_instruction *at = issue->at;
  size_t *bytes = &issue->state->bytes;
  unsigned widest = widest_scope(at, at->orders == LW_ORDERS_SHARED);
  unsigned narrowest = narrowest_scope(issue);
  if (issue->state->dispatch.ignores_races || !at->orders)
    return;
  lw_start_epoch(issue);
  if (releases(at))
    lw_note_release(issue);
  issue->state->execution->width_matters |= widest == SUBGROUP;
  if (releases(at) && widest != SUBGROUP)
    issue->subgroup->group->fenced[widest] |= at->orders;
  if (releases(at) && widest == DEVICE && at->orders == LW_ORDERS_ALL)
    issue->subgroup->just_fenced |= issue->lanes;
  LW_EACH_LANE(lane, issue->lanes) {
    struct lw_lane_clocks *clocks = clocks_of(issue, lane);
    for (unsigned scope = widest; acquires(at) && scope <= narrowest; scope++) {
      lw_learn_clock(&clocks->known, clocks->observed[scope], bytes);
      lw_forget_clock(&clocks->observed[scope], bytes);
    }
    if (!releases(at))
      continue;
    learn_lane(issue, lane, &clocks->fenced[widest]);
    for (unsigned scope = widest + 1; scope <= narrowest; scope++)
      lw_learn_clock(&clocks->fenced[scope], clocks->fenced[widest], bytes);
  }
}

static void forget_group_releases(struct lw_executor_state *state,
                                  struct lw_strong_accesses *word) {
  lw_forget_clock(&word->released[GROUP], &state->bytes);
  if (!word->within_subgroups)
    return;
  for (unsigned i = 0; i < state->subgroup_count; i++)
    lw_forget_clock(&word->within_subgroups[i], &state->bytes);
  state->bytes -= state->subgroup_count * sizeof(struct lw_vector_clock *);
  free(word->within_subgroups);
  word->within_subgroups = NULL;
}

void lw_forget_releases(struct lw_executor_state *state, struct lw_strong_accesses *word) {
  lw_forget_clock(&word->released[DEVICE], &state->bytes);
  forget_group_releases(state, word);
}

/* What the word passes on within the access's instance of that scope. */
static struct lw_vector_clock **released_in(const struct lw_word_access *access, unsigned scope) {
  struct lw_executor_state *state = access->issue->state;
  struct lw_strong_accesses *word = access->word->strong;
  if (scope != SUBGROUP)
    return &word->released[scope];
  if (!word->within_subgroups) {
    lw_charge_memory(state, state->subgroup_count * sizeof(struct lw_vector_clock *));
    word->within_subgroups = lw_alloc(state->subgroup_count, sizeof(struct lw_vector_clock *));
  }
  return &word->within_subgroups[access->issue->subgroup->index];
}

static void observe(const struct lw_word_access *access) {
  const struct lw_issue *issue = access->issue;
  const struct lw_strong_accesses *word = access->word->strong;
  unsigned narrowest = word->group != access->record.group ? DEVICE
                       : word->within_subgroups            ? SUBGROUP
                                                           : GROUP;
  for (unsigned scope = issue->at->scope; scope <= narrowest; scope++) {
    struct lw_vector_clock *released = *released_in(access, scope);
    if (!released)
      continue;
    struct lw_lane_clocks *clocks = clocks_of(issue, access->lane);
    lw_learn_clock(acquires(issue->at) ? &clocks->known : &clocks->observed[scope], released,
                   &issue->state->bytes);
  }
}

static void release(const struct lw_word_access *access) {
  const struct lw_issue *issue = access->issue;
  struct lw_work_group *group = issue->subgroup->group;
  struct lw_strong_accesses *word = access->word->strong;
  size_t *bytes = &issue->state->bytes;
  struct lw_vector_clock *own = NULL;
  if (releases(issue->at)) {
    lw_start_epoch(issue);
    lw_note_release(issue);
    learn_lane(issue, access->lane, &own);
  }
  const struct lw_lane_clocks *clocks = clocks_of(issue, access->lane);
  for (unsigned scope = widest_scope(issue->at, access->region->shared);
       scope <= narrowest_scope(issue); scope++) {
    if (!own && !clocks->fenced[scope])
      continue;
    if (scope != DEVICE && word->group != group->index) {
      forget_group_releases(issue->state, word);
      word->group = group->index;
    }
    lw_learn_clock(released_in(access, scope), clocks->fenced[scope], bytes);
    lw_learn_clock(released_in(access, scope), own, bytes);
    group->has_released |= scope == DEVICE;
  }
  lw_forget_clock(&own, bytes);
}

void lw_pass_clocks(const struct lw_word_access *access) {
  access->issue->state->execution->width_matters |= access->issue->at->scope == LW_ACROSS_SUBGROUP;
  if (access->kind != LW_ACCESS_WRITE)
    observe(access);
  if (access->kind != LW_ACCESS_READ &&
      (access->issue->subgroup->group->clocks || releases(access->issue->at)))
    release(access);
}

/* These two leave a subgroup's clocks with their lane. */
static void learn_clocks(struct lw_lane_clocks *to, const struct lw_lane_clocks *from,
                         size_t *bytes) {
  lw_learn_clock(&to->known, from->known, bytes);
  for (unsigned scope = DEVICE; scope <= GROUP; scope++) {
    lw_learn_clock(&to->observed[scope], from->observed[scope], bytes);
    lw_learn_clock(&to->fenced[scope], from->fenced[scope], bytes);
  }
}

static void forget_clocks(struct lw_lane_clocks *clocks, size_t *bytes) {
  lw_forget_clock(&clocks->known, bytes);
  for (unsigned scope = DEVICE; scope <= GROUP; scope++) {
    lw_forget_clock(&clocks->observed[scope], bytes);
    lw_forget_clock(&clocks->fenced[scope], bytes);
  }
}

static void forget_all_clocks(struct lw_lane_clocks *clocks, size_t *bytes) {
  forget_clocks(clocks, bytes);
  lw_forget_clock(&clocks->observed[SUBGROUP], bytes);
  lw_forget_clock(&clocks->fenced[SUBGROUP], bytes);
}

void lw_release_to_barrier(const struct lw_issue *issue, struct lw_lane_clocks *barrier) {
  const struct lw_subgroup *subgroup = issue->subgroup;
  unsigned orders = issue->at->orders;
  if (issue->state->dispatch.ignores_races)
    return;
  lw_start_epoch(issue);
  learn_barriers(issue, orders, &barrier->known);
  if (issue->lanes == subgroup->present)
    learn_own(issue, SUBGROUP_KEYS + subgroup->index, orders, &barrier->known);
  LW_EACH_LANE(lane, issue->lanes) {
    learn_clocks(barrier, clocks_of(issue, lane), &issue->state->bytes);
    if (issue->lanes != subgroup->present)
      learn_own(issue, subgroup->item[lane], orders, &barrier->known);
  }
}

/* Gives each lane at a barrier what the others in that scope have fenced, as known or as observed.
 * The parts of one subgroup lie together. */
static void pass_fences(const struct lw_issue *parts, unsigned count, unsigned scope,
                        bool acquired) {
  size_t *bytes = &parts->state->bytes;
  for (const struct lw_issue *first = parts, *end = parts; first < parts + count; first = end) {
    struct lw_vector_clock *all = NULL;
    for (; end < parts + count && (scope == GROUP || end->subgroup == first->subgroup); end++)
      LW_EACH_LANE(lane, end->lanes)
        lw_learn_clock(&all, clocks_of(end, lane)->fenced[scope], bytes);
    for (const struct lw_issue *part = first; part < end; part++)
      LW_EACH_LANE(lane, part->lanes) {
        struct lw_lane_clocks *clocks = clocks_of(part, lane);
        lw_learn_clock(acquired ? &clocks->known : &clocks->observed[scope], all, bytes);
      }
    lw_forget_clock(&all, bytes);
  }
}

/* The barrier's clocks include each lane's own, so they simply replace those. */
void lw_acquire_from_barrier(struct lw_executor_state *state, const struct lw_issue *parts,
                             unsigned count, struct lw_lane_clocks *barrier) {
  size_t *bytes = &state->bytes;
  if (state->dispatch.ignores_races)
    return;
  lw_learn_clock(&barrier->known, barrier->fenced[GROUP], bytes);
  for (const struct lw_issue *part = parts; part < parts + count; part++)
    LW_EACH_LANE(lane, part->lanes) {
      part->subgroup->just_fenced &= ~lw_lane_bit(lane);
      forget_clocks(clocks_of(part, lane), bytes);
      learn_clocks(clocks_of(part, lane), barrier, bytes);
    }
  forget_clocks(barrier, bytes);
  if (count && state->code->scopes_subgroups)
    pass_fences(parts, count, SUBGROUP, true);
}

/* A fence for the group says no more than a barrier of all of it that orders the same memory. */
static void drop_group_fences(const struct lw_issue *issue, unsigned orders) {
  struct lw_work_group *group = issue->subgroup->group;
  if (group->fenced[GROUP] && !((group->fenced[GROUP] | group->fenced[DEVICE]) & ~orders))
    for (unsigned item = 0; item < issue->state->lanes; item++)
      lw_forget_clock(&group->clocks[item].fenced[GROUP], &issue->state->bytes);
  group->fenced[DEVICE] = group->fenced[GROUP] = 0;
}

/* Where all lanes of a group fence and then meet, one key can stand for theirs. */
static void merge_device_fences(const struct lw_issue *issue) {
  struct lw_work_group *group = issue->subgroup->group;
  size_t *bytes = &issue->state->bytes;
  for (unsigned i = 0; i < issue->state->subgroup_count; i++)
    if (group->subgroups[i].just_fenced != group->subgroups[i].present)
      return;
  struct lw_vector_clock *all = NULL;
  learn_own(issue, GROUP_KEY, LW_ORDERS_ALL, &all);
  for (unsigned item = 0; item < issue->state->lanes; item++) {
    lw_learn_clock(&all, group->clocks[item].known, bytes);
    lw_forget_clock(&group->clocks[item].fenced[DEVICE], bytes);
    lw_forget_clock(&group->clocks[item].fenced[GROUP], bytes);
  }
  lw_learn_clock(&group->clocks->fenced[GROUP], all, bytes);
  group->clocks->fenced[DEVICE] = all;
}

static void note_whole_barrier(const struct lw_issue *issue, unsigned orders, bool of_group) {
  struct lw_work_group *group = issue->subgroup->group;
  lw_start_epoch(issue);
  for (unsigned memory = 0; memory < LW_MEMORIES; memory++) {
    if (!((orders | LW_BIT(LW_EXECUTION)) & LW_BIT(memory)))
      continue;
    (of_group ? group->barrier : issue->subgroup->barrier)[memory] = group->now;
    for (unsigned i = 0; of_group && i < issue->state->subgroup_count; i++)
      if (group->subgroups[i].live)
        group->subgroups[i].published[memory] = group->subgroups[i].barrier[memory];
    if (of_group && group->live == issue->state->lanes)
      group->past[memory] = group->now;
  }
  if (!of_group || issue->at->only_waits)
    return;
  drop_group_fences(issue, orders);
  if (group->live == issue->state->lanes)
    merge_device_fences(issue);
}

void lw_order_meeting(const struct lw_issue *parts, unsigned count, unsigned orders) {
  const struct lw_work_group *group = parts->subgroup->group;
  struct lw_lane_clocks barrier = {0};
  unsigned lanes = 0;
  for (unsigned i = 0; i < count; i++)
    lanes += lw_count_lanes(parts[i].lanes);
  bool of_subgroup = parts->subgroup == parts[count - 1].subgroup &&
                     lanes == lw_count_lanes(parts->subgroup->live);
  bool whole = lanes == group->live || of_subgroup;
  if (whole)
    note_whole_barrier(parts, orders, lanes == group->live);
  if (parts->at->only_waits) {
    for (unsigned scope = GROUP; group->clocks && scope <= narrowest_scope(parts); scope++)
      pass_fences(parts, count, scope, false);
    return;
  }
  if (whole) {
    if (!group->clocks)
      return;
    for (const struct lw_issue *part = parts; part < parts + count; part++)
      LW_EACH_LANE(lane, part->lanes)
        learn_clocks(&barrier, clocks_of(part, lane), &parts->state->bytes);
  } else {
    for (unsigned i = 0; i < count; i++)
      lw_release_to_barrier(&parts[i], &barrier);
  }
  lw_acquire_from_barrier(parts->state, parts, count, &barrier);
}

void lw_share_observations(const struct lw_issue *parts, unsigned count) {
  size_t *bytes = &parts->state->bytes;
  struct lw_lane_clocks all = {0};
  unsigned narrowest = parts->subgroup == parts[count - 1].subgroup ? SUBGROUP : GROUP;
  for (unsigned pass = 0; pass < 2; pass++)
    for (const struct lw_issue *part = parts; part < parts + count; part++)
      LW_EACH_LANE(lane, part->lanes) {
        struct lw_lane_clocks *to = pass ? clocks_of(part, lane) : &all;
        const struct lw_lane_clocks *from = pass ? &all : clocks_of(part, lane);
        lw_learn_clock(&to->known, from->known, bytes);
        for (unsigned scope = DEVICE; scope <= narrowest; scope++)
          lw_learn_clock(&to->observed[scope], from->observed[scope], bytes);
      }
  forget_all_clocks(&all, bytes);
}

void lw_end_ordering(struct lw_executor_state *state, struct lw_work_group *group) {
  if (!group->has_released) {
    state->never_ordered[group->index / 8] |= LW_BIT(group->index % 8);
    lw_forget_links(state, group->index);
  }
  for (unsigned i = 0; i < LW_BARRIERS; i++)
    forget_clocks(&group->barriers[i].released, &state->bytes);
  if (!group->clocks)
    return;
  for (unsigned item = 0; item < state->lanes; item++)
    forget_all_clocks(&group->clocks[item], &state->bytes);
  state->bytes -= state->lanes * sizeof *group->clocks;
  free(group->clocks);
}
