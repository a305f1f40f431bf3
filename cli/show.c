/* `lanewise show`: the details of one bug or mismatch. */
#include "cli/database.h"
#include "cli/lane_table.h"
#include "cli/table.h"
#include "reports/store/user_kernel.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Without --all, a longer text is cut. */
enum { MOST_LINES = 40, MOST_COLUMNS = 200, MOST_VALUES = 16 };

/* Writes a template with each {key} replaced by the row's value. */
static void print_template(const char *form, struct json_object *row) {
  for (const char *at = form; *at; at++) {
    if (*at != '{') {
      putchar(*at);
      continue;
    }
    char key[32];
    size_t length = strcspn(++at, "}");
    snprintf(key, sizeof key, "%.*s", (int)length, at);
    lw_print_plain(stdout, lw_get_text(row, key), false);
    at += length;
  }
}

/* Whether the row has a value other than nothing or 0. */
static bool has(struct json_object *row, const char *key) {
  return json_object_get_boolean(lw_json_get(row, key));
}

/* A line of the details, written if the row has the key. */
struct detail_line {
  const char *key;
  const char *label;
  const char *form;
};

static const struct detail_line bug_facts[] = {
    {"kind", "Kind", "{kind}"},
    {"status", "Status", "{status}"},
    {"latest_change", "Latest run", "{latest_change}"},
    {"finding", "Recognised", "known: {finding}"},
    {"duplicate_of", "Duplicate of", "{duplicate_of}"},
    {"link", "Link", "{link}"},
    {"hits", "Hits", "{hits}, from {first_seen} to {last_seen}"},
    {"doubtful", "Doubtful", "{doubtful} of them may have another cause; `reduce --all` decides"},
    {"established", "Blamed", "{component}"},
    {"workaround", "Workaround", "{workaround}"},
    {0}};

static const struct detail_line mismatch_facts[] = {
    {"original", "Reduced from", "mismatch {original}, whose signature is: {signature}"},
    {"reduced", "Reduced to", "mismatch {reduced}"},
    {"device", "Device", "{device} ({stack}: {platform})"},
    {"driver", "Driver", "{driver}"},
    {"build_id", "Build id", "{build_id}"},
    {"compiler", "Compiler", "{compiler} {compiler_version}"},
    {"options", "Options", "{options}"},
    {"campaign", "Found", "{first_seen}, in campaign {campaign} (seed {seed})"},
    {"shape", "Group", "{shape} ({shape_class})"},
    {"width", "Width", "{width}"},
    {"step", "Step", "{step}"},
    {"line", "Line", "{line} of the case"},
    {"while_compiling", "When", "while compiling"},
    {"component", "Component", "{component}"},
    {"module", "Module",
     "it failed as kernel {entry} of several, which --json prints, and was not seen to fail alone"},
    {"reason", "Reason", "{reason}"},
    {"rule", "Rule", "{rule}"},
    {"rule_source", "Stated in", "{rule_source}"},
    {"assumption", "Assumes", "{assumption}"},
    {"runs", "Rate", "failed in {failures} of {runs} runs; trials in a run: {trials}"},
    {0}};

/* A reduced case inherits these, and they are not true of it. */
static const struct detail_line hit_facts[] = {
    {"kernel", "Kernel", "number {kernel} of its campaign"},
    {"signature", "Signature", "{signature}"},
    {0}};

static void print_facts(const struct detail_line *fact, struct json_object *row) {
  for (; fact->key; fact++) {
    if (has(row, fact->key)) {
      printf("  %-13s ", fact->label);
      print_template(fact->form, row);
      putchar('\n');
    }
  }
}

/* Without `all`, only the lines up to a little past line `focus`, or else the first ones. */
static void print_text(const char *heading, const char *text, unsigned focus, bool all) {
  if (!text || !*text)
    return;
  printf("\n%s:\n", heading);
  unsigned last = LW_MAX(MOST_LINES, focus + MOST_LINES / 4);
  for (unsigned number = 1; *text; number++) {
    size_t length = strcspn(text, "\n");
    bool cut = length > MOST_COLUMNS && !all;
    char *line = lw_format("%c %.*s%s\n", number == focus ? '>' : ' ',
                           cut ? MOST_COLUMNS : (int)length, text, cut ? " ..." : "");
    if (all || (number <= last && number + MOST_LINES > last))
      lw_print_plain(stdout, line, true);
    else if (number == 1 || number == last + 1)
      puts("  ... (--all prints every line)");
    free(line);
    text += length + (text[length] != '\0');
  }
}

static void print_section(const char *heading, struct json_object *rows, const char *columns) {
  if (lw_json_length(rows)) {
    printf("\n%s:\n", heading);
    lw_print_table(rows, columns);
  }
}

/* Prints rows that each have a `change` and say under `key` how it came out, with a word for that.
 */
static void print_results(const char *heading, struct json_object *changes, const char *key,
                          const char *if_set, const char *if_not) {
  struct json_object *rows = json_object_new_array();
  LW_EACH_JSON(change, changes) {
    struct json_object *row = lw_put_json(rows, NULL, json_object_new_object());
    lw_put_text(row, "result", has(change, key) ? if_set : if_not);
    lw_put_text(row, "change", lw_get_text(change, "change"));
  }
  print_section(heading, rows, "result change");
  json_object_put(rows);
}

