/* The generator's cases: the same each time, valid, wide-ranging, and within what was asked for. */
#include "fuzz/generator/generate.h"
#include "devices/features/cuda.h"
#include "devices/worker/worker.h"
#include "fuzz/generator/form_table.h"
#include "sim/case/text.h"
#include "sim/rules/mapping.h"
#include "tests/support/mock_devices.h"
#include "tests/support/test.h"

static struct lw_generator *new_generator(enum mock_device which, uint64_t seed,
                                          const bool *allowed, const bool *forbidden) {
  struct lw_device device = mock_device(which);
  struct lw_error error;
  struct lw_generator *generator = lw_generator_new(&device, seed, allowed, forbidden, &error);
  ck_assert_msg(generator, "%s", error.text);
  return generator;
}

static char *text_of(const struct lw_generator *generator, uint64_t number) {
  struct lw_generated generated;
  lw_generate(generator, number, &generated);
  char *text = lw_case_text(generated.c);
  lw_generated_free(&generated);
  return text;
}

START_TEST(a_kernel_depends_on_its_seed_and_number_alone) {
  struct lw_generator *first = new_generator(MOCK_NEW_CUDA, 7, NULL, NULL);
  struct lw_generator *again = new_generator(MOCK_NEW_CUDA, 7, NULL, NULL);
  struct lw_generator *other = new_generator(MOCK_NEW_CUDA, 8, NULL, NULL);
  const uint64_t numbers[] = {0, 1, 15, 16, 17, 1000, UINT64_C(1) << 40, UINT64_MAX};
  for (size_t i = 0; i < LW_COUNT(numbers); i++) {
    char *texts[] = {text_of(first, numbers[i]), text_of(first, numbers[i] + 1),
                     text_of(other, numbers[i]), text_of(again, numbers[i])};
    ck_assert(strcmp(texts[0], texts[1]) != 0 && strcmp(texts[0], texts[2]) != 0);
    ck_assert(strcmp(texts[0], texts[3]) == 0);
    for (size_t k = 0; k < LW_COUNT(texts); k++)
      free(texts[k]);
  }
  lw_generator_free(first);
  lw_generator_free(again);
  lw_generator_free(other);
}
END_TEST

START_TEST(a_trial_has_the_same_inputs_however_many_are_drawn) {
  struct lw_generator *generator = new_generator(MOCK_NEW_CUDA, 1, NULL, NULL);
  unsigned differing = 0;
  for (uint64_t number = 0; number < 50; number++) {
    struct lw_generated generated;
    lw_generate(generator, number, &generated);
    struct lw_layout *layout = lw_layout_new(generated.c, generated.c->dialect);
    size_t stride = layout->in_stride;
    char *own = lw_alloc(1, stride);
    char *few = lw_alloc(2, stride);
    char *many = lw_alloc(5, stride);
    lw_place_inputs(generated.c, layout, own, 1);
    lw_draw_inputs(&generated, layout, few, 2);
    lw_draw_inputs(&generated, layout, many, 5);
    ck_assert(memcmp(own, few, stride) == 0 && memcmp(few, many, 2 * stride) == 0);
    differing += memcmp(few, few + stride, stride) != 0;
    free(own);
    free(few);
    free(many);
    lw_layout_free(layout);
    lw_generated_free(&generated);
  }
  ck_assert_uint_ge(differing, 45);
  lw_generator_free(generator);
}
END_TEST

START_TEST(a_gpu_gives_large_launches_fewer_trials) {
  struct lw_generator *generator = new_generator(MOCK_NEW_CUDA, 1, NULL, NULL);
  for (uint64_t number = 0; number < 200; number++) {
    struct lw_generated generated;
    lw_generate(generator, number * (LW_BATCH + 1), &generated);
    unsigned lanes = lw_lanes(generated.c) * generated.c->groups * generated.c->launches;
    ck_assert_uint_ge(generated.trials, lanes <= 8 ? 256 : lanes < 256 ? 32 : 16);
    ck_assert(lanes < 256 || generated.trials == 16);
    lw_generated_free(&generated);
  }
  lw_generator_free(generator);
}
END_TEST

