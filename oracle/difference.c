/* The first wrong observation: its lanes, the step to blame, and the reason in words. */
#include "oracle/judging.h"
#include "sim/case/instrument.h"
#include "sim/case/text.h"
#include "sim/machine/memory.h"

#include <stdlib.h>

void lw_difference_free(struct lw_difference *difference) {
  lw_snapshot_free(&difference->expected);
  free(difference->observed);
  free(difference->wrong);
  *difference = (struct lw_difference){0};
}

/* The control step around step `index`, else the last jump before it, else the step itself. */
static size_t control_over(const struct lw_case *c, size_t index) {
  for (size_t at = index; at-- > 0;)
    if (lw_has(c->steps[at].op, LW_JUMPS) ||
        (lw_has(c->steps[at].op, LW_OPENS) && c->steps[at].next > index))
      return at;
  return index;
}

/* The nearest step, at or before `index`, that feeds `variable` and is more than arithmetic. A step
 * whose own result was observed, and so was right, is passed over with all that feeds it. */
static size_t nearest_source(const struct lw_case *c, size_t index, lw_ref variable) {
  bool *feeds = lw_alloc(c->variable_count, sizeof *feeds);
  feeds[variable] = true;
  size_t source = SIZE_MAX;
  for (size_t at = index + 1; at-- > 0;) {
    const struct lw_step *step = &c->steps[at];
    if (!step->result || !feeds[step->result] || (source != SIZE_MAX && lw_is_witnessed(c, at)))
      continue;
    bool tested = lw_is_tested(step->op) || lw_step_is_mapped(step);
    if (tested || source == SIZE_MAX)
      source = at;
    if (tested)
      break;
    for (unsigned i = 0; i < LW_MAX_OPERANDS; i++)
      feeds[step->operand[i].variable] = true;
  }
  free(feeds);
  return source == SIZE_MAX ? index : source;
}

static size_t last_writer(const struct lw_case *c, lw_ref array, size_t before) {
  for (size_t at = before; at-- > 0;)
    if (lw_has(c->steps[at].op, LW_WRITES) && c->steps[at].operand[0].variable == array)
      return at;
  return before;
}

static void blame(const struct lw_judging *judging, struct lw_difference *difference,
                  size_t index) {
  const struct lw_case *c = judging->launched->c;
  const struct lw_step *step = index < c->step_count ? &c->steps[index] : NULL;
  difference->blamed = index;
  difference->op = step ? step->op : LW_OP_OBSERVE;
  difference->mask = step ? LW_MASK_NONE : LW_MASK_FULL;
  for (int class = 0; step && class < LW_MASK_CLASSES; class ++)
    if (judging->verdict->masks_seen[index] & LW_BIT(class))
      difference->mask = class;
  difference->assumes_convergence = step && step->scope == LW_SCOPE_SUBGROUP &&
                                    !step->opportunistic &&
                                    lw_may_split(judging->launched->dialect, step);
}

static void classify(const struct lw_instance *instance, unsigned trial,
                     struct lw_difference *difference) {
  lw_trials classes[LW_MASK_CLASSES];
  lw_classify_masks(instance->machine, instance->enabled, classes);
  for (int class = 0; class < LW_MASK_CLASSES; class ++)
    if (lw_member(classes[class], trial))
      difference->mask = class;
}

/* Counts the trial. If this is the first finding of its rank, returns the verdict's empty
 * difference. */
static struct lw_difference *open_difference(struct lw_judging *judging, unsigned trial,
                                             enum lw_ruling ruling) {
  struct lw_verdict *verdict = judging->verdict;
  *(ruling == LW_ILLEGAL ? &judging->wrong : &judging->unportable) |= LW_BIT(trial);
  if (verdict->ruling >= ruling)
    return NULL;
  verdict->ruling = ruling;
  verdict->mapping = judging->machine->mapping;
  lw_difference_free(&verdict->difference);
  verdict->difference.trial = judging->first_trial + trial;
  return &verdict->difference;
}

