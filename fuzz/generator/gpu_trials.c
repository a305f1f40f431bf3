/* How many trials a GPU's kernel gets. The host's time to draw and judge them sets the bound. */
#include "fuzz/generator/builder.h"

#include "oracle/judge.h"
#include "sim/trials.h"

#include <math.h>
#include <stdlib.h>

enum {
  /* Nanoseconds of the host's time: for the trials of a kernel that takes one for each lane result,
   * for those of any kernel, and for drawing one run of values. */
  GPU_EFFORT = 19000000,
  LEAST_EFFORT = 1000000,
  MOST_EFFORT = 60000000,
  RUN_EFFORT = 18,

  SAMPLED_TRIALS = 4,
  FEWEST_GPU_TRIALS = 96,
  MOST_GPU_TRIALS = 65536,
};

static double drawing_effort(const struct lw_recipes *recipes, const struct lw_layout *layout) {
  size_t runs = 0;
  for (size_t i = 0; i < recipes->count; i++)
    runs += layout->input[recipes->ingredients[i].variable].count / recipes->ingredients[i].run;
  return 0.22 * layout->in_stride + RUN_EFFORT * runs;
}

/* A kernel's time goes with the cube of the rate at which its lane results are checked. */
double lw_gpu_trials(const struct lw_generated *generated, const struct lw_layout *layout) {
  if (LW_SLOWDOWN > 1) /* the sample would take longer than the rest of the generator */
    return LW_SLOWDOWN * FEWEST_GPU_TRIALS;
  void *in = lw_alloc(SAMPLED_TRIALS, layout->in_stride);
  lw_draw_inputs(generated, layout, in, SAMPLED_TRIALS);
  struct lw_effort effort = lw_judging_effort(&(struct lw_launched){
      generated->c, generated->c->dialect, layout, .in = in, .trials = SAMPLED_TRIALS});
  free(in);
  double each = effort.nanoseconds + drawing_effort(generated->recipes, layout);
  double rate = effort.lane_results / each;
  double allowed = fmin(fmax(GPU_EFFORT * pow(rate, 3), LEAST_EFFORT), MOST_EFFORT);
  return fmin(fmax(allowed / each, FEWEST_GPU_TRIALS), MOST_GPU_TRIALS);
}
