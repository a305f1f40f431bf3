/* Amber scripts and piglit tests: what they expect, what they refuse, and how their judges rule. */
#include "reports/repro/ranges.h"
#include "reports/repro/script.h"
#include "sim/case/real.h"
#include "tests/support/findings.h"

static const size_t all_four[] = {0, 1, 2, 3}, with_gap[] = {0, 2, 3};
static const uint64_t zeros[4], ones[] = {1, 1, 1, 1}, counting[] = {0, 1, 2, 3};
static const uint64_t floats[] = {0x80000000, 0x7fc00000, 0x3f800000, 0};

static struct lw_repro_argument arguments[3];
static struct lw_repro_check checks[3];

/* A program with a buffer of four for each check. */
static struct lw_repro_program program_of(enum lw_stack_id stack, size_t count) {
  static const char *const names[] = {"first", "second", "third"};
  for (size_t i = 0; i < count; i++) {
    arguments[i] = (struct lw_repro_argument){names[i], .binding = i, LW_U32, 4, zeros};
    checks[i] = (struct lw_repro_check){LW_CHECK_EXPECTED, names[i],        i, LW_U32, 4, all_four,
                                        counting,          .observed = ones};
  }
  return (struct lw_repro_program){.stack = lw_stacks[stack],
                                   .title = "a title\nEXPECT !*/ 100% # more",
                                   .platform = "A (platform)",
                                   .format = lw_stacks[stack]->language->format,
                                   .source = "source\n",
                                   .entry = "test",
                                   .needs = "",
                                   .options = "",
                                   .shape = {4, 1, 1},
                                   .groups = {1, 1, 1},
                                   .launches = 1,
                                   .arguments = arguments,
                                   .argument_count = count,
                                   .checks = checks,
                                   .check_count = count};
}

static void allow_a_half(struct lw_repro_check *check) {
  static const uint64_t halves[] = {0x3fe0000000000000, 0, 0x3fe0000000000000, 0x3fe0000000000000};
  check->role = LW_CHECK_NEAR;
  check->scalar = LW_F32;
  check->expected = floats;
  check->tolerances = halves;
}

/* The script, or "refused: " and the reason. It lasts until the next call. */
static const char *script_of(const struct lw_repro_program *program, bool amber) {
  static char result[8192];
  struct lw_error error;
  FILE *to = fmemopen(result, sizeof result, "w");
  bool written = (amber ? lw_write_amber : lw_write_piglit)(to, program, &error);
  fclose(to);
  if (!written)
    snprintf(result, sizeof result, "refused: %s", error.text);
  return result;
}

START_TEST(amber_expects_bits_at_byte_offsets) {
  struct lw_repro_program program = program_of(LW_STACK_VULKAN, 1);
  program.needs = "subgroupBasic subgroupQuad shaderSharedFloat16Atomics";
  program.width = 8;
  arguments[0].scalar = checks[0].scalar = LW_F32;
  checks[0] = (struct lw_repro_check){LW_CHECK_EXPECTED, "first", 0, LW_F32, 3, with_gap, floats,
                                      .observed = ones};
  const char *script = script_of(&program, true);
  assert_contains(script, "#!amber\n# a title EXPECT     100    more\n"
                          "DEVICE_FEATURE SubgroupSupportedOperations.quad\n"
                          "DEVICE_FEATURE SubgroupSizeControl.subgroupSizeControl\n"
                          "DEVICE_EXTENSION VK_EXT_shader_atomic_float2\n"
                          "DEVICE_EXTENSION VK_EXT_shader_atomic_float\n");
  assert_contains(script, "REQUIRED_SIZE 8\n");
  assert_contains(script, "BUFFER first DATA_TYPE uint32 ");
  assert_contains(script, "EXPECT first IDX 0 EQ 0x80000000\n"
                          "EXPECT first IDX 8 EQ 0x7fc00000 0x3f800000\n");
}
END_TEST

START_TEST(piglit_expects_whole_buffers_and_keeps_subgroups_to_their_platform) {
  struct lw_repro_program program = program_of(LW_STACK_OPENCL, 2);
  program.needs = "cl_khr_fp64 cl_khr_subgroups|cl_intel_subgroups";
  checks[0].role = LW_CHECK_SUBGROUPS;
  const char *script = script_of(&program, false);
  assert_contains(script, "name: a title EXPECT     100    more\nkernel_name: test\n");
  assert_contains(script, "require_device_extensions: cl_khr_fp64\n");
  assert_contains(script, "platform_regex: ^A..platform..*\n");
  assert_contains(script, "arg_in: 1 buffer uint[4] repeat 0 # second\n"
                          "arg_out: 1 buffer uint[4] 0 1 2 3 # second\n!*/\n\nsource\n");
  checks[1].count = 3;
  assert_contains(script_of(&program, false), "only 3 of the 4 elements of second");
  checks[1].role = LW_CHECK_RECORDED;
  assert_contains(script_of(&program, false), "several results are right");
}
END_TEST

