/* Is what a device returned allowed? */
#ifndef LW_JUDGE_H
#define LW_JUDGE_H

#include "sim/case/layout.h"
#include "sim/machine/simulate.h"

enum lw_ruling {
  LW_LEGAL,
  LW_UNPORTABLE, /* legal only because the device split or merged lanes, as its ballot reports */
  LW_ILLEGAL,
  LW_UNDEFINED,  /* some trial breaks the dialect's rules, so the whole launch proves nothing */
  LW_UNOBSERVED, /* of an observation that gives no results */
  LW_RULINGS
};

/* The first wrong observation of one trial. */
struct lw_difference {
  size_t trial;

  /* The step held responsible: the one whose result was observed or, where unobserved steps lie
   * between, the nearest collective or memory step that feeds it; for an array, its last writer;
   * for a store from a lane that should not have run, or a missing one, the control step around it.
   * It is the case's step_count if the lane report is at fault; `op` is then `subgroup_id`. */
  size_t blamed;
  enum lw_op op;
  enum lw_mask_class mask; /* of the lanes that ran it */

  struct lw_snapshot expected;
  uint64_t *observed; /* laid out like expected.bits; poison where the device stored nothing */
  bool *wrong;        /* for each lane or cell */

  bool assumes_convergence; /* flow was divergent, and the dialect promises no reconvergence */
  char reason[512]; /* the first wrong lane, both values, and a diagnosis if one fits the bits */
};

struct lw_verdict {
  enum lw_ruling ruling;
  bool bounded;          /* some result was held to a rounding bound, not to its bits */
  size_t failing_trials; /* those that are illegal or, if none is, unportable */
  uint64_t lane_results;

  /* Of the trial in `difference`, or else of the first. With no report and none fixed by the
   * dialect, it is linear at the default width, and `width_known` is false. */
  struct lw_mapping mapping;
  bool width_known;

  /* Not empty if the dialect forbids the reported mapping. The judge followed it all the same. */
  struct lw_error uneven;
  bool wrong_width; /* what it forbids is a width other than the required one */

  uint8_t *masks_seen; /* by step: LW_BIT(class) for each class of mask seen in the first trials */

  struct lw_difference difference; /* if illegal or unportable */
  struct lw_problem problem;       /* if undefined */
};

/* What a device was given, and what it left. */
struct lw_launched {
  const struct lw_case *c;
  const struct lw_dialect *dialect;
  const struct lw_layout *layout;
  const struct lw_mapping *mapping; /* if not NULL, a partition to follow in place of any report */
  const void *in;
  const void *out;
  size_t trials;
};

/* Judges every trial. Release the verdict with lw_verdict_free(), which also takes a zeroed one. */
void lw_judge(const struct lw_launched *launched, struct lw_verdict *verdict);
void lw_verdict_free(struct lw_verdict *verdict);

/* "legal", "unportable", "illegal", "undefined" or "none". */
const char *lw_ruling_name(enum lw_ruling ruling);

#endif
