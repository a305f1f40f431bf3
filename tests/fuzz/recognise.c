/* Known bugs are recognised by their cures, hide no other fault, and are joined only if they have
 * one cause. */
#include "devices/worker/inventory.h"
#include "devices/worker/log.h"
#include "fuzz/triage/hit.h"
#include "tests/support/cases.h"
#include "tests/support/drivers.h"
#include "tests/support/mock_devices.h"
#include "tests/support/test.h"

enum { MOST_CURES = 8 };

/* A bug's conditions and its cures. A cure that starts with '!' does not make it pass. */
struct sketch {
  char *conditions;
  char *cures[MOST_CURES];
  char *example;
  char *signature;
};

static struct lw_bug_record record_of(const struct sketch *sketch,
                                      struct lw_tried_cure cures[MOST_CURES]) {
  struct lw_bug_record record = {.established = true,
                                 .conditions = sketch->conditions,
                                 .cures = cures,
                                 .case_text = sketch->example,
                                 .signature = sketch->signature};
  for (char *const *cure = sketch->cures; *cure; cure++)
    cures[record.cure_count++] =
        (struct lw_tried_cure){*cure + (**cure == '!'), .passes = **cure != '!'};
  return record;
}

#define SUM "reduce by add on u64 where subgroup using sub_group_reduce_add"
#define BALLOT "ballot where subgroup using sub_group_ballot"
#define WIDE_SUM "in x : u64 = 0x300000007\nsum = reduce.add x\nobserve sum\n"
#define PADDING(n) "a" #n " = mul lane_id, 3\nb" #n " = xor a" #n ", 5\nobserve b" #n "\n"
#define MUCH_ELSE PADDING(1) PADDING(2) PADDING(3) PADDING(4) PADDING(5) PADDING(6)

static const struct sketch known[] = {
    {"large in " SUM, .cures = {"spell_non_uniform " SUM, "without_large", "precompute " SUM}},
    {"in " BALLOT, .cures = {"precompute " BALLOT}},
    {"short steps", .cures = {"inline", "full_subgroups"}},
    {"steps", .cures = {"precompute convert on i64,u64"}},
};

static const struct {
  const char *faults;
  const char *text;
  const char *signature; /* of the failure that is left, if it is new */
  size_t bug;
  bool doubtful;
} hits[] = {
    {"sum-high-half", "group 16\n" WIDE_SUM MUCH_ELSE, .bug = 0},
    {"ballot-low-bit", "group 16\nin x : u32 = 1..16\nm = ballot x\nobserve m\n", .bug = 1, true},
    /* The known fault comes first, in a slice that leaves the new one out. */
    {"sum-high-half any-negative",
     "group 16\n" WIDE_SUM MUCH_ELSE "in n : i32 = -1\nsome = any n\nobserve some\n",
     .signature = "wrong any i32"},
    {"sum-short-subgroup", "width 8\ngroup 11\nin x : u32 = 3\ny = reduce.add x\nobserve y\n",
     .signature = "wrong reduce.add u32"},
    /* The known bug's cure works, but this fault needs more than that bug does. */
    {"ballot-second-word", "width 64\ngroup 64\nin x : u32 = 1\ny = ballot x\nobserve y\n",
     .bug = 1, true},
    /* The bug's example needed a short subgroup only by chance. */
    {"crash-launch=lw_call",
     "width 8\ngroup 16\nin x : u32 = 1\ncall noinline {\n  y = reduce.add x\n  observe y\n}\n",
     .bug = 2, true},
    /* The last bug's only cure works, as it would for any fault before a conversion. */
    {"mistake=^:+", "group 8\nin x : u32 = 1..8\ny = xor x, 1\nz = u64(y)\nobserve z\n",
     .signature = "wrong xor u32"},
};

