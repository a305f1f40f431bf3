/* Generated cases are defined on every trial, under any width and mapping that a device may choose.
 * LANEWISE_TEST_KERNELS and LANEWISE_TEST_SEED make a longer or another run. */
#include "fuzz/generate.h"
#include "fuzz/generator/random.h"
#include "sim/simulate.h"
#include "sim/text.h"
#include "tests/support/mock_devices.h"
#include "tests/support/test.h"

enum { TRIALS = 4 };

static uint64_t setting(const char *name, uint64_t usual) {
  const char *text = getenv(name);
  return text ? strtoull(text, NULL, 10) : usual;
}

static unsigned draw_width(const struct lw_case *c, const struct lw_device *device,
                           struct lw_random *random) {
  const unsigned widths[] = {1, 2, 3, 4, 8, 13, 16, 16, 32, 64, 128, c->shape[0], lw_lanes(c)};
  return c->width ? c->width : device->width ? device->width : LW_ONE_OF(random, widths);
}

/* Consecutive subgroups; one or more a row; or uneven ones of lanes from all over the group. */
static void draw_mapping(struct lw_mapping *mapping, const struct lw_case *c, unsigned width,
                         struct lw_random *random) {
  unsigned lanes = lw_lanes(c);
  unsigned kind = c->dialect->fixed_mapping ? 0 : lw_below(random, 3);
  lw_linear_mapping(mapping, lanes, width);
  uint16_t items[LW_MAX_LANES] = {0};
  for (unsigned i = 0; i < lanes; i++) {
    unsigned other = kind == 2 ? lw_below(random, i + 1) : i;
    items[i] = items[other];
    items[other] = i;
  }
  for (unsigned i = 0, subgroup = 0, lane = 0; kind && i < lanes; i++, lane++) {
    bool cut = kind == 1 ? i % c->shape[0] == 0 : lw_below(random, 2 * width) == 0;
    if (lane == width || (lane && cut)) {
      subgroup++;
      lane = 0;
    }
    mapping->subgroup[items[i]] = subgroup;
    mapping->lane[items[i]] = lane;
  }
}

struct tally {
  const struct lw_case *c;
  const struct lw_mapping *mapping;
  uint64_t compared;
  uint64_t unspecified;
  unsigned masks; /* the classes under which a collective has run */
};

/* The class of the lanes that ran a step, where subgroups are consecutive. */
static enum lw_mask_class class_of(const struct lw_snapshot *snapshot, unsigned width) {
  size_t active = 0;
  bool whole = true;
  bool single = true;
  bool prefix = true;
  for (size_t first = 0; first < snapshot->count; first += width) {
    size_t size = LW_MIN(width, snapshot->count - first);
    size_t here = 0;
    for (size_t lane = 0; lane < size; lane++)
      if (snapshot->state[first + lane] != LW_ABSENT)
        prefix &= here++ == lane;
    whole &= here == 0 || here == size;
    single &= here <= 1;
    active += here;
  }
  if (whole)
    return active == snapshot->count ? LW_MASK_FULL : LW_MASK_SUBGROUPS;
  return single ? LW_MASK_SINGLE : prefix ? LW_MASK_PREFIX : LW_MASK_HOLED;
}

static void count(void *context, const struct lw_snapshot *snapshot, uint64_t bank_conflicts) {
  (void)bank_conflicts;
  struct tally *tally = context;
  const struct lw_case *c = tally->c;
  enum lw_op op = snapshot->step < c->step_count ? c->steps[snapshot->step].op : LW_OP_OBSERVE;
  if (lw_is_collective(op) && c->dialect->fixed_mapping)
    tally->masks |= LW_BIT(class_of(snapshot, tally->mapping->width));
  for (size_t i = 0; op == LW_OP_OBSERVE && i < snapshot->count; i++) {
    tally->compared += snapshot->state[i] != LW_ABSENT;
    tally->unspecified += snapshot->state[i] == LW_UNSPECIFIED;
  }
}

static void simulate_trials(const struct lw_device *device, struct lw_generated *generated,
                            uint64_t number, struct tally *tally) {
  struct lw_case *c = generated->c;
  struct lw_random random = lw_stream(0, number);
  struct lw_layout *layout = lw_layout_new(c, c->dialect);
  void *in = lw_alloc(TRIALS, layout->in_stride);
  lw_draw_inputs(generated, layout, in, TRIALS);
  for (size_t trial = 0; trial < TRIALS; trial++) {
    struct lw_mapping mapping;
    struct lw_simulation simulation;
    lw_capture_inputs(c, layout, in, trial);
    draw_mapping(&mapping, c, draw_width(c, device, &random), &random);
    tally->c = c;
    tally->mapping = &mapping;
    lw_simulate(c, c->dialect, &mapping, count, tally, &simulation);
    const struct lw_problem *problem =
        simulation.undefined.hazard ? &simulation.undefined : &simulation.unset;
    if (problem->hazard) {
      fputs(lw_case_text(c), stderr);
      lw_print_step(stderr, c, &c->steps[problem->step]);
      ck_abort_msg("kernel %ju at width %u, step %zu: %s", (uintmax_t)number, mapping.width,
                   problem->step, problem->text);
    }
  }
  free(in);
  lw_layout_free(layout);
}

START_TEST(every_trial_is_defined_and_most_values_are_specified) {
  struct lw_device device = mock_device(_i);
  struct lw_error error;
  struct lw_generator *generator =
      lw_generator_new(&device, setting("LANEWISE_TEST_SEED", 1) + _i, NULL, NULL, &error);
  struct tally tally = {0};
  for (uint64_t i = setting("LANEWISE_TEST_KERNELS", 200); i--;) {
    struct lw_generated generated;
    lw_generate(generator, i * LW_BATCH, &generated); /* each under a mix of its own */
    simulate_trials(&device, &generated, i * LW_BATCH, &tally);
    lw_generated_free(&generated);
  }
  lw_generator_free(generator);
  printf("%.1f%% of compared values are specified\n",
         100 - 100.0 * tally.unspecified / tally.compared);
  ck_assert_uint_le(tally.unspecified, tally.compared / 8);
  if (device.stack == LW_STACK_CUDA)
    ck_assert_uint_eq(tally.masks | LW_BIT(LW_MASK_NONE), LW_BIT(LW_MASK_CLASSES) - 1);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests;
  Suite *suite = new_suite("defined", getenv("LANEWISE_TEST_KERNELS") ? 0 : 120, &tests);
  tcase_add_loop_test(tests, every_trial_is_defined_and_most_values_are_specified, 0, MOCK_DEVICES);
  return suite;
}
