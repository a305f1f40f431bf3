/* From failing attempts to mismatches. */
#include "fuzz/triage/hit.h"

#include "fuzz/reduce/edit.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/triage/confirm.h"
#include "sim/case/instrument.h"

#include <stdlib.h>

enum {
  TWIN_TRIALS = 4,  /* some faults spare a launch's first work-group */
  SPARED_STEPS = 8, /* which take about as long to compile as an empty module does */
};

/* A crash, a hang or a compile error blames no step until it is reduced. */
static bool find_symptom(const struct lw_hit *hit, const struct lw_attempt *attempt,
                         struct lw_symptom *symptom) {
  bool failed = lw_find_symptom(attempt, hit->uneven ? LW_EVENNESS : LW_RESULTS, symptom);
  if (!lw_is_judged(symptom->kind))
    symptom->blamed = attempt->c->step_count;
  return failed;
}

static const struct lw_attempt *failed_attempt(const struct lw_hit *hit) {
  return hit->rest.c ? &hit->rest : hit->attempt;
}

/* The twin blames the exact step, so it is preferred if the fault survives in it. */
static const struct lw_attempt *most_precise_attempt(const struct lw_hit *hit) {
  return lw_survival_of(&hit->twin) == LW_SURVIVES ? &hit->twin : failed_attempt(hit);
}

/* Whether a slice is valid, and would compile much faster than the whole. */
static bool is_worthwhile(struct lw_case *slice, const struct lw_case *whole) {
  return slice->step_count + SPARED_STEPS <= whole->step_count * 2 / 3 &&
         lw_validate(slice, &(struct lw_error){0});
}

/* NULL if the hit needs no twin, or if its slice is not worthwhile. */
static struct lw_case *make_twin(const struct lw_device *device, const struct lw_hit *hit,
                                 bool sliced) {
  const struct lw_case *c = failed_attempt(hit)->failing;
  struct lw_symptom symptom;
  find_symptom(hit, failed_attempt(hit), &symptom);
  if (symptom.blamed == c->step_count || lw_survival_of(&hit->twin) == LW_SURVIVES)
    return NULL;
  if (!sliced)
    return lw_observed_twin(device, c);
  struct lw_case *slice = lw_sliced(c, symptom.seen, c->steps[symptom.blamed].operand[0].variable);
  struct lw_case *twin = is_worthwhile(slice, c) ? lw_observed_twin(device, slice) : NULL;
  lw_case_free(slice);
  return twin;
}

static void free_with_case(struct lw_attempt *attempt) {
  lw_attempt_free(attempt);
  lw_case_free((struct lw_case *)attempt->c);
  attempt->c = NULL;
}

static void run_twins(struct lw_worker *worker, struct lw_hit *hits, size_t count, bool sliced) {
  struct lw_attempt *twins = lw_alloc(count, sizeof *twins);
  size_t *owners = lw_alloc(count, sizeof *owners);
  size_t made = 0;
  for (size_t i = 0; i < count; i++) {
    twins[made] = (struct lw_attempt){make_twin(lw_worker_device(worker), &hits[i], sliced),
                                      .trials = TWIN_TRIALS, .unconfirmed = true};
    owners[made] = i;
    made += twins[made].c != NULL;
  }
  struct lw_error error;
  lw_attempt_all(worker, twins, made, &error);
  for (size_t i = 0; i < made; i++) {
    free_with_case(&hits[owners[i]].twin);
    hits[owners[i]].twin = twins[i];
    hits[owners[i]].sliced = sliced;
  }
  free(owners);
  free(twins);
}

static void blame_steps(struct lw_worker *worker, struct lw_hit *hits, size_t count) {
  struct lw_symptom symptom;
  run_twins(worker, hits, count, true);
  run_twins(worker, hits, count, false);
  for (struct lw_hit *hit = hits; hit < hits + count; hit++) {
    find_symptom(hit, most_precise_attempt(hit), &symptom);
    lw_classify(lw_worker_device(worker), most_precise_attempt(hit)->c, &symptom, &hit->mismatch);
  }
}

struct lw_hit *lw_find_hits(struct lw_worker *worker, const struct lw_attempt *attempts,
                            size_t count, size_t *hit_count) {
  struct lw_hit *hits = lw_alloc(2 * count, sizeof *hits);
  struct lw_symptom symptom;
  size_t found = 0;
  for (size_t i = 0; i < 2 * count; i++) {
    struct lw_hit hit = {.attempt = &attempts[i / 2], .uneven = i % 2};
    if (find_symptom(&hit, hit.attempt, &symptom))
      hits[found++] = hit;
  }
  blame_steps(worker, hits, found);
  *hit_count = found;
  return hits;
}

/* Pinning a crash, a hang or a compile error to its kernel was already one run alone. Only a crash
 * at launch is worth more, since it may depend on the trials or on chance. */
static void confirm_fault(struct lw_worker *worker, struct lw_hit *hit) {
  const struct lw_attempt *attempt = failed_attempt(hit);
  struct lw_symptom symptom;
  find_symptom(hit, attempt, &symptom);
  lw_describe(worker, attempt, &symptom, &hit->mismatch);
  struct lw_mismatch again = {.trials = 1};
  if (symptom.kind == LW_KIND_CRASH && !symptom.while_compiling) {
    lw_worker_restart(worker);
    lw_measure(worker, (struct lw_attempt){.c = attempt->failing, .trials = attempt->trials},
               &symptom, &again);
  }
  hit->mismatch.trials = again.trials;
  hit->mismatch.runs = again.runs + 1;
  hit->mismatch.failures = again.failures + 1;
  lw_mismatch_free(&again);
}

