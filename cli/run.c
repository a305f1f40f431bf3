/* `lanewise run`: one case file on devices, judged. */
#include "cli/choose.h"
#include "cli/database.h"
#include "cli/run_result.h"
#include "cli/run_store.h"
#include "cli/side_by_side.h"
#include "devices/worker/written.h"
#include "fuzz/generator/hangs.h"
#include "fuzz/reduce/root.h"
#include "fuzz/triage/confirm.h"
#include "sim/case/instrument.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TRIALS = 1000000 };

struct run_options {
  struct lw_device_options choice;
  unsigned trials;
  bool json;
  struct lw_side_by_side *sides; /* NULL unless they are to be shown */
  struct lw_store *store;        /* NULL unless failures are to be stored */
  const char *path;              /* of the case that is being run */
};

/* The judge blames the nearest built-in that feeds a wrong value, which may itself be right. So the
 * case runs again with every result observed. If that shows no wrong step, none is named but the
 * observation. */
static int put_exact_outcome(struct json_object *result, struct lw_worker *worker,
                             const struct lw_attempt *attempt) {
  const struct lw_device *device = lw_worker_device(worker);
  struct lw_symptom symptom;
  if (!lw_find_symptom(attempt, LW_RESULTS, &symptom) || !lw_blames_by_guess(attempt->c, &symptom))
    return lw_put_outcome(result, attempt, lw_dialect_of(device));
  struct lw_case *observed =
      lw_may_hang(device, attempt->c) ? NULL : lw_observed_twin(device, attempt->failing);
  struct lw_attempt twin = {.c = observed, .trials = attempt->trials}, unblamed = *attempt;
  if (observed && !lw_may_hang(device, observed))
    lw_attempt_all(worker, &twin, 1, &(struct lw_error){0});
  unblamed.verdict.difference.blamed = symptom.seen;
  unblamed.verdict.difference.op = LW_OP_OBSERVE;
  unblamed.verdict.difference.assumes_convergence = false;
  bool exact = lw_ran(twin.outcome) && twin.verdict.ruling == LW_ILLEGAL;
  int status = lw_put_outcome(result, exact ? &twin : &unblamed, lw_dialect_of(device));
  if (lw_survival_of(&twin) == LW_VANISHES)
    lw_put_text(result, "note",
                "it passes when every step is observed, so no one step is to blame");
  lw_attempt_free(&twin);
  lw_case_free(observed);
  return status;
}

/* A case that breaks the dialect's rules could harm the device, so it is simulated first. */
static int run_case(const struct run_options *options, const struct lw_device *device,
                    const struct lw_case *written, const struct lw_case *c,
                    struct json_object *result) {
  struct lw_problem problem;
  if (!lw_is_defined_on(device, c, &problem)) {
    lw_put_text(result, "verdict", lw_ruling_name(LW_UNDEFINED));
    lw_put_undefined(result, c, &problem);
    return LW_EXIT_USAGE;
  }
  struct lw_worker *worker = lw_worker_new(device, &options->choice.settings);
  struct lw_attempt attempt = {.c = c, .trials = options->trials};
  struct lw_error error;
  int status = LW_EXIT_ENVIRONMENT;
  if (lw_attempt_written(worker, written, &attempt, &error)) {
    status = put_exact_outcome(result, worker, &attempt);
    if (attempt.c != c)
      lw_put_text(result, "note", "it fails only as written, and passes with each choice observed");
    if (options->sides)
      lw_add_side(options->sides, device, &attempt);
    if (options->store && !lw_store_run(options->store, worker, &attempt, options->path, result)) {
      lw_put_text(result, "verdict", "failed");
      status = lw_complain_of_store(options->store);
    }
  } else {
    lw_put_text(result, "verdict", "failed");
    lw_put_text(result, "reason", error.text);
  }
  lw_attempt_free(&attempt);
  lw_worker_free(worker);
  return status;
}

/* Adds what a device made of a case, and gives the exit status for that. */
static int run_on(const struct run_options *options, const struct lw_device *device,
                  const struct lw_case *given, struct json_object *result) {
  struct lw_error error;
  struct lw_case *written = lw_lower_for(device, given);
  struct lw_case *c = lw_observe_choices(written, lw_dialect_of(device), &error);
  lw_put_text(result, "device", lw_device_selector(device).text);
  lw_put_text(result, "name", device->name);
  if (!c) {
    lw_put_text(result, "verdict", "unsupported");
    lw_put_text(result, "reason", error.text);
  }
  int status = c ? run_case(options, device, written, c, result) : LW_EXIT_ENVIRONMENT;
  lw_case_free(c);
  lw_case_free(written);
  return status;
}