START_TEST(piglit_gets_a_tolerance_in_ulps_only_if_it_still_sees_the_fault) {
  static const uint64_t twos[] = {0x40000000, 0x40000000, 0x40000000, 0x40000000};
  struct lw_repro_program program = program_of(LW_STACK_OPENCL, 1);
  allow_a_half(checks);
  assert_contains(script_of(&program, false), "would hide the fault"); /* a half beside a zero */
  checks->expected = twos;
  assert_contains(script_of(&program, false), "buffer float[4] 2 2 2 2 tolerance 2097152 ulp\n");
}
END_TEST

START_TEST(what_a_format_cannot_say_is_refused) {
  const struct lw_repro_program vulkan = program_of(LW_STACK_VULKAN, 1);
  struct lw_repro_program program = vulkan;
  assert_contains(script_of(&program, false), "refused: cl-program-tester takes OpenCL C");
  program.source = "#define APPEND\n";
  assert_contains(script_of(&program, true), "refused: the shader holds the letters END");
  program = vulkan;
  program.options = "-O0";
  assert_contains(script_of(&program, true), "refused: the shader needs the option -O0");
  program = vulkan;
  program.kind = LW_KIND_UNPORTABLE;
  assert_contains(script_of(&program, true), "refused: the specification allows");
  program = program_of(LW_STACK_OPENCL, 1);
  assert_contains(script_of(&program, true), "refused: Amber gives GLSL or SPIR-V");
  program.options = "-DA !*/";
  assert_contains(script_of(&program, false), "refused: piglit would misread");
}
END_TEST

/* The roles of up to three checks, what their buffers hold, and the verdict. */
static const struct {
  const char *roles;
  const char *values[3];
  unsigned verdict;
} rulings[] = {
    {"se", {"0..3", "0..3"}, 0},
    {"se", {"0..3", "0 1 2 4"}, 1},
    {"se", {"0 1 0 1", "0 1 2 4"}, 77},
    {"se", {"0", "1"}, 0},
    {"se", {"0", "0..3"}, 1},
    {"se", {"0 1 0 1", "0..3"}, 77},
    {"ce", {"1 0 2 3", "0..3"}, 77},
    {"cr", {"0..3", "1"}, 1},
    {"cr", {"0..3", "0..3"}, 0},
    {"cr", {"0..3", "1 1 1 2"}, 77},
    {"n", {"0 0xffc00001 0x3fc00000 0xbf000000"}, 0},
    {"n", {"0 0x7fc00000 0x3fc00001 0"}, 1},
    {"n", {"0 0x7f800000 0x3f800000 0"}, 1},
    {"n", {"0xbf000001 0x7fc00000 0x3f800000 0"}, 1},
    {"o", {"2 0 3 1"}, 0},
    {"o", {"0 1 1 2"}, 1},
    {"o", {"1..4"}, 1},
    {"mmm", {"0 1 0 1", "0 0 1 1", "2"}, 0},
    {"mmm", {"0", "0 1 0 1", "4"}, 1},
    {"mmm", {"0 0 2 2", "0 1 0 1", "2"}, 1},
    {"mmm", {"0 1 1 1", "0 0 1 2", "4"}, 1},
};

/* The reference runs Amber's second shader, since Amber itself is not packaged. */
START_TEST(the_judge_tells_right_from_wrong_and_undecided) {
  static const char letters[] = {[LW_CHECK_SUBGROUPS] = 's', [LW_CHECK_CHOICES] = 'c',
                                 [LW_CHECK_EXPECTED] = 'e',  [LW_CHECK_NEAR] = 'n',
                                 [LW_CHECK_RECORDED] = 'r',  [LW_CHECK_ORDER] = 'o',
                                 [LW_CHECK_MAPPING] = 'm',   0};
  size_t count = strlen(rulings[_i].roles);
  struct lw_repro_program program = program_of(LW_STACK_VULKAN, count);
  program.must_be_even = true;
  program.atomics = (struct lw_repro_atomics){LW_FN_ADD, .cell = zeros, zeros, ones};
  char *options;
  FILE *to = lw_open_text(&options, NULL);
  for (size_t i = 0; i < count; i++) {
    checks[i].role = strchr(letters, rulings[_i].roles[i]) - letters;
    if (checks[i].role == LW_CHECK_NEAR)
      allow_a_half(&checks[i]);
    for (size_t k = 0; checks[i].role == LW_CHECK_RECORDED && k < checks[i].count; k++)
      lw_allow_bits(&checks[i], k, k, k + 1, &program.arena);
    fprintf(to, "--arg 'u32[4]=%s' ", rulings[_i].values[i]);
  }
  fclose(to);
  /* Where the first buffer has zeros, the second must have ones. */
  struct lw_repro_check others[] = {checks[0], checks[1]};
  others[0].expected = zeros;
  others[1].expected = ones;
  program.other_checks = others;
  program.other_check_count = checks->role == LW_CHECK_SUBGROUPS ? LW_COUNT(others) : 0;
  write_file("repro.amber", script_of(&program, true));
  lw_arena_free(&program.arena);
  const struct ran *ran =
      shell("sed '1,/^SHADER compute judge/d; /^END/,$d' repro.amber >judge.comp && lanewise check "
            "judge.comp --width 4 %s --arg 'u32[2]=0' --save out >&2 && tail -c 8 out/%zu.npy | "
            "od -An -N4 -tu4",
            options, count);
  free(options);
  assert_status(ran, 0);
  ck_assert_uint_eq(strtoul(ran->out, NULL, 10), rulings[_i].verdict);
}
END_TEST

