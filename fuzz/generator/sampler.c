/* Weighs every form of a device, and takes each in turn to each width. */
#include "fuzz/generator/sampler.h"

#include "fuzz/generator/mix.h"

#include <math.h>
#include <stdlib.h>

/* The barriers of group and memory operations make a whole kernel slow to compile. SLOW_OPS are
 * those of the others that are slow in a wide subgroup. MOVES are a part of SUBGROUP_OPS. */
enum pool {
  SUBGROUP_OPS = 1,
  GROUP_OPS = 2,
  MEMORY_OPS = 4,
  SLOW_OPS = 8,
  INTEGER_ATOMICS = 16,
  MOVES = 32,
  COMPOSED_GROUP_OPS = 64,
};

enum {
  REPEATS = 3, /* in a tour, of an operation that has only one form */
  STAGES = 4,
  OPENING_STAGES = 2,
  NARROW = 8,
  ROUND = 16,
};

/* The coverage kernels in a round: in each stage of the first lap, and afterwards. */
static const unsigned paces[STAGES + 1] = {12, 12, 4, 2, 1};

static const uint64_t GOLDEN_STEP = 0x9e3779b97f4a7c15;

/* Forms of one type share their inputs, which are as costly to compile as they are. A form that
 * crashes the compiler takes its kernel's other forms with it, and those are others in each order.
 */
enum order { BY_TYPE, BY_OPERATION };

#define RICH LW_SHAPE_ROWS_RAGGED
#define ANY_SHAPE LW_SHAPE_CLASSES

/* A lap makes these tours, stage by stage. The first stage meets every form under as many
 * conditions as one kernel can have. Later ones bring the other widths and shapes, since a fault
 * may need just those, or a driver that is wrong in rows may show nothing else there. */
static const struct itinerary {
  unsigned stage;
  unsigned pools;
  unsigned forms; /* to a kernel, which then compiles in about a second or less */
  unsigned width;
  enum lw_shape_class shape;
  enum lw_surroundings surroundings;
  enum order order;
  unsigned share; /* of the forms, as a percentage */
  bool unoptimised;
} itineraries[] = {
    {0, SUBGROUP_OPS, 32, 64, RICH, LW_NESTED, BY_TYPE, .share = 100},
    {0, SLOW_OPS, 16, 16, RICH, LW_NESTED, BY_OPERATION, .share = 100},
    {0, INTEGER_ATOMICS, 24, 16, RICH, LW_NESTED, BY_TYPE, .share = 100},
    {0, MEMORY_OPS, 20, NARROW, RICH, LW_NESTED, BY_TYPE, .share = 100},
    {0, GROUP_OPS, 10, 64, RICH, LW_FROM_INPUTS, BY_OPERATION, .share = 100},

    {1, SUBGROUP_OPS, 32, 32, LW_SHAPE_ROWS_FULL, LW_NESTED, BY_TYPE, .share = 100},
    {1, SUBGROUP_OPS, 32, 16, RICH, LW_NESTED, BY_TYPE, .share = 100},
    {1, INTEGER_ATOMICS, 16, 32, RICH, LW_NESTED, BY_TYPE, .share = 50},
    {1, GROUP_OPS, 16, 64, LW_SHAPE_FULL, LW_FROM_INPUTS, BY_TYPE, .share = 100},
    {1, GROUP_OPS, 16, 16, RICH, LW_FROM_INPUTS, BY_TYPE, .share = 100},
    {1, SUBGROUP_OPS, 32, NARROW, LW_SHAPE_FULL, LW_VARIED, BY_OPERATION, 10, .unoptimised = true},

    {2, SUBGROUP_OPS | SLOW_OPS, 32, NARROW, LW_SHAPE_SHORT_LAST, LW_FROM_INPUTS, BY_OPERATION,
     .share = 100},
    {2, SLOW_OPS, 3, 32, RICH, LW_NESTED, BY_TYPE, .share = 100},
    {2, MOVES, 32, NARROW, LW_SHAPE_FULL, LW_CONSTANT_LANES, BY_TYPE, .share = 100},

    {3, SUBGROUP_OPS, 24, 64, LW_SHAPE_FULL, LW_VARIED, BY_OPERATION, .share = 50},
    {3, SUBGROUP_OPS, 32, NARROW, LW_SHAPE_FULL, LW_CONVERTED, BY_OPERATION, .share = 100},
    {3, GROUP_OPS, 16, 0, ANY_SHAPE, LW_VARIED, BY_OPERATION, .share = 100},
    {3, MEMORY_OPS | INTEGER_ATOMICS, 16, 0, ANY_SHAPE, LW_VARIED, BY_OPERATION, .share = 50},
    {3, MEMORY_OPS | INTEGER_ATOMICS, 16, 32, RICH, LW_NESTED, BY_TYPE, .share = 25},
    {3, MEMORY_OPS | INTEGER_ATOMICS, 8, 64, ANY_SHAPE, LW_FROM_INPUTS, BY_TYPE, .share = 5},
    {3, SLOW_OPS, 2, 64, RICH, LW_FROM_INPUTS, BY_TYPE, .share = 10},

    /* Each has several barriers. A compiler that copies the code after a conditional barrier can
       take minutes over a dozen in a branch, which would look like a hang. */
    {0, COMPOSED_GROUP_OPS, 4, 16, RICH, LW_FROM_INPUTS, BY_OPERATION, .share = 100},
};

