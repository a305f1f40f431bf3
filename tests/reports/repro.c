/* `replay` and `repro`: both fail while a fault is there, and only then. */
#include "reports/repro/choices.h"
#include "reports/store/evidence.h"
#include "tests/reports/sample.h"
#include "tests/support/cases.h"
#include "tests/support/findings.h"

static const char sum[] = "group 4\nin x : u64 = 0x300000007 1 2 3\ny = reduce.add x\nobserve y\n";

/* make has one status for every failure, and prints the program's. */
static void assert_run(const char *answer, int status) {
  const struct ran *ran = shell("LC_ALL=C make -sC out CFLAGS='-O0 -Wall -Wextra -Werror' run");
  const char *error = strstr(ran->err, "run] Error ");
  ck_assert_msg(
      strstr(ran->out, answer) && (ran->status == 0) == (status == 0) &&
          (!status || (error && strtol(error + strlen("run] Error "), NULL, 10) == status)),
      "%s%s", ran->out, ran->err);
}

/* With no device, `repro` writes the stored kernel at once. */
static void write_stored(long id) {
  const struct ran *ran =
      shell("OCL_ICD_VENDORS=none lanewise repro %ld --trust-database --out out", id);
  assert_status(ran, 0);
  assert_contains(ran->err, "this is the stored kernel, since the device is not here");
}

START_TEST(replay_answers_and_records) {
  use_faulty_driver(INTEL_CPU, "sum-high-half");
  store_failure(sum);
  const struct ran *ran = shell("lanewise replay --json");
  assert_status(ran, 1);
  assert_contains(ran->out, "{\"id\":1,\"reproduced\":true");
  use_driver(INTEL_CPU);
  ran = shell("lanewise replay --json 1");
  assert_status(ran, 0);
  assert_contains(ran->out, "\"reproduced\":false");
  assert_contains(shell("lanewise query --json 'SELECT count(*) n FROM replays'")->out, ":2}");
  assert_contains(shell("lanewise query 'SELECT status FROM bugs'")->out, "fixed");
}
END_TEST

START_TEST(bisecting_writes_nothing) {
  use_faulty_driver(INTEL_CPU, "sum-high-half");
  store_failure(sum);
  assert_status(shell("cp lanewise.db before.db && lanewise replay --bisect 1"), 1);
  assert_status(shell("OPENCL_FAULTS= lanewise replay --bisect 1"), 0);
  assert_status(shell("OPENCL_FAULTS=refuse=reduce_add lanewise replay --bisect 1"), 125);
  use_no_driver();
  assert_status(shell("lanewise replay --bisect 1"), 125);
  assert_status(shell("lanewise replay 1"), 3);
  assert_status(shell("lanewise replay --bisect 9"), 128);
  assert_status(shell("lanewise replay --no-such-option --bisect 1"), 128);
  assert_status(shell("cmp lanewise.db before.db"), 0);
}
END_TEST

START_TEST(a_flaky_fault_gets_more_runs) {
  use_faulty_driver(INTEL_CPU, "sum-high-half flaky=2");
  const struct lw_mismatch *mismatch = stored(store_failure(sum));
  ck_assert_uint_gt(mismatch->failures, 0);
  struct lw_mismatch rare = {.runs = 32, .failures = 2}, sure = {.runs = 8, .failures = 8};
  ck_assert_uint_eq(lw_runs_needed(&rare), 96);
  ck_assert_uint_eq(lw_runs_needed(&sure), 3);
  sure.kind = LW_KIND_CRASH;
  ck_assert_uint_eq(lw_runs_needed(&sure), 6);
}
END_TEST

START_TEST(a_reproducer_is_one_plain_file_with_a_twin) {
  use_faulty_driver(INTEL_CPU, "sum-high-half");
  long id = store_failure(
      "group 4\nlaunches 2\noptimise 1\nin x : u64 = 0x300000007 1 2 3\nidle = mul x, 3\n"
      "observe x\ny = reduce.add x\nobserve y\n");
  rows_of("lanewise.db", "UPDATE device SET driver = 'an earlier driver'");
  assert_contains(shell("lanewise repro %ld --out out --json", id)->out,
                  "\"rewritten\":true,\"twin\":true");
  ck_assert_str_eq(shell("LC_ALL=C ls out")->out, "Makefile\nREADME.md\nrepro.c\n");
  assert_contains(
      shell("cat out/repro.c")->out,
      "kernel void test(global const ulong *x_in, global uint *lane_out, global ulong *y_out)");
  assert_status(shell("grep -E 'idle|launch|lw_|trial' out/repro.c"), 1);
  const char *report = shell("cat out/README.md")->out;
  assert_contains(report, "# sub_group_reduce_add gives 13, not 12884901901\n");
  assert_contains(report, "uint64_t x_in[4] = {0x300000007, 1, 2, 3};\n```");
  assert_contains(report, "| 0 to 3 | 12884901901 | 13 | **wrong** |\n");
  ck_assert_ptr_null(strstr(report, "an earlier driver"));
  assert_run("y_out[0] is 0xd, not 0x30000000d", 1);
  assert_contains(shell("make -sC out twin")->out, "PASS");
  use_driver(POCL_7); /* whose width is here 4 */
  assert_run("PASS", 0);
}
END_TEST

