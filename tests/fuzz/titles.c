/* The title of a bug that takes several steps says no more than its cures show. */
#include "fuzz/triage/title.h"
#include "tests/support/cases.h"
#include "tests/support/mock_devices.h"
#include "tests/support/test.h"

enum { MOST_CURES = 3 };

#define START                                                                                      \
  "group 8\nin x : i16 = 1..8\nin odd : bool = true false ...\nuniform never : bool = false\n"
#define SHUFFLED START "y = sub 0, x\nz = shuffle y, 1\nw = i32(z)\nobserve w\n"

static const struct {
  const char *text;
  enum lw_kind kind;
  size_t blamed;
  char *cures[MOST_CURES];
  const char *title;
} bugs[] = {
    {SHUFFLED,
     LW_KIND_WRONG,
     1,
     {"opaque_after sub on i16,u16", "optimise_0"},
     "a result that depends on sub_group_shuffle is wrong when the result of a subtraction on i16 "
     "is used directly"},
    {SHUFFLED, LW_KIND_WRONG, 2, {"optimise_0"}, "a result is wrong when it is optimised"},
    {SHUFFLED,
     LW_KIND_CRASH,
     1,
     {"barrier_after moves"},
     "a kernel crashes unless a subgroup barrier follows sub_group_shuffle"},
    {START "if never { exit }\nbarrier\nif odd { observe x }\n",
     LW_KIND_WRONG,
     4,
     {"prune exit where uniform"},
     "control flow is wrong with a uniform return in a block that no lane enters"},
    {START "if odd { if never { exit } }\nbarrier\n",
     LW_KIND_WRONG,
     0,
     {"prune exit where divergent"},
     "control flow is wrong with a divergent return in a block that no lane enters"},
    {START "for i < 2 { if never { barrier } }\nobserve x\n",
     LW_KIND_WRONG,
     5,
     {"prune barrier", "unroll"},
     "a result is wrong with barrier in a block that no lane enters and with a loop"},
    {START "if odd { barrier.subgroup }\nobserve x\n",
     LW_KIND_WRONG,
     3,
     {0},
     "a result is wrong in a kernel with barrier.subgroup"},
};

START_TEST(a_title_names_what_the_best_cures_change) {
  struct lw_device device = mock_device(MOCK_FULL_OPENCL);
  struct lw_case *c = case_of(bugs[_i].text);
  struct lw_failure failure = {
      c, .symptom = {bugs[_i].kind, .blamed = bugs[_i].blamed, .op = c->steps[bugs[_i].blamed].op}};
  failure.symptom.of_flow = lw_ops[failure.symptom.op].family == LW_FAMILY_CONTROL;
  struct lw_cure passing[MOST_CURES];
  struct lw_tried_cure tried[MOST_CURES];
  struct lw_bug_record record = {.cures = tried};
  for (char *const *cure = bugs[_i].cures; *cure; cure++) {
    ck_assert(lw_parse_cure(*cure, &passing[record.cure_count]));
    tried[record.cure_count++] = (struct lw_tried_cure){*cure, .passes = true};
  }
  struct lw_diagnosis diagnosis = {&device, &failure, .needs.site = LW_IN_STEPS, .passing = passing,
                                   .passing_count = record.cure_count};
  lw_pick_telling_cures(&record, &diagnosis.needs, &diagnosis.telling);
  char *title = lw_title_of(&diagnosis);
  ck_assert_str_eq(title, bugs[_i].title);
  free(title);
  lw_case_free(c);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests;
  Suite *suite = new_suite("titles", 30, &tests);
  tcase_add_loop_test(tests, a_title_names_what_the_best_cures_change, 0, LW_COUNT(bugs));
  return suite;
}
