/* The watcher that holds each observation to the reference, and follows the device's choices. */
#include "oracle/judging.h"
#include "sim/case/instrument.h"
#include "sim/case/real.h"
#include "sim/machine/memory.h"

bool lw_same_bits(const struct lw_machine *machine, enum lw_scalar scalar, unsigned row,
                  uint64_t expected, uint64_t observed) {
  const struct lw_dialect *dialect = machine->dialect;
  unsigned width = machine->mapping.width;
  if (scalar == LW_MASK && row == 0 && width < 64 && dialect->junk_high_bits)
    return (expected ^ observed) << (64 - width) == 0;
  if (dialect->loose_floats && lw_is(scalar, LW_FLOATS)) {
    uint64_t magnitude = lw_magnitude(scalar, expected);
    if (magnitude >= lw_infinity(scalar) ||
        (magnitude < lw_least_normal(scalar) && !lw_magnitude(scalar, observed)))
      return true;
  }
  return expected == observed ||
         (!dialect->keeps_nan_bits && lw_is_nan(scalar, expected) && lw_is_nan(scalar, observed));
}

static struct lw_location location_of_instance(const struct lw_judging *judging,
                                               const struct lw_instance *instance) {
  size_t observe = instance->index + (instance->step->op != LW_OP_OBSERVE);
  return lw_location_of(judging, observe, instance->step->operand[0].variable,
                        lw_run_number(instance->machine), instance->turn);
}

static void choose(void *context, const struct lw_instance *instance, unsigned row, size_t place,
                   unsigned trial, const struct lw_choice *choice, uint64_t *bits) {
  struct lw_judging *judging = context;
  judging->verdict->bounded |= choice->state == LW_BOUNDED;
  if (lw_member(judging->wrong, trial))
    return;
  if (!judging->location.count)
    judging->location = location_of_instance(judging, instance);
  uint64_t answer = lw_observed(judging, judging->location, trial, row, place);
  if (lw_choice_admits(instance->machine->dialect, choice, answer))
    *bits = answer;
}

static bool order(void *context, const struct lw_updates *updates, uint64_t *last) {
  struct lw_judging *judging = context;
  if (lw_member(judging->wrong, updates->trial))
    return true;
  struct lw_serial serial = lw_find_serial_order(updates);
  if (serial.flaw)
    lw_record_bad_order(judging, updates, serial);
  else if (serial.fixes_last)
    *last = serial.last;
  return serial.flaw || serial.fixes_last;
}

static struct lw_records records_of(const struct lw_judging *judging, struct lw_location location,
                                    unsigned row) {
  size_t first = location.first + row * location.count;
  return (struct lw_records){judging->out,
                             judging->launched->layout->out_stride,
                             judging->machine->trial_count,
                             location.region.offset + first * lw_bytes(location.region.scalar),
                             location.region.scalar,
                             location.count};
}

static lw_trials locate(void *context, const struct lw_instance *instance,
                        struct lw_records *answers) {
  const struct lw_judging *judging = context;
  *answers = records_of(judging, location_of_instance(judging, instance), 0);
  return ~judging->wrong;
}

lw_trials lw_differing_trials(const struct lw_judging *judging, struct lw_location location,
                              const struct lw_value *value, unsigned row, const lw_trials *active) {
  struct lw_records answers = records_of(judging, location, row);
  return judging->machine->interpreter->contradict(&answers, value, row, active);
}

static void compare_lanes(struct lw_judging *judging, const struct lw_instance *instance,
                          struct lw_location location) {
  const struct lw_machine *machine = instance->machine;
  bool observes = instance->step->op == LW_OP_OBSERVE;
  const struct lw_value *value = observes ? &instance->operand[0] : &instance->result;
  lw_ref variable = observes ? instance->step->operand[0].variable : instance->step->result;
  lw_trials suspected = 0;
  for (unsigned row = 0; row < lw_rows(machine->c->variables[variable].type); row++)
    suspected |= lw_differing_trials(judging, location, value, row, instance->active);
  LW_EACH_IN(t, suspected & machine->trials & ~judging->wrong)
    lw_compare_snapshot(judging, instance, t, lw_snapshot_lanes(instance, t), location);
}

/* The trials in which some cell is not exact. */
static lw_trials inexact_trials(const struct lw_array_cells *array) {
  uint32_t unlike[LW_TRIALS] = {0};
  uint32_t exact = lw_tag_word((struct lw_tag){.state = LW_CELL_EXACT});
  for (size_t cell = 0; !array->exact && cell < array->size; cell++)
    LW_EACH_TRIAL(t)
      unlike[t] |= lw_tag_word(array->tags[cell * LW_TRIALS + t]) ^ exact;
  lw_trials trials = 0;
  for (unsigned t = 0; t < LW_TRIALS; t++)
    trials |= !!(unlike[t] & lw_tag_word((struct lw_tag){.state = UINT8_MAX})) << t;
  return trials;
}

