/* What the machine's short cuts must not change: each instruction set gives the same bits,
 * the vector code agrees with the scalar, and races are found however little account is kept. */
#include "sim/machine/machine.h"
#include "base/random.h"
#include "fuzz/generator/generate.h"
#include "sim/case/real.h"
#include "sim/case/text.h"
#include "sim/machine/execute.h"
#include "sim/machine/memory.h"
#include "tests/support/cases.h"
#include "tests/support/mock_devices.h"
#include "tests/support/test.h"

extern const struct lw_interpreter lw_interpreter;

/* Hashes all that is observed in the first and the last trial. */
static void digest_step(void *context, struct lw_instance *instance) {
  uint64_t *digest = context;
  lw_ref array = lw_observed_array(instance);
  for (unsigned trial = 0; instance->step->op == LW_OP_OBSERVE && trial < LW_TRIALS;
       trial += LW_TRIALS - 1) {
    struct lw_snapshot seen =
        array ? lw_snapshot_cells(instance, array, trial) : lw_snapshot_lanes(instance, trial);
    for (size_t i = 0; i < seen.count * lw_rows(seen.type); i++)
      *digest = lw_noise(*digest + seen.state[i % seen.count], seen.bits[i]);
    lw_snapshot_free(&seen);
  }
}

static uint64_t digest_run(const struct lw_generated *generated, const struct lw_dialect *dialect,
                           const struct lw_interpreter *interpreter) {
  struct lw_layout *layout = lw_layout_new(generated->c, dialect);
  void *in = lw_alloc(LW_TRIALS, layout->in_stride);
  lw_draw_inputs(generated, layout, in, LW_TRIALS);
  struct lw_mapping mapping;
  lw_linear_mapping(&mapping, lw_lanes(generated->c), lw_default_width(generated->c, dialect));
  uint64_t digest = 0;
  struct lw_machine *machine = lw_machine_new(
      generated->c, dialect, layout, (struct lw_watcher){&digest, .after_step = digest_step});
  machine->interpreter = interpreter;
  ck_assert_msg(lw_machine_run(machine, in, LW_TRIALS, &mapping, 1), "%s", machine->undefined.text);
  lw_machine_free(machine);
  lw_layout_free(layout);
  free(in);
  return digest;
}

START_TEST(the_portable_code_agrees_with_the_fastest) {
  struct lw_device device = mock_device(_i ? MOCK_FULL_OPENCL : MOCK_NEW_CUDA);
  struct lw_error error;
  struct lw_generator *generator = lw_generator_new(&device, 1, NULL, NULL, &error);
  for (uint64_t i = 0; i < 30; i++) {
    struct lw_generated generated;
    lw_generate(generator, i * (LW_BATCH + 1), &generated);
    ck_assert_uint_eq(digest_run(&generated, lw_dialect_of(&device), &lw_interpreter),
                      digest_run(&generated, lw_dialect_of(&device), lw_best_interpreter()));
    lw_generated_free(&generated);
  }
  lw_generator_free(generator);
}

static bool keep_lane_order(void *context, const struct lw_updates *updates, uint64_t *last) {
  (void)context, (void)updates, (void)last;
  return true;
}

/* Runs a case in every dialect, on inputs drawn from `values`. The watcher follows every step, and
 * counts in its context what it has compared. */
