/* Tries a reduced case's neighbours, to learn how far its fault reaches. */
#ifndef LW_REDUCE_NARROW_H
#define LW_REDUCE_NARROW_H

#include "fuzz/reduce/experiment.h"
#include "reports/store/bugs.h"

/* Start with a zeroed one, and release its neighbours with lw_neighbours_free(). */
struct lw_narrowing {
  struct lw_neighbour *neighbours; /* the source of one that passes is kept, as the twin */
  size_t count;
  unsigned twin_rank;
};

enum lw_reach { LW_REACHES_OPERATION, LW_REACHES_FAMILY, LW_REACHES_SCOPE };

/* What fails in the place of the step blamed. Each set holds the step's own, and is empty if most
 * of those tried fail. */
struct lw_extent {
  enum lw_reach reach;
  lw_op_set passing; /* the operations that were tried and pass */
  unsigned fns;
  unsigned scalars;
  unsigned scalars_alike; /* those of them that fail on the case's own values */
  /* If the family fails, one of it that needs less of the device. Its `failing` may be NULL. */
  struct lw_experiment plainer;
};

/* Tries other types, functions and operations, unless the step blamed is only a guess. Release the
 * extent's `plainer` afterwards. */
void lw_narrow_step(struct lw_bench *bench, const struct lw_failure *failure,
                    struct lw_narrowing *narrowing, struct lw_extent *extent);

/* Tries the case with every lane active, and at other widths, shapes and optimisation levels. */
void lw_narrow_launch(struct lw_bench *bench, const struct lw_failure *failure,
                      struct lw_narrowing *narrowing);

/* Tries the case on the device of another bench. */
void lw_narrow_device(struct lw_bench *other, const struct lw_failure *failure,
                      struct lw_narrowing *narrowing);

#endif
