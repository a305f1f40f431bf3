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

/* One lane's query, in every trial. `window` has the bits of the mask that it looks at. */
struct query {
  const uint64_t *low;
  const uint64_t *high;
  uint64_t window[2];
  uint64_t *answer;
};

LW_INLINE uint64_t bits_set(uint64_t bits) {
  bits -= (bits >> 1) & 0x5555555555555555;
  bits = (bits & 0x3333333333333333) + ((bits >> 2) & 0x3333333333333333);
  bits = (bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f;
  bits += bits >> 8;
  bits += bits >> 16;
  return (bits + (bits >> 32)) & 0x7f;
}

/* These return the trials in which the answer is specified. */
LW_INLINE lw_trials test_bit(struct query query, const uint64_t *index, uint64_t size) {
  uint64_t inside[LW_TRIALS];
  LW_EACH_TRIAL(t) {
    query.answer[t] = (lw_pick(index[t], 6, query.high[t], query.low[t]) >> (index[t] % 64)) & 1;
    inside[t] = index[t] < size;
  }
  return lw_nonzero(inside);
}

LW_INLINE lw_trials find_bit(struct query query, const struct lw_moment *moment, lw_trials active) {
  lw_trials found = 0;
  LW_EACH_IN(t, active) {
    uint64_t low = query.low[t] & query.window[0];
    uint64_t high = query.high[t] & query.window[1];
    found |= ((low | high) != 0) << t;
    if (!(low | high))
      query.answer[t] = moment->machine->mapping.width;
    else if (moment->step->op == LW_OP_BALLOT_LSB)
      query.answer[t] = low ? __builtin_ctzll(low) : 64 + __builtin_ctzll(high);
    else
      query.answer[t] = high ? 127 - __builtin_clzll(high) : 63 - __builtin_clzll(low);
  }
  return moment->machine->dialect->empty_find_width ? LW_ALL_TRIALS : found;
}

LW_VECTORISED void lw_execute_query(struct lw_moment *moment) {
  const struct lw_machine *machine = moment->machine;
  const struct lw_value *operand = moment->operand;
  enum lw_op op = moment->step->op;
  unsigned width = machine->mapping.width;
  if (op == LW_OP_INVERSE_BALLOT && width <= LW_MAX_WIDTH && machine->dialect->uniform_source &&
      lw_require_known(moment, &operand[0], moment->active, "a mask that must be uniform"))
    for (unsigned subgroup = 0; subgroup < machine->subgroup_count; subgroup++)
      lw_require_uniform(moment, &operand[0], 2, &machine->subgroups[subgroup]);

  for (unsigned item = 0; item < machine->lanes; item++) {
    wide_mask window = window_of(op, machine->mapping.lane[item], width);
    struct query query = {lw_at(&operand[0], 0, item),
                          lw_at(&operand[0], 1, item),
                          {window, window >> 64},
                          lw_at(&moment->result, 0, item)};
    lw_trials known = width <= LW_MAX_WIDTH ? operand[0].known[item] & operand[1].known[item] : 0;
    if (op == LW_OP_BALLOT_BIT) {
      known &= test_bit(query, lw_at(&operand[1], 0, item), lw_subgroup_of(machine, item)->count);
    } else if (op == LW_OP_BALLOT_LSB || op == LW_OP_BALLOT_MSB) {
      known &= find_bit(query, moment, moment->active[item]);
    } else { /* the counts; inverse_ballot counts one bit */
      LW_EACH_TRIAL(t)
        query.answer[t] =
            bits_set(query.low[t] & query.window[0]) + bits_set(query.high[t] & query.window[1]);
    }
    moment->result.known[item] = known;
  }
}
