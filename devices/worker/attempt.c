/* Runs cases on a device and judges them, and pins each fault to the kernel that causes it. */
#include "devices/worker/attempt.h"

#include "base/scratch.h"
#include "devices/runners/reference/reference.h"
#include "devices/worker/log.h"
#include "oracle/rest.h"

#include <stdlib.h>
#include <string.h>

enum {
  TRIES = 3,         /* for a kernel whose process is killed from outside */
  LEAST_PATIENCE = 5 /* seconds before a kernel is suspected of hanging */
};

struct entry {
  struct lw_attempt *attempt;
  struct lw_kernel kernel;
  struct lw_layout *layout;
  char *options;
};

static double timeout_of(const struct lw_worker *worker) {
  return lw_worker_settings(worker)->timeout;
}

/* A kernel that takes this long is tried alone, and only then given the whole timeout. */
static double patience_of(const struct lw_worker *worker) {
  double timeout = timeout_of(worker);
  return LW_MAX(timeout / 4, LW_MIN(timeout, LEAST_PATIENCE));
}

static size_t trial_bytes(const struct entry *entry) {
  return entry->layout->in_stride + entry->layout->out_stride;
}

static struct entry enter(const struct lw_worker *worker, struct lw_attempt *attempt) {
  struct entry entry = {
      attempt, .layout = lw_layout_new(attempt->c, lw_dialect_of(lw_worker_device(worker)))};
  entry.kernel = (struct lw_kernel){attempt->c, .layout = entry.layout};
  entry.options =
      attempt->options ? lw_format("%s", attempt->options) : lw_worker_options(worker, attempt->c);
  size_t fitting = LW_MIN(attempt->trials, LW_WORKER_BYTES / trial_bytes(&entry));
  size_t max_groups = lw_worker_device(worker)->max_groups;
  if (max_groups)
    fitting = LW_MIN(fitting, max_groups / attempt->c->groups);
  attempt->trials = LW_MAX(fitting, 1);
  return entry;
}

static void leave(struct entry *entry) {
  lw_layout_free(entry->layout);
  free(entry->options);
}

static struct lw_outcome compile(struct lw_worker *worker, const struct entry *entries,
                                 size_t count, double limit) {
  struct lw_kernel *kernels = lw_alloc(count, sizeof *kernels);
  size_t bytes = 0;
  for (size_t i = 0; i < count; i++) {
    kernels[i] = entries[i].kernel;
    bytes = LW_MAX(bytes, trial_bytes(&entries[i]));
  }
  const struct lw_attempt *attempt = entries->attempt;
  struct lw_source source = {attempt->source, attempt->needs ? attempt->needs : "",
                             .options = entries->options};
  char *text = NULL, *needs = NULL;
  if (!source.text) {
    source.text = text = lw_emit(lw_worker_device(worker), kernels, count, &needs);
    source.needs = needs;
  }
  struct lw_outcome outcome = lw_worker_compile(worker, source, bytes, limit);
  free(needs);
  free(text);
  free(kernels);
  return outcome;
}

static char *fill_inputs(const struct entry *entry, char *in) {
  const struct lw_attempt *attempt = entry->attempt;
  if (attempt->fill)
    attempt->fill(attempt->context, entry->layout, in, attempt->trials);
  else
    lw_place_inputs(attempt->c, entry->layout, in, attempt->trials);
  return in;
}

/* Records that no kernel can reach. They last until the next are drawn. */
static char *draw_inputs(struct lw_worker *worker, const struct entry *entry) {
  return fill_inputs(entry,
                     lw_worker_inputs(worker, entry->attempt->trials * entry->layout->in_stride));
}

static void keep_trial(const struct entry *entry, const char *in, size_t trial) {
  entry->attempt->failing = lw_case_copy(entry->attempt->c);
  lw_capture_inputs(entry->attempt->failing, entry->layout, in, trial);
}

/* The device's dialect, with short subgroups ruled out if this launch requires full ones. */
static struct lw_dialect rules_for(const struct lw_device *device, const struct lw_case *c) {
  struct lw_dialect dialect = *lw_dialect_of(device);
  dialect.even_subgroups |=
      device->full_width && c->shape[0] % (c->width ? c->width : device->full_width) == 0;
  return dialect;
}

