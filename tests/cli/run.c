/* `devices`, `emit` and `run`, as a person would use them. */
#include "tests/support/drivers.h"
#include "tests/support/test.h"

static void write_sum(void) {
  write_file("sum.lw", "lanewise 1\n"
                       "group 4\n"
                       "in x : u64 = 0x100000000 1 2 3\n"
                       "sum = reduce.add x\n"
                       "observe sum\n");
}

START_TEST(devices_lists_what_is_there_and_why_not) {
  const struct ran *ran = shell("lanewise devices");
  assert_status(ran, 0);
  assert_contains(ran->out, "opencl:0");
  assert_contains(ran->out, "subgroup sizes  4, 8, 16, 32, 64");
  assert_contains(ran->out, "clustered_reduce");
  use_no_driver();
  ran = shell("lanewise devices --json");
  assert_status(ran, 0);
  assert_contains(ran->out, "{\"stack\":\"opencl\",\"state\":\"missing\",\"reason\":\"");
}
END_TEST

START_TEST(emit_prints_the_kernel) {
  write_sum();
  const struct ran *ran = shell("lanewise emit - --device opencl:intel <sum.lw");
  assert_status(ran, 0);
  assert_contains(ran->out, "sub_group_reduce_add(");
  assert_status(shell("lanewise emit absent.lw --device opencl"), 2);
}
END_TEST

START_TEST(run_shows_a_wrong_result_with_its_line_lanes_and_rule) {
  write_sum();
  const struct ran *ran = shell("lanewise run sum.lw --device opencl");
  assert_status(ran, 0);
  assert_contains(ran->out, "): legal");

  use_faulty_driver(INTEL_CPU, "sum-high-half");
  ran = shell("lanewise run sum.lw --device opencl");
  assert_status(ran, 1);
  assert_contains(ran->out, "sum.lw:4: sum = reduce.add x");
  assert_contains(ran->out, "  rule  ");
  ran = shell("lanewise run sum.lw --device opencl --json");
  assert_contains(ran->out, "\"verdict\":\"illegal\"");
  assert_contains(ran->out, "{\"index\":3,\"expected\":\"0x100000006\",\"observed\":\"0x6\"}");
}
END_TEST

START_TEST(run_does_not_name_a_step_that_only_feeds_the_wrong_one) {
  write_file("fed.lw",
             "lanewise 1\ngroup 8\nin x : u32 = 1..8\ny = shuffle x, 1\nz = xor y, 2\nobserve z\n");
  use_faulty_driver(INTEL_CPU, "mistake=^:+");
  assert_contains(shell("lanewise run fed.lw --device opencl")->out, "fed.lw:5: z = xor y, 2");
}
END_TEST

START_TEST(run_shows_several_devices_side_by_side) {
  write_sum();
  assert_status(shell("mkdir two; cp $OCL_ICD_VENDORS "
                      "$LANEWISE_TEST_DRIVERS/pocl7/etc/OpenCL/vendors/*.icd two"),
                0);
  const struct ran *ran = shell("OCL_ICD_VENDORS=$PWD/two lanewise run sum.lw --device opencl");
  assert_status(ran, 0);
  assert_contains(ran->out, "sum.lw:5: sum\n"
                            "       id   reference    opencl:0    opencl:1\n"
                            "      0-3  4294967302  4294967302  4294967302\n");
}
END_TEST

START_TEST(a_folder_is_a_regression_set) {
  write_sum();
  write_file("wide.lw", "lanewise 1\ngroup 4\nwidth 128\nobserve lane_id\n");
  assert_status(shell("mkdir set; mv *.lw set; touch set/notes.txt"), 0);
  const struct ran *ran = shell("lanewise run set --device opencl");
  assert_status(ran, 0);
  assert_contains(ran->out, "0 fail, 1 pass, 1 were not run");
  ran = shell(
      "cp $srcdir/tests/findings/intel-group-all.lw set; lanewise run set --device opencl --json");
  assert_status(ran, 1);
  assert_contains(ran->out, "{\"case\":\"set/intel-group-all.lw\",");
  ran = shell("cp $srcdir/tests/cases/gluon_scatter.lw set; lanewise run set --device opencl");
  assert_contains(ran->out, "1 fail, 2 pass, 1 were not run");
  assert_status(shell("echo nonsense >set/z.lw; lanewise run set --device opencl"), 2);
  assert_status(shell("mkdir empty; lanewise run empty --device opencl"), 2);
}
END_TEST