/* Whether an attempt's wrong result repeats, alone or in the module that it first ran in. */
static bool confirm_result(struct lw_worker *worker, struct lw_hit *hit,
                           const struct lw_attempt *attempt, bool in_module, bool restarts) {
  if (in_module && !attempt->module)
    return false;
  struct lw_symptom symptom;
  find_symptom(hit, attempt, &symptom);
  lw_describe(worker, attempt, &symptom, &hit->mismatch);
  struct lw_attempt again = {.c = attempt->failing, .trials = attempt->trials};
  if (in_module) {
    char *needs = lw_format("%s\n%s", hit->mismatch.needs, attempt->module_needs);
    free(hit->mismatch.needs);
    hit->mismatch.needs = needs;
    again.source = attempt->module;
    again.needs = attempt->module_needs;
    again.entry = attempt->module_entry;
  }
  if (restarts)
    lw_worker_restart(worker);
  bool confirmed = lw_measure(worker, again, &symptom, &hit->mismatch);
  hit->mismatch.module = in_module ? lw_format("%s", again.source) : NULL;
  hit->mismatch.entry = again.entry;
  return confirmed;
}

/* Makes the failure of a changed case the hit's own. False if that case does not fail. */
static bool take_rest(struct lw_worker *worker, struct lw_hit *hit, const struct lw_case *c) {
  struct lw_attempt rest = {
      .c = lw_case_copy(c), .trials = TWIN_TRIALS, .compile_errors = hit->attempt->compile_errors};
  struct lw_error error;
  struct lw_symptom symptom;
  if (!lw_attempt_all(worker, &rest, 1, &error) || !find_symptom(hit, &rest, &symptom)) {
    free_with_case(&rest);
    return false;
  }
  lw_mismatch_free(&hit->mismatch);
  free_with_case(&hit->twin);
  free_with_case(&hit->rest);
  hit->rest = rest;
  blame_steps(worker, hit, 1);
  return true;
}

/* One subgroup operation is enough to make the lanes report their places. */
static void slice_uneven(struct lw_worker *worker, struct lw_hit *hit) {
  const struct lw_case *c = failed_attempt(hit)->failing;
  for (size_t i = 0; i < c->step_count; i++) {
    if (!lw_step_is_mapped(&c->steps[i]) || !lw_is_witnessed(c, i))
      continue;
    struct lw_case *slice = lw_sliced(c, i + 1, 0);
    if (is_worthwhile(slice, c))
      take_rest(worker, hit, slice);
    lw_case_free(slice);
    return;
  }
}

void lw_confirm(struct lw_worker *worker, struct lw_hit *hit) {
  if (!lw_is_judged(hit->mismatch.kind))
    return confirm_fault(worker, hit);
  if (hit->uneven && !failed_attempt(hit)->verdict.wrong_width) /* which may need the other steps */
    slice_uneven(worker, hit);
  /* If the twin was only unportable, the case is not tried: it lacks the ballots that excuse it. */
  const struct lw_attempt *best = most_precise_attempt(hit);
  bool try_both = best == &hit->twin && hit->mismatch.kind == LW_KIND_WRONG;
  /* A GPU's driver takes as long to start as dozens of kernels take to compile. That is not spent
   * on a hit whose cause is known. */
  bool restarts = !(hit->mismatch.proven && lw_worker_device(worker)->gpu);
  bool confirmed = false;
  for (int in_module = false; in_module <= true && !confirmed; in_module++)
    confirmed = confirm_result(worker, hit, best, in_module, restarts) ||
                (try_both && confirm_result(worker, hit, failed_attempt(hit), in_module, restarts));
  if (lw_is_judged(hit->mismatch.kind))
    hit->mismatch.survival = lw_survival_of(&hit->twin);
}

static struct lw_failure failure_of(const struct lw_device *device, const struct lw_hit *hit,
                                    const struct lw_attempt *attempt) {
  struct lw_symptom symptom;
  struct lw_failure failure;
  find_symptom(hit, attempt, &symptom);
  lw_make_failure(&failure, device, lw_case_copy(attempt->failing), &symptom);
  return failure;
}

/* A slice leaves out the steps that may have another fault. So cures are tried on the whole, unless
 * those steps are judged apart. */
struct lw_recognition lw_recognise_hit(struct lw_worker *worker, struct lw_hit *hit,
                                       const struct lw_bug_record *records, size_t count) {
  const struct lw_device *device = lw_worker_device(worker);
  struct lw_bench bench = lw_bench_for(worker, &hit->mismatch);
  bench.trials = LW_MAX(bench.trials, TWIN_TRIALS);
  struct lw_failure exact = failure_of(device, hit, most_precise_attempt(hit));
  struct lw_failure whole = failure_of(device, hit, failed_attempt(hit)), rest;
  bool partial =
      hit->sliced && !hit->attempt->judges_rest && whole.symptom.kind == exact.symptom.kind;
  struct lw_recognition recognition = lw_recognise_failure(
      &bench, partial ? &whole : &exact, &exact, records, count, LW_ANY_REST, &rest);
  bool confirmed = hit->mismatch.case_text;
  if (rest.c && !take_rest(worker, hit, rest.c))
    recognition = (struct lw_recognition){LW_RECOGNISED, recognition.bug, bench.compiles, true};
  else if (rest.c && confirmed)
    lw_confirm(worker, hit);
  lw_failure_free(&rest);
  lw_failure_free(&whole);
  lw_failure_free(&exact);
  return recognition;
}

void lw_hits_free(struct lw_hit *hits, size_t count) {
  for (size_t i = 0; i < count; i++) {
    lw_mismatch_free(&hits[i].mismatch);
    free_with_case(&hits[i].twin);
    free_with_case(&hits[i].rest);
  }
  free(hits);
}