/* Whether a compile error in these words was confirmed before. `confirmed` adds it to the list. */
static bool is_known_compile_error(const struct lw_attempt *attempt, const char *log,
                                   bool confirmed) {
  char words[96];
  lw_plain_words(log, words, sizeof words);
  if (!attempt->compile_errors || !*lw_without_identifiers(words))
    return false;
  char *old = *attempt->compile_errors, *line = lw_format("\n%s\n", words);
  bool known = old && strstr(old, line);
  if (confirmed && !known) {
    *attempt->compile_errors = lw_format("%s%s", old ? old : "", line);
    free(old);
  }
  free(line);
  return known;
}

/* A flaw counts as a compile error. It never hides a wrong result, and a campaign reports it only
 * once, since a compiler may put it into most kernels. */
static bool fails_by_flaw(const struct lw_worker *worker, const struct lw_attempt *attempt) {
  const char *flaw = lw_runner_of(lw_worker_device(worker))->flaw ? lw_worker_log(worker) : "";
  return *flaw && attempt->verdict.ruling == LW_LEGAL &&
         !is_known_compile_error(attempt, flaw, false);
}

bool lw_has_only_flaw(const struct lw_attempt *attempt) {
  return attempt->outcome.status == LW_REFUSED &&
         strncmp(attempt->log, LW_INVALID_WORDS, strlen(LW_INVALID_WORDS)) == 0;
}

static struct lw_outcome launch_and_judge(struct lw_worker *worker, const struct entry *entry,
                                          unsigned number, const char *in, double limit) {
  struct lw_attempt *attempt = entry->attempt;
  struct lw_dialect dialect = rules_for(lw_worker_device(worker), attempt->c);
  struct lw_launched launched = {attempt->c, &dialect, entry->layout, .in = in,
                                 .trials = attempt->trials};
  struct lw_outcome outcome =
      lw_worker_launch(worker, number, entry->kernel, in, attempt->trials, limit, &launched.out);
  if (outcome.status != LW_OK)
    return outcome;
  lw_judge(&launched, &attempt->verdict);
  if (in == lw_worker_shared_inputs(worker) && attempt->verdict.ruling != LW_LEGAL) {
    lw_verdict_free(&attempt->verdict); /* no finding rests on inputs that a driver could reach */
    launched.in = in = draw_inputs(worker, entry);
    lw_judge(&launched, &attempt->verdict);
  }
  if (fails_by_flaw(worker, attempt)) {
    lw_verdict_free(&attempt->verdict);
    return (struct lw_outcome){LW_STAGE_LOAD, .status = LW_REFUSED};
  }
  size_t trial = attempt->verdict.difference.trial, stride = entry->layout->out_stride;
  attempt->outcome = outcome;
  attempt->rest_is_legal = attempt->judges_rest && attempt->verdict.ruling == LW_ILLEGAL &&
                           lw_rest_is_legal(&launched, attempt->verdict.difference.blamed);
  attempt->out = lw_duplicate((const char *)launched.out + trial * stride, stride, 1);
  if (attempt->verdict.ruling != LW_LEGAL || *attempt->verdict.uneven.text)
    keep_trial(entry, in, trial);
  return outcome;
}

/* Launches all the trials at once, each of which has passed alone. If together they keep a display
 * waiting until the driver ends them, fewer are launched. */
static struct lw_outcome launch_what_fits(struct lw_worker *worker, const struct entry *entry,
                                          const char *in) {
  struct lw_attempt *attempt = entry->attempt;
  for (;;) {
    struct lw_outcome outcome =
        launch_and_judge(worker, entry, attempt->entry, in, timeout_of(worker));
    if (outcome.status != LW_WATCHDOG || attempt->trials == 1)
      return outcome;
    attempt->trials = (attempt->trials + 3) / 4;
    if ((outcome = compile(worker, entry, 1, timeout_of(worker))).status != LW_OK)
      return outcome;
  }
}

/* Runs a kernel alone, in a process that has run nothing. Its trials run one by one first, which
 * shows the one that faults, and tells a device that hangs from one that is slow. */
