/* The generated parts of the manual, and the completion, match the program. */
#include "sim/rules/rules.h"
#include "tests/support/cases.h"
#include "tests/support/test.h"

static const struct command {
  const char *name;
  const char *summary;
} commands[] = {
#define COMMAND(name, summary) {#name, summary},
#include "cli/commands.def"
#undef COMMAND
};

static struct lw_rule rule_for(const struct lw_dialect *dialect, enum lw_op op,
                               enum lw_scope scope) {
  return lw_rule_on(dialect, lw_topic_of(op, scope));
}

START_TEST(operations_page_is_current) {
  const struct ran *ran =
      shell("'%s/tests/manual/operations' | diff \"$srcdir/docs/operations.md\" -", LW_BUILD_DIR);
  ck_assert_msg(ran->status == 0, "run `make manual`: %.1500s%.500s", ran->out, ran->err);
}

START_TEST(every_operation_has_a_rule_in_every_dialect) {
  for (enum lw_op op = 0; op < LW_OPS; op++) {
    struct lw_rule rule = rule_for(&lw_dialects[_i], op, lw_default_scope(op));
    ck_assert_msg(rule.text && *rule.text && rule.source && *rule.source, "%s", lw_ops[op].name);
  }
  ck_assert_ptr_nonnull(lw_convergence_rule(&lw_dialects[_i]).text);
}

START_TEST(operations_fall_under_their_topics) {
  const struct lw_dialect *cuda = &lw_dialects[LW_CUDA];
  assert_contains(rule_for(cuda, LW_OP_SHUFFLE_XOR, LW_SCOPE_SUBGROUP).source, "shfl.sync");
  assert_contains(rule_for(cuda, LW_OP_ANY, LW_SCOPE_SUBGROUP).source, "vote.sync");
  assert_contains(rule_for(cuda, LW_OP_ANY, LW_SCOPE_GROUP).source, "barrier");
  assert_contains(rule_for(cuda, LW_OP_ATOMIC, LW_SCOPE_NONE).source, "atom");
  ck_assert_int_eq(lw_topic_of(LW_OP_SUBGROUP_ID, LW_SCOPE_NONE), LW_TOPIC_MAPPING);
  ck_assert_int_eq(lw_topic_of(LW_OP_BARRIER, LW_SCOPE_GROUP), LW_TOPIC_BARRIER);
  ck_assert(rule_for(cuda, LW_OP_ROTATE, LW_SCOPE_SUBGROUP).common);
}

START_TEST(only_floats_break_a_rule_on_rounding) {
  const struct lw_dialect *opencl = &lw_dialects[LW_OPENCL];
  struct lw_case *c = case_of("in x : u32 = 1\ny = add x, x\nz = f32(y)\nobserve z\n");
  assert_contains(lw_rule_broken(opencl, c, 0).text, "Integers wrap");
  assert_contains(lw_rule_broken(opencl, c, 1).source, "Rounding Modes");
  assert_contains(lw_rule_broken(opencl, c, c->step_count).source, "Mapping Work-items");
  lw_case_free(c);
}

/* What bash would offer for the last of the words, each between spaces. The caller frees it. */
static char *completions(const char *words) {
  const struct ran *ran =
      shell("bash -c '. \"$srcdir/cli/completion.bash\"; COMP_WORDS=(lanewise %s);"
            "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _lanewise lanewise \"${COMP_WORDS[-1]}\";"
            "echo \" ${COMPREPLY[*]} \"'",
            words);
  assert_status(ran, 0);
  return strdup(ran->out);
}

static void assert_has(const char *text, const char *before, const char *word, const char *after) {
  char *part = lw_format("%s%s%s", before, word, after);
  assert_contains(text, part);
  free(part);
}

/* The options come from --usage, which neither the man page nor the completion reads. */
START_TEST(man_page_and_completion_know_each_option) {
  const char *name = commands[_i].name;

  char *words = lw_format("%s --", name);
  char *offered_commands = completions("\"\"");
  char *offered_options = completions(words);
  char *section = strdup(
      shell("sed -n '/^.SS %s$/,/^.S[SH] /{s/\\\\-/-/g;p}' '%s/lanewise.1'", name, LW_BUILD_DIR)
          ->out);
  char *options = shell("lanewise %s --usage | grep -o '\\[--[a-z0-9-]*' | cut -c2- |"
                        "grep -vx -e --help -e --usage",
                        name)
                      ->out;
  assert_has(offered_commands, " ", name, " ");
  assert_contains(options, "--json");
  for (char *option = strtok(options, "\n"); option; option = strtok(NULL, "\n")) {
    assert_has(offered_options, " ", option, " ");
    assert_contains(section, option);
  }
  free(section);
  free(offered_options);
  free(offered_commands);
  free(words);
}

START_TEST(man_page_renders_without_warnings) {
  const struct ran *ran = shell("groff -man -ww -Tascii -P-cbou '%s/lanewise.1'", LW_BUILD_DIR);
  assert_status(ran, 0);
  ck_assert_str_eq(ran->err, "");
  assert_contains(ran->out, "EXIT STATUS");
  assert_contains(ran->out, PACKAGE_STRING);
}

Suite *test_suite(void) {
  TCase *tests;
  Suite *suite = new_suite("manual", 60, &tests);
  tcase_add_test(tests, operations_page_is_current);
  tcase_add_loop_test(tests, every_operation_has_a_rule_in_every_dialect, 0, LW_DIALECTS);
  tcase_add_test(tests, operations_fall_under_their_topics);
  tcase_add_test(tests, only_floats_break_a_rule_on_rounding);
  for (int i = 0; i < (int)LW_COUNT(commands); i++)
    if (commands[i].summary)
      tcase_add_loop_test(tests, man_page_and_completion_know_each_option, i, i + 1);
  if (getenv("LANEWISE_TEST_DRIVERS") || system("command -v groff >/dev/null") == 0)
    tcase_add_test(tests, man_page_renders_without_warnings);
  return suite;
}
