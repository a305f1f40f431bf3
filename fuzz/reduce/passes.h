/* The reducer's passes. Each offers changed copies of the best case so far, the largest change
 * first. */
#ifndef LW_REDUCE_PASSES_H
#define LW_REDUCE_PASSES_H

#include "fuzz/reduce/edit.h"
#include "sim/case/instrument.h"

struct lw_round {
  const struct lw_device *device;
  const struct lw_failure *best; /* which stays as it is until the pass returns */
  struct lw_search *search;
};

/* Takes over a candidate, or NULL. One that is invalid, undefined or no simpler is dropped, so a
 * pass need not know which of its changes make sense. */
void lw_offer(const struct lw_round *round, struct lw_case *candidate);

/* Whether further offers would only be dropped. A pass may then return early. */
bool lw_round_is_over(const struct lw_round *round);

typedef void lw_pass(const struct lw_round *round);

/* Whether a step is a collective of a literal, other than the ballot that reports who ran together.
 */
static inline bool lw_works_on_literal(const struct lw_case *c, size_t index) {
  const struct lw_step *step = &c->steps[index];
  return lw_is_collective(step->op) && step->operand[0].literal && !lw_reports_split(c, index);
}

/* shrink_steps.c */
lw_pass lw_isolate_step, lw_slice_steps, lw_delete_steps, lw_unwrap_blocks, lw_simplify_steps,
    lw_swap_operation;

/* shrink_expressions.c */
lw_pass lw_shrink_expressions;

/* shrink_launch.c */
lw_pass lw_shrink_launch, lw_resample_lanes, lw_resample_group, lw_shrink_lanes, lw_shrink_arrays;

/* shrink_tiles.c */
lw_pass lw_shrink_tiles;

/* shrink_values.c */
lw_pass lw_shrink_vectors, lw_simplify_types, lw_flatten_values, lw_fold_inputs, lw_shrink_values;

/* How far a case's data is from the simplest, which lw_shrink_values() works towards. */
uint64_t lw_data_cost(const struct lw_case *c);

#endif
