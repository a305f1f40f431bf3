/* The strings of emitters, which are printf's whether or not it makes them. */
#include "devices/languages/text.h"
#include "tests/support/test.h"

#include <limits.h>

#define ASSERT_AS_PRINTF(...)                                                                      \
  do {                                                                                             \
    struct lw_arena strings = {0};                                                                 \
    const char *expected = lw_arena_keep(&strings, lw_format(__VA_ARGS__));                        \
    ck_assert_str_eq(lw_string(&strings, __VA_ARGS__), expected);                                  \
    lw_arena_free(&strings);                                                                       \
  } while (0)

START_TEST(every_conversion_is_that_of_printf) {
  ASSERT_AS_PRINTF("%s", "");
  ASSERT_AS_PRINTF("%%r%u, %u, %u%s%%", 0U, 10U, UINT_MAX, "%u");
  ASSERT_AS_PRINTF("%s %u %d %#x %.2s %zu", "first", 1U, -2, 3U, "fourth", SIZE_MAX);
}

START_TEST(a_string_may_have_any_length) {
  char text[300] = "";
  for (size_t length = 0; length + 1 < sizeof text; text[length++] = 'x') {
    ASSERT_AS_PRINTF("%s", text);
    ASSERT_AS_PRINTF("%s%u;", text, 12345U);
  }
}

Suite *test_suite(void) {
  TCase *tests;
  Suite *suite = new_suite("strings", 30, &tests);
  tcase_add_test(tests, every_conversion_is_that_of_printf);
  tcase_add_test(tests, a_string_may_have_any_length);
  return suite;
}
