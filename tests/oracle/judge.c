/* What a verdict says: whom it blames and why, and how it treats a device's lane report. */
#include "oracle/judge.h"
#include "oracle/rest.h"
#include "sim/case/instrument.h"
#include "sim/case/text.h"
#include "tests/support/cases.h"
#include "tests/support/test.h"

#include <time.h>

enum { NOTHING = -1 }; /* the lane stores nothing */

/* A case and one trial of what a device left. */
struct bench {
  struct lw_launched launched;
  struct lw_verdict verdict;
};

static struct bench set_up(enum lw_dialect_id dialect, const char *body) {
  struct lw_case *c = case_of(body);
  struct lw_layout *layout = lw_layout_new(c, &lw_dialects[dialect]);
  void *in = lw_alloc(layout->in_stride, 1);
  void *out = lw_alloc(layout->out_stride, 1);
  lw_place_inputs(c, layout, in, 1);
  lw_prepare_outputs(c, layout, in, out, 1);
  return (struct bench){.launched = {c, &lw_dialects[dialect], layout, NULL, in, out, 1}};
}

static void put(struct bench *bench, struct lw_region region, const int64_t *values, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (values[i] != NOTHING)
      lw_store((void *)bench->launched.out, region, i, values[i]);
}

/* The slot of the case's `which`th observe. */
static struct lw_region slot(const struct bench *bench, unsigned which) {
  const struct lw_region *region = bench->launched.layout->slot;
  while (!region->count || which-- > 0)
    region++;
  return *region;
}

#define PUT(bench, region, ...)                                                                    \
  put(bench, region, (const int64_t[]){__VA_ARGS__}, LW_COUNT(((const int64_t[]){__VA_ARGS__})))

static const struct lw_verdict *judge(struct bench *bench, enum lw_ruling ruling) {
  lw_verdict_free(&bench->verdict);
  lw_judge(&bench->launched, &bench->verdict);
  ck_assert_msg(bench->verdict.ruling == ruling, "%s: %s%s", lw_ruling_name(bench->verdict.ruling),
                bench->verdict.difference.reason, bench->verdict.problem.text);
  return &bench->verdict;
}

static void tear_down(struct bench *bench) {
  lw_verdict_free(&bench->verdict);
  lw_layout_free((struct lw_layout *)bench->launched.layout);
  lw_case_free((struct lw_case *)bench->launched.c);
  free((void *)bench->launched.in);
  free((void *)bench->launched.out);
}

/* Lane 2 is inactive. x is 5, 0x80000007, 300 and 4000; w is x with its high half set. */
static const struct {
  const char *steps;
  int64_t observed[4];
  const char *op;
  const char *reason;
} faults[] = {
    {"y = reduce.add x",
     {5, 5, NOTHING, 5},
     "reduce",
     "lane 0 holds 5, expected 2147487660: it is the lane's own value"},
    {"y = reduce.add x",
     {0x800010d8, 0, NOTHING, 0},
     "reduce",
     "what counting inactive lane 2 would give"},
    {"y = reduce.add x", {4005, 0, NOTHING, 0}, "reduce", "leaving out active lane 1 would"},
    {"t = min x, 1; y = reduce.add t",
     {2, 0, NOTHING, 0},
     "reduce",
     "leaving out one of the active lanes 1, 3 would"},
    {"y = reduce.max x", {4000, 4000, NOTHING, 4000}, "reduce", "it was compared as signed"},
    {"y = scan_exclusive.add x",
     {0, 0x8000000c, NOTHING, 0},
     "scan_exclusive",
     "what scan_inclusive would give"},
    {"y = shuffle w, 3", {4000, 4000, NOTHING, 4000}, "shuffle", "the high half was lost"},
    {"y = shuffle x, 3", {300, 4000, NOTHING, 4000}, "shuffle", "the value of inactive lane 2"},
    {"t = shuffle x, 3; y = add t, 1", {1, 1, NOTHING, 1}, "shuffle", "expected 4001"},
    {"y = add x, 1", {7, 1, NOTHING, 1}, "add", "lane 0 holds 7, expected 6"},
    {"y = shuffle u8(x), 0", {165, 165, NOTHING, 165}, "shuffle", "lane 0 holds 165, expected 5"},
    {"y = shuffle x, 0", {5, 5, 5, 5}, "if", "lane 2 holds 5, but must not have run this step"},
    {"y = shuffle x, 0", {5, NOTHING, NOTHING, 5}, "if", "lane 1 stored nothing"},
    {"y = atomic.add s[0], 1", {0, 1, NOTHING, 1}, "atomic", "as if an update was lost"},
    {"y = atomic.add s[0], 1",
     {0, 1, NOTHING, 9},
     "atomic",
     "lane 3 read 9, which the cell cannot have held"},
};

