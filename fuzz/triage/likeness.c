/* Whether one case holds the steps of another. */
#include "fuzz/triage/likeness.h"

static bool same_size(struct lw_type a, struct lw_type b) {
  return lw_bits(a.scalar) == lw_bits(b.scalar) && a.length == b.length &&
         lw_is(a.scalar, LW_FLOATS) == lw_is(b.scalar, LW_FLOATS);
}

/* Machines have no signed and unsigned registers, so a change of sign is a copy. */
static bool counts(const struct lw_step *step) {
  return step->op != LW_OP_COPY && step->op != LW_OP_OBSERVE && !lw_has(step->op, LW_CLOSES) &&
         !(step->op == LW_OP_CONVERT && same_size(step->type, step->wanted));
}

static bool is_comparison(enum lw_op op) { return op >= LW_OP_EQ && op <= LW_OP_GE; }

bool lw_steps_are_alike(const struct lw_step *a, const struct lw_step *b) {
  if (a->op != b->op && !(is_comparison(a->op) && is_comparison(b->op)))
    return false;
  if (lw_ops[a->op].family != LW_FAMILY_ARITHMETIC)
    return a->scope == b->scope;
  return same_size(a->type, b->type) && (a->op != LW_OP_CONVERT || same_size(a->wanted, b->wanted));
}

bool lw_has_step_like(const struct lw_case *c, const bool *among, const struct lw_step *step) {
  for (size_t i = 0; i < c->step_count; i++)
    if ((!among || among[i]) && lw_steps_are_alike(step, &c->steps[i]))
      return true;
  return false;
}

bool lw_has_steps_of(const struct lw_case *c, const struct lw_case *example, lw_op_set ops) {
  for (const struct lw_step *step = example->steps; step < example->steps + example->step_count;
       step++)
    if (counts(step) && (ops >> step->op & 1) && !lw_has_step_like(c, NULL, step))
      return false;
  return true;
}

struct lw_tail lw_tail_of(const struct lw_case *c) {
  struct lw_tail tail = {0};
  for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++)
    if (lw_ops[step->op].family == LW_FAMILY_ARITHMETIC && counts(step))
      tail = (struct lw_tail){tail.consumer, step};
  return tail;
}
