/* A campaign reports subtly wrong results. `make check-sight` tries every planted fault. */
#include "tests/support/drivers.h"
#include "tests/support/test.h"

static const char *const faults[] = {
    "ballot-low-bit",
    "elect-lane-zero",
};

START_TEST(a_campaign_finds_the_planted_fault) {
  const struct ran *ran = shell("$srcdir/tests/faulty/sight.sh '%s' %s", LW_BUILD_DIR, faults[_i]);
  assert_status(ran, 0);
  assert_contains(ran->out, "found within");
}

Suite *test_suite(void) {
  require_driver(INTEL_CPU);
  TCase *tests;
  Suite *suite = new_suite("sight", 600, &tests);
  tcase_add_loop_test(tests, a_campaign_finds_the_planted_fault, 0, LW_COUNT(faults));
  return suite;
}
