/* A check with no claim: one launch, under several schedules and widths. */
#ifndef LW_CHECK_LAUNCH_H
#define LW_CHECK_LAUNCH_H

#include "check/kernel.h"

enum { LW_MAX_WRONG_LISTED = 1024 };

struct lw_wrong_element {
  size_t index;
  struct lw_word expected;
  struct lw_word observed;
};

/* One fault, as the first run that met it saw it. */
struct lw_launch_failure {
  enum lw_check_result result;
  struct lw_setting setting;
  enum lw_schedule order;
  unsigned widths; /* all at which it was met */
  const char *reason;
  const char *cause;            /* or NULL */
  const struct lw_fault *fault; /* NULL for a result that was not the expected one */

  const char *output; /* the buffer that differs from --expect */
  size_t wrong_count;
  struct lw_wrong_element *wrong; /* at most LW_MAX_WRONG_LISTED */
};

struct lw_launch_row {
  struct lw_setting setting;
  unsigned runs;
  bool failed;
  bool schedule_matters;
  bool covered;        /* it needed no run, since nothing in the kernel depends on the width */
  const char *skipped; /* why it could not run; or NULL */
  bool refused;        /* and that reason ends the check */
};

/* The arguments of a launch, and one run of it. */
struct lw_launch_result {
  struct lw_setting setting;
  enum lw_schedule order;
  const struct lw_arguments *arguments;
  struct lw_kernel_run run;
  bool stale; /* reads could miss writes that no fence follows */
};

struct lw_expected_array {
  const char *key;
  const char *text;
  struct lw_array array;
};

/* Start with a zeroed one, and release it with lw_launch_report_free(). */
struct lw_launch_report {
  const struct lw_check *check;
  const struct lw_signature *signature;
  struct lw_build_cache *builds;
  struct lw_arena arena;
  struct lw_expected_array *expectations; /* one for each --expect */

  struct lw_launch_row *rows;
  size_t row_count;
  struct lw_launch_failure *failures;
  size_t failure_count;
  unsigned runs;
  double seconds;

  /* What is no fault, but worth knowing; each is NULL if there is nothing to say. */
  const char *depends_on_width;
  const char *depends_on_order;
  const struct lw_fault *lost_update; /* seen, whether or not it changed a result */
  bool stores;                        /* some run wrote to a buffer */
  bool assumes_convergence; /* a collective relied on it, and the language does not promise it */
  bool approximates; /* some result came from an instruction that has several right answers */

  struct lw_arguments arguments; /* of the first run */
  struct lw_launch_result first;
};

/* LW_CHECK_PASSED if some setting ran, whatever it gave. Otherwise the check could not be made, and
 * `*log`, which the caller frees, says why. */
enum lw_check_result lw_check_launch(const struct lw_check *check, struct lw_launch_report *report,
                                     char **log);
void lw_launch_report_free(struct lw_launch_report *report);

/* Writes the buffers of the first run as FOLDER/KEY.npy, and creates the folder if need be. */
bool lw_save_buffers(const struct lw_launch_report *report, const char *folder,
                     struct lw_error *error);

/* Adds a failure of that run, unless the report has one of its kind at the same lines. */
void lw_add_launch_failure(struct lw_launch_report *report, const struct lw_launch_result *result,
                           struct lw_launch_failure failure);

/* From check/expect.c. */

bool lw_read_expectations(struct lw_launch_report *report, struct lw_error *error);

/* Whether each names a buffer of its own size. */
bool lw_expectations_fit(const struct lw_launch_report *report,
                         const struct lw_arguments *arguments, struct lw_error *error);

/* Adds a failure for each buffer that is not as expected. */
void lw_hold_to_expectations(struct lw_launch_report *report,
                             const struct lw_launch_result *result);

/* From check/compare.c. Both take two finished runs on the same inputs. */

/* Adds a failure if the result changes through volatile accesses, and notes any other change. */
void lw_compare_schedules(struct lw_launch_report *report, const struct lw_launch_result *first,
                          const struct lw_launch_result *other);
void lw_compare_widths(struct lw_launch_report *report, const struct lw_launch_result *first,
                       const struct lw_launch_result *other);

/* A buffer as the run left it. The run owns the data. */
static inline struct lw_array lw_buffer_after(const struct lw_launch_result *result, size_t index) {
  struct lw_array array = result->arguments->buffers[index].array;
  array.data = result->run.buffers[index].data;
  return array;
}

#endif
