/* `lanewise check` with no claim. */
#include "tests/support/test.h"

#define CUDA "\"$srcdir/tests/check/launches.cu\" --entry "
#define OPENCL "\"$srcdir/tests/check/launches.cl\" --entry "
#define SHADER "\"$srcdir/tests/check/scale.comp\" "
#define EXAMPLE "\"$srcdir/docs/examples/check/normalise.cu\" --entry "
#define TRANSFORM CUDA "transform --group 2 "
#define LAST_BLOCK                                                                                 \
  CUDA "last_block --group 1 --groups 3 --arg u32[3]=0 --arg u32[1]=0 --arg u32[4]=0 --arg "
#define HAND_OVER CUDA "hand_over --group 1 --groups 2 --arg u32[2]=0 --arg u32[1]=0 --arg "
#define PUBLISHES OPENCL "publishes --group 8 --width 4 --arg u32[2]=0 --arg u32[1]=0 --arg "
#define WORK_GROUP "1"
#define SUB_GROUP "4"

static const struct {
  const char *arguments;
  int status;
  const char *said[4];
} checks[] = {
    {CUDA "coordinates --group 1x2x2 --groups 2x1x2 --arg u32[16]=0 "
          "--expect '0=u32[16]=0..3 10..13 20..23 30..33'",
     0,
     {"coordinates: pass", "grid of 2x1x2", "not tried"}},
    {CUDA "coordinates --group 4 --arg u32[4]=9 --expect 'out=f64[4]=0 1 2 4' --json",
     1,
     {"\"wrong\":[{\"index\":3,\"expected\":\"4\",\"observed\":\"3\"}]"}},
    {CUDA "coordinates --group 4 --arg u32[4]=9 --expect '0=f64[4]=0 1 2 4' --rtol 0.25", 0, {""}},
    {CUDA "coordinates --group 4 --groups 2 --arg u32[7]=0",
     1,
     {"out of range", "launches.cu:6", "3 of group (1, 0, 0)"}},
    {TRANSFORM "--arg 'scale=1.5, table=i32[2]=2 4, then.shift=10 20, negates=true' --arg null "
               "--arg i32[2] --expect '2=i32[2]=-13 -26'",
     0,
     {"pass"}},
    {TRANSFORM "--arg 'false,2,1,0,i32[2]=5' --arg i32[1]=100 --arg i32[2] "
               "--expect '2=i32[2]=111 110' --expect 0.table=i32[2]=5",
     0,
     {"pass"}},
    {TRANSFORM "--arg 'then.shift[1]=7' --arg null --arg i32[2]", 1, {"null", "launches.cu:19"}},
    {CUDA "padded --group 4 --arg u8[32]", 0, {"pass"}},
    {CUDA "reverse --group 4 --shared 16 --arg i32[4]=1..4 --expect 0=i32[4]=4..1",
     0,
     {"16 bytes"}},
    {CUDA "reverse --group 4 --shared 12 --arg i32[4]", 1, {"out of range", "lanes      3\n"}},
    {CUDA "reaches --group 1 --arg 8191", 0, {"dynamic shared memory; give --shared"}},
    {CUDA "reaches --group 1 --arg 60000", 1, {"out of range"}},
    {CUDA "tickets --group 64 --arg u32[1]=0 --arg u32[64]",
     0,
     {"depends on the order of atomics"}},
    {CUDA "chain --group 1 --groups 40 --arg u32[40]=1 --arg u32[40] --arg u32[40]=0 "
          "--expect 1=u32[40]=1..40",
     0,
     {"12 schedules"}},
    {CUDA "chain_never_ready --group 1 --groups 2 --arg u32[2]=0", 1, {"(hang)", "launches.cu:59"}},
    {CUDA "race_between_blocks --group 1 --groups 2 --arg u32[1] --json",
     1,
     {"\"kind\":\"race\"", "launches.cu:63\"", "\"group_id\":[1,0,0]", "\"other\":{"}},
    {CUDA "lost_update --group 64 --arg u32[1]=0 --arg u32[1]=0",
     1,
     {"lost update", "total[0] is 2", "launches.cu:68"}},
    {CUDA "lost_update --group 32 --arg u32[1]=0 --arg u32[1]=0", 0, {"pass"}},
    {CUDA "last_writer_wins --group 1 --groups 3 --arg u32[1]", 1, {"changes with the schedule"}},
    {CUDA "look_back --group 1 --groups 64 --arg f32[64]~-1..1 --arg f32[64] --arg u64[64]=0",
     0,
     {"depends on the order of volatile accesses"}},
    {CUDA "ticket_too_early --group 1 --groups 2 --arg u32[2]=0 --arg u32[1]=0 --arg u32[1]=0 "
          "--trials 200",
     1,
     {"changes with the schedule: out[0] is 2"}},
    {LAST_BLOCK "0", 1, {"out[0] is 3, but 1 with stale reads", "no fence of enough scope"}},
    {LAST_BLOCK "1", 1, {"stale reads"}},
    {LAST_BLOCK "2", 0, {"depends on the order of atomics"}},
    {HAND_OVER "false", 1, {"out[0] is 42, but 0 with stale reads", "byte 4 of cells"}},
    {HAND_OVER "false --expect 1=u32[1]=42", 1, {"(wrong)", "It takes a stale read"}},
    {HAND_OVER "true", 0, {"pass"}},
    {PUBLISHES WORK_GROUP, 0, {"pass"}},
    {PUBLISHES SUB_GROUP, 1, {"out[0] is 42, but 0 with stale reads"}},
    {CUDA "rounds_and_races --group 1 --groups 9 --arg f32[1]=0 --arg u32[1]", 1, {"last[0] is"}},
    {CUDA "'reads_vector<4>' --group 1 --arg f32[4] --arg false", 1, {"any multiple of 4"}},
    {CUDA "'reads_vector<4>' --group 1 --arg f32[4] --arg true", 0, {"pass"}},
    {CUDA "'reads_vector<16>' --group 1 --arg f32[4] --arg false", 0, {"pass"}},
    {OPENCL "hand_over --group 1 --groups 2 --arg u32[3] --arg u32[1]=0 --arg 2", 0, {"pass"}},
    {OPENCL "hand_over --group 1 --groups 2 --arg u32[3] --arg u32[1]=0 --arg 1", 1, {"race"}},
    {OPENCL "outside_domain --group 1 --arg i32[3] --arg 3 --expect '0=i32[3]=3 2 8'", 0, {"pass"}},
    {OPENCL "outside_domain --group 1 --arg i32[3] --arg 2",
     1,
     {"not defined for those", "launches.cl:38"}},
    {OPENCL "counts_odd --group 4 --arg u32[4]", 0, {"lanes that stay apart"}},
    {CUDA "unset_result --group 4 --arg u32[4]", 1, {"unspecified", "launches.cu:77"}},
    {CUDA "slow --group 1 --arg u32[1] --arg 1000 --steps 500", 1, {"(hang)", "raise --steps"}},
    {CUDA "slow --group 1 --arg u32[1] --arg 0", 0, {"wrote to no buffer"}},
    {EXAMPLE "variance --group 64 --arg f32[64] --arg f32[1]",
     1,
     {"variance: race\n", "normalise.cu:13", "normalise.cu:17", "called from"}},
    {OPENCL "sums --group 32 --arg u32[32]=1 --arg u32[32]",
     0,
     {"depends on the width: out[0] is 32 at width 32 and 8 at width 8", "width 4\n"}},
    {OPENCL "two_subgroups --group 64 --arg u32[64] --arg u32[2]",
     1,
     {"out of range at widths 8 and 16\n", "assumes 32 lanes"}},
    {OPENCL "square --arg u32[4] --expect '0=u32[4]=0 0 1 1'", 0, {"groups of 2x2 need no run"}},
    {SHADER "--arg f32[2] --arg 3 --arg 2 --expect '0=f32[2]=6 8'", 0, {"pass"}},
    {SHADER "--group 3 --spec STEP=10 --arg f32[3] --arg scale=0.5 --expect '0=f32[3]=0 5 10'",
     0,
     {"pass"}},
};

