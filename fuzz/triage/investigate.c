/* Takes a stored mismatch to a bug that is ready to file: recognises it, or else reduces it and
 * finds its cures. */
#include "fuzz/triage/investigate.h"

#include "fuzz/reduce/reduce.h"
#include "fuzz/reduce/root.h"
#include "fuzz/triage/blame.h"
#include "fuzz/triage/confirm.h"
#include "fuzz/triage/diagnose.h"
#include "fuzz/triage/recognise.h"
#include "fuzz/triage/replay.h"
#include "reports/store/evidence.h"
#include "reports/trust.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The share of the time that shrinking may take. The rest is for confirming, neighbours and cures.
 */
static const double shrinking_share = 0.6;

/* Seconds after which a candidate counts as hanging. The final case gets the full timeout. */
static const double hang_timeout = 2;

/* Held while a new cause is compared with the established ones and stored, so that two jobs which
 * find one cause together make one bug. */
static pthread_mutex_t filing = PTHREAD_MUTEX_INITIALIZER;

struct reduction {
  const struct lw_investigation *investigation;
  struct lw_bench bench;
  const struct lw_device *device;
  struct lw_mismatch original;
  struct lw_failure failure;
  double timeout; /* the worker's own */
  double started;

  struct lw_bug_id known; /* the established bug that is sure to explain it; else empty */
  struct lw_narrowing narrowing;
  struct lw_extent extent;
  bool store_failed;
};

/* The user's part of the stored build options. Each candidate adds the options of its own case. */
static char *added_options(const struct reduction *reduction, const struct lw_case *c) {
  const char *stored = reduction->original.options ? reduction->original.options : "";
  char *own = lw_build_options(reduction->device, c);
  size_t length = strncmp(stored, own, strlen(own)) == 0 ? strlen(own) : 0;
  bool comparable =
      reduction->original.device.stack &&
      strcmp(reduction->original.device.stack, lw_stacks[reduction->device->stack]->name) == 0;
  free(own);
  return lw_format("%s", comparable ? stored + length + strspn(stored + length, " ") : "");
}

static enum lw_reduction_result stopped(const struct reduction *reduction) {
  return lw_worker_expired(reduction->bench.worker) ? LW_OUT_OF_TIME : LW_DEVICE_FAILED;
}

static enum lw_reduction_result run_until_failure(struct reduction *reduction,
                                                  const struct lw_case *c, struct lw_error *error) {
  const struct lw_mismatch *original = &reduction->original;
  for (unsigned run = 0; run < lw_runs_needed(original) && !reduction->failure.c; run++) {
    struct lw_attempt attempt = {
        .c = c, .trials = reduction->bench.trials, .unconfirmed = !lw_is_judged(original->kind)};
    struct lw_symptom symptom;
    if (!lw_attempt_all(reduction->bench.worker, &attempt, 1, error))
      return stopped(reduction);
    if (lw_find_symptom(&attempt, lw_is_uneven(original) ? LW_EVENNESS : LW_RESULTS, &symptom) &&
        symptom.kind == original->kind)
      lw_make_failure(&reduction->failure, reduction->device, lw_case_copy(c), &symptom);
    lw_attempt_free(&attempt);
  }
  return reduction->failure.c ? LW_REDUCED : LW_NOT_REPRODUCED;
}

/* Tries the established bugs' cures on the failure. If they only bring another of its kind to
 * light, that replaces it, so that reduction cannot slip back to a known fault; this then returns
 * true. */
static bool recognise(struct reduction *reduction) {
  struct lw_bug_record *bugs = NULL;
  size_t count = 0;
  reduction->store_failed |= !lw_store_established(reduction->investigation->store,
                                                   reduction->device->family, &bugs, &count);
  struct lw_failure rest;
  struct lw_recognition found = lw_recognise_failure(&reduction->bench, &reduction->failure, NULL,
                                                     bugs, count, LW_REST_OF_ITS_KIND, &rest);
  bool replaced = rest.c;
  if (replaced) {
    lw_failure_free(&reduction->failure);
    reduction->failure = rest;
  } else if (found.result == LW_RECOGNISED && !found.doubtful) {
    reduction->known = bugs[found.bug].id;
  }
  lw_bug_records_free(bugs, count);
  return replaced;
}

