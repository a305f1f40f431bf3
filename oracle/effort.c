/* Estimates the judge's time from a case's text. The weights are fitted to generated kernels. */
#include "oracle/judge.h"

enum cost {
  STEP, /* for the whole group; the rest are for each lane */
  PLAIN,
  REAL,
  VOTE,
  MATCH,
  COPY,
  SHUFFLE,
  FOLD,
  REAL_FOLD,
  READ,
  WRITE,
  CROWDED_WRITE, /* to fewer cells than there are lanes */
  BLIND_ATOMIC,
  ATOMIC,
  CROWDED_ATOMIC, /* the same, from several subgroups, so seldom in lane order */
  REAL_ATOMIC,
  CELL,
  BYTE,
  COSTS
};

/* On the Xeon of docs/speed.md. */
static const double nanoseconds[COSTS] = {
    [STEP] = 5,           [PLAIN] = 0.08, [REAL] = 4,
    [VOTE] = 0.45,        [MATCH] = 2.2,  [COPY] = 0.25,
    [SHUFFLE] = 1.5,      [FOLD] = 0.4,   [REAL_FOLD] = 12,
    [READ] = 1.6,         [WRITE] = 3.7,  [CROWDED_WRITE] = 30,
    [BLIND_ATOMIC] = 3.5, [ATOMIC] = 28,  [CROWDED_ATOMIC] = 44,
    [REAL_ATOMIC] = 120,  [CELL] = 0.1,   [BYTE] = 0.14};

static enum cost cost_of_access(const struct lw_case *c, const struct lw_step *step, bool real) {
  bool crowded = lw_cells(&c->variables[step->operand[0].variable]) < lw_lanes(c);
  if (!lw_has(step->op, LW_WRITES))
    return READ;
  if (step->op != LW_OP_ATOMIC)
    return crowded && !lw_present(step->guard) ? CROWDED_WRITE : WRITE;
  if (real || !step->result)
    return real ? REAL_ATOMIC : BLIND_ATOMIC;
  return crowded && lw_lanes(c) > 32 ? CROWDED_ATOMIC : ATOMIC;
}

static enum cost cost_of(const struct lw_case *c, const struct lw_step *step) {
  bool real = lw_is(step->type.scalar, LW_FLOATS) || lw_is(step->wanted.scalar, LW_FLOATS);
  switch (lw_ops[step->op].family) {
  case LW_FAMILY_ARITHMETIC:
    return real && step->op != LW_OP_BITCAST && step->op != LW_OP_COPY ? REAL : PLAIN;
  case LW_FAMILY_VOTE:
    return step->op == LW_OP_MATCH_ANY ? MATCH : VOTE;
  case LW_FAMILY_MOVE:
    return step->operand[1].variable ? SHUFFLE : COPY;
  case LW_FAMILY_FOLD:
    return real ? REAL_FOLD : FOLD;
  case LW_FAMILY_MEMORY:
    return cost_of_access(c, step, real);
  default:
    return PLAIN;
  }
}

struct lw_effort lw_judging_effort(const struct lw_case *c, const struct lw_layout *layout) {
  double runs[LW_MAX_DEPTH + 2] = {c->groups * c->launches}; /* by depth */
  double counts[COSTS] = {[BYTE] = layout->in_stride + layout->out_stride};
  for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++) {
    double own = runs[step->depth];
    counts[STEP] += own;
    counts[cost_of(c, step)] += own * lw_lanes(c) * step->type.length;
    uint64_t turns = step->op == LW_OP_FOR ? step->operand[1].bits : 1;
    if (step->op == LW_OP_FOR && step->operand[0].literal)
      turns = LW_MIN(turns, step->operand[0].bits);
    if (lw_has(step->op, LW_OPENS))
      runs[step->depth + 1] = own * turns;
  }
  for (lw_ref ref = 1; ref < c->variable_count; ref++)
    if (lw_is_array(&c->variables[ref]))
      counts[CELL] += runs[0] * lw_cells(&c->variables[ref]);
  struct lw_effort effort = {0};
  for (enum cost cost = 0; cost < COSTS; cost++) {
    effort.nanoseconds += counts[cost] * nanoseconds[cost];
    effort.lane_results += cost >= VOTE && cost <= REAL_ATOMIC ? counts[cost] : 0;
  }
  return effort;
}
