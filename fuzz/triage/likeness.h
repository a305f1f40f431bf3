/* Whether one case holds the steps of another. Where cures cannot tell faults apart, as in a
 * compiler's arithmetic, the steps that reduction could not remove still can. */
#ifndef LW_TRIAGE_LIKENESS_H
#define LW_TRIAGE_LIKENESS_H

#include "sim/case/case.h"

/* Whether the case has a step like each of the example's whose operation is in `ops`. Copies and
 * observations do not count. If `among` is not NULL, only the case's steps that it flags do. */
bool lw_has_steps_of(const struct lw_case *c, const bool *among, const struct lw_case *example,
                     lw_op_set ops);

#endif
