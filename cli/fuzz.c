/* `lanewise fuzz`: campaigns on the chosen devices. */
#include "cli/fuzz.h"
#include "cli/database.h"
#include "cli/output.h"
#include "reports/junit.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/resource.h>

static int check_devices(const struct lw_fuzz_options *options) {
  const struct lw_inventory *inventory = options->choice.inventory;
  struct lw_error error = {0};
  for (size_t i = 0; options->settings.plan.compile_only && i < inventory->count; i++)
    if (!inventory->chosen[i]->compile_only)
      return lw_complain(LW_EXIT_USAGE,
                         "--compile-only is for devices that run nothing, and %s runs kernels",
                         lw_device_selector(inventory->chosen[i]).text);
  for (size_t i = 0; i < inventory->count; i++) {
    struct lw_generator *generator =
        lw_plan_generator(&options->settings.plan, inventory->chosen[i], &error);
    if (generator) {
      lw_generator_free(generator);
      return lw_check_build_options(&options->choice);
    }
  }
  return lw_complain(LW_EXIT_ENVIRONMENT, "%s", error.text);
}

static char *junit_text(const struct lw_fuzz_options *options, const struct lw_summary *summaries,
                        size_t count, const char *failure) {
  char *database = lw_database_option(options->common.database);
  char *xml = lw_junit_text(summaries, count, options->fail_on, database, failure);
  free(database);
  return xml;
}

static int prepare_junit(const struct lw_fuzz_options *options) {
  return lw_prepare_junit(
      options->junit, options->common.database,
      junit_text(options, NULL, 0, "the campaign did not start, or was killed; see its log"));
}

static int exit_status(const struct lw_summary *summaries, size_t count, enum lw_fail_on fail_on) {
  int status = LW_EXIT_DONE;
  for (const struct lw_summary *summary = summaries; summary < summaries + count; summary++) {
    if (summary->failure)
      return LW_EXIT_ENVIRONMENT;
    for (size_t i = 0; i < summary->bug_count; i++)
      if (lw_bug_trips(&summary->bugs[i], fail_on))
        status = LW_EXIT_WRONG;
  }
  return status;
}

/* `failure` is NULL, or says what went wrong outside any one campaign. */
static int report_results(const struct lw_fuzz_options *options, const struct lw_fuzzer *fuzzer,
                          const char *failure) {
  struct lw_store *store = options->settings.store;
  struct lw_summary *summaries = lw_alloc(fuzzer->count, sizeof *summaries);
  bool read = true;
  for (size_t i = 0; read && i < fuzzer->count; i++)
    read = lw_summarise(&fuzzer->campaigns[i], &summaries[i]);
  struct lw_store_failure unread = lw_store_failure(store);
  if (read)
    lw_print_summary(fuzzer, summaries, options->common);
  else if (!failure)
    failure = unread.text;
  fflush(stdout);
  size_t count = read ? fuzzer->count : 0;
  for (size_t i = 0; i < count; i++)
    if (summaries[i].failure)
      lw_print_notice(fuzzer->campaigns[i].device, "%s", summaries[i].failure);
  int status = failure ? lw_complain(LW_EXIT_ENVIRONMENT, "%s", failure)
                       : exit_status(summaries, count, options->fail_on);
  if (options->junit &&
      lw_save_text(options->junit, junit_text(options, summaries, count, failure)))
    status = LW_EXIT_ENVIRONMENT;
  for (size_t i = 0; i < fuzzer->count; i++)
    lw_summary_free(&summaries[i]);
  free(summaries);
  return status;
}

static int run_campaigns(struct lw_fuzz_options *options) {
  options->settings.inventory = options->choice.inventory;
  char *dead_stack = lw_report_unused_gpus(&options->choice);
  struct lw_fuzzer fuzzer;
  int status;
  if (lw_fuzzer_begin(&fuzzer, &options->settings)) {
    lw_run_with_progress(&fuzzer);
    status =
        report_results(options, &fuzzer, *fuzzer.failure.text ? fuzzer.failure.text : dead_stack);
  } else {
    status = lw_complain(fuzzer.failure.environment ? LW_EXIT_ENVIRONMENT : LW_EXIT_USAGE, "%s",
                         fuzzer.failure.text);
  }
  lw_fuzzer_free(&fuzzer);
  free(dead_stack);
  return status;
}

/* Each worker takes a few descriptors, and a large machine has hundreds of workers. */
static void raise_file_limit(void) {
  struct rlimit files;
  if (getrlimit(RLIMIT_NOFILE, &files) == 0)
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

/* Each kernel is judged in a few megabytes, which would otherwise be given back to the system and
 * faulted in again. Workers are new programs, so this does not reach a driver. */
static void keep_freed_memory(void) {
  enum { KEPT_BYTES = 32 << 20 };
  mallopt(M_MMAP_THRESHOLD, KEPT_BYTES);
  mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
}

int lw_command_fuzz(int argc, char **argv) {
  struct lw_fuzz_options options = {.settings = {.started = lw_now(), .notify = lw_print_notice}};
  lw_parse_fuzz_options(argc, argv, &options);
  raise_file_limit();
  keep_freed_memory();
  int status = options.junit ? prepare_junit(&options) : LW_EXIT_DONE;
  if (!status)
    status = lw_choose_devices(&options.choice);
  if (!status)
    status = check_devices(&options);
  lw_catch_signals();
  if (!status)
    status = lw_open_database(options.common.database, LW_STORE_CREATE, &options.settings.store);
  if (!status)
    status = run_campaigns(&options);
  lw_store_close(options.settings.store);
  lw_device_options_free(&options.choice);
  lw_bug_records_free(options.settings.known.bugs, options.settings.known.count);
  return status;
}
