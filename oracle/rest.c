/* Judges a launch without the steps that a wrong result has put in doubt. */
#include "oracle/rest.h"

#include "oracle/judging.h"
#include "sim/case/analyse.h"
#include "sim/case/tile.h"

#include <stdlib.h>

/* The reductions and scans of one function mostly share their faults. */
static bool is_like(const struct lw_step *step, const struct lw_step *wrong) {
  return step->fn == wrong->fn && step->scope == wrong->scope &&
         (step->op == wrong->op ||
          (step->fn && lw_ops[step->op].family == lw_ops[wrong->op].family));
}

bool *lw_doubtful_steps(const struct lw_case *c, size_t blamed) {
  bool *doubtful = lw_alloc(c->step_count + 1, sizeof *doubtful);
  bool *tainted = lw_alloc(c->variable_count, sizeof *tainted);
  for (size_t i = 0; i < c->step_count; i++) {
    doubtful[i] = is_like(&c->steps[i], &c->steps[blamed]);
    tainted[c->steps[i].result] |= c->steps[i].result && doubtful[i];
  }
  lw_flag_derived(c, tainted);
  for (size_t i = 0; i < c->step_count; i++)
    doubtful[i] |= tainted[c->steps[i].result] || lw_step_reads_any(&c->steps[i], tainted);
  free(tainted);
  return doubtful;
}

bool lw_rest_is_legal(const struct lw_launched *launched, size_t blamed) {
  if (blamed == launched->c->step_count || lw_has_tiles(launched->c))
    return false;
  bool *doubtful = lw_doubtful_steps(launched->c, blamed);
  struct lw_verdict verdict;
  lw_judge_lanes(launched, doubtful, &verdict);
  bool legal = verdict.ruling == LW_LEGAL;
  lw_verdict_free(&verdict);
  free(doubtful);
  return legal;
}
