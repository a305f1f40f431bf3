/* Runs a launch that has no claim, and gathers what the reference finds. */
#include "check/launch.h"

#include <stdlib.h>

/* The runs of each setting. Where lanes use no atomic or volatile access, every schedule gives the
 * same result. A long launch gets fewer runs, which still meet each kind of schedule. */
enum { RUNS = 12, RUNS_IF_ORDERED = 2, LONG_LAUNCH = 1 << 20 /* steps */ };

static bool is_same_failure(const struct lw_launch_failure *a, const struct lw_launch_failure *b) {
  if (!a->fault || !b->fault)
    return !a->fault && !b->fault && strcmp(a->output, b->output) == 0;
  return lw_is_same_fault(a->fault, b->fault);
}

void lw_add_launch_failure(struct lw_launch_report *report, const struct lw_launch_result *result,
                           struct lw_launch_failure failure) {
  report->rows[report->row_count - 1].failed = true;
  for (size_t i = 0; i < report->failure_count; i++) {
    if (is_same_failure(&report->failures[i], &failure)) {
      report->failures[i].widths |= result->setting.width;
      return;
    }
  }
  const struct lw_fault *stale = result->run.execution.stale;
  if (stale && !failure.cause)
    failure.cause = lw_arena_keep(&report->arena,
                                  lw_format("It takes a stale read, such as that on line %u: %s.",
                                            lw_outermost_line(&stale->site), stale->text));
  failure.setting = result->setting;
  failure.order = result->order;
  failure.widths = result->setting.width;
  if (failure.fault)
    failure.fault =
        lw_arena_keep(&report->arena, lw_duplicate(failure.fault, 1, sizeof *failure.fault));
  LW_APPEND(report->failures, report->failure_count, failure);
}

static void add_fault(struct lw_launch_report *report, const struct lw_launch_result *result,
                      const struct lw_fault *fault, const char *cause) {
  char *reason = lw_format("%s: %s", lw_fault_kind_name(fault->kind), fault->text);
  lw_add_launch_failure(report, result,
                        (struct lw_launch_failure){lw_result_of_fault(fault),
                                                   .reason = lw_arena_keep(&report->arena, reason),
                                                   .cause = cause, .fault = fault});
}

static void note_bytes(struct lw_launch_report *report, const struct lw_kernel_run *run) {
  unsigned flags = 0;
  for (size_t i = 0; i < run->buffer_count; i++)
    for (size_t k = 0; k < run->buffers[i].size; k++)
      flags |= run->execution.bytes[i][k];
  report->stores |= flags & LW_BYTE_WRITTEN;
  report->approximates |= flags & LW_FED_APPROXIMATE;
}

static void inspect(struct lw_launch_report *report, const struct lw_launch_result *result) {
  const struct lw_execution *execution = &result->run.execution;
  struct lw_fault fault;
  for (size_t i = 0; i < execution->fault_count; i++)
    add_fault(report, result, &execution->faults[i],
              execution->out_of_steps && execution->faults[i].kind == LW_FAULT_HANG ? LW_MAY_BE_SLOW
                                                                                    : NULL);
  if (!result->run.finished)
    return;
  note_bytes(report, &result->run);
  if (execution->unordered && execution->unordered->kind == LW_FAULT_LOST_UPDATE &&
      !report->lost_update)
    report->lost_update =
        lw_arena_keep(&report->arena, lw_duplicate(execution->unordered, 1, sizeof fault));
  for (size_t i = 0; !execution->fault_count && i < result->run.buffer_count; i++)
    if (lw_find_unspecified(&result->run, result->arguments, i, &fault))
      add_fault(report, result, &fault, NULL);
  lw_hold_to_expectations(report, result);
}

static unsigned runs_wanted(const struct lw_check *check, const struct lw_execution *execution) {
  bool brief = execution->steps < LONG_LAUNCH;
  if (check->trials)
    return check->trials;
  if (execution->schedule_matters)
    return brief ? RUNS : LW_SCHEDULES;
  return brief ? RUNS_IF_ORDERED : 1;
}