static bool contradicts(const struct lw_judging *judging, const struct lw_snapshot *expected,
                        struct lw_location location, unsigned trial, size_t place) {
  enum lw_scalar scalar = expected->type.scalar;
  for (unsigned row = 0; expected->state[place] != LW_UNSPECIFIED && row < lw_rows(expected->type);
       row++) {
    uint64_t observed = lw_observed(judging, location, trial, row, place);
    uint64_t bits = expected->bits[row * expected->count + place];
    if (expected->state[place] == LW_ABSENT
            ? observed != lw_poison(scalar)
            : observed != bits && !lw_same_bits(judging->machine, scalar, row, bits, observed))
      return true;
  }
  return false;
}

static void fill_in(const struct lw_judging *judging, struct lw_difference *difference,
                    struct lw_snapshot expected, struct lw_location location) {
  unsigned trial = difference->trial - judging->first_trial;
  difference->expected = expected;
  difference->observed = lw_alloc(expected.count * lw_rows(expected.type), sizeof(uint64_t));
  difference->wrong = lw_alloc(expected.count, sizeof(bool));
  for (size_t place = 0; place < expected.count; place++) {
    difference->wrong[place] = contradicts(judging, &expected, location, trial, place);
    for (unsigned row = 0; row < lw_rows(expected.type); row++)
      difference->observed[row * expected.count + place] =
          lw_observed(judging, location, trial, row, place);
  }
}

/* A wrong 8-bit number equals the poison too often to be taken for a missing store. */
static bool holds_poison(const struct lw_difference *difference, size_t place) {
  const struct lw_snapshot *expected = &difference->expected;
  if (lw_rows(expected->type) * lw_bits(expected->type.scalar) == 8)
    return false;
  for (unsigned row = 0; row < lw_rows(expected->type); row++)
    if (difference->observed[row * expected->count + place] != lw_poison(expected->type.scalar))
      return false;
  return true;
}

/* Writes what the first wrong component of a lane's or cell's value is, and should be. */
static void describe(FILE *to, const struct lw_difference *difference, size_t place) {
  static const char *const wanted[] = {[LW_EXACT] = "expected",
                                       [LW_CHOSEN] = "which is none of the right answers, such as",
                                       [LW_BOUNDED] = "beyond what rounding can make of"};
  const struct lw_snapshot *expected = &difference->expected;
  enum lw_scalar scalar = expected->type.scalar;
  size_t at = place;
  unsigned component = 0;
  for (; component + 1 < expected->type.length && expected->bits[at] == difference->observed[at];
       component++)
    at += expected->count;
  size_t high = scalar == LW_MASK ? at + expected->count : at;
  enum lw_scalar shown = difference->observed[at] > lw_all_ones(scalar) ? LW_U8 : scalar;
  fprintf(to, " holds %s",
          lw_scalar_text(shown, difference->observed[at], difference->observed[high]).text);
  if (expected->type.length > 1)
    fprintf(to, " in component %u", component);
  if (expected->state[place] == LW_ABSENT)
    fputs(", but must not have run this step", to);
  else
    fprintf(to, ", %s %s", wanted[expected->state[place]],
            lw_scalar_text(scalar, expected->bits[at], expected->bits[high]).text);
}

static size_t step_to_blame(const struct lw_judging *judging,
                            const struct lw_difference *difference, size_t place,
                            bool ran_wrongly) {
  const struct lw_case *c = judging->launched->c;
  const struct lw_snapshot *expected = &difference->expected;
  if (ran_wrongly)
    return control_over(c, expected->step);
  if (!expected->of_cells)
    return nearest_source(c, expected->step, expected->variable);
  unsigned trial = difference->trial - judging->first_trial;
  unsigned writer =
      lw_tag_of(judging->machine->memory, (struct lw_trial_cell){expected->variable, place, trial})
          ->writer;
  return writer ? writer - 1 : last_writer(c, expected->variable, expected->step);
}

