/* Whether earlier bugs are still there: those of the database, and those of a file of known bugs.
 */
#include "fuzz/campaign/job.h"

#include "fuzz/generator/hangs.h"
#include "fuzz/triage/hit.h"
#include "fuzz/triage/investigate.h"
#include "fuzz/triage/known_bug.h"
#include "fuzz/triage/replay.h"
#include "reports/store/evidence.h"
#include "reports/store/settings.h"
#include "reports/trust.h"

#include <stdlib.h>
#include <string.h>

enum { BEYOND_TRIALS = 2 };

static void replay(struct lw_job *job, const struct lw_mismatch *mismatch) {
  struct lw_campaign *campaign = job->campaign;
  bool spared;
  job->store_failed = !lw_spares_gpu(campaign->store, mismatch, campaign->device, &spared);
  if (job->store_failed || spared)
    return;
  struct lw_replay_row row;
  struct lw_error error;
  enum lw_replay_result result =
      lw_replay(job->worker, mismatch, campaign->plan.trusted, &row, &error);
  row.campaign = campaign->id;
  if (result == LW_REPRODUCED || result == LW_GONE)
    job->store_failed = !lw_store_add_replay(campaign->store, &row);
  if (result == LW_NEEDS_CONSENT) {
    campaign->lacked_consent = true;
    campaign->settings->notify(campaign->device, "bug %s is not replayed: %s", mismatch->bug.text,
                               error.text);
  }
  lw_identity_free(&row.device);
}

/* Whether the example has just been built and run as it was when it failed. */
static bool ran_as_before(const struct lw_job *job, const struct lw_bug_record *bug,
                          const struct lw_case *c) {
  const struct lw_device *device = job->campaign->device;
  const char *given = job->campaign->plan.build_options;
  char *environment = lw_current_environment(device->family);
  char *configuration = lw_configuration(device->family, environment);
  bool alike = lw_same_text(bug->configuration, configuration) &&
               (!given || (bug->options && strstr(bug->options, given))) &&
               lw_may_rebuild(&(struct lw_mismatch){.options = bug->options}, c, device, given,
                              &(struct lw_error){0});
  free(environment);
  free(configuration);
  return alike;
}

/* Stores the attempt's failure as a mismatch of the bug or, if that has no id, of a provisional
 * one. False if it is not of the bug's kind. `id` gets its row, or 0 if it was only counted. */
static bool store_failure(struct lw_job *job, const struct lw_bug_record *bug,
                          const struct lw_attempt *attempt, int64_t *id) {
  size_t count;
  struct lw_hit *hits = lw_find_hits(job->worker, attempt, 1, &count), *hit = hits;
  bool uneven = lw_is_uneven_signature(bug->signature);
  while (hit < hits + count && (hit->mismatch.kind != bug->kind || hit->uneven != uneven))
    hit++;
  bool fails = hit < hits + count;
  if (fails) {
    lw_confirm(job->worker, hit);
    hit->mismatch.bug = bug->id;
    hit->mismatch.proven = bug->established;
    hit->mismatch.kernel = LW_NO_KERNEL;
    job->store_failed = !lw_campaign_commit(
        job->campaign, &(struct lw_progress){.mismatches = &hit->mismatch, .mismatch_count = 1});
    *id = hit->mismatch.id;
  }
  lw_hits_free(hits, count);
  return fails;
}

static bool store_example(struct lw_job *job, const struct lw_bug_record *bug,
                          const struct lw_attempt *attempt) {
  bool fails = store_failure(job, bug, attempt, &(int64_t){0});
  if (fails)
    lw_adopt_bug(job, bug->id);
  return fails;
}

/* The file may come from anyone, so its case is emitted afresh, with the campaign's own options. */
static struct lw_case *case_to_run(const struct lw_campaign *campaign,
                                   const struct lw_bug_record *bug) {
  const struct lw_device *device = campaign->device;
  struct lw_case *c = lw_example_for(device, bug);
  bool risky = c && !campaign->plan.steering.risks_hangs &&
               ((bug->kind == LW_KIND_HANG && device->gpu) || lw_may_hang(device, c));
  if (risky)
    lw_case_free(c);
  return risky ? NULL : c;
}

