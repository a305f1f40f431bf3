/* Plans a sweep, shares it among threads, and narrows down where its failures start. */
#include "check/sweep.h"

#include "base/cores.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
  MOST_JOBS = 16,
  MOST_DEVICE_JOBS = 4, /* where they share one module, and each must compile it */

  /* Trials for each setting: few where there are many settings, and more for small groups. Four
   * meet every schedule. */
  LEAST_TRIALS = 4,
  MOST_TRIALS = 64,
  LANE_BUDGET = 1 << 20,
  SMALL_GROUP = 66,

  MOST_COSTLY = 3, /* failures at one width that took a timeout or a process; on a device, one */
};

/* Sizes that few kernels refuse, and that have several subgroups. */
static const unsigned first_sizes[] = {128, 256, 32, LW_MAX_LANES};

static struct lw_executor *new_executor(const struct lw_check *check,
                                        const struct lw_sweep *sweep) {
  return check->device ? lw_device_executor(check) : lw_simulating_executor(check, sweep->builds);
}

struct lw_setting lw_setting_in(const struct lw_sweep_row *row, unsigned lanes) {
  return (struct lw_setting){lw_shape_size(row->shape) ? row->shape : lw_line_of(lanes),
                             row->width};
}

struct lw_sizes lw_sizes_with(const struct lw_sweep_row *row, enum lw_check_result least,
                              enum lw_check_result most) {
  struct lw_sizes sizes = {0};
  for (unsigned size = 1; size <= LW_MAX_LANES; size++)
    sizes.has[size] =
        row->planned.has[size] && row->results[size] >= least && row->results[size] <= most;
  return sizes;
}

struct lw_sizes lw_sizes_tried(const struct lw_sweep_row *row) {
  struct lw_sizes sizes = lw_sizes_with(row, LW_CHECK_WRONG, LW_CHECK_RESULTS);
  for (unsigned size = 1; size <= LW_MAX_LANES; size++)
    sizes.has[size] |= row->results[size] == LW_CHECK_PASSED;
  return sizes;
}

static unsigned rank_of(struct lw_setting setting) {
  return (setting.width != LW_USUAL_WIDTH) << 20 | lw_lanes_of(setting) << 8 | setting.width;
}

/* Takes over the batch. */
static void keep_example(struct lw_sweep *sweep, struct lw_batch *batch) {
  struct lw_batch **kept = &sweep->examples[batch->result];
  if (batch->result == LW_CHECK_PASSED ||
      (*kept && rank_of((*kept)->setting) <= rank_of(batch->setting)))
    return lw_batch_free(batch);
  lw_batch_free(*kept);
  *kept = batch;
}

static bool goes_on(struct lw_sweep *sweep, const struct lw_sweep_row *row) {
  const struct lw_check *check = sweep->spec.check;
  pthread_mutex_lock(&sweep->lock);
  bool stopped = sweep->examples[LW_CHECK_BROKEN] || row->costly >= MOST_COSTLY ||
                 (check->device && sweep->examples[LW_CHECK_HANG]) ||
                 (lw_count_groups(&check->groups) && sweep->examples[LW_CHECK_REFUSED]);
  pthread_mutex_unlock(&sweep->lock);
  return !stopped;
}

/* Takes over a batch that has run. */
static void record(struct lw_sweep *sweep, struct lw_sweep_row *row, struct lw_batch *batch) {
  size_t runs =
      batch->result == LW_CHECK_PASSED || lw_is_failure(batch->result) ? batch->trials : 0;
  pthread_mutex_lock(&sweep->lock);
  row->results[lw_lanes_of(batch->setting)] = batch->result;
  row->costly += batch->costly;
  sweep->runs += runs;
  sweep->lanes += runs * lw_lanes_of(batch->setting);
  sweep->bounded |= batch->verdict.bounded;
  keep_example(sweep, batch);
  pthread_mutex_unlock(&sweep->lock);
}

