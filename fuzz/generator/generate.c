/* The generator: kernel k is drawn from streams that depend only on the seed and k. */
#include "fuzz/generate.h"

#include "fuzz/generator/builder.h"
#include "sim/tile.h"
#include "sim/trials.h"

#include <math.h>
#include <stdlib.h>

enum {
  /* The most that both buffers should take. */
  BUFFER_BYTES = 62 << 20,
  /* Steps run, over all lanes and trials, on a device that shares its cores with the oracle. */
  CPU_LANE_STEPS = 12000000,
  TRIAL_MULTIPLE = 16,
  MOST_CPU_TRIALS = 6144,

  BROAD_EVERY = 3, /* kernels, on a CPU */

  /* Drafts of a kernel under its batch's mix, and in all. */
  MIXED_DRAFTS = 8,
  DRAFTS = 64,
};

enum stream { MIXES, KERNELS, INPUTS, RESERVE };

struct lw_generator {
  uint64_t seed;
  struct lw_repertoire repertoire;
};

static struct lw_random stream(const struct lw_generator *generator, enum stream kind,
                               uint64_t number) {
  return lw_stream(lw_stream(generator->seed, kind).key, number);
}

/* How many collective and memory steps to aim for. Some bugs only show in a tiny kernel. A CPU's
 * compiler must turn lanes into loops or vectors, in a time that grows much faster than the kernel.
 */
static unsigned draw_quota(const struct lw_builder *b) {
  enum { RANGES = 4 };
  static const unsigned ranges[RANGES][2] = {{1, 3}, {4, 7}, {8, 15}, {16, 34}};
  static const uint64_t small[RANGES] = {70, 26, 4, 0}, large[RANGES] = {12, 5, 7, 76},
                        broad[RANGES] = {0, 0, 60, 40};
  const struct lw_device *device = &b->repertoire->device;
  const uint64_t *weights = b->mix->broad                          ? broad
                            : device->gpu && !b->repertoire->tiled ? large
                                                                   : small;
  const unsigned *range = ranges[lw_weighted(b->random, weights, RANGES)];
  return ceil(lw_between(b->random, range[0], range[1]) / lw_width_cost(device, b->c->width));
}

static void declare_digests(struct lw_builder *b) {
  for (unsigned i = 0; i < LW_DIGESTS; i++) {
    lw_ref digest = b->now.digests[i];
    struct lw_operand zero = lw_literal(b->c->variables[digest].type.scalar, 0);
    if (digest)
      lw_insert_step(b->c, 0, (struct lw_step){LW_OP_COPY, .result = digest, .operand = {zero}});
  }
}

/* Gives each variable that has a recipe room for its inputs. Lowering keeps their numbers. */
static struct lw_recipes *collect_recipes(struct lw_builder *b) {
  struct lw_case *c = b->c;
  struct lw_recipes *recipes =
      lw_alloc(1, sizeof *recipes + c->variable_count * sizeof *recipes->ingredients);
  for (lw_ref ref = 1; ref < c->variable_count; ref++) {
    struct lw_variable *variable = &c->variables[ref];
    if (!b->facts[ref].recipe.flavour)
      continue;
    variable->data_count = lw_data_count(c, variable);
    variable->data = lw_alloc(variable->data_count, sizeof *variable->data);
    size_t run = variable->storage == LW_INPUT ? b->lanes : lw_cells(variable);
    recipes->ingredients[recipes->count++] = (struct lw_ingredient){ref, run, b->facts[ref].recipe};
  }
  return recipes;
}

static bool tests_something(const struct lw_repertoire *repertoire, const struct lw_case *c) {
  bool tests = false;
  for (size_t i = 0; i < c->step_count; i++)
    tests |= repertoire->wanted[c->steps[i].op] && c->steps[i].live;
  return tests;
}

static bool heeds_bans(const struct lw_repertoire *repertoire, const struct lw_case *c) {
  for (size_t i = 0; i < c->step_count; i++)
    if (repertoire->forbidden[c->steps[i].op])
      return false;
  return true;
}

/* 0 if not even the fewest trials fit the buffers. */
static size_t count_trials(const struct lw_builder *b, const struct lw_generated *generated,
                           const struct lw_layout *layout) {
  double lanes = (double)b->c->groups * b->c->launches * b->lanes;
  double wanted = b->repertoire->device.gpu
                      ? lw_gpu_trials(generated, layout)
                      : LW_MIN(CPU_LANE_STEPS / (lanes * b->now.work + 1), MOST_CPU_TRIALS);
  wanted /= LW_SLOWDOWN;
  if (b->repertoire->device.most_trials)
    wanted = LW_MIN(wanted, b->repertoire->device.most_trials);
  size_t room = BUFFER_BYTES / (layout->in_stride + layout->out_stride);
  size_t trials = LW_MIN(LW_MAX((size_t)wanted, TRIAL_MULTIPLE), room);
  return trials - trials % TRIAL_MULTIPLE;
}