/* A crash may need a process that has loaded no other kernel. Then each candidate gets one. */
static enum lw_reduction_result reproduce(struct reduction *reduction, const struct lw_case *c,
                                          struct lw_error *error) {
  struct lw_worker *worker = reduction->bench.worker;
  if (reduction->original.kind != LW_KIND_CRASH || reduction->original.while_compiling)
    return run_until_failure(reduction, c, error);
  if (!lw_device_is_healthy(worker, error))
    return stopped(reduction);
  enum lw_reduction_result result = run_until_failure(reduction, c, error);
  if (result != LW_NOT_REPRODUCED)
    return result;
  lw_worker_set_one_module(worker, true);
  lw_worker_restart(worker);
  return run_until_failure(reduction, c, error);
}

/* Makes the failure, and sees whether it is known. A large kernel takes seconds to compile, so a
 * result is judged again from the stored output, and only the step blamed runs if that is enough to
 * fail. A cure of anything else means nothing until the case has been seen to fail in this process.
 */
static enum lw_reduction_result begin(struct reduction *reduction, const struct lw_case *c,
                                      struct lw_error *error) {
  const struct lw_investigation *investigation = reduction->investigation;
  struct lw_failure *failure = &reduction->failure;
  bool recalled = lw_is_judged(reduction->original.kind) && !*investigation->beyond.text &&
                  lw_recall(reduction->device, &reduction->original, c, failure);
  enum lw_reduction_result result = recalled ? LW_REDUCED : reproduce(reduction, c, error);
  if (result == LW_REDUCED && !investigation->asked && !*investigation->beyond.text)
    recognise(reduction);
  if (*reduction->known.text)
    return LW_ALREADY_KNOWN;
  if (!recalled || lw_reduce_to_step(reduction->bench.worker, failure, reduction->bench.trials))
    return result;
  struct lw_case *start = lw_case_copy(failure->c);
  lw_failure_free(failure);
  result = reproduce(reduction, start, error);
  lw_case_free(start);
  return result;
}

static enum lw_survival try_observed(const struct reduction *reduction) {
  const struct lw_case *c = reduction->failure.c;
  if (!lw_is_judged(reduction->failure.symptom.kind) ||
      reduction->failure.symptom.blamed == c->step_count)
    return LW_SURVIVAL_UNTRIED;
  struct lw_case *observed = lw_observed_twin(reduction->device, c);
  struct lw_attempt twin = {.c = observed, .trials = reduction->bench.trials};
  struct lw_error error;
  if (observed)
    lw_attempt_all(reduction->bench.worker, &twin, 1, &error);
  enum lw_survival survival = lw_survival_of(&twin);
  lw_attempt_free(&twin);
  lw_case_free(observed);
  return survival;
}

static void try_other_devices(struct reduction *reduction) {
  const struct lw_investigation *investigation = reduction->investigation;
  struct lw_worker_settings settings = *lw_worker_settings(reduction->bench.worker);
  settings.build_options = NULL;
  for (size_t i = 0; i < investigation->device_count; i++) {
    const struct lw_device *device = investigation->devices[i];
    if (device->stack == reduction->device->stack &&
        (device->index == reduction->device->index || lw_runner_of(device)->is_reference))
      continue;
    if (reduction->device->single_process)
      lw_worker_restart(reduction->bench.worker); /* or the other worker could wait for this one */
    struct lw_worker *other = lw_worker_new(device, &settings);
    lw_worker_set_deadline(other, lw_worker_deadline(reduction->bench.worker));
    lw_narrow_device(
        &(struct lw_bench){other, reduction->bench.trials, .runs = reduction->bench.runs},
        &reduction->failure, &reduction->narrowing);
    lw_worker_free(other);
  }
}