/* The fault goes by the size of the output, which an added observation makes larger. */
START_TEST(a_fault_that_observing_would_hide_is_shown) {
  write_file("least.lw", "lanewise 1\ngroup 4\nin x : f32 = 1 2 3 4\n"
                         "least = reduce.min x\ny = u32(least)\nobserve y\n");
  use_faulty_driver(INTEL_CPU, "refuse=reduce_min+64;");
  const struct ran *ran = shell("lanewise run least.lw --device opencl");
  assert_status(ran, 1);
  assert_contains(ran->out, "fails only as written");
  assert_contains(shell("lanewise emit least.lw --device opencl")->out, "64;");
  ck_assert(!strstr(shell("lanewise emit least.lw --device opencl --observed")->out, "64;"));
}
END_TEST

START_TEST(a_case_that_needs_its_choices_observed_passes) {
  write_file("slots.lw", "lanewise 1\ngroup 4\nshared next : u32[1] = 0\nshared tile : u32[4] = 7\n"
                         "at = atomic.add next[0], 1\ny = gather tile[at]\nobserve y\n");
  assert_status(shell("lanewise run slots.lw --device opencl"), 0);
}
END_TEST

START_TEST(an_undefined_case_never_reaches_the_device) {
  write_file("wild.lw", "lanewise 1\ngroup 4\nshared tile : u32[2] = 0\n"
                        "scatter tile[local_id], 1\nbarrier\nobserve tile\n");
  use_faulty_driver(INTEL_CPU, "lose-device=0 stay-lost=reached");
  const struct ran *ran = shell("lanewise run wild.lw --device opencl");
  assert_status(ran, 2);
  assert_contains(ran->err, "wild.lw:4: ");
  assert_contains(ran->out, "(lanes 2-3)");
  assert_status(shell("test -e reached"), 1);
}
END_TEST

START_TEST(run_tells_a_crash_from_a_missing_device_and_a_bad_option) {
  write_sum();
  assert_status(shell("lanewise run sum.lw --device opencl:7"), 3);
  const struct ran *ran = shell("lanewise run sum.lw --device opencl --build-option -no-such");
  assert_status(ran, 2);
  assert_contains(ran->err, "does not take --build-option '-no-such'");
  use_faulty_driver(INTEL_CPU, "crash-launch=sub_group_reduce_add");
  ran = shell("lanewise run sum.lw --device opencl");
  assert_status(ran, 1);
  assert_contains(ran->out, "): crash");
  assert_status(shell("mkdir mine; lanewise worker mine"), 2);
  assert_status(shell("test -d mine"), 0);
}
END_TEST

Suite *test_suite(void) {
  require_driver(INTEL_CPU);
  require_driver(POCL_7);
  use_driver(INTEL_CPU);
  TCase *tests;
  Suite *suite = new_suite("run", 120, &tests);
  tcase_add_test(tests, devices_lists_what_is_there_and_why_not);
  tcase_add_test(tests, emit_prints_the_kernel);
  tcase_add_test(tests, run_shows_a_wrong_result_with_its_line_lanes_and_rule);
  tcase_add_test(tests, run_does_not_name_a_step_that_only_feeds_the_wrong_one);
  tcase_add_test(tests, run_shows_several_devices_side_by_side);
  tcase_add_test(tests, a_folder_is_a_regression_set);
  tcase_add_test(tests, a_fault_that_observing_would_hide_is_shown);
  tcase_add_test(tests, a_case_that_needs_its_choices_observed_passes);
  tcase_add_test(tests, an_undefined_case_never_reaches_the_device);
  tcase_add_test(tests, run_tells_a_crash_from_a_missing_device_and_a_bad_option);
  return suite;
}