START_TEST(a_bound_allows_just_the_floats_within_it) {
  struct lw_arena arena = {0};
  struct lw_repro_check check = {LW_CHECK_RECORDED, .scalar = LW_F16, .count = 3};
  const long double bounds[][2] = {{1.0001L, 1.01L}, {-1e-7L, 3e-7L}, {-INFINITY, -60000}};
  for (size_t i = 0; i < check.count; i++) {
    lw_allow_reals(&check, i, bounds[i][0], bounds[i][1], &arena);
    size_t errors = 0;
    for (uint64_t bits = 0; bits <= UINT16_MAX; bits++) {
      double value = lw_real(LW_F16, bits);
      errors += lw_allows(&check, i, bits) !=
                (isfinite(value) && value >= bounds[i][0] && value <= bounds[i][1]);
    }
    ck_assert_uint_eq(errors, 0);
  }
  lw_arena_free(&arena);
}
END_TEST

/* No width is required, so another device may form other sub-groups. */
START_TEST(a_piglit_kernel_judges_itself_where_it_is_seen_to_fail_so) {
  use_faulty_driver(INTEL_CPU, "sum-high-half");
  store_failure("group 6\nin x : u64 = 0x100000000 1 2 3 4 5\nsum = reduce.add x\nobserve sum\n");
  const struct ran *ran =
      shell("lanewise repro 1 --format piglit --out here >&2 && cat here/repro.cl");
  assert_status(ran, 0);
  assert_contains(ran->out, "buffer uint[1] 0 # verdict");
  assert_contains(ran->out, "name: sub_group_reduce_add gives ");
  assert_contains(ran->out, "!= i % 4) other_choices++");
  assert_contains(ran->out, "0x100000006ul, 9, 9}");
  ck_assert_ptr_null(strstr(ran->out, "platform_regex"));
  write_file("tester", "#!/bin/sh\necho \"with tolerance 0, but got $GOT (0x..)\"; exit 1\n");
  ran = shell("chmod +x tester && make -C here run TESTER=true && "
              "! GOT=1 make -C here run TESTER=../tester");
  assert_status(ran, 0);
  ck_assert_ptr_null(strstr(ran->out, "UNDECIDED"));
  ran = shell("GOT=77 make -C here run TESTER=../tester");
  assert_status(ran, 2);
  assert_contains(ran->out, "\nUNDECIDED");
  write_file("tester", "#!/bin/sh\necho 'PIGLIT: {\"result\": \"skip\" }'\n");
  ran = shell("make -C here run TESTER=../tester");
  assert_status(ran, 2);
  assert_contains(ran->out, "\nNOT APPLICABLE");
  ran = shell("lanewise repro 1 --format amber --out wrong; status=$?; ! ls wrong && exit $status");
  assert_status(ran, 2);
}
END_TEST

Suite *test_suite(void) {
  require_driver(INTEL_CPU);
  TCase *tests;
  Suite *suite = new_suite("scripts", 240, &tests);
  tcase_add_test(tests, amber_expects_bits_at_byte_offsets);
  tcase_add_test(tests, piglit_expects_whole_buffers_and_keeps_subgroups_to_their_platform);
  tcase_add_test(tests, piglit_gets_a_tolerance_in_ulps_only_if_it_still_sees_the_fault);
  tcase_add_test(tests, what_a_format_cannot_say_is_refused);
  tcase_add_loop_test(tests, the_judge_tells_right_from_wrong_and_undecided, 0, LW_COUNT(rulings));
  tcase_add_test(tests, a_bound_allows_just_the_floats_within_it);
  tcase_add_test(tests, a_piglit_kernel_judges_itself_where_it_is_seen_to_fail_so);
  return suite;
}