/* This fault needs the lane report of the stored kernel. */
START_TEST(a_rewritten_kernel_that_passes_is_not_written) {
  use_faulty_driver(INTEL_CPU, "refuse=report");
  const struct ran *ran = shell("lanewise repro %ld --out out", store_failure(sum));
  assert_status(ran, 0);
  assert_contains(ran->err, "this is the stored kernel, since the rewritten kernel did not fail");
  assert_run("FAIL", 1);
}
END_TEST

START_TEST(other_subgroups_are_no_failure) {
  use_faulty_driver(INTEL_CPU, "sum-high-half");
  write_stored(store_failure("group 128\nin x : u64 = 0x300000007\ny = reduce.add x\nobserve y\n"));
  assert_run("y: ((uint64_t *)out)[", 1);
  use_driver(POCL_7); /* which makes one subgroup of them */
  assert_run("NOT APPLICABLE", 77);
}
END_TEST

START_TEST(a_lane_report_is_held_to_what_the_judge_asks) {
  use_driver(INTEL_CPU); /* which cuts each row into subgroups of 8 and 5 */
  write_stored(store_failure("group 13 x 2\nwidth 8\nn = lane_id\nobserve n\n"));
  assert_run("short but not the last", 1);
  assert_status(shell("sed -i 's/get_max_sub_group_size()/26/' out/repro.c"), 0);
  assert_run("not the kernel's width", 1);
}
END_TEST

START_TEST(a_missing_feature_is_not_the_fault) {
  use_faulty_driver(INTEL_CPU, "refuse=reduce_mul");
  write_stored(store_failure("group 4\nin x : u32 = 1..4\ny = reduce.mul x\nobserve y\n"));
  assert_run("FAIL", 1);
  assert_status(shell("cd out && OPENCL_FAULTS= ./repro"), 0);
  assert_contains(shell("cd out && DEVICE=absent ./repro")->out, "CANNOT RUN: there is no device");
  use_driver(POCL_7);
  assert_run("the device lacks cl_khr_subgroup_non_uniform_arithmetic", 2);
}
END_TEST

START_TEST(atomics_may_take_any_order) {
  use_faulty_driver(INTEL_CPU, "atomic-sub-returns-new");
  write_stored(store_failure("group 8\nin x : i32 = 1..8\nshared tile : i32[1] = 100\n"
                             "old = atomic.sub tile[0], x\nobserve old\n"));
  assert_run("old: ((int32_t *)out)[", 1);
  assert_contains(shell("cat out/README.md")->out, "int32_t tile[1] = {100};");
  use_driver(INTEL_CPU);
  assert_run("PASS", 0);
  /* The same atomics, odd lanes first. */
  assert_status(shell("sed -i 's/int old = \\(atomic_sub.*\\);/int old = 0;"
                      " if (get_local_id(0) %% 2) old = \\1; barrier(CLK_LOCAL_MEM_FENCE);"
                      " if (get_local_id(0) %% 2 == 0) old = \\1;/' out/repro.c &&"
                      " grep -q 'int old = 0' out/repro.c"),
                0);
  assert_run("PASS", 0);
}
END_TEST

/* Each edit of the kernel gives the old values of the reverse order. */
START_TEST(other_choices_are_no_pass_if_the_result_follows_them) {
  use_faulty_driver(INTEL_CPU, "sum-high-half");
  write_stored(store_failure("group 8\nshared a : u32[1] = 0\nshared b : u32[1] = 0\n"
                             "used = atomic.add a[0], 1\nobserve used\n"
                             "idle = atomic.add b[0], 1\nobserve idle\n"
                             "x = shl u64(used), 32\ny = reduce.add x\nobserve y\n"));
  assert_status(shell("sed -i 's/idle = atomic/idle = 7 - atomic/' out/repro.c"), 0);
  assert_run("FAIL", 1);
  use_driver(INTEL_CPU);
  assert_run("PASS", 0);
  assert_status(shell("sed -i 's/used = atomic/used = 7 - atomic/' out/repro.c && grep -q 'idle = "
                      "7' out/repro.c"),
                0);
  assert_run("UNDECIDED", 77);
}
END_TEST

