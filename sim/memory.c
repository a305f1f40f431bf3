/* Gathers, scatters and atomics, with their checks for range, alignment and races. */
#include "sim/memory.h"

#include "sim/execute.h"

#include <inttypes.h>
#include <stdlib.h>

struct lw_memory *lw_memory_new(const struct lw_case *c) {
  struct lw_memory *memory = lw_alloc(1, sizeof *memory);
  memory->cells = lw_alloc(c->variable_count, sizeof(struct lw_cell *));
  memory->sizes = lw_alloc(c->variable_count, sizeof *memory->sizes);
  for (lw_ref ref = 1; ref < c->variable_count; ref++)
    if (lw_is_array(&c->variables[ref]))
      memory->sizes[ref] = lw_cells(&c->variables[ref]);
  return memory;
}

static void forget_events(struct lw_memory *memory) {
  for (size_t i = 0; i < memory->choice_count; i++)
    free((void *)memory->choices[i].many);
  memory->choice_count = memory->pending_count = 0;
  memory->event_count = 1;
}

void lw_memory_free(struct lw_memory *memory, const struct lw_case *c) {
  forget_events(memory);
  for (lw_ref ref = 1; ref < c->variable_count; ref++)
    free(memory->cells[ref]);
  free(memory->cells);
  free(memory->sizes);
  free(memory->events);
  free(memory->pending);
  free(memory->choices);
  free(memory);
}

static void start_array(const struct lw_machine *machine, lw_ref ref, unsigned trial) {
  const struct lw_variable *array = &machine->c->variables[ref];
  struct lw_region region = machine->layout->input[ref];
  struct lw_cell *cells = lw_cells_of(machine->memory, ref, trial);
  size_t size = machine->memory->sizes[ref];
  unsigned bytes = lw_bytes(array->type.scalar);
  const char *data = machine->in + trial * machine->layout->in_stride + region.offset +
                     (array->storage == LW_SHARED ? machine->group * size * bytes : 0);
  struct lw_cell first = {.bits = array->data_count ? array->data[0] : 0,
                          .state = array->data_count ? LW_CELL_EXACT : LW_CELL_UNSET};
  for (size_t i = 0; i < size; i++) {
    cells[i] = first;
    if (region.count)
      cells[i].bits = lw_load_bytes(data + i * bytes, bytes);
  }
}

void lw_start_arrays(struct lw_machine *machine) {
  struct lw_memory *memory = machine->memory;
  enum lw_storage widest = machine->group ? LW_SHARED : machine->launch ? LW_GLOBAL : LW_DEVICE;
  if (widest == LW_DEVICE)
    forget_events(memory);
  for (lw_ref ref = 1; ref < machine->c->variable_count; ref++) {
    if (!memory->sizes[ref] || machine->c->variables[ref].storage > widest)
      continue;
    if (machine->trial_count > memory->room)
      memory->cells[ref] = lw_resize(memory->cells[ref], machine->trial_count * memory->sizes[ref],
                                     sizeof(struct lw_cell));
    for (unsigned trial = 0; trial < machine->trial_count; trial++)
      start_array(machine, ref, trial);
  }
  memory->room = LW_MAX(memory->room, machine->trial_count);
}

/* One lane's access to one cell in one trial. */
struct access {
  struct lw_moment *moment;
  struct lw_pending at;
  struct lw_cell *cell;
  unsigned item;
  unsigned row;
};

static const char *array_name(const struct lw_moment *moment) {
  return moment->machine->c->variables[moment->step->operand[0].variable].name;
}

static void __attribute__((cold))
complain_of_race(struct access access, enum lw_access own, enum lw_access earlier) {
  static const char *const nouns[] = {"read", "store", "atomic"};
  const struct lw_machine *machine = access.moment->machine;
  struct lw_word place = {""};
  unsigned line = earlier == LW_ACCESS_READ ? 0 : machine->c->steps[access.cell->writer - 1].line;
  if (line)
    snprintf(place.text, sizeof place.text, " on line %u", line);
  lw_complain_of(access.moment, LW_HAZARD_RACE, access.item,
                 "this %s of %s[%u] races with the %s by %s%s", nouns[own],
                 array_name(access.moment), access.at.cell, nouns[earlier],
                 lw_stamp_text(machine, access.cell->stamps[earlier]).text, place.text);
}

