/* The generator: kernel k is drawn from streams that depend only on the seed and k. */
#include "fuzz/generator/generate.h"

#include "fuzz/generator/avoid.h"
#include "fuzz/generator/builder.h"
#include "fuzz/generator/hangs.h"
#include "fuzz/generator/parents.h"
#include "sim/case/tile.h"
#include "sim/machine/trials.h"

#include <stdlib.h>

enum {
  /* Enough for a kernel to meet its masks and values. A GPU's driver compiles so fast that judging
   * them all would take a quarter of the time, and nearly every fault shows in the first few dozen.
   * So there a kernel gets about as many as have GPU_LANES lanes in all. */
  TRIALS = 256,
  GPU_LANES = 2048,
  LARGE_LAUNCH = 256,      /* lanes, from which one of the simulator's blocks of trials is enough */
  BUFFER_BYTES = 62 << 20, /* the most that the two buffers of all trials may take */

  DRAFTS_OF_A_MIX = 8,
  DRAFTS = 64,
  REDRAWS = 8, /* of a kernel that may meet a known bug, before it is run all the same */

  VARIATION_SHARE = 20, /* as a percentage of the kernels that are not coverage kernels */
  VARIATION_DRAFTS = 6, /* before an ordinary kernel takes the place of a variation */

  /* The percentage of batches that may use CUDA's header libraries. One such kernel makes its whole
   * module read them, which takes as long as a dozen other kernels do. */
  LIBRARY_SHARE = 35,
};

enum stream { MIXES, KERNELS, INPUTS, FALLBACK, SAMPLES, AVOIDANCE, VARIATIONS, STYLES, LIBRARIES };

struct lw_generator {
  uint64_t seed;
  struct lw_form_table table;
  struct lw_sampler *sampler; /* NULL for a GPU, which runs enough kernels to meet every form */
  struct lw_parents parents;
};

/* What all drafts of one kernel share. */
struct request {
  struct lw_random mixing;
  struct lw_random random;
  uint64_t input_key;
  struct lw_assignment assignment;
  const struct lw_case *parent; /* of a variation */
  bool libraries;
};

static struct lw_random stream(const struct lw_generator *generator, enum stream kind,
                               uint64_t number) {
  return lw_stream(lw_stream(generator->seed, kind).key, number);
}

static bool may_use_libraries(const struct lw_generator *generator, uint64_t number) {
  struct lw_random random = stream(generator, LIBRARIES, number / LW_BATCH);
  return lw_chance(&random, LIBRARY_SHARE);
}

/* How many collective and memory steps to aim for. Some bugs show only in a tiny kernel, and others
 * only when registers run short. On a CPU, compile time grows much faster than the kernel. */
static unsigned draw_quota(const struct lw_builder *b) {
  enum { RANGES = 4 };
  static const unsigned ranges[RANGES][2] = {{1, 3}, {4, 7}, {8, 15}, {16, 34}};
  static const uint64_t tiled[RANGES] = {70, 26, 4, 0}, on_gpu[RANGES] = {20, 35, 30, 15};
  static const uint64_t on_cpu[] = {0, 25, 25, 20, 15, 8, 4, 3};
  if (b->mix->branchy)
    return lw_between(b->random, 4, 12);
  if (!b->table->device.gpu)
    return lw_weighted(b->random, on_cpu, LW_COUNT(on_cpu));
  const unsigned *range = ranges[lw_weighted(b->random, b->table->tiled ? tiled : on_gpu, RANGES)];
  return lw_between(b->random, range[0], range[1]);
}

static void declare_checksums(struct lw_builder *b) {
  for (unsigned i = 0; i < LW_CHECKSUMS; i++) {
    lw_ref checksum = b->now.checksums[i];
    struct lw_operand zero = lw_literal(b->c->variables[checksum].type.scalar, 0);
    if (checksum)
      lw_insert_step(b->c, 0, (struct lw_step){LW_OP_COPY, .result = checksum, .operand = {zero}});
  }
}

/* Records each variable's distribution, and makes room for its inputs in the case. */
static void collect_inputs(struct lw_builder *b, struct lw_generated *generated) {
  generated->input_count = b->c->variable_count;
  generated->inputs = lw_alloc(generated->input_count, sizeof *generated->inputs);
  for (lw_ref ref = 1; ref < generated->input_count; ref++) {
    struct lw_variable *variable = &b->c->variables[ref];
    generated->inputs[ref] = b->facts[ref].distribution;
    if (generated->inputs[ref].kind) {
      variable->data_count = lw_data_count(b->c, variable);
      variable->data = lw_alloc(variable->data_count, sizeof *variable->data);
    }
  }
}

