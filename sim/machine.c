/* The interpreter's control: launches, groups, blocks and the masks of their active lanes. */
#include "sim/execute.h"
#include "sim/memory.h"
#include "sim/registers.h"

#include <stdlib.h>

/* The masks that one level of blocks needs. */
enum { INSIDE, WAITING, CONTINUED, MASKS_A_LEVEL };

/* Those that a single step needs come first. */
enum { ENABLED, PART, WHOLE_GROUP, FIRST_LEVEL };

struct loop {
  lw_trials *finished;
  lw_trials *continued;
  unsigned turn;
};

static lw_trials *mask_number(const struct lw_machine *machine, unsigned number) {
  return machine->masks + (size_t)number * (machine->lanes + 1);
}

static lw_trials *block_mask(const struct lw_machine *machine, const struct lw_step *step,
                             unsigned which) {
  return mask_number(machine, FIRST_LEVEL + step->depth * MASKS_A_LEVEL + which);
}

static bool stopped(const struct lw_machine *machine) {
  return machine->undefined.hazard != LW_HAZARD_NONE;
}

LW_VECTORISED static unsigned population(const struct lw_machine *machine, const lw_trials *mask) {
  unsigned count = 0;
  for (unsigned item = 0; item < machine->lanes; item++)
    count += __builtin_popcount(mask[item]);
  return count;
}

/* Moves all lanes of `from` into `to`. */
static void pour(const struct lw_machine *machine, lw_trials *to, lw_trials *from) {
  unsigned lanes = machine->lanes;
#pragma omp simd
  for (unsigned item = 0; item < lanes; item++) {
    to[item] |= from[item];
    from[item] = 0;
  }
}

/* Moves into `to`, which is empty, the lanes of `from` in which `value` is `bits`. */
LW_VECTORISED static void pour_where(const struct lw_machine *machine, lw_trials *to,
                                     lw_trials *from, const struct lw_value *value, uint64_t bits) {
  for (unsigned item = 0; item < machine->lanes; item++) {
    to[item] = from[item] & ~lw_unlike(lw_at(value, 0, item), bits);
    from[item] &= ~to[item];
  }
}

static void begin(struct lw_moment *moment, struct lw_machine *machine, size_t index,
                  const lw_trials *active, const struct loop *loop) {
  const struct lw_operands *operands = lw_operands_of(machine->registers, index);
  moment->machine = machine;
  moment->step = &machine->c->steps[index];
  moment->index = index;
  moment->turn = loop->turn;
  moment->active = moment->enabled = active;
  moment->operand = operands->operand;
  moment->result = operands->result;
  moment->followed = machine->watcher.followed && machine->watcher.followed[index];
  if (moment->followed || !machine->watcher.followed) {
    memset(machine->chosen, 0, machine->lanes * sizeof(lw_trials));
    memset(machine->bounded, 0, machine->lanes * sizeof(lw_trials));
  }
}

static void finish(struct lw_moment *moment) {
  const struct lw_watcher *watcher = &moment->machine->watcher;
  if (!stopped(moment->machine))
    watcher->after_step(watcher->context, moment);
}

LW_VECTORISED static bool apply_guard(struct lw_moment *moment) {
  struct lw_machine *machine = moment->machine;
  struct lw_value guard = lw_operands_of(machine->registers, moment->index)->guard;
  lw_trials *enabled = mask_number(machine, ENABLED);
  for (unsigned item = 0; item < machine->lanes; item++)
    enabled[item] = moment->active[item] & lw_nonzero(lw_at(&guard, 0, item));
  moment->enabled = enabled;
  return lw_require_known(moment, &guard, moment->active, "a mask");
}

/* Runs a collective once for each part into which the device split the lanes. */
static void execute_in_parts(const struct lw_moment *whole) {
  struct lw_machine *machine = whole->machine;
  lw_trials *active = mask_number(machine, PART);
  for (unsigned part = 0; part < machine->parts; part++) {
    for (unsigned item = 0; item < machine->lanes; item++) {
      active[item] = 0;
      LW_EACH_IN(t, whole->active[item])
        active[item] |= (machine->part[item * LW_TRIALS + t] == part) << t;
    }
    struct lw_moment moment = *whole;
    moment.active = moment.enabled = active;
    moment.result = lw_scratch_value(machine->registers, LW_SCRATCH_PART);
    lw_execute_collective(&moment);
    lw_assign(&whole->result, &moment.result,
              lw_rows(machine->c->variables[whole->step->result].type), active, machine->lanes);
  }
}

