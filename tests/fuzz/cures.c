/* Cures keep the meaning of generated cases, and their text reads back. LANEWISE_TEST_KERNELS and
 * LANEWISE_TEST_SEED make a longer or another run. */
#include "fuzz/cures/cure.h"
#include "fuzz/generator/generate.h"
#include "fuzz/triage/needs.h"
#include "sim/case/real.h"
#include "sim/case/text.h"
#include "sim/machine/simulate.h"
#include "tests/support/cases.h"
#include "tests/support/mock_devices.h"
#include "tests/support/test.h"

/* All that a run shows, by the step of the original case that shows it. Cures keep a step's line,
 * so that holds its number. Line 0 is for global arrays. */
struct outputs {
  const struct lw_case *c;
  struct shown {
    struct seen {
      uint64_t bits;
      enum lw_state state;
      enum lw_scalar scalar;
    } * items;
    size_t count;
  } * lines;
  const struct lw_case *original;
};

static void record(void *context, const struct lw_snapshot *snapshot, uint64_t bank_conflicts) {
  (void)bank_conflicts;
  struct outputs *outputs = context;
  const struct lw_case *c = outputs->c;
  bool of_array = snapshot->step == c->step_count;
  if (of_array ? outputs->original->variables[snapshot->variable].storage < LW_GLOBAL
               : c->steps[snapshot->step].op != LW_OP_OBSERVE || !c->steps[snapshot->step].line)
    return;
  struct shown *line = &outputs->lines[of_array ? 0 : c->steps[snapshot->step].line];
  for (size_t i = 0; i < snapshot->count * lw_rows(snapshot->type); i++)
    LW_APPEND(line->items, line->count,
              (struct seen){snapshot->bits[i] & lw_all_ones(snapshot->type.scalar),
                            snapshot->state[i % snapshot->count], snapshot->type.scalar});
}

static struct outputs simulate(const struct lw_case *c, const struct lw_case *original,
                               const struct lw_mapping *mapping, const char *cure) {
  struct outputs outputs = {c, .original = original};
  outputs.lines = lw_alloc(original->step_count + 1, sizeof *outputs.lines);
  struct lw_simulation simulation;
  if (!lw_simulate(c, original->dialect, mapping, record, &outputs, &simulation))
    ck_abort_msg("%s: %s\n%.3000s", cure, simulation.undefined.text, lw_case_text(c));
  return outputs;
}

static void free_outputs(struct outputs *outputs) {
  for (size_t line = 0; line <= outputs->original->step_count; line++)
    free(outputs->lines[line].items);
  free(outputs->lines);
}

/* A cure may give a value to what had none, and a NaN need not keep its payload. */
static bool agree(struct seen before, struct seen after) {
  if (before.state == LW_ABSENT || after.state == LW_ABSENT)
    return before.state == after.state;
  if (before.state == LW_UNSPECIFIED)
    return true;
  return after.state != LW_UNSPECIFIED &&
         (before.bits == after.bits ||
          (lw_is_nan(before.scalar, before.bits) && lw_is_nan(after.scalar, after.bits)));
}

static void assert_same(const struct outputs *before, const struct outputs *after,
                        const struct lw_cure *cure) {
  const struct lw_case *c = before->c;
  for (size_t line = 0; line <= c->step_count; line++) {
    const struct shown *old = &before->lines[line], *new = &after->lines[line];
    bool moved = cure->change == LW_CURE_GLOBAL && line &&
                 !new->count &&lw_is_array(&c->variables[c->steps[line - 1].operand[0].variable]);
    bool same = moved || old->count == new->count;
    for (size_t i = 0; same && i < new->count; i++)
      same = agree(old->items[i], new->items[i]);
    if (same)
      continue;
    fprintf(stderr, "%s\n%s", lw_case_text(c), lw_case_text(after->c));
    ck_abort_msg("%s changes what step %zu shows", lw_cure_text(cure), line - 1);
  }
}

static uint64_t setting(const char *name, uint64_t usual) {
  const char *text = getenv(name);
  return text ? strtoull(text, NULL, 10) : usual;
}

