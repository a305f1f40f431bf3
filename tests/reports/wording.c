/* A report speaks the language of its kernel's API. */
#include "reports/repro/headline.h"
#include "tests/support/test.h"

static const struct {
  enum lw_stack_id stack;
  const char *source, *ours, *theirs;
} rewordings[] = {
    {LW_STACK_VULKAN, "s = subgroupAdd(x);", "reduce.add on u32 is wrong",
     "subgroupAdd on uint is wrong"},
    {LW_STACK_VULKAN, "subgroupAll(p)", "all is wrong in all groups",
     "subgroupAll is wrong in all groups"},
    {LW_STACK_VULKAN, "barrier(); atomicAdd(a, 1)", "Put a subgroup barrier after atomic.add.",
     "Put a subgroup barrier after atomicAdd."},
    {LW_STACK_VULKAN, "subgroupShuffle(x, i) // subgroupRotate", "rotate is wrong",
     "a rotation made with subgroupShuffle is wrong"},
    {LW_STACK_OPENCL, "work_group_all(p), sub_group_all(p)", "all.group on f16 crashes",
     "work_group_all on half crashes"},
    {LW_STACK_CUDA, "shfl.sync.bfly.b32 %r1", "shuffle_xor on i16 is wrong",
     "shfl.sync.bfly.b32 on s16 is wrong"},
    {LW_STACK_VULKAN, "subgroupAdd(x)", "it is what scan_inclusive would give",
     "it is what an inclusive scan would give"},
    {LW_STACK_NVRTC, "__ballot_sync(m, p)", "ballot is wrong", "__ballot_sync is wrong"},
};

static struct lw_repro_program program_of(enum lw_stack_id stack, const char *source) {
  return (struct lw_repro_program){
      .stack = lw_stacks[stack], .format = lw_stacks[stack]->language->format, .source = source};
}

START_TEST(a_title_names_only_built_ins_that_the_source_has) {
  struct lw_repro_program program = program_of(rewordings[_i].stack, rewordings[_i].source);
  struct lw_wording wording = {.program = &program};
  ck_assert_str_eq(lw_reword(&wording, rewordings[_i].ours), rewordings[_i].theirs);
  lw_arena_free(&wording.arena);
}
END_TEST

/* The source of the first clause, when that operation is blamed. It lasts until the next call. */
static const char *first_source(enum lw_stack_id stack, const char *op, const char *source) {
  static char first[256];
  struct lw_repro_program program = program_of(stack, source);
  struct lw_mismatch mismatch = {.op = (char *)op, .type = (char *)"u32"};
  struct lw_wording wording = {&mismatch, &program, {0}};
  size_t count;
  const struct lw_clause *clauses = lw_clauses_of(&wording, &count);
  for (size_t i = 0; i < count; i++)
    ck_assert_ptr_null(strstr(clauses[i].source, "lanewise"));
  snprintf(first, sizeof first, "%s", count ? clauses->source : "");
  lw_arena_free(&wording.arena);
  return first;
}

START_TEST(the_clause_of_the_blamed_step_comes_first) {
  assert_contains(first_source(LW_STACK_VULKAN, "shl", "subgroupAdd(x)"), "GLSL 4.60, Integers");
  assert_contains(first_source(LW_STACK_VULKAN, "mul", ""), "GLSL 4.60, Integers");
  assert_contains(first_source(LW_STACK_OPENCL, "if", ""), "C99 6.8.4");
  assert_contains(first_source(LW_STACK_CUDA, "convert", ""), "cvt");
  assert_contains(first_source(LW_STACK_NVRTC, "any", "__shfl_sync(__any_sync())"), "Warp Vote");
  assert_contains(first_source(LW_STACK_CUDA, "scan_inclusive", "shfl.sync.up.b32"), "shfl.sync");
}
END_TEST

START_TEST(a_divergent_collective_cites_the_promise_of_reconvergence) {
  struct lw_repro_program program = program_of(LW_STACK_VULKAN, "subgroupXor(x)");
  struct lw_mismatch mismatch = {.kind = LW_KIND_WRONG, .op = (char *)"reduce"};
  mismatch.case_text =
      read_file(LW_SOURCE_DIR "/tests/findings/nvidia-vulkan-reduction-leaves-loop.lw");
  struct lw_wording wording = {&mismatch, &program, {0}};
  size_t count;
  const struct lw_clause *clauses = lw_clauses_of(&wording, &count);
  assert_contains(clauses[count - 1].source, "SPV_KHR_maximal_reconvergence");
  lw_arena_free(&wording.arena);
  free(mismatch.case_text);
}
END_TEST

START_TEST(every_operation_has_a_clause_of_its_api) {
  static const enum lw_stack_id stacks[] = {LW_STACK_CUDA, LW_STACK_NVRTC, LW_STACK_OPENCL,
                                            LW_STACK_VULKAN, LW_STACK_WGSL};
  for (size_t i = 0; i < LW_COUNT(stacks); i++)
    for (enum lw_op op = 0; op < LW_OPS; op++)
      ck_assert_msg(*first_source(stacks[i], lw_ops[op].name, ""), "%s", lw_ops[op].name);
}
END_TEST