static void execute(struct lw_moment *moment) {
  const struct lw_step *step = moment->step;
  switch (lw_ops[step->op].family) {
  case LW_FAMILY_PLACE:
    lw_execute_place(moment);
    break;
  case LW_FAMILY_ARITHMETIC:
    lw_execute_arithmetic(moment);
    break;
  case LW_FAMILY_QUERY:
    lw_execute_query(moment);
    break;
  case LW_FAMILY_MEMORY:
    if (!lw_present(step->guard) || apply_guard(moment))
      lw_execute_memory(moment);
    break;
  case LW_FAMILY_BARRIER:
    lw_execute_barrier(moment);
    break;
  case LW_FAMILY_OBSERVE:
    if (lw_observed_array(moment))
      lw_read_whole_array(moment);
    break;
  default:
    if (moment->machine->parts && step->scope == LW_SCOPE_SUBGROUP)
      execute_in_parts(moment);
    else
      lw_execute_collective(moment);
  }
}

static void run_step(struct lw_machine *machine, size_t index, const lw_trials *active,
                     const struct loop *loop) {
  struct lw_moment moment;
  begin(&moment, machine, index, active, loop);
  const struct lw_step *step = moment.step;
  execute(&moment);
  finish(&moment);
  if (step->live && lw_is_tested(step->op))
    machine->lane_results += population(machine, moment.enabled);
  if (step->result && !step->declares) {
    lw_assign(&lw_operands_of(machine->registers, index)->variable, &moment.result,
              lw_rows(machine->c->variables[step->result].type), active, machine->lanes);
  }
}

static void run_block(struct lw_machine *machine, size_t first, size_t end, lw_trials *active,
                      const struct loop *loop);

static void run_arm(struct lw_machine *machine, size_t index, lw_trials *inside,
                    const struct loop *loop) {
  if (stopped(machine) || !population(machine, inside))
    return;
  struct lw_moment moment;
  begin(&moment, machine, index, inside, loop);
  finish(&moment);
  run_block(machine, index + 1, moment.step->next, inside, loop);
}

/* `if`, `switch` and `call`. Every lane's arm is fixed before any runs, since an arm may assign the
 * variable that chose it; but it can do so only in its own lanes, which have left `waiting`. */
static void run_branches(struct lw_machine *machine, size_t index, lw_trials *active,
                         const struct loop *loop) {
  const struct lw_step *steps = machine->c->steps;
  lw_trials *inside = block_mask(machine, &steps[index], INSIDE);
  lw_trials *waiting = block_mask(machine, &steps[index], WAITING);
  struct lw_moment moment;
  begin(&moment, machine, index, active, loop);
  lw_require_known(&moment, &moment.operand[0], active, "a condition");
  if (steps[index].op == LW_OP_SWITCH)
    finish(&moment);
  pour(machine, waiting, active);
  for (size_t arm = index; arm != steps[index].end; arm = steps[arm].next) {
    if (steps[arm].op == LW_OP_IF || steps[arm].op == LW_OP_CASE)
      pour_where(machine, inside, waiting, &moment.operand[0],
                 steps[arm].op == LW_OP_IF ? 1 : steps[arm].operand[0].bits);
    else if (steps[arm].op != LW_OP_SWITCH)
      pour(machine, inside, waiting);
    run_arm(machine, arm, inside, loop);
    pour(machine, active, inside);
  }
  pour(machine, active, waiting);
}

