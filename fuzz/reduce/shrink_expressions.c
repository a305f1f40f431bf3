/* The pass that shortens the arithmetic behind a wrong value. Deleting a step makes its result an
 * input, and so hides it from the compiler. These changes keep the rest of the expression in sight.
 */
#include "fuzz/reduce/passes.h"
#include "fuzz/reduce/root.h"

#include <stdlib.h>

static void offer_live(const struct lw_round *round, struct lw_case *c) {
  lw_remove_dead_code(c);
  lw_offer(round, c);
}

/* Offers the case without a step, and with `value` wherever its result was read. */
static void offer_replaced(const struct lw_round *round, size_t index, struct lw_operand value) {
  struct lw_case *c = lw_case_copy(round->best->c);
  lw_ref result = c->steps[index].result;
  for (struct lw_step *step = c->steps + index + 1; step < c->steps + c->step_count; step++)
    for (unsigned k = 0; k < LW_MAX_OPERANDS; k++)
      if (step->operand[k].variable == result)
        step->operand[k] = value;
  lw_remove_steps(c, index, 1);
  offer_live(round, c);
}

/* A store hides what is wrong above a narrow value's own bits, and widening it shows that. */
static void offer_observed(const struct lw_round *round, size_t index, struct lw_operand value) {
  const struct lw_failure *best = round->best;
  struct lw_type type = lw_operand_type(best->c, value);
  bool narrow = lw_type_in(type, LW_INTEGERS) && lw_bits(type.scalar) < 32;
  for (int widened = false; widened <= narrow; widened++) {
    struct lw_case *c = lw_case_copy(best->c);
    struct lw_step widening = {.op = LW_OP_CONVERT,
                               .result = lw_add_private(c, "wide", lw_scalar_type(LW_U32)),
                               .operand = {value},
                               .wanted = lw_scalar_type(LW_U32)};
    c->steps[best->symptom.seen].operand[0] = widened ? lw_use(widening.result) : value;
    if (widened)
      lw_insert_step(c, best->symptom.seen, widening);
    lw_remove_steps(c, index, 1);
    offer_live(round, c);
  }
}

/* Whether a step gives one number in all lanes, which a compiler may have worked out. */
static bool is_constant(const struct lw_failure *best, const struct lw_step *step) {
  const struct lw_case *c = best->c;
  const uint64_t *values = best->values[step->result];
  bool same = values && step->declares && step->turns == 1 &&
              lw_type_in(c->variables[step->result].type, LW_PLAIN);
  for (size_t i = 1; same && i < (size_t)c->groups * lw_lanes(c); i++)
    same = values[i] == values[0];
  return same;
}

void lw_shrink_expressions(const struct lw_round *round) {
  const struct lw_failure *best = round->best;
  const struct lw_case *c = best->c;
  size_t seen = best->symptom.seen;
  if (best->symptom.kind != LW_KIND_WRONG || best->symptom.of_flow || seen == c->step_count ||
      lw_is_lone_step(best))
    return;
  bool *feeds = lw_steps_behind(best);
  for (size_t i = seen; i-- > 0 && !lw_round_is_over(round);) {
    const struct lw_step *step = &c->steps[i];
    if (!feeds[i] || !step->result || lw_ops[step->op].family >= LW_FAMILY_MEMORY)
      continue;
    struct lw_type type = c->variables[step->result].type;
    if (is_constant(best, step) && step->op != LW_OP_COPY)
      offer_replaced(round, i, lw_literal(type.scalar, best->values[step->result][0]));
    for (unsigned k = 0; k < LW_MAX_OPERANDS; k++) {
      struct lw_operand operand = step->operand[k];
      bool computed = operand.variable && c->variables[operand.variable].storage == LW_PRIVATE;
      if (computed && step->result == c->steps[seen].operand[0].variable)
        offer_observed(round, i, operand);
      else if ((computed || step->op == LW_OP_COPY) && lw_present(operand) && step->declares &&
               lw_same_type(lw_operand_type(c, operand), type))
        offer_replaced(round, i, operand);
    }
  }
  free(feeds);
}
