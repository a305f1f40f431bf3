/* The fuzzer runs a campaign on each chosen device, all at once, and owns their jobs' threads. */
#include "fuzz/campaign/fuzzer.h"

#include "devices/worker/remote/machine.h"
#include "fuzz/campaign/job.h"

#include <stdlib.h>
#include <time.h>

/* A failure of the store ends every campaign. */
static bool fail_with_store(struct lw_fuzzer *fuzzer) {
  pthread_mutex_lock(&fuzzer->lock);
  if (!*fuzzer->failure.text)
    fuzzer->failure = lw_store_failure(fuzzer->settings->store);
  pthread_mutex_unlock(&fuzzer->lock);
  lw_stop();
  return false;
}

/* The latest stored campaign that the device can resume and no other has taken, or NULL. */
static const struct lw_campaign_row *find_row(const struct lw_fuzzer *fuzzer,
                                              const struct lw_device *device,
                                              const struct lw_campaign_row *rows, size_t count) {
  for (size_t i = 0; i < count; i++) {
    bool taken = false;
    for (size_t j = 0; j < fuzzer->count; j++)
      taken |= fuzzer->campaigns[j].id == rows[i].id;
    if (!taken && lw_plan_matches(&fuzzer->settings->plan, device, &rows[i]))
      return &rows[i];
  }
  return NULL;
}

static bool list_campaigns(struct lw_fuzzer *fuzzer, const struct lw_campaign_row *rows,
                           size_t row_count) {
  const struct lw_fuzz_settings *settings = fuzzer->settings;
  const struct lw_inventory *inventory = settings->inventory;
  bool resumed_only = false;
  for (size_t i = 0; settings->resume_only && i < inventory->count; i++)
    resumed_only |= find_row(fuzzer, inventory->chosen[i], rows, row_count) != NULL;
  for (size_t i = 0; i < inventory->count; i++) {
    const struct lw_campaign_row *row = find_row(fuzzer, inventory->chosen[i], rows, row_count);
    if (!row && resumed_only)
      continue;
    struct lw_campaign *campaign = &fuzzer->campaigns[fuzzer->count++];
    lw_campaign_init(campaign, inventory->chosen[i], settings);
    if (row && !lw_campaign_resume(campaign, row, &fuzzer->failure))
      return false;
    if (!row && settings->resume)
      settings->notify(campaign->device,
                       "there is no such campaign to resume, so a new one begins");
  }
  return true;
}

bool lw_fuzzer_begin(struct lw_fuzzer *fuzzer, const struct lw_fuzz_settings *settings) {
  *fuzzer =
      (struct lw_fuzzer){settings, lw_alloc(settings->inventory->count, sizeof *fuzzer->campaigns),
                         .lock = PTHREAD_MUTEX_INITIALIZER};
  struct lw_campaign_row *rows = NULL;
  size_t row_count = 0;
  if (settings->resume && !lw_store_campaigns(settings->store, 0, &rows, &row_count))
    return fail_with_store(fuzzer);
  bool listed = list_campaigns(fuzzer, rows, row_count);
  lw_campaign_rows_free(rows, row_count);
  for (size_t i = 0; listed && i < fuzzer->count; i++) {
    struct lw_campaign *campaign = &fuzzer->campaigns[i];
    if (!lw_campaign_begin(campaign) || (campaign->closed && !lw_campaign_end(campaign)))
      return fail_with_store(fuzzer);
  }
  return listed;
}

void lw_fuzzer_free(struct lw_fuzzer *fuzzer) {
  for (size_t i = 0; i < fuzzer->count; i++)
    lw_campaign_free(&fuzzer->campaigns[i]);
  free(fuzzer->campaigns);
  free(fuzzer->threads);
}

/* Joins the campaign with the fewest jobs, of those that can use one more. NULL if none can. */
static struct lw_campaign *join_campaign(struct lw_fuzzer *fuzzer) {
  pthread_mutex_lock(&fuzzer->lock);
  struct lw_campaign *chosen = NULL;
  for (size_t i = 0; i < fuzzer->count; i++) {
    struct lw_campaign *campaign = &fuzzer->campaigns[i];
    bool full = campaign->closed || (campaign->device->single_process && campaign->jobs);
    if (!full && (!chosen || campaign->jobs < chosen->jobs))
      chosen = campaign;
  }
  if (chosen)
    chosen->jobs++;
  pthread_mutex_unlock(&fuzzer->lock);
  return chosen;
}

/* True for the last job to leave. */
static bool leave_campaign(struct lw_fuzzer *fuzzer, struct lw_campaign *campaign) {
  pthread_mutex_lock(&fuzzer->lock);
  campaign->closed = true;
  bool last = --campaign->jobs == 0;
  pthread_mutex_unlock(&fuzzer->lock);
  return last;
}

/* When its device is done or set aside, a thread goes on to help another. */
static void *run_thread(void *context) {
  struct lw_fuzzer *fuzzer = context;
  for (struct lw_campaign *campaign; (campaign = join_campaign(fuzzer));) {
    if (!lw_run_job(campaign))
      fail_with_store(fuzzer);
    if (leave_campaign(fuzzer, campaign) && !lw_campaign_end(campaign))
      fail_with_store(fuzzer);
  }
  fuzzer->running--;
  return NULL;
}

/* A job leaves its core idle while its kernel is on a GPU, so GPUs get an eighth more jobs. More
 * than that only take turns, and slow each other's compiler down. A remote job also leaves its core
 * idle while its kernel is sent and judged. */
static unsigned default_jobs(const struct lw_fuzzer *fuzzer) {
  unsigned cores = lw_workers_usable_cores();
  for (size_t i = 0; i < fuzzer->count; i++)
    if (!fuzzer->campaigns[i].device->gpu)
      return cores;
  return cores + (lw_is_remote() ? cores / 3 : (cores + 4) / 8);
}

void lw_fuzzer_start_jobs(struct lw_fuzzer *fuzzer) {
  unsigned jobs = fuzzer->settings->jobs ? fuzzer->settings->jobs : default_jobs(fuzzer);
  fuzzer->running = jobs = LW_MAX(jobs, fuzzer->count);
  fuzzer->threads = lw_alloc(jobs, sizeof *fuzzer->threads);
  while (fuzzer->thread_count < jobs &&
         pthread_create(&fuzzer->threads[fuzzer->thread_count], NULL, run_thread, fuzzer) == 0)
    fuzzer->thread_count++;
  fuzzer->running -= jobs - fuzzer->thread_count;
}

bool lw_fuzzer_wait(struct lw_fuzzer *fuzzer, double seconds) {
  double until = lw_now() + seconds;
  struct timespec moment = {until, (until - (time_t)until) * 1e9};
  while (fuzzer->thread_count && pthread_clockjoin_np(fuzzer->threads[fuzzer->thread_count - 1],
                                                      NULL, CLOCK_MONOTONIC, &moment) == 0)
    fuzzer->thread_count--;
  return !fuzzer->thread_count;
}