void lw_draw_inputs(const void *context, const struct lw_layout *layout, void *in, size_t trials) {
  const struct lw_generated *generated = context;
  bool has_own = false; /* a cure may add inputs, which keep their data in every trial */
  for (lw_ref ref = generated->input_count; ref < generated->c->variable_count; ref++)
    has_own |= generated->c->variables[ref].data_count != 0;
  memset(in, 0, trials * layout->in_stride);
  if (has_own)
    lw_place_inputs(generated->c, layout, in, trials);
  for (size_t trial = 0; trial < trials; trial++) {
    struct lw_random random = lw_stream(generated->input_key, trial);
    void *record = (char *)in + trial * layout->in_stride;
    for (lw_ref ref = 1; ref < generated->input_count; ref++) {
      const struct lw_variable *variable = &generated->c->variables[ref];
      struct lw_region row = layout->input[ref];
      size_t left = generated->inputs[ref].kind ? row.count : 0;
      row.count = variable->storage == LW_INPUT ? lw_lanes(generated->c) : lw_cells(variable);
      for (; left; left -= row.count, row.offset += row.count * lw_bytes(row.scalar))
        lw_draw_values(generated->inputs[ref], &random, record, row);
    }
  }
}

/* The result is 0 if not even one trial fits in the buffers. */
static size_t count_trials(const struct lw_builder *b, const struct lw_layout *layout) {
  const struct lw_device *device = &b->table->device;
  size_t wanted = device->most_trials ? LW_MIN(device->most_trials, TRIALS) : TRIALS;
  if (device->gpu && !b->assignment) {
    size_t lanes = (size_t)b->lanes * b->c->groups * b->c->launches;
    size_t blocks = LW_MAX(GPU_LANES / LW_TRIALS / lanes, lanes < LARGE_LAUNCH ? 2 : 1);
    wanted = LW_MIN(wanted, blocks * LW_TRIALS);
  }
  return LW_MIN(wanted, BUFFER_BYTES / (layout->in_stride + layout->out_stride));
}

static bool tests_something(const struct lw_form_table *table, const struct lw_case *c) {
  bool tests = false;
  for (size_t i = 0; i < c->step_count; i++)
    tests |= table->wanted[c->steps[i].op] && c->steps[i].live;
  return tests;
}

/* Turns the builder's case into a generated one. False if it is of no use. */
static bool complete(struct lw_builder *b, struct lw_generated *generated) {
  const struct lw_form_table *table = b->table;
  struct lw_error error;
  declare_checksums(b);
  collect_inputs(b, generated);
  if (!lw_validate(b->c, &error) || !tests_something(table, b->c))
    return false;
  struct lw_case *c = generated->c =
      lw_has_tiles(b->c) ? lw_lower_for(&table->device, b->c) : lw_case_copy(b->c);
  if (!table->steering.risks_hangs)
    lw_compose_risky_clusters(&table->device, c);
  if (!lw_is_allowed(table, c))
    return false;

  struct lw_layout *layout = lw_layout_new(c, b->dialect);
  generated->trials = count_trials(b, layout);
  void *in = lw_alloc(1, layout->in_stride);
  lw_draw_inputs(generated, layout, in, 1);
  lw_capture_inputs(c, layout, in, 0);
  free(in);
  lw_layout_free(layout);
  return generated->trials;
}

/* Half of the variations are launched as their parent was, as far as the device allows. */
static void draw_launch(struct lw_builder *b) {
  const struct lw_device *device = &b->table->device;
  const struct lw_case *like = b->parent && lw_chance(b->random, 50) ? b->parent : NULL;
  b->c->width = b->assignment ? b->assignment->width : 0;
  if (like && (device->any_width || like->width & device->required_widths) &&
      !(like->width & (like->width - 1)))
    b->c->width = like->width;
  b->expected_width = lw_draw_launch(b->c, device, b->mix, b->random);
  for (unsigned axis = 0; b->assignment && axis < 3 && b->assignment->shape[axis]; axis++)
    b->c->shape[axis] = b->assignment->shape[axis];
  if (like) {
    memcpy(b->c->shape, like->shape, sizeof like->shape);
    b->c->groups = LW_MIN(like->groups, 4);
    b->c->launches = LW_MIN(like->launches, 3);
  }
}