static void watch_case(char *body, const uint64_t *values, size_t count,
                       void (*after_step)(void *context, struct lw_instance *instance)) {
  enum { ROUNDS = 4 * LW_DIALECTS };
  static const bool followed[] = {true, true, true, true};
  struct lw_case *c = case_of(body);
  struct lw_random random = {1, 0};
  struct lw_mapping mapping;
  lw_linear_mapping(&mapping, lw_lanes(c), 8);
  size_t compared = 0;
  for (unsigned round = 0; round < ROUNDS; round++) {
    const struct lw_dialect *dialect = &lw_dialects[round % LW_DIALECTS];
    struct lw_layout *layout = lw_layout_new(c, dialect);
    char *in = lw_alloc(LW_TRIALS, layout->in_stride);
    for (size_t trial = 0; trial < LW_TRIALS; trial++)
      for (lw_ref ref = 1; ref < c->variable_count; ref++)
        for (size_t i = 0; i < layout->input[ref].count; i++)
          lw_store(in + trial * layout->in_stride, layout->input[ref], i,
                   values[lw_below(&random, 1 + lw_below(&random, count))]);
    struct lw_machine *machine = lw_machine_new(
        c, dialect, layout,
        (struct lw_watcher){&compared, after_step, .followed = followed, .order = keep_lane_order});
    ck_assert(lw_machine_run(machine, in, LW_TRIALS, &mapping, 1));
    lw_machine_free(machine);
    lw_layout_free(layout);
    free(in);
  }
  ck_assert_uint_ge(compared, ROUNDS / 2);
  lw_case_free(c);
  free(body);
}

static void compare_atomic(void *compared, struct lw_instance *instance) {
  if (instance->step->op != LW_OP_ATOMIC || !lw_accessed_array(instance)->journal.count)
    return;
  for (unsigned t = 0; t < LW_TRIALS; t++) {
    struct lw_choice choice;
    struct lw_event event = {.step = instance->index,
                             .operand = lw_get(&instance->operand[2], 0, 0, t),
                             .compare = lw_get(&instance->operand[3], 0, 0, t)};
    ck_assert(
        lw_get(&lw_accessed_array(instance)->cells, 0, 0, t) ==
        lw_apply_event(instance->machine, &event, lw_get(&instance->result, 0, 0, t), &choice));
  }
  ++*(size_t *)compared;
}

START_TEST(vector_atomics_agree_with_the_scalar_ones) {
  static const char *const steps[] = {"add s[0], x", "sub s[0], x",  "min s[0], x",   "max s[0], x",
                                      "and s[0], x", "or s[0], x",   "xor s[0], x",   "inc s[0], x",
                                      "dec s[0], x", "xchg s[0], x", "cas s[0], x, y"};
  uint64_t top = lw_top_bit(_i);
  const uint64_t values[] = {0, 1, -1, top, top - 1, 2, UINT32_MAX, 1ULL << 32, 0x9e3779b97f4a7c15};
  const char *type = lw_scalar_name(_i);
  for (size_t i = 0; i < LW_COUNT(steps); i++)
    watch_case(lw_format("group 1\nshared s : %s[1] = 0\nin a : %s = 0\nin x : %s = 0\n"
                         "in y : %s = 0\nscatter s[0], a\nv = atomic.%s\nobserve v\n",
                         type, type, type, type, steps[i]),
               values, LW_COUNT(values), compare_atomic);
}

static void compare_fold(void *compared, struct lw_instance *instance) {
  if (instance->step->op == LW_OP_OBSERVE)
    return;
  struct lw_snapshot vector[LW_TRIALS];
  for (unsigned t = 0; t < LW_TRIALS; t++)
    vector[t] = lw_snapshot_lanes(instance, t);
  lw_fold_trials(instance, instance->machine->subgroups, LW_ALL_TRIALS);
  for (unsigned t = 0; t < LW_TRIALS; t++) {
    struct lw_snapshot scalar = lw_snapshot_lanes(instance, t);
    ck_assert(memcmp(scalar.state, vector[t].state, scalar.count) == 0);
    ck_assert(memcmp(scalar.bits, vector[t].bits, scalar.count * sizeof *scalar.bits) == 0);
    lw_snapshot_free(&scalar);
    lw_snapshot_free(&vector[t]);
  }
  ++*(size_t *)compared;
}