/* The forms lie side by side on a line, each as long as its weight. A tour stops at least once in
 * every unit of that line, so it meets each form of weight 1 or more. */
struct tour {
  struct stretch {
    struct lw_assigned_form form;
    uint64_t rank; /* in the itinerary's order */
    double weight;
  } * stretches;
  size_t count;
  double length;
  unsigned width; /* that of its itinerary, or else what stands in for it */
  unsigned kernels;
};

/* One kernel of a lap. */
struct leg {
  unsigned tour;
  unsigned kernel;
  double time;
};

struct lw_sampler {
  const struct lw_device *device;
  uint64_t key;
  struct tour tours[LW_COUNT(itineraries)];
  struct leg *legs;
  size_t leg_count;
  unsigned stage_kernels[STAGES]; /* of a lap that is not steered */
};

static bool takes_predicate(const struct lw_form *form) {
  return (form->fn >= LW_FN_LOGICAL_AND && form->fn <= LW_FN_LOGICAL_XOR) ||
         lw_ops[form->op].types == (LW_BOOLS | LW_INTEGERS);
}

/* Whether it is the built-in of a wider type, with conversions. */
static bool is_widened(const struct lw_form *form) {
  enum lw_scalar scalar = form->type.scalar;
  if (takes_predicate(form))
    return false;
  return scalar == LW_BOOL
             ? lw_ops[form->op].types & LW_INTEGERS
             : form->scope == LW_SCOPE_GROUP && lw_bits(scalar) < 32 && scalar != LW_F16;
}

/* Real kernels mostly load and store scalars and vectors of four. */
static double weight_of_type(struct lw_form form) {
  if (form.storage && form.op != LW_OP_ATOMIC)
    return (form.type.length == 1 || form.type.length == 4 ? 1 : 0.2) /
           (lw_has(form.op, LW_BYTE_OFFSET) ? 8 : 1);
  if (form.type.length > 1)
    return 1.0 / 8 / form.type.length;

  /* Where one built-in serves many types, they share its weight. */
  if (takes_predicate(&form))
    return form.fn ? 1.0 / 8 : form.scope == LW_SCOPE_GROUP ? 0.25 : 0.5;
  return is_widened(&form) ? 1.0 / 6 : 1;
}

/* A standard built-in on a scalar has weight 1. What a compiler makes of those has less. */
static double weight_of(const struct lw_variant *variant) {
  static const double storages[LW_DEVICE + 1] = {
      [LW_NOWHERE] = 1, [LW_SHARED] = 1, [LW_GLOBAL] = 1, [LW_DEVICE] = 0.15};
  struct lw_form form = variant->form;
  double weight = weight_of_type(form) * storages[form.storage] / (variant->built_in ? 1 : 32);
  if (form.storage > LW_SHARED && form.op != LW_OP_ATOMIC) /* as every input and result is one */
    weight /= 4;
  return weight / (form.spelling == LW_SPELL_VENDOR ? 3 : 1);
}