START_TEST(large_groups_also_get_long_loops_and_run_more_than_once) {
  struct lw_generator *generator = new_generator(MOCK_NEW_CUDA, 1, NULL, NULL);
  unsigned loops = 0, groups = 0, launches = 0;
  for (uint64_t number = 0; number < 20000 && !(loops && groups && launches); number++) {
    struct lw_generated generated;
    lw_generate(generator, number * (LW_BATCH + 1), &generated);
    const struct lw_case *c = generated.c;
    unsigned turns = 1;
    for (size_t i = 0; i < c->step_count; i++)
      turns = LW_MAX(turns, c->steps[i].turns);
    ck_assert_uint_le((uint64_t)lw_lanes(c) * c->groups, 2048);
    ck_assert(turns <= 12 || lw_lanes(c) * c->groups * c->launches <= 1024);
    if (lw_lanes(c) > 256) {
      loops += turns > 32;
      groups += c->groups > 1;
      launches += c->launches > 1;
    }
    lw_generated_free(&generated);
  }
  ck_assert(loops && groups && launches);
  lw_generator_free(generator);
}
END_TEST

/* What a run of kernels holds. Sets and counts are of live steps. */
struct census {
  unsigned kernels;
  unsigned tiny;
  unsigned bare;
  unsigned tested;
  unsigned dead;
  unsigned ops[LW_OPS];
  unsigned op_scalars[LW_OPS];
  unsigned op_fns[LW_OPS];
  unsigned op_scopes[LW_OPS];
  unsigned spellings;
  unsigned lengths;
  unsigned storages;
  unsigned segments;
  unsigned shapes;
  unsigned widths;
  unsigned levels;
  unsigned longest_loop;
  unsigned most_lanes;
  unsigned most_groups;
  unsigned most_launches;
};

static void count_steps(struct census *census, const struct lw_case *c) {
  unsigned tested = 0;
  bool bare = true;
  for (size_t i = 0; i < c->step_count; i++) {
    const struct lw_step *step = &c->steps[i];
    census->dead += lw_is_tested(step->op) && !step->live;
    bare &= step->op != LW_OP_OBSERVE || step->depth > 0;
    if (!step->live && lw_ops[step->op].family < LW_FAMILY_BARRIER)
      continue;
    tested += lw_is_tested(step->op);
    census->ops[step->op]++;
    census->op_scalars[step->op] |= LW_BIT(step->type.scalar);
    census->op_fns[step->op] |= LW_BIT(step->fn);
    census->op_scopes[step->op] |= LW_BIT(step->scope);
    census->spellings |= LW_BIT(step->spelling);
    census->lengths |= lw_is_tested(step->op) ? LW_BIT(step->type.length) : 0;
    census->storages |= LW_BIT(c->variables[step->operand[0].variable].storage);
    census->longest_loop = LW_MAX(census->longest_loop, step->turns);
    census->segments |= step->segment;
  }
  census->tested += tested;
  census->tiny += tested <= 3;
  census->bare += bare;
}

static void check_kernel(const struct lw_device *device, const struct lw_generated *generated) {
  struct lw_error error;
  ck_assert_msg(lw_validate(generated->c, &error), "%s", error.text);
  ck_assert_msg(lw_device_accepts(device, generated->c, &error), "%s", error.text);
  struct lw_layout *layout = lw_layout_new(generated->c, generated->c->dialect);
  size_t bytes = generated->trials * (layout->in_stride + layout->out_stride);
  ck_assert(generated->trials && bytes <= LW_WORKER_BYTES);
  lw_layout_free(layout);
}

static struct census take_census(enum mock_device which, unsigned kernels, const bool *allowed,
                                 const bool *forbidden) {
  struct lw_device device = mock_device(which);
  struct lw_generator *generator = new_generator(which, 3, allowed, forbidden);
  struct census census = {.kernels = kernels};
  for (uint64_t i = 0; i < kernels; i++) {
    struct lw_generated generated;
    lw_generate(generator, i * (LW_BATCH + 1), &generated); /* each under a mix of its own */
    const struct lw_case *c = generated.c;
    check_kernel(&device, &generated);
    count_steps(&census, c);
    census.shapes |= LW_BIT(lw_shape_class(c->shape, lw_known_width(&device, c)));
    census.widths |= c->width;
    census.levels |= LW_BIT(c->optimise + 1);
    census.most_lanes = LW_MAX(census.most_lanes, lw_lanes(c));
    census.most_groups = LW_MAX(census.most_groups, c->groups);
    census.most_launches = LW_MAX(census.most_launches, c->launches);
    lw_generated_free(&generated);
  }
  lw_generator_free(generator);
  return census;
}

