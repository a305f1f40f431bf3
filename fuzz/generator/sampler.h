/* Assigns operations to the coverage kernels of a campaign on a CPU. A CPU driver has hundreds of
 * built-ins and compiles about fifty calls a second, so independent draws would leave most pairs of
 * a form and a width out of a short campaign. The sampler goes through them instead. The shape, the
 * blocks and the trials of one kernel add the other conditions: rows, a short subgroup, a loop,
 * masks and values. */
#ifndef LW_GENERATOR_SAMPLER_H
#define LW_GENERATOR_SAMPLER_H

#include "fuzz/generator/form_table.h"

enum { LW_MAX_ASSIGNED = 32 };

/* What surrounds the forms of a coverage kernel. */
enum lw_surroundings {
  LW_VARIED,         /* blocks are drawn, and some operands are constants or earlier results */
  LW_CONVERTED,      /* operands are converted from integers, and results are added up */
  LW_FROM_INPUTS,    /* every operand and condition is an input, which the trials vary */
  LW_NESTED,         /* as that, and the forms lie in a branch within a loop */
  LW_CONSTANT_LANES, /* as LW_FROM_INPUTS, but a move's lane or distance is a constant */
};

/* What one coverage kernel is to test. */
struct lw_assignment {
  unsigned width;    /* the subgroup width to require; 0 for any narrow one */
  unsigned shape[3]; /* of its group; zeros for any */
  enum lw_surroundings surroundings;
  bool unoptimised;
  enum lw_op lanemask; /* to observe, or 0. A kernel reports a lane's other places anyway. */
  unsigned count;
  struct lw_assigned_form {
    const struct lw_variant *variant;
    bool divergent;    /* only some lanes of a subgroup are to run it */
    unsigned segments; /* the set to draw from, as in the variant; 0 for any */
  } forms[LW_MAX_ASSIGNED];
};

struct lw_sampler;

/* The sampler points into the table, and uses the steering that the table has now. */
struct lw_sampler *lw_sampler_new(const struct lw_form_table *table, uint64_t key);
void lw_sampler_free(struct lw_sampler *sampler);

/* How many kernels it takes to meet each form at the common widths. */
uint64_t lw_opening_kernels(const struct lw_sampler *sampler);

/* The assignment of kernel `number`. Its count is 0 if that is no coverage kernel. */
struct lw_assignment lw_assign(const struct lw_sampler *sampler, uint64_t number);

#endif
