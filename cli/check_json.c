/* The result of `lanewise check` as JSON. docs/check.md has the keys. */
#include "cli/check.h"

#include "cli/cli.h"
#include "devices/worker/inventory.h"
#include "sim/case/text.h"

#include <stdlib.h>

/* A key with no text is left out. */
static void put(struct json_object *object, const char *key, const char *text) {
  if (text)
    lw_put_text(object, key, text);
}

static void put_causes(struct json_object *object, const struct lw_causes *causes) {
  struct json_object *list = lw_put_json(object, "causes", json_object_new_array());
  for (size_t i = 0; i < causes->count; i++)
    lw_put_text(list, NULL, causes->texts[i]);
}

static struct json_object *value_json(enum lw_scalar scalar, uint64_t bits) {
  return lw_json_text(lw_scalar_text(bits > lw_all_ones(scalar) ? LW_U8 : scalar, bits, 0).text);
}

static void put_inputs(struct json_object *object, const struct lw_batch *batch) {
  struct json_object *inputs = lw_put_json(object, "inputs", json_object_new_object());
  for (enum lw_role role = 0; role < LW_ROLE_OUT; role++) {
    struct lw_region region = batch->reference.roles[role];
    if (!region.count)
      continue;
    struct json_object *values =
        lw_put_json(inputs, lw_name_of_role(batch->spec.binding, role), json_object_new_array());
    for (size_t i = 0; i < region.count; i++)
      lw_put_json(values, NULL,
                  value_json(region.scalar, lw_load(lw_record_in(batch, batch->trial), region, i)));
  }
}

static void put_wrong(struct json_object *object, const struct lw_batch *batch) {
  const struct lw_difference *difference = &batch->verdict.difference;
  const struct lw_snapshot *expected = &difference->expected;
  enum lw_scalar scalar = expected->type.scalar;
  enum lw_role role = lw_role_of_difference(batch);
  put(object, "output", lw_name_of_role(batch->spec.binding, role));
  struct json_object *list = lw_put_json(object, "wrong", json_object_new_array());
  for (size_t i = 0; i < expected->count; i++) {
    if (!difference->wrong[i])
      continue;
    struct json_object *element = lw_put_json(list, NULL, json_object_new_object());
    bool unwritten = difference->observed[i] == lw_poison(scalar) && lw_bytes(scalar) > 1;
    lw_put_number(element, "index", i);
    lw_put_json(element, "expected", value_json(scalar, expected->bits[i]));
    lw_put_json(element, "observed",
                lw_was_unspecified(batch, role, i) ? lw_json_text("unspecified")
                : unwritten                        ? NULL
                                                   : value_json(scalar, difference->observed[i]));
  }
}

static void put_failure(struct json_object *object, const struct lw_check_failure *failure) {
  const struct lw_batch *batch = failure->batch;
  lw_put_failure_setting(object, batch->result, batch->setting);
  if (!batch->spec.check->device)
    put(object, "order", lw_order_names[batch->schedules[batch->trial].order]);
  put(object, "reason", failure->reason);
  if (failure->fault)
    lw_put_fault(object, batch->spec.check, failure->fault);
  else
    lw_put_flagged(object, "lanes", failure->lanes, LW_MAX_LANES);
  put_causes(object, &failure->causes);
  put_inputs(object, batch);
  if (failure->lists_elements)
    put_wrong(object, batch);
  if (failure->stored)
    lw_put_number(object, "id", failure->stored);
}

static void put_row(struct json_object *object, const struct lw_sweep *sweep,
                    const struct lw_sweep_row *row) {
  struct lw_sizes tried = lw_sizes_tried(row);
  struct lw_sizes failing = lw_sizes_with(row, LW_CHECK_WRONG, LW_CHECK_RESULTS);
  if (row->width)
    lw_put_number(object, "width", row->width);
  if (lw_shape_size(row->shape))
    put(object, "shape", lw_shape_text(row->shape).text);
  lw_put_flagged(object, "groups", tried.has, LW_COUNT(tried.has));
  lw_put_flagged(object, "failing", failing.has, LW_COUNT(failing.has));
  struct json_object *skipped = lw_put_json(object, "skipped", json_object_new_array());
  for (enum lw_check_result result = 0; result < LW_CHECK_BROKEN; result++) {
    struct lw_sizes sizes = lw_sizes_with(row, result, result);
    if (result == LW_CHECK_PASSED || !lw_count_sizes(&sizes))
      continue;
    struct json_object *entry = lw_put_json(skipped, NULL, json_object_new_object());
    const char *log =
        result ? sweep->examples[result]->log : "the sweep stopped after hangs or crashes";
    lw_put_flagged(entry, "groups", sizes.has, LW_COUNT(sizes.has));
    lw_put_freed(entry, "reason",
                 lw_format("%s%.*s", result == LW_CHECK_REFUSED ? "it does not compile: " : "",
                           (int)strcspn(log, "\n"), log));
  }
}