/* Sets the counter. Each lane's limit was read at the start; `limits` is a copy of it. */
LW_VECTORISED static void start_turn(const struct lw_moment *moment, lw_trials *going,
                                     lw_trials *finished, const uint32_t *limits, uint32_t turn) {
  for (unsigned item = 0; item < moment->machine->lanes; item++) {
    uint64_t *counter = lw_at(&moment->result, 0, item);
    uint64_t over[LW_TRIALS];
    LW_EACH_TRIAL(t) {
      counter[t] = turn;
      over[t] = turn >= limits[item * LW_TRIALS + t];
    }
    lw_trials leaving = going[item] & lw_nonzero(over);
    finished[item] |= leaving;
    going[item] &= ~leaving;
    moment->result.known[item] = LW_ALL_TRIALS;
  }
}

static void run_loop(struct lw_machine *machine, size_t index, lw_trials *active,
                     const struct loop *outer) {
  const struct lw_step *step = &machine->c->steps[index];
  lw_trials *going = block_mask(machine, step, INSIDE);
  struct loop loop = {.finished = active, .continued = block_mask(machine, step, CONTINUED)};
  struct lw_moment moment;
  begin(&moment, machine, index, active, outer);
  lw_require_known(&moment, &moment.operand[0], active, "a loop's count");
  uint32_t *limits = lw_resize(NULL, machine->lanes, sizeof(uint32_t[LW_TRIALS]));
  for (unsigned item = 0; item < machine->lanes; item++)
    for (unsigned t = 0; t < LW_TRIALS; t++)
      limits[item * LW_TRIALS + t] = lw_at(&moment.operand[0], 0, item)[t];
  pour(machine, going, active);
  uint32_t bound = step->operand[1].bits;
  for (uint32_t turn = 0; turn < bound && population(machine, going); turn++) {
    loop.turn = outer->turn * bound + turn;
    start_turn(&moment, going, loop.finished, limits, turn);
    run_arm(machine, index, going, &loop);
    pour(machine, going, loop.continued);
  }
  pour(machine, active, going);
  free(limits);
}

static void jump(struct lw_machine *machine, size_t index, lw_trials *active,
                 const struct loop *loop) {
  struct lw_moment moment;
  begin(&moment, machine, index, active, loop);
  finish(&moment);
  if (moment.step->op == LW_OP_EXIT) {
    lw_note_exit(&moment);
    memset(active, 0, machine->lanes * sizeof *active);
  } else {
    pour(machine, moment.step->op == LW_OP_BREAK ? loop->finished : loop->continued, active);
  }
}

/* Runs steps from `first` to before `end`. Lanes that jump out are taken from `active`. */
static void run_block(struct lw_machine *machine, size_t first, size_t end, lw_trials *active,
                      const struct loop *loop) {
  machine->parts = 0;
  for (size_t index = first; index < end && !stopped(machine); index++) {
    const struct lw_step *step = &machine->c->steps[index];
    if (lw_ops[step->op].family != LW_FAMILY_CONTROL) {
      run_step(machine, index, active, loop);
      continue;
    }
    if (lw_has(step->op, LW_JUMPS))
      jump(machine, index, active, loop);
    else if (step->op == LW_OP_FOR)
      run_loop(machine, index, active, loop);
    else
      run_branches(machine, index, active, loop);
    machine->parts = 0;
    if (!population(machine, active))
      return;
    index = step->end;
  }
}

static void follow_mapping(struct lw_machine *machine, const struct lw_mapping *mapping) {
  if (machine->members && memcmp(mapping, &machine->mapping, sizeof *mapping) == 0)
    return;
  machine->mapping = *mapping;
  machine->subgroup_count = 0;
  for (unsigned item = 0; item < machine->lanes; item++)
    machine->subgroup_count = LW_MAX(machine->subgroup_count, mapping->subgroup[item] + 1U);
  size_t places = (size_t)machine->subgroup_count * mapping->width;
  machine->members = lw_resize(machine->members, places + machine->lanes, sizeof(uint16_t));
  for (size_t place = 0; place < places; place++)
    machine->members[place] = machine->lanes;
  for (unsigned i = 0; i < machine->subgroup_count; i++)
    machine->subgroups[i] = (struct lw_team){.item = machine->members + (size_t)i * mapping->width};
  machine->whole_group =
      (struct lw_team){machine->members + places, machine->lanes, machine->lanes};
  for (unsigned item = 0; item < machine->lanes; item++) {
    struct lw_team *team = &machine->subgroups[mapping->subgroup[item]];
    machine->members[mapping->subgroup[item] * mapping->width + mapping->lane[item]] = item;
    machine->members[places + item] = item;
    team->count = LW_MAX(team->count, mapping->lane[item] + 1U);
    team->size++;
  }
}

