/* How many trials a GPU's kernel gets. The host's time to draw and judge them sets the bound. */
#include "fuzz/generator/builder.h"

#include "oracle/judge.h"

#include <math.h>

enum {
  /* Nanoseconds of the host's time: for the trials of a typical kernel, for each of its lane
   * results, and for drawing one variable of one trial. */
  GPU_EFFORT = 14500000,
  TYPICAL_EFFORT = 3,
  VARIABLE_EFFORT = 35,
  MOST_GPU_TRIALS = 65536,
};

/* A kernel that is quick to judge gets more than the typical time, and a slow one less.
 */
double lw_gpu_trials(const struct lw_generated *generated, const struct lw_layout *layout) {
  struct lw_effort effort = lw_judging_effort(generated->c, layout);
  double each =
      effort.nanoseconds + 0.33 * layout->in_stride + VARIABLE_EFFORT * generated->recipes->count;
  double share = fmin(fmax(TYPICAL_EFFORT * effort.lane_results / each, 0.4), 2.5);
  return fmin(GPU_EFFORT * share / each, MOST_GPU_TRIALS);
}