static void put_arguments(struct json_object *object, const struct lw_check_spec *spec) {
  const struct lw_kernel_binding *binding = spec->binding;
  struct json_object *list = lw_put_json(object, "arguments", json_object_new_array());
  for (unsigned i = 0; i < binding->signature->parameter_count; i++) {
    struct json_object *argument = lw_put_json(list, NULL, json_object_new_object());
    enum lw_role role = binding->roles[i];
    put(argument, "name", binding->signature->parameters[i].name);
    put(argument, "value",
        role == LW_ROLE_CONSTANT                  ? spec->check->arguments.items[binding->given[i]]
        : role == LW_ROLE_IN && binding->in_place ? "in and out"
                                                  : lw_role_names[role]);
  }
}

static void put_claim(struct json_object *facts, const struct lw_check_spec *spec) {
  const struct lw_check *check = spec->check;
  put(facts, "file", check->path);
  put(facts, "entry", lw_entry_name(check, spec->binding->signature));
  put(facts, "claim", lw_claim_name(&check->claim).text);
  put(facts, "type", lw_scalar_name(check->claim.type));
  lw_put_number(facts, "items", check->claim.items);
  put_arguments(facts, spec);
  if (spec->in_grid)
    put(facts, "grid", lw_shape_text(check->grid).text);
  put(facts, "nan", lw_nan_claim_names[check->claim.nan]);
  put(facts, "operand", spec->binding->operand);
  if (lw_has_single_result(&check->claim))
    put(facts, "result", lw_result_place_names[spec->convention.place]);
  lw_put_bool(facts, "accumulates", spec->convention.accumulates);
  if (check->device) {
    put(facts, "device", lw_device_selector(check->device).text);
    put(facts, "name", check->device->name);
  }
}

void lw_put_untried_bounds(struct json_object *list, const struct lw_signature *signature,
                           bool shared_is_guess) {
  if (shared_is_guess)
    lw_put_text(list, NULL, "the bounds of its dynamic shared memory; give --shared");
  if (signature->unchecked_rows)
    lw_put_text(list, NULL, "subscripts that leave only their row or field, which needs clang");
  if (signature->unchecked_constants)
    lw_put_text(list, NULL,
                "constant indices that leave a private variable, since this compiler made no "
                "bounds checks");
}

static void put_untried(struct json_object *list, const struct lw_sweep *sweep) {
  const struct lw_check *check = sweep->spec.check;
  lw_put_text(list, NULL,
              lw_shape_size(check->grid) > 1
                  ? "other grids; and each run is judged in one of its groups"
                  : "launches of more than one group");
  if (lw_is(check->claim.type, LW_FLOATS) && check->claim.fn && !check->claim.nan)
    lw_put_text(list, NULL, "NaNs; give --nan");
  const struct lw_kernel_binding *binding = sweep->spec.binding;
  bool takes_shared = binding->signature->dynamic_shared;
  for (unsigned i = 0; i < binding->signature->parameter_count; i++)
    takes_shared |= binding->roles[i] == LW_ROLE_SHARED;
  lw_put_untried_bounds(list, binding->signature, takes_shared && check->shared_is_guess);
  if (check->device)
    lw_put_text(list, NULL, "the search for races, which needs the reference; leave out --device");
}

struct json_object *lw_check_json(const struct lw_sweep *sweep,
                                  const struct lw_check_report *report) {
  struct json_object *facts = json_object_new_object();
  put(facts, "verdict", report->summary ? "wrong" : "pass");
  put(facts, "summary", report->summary);
  put_claim(facts, &sweep->spec);
  put_causes(facts, &report->causes);
  struct json_object *failures = lw_put_json(facts, "failures", json_object_new_array());
  for (size_t i = 0; i < report->failure_count; i++)
    put_failure(lw_put_json(failures, NULL, json_object_new_object()), &report->failures[i]);
  struct json_object *swept = lw_put_json(facts, "swept", json_object_new_array());
  for (size_t i = 0; i < sweep->row_count; i++)
    put_row(lw_put_json(swept, NULL, json_object_new_object()), sweep, &sweep->rows[i]);
  put_untried(lw_put_json(facts, "untried", json_object_new_array()), sweep);
  lw_put_number(facts, "trials", sweep->runs);
  lw_put_number(facts, "least_trials", sweep->trials);
  lw_put_bool(facts, "bounded", sweep->bounded);
  lw_put_json(facts, "seconds", json_object_new_double(sweep->seconds));
  return facts;
}
