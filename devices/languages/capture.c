/* What a `call` block shares with the code around it. */
#include "devices/languages/capture.h"

#include "sim/case/analyse.h"

enum lw_capture *lw_captures(const struct lw_case *c, size_t opener) {
  enum lw_capture *captures = lw_alloc(c->variable_count, sizeof *captures);
  /* Backwards, so that a declaration cancels the uses that follow it. */
  for (size_t i = c->steps[opener].end - 1; i > opener; i--) {
    const struct lw_step *step = &c->steps[i];
    captures[step->result] = step->declares ? LW_NOT_CAPTURED : LW_CAPTURED_ASSIGNED;
    for (unsigned k = 0; k < LW_READS_IN_STEP; k++) {
      lw_ref read = lw_read_by(step, k);
      captures[read] = LW_MAX(captures[read], LW_CAPTURED_READ);
    }
  }
  captures[0] = LW_NOT_CAPTURED;
  return captures;
}

bool *lw_named_variables(const struct lw_case *c) {
  bool *named = lw_alloc(c->variable_count, sizeof *named);
  for (size_t i = 0; i < c->step_count; i++)
    for (unsigned k = 0; k < LW_READS_IN_STEP; k++)
      named[lw_read_by(&c->steps[i], k)] = true;
  return named;
}
