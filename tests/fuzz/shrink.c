/* What the reducer's passes offer, and which conditions it may not gain. The linker sends the
 * passes' offers here, so no device is needed. */
#include "fuzz/reduce/conditions.h"
#include "fuzz/reduce/passes.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/reduce/root.h"
#include "sim/case/text.h"
#include "tests/support/cases.h"
#include "tests/support/mock_devices.h"
#include "tests/support/test.h"

static FILE *offers;

void record_offer(const struct lw_round *round, struct lw_case *c) __asm__("__wrap_lw_offer");
bool never_over(const struct lw_round *round) __asm__("__wrap_lw_round_is_over");

void record_offer(const struct lw_round *round, struct lw_case *c) {
  (void)round;
  if (c && lw_validate(c, &(struct lw_error){0})) {
    lw_drop_unused(c);
    char *text = lw_case_text(c);
    fprintf(offers, "%s.", text);
    free(text);
  }
  lw_case_free(c);
}

bool never_over(const struct lw_round *round) { return !round; }

/* A failure in which the last step sees a wrong value. */
static struct lw_failure failure_of(const struct lw_device *device, const char *text,
                                    enum lw_kind kind, size_t blamed) {
  struct lw_case *c = case_of(text);
  struct lw_symptom symptom = {kind, .blamed = blamed, .op = c->steps[blamed].op,
                               .seen = c->step_count - (kind == LW_KIND_WRONG)};
  struct lw_failure failure;
  lw_make_failure(&failure, device, c, &symptom);
  return failure;
}

#define X "group 2\nin x : i16 = 1 2\n"
#define UNTAKEN X "in never : bool = false\nif never { barrier } else { observe x }\nobserve x\n"

static const struct {
  lw_pass *pass;
  enum lw_kind kind;
  const char *text;
  const char *offered; /* a full stop marks the end of the case */
} passes[] = {
    {lw_shrink_expressions, LW_KIND_WRONG, X "zero = xor x, x\ny = sub zero, x\nobserve y\n",
     "2\ny = sub 0, x\nobserve y\n."},
    {lw_shrink_expressions, LW_KIND_WRONG, X "y = sub 0, x\nz = shr y, 1\nobserve z\n",
     "y = sub 0, x\nwide = u32(y)\nobserve wide\n."},
    {lw_shrink_expressions, LW_KIND_WRONG,
     X "y = mul x, 3\nsum = copy x\nsum = add sum, y\nobserve sum\n", "y = mul x, 3\nobserve y\n."},
    {lw_shrink_expressions, LW_KIND_WRONG, X "y = mul x, 3\nz = not y\nw = u32(z)\nobserve w\n",
     "y = mul x, 3\nw = u32(y)\nobserve w\n."},
    {lw_unwrap_blocks, LW_KIND_WRONG, UNTAKEN, "  barrier\n}\nobserve x\nobserve x\n."},
    {lw_fold_inputs, LW_KIND_WRONG, UNTAKEN, "uniform never : bool = false\n"},
    {lw_isolate_step, LW_KIND_CRASH,
     X "a = reduce.add x\nb = shuffle x, 1\nc = reduce.max x\nd = add a, b\ne = add d, c\nobserve "
       "e\n",
     "2\nresult = shuffle x, 1\nobserve result\n."},
};

START_TEST(a_pass_offers_the_plainer_form) {
  struct lw_device device = mock_device(MOCK_FULL_OPENCL);
  struct lw_failure failure = failure_of(&device, passes[_i].text, passes[_i].kind, 0);
  char *offered;
  offers = lw_open_text(&offered, NULL);
  passes[_i].pass(&(struct lw_round){.device = &device, .best = &failure});
  fclose(offers);
  assert_contains(offered, passes[_i].offered);
  free(offered);
  lw_failure_free(&failure);
}
END_TEST

START_TEST(a_step_whose_own_result_was_not_seen_is_blamed_by_a_guess) {
  struct lw_device device = mock_device(MOCK_FULL_OPENCL);
  struct lw_failure failure = failure_of(
      &device, X "y = shuffle x, 1\nother = not x\nz = sub 0, y\nobserve z\n", LW_KIND_WRONG, 0);
  ck_assert(lw_blames_by_guess(failure.c, &failure.symptom));
  failure.symptom.blamed = 2;
  ck_assert(!lw_blames_by_guess(failure.c, &failure.symptom));
  bool *behind = lw_steps_behind(&failure);
  ck_assert(behind[0] && !behind[1] && behind[2]);
  free(behind);
  lw_failure_free(&failure);
}
END_TEST

/* PoCL has a fault of barriers that only such a group meets, so a reduction must not end there. */
START_TEST(one_lane_is_a_condition_of_a_case_with_a_barrier) {
  for (int has_barrier = false; has_barrier <= true; has_barrier++) {
    struct lw_case *c = case_of(has_barrier ? "group 1\nbarrier\nobserve local_id\n"
                                            : "group 1\nobserve local_id\n");
    unsigned conditions = lw_case_conditions(c, &lw_dialects[LW_OPENCL], 0);
    ck_assert_int_eq(conditions >> LW_IF_ONE_LANE & 1, has_barrier);
    lw_case_free(c);
  }
}
END_TEST

Suite *test_suite(void) {
  TCase *tests;
  Suite *suite = new_suite("shrink", 30, &tests);
  tcase_add_loop_test(tests, a_pass_offers_the_plainer_form, 0, LW_COUNT(passes));
  tcase_add_test(tests, a_step_whose_own_result_was_not_seen_is_blamed_by_a_guess);
  tcase_add_test(tests, one_lane_is_a_condition_of_a_case_with_a_barrier);
  return suite;
}
