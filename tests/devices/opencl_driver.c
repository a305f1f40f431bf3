/* The OpenCL stack on real drivers: what it learns of them, and that its kernels are right. */
#include "devices/stack.h"
#include "tests/support/drivers.h"
#include "tests/support/test.h"

#include <limits.h>

/* The drivers that these tests load leak. NOLINTNEXTLINE(bugprone-reserved-identifier) */
int __lsan_is_turned_off(void) { return 1; }

static struct lw_device probe(void) {
  static struct lw_device devices[LW_MAX_DEVICES];
  size_t count;
  struct lw_error error;
  ck_assert_msg(lw_probe(&(struct lw_device){.stack = LW_STACK_OPENCL}, realpath(".", NULL),
                         devices, &count, &error) == LW_OK,
                "%s", error.text);
  return devices[0];
}

START_TEST(a_family_outlasts_names_and_versions) {
  use_faulty_driver(DEBIAN_POCL, "name=renamed version=99");
  struct lw_device device = probe();
  ck_assert_str_eq(device.name, "renamed");
  ck_assert_str_eq(device.driver, "99");
  ck_assert_str_eq(device.family, "opencl/pocl/cpu");
  ck_assert(!device.gpu && !device.required_widths && !lw_is(LW_MASK, device.scalars));
  const struct ran *notes = shell("readelf -n /usr/lib/*/$(cat $OCL_ICD_VENDORS)");
  ck_assert_uint_eq(strlen(device.build_id), 40);
  assert_contains(notes->out, device.build_id);
}

static const char plain[] =
    "lanewise 1\ngroup 3 x 2 x 2\ngroups 2\nlaunches 2\n"
    "shared cells : i16[48] = -24..71\nglobal sums : f32[2] = 0.5\ndevice total : i64[1] = -1\n"
    "in id : i8 = -128 127 -1 3 0 ...\nin out : u16x3 = 65535 1 2 3 4 ...\nuniform n : u32 = 2 3\n"
    "me = local_id\nat = mul me, 4\nodd = bool(id)\n"
    "min = mul id, id\nlow = extract out, 2\nout2 = insert out, 0, low\nobserve out2\n"
    "for i < n max 3 {\n  for k < 2 {\n    call noinline {\n      min = sub min, id\n"
    "      call inline { min = shl min, i; observe min }\n    }\n  }\n}\n"
    "ones = splat.i16x3 1\nv = gather.i16x3 cells[at] if odd else ones\nobserve v\n"
    "switch me {\ncase 1:\n  atomic.add sums[1], 0.25\ndefault:\n  atomic.sub total[0], 3\n}\n"
    "least = scan_exclusive.min.group id\nobserve least\nobserve cells\n"
    "if odd { exit }\nobserve me\n";

static const char collectives[] =
    "lanewise 1\ngroup 21\nwidth 8\nin x : u8 = 200 7 7 0 255 ...\nin far : u32 = 0..20\n"
    "uniform back : u32 = 4294967293\n"
    "a = rotate x, back via composed\nobserve a\n"
    "b = shuffle_up_fill x, 3, 9 segment 4\nobserve b\n"
    "c = shuffle_down_fill far, 5, 9 via composed\nobserve c\n"
    "d = match_any x\nobserve d\ne = quad_broadcast x, 2\nobserve e\n"
    "f = scan_exclusive.min.group x\nobserve f\n"
    "big = gt x, 7\nif big { g = scan_inclusive.add big; observe g }\n";

static const struct {
  enum test_driver driver;
  const char *text;
} cases[] = {{DEBIAN_POCL, plain}, {INTEL_CPU, plain}, {INTEL_CPU, collectives}};

START_TEST(kernels_give_what_the_reference_does) {
  use_driver(cases[_i].driver);
  write_file("a.case", cases[_i].text);
  const struct ran *ran = shell("lanewise run a.case --device opencl");
  assert_status(ran, 0);
  assert_contains(ran->out, "legal");
}

/* This driver cannot load the kernel, and says so only in the launch's event. That is a crash only
 * if a trivial kernel runs, so this also shows that a relative path works. */
START_TEST(a_launch_that_failed_is_not_judged) {
  use_driver(POCL_7);
  assert_status(shell("ln -s \"$LANEWISE_TEST_DRIVERS/pocl7\" pocl"), 0);
  setenv("OCL_ICD_VENDORS", "pocl/lib/libpocl.so.2", true);
  const struct ran *ran =
      shell("lanewise run $srcdir/tests/findings/pocl7-O0-launch-fails.lw --device opencl");
  assert_contains(ran->out, "): crash");
  assert_contains(ran->out, "awaiting the kernel");
}