static enum lw_check_result try_size(struct lw_sweep *sweep, struct lw_executor *executor,
                                     struct lw_sweep_row *row, unsigned lanes) {
  bool small = lanes <= SMALL_GROUP && !sweep->spec.check->trials;
  size_t trials = LW_MAX(sweep->trials, small ? LW_TRIALS : 0U);
  enum lw_check_result result = goes_on(sweep, row) ? LW_CHECK_PASSED : LW_CHECK_UNTRIED;
  for (size_t first = 0; result == LW_CHECK_PASSED && first < trials; first += LW_TRIALS) {
    struct lw_batch *batch = lw_batch_new(&sweep->spec, lw_setting_in(row, lanes), first,
                                          LW_MIN(trials - first, LW_TRIALS));
    result = lw_run_batch(executor, batch);
    record(sweep, row, batch);
  }
  return result;
}

struct work_queue {
  struct lw_sweep *sweep;
  atomic_uint next;
};

/* Small groups go first, and the settings that share a compile go together. */
static void work(struct work_queue *queue, struct lw_executor *executor) {
  struct lw_sweep *sweep = queue->sweep;
  bool by_size = lw_is_built_by_size(executor->check);
  size_t jobs = LW_MAX_LANES * (by_size ? 1 : sweep->row_count);
  for (unsigned job; (job = queue->next++) < jobs;) {
    unsigned lanes = job % LW_MAX_LANES + 1;
    size_t first = job / LW_MAX_LANES, end = by_size ? sweep->row_count : first + 1;
    for (struct lw_sweep_row *row = sweep->rows + first; row < sweep->rows + end; row++)
      if (row->planned.has[lanes] && row->results[lanes] == LW_CHECK_UNTRIED)
        try_size(sweep, executor, row, lanes);
  }
}

static void *work_in_thread(void *queue) {
  const struct lw_sweep *sweep = ((struct work_queue *)queue)->sweep;
  struct lw_executor *executor = new_executor(sweep->spec.check, sweep);
  work(queue, executor);
  executor->free(executor);
  return NULL;
}

static void share_work(struct lw_sweep *sweep) {
  const struct lw_check *check = sweep->spec.check;
  unsigned most = check->device && !lw_is_built_by_size(check) ? MOST_DEVICE_JOBS : MOST_JOBS;
  unsigned jobs = check->jobs ? check->jobs : LW_MIN(lw_usable_cores(), most);
  jobs = LW_MIN(jobs, lw_count_sizes(&sweep->rows->planned));
  struct work_queue queue = {.sweep = sweep};
  pthread_t *threads = lw_alloc(jobs, sizeof *threads);
  unsigned started = 0;
  while (started + 1 < jobs && pthread_create(&threads[started], NULL, work_in_thread, &queue) == 0)
    started++;
  work(&queue, sweep->executor);
  while (started)
    pthread_join(threads[--started], NULL);
  free(threads);
}

/* Halves the gap between the first size that fails and the last before it that passes. */
static void narrow(struct lw_sweep *sweep, struct lw_sweep_row *row) {
  struct lw_sizes failing = lw_sizes_with(row, LW_CHECK_WRONG, LW_CHECK_RESULTS);
  unsigned high = lw_nearest_size(&failing, 0), low = high;
  while (low && row->results[low] != LW_CHECK_PASSED)
    low--;
  while (low && low + 1 < high && goes_on(sweep, row)) {
    unsigned middle = (low + high) / 2;
    row->planned.has[middle] = true;
    if (lw_is_failure(row->results[middle] ? row->results[middle]
                                           : try_size(sweep, sweep->executor, row, middle)))
      high = middle;
    else
      low = middle;
  }
}

static void add_row(struct lw_sweep *sweep, unsigned width, struct lw_shape shape,
                    const struct lw_sizes *sizes) {
  struct lw_sweep_row row = {width, .shape = shape};
  if (sizes)
    row.planned = *sizes;
  else
    row.planned.has[lw_shape_size(shape)] = true;
  if (lw_count_sizes(&row.planned))
    LW_APPEND(sweep->rows, sweep->row_count, row);
}

