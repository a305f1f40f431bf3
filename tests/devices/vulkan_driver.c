/* The Vulkan stack on real drivers: its kernels are right, its calls valid, and its findings true.
 */
#include "tests/support/drivers.h"
#include "tests/support/test.h"

#include <unistd.h>

#define FUZZ "lanewise fuzz --device vulkan --jobs 1 --no-reduce "
#define RUN "lanewise run a.lw --device vulkan"

/* A reproducer does not ask for portability drivers. */
#define CONFORMANT "sed -i s/true/false/ faulty.json && "

/* Any error or warning of the validation layer then ends the worker, which counts as a crash. */
static void validate(void) {
  set_expanded("VK_LAYER_PATH", "$LANEWISE_TEST_DRIVERS/validation/share/vulkan/explicit_layer.d");
  set_expanded("LD_LIBRARY_PATH", "$LANEWISE_TEST_DRIVERS/validation/lib");
  setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation", true);
  setenv("VK_LAYER_REPORT_FLAGS", "error,warn", true);
  setenv("VK_LAYER_VALIDATE_SYNC", "1", true);
  setenv("VK_LAYER_CHECK_SHADERS_CACHING", "0", true);
  setenv("VK_LAYER_DEBUG_ACTION", "VK_DBG_LAYER_ACTION_LOG_MSG,VK_DBG_LAYER_ACTION_BREAK", true);
}

static const char memory[] =
    "lanewise 1\ngroup 3 x 2 x 2\ngroups 2\nlaunches 2\n"
    "shared cells : i32[48] = -24..71\nglobal flags : bool[24] = true false false ...\n"
    "device total : u32[1] = 7\nin id : i32 = -128 127 -1 3 0 ...\nin out : bool = 1 1 0 ...\n"
    "in inout : f32x3 = -0 nan inf 0.1 ...\nuniform n : u32 = 2 3\n"
    "me = local_id\nat = mul me, 4\nmin = mul id, id\nobserve inout\n"
    "g = group_id\nfirst = mul g, 12\ntrial = add first, me\n"
    "for i < n max 3 {\n  call noinline {\n    min = sub min, id\n    was = gather flags[trial]\n"
    "    now = xor was, out\n    scatter flags[trial], now\n    observe was\n"
    "    call inline { min = shl min, i; observe min }\n  }\n}\n"
    "ones = splat.i32x3 1\nv = gather.i32x3 cells[at] if out else ones\nobserve v\n"
    "scatter cells[99], id if false\natomic.sub total[0], 3 via explicit\n"
    "least = scan_exclusive.min.group id\nobserve least\nobserve cells\n";

static const char collectives[] =
    "lanewise 1\ngroup 21\nin x : u8 = 200 7 7 0 255 ...\nin half : f16 = 1 -0 nan 0.1 ...\n"
    "in wide : f64 = -inf 3 2 ...\nin arm : u32 = 0 1 2 3 0 ...\nuniform back : u32 = 4294967293\n"
    "a = rotate x, back\nobserve a\nb = rotate half, 1 segment 4\nobserve b\n"
    "c = shuffle_down_fill wide, 3, 9\nobserve c\nd = match_any x\nobserve d\n"
    "e = quad_swap x, 2\nobserve e\nf = reduce.max.group x\nobserve f\n"
    "size = subgroup_size\nobserve size\nrest = rem 0x300000001:u64, 0x200000000\nobserve rest\n"
    "switch arm {\ncase 0:\n  exit\ndefault:\n  g = clustered_reduce.add x segment 4\n  observe "
    "g\n}\n";

static const struct {
  enum test_vulkan_driver driver;
  const char *vector_bits;
  const char *text;
  const char *verdict;
} cases[] = {{SWIFTSHADER, "256", memory, "legal"},
             {DEBIAN_LAVAPIPE, "256", memory, "legal"},
             {LAVAPIPE, "128", collectives, "legal at width 4"},
             {LAVAPIPE, "512", collectives, "legal at width 16"}};

START_TEST(kernels_give_what_the_reference_does) {
  use_vulkan(cases[_i].driver);
  validate();
  setenv("LP_NATIVE_VECTOR_WIDTH", cases[_i].vector_bits, true);
  write_file("a.lw", cases[_i].text);
  const struct ran *ran = shell(RUN);
  assert_status(ran, 0);
  assert_contains(ran->out, cases[_i].verdict);
}