/* Whether it is a usual spelling that turns into the non-uniform one under divergence. */
static bool has_non_uniform_twin(const struct lw_form_table *table, struct lw_form form) {
  bool usual = form.spelling == LW_SPELL_USUAL;
  form.spelling = LW_SPELL_NON_UNIFORM;
  form.divergent = true;
  return usual && lw_offers(table, form);
}

/* Whether it has one built-in for whole subgroups and another for segments. */
static bool has_segmented_twin(const struct lw_form_table *table, struct lw_form form) {
  form.built_in = true;
  bool whole = lw_has(form.op, LW_SEGMENTED) && lw_offers(table, form);
  form.segment = 2;
  return whole && lw_offers(table, form);
}

/* The share of a variant's visits that are divergent. Such a step also has trials in which every
 * lane is active. An unoptimised tour leaves divergence to other kernels. */
static double divergent_share(const struct lw_form_table *table, const struct itinerary *itinerary,
                              const struct lw_variant *variant) {
  if (itinerary->unoptimised || variant->form.scope == LW_SCOPE_GROUP || !variant->segments[true] ||
      has_non_uniform_twin(table, variant->form))
    return 0;
  return variant->form.spelling == LW_SPELL_NON_UNIFORM || itinerary->surroundings == LW_NESTED
             ? 1
             : 0.6;
}

/* A device may have a uniform built-in only for these. */
static bool is_basic(enum lw_fn fn) {
  return fn == LW_FN_ADD || fn == LW_FN_MIN || fn == LW_FN_MAX;
}

/* In a wide subgroup, these forms take 5 to 100 times as long to compile as others, or fail to
 * build. So they come later, in small kernels. Bitwise scans are slow in LLVM's x86 back end. */
static bool is_slow_if_wide(const struct lw_variant *variant) {
  const struct lw_form *form = &variant->form;
  bool scans = form->op == LW_OP_SCAN_INCLUSIVE || form->op == LW_OP_SCAN_EXCLUSIVE;
  return !variant->built_in || form->type.length > 1 || is_widened(form) ||
         (scans && form->scope == LW_SCOPE_SUBGROUP && !is_basic(form->fn) &&
          form->fn != LW_FN_MUL);
}

static unsigned pools_of(const struct lw_variant *variant) {
  if (variant->form.op == LW_OP_ATOMIC && lw_is(variant->form.type.scalar, LW_INTEGERS))
    return INTEGER_ATOMICS;
  if (variant->form.storage)
    return MEMORY_OPS;
  if (variant->form.scope == LW_SCOPE_GROUP && !variant->built_in)
    return COMPOSED_GROUP_OPS;
  if (is_slow_if_wide(variant))
    return SLOW_OPS;
  if (variant->form.scope == LW_SCOPE_GROUP)
    return GROUP_OPS;
  return SUBGROUP_OPS | (lw_ops[variant->form.op].family == LW_FAMILY_MOVE ? MOVES : 0);
}

/* A vendor's built-ins come last, since a driver that claims them and lacks one builds nothing. The
 * light forms of one built-in lie together, or evenly spaced stops could pass over them all. */
static uint64_t rank_of(const struct lw_form *form, enum order order) {
  unsigned scalar = order != BY_TYPE ? 0 : takes_predicate(form) ? LW_BOOL : form->type.scalar;
  const unsigned keys[] = {
      form->spelling == LW_SPELL_VENDOR, scalar, form->op, form->fn, form->spelling, form->storage};
  uint64_t rank = 0;
  for (size_t i = 0; i < LW_COUNT(keys); i++)
    rank = rank << 8 | keys[i];
  return rank;
}

