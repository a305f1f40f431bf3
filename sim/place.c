/* Where a lane is, and what a mask says of it. */
#include "sim/execute.h"

typedef unsigned __int128 wide_mask;

static wide_mask lanes_below(unsigned lane) {
  return lane >= LW_MAX_WIDTH ? ~(wide_mask)0 : ((wide_mask)1 << lane) - 1;
}

static wide_mask place_of(const struct lw_machine *machine, enum lw_op op, unsigned item) {
  const unsigned *shape = machine->c->shape;
  unsigned lane = machine->mapping.lane[item];
  unsigned width = machine->mapping.width;
  switch (op) {
  case LW_OP_LOCAL_ID:
    return item;
  case LW_OP_LOCAL_X:
    return item % shape[0];
  case LW_OP_LOCAL_Y:
    return item / shape[0] % shape[1];
  case LW_OP_LOCAL_Z:
    return item / shape[0] / shape[1];
  case LW_OP_GROUP_ID:
    return machine->group;
  case LW_OP_LAUNCH_ID:
    return machine->launch;
  case LW_OP_LANE_ID:
    return lane;
  case LW_OP_SUBGROUP_ID:
    return machine->mapping.subgroup[item];
  case LW_OP_SUBGROUP_SIZE:
    return lw_subgroup_of(machine, item)->size;
  case LW_OP_SUBGROUP_WIDTH:
    return width;
  case LW_OP_SUBGROUP_COUNT:
    return machine->subgroup_count;
  case LW_OP_LANEMASK_EQ:
    return lanes_below(lane + 1) & ~lanes_below(lane);
  case LW_OP_LANEMASK_LT:
    return lanes_below(lane);
  case LW_OP_LANEMASK_LE:
    return lanes_below(lane + 1);
  case LW_OP_LANEMASK_GT:
    return lanes_below(width) & ~lanes_below(lane + 1);
  default:
    return lanes_below(width) & ~lanes_below(lane);
  }
}

LW_VECTORISED void lw_execute_place(struct lw_moment *moment) {
  const struct lw_machine *machine = moment->machine;
  unsigned rows = lw_rows(moment->step->type);
  bool known = rows == 1 || machine->mapping.width <= LW_MAX_WIDTH;
  for (unsigned item = 0; item < machine->lanes; item++) {
    wide_mask value = place_of(machine, moment->step->op, item);
    for (unsigned row = 0; row < rows; row++) {
      uint64_t bits = value >> (64 * row);
      uint64_t *to = lw_at(&moment->result, row, item);
      LW_EACH_TRIAL(t)
        to[t] = bits;
    }
    moment->result.known[item] = known ? LW_ALL_TRIALS : 0;
  }
}

/* The bits of a mask that a query looks at. */
static wide_mask window_of(enum lw_op op, unsigned lane, unsigned width) {
  if (op == LW_OP_BALLOT_COUNT_INCLUSIVE || op == LW_OP_BALLOT_COUNT_EXCLUSIVE)
    return lanes_below(lane + (op == LW_OP_BALLOT_COUNT_INCLUSIVE));
  return op == LW_OP_INVERSE_BALLOT ? lanes_below(lane + 1) & ~lanes_below(lane)
                                    : lanes_below(width);
}

/* False if the answer is unspecified. */
LW_INLINE bool query(const struct lw_moment *moment, unsigned item, uint64_t low, uint64_t high,
                     uint64_t index, uint64_t *answer) {
  const struct lw_machine *machine = moment->machine;
  switch (moment->step->op) {
  case LW_OP_BALLOT_LSB:
  case LW_OP_BALLOT_MSB:
    if (!(low | high))
      *answer = machine->mapping.width;
    else if (moment->step->op == LW_OP_BALLOT_LSB)
      *answer = low ? __builtin_ctzll(low) : 64 + __builtin_ctzll(high);
    else
      *answer = high ? 127 - __builtin_clzll(high) : 63 - __builtin_clzll(low);
    return (low | high) || machine->dialect->empty_find_width;
  case LW_OP_BALLOT_BIT:
    *answer = ((index < 64 ? low : high) >> (index % 64)) & 1;
    return index < lw_subgroup_of(machine, item)->count;
  default: /* the counts; inverse_ballot counts one bit */
    *answer = __builtin_popcountll(low) + __builtin_popcountll(high);
    return true;
  }
}

LW_VECTORISED void lw_execute_query(struct lw_moment *moment) {
  const struct lw_machine *machine = moment->machine;
  const struct lw_value *operand = moment->operand;
  unsigned width = machine->mapping.width;
  if (moment->step->op == LW_OP_INVERSE_BALLOT && width <= LW_MAX_WIDTH &&
      machine->dialect->uniform_source &&
      lw_require_known(moment, &operand[0], moment->active, "a mask that must be uniform"))
    for (unsigned subgroup = 0; subgroup < machine->subgroup_count; subgroup++)
      lw_require_uniform(moment, &operand[0], 2, &machine->subgroups[subgroup]);

  for (unsigned item = 0; item < machine->lanes; item++) {
    wide_mask window = window_of(moment->step->op, machine->mapping.lane[item], width);
    const uint64_t *low = lw_at(&operand[0], 0, item);
    const uint64_t *high = lw_at(&operand[0], 1, item);
    const uint64_t *index = lw_at(&operand[1], 0, item);
    uint64_t *to = lw_at(&moment->result, 0, item);
    lw_trials known = width <= LW_MAX_WIDTH ? operand[0].known[item] & operand[1].known[item] : 0;
    LW_EACH_IN(t, moment->active[item] & known)
      if (!query(moment, item, low[t] & (uint64_t)window, high[t] & (uint64_t)(window >> 64),
                 index[t], &to[t]))
        known &= ~LW_BIT(t);
    moment->result.known[item] = known;
  }
}