static void run_example(struct lw_job *job, const struct lw_bug_record *bug) {
  struct lw_case *c = case_to_run(job->campaign, bug);
  struct lw_mismatch rate = {.kind = bug->kind, .runs = bug->runs, .failures = bug->failures};
  unsigned passes = 0, needed = lw_runs_needed(&rate);
  for (unsigned run = 0; c && run == passes && run < needed; run++) {
    struct lw_attempt attempt = {.c = c, .trials = LW_MAX(bug->trials, 1)};
    if (run && bug->kind == LW_KIND_CRASH)
      lw_worker_restart(job->worker); /* it may spare every run in one process */
    passes += lw_attempt_all(job->worker, &attempt, 1, &(struct lw_error){0}) &&
              !store_example(job, bug, &attempt) && lw_ran(attempt.outcome) &&
              attempt.verdict.ruling == LW_LEGAL;
    lw_attempt_free(&attempt);
  }
  if (passes == needed && bug->failures && ran_as_before(job, bug, c))
    job->store_failed = !lw_store_known_passes(job->campaign->store, job->campaign->id, bug->id);
  lw_case_free(c);
}

/* Whether a fault beyond the bug's fingerprint has been found before, and is still there. */
static bool has_successor(struct lw_job *job, struct lw_bug_id bug) {
  lw_load_bugs(job);
  struct lw_needs needs;
  for (size_t i = 0; i < job->bug_count; i++)
    if (!job->bugs[i].fixed && lw_parse_needs(job->bugs[i].conditions, &needs) &&
        strcmp(needs.beyond.text, bug.text) == 0)
      return true;
  return false;
}

/* Left as a plain hit, it would be recognised as the bug that it lies beyond. So it is diagnosed at
 * once, and with all the time that the campaign has. */
static void establish_beyond(struct lw_job *job, struct lw_bug_id bug, const struct lw_case *c) {
  struct lw_campaign *campaign = job->campaign;
  struct lw_attempt attempt = {c, .trials = BEYOND_TRIALS};
  struct lw_investigation investigation = {campaign->store, job->worker, campaign->deadline,
                                           .trusted = true, .beyond = bug};
  struct lw_mismatch reduced = {0};
  struct lw_error error;
  int64_t id = 0;
  lw_worker_set_deadline(job->worker, campaign->deadline);
  if (lw_attempt_all(job->worker, &attempt, 1, &error) &&
      store_failure(job, &(struct lw_bug_record){.kind = LW_KIND_WRONG}, &attempt, &id) && id)
    job->store_failed |= lw_investigate(&investigation, id, &reduced, &error) == LW_STORE_FAILED;
  lw_mismatch_free(&reduced);
  lw_attempt_free(&attempt);
}

static void check_fingerprint(struct lw_job *job, const struct lw_bug_record *bug) {
  struct lw_needs needs;
  if (!lw_parse_needs(bug->conditions, &needs) || !needs.fingerprint.key)
    return;
  struct lw_case *example = case_to_run(job->campaign, bug);
  struct lw_case *beyond =
      example ? lw_beyond_fingerprint(job->worker, example, &needs.fingerprint) : NULL;
  if (beyond && !has_successor(job, bug->id))
    establish_beyond(job, bug->id, beyond);
  lw_case_free(beyond);
  lw_case_free(example);
}

static void recheck(struct lw_job *job, struct lw_recheck due) {
  struct lw_store *store = job->campaign->store;
  struct lw_mismatch mismatch = {0};
  struct lw_bug_record record = {0};
  job->store_failed = !lw_store_record(store, due.bug, &record) ||
                      (due.example && !lw_store_load(store, due.example, &mismatch));
  if (!job->store_failed && due.example)
    replay(job, &mismatch);
  else if (!job->store_failed)
    run_example(job, &record);
  if (!job->store_failed)
    check_fingerprint(job, &record);
  lw_mismatch_free(&mismatch);
  lw_bug_record_free(&record);
}

bool lw_recheck_next(struct lw_job *job) {
  struct lw_campaign *campaign = job->campaign;
  double deadline =
      campaign->settings->started + (campaign->deadline - campaign->settings->started) / 3;
  pthread_mutex_lock(&campaign->lock);
  bool taken = campaign->recheck_count && lw_now() < deadline;
  struct lw_recheck due =
      taken ? campaign->rechecks[--campaign->recheck_count] : (struct lw_recheck){0};
  pthread_mutex_unlock(&campaign->lock);
  if (!taken)
    return false;
  lw_worker_set_deadline(job->worker, deadline);
  recheck(job, due);
  lw_worker_set_deadline(job->worker, campaign->deadline);
  /* A bug that still fails and is not yet established is worth reducing, even with no new hit. */
  pthread_mutex_lock(&campaign->lock);
  campaign->may_have_unreduced = true;
  pthread_mutex_unlock(&campaign->lock);
  return true;
}
