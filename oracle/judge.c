/* Judges a launch, a block of trials at a time, each under the lane mapping that it reports. */
#include "oracle/judging.h"
#include "sim/case/instrument.h"
#include "sim/case/tile.h"

#include <stdlib.h>

const char *lw_ruling_name(enum lw_ruling ruling) {
  static const char *const names[] = {"legal", "unportable", "illegal", "undefined", "none"};
  return names[ruling];
}

static bool follows_report(const struct lw_launched *launched) {
  return !launched->mapping && launched->layout->report.count;
}

static bool read_mapping(const struct lw_judging *judging, unsigned run, struct lw_mapping *mapping,
                         struct lw_error *error) {
  unsigned lanes = lw_lanes(judging->launched->c);
  struct lw_location location = {judging->launched->layout->report,
                                 (size_t)run * LW_REPORT_ROWS * lanes, lanes};
  *mapping = (struct lw_mapping){.lanes = lanes,
                                 .width = lw_observed(judging, location, 0, LW_REPORT_WIDTH, 0)};
  for (unsigned item = 0; item < lanes; item++) {
    unsigned subgroup = lw_observed(judging, location, 0, LW_REPORT_SUBGROUP, item);
    unsigned lane = lw_observed(judging, location, 0, LW_REPORT_LANE, item);
    unsigned width = lw_observed(judging, location, 0, LW_REPORT_WIDTH, item);
    if (width == lw_poison(LW_U32))
      return lw_fail(error, 0, "local id %u reported nothing", item);
    if (subgroup >= LW_MAX_LANES || lane >= LW_MAX_LANES || width != mapping->width)
      return lw_fail(error, 0, "local id %u reports lane %u of subgroup %u at width %u", item, lane,
                     subgroup, width);
    mapping->subgroup[item] = subgroup;
    mapping->lane[item] = lane;
  }
  return lw_mapping_is_partition(mapping, error);
}

/* A device may give the size of a group that is smaller than the required width as its width. */
static void check_evenness(const struct lw_judging *judging, const struct lw_mapping *mapping) {
  struct lw_error *uneven = &judging->verdict->uneven;
  unsigned required = judging->launched->c->width;
  if (uneven->text[0])
    return;
  judging->verdict->wrong_width =
      required && mapping->width != required && mapping->width != LW_MIN(mapping->lanes, required);
  if (judging->verdict->wrong_width)
    lw_fail(uneven, 0, "the subgroup width is %u, but %u was required", mapping->width, required);
  else if (judging->launched->dialect->even_subgroups)
    lw_mapping_is_even(mapping, uneven);
}

/* Reads the mapping of each launch and group of the block's first trial. */
static bool read_report(struct lw_judging *judging, struct lw_mapping *mappings, size_t count) {
  for (unsigned run = 0; run < count; run++) {
    struct lw_error error;
    if (!read_mapping(judging, run, &mappings[run], &error)) {
      lw_record_bad_report(judging, run, &error);
      return false;
    }
    check_evenness(judging, &mappings[run]);
  }
  return true;
}

/* How many trials, from the block's first, can be run together. */
static unsigned block_size(const struct lw_judging *judging) {
  const struct lw_launched *launched = judging->launched;
  struct lw_region report = launched->layout->report;
  const char *first = judging->out + report.offset;
  unsigned most = LW_MIN(launched->trials - judging->first_trial, LW_TRIALS);
  for (unsigned size = 1; follows_report(launched) && size < most; size++)
    if (memcmp(first, first + size * launched->layout->out_stride,
               report.count * sizeof(uint32_t)) != 0)
      return size;
  return most;
}

/* For the block after one of `size`. The last block's steps tell how many this one will have. */
static struct lw_lookahead plan_lookahead(const struct lw_judging *judging, const char *records,
                                          size_t stride, unsigned size) {
  enum { MOST_BYTES = 1 << 18 }; /* beyond which they would crowd the cache */
  size_t trials = LW_MIN(judging->launched->trials - judging->first_trial - size, LW_TRIALS);
  size_t bytes = trials * stride <= MOST_BYTES ? trials * stride : 0;
  size_t steps = judging->steps ? judging->steps : judging->launched->c->step_count + 1;
  const char *next = records + size * stride;
  return (struct lw_lookahead){next, next + bytes,
                               (bytes / LW_CACHE_LINE / steps + 1) * LW_CACHE_LINE};
}

static void judge_block(struct lw_judging *judging, unsigned size, struct lw_mapping *mappings,
                        size_t mapping_count) {
  const struct lw_launched *launched = judging->launched;
  struct lw_verdict *verdict = judging->verdict;
  judging->wrong = judging->unportable = 0;
  if (follows_report(launched) && !read_report(judging, mappings, mapping_count)) {
    judging->wrong = LW_BIT(size) - 1;
    return;
  }
  if (judging->first_trial == 0) {
    verdict->mapping = mappings[0];
    verdict->width_known |= follows_report(launched);
  }
  memset(judging->visited, 0, judging->visit_count);
  const char *in = (const char *)launched->in + judging->first_trial * launched->layout->in_stride;
  judging->ahead[0] = plan_lookahead(judging, in, launched->layout->in_stride, size);
  judging->ahead[1] = plan_lookahead(judging, judging->out, launched->layout->out_stride, size);
  judging->steps = 0;
  if (lw_machine_run(judging->machine, in, size, mappings, mapping_count)) {
    lw_check_untouched(judging);
    lw_check_merges(judging);
  } else {
    verdict->ruling = LW_UNDEFINED;
    verdict->problem = judging->machine->undefined;
    lw_difference_free(&verdict->difference);
  }
  lw_forget_tangles(judging);
}

