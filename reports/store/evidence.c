/* What replaying a stored mismatch and writing its reproducer both read from it. */
#include "reports/store/evidence.h"

#include "sim/case/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool is_signature(const char *signature, const char *text) {
  return signature && strcmp(signature, text) == 0;
}

bool lw_is_uneven_signature(const char *signature) {
  return is_signature(signature, LW_UNEVEN_SIGNATURE) ||
         is_signature(signature, LW_WIDTH_SIGNATURE);
}

bool lw_is_uneven(const struct lw_mismatch *mismatch) {
  return lw_is_uneven_signature(mismatch->signature);
}

bool lw_has_wrong_width(const struct lw_mismatch *mismatch) {
  return is_signature(mismatch->signature, LW_WIDTH_SIGNATURE);
}

struct lw_case *lw_mismatch_case(const struct lw_mismatch *mismatch, struct lw_error *error) {
  if (mismatch->user_kernel) {
    lw_fail(error, 0, "mismatch %" PRId64 " is a user's kernel, and has no case", mismatch->id);
    return NULL;
  }
  const char *text = mismatch->case_text ? mismatch->case_text : "";
  struct lw_error cause;
  struct lw_case *c = lw_parse_case(text, strlen(text), &cause);
  if (!c)
    lw_fail(error, 0, "line %u of the case of mismatch %" PRId64 ": %s", cause.line, mismatch->id,
            cause.text);
  return c;
}

unsigned lw_runs_needed(const struct lw_mismatch *mismatch) {
  enum { MOST_RUNS = 200 };
  /* A crash at launch may depend on the process's memory layout, and its rate is from a few runs
   * only. */
  bool layout_dependent = mismatch->kind == LW_KIND_CRASH && !mismatch->while_compiling;
  if (mismatch->failures >= mismatch->runs)
    return layout_dependent ? 6 : lw_is_judged(mismatch->kind) ? 3 : 1;
  /* Half a failure fewer, since a rate from a few runs may well be too high. */
  double rate = fmax(mismatch->failures - 0.5, 0.5) / mismatch->runs;
  return (unsigned)fmin(ceil(log(0.01) / log1p(-rate)), MOST_RUNS);
}

size_t lw_working_steps(const struct lw_case *c) {
  size_t count = 0;
  for (size_t i = 0; i < c->step_count; i++)
    count += c->steps[i].op != LW_OP_OBSERVE && !lw_has(c->steps[i].op, LW_CLOSES);
  return count;
}

size_t lw_count_lines(const char *text) {
  size_t count = 0;
  for (; text && (text = strchr(text, '\n')); text++)
    count++;
  return count;
}