static void add_stretches(struct tour *tour, const struct itinerary *itinerary,
                          const struct lw_form_table *table, struct lw_assigned_form assigned,
                          double weight) {
  const struct lw_form *form = &assigned.variant->form;
  double share = divergent_share(table, itinerary, assigned.variant);
  for (unsigned divergent = 0; divergent < 2; divergent++) {
    struct lw_situation situation = {tour->width, LW_MIN(itinerary->shape, RICH), divergent};
    assigned.divergent = divergent;
    struct stretch stretch = {assigned, rank_of(form, itinerary->order) << 16 | tour->count,
                              weight * (divergent ? share : 1 - share) *
                                  lw_steering_factor(table, form, situation)};
    tour->length += stretch.weight;
    LW_APPEND(tour->stretches, tour->count, stretch);
  }
}

/* An operation with few forms repeats them, on other operands. Gives their weight before steering.
 */
static double add_operation(struct tour *tour, const struct itinerary *itinerary,
                            const struct lw_form_table *table, enum lw_op op) {
  const struct lw_variant *first = table->variants[op];
  const struct lw_variant *end = first + table->variant_count[op];
  double sum = 0, added = 0;
  for (const struct lw_variant *variant = first; variant < end; variant++)
    sum += weight_of(variant);
  for (const struct lw_variant *variant = first; variant < end; variant++) {
    const struct lw_form *form = &variant->form;
    if (!(pools_of(variant) & itinerary->pools))
      continue;
    double weight =
        weight_of(variant) * fmin(fmax(REPEATS / sum, 1), REPEATS) * itinerary->share / 100;
    if (form->fn && !is_basic(form->fn) && has_non_uniform_twin(table, *form))
      weight /= 32;
    bool twice = has_segmented_twin(table, *form);
    for (unsigned i = 0; i <= twice; i++) {
      unsigned segments = i ? LW_UNSEGMENTED - 2 : variant->built_in ? LW_UNSEGMENTED : 0;
      add_stretches(tour, itinerary, table,
                    (struct lw_assigned_form){variant, .segments = segments}, weight);
      added += weight;
    }
  }
  return added;
}

static int compare_ranks(const void *first, const void *second) {
  const struct stretch *a = first, *b = second;
  return (a->rank > b->rank) - (a->rank < b->rank);
}

static int compare_times(const void *first, const void *second) {
  const struct leg *a = first, *b = second;
  return a->time != b->time ? (a->time > b->time) - (a->time < b->time) : (int)(a->tour - b->tour);
}

/* The widest that the device can be asked for, up to the itinerary's; 0 if there is none. A device
 * that takes any width has no code of its own for each, so one wide width stands for all. */
static unsigned width_for(const struct itinerary *itinerary, const struct lw_device *device) {
  unsigned most = device->any_width && itinerary->width > NARROW ? LW_MAX_WIDTH : itinerary->width;
  unsigned widths = most ? lw_common_widths(device) & (2 * most - 1) : 0;
  return widths ? LW_BIT(31 - __builtin_clz(widths)) : 0;
}

/* Whether an earlier tour is the same, as on a device with few widths. */
static bool repeats_tour(const struct lw_sampler *sampler, size_t index) {
  for (size_t i = 0; i < index; i++)
    if (itineraries[i].pools == itineraries[index].pools &&
        itineraries[i].shape == itineraries[index].shape &&
        itineraries[i].surroundings == itineraries[index].surroundings &&
        itineraries[i].shape != ANY_SHAPE && sampler->tours[i].width == sampler->tours[index].width)
      return true;
  return false;
}

static void add_tour(struct lw_sampler *sampler, const struct lw_form_table *table, size_t index) {
  const struct itinerary *itinerary = &itineraries[index];
  struct tour *tour = &sampler->tours[index];
  tour->width = width_for(itinerary, &table->device);
  if (repeats_tour(sampler, index))
    return;
  double weight = 0;
  for (enum lw_op op = 0; op < LW_OPS; op++)
    if (table->wanted[op] && lw_ops[op].family != LW_FAMILY_TILE)
      weight += add_operation(tour, itinerary, table, op);
  if (tour->count)
    qsort(tour->stretches, tour->count, sizeof *tour->stretches, compare_ranks);
  sampler->stage_kernels[itinerary->stage] += ceil(weight / itinerary->forms);
  tour->kernels = ceil(tour->length / itinerary->forms);
  for (unsigned i = 0; i < tour->kernels; i++)
    LW_APPEND(sampler->legs, sampler->leg_count,
              (struct leg){index, i, itinerary->stage + (double)i / tour->kernels});
}