static void print_cures(struct json_object *details) {
  char *heading = lw_format("Cures tried on mismatch %s",
                            lw_get_text(lw_json_get(details, "summary"), "example"));
  print_results(heading, lw_json_get(details, "cures"), "passes", "passes", "fails");
  free(heading);
}

/* Only those of the mismatch shown, since another case's say nothing of this one. */
static void print_neighbours(struct json_object *details) {
  struct json_object *own = json_object_new_array();
  LW_EACH_JSON(neighbour, lw_json_get(details, "neighbours"))
    if (!strcmp(lw_get_text(neighbour, "mismatch"), lw_get_text(details, "id")))
      json_object_array_add(own, json_object_get(neighbour));
  print_results("Neighbours of this case", own, "fails", "fails", "passes");
  json_object_put(own);
}

static void print_argument(const struct lw_user_argument *argument, bool all) {
  size_t count = argument->bytes ? lw_element_count(argument) : 0;
  printf("  ");
  lw_print_plain(stdout, argument->name, false);
  if (argument->kind == LW_ARGUMENT_SHARED)
    printf(": %zu bytes of local memory", argument->size);
  else if (argument->kind == LW_ARGUMENT_NULL)
    printf(" = null");
  else
    printf(argument->kind == LW_ARGUMENT_VALUE && count == 1 ? ": %s =" : ": %s[%zu] =",
           lw_scalar_name(argument->scalar), count);
  for (size_t i = 0; i < count && (all || i < MOST_VALUES); i++)
    printf(" %s", lw_result_text(argument, argument->bytes, i).text);
  puts(all || count <= MOST_VALUES ? "" : " ...");
}

static void print_user_kernel(const struct lw_mismatch *m, bool all) {
  struct lw_user_kernel kernel;
  struct lw_error error;
  if (!lw_load_user_kernel(m, &kernel, &error)) {
    lw_print_line("  %s", error.text);
    return lw_user_kernel_free(&kernel);
  }
  putchar('\n');
  lw_print_line("Launch of %s (%s), in a grid of %ux%ux%u:", kernel.name, kernel.language->name,
                kernel.grid[0], kernel.grid[1], kernel.grid[2]);
  for (size_t i = 0; i < kernel.defines.count; i++)
    lw_print_line("  -D %s", kernel.defines.items[i]);
  for (size_t i = 0; i < kernel.constants.count; i++)
    lw_print_line("  --spec %s", kernel.constants.items[i]);
  if (kernel.shared_bytes)
    printf("  %zu bytes of dynamic shared memory\n", kernel.shared_bytes);
  for (size_t i = 0; i < kernel.argument_count; i++)
    print_argument(&kernel.arguments[i], all);
  print_text("Source", m->source, 0, all);
  lw_user_kernel_free(&kernel);
}

static void print_details(struct json_object *details, const struct lw_mismatch *m,
                          const char *database, bool all) {
  struct json_object *bug = lw_json_get(details, "summary");
  print_template("Bug {id}: {title}\n", bug);
  print_facts(bug_facts, bug);
  if (!has(bug, "established") && !lw_is_users_kernel(m))
    lw_print_line("  Cause         not yet known; to look for it: lanewise reduce %s%s",
                  lw_get_text(bug, "id"), database);
  if (has(bug, "example") && strcmp(lw_get_text(bug, "example"), lw_get_text(details, "id")) != 0)
    lw_print_line("  Example       the title and the workaround are those of mismatch %s, not of "
                  "the one below",
                  lw_get_text(bug, "example"));
  print_template("\nMismatch {id}: {kind}\n", details);
  if (has(bug, "established") && !has(details, "proven"))
    lw_print_line("  Cause         not shown to be this bug's; to decide: lanewise reduce %s%s",
                  lw_get_text(details, "id"), database);
  if (!has(details, "original"))
    print_facts(hit_facts, details);
  print_facts(mismatch_facts, details);
  if (m->survival != LW_SURVIVAL_UNTRIED)
    printf("  %-13s the fault %s when every step is observed\n", "Observation",
           m->survival == LW_SURVIVES ? "stays" : "vanishes");
  print_text("Environment", m->device.environment, 0, all);
  print_text("Case", m->case_text, m->line, all);
  if (m->user_kernel)
    print_user_kernel(m, all);
  lw_print_lanes(m, all);
  print_text("The driver said", m->log, 0, all);
  print_section("Seen on", lw_json_get(details, "seen"),
                "hits campaigns first_seen last_seen driver device");
  print_cures(details);
  print_neighbours(details);
  print_section("Latest replays", lw_json_get(details, "replays"),
                "at mismatch failures runs driver device");
  print_section("Triage", lw_json_get(details, "notes"), "at status title note link");
  putchar('\n');
  lw_print_line("To file it: lanewise repro %s --out repro%s", lw_get_text(details, "id"),
                database);
}

