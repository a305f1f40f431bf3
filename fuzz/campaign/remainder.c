/* What is left of a kernel without its wrong step. */
#include "fuzz/campaign/remainder.h"

#include "fuzz/campaign/coverage.h"
#include "oracle/rest.h"

#include <stdlib.h>

struct lw_case *lw_remainder(const struct lw_attempt *attempt) {
  size_t blamed = attempt->verdict.difference.blamed;
  if (attempt->verdict.ruling != LW_ILLEGAL || attempt->rest_is_legal ||
      blamed == attempt->c->step_count)
    return NULL;
  struct lw_case *c = lw_case_copy(attempt->c);
  bool *doubtful = lw_doubtful_steps(c, blamed);
  bool separable = true, tests = false;
  for (size_t i = c->step_count; i-- > 0;) {
    const struct lw_step *step = &c->steps[i];
    separable &= !doubtful[i] || lw_ops[step->op].family != LW_FAMILY_CONTROL;
    tests |= !doubtful[i] && lw_is_testable(step->op);
    lw_remove_steps(c, i, doubtful[i]);
  }
  free(doubtful);
  if (separable && tests && lw_validate(c, &(struct lw_error){0}))
    return c;
  lw_case_free(c);
  return NULL;
}