START_TEST(a_fault_is_blamed_and_explained) {
  char *body = lw_format("group 4\nshared s : u32[1] = 0\nin on : bool = 1 1 0 1\n"
                         "in x : u32 = 5 0x80000007 300 4000\n"
                         "in w : u64 = 0x100000005 0x180000007 0x10000012c 0x100000fa0\n"
                         "if on { %s; observe y }\n",
                         faults[_i].steps);
  struct bench bench = set_up(LW_CUDA, body);
  put(&bench, slot(&bench, 0), faults[_i].observed, 4);
  const struct lw_difference *difference = &judge(&bench, LW_ILLEGAL)->difference;
  assert_contains(difference->reason, faults[_i].reason);
  ck_assert_str_eq(lw_ops[difference->op].name, faults[_i].op);
  ck_assert_int_eq(difference->mask, LW_MASK_HOLED);
  ck_assert_int_eq(bench.launched.c->steps[difference->expected.step].op, LW_OP_OBSERVE);
  tear_down(&bench);
  free(body);
}

START_TEST(the_first_wrong_step_is_named_with_its_lanes) {
  struct bench bench =
      set_up(LW_CUDA, "group 3\nin x : u32 = 1 2 3\na = reduce.add x; observe a\n"
                      "b = scan_inclusive.add a; observe b\nd = reduce.max b; observe d\n"
                      "unseen = reduce.min d\n");
  PUT(&bench, slot(&bench, 0), 6, 6, 6);
  PUT(&bench, slot(&bench, 1), 6, 13, 18);
  PUT(&bench, slot(&bench, 2), 0, 0, 0);
  const struct lw_verdict *verdict = judge(&bench, LW_ILLEGAL);
  ck_assert_uint_eq(verdict->difference.blamed, 2);
  ck_assert_mem_eq(verdict->difference.wrong, ((bool[]){false, true, false}), 3);
  ck_assert_uint_eq(verdict->lane_results, 9);
  tear_down(&bench);
}

START_TEST(the_rest_is_judged_without_what_a_wrong_step_feeds) {
  struct bench bench =
      set_up(LW_CUDA, "group 2\nin x : u32 = 1 2\na = reduce.add x; observe a\n"
                      "b = reduce.max a; observe b\nd = reduce.min x; observe d\n");
  PUT(&bench, slot(&bench, 0), 4, 4);
  PUT(&bench, slot(&bench, 1), 4, 4);
  PUT(&bench, slot(&bench, 2), 1, 1);
  size_t blamed = judge(&bench, LW_ILLEGAL)->difference.blamed;
  ck_assert(lw_rest_is_legal(&bench.launched, blamed));
  PUT(&bench, slot(&bench, 2), 1, 2);
  ck_assert(!lw_rest_is_legal(&bench.launched, blamed));
  tear_down(&bench);
}
END_TEST

START_TEST(stores_that_no_lane_should_make_are_seen) {
  struct bench bench = set_up(LW_CUDA, "group 2\nglobal g : u8[16] = 0\nin p : bool = 0\n"
                                       "if p { observe p; scatter g[15], 1 }\n");
  judge(&bench, LW_LEGAL);
  lw_store((void *)bench.launched.out, bench.launched.layout->memory[1], 16, 1);
  assert_contains(judge(&bench, LW_ILLEGAL)->difference.reason, "just outside g");
  PUT(&bench, slot(&bench, 0), NOTHING, 0);
  assert_contains(judge(&bench, LW_ILLEGAL)->difference.reason, "lane 1 holds false, but must not");
  tear_down(&bench);
}

