/* What the machine's short cuts must not change: each instruction set gives the same bits, and
 * races are found however little account is kept. */
#include "sim/machine.h"
#include "fuzz/generate.h"
#include "fuzz/generator/random.h"
#include "sim/text.h"
#include "tests/support/mock_devices.h"
#include "tests/support/test.h"

extern const struct lw_unit lw_unit;

/* Hashes all that is observed in the first and the last trial. */
static void digest_step(void *context, struct lw_moment *moment) {
  uint64_t *digest = context;
  lw_ref array = lw_observed_array(moment);
  for (unsigned trial = 0; moment->step->op == LW_OP_OBSERVE && trial < LW_TRIALS;
       trial += LW_TRIALS - 1) {
    struct lw_snapshot seen =
        array ? lw_snapshot_cells(moment, array, trial) : lw_snapshot_lanes(moment, trial);
    for (size_t i = 0; i < seen.count * lw_rows(seen.type); i++)
      *digest = lw_noise(*digest + seen.state[i % seen.count], seen.bits[i]);
    lw_snapshot_free(&seen);
  }
}

static uint64_t digest_run(const struct lw_generated *generated, const struct lw_dialect *dialect,
                           const struct lw_unit *unit) {
  struct lw_layout *layout = lw_layout_new(generated->c, dialect);
  void *in = lw_alloc(LW_TRIALS, layout->in_stride);
  lw_draw_inputs(generated, layout, in, LW_TRIALS);
  struct lw_mapping mapping;
  lw_linear_mapping(&mapping, lw_lanes(generated->c), lw_default_width(generated->c, dialect));
  uint64_t digest = 0;
  struct lw_machine *machine = lw_machine_new(
      generated->c, dialect, layout, (struct lw_watcher){&digest, .after_step = digest_step});
  machine->unit = unit;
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
    ck_assert_uint_eq(digest_run(&generated, lw_dialect_of(&device), &lw_unit),
                      digest_run(&generated, lw_dialect_of(&device), lw_best_unit()));
    lw_generated_free(&generated);
  }
  lw_generator_free(generator);
}

static void ignore_step(void *context, struct lw_moment *moment) {
  (void)context;
  (void)moment;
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

Suite *test_suite(void) {
  TCase *tests;
  Suite *suite = new_suite("machine", 120, &tests);
  tcase_add_loop_test(tests, the_portable_code_agrees_with_the_fastest, 0, 2);
  tcase_add_loop_test(tests, a_race_is_found_unless_a_barrier_is_sure_to_lie_between, 0,
                      LW_COUNT(orders));
  tcase_add_test(tests, stamps_of_earlier_runs_are_no_race);
  return suite;
}