static void explain(const struct lw_judging *judging, const struct lw_instance *instance,
                    struct lw_difference *difference, size_t place) {
  const struct lw_case *c = judging->launched->c;
  const struct lw_snapshot *expected = &difference->expected;
  unsigned trial = difference->trial - judging->first_trial;
  bool missing = expected->step < c->step_count && holds_poison(difference, place);
  bool ran_wrongly = expected->state[place] == LW_ABSENT || missing;
  blame(judging, difference, step_to_blame(judging, difference, place, ran_wrongly));
  if (instance && !expected->of_cells && (ran_wrongly || difference->blamed == instance->index))
    classify(instance, trial, difference);

  FILE *to = fmemopen(difference->reason, sizeof difference->reason, "w");
  if (expected->of_cells)
    fprintf(to, "%s[%zu]", c->variables[expected->variable].name, place);
  else
    fprintf(to, "lane %zu", place);
  if (missing)
    fputs(" stored nothing, but must have run this step", to);
  else
    describe(to, difference, place);
  char diagnosis[160];
  if (instance && !ran_wrongly && !expected->of_cells &&
      lw_diagnose(instance, place, trial, difference->observed + place, expected->count, diagnosis,
                  sizeof diagnosis))
    fprintf(to, ": %s", diagnosis);
  fclose(to);
}

/* A result is compared at its own step, but a difference names the `observe` that follows. */
static void name_the_observe(const struct lw_case *c, struct lw_difference *difference) {
  size_t *index = &difference->expected.step;
  *index += *index < c->step_count && c->steps[*index].op != LW_OP_OBSERVE;
}

void lw_compare_snapshot(struct lw_judging *judging, const struct lw_instance *instance,
                         unsigned trial, struct lw_snapshot expected, struct lw_location location) {
  bool unjudged = judging->unjudged && judging->unjudged[expected.step];
  size_t place = unjudged || lw_member(judging->wrong, trial) ? expected.count : 0;
  while (place < expected.count && !contradicts(judging, &expected, location, trial, place))
    place++;
  struct lw_difference *difference =
      place < expected.count ? open_difference(judging, trial, LW_ILLEGAL) : NULL;
  if (!difference) {
    lw_snapshot_free(&expected);
    return;
  }
  fill_in(judging, difference, expected, location);
  explain(judging, instance, difference, place);
  name_the_observe(judging->launched->c, difference);
}

void lw_record_regrouping(struct lw_judging *judging, const struct lw_instance *instance,
                          unsigned trial, struct lw_location location, bool merged) {
  struct lw_difference *difference = open_difference(judging, trial, LW_UNPORTABLE);
  if (!difference)
    return;
  fill_in(judging, difference, lw_snapshot_lanes(instance, trial), location);
  blame(judging, difference,
        nearest_source(judging->launched->c, instance->index, difference->expected.variable));
  if (difference->blamed == instance->index)
    classify(instance, trial, difference);
  name_the_observe(judging->launched->c, difference);
  snprintf(difference->reason, sizeof difference->reason,
           "the device ran %s, as its ballot reports",
           merged ? "lanes from different turns of a loop together"
                  : "the active lanes of a subgroup in several parts");
}

