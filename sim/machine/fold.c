/* Reductions and scans in all their cases, one trial at a time. */
#include "sim/rules/fold.h"
#include "sim/machine/execute.h"

/* Lanes that are folded together in one trial, by their items and in the order of their terms. */
struct members {
  unsigned trial;
  unsigned count;
  uint16_t item[LW_MAX_LANES];
};

static void give(struct lw_instance *instance, unsigned item, unsigned trial, uint64_t bits,
                 const struct lw_choice *choice) {
  lw_set(&instance->result, 0, item, trial, bits);
  if (choice->state != LW_EXACT)
    lw_choose(instance, 0, item, trial, choice);
}

static void fold_members(struct lw_instance *instance, const struct lw_arithmetic *arithmetic,
                         const struct members *members) {
  const struct lw_step *step = instance->step;
  const struct lw_value *terms = &instance->operand[0];
  const uint16_t *lanes = instance->machine->mapping.lane;
  unsigned t = members->trial;
  uint64_t seen[LW_MAX_LANES];
  struct lw_partial partial;
  struct lw_choice choice;
  lw_start_partial(&partial, step->fn, step->type.scalar, arithmetic, seen);
  for (unsigned i = 0; i < members->count; i++) {
    unsigned item = members->item[i];
    if (lw_has(step->op, LW_EXCLUSIVE))
      give(instance, item, t, lw_partial_result(&partial, &choice), &choice);
    lw_extend_partial(&partial, lw_get(terms, 0, item, t), lw_member(terms->known[item], t),
                      step->scope == LW_SCOPE_GROUP ? item : lanes[item]);
    if (lw_has(step->op, LW_INCLUSIVE))
      give(instance, item, t, lw_partial_result(&partial, &choice), &choice);
  }
  if (!lw_is_scan(step->op)) {
    uint64_t bits = lw_partial_result(&partial, &choice);
    for (unsigned i = 0; i < members->count; i++)
      give(instance, members->item[i], t, bits, &choice);
  }
  for (unsigned i = lw_partial_is_spoilt(&partial) ? members->count : 0; i-- > 0;)
    instance->result.known[members->item[i]] &= ~LW_BIT(t);
}

/* Moves the lanes that have the first one's label out of `rest`. It has no branch on the labels,
 * which are random. */
static void take_partition(const struct lw_value *labels, struct members *rest,
                           struct members *partition) {
  uint64_t label = lw_get(labels, 0, rest->item[0], rest->trial);
  unsigned taken = 0;
  for (unsigned i = 0; i < rest->count; i++) {
    unsigned item = partition->item[taken] = rest->item[i - taken] = rest->item[i];
    taken += lw_get(labels, 0, item, rest->trial) == label;
  }
  partition->trial = rest->trial;
  partition->count = taken;
  rest->count -= taken;
}

void lw_fold_trials(struct lw_instance *instance, const struct lw_team *team, lw_trials trials) {
  enum lw_scalar scalar = instance->step->type.scalar;
  const struct lw_arithmetic arithmetic =
      lw_arithmetic_of(instance->machine->dialect, lw_is(scalar, LW_FLOATS) ? scalar : LW_F32);
  for (unsigned lane = 0; lane < team->count; lane++)
    instance->result.known[team->item[lane]] |= trials;
  struct members active = {0}, partition = {0};
  LW_EACH_IN(t, trials) {
    active.trial = t;
    active.count = 0;
    for (unsigned lane = 0; lane < team->count; lane++) {
      active.item[active.count] = team->item[lane];
      active.count += lw_member(instance->active[team->item[lane]], t);
    }
    if (!lw_has(instance->step->op, LW_PARTITIONED)) {
      fold_members(instance, &arithmetic, &active);
      continue;
    }
    while (active.count) {
      take_partition(&instance->operand[1], &active, &partition);
      fold_members(instance, &arithmetic, &partition);
    }
  }
}