LW_INLINE bool is_concurrent(const struct access *access, enum lw_access earlier) {
  lw_stamp stamp = access->cell->stamps[earlier];
  return lw_is_concurrent(access->moment->machine, stamp, access->item, access->at.trial);
}

/* Checks an access against the earlier ones of other kinds, and records it. */
LW_INLINE void order_access(const struct access *access, enum lw_access own) {
#pragma GCC unroll 3
  for (enum lw_access earlier = 0; earlier < LW_ACCESSES; earlier++)
    if (earlier != own && is_concurrent(access, earlier))
      complain_of_race(*access, own, earlier);
  lw_stamp *stamp = &access->cell->stamps[own];
  *stamp = lw_restamp(access->moment->machine, *stamp, access->item, access->at.trial);
}

LW_INLINE uint64_t *own_result(const struct access *access) {
  return lw_at(&access->moment->result, access->row, access->item) + access->at.trial;
}

LW_INLINE void note_unset(const struct access *access) {
  if (access->cell->state == LW_CELL_UNSET)
    lw_complain_of(access->moment, LW_HAZARD_UNSET_READ, access->item,
                   "%s[%u] is read before anything is stored there", array_name(access->moment),
                   access->at.cell);
}

enum lw_state lw_resolve_cell(const struct lw_moment *moment, struct lw_pending at, unsigned row,
                              size_t place) {
  struct lw_machine *machine = moment->machine;
  struct lw_cell *cell = lw_cells_of(machine->memory, at.array, at.trial) + at.cell;
  lw_settle_cell(machine, at);
  if (cell->state != LW_CELL_OPEN)
    return cell->state == LW_CELL_EXACT ? LW_EXACT : LW_UNSPECIFIED;
  const struct lw_choice *choice = &machine->memory->choices[cell->link];
  if (machine->watcher.choose) {
    if (!moment->followed)
      return LW_UNSPECIFIED;
    machine->watcher.choose(machine->watcher.context, moment, row, place, at.trial, choice,
                            &cell->bits);
    cell->state = LW_CELL_EXACT;
  }
  return choice->state;
}

LW_INLINE void load(const struct access *access) {
  struct lw_moment *moment = access->moment;
  lw_trials trial = LW_BIT(access->at.trial);
  order_access(access, LW_ACCESS_READ);
  if (access->cell->state != LW_CELL_EXACT) {
    note_unset(access);
    enum lw_state state = lw_resolve_cell(moment, access->at, access->row, access->item);
    moment->result.known[access->item] &= state == LW_UNSPECIFIED ? ~trial : LW_ALL_TRIALS;
    moment->machine->chosen[access->item] |= state == LW_CHOSEN ? trial : 0;
    moment->machine->bounded[access->item] |= state == LW_BOUNDED ? trial : 0;
  }
  *own_result(access) = access->cell->bits;
}

LW_INLINE bool operands_known(const struct access *access) {
  const struct lw_value *operand = access->moment->operand;
  return lw_member(operand[2].known[access->item] & operand[3].known[access->item],
                   access->at.trial);
}

/* Makes the access the last of its cell's pending events. */
LW_INLINE struct lw_event *add_event(const struct access *access) {
  const struct lw_moment *moment = access->moment;
  struct lw_memory *memory = moment->machine->memory;
  struct lw_cell *cell = access->cell;
  if (memory->event_count >= memory->event_room) {
    memory->event_room = 2 * memory->event_count;
    memory->events = lw_resize(memory->events, memory->event_room, sizeof *memory->events);
  }
  if (cell->state != LW_CELL_PENDING) {
    memory->pending = lw_grow(memory->pending, memory->pending_count, sizeof access->at);
    memory->pending[memory->pending_count++] = access->at;
    cell->state_before = cell->state;
    cell->state = LW_CELL_PENDING;
    cell->link = 0;
  }
  struct lw_event *event = &memory->events[memory->event_count];
  event->previous = cell->link;
  event->step = moment->index;
  event->turn = moment->turn;
  event->item = access->item;
  event->run = lw_run_number(moment->machine);
  event->known = operands_known(access);
  event->followed = false;
  event->operand = lw_at(&moment->operand[2], access->row, access->item)[access->at.trial];
  event->compare = lw_at(&moment->operand[3], 0, access->item)[access->at.trial];
  event->old = event->old_in_order = cell->bits;
  cell->link = memory->event_count++;
  return event;
}

