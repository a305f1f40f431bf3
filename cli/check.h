/* The options of `lanewise check`, and the two forms in which it gives its result. */
#ifndef LW_CLI_CHECK_H
#define LW_CLI_CHECK_H

#include "check/launch.h"
#include "check/report.h"
#include "cli/choose.h"

#include <json-c/json.h>

/* Adds the bounds that the reference cannot hold a kernel to, to a list of what was not tried. */
void lw_put_untried_bounds(struct json_object *list, const struct lw_signature *signature,
                           bool shared_is_guess);

struct lw_check_options {
  struct lw_common common;
  struct lw_check check; /* without its text and its device */
  struct lw_device_options choice;
  bool has_claim;
  bool compiler_is_chosen; /* by --compiler, or by the name of a stack */
  const char *save;        /* a folder, or NULL */
};

/* Exits on bad usage. */
void lw_read_check_options(int argc, char **argv, struct lw_check_options *options);
void lw_check_options_free(struct lw_check_options *options);

/* All that there is to say, as `--json` gives it. `saved` is the folder of --save, or NULL. */
struct json_object *lw_check_json(const struct lw_sweep *sweep,
                                  const struct lw_check_report *report);
struct json_object *lw_launch_json(const struct lw_launch_report *report, const char *saved);

/* Adds what --save and --expect made of one launch of a claim. True if it was not as expected. */
bool lw_put_sample(struct json_object *facts, const struct lw_launch_report *report,
                   const char *saved);

/* The same for people. */
void lw_print_check(struct json_object *facts);

/* Prints them in either form, and releases them. */
void lw_print_check_facts(struct json_object *facts, bool json);

/* Of two exit statuses, a finding outweighs bad usage, and that a failed environment. */
static inline int lw_graver_status(int a, int b) { return b && (!a || b < a) ? b : a; }

/* From cli/check_device.c: a check with no claim on one device. Returns an exit status. */
int lw_compare_on_device(struct lw_check_options *options, const struct lw_device *device,
                         struct lw_store *store);

/* From cli/check_fault.c, for both kinds of check. */

/* Adds a failure's kind, group and width. */
void lw_put_failure_setting(struct json_object *failure, enum lw_check_result result,
                            struct lw_setting setting);

/* Adds where a fault is, and where its other half is. */
void lw_put_fault(struct json_object *failure, const struct lw_check *check,
                  const struct lw_fault *fault);

#endif