START_TEST(later_undefined_behaviour_voids_an_earlier_mismatch) {
  struct bench bench =
      set_up(LW_CUDA, "shared s : u32[1]\nin x : u32 = 1\nobserve x\nscatter s[x], x\n");
  PUT(&bench, slot(&bench, 0), 7);
  ck_assert_int_eq(judge(&bench, LW_UNDEFINED)->problem.hazard, LW_HAZARD_OUT_OF_RANGE);
  tear_down(&bench);
}

START_TEST(the_reported_mapping_is_checked_and_followed) {
  struct bench bench =
      set_up(LW_OPENCL, "group 4\nin x : u32 = 1 2 4 8\ny = reduce.add x; observe y\n");
  struct lw_region report = bench.launched.layout->report;
  assert_contains(judge(&bench, LW_ILLEGAL)->difference.reason, "reported nothing");
  PUT(&bench, report, 0, 1, 0, 1, 0, 0, 1, 1, 2, 2, 2, 2);
  PUT(&bench, slot(&bench, 0), 5, 10, 5, 10);
  ck_assert_str_eq(judge(&bench, LW_LEGAL)->uneven.text, "");
  PUT(&bench, report, 0, 1, 1, 1, 0, 0, 1, 2, 4, 4, 4, 4);
  PUT(&bench, slot(&bench, 0), 1, 14, 14, 14);
  assert_contains(judge(&bench, LW_LEGAL)->uneven.text, "subgroup 0 of 2 has 1 lanes");
  PUT(&bench, report, 0, 1, 1, 1, 0, 0, 1, 1);
  ck_assert_int_eq(judge(&bench, LW_ILLEGAL)->difference.op, LW_OP_SUBGROUP_ID);
  tear_down(&bench);
}

START_TEST(a_split_is_unportable_only_if_the_ballot_reports_it) {
  struct bench bench =
      set_up(LW_OPENCL, "group 3\nin p : bool = 1\nin x : u32 = 1 2 4\n"
                        "if p { m = ballot true; observe m; y = reduce.add x; observe y }\n");
  PUT(&bench, bench.launched.layout->report, 0, 0, 0, 0, 1, 2, 4, 4, 4);
  PUT(&bench, slot(&bench, 0), 7, 7, 7, 0, 0, 0);
  PUT(&bench, slot(&bench, 1), 5, 2, 5);
  ck_assert(judge(&bench, LW_ILLEGAL)->difference.assumes_convergence);
  PUT(&bench, slot(&bench, 0), 5, 2, 5);
  judge(&bench, LW_UNPORTABLE);
  PUT(&bench, slot(&bench, 0), 5, 2, 4);
  judge(&bench, LW_ILLEGAL);
  tear_down(&bench);
}

/* Lanes 0 and 1 leave in turn 0, and lane 2 in turn 1. Lane 3 never comes. */
#define LEAVING(steps)                                                                             \
  "group 4\nin turn : u32 = 0 0 1 2\nin x : u32 = 1 2 4 8\nm = ballot true\n"                      \
  "for i < 2 { now = eq turn, i; if now { m = ballot true; " steps " break } }\n"

START_TEST(a_merge_must_fit_the_reports_of_every_turn) {
  enum { N = NOTHING };
  struct bench bench = set_up(LW_OPENCL, LEAVING("observe m; y = reduce.add x; observe y;"));
  PUT(&bench, bench.launched.layout->report, 0, 0, 0, 0, 0, 1, 2, 3, 4, 4, 4, 4);
  PUT(&bench, slot(&bench, 0), 7, 7, N, N, 0, 0, N, N, N, N, 7, N, N, N, 0, N);
  PUT(&bench, slot(&bench, 1), 7, 7, N, N, N, N, 7, N);
  assert_contains(judge(&bench, LW_UNPORTABLE)->difference.reason, "different turns");
  bench.launched.dialect = lw_dialects[LW_VULKAN].reconverging;
  judge(&bench, LW_ILLEGAL);
  bench.launched.dialect = &lw_dialects[LW_OPENCL];
  PUT(&bench, slot(&bench, 1), 3, 3);
  ck_assert_str_eq(judge(&bench, LW_ILLEGAL)->difference.reason, "lane 0 holds 3, expected 7");
  PUT(&bench, slot(&bench, 1), 7, 7);
  PUT(&bench, slot(&bench, 0), 7, 7, N, N, 0, 0, N, N, N, N, 4);
  ck_assert_int_eq(judge(&bench, LW_ILLEGAL)->difference.op, LW_OP_BALLOT);
  PUT(&bench, slot(&bench, 0), 15, 15, N, N, 0, 0, N, N, N, N, 15);
  ck_assert_int_eq(judge(&bench, LW_ILLEGAL)->difference.op, LW_OP_BALLOT);
  tear_down(&bench);
}