START_TEST(an_extension_counts_only_with_the_feature_that_it_builds_on) {
  write_file("a.lw", "lanewise 1\ngroup 8\nin x : u32 = 1\ny = shuffle x, 0\nobserve y\n");
  use_faulty_driver(INTEL_CPU, "extensions=cl_khr_subgroup_shuffle feature=__opencl_c_images");
  assert_status(shell("lanewise emit a.lw --device opencl"), 3);
  use_faulty_driver(INTEL_CPU, "extensions=cl_khr_subgroup_shuffle feature=__opencl_c_subgroups");
  assert_contains(shell("lanewise emit a.lw --device opencl")->out, "get_sub_group_id()");
}

/* cl_intel_required_subgroup_size lets a driver refuse a width, so that is no finding. */
static const struct {
  const char *source;
  const char *options;
  const char *needs;
  enum lw_status status;
} builds[] = {
    {"kernel void k0() { nonsense(); }", "", "", LW_REFUSED},
    {"kernel void k0() {}", "-no-such-option", "", LW_BROKEN},
    {"__attribute__((intel_reqd_sub_group_size(0))) kernel void k0() {}", "", "", LW_UNSUPPORTED},
    {"kernel void k0() { nonsense(); }", "", "cl_khr_fp64 cl_no_such|cl_nor_this", LW_UNSUPPORTED},
    {"kernel void k0() { nonsense(); }", "", "cl_no_such|cl_khr_fp64", LW_REFUSED},
};

START_TEST(only_a_valid_kernel_that_is_refused_is_a_finding) {
  const struct lw_launcher *launcher = lw_stacks[LW_STACK_OPENCL]->runner->launcher;
  struct lw_error error;
  use_driver(DEBIAN_POCL);
  char scratch[PATH_MAX];
  void *session = launcher->open(&(struct lw_opening){.folder = realpath(".", scratch)}, &error);
  ck_assert_msg(session, "%s", error.text);
  FILE *log = fopen("log", "w");
  struct lw_image image =
      lw_image_new(LW_FORMAT_OPENCL_C, builds[_i].source, strlen(builds[_i].source),
                   builds[_i].needs, builds[_i].options);
  ck_assert_int_eq(launcher->load(session, &image, 1, log), builds[_i].status);
  fclose(log);
  launcher->close(session);
  assert_contains(shell("cat log")->out, strstr(builds[_i].needs, "cl_nor")
                                             ? "does not claim cl_no_such|cl_nor_this\n"
                                             : "clBuildProgram: CL_");
}

START_TEST(a_kernel_for_which_the_driver_has_no_room_is_no_finding) {
  write_file("a.lw", "lanewise 1\ngroup 8\nin culprit : u32 = 1\nobserve culprit\n");
  use_faulty_driver(DEBIAN_POCL, "no-room=culprit");
  const struct ran *ran = shell("lanewise run a.lw --device opencl");
  assert_status(ran, 3);
  assert_contains(ran->out, "): unsupported");
  assert_contains(ran->out, "clCreateKernel: CL_OUT_OF_RESOURCES");
}

START_TEST(a_driver_that_aborts_leaves_no_file) {
  use_driver(POCL_7);
  const struct ran *ran =
      shell("mkdir mine && cd mine && lanewise run "
            "\"$srcdir/tests/findings/pocl7-switch-aborts.lw\" --device opencl");
  assert_contains(ran->out, "Could not find a dominating alternative variable");
  ck_assert_str_eq(shell("ls -A mine")->out, "");
}

Suite *test_suite(void) {
  require_driver(DEBIAN_POCL);
  require_driver(INTEL_CPU);
  require_driver(POCL_7);
  TCase *tests;
  Suite *suite = new_suite("opencl driver", 120, &tests);
  tcase_add_test(tests, a_family_outlasts_names_and_versions);
  tcase_add_loop_test(tests, kernels_give_what_the_reference_does, 0, LW_COUNT(cases));
  tcase_add_test(tests, a_launch_that_failed_is_not_judged);
  tcase_add_test(tests, an_extension_counts_only_with_the_feature_that_it_builds_on);
  tcase_add_loop_test(tests, only_a_valid_kernel_that_is_refused_is_a_finding, 0, LW_COUNT(builds));
  tcase_add_test(tests, a_kernel_for_which_the_driver_has_no_room_is_no_finding);
  tcase_add_test(tests, a_driver_that_aborts_leaves_no_file);
  return suite;
}