/* False if the reference cannot run it. */
static bool run_once(struct lw_launch_report *report, const struct lw_built_kernel *kernel,
                     struct lw_launch_result *result) {
  struct lw_launch_row *row = &report->rows[report->row_count - 1];
  const struct lw_check *check = report->check;
  unsigned run = result->stale ? 0 : row->runs;
  result->order = run < LW_SCHEDULES ? run : LW_SCHEDULE_RANDOM;
  struct lw_lane_schedule schedule = {result->order, lw_stream(check->seed, run).key,
                                      .stale = result->stale};
  enum lw_check_result outcome =
      lw_run_kernel(kernel, result->arguments, row->setting, schedule, check->steps, &result->run);
  if (outcome == LW_CHECK_UNSUPPORTED || outcome == LW_CHECK_REFUSED) {
    row->refused = outcome == LW_CHECK_REFUSED;
    row->skipped = lw_arena_keep(&report->arena, lw_format("%s", result->run.execution.error.text));
    return false;
  }
  row->runs += !result->stale;
  row->schedule_matters |= result->run.execution.schedule_matters;
  report->assumes_convergence |= result->run.execution.assumes_convergence &&
                                 !kernel->code->dialect->reconverges && !kernel->code->lockstep;
  report->runs++;
  inspect(report, result);
  return true;
}

static void run_another(struct lw_launch_report *report, const struct lw_built_kernel *kernel,
                        const struct lw_launch_result *first, bool stale) {
  struct lw_launch_result other = {first->setting, .arguments = first->arguments, .stale = stale};
  if (run_once(report, kernel, &other) && other.run.finished && !other.run.execution.fault_count)
    lw_compare_schedules(report, first, &other);
  lw_kernel_run_free(&other.run);
}

/* `first` gets the first run. The last one repeats its schedule with stale reads. */
static void try_schedules(struct lw_launch_report *report, const struct lw_built_kernel *kernel,
                          struct lw_launch_result *first) {
  const struct lw_launch_row *row = &report->rows[report->row_count - 1];
  if (!run_once(report, kernel, first))
    return;
  while (!row->failed && !row->skipped &&
         row->runs < runs_wanted(report->check, &first->run.execution))
    run_another(report, kernel, first, false);
  if (!row->failed && !row->skipped && first->run.execution.unordered)
    run_another(report, kernel, first, true);
}

/* The first clean run of one shape, which those at other widths are compared with. */
struct width_baseline {
  struct lw_arguments arguments;
  struct lw_launch_result result;
  const struct lw_launch_result *clean; /* that result, or the report's first; or NULL */
};

static void run_setting(struct lw_launch_report *report, const struct lw_built_kernel *kernel,
                        struct lw_arguments *arguments, struct width_baseline *baseline) {
  const struct lw_launch_row *row = &report->rows[report->row_count - 1];
  struct lw_launch_result result = {row->setting, .arguments = arguments};
  try_schedules(report, kernel, &result);
  bool clean = row->runs && !row->failed, is_first = row->runs && !report->first.arguments;
  if (clean && baseline->clean)
    lw_compare_widths(report, baseline->clean, &result);
  if (!is_first && (!clean || baseline->clean))
    return lw_kernel_run_free(&result.run);
  struct lw_arguments *kept = is_first ? &report->arguments : &baseline->arguments;
  struct lw_launch_result *home = is_first ? &report->first : &baseline->result;
  *kept = *arguments;
  *arguments = (struct lw_arguments){0};
  *home = result;
  home->arguments = kept;
  baseline->clean = clean ? home : NULL;
}

static bool ran_out_of_steps(const struct lw_launch_report *report) {
  for (size_t i = 0; i < report->failure_count; i++)
    if (report->failures[i].result == LW_CHECK_HANG && report->failures[i].cause)
      return true;
  return false;
}