/* lavapipe's all_equal is wrong on a NaN, and so is its min of halves. It also gets a barrier
 * wrong that lies untaken in nested blocks, as in lavapipe-untaken-barrier.lw. */
START_TEST(a_campaign_is_clean_under_validation) {
  use_vulkan(LAVAPIPE);
  validate();
  const struct ran *ran = shell(FUZZ "--seed 1 --kernels 12 --skip all_equal --json");
  assert_status(ran, 0);
  assert_contains(ran->out, "\"kernels\":12,");
  ran = shell("lanewise query --csv \"SELECT 'n' || count(*) FROM mismatches JOIN details "
              "ON mismatch = id WHERE kind != 'wrong' OR "
              "(type != 'f16' AND NOT instr(case_text, '    barrier'))\"");
  assert_contains(ran->out, "n0");
}

static const char scan[] = "lanewise 1\ngroup 8\nin x : u32 = 1..8\n"
                           "y = scan_inclusive.add x\nobserve y\n";

START_TEST(a_planted_fault_is_caught_reduced_and_reproduced) {
  use_faulty_vulkan("scan");
  assert_status(shell(FUZZ "--seed 1 --kernels 8 --only scan_inclusive --fail-on any"), 1);
  const struct ran *ran = shell("lanewise reduce 1");
  assert_status(ran, 0);
  assert_contains(ran->out, "scan_inclusive.");
  assert_status(shell("lanewise replay 1"), 1);
  assert_status(
      shell(CONFORMANT "lanewise repro 1 --out r && make -C r CFLAGS='-Wall -Wextra -Werror'"), 0);
  ran = shell("make -C r run");
  assert_status(ran, 2);
  assert_contains(ran->out, "FAIL");

  use_faulty_vulkan("none");
  assert_status(shell("lanewise replay 1"), 0);
  assert_contains(shell(CONFORMANT "make -C r run")->out, "PASS");
  validate();
  ran = shell("cd r && stdbuf -o0 ./repro 2>&1");
  ck_assert_msg(ran->status == 0 && !strstr(ran->out, "VUID"), "%s", ran->out);

  /* This shows too that validate() takes effect. */
  assert_status(shell("sed -i 's/subgroupInclusive\\w*(\\(\\w*\\))/subgroupClusteredAdd(\\1, 2)/; "
                      "s/subgroup_arithmetic/subgroup_clustered/' r/repro.c && make -C r"),
                0);
  ran = shell("cd r && stdbuf -o0 ./repro 2>&1");
  assert_contains(ran->out, "VUID-VkShaderModuleCreateInfo-pCode-08740");
}

static const struct {
  const char *fault;
  const char *more;
  const char *options;
  int status;
  const char *words;
} outcomes[] = {
    {"refuse", "", "", 1, "VK_ERROR_UNKNOWN"},
    {"vote", "z = any x\n", "", 3, "has no any"},
    {"sizes", "width 8\n", "", 1, "the subgroup width is 4, but 8 was required"},
    {"none", "shared s : bool[16000]\nscatter s[x], true\n", "", 3, "64000 bytes of shared memory"},
    {"none", "", "--build-option -Ofast", 2, "no build option '-Ofast'"},
};

START_TEST(only_what_the_driver_claims_is_held_against_it) {
  use_faulty_vulkan(outcomes[_i].fault);
  write_file("scan.lw", scan);
  write_file("more.lw", outcomes[_i].more);
  const struct ran *ran =
      shell("sed '3r more.lw' scan.lw >a.lw && " RUN " %s 2>&1", outcomes[_i].options);
  assert_status(ran, outcomes[_i].status);
  assert_contains(ran->out, outcomes[_i].words);
}