/* Turns the builder's case into a generated one. False if it is of no use. */
static bool complete(struct lw_builder *b, uint64_t input_key, struct lw_generated *generated) {
  const struct lw_repertoire *repertoire = b->repertoire;
  struct lw_error error;
  declare_digests(b);
  generated->recipes = collect_recipes(b);
  generated->recipes->key = input_key;
  if (!lw_validate(b->c, &error) || !tests_something(repertoire, b->c))
    return false;
  struct lw_case *c = generated->c = lw_lower(b->c, &error);
  if (!c || !heeds_bans(repertoire, c) || !lw_device_accepts(&repertoire->device, c, &error))
    return false;

  struct lw_layout *layout = lw_layout_new(c, b->dialect);
  generated->trials = count_trials(b, generated, layout);
  void *in = lw_alloc(1, layout->in_stride);
  lw_draw_inputs(generated, layout, in, 1);
  lw_capture_inputs(c, layout, in, 0);
  free(in);
  lw_layout_free(layout);
  return generated->trials;
}

static bool draft(const struct lw_repertoire *repertoire, const struct lw_mix *mix,
                  struct lw_random *random, uint64_t input_key, struct lw_generated *generated) {
  struct lw_builder b = {.repertoire = repertoire,
                         .dialect = repertoire->dialect,
                         .mix = mix,
                         .random = random,
                         .c = lw_case_new(),
                         .facts = lw_alloc(1, sizeof *b.facts),
                         .now.frame = {.turns = 1, .runs = 1}};
  b.c->dialect = b.dialect;
  b.expected_width = lw_draw_launch(b.c, &repertoire->device, mix, random);
  b.lanes = lw_lanes(b.c);
  b.width = b.c->width ? b.c->width : repertoire->device.width;
  b.quota = draw_quota(&b);
  generated->c = NULL;
  generated->recipes = NULL;
  bool good = lw_try_statement(&b, lw_add_body, b.quota) && complete(&b, input_key, generated);
  if (!good)
    lw_generated_free(generated);
  lw_case_free(b.c);
  free(b.facts);
  return good;
}

/* Drafts kernels until one is of use. A mix may leave a device nothing that it can run, so later
 * drafts leave nothing out. */
static bool search(const struct lw_generator *generator, struct lw_random mixing,
                   enum lw_breadth breadth, struct lw_random random, uint64_t input_key,
                   struct lw_generated *generated) {
  struct lw_mix mix;
  for (unsigned i = 0; i < DRAFTS; i++) {
    if (i % MIXED_DRAFTS == 0)
      lw_draw_mix(&mix, &generator->repertoire, i ? lw_stream(mixing.key, i) : mixing,
                  i ? LW_MIX_WHOLE : breadth);
    if (draft(&generator->repertoire, &mix, &random, input_key, generated))
      return true;
  }
  return false;
}

/* The kernel that stands in if all drafts fail. A generator exists only if this one does. */
static bool reserve(const struct lw_generator *generator, uint64_t input_key,
                    struct lw_generated *generated) {
  return search(generator, stream(generator, RESERVE, 0), LW_MIX_THINNED,
                stream(generator, RESERVE, 1), input_key, generated);
}

struct lw_generator *lw_generator_new(const struct lw_device *device, uint64_t seed,
                                      const bool allowed[LW_OPS], const bool forbidden[LW_OPS],
                                      struct lw_error *error) {
  struct lw_generator *generator = lw_alloc(1, sizeof *generator);
  generator->seed = seed;
  lw_repertoire_init(&generator->repertoire, device, allowed, forbidden);
  struct lw_generated generated;
  if (reserve(generator, 0, &generated)) {
    lw_generated_free(&generated);
    return generator;
  }
  lw_generator_free(generator);
  lw_fail(error, 0, "the device can run none of the operations asked for");
  return NULL;
}

void lw_generator_free(struct lw_generator *generator) {
  if (generator)
    lw_repertoire_free(&generator->repertoire);
  free(generator);
}

void lw_generator_steer(struct lw_generator *generator, const struct lw_steering *steering) {
  generator->repertoire.steering = *steering;
}

void lw_generate(const struct lw_generator *generator, uint64_t number,
                 struct lw_generated *generated) {
  static const int levels[] = {LW_OPTIMISE_DEFAULT,
                               LW_OPTIMISE_DEFAULT,
                               LW_OPTIMISE_DEFAULT,
                               LW_OPTIMISE_DEFAULT,
                               0,
                               1,
                               2,
                               3};
  struct lw_random batch = stream(generator, MIXES, number / LW_BATCH);
  int level = LW_ONE_OF(&batch, levels);
  uint64_t input_key = stream(generator, INPUTS, number).key;
  bool broad = !generator->repertoire.device.gpu && number % BROAD_EVERY == BROAD_EVERY - 1;
  if (!search(generator, broad ? lw_stream(batch.key, DRAFTS + number) : batch,
              broad ? LW_MIX_BROAD : LW_MIX_THINNED, stream(generator, KERNELS, number), input_key,
              generated) &&
      !reserve(generator, input_key, generated))
    abort();
  generated->c->optimise = level;
}

void lw_generated_free(struct lw_generated *generated) {
  lw_case_free(generated->c);
  free(generated->recipes);
  generated->c = NULL;
  generated->recipes = NULL;
}
