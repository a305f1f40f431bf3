/* How a job divides its time. It replays earlier bugs first, and then runs batches of kernels, with
 * reductions in between. */
#include "fuzz/campaign/job.h"

#include "fuzz/triage/investigate.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* In seconds. Without a time limit a reduction gets longer, since one that is cut short on a busy
 * machine must do much of its work again. */
enum { LONGEST_REDUCTION = 30, SHORTEST_REDUCTION = 3, UNHURRIED_REDUCTION = 120 };
enum { FEW_REDUCTIONS = 12 }; /* seconds too */

/* The part of a campaign's first `seconds` that reduction may take. It grows from a quarter to
 * three fifths, because nearly every early hit is new, and reducing them all would stall the
 * search. Until each built-in has been tried at the common widths it is a tenth, or more in a
 * campaign so short that it would then explain nothing. */
static double reduction_share(const struct lw_campaign *campaign, double seconds) {
  const struct lw_kernel_queue *queue = &campaign->queue;
  bool opening =
      queue->count &&
      lw_is_opening(campaign->generator,
                    lw_plan_kernel(&campaign->plan, queue->ranges[queue->count - 1].first));
  double usual = fmin(0.25 + seconds / 800, 0.6);
  double in_all = (campaign->deadline - campaign->settings->started) * campaign->jobs;
  return opening ? fmin(fmax(0.1, FEW_REDUCTIONS / in_all), usual) : usual;
}

/* The seconds that the next reduction may take, or 0 if reduction has had its share so far. Once
 * the kernels have run out, each job may have one more. */
static double reduction_budget(const struct lw_campaign *campaign) {
  double share = reduction_share(campaign, lw_now() - campaign->settings->started);
  double earned = campaign->fuzzing_seconds * share / (1 - share);
  if (!campaign->queue.count)
    earned += LONGEST_REDUCTION * campaign->jobs;
  if (!campaign->may_have_unreduced || campaign->reducing_seconds >= earned)
    return 0;
  double length = campaign->deadline - campaign->settings->started;
  double most = length * campaign->jobs * reduction_share(campaign, length);
  double left = fmin(campaign->deadline - lw_now(), most - campaign->reducing_seconds);
  return left < SHORTEST_REDUCTION ? 0 : fmin(left, LONGEST_REDUCTION);
}

static bool contains(const struct lw_ids *ids, int64_t id) {
  for (size_t i = 0; i < ids->count; i++)
    if (ids->items[i] == id)
      return true;
  return false;
}

/* Picks a mismatch that no job has reduced, and charges its whole budget in advance. 0 for none. */
static int64_t take_reduction(struct lw_job *job, double *seconds) {
  struct lw_campaign *campaign = job->campaign;
  struct lw_ids waiting = {0}, *taken = &campaign->reduced;
  int64_t id = 0;
  pthread_mutex_lock(&campaign->lock);
  *seconds = reduction_budget(campaign);
  /* With no time limit, a campaign does not end before it has tried to explain all that is new. */
  bool overtime = !*seconds && !campaign->queue.count && isinf(campaign->deadline) &&
                  campaign->may_have_unreduced;
  if (overtime || (*seconds && isinf(campaign->deadline)))
    *seconds = UNHURRIED_REDUCTION;
  job->store_failed =
      *seconds && !lw_store_unreduced(campaign->store, campaign->id,
                                      overtime ? LW_DUE_PROVISIONAL : LW_DUE, &waiting);
  for (size_t i = 0; !id && i < waiting.count; i++)
    id = contains(taken, waiting.items[i]) ? 0 : waiting.items[i];
  if (id) {
    LW_APPEND(taken->items, taken->count, id);
    campaign->reducing_seconds += *seconds;
  } else if (*seconds) {
    campaign->may_have_unreduced = false;
  }
  pthread_mutex_unlock(&campaign->lock);
  free(waiting.items);
  return id;
}

/* Reduces one mismatch. False if none is due. */
static bool reduce_next(struct lw_job *job) {
  struct lw_campaign *campaign = job->campaign;
  const struct lw_fuzz_settings *settings = campaign->settings;
  double seconds;
  int64_t id = settings->reduce && !job->failures ? take_reduction(job, &seconds) : 0;
  if (!id)
    return job->store_failed;
  lw_commit_job(job);
  struct lw_investigation investigation = {campaign->store,
                                           job->worker,
                                           lw_now() + seconds,
                                           settings->inventory->chosen,
                                           settings->inventory->count,
                                           .trusted = campaign->plan.trusted};
  struct lw_mismatch reduced;
  struct lw_error error;
  enum lw_reduction_result result = lw_investigate(&investigation, id, &reduced, &error);
  if (result == LW_REDUCED)
    lw_adopt_bug(job, reduced.bug);
  pthread_mutex_lock(&campaign->lock);
  campaign->reducing_seconds -= investigation.deadline - lw_now();
  pthread_mutex_unlock(&campaign->lock);
  if (result == LW_REDUCED && lw_is_unannounced(campaign, reduced.bug))
    settings->notify(campaign->device, "mismatch %" PRId64 " reduces to bug %s: %s", id,
                     reduced.bug.text, reduced.title);
  if (result == LW_UNTRUSTED)
    settings->notify(campaign->device, "mismatch %" PRId64 " is not reduced: %s", id, error.text);
  job->store_failed |= result == LW_STORE_FAILED;
  lw_mismatch_free(&reduced);
  return true;
}

/* Each new bug would have all that is unexplained tried again. So that waits until nothing is left
 * to reduce, or for the last tenth of the campaign. */
static bool is_time_to_explain(struct lw_campaign *campaign) {
  pthread_mutex_lock(&campaign->lock);
  bool idle = !campaign->may_have_unreduced || !campaign->settings->reduce;
  pthread_mutex_unlock(&campaign->lock);
  return idle || lw_now() - campaign->settings->started > 9 * (campaign->deadline - lw_now());
}

bool lw_run_job(struct lw_campaign *campaign) {
  struct lw_job job = {campaign, .worker = lw_campaign_worker(campaign)};
  double started = lw_now();
  lw_worker_set_deadline(job.worker, campaign->deadline);
  while (!job.store_failed && job.failures < LW_MOST_FAILURES && !lw_worker_expired(job.worker))
    if (!lw_recheck_next(&job) && !(is_time_to_explain(campaign) && lw_explain_next(&job)) &&
        !reduce_next(&job) && !lw_fuzz_batch(&job))
      break;
  lw_commit_job(&job);
  lw_worker_set_deadline(job.worker, campaign->deadline + LW_GRACE_SECONDS);
  while (!job.store_failed && !job.failures && !lw_worker_expired(job.worker) &&
         lw_explain_next(&job))
    continue;
  pthread_mutex_lock(&campaign->lock);
  campaign->spent[LW_DIAGNOSING] += lw_now() - started;
  for (enum lw_activity activity = 0; activity < LW_DIAGNOSING; activity++) {
    campaign->spent[activity] += job.spent[activity];
    campaign->spent[LW_DIAGNOSING] -= job.spent[activity];
  }
  campaign->may_have_hung |= lw_worker_may_have_hung(job.worker);
  campaign->needs_health_check |= lw_worker_doubts_device(job.worker);
  if (job.failures >= LW_MOST_FAILURES)
    campaign->failure = job.failure;
  pthread_mutex_unlock(&campaign->lock);
  lw_worker_free(job.worker);
  lw_bug_records_free(job.bugs, job.bug_count);
  free(job.compile_errors);
  return !job.store_failed;
}
