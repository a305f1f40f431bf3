/* WGSL refuses a barrier unless its static analysis proves that control flow is uniform. That
 * analysis doubts values which a case knows to be the same in all lanes, such as a shared cell's.
 */
#include "devices/languages/wgsl/printer.h"
#include "sim/case/analyse.h"

#include <stdlib.h>

/* Whether the analysis may doubt this variable. This errs towards doubt. */
static bool is_doubted(const struct lw_case *c, lw_ref ref) {
  bool *doubted = lw_alloc(c->variable_count, sizeof *doubted);
  for (lw_ref i = 1; i < c->variable_count; i++)
    doubted[i] = c->variables[i].spread != LW_SAME_IN_GROUP || lw_is_array(&c->variables[i]);
  for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++)
    doubted[step->result] |= step->result && (step->scope || !step->declares);
  lw_flag_derived(c, doubted);
  bool answer = doubted[ref];
  free(doubted);
  return answer;
}

static bool has_barrier(const struct lw_step *first, const struct lw_step *end) {
  while (first < end && first->scope != LW_SCOPE_GROUP)
    first++;
  return first < end;
}

/* A jump decides who reaches the barriers outside its block as well. */
bool lw_wgsl_must_be_uniform(const struct lw_case *c, size_t opener) {
  const struct lw_step *step = &c->steps[opener], *end = &c->steps[step->end];
  lw_ref operand = step->operand[0].variable;
  bool uniform_jump = false;
  for (const struct lw_step *inner = step; inner < end; inner++)
    uniform_jump |= lw_has(inner->op, LW_JUMPS) && inner->flow == LW_SAME_IN_GROUP;
  bool matters =
      has_barrier(step, end) || (uniform_jump && has_barrier(c->steps, c->steps + c->step_count));
  return matters && is_doubted(c, operand);
}