LW_INLINE void store(const struct access *access) {
  const struct lw_moment *moment = access->moment;
  struct lw_cell *cell = access->cell;
  bool collides = is_concurrent(access, LW_ACCESS_WRITE);
  if (collides &&
      !(moment->machine->dialect->colliding_stores && cell->writer == moment->index + 1))
    complain_of_race(*access, LW_ACCESS_WRITE, LW_ACCESS_WRITE);
  order_access(access, LW_ACCESS_WRITE);
  if (collides) {
    add_event(access);
  } else {
    if (cell->state == LW_CELL_PENDING)
      lw_settle_cell(moment->machine, access->at);
    cell->state = operands_known(access) ? LW_CELL_EXACT : LW_CELL_UNSPECIFIED;
  }
  cell->bits = lw_at(&moment->operand[2], access->row, access->item)[access->at.trial];
  cell->writer = moment->index + 1;
}

LW_INLINE void update(const struct access *access) {
  static const struct lw_choice any_value = {.state = LW_CHOSEN, .anything = true};
  static const struct lw_choice unspecified = {.state = LW_UNSPECIFIED};
  struct lw_moment *moment = access->moment;
  struct lw_machine *machine = moment->machine;
  struct lw_cell *cell = access->cell;
  order_access(access, LW_ACCESS_ATOMIC);
  note_unset(access);
  if (cell->state == LW_CELL_PENDING && machine->c->steps[cell->writer - 1].op != LW_OP_ATOMIC)
    lw_settle_cell(machine, access->at);
  struct lw_event *event = add_event(access);
  if (moment->step->result) {
    bool dependable = cell->state_before == LW_CELL_EXACT ||
                      (cell->state_before == LW_CELL_OPEN && !machine->watcher.choose);
    *own_result(access) = cell->bits;
    lw_choose(moment, 0, access->item, access->at.trial, dependable ? &any_value : &unspecified);
    event->old = *own_result(access);
    event->followed = moment->followed && dependable;
  }
  struct lw_choice choice;
  cell->bits = lw_apply_atomic(machine, event, cell->bits, &choice);
  cell->writer = moment->index + 1;
  if (!event->known || choice.state == LW_UNSPECIFIED)
    cell->state_before = LW_CELL_UNSPECIFIED;
}

static void __attribute__((cold))
complain_of_address(const struct lw_moment *moment, unsigned item, uint64_t address,
                    unsigned alignment, unsigned shift) {
  size_t size = moment->machine->memory->sizes[moment->step->operand[0].variable];
  if (address % alignment)
    lw_complain_of(moment, LW_HAZARD_MISALIGNED, item,
                   "byte offset %" PRIu64 " is not a multiple of %u", address, alignment);
  else
    lw_complain_of(moment, LW_HAZARD_OUT_OF_RANGE, item, "%s has %zu cells, so no cell %" PRIu64,
                   array_name(moment), size, LW_MAX(address >> shift, size));
}

/* Most plain accesses meet an exact cell that nobody has written since the last barrier. This does
 * those, and returns false for the rest. `bits` is what to store, or where to load. */
LW_INLINE bool access_at_ease(const struct access *access, enum lw_access kind, uint64_t *bits,
                              bool known) {
  const struct lw_machine *machine = access->moment->machine;
  struct lw_cell *cell = access->cell;
  lw_stamp *stamps = cell->stamps;
  lw_stamp latest = LW_MAX(stamps[LW_ACCESS_WRITE], stamps[LW_ACCESS_ATOMIC]);
  if (kind == LW_ACCESS_WRITE)
    latest = LW_MAX(latest, stamps[LW_ACCESS_READ]);
  if (kind == LW_ACCESS_ATOMIC || !known || cell->state != LW_CELL_EXACT ||
      latest >= machine->clock->past[access->at.trial])
    return false;
  stamps[kind] = lw_restamp(machine, stamps[kind], access->item, access->at.trial);
  if (kind == LW_ACCESS_READ) {
    *bits = cell->bits;
  } else {
    cell->bits = *bits;
    cell->writer = access->moment->index + 1;
  }
  return true;
}