static bool draft(const struct lw_generator *generator, const struct lw_mix *mix,
                  struct request *request, struct lw_generated *generated) {
  const struct lw_form_table *table = &generator->table;
  struct lw_builder b = {.table = table,
                         .dialect = table->dialect,
                         .mix = mix,
                         .random = &request->random,
                         .assignment = mix->coverage ? &request->assignment : NULL,
                         .parent = request->parent,
                         .c = lw_case_new(),
                         .facts = lw_alloc(1, sizeof *b.facts),
                         .now.block = {.turns = 1}};
  b.c->dialect = b.dialect;
  draw_launch(&b);
  b.lanes = lw_lanes(b.c);
  b.width = lw_known_width(&table->device, b.c);
  b.shape_class = lw_shape_class(b.c->shape, b.expected_width);
  b.quota = b.assignment ? b.assignment->count : draw_quota(&b);
  generated->c = NULL;
  generated->inputs = NULL;
  generated->input_key = request->input_key;
  generated->variation = request->parent;
  generated->coverage = mix->coverage;
  bool good = lw_try_statement(&b, lw_add_body, b.quota) && complete(&b, generated);
  if (!good)
    lw_generated_free(generated);
  lw_case_free(b.c);
  free(b.facts);
  return good;
}

/* Drafts kernels until one is of use. A mix may leave a device nothing that it can run, so later
 * drafts leave nothing out. */
static bool search(const struct lw_generator *generator, struct request request,
                   struct lw_generated *generated) {
  struct lw_mix mix;
  enum lw_breadth first = request.assignment.count ? LW_MIX_COVERAGE : LW_MIX_THINNED;
  for (unsigned i = 0; i < DRAFTS; i++) {
    if (i % DRAFTS_OF_A_MIX == 0)
      lw_draw_mix(&mix, &generator->table, i ? lw_stream(request.mixing.key, i) : request.mixing,
                  i ? LW_MIX_WHOLE : first);
    if (!request.libraries)
      lw_omit_libraries(&mix);
    if (mix.coverage)
      lw_adapt_to_surroundings(&mix, request.assignment.surroundings);
    if (draft(generator, &mix, &request, generated))
      return true;
  }
  return false;
}

/* The kernel that stands in if all drafts fail. A generator exists only if this one does. */
static bool fall_back(const struct lw_generator *generator, uint64_t input_key,
                      struct lw_generated *generated) {
  struct request request = {stream(generator, FALLBACK, 0), stream(generator, FALLBACK, 1),
                            .input_key = input_key};
  return search(generator, request, generated);
}

struct lw_generator *lw_generator_new(const struct lw_device *device, uint64_t seed,
                                      const bool allowed[LW_OPS], const bool forbidden[LW_OPS],
                                      struct lw_error *error) {
  struct lw_generator *generator = lw_alloc(1, sizeof *generator);
  generator->seed = seed;
  lw_form_table_init(&generator->table, device, allowed, forbidden);
  lw_generator_steer(generator, &(struct lw_steering){0});
  struct lw_generated generated;
  if (fall_back(generator, 0, &generated)) {
    lw_generated_free(&generated);
    return generator;
  }
  lw_generator_free(generator);
  lw_fail(error, 0, "the device can run none of the operations asked for");
  return NULL;
}

void lw_generator_free(struct lw_generator *generator) {
  if (!generator)
    return;
  lw_sampler_free(generator->sampler);
  lw_parents_free(&generator->parents);
  lw_form_table_free(&generator->table);
  free(generator);
}

void lw_generator_steer(struct lw_generator *generator, const struct lw_steering *steering) {
  lw_form_table_steer(&generator->table, steering);
  lw_parents_free(&generator->parents);
  generator->parents = lw_list_parents(&generator->table);
  if (generator->table.device.gpu)
    return;
  lw_sampler_free(generator->sampler);
  generator->sampler = lw_sampler_new(&generator->table, stream(generator, SAMPLES, 0).key);
}

/* About one known fault in twenty needs an unoptimised build, so about that share of kernels get
 * one. A coverage kernel does only if it is assigned one: it may be a campaign's only test of a
 * form's optimised code. */
static int draw_level(const struct lw_generator *generator, struct request *request) {
  static const int levels[] = {LW_OPTIMISE_DEFAULT, 0, 1, 2, 3};
  unsigned unoptimised = generator->sampler ? 2 : 1;
  const uint64_t weights[] = {10 - unoptimised, unoptimised, 2, 2, 2};
  int level = levels[lw_weighted(&request->mixing, weights, LW_COUNT(weights))];
  if (request->assignment.unoptimised)
    return 0;
  return level == 0 && request->assignment.count ? LW_OPTIMISE_DEFAULT : level;
}