/* The mismatch's row, with its bug's under `summary`, and the lists about that bug. */
static struct json_object *gather(struct lw_store *store, const struct lw_target *target) {
  static const struct lw_keyed_script questions[] = {{"mismatch", "mismatch_details"},
                                                     {"summary", "bug"},
                                                     {"seen", "bug_devices"},
                                                     {"neighbours", "bug_neighbours"},
                                                     {"replays", "bug_replays"},
                                                     {"notes", "bug_notes"},
                                                     {"cures", "bug_cures"}};
  const struct lw_filter filter = {.bug = target->bug.text, .mismatch = target->mismatch};
  struct json_object *answers = lw_store_gather(store, questions, LW_COUNT(questions), &filter);
  struct json_object *details = NULL;
  for (size_t i = 0; answers && i < LW_COUNT(questions); i++) {
    struct json_object *rows = lw_json_get(answers, questions[i].key);
    struct json_object *part = json_object_get(i < 2 ? json_object_array_get_idx(rows, 0) : rows);
    if (details)
      lw_put_json(details, questions[i].key, part);
    else
      details = part;
  }
  json_object_put(answers);
  return details;
}

static const char *twin_of(struct json_object *details) {
  const char *twin = NULL;
  LW_EACH_JSON(neighbour, lw_json_get(details, "neighbours")) {
    bool own = !strcmp(lw_get_text(neighbour, "mismatch"), lw_get_text(details, "id"));
    if (has(neighbour, "case") && (own || !twin))
      twin = lw_get_text(neighbour, "case");
  }
  return twin;
}

static int print_part(struct json_object *details, const char *key, bool json) {
  const char *text = strcmp(key, "twin") == 0 ? twin_of(details) : lw_get_text(details, key);
  if (!text)
    return lw_complain(LW_EXIT_USAGE, "mismatch %s has no stored %s", lw_get_text(details, "id"),
                       key);
  if (json) {
    struct json_object *line = json_object_new_object();
    lw_put_json(line, "id", json_object_get(lw_json_get(details, "id")));
    lw_put_text(line, key, text);
    lw_print_json(line);
  } else {
    lw_print_plain(stdout, text, true);
  }
  return LW_EXIT_DONE;
}

/* A user's SPIR-V is the one source that is no text. */
static int write_module(const struct lw_mismatch *mismatch, bool json) {
  struct lw_user_kernel kernel;
  struct lw_error error;
  int status = LW_EXIT_DONE;
  if (!lw_load_user_kernel(mismatch, &kernel, &error))
    status = lw_complain(LW_EXIT_USAGE, "%s", error.text);
  else if (json || isatty(STDOUT_FILENO))
    status = lw_complain(LW_EXIT_USAGE,
                         "the source is a SPIR-V module; send it to a file, with no --json");
  else
    fwrite(kernel.source, 1, kernel.source_size, stdout);
  lw_user_kernel_free(&kernel);
  return status;
}

/* `part` is the key of the one text to print, or NULL for everything. */
static int show(struct lw_store *store, struct lw_common common, const char *part, bool all) {
  struct lw_target target;
  struct lw_mismatch mismatch;
  int status = lw_resolve_id(store, *common.operands, &target);
  if (status)
    return status;
  if (!lw_store_load(store, target.mismatch, &mismatch))
    return lw_complain_of_store(store);
  struct json_object *details = gather(store, &target);
  char *database = lw_database_option(common.database);
  if (!details)
    status = lw_complain_of_store(store);
  else if (part && strcmp(part, "source") == 0 && mismatch.user_kernel && !mismatch.source)
    status = write_module(&mismatch, common.json);
  else if (part)
    status = print_part(details, part, common.json);
  else if (common.json)
    lw_print_json(json_object_get(details));
  else
    print_details(details, &mismatch, database, all);
  free(database);
  json_object_put(details);
  lw_mismatch_free(&mismatch);
  return status;
}

int lw_command_show(int argc, char **argv) {
  bool as_case = false, source = false, twin = false, all = false;
  const struct lw_option own[] = {
      {"--case", NULL, "Print only the case file, to edit and give to sim or run",
       .given = &as_case},
      {"--source", NULL, "Print only the source that the device was given", .given = &source},
      {"--twin", NULL, "Print only the case file of the bug's passing twin", .given = &twin},
      {"--all", NULL, "Print every lane, and long texts in full", .given = &all},
      {0}};
  const struct lw_usage usage = {
      .operands = "ID",
      .doc = "Shows a mismatch and its bug. A bug's id stands for its best example, which is a "
             "reduced case if it has one.",
      .options = own,
      .if_none = "give the id of a bug or a mismatch; 'lanewise list' shows them",
      .if_several = "give one id",
      .database = true,
  };
  struct lw_common common = lw_parse_options(&usage, argc, argv);
  if (as_case + source + twin > 1)
    lw_bad_usage("choose one of --case, --source and --twin");
  const char *part = as_case ? "case" : source ? "source" : twin ? "twin" : NULL;
  struct lw_store *store;
  int status = lw_open_database(common.database, LW_STORE_READ, &store);
  if (!status)
    status = show(store, common, part, all);
  lw_store_close(store);
  return status;
}
