/* The result of a check with no claim, as JSON. docs/check.md has the keys. */
#include "cli/check.h"

#include "base/json.h"

#include <stdlib.h>

static struct json_object *put_list(struct json_object *object, const char *key) {
  return lw_put_json(object, key, json_object_new_array());
}

static struct json_object *put_item(struct json_object *list) {
  return lw_put_json(list, NULL, json_object_new_object());
}

static void put_widths(struct json_object *list, unsigned widths) {
  for (; widths; widths &= widths - 1)
    lw_put_number(list, NULL, widths & -widths);
}

static void put_failure(struct json_object *object, const struct lw_check *check,
                        const struct lw_launch_failure *failure) {
  lw_put_failure_setting(object, failure->result, failure->setting);
  if (check->mapping)
    lw_put_number(put_list(object, "widths"), NULL, check->mapping->width);
  else
    put_widths(put_list(object, "widths"), failure->widths);
  lw_put_text(object, "order", lw_order_names[failure->order]);
  lw_put_text(object, "reason", failure->reason);
  struct json_object *causes = put_list(object, "causes");
  if (failure->cause)
    lw_put_text(causes, NULL, failure->cause);
  if (failure->fault)
    return lw_put_fault(object, check, failure->fault);
  lw_put_text(object, "output", failure->output);
  lw_put_number(object, "wrong_count", failure->wrong_count);
  struct json_object *list = put_list(object, "wrong");
  for (size_t i = 0; i < LW_MIN(failure->wrong_count, (size_t)LW_MAX_WRONG_LISTED); i++) {
    struct json_object *element = put_item(list);
    lw_put_number(element, "index", failure->wrong[i].index);
    lw_put_text(element, "expected", failure->wrong[i].expected.text);
    lw_put_text(element, "observed", failure->wrong[i].observed.text);
  }
}

static const char *failure_name(const struct lw_launch_failure *failure) {
  return failure->fault ? lw_fault_kind_name(failure->fault->kind) : "not as expected";
}

static void put_summary(struct json_object *facts, const struct lw_launch_report *report) {
  unsigned failing = 0, passing = 0;
  char *text;
  FILE *to = lw_open_text(&text, NULL);
  for (size_t i = 0; i < report->failure_count; i++) {
    size_t first = 0;
    while (strcmp(failure_name(&report->failures[first]), failure_name(&report->failures[i])) != 0)
      first++;
    if (first == i)
      fprintf(to, "%s%s", i ? ", " : "", failure_name(&report->failures[i]));
    failing |= report->failures[i].widths;
  }
  for (size_t i = 0; i < report->row_count; i++)
    passing |= report->rows[i].runs ? report->rows[i].setting.width & ~failing : 0;
  if (failing && passing)
    fprintf(to, " at %s", lw_widths_text(failing).text);
  fclose(to);
  if (failing)
    lw_put_text(facts, "summary", text);
  struct json_object *causes = put_list(facts, "causes");
  if (failing && (passing & LW_USUAL_WIDTH))
    lw_put_text(causes, NULL, LW_ASSUMES_USUAL_WIDTH);
  free(text);
}

static void put_notes(struct json_object *facts, const struct lw_launch_report *report) {
  const char *const notes[] = {
      report->depends_on_width, report->depends_on_order,
      report->approximates && !report->failure_count && !report->check->mapping
          ? "Some results come from approximate instructions or from sums that "
            "round, so a device may give other bits"
          : NULL,
      report->stores || report->failure_count
          ? NULL
          : "The kernel wrote to no buffer with these arguments"};
  struct json_object *list = put_list(facts, "notes");
  for (size_t i = 0; i < LW_COUNT(notes); i++)
    if (notes[i])
      lw_put_freed(list, NULL, lw_format("%s.", notes[i]));
  if (report->lost_update && !report->failure_count)
    lw_put_freed(
        list, NULL,
        lw_format("At line %u, %s. That changed no result between the schedules that were tried.",
                  lw_outermost_line(&report->lost_update->site), report->lost_update->text));
  lw_put_bool(facts, "depends_on_width", report->depends_on_width);
  lw_put_bool(facts, "depends_on_order", report->depends_on_order);
}

