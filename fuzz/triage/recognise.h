/* Whether a failure has the cause of a known bug. Nothing here touches the store. */
#ifndef LW_RECOGNISE_H
#define LW_RECOGNISE_H

#include "fuzz/reduce/experiment.h"
#include "reports/store/causes.h"

enum lw_recognition_result {
  LW_RECOGNISED,
  LW_UNRECOGNISED, /* no known cure explains it, or it still fails with them all applied */
  LW_UNDECIDED,    /* the worker failed, or its time ran out */
};

struct lw_recognition {
  enum lw_recognition_result result;
  size_t bug;        /* if recognised, its index among the records */
  unsigned compiles; /* the changed kernels that were built to decide */
  /* It fits that bug, but has conditions that the bug does not need and that were not ruled out.
   * Only reduction can tell whether it is a second fault of the same built-in. */
  bool doubtful;
};

/* Tries the cures of the established records on a mismatch of the worker's device. It reads the
 * mismatch's kind, case, signature, step, log, mapping and rate, as lw_describe_attempt() and
 * lw_confirm() leave them, and builds with the worker's options. It builds nothing from a record,
 * so those may come from anyone. A hang on a GPU is never run again, and is unrecognised. */
struct lw_recognition lw_recognise(struct lw_worker *worker, const struct lw_mismatch *mismatch,
                                   const struct lw_bug_record *records, size_t count);

/* What a caller can use of a failure that a known one hid. A mismatch that is already stored keeps
 * its kind, so it belongs to the bug whose cure is sure to have ended that kind of failure. */
enum lw_rest { LW_ANY_REST, LW_REST_OF_ITS_KIND };

/* The same for a failure. If known cures remove what it showed and it then fails in another way,
 * `rest` gets the cured case and that failure, and `bug` is the one that was removed first;
 * otherwise `rest` is zeroed. The caller releases it. `slice`, if not NULL, is a part of the case
 * that fails in the same way and blames the exact step. */
struct lw_recognition lw_recognise_failure(struct lw_bench *bench, const struct lw_failure *failure,
                                           const struct lw_failure *slice,
                                           const struct lw_bug_record *records, size_t count,
                                           enum lw_rest wanted, struct lw_failure *rest);

/* Whether two established bugs have one cause, judging only by their stored cures. */
bool lw_same_cause(const struct lw_bug_record *a, const struct lw_bug_record *b);

/* A validated copy of the case that cannot meet the bug, for a campaign that goes round it. NULL if
 * the case does not have what the bug needs, or no cure of it holds for all inputs. The copy has
 * the same launch, and the case's own variables come first and unchanged. It needs no worker. */
struct lw_case *lw_avoiding(const struct lw_device *device, const struct lw_case *c,
                            const struct lw_bug_record *bug);

/* Whether the case has all that the bug needs, whatever its inputs. A flaw hides nothing, so it is
 * never said to be met. */
bool lw_may_meet(const struct lw_device *device, const struct lw_case *c,
                 const struct lw_bug_record *bug);

#endif