START_TEST(a_width_that_is_not_the_required_one_is_a_bug_of_its_own) {
  write_file("a.lw", "lanewise 1\ngroup 8\ny = lane_id\nobserve y\n");
  use_faulty_vulkan("short");
  assert_status(shell(RUN " --db a.db"), 1);
  use_faulty_vulkan("sizes");
  assert_contains(shell("sed -i '2a width 8' a.lw && " RUN " --db a.db")->out,
                  "Variables: SubgroupSize");
  assert_contains(
      shell("lanewise query --db a.db --csv 'SELECT title FROM bugs ORDER BY title'")->out,
      "a kernel does not run at the subgroup size that it requires");
  assert_contains(shell("lanewise list --db a.db")->out, "other than the last is short");
  assert_contains(
      shell("VK_ICD_FILENAMES=none lanewise repro 2 --db a.db --out out >&2 && cat out/README.md")
          ->out,
      "Subgroup size: 4, where 8 is required");
}

/* SwiftShader's subgroups have 4 lanes, so only the second group asks for full ones. */
START_TEST(subgroups_must_be_full_where_that_was_required) {
  use_faulty_vulkan("short");
  write_file("a.lw", "lanewise 1\ngroup 7\ny = lane_id\nobserve y\n");
  assert_status(shell(RUN), 0);
  write_file("a.lw", "lanewise 1\ngroup 8\ny = lane_id\nobserve y\n");
  const struct ran *ran = shell(RUN);
  assert_status(ran, 1);
  assert_contains(ran->out, "subgroup 0 of 8 has 1 lanes at width 4");
  assert_status(shell(FUZZ "--seed 1 --kernels 8 --only elect"), 0);
  ran =
      shell(CONFORMANT
            "lanewise repro --out r $(lanewise query --csv \"SELECT min(id) FROM bugs WHERE title "
            "LIKE '%%is short%%'\" | tail -1 | tr -d '\\r') && make -C r run");
  assert_contains(ran->out, "its subgroup is short");
  use_faulty_vulkan("none");
  assert_contains(shell(CONFORMANT "make -C r run")->out, "PASS");
}

START_TEST(a_launch_takes_as_many_trials_as_the_device_has_groups) {
  use_faulty_vulkan("groups");
  const struct ran *ran = shell(FUZZ "--seed 1 --kernels 4 --only ballot --json");
  assert_status(ran, 0);
  assert_contains(ran->out, "\"kernels\":4,");
  ran = shell("lanewise query --csv 'SELECT trials BETWEEN 4 AND 4 * 3 * 4 AS few FROM campaigns'");
  assert_contains(ran->out, "1");
}

START_TEST(what_is_missing_is_named) {
  write_file("a.lw", scan);
  assert_contains(shell(RUN)->err, "install a Vulkan driver");
  use_vulkan(SWIFTSHADER);
  const struct ran *ran = shell("cp \"$(command -v lanewise)\" . && ./" RUN);
  assert_status(ran, 3);
  assert_contains(ran->err, "there is no lanewise-glsl.so");
  assert_status(shell("cp '" LW_BUILD_DIR "/lanewise-glsl.so' . && ./" RUN), 0);
}

Suite *test_suite(void) {
  const char *folder = getenv("LANEWISE_TEST_DRIVERS");
  char layer[512];
  snprintf(layer, sizeof layer, "%s/validation/lib/libVkLayer_khronos_validation.so",
           folder ? folder : "");
  if (access(layer, R_OK) != 0 || access(SWIFTSHADER_LIBRARY, R_OK) != 0)
    skip_unless_ci(
        "these tests need SwiftShader, and conda-forge's lavapipe and validation layers");
  TCase *tests;
  Suite *suite = new_suite("vulkan driver", 240, &tests);
  tcase_add_loop_test(tests, kernels_give_what_the_reference_does, 0, LW_COUNT(cases));
  tcase_add_test(tests, a_campaign_is_clean_under_validation);
  tcase_add_test(tests, a_planted_fault_is_caught_reduced_and_reproduced);
  tcase_add_loop_test(tests, only_what_the_driver_claims_is_held_against_it, 0, LW_COUNT(outcomes));
  tcase_add_test(tests, a_width_that_is_not_the_required_one_is_a_bug_of_its_own);
  tcase_add_test(tests, subgroups_must_be_full_where_that_was_required);
  tcase_add_test(tests, a_launch_takes_as_many_trials_as_the_device_has_groups);
  tcase_add_test(tests, what_is_missing_is_named);
  return suite;
}