static enum lw_check_result try_setting(struct lw_launch_report *report, struct lw_setting setting,
                                        struct width_baseline *baseline, char **log) {
  const struct lw_check *check = report->check;
  const struct lw_built_kernel *kernel = lw_build_kernel(report->builds, setting);
  if (kernel->result != LW_CHECK_PASSED) {
    *log = lw_format("%s", kernel->log);
    return kernel->result;
  }
  char *why;
  struct lw_launch_row row = {setting, .skipped = NULL};
  if (!lw_allows_setting(kernel->signature, kernel->shape, setting, &why))
    row.skipped = lw_arena_keep(&report->arena, why);
  else if (ran_out_of_steps(report))
    row.skipped = "the check stopped after a hang";
  else
    row.covered = baseline->clean && !baseline->clean->run.execution.width_matters &&
                  !baseline->clean->run.execution.schedule_matters &&
                  !check->language->built_for_width;
  LW_APPEND(report->rows, report->row_count, row);
  if (row.skipped || row.covered)
    return LW_CHECK_PASSED;
  struct lw_arguments arguments;
  struct lw_error error;
  lw_start_arguments(&arguments, check, kernel->signature, lw_lanes_of(setting));
  if (lw_give_all_arguments(&arguments, &error) && lw_expectations_fit(report, &arguments, &error))
    run_setting(report, kernel, &arguments, baseline);
  else
    *log =
        lw_format("%s: %s: %s", check->path, lw_entry_name(check, kernel->signature), error.text);
  lw_arguments_free(&arguments);
  const struct lw_launch_row *tried = &report->rows[report->row_count - 1];
  if (tried->refused)
    *log = lw_format("%s: %s: %s", check->path, lw_entry_name(check, kernel->signature),
                     tried->skipped);
  return *log ? LW_CHECK_REFUSED : LW_CHECK_PASSED;
}

/* The usual width goes first. */
static enum lw_check_result try_shape(struct lw_launch_report *report, struct lw_shape shape,
                                      char **log) {
  struct width_baseline baseline = {0};
  enum lw_check_result result = LW_CHECK_PASSED;
  const struct lw_mapping *mapping = report->check->mapping;
  unsigned widths = mapping ? mapping->width : lw_widths_to_try(report->check, report->signature);
  while (widths && result == LW_CHECK_PASSED) {
    unsigned width = mapping ? widths : widths & LW_USUAL_WIDTH ? LW_USUAL_WIDTH : widths & -widths;
    result = try_setting(report, (struct lw_setting){shape, width}, &baseline, log);
    widths -= width;
  }
  lw_kernel_run_free(&baseline.result.run);
  lw_arguments_free(&baseline.arguments);
  return result;
}

static enum lw_check_result plan(struct lw_launch_report *report, struct lw_groups *groups,
                                 char **log) {
  const struct lw_check *check = report->check;
  const struct lw_built_kernel *kernel =
      lw_describe_kernel(report->builds, lw_first_setting(check, 1));
  if (kernel->result != LW_CHECK_PASSED) {
    *log = lw_format("%s", kernel->log);
    return kernel->result;
  }
  report->signature = kernel->signature;
  *groups = lw_groups_to_try(check, kernel->shape);
  if (!lw_count_groups(groups))
    *log = lw_format("%s: %s: give the size of its work-group with --group, or a claim with --is",
                     check->path, lw_entry_name(check, kernel->signature));
  return *log ? LW_CHECK_REFUSED : LW_CHECK_PASSED;
}

enum lw_check_result lw_check_launch(const struct lw_check *check, struct lw_launch_report *report,
                                     char **log) {
  double started = lw_now();
  struct lw_groups groups = {0};
  struct lw_error error;
  *log = NULL;
  report->check = check;
  report->builds = check->builds ? check->builds : lw_build_cache_new(check);
  if (!lw_read_expectations(report, &error)) {
    *log = lw_format("%s", error.text);
    return LW_CHECK_REFUSED;
  }
  enum lw_check_result result = plan(report, &groups, log);
  for (unsigned size = 1; result == LW_CHECK_PASSED && size <= LW_MAX_LANES; size++)
    if (groups.sizes.has[size])
      result = try_shape(report, lw_line_of(size), log);
  for (unsigned i = 0; result == LW_CHECK_PASSED && i < groups.shape_count; i++)
    result = try_shape(report, groups.shapes[i], log);
  report->seconds = lw_now() - started;
  if (result != LW_CHECK_PASSED || report->runs)
    return result;
  *log = lw_format("nothing could be run: %s", report->rows->skipped);
  return LW_CHECK_UNSUPPORTED;
}

void lw_launch_report_free(struct lw_launch_report *report) {
  lw_kernel_run_free(&report->first.run);
  lw_arguments_free(&report->arguments);
  if (report->check && !report->check->builds)
    lw_build_cache_free(report->builds);
  lw_arena_free(&report->arena);
  free(report->rows);
  free(report->failures);
}