START_TEST(kernels_get_their_verdicts) {
  const struct ran *ran = shell("lanewise check %s", checks[_i].arguments);
  assert_status(ran, checks[_i].status);
  for (size_t i = 0; i < LW_COUNT(checks->said) && checks[_i].said[i]; i++)
    assert_contains(ran->out, checks[_i].said[i]);
}

START_TEST(saved_buffers_serve_as_inputs_and_expectations) {
  assert_status(shell("lanewise check " OPENCL "reverse --group 6 --arg i32[2,3]=1..6 --save a/b"),
                0);
  assert_status(shell("grep -aq \"'shape': (2, 3)\" a/b/0.npy"), 0);
  assert_status(shell("lanewise check " OPENCL "reverse --group 6 --arg a/b/0.npy "
                      "--expect 0=i32[6]=1..6"),
                0);
  assert_status(shell("lanewise check " OPENCL "reverse --group 6 --arg a/b/0.npy "
                      "--expect 0=a/b/0.npy"),
                1);
  assert_status(shell("lanewise check " OPENCL "reverse --group 6 --arg i32[6] --save a/b/0.npy"),
                3);
}

START_TEST(a_scope_of_one_subgroup_is_tried_at_each_width) {
  write_file("k.comp", "#version 450\n#extension GL_KHR_memory_scope_semantics : require\n"
                       "#pragma use_vulkan_memory_model\nlayout(local_size_x = 16) in;\n"
                       "layout(binding = 0) subgroupcoherent buffer B { uint b[]; };\n"
                       "void main() { uint i = gl_LocalInvocationIndex; b[i] = 1;\n"
                       "  memoryBarrierBuffer(); barrier(); b[16 + i] = b[15 - i]; }\n");
  const struct ran *ran = shell("lanewise check k.comp --arg u32[32]");
  assert_status(ran, 1);
  assert_contains(ran->out, "race at width 8\n");
}

