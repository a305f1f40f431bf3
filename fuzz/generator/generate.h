/* The seeded generator. Its cases are valid, and defined on every input that it draws for them. */
#ifndef LW_GENERATE_H
#define LW_GENERATE_H

#include "devices/stack.h"
#include "fuzz/generator/steering.h"
#include "sim/case/distribution.h"

/* The kernels of one batch have consecutive numbers. They share their build options and, on a GPU,
 * their mix. */
enum { LW_BATCH = 16 };

/* All that a campaign's kernels depend on, beside their number. Threads may share one. */
struct lw_generator;

/* `allowed` says, by operation, which collectives, queries and memory operations may be tested;
 * NULL allows all. Others appear only where a tested one needs them, and never if `forbidden`
 * (which may be NULL) names them. NULL, with the cause in `error`, if that leaves the device
 * nothing to run. */
struct lw_generator *lw_generator_new(const struct lw_device *device, uint64_t seed,
                                      const bool allowed[LW_OPS], const bool forbidden[LW_OPS],
                                      struct lw_error *error);
void lw_generator_free(struct lw_generator *generator);

/* Changes the odds of forms, for all kernels. Call it before any thread generates. */
void lw_generator_steer(struct lw_generator *generator, const struct lw_steering *steering);

/* A case, and how to draw the inputs of its trials. */
struct lw_generated {
  struct lw_case *c; /* validated, lowered and accepted by the device, with trial 0 as its inputs */
  size_t trials;
  uint64_t input_key;
  struct lw_distribution *inputs; /* for each of the first `input_count` variables */
  size_t input_count;
  bool variation; /* on the case of a known bug */
  bool coverage;  /* the sampler assigned its forms */
};

void lw_generate(const struct lw_generator *generator, uint64_t number,
                 struct lw_generated *generated);
void lw_generated_free(struct lw_generated *generated);

/* Whether the kernel is among those that first meet each of a CPU's forms at the common widths. */
bool lw_is_opening(const struct lw_generator *generator, uint64_t number);

struct lw_assignment;
const struct lw_form_table *lw_generator_forms(const struct lw_generator *generator);

/* Drafts one coverage kernel for forms of the generator's table. It requires just the width
 * assigned, if any, and may lack some of the forms. False if the draft is of no use; another number
 * gives another draft. */
bool lw_generate_assigned(const struct lw_generator *generator, uint64_t number,
                          const struct lw_assignment *assignment, struct lw_generated *generated);

/* An lw_filler whose context is a struct lw_generated. The layout may be that of an instrumented
 * copy. A trial's inputs do not depend on how many trials there are. */
void lw_draw_inputs(const void *generated, const struct lw_layout *layout, void *in, size_t trials);

#endif