static int run_file(struct run_options *options, const char *path, const struct lw_case *c) {
  const struct lw_inventory *inventory = options->choice.inventory;
  struct lw_side_by_side sides = {0};
  options->sides = inventory->count > 1 && !options->json ? &sides : NULL;
  options->path = path;
  int status = LW_EXIT_DONE;
  for (size_t i = 0; i < inventory->count; i++) {
    struct json_object *result = json_object_new_object();
    int own = run_on(options, inventory->chosen[i], c, result);
    if (own == LW_EXIT_USAGE) {
      struct lw_error error;
      lw_fail(&error, json_object_get_int(lw_json_get(result, "line")),
              "the case is undefined on %s", lw_get_text(result, "device"));
      lw_complain_about(own, path, &error);
    }
    if (options->json)
      lw_print_json(json_object_get(result));
    else
      lw_print_result(path, result);
    json_object_put(result);
    if (own && (!status || own < status))
      status = own;
  }
  lw_print_sides(&sides, path);
  options->sides = NULL;
  return status;
}

/* A set is written for many APIs, so a case that a device cannot take, or that its rules leave
 * undefined, is passed over. But each device must run some case. */
static int run_set(struct run_options *options, const struct lw_case_set *set) {
  const struct lw_inventory *inventory = options->choice.inventory;
  size_t counts[LW_EXIT_ENVIRONMENT + 1] = {0};
  bool *has_run = lw_alloc(inventory->count, sizeof *has_run);
  int status = LW_EXIT_DONE;
  for (size_t i = 0; i < set->count; i++) {
    options->path = set->paths[i];
    for (size_t j = 0; j < inventory->count; j++) {
      struct json_object *result = json_object_new_object();
      lw_put_text(result, "case", set->paths[i]);
      int own = run_on(options, inventory->chosen[j], set->cases[i], result);
      counts[own]++;
      has_run[j] |= own <= LW_EXIT_WRONG;
      if (strcmp(lw_get_text(result, "verdict"), "failed") == 0)
        status = LW_EXIT_ENVIRONMENT;
      (options->json ? lw_print_json : lw_print_result_line)(result);
    }
  }
  if (!options->json)
    printf("%zu fail, %zu pass, %zu were not run\n", counts[LW_EXIT_WRONG], counts[LW_EXIT_DONE],
           counts[LW_EXIT_USAGE] + counts[LW_EXIT_ENVIRONMENT]);
  for (size_t j = 0; j < inventory->count; j++)
    if (!has_run[j])
      status = lw_complain(LW_EXIT_ENVIRONMENT, "%s ran none of the cases",
                           lw_device_selector(inventory->chosen[j]).text);
  free(has_run);
  return counts[LW_EXIT_WRONG] ? LW_EXIT_WRONG : status;
}

static int run_all(struct run_options *options, const struct lw_case_set *set) {
  const struct lw_device_options *choice = &options->choice;
  char *dead_stack = lw_report_unused_gpus(choice);
  for (size_t i = 0; i < choice->inventory->count; i++)
    lw_compile_health_kernel(choice->inventory->chosen[i], &choice->settings);
  int status = set->is_folder ? run_set(options, set) : run_file(options, *set->paths, *set->cases);
  if (!status && dead_stack)
    status = LW_EXIT_ENVIRONMENT;
  free(dead_stack);
  return status;
}

int lw_command_run(int argc, char **argv) {
  struct run_options options = {.trials = 1};
  struct lw_device_options *choice = &options.choice;
  const struct lw_option own[] = {{"--trials", "N",
                                   "Run the case N times in one launch (default: 1)",
                                   .count = &options.trials, .least = 1, .most = MOST_TRIALS},
                                  LW_DEVICE_OPTIONS(choice),
                                  LW_BUILD_OPTION(choice),
                                  {0}};
  const struct lw_usage usage = {
      .operands = "CASE",
      .doc =
          "Runs a case file on devices and judges what comes back. Several devices are shown side "
          "by side with the reference. If CASE is a folder, each of its .lw files gets one line. "
          "With --db, each failure is stored as a mismatch.\v"
          "The status is 1 if any device is wrong, crashes, hangs or refuses the kernel; else 2 if "
          "the case is undefined, or 3 if a device cannot run it. In a folder, such cases are "
          "passed over, but each device must run one.",
      .options = own,
      .if_none = "give a case file, or - for standard input",
      .if_several = "give one case file, not also '%s'",
      .database = true,
  };
  struct lw_common common = lw_parse_options(&usage, argc, argv);
  options.json = common.json;
  struct lw_case_set set;
  int status = lw_read_cases(*common.operands, &set) ? lw_choose_devices(choice) : LW_EXIT_USAGE;
  if (!status)
    status = lw_check_build_options(choice);
  if (!status && common.database_named)
    status = lw_open_database(common.database, LW_STORE_CREATE, &options.store);
  if (!status)
    status = run_all(&options, &set);
  lw_store_close(options.store);
  lw_case_set_free(&set);
  lw_device_options_free(choice);
  return status;
}