START_TEST(a_hit_belongs_to_the_bug_whose_cure_it_needs) {
  use_faulty_driver(INTEL_CPU, hits[_i].faults);
  struct lw_error error;
  struct lw_inventory *inventory = lw_alloc(1, sizeof *inventory);
  inventory->program = LW_BUILD_DIR "/lanewise";
  ck_assert_msg(lw_inventory_choose(inventory, "opencl", &error), "%s", error.text);
  struct lw_worker *worker = lw_worker_new(
      inventory->chosen[0], &(struct lw_worker_settings){.program = inventory->program});
  struct lw_case *c = case_of(hits[_i].text);
  struct lw_attempt attempt = {.c = c, .trials = 2};
  ck_assert_msg(lw_attempt_all(worker, &attempt, 1, &error), "%s", error.text);
  size_t count;
  struct lw_hit *hit = lw_find_hits(worker, &attempt, 1, &count);
  ck_assert_uint_eq(count, 1);

  struct lw_tried_cure cures[LW_COUNT(known)][MOST_CURES];
  struct lw_bug_record records[LW_COUNT(known)];
  for (size_t i = 0; i < LW_COUNT(known); i++)
    records[i] = record_of(&known[i], cures[i]);
  struct lw_recognition found = lw_recognise_hit(worker, hit, records, LW_COUNT(records));
  ck_assert_uint_le(found.compiles, 3);
  ck_assert_int_eq(found.result, hits[_i].signature ? LW_UNRECOGNISED : LW_RECOGNISED);
  if (hits[_i].signature)
    assert_contains(hit->mismatch.signature, hits[_i].signature);
  else
    ck_assert(found.bug == hits[_i].bug && found.doubtful == hits[_i].doubtful);
  lw_hits_free(hit, count);
  lw_attempt_free(&attempt);
  lw_case_free(c);
  lw_worker_free(worker);
  free(inventory);
}
END_TEST

/* These are what cured faults of NVIDIA's PTX compiler. */
#define TAKEN_AS_UNIFORM "opaque_after atomic", "compose atomic", "!optimise_1"
#define CLUSTERS_APART                                                                             \
  "barrier_after clustered_reduce", "store_after clustered_reduce", "compose clustered_reduce"
#define LOOP_MERGED "global atomic", "unroll", "compose atomic"
#define GLOBAL_ACCESSES "global gather,scatter,slm_gather,slm_scatter"
#define WIDENING "convert_by_word convert on i32,u32", "store_after convert on i32,u32"
#define EXAMPLE "lanewise 1\ngroup 2\nin x : i16 = 1 2\n"
#define ARITHMETIC(steps, ...)                                                                     \
  { "steps", {__VA_ARGS__}, .example = EXAMPLE steps "observe z\n" }
#define LOAD "shared t : u32[1] = 0\nz = gather t[0]\n"
#define ABORT(words, ...)                                                                          \
  { "aborts steps", {__VA_ARGS__}, .signature = "crash: " words }