/* Every combination is as likely as any other. A variation often keeps the styles of its `parent`,
 * which may be NULL. */
static unsigned draw_styles(const struct lw_generator *generator, uint64_t number,
                            const struct lw_case *parent) {
  struct lw_random random = stream(generator, STYLES, number);
  unsigned styles = lw_below(&random, LW_BIT(LW_STYLES));
  if (parent && lw_chance(&random, 50))
    styles = parent->styles;
  return lw_stacks[generator->table.device.stack]->language->has_styles ? styles : 0;
}

/* False if the kernel is not to be a variation, or if no draft of one is of use. */
static bool vary(const struct lw_generator *generator, uint64_t number, int level,
                 struct lw_generated *generated) {
  struct request request = {.random = stream(generator, VARIATIONS, number),
                            .input_key = stream(generator, INPUTS, number).key};
  if (!generator->parents.count || !lw_chance(&request.random, VARIATION_SHARE))
    return false;
  for (unsigned i = 0; i < VARIATION_DRAFTS; i++) {
    struct lw_mix mix;
    lw_draw_mix(&mix, &generator->table, lw_stream(request.random.key, i), LW_MIX_WHOLE);
    if (!may_use_libraries(generator, number))
      lw_omit_libraries(&mix);
    request.parent = lw_draw_parent(&generator->parents, &request.random);
    if (!draft(generator, &mix, &request, generated))
      continue;
    bool own = request.parent->optimise != LW_OPTIMISE_DEFAULT && lw_chance(&request.random, 75);
    generated->c->optimise = own ? request.parent->optimise : level;
    generated->c->styles = draw_styles(generator, number, request.parent);
    if (lw_go_round(&generator->table, request.random, true, &generated->c))
      return true;
    lw_generated_free(generated);
  }
  return false;
}

void lw_generate(const struct lw_generator *generator, uint64_t number,
                 struct lw_generated *generated) {
  struct request request = {stream(generator, MIXES, number / LW_BATCH),
                            stream(generator, KERNELS, number),
                            .input_key = stream(generator, INPUTS, number).key,
                            .libraries = may_use_libraries(generator, number)};
  if (generator->sampler)
    request.assignment = lw_assign(generator->sampler, number);
  int level = draw_level(generator, &request);
  if (!request.assignment.count && vary(generator, number, level, generated))
    return;
  if (generator->sampler) /* a CPU runs too few kernels for them to share mixes */
    request.mixing = lw_stream(request.mixing.key, DRAFTS + number);
  for (unsigned redraw = 0;; redraw++) {
    if (!search(generator, request, generated) &&
        !fall_back(generator, request.input_key, generated))
      abort();
    generated->c->optimise = level;
    generated->c->styles = draw_styles(generator, number, NULL);
    if (lw_go_round(&generator->table, stream(generator, AVOIDANCE, number), false,
                    &generated->c) ||
        redraw == REDRAWS)
      break;
    lw_generated_free(generated);
    request.random = lw_stream(request.random.key, redraw);
    request.mixing = lw_stream(request.random.key, DRAFTS);
  }
}

bool lw_is_opening(const struct lw_generator *generator, uint64_t number) {
  return generator->sampler && number < lw_opening_kernels(generator->sampler);
}

const struct lw_form_table *lw_generator_forms(const struct lw_generator *generator) {
  return &generator->table;
}

bool lw_generate_assigned(const struct lw_generator *generator, uint64_t number,
                          const struct lw_assignment *assignment, struct lw_generated *generated) {
  struct request request = {stream(generator, MIXES, number), stream(generator, KERNELS, number),
                            stream(generator, INPUTS, number).key, .assignment = *assignment};
  struct lw_mix mix;
  lw_draw_mix(&mix, &generator->table, request.mixing, LW_MIX_COVERAGE);
  mix.with[LW_WITH_REQUIRED_WIDTHS] = false;
  lw_adapt_to_surroundings(&mix, LW_FROM_INPUTS);
  return draft(generator, &mix, &request, generated);
}

void lw_generated_free(struct lw_generated *generated) {
  lw_case_free(generated->c);
  free(generated->inputs);
  generated->c = NULL;
  generated->inputs = NULL;
}