/* Lane 3 does not take the branch. */
START_TEST(an_activemask_may_hold_any_of_the_lanes_that_come) {
  enum { N = NOTHING };
  struct bench bench = set_up(LW_CUDA, "group 4\nin p : bool = 1 1 1 0\nin x : u32 = 1 2 4 8\n"
                                       "if p { m = activemask; observe m\n"
                                       "y = reduce.add x; observe y; b = ballot true; observe b }\n"
                                       "z = reduce.add x; observe z\n");
  PUT(&bench, slot(&bench, 0), 5, 2, 5, N, 0, 0, 0);
  PUT(&bench, slot(&bench, 1), 5, 2, 5);
  PUT(&bench, slot(&bench, 2), 5, 2, 5, N, 0, 0, 0);
  PUT(&bench, slot(&bench, 3), 15, 15, 15, 15);
  judge(&bench, LW_LEGAL);
  PUT(&bench, slot(&bench, 2), 1, 2, 4);
  ck_assert_int_eq(judge(&bench, LW_ILLEGAL)->difference.op, LW_OP_BALLOT);
  PUT(&bench, slot(&bench, 1), 7, 7, 7);
  ck_assert_int_eq(judge(&bench, LW_ILLEGAL)->difference.op, LW_OP_REDUCE);
  ck_assert(!bench.verdict.difference.assumes_convergence);
  static const int64_t forbidden[][3] = {{15, 15, 15}, {2, 1, 4}, {7, 3, 7}, {0, 6, 6}};
  for (size_t i = 0; i < LW_COUNT(forbidden); i++) {
    put(&bench, slot(&bench, 0), forbidden[i], 3);
    ck_assert_int_eq(judge(&bench, LW_ILLEGAL)->difference.op, LW_OP_ACTIVEMASK);
  }
  tear_down(&bench);
}

/* Lane 0 runs turn 0 alone, and turn 1 with lane 1's turn 0. */
START_TEST(an_activemask_may_hold_lanes_of_other_turns) {
  struct bench bench = set_up(LW_CUDA, "group 2\nin x : u32 = 10 20\nfor i < 2 { m = activemask\n"
                                       "observe m; t = add x, i; y = reduce.add t; observe y }\n");
  PUT(&bench, slot(&bench, 0), 1, 3, 0, 0, 3, 2, 0, 0);
  PUT(&bench, slot(&bench, 1), 10, 31, 31, 21);
  judge(&bench, LW_LEGAL);
  PUT(&bench, slot(&bench, 1), 10, 30);
  judge(&bench, LW_ILLEGAL);
  tear_down(&bench);
}

START_TEST(a_ballot_before_a_break_may_be_observed_after_the_loop) {
  struct bench bench = set_up(LW_OPENCL, LEAVING("") "observe m; n = ballot_count m; observe n\n");
  PUT(&bench, bench.launched.layout->report, 0, 0, 0, 0, 0, 1, 2, 3, 4, 4, 4, 4);
  PUT(&bench, slot(&bench, 0), 7, 7, 7, 15, 0, 0, 0, 0);
  PUT(&bench, slot(&bench, 1), 3, 3, 3, 4);
  ck_assert_int_eq(judge(&bench, LW_UNPORTABLE)->difference.op, LW_OP_BALLOT);
  PUT(&bench, slot(&bench, 1), 2, 2, 1);
  ck_assert_int_eq(judge(&bench, LW_ILLEGAL)->difference.op, LW_OP_BALLOT_COUNT);
  PUT(&bench, slot(&bench, 0), 15, 15, 15);
  PUT(&bench, slot(&bench, 1), 4, 4, 4);
  ck_assert_int_eq(judge(&bench, LW_ILLEGAL)->difference.op, LW_OP_BALLOT);
  tear_down(&bench);
}

