/* The kinds of kernel that can hang an NVIDIA GPU are recognised, and no campaign makes them. */
#include "fuzz/generator/hangs.h"
#include "fuzz/generator/generate.h"
#include "sim/case/text.h"
#include "tests/support/cases.h"
#include "tests/support/mock_devices.h"
#include "tests/support/test.h"

static struct lw_device device;

static bool finding_may_hang(enum mock_device which, const char *name) {
  char *path = lw_format(LW_SOURCE_DIR "/tests/findings/%s.lw", name);
  char *text = read_file(path);
  struct lw_case *c = lw_parse_case(text, strlen(text), &(struct lw_error){0});
  device = mock_device(which);
  bool may = lw_may_hang(&device, c);
  lw_case_free(c);
  free(text);
  free(path);
  return may;
}

static const char *const ruled_out[] = {
    "hangs/nvidia-ptx-branch-while-split",     "hangs/nvidia-ptx-barrier-after-retry",
    "hangs/nvidia-ptx-unused-clustered-redux", "hangs/nvidia-ptx-vote-repeated",
    "hangs/nvidia-ptx-waits-after-clusters",   "nvidia-ptx-clusters-left-apart",
    "nvidia-ptx-second-redux-not-joined",      "hangs/nvrtc-barrier-on-split-warp"};

START_TEST(the_known_hangs_are_recognised_on_nvidia_alone) {
  ck_assert(finding_may_hang(MOCK_NEW_CUDA, ruled_out[_i]));
  ck_assert(!finding_may_hang(MOCK_FULL_OPENCL, ruled_out[_i]));
}
END_TEST

static const char *const reachable[] = {"nvidia-ptx-atomic-result-taken-as-uniform",
                                        "nvidia-ptx-atomic-loop-merged",
                                        "nvidia-ptx-join-after-shuffle",
                                        "nvidia-ptx-barrier-red-repeated",
                                        "nvidia-ptx-vote-after-exit",
                                        "nvidia-ptx-vote-moved-into-branch",
                                        "nvidia-ptx-call-returns-diverged",
                                        "nvidia-ptx-zero-extension-shifted",
                                        "nvidia-ptx-narrowing-lost",
                                        "nvidia-ptx-double-min-low-word"};

START_TEST(the_faults_that_end_stay_within_reach) {
  ck_assert(!finding_may_hang(MOCK_NEW_CUDA, reachable[_i]));
}
END_TEST

static struct lw_case *case_with(const char *steps) {
  char *text = lw_format("group 32\nin x : u32 = 1\nin p : bool = true\nin q : bool = true\n"
                         "uniform k : bool = true\nuniform n : u32 = 2\n"
                         "shared cells : i32[1] = 0\nshared wide : u64[1] = 0\n%s\n",
                         steps);
  struct lw_case *c = case_of(text);
  free(text);
  device = mock_device(MOCK_NEW_CUDA);
  return c;
}

#define RETRY "atomic.min wide[0], u64(x)\n"
#define SHUFFLE "y = shuffle x, 0; observe y\n"

/* The first text of each has what a hang needs, and the second just lacks it. */
static const char *const risks[][2] = {
    /* An unused reduction over clusters, and a wait after one. */
    {"y = clustered_reduce.add x cluster 4\nobserve x",
     "y = clustered_reduce.add x cluster 4\nobserve y"},
    {"m = activemask\nobserve m\ny = reduce.add x\nobserve y\nbarrier",
     "barrier\nm = activemask\nobserve m\ny = reduce.add x\nobserve y"},

    /* A barrier in a loop after a retry loop, and an exit after one in a helper. */
    {"atomic.inc cells[0], i32(x)\nfor turn < 2 { barrier }",
     "atomic.add cells[0], i32(x)\nfor turn < 2 { barrier }"},
    {"call noinline { " RETRY "}\nif p { exit }\nobserve x", RETRY "if p { exit }\nobserve x"},

    /* A barrier after a branch that waits, after a retry loop. */
    {RETRY "if k { barrier }\nbarrier", "if k { " RETRY "barrier }\nbarrier"},
    {RETRY "if k { " SHUFFLE "}\nbarrier", RETRY "if k { observe x }\nbarrier"},

    /* A vote that may be run again by fewer lanes. */
    {"v = all.group p\nif q { observe v }", "v = all.group p\nif q { exit }\nobserve v"},
    {"v = all.group p\nfor turn < 2 { if q { break }\nobserve v }",
     "v = all.group p\nif q { exit }\nif k { observe v }"},
    {"v = all k\nif q { observe v }", "v = all p\nif q { observe v }"},
    {"v = all k\nif q { exit }\nobserve v", "v = all k\nobserve v\nif q { exit }"},
    {RETRY "v = all p\nif q { observe v }", RETRY "v = all p\nif k { observe v }"},
    {"if p { " SHUFFLE "}\nv = all p\nw = not v\nif q { observe w }",
     "if p { " SHUFFLE "}\nv = ballot p\nif q { observe v }"},
    {"v = reduce.logical_or n\nif q { observe v }", "v = reduce.or n\nif q { observe v }"},

    /* A collective in flow that is not uniform, after a retry loop. */
    {RETRY "if p { " SHUFFLE "}", "if p { " SHUFFLE "}\n" RETRY},
    {RETRY "if p { exit }\n" SHUFFLE, RETRY "if k { exit }\n" SHUFFLE},
    {RETRY "v = any p\nif v { " SHUFFLE "}", RETRY "if k { " SHUFFLE "}"},
    {"for turn < n max 2 { if p { " SHUFFLE "}\n" RETRY "}",
     "for turn < n max 2 { " SHUFFLE RETRY "}"},
    {RETRY "y = reduce.add.group x via cooperative\nobserve y",
     RETRY "y = reduce.add.group x\nobserve y"},

    /* The same, after a uniform test that a jump may be threaded to. */
    {"if p { if k { observe x } }\nif k { if q { " SHUFFLE "} }",
     "if p { if k { observe x } }\nif k { " SHUFFLE "}"},
    {"if p { if k { observe x } }\nfor turn < n max 2 { if q { " SHUFFLE "} }",
     "if p { if k { observe x } }\nif q { " SHUFFLE "}"}};