static void find_observations(struct lw_judging *judging) {
  const struct lw_case *c = judging->launched->c;
  judging->followed = lw_alloc(c->step_count, sizeof *judging->followed);
  judging->compared = lw_alloc(c->step_count, sizeof *judging->compared);
  judging->first_visit = lw_alloc(c->step_count, sizeof *judging->first_visit);
  judging->voters = lw_alloc(c->variable_count, sizeof *judging->voters);
  for (size_t i = 0; i < c->step_count; i++) {
    lw_trials **voters = &judging->voters[c->steps[i].result];
    if (!*voters && lw_may_split(judging->launched->dialect, &c->steps[i]) && lw_late_witness(c, i))
      *voters = lw_alloc(lw_lanes(c), sizeof **voters);
    judging->followed[i] = c->steps[i].op == LW_OP_OBSERVE || lw_is_witnessed(c, i);
    judging->compared[i] = judging->followed[i] && !(i && lw_is_witnessed(c, i - 1));
    judging->first_visit[i] = judging->visit_count;
    if (c->steps[i].op == LW_OP_OBSERVE)
      judging->visit_count += (size_t)c->launches * c->groups * c->steps[i].turns;
  }
  judging->visited = lw_alloc(judging->visit_count, sizeof *judging->visited);
}

void lw_judge_lanes(const struct lw_launched *launched, const bool *unjudged,
                    struct lw_verdict *verdict) {
  const struct lw_case *c = launched->c;
  *verdict =
      (struct lw_verdict){.width_known = launched->mapping || launched->dialect->fixed_mapping};
  verdict->masks_seen = lw_alloc(c->step_count, 1);
  struct lw_judging judging = {.launched = launched, .verdict = verdict, .unjudged = unjudged};
  find_observations(&judging);
  judging.machine =
      lw_machine_new(c, launched->dialect, launched->layout, lw_comparing_watcher(&judging));
  size_t mapping_count = follows_report(launched) ? c->launches * c->groups : 1;
  struct lw_mapping *mappings = lw_alloc(mapping_count, sizeof *mappings);
  if (launched->mapping)
    mappings[0] = *launched->mapping;
  else
    lw_linear_mapping(mappings, lw_lanes(c), lw_default_width(c, launched->dialect));

  size_t wrong = 0;
  size_t unportable = 0;
  while (judging.first_trial < launched->trials && verdict->ruling != LW_UNDEFINED) {
    judging.out = (const char *)launched->out + judging.first_trial * launched->layout->out_stride;
    unsigned size = block_size(&judging);
    judge_block(&judging, size, mappings, mapping_count);
    wrong += __builtin_popcount(judging.wrong);
    unportable += __builtin_popcount(judging.unportable);
    judging.first_trial += size;
  }
  if (verdict->ruling != LW_UNDEFINED) {
    verdict->failing_trials = wrong ? wrong : unportable;
    verdict->lane_results = judging.machine->lane_results;
  }
  lw_machine_free(judging.machine);
  free(mappings);
  for (lw_ref ref = 0; ref < c->variable_count; ref++)
    free(judging.voters[ref]);
  free(judging.voters);
  free(judging.followed);
  free(judging.compared);
  free(judging.visited);
  free(judging.first_visit);
}

/* Makes the verdict on a lowered case name the steps and variables of its source. */
static void refer_to_source(const struct lw_case *source, const struct lw_case *lowered,
                            struct lw_verdict *verdict) {
  uint8_t *masks = lw_alloc(source->step_count, 1);
  for (size_t i = 0; i < lowered->step_count; i++)
    masks[lowered->steps[i].origin] |= verdict->masks_seen[i];
  free(verdict->masks_seen);
  verdict->masks_seen = masks;
  lw_restate_problem(lowered, &verdict->problem);
  verdict->problem.step = lw_origin(source, lowered, verdict->problem.step);

  struct lw_difference *difference = &verdict->difference;
  difference->blamed = lw_origin(source, lowered, difference->blamed);
  if (difference->blamed < source->step_count)
    difference->op = source->steps[difference->blamed].op;
  struct lw_snapshot *expected = &difference->expected;
  expected->step = lw_origin(source, lowered, expected->step);
  if (expected->variable >= source->variable_count)
    expected->variable = source->steps[expected->step].result;
}

void lw_judge(const struct lw_launched *launched, struct lw_verdict *verdict) {
  if (!lw_has_tiles(launched->c))
    return lw_judge_lanes(launched, NULL, verdict);
  struct lw_case *lowered = lw_lower(launched->c, &(struct lw_error){0});
  struct lw_layout *layout = lw_layout_new(lowered, launched->dialect);
  struct lw_launched by_lane = *launched;
  by_lane.c = lowered;
  by_lane.layout = layout;
  lw_judge_lanes(&by_lane, NULL, verdict);
  refer_to_source(launched->c, lowered, verdict);
  lw_layout_free(layout);
  lw_case_free(lowered);
}

void lw_verdict_free(struct lw_verdict *verdict) {
  lw_difference_free(&verdict->difference);
  free(verdict->masks_seen);
  verdict->masks_seen = NULL;
}