LW_INLINE void access_row(struct lw_moment *moment, enum lw_access kind, unsigned row) {
  const struct lw_step *step = moment->step;
  lw_ref array = step->operand[0].variable;
  struct lw_cell *cells = moment->machine->memory->cells[array];
  size_t size = moment->machine->memory->sizes[array];
  unsigned unit = lw_has(step->op, LW_BYTE_OFFSET) ? lw_bytes(step->type.scalar) : 1;
  unsigned alignment = step->alignment ? step->alignment : unit;
  unsigned shift = __builtin_ctz(unit);
  const struct lw_value *value = kind == LW_ACCESS_READ ? &moment->result : &moment->operand[2];
  for (unsigned item = 0; item < moment->machine->lanes; item++) {
    const uint64_t *addresses = lw_at(&moment->operand[1], 0, item);
    uint64_t *bits = lw_at(value, row, item);
    lw_trials known = kind == LW_ACCESS_READ ? LW_ALL_TRIALS : value->known[item];
    LW_EACH_IN(t, moment->enabled[item]) {
      uint64_t index = (addresses[t] >> shift) + row;
      if (index >= size || addresses[t] & (alignment - 1)) {
        complain_of_address(moment, item, addresses[t], alignment, shift);
        continue;
      }
      const struct access access = {moment, {array, index, t}, cells + t * size + index, item, row};
      if (access_at_ease(&access, kind, bits + t, lw_member(known, t)))
        continue;
      if (kind == LW_ACCESS_READ)
        load(&access);
      else if (kind == LW_ACCESS_WRITE)
        store(&access);
      else
        update(&access);
    }
  }
}

/* Fills in the result of the lanes that are masked off. */
static void start_result(const struct lw_moment *moment) {
  const struct lw_value *fallback = &moment->operand[2];
  bool falls_back = moment->step->op != LW_OP_ATOMIC && lw_present(moment->step->operand[2]);
  for (unsigned item = 0; item < moment->machine->lanes; item++) {
    moment->result.known[item] = moment->enabled[item] | (falls_back ? fallback->known[item] : 0);
    for (unsigned row = 0; falls_back && row < moment->step->type.length; row++)
      memcpy(lw_at(&moment->result, row, item), lw_at(fallback, row, item),
             sizeof(uint64_t[LW_TRIALS]));
  }
}

void lw_execute_memory(struct lw_moment *moment) {
  enum lw_op op = moment->step->op;
  if (!lw_require_known(moment, &moment->operand[1], moment->enabled, "an address"))
    return;
  if (lw_has(op, LW_READS))
    start_result(moment);
  for (unsigned row = 0; row < moment->step->type.length; row++) {
    if (op == LW_OP_ATOMIC)
      access_row(moment, LW_ACCESS_ATOMIC, row);
    else if (lw_has(op, LW_READS))
      access_row(moment, LW_ACCESS_READ, row);
    else
      access_row(moment, LW_ACCESS_WRITE, row);
  }
}

void lw_execute_barrier(struct lw_moment *moment) {
  struct lw_machine *machine = moment->machine;
  if (!lw_require_everyone(moment, machine->dialect->exit_before_barrier))
    return;
  lw_note_barrier(moment);
  if (moment->step->scope == LW_SCOPE_GROUP)
    lw_settle_arrays(machine, lw_running_trials(moment),
                     machine->c->groups == 1 ? LW_DEVICE : LW_SHARED);
}

void lw_read_whole_array(struct lw_moment *moment) {
  struct lw_machine *machine = moment->machine;
  lw_ref array = moment->step->operand[0].variable;
  lw_trials trials = lw_running_trials(moment);
  for (unsigned item = 0; item < machine->lanes; item++)
    if (trials & ~moment->active[item])
      lw_complain_of(moment, LW_HAZARD_DIVERGENT, item,
                     "observing an array needs every lane of the group, and some do not reach it");
  LW_EACH_IN(t, trials) {
    struct lw_cell *cells = lw_cells_of(machine->memory, array, t);
    unsigned item = 0;
    for (uint32_t i = 0; i < machine->memory->sizes[array]; i++) {
      order_access(&(struct access){moment, {array, i, t}, &cells[i], item, 0}, LW_ACCESS_READ);
      item = item + 1 < machine->lanes ? item + 1 : 0;
    }
  }
}