static void plan(const struct lw_check *check, struct lw_sweep *sweep) {
  unsigned widths = lw_widths_to_try(check, sweep->binding.signature);
  do {
    unsigned width = widths & -widths;
    struct lw_groups groups = lw_groups_to_try(check, sweep->required);
    if (!lw_count_groups(&groups))
      groups.sizes = lw_default_sizes(width ? width : LW_USUAL_WIDTH, lw_is_built_by_size(check));
    add_row(sweep, width, (struct lw_shape){0}, &groups.sizes);
    for (unsigned i = 0; i < groups.shape_count; i++)
      add_row(sweep, width, groups.shapes[i], NULL);
  } while (widths &= widths - 1);
  uint64_t lanes = 0;
  for (size_t i = 0; i < sweep->row_count; i++)
    for (unsigned size = 1; size <= LW_MAX_LANES; size++)
      lanes += sweep->rows[i].planned.has[size] * size;
  uint64_t affordable = LANE_BUDGET / LW_MAX(lw_elements(check, 1) * lanes, 1);
  sweep->trials =
      check->trials ? check->trials : LW_MAX(LEAST_TRIALS, LW_MIN(affordable, MOST_TRIALS));
}

static enum lw_check_result describe(const struct lw_check *check, struct lw_sweep *sweep,
                                     char **log) {
  enum lw_check_result result = LW_CHECK_REFUSED;
  struct lw_built_kernel description = {0};
  size_t tries = lw_is_built_by_size(check) ? LW_COUNT(first_sizes) : 1;
  for (size_t i = 0; result == LW_CHECK_REFUSED && i < tries; i++) {
    free(*log);
    *log = NULL;
    result = sweep->executor->describe(sweep->executor, lw_first_setting(check, first_sizes[i]),
                                       &description, log);
  }
  sweep->binding.signature = description.signature;
  sweep->required = description.shape;
  return result;
}

/* The executor has a fixed mapping and exact arithmetic, so the claim need not allow others. */
static struct lw_check_spec spec_for(const struct lw_check *check,
                                     const struct lw_kernel_binding *binding) {
  struct lw_check_spec spec = {check, binding, *check->dialect, .claim = check->claim};
  if (check->device) {
    spec.dialect = *lw_dialect_of(check->device);
  } else {
    spec.dialect.fixed_mapping = true;
    spec.dialect.finite_math = spec.dialect.junk_high_bits = spec.dialect.active_source = false;
  }
  return spec;
}

/* A run that only served to learn the convention may have been held to the wrong one. Any other
 * failure counts, because a race on a device may not show a second time. */
static bool is_real_failure(const struct lw_batch *batch, struct lw_convention learnt) {
  struct lw_convention used = batch->spec.convention;
  return lw_is_failure(batch->result) && used.place == learnt.place &&
         used.accumulates == learnt.accumulates && used.start == learnt.start;
}

/* Learns where the kernel leaves its result. False if it compiles for none of the sizes tried. */
static bool probe(struct lw_sweep *sweep) {
  bool built = false, over = false;
  for (size_t i = 0; !over && i < LW_COUNT(first_sizes) * sweep->row_count; i++) {
    struct lw_sweep_row *row = &sweep->rows[i % sweep->row_count];
    unsigned lanes = lw_nearest_size(&row->planned, first_sizes[i / sweep->row_count]);
    struct lw_batch *batch;
    over = lw_learn_convention(sweep->executor, &sweep->spec, lw_setting_in(row, lanes), &batch) ||
           batch->costly;
    built |= batch->result != LW_CHECK_REFUSED;
    over |= batch->result == LW_CHECK_BROKEN || !(built || lw_is_built_by_size(sweep->spec.check));
    if (batch->result == LW_CHECK_REFUSED || batch->result == LW_CHECK_BROKEN)
      keep_example(sweep, batch);
    else if (over && is_real_failure(batch, sweep->spec.convention))
      record(sweep, row, batch);
    else
      lw_batch_free(batch);
  }
  return built;
}