static void check_reach(const struct lw_form_table *table, const struct census *census,
                        enum lw_op op) {
  unsigned scalars = 0;
  for (size_t i = 0; i < table->variant_count[op]; i++) {
    const struct lw_variant *variant = &table->variants[op][i];
    struct lw_form form = variant->form;
    bool reached = (census->op_fns[op] & LW_BIT(form.fn)) &&
                   (census->op_scopes[op] & LW_BIT(form.scope)) &&
                   (census->spellings & LW_BIT(form.spelling)) &&
                   (census->lengths & LW_BIT(form.type.length)) &&
                   (!form.storage || (census->storages & LW_BIT(form.storage)));
    if (!reached)
      ck_abort_msg("no %s.%s on %s", lw_ops[op].name, lw_fns[form.fn].name,
                   lw_type_name(form.type).text);
    scalars |= LW_BIT(form.type.scalar);
  }
  ck_assert_msg(!(scalars & ~census->op_scalars[op]), "%s lacks a type", lw_ops[op].name);
}

START_TEST(kernels_reach_all_that_the_device_has) {
  struct lw_device device = mock_device(_i);
  struct census census = take_census(_i, device.gpu ? 8000 : 10000, NULL, NULL);
  struct lw_form_table table;
  lw_form_table_init(&table, &device, NULL, NULL);
  for (enum lw_op op = 0; op < LW_OPS; op++) {
    enum lw_family family = lw_ops[op].family;
    bool universal = family == LW_FAMILY_ARITHMETIC || family > LW_FAMILY_TILE ||
                     (family == LW_FAMILY_PLACE && _i != MOCK_PLAIN_OPENCL);
    ck_assert_msg(!universal || census.ops[op], "no %s", lw_ops[op].name);
    if (family != LW_FAMILY_TILE)
      check_reach(&table, &census, op);
  }
  lw_form_table_free(&table);

  ck_assert_uint_eq(census.widths & device.required_widths, device.required_widths);
  ck_assert(_i == MOCK_PLAIN_OPENCL || census.shapes == LW_BIT(LW_SHAPE_CLASSES) - 1);
  ck_assert(_i == MOCK_PLAIN_OPENCL || (census.segments & 63) == 63);
  ck_assert_uint_eq(census.levels, 31);
  ck_assert_uint_eq(census.most_lanes, LW_MIN(device.max_lanes, LW_MAX_LANES));
  ck_assert(census.most_groups > 1 && census.most_launches > 1);
  ck_assert(census.tiny > census.kernels / 20 && census.bare > census.kernels / 25);
  ck_assert_uint_ge(census.longest_loop, 64);
  ck_assert_uint_ge(census.ops[LW_OP_ATOMIC], census.tested / 16);
  ck_assert_uint_le(census.dead, census.tested / 30);
}
END_TEST

START_TEST(a_batch_shares_its_level_and_often_leaves_an_operation_out) {
  struct lw_generator *generator = new_generator(MOCK_NEW_CUDA, 5, NULL, NULL);
  enum { BATCHES = 24 };
  unsigned without_folds = 0;
  for (uint64_t batch = 0; batch < BATCHES; batch++) {
    struct census census = {0};
    for (unsigned i = 0; i < LW_BATCH; i++) {
      struct lw_generated generated;
      lw_generate(generator, batch * LW_BATCH + i, &generated);
      count_steps(&census, generated.c);
      census.levels |= LW_BIT(generated.c->optimise + 1);
      lw_generated_free(&generated);
    }
    ck_assert_int_eq(__builtin_popcount(census.levels), 1);
    without_folds += !census.ops[LW_OP_REDUCE];
  }
  ck_assert(without_folds >= BATCHES / 6 && without_folds <= BATCHES * 2 / 3);
  lw_generator_free(generator);
}
END_TEST

static bool uses_library(const struct lw_case *c) {
  bool uses = false;
  for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++)
    uses |= step->spelling >= LW_SPELL_COOPERATIVE && step->spelling <= LW_SPELL_CUB_RAKING;
  return uses;
}

START_TEST(most_batches_of_cuda_need_no_header_library) {
  struct lw_device device = mock_cuda_device(LW_STACK_NVRTC, LW_CUDA_COOPERATIVE | LW_CUDA_CUB);
  struct lw_generator *generator = lw_generator_new(&device, 5, NULL, NULL, &(struct lw_error){0});
  lw_generator_steer(generator, &(struct lw_steering){.varies = true});
  enum { BATCHES = 24 };
  unsigned with_library = 0;
  for (uint64_t batch = 0; batch < BATCHES; batch++) {
    bool uses = false;
    for (unsigned i = 0; i < LW_BATCH && !uses; i++) {
      struct lw_generated generated;
      lw_generate(generator, batch * LW_BATCH + i, &generated);
      uses = uses_library(generated.c);
      lw_generated_free(&generated);
    }
    with_library += uses;
  }
  ck_assert(with_library >= BATCHES / 8 && with_library <= BATCHES * 2 / 3);
  lw_generator_free(generator);
}
END_TEST