/* Vulkan's three promises, of a branch that whole subgroups take and of one that lanes do. */
START_TEST(a_split_is_wrong_just_where_the_device_promises_none) {
  const struct lw_dialect *usual = &lw_dialects[LW_VULKAN];
  const struct lw_dialect *dialects[] = {usual->splitting, usual, usual->reconverging};
  bool by_lane = _i % 2;
  char *body = lw_format("group 2\nn = %s\np = lt n, 2\nif p { m = ballot true; observe m }\n",
                         by_lane ? "lane_id" : "subgroup_id");
  struct bench bench = set_up(LW_VULKAN, body);
  bench.launched.dialect = dialects[_i / 2];
  PUT(&bench, bench.launched.layout->report, 0, 0, 0, 1, 4, 4);
  PUT(&bench, slot(&bench, 0), 1, 2, 0, 0);
  judge(&bench, _i / 2 <= by_lane ? LW_UNPORTABLE : LW_ILLEGAL);
  tear_down(&bench);
  free(body);
}

/* The CPU time to judge `turns` * 1,024 increments of one cell, which ran in the reverse order. */
static double seconds_for_atomics(unsigned turns) {
  char *body = lw_format(
      "group 1024\nshared s : u32[1] = 0\nfor i < %u { y = atomic.add s[0], 1; observe y }\n",
      turns);
  struct bench bench = set_up(LW_CUDA, body);
  struct lw_region region = slot(&bench, 0);
  for (size_t i = 0; i < region.count; i++)
    lw_store((void *)bench.launched.out, region, i, region.count - 1 - i);
  clock_t start = clock();
  judge(&bench, LW_LEGAL);
  double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
  tear_down(&bench);
  free(body);
  return seconds;
}

/* Linear time gives a ratio of 64, and quadratic time 4,096. */
START_TEST(atomics_are_judged_in_linear_time) {
  ck_assert_double_lt(seconds_for_atomics(256), 800 * seconds_for_atomics(4));
}

/* Lane 0 comes first at the first cell and last at the second. Old values are listed by component.
 */
START_TEST(a_vector_is_atomic_only_in_each_component) {
  struct bench bench =
      set_up(LW_CUDA, "group 2\nglobal pair : u8[2] = 255 5\nin x : u8x2 = 1 2 10 20\n"
                      "old = atomic.add pair[0], x\nobserve old\n");
  PUT(&bench, slot(&bench, 0), 255, 0, 25, 5);
  PUT(&bench, bench.launched.layout->memory[1], 2, 35);
  judge(&bench, LW_LEGAL);
  PUT(&bench, bench.launched.layout->memory[1], 2, 36);
  assert_contains(judge(&bench, LW_ILLEGAL)->difference.reason, "pair[1] holds 36, expected 35");
  PUT(&bench, slot(&bench, 0), 255, 0, 5, 5);
  const struct lw_difference *lost = &judge(&bench, LW_ILLEGAL)->difference;
  assert_contains(lost->reason, "no order explains the 2 atomics on pair[1]");
  const uint64_t in_order[] = {255, 0, 5, 15};
  ck_assert_mem_eq(lost->expected.bits, in_order, sizeof in_order);
  tear_down(&bench);
}

START_TEST(a_vector_atomic_must_be_aligned) {
  struct bench bench =
      set_up(LW_CUDA, "global a : f16[4] = 0\nin x : f16x2 = 1\natomic.add a[1], x\n");
  assert_contains(judge(&bench, LW_UNDEFINED)->problem.text, "index 1 is not a multiple of 2");
  tear_down(&bench);
}

#define TILES "group 2; shared tile : u32[2] = 10 20; global at : u32[3] = 0 1 0\n"

