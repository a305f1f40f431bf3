/* `lanewise check` with a claim, as a library's author would use it. */
#include "tests/support/test.h"

#include <signal.h>

#define METAL "\"$srcdir/docs/examples/check/scan.metal\" "
#define BROKEN "\"$srcdir/docs/examples/check/broken.metal\" "
#define CUDA "\"$srcdir/docs/examples/check/scan.cu\" "
#define OPENCL "\"$srcdir/docs/examples/check/scan.cl\" "
#define KERNELS "\"$srcdir/tests/check/kernels.cu\" "
#define SCAN " --is scan_inclusive.add.group --type u32"
#define SUM " --is reduce.add.group --type "
#define MAX " --is scan_inclusive.max.group --type f32 --group 1,5 --trials 16"
#define RUNNING_SUM " --is scan_inclusive.add.group --type f32 --items 2 --group 1,5 --trials 16"
#define ARGMAX " --is reduce.argmax.group --type f32 --items 2 --group 1,5,33 --trials 8"
#define REVERSE " --is scan_reverse.affine --type u32 --group 1,5,40 --trials 4"
#define BY_KEY "--entry least_before --is partitioned_scan_exclusive.min --type i32 --group 5,40"
#define FEW " --trials 4 --group 1..4,8,16,31..34,64,65,96"

static const struct {
  const char *arguments;
  int status;
  const char *said[3];
} checks[] = {
    {METAL "--entry scan" SCAN " --group all --width 32 --trials 1", 0, {"1024 sizes: 1-1024"}},
    {METAL "--entry compact --is compact --type u32 --group all --width 64 --trials 1",
     0,
     {"pass"}},
    {METAL "--entry scan" SCAN FEW ",1023", 0, {"width 8 ", "width 64 "}},
    {BROKEN "--entry own_value" SCAN FEW, 1, {"groups above 1 at", "returns its own value"}},
    {BROKEN "--entry bool_sum" SCAN FEW, 1, {"every group size", "summed into a bool"}},
    {BROKEN "--entry missing_barrier" SCAN FEW,
     1,
     {"groups above 32 at width 32", "order in which lanes run", "a barrier is missing"}},
    {BROKEN "--entry full_subgroups" SUM "u32" FEW,
     1,
     {"with a short last subgroup", "last subgroup is full", "nothing had been stored to"}},
    {BROKEN "--entry lanes_32" SCAN FEW, 1, {"above 32 at width 64", "assumes 32 lanes"}},
    {BROKEN "--entry few_totals" SCAN " --width 32 --trials 1",
     1,
     {"wrong for groups above 512 at width 32\n", "lanes      512\n", "out[512] is 0"}},
    {CUDA "--entry compact --is compact --type u32 --json" FEW, 0, {"{\"verdict\":\"pass\""}},
    {CUDA "--entry full_warps" SUM "u32" FEW, 1, {"last subgroup is full", "was the identity"}},
    {OPENCL "--entry scan" SCAN FEW, 0, {"sums = shared"}},
    {OPENCL "--entry tree_sum" SUM "f32 --items 3 --arg '{elements}' --width 8" FEW,
     1,
     {"not a power of two", "only in the first"}},
    {KERNELS "--entry in_place" SCAN FEW, 0, {"data = in and out", "shared memory; give --shared"}},
    {KERNELS "--entry out_first --is scan_exclusive.add.group --type i32" FEW, 0, {"dst = out"}},
    {KERNELS "--entry 'items<N>' -D 'N={group}' --items 2 --arg '{elements}' --group 1..2" SCAN,
     1,
     {"groups of 1 at", "out[1] is never written"}},
    {KERNELS "--entry in_place" SCAN " --group 5 --trials 4 --save s --expect 'data=u32[5]=7'",
     1,
     {"not as expected", "--save and --expect took one launch"}},
    {KERNELS "--entry running_sum" RUNNING_SUM " --groups 3", 1, {"a grid of 3"}},
    {KERNELS "--entry everywhere" SUM "f32" FEW, 0, {"in every element", "held to a bound"}},
    {KERNELS "--entry accumulated" SUM "f32" FEW, 0, {"was the identity"}},
    {KERNELS "--entry narrow" SCAN " --group 1..9", 1, {"every group size", "cut to 16 bits"}},
    {KERNELS "--entry packed --is reduce.add --type u32 --group 96", 0, {"for subgroup i"}},
    {KERNELS "--entry down --is reduce.add --type u32 --group 64", 1, {"give --result first"}},
    {KERNELS "--entry some --is any.group --type i32" FEW, 0, {"NOT 2 sizes: 65, 96"}},
    {KERNELS "--entry broadcast --is broadcast.group --type f32" FEW, 0, {"source = operand"}},
    {KERNELS "--entry unordered --is compact --type u32" FEW, 1, {"order of atomics"}},
    {KERNELS "--entry unordered --is append --type u32" FEW, 0, {"as append.group on u32: pass"}},
    {KERNELS "--entry appends_twice --is append --type u32" FEW,
     1,
     {"1 of the first 1 elements of out should be 1, but 0 are"}},
    {KERNELS "--entry 'largest<false>'" MAX, 1, {"should be -inf", "give --finite"}},
    {KERNELS "--entry 'largest<false>' --finite" MAX, 0, {"NaNs; give --nan"}},
    {KERNELS "--entry 'largest<true>' --nan ignore" MAX, 0, {"pass"}},
    {KERNELS "--entry 'largest<true>' --nan propagate" MAX, 1, {"should be nan"}},
    {KERNELS "--entry running_sum --nan propagate" RUNNING_SUM, 0, {"pass"}},
    {KERNELS "--entry running_sum --nan ignore" RUNNING_SUM, 1, {"is nan"}},
    {KERNELS "--entry 'arg_max<false>'" ARGMAX, 0, {"only in the first"}},
    {KERNELS "--entry 'arg_max<true>'" ARGMAX, 1, {"it names the last"}},
    {KERNELS "--entry suffix_sum --is scan_reverse.add.group --type f32 --items 2 --nan propagate "
             "--group 1,5,40 --trials 8",
     0,
     {"pass"}},
    {KERNELS "--entry 'compose<true>'" REVERSE, 0, {"pass"}},
    {KERNELS "--entry 'compose<false>'" REVERSE, 1, {"(wrong) is in a group of 5"}},
    {KERNELS BY_KEY " --arg 2147483647", 0, {"keys = operand, in = in"}},
    {KERNELS BY_KEY " --arg 0", 1, {"should be 2147483647"}},
    {KERNELS "--entry within_four --is shuffle --segment 4 --type i32 --group 32", 1, {"(wrong)"}},
    {KERNELS "--entry weighted --arg in --arg null --arg out --group 8,4x2" SCAN,
     1,
     {"wrong for groups of 4x2 at width 32\n", "out[7] is 0"}},
    {KERNELS "--entry weighted --arg in --arg 'u32[{group}]=1' --arg out" SCAN FEW, 0, {"pass"}},
    {KERNELS "--entry lost_update" SUM "u32 --group 32,64",
     1,
     {"groups of 64", "An update is lost", "kernels.cu:"}},
    {KERNELS "--entry divergent" SCAN " --group 40..42",
     1,
     {"above 40", "divergent", "kernels.cu:"}},
    {KERNELS "--entry endless" SCAN " --group 5..20",
     1,
     {"(hang)", "lanes      5\n", "never ends"}},
    {KERNELS "--entry crash" SCAN " --group 7..9", 1, {"(crash)", "lanes      7\n"}},
    {KERNELS "--entry overrun" SCAN " --trials 1", 1, {"groups above 48", "out of range"}},
};

