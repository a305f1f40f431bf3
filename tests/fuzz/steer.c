/* A campaign leans toward what its past lacks and away from frequent bugs, and keeps to that. */
#include "fuzz/campaign/steer.h"
#include "fuzz/campaign/coverage.h"
#include "fuzz/campaign/plan.h"
#include "fuzz/generator/generate.h"
#include "fuzz/triage/recognise.h"
#include "tests/reports/sample.h"
#include "tests/support/mock_devices.h"

static struct lw_device device;
static struct lw_steering steering;

/* A hundred steps of every form in each kind of group, at widths 8 and 32, with all lanes and with
 * some. But `rotate` has had one, and `scan_exclusive` none with only some lanes. `shuffle` of u32
 * fails often, and of u64 once. */
static struct lw_store *write_past(void) {
  static const enum lw_shape_class shapes[] = {LW_SHAPE_FULL, LW_SHAPE_SHORT_LAST,
                                               LW_SHAPE_ROWS_RAGGED};
  device = mock_device(MOCK_FULL_OPENCL);
  strcpy(device.family, "acme");
  struct lw_store *store = open_store("past.db");
  int64_t campaign = add_campaign(store, "1.0");
  size_t count;
  struct lw_support *forms = lw_list_support(&device, &count);
  struct lw_progress progress = {0};
  for (const struct lw_support *form = forms; form < forms + count; form++)
    for (unsigned i = 0; i < (form->op == LW_OP_SCAN_EXCLUSIVE ? 6 : 12); i++)
      LW_APPEND(progress.covered, progress.covered_count,
                (struct lw_covered){form->op, form->fn, form->scope, form->type,
                                    i < 6 ? LW_MASK_FULL : LW_MASK_HOLED, shapes[i % 3],
                                    i % 2 ? 8 : 32, form->op == LW_OP_ROTATE ? 1 : 100});
  assert_stored(store, lw_store_commit(store, campaign, &progress));
  free(progress.covered);
  free(forms);
  for (int i = 0; i < 24; i++)
    add_hit(store, campaign, "shuffle", "u32");
  add_hit(store, campaign, "shuffle", "u64");
  return store;
}

/* The steps of each operation at widths 8 and 32, with all lanes and with some. */
struct step_counts {
  unsigned of[LW_OPS][2];
  unsigned failing;
};

static struct step_counts count_steps(const struct lw_steering *applied) {
  struct lw_generator *generator = lw_generator_new(&device, 1, NULL, NULL, &(struct lw_error){0});
  lw_generator_steer(generator, applied);
  struct step_counts counts = {0};
  for (uint64_t number = 0; number < 800; number++) {
    struct lw_generated generated;
    lw_generate(generator, number * (device.gpu ? LW_BATCH : 1), &generated);
    const struct lw_case *c = generated.c;
    for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++) {
      counts.of[step->op][step->flow == LW_VARYING] += c->width == 8 || c->width == 32;
      counts.failing += step->op == LW_OP_SHUFFLE && step->type.scalar == LW_U32;
    }
    lw_generated_free(&generated);
  }
  lw_generator_free(generator);
  return counts;
}

static bool has_met(enum lw_op op, struct lw_situation situation) {
  return steering.past[op][lw_takes_fn(op) ? LW_FN_ADD : 0][LW_U32].met >>
             lw_situation_number(op, LW_SCOPE_SUBGROUP, situation) &
         1;
}

START_TEST(the_past_says_which_combinations_were_met) {
  struct lw_store *store = write_past();
  assert_stored(store, lw_steer(&steering, store, &device, 8));
  lw_store_close(store);
  ck_assert(has_met(LW_OP_SCAN_EXCLUSIVE, (struct lw_situation){32, LW_SHAPE_ROWS_FULL, false}));
  ck_assert(!has_met(LW_OP_SCAN_EXCLUSIVE, (struct lw_situation){32, LW_SHAPE_ROWS_FULL, true}));
  ck_assert(!has_met(LW_OP_SCAN_EXCLUSIVE, (struct lw_situation){64, LW_SHAPE_ROWS_FULL, false}));
  ck_assert(!has_met(LW_OP_ROTATE, (struct lw_situation){32, LW_SHAPE_FULL, false}));
  ck_assert(steering.past[LW_OP_SHUFFLE][0][LW_U32].failing);
  ck_assert(!steering.past[LW_OP_SHUFFLE][0][LW_U64].failing);
}
END_TEST