static struct lw_outcome run_alone(struct lw_worker *worker, const struct entry *entry,
                                   const char *in, size_t *culprit) {
  struct lw_attempt *attempt = entry->attempt;
  double timeout = timeout_of(worker);
  *culprit = 0;
  struct lw_outcome outcome = compile(worker, entry, 1, timeout);
  if (outcome.status != LW_OK)
    return outcome;
  double give_up = 0;
  for (size_t trial = 0; attempt->trials > 1 && trial < attempt->trials; trial++) {
    const void *out;
    outcome = lw_worker_launch(worker, attempt->entry, entry->kernel,
                               in + trial * entry->layout->in_stride, 1, timeout, &out);
    if (outcome.status != LW_OK) {
      *culprit = trial;
      return outcome;
    }
    if (trial == 0) /* which may have included the compiler's last pass */
      give_up = lw_now() + timeout / 4;
    else if (lw_now() > give_up)
      attempt->trials = trial;
  }
  return launch_what_fits(worker, entry, in);
}

bool lw_is_defined_on(const struct lw_device *device, const struct lw_case *c,
                      struct lw_problem *problem) {
  const struct lw_dialect *dialect = lw_dialect_of(device);
  struct lw_mapping mapping;
  unsigned width = lw_known_width(device, c);
  lw_linear_mapping(&mapping, lw_lanes(c), width ? width : lw_default_width(c, dialect));
  struct lw_simulation simulation;
  bool defined = lw_simulate(c, dialect, &mapping, NULL, NULL, &simulation);
  *problem = simulation.undefined;
  return defined;
}

/* Nothing has simulated drawn inputs yet, and a device may do anything with an undefined trial. */
static void excuse_if_undefined(const struct lw_worker *worker, struct lw_attempt *attempt) {
  if (!attempt->fill || !attempt->failing || attempt->outcome.stage != LW_STAGE_RUN ||
      lw_is_defined_on(lw_worker_device(worker), attempt->failing, &attempt->verdict.problem))
    return;
  attempt->outcome.status = LW_OK;
  attempt->verdict.ruling = LW_UNDEFINED;
}

/* Records how a kernel ended without results. A single trial that the watchdog ends has hung. */
static void record_failure(struct lw_worker *worker, const struct entry *entry,
                           struct lw_outcome outcome, const char *log, size_t trial) {
  if (outcome.status == LW_WATCHDOG)
    outcome.status = LW_HUNG;
  entry->attempt->outcome = outcome;
  entry->attempt->log = lw_format("%s", log);
  if (lw_is_fault(outcome))
    keep_trial(entry, draw_inputs(worker, entry), trial);
}

/* Whether the remote machine restarted after each try. A link may drop for any reason, and only on
 * a GPU are the other workers kept from launching meanwhile. */
static bool took_machine_down(const struct lw_worker *worker, const unsigned boots[TRIES + 1]) {
  for (int i = 0; i < TRIES; i++)
    if (boots[i] == boots[i + 1])
      return false;
  return lw_worker_device(worker)->gpu;
}

static bool retry_alone(struct lw_worker *worker, const struct entry *entry,
                        struct lw_error *error) {
  char *in = draw_inputs(worker, entry);
  size_t culprit;
  struct lw_outcome outcome = {.status = LW_KILLED};
  unsigned boots[TRIES + 1] = {0};
  bool always_running = true;
  for (int i = 0; i < TRIES && outcome.status == LW_KILLED; i++) {
    outcome = run_alone(worker, entry, in, &culprit);
    boots[i] = lw_worker_boot(worker);
    always_running &= outcome.stage == LW_STAGE_RUN;
  }
  if (outcome.status == LW_OK || outcome.status == LW_STOPPED)
    return outcome.status == LW_OK || lw_fail(error, 0, "stopped");
  if (outcome.status == LW_MISSING)
    return lw_fail(error, 0, "%s", lw_worker_log(worker));
  char *log = lw_format("%s", lw_worker_log(worker));
  bool healthy = lw_device_is_healthy(worker, error);
  boots[TRIES] = lw_worker_boot(worker);
  if (outcome.status == LW_KILLED && always_running && took_machine_down(worker, boots)) {
    outcome.status = LW_HUNG;
    free(log);
    log = lw_format(
        "the machine stopped answering and restarted, each of %d times that this kernel ran alone",
        TRIES);
  }
  if (healthy)
    record_failure(worker, entry, outcome, log, culprit);
  if (healthy && outcome.status == LW_REFUSED)
    is_known_compile_error(entry->attempt, log, true);
  excuse_if_undefined(worker, entry->attempt);
  free(log);
  return healthy;
}