/* Three positions on two lanes take two turns, which the verdict does not mention. */
START_TEST(a_tile_operation_is_judged_and_blamed_as_one_step) {
  struct bench bench = set_up(LW_GLUON, TILES "global x : u32[3] = 1 2 4; y = copy 1\n"
                                              "old = tile_atomic.add tile[at], x; observe tile");
  lw_ref old = lw_find_variable(bench.launched.c, "old");
  PUT(&bench, slot(&bench, 0), 10, 20, 11);
  PUT(&bench, bench.launched.layout->memory[old], 10, 20, 11);
  PUT(&bench, slot(&bench, 1), 15, 22);
  judge(&bench, LW_LEGAL);

  PUT(&bench, slot(&bench, 1), 15, 23);
  const struct lw_difference *difference = &judge(&bench, LW_ILLEGAL)->difference;
  ck_assert(difference->op == LW_OP_TILE_ATOMIC && difference->blamed == 1);
  ck_assert_uint_eq(difference->expected.step, 2);

  PUT(&bench, slot(&bench, 0), 10, 21, 11);
  difference = &judge(&bench, LW_ILLEGAL)->difference;
  ck_assert(difference->op == LW_OP_TILE_ATOMIC && difference->blamed == 1);
  ck_assert(difference->expected.step == 1 && difference->expected.variable == old);
  tear_down(&bench);
}
END_TEST

/* Cell 1 may be left with 7 or 8, and the gather must then agree with it. */
START_TEST(a_tile_gather_is_held_to_the_value_that_won) {
  struct lw_case *written = case_of(TILES "global one : u32[1] = 1; global x : u32[2] = 7 8\n"
                                          "tile_scatter tile[one], x; got = tile_gather tile[one]");
  struct lw_case *c = lw_observe_choices(written, &lw_dialects[LW_GLUON], &(struct lw_error){0});
  char *text = lw_case_text(c);
  struct bench bench = set_up(LW_GLUON, strchr(text, '\n') + 1);
  struct lw_region got = bench.launched.layout->memory[lw_find_variable(c, "got")];
  PUT(&bench, slot(&bench, 0), 10, 7);
  PUT(&bench, got, 7);
  judge(&bench, LW_LEGAL);
  PUT(&bench, got, 8);
  ck_assert_int_eq(judge(&bench, LW_ILLEGAL)->difference.op, LW_OP_TILE_GATHER);
  tear_down(&bench);
  free(text);
  lw_case_free(c);
  lw_case_free(written);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests;
  Suite *suite = new_suite("judge", 60, &tests);
  tcase_add_loop_test(tests, a_fault_is_blamed_and_explained, 0, LW_COUNT(faults));
  tcase_add_test(tests, the_first_wrong_step_is_named_with_its_lanes);
  tcase_add_test(tests, the_rest_is_judged_without_what_a_wrong_step_feeds);
  tcase_add_test(tests, stores_that_no_lane_should_make_are_seen);
  tcase_add_test(tests, later_undefined_behaviour_voids_an_earlier_mismatch);
  tcase_add_test(tests, the_reported_mapping_is_checked_and_followed);
  tcase_add_test(tests, a_split_is_unportable_only_if_the_ballot_reports_it);
  tcase_add_test(tests, a_merge_must_fit_the_reports_of_every_turn);
  tcase_add_test(tests, an_activemask_may_hold_any_of_the_lanes_that_come);
  tcase_add_test(tests, an_activemask_may_hold_lanes_of_other_turns);
  tcase_add_test(tests, a_ballot_before_a_break_may_be_observed_after_the_loop);
  tcase_add_loop_test(tests, a_split_is_wrong_just_where_the_device_promises_none, 0, 6);
  tcase_add_test(tests, atomics_are_judged_in_linear_time);
  tcase_add_test(tests, a_vector_is_atomic_only_in_each_component);
  tcase_add_test(tests, a_vector_atomic_must_be_aligned);
  tcase_add_test(tests, a_tile_operation_is_judged_and_blamed_as_one_step);
  tcase_add_test(tests, a_tile_gather_is_held_to_the_value_that_won);
  return suite;
}
