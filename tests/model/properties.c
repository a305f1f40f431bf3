/* The simulator and the judge agree with the plain model on random cases.
 * LANEWISE_TEST_SEED picks other cases than the usual ones. */
#include "tests/model/agree.h"
#include "tests/model/draw.h"
#include "tests/support/test.h"

/* The judge takes trials 16 at a time, so this many make one full block and one short one. */
enum { MANY_TRIALS = 21, FEW_TRIALS = 3 };

static uint64_t first_state(int part) {
  const char *seed = getenv("LANEWISE_TEST_SEED");
  return (seed ? strtoull(seed, NULL, 10) : 0) * 1000 + part;
}

static void check_drawing(struct drawing *d, uint64_t seed, size_t trials, struct tally *tally) {
  assert_agreement(&(struct subject){d->c, d->dialect, &d->mapping, draw_inputs, d, trials, seed},
                   tally);
  lw_case_free(d->c);
}

static void check_form(uint64_t *random, struct form form, const struct lw_dialect *dialect,
                       unsigned width, unsigned lanes, struct tally *tally) {
  struct drawing d;
  uint64_t seed = random_bits(random);
  start_drawing(&d, seed, dialect, width, lanes);
  draw_masked_step(&d, form);
  check_drawing(&d, seed, lanes <= 64 && one_in(random, 4) ? MANY_TRIALS : FEW_TRIALS, tally);
}

static const struct lw_dialect *any_dialect(uint64_t *random) {
  return &lw_dialects[random_below(random, one_in(random, 2) ? LW_OPENCL + 1 : LW_DIALECTS)];
}

static unsigned small_width(uint64_t *random) {
  return one_in(random, 4) ? 1 + random_below(random, 12) : 1U << random_below(random, 5);
}

static void assert_busy(struct tally tally) {
  ck_assert_uint_gt(tally.defined, tally.undefined / 2);
  ck_assert_uint_gt(tally.flipped, 0);
}

START_TEST(every_form_in_every_dialect) {
  uint64_t random = first_state(_i);
  struct form forms[MAX_FORMS];
  struct tally tally = {0};
  size_t count = list_forms(_i, forms);
  ck_assert_uint_gt(count, 0);
  size_t rounds = _i == LW_OP_CONVERT ? 100 : LW_MAX(count, 12);
  for (size_t i = 0; i < rounds * LW_DIALECTS; i++)
    check_form(&random, forms[i / LW_DIALECTS % count], &lw_dialects[i % LW_DIALECTS],
               small_width(&random), 1 + random_below(&random, 20), &tally);
  assert_busy(tally);
}

START_TEST(every_mapped_operation_at_every_width) {
  uint64_t random = first_state(100 + _i);
  struct form forms[MAX_FORMS];
  struct tally tally = {0};
  if (!lw_has(_i, LW_SUBGROUP | LW_MAPPED))
    return;
  size_t count = list_forms(_i, forms);
  for (unsigned width = 1; width <= LW_MAX_WIDTH; width++)
    check_form(&random, forms[random_below(&random, count)], any_dialect(&random), width,
               width + random_below(&random, width + 2), &tally);
  assert_busy(tally);
}

START_TEST(large_groups) {
  uint64_t random = first_state(200 + _i);
  struct form forms[MAX_FORMS];
  struct tally tally = {0};
  for (enum lw_op op = 0; op <= LW_OP_SLM_SCATTER; op++) {
    size_t count = list_forms(op, forms);
    unsigned lanes = _i ? LW_MAX_LANES - random_below(&random, 700) : LW_MAX_LANES;
    check_form(&random, forms[random_below(&random, count)], any_dialect(&random),
               1 << random_below(&random, 8), lanes, &tally);
  }
  assert_busy(tally);
}

START_TEST(programs) {
  uint64_t random = first_state(300 + _i);
  struct tally tally = {0};
  for (int i = 0; i < 100; i++) {
    struct drawing d;
    uint64_t seed = random_bits(&random);
    start_drawing(&d, seed, any_dialect(&random), small_width(&random),
                  1 + random_below(&random, 20));
    draw_program(&d);
    check_drawing(&d, seed, i % 4 ? FEW_TRIALS : MANY_TRIALS, &tally);
  }
  assert_busy(tally);
  ck_assert_uint_gt(tally.undefined, 0);
}

Suite *test_suite(void) {
  TCase *tests;
  Suite *suite = new_suite("model", 120, &tests);
  tcase_add_loop_test(tests, every_form_in_every_dialect, 0, LW_OP_SLM_SCATTER + 1);
  tcase_add_loop_test(tests, every_mapped_operation_at_every_width, 0, LW_OP_SLM_SCATTER + 1);
  tcase_add_loop_test(tests, large_groups, 0, 2);
  tcase_add_loop_test(tests, programs, 0, 30);
  return suite;
}