static const struct {
  bool same;
  struct sketch one, other;
} pairs[] = {
    {true, {.conditions = "large in " SUM}, {.conditions = "negative in " SUM}},
    {true,
     {.conditions = "nan in folds by min,max on f16"},
     {.conditions = "nan in scan_inclusive by min on f16,f32 using subgroupInclusiveMin"}},
    {false, {.conditions = "large in " SUM}, {.conditions = "short in " SUM}},
    {true,
     {.conditions = "flow divergent in " BALLOT},
     {.conditions = "flow divergent subgroups in moves"}},
    {false, {.conditions = "flow divergent in " BALLOT}, {.conditions = "divergent in moves"}},
    {false, {.conditions = "nan in " SUM}, {.conditions = "minus_zero in " SUM}},
    {false,
     {.conditions = "in " SUM},
     {.conditions = "in reduce by add on f32 where subgroup using sub_group_reduce_add"}},
    {false,
     {.conditions = "compiling in built_ins using cl_khr_subgroup_ballot"},
     {.conditions = "compiling in folds on i8,u8"}},
    {true,
     {"steps", .cures = {"global atomic", TAKEN_AS_UNIFORM, "opaque_after moves where subgroup"}},
     {"steps", .cures = {"global atomic", GLOBAL_ACCESSES, TAKEN_AS_UNIFORM,
                         "!opaque_after moves where subgroup"}}},
    {true,
     {"steps", .cures = {"opaque_test", "unroll", "compose atomic"}},
     {"steps", .cures = {"opaque_test", "precompute votes"}}},
    {false,
     {"steps", .cures = {"opaque_test", "unroll", "compose atomic"}},
     {"steps", .cures = {LOOP_MERGED}}},
    {true,
     {"steps", .cures = {LOOP_MERGED, "!opaque_after atomic"}},
     {"steps", .cures = {LOOP_MERGED}}},
    {false,
     {"steps", .cures = {"global atomic", TAKEN_AS_UNIFORM}},
     {"steps", .cures = {LOOP_MERGED}}},
    {false,
     {"steps", .cures = {"global atomic", TAKEN_AS_UNIFORM}},
     {"steps", .cures = {"compose atomic", "!global atomic", "!optimise_1"}}},
    {true,
     {"steps", .cures = {"global atomic", CLUSTERS_APART, "!optimise_1"}},
     {"steps", .cures = {"unroll", CLUSTERS_APART, "optimise_1"}}},
    {true,
     {"steps", .cures = {"inline", "barrier_after atomic", "!global atomic"}},
     {"steps", .cures = {"inline", "global atomic", "prune exit"}}},
    /* An abort's words count only beside a cure. */
    {false, ABORT("no such block", "switch_as_ifs"), ABORT("no such block", "prune exit")},
    {true, ABORT("no such block", "prune exit"), ABORT("no such block", "unroll", "prune exit")},
    {true,
     ABORT("no such block", "prune built_ins,barrier where group"),
     {"aborts steps",
      {"precompute moves where group"},
      EXAMPLE "y = broadcast.group x, 0\n",
      "crash: no such block"}},
    {true, ABORT("LLVM ERROR Cannot select load", "opaque_after convert on f32"),
     ABORT("LLVM ERROR Cannot select store", "opaque_after convert on f32")},
    {false, ABORT("LLVM ERROR Cannot select load", "opaque_after convert on f32"),
     ABORT("LLVM ERROR Cannot select store", "prune exit")},
    {false, ABORT("no such block", "prune exit"), ABORT("no such value", "prune exit")},
    {true, ARITHMETIC(LOAD, "global gather", "opaque_after gather", "store_after gather"),
     ARITHMETIC(LOAD, "!global gather", "opaque_after gather", "store_after gather")},
    /* Cures that suit any fault of the arithmetic leave it to the examples. */
    {true, ARITHMETIC("y = sub 0, x\nz = i32(y)\n", "optimise_0"),
     ARITHMETIC("y = sub 0, x\nw = u16(y)\nz = u32(w)\n", "optimise_0")},
    {false, ARITHMETIC("y = min x, 3\nz = eq y, 3\n", "optimise_0"),
     ARITHMETIC("y = or x, 3\nz = eq y, 3\n", "optimise_0")},
    {false, ARITHMETIC("y = sub 0, x\nz = i32(y)\n", "precompute convert on i32,u32"),
     ARITHMETIC("y = and x, 3\nz = i32(y)\n", "precompute convert on i32,u32")},
    {false, ARITHMETIC("y = i32(x)\nz = shl y, 1\n", WIDENING),
     ARITHMETIC("y = u32(x)\nz = affine 0, y\n", WIDENING)},
    {true, ARITHMETIC("y = i32(x)\nz = shl y, 1\n", WIDENING),
     ARITHMETIC("w = not x\ny = u32(w)\nz = shl y, 2\n", WIDENING)},
    {false, ARITHMETIC("y = i32(x)\nz = shl y, 1\n", WIDENING),
     ARITHMETIC("y = i32(x)\nz = shl y, 1\nshared t : u32[1] = 0\nscatter t[0], 1\n", WIDENING,
                "global scatter")},
    {false,
     {"steps", {"barrier_after atomic"}, EXAMPLE "if true { barrier }\n", NULL},
     {"steps", {"barrier_after atomic"}, EXAMPLE "if true { exit }\n", NULL}},
    {false,
     {"steps", .cures = {"prune exit where uniform"}},
     {"steps", .cures = {"prune exit where divergent"}}},
    {true,
     {"steps", .cures = {"test_first", "unroll", "precompute votes"}},
     {"steps", .cures = {"test_first", "varying_bound", "precompute folds", "!precompute votes"}}},
    {true,
     {"steps", .cures = {"varying_test", "opaque_after arithmetic"}},
     {"steps", .cures = {"varying_test", GLOBAL_ACCESSES}}},
    {true,
     {"steps", .cures = {"inline", "global atomic"}},
     {"steps", .cures = {"inline", GLOBAL_ACCESSES}}},
    {false,
     {"steps", .cures = {"inline", "barrier_after atomic", "!split moves"}},
     {"steps", .cures = {"inline", "split moves"}}},
    {false, {.conditions = "in " SUM "; beyond B0123456789"}, {.conditions = "in " SUM}},
    {true, {.conditions = "in " SUM "; beyond B9876543210"}, {.conditions = "in " SUM}},
    {false, {.conditions = "in " SUM "; fingerprint 12"}, {.conditions = "in " SUM}},
    {false,
     {"steps", .cures = {"inline", "global atomic", "optimise_default"}},
     {"steps", .cures = {"inline", "barrier_after atomic", "!optimise_1"}}},
    {true,
     {"steps", .cures = {"inline", "global atomic", "optimise_default"}},
     {"steps", .cures = {"inline", "global atomic", "optimise_1"}}},
    {false,
     {"steps", .cures = {"inline", "optimise_1"}},
     {"steps", .cures = {"inline", "!optimise_1"}}},
    {false,
     {"steps", .cures = {"convert_by_word convert on i16,u16"}},
     {"steps", .cures = {"convert_by_word convert on i64,u64"}}},
    {false, {.conditions = "of a later version"}, {.conditions = "of a later version"}},
};