/* Decides on a kernel that was under way when something failed. It takes the blame only if it fails
 * again in a fresh process, with the GPU to itself, and the device works afterwards. */
static bool isolate_failure(struct lw_worker *worker, const struct entry *entry,
                            struct lw_outcome outcome, struct lw_error *error) {
  entry->attempt->suspected =
      outcome.status == LW_CRASHED || outcome.status == LW_HUNG || lw_worker_may_have_hung(worker);
  lw_worker_restart(worker);
  if (!lw_worker_start_and_reserve(worker))
    return lw_fail(error, 0, "stopped");
  bool decided = retry_alone(worker, entry, error);
  lw_worker_release_gpu(worker);
  return decided;
}

/* Whether a failure that only this kernel was under way for needs no second run. */
static bool is_conclusive(struct lw_worker *worker, const struct lw_attempt *attempt,
                          struct lw_outcome outcome) {
  if (outcome.status == LW_REFUSED)
    return attempt->unconfirmed || is_known_compile_error(attempt, lw_worker_log(worker), false);
  if (outcome.status == LW_CRASHED || outcome.status == LW_HUNG)
    return attempt->unconfirmed && lw_worker_faulted_alone(worker);
  return outcome.status == LW_UNSUPPORTED;
}

static bool resolve_failure(struct lw_worker *worker, const struct entry *entry,
                            struct lw_outcome outcome, struct lw_error *error) {
  if (!is_conclusive(worker, entry->attempt, outcome))
    return isolate_failure(worker, entry, outcome, error);
  record_failure(worker, entry, outcome, lw_worker_log(worker), 0);
  return true;
}

static struct lw_outcome launch_drawn(struct lw_worker *worker, const struct entry *entry,
                                      unsigned number) {
  const char *in = lw_worker_device(worker)->gpu
                       ? fill_inputs(entry, lw_worker_shared_inputs(worker))
                       : draw_inputs(worker, entry);
  return launch_and_judge(worker, entry, number, in, patience_of(worker));
}

static bool run_single(struct lw_worker *worker, const struct entry *entry,
                       struct lw_error *error) {
  struct lw_outcome outcome = compile(worker, entry, 1, patience_of(worker));
  if (outcome.status == LW_OK)
    outcome = launch_drawn(worker, entry, entry->attempt->entry);
  return outcome.status == LW_OK || resolve_failure(worker, entry, outcome, error);
}

/* Gives the number of kernels that have results, or 0 if the device failed. After a fault, those
 * that remain need a module of their own. */
static size_t run_module(struct lw_worker *worker, const struct entry *entries, size_t count,
                         struct lw_error *error) {
  if (count < 2 || compile(worker, entries, count, timeout_of(worker)).status != LW_OK) {
    /* Halving would save modules, but cost a process or a timeout at each level. */
    for (size_t i = 0; i < count; i++)
      if (!run_single(worker, entries + i, error))
        return 0;
    return count;
  }
  for (size_t i = 0; i < count; i++) {
    struct lw_outcome outcome = launch_drawn(worker, &entries[i], i);
    if (entries[i].attempt->failing) {
      entries[i].attempt->module = lw_format("%s", lw_worker_source(worker).text);
      entries[i].attempt->module_needs = lw_format("%s", lw_worker_source(worker).needs);
      entries[i].attempt->module_entry = i;
    }
    if (outcome.status != LW_OK && !resolve_failure(worker, &entries[i], outcome, error))
      return 0;
    if (outcome.status != LW_OK && outcome.status != LW_UNSUPPORTED)
      return i + 1;
  }
  return count;
}

static bool shares_module(const struct entry *entry) {
  return !entry->attempt->source && !entry->attempt->alone;
}

/* Moves the entries that can share a module with the first to the front, in order; counts them. */
static size_t gather_module(struct entry *entries, size_t count) {
  size_t gathered = 1;
  for (size_t i = 1; i < count && shares_module(entries); i++) {
    struct entry entry = entries[i];
    if (!shares_module(&entry) || strcmp(entry.options, entries->options) != 0)
      continue;
    memmove(entries + gathered + 1, entries + gathered, (i - gathered) * sizeof entry);
    entries[gathered++] = entry;
  }
  return gathered;
}

