/* Finds the step that causes a fault, which need not be the one that shows it. */
#ifndef LW_REDUCE_ROOT_H
#define LW_REDUCE_ROOT_H

#include "fuzz/reduce/experiment.h"

/* Moves the blame to the step of a reduced case that is likeliest to deserve it. */
void lw_settle_blame(const struct lw_device *device, struct lw_failure *failure);

/* Whether the case is only the step blamed, with what it takes to mask and to observe it. */
bool lw_is_lone_step(const struct lw_failure *failure);

/* Tries, each by itself and in the same launch, the built-ins that a reduced case relies on without
 * naming them. If one fails, it replaces the failure, and this returns true. */
bool lw_find_root(struct lw_bench *bench, struct lw_failure *failure);

/* Whether the step blamed only feeds the value that was seen to be wrong, and so may be right. */
bool lw_blames_by_guess(const struct lw_case *c, const struct lw_symptom *symptom);

/* Flags the steps whose results may reach the value that was wrong or, if lanes went astray, a
 * condition. If no observation was wrong, as in a crash, it flags all. The caller frees the array.
 */
bool *lw_steps_behind(const struct lw_failure *failure);

#endif