/* A sum that rounds, with the fault replaced by two errors: one in its bound, and one beyond. */
START_TEST(another_wrong_answer_is_no_pass) {
  use_faulty_driver(INTEL_CPU, "float-sum-in-rows");
  write_stored(store_failure("group 4 x 2\nwidth 4\nin x : f32 = 0.1 0.2 0.3 0.7 0.1 0.2 0.3 0.7\n"
                             "y = reduce.add x\nobserve y\n"));
  use_driver(INTEL_CPU);
  assert_status(shell("sed -i 's/y = sub_group_reduce_add/y = ERROR + sub_group_reduce_add/' "
                      "out/repro.c"),
                0);
  assert_contains(shell("BUILD_OPTIONS=-DERROR=1e-7f make -sC out run")->out, "PASS");
  assert_contains(shell("BUILD_OPTIONS=-DERROR=1e-5f make -sC out run")->out, "UNDECIDED");
}
END_TEST

static void count_answers(void *counts, unsigned row, size_t item, const struct lw_choice *choice) {
  ck_assert_uint_eq(row, 0);
  ((size_t *)counts)[item] += choice->few_count + choice->many_count;
}

/* Three lanes store to cell 0 and two to cell 1. Two lanes then load cell 0, and must agree. */
START_TEST(the_winners_of_colliding_stores_are_known) {
  static const char *const endings[] = {"observe a", "y = gather a[j] if on\nobserve y"};
  char *text = lw_format("group 5\nin x : u32 = 1..5\nin i : u32 = 0 0 0 1 1\n"
                         "in j : u32 = 0 1 0 0 0\nin on : bool = 1 1 1 0 0\n"
                         "shared a : u32[2]\nscatter a[i], x\nbarrier\n%s\n",
                         endings[_i]);
  struct lw_case *c = case_of(text);
  free(text);
  size_t step = c->step_count - 1, counts[5] = {0};
  struct lw_mismatch mismatch = {
      .expected = {step, c->steps[step].operand[0].variable, .of_cells = !_i}};
  struct lw_mapping mapping;
  lw_linear_mapping(&mapping, 5, 32);
  struct lw_repro_case subject = {&mismatch, lw_stacks[LW_STACK_CUDA], c, .mapping = &mapping};
  lw_find_choices(&subject, count_answers, counts);
  ck_assert_uint_eq(counts[0], _i ? 0 : 3);
  ck_assert_uint_eq(counts[1], 2);
  lw_case_free(c);
}
END_TEST

START_TEST(a_kernel_that_never_failed_again_cannot_pass) {
  use_faulty_driver(INTEL_CPU, "sum-high-half");
  store_failure(sum);
  rows_of("lanewise.db", "UPDATE mismatch SET runs = 1, failures = 0");
  write_stored(1);
  use_driver(INTEL_CPU);
  assert_run("UNDECIDED", 77);
}
END_TEST

/* A later version's rules may make a stored case undefined. */
START_TEST(a_case_with_no_expected_value_cannot_pass) {
  use_faulty_driver(INTEL_CPU, "sum-high-half");
  store_failure("group 4\nin x : u64 = 0x300000007\nshared t : u64[4] = 0\nz = gather t[3]\n"
                "w = add x, z\ny = reduce.add w\nobserve y\n");
  rows_of("lanewise.db", "UPDATE evidence SET case_text = replace(case_text, 't[3]', 't[9]')");
  write_stored(1);
  assert_run("UNDECIDED", 77);
}
END_TEST

START_TEST(a_report_names_a_replay_with_another_compiler) {
  use_faulty_driver(INTEL_CPU, "sum-high-half");
  store_failure(sum);
  rows_of("lanewise.db", "INSERT INTO device SELECT 9, stack, family, name, platform, 'later', "
                         "build_id, environment, 'ptxas', '99' FROM device");
  rows_of("lanewise.db",
          "INSERT INTO replay (mismatch, bug, device, at, runs, failures, same_configuration) "
          "SELECT id, bug, 9, 0, 3, 0, 0 FROM mismatch");
  write_stored(1);
  assert_contains(shell("grep '^- It passes on' out/README.md")->out, ", later, ptxas 99`");
}
END_TEST