/* Counts the steps of a form that lie within a loop and a branch. */
static unsigned count_nested(const struct lw_device *device, const struct lw_case *c,
                             const struct lw_form *wanted) {
  unsigned count = 0;
  for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++) {
    if (step->op != wanted->op || step->fn != wanted->fn || !step->live || step->turns < 2 ||
        step->depth < 2)
      continue;
    struct lw_form form = lw_form_of(device, c, step);
    count += form.scope == wanted->scope && form.spelling == wanted->spelling &&
             form.storage == wanted->storage &&
             (wanted->type.scalar == LW_BOOL || lw_same_type(form.type, wanted->type));
  }
  return count;
}

/* A vote stands for itself on any type. A bitwise fold is left to a narrower width. */
static bool must_be_met(const struct lw_variant *variant) {
  const struct lw_form *form = &variant->form;
  bool votes = form->op == LW_OP_ANY || form->op == LW_OP_ALL;
  bool basic = form->fn == LW_FN_ADD || form->fn == LW_FN_MIN || form->fn == LW_FN_MAX;
  return variant->built_in && form->scope != LW_SCOPE_GROUP && form->storage != LW_DEVICE &&
         form->spelling != LW_SPELL_VENDOR && form->type.length == 1 &&
         (votes ? form->type.scalar == LW_BOOL : basic && form->type.scalar != LW_BOOL);
}

START_TEST(the_first_kernels_on_a_cpu_meet_each_common_form_under_every_condition) {
  enum { KERNELS = 128 };
  struct lw_device device = mock_device(MOCK_FULL_OPENCL);
  device.gpu = false;
  struct lw_generator *generator = lw_generator_new(&device, _i, NULL, NULL, &(struct lw_error){0});
  const struct lw_form_table *table = lw_generator_forms(generator);
  unsigned widest = LW_BIT(31 - __builtin_clz(device.required_widths & 127)), forms = 0;
  struct lw_generated kernels[KERNELS];
  for (unsigned number = 0; number < KERNELS; number++)
    lw_generate(generator, number, &kernels[number]);
  for (enum lw_op op = 0; op < LW_OP_TILE_GATHER; op++) {
    for (size_t i = 0; i < table->variant_count[op]; i++) {
      const struct lw_form *form = &table->variants[op][i].form;
      unsigned steps = 0;
      if (!must_be_met(&table->variants[op][i]))
        continue;
      for (const struct lw_generated *kernel = kernels; kernel < kernels + KERNELS; kernel++)
        if ((form->storage || kernel->c->width == widest) && kernel->c->optimise != 0 &&
            lw_shape_class(kernel->c->shape, kernel->c->width) == LW_SHAPE_ROWS_RAGGED)
          steps += count_nested(&device, kernel->c, form);
      ck_assert_msg(steps, "no %s.%s on %s", lw_ops[op].name, lw_fns[form->fn].name,
                    lw_type_name(form->type).text);
      forms++;
    }
  }
  ck_assert_uint_ge(forms, 200);
  bool met[LW_OPS] = {0};
  for (const struct lw_generated *kernel = kernels; kernel < kernels + KERNELS; kernel++)
    for (size_t i = 0; kernel->c->width == widest && i < kernel->c->step_count; i++)
      met[kernel->c->steps[i].op] |= kernel->c->steps[i].live;
  for (enum lw_op op = LW_OP_LANEMASK_EQ; op <= LW_OP_LANEMASK_GE; op++)
    ck_assert_msg(met[op], "no %s", lw_ops[op].name);
  for (unsigned number = 0; number < KERNELS; number++)
    lw_generated_free(&kernels[number]);
  lw_generator_free(generator);
}
END_TEST

START_TEST(each_operation_can_be_tested_alone) {
  for (enum lw_op op = 0; op < LW_OPS; op++) {
    bool allowed[LW_OPS] = {false};
    allowed[op] = true;
    if ((!lw_is_tested(op) && lw_ops[op].family != LW_FAMILY_QUERY) ||
        op == LW_OP_SCAN_REVERSE) /* which only Triton has */
      continue;
    struct census census = take_census(MOCK_NEW_CUDA, 12, allowed, NULL);
    if (lw_ops[op].family == LW_FAMILY_TILE)
      ck_assert_uint_ge(census.ops[LW_OP_GATHER], census.kernels);
    else
      ck_assert_msg(census.ops[op] >= census.kernels, "few of %s", lw_ops[op].name);
  }
}
END_TEST

