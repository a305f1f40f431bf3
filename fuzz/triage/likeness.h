/* Whether one case holds the steps of another. Where cures cannot tell faults apart, as in a
 * compiler's arithmetic, the steps that reduction could not remove still can. */
#ifndef LW_TRIAGE_LIKENESS_H
#define LW_TRIAGE_LIKENESS_H

#include "sim/case/case.h"

/* Whether two steps have one operation and, if that is arithmetic, types of the same sizes. */
bool lw_steps_are_alike(const struct lw_step *a, const struct lw_step *b);

/* Whether the case has a step like this one. If `among` is not NULL, it must flag that step. */
bool lw_has_step_like(const struct lw_case *c, const bool *among, const struct lw_step *step);

/* Whether the case has a step like each of the example's whose operation is in `ops`. Copies and
 * observations do not count. */
bool lw_has_steps_of(const struct lw_case *c, const struct lw_case *example, lw_op_set ops);

/* The last two arithmetic steps of a reduced case, other than copies. Reduction has tried to show
 * the wrong value without the last, so the compiler goes wrong where it takes them together. The
 * steps before them only tell it something of the operands, and differ from case to case. */
struct lw_tail {
  const struct lw_step *producer; /* NULL if there are not two */
  const struct lw_step *consumer;
};

struct lw_tail lw_tail_of(const struct lw_case *c);

#endif
