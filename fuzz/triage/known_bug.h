/* An established bug's record, read into what triage works with. */
#ifndef LW_TRIAGE_KNOWN_BUG_H
#define LW_TRIAGE_KNOWN_BUG_H

#include "fuzz/triage/needs.h"
#include "reports/store/causes.h"

enum { LW_TELLING_CURES = 3 };

/* The passing cures that say most about where a fault lies, the best first. */
struct lw_telling_cures {
  struct lw_cure cures[LW_TELLING_CURES];
  size_t count;
};

void lw_pick_telling_cures(const struct lw_bug_record *record, const struct lw_needs *needs,
                           struct lw_telling_cures *telling);

/* Whether there is a cure with that index, and it rewrites code that it leaves in the kernel. */
bool lw_is_of_code(const struct lw_telling_cures *telling, size_t index);

struct lw_known_bug {
  const struct lw_bug_record *record;
  struct lw_needs needs;
  struct lw_telling_cures telling;
};

/* False if the bug is not established, or its record is of a later version. */
bool lw_read_known_bug(const struct lw_bug_record *record, struct lw_known_bug *bug);

/* Whether its fault lies in no one built-in, but in all that run under its conditions. */
bool lw_is_broad(const struct lw_needs *needs);

/* Whether inlining is its best cure, and it has another. */
bool lw_needs_helper(const struct lw_known_bug *bug);

/* False if it takes several steps and nothing cures it but `precompute` or a level of optimisation.
 * Those work for any fault in or before the steps, so they say nothing of which it is. */
bool lw_has_specific_cure(const struct lw_known_bug *bug);

/* Whether a wrong value is best cured by a change to arithmetic, or to a place that feeds it. Such
 * a cure works for every fault that the compiler's reasoning about that value leads to. */
bool lw_lies_in_arithmetic(const struct lw_known_bug *bug);

/* Whether its example, one step that used to fail every time, has since passed. Such a bug explains
 * no other failure of that step. A fault of several steps may only have moved. */
bool lw_is_gone(const struct lw_known_bug *bug);

/* The bug's example as it is stored, for the caller to free. NULL if it cannot be read. */
struct lw_case *lw_example_of(const struct lw_bug_record *record);

/* The bug's example as this device would run it, for the caller to free. It may come from anyone,
 * so this is NULL unless it is for the same stack, and is defined on the device. */
struct lw_case *lw_example_for(const struct lw_device *device, const struct lw_bug_record *record);

/* Compares two of a record's texts, of which a missing one is empty. */
bool lw_same_text(const char *a, const char *b);

enum lw_response { LW_NOT_TRIED, LW_NOT_CURED, LW_CURED };

/* What came of the cures like this one on the bug's example. */
enum lw_response lw_response_to(const struct lw_known_bug *bug, const struct lw_cure *cure);

/* Whether the bug could show as this kind of failure. */
bool lw_may_show_as(const struct lw_known_bug *bug, enum lw_kind kind, bool while_compiling);

#endif
