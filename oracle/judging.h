/* What the parts of the judge share while it watches the machine. */
#ifndef LW_JUDGING_H
#define LW_JUDGING_H

#include "oracle/judge.h"
#include "oracle/serial.h"

/* The records of the next block, which are fetched a few lines at each step of this one. The
 * machine reads a few bytes of each record at a time, which defeats the hardware prefetcher. */
struct lw_lookahead {
  const char *next;
  const char *end;
  size_t bytes; /* a step */
};

struct lw_judging {
  const struct lw_launched *launched;
  struct lw_verdict *verdict;
  struct lw_machine *machine;
  const bool *unjudged; /* if not NULL, by step and for the case's end: nothing is compared there */

  /* The current block of trials. */
  size_t first_trial;
  const char *out;
  lw_trials wrong;
  lw_trials unportable;
  struct lw_location location; /* of the current step, once a choice has needed it */

  struct lw_lookahead ahead[2]; /* in `in` and in `out` */
  size_t steps;                 /* that the block has run */

  bool *compared; /* by step: it is followed, and is not the `observe` of one that was compared */
  bool *followed; /* by step: it is an `observe`, or the next one observes its result */
  bool *visited;  /* for each slot's launch, group and turn: whether some lane observed there */
  size_t *first_visit; /* by step: where its slot starts in `visited` */
  size_t visit_count;

  /* Of the block's trials that have left lockstep; see oracle/convergence.c. */
  size_t report;                            /* the last step that reported tangles */
  struct lw_tangles *(*tangles)[LW_TRIALS]; /* by step; NULL while there are none */
  size_t tangle_count;
  struct lw_arrival *merged; /* the answers that are yet to be checked */
  size_t merged_count;

  /* By variable, if a late report assigns it; then by item: the trials in which it holds one. */
  lw_trials **voters;
};

static inline struct lw_location lw_location_of(const struct lw_judging *judging, size_t index,
                                                lw_ref array, unsigned run, unsigned turn) {
  return lw_locate_output(judging->launched->c, judging->launched->layout, index, array, run, turn);
}

static inline uint64_t lw_observed(const struct lw_judging *judging, struct lw_location location,
                                   unsigned trial, unsigned row, size_t place) {
  return lw_load(judging->out + trial * judging->launched->layout->out_stride, location.region,
                 location.first + row * location.count + place);
}

/* From oracle/judge.c: lw_judge() for a case with no tiles. */
void lw_judge_lanes(const struct lw_launched *launched, const bool *unjudged,
                    struct lw_verdict *verdict);

/* From oracle/compare.c: the watcher that compares, and what is left to check after a run. */

struct lw_watcher lw_comparing_watcher(struct lw_judging *judging);
void lw_check_untouched(struct lw_judging *judging);

/* The trials in which the device's answers for one row are not exactly the bits of the value, or
 * poison where a lane is not `active`. */
lw_trials lw_differing_trials(const struct lw_judging *judging, struct lw_location location,
                              const struct lw_value *value, unsigned row, const lw_trials *active);

/* Whether two values of a row count as the same, given what the dialect leaves open. */
bool lw_same_bits(const struct lw_machine *machine, enum lw_scalar scalar, unsigned row,
                  uint64_t expected, uint64_t observed);

/* From oracle/convergence.c: following a device that splits or merges lanes. */

/* At a report: takes the device's ballots for its result, wherever they agree with each other. */
void lw_follow_report(struct lw_judging *judging, const struct lw_instance *instance);

/* At a step that assigns or observes a variable with `voters`: the same for a late report. */
void lw_follow_late_report(struct lw_judging *judging, const struct lw_instance *instance,
                           lw_trials *voters);

/* Fills in a step's result in the trials that the machine has left to the watcher. */
void lw_run_tangles(struct lw_judging *judging, const struct lw_instance *instance);

/* After a run: checks the collectives whose lanes came from several turns. */
void lw_check_merges(struct lw_judging *judging);
void lw_forget_tangles(struct lw_judging *judging);

/* From oracle/difference.c: marking a trial as wrong, and keeping the first difference. */

/* Marks the trial if the device, at `location`, contradicts `expected`. It takes over that
 * snapshot. `instance` is NULL for an `observe` that no lane ran. */
void lw_compare_snapshot(struct lw_judging *judging, const struct lw_instance *instance,
                         unsigned trial, struct lw_snapshot expected, struct lw_location location);
void lw_record_bad_order(struct lw_judging *judging, const struct lw_updates *updates,
                         struct lw_serial serial);
void lw_record_overrun(struct lw_judging *judging, unsigned trial, lw_ref array);
void lw_record_bad_report(struct lw_judging *judging, unsigned run, const struct lw_error *error);

/* The trial is only unportable so far: the instance's ballot reports a split, or lanes `merged`. */
void lw_record_regrouping(struct lw_judging *judging, const struct lw_instance *instance,
                          unsigned trial, struct lw_location location, bool merged);

void lw_difference_free(struct lw_difference *difference);

/* From oracle/diagnosis.c: a simple explanation of why a lane of the instance's result holds
 * `observed`, whose rows lie `stride` apart. False if none fits. */
bool lw_diagnose(const struct lw_instance *instance, unsigned item, unsigned trial,
                 const uint64_t *observed, size_t stride, char *diagnosis, size_t size);

#endif