START_TEST(kernels_get_their_verdicts) {
  const struct ran *ran = shell("lanewise check --jobs 1 %s", checks[_i].arguments);
  assert_status(ran, checks[_i].status);
  for (size_t i = 0; i < LW_COUNT(checks->said) && checks[_i].said[i]; i++)
    assert_contains(ran->out, checks[_i].said[i]);
  assert_status(shell("test ! -e lanewise.db"), 0);
}

START_TEST(bad_usage_is_named) {
  static const char *const mistakes[][2] = {
      {CUDA "--entry scan --is scan_inclusiv.add --type u32", "did you mean 'scan_inclusive'"},
      {CUDA "--entry scan --is reduce.group --type u32", "needs a function"},
      {CUDA "--entry scan --is ballot.group --type u32", "no form for a whole group"},
      {CUDA "--entry scan --is reduce.xor --type f32", "does not take --type f32"},
      {CUDA "--entry scan --is scan_inclusive.argmax --type u32", "only with reduce"},
      {CUDA "--entry scan --is partitioned_reduce.add --type u32", "a buffer of labels"},
      {CUDA "--entry scan --width 16" SCAN, "no --width but 32"},
      {CUDA "--entry 'scan(); x'" SCAN, "--entry takes a name"},
      {METAL "--entry scan --device opencl" SCAN, "only on the reference"},
      {"absent.cu --entry scan" SCAN, "absent.cu: No such file"},
      {CUDA "--entry scan" SUM "f32", "holds u32"},
      {KERNELS "--entry broadcast" SUM "f32", "(source) needs an --arg"},
      {"bad.cl --entry f" SCAN, "bad.cl:2:"}};
  write_file("bad.cl", "\xef\xbb\xbf\r\nkernel void f(global uint *in) { *in = nonesuch; }\r\n");
  for (size_t i = 0; i < LW_COUNT(mistakes); i++) {
    const struct ran *ran = shell("lanewise check --json %s", mistakes[i][0]);
    assert_status(ran, 2);
    assert_contains(ran->err, mistakes[i][1]);
    ck_assert_str_eq(ran->out, "");
  }
  assert_status(shell("LANEWISE_CLANG=/absent lanewise check " OPENCL "--entry scan" SCAN), 3);
}

START_TEST(a_check_that_was_not_made_or_not_told_is_no_pass) {
  const struct ran *ran =
      shell("lanewise check " KERNELS "--entry some --is any.group --type i32 --group 65");
  assert_status(ran, 2);
  assert_contains(ran->err, "nothing could be run");
  assert_status(shell("lanewise check " CUDA "--entry scan --group 4 >/dev/full" SCAN), 3);
  assert_status(shell("timeout --preserve-status 1 lanewise check " CUDA
                      "--entry scan --group all --trials 65536 --jobs 1" SCAN),
                128 + SIGTERM);
}

Suite *test_suite(void) {
  TCase *tests;
  Suite *suite = new_suite("claims", 300, &tests);
  tcase_add_test(tests, bad_usage_is_named);
  tcase_add_test(tests, a_check_that_was_not_made_or_not_told_is_no_pass);
  tcase_add_loop_test(tests, kernels_get_their_verdicts, 0, LW_COUNT(checks));
  return suite;
}
