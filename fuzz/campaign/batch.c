/* One batch of a job's kernels: generating it, running it, and recording the results. */
#include "fuzz/campaign/job.h"

#include "fuzz/campaign/coverage.h"
#include "fuzz/campaign/remainder.h"
#include "fuzz/triage/hit.h"
#include "fuzz/triage/needs.h"
#include "reports/store/evidence.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
  COMMIT_SECONDS = 2,     /* at most this much work, or one batch, is done again after a SIGKILL */
  CONFIRMING_SECONDS = 2, /* that a job may spend on extra examples, plus a tenth of its time */
  MOST_SKIPPED = 100,     /* kernels in a row, before a job gives the device up */
  MOST_REMAINDERS = 2,    /* of one kernel */
};

bool lw_is_unannounced(struct lw_campaign *campaign, struct lw_bug_id bug) {
  pthread_mutex_lock(&campaign->lock);
  bool first = true;
  for (size_t i = 0; first && i < campaign->announced_count; i++)
    first = strcmp(campaign->announced[i].text, bug.text) != 0;
  if (first) {
    LW_APPEND(campaign->announced, campaign->announced_count, bug);
  }
  pthread_mutex_unlock(&campaign->lock);
  return first;
}

static const char *title_of(const struct lw_job *job, const struct lw_mismatch *mismatch) {
  for (size_t i = 0; i < job->bug_count; i++)
    if (strcmp(job->bugs[i].id.text, mismatch->bug.text) == 0)
      return job->bugs[i].title;
  return mismatch->title ? mismatch->title : mismatch->signature;
}

void lw_commit_job(struct lw_job *job) {
  struct lw_campaign *campaign = job->campaign;
  struct lw_progress *progress = &job->uncommitted;
  progress->covered_count = lw_merge_covered(progress->covered, progress->covered_count);
  if (progress->done_count && !job->store_failed)
    job->store_failed = !lw_campaign_commit(campaign, progress);
  for (size_t i = 0; i < progress->mismatch_count; i++) {
    struct lw_mismatch *mismatch = &progress->mismatches[i];
    if (mismatch->id && !mismatch->proven)
      lw_note_unexplained(job, mismatch->id, job->heard_of);
    if (!job->store_failed && mismatch->id && lw_is_unannounced(campaign, mismatch->bug))
      campaign->settings->notify(campaign->device, "mismatch %" PRId64 " (%s): %s", mismatch->id,
                                 lw_kind_names[mismatch->kind], title_of(job, mismatch));
    lw_mismatch_free(mismatch);
  }
  free(progress->done);
  free(progress->covered);
  free(progress->mismatches);
  *progress = (struct lw_progress){0};
  job->committed_at = lw_now();
}

static void record_attempt(struct lw_progress *progress, const struct lw_attempt *attempt,
                           uint64_t index) {
  if (!progress->done_count || progress->done[progress->done_count - 1].end != index) {
    progress->done = lw_grow(progress->done, progress->done_count, sizeof *progress->done);
    progress->done[progress->done_count++].first = index;
  }
  progress->done[progress->done_count - 1].end = index + 1;
  struct lw_totals *totals = &progress->totals;
  totals->attempts++;
  if (!lw_ran(attempt->outcome))
    return;

  const struct lw_case *c = attempt->c;
  totals->kernels++;
  totals->trials += attempt->trials * c->groups;
  totals->lanes += lw_lanes(c);
  for (size_t i = 0; i < c->step_count; i++)
    totals->steps += lw_is_tested(c->steps[i].op);
  if (attempt->verdict.ruling == LW_UNDEFINED) {
    totals->undefined++;
    return;
  }
  totals->lane_results += attempt->verdict.lane_results;
  lw_cover(attempt, &progress->covered, &progress->covered_count);
}

/* A kernel's remainders draw their inputs from the same generated case. */
static bool is_of_kernel(const struct lw_hit *hit, const struct lw_attempt *attempt) {
  return hit->attempt->context == attempt->context;
}

/* Gives each of an attempt's hits its bug, if one explains it. False if time ran out first, since
 * the hit would then look like a new bug. */
static bool recognise_hits(struct lw_job *job, const struct lw_attempt *attempt,
                           struct lw_hit *hits, size_t count) {
  for (struct lw_hit *hit = hits; hit < hits + count; hit++) {
    if (!is_of_kernel(hit, attempt) || !job->bug_count)
      continue;
    struct lw_recognition found = lw_recognise_hit(job->worker, hit, job->bugs, job->bug_count);
    if (found.result == LW_UNDECIDED && lw_worker_expired(job->worker))
      return false;
    if (found.result == LW_RECOGNISED) {
      hit->mismatch.bug = job->bugs[found.bug].id;
      hit->mismatch.proven = !found.doubtful;
    }
  }
  return true;
}

/* True if the store wants the hit as an example. Otherwise it is only counted. Further examples
 * cost a process and a compile each, and only help to diagnose a bug. */