static void put_row(struct json_object *object, const struct lw_launch_row *row) {
  lw_put_text(object, "shape", lw_shape_text(row->setting.shape).text);
  lw_put_number(object, "width", row->setting.width);
  lw_put_number(object, "schedules", row->runs);
  lw_put_bool(object, "failing", row->failed);
  lw_put_bool(object, "covered", row->covered);
  if (row->skipped)
    lw_put_text(object, "skipped", row->skipped);
}

static void put_untried(struct json_object *list, const struct lw_launch_report *report) {
  const struct lw_check *check = report->check;
  unsigned widths = report->signature->width || check->mapping ? 0 : check->language->all_widths;
  bool communicates = false;
  for (size_t i = 0; i < report->row_count; i++) {
    widths &= report->rows[i].skipped ? ~0U : ~report->rows[i].setting.width;
    communicates |= report->rows[i].schedule_matters;
  }
  lw_put_text(list, NULL, "other inputs, groups and grids, and the code that only they reach");
  if (widths)
    lw_put_text(list, NULL, lw_widths_text(widths).text);
  if (communicates)
    lw_put_text(list, NULL, "other schedules of its atomic and volatile accesses");
  if (report->assumes_convergence)
    lw_put_text(list, NULL, "lanes that stay apart after a branch, as a device may keep them");
  lw_put_untried_bounds(list, report->signature, report->arguments.shared_is_guess);
  if (!check->expected.count && !check->mapping)
    lw_put_text(list, NULL, "whether the results are right; give --expect or --is");
}

static void put_arguments(struct json_object *facts, const struct lw_launch_report *report) {
  const struct lw_arguments *arguments = &report->arguments;
  struct json_object *list = put_list(facts, "arguments");
  for (unsigned i = 0; i < arguments->signature->parameter_count; i++) {
    struct json_object *argument = put_item(list);
    lw_put_text(argument, "name", arguments->signature->parameters[i].name);
    lw_put_text(argument, "value", arguments->texts[i]);
  }
  list = put_list(facts, "expected");
  for (size_t i = 0; i < report->check->expected.count; i++)
    lw_put_text(list, NULL, report->check->expected.items[i]);
}

struct json_object *lw_launch_json(const struct lw_launch_report *report, const char *saved) {
  const struct lw_check *check = report->check;
  struct json_object *facts = json_object_new_object();
  lw_put_text(facts, "verdict", report->failure_count ? "wrong" : "pass");
  put_summary(facts, report);
  lw_put_text(facts, "file", check->path);
  lw_put_text(facts, "entry", lw_entry_name(check, report->signature));
  lw_put_text(facts, "grid", lw_shape_text(check->grid).text);
  put_arguments(facts, report);
  if (report->signature->dynamic_shared)
    lw_put_number(facts, "shared", check->shared_bytes);
  struct json_object *list = put_list(facts, "failures");
  for (size_t i = 0; i < report->failure_count; i++)
    put_failure(put_item(list), check, &report->failures[i]);
  put_notes(facts, report);
  list = put_list(facts, "launches");
  for (size_t i = 0; i < report->row_count; i++)
    put_row(put_item(list), &report->rows[i]);
  put_untried(put_list(facts, "untried"), report);
  if (saved)
    lw_put_text(facts, "saved", saved);
  lw_put_number(facts, "trials", report->runs);
  lw_put_json(facts, "seconds", json_object_new_double(report->seconds));
  return facts;
}

bool lw_put_sample(struct json_object *facts, const struct lw_launch_report *report,
                   const char *saved) {
  bool wrong = false;
  for (size_t i = 0; i < report->failure_count; i++) {
    if (!report->failures[i].fault)
      put_failure(put_item(lw_json_get(facts, "failures")), report->check, &report->failures[i]);
    wrong |= !report->failures[i].fault;
  }
  if (wrong && !lw_json_get(facts, "summary")) {
    lw_put_text(facts, "verdict", "wrong");
    lw_put_text(facts, "summary", "not as expected");
  }
  put_row(lw_put_json(facts, "sample", json_object_new_object()), report->rows);
  if (saved)
    lw_put_text(facts, "saved", saved);
  return wrong;
}