/* Applies every change that keeps results to the steps like a random one, and counts those that
 * apply. */
static void check_case(const struct lw_device *device, struct lw_case *c, uint64_t number,
                       unsigned *applied) {
  struct lw_mapping mapping;
  unsigned width = lw_known_width(device, c);
  lw_linear_mapping(&mapping, lw_lanes(c), width ? width : 4U << number % 4);
  for (size_t i = 0; i < c->step_count; i++)
    c->steps[i].line = i + 1;
  struct outputs before = simulate(c, c, &mapping, "no cure");
  for (enum lw_cure_change change = 0; change < LW_CURE_CHANGES; change++) {
    struct lw_cure cure = {change, {.ops = ~(lw_op_set)0}};
    if (number % 2)
      cure.selector.ops = lw_family_of(c->steps[number / 2 % c->step_count].op);
    struct lw_case *cured =
        lw_change_is(change, LW_KEEPS_RESULTS) ? lw_apply_cure(&cure, device, c, &mapping) : NULL;
    if (!cured)
      continue;
    applied[change]++;
    struct outputs after = simulate(cured, c, &mapping, lw_change_name(change));
    assert_same(&before, &after, &cure);
    free_outputs(&after);
    lw_case_free(cured);
  }
  free_outputs(&before);
}

START_TEST(each_cure_that_keeps_results_keeps_them) {
  unsigned applied[LW_CURE_CHANGES] = {0};
  for (enum mock_device which = MOCK_NEW_CUDA; which <= MOCK_FULL_OPENCL; which += 2) {
    struct lw_device device = mock_device(which);
    struct lw_error error;
    struct lw_generator *generator =
        lw_generator_new(&device, setting("LANEWISE_TEST_SEED", 1), NULL, NULL, &error);
    for (uint64_t i = 0; i < setting("LANEWISE_TEST_KERNELS", 40); i++) {
      struct lw_generated generated;
      lw_generate(generator, i * (LW_BATCH + 1), &generated);
      check_case(&device, generated.c, i, applied);
      lw_generated_free(&generated);
    }
    lw_generator_free(generator);
  }
  struct lw_device device = mock_cuda_device(LW_STACK_NVRTC, 0);
  struct lw_case *c = case_of("dialect cuda\ngroup 4\nstyle restrict\nin odd : bool = false true "
                              "...\nuniform k : bool = true\n"
                              "if odd { if k { observe odd } }\nif k { observe odd }\n"
                              "both = copy false\nif k { both = copy odd }\nif both { observe k }\n"
                              "for i < 3 { observe i\nif odd { break } }\n");
  check_case(&device, c, 0, applied);
  lw_case_free(c);
  for (enum lw_cure_change change = 0; change < LW_CURE_CHANGES; change++)
    ck_assert_msg(applied[change] || !lw_change_is(change, LW_KEEPS_RESULTS), "%s never applied",
                  lw_change_name(change));
}
END_TEST

/* The other changes keep every step, and take one thing out of the launch or the inputs. */
static const struct {
  const char *cure;
  const char *before;
  const char *after;
} removals[] = {
    {"without_nan", "group 2\nin x : f32 = 5 nan\n", "x : f32 = 5 "},
    {"without_infinity", "group 2\nin x : f32 = nan inf\n", "x : f32 = nan "},
    {"without_minus_zero", "group 2\nin x : f32 = -1 -0\n", "x : f32 = -1 0\n"},
    {"without_subnormal", "group 2\nin x : f32 = 1 1e-40\n", "x : f32 = 1 0\n"},
    {"without_negative", "group 2\nin x : i32 = 7 -3\n", "x : i32 = 7 2\n"},
    {"without_large", "group 2\nin x : i32 = -3 70\n", "x : i32 = -3 1\n"},
    {"full_subgroups", "group 9 x 2\nin x : u32 = 1\n", "group 16 x 2\n"},
    {"one_subgroup", "group 16 x 2\nin x : u32 = 1\n", "group 8\n"},
};