static bool record_hit(struct lw_job *job, struct lw_hit *hit, uint64_t kernel) {
  struct lw_campaign *campaign = job->campaign;
  double started = lw_now();
  bool has_time =
      job->confirming_seconds < CONFIRMING_SECONDS + (started - campaign->settings->started) / 10;
  bool wanted = false, undiagnosed = !hit->mismatch.proven;
  job->store_failed |= !lw_store_wants(campaign->store, campaign->id, &hit->mismatch,
                                       has_time && undiagnosed ? LW_EXAMPLES : 1, &wanted);
  if (wanted) {
    struct lw_bug_id bug = hit->mismatch.bug;
    bool proven = hit->mismatch.proven;
    lw_confirm(job->worker, hit);
    hit->mismatch.bug = bug;
    /* A fault that does not fail every time alone may have passed the cure by luck. */
    hit->mismatch.proven =
        proven && lw_failed_alone(&hit->mismatch) && hit->mismatch.failures == hit->mismatch.runs;
  }
  job->confirming_seconds += lw_now() - started;
  hit->mismatch.kernel = kernel;
  struct lw_progress *progress = &job->uncommitted;
  LW_APPEND(progress->mismatches, progress->mismatch_count, hit->mismatch);
  hit->mismatch = (struct lw_mismatch){0};
  return wanted;
}

/* An attempt and its hits are committed together, and at once if one of them is an example.
 * The batch's attempts are followed by those of its remainders. */
static void record_batch(struct lw_job *job, const struct lw_attempt *attempts,
                         size_t attempt_count, struct lw_range batch) {
  struct lw_campaign *campaign = job->campaign;
  size_t count = batch.end - batch.first, hit_count;
  lw_worker_set_deadline(job->worker, campaign->deadline + LW_GRACE_SECONDS);
  struct lw_hit *hits = lw_find_hits(job->worker, attempts, attempt_count, &hit_count);
  if (hit_count)
    lw_load_bugs(job);
  for (size_t i = 0; i < count; i++) {
    uint64_t kernel = lw_plan_kernel(&campaign->plan, batch.first + i);
    if (attempts[i].outcome.stage == LW_STAGE_NONE) {
      if (attempts[i].suspected && (lw_stopping() || lw_now() >= campaign->deadline))
        campaign->settings->notify(campaign->device,
                                   "kernel %" PRIu64 " may crash or hang, but the campaign ended "
                                   "before that was confirmed; --resume runs it again",
                                   kernel);
      continue;
    }
    if (!recognise_hits(job, &attempts[i], hits, hit_count)) {
      campaign->settings->notify(campaign->device,
                                 "kernel %" PRIu64
                                 " fails, but time ran out before it was compared with "
                                 "the known bugs; --resume runs it again",
                                 kernel);
      continue;
    }
    if (attempts[i].outcome.status == LW_KILLED)
      campaign->settings->notify(campaign->device,
                                 "kernel %" PRIu64 " is not tested: on every try, %s", kernel,
                                 attempts[i].log);
    record_attempt(&job->uncommitted, &attempts[i], batch.first + i);
    bool has_example = false;
    for (size_t j = 0; j < hit_count; j++)
      if (is_of_kernel(&hits[j], &attempts[i]))
        has_example |= record_hit(job, &hits[j], kernel);
    if (has_example)
      lw_commit_job(job);
  }
  lw_hits_free(hits, hit_count);
  lw_worker_set_deadline(job->worker, campaign->deadline);
}

/* Puts the kernels that were not run back in the queue, and keeps track of the device's health. */
static void finish_batch(struct lw_job *job, const struct lw_attempt *attempts,
                         struct lw_range batch, const struct lw_error *failure, double seconds) {
  struct lw_campaign *campaign = job->campaign;
  pthread_mutex_lock(&campaign->lock);
  for (uint64_t index = batch.first; index < batch.end; index++) {
    const struct lw_attempt *attempt = &attempts[index - batch.first];
    if (attempt->outcome.stage == LW_STAGE_NONE) {
      lw_queue_put(&campaign->queue, (struct lw_range){index, index + 1});
    } else if (!lw_is_skipped(attempt->outcome) || campaign->device->compile_only) {
      job->failures = job->skipped = 0;
      *campaign->failure.text = 0;
    } else if (++job->skipped >= MOST_SKIPPED) {
      job->failures = LW_MOST_FAILURES;
      lw_fail(&job->failure, 0, "it takes no kernel: %s", attempt->log);
    }
  }
  if (failure) {
    job->failures++;
    campaign->failure = job->failure = *failure;
  }
  campaign->fuzzing_seconds += seconds;
  pthread_mutex_unlock(&campaign->lock);
}

/* Divides the seconds since the worker's waits were `before`. */
static void account(struct lw_job *job, struct lw_waits before, double seconds) {
  struct lw_waits after = lw_worker_waits(job->worker);
  const double waited[LW_JUDGING] = {[LW_COMPILING] = after.compiling - before.compiling,
                                     [LW_LAUNCHING] = after.launching - before.launching,
                                     [LW_RESTARTING] = after.restarting - before.restarting};
  for (enum lw_activity activity = 0; activity < LW_JUDGING; activity++) {
    job->spent[activity] += waited[activity];
    seconds -= waited[activity];
  }
  job->spent[LW_JUDGING] += seconds;
}

