/* From failing attempts to mismatches. Nothing here touches the store. */
#ifndef LW_HIT_H
#define LW_HIT_H

#include "fuzz/triage/recognise.h"

/* A hit is one disagreement. An attempt gives one if it fails, and another if its lane mapping is
 * uneven. */
struct lw_hit {
  const struct lw_attempt *attempt; /* which must last until the hit is confirmed */
  struct lw_mismatch mismatch;      /* the caller may take this, leaving it zeroed */

  bool uneven;
  /* The case, or a slice of it, with every result observed. Its `c` is NULL if none was run. */
  struct lw_attempt twin;
  bool sliced;
  /* The case with known bugs cured, if it then failed in a new way, or a slice that is uneven too.
   * Otherwise its `c` is NULL. */
  struct lw_attempt rest;
};

/* Finds the hits among attempts that have been run. Each gets only what counting it needs: a kind,
 * an operation, a signature, and a provisional cause and title. To blame the exact step, a wrong
 * result is run again as a twin with every result observed: first only the steps that feed it, and
 * if those pass, the whole case. If the worker fails meanwhile, the first verdicts stand. */
struct lw_hit *lw_find_hits(struct lw_worker *worker, const struct lw_attempt *attempts,
                            size_t count, size_t *hit_count);

/* Completes a hit's mismatch, so that it can be stored as an example. It runs the case alone
 * and measures how often it fails, which may change its signature. If the case passes alone, the
 * mismatch keeps the module in which it failed. If time runs out, the mismatch has no runs. */
void lw_confirm(struct lw_worker *worker, struct lw_hit *hit);

/* As lw_recognise(), for a hit that need not be confirmed. If known cures only bring another
 * failure to light, the hit is unrecognised, and its mismatch describes that failure from now on.
 */
struct lw_recognition lw_recognise_hit(struct lw_worker *worker, struct lw_hit *hit,
                                       const struct lw_bug_record *records, size_t count);

void lw_hits_free(struct lw_hit *hits, size_t count);

#endif
