/* What replaying a stored mismatch and writing its reproducer both read from it. */
#ifndef LW_EVIDENCE_H
#define LW_EVIDENCE_H

#include "reports/store/mismatch.h"

#include <string.h>

/* The signatures of a lane mapping that is a partition, but one that the dialect forbids. */
#define LW_UNEVEN_SIGNATURE "wrong uneven subgroups"
#define LW_WIDTH_SIGNATURE "wrong subgroup width"

/* These two are true of either. */
bool lw_is_uneven_signature(const char *signature);
bool lw_is_uneven(const struct lw_mismatch *mismatch);

bool lw_has_wrong_width(const struct lw_mismatch *mismatch);

/* Whether kernels that fail in this way run to their end, so that failing costs no process. */
static inline bool lw_is_judged(enum lw_kind kind) {
  return kind == LW_KIND_WRONG || kind == LW_KIND_UNPORTABLE;
}

/* False if its own source has passed every run, and it failed only beside other kernels. */
static inline bool lw_failed_alone(const struct lw_mismatch *mismatch) {
  return !mismatch->module && (mismatch->failures || !mismatch->runs);
}

/* Whether its lanes hold an atomic's old values. Any order is right, so none has an expected value,
 * and a wrong one is a value that no order explains. */
static inline bool lw_holds_old_values(const struct lw_mismatch *mismatch) {
  const struct lw_snapshot *expected = &mismatch->expected;
  return mismatch->op && strcmp(mismatch->op, "atomic") == 0 && expected->count &&
         !expected->of_cells && memchr(expected->state, LW_CHOSEN, expected->count);
}

/* Its case, or NULL with the cause in `error`. */
struct lw_case *lw_mismatch_case(const struct lw_mismatch *mismatch, struct lw_error *error);

/* How many runs miss the fault less than once in a hundred, at its stored failure rate. */
unsigned lw_runs_needed(const struct lw_mismatch *mismatch);

/* The steps of a case that do something: all but `observe`, and those that close a block. */
size_t lw_working_steps(const struct lw_case *c);

size_t lw_count_lines(const char *text);

/* What a replay's source needs of a device. That is the whole module, if one is stored. */
static inline const char *lw_needs_to_replay(const struct lw_mismatch *mismatch) {
  const char *rest = mismatch->needs && mismatch->module ? strchr(mismatch->needs, '\n') : NULL;
  return rest ? rest + 1 : mismatch->needs;
}

#endif