/* A source need not compile for the sizes that we chose, but must for those that the user named. */
static enum lw_check_result conclude(const struct lw_sweep *sweep, char **log) {
  struct lw_batch *const *examples = sweep->examples;
  bool refused =
      examples[LW_CHECK_REFUSED] && (!sweep->runs || lw_count_groups(&sweep->spec.check->groups) ||
                                     examples[LW_CHECK_REFUSED]->run.execution.lacks_shared);
  enum lw_check_result result = examples[LW_CHECK_BROKEN] ? LW_CHECK_BROKEN
                                : refused                 ? LW_CHECK_REFUSED
                                : sweep->runs             ? LW_CHECK_PASSED
                                                          : LW_CHECK_UNSUPPORTED;
  if (result == LW_CHECK_REFUSED && lw_is_built_by_size(sweep->spec.check))
    *log = lw_format("for groups of %u: %s", lw_lanes_of(examples[result]->setting),
                     examples[result]->log);
  else if (result != LW_CHECK_PASSED)
    *log = lw_format("%s%s", result == LW_CHECK_UNSUPPORTED ? "nothing could be run: " : "",
                     examples[result]->log);
  return result;
}

enum lw_check_result lw_run_sweep(const struct lw_check *check, struct lw_sweep *sweep,
                                  char **log) {
  double started = lw_now();
  struct lw_error error;
  *log = NULL;
  pthread_mutex_init(&sweep->lock, NULL);
  sweep->builds = lw_build_cache_new(check);
  sweep->executor = new_executor(check, sweep);
  enum lw_check_result result = describe(check, sweep, log);
  if (result != LW_CHECK_PASSED)
    return result;
  if (!lw_bind(check, &sweep->binding, &error)) {
    *log = lw_format("%s: %s: %s", check->path, lw_entry_name(check, sweep->binding.signature),
                     error.text);
    return LW_CHECK_REFUSED;
  }
  sweep->spec = spec_for(check, &sweep->binding);
  plan(check, sweep);
  bool built = probe(sweep);
  sweep->spec.in_grid = lw_shape_size(check->grid) > 1;
  if (sweep->spec.in_grid && (lw_compacts(&check->claim) || sweep->spec.convention.accumulates)) {
    *log = lw_format("%s: %s gathers one result from all its groups, or may, and a claim is about "
                     "one group; leave out --groups or --is",
                     check->path, lw_entry_name(check, sweep->binding.signature));
    return LW_CHECK_REFUSED;
  }
  if (built)
    share_work(sweep);
  for (size_t i = 0; i < sweep->row_count && !lw_count_groups(&check->groups); i++)
    narrow(sweep, &sweep->rows[i]);
  sweep->seconds = lw_now() - started;
  return conclude(sweep, log);
}

struct lw_batch *lw_sample_of_sweep(const struct lw_sweep *sweep) {
  for (enum lw_check_result result = LW_CHECK_WRONG; result < LW_CHECK_RESULTS; result++)
    if (sweep->examples[result])
      return lw_batch_of_trial(sweep->examples[result], sweep->examples[result]->trial);
  struct lw_setting setting = {0};
  for (const struct lw_sweep_row *row = sweep->rows; row < sweep->rows + sweep->row_count; row++) {
    struct lw_sizes tried = lw_sizes_tried(row);
    if (lw_count_sizes(&tried) && (!lw_lanes_of(setting) || row->width == LW_USUAL_WIDTH))
      setting = lw_setting_in(row, lw_nearest_size(&tried, *first_sizes));
  }
  return lw_batch_new(&sweep->spec, setting, 0, 1);
}

void lw_sweep_free(struct lw_sweep *sweep) {
  for (enum lw_check_result result = 0; result < LW_CHECK_RESULTS; result++)
    lw_batch_free(sweep->examples[result]);
  sweep->executor->free(sweep->executor);
  lw_build_cache_free(sweep->builds);
  free(sweep->rows);
  pthread_mutex_destroy(&sweep->lock);
}