START_TEST(a_refusal_is_reported_in_the_compilers_own_words) {
  use_faulty_driver(INTEL_CPU, "refuse=reduce_add");
  assert_status(shell("lanewise repro %ld --out out", store_failure(sum)), 0);
  const char *report = shell("cat out/README.md")->out;
  assert_contains(report, "# A kernel with sub_group_reduce_add does not compile\n");
  assert_contains(report, "## Log");
  ck_assert_msg(!strstr(report, "\nFAIL") && !strstr(report, "\nmake"), "%s", report);
}
END_TEST

START_TEST(a_hang_meets_the_time_limit) {
  use_faulty_driver(INTEL_CPU, "sum-high-half");
  store_failure(sum);
  rows_of("lanewise.db", "UPDATE mismatch SET kind = 'hang'");
  write_stored(1);
  const struct ran *ran = shell("OPENCL_FAULTS=hang-launch=reduce make -sC out run TIME_LIMIT=1");
  ck_assert_int_ne(ran->status, 0);
  assert_contains(ran->out, "time limit");
}
END_TEST

START_TEST(hostile_text_stays_text) {
  use_faulty_driver(INTEL_CPU, "refuse=reduce_add hostile-name hostile-log");
  setenv("TEST_LABEL", "``` $(touch pwned) */ \"\n<script>", true);
  setenv("TEST_BUILD_OPTIONS", "-DX=?\?/$(touch)`id`\\", true);
  assert_status(shell("OCL_ICD_VENDORS=none lanewise repro %ld --trust-database --out 'a b/out' && "
                      "mv 'a b/out' .",
                      store_failure(sum)),
                0);
  assert_run("FAIL", 1);
  assert_status(shell("grep -l pwned out/Makefile || find . -name pwned | grep ."), 1);
  assert_status(shell("LC_ALL=C grep -P '[^\\t -~]' out/repro.c || grep -P '\\x1b' out/README.md"),
                1);
  const char *report = shell("cat out/README.md")->out;
  assert_contains(report, "- Label: ```` ``` $(touch pwned) */ \"\\x0a<script> ````\n");
  assert_contains(report, "- Device: `");
}
END_TEST

START_TEST(no_file_is_replaced) {
  use_faulty_driver(INTEL_CPU, "sum-high-half");
  store_failure(sum);
  const struct ran *ran =
      shell("mkdir out && echo mine >out/Makefile && lanewise repro 1 --out out");
  assert_status(ran, 2);
  assert_contains(ran->err, "out/Makefile exists");
  ck_assert_str_eq(shell("ls out; cat out/Makefile")->out, "Makefile\nmine\n");
  assert_status(shell("lanewise repro 1 --out out/Makefile"), 2);
  assert_status(shell("lanewise repro 1 --out out/Makefile/below"), 3);
  assert_status(shell("lanewise repro 1"), 2);
  assert_status(shell("lanewise repro 5 --out other"), 2);
}
END_TEST

Suite *test_suite(void) {
  require_driver(INTEL_CPU);
  require_driver(POCL_7);
  TCase *tests;
  Suite *suite = new_suite("repro", 300, &tests);
  tcase_add_test(tests, replay_answers_and_records);
  tcase_add_test(tests, bisecting_writes_nothing);
  tcase_add_test(tests, a_flaky_fault_gets_more_runs);
  tcase_add_test(tests, a_reproducer_is_one_plain_file_with_a_twin);
  tcase_add_test(tests, a_rewritten_kernel_that_passes_is_not_written);
  tcase_add_test(tests, other_subgroups_are_no_failure);
  tcase_add_test(tests, a_lane_report_is_held_to_what_the_judge_asks);
  tcase_add_test(tests, a_missing_feature_is_not_the_fault);
  tcase_add_test(tests, atomics_may_take_any_order);
  tcase_add_test(tests, other_choices_are_no_pass_if_the_result_follows_them);
  tcase_add_loop_test(tests, the_winners_of_colliding_stores_are_known, 0, 2);
  tcase_add_test(tests, another_wrong_answer_is_no_pass);
  tcase_add_test(tests, a_kernel_that_never_failed_again_cannot_pass);
  tcase_add_test(tests, a_case_with_no_expected_value_cannot_pass);
  tcase_add_test(tests, a_report_names_a_replay_with_another_compiler);
  tcase_add_test(tests, a_refusal_is_reported_in_the_compilers_own_words);
  tcase_add_test(tests, a_hang_meets_the_time_limit);
  tcase_add_test(tests, hostile_text_stays_text);
  tcase_add_test(tests, no_file_is_replaced);
  return suite;
}
