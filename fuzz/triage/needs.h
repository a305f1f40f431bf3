/* What a bug needs in order to show. As text, it is the `conditions` of its record, as in
 * "short nan in reduce by min on f16". Further clauses follow a semicolon each. */
#ifndef LW_TRIAGE_NEEDS_H
#define LW_TRIAGE_NEEDS_H

#include "fuzz/cures/cure.h"
#include "fuzz/triage/fingerprint.h"
#include "reports/store/store.h"

/* Where a fault lies. */
enum lw_bug_site {
  LW_IN_STEP,    /* one built-in or access shows it alone */
  LW_IN_STEPS,   /* it takes several, as most faults of a compiler do */
  LW_IN_MAPPING, /* the lanes' report of their places is no mapping */
  LW_IN_EVENNESS,
  LW_IN_WIDTH, /* it is not the required one */
  LW_SITES
};

/* Whether the lanes' report is a mapping, but one whose sizes are forbidden. */
static inline bool lw_is_of_sizes(enum lw_bug_site site) {
  return site == LW_IN_EVENNESS || site == LW_IN_WIDTH;
}

struct lw_needs {
  enum lw_bug_site site;
  bool while_compiling;
  bool is_flaw; /* invalid SPIR-V that runs all the same, which its words alone identify */
  bool aborts; /* it takes several steps, and the message with which the driver aborts identifies it
                */
  bool of_flow; /* the step's result is not wrong, but which lanes enter the block that holds it */
  /* Each thing that it needs is named by the change that takes it away. At most one is of values.
   */
  lw_change_set taken_by;
  struct lw_selector selector; /* for LW_IN_STEP, the steps that have the fault */
  struct lw_fingerprint fingerprint;
  /* A bug with the same cures that cannot explain this one, because it was fixed or spared these
   * inputs; else empty. */
  struct lw_bug_id beyond;
};

/* Those that matter, of the changes that make a bug's example pass. */
lw_change_set lw_needs_among(lw_change_set passing, const struct lw_case *example);

/* The changes that may stand for what the bug needs of values. Reduction may end at a negative
 * value or a large one for the same fault, so those count as one. */
lw_change_set lw_value_needs(const struct lw_needs *needs);

/* Whether a case has the shape and the level that a bug needs, at a width. */
bool lw_launch_has(const struct lw_needs *needs, const struct lw_dialect *dialect,
                   const struct lw_case *c, unsigned width);

/* The caller frees it. */
char *lw_needs_text(const struct lw_needs *needs);

/* False if the text is missing, or is not of this version. */
bool lw_parse_needs(const char *text, struct lw_needs *needs);

#endif
