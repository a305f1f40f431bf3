/* The output of `lanewise sim`, as JSON Lines. */
#include "cli/sim.h"

#include "cli/cli.h"
#include "oracle/observation.h"
#include "sim/text.h"

#include <stdlib.h>

static void add_text(struct json_object *object, const char *key, const char *text) {
  json_object_object_add(object, key, json_object_new_string(text));
}

static void add_number(struct json_object *object, const char *key, uint64_t number) {
  json_object_object_add(object, key, json_object_new_uint64(number));
}

static void add_flagged(struct json_object *object, const char *key, const bool *flags,
                        size_t count) {
  struct json_object *list = json_object_new_array();
  for (size_t i = 0; i < count; i++)
    if (flags[i])
      json_object_array_add(list, json_object_new_uint64(i));
  json_object_object_add(object, key, list);
}

static struct json_object *new_line(const char *kind, const struct lw_recording *run) {
  struct json_object *object = json_object_new_object();
  add_text(object, "kind", kind);
  add_text(object, "dialect", run->dialect->name);
  add_number(object, "width", run->mapping.width);
  return object;
}

static struct json_object *snapshot_line(const char *kind, const struct lw_recording *run,
                                         const struct lw_snapshot *snapshot) {
  static const char *const state_names[] = {"inactive", "exact", "chosen", "bounded",
                                            "unspecified"};
  struct json_object *object = new_line(kind, run);
  add_number(object, "line", lw_snapshot_line(run->c, snapshot));
  add_number(object, "launch", snapshot->launch);
  add_number(object, "group", snapshot->group);
  add_number(object, "turn", snapshot->turn);
  if (!snapshot->variable)
    return object;
  add_text(object, "name", run->c->variables[snapshot->variable].name);
  add_text(object, "type", lw_type_name(snapshot->type).text);
  json_object_object_add(object, "values", lw_snapshot_json(snapshot));
  struct json_object *states = json_object_new_array();
  for (size_t i = 0; i < snapshot->count; i++)
    json_object_array_add(states, json_object_new_string(state_names[snapshot->state[i]]));
  json_object_object_add(object, "states", states);
  return object;
}

static void trace(void *context, const struct lw_snapshot *snapshot, uint64_t bank_conflicts) {
  const struct lw_recording *run = ((const struct lw_showing *)context)->run;
  if (!lw_is_traced(run->c, snapshot))
    return;
  struct json_object *object = snapshot_line("step", run, snapshot);
  char *text;
  size_t size;
  FILE *to = lw_open_text(&text, &size);
  lw_print_step(to, run->c, &run->c->steps[snapshot->step]);
  fclose(to);
  add_text(object, "step", text);
  free(text);
  struct json_object *active = json_object_new_array();
  for (size_t id = 0; id < lw_lanes(run->c); id++)
    json_object_array_add(
        active, json_object_new_int(snapshot->of_cells || snapshot->state[id] != LW_ABSENT));
  json_object_object_add(object, "active", active);
  add_number(object, "bank_conflicts", bank_conflicts);
  lw_print_json(object);
}

static void print_problem(const char *kind, const struct lw_recording *run,
                          const struct lw_problem *problem) {
  if (problem->hazard == LW_HAZARD_NONE)
    return;
  struct json_object *object = new_line(kind, run);
  add_number(object, "line", run->c->steps[problem->step].line);
  add_text(object, "hazard", lw_hazard_name(problem->hazard));
  add_flagged(object, "lanes", problem->lanes, lw_lanes(run->c));
  add_text(object, "reason", problem->text);
  lw_print_json(object);
}

static void finish(const struct lw_showing *showing) {
  const struct lw_recording *run = showing->run;
  for (size_t i = 0; i < run->count; i++)
    lw_print_json(snapshot_line("value", run, &run->snapshots[i]));
  print_problem("warning", run, &run->simulation.unset);
  print_problem("undefined", run, &run->simulation.undefined);
  struct json_object *object = new_line("run", run);
  json_object_object_add(object, "defined", json_object_new_boolean(run->defined));
  add_number(object, "bank_conflicts", run->simulation.bank_conflicts);
  lw_print_json(object);
}

static void contrast(void *context, const struct lw_snapshot *a, const struct lw_snapshot *b,
                     const bool *differs) {
  struct json_object *object =
      snapshot_line("difference", ((const struct lw_showing *)context)->run, b);
  add_flagged(object, "differs", differs, a->count);
  lw_print_json(object);
}

const struct lw_sim_view lw_sim_json = {.trace = trace, .finish = finish, .contrast = contrast};
