/* The result of one case on one device: built as JSON, and printed from that as text. */
#include "cli/run_result.h"

#include "reports/store/mismatch.h"
#include "sim/case/text.h"
#include "sim/rules/rules.h"

#include <string.h>

enum { LANES_SHOWN = 16 };

static void put_step(struct json_object *result, const struct lw_case *c, size_t index) {
  if (index >= c->step_count)
    return;
  lw_put_freed(result, "step", lw_step_text(c, index));
  lw_put_number(result, "line", c->steps[index].line);
}

void lw_put_undefined(struct json_object *result, const struct lw_case *c,
                      const struct lw_problem *problem) {
  char *text;
  FILE *to = lw_open_text(&text, NULL);
  fprintf(to, "%s: %s (lanes ", lw_hazard_name(problem->hazard), problem->text);
  lw_print_ranges(to, problem->lanes, lw_lanes(c));
  fputc(')', to);
  fclose(to);
  put_step(result, c, problem->step);
  lw_put_freed(result, "reason", text);
}

static void put_rule(struct json_object *result, struct lw_rule rule) {
  lw_put_text(result, "rule", rule.text);
  lw_put_text(result, "source", rule.source);
}

static void put_difference(struct json_object *result, const struct lw_case *c,
                           const struct lw_dialect *dialect, const struct lw_verdict *verdict) {
  const struct lw_difference *difference = &verdict->difference;
  bool illegal = verdict->ruling == LW_ILLEGAL;
  put_step(result, c, difference->blamed);
  lw_put_text(result, "reason", difference->reason);
  put_rule(result,
           illegal ? lw_rule_broken(dialect, c, difference->blamed) : lw_convergence_rule(dialect));
  if (illegal && difference->assumes_convergence)
    lw_put_text(result, "assumption", lw_convergence_rule(dialect).text);

  const struct lw_snapshot *expected = &difference->expected;
  if (expected->variable)
    lw_put_text(result, "variable", c->variables[expected->variable].name);
  if (difference->op == LW_OP_ATOMIC && expected->count && !expected->of_cells &&
      memchr(expected->state, LW_CHOSEN, expected->count))
    lw_put_bool(result, "any_order", true);
  struct json_object *places =
      lw_put_json(result, expected->of_cells ? "cells" : "lanes", json_object_new_array());
  for (size_t i = 0; i < expected->count; i++) {
    if (!difference->wrong[i])
      continue;
    struct json_object *place = lw_put_json(places, NULL, json_object_new_object());
    lw_put_number(place, "index", i);
    bool absent = expected->state[i] == LW_ABSENT;
    lw_put_freed(place, "expected",
                 absent ? lw_format("nothing") : lw_lane_bits_text(expected, expected->bits, i));
    lw_put_freed(place, "observed", lw_lane_bits_text(expected, difference->observed, i));
  }
}

int lw_put_outcome(struct json_object *result, const struct lw_attempt *attempt,
                   const struct lw_dialect *dialect) {
  static const char *const names[] = {
      [LW_REFUSED] = "compile", [LW_CRASHED] = "crash", [LW_HUNG] = "hang"};
  if (!lw_ran(attempt->outcome)) {
    lw_put_text(result, "verdict",
                lw_is_fault(attempt->outcome) ? names[attempt->outcome.status] : "unsupported");
    lw_put_text(result, "reason", attempt->log);
    if (lw_is_fault(attempt->outcome) && attempt->outcome.compiler)
      lw_put_text(result, "component", attempt->outcome.compiler);
    return lw_is_skipped(attempt->outcome) ? LW_EXIT_ENVIRONMENT : LW_EXIT_WRONG;
  }
  const struct lw_verdict *verdict = &attempt->verdict;
  bool uneven = *verdict->uneven.text && verdict->ruling != LW_UNDEFINED;
  enum lw_ruling ruling = uneven ? LW_ILLEGAL : verdict->ruling;
  lw_put_text(result, "verdict", lw_ruling_name(ruling));
  lw_put_number(result, "trials", attempt->trials);
  lw_put_number(result, "failing_trials", verdict->failing_trials);
  lw_put_bool(result, "bounded", verdict->bounded);
  if (verdict->width_known)
    lw_put_number(result, "width", verdict->mapping.width);
  if (uneven) {
    lw_put_text(result, "mapping", verdict->uneven.text);
    put_rule(result, lw_rule_on(dialect, verdict->wrong_width ? LW_TOPIC_WIDTH : LW_TOPIC_MAPPING));
  }
  if (verdict->ruling == LW_UNDEFINED)
    lw_put_undefined(result, attempt->c, &verdict->problem);
  else if (verdict->ruling != LW_LEGAL)
    put_difference(result, attempt->c, dialect, verdict);
  return ruling == LW_UNDEFINED ? LW_EXIT_USAGE : ruling == LW_ILLEGAL;
}

/* The old values of atomics have no expected value, since any order is right. */
static void print_places(const char *noun, struct json_object *places, bool any_order) {
  size_t count = lw_json_length(places);
  if (count)
    printf("  %10s  %-20s %s\n", noun, "expected", "observed");
  for (size_t i = 0; i < LW_MIN(count, (size_t)LANES_SHOWN); i++) {
    struct json_object *place = json_object_array_get_idx(places, i);
    printf("  %10s  %-20s %s\n", lw_get_text(place, "index"),
           any_order ? "any one order" : lw_get_text(place, "expected"),
           lw_get_text(place, "observed"));
  }
  if (count > LANES_SHOWN)
    printf("  and %zu more wrong %ss, which --json lists\n", count - LANES_SHOWN, noun);
}

void lw_print_result(const char *path, struct json_object *result) {
  static const char *const keys[] = {"component", "reason",     "note",     "mapping", "rule",
                                     "source",    "assumption", "variable", "id",      "bug"};
  printf("%s (", lw_get_text(result, "device"));
  lw_print_plain(stdout, lw_get_text(result, "name"), false);
  printf("): %s", lw_get_text(result, "verdict"));
  if (lw_get_text(result, "width"))
    printf(" at width %s", lw_get_text(result, "width"));
  if (json_object_get_int(lw_json_get(result, "trials")) > 1)
    printf("; %s of %s trials fail", lw_get_text(result, "failing_trials"),
           lw_get_text(result, "trials"));
  putchar('\n');
  if (lw_get_text(result, "step"))
    printf("  %s:%s: %s\n", path, lw_get_text(result, "line"), lw_get_text(result, "step"));
  for (size_t i = 0; i < LW_COUNT(keys); i++) {
    if (lw_get_text(result, keys[i])) {
      printf("  %-10s  ", keys[i]);
      lw_print_plain(stdout, lw_get_text(result, keys[i]), true);
      putchar('\n');
    }
  }
  print_places("lane", lw_json_get(result, "lanes"), lw_json_get(result, "any_order"));
  print_places("cell", lw_json_get(result, "cells"), false);
}

void lw_print_result_line(struct json_object *result) {
  lw_print_line("%-12s %-10s %s", lw_get_text(result, "verdict"), lw_get_text(result, "device"),
                lw_get_text(result, "case"));
  fflush(stdout);
  json_object_put(result);
}