/* True if no pass could shrink it further before its share of the time ran out. */
static bool shrink(struct reduction *reduction) {
  struct lw_worker *worker = reduction->bench.worker;
  double deadline = lw_worker_deadline(worker);
  lw_worker_set_deadline(worker, lw_now() + shrinking_share * (deadline - lw_now()));
  bool minimal = lw_reduce(worker, &reduction->failure, reduction->bench.trials);
  lw_worker_set_deadline(worker, deadline);
  lw_settle_blame(reduction->device, &reduction->failure);
  return minimal;
}

static void narrow(struct reduction *reduction) {
  lw_neighbours_free(reduction->narrowing.neighbours, reduction->narrowing.count);
  lw_experiment_free(&reduction->extent.plainer);
  reduction->narrowing = (struct lw_narrowing){0};
  lw_narrow_step(&reduction->bench, &reduction->failure, &reduction->narrowing, &reduction->extent);
}

/* Makes the failure the plainest example of its fault: that of the built-in which causes it, in the
 * operation that the most drivers have. False if time ran out first. */
static bool find_example(struct reduction *reduction) {
  if (*reduction->investigation->beyond.text) {
    narrow(reduction);
    return !reduction->bench.stopped;
  }
  if (!shrink(reduction) ||
      (lw_find_root(&reduction->bench, &reduction->failure) && !shrink(reduction)))
    return false;
  if (recognise(reduction) && !shrink(reduction))
    return false;
  if (*reduction->known.text && !reduction->investigation->asked)
    return true;
  narrow(reduction);
  if (reduction->extent.plainer.failing && lw_is_lone_step(&reduction->failure)) {
    lw_adopt(&reduction->failure, reduction->device, &reduction->extent.plainer);
    if (!shrink(reduction))
      return false;
    narrow(reduction);
  }
  return !reduction->bench.stopped;
}

/* Runs the failure alone. If time runs out first, its last run during reduction is stored. */
static enum lw_reduction_result confirm(struct reduction *reduction, struct lw_mismatch *reduced,
                                        struct lw_error *error) {
  struct lw_worker *worker = reduction->bench.worker;
  struct lw_failure *failure = &reduction->failure;
  *reduced = failure->evidence;
  failure->evidence = (struct lw_mismatch){0};
  struct lw_attempt attempt = {.c = failure->c, .trials = reduction->bench.trials};
  double timeout = lw_worker_settings(worker)->timeout;
  lw_worker_set_timeout(worker, reduction->timeout);
  struct lw_symptom symptom = failure->symptom;
  if (!symptom.while_compiling)
    lw_worker_restart(worker);
  bool confirmed = lw_measure(worker, attempt, &symptom, reduced);
  lw_worker_set_timeout(worker, timeout);
  if (confirmed)
    return LW_REDUCED;
  if (lw_device_is_healthy(worker, error))
    return LW_NOT_REPRODUCED;
  if (!lw_worker_expired(worker))
    return LW_DEVICE_FAILED;
  return reduced->case_text && !reduced->runs ? LW_REDUCED : LW_OUT_OF_TIME;
}

static bool example_passes(const struct reduction *reduction, const struct lw_bug_record *bug) {
  struct lw_case *c = lw_example_for(reduction->device, bug);
  struct lw_attempt attempt = {c, .trials = LW_MAX(bug->trials, 1)};
  bool passes = c && lw_attempt_all(reduction->bench.worker, &attempt, 1, &(struct lw_error){0}) &&
                lw_ran(attempt.outcome) && attempt.verdict.ruling == LW_LEGAL;
  lw_attempt_free(&attempt);
  lw_case_free(c);
  return passes;
}