/* Runs what is left of each coverage kernel that gave a wrong result. Gives the number of attempts
 * with those appended, which own their cases. */
static size_t add_remainders(struct lw_job *job, struct lw_attempt *attempts, size_t count) {
  size_t total = count;
  for (size_t i = 0; i < count; i++) {
    const struct lw_attempt *last = &attempts[i];
    struct lw_case *c;
    for (unsigned left = MOST_REMAINDERS; last->judges_rest && left && (c = lw_remainder(last));
         left--) {
      attempts[total] = (struct lw_attempt){c,
                                            last->trials,
                                            last->fill,
                                            .context = last->context,
                                            .judges_rest = true,
                                            .compile_errors = last->compile_errors};
      lw_attempt_all(job->worker, &attempts[total], 1, &(struct lw_error){0});
      *attempts[total].verdict.uneven.text = 0; /* the kernel itself has shown that */
      last = &attempts[total++];
    }
  }
  return total;
}

static bool may_stop_compiler(const struct lw_job *job, const struct lw_case *c) {
  struct lw_needs needs;
  for (const struct lw_bug_record *bug = job->bugs; bug < job->bugs + job->bug_count; bug++)
    if (lw_parse_needs(bug->conditions, &needs) && needs.while_compiling &&
        lw_may_meet(job->campaign->device, c, bug))
      return true;
  return false;
}

static void run_kernels(struct lw_job *job, struct lw_range batch) {
  struct lw_campaign *campaign = job->campaign;
  double started = lw_now();
  struct lw_waits waits = lw_worker_waits(job->worker);
  struct lw_generated generated[LW_BATCH];
  struct lw_attempt attempts[LW_BATCH * (1 + MOST_REMAINDERS)] = {0};
  size_t count = batch.end - batch.first;
  for (size_t i = 0; i < count; i++) {
    lw_generate(campaign->generator, lw_plan_kernel(&campaign->plan, batch.first + i),
                &generated[i]);
    attempts[i] = (struct lw_attempt){generated[i].c,
                                      generated[i].trials,
                                      lw_draw_inputs,
                                      .context = &generated[i],
                                      .alone = may_stop_compiler(job, generated[i].c),
                                      .judges_rest = generated[i].coverage,
                                      .compile_errors = &job->compile_errors};
  }
  struct lw_error error;
  bool failed =
      !lw_attempt_all(job->worker, attempts, count, &error) && !lw_worker_expired(job->worker);
  size_t total = failed ? count : add_remainders(job, attempts, count);
  account(job, waits, lw_now() - started);
  double each = (lw_now() - started) / count;
  job->kernel_seconds = job->kernel_seconds ? (3 * job->kernel_seconds + each) / 4 : each;
  record_batch(job, attempts, total, batch);
  finish_batch(job, attempts, batch, failed ? &error : NULL, lw_now() - started);
  for (size_t i = 0; i < total; i++) {
    lw_attempt_free(&attempts[i]);
    if (i < count)
      lw_generated_free(&generated[i]);
    else
      lw_case_free((struct lw_case *)attempts[i].c);
  }
}

/* Kernels in one module share the fixed cost of compiling it. But on a CPU a full batch could
 * outlast a short campaign. So there a batch holds about a second's work, and up to four seconds'
 * while the campaign is far from both its start and its end. */
static unsigned batch_size(const struct lw_job *job) {
  const struct lw_device *device = job->campaign->device;
  const struct lw_stack *stack = lw_stacks[device->stack];
  unsigned least =
      LW_MIN(LW_MAX(stack->compiler->module_kernels, stack->runner->module_kernels), LW_BATCH);
  unsigned size = device->gpu ? LW_BATCH : LW_MAX(least, 1);
  double margin =
      fmin(lw_now() - job->campaign->settings->started, job->campaign->deadline - lw_now());
  double seconds = fmin(fmax(margin / 10, 1), 4);
  while (2 * size <= LW_BATCH && job->kernel_seconds && 2 * size * job->kernel_seconds < seconds)
    size *= 2;
  return size;
}

bool lw_fuzz_batch(struct lw_job *job) {
  struct lw_campaign *campaign = job->campaign;
  struct lw_range batch;
  pthread_mutex_lock(&campaign->lock);
  bool taken = lw_queue_take(&campaign->queue, &campaign->plan, batch_size(job), &batch);
  pthread_mutex_unlock(&campaign->lock);
  if (!taken)
    return false;
  run_kernels(job, batch);
  if (job->failures || lw_now() - job->committed_at >= COMMIT_SECONDS)
    lw_commit_job(job);
  if (job->failures && job->failures < LW_MOST_FAILURES) {
    campaign->settings->notify(campaign->device, "replacing a worker: %s", job->failure.text);
    lw_worker_restart(job->worker);
    for (unsigned i = 0; i < 10 * job->failures && !lw_worker_expired(job->worker); i++)
      usleep(100000); /* a GPU that was reset needs a moment */
  }
  return true;
}