static const struct {
  const char *finding;
  enum lw_stack_id stack;
  const char *source;
  enum lw_kind kind;
  unsigned blamed; /* its line */
  const char *headline;
} headlines[] = {
    {"pocl7-loop-value-taken-as-uniform", LW_STACK_OPENCL, "", LW_KIND_WRONG, 14,
     "A value is wrong after a loop with a break and then a barrier"},
    {"pocl7-untaken-barrier", LW_STACK_OPENCL, "", LW_KIND_WRONG, 9,
     "A value is wrong after a barrier in an untaken branch in a divergent loop"},
    {"pocl7-first-lane-runs-twice", LW_STACK_OPENCL, "atomic_add(p, 1)", LW_KIND_WRONG, 7,
     "atomic_add is wrong before a barrier in a uniform branch, in a work-group of 1 x 2"},
    {"nvidia-vulkan-reduction-leaves-loop", LW_STACK_VULKAN, "subgroupXor(x)", LW_KIND_WRONG, 10,
     "subgroupXor is wrong in a divergent branch in a loop with a break"},
    {"spirv-cross-collective-short-circuited", LW_STACK_VULKAN, "subgroupAdd(x)", LW_KIND_WRONG, 7,
     "subgroupAdd is wrong where its result goes into a selection"},
    {"slang-cuda-max-turns-signed", LW_STACK_HLSL_SLANG, "", LW_KIND_WRONG, 8,
     "A right shift of uint64_t is wrong after a maximum"},
    {"nvrtc-written-cell-read-as-constant", LW_STACK_NVRTC, "", LW_KIND_WRONG, 12,
     "A load is wrong after a barrier, with __restrict__ inputs"},
    {"rusticl-guarded-load", LW_STACK_OPENCL, "", LW_KIND_CRASH, 0,
     "A kernel crashes with a load under a condition"},
    {"rusticl-many-parameters", LW_STACK_OPENCL, "", LW_KIND_CRASH, 0,
     "A kernel crashes with a divergent loop in a function that is not "
     "inlined and has over 32 parameters"},
    {"intel-logical-xor", LW_STACK_OPENCL, "", LW_KIND_WRONG, 6, "The bug's title"},
};

START_TEST(a_headline_outlines_the_kernel) {
  struct lw_repro_program program = program_of(headlines[_i].stack, headlines[_i].source);
  char *path = lw_format(LW_SOURCE_DIR "/tests/findings/%s.lw", headlines[_i].finding);
  struct lw_mismatch mismatch = {.original = 1,
                                 .kind = headlines[_i].kind,
                                 .title = (char *)"the bug's title",
                                 .case_text = read_file(path),
                                 .step = (char *)"",
                                 .line = headlines[_i].blamed,
                                 .expected.step = SIZE_MAX};
  struct lw_wording wording = {&mismatch, &program, {0}};
  ck_assert_str_eq(lw_headline(&wording), headlines[_i].headline);
  lw_arena_free(&wording.arena);
  free(mismatch.case_text);
  free(path);
}
END_TEST

START_TEST(a_reduced_built_in_keeps_its_bugs_title_and_gains_an_example) {
  struct lw_repro_program program = program_of(LW_STACK_OPENCL, "work_group_all(x)");
  struct lw_mismatch mismatch = {
      .original = 1,
      .kind = LW_KIND_WRONG,
      .title = (char *)"the bug's title",
      .case_text =
          (char *)"lanewise 1\ngroup 1\nin x : u32 = 2\ny = reduce.add.group x\nobserve y\n",
      .step = (char *)"",
      .line = 4,
      .expected = {.step = 1,
                   .type = {LW_U32, 1},
                   .count = 1,
                   .state = (uint8_t[]){LW_EXACT},
                   .bits = (uint64_t[]){2}},
      .observed = (uint64_t[]){3},
      .wrong = (bool[]){true}};
  struct lw_wording wording = {&mismatch, &program, {0}};
  ck_assert_str_eq(lw_headline(&wording), "The bug's title (3, not 2)");
  lw_arena_free(&wording.arena);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests;
  Suite *suite = new_suite("wording", 30, &tests);
  tcase_add_loop_test(tests, a_title_names_only_built_ins_that_the_source_has, 0,
                      LW_COUNT(rewordings));
  tcase_add_test(tests, the_clause_of_the_blamed_step_comes_first);
  tcase_add_test(tests, a_divergent_collective_cites_the_promise_of_reconvergence);
  tcase_add_test(tests, every_operation_has_a_clause_of_its_api);
  tcase_add_loop_test(tests, a_headline_outlines_the_kernel, 0, LW_COUNT(headlines));
  tcase_add_test(tests, a_reduced_built_in_keeps_its_bugs_title_and_gains_an_example);
  return suite;
}