struct lw_sampler *lw_sampler_new(const struct lw_form_table *table, uint64_t key) {
  struct lw_sampler *sampler = lw_alloc(1, sizeof *sampler);
  sampler->device = &table->device;
  sampler->key = key;
  for (size_t i = 0; i < LW_COUNT(itineraries); i++)
    add_tour(sampler, table, i);
  if (sampler->leg_count)
    qsort(sampler->legs, sampler->leg_count, sizeof *sampler->legs, compare_times);
  return sampler;
}

void lw_sampler_free(struct lw_sampler *sampler) {
  if (!sampler)
    return;
  for (size_t i = 0; i < LW_COUNT(itineraries); i++)
    free(sampler->tours[i].stretches);
  free(sampler->legs);
  free(sampler);
}

/* Each tour starts at a stop of its own. Its stops lie a step of the golden ratio beyond those of
 * the last, so the light forms that one passes over are met by the next ones. */
static void visit(const struct lw_sampler *sampler, uint64_t lap, struct leg leg,
                  struct lw_assignment *assignment) {
  const struct tour *tour = &sampler->tours[leg.tour];
  uint64_t serial = lap * LW_COUNT(itineraries) + leg.tour;
  double offset = ((sampler->key + (lap + leg.tour) * GOLDEN_STEP) >> 11) * 0x1p-53;
  unsigned forms = ceil(tour->length / tour->kernels), stops = forms * tour->kernels;
  unsigned first = lw_scale(lw_noise(sampler->key, serial), stops) + leg.kernel * forms;
  for (unsigned stop = first; stop < first + forms; stop++) {
    double left = (stop % stops + offset) * tour->length / stops;
    const struct stretch *at = tour->stretches;
    for (; at + 1 < tour->stretches + tour->count && at->weight <= left; at++)
      left -= at->weight;
    assignment->forms[assignment->count++] = at->form;
  }
}

uint64_t lw_opening_kernels(const struct lw_sampler *sampler) {
  uint64_t kernels = 0;
  for (unsigned stage = 0; stage < OPENING_STAGES; stage++)
    kernels += sampler->stage_kernels[stage] * ROUND / paces[stage];
  return kernels;
}

struct lw_assignment lw_assign(const struct lw_sampler *sampler, uint64_t number) {
  uint64_t round = number / ROUND, index = 0; /* among the coverage kernels */
  unsigned stage = 0;
  for (unsigned goal = 0; stage < STAGES; stage++) {
    goal += sampler->stage_kernels[stage];
    uint64_t rounds = index < goal ? (goal - index + paces[stage] - 1) / paces[stage] : 0;
    if (round < rounds)
      break;
    round -= rounds;
    index += rounds * paces[stage];
  }
  /* A round's coverage kernels are evenly spaced, and begin with its first. */
  unsigned place = number % ROUND * paces[stage];
  if (!sampler->leg_count || place % ROUND >= paces[stage])
    return (struct lw_assignment){0};
  index += round * paces[stage] + place / ROUND;
  struct leg leg = sampler->legs[index % sampler->leg_count];
  const struct itinerary *itinerary = &itineraries[leg.tour];
  struct lw_random random = lw_stream(sampler->key, index);
  struct lw_assignment assignment = {sampler->tours[leg.tour].width,
                                     .surroundings = itinerary->surroundings,
                                     .unoptimised = itinerary->unoptimised};
  if (itinerary->pools & SUBGROUP_OPS && leg.kernel <= LW_OP_LANEMASK_GE - LW_OP_LANEMASK_EQ)
    assignment.lanemask = LW_OP_LANEMASK_EQ + leg.kernel;
  if (stage == STAGES && lw_chance(&random, 50))
    assignment.surroundings = lw_chance(&random, 75) ? LW_VARIED : LW_CONVERTED;
  else if (itinerary->shape != ANY_SHAPE)
    lw_draw_shape_of(assignment.shape, itinerary->shape, sampler->device, assignment.width,
                     &random);
  visit(sampler, index / sampler->leg_count, leg, &assignment);
  return assignment;
}