bool lw_attempt_all(struct lw_worker *worker, struct lw_attempt *attempts, size_t count,
                    struct lw_error *error) {
  struct entry *entries = lw_alloc(count, sizeof *entries);
  size_t entered = 0;
  for (size_t i = 0; i < count; i++) {
    struct lw_error reason;
    if (lw_device_accepts(lw_worker_device(worker), attempts[i].c, &reason)) {
      entries[entered++] = enter(worker, &attempts[i]);
    } else {
      attempts[i].outcome = (struct lw_outcome){LW_STAGE_START, .status = LW_UNSUPPORTED};
      attempts[i].log = lw_format("%s", reason.text);
    }
  }
  bool finished = true;
  for (size_t first = 0, size; finished && first < entered; first += size) {
    size =
        run_module(worker, entries + first, gather_module(entries + first, entered - first), error);
    finished = size;
  }
  for (size_t i = 0; i < entered; i++)
    leave(&entries[i]);
  free(entries);
  return finished;
}

size_t lw_attempt_until_fault(struct lw_worker *worker, struct lw_attempt *attempts, size_t count,
                              struct lw_error *error) {
  struct entry *entries = lw_alloc(count, sizeof *entries);
  size_t entered = 0, alike = 0;
  for (; entered < count && alike == entered; entered++) {
    entries[entered] = enter(worker, &attempts[entered]);
    alike += strcmp(entries[entered].options, entries->options) == 0;
  }
  size_t done = run_module(worker, entries, alike, error);
  while (entered)
    leave(&entries[--entered]);
  free(entries);
  return done;
}

static struct lw_case *trivial_case(void) {
  struct lw_case *c = lw_case_new();
  lw_ref id = lw_add_value(c, "id", (struct lw_step){.op = LW_OP_LOCAL_ID});
  lw_add_step(c, (struct lw_step){.op = LW_OP_OBSERVE, .operand = {lw_use(id)}});
  struct lw_error error;
  if (!lw_validate(c, &error))
    abort();
  return c;
}

bool lw_device_is_healthy(struct lw_worker *worker, struct lw_error *error) {
  if (!lw_scratch_has_room(error))
    return false;
  if (!lw_worker_start_and_reserve(worker))
    return lw_fail(error, 0, "stopped");
  struct lw_case *c = trivial_case();
  struct lw_attempt attempt = {.c = c, .trials = 1};
  struct entry entry = enter(worker, &attempt);
  char *in = draw_inputs(worker, &entry);
  double limit = LW_MAX(timeout_of(worker), LEAST_PATIENCE);
  struct lw_outcome outcome = {.status = LW_KILLED};
  for (int i = 0; i < TRIES && outcome.status == LW_KILLED; i++) {
    const void *out;
    outcome = compile(worker, &entry, 1, limit);
    if (outcome.status == LW_OK && !lw_worker_device(worker)->compile_only)
      outcome = lw_worker_launch(worker, 0, entry.kernel, in, 1, limit, &out);
  }
  lw_worker_release_gpu(worker);
  leave(&entry);
  lw_case_free(c);
  if (outcome.status == LW_STOPPED)
    return lw_fail(error, 0, "stopped");
  return outcome.status == LW_OK ||
         lw_fail(error, 0, "even a trivial kernel fails: %s", lw_worker_log(worker));
}

void lw_attempt_free(struct lw_attempt *attempt) {
  lw_verdict_free(&attempt->verdict);
  lw_case_free(attempt->failing);
  free(attempt->log);
  free(attempt->out);
  free(attempt->module);
  free(attempt->module_needs);
  *attempt = (struct lw_attempt){attempt->c,
                                 attempt->trials,
                                 attempt->fill,
                                 attempt->context,
                                 attempt->source,
                                 attempt->needs,
                                 attempt->entry,
                                 .options = attempt->options,
                                 .unconfirmed = attempt->unconfirmed,
                                 .alone = attempt->alone,
                                 .judges_rest = attempt->judges_rest,
                                 .compile_errors = attempt->compile_errors};
}