/* A fixed bug with the same cures is not the cause, unless its own example fails again. */
static void part_from_fixed(struct reduction *reduction, struct lw_bug_record *cause) {
  struct lw_bug_record *bugs = NULL;
  size_t count = 0;
  reduction->store_failed |= !lw_store_established(reduction->investigation->store,
                                                   reduction->device->family, &bugs, &count);
  struct lw_known_bug bug;
  for (size_t i = 0; i < count; i++)
    if (lw_read_known_bug(&bugs[i], &bug) && lw_is_gone(&bug) && lw_same_cause(&bugs[i], cause) &&
        example_passes(reduction, &bugs[i]))
      lw_put_beyond(cause, bugs[i].id);
  lw_bug_records_free(bugs, count);
}

/* Files a stored example under the established bug with its cause, or else establishes that. */
static bool file(const struct reduction *reduction, int64_t id, struct lw_bug_record *cause) {
  struct lw_store *store = reduction->investigation->store;
  struct lw_bug_record *bugs = NULL;
  size_t count = 0, same = 0;
  pthread_mutex_lock(&filing);
  bool stored = lw_store_established(store, reduction->device->family, &bugs, &count);
  while (same < count && !lw_same_cause(&bugs[same], cause))
    same++;
  if (same < count)
    stored = lw_store_recognised(store, id, bugs[same].id);
  else
    stored = stored && lw_store_unrecognised(store, id, &cause->id) &&
             lw_store_establish(store, id, cause);
  pthread_mutex_unlock(&filing);
  lw_bug_records_free(bugs, count);
  return stored;
}

static char *copy_of(const char *text) { return text ? lw_format("%s", text) : NULL; }

/* The cause is known only once the example is minimal and its cures have been tried. If time ran
 * out before that, the mismatch stays in its present bug. */
static bool diagnose_and_store(struct reduction *reduction, bool minimal,
                               struct lw_mismatch *reduced) {
  struct lw_store *store = reduction->investigation->store;
  struct lw_bench bench = lw_bench_for(reduction->bench.worker, reduced);
  reduction->bench.runs = LW_MAX(reduction->bench.runs, bench.runs);
  char *blamed =
      (reduced->component && reduced->while_compiling) || reduced->kind == LW_KIND_UNPORTABLE
          ? copy_of(reduced->component)
          : lw_blame(reduction->bench.worker, reduction->failure.c, reduced->kind);
  if (reduced->kind == LW_KIND_WRONG || reduced->component) {
    free(reduced->component);
    reduced->component = copy_of(blamed);
  }
  struct lw_bug_record cause = {.established = true,
                                .family = copy_of(reduction->device->family),
                                .stack = copy_of(lw_stacks[reduction->device->stack]->name),
                                .component = blamed,
                                .case_text = copy_of(reduced->case_text),
                                .signature = copy_of(reduced->signature)};
  bool known = *reduction->known.text;
  bool diagnosed =
      minimal && !known &&
      lw_find_cures(&reduction->bench, &reduction->failure, reduced, &reduction->extent, &cause);
  if (diagnosed && *reduction->investigation->beyond.text)
    lw_put_beyond(&cause, reduction->investigation->beyond);
  else if (diagnosed)
    part_from_fixed(reduction, &cause);
  if (!known || reduction->investigation->asked) {
    lw_narrow_launch(&reduction->bench, &reduction->failure, &reduction->narrowing);
    reduced->survival = try_observed(reduction);
    try_other_devices(reduction);
  }
  reduced->device = lw_identify(reduction->device);
  reduced->kernel = reduction->original.kernel;
  reduced->seconds = lw_now() - reduction->started;
  bool stored = lw_store_reduced(store, reduction->original.id, reduced) &&
                lw_store_add_neighbours(store, reduced->id, reduction->narrowing.neighbours,
                                        reduction->narrowing.count) &&
                (!known || lw_store_recognised(store, reduced->id, reduction->known)) &&
                (!diagnosed || file(reduction, reduced->id, &cause));
  lw_bug_record_free(&cause);
  int64_t id = reduced->id;
  lw_mismatch_free(reduced);
  return stored && lw_store_load(store, id, reduced);
}

