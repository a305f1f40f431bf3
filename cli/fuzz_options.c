/* The options of `lanewise fuzz`. */
#include "cli/fuzz.h"

#include "fuzz/campaign/coverage.h"
#include "fuzz/campaign/slurm.h"
#include "reports/trust.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_JOBS = 1024 };

static void parse_ops(const char *option, const char *list, bool *ops) {
  char *copy = strdupa(list), *rest;
  const char *name = strtok_r(copy, ", ", &rest);
  if (!name)
    lw_bad_usage("%s needs an operation; 'lanewise devices' lists them", option);
  for (; name; name = strtok_r(NULL, ", ", &rest)) {
    enum lw_op op;
    if (!lw_find_op(name, &op) || !lw_is_testable(op))
      lw_bad_usage("%s: '%s' is no operation to test; 'lanewise devices' lists them", option, name);
    ops[op] = true;
  }
}

static void parse_only(char *text, void *ops) { parse_ops("--only", text, ops); }

static void parse_skip(char *text, void *ops) { parse_ops("--skip", text, ops); }

static void parse_shard(char *text, void *into) {
  struct lw_plan *plan = into;
  lw_shard_option(text, LW_MAX_SHARDS, &plan->shard, &plan->shards);
}

static void parse_fail_on(char *text, void *into) {
  if (strcasecmp(text, "new") != 0 && strcasecmp(text, "any") != 0)
    lw_bad_usage("--fail-on takes new or any, not '%s'", text);
  *(enum lw_fail_on *)into = strcasecmp(text, "new") == 0 ? LW_FAIL_ON_NEW : LW_FAIL_ON_ANY;
}

static void parse_known(char *path, void *known) {
  struct lw_error error;
  if (!lw_read_known(known, path, &error))
    exit(lw_complain_about(LW_EXIT_USAGE, path, &error));
}

static void complete_settings(struct lw_fuzz_options *options) {
  struct lw_fuzz_settings *settings = &options->settings;
  struct lw_array_task task;
  struct lw_error error;
  if (!lw_read_slurm_array(&settings->plan, &task, &error))
    exit(lw_complain(LW_EXIT_USAGE, "%s", error.text));
  if (task.present && !options->common.database_named) {
    snprintf(options->shard_database, sizeof options->shard_database, "lanewise-%u.db",
             settings->plan.shard);
    options->common.database = options->shard_database;
  }
  /* A user may stop a campaign at will, unless a gate or a merge waits for its result. */
  settings->must_finish = options->fail_on || options->junit || task.present;
  settings->resume |= task.requeued;
  if (!settings->plan.seeded)
    settings->plan.seed = lw_draw_seed(NULL);
  if (!settings->plan.seeded && settings->plan.shards > 1 && !settings->resume)
    lw_complain(LW_EXIT_DONE, "shards make one campaign only if they are given the same --seed");
  settings->plan.build_options = options->choice.settings.build_options;
  settings->path = options->common.database;
  settings->must_replay = options->fail_on == LW_FAIL_ON_ANY;
  settings->resume_only = !options->choice.name_count;
  settings->worker = options->choice.settings;
}

void lw_parse_fuzz_options(int argc, char **argv, struct lw_fuzz_options *options) {
  struct lw_fuzz_settings *settings = &options->settings;
  struct lw_plan *plan = &settings->plan;
  bool no_reduce = false, no_builtin = false;
  const struct lw_option own[] = {
      {"--time", "T", "Stop after T: 90, 90s, 10m or 8h (default: 1m, unless --kernels)",
       .seconds = &plan->seconds},
      {"--kernels", "N", "Stop after N attempts on each device, over all shards",
       .number = &plan->kernels, .least = 1, .most = INT64_MAX},
      {"--seed", "N", "Choose the kernels (default: a fresh seed, which is printed)",
       .given = &plan->seeded, .number = &plan->seed, .most = INT64_MAX},
      {"--jobs", "N", "Workers, over all devices (default: one a core, and a few more for GPUs)",
       .count = &settings->jobs, .least = 1, .most = MOST_JOBS},
      {"--only", "OP,...", "Test only these operations", .parse = parse_only, .into = plan->only},
      {"--skip", "OP,...", "Never use these operations", .parse = parse_skip, .into = plan->skip},
      {"--label", "TEXT", "Name the campaign, such as by the driver's commit",
       .text = &plan->label},
      {"--shard", "I/N", "Run part I of N, from 0 (default: from a Slurm array)",
       .parse = parse_shard, .into = plan},
      {"--resume", NULL, "Continue the device's latest campaign", .given = &settings->resume},
      {"--trust-database", NULL, LW_TRUST_HELP, .given = &plan->trusted},
      {"--no-reduce", NULL, "Spend no time on shrinking what is found", .given = &no_reduce},
      {"--risk-hangs", NULL, "Also run the kinds of kernel that are known to hang an NVIDIA GPU",
       .given = &plan->steering.risks_hangs},
      {"--stop-at-hang", NULL, "End at the first launch that may have hung, and do not repeat it",
       .given = &options->choice.settings.stop_at_hang},
      {"--compile-only", NULL, "Accept devices that compile kernels and run none",
       .given = &plan->compile_only},
      {"--fail-on", "new|any", "End with status 1 on a new bug, or on any", .parse = parse_fail_on,
       .into = &options->fail_on},
      {"--known", "FILE", "Bugs that are not new, from `list --save-known`. May be repeated",
       .parse = parse_known, .into = &settings->known},
      {"--no-builtin-known", NULL, "Neither label bugs with known faults, nor vary their cases",
       .given = &no_builtin},
      {"--junit", "FILE", "Write the outcome as JUnit XML", .text = &options->junit},
      LW_DEVICE_OPTIONS(&options->choice),
      LW_BUILD_OPTION(&options->choice),
      {0}};
  const struct lw_usage usage = {
      .doc = "Runs a campaign of generated kernels on each device, and records every disagreement "
             "with the reference.\vWith no --device it tests each GPU, or else the CPU drivers. "
             "The status is 0 whatever it finds, unless --fail-on says otherwise; it is 3 if a "
             "device ran nothing or was set aside, or if a signal stops a shard or a campaign that "
             "has --fail-on or --junit.",
      .options = own,
      .database = true,
  };
  options->common = lw_parse_options(&usage, argc, argv);
  settings->reduce = !no_reduce;
  settings->label_bugs = plan->steering.varies = !no_builtin;
  for (enum lw_op op = 0; op < LW_OPS; op++)
    if (plan->only[op] && plan->skip[op])
      lw_bad_usage("--only and --skip both name %s", lw_ops[op].name);
  complete_settings(options);
}