START_TEST(the_kin_of_a_known_hang_are_recognised) {
  for (unsigned safe = false; safe <= true; safe++) {
    struct lw_case *c = case_with(risks[_i][safe]);
    ck_assert_msg(lw_may_hang(&device, c) == !safe, "%s", risks[_i][safe]);
    lw_case_free(c);
  }
}
END_TEST

START_TEST(a_redux_that_something_waits_after_is_composed) {
  struct lw_case *c = case_with(risks[1][0]);
  lw_compose_risky_clusters(&device, c);
  ck_assert(!lw_may_hang(&device, c));
  lw_case_free(c);
}
END_TEST

START_TEST(without_member_masks_a_split_warp_may_test_what_its_lanes_share) {
  struct lw_case *c =
      case_with(_i ? RETRY "if p { " SHUFFLE "}" : RETRY "v = any p\nif v { " SHUFFLE "}");
  device = mock_device(MOCK_FULL_OPENCL);
  device.vendor = LW_VENDOR_NVIDIA;
  ck_assert_int_eq(lw_may_hang(&device, c), _i);
  lw_case_free(c);
}
END_TEST

/* Only the first is far from a hang. */
static const char *const halves[] = {SHUFFLE RETRY, RETRY SHUFFLE, "v = any p\nobserve v",
                                     "call noinline { observe x }"};

START_TEST(a_case_with_half_of_a_hang_is_near_one) {
  struct lw_case *c = case_with(halves[_i]);
  ck_assert(!lw_may_hang(&device, c));
  ck_assert_int_eq(lw_is_near_hang(&device, c), _i > 0);
  device = mock_device(MOCK_FULL_OPENCL);
  ck_assert(!lw_is_near_hang(&device, c));
  lw_case_free(c);
}
END_TEST

static unsigned count_hangs(bool risks_hangs) {
  static struct lw_steering steering;
  device = mock_device(MOCK_NEW_CUDA);
  struct lw_generator *generator = lw_generator_new(&device, 1, NULL, NULL, &(struct lw_error){0});
  steering.risks_hangs = risks_hangs;
  lw_generator_steer(generator, &steering);
  unsigned count = 0;
  for (uint64_t number = 0; number < 400; number++) {
    struct lw_generated generated;
    lw_generate(generator, number * (LW_BATCH + 1), &generated);
    count += lw_may_hang(&device, generated.c);
    lw_generated_free(&generated);
  }
  lw_generator_free(generator);
  return count;
}

START_TEST(no_kernel_risks_a_known_hang_unless_asked) {
  ck_assert_uint_eq(count_hangs(false), 0);
  unsigned risky = count_hangs(true);
  ck_assert_msg(risky > 0 && risky < 200, "%u of 400 kernels are changed", risky);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests;
  Suite *suite = new_suite("hangs", 120, &tests);
  tcase_add_loop_test(tests, the_known_hangs_are_recognised_on_nvidia_alone, 0,
                      LW_COUNT(ruled_out));
  tcase_add_loop_test(tests, the_faults_that_end_stay_within_reach, 0, LW_COUNT(reachable));
  tcase_add_loop_test(tests, the_kin_of_a_known_hang_are_recognised, 0, LW_COUNT(risks));
  tcase_add_test(tests, a_redux_that_something_waits_after_is_composed);
  tcase_add_loop_test(tests, a_case_with_half_of_a_hang_is_near_one, 0, LW_COUNT(halves));
  tcase_add_loop_test(tests, without_member_masks_a_split_warp_may_test_what_its_lanes_share, 0, 2);
  tcase_add_test(tests, no_kernel_risks_a_known_hang_unless_asked);
  return suite;
}