START_TEST(two_bugs_have_one_cause_if_their_needs_and_cures_agree) {
  struct lw_tried_cure cures[2][MOST_CURES];
  struct lw_bug_record one = record_of(&pairs[_i].one, cures[0]);
  struct lw_bug_record other = record_of(&pairs[_i].other, cures[1]);
  other.id = (struct lw_bug_id){"B0123456789"};
  ck_assert_int_eq(lw_same_cause(&one, &other), pairs[_i].same);
  ck_assert_int_eq(lw_same_cause(&other, &one), pairs[_i].same);
  other.component = "glslang";
  ck_assert(!lw_same_cause(&one, &other));
}
END_TEST

START_TEST(a_drivers_own_message_tells_an_abort_from_other_faults) {
  ck_assert(lw_aborts_with_message("Could not find it\nthe process died of signal 6 (Aborted)"));
  ck_assert(
      !lw_aborts_with_message("free(): invalid size\nthe process died of signal 6 (Aborted)"));
  ck_assert(
      !lw_aborts_with_message("error: x\nthe process died of signal 11 (Segmentation fault)"));
  struct lw_tried_cure cures[2][MOST_CURES];
  struct lw_bug_record one =
      record_of(&(struct sketch){"aborts steps", .cures = {"prune exit"}}, cures[0]);
  struct lw_bug_record other =
      record_of(&(struct sketch){"steps", .cures = {"prune exit"}}, cures[1]);
  one.signature = "crash: Could not find it";
  ck_assert(!lw_same_cause(&one, &other));
}
END_TEST

START_TEST(a_campaign_goes_round_a_bug_only_where_it_could_be_met) {
  struct lw_device device = mock_device(MOCK_FULL_OPENCL);
  struct lw_tried_cure cures[MOST_CURES];
  struct lw_bug_record bug = record_of(&known[0], cures);
  struct lw_case *wide = case_of("group 16\n" WIDE_SUM);
  struct lw_case *narrow = case_of("group 16\nin x : u32 = 1\ny = reduce.add x\nobserve y\n");
  struct lw_case *cured = lw_avoiding(&device, wide, &bug);
  ck_assert(lw_may_meet(&device, wide, &bug) && cured && !lw_may_meet(&device, cured, &bug));
  ck_assert(!lw_may_meet(&device, narrow, &bug) && !lw_avoiding(&device, narrow, &bug));
  lw_case_free(cured);
  lw_case_free(narrow);
  lw_case_free(wide);
}
END_TEST

Suite *test_suite(void) {
  require_driver(INTEL_CPU);
  TCase *tests;
  Suite *suite = new_suite("recognise", 120, &tests);
  tcase_add_loop_test(tests, a_hit_belongs_to_the_bug_whose_cure_it_needs, 0, LW_COUNT(hits));
  tcase_add_loop_test(tests, two_bugs_have_one_cause_if_their_needs_and_cures_agree, 0,
                      LW_COUNT(pairs));
  tcase_add_test(tests, a_drivers_own_message_tells_an_abort_from_other_faults);
  tcase_add_test(tests, a_campaign_goes_round_a_bug_only_where_it_could_be_met);
  return suite;
}