void lw_record_bad_order(struct lw_judging *judging, const struct lw_updates *updates,
                         struct lw_serial serial) {
  static const char *const flaws[] = {
      [LW_SERIAL_NEVER_HELD] = "which the cell cannot have held",
      [LW_SERIAL_READ_TWICE] =
          "which was read more often than the cell held it, as if an update was lost",
      [LW_SERIAL_OVERTAKEN] = "which the cell held only after a later atomic of the same lane"};
  struct lw_difference *difference = open_difference(judging, updates->trial, LW_ILLEGAL);
  if (!difference)
    return;
  const struct lw_case *c = judging->launched->c;
  const struct lw_event *culprit = serial.culprit->event;
  enum lw_scalar scalar = c->variables[updates->array].type.scalar;
  struct lw_location location =
      lw_location_of(judging, culprit->step + 1, 0, culprit->run, culprit->turn);
  struct lw_snapshot expected = lw_snapshot_new(judging->machine, culprit->step + 1, culprit->turn,
                                                c->steps[culprit->step].result);
  expected.launch = culprit->run / c->groups;
  expected.group = culprit->run % c->groups;
  for (size_t item = 0; item < expected.count; item++) /* those that updated other cells */
    if (lw_observed(judging, location, updates->trial, 0, item) != lw_poison(scalar))
      expected.state[item] = LW_UNSPECIFIED;
  fill_in(judging, difference, expected, location);
  size_t row =
      updates->cell % expected.type.length; /* a vector's other cells are not in question */
  for (size_t i = 0; i < updates->count; i++) {
    const struct lw_event *event = updates->updates[i].event;
    if (event->step != culprit->step || event->run != culprit->run || event->turn != culprit->turn)
      continue;
    expected.state[event->item] = LW_CHOSEN;
    for (size_t at = event->item; at < expected.type.length * expected.count; at += expected.count)
      expected.bits[at] =
          at / expected.count == row ? event->old_in_order : difference->observed[at];
    difference->wrong[event->item] = updates->updates[i].old == serial.culprit->old;
  }
  blame(judging, difference, culprit->step);
  snprintf(difference->reason, sizeof difference->reason,
           "no order explains the %zu atomics on %s[%zu], which starts at %s: lane %u read %s, %s",
           updates->count, c->variables[updates->array].name, updates->cell,
           lw_scalar_text(scalar, updates->first, 0).text, culprit->item,
           lw_scalar_text(scalar, culprit->old, 0).text, flaws[serial.flaw]);
}

void lw_record_overrun(struct lw_judging *judging, unsigned trial, lw_ref array) {
  struct lw_difference *difference = open_difference(judging, trial, LW_ILLEGAL);
  if (!difference)
    return;
  const struct lw_case *c = judging->launched->c;
  struct lw_snapshot expected = lw_snapshot_new(judging->machine, c->step_count, 0, array);
  expected.launch = 0;
  memset(expected.state, LW_UNSPECIFIED, expected.count);
  fill_in(judging, difference, expected, lw_location_of(judging, c->step_count, array, 0, 0));
  blame(judging, difference, last_writer(c, array, c->step_count));
  snprintf(difference->reason, sizeof difference->reason, "something was stored just outside %s",
           c->variables[array].name);
}

void lw_record_bad_report(struct lw_judging *judging, unsigned run, const struct lw_error *error) {
  struct lw_difference *difference = open_difference(judging, 0, LW_ILLEGAL);
  if (!difference)
    return;
  const struct lw_case *c = judging->launched->c;
  struct lw_snapshot expected = {.step = c->step_count,
                                 .launch = run / c->groups,
                                 .group = run % c->groups,
                                 .type = {LW_U32, LW_REPORT_ROWS},
                                 .count = lw_lanes(c)};
  expected.bits = lw_alloc(expected.count * LW_REPORT_ROWS, sizeof *expected.bits);
  expected.state = memset(lw_alloc(expected.count, 1), LW_UNSPECIFIED, expected.count);
  fill_in(judging, difference, expected,
          (struct lw_location){judging->launched->layout->report,
                               (size_t)run * LW_REPORT_ROWS * expected.count, expected.count});
  lw_linear_mapping(&judging->verdict->mapping, lw_lanes(c),
                    lw_default_width(c, judging->launched->dialect));
  blame(judging, difference, c->step_count);
  difference->op = LW_OP_SUBGROUP_ID;
  snprintf(difference->reason, sizeof difference->reason,
           "the subgroups that the lanes report do not divide the group: %.400s", error->text);
}
