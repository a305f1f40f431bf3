/* What is left of a kernel without its wrong step, and the slice that has only that step. */
#include "fuzz/campaign/remainder.h"
#include "fuzz/reduce/edit.h"
#include "sim/case/text.h"
#include "tests/support/test.h"

#define HEAD "lanewise 1\ndialect opencl\ngroup 8\nin x : u32 = 1..8\n"

/* The first step of each is the wrong one. */
static const struct {
  const char *steps;
  const char *left;
} kernels[] = {
    {"a = reduce.add x\nobserve a\nb = reduce.min x\nobserve b\n", "b = reduce.min x\nobserve b\n"},
    {"a = reduce.add x\nb = scan_inclusive.add x\nc = reduce.max a\nd = shuffle x, 1\n"
     "observe b\nobserve c\nobserve d\n",
     "d = shuffle x, 1\nobserve d\n"},
    {"a = reduce.add x\nb = reduce.min a\nobserve b\n", NULL},
    {"a = any x\nif a {\nb = reduce.min x\nobserve b\n}\n", NULL},
    {"a = lanemask_lt\nobserve a\nb = reduce.min x\nobserve b\n", "b = reduce.min x\nobserve b\n"},
};

static struct lw_case *parse(const char *steps) {
  struct lw_error error;
  char *text = lw_format(HEAD "%s", steps);
  struct lw_case *c = lw_parse_case(text, strlen(text), &error);
  ck_assert_msg(c, "%s", error.text);
  free(text);
  return c;
}

START_TEST(like_steps_go_with_all_that_they_feed) {
  struct lw_case *c = parse(kernels[_i].steps);
  ck_assert_ptr_null(lw_remainder(&(struct lw_attempt){c, .verdict.ruling = LW_LEGAL}));
  ck_assert_ptr_null(
      lw_remainder(&(struct lw_attempt){c, .verdict.ruling = LW_ILLEGAL, .rest_is_legal = true}));
  struct lw_case *left = lw_remainder(&(struct lw_attempt){c, .verdict.ruling = LW_ILLEGAL});
  ck_assert_int_eq(!left, !kernels[_i].left);
  if (left) {
    struct lw_case *wanted = parse(kernels[_i].left);
    char *texts[] = {lw_case_text(left), lw_case_text(wanted)};
    ck_assert_str_eq(texts[0], texts[1]);
    ck_assert_uint_eq(left->variable_count, c->variable_count);
    free(texts[0]);
    free(texts[1]);
    lw_case_free(wanted);
  }
  lw_case_free(left);
  lw_case_free(c);
}
END_TEST

START_TEST(a_slice_has_only_the_arrays_that_matter) {
  struct lw_case *c = parse("global kept : u32[1] = 0\nglobal table : u32[1] = 0\n"
                            "global other : u32[1] = 0\n"
                            "scatter table[0], 5\nbarrier\ny = gather table[0]\n"
                            "a = atomic.add kept[0], y\nobserve a\natomic.max kept[0], x\n"
                            "b = atomic.min other[0], x\nobserve b\n");
  struct lw_case *slice = lw_sliced(c, 4, lw_find_variable(c, "kept"));
  ck_assert(lw_validate(slice, &(struct lw_error){0}));
  ck_assert_uint_eq(slice->step_count, 6);
  ck_assert_int_eq(slice->steps[5].fn, LW_FN_MAX);
  lw_case_free(slice);
  lw_case_free(c);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests;
  Suite *suite = new_suite("remainder", 10, &tests);
  tcase_add_loop_test(tests, like_steps_go_with_all_that_they_feed, 0, LW_COUNT(kernels));
  tcase_add_test(tests, a_slice_has_only_the_arrays_that_matter);
  return suite;
}