static enum lw_reduction_result reduce(struct reduction *reduction, const struct lw_case *c,
                                       struct lw_mismatch *reduced, struct lw_error *error) {
  if (reduction->original.kind == LW_KIND_HANG)
    lw_worker_set_timeout(reduction->bench.worker, LW_MIN(reduction->timeout, hang_timeout));
  enum lw_reduction_result result = begin(reduction, c, error);
  bool minimal = result == LW_REDUCED && find_example(reduction);
  if (result == LW_REDUCED)
    result = confirm(reduction, reduced, error);
  if (result == LW_REDUCED)
    return diagnose_and_store(reduction,
                              minimal && reduced->kind == reduction->failure.symptom.kind, reduced)
               ? LW_REDUCED
               : LW_STORE_FAILED;
  if (!*reduction->known.text)
    return result;
  return lw_store_recognised(reduction->investigation->store, reduction->original.id,
                             reduction->known)
             ? LW_ALREADY_KNOWN
             : LW_STORE_FAILED;
}

/* Reduces with the stored build options, and puts the worker's settings back. */
static enum lw_reduction_result reduce_as_built(struct reduction *reduction,
                                                const struct lw_case *c,
                                                struct lw_mismatch *reduced,
                                                struct lw_error *error) {
  struct lw_worker *worker = reduction->bench.worker;
  struct lw_worker_settings settings = *lw_worker_settings(worker);
  if (!reduction->investigation->trusted &&
      !lw_may_rebuild(&reduction->original, c, reduction->device, settings.build_options, error)) {
    lw_ask_for_consent(error);
    return LW_UNTRUSTED;
  }
  double deadline = lw_worker_deadline(worker);
  char *options = added_options(reduction, c);
  reduction->timeout = settings.timeout;
  lw_worker_set_build_options(worker, options);
  lw_worker_set_deadline(worker, LW_MIN(deadline, reduction->investigation->deadline));
  enum lw_reduction_result result = reduce(reduction, c, reduced, error);
  lw_worker_set_deadline(worker, deadline);
  lw_worker_set_timeout(worker, settings.timeout);
  lw_worker_set_one_module(worker, settings.one_module);
  lw_worker_set_build_options(worker, settings.build_options);
  free(options);
  return reduction->store_failed ? LW_STORE_FAILED : result;
}

enum lw_reduction_result lw_investigate(const struct lw_investigation *investigation, int64_t id,
                                        struct lw_mismatch *reduced, struct lw_error *error) {
  struct reduction reduction = {investigation, .device = lw_worker_device(investigation->worker),
                                .started = lw_now()};
  *reduced = (struct lw_mismatch){0};
  if (!lw_store_load(investigation->store, id, &reduction.original))
    return LW_STORE_FAILED;
  reduction.bench = lw_bench_for(investigation->worker, &reduction.original);
  struct lw_case *stored = lw_mismatch_case(&reduction.original, error);
  struct lw_case *c = stored ? lw_lower_for(reduction.device, stored) : NULL;
  lw_case_free(stored);
  enum lw_reduction_result result = LW_NOT_REPRODUCED;
  if (reduction.original.kind == LW_KIND_HANG && reduction.device->gpu && !investigation->asked)
    result = LW_HANGS_GPU;
  else if (c)
    result = reduce_as_built(&reduction, c, reduced, error);
  /* To pass on another kind of device, or in another configuration, says nothing of the case. */
  if (result == LW_NOT_REPRODUCED &&
      lw_is_configured_alike(&reduction.original.device, reduction.device) &&
      !lw_store_give_up(investigation->store, id))
    result = LW_STORE_FAILED;
  if (result != LW_REDUCED)
    lw_mismatch_free(reduced);
  lw_case_free(c);
  lw_neighbours_free(reduction.narrowing.neighbours, reduction.narrowing.count);
  lw_experiment_free(&reduction.extent.plainer);
  lw_failure_free(&reduction.failure);
  lw_mismatch_free(&reduction.original);
  return result;
}
