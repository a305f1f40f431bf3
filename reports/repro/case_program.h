/* Makes the program of a mismatch that has a case: of its stored source, or of a plain kernel. */
#ifndef LW_REPRO_CASE_PROGRAM_H
#define LW_REPRO_CASE_PROGRAM_H

#include "reports/repro/program.h"

/* A case with no tile operations, and what came of one run of it. */
struct lw_repro_case {
  const struct lw_mismatch *mismatch;
  const struct lw_stack *stack;
  const struct lw_case *c;
  const struct lw_layout *layout;
  const struct lw_mapping *mapping;
  bool passes; /* the run was right, and the mismatch only names the observation to check */

  const struct lw_plain_kernel *plain; /* NULL for the stored source */
  /* A plain kernel makes no lane report. These are the steps that observe the same, or 0. */
  size_t report[LW_REPORT_ROWS];
  bool for_script; /* so the program needs its `other_checks` */
};

/* Whether the lane report is itself at fault. */
bool lw_blames_mapping(const struct lw_mismatch *mismatch);

/* Whether the same subgroups could give another result at another width. */
bool lw_depends_on_width(const struct lw_case *c, const struct lw_dialect *dialect,
                         const struct lw_mapping *mapping);

/* The mapping that the mismatch records if that suits the case, and else the linear one. */
void lw_expected_mapping(const struct lw_mismatch *mismatch, const struct lw_case *c,
                         const struct lw_dialect *dialect, struct lw_mapping *mapping);

/* Fills in what every program takes from its mismatch: its stack, kind, title, device and runs.
 * False if that stack has no reproducer. */
bool lw_start_program(const struct lw_mismatch *mismatch, struct lw_repro_program *program,
                      struct lw_error *error);

/* The rest continue a program that has been started. */

/* False if what is stored does not fit together. */
bool lw_stored_program(const struct lw_mismatch *mismatch, struct lw_repro_program *program,
                       struct lw_error *error);

/* Sets the launch and the arguments of a plain kernel, whose results start as LW_POISON. */
void lw_add_plain_arguments(const struct lw_repro_case *subject, struct lw_repro_program *program);

/* Adds the checks of the failing observation, which hold on every conforming device. */
void lw_add_case_checks(const struct lw_repro_case *subject, struct lw_repro_program *program);

/* From mappings.c, for that: gives a program with checks its `other_checks`. */
void lw_add_other_checks(const struct lw_repro_case *subject, struct lw_repro_program *program);

/* Adds only the premises and the exact values for the subject's mapping, which no device has run.
 * False if it has no such values. */
bool lw_add_exact_checks(const struct lw_repro_case *subject, struct lw_repro_program *program);

/* Lets the results of a plain kernel start as zero, wherever that hides no missing store. */
void lw_drop_poison(const struct lw_repro_case *subject, struct lw_repro_program *program);

#endif