START_TEST(bad_usage_is_named) {
  static const char *const mistakes[][2] = {
      {CUDA "reaches --group 1,2 --arg 8191", "32768 bytes by default; give the size"},
      {OPENCL "reverse --arg i32[4]", "give the size of its work-group"},
      {OPENCL "reverse --group 4", "the kernel takes 1: data (i32[N])"},
      {OPENCL "reverse --group 64x32", "at most 1024 lanes"},
      {OPENCL "reverse --group 4 --groups 2x", "--groups takes a shape"},
      {OPENCL "reverse --group 4 --arg bad.npy", "bad.npy, for parameter 1 (data): byte 0"},
      {OPENCL "reverse --group 4 --arg i32[4] --expect 1=i32[4]=0", "names no buffer"},
      {OPENCL "reverse --group 4 --arg i32[4] --expect 0=i32[5]=0", "has 5 elements"},
      {OPENCL "reverse --group 4 --arg i32[4] --type i32", "need --is"},
      {CUDA "slow --group 1 --arg u32[1] --arg u32[1]", "no pointer"},
      {TRANSFORM "--arg scal=1 --arg null --arg null", "did you mean 'scale'"},
      {OPENCL "square --group 8 --arg u32[8]", "requires groups of 2x2"}};
  write_file("bad.npy", "1,2,3,4\n");
  for (size_t i = 0; i < LW_COUNT(mistakes); i++) {
    const struct ran *ran = shell("lanewise check --json %s", mistakes[i][0]);
    assert_status(ran, 2);
    assert_contains(ran->err, mistakes[i][1]);
    ck_assert_str_eq(ran->out, "");
  }
}

Suite *test_suite(void) {
  TCase *tests;
  Suite *suite = new_suite("check with no claim", 300, &tests);
  tcase_add_test(tests, bad_usage_is_named);
  tcase_add_test(tests, a_scope_of_one_subgroup_is_tried_at_each_width);
  tcase_add_test(tests, saved_buffers_serve_as_inputs_and_expectations);
  tcase_add_loop_test(tests, kernels_get_their_verdicts, 0, LW_COUNT(checks));
  return suite;
}
