/* What a failure is called: as it is first seen, and once its cures are known. */
#ifndef LW_TRIAGE_TITLE_H
#define LW_TRIAGE_TITLE_H

#include "fuzz/triage/diagnose.h"

/* Sets the mismatch's signature, and the coarser cause and title of its provisional bug. */
void lw_guess_cause(const struct lw_case *c, const struct lw_dialect *dialect,
                    const struct lw_symptom *symptom, struct lw_mismatch *mismatch);

/* Whether two signatures of refusals differ in nothing but the identifiers that they name. */
bool lw_refused_alike(const char *a, const char *b);

/* Whether two signatures of aborts open with the same words, as "LLVM ERROR Cannot select". */
bool lw_aborted_alike(const char *a, const char *b);

/* Says what the experiments showed, in words that are true of the example. The caller frees it. */
char *lw_title_of(const struct lw_diagnosis *diagnosis);

#endif
