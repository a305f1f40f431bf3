/* Static analyses, most of them behind lw_validate(). They expect a case whose blocks are linked.
 */
#ifndef LW_ANALYSE_H
#define LW_ANALYSE_H

#include "sim/case/case.h"

/* Checks one step's operands, result and modifiers against its row of the table, and sets its type.
 */
bool lw_check_step(const struct lw_case *c, struct lw_step *step, struct lw_error *error);

enum { LW_READS_IN_STEP = LW_MAX_OPERANDS + 1 };

/* The variable of a step's operand or, last, of its guard; or none. */
static inline lw_ref lw_read_by(const struct lw_step *step, unsigned index) {
  return index < LW_MAX_OPERANDS ? step->operand[index].variable : step->guard.variable;
}

/* Whether a variable, or any of those that are flagged, is an operand of the step or its guard. */
bool lw_step_reads(const struct lw_step *step, lw_ref ref);
bool lw_step_reads_any(const struct lw_step *step, const bool *flagged);

/* Also flags each result that is computed from a flagged variable, whatever the steps' order. */
void lw_flag_derived(const struct lw_case *c, bool *flagged);

/* Sets each variable's `spread` and each step's `flow`. */
void lw_analyse_spread(struct lw_case *c);

/* Whether the step is an `if`, `switch` or `for` on a variable that a subgroup's lanes agree on. */
bool lw_tests_uniform(const struct lw_case *c, const struct lw_step *step);

/* Sets each step's `live`. */
void lw_analyse_liveness(struct lw_case *c);

#endif
