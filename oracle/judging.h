/* What the parts of the judge share while it watches the machine. */
#ifndef LW_JUDGING_H
#define LW_JUDGING_H

#include "oracle/judge.h"
#include "oracle/serial.h"

/* Where the device put what a moment observes: the region, and the index of its first scalar. */
struct lw_site {
  struct lw_region region;
  size_t first;
  size_t count; /* lanes or cells */
};

/* The records of the next block, which are fetched a few lines at each step of this one. The
 * machine reads a few bytes of each record at a time, which no hardware foresees. */
struct lw_lookahead {
  const char *next;
  const char *end;
  size_t bytes; /* a step */
};

struct lw_judging {
  const struct lw_launched *launched;
  struct lw_verdict *verdict;
  struct lw_machine *machine;

  /* The block of trials in hand. */
  size_t first_trial;
  const char *out;
  lw_trials wrong;
  lw_trials split;
  struct lw_site site; /* of the step in hand, once a choice has needed it */

  struct lw_lookahead ahead[2]; /* in `in` and in `out` */
  size_t steps;                 /* that the block has run */

  bool *compared; /* by step: it is followed, and is not the `observe` of one that was compared */
  bool *followed; /* by step: it is an `observe`, or the next one observes its result */
  bool *visited;  /* for each slot's launch, group and turn: whether some lane observed there */
  size_t *first_visit; /* by step: where its slot starts in `visited` */
  size_t visit_count;
};

/* `index` is an `observe`, or the step_count for a global or device `array`. */
struct lw_site lw_site_of(const struct lw_judging *judging, size_t index, lw_ref array,
                          unsigned run, unsigned turn);

static inline uint64_t lw_answer(const struct lw_judging *judging, struct lw_site site,
                                 unsigned trial, unsigned row, size_t place) {
  return lw_load(judging->out + trial * judging->launched->layout->out_stride, site.region,
                 site.first + row * site.count + place);
}

/* From oracle/compare.c: the watcher that compares, and what is left to check after a run. */

struct lw_watcher lw_comparing_watcher(struct lw_judging *judging);
void lw_check_untouched(struct lw_judging *judging);

/* Whether two values of a row count as the same, given what the dialect leaves open. */
bool lw_same_bits(const struct lw_machine *machine, enum lw_scalar scalar, unsigned row,
                  uint64_t expected, uint64_t observed);

/* From oracle/difference.c: marking a trial as wrong, and keeping the first difference. */

/* Does so if the device, at `site`, contradicts `expected`. It frees that or keeps it.
 * `moment` is NULL for an `observe` that no lane ran. */
void lw_compare_snapshot(struct lw_judging *judging, const struct lw_moment *moment, unsigned trial,
                         struct lw_snapshot expected, struct lw_site site);
void lw_record_disorder(struct lw_judging *judging, const struct lw_updates *updates,
                        struct lw_serial serial);
void lw_record_overrun(struct lw_judging *judging, unsigned trial, lw_ref array);
void lw_record_bad_report(struct lw_judging *judging, unsigned run, const struct lw_error *error);

/* The trial is only unportable so far: the device's ballot, at `site`, reports a split. */
void lw_record_split(struct lw_judging *judging, const struct lw_moment *moment, unsigned trial,
                     struct lw_site site);

void lw_difference_free(struct lw_difference *difference);

/* From oracle/story.c: a simple account of why a lane of the moment's result holds `observed`,
 * whose rows lie `stride` apart. False if none fits. */
bool lw_find_story(const struct lw_moment *moment, unsigned item, unsigned trial,
                   const uint64_t *observed, size_t stride, char *story, size_t size);

#endif
