/* Reproducers that are scripts for other people's test runners, and what their writers share.
 *
 * A writer is false, with the reason in `error`, if its format cannot say truthfully what the
 * program does or what it must give. What it wrote by then is to be thrown away. */
#ifndef LW_REPRO_SCRIPT_H
#define LW_REPRO_SCRIPT_H

#include "reports/repro/program.h"

bool lw_write_amber(FILE *to, const struct lw_repro_program *program, struct lw_error *error);
bool lw_write_piglit(FILE *to, const struct lw_repro_program *program, struct lw_error *error);

/* For piglit. Where several results are right, this gives a program whose OpenCL C kernel judges
 * them itself, if that one still fails on the device, or still passes. Otherwise, or with no
 * device, it gives `program`. */
const struct lw_repro_program *lw_judge_in_kernel(const struct lw_repro_program *program,
                                                  const struct lw_device *device, bool fails,
                                                  struct lw_arena *arena);

/* The rest is for the writers. */

/* Writes statements that judge the results. They count in the variables `errors` and
 * `other_choices`, and leave 0, 1 or LW_UNDECIDED in the first. In GLSL they read each check from
 * an array of its name and of lw_judge_type(). */
void lw_write_judge(FILE *to, const struct lw_repro_program *program, const char *indent);
const char *lw_judge_type(const struct lw_repro_program *program,
                          const struct lw_repro_check *check);

/* Refuses what neither format can do. */
bool lw_fits_script(const struct lw_repro_program *program, struct lw_error *error);

enum { LW_PREMISES = LW_BIT(LW_CHECK_SUBGROUPS) | LW_BIT(LW_CHECK_CHOICES) };

/* The verdict on a device that did not meet them. It is the status that a program would have. */
#define LW_UNDECIDED "77"
#define LW_GIVES_UNDECIDED "errors = " LW_UNDECIDED "; // UNDECIDED"

/* An argument as a list of numbers. Both runners compare floats loosely and cannot spell every one,
 * so `scalar` is a float only if the list is not checked and holds ordinary values. */
struct lw_script_buffer {
  enum lw_scalar scalar;
  enum lw_scalar meant; /* the type whose bits those are */
  size_t count;
  uint64_t *data;
  uint64_t *expected;
  bool *checked; /* which elements of `expected` are set */
  size_t checked_count;
};

/* `roles` is the set of checks that give `expected`. It lies in the arena. */
struct lw_script_buffer lw_script_buffer_of(struct lw_arena *arena,
                                            const struct lw_repro_program *program, size_t argument,
                                            unsigned roles);

bool lw_all_alike(const uint64_t *values, size_t count);

/* Writes each value after a space. After some 80 columns, `line_break` comes first. */
void lw_write_values(FILE *to, const struct lw_script_buffer *buffer, const uint64_t *values,
                     size_t count, const char *line_break);

/* Writes a text on one line, with a space for each character that could end a comment or a field.
 */
void lw_write_harmless(FILE *to, const char *text);

#endif