static void run_group(struct lw_machine *machine) {
  lw_trials *active = mask_number(machine, WHOLE_GROUP);
  for (unsigned item = 0; item < machine->lanes; item++)
    active[item] = machine->present[item] = machine->trials;
  lw_start_clock(machine);
  lw_start_arrays(machine);
  lw_load_inputs(machine);
  run_block(machine, 0, machine->c->step_count, active, &(struct loop){active, active, 0});
  if (!stopped(machine))
    lw_settle_arrays(machine, machine->trials,
                     machine->group + 1 == machine->c->groups ? LW_DEVICE : LW_SHARED);
}

static void show_array(struct lw_machine *machine, lw_ref array) {
  lw_trials *everyone = mask_number(machine, WHOLE_GROUP);
  for (unsigned item = 0; item < machine->lanes; item++)
    everyone[item] = machine->trials;
  const struct lw_step observe = {.op = LW_OP_OBSERVE, .operand = {lw_use(array)}, .turns = 1};
  finish(&(struct lw_moment){.machine = machine,
                             .step = &observe,
                             .index = machine->c->step_count,
                             .active = everyone,
                             .enabled = everyone,
                             .followed = true});
}

bool lw_machine_run(struct lw_machine *machine, const void *in, unsigned trials,
                    const struct lw_mapping *mappings, size_t mapping_count) {
  const struct lw_case *c = machine->c;
  machine->in = in;
  machine->trial_count = trials;
  machine->trials = LW_BIT(trials) - 1;
  for (machine->launch = 0; machine->launch < c->launches; machine->launch++) {
    for (unsigned group = 0; group < c->groups; group++) {
      machine->group = group;
      follow_mapping(machine, &mappings[lw_run_number(machine) % mapping_count]);
      run_group(machine);
      if (stopped(machine))
        return false;
    }
    enum lw_storage widest = machine->launch + 1 == c->launches ? LW_DEVICE : LW_GLOBAL;
    for (lw_ref ref = 1; ref < c->variable_count; ref++)
      if (c->variables[ref].storage >= LW_GLOBAL && c->variables[ref].storage <= widest)
        show_array(machine, ref);
  }
  return true;
}

struct lw_machine *lw_machine_new(const struct lw_case *c, const struct lw_dialect *dialect,
                                  const struct lw_layout *layout, struct lw_watcher watcher) {
  struct lw_machine *machine = lw_alloc(1, sizeof *machine);
  size_t places = lw_lanes(c) + 1;
  unsigned depth = 0;
  for (size_t i = 0; i < c->step_count; i++)
    depth = LW_MAX(depth, c->steps[i].depth);
  machine->c = c;
  machine->dialect = dialect;
  machine->layout = layout;
  machine->watcher = watcher;
  machine->lanes = lw_lanes(c);
  machine->subgroups = lw_alloc(places, sizeof *machine->subgroups);
  machine->chosen = lw_alloc(places, sizeof(lw_trials));
  machine->bounded = lw_alloc(places, sizeof(lw_trials));
  machine->present = lw_alloc(places, sizeof(lw_trials));
  machine->masks =
      lw_alloc(places * (FIRST_LEVEL + (depth + 1) * MASKS_A_LEVEL), sizeof(lw_trials));
  machine->part = lw_alloc(places, LW_TRIALS);
  machine->registers = lw_registers_new(c);
  machine->memory = lw_memory_new(c);
  machine->clock = lw_clock_new(machine->lanes);
  return machine;
}

void lw_machine_free(struct lw_machine *machine) {
  lw_registers_free(machine->registers);
  lw_memory_free(machine->memory, machine->c);
  lw_clock_free(machine->clock);
  free(machine->subgroups);
  free(machine->members);
  free(machine->chosen);
  free(machine->bounded);
  free(machine->present);
  free(machine->masks);
  free(machine->part);
  free(machine);
}