START_TEST(vector_folds_of_singles_agree_with_the_scalar_ones) {
  static const char *const ops[] = {"reduce", "scan_inclusive", "scan_exclusive"};
  static const char *const fns[] = {"add", "mul", "min", "max"};
  const double reals[] = {1,   -1,   0.5,      3,        -2,      0,        0x1p23, 4097,
                          0.1, -0.0, 0x1p-100, 0x1p-130, 0x1p127, INFINITY, NAN};
  uint64_t values[LW_COUNT(reals)];
  for (size_t i = 0; i < LW_COUNT(reals); i++)
    values[i] = lw_real_bits(LW_F32, reals[i]);
  watch_case(
      lw_format("group 4\nin x : f32 = 0\ny = %s.%s x\nobserve y\n", ops[_i / 4], fns[_i % 4]),
      values, LW_COUNT(values), compare_fold);
}

static void note_last_lane(void *seen, struct lw_instance *instance) {
  if (instance->step->op == LW_OP_OBSERVE)
    ((uint64_t *)seen)[instance->machine->group] = lw_get(&instance->operand[0], 0, 3, 0);
}

START_TEST(constants_are_computed_again_for_another_mapping) {
  struct lw_case *c = case_of("group 4\ngroups 3\nn = lane_id\nm = mul n, 10\ng = group_id\n"
                              "v = add m, g\nobserve v\n");
  const struct lw_dialect *dialect = &lw_dialects[LW_OPENCL];
  struct lw_layout *layout = lw_layout_new(c, dialect);
  struct lw_mapping mappings[3];
  for (unsigned i = 0; i < 3; i++)
    lw_linear_mapping(&mappings[i], 4, i < 2 ? 4 : 2);
  uint64_t seen[3] = {0};
  struct lw_machine *machine =
      lw_machine_new(c, dialect, layout, (struct lw_watcher){seen, .after_step = note_last_lane});
  ck_assert(lw_machine_run(machine, "", 1, mappings, 3));
  ck_assert(seen[0] == 30 && seen[1] == 31 && seen[2] == 12);
  lw_machine_free(machine);
  lw_layout_free(layout);
  lw_case_free(c);
}

static void ignore_step(void *context, struct lw_instance *instance) {
  (void)context;
  (void)instance;
}

/* The first hazard in so many runs of one machine. */
static enum lw_hazard hazard_of(const char *steps, unsigned runs) {
  char *text = lw_format("lanewise 1\ngroup 4\nshared s : u32[4] = 0\nid = local_id\n"
                         "other = xor id, 1\nlow = lt id, 2\n%s\n",
                         steps);
  struct lw_error error;
  struct lw_case *c = lw_parse_case(text, strlen(text), &error);
  ck_assert_msg(c, "%s", error.text);
  struct lw_layout *layout = lw_layout_new(c, &lw_dialects[LW_CUDA]);
  void *in = lw_alloc(LW_TRIALS, layout->in_stride);
  struct lw_mapping mapping;
  lw_linear_mapping(&mapping, 4, 2);
  struct lw_machine *machine = lw_machine_new(c, &lw_dialects[LW_CUDA], layout,
                                              (struct lw_watcher){.after_step = ignore_step});
  while (runs-- && lw_machine_run(machine, in, LW_TRIALS, &mapping, 1))
    continue;
  enum lw_hazard hazard = machine->undefined.hazard;
  lw_machine_free(machine);
  lw_layout_free(layout);
  lw_case_free(c);
  free(in);
  free(text);
  return hazard;
}

#define READ "v = gather s[other]\n"
#define WRITE "scatter s[id], id\n"

static const struct {
  const char *steps;
  bool races;
} orders[] = {
    {READ WRITE, true},
    {READ "barrier\n" WRITE, false},
    {READ "if false { barrier }\n" WRITE, true},
    {"if low {\n" READ "}\nbarrier\n" WRITE, false},
    {"if true {\n" READ "} else { barrier }\n" WRITE, true},
    {"for i < 2 {\n" WRITE "barrier\n" READ "}\nbarrier", true},
    {"for i < 2 {\n" WRITE "barrier\n" READ "barrier\n}", false},
    {"for i < 2 {\n" WRITE "barrier\n" READ "if true { continue }\nbarrier\n}", true},
    {"for i < 2 {\n" READ "if true { break }\nbarrier\n}\n" WRITE, true},
    {"v = gather s[3]\nfirst = eq id, 0\nif first { w = gather s[2]; exit }\nbarrier\n"
     "last = eq id, 3\nif last { scatter s[2], id }",
     true},
    {"atomic.add s[other], 1\nv = gather s[id]", true},
    {"atomic.add s[other], 1\nbarrier\nv = gather s[id]", false},
    {"observe s\n" READ "scatter s[other], id", true},
};

