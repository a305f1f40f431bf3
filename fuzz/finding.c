/* From failing attempts to mismatches. */
#include "fuzz/finding.h"

#include "fuzz/confirm.h"

#include <stdlib.h>

/* Some faults spare a launch's first work-group. */
enum { TWIN_TRIALS = 4 };

/* A crash, a hang or a refusal blames no step until it is reduced. */
static bool find_symptom(const struct lw_finding *finding, const struct lw_attempt *attempt,
                         struct lw_symptom *symptom) {
  bool failed = lw_find_symptom(attempt, finding->uneven ? LW_EVENNESS : LW_RESULTS, symptom);
  if (!lw_is_judged(symptom->kind))
    symptom->blamed = attempt->c->step_count;
  return failed;
}

/* The attempt that says most: the twin if the fault survives in it. */
static const struct lw_attempt *witness(const struct lw_finding *finding) {
  return lw_survival_of(&finding->twin) == LW_SURVIVES ? &finding->twin : finding->attempt;
}

static bool needs_twin(const struct lw_finding *finding) {
  struct lw_symptom symptom;
  find_symptom(finding, finding->attempt, &symptom);
  return symptom.blamed < finding->attempt->c->step_count;
}

static void run_twins(struct lw_worker *worker, struct lw_finding *findings, size_t count) {
  struct lw_attempt *twins = lw_alloc(count, sizeof *twins);
  size_t made = 0;
  for (size_t i = 0; i < count; i++) {
    if (needs_twin(&findings[i]))
      findings[i].twin.c = lw_observed_twin(lw_worker_device(worker), findings[i].attempt->failing);
    if (findings[i].twin.c)
      twins[made++] = (struct lw_attempt){.c = findings[i].twin.c, .trials = TWIN_TRIALS};
  }
  struct lw_error error;
  lw_attempt_all(worker, twins, made, &error);
  for (size_t i = count; i-- > 0;)
    if (findings[i].twin.c)
      findings[i].twin = twins[--made];
  free(twins);
}

struct lw_finding *lw_examine(struct lw_worker *worker, const struct lw_attempt *attempts,
                              size_t count, size_t *finding_count) {
  struct lw_finding *findings = lw_alloc(2 * count, sizeof *findings);
  struct lw_symptom symptom;
  size_t found = 0;
  for (size_t i = 0; i < 2 * count; i++) {
    struct lw_finding finding = {.attempt = &attempts[i / 2], .uneven = i % 2};
    if (find_symptom(&finding, finding.attempt, &symptom))
      findings[found++] = finding;
  }
  run_twins(worker, findings, found);
  for (struct lw_finding *finding = findings; finding < findings + found; finding++) {
    find_symptom(finding, witness(finding), &symptom);
    lw_classify(lw_worker_device(worker), witness(finding)->c, &symptom, &finding->mismatch);
  }
  *finding_count = found;
  return findings;
}

static bool confirm_attempt(struct lw_worker *worker, struct lw_finding *finding,
                            const struct lw_attempt *attempt) {
  struct lw_symptom symptom;
  find_symptom(finding, attempt, &symptom);
  lw_describe(worker, attempt, &symptom, &finding->mismatch);
  if (lw_is_judged(symptom.kind))
    return lw_measure(worker, attempt->failing, attempt->trials, &symptom, &finding->mismatch);

  /* Pinning the fault to this kernel was a run alone. Only a crash is worth more of them. */
  struct lw_mismatch again = {.trials = 1};
  if (symptom.kind == LW_KIND_CRASH)
    lw_measure(worker, attempt->failing, attempt->trials, &symptom, &again);
  finding->mismatch.trials = again.trials;
  finding->mismatch.runs = again.runs + 1;
  finding->mismatch.failures = again.failures + 1;
  lw_mismatch_free(&again);
  return true;
}

void lw_confirm(struct lw_worker *worker, struct lw_finding *finding) {
  const struct lw_attempt *best = witness(finding);
  bool confirmed = confirm_attempt(worker, finding, best);
  /* A twin that was only unportable stands: the case itself lacks the reports that excuse it. */
  if (!confirmed && best == &finding->twin && finding->mismatch.kind == LW_KIND_WRONG)
    confirm_attempt(worker, finding, finding->attempt);
  finding->mismatch.survival = lw_survival_of(&finding->twin);
}

void lw_findings_free(struct lw_finding *findings, size_t count) {
  for (size_t i = 0; i < count; i++) {
    lw_mismatch_free(&findings[i].mismatch);
    lw_attempt_free(&findings[i].twin);
    lw_case_free((struct lw_case *)findings[i].twin.c);
  }
  free(findings);
}