START_TEST(the_past_changes_the_odds_on_a_gpu_and_a_cpu) {
  static const struct lw_steering none;
  struct lw_store *store = write_past();
  assert_stored(store, lw_steer(&steering, store, &device, 8));
  lw_store_close(store);
  device.gpu = _i;
  struct step_counts before = count_steps(&none), after = count_steps(&steering);
  ck_assert_uint_gt(2 * after.of[LW_OP_ROTATE][false], 3 * before.of[LW_OP_ROTATE][false]);
  ck_assert_uint_lt(after.failing, before.failing);
  if (device.gpu) /* whose few divergent steps of these are too small a sample */
    return;
  ck_assert_uint_gt(2 * after.of[LW_OP_SCAN_EXCLUSIVE][true],
                    3 * before.of[LW_OP_SCAN_EXCLUSIVE][true]);
  ck_assert_uint_lt(3 * after.of[LW_OP_REDUCE][true], 2 * before.of[LW_OP_REDUCE][true]);
}
END_TEST

START_TEST(a_seed_keeps_its_first_steering_and_other_families_have_none) {
  static const struct lw_steering none;
  static struct lw_plan plan;
  struct lw_store *store = write_past();
  plan.steering.past[LW_OP_REDUCE][LW_FN_MIN][LW_F16].met = 0x2a;
  plan.steering.past[LW_OP_REDUCE][LW_FN_MIN][LW_F16].failing = true;
  plan.steering.past[LW_OP_ELECT][0][LW_BOOL].met = 1;
  struct lw_campaign_row row = {
      .device = acme("Acme GPU", "2.0"), .seed = 9, .profile = lw_plan_profile(&plan)};
  assert_contains(row.profile,
                  "\"met\":[\"elect bool 1\",\"reduce.min f16 2a\"],\"less\":[\"reduce.min f16\"]");
  assert_stored(store,
                lw_store_add_campaign(store, &row) && lw_steer(&steering, store, &device, 9));
  ck_assert_mem_eq(&steering, &plan.steering, sizeof steering);

  strcpy(device.family, "other");
  assert_stored(store, lw_steer(&steering, store, &device, 9));
  ck_assert_mem_eq(&steering, &none, sizeof steering);
  free(row.profile);
  lw_store_close(store);
}
END_TEST

/* Of 400 kernels, those that may meet a bug. `digest` gets a hash of their lengths. */
static unsigned count_meetings(const struct lw_steering *applied, const struct lw_bug_record *bug,
                               size_t *digest) {
  struct lw_generator *generator = lw_generator_new(&device, 1, NULL, NULL, &(struct lw_error){0});
  lw_generator_steer(generator, applied);
  unsigned count = *digest = 0;
  for (uint64_t number = 0; number < 400; number++) {
    struct lw_generated generated;
    lw_generate(generator, number * (LW_BATCH + 1), &generated);
    count += lw_may_meet(&device, generated.c, bug);
    *digest = *digest * 31 + generated.c->step_count;
    lw_generated_free(&generated);
  }
  lw_generator_free(generator);
  return count;
}

/* The first has a cure for all inputs, and the others have none. */
static const struct {
  enum lw_kind kind;
  char *conditions, *cure;
} avoided[] = {{LW_KIND_WRONG, "in reduce using sub_group_reduce_add",
                "compose reduce using sub_group_reduce_add"},
               {LW_KIND_WRONG, "rows short mapping", "one_row"},
               {LW_KIND_HANG, "rows short mapping", "one_row"}};

START_TEST(most_kernels_go_round_a_known_bug_and_the_profile_gives_them_again) {
  static struct lw_plan plan;
  device = mock_device(MOCK_FULL_OPENCL);
  device.width = 16;
  struct lw_bug_record bug = {{"B0123456789"},
                              .established = true,
                              .frequent = true,
                              .family = device.family,
                              .stack = "opencl",
                              .kind = avoided[_i].kind,
                              .conditions = avoided[_i].conditions,
                              .cures = &(struct lw_tried_cure){avoided[_i].cure, .passes = true},
                              .cure_count = 1};
  size_t digest, again;
  unsigned before = count_meetings(&steering, &bug, &digest);
  lw_steer_round(&plan.steering, &device, &bug, 1);
  unsigned after = count_meetings(&plan.steering, &bug, &digest);
  ck_assert_msg(before >= 20 && after <= before / 4 && !after == (bug.kind == LW_KIND_HANG),
                "%u before, and %u after", before, after);

  char *text = lw_plan_profile(&plan);
  struct json_object *profile = lw_parse_json(text);
  lw_read_steering(&steering, profile);
  count_meetings(&steering, &bug, &again);
  ck_assert_uint_eq(again, digest);
  json_object_put(profile);
  free(text);
  lw_steering_free(&steering);
  lw_steering_free(&plan.steering);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests;
  Suite *suite = new_suite("steer", 120, &tests);
  tcase_add_test(tests, the_past_says_which_combinations_were_met);
  tcase_add_loop_test(tests, the_past_changes_the_odds_on_a_gpu_and_a_cpu, 0, 2);
  tcase_add_test(tests, a_seed_keeps_its_first_steering_and_other_families_have_none);
  tcase_add_loop_test(tests, most_kernels_go_round_a_known_bug_and_the_profile_gives_them_again, 0,
                      LW_COUNT(avoided));
  return suite;
}