START_TEST(a_removal_leaves_the_steps_and_has_nothing_left_to_remove) {
  struct lw_device device = mock_device(MOCK_FULL_OPENCL);
  char *text = lw_format("%sy = reduce.min x\nobserve y\n", removals[_i].before);
  struct lw_case *c = case_of(text);
  struct lw_mapping mapping;
  struct lw_cure cure;
  lw_linear_mapping(&mapping, lw_lanes(c), 8);
  ck_assert(lw_parse_cure(removals[_i].cure, &cure));
  struct lw_case *cured = lw_apply_cure(&cure, &device, c, &mapping);
  ck_assert_ptr_nonnull(cured);
  char *written = lw_case_text(cured);
  assert_contains(written, removals[_i].after);
  assert_contains(written, "\ny = reduce.min x\nobserve y\n");
  ck_assert_ptr_null(lw_apply_cure(&cure, &device, cured, &mapping));
  free(written);
  lw_case_free(cured);
  lw_case_free(c);
  free(text);
}
END_TEST

START_TEST(a_selector_finds_the_steps_that_are_composed_from_its_built_in) {
  struct lw_device device = mock_device(MOCK_FULL_OPENCL);
  struct lw_case *c = case_of("group 8\nin x : u32 = 1\na = reduce.add x\nb = match_any x\n"
                              "c = ballot x\nobserve a\nobserve b\nobserve c\n");
  struct lw_selector selector;
  ck_assert_str_eq(lw_built_in_of(&device, c, 0).text, "sub_group_reduce_add");
  ck_assert_str_eq(lw_built_in_of(&device, c, 1).text, "");
  ck_assert_str_eq(lw_extension_of(&device, c, 2).text, "cl_khr_subgroup_ballot");
  ck_assert(lw_parse_selector("ballot using sub_group_ballot", &selector));
  for (size_t i = 0; i < 3; i++)
    ck_assert_int_eq(lw_selector_fits(&selector, &device, c, i), i > 0);
  lw_case_free(c);
}
END_TEST

START_TEST(stored_text_reads_back_and_other_text_is_no_cure) {
  static const char *const cures[] = {
      "inline", "global atomic", "precompute built_ins using cl_khr_subgroup_ballot",
      "compose folds,-reduce by min,max on f16,f32 where subgroup,divergent"};
  static const char *const others[] = {"",
                                       "global",
                                       "inline atomic",
                                       "global atomic by",
                                       "global atomic on u31",
                                       "global atomic with -MD",
                                       "global ,",
                                       "optimise_0 -o x"};
  struct lw_cure cure;
  for (size_t i = 0; i < LW_COUNT(cures); i++) {
    ck_assert_msg(lw_parse_cure(cures[i], &cure), "%s", cures[i]);
    char *text = lw_cure_text(&cure);
    ck_assert_str_eq(text, cures[i]);
    free(text);
  }
  for (size_t i = 0; i < LW_COUNT(others); i++)
    ck_assert_msg(!lw_parse_cure(others[i], &cure), "%s", others[i]);
  struct lw_needs needs;
  ck_assert(lw_parse_needs("compiling nan short in reduce by min on f16", &needs));
  char *text = lw_needs_text(&needs);
  ck_assert_str_eq(text, "compiling nan short in reduce by min on f16");
  free(text);
  ck_assert(!lw_parse_needs("reduce.add u32 +short", &needs) && !lw_parse_needs("short", &needs));
}
END_TEST

Suite *test_suite(void) {
  TCase *tests;
  Suite *suite = new_suite("cures", getenv("LANEWISE_TEST_KERNELS") ? 0 : 120, &tests);
  tcase_add_test(tests, each_cure_that_keeps_results_keeps_them);
  tcase_add_loop_test(tests, a_removal_leaves_the_steps_and_has_nothing_left_to_remove, 0,
                      LW_COUNT(removals));
  tcase_add_test(tests, a_selector_finds_the_steps_that_are_composed_from_its_built_in);
  tcase_add_test(tests, stored_text_reads_back_and_other_text_is_no_cure);
  return suite;
}