START_TEST(only_reduce_gives_reductions_amid_control_flow) {
  const bool allowed[LW_OPS] = {[LW_OP_REDUCE] = true};
  struct census census = take_census(MOCK_FULL_OPENCL, 200, allowed, NULL);
  ck_assert_uint_eq(census.ops[LW_OP_REDUCE], census.tested);
  ck_assert(census.ops[LW_OP_BARRIER] && census.ops[LW_OP_IF] && census.ops[LW_OP_FOR]);
}
END_TEST

START_TEST(a_forbidden_operation_never_appears) {
  static const enum lw_op ops[] = {LW_OP_BALLOT, LW_OP_GATHER, LW_OP_ATOMIC, LW_OP_BARRIER,
                                   LW_OP_IF,     LW_OP_ADD,    LW_OP_COPY,   LW_OP_LOCAL_ID};
  bool forbidden[LW_OPS] = {false};
  forbidden[ops[_i]] = true;
  struct census census = take_census(MOCK_NEW_CUDA, 100, NULL, forbidden);
  ck_assert_uint_eq(census.ops[ops[_i]], 0);
  ck_assert_uint_ge(census.tested, census.kernels);
}
END_TEST

START_TEST(a_device_with_nothing_to_run_is_refused) {
  const bool shuffles[LW_OPS] = {[LW_OP_SHUFFLE] = true};
  struct lw_device plain = mock_device(MOCK_PLAIN_OPENCL);
  struct lw_device cuda = mock_device(MOCK_NEW_CUDA);
  struct lw_error error;
  ck_assert_ptr_null(lw_generator_new(&plain, 1, shuffles, NULL, &error));
  assert_contains(error.text, "none of the operations");
  ck_assert_ptr_null(lw_generator_new(&cuda, 1, shuffles, shuffles, &error));
}
END_TEST

START_TEST(an_array_with_no_region_spoils_no_other_input) {
  static const char text[] = "lanewise 1\ngroup 8\nin slot : u32 = 0\nshared one : u32[1] = 0\n";
  struct lw_error error;
  struct lw_generated generated = {lw_parse_case(text, sizeof text - 1, &error), .input_count = 3};
  generated.inputs = lw_alloc(generated.input_count, sizeof *generated.inputs);
  generated.inputs[1].kind = LW_PERMUTATION;
  generated.inputs[2].kind = LW_BOUNDARIES;
  struct lw_layout *layout = lw_layout_new(generated.c, &lw_dialects[LW_CUDA]);
  uint32_t slots[8];
  lw_draw_inputs(&generated, layout, slots, 1);
  unsigned seen = 0;
  for (size_t i = 0; i < LW_COUNT(slots); i++)
    seen |= LW_BIT(slots[i]);
  ck_assert_uint_eq(seen, 0xff);
  lw_layout_free(layout);
  lw_generated_free(&generated);
}

Suite *test_suite(void) {
  TCase *tests;
  Suite *suite = new_suite("generate", 120, &tests);
  tcase_add_test(tests, a_kernel_depends_on_its_seed_and_number_alone);
  tcase_add_test(tests, a_gpu_gives_large_launches_fewer_trials);
  tcase_add_test(tests, large_groups_also_get_long_loops_and_run_more_than_once);
  tcase_add_test(tests, a_trial_has_the_same_inputs_however_many_are_drawn);
  tcase_add_loop_test(tests, kernels_reach_all_that_the_device_has, 0, MOCK_DEVICES);
  tcase_add_test(tests, a_batch_shares_its_level_and_often_leaves_an_operation_out);
  tcase_add_test(tests, most_batches_of_cuda_need_no_header_library);
  tcase_add_loop_test(tests, the_first_kernels_on_a_cpu_meet_each_common_form_under_every_condition,
                      0, 2);
  tcase_add_test(tests, each_operation_can_be_tested_alone);
  tcase_add_test(tests, only_reduce_gives_reductions_amid_control_flow);
  tcase_add_loop_test(tests, a_forbidden_operation_never_appears, 0, 8);
  tcase_add_test(tests, a_device_with_nothing_to_run_is_refused);
  tcase_add_test(tests, an_array_with_no_region_spoils_no_other_input);
  return suite;
}