static void compare_cells(struct lw_judging *judging, const struct lw_instance *instance,
                          struct lw_location location) {
  const struct lw_machine *machine = instance->machine;
  lw_ref array = lw_observed_array(instance);
  lw_trials running = lw_running_trials(instance);
  const struct lw_array_cells *state = &machine->memory->arrays[array];
  lw_trials suspected = ~running | inexact_trials(state) |
                        lw_differing_trials(judging, location, &state->cells, 0, NULL);
  LW_EACH_IN(t, machine->trials & suspected) {
    struct lw_snapshot expected =
        lw_member(running, t) ? lw_snapshot_cells(instance, array, t)
                              : lw_snapshot_new(machine, instance->index, instance->turn, array);
    lw_compare_snapshot(judging, instance, t, expected, location);
  }
}

static void note_masks(struct lw_judging *judging, const struct lw_instance *instance) {
  lw_trials classes[LW_MASK_CLASSES] = {[LW_MASK_FULL] = LW_ALL_TRIALS};
  if (!instance->full || instance->enabled != instance->active)
    lw_classify_masks(instance->machine, instance->enabled, classes);
  for (int class = LW_MASK_FULL; class < LW_MASK_CLASSES; class ++)
    judging->verdict->masks_seen[instance->index] |= classes[class] ? LW_BIT(class) : 0;
}

static void look_ahead(struct lw_lookahead *ahead) {
  const char *next = ahead->next;
  const char *end = next + LW_MIN(ahead->bytes, (size_t)(ahead->end - next));
  ahead->next = end;
  for (size_t at = 0; at < (size_t)(end - next); at += LW_CACHE_LINE)
    __builtin_prefetch(next + at, 0, 2);
}

/* A result that is observed at once is compared at its own step, while its operands are at hand. */
static void after_step(void *context, struct lw_instance *instance) {
  struct lw_judging *judging = context;
  const struct lw_case *c = judging->launched->c;
  bool in_case = instance->index < c->step_count;
  bool observes = instance->step->op == LW_OP_OBSERVE;
  judging->location.count = 0;
  judging->steps++;
  look_ahead(&judging->ahead[0]);
  look_ahead(&judging->ahead[1]);
  if (in_case && judging->first_trial == 0)
    note_masks(judging, instance);
  if (in_case && observes)
    judging->visited[judging->first_visit[instance->index] +
                     lw_run_number(instance->machine) * instance->step->turns + instance->turn] =
        true;
  if (lw_is_regrouped(instance))
    lw_run_tangles(judging, instance);
  lw_ref variable = observes ? instance->step->operand[0].variable : instance->step->result;
  if (judging->voters[variable])
    lw_follow_late_report(judging, instance, judging->voters[variable]);
  if (in_case && !judging->compared[instance->index])
    return;
  struct lw_location location = location_of_instance(judging, instance);
  if (lw_observed_array(instance)) {
    compare_cells(judging, instance, location);
    judging->location.count = 0;
    return;
  }
  if (lw_may_split(instance->machine->dialect, instance->step) &&
      lw_reports_split(c, instance->index))
    lw_follow_report(judging, instance);
  compare_lanes(judging, instance, location);
}

struct lw_watcher lw_comparing_watcher(struct lw_judging *judging) {
  return (struct lw_watcher){judging, after_step, judging->followed, choose, locate, order};
}

static bool is_poison(const struct lw_judging *judging, unsigned trial, size_t offset,
                      size_t bytes) {
  const char *at = judging->out + trial * judging->launched->layout->out_stride + offset;
  return (unsigned char)at[0] == LW_POISON && memcmp(at, at + 1, bytes - 1) == 0;
}

static void check_unvisited(struct lw_judging *judging, size_t index) {
  const struct lw_machine *machine = judging->machine;
  const struct lw_case *c = machine->c;
  const struct lw_step *step = &c->steps[index];
  for (unsigned visit = 0; visit < c->launches * c->groups * step->turns; visit++) {
    if (judging->visited[judging->first_visit[index] + visit])
      continue;
    unsigned run = visit / step->turns;
    struct lw_location location = lw_location_of(judging, index, 0, run, visit % step->turns);
    size_t bytes = lw_bytes(location.region.scalar);
    LW_EACH_IN(t, machine->trials & ~judging->wrong) {
      if (is_poison(judging, t, location.region.offset + location.first * bytes,
                    location.count * lw_rows(step->type) * bytes))
        continue;
      struct lw_snapshot nobody =
          lw_snapshot_new(machine, index, visit % step->turns, step->operand[0].variable);
      nobody.launch = run / c->groups;
      nobody.group = run % c->groups;
      lw_compare_snapshot(judging, NULL, t, nobody, location);
    }
  }
}

void lw_check_untouched(struct lw_judging *judging) {
  const struct lw_case *c = judging->launched->c;
  for (size_t index = 0; index < c->step_count; index++)
    if (c->steps[index].op == LW_OP_OBSERVE)
      check_unvisited(judging, index);
  for (lw_ref ref = 1; ref < c->variable_count; ref++) {
    struct lw_region region = judging->launched->layout->memory[ref];
    size_t end = region.offset + region.count * lw_bytes(region.scalar);
    LW_EACH_IN(t, region.count ? judging->machine->trials & ~judging->wrong : 0)
      if (!is_poison(judging, t, region.offset - LW_REGION_ALIGNMENT, LW_REGION_ALIGNMENT) ||
          !is_poison(judging, t, end, LW_REGION_ALIGNMENT))
        lw_record_overrun(judging, t, ref);
  }
}
