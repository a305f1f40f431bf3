/* What is left of a kernel without its wrong step. */
#include "fuzz/campaign/remainder.h"

#include "fuzz/campaign/coverage.h"
#include "sim/case/analyse.h"

#include <stdlib.h>

/* The reductions and scans of one function mostly share their faults. */
static bool is_like(const struct lw_step *step, const struct lw_step *wrong) {
  return step->fn == wrong->fn && step->scope == wrong->scope &&
         (step->op == wrong->op ||
          (step->fn && lw_ops[step->op].family == lw_ops[wrong->op].family));
}

struct lw_case *lw_remainder(const struct lw_attempt *attempt) {
  size_t blamed = attempt->verdict.difference.blamed;
  if (attempt->verdict.ruling != LW_ILLEGAL || blamed == attempt->c->step_count ||
      !lw_is_testable(attempt->c->steps[blamed].op))
    return NULL;
  const struct lw_step *wrong = &attempt->c->steps[blamed];
  struct lw_case *c = lw_case_copy(attempt->c);
  bool *tainted = lw_alloc(c->variable_count, sizeof *tainted);
  for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++)
    tainted[step->result] |= step->result && is_like(step, wrong);
  lw_flag_derived(c, tainted);
  bool separable = true, tests = false;
  for (size_t i = c->step_count; i-- > 0;) {
    const struct lw_step *step = &c->steps[i];
    bool goes = is_like(step, wrong) || tainted[step->result] || lw_step_reads_any(step, tainted);
    separable &= !goes || lw_ops[step->op].family != LW_FAMILY_CONTROL;
    tests |= !goes && lw_is_testable(step->op);
    lw_remove_steps(c, i, goes);
  }
  free(tainted);
  if (separable && tests && lw_validate(c, &(struct lw_error){0}))
    return c;
  lw_case_free(c);
  return NULL;
}