START_TEST(a_race_is_found_unless_a_barrier_is_sure_to_lie_between) {
  ck_assert_int_eq(hazard_of(orders[_i].steps, 2),
                   orders[_i].races ? LW_HAZARD_RACE : LW_HAZARD_NONE);
}

/* The second run starts late enough to restart the clock. */
START_TEST(stamps_of_earlier_runs_are_no_race) {
  ck_assert_int_eq(hazard_of(READ "for i < 50000 { barrier }\n" WRITE, 3), LW_HAZARD_NONE);
}

/* Each lane's operand, and how many results have been compared with its rounded value. */
struct conversion {
  enum lw_scalar from;
  uint64_t bits[64];
  size_t checked;
};

static void check_conversion(void *context, const struct lw_snapshot *seen, uint64_t conflicts) {
  (void)conflicts;
  struct conversion *conversion = context;
  for (size_t i = 0; lw_is(seen->type.scalar, LW_FLOATS) && i < seen->count; i++) {
    double value = lw_is(conversion->from, LW_SIGNED)
                       ? (double)lw_extend(conversion->from, conversion->bits[i])
                       : (double)conversion->bits[i];
    ck_assert_uint_eq(seen->bits[i], lw_real_bits(seen->type.scalar, value));
    conversion->checked++;
  }
}

START_TEST(integers_around_each_precision_convert_to_every_float) {
  static const unsigned powers[] = {1, 7, 8, 11, 15, 24, 31, 32};
  char *text = lw_format("group 64\nin x : %s = 0 ...\nobserve f16(x)\nobserve bf16(x)\n"
                         "observe f32(x)\nobserve f64(x)\n",
                         lw_scalar_name(_i));
  struct lw_case *c = case_of(text);
  struct conversion conversion = {.from = _i};
  for (size_t i = 0; i < LW_COUNT(conversion.bits); i++)
    conversion.bits[i] = ((UINT64_C(1) << powers[i / 8]) + i % 8 - 4) & lw_all_ones(_i);
  lw_set_data(&c->variables[lw_find_variable(c, "x")], conversion.bits, LW_COUNT(conversion.bits));
  struct lw_mapping mapping;
  lw_linear_mapping(&mapping, lw_lanes(c), 32);
  ck_assert(lw_simulate(c, &lw_dialects[LW_CUDA], &mapping, check_conversion, &conversion,
                        &(struct lw_simulation){0}));
  ck_assert_uint_ge(conversion.checked, 4 * LW_COUNT(conversion.bits));
  lw_case_free(c);
  free(text);
}

Suite *test_suite(void) {
  TCase *tests;
  Suite *suite = new_suite("machine", 120, &tests);
  tcase_add_loop_test(tests, the_portable_code_agrees_with_the_fastest, 0, 2);
  tcase_add_loop_test(tests, vector_atomics_agree_with_the_scalar_ones, LW_I8, LW_U64 + 1);
  tcase_add_loop_test(tests, vector_folds_of_singles_agree_with_the_scalar_ones, 0, 12);
  tcase_add_loop_test(tests, integers_around_each_precision_convert_to_every_float, LW_I8,
                      LW_U64 + 1);
  tcase_add_test(tests, constants_are_computed_again_for_another_mapping);
  tcase_add_loop_test(tests, a_race_is_found_unless_a_barrier_is_sure_to_lie_between, 0,
                      LW_COUNT(orders));
  tcase_add_test(tests, stamps_of_earlier_runs_are_no_race);
  return suite;
}
