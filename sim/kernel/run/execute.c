/* Checks a dispatch, binds its arguments, and gathers what its run leaves. */
#include "sim/kernel/builder.h"
#include "sim/kernel/run/tracking.h"

#include <stdlib.h>
#include <string.h>

#define DEFAULT_STEPS (UINT64_C(1) << 26)
#define DEFAULT_MEMORY ((size_t)4 << 30)

static bool check_shape(const struct lw_dispatch *dispatch, struct lw_error *error) {
  uint64_t lanes = 1;
  uint64_t groups = 1;
  for (unsigned axis = 0; axis < 3; axis++) {
    lanes *= LW_MIN(dispatch->shape[axis], LW_MAX_LANES + 1U);
    groups = LW_MIN(groups * dispatch->groups[axis], LW_MAX_GRID + 1U);
    if ((uint64_t)dispatch->shape[axis] * dispatch->groups[axis] > UINT32_MAX)
      return lw_fail(error, 0, "the grid has more than 2^32 lanes along one axis");
  }
  if (!lanes || lanes > LW_MAX_LANES)
    return lw_fail(error, 0, "a work-group must have from 1 to %d lanes", LW_MAX_LANES);
  if (!groups || groups > LW_MAX_GRID)
    return lw_fail(error, 0, "a launch must have from 1 to %d work-groups", LW_MAX_GRID);
  if (!dispatch->width || dispatch->width > LW_MAX_WIDTH)
    return lw_fail(error, 0, "the width must be from 1 to %d", LW_MAX_WIDTH);
  const struct lw_mapping *mapping = dispatch->mapping;
  if (mapping && (mapping->lanes != lanes || mapping->width != dispatch->width))
    return lw_fail(error, 0, "the lane mapping is for another work-group or width");
  return !mapping || lw_mapping_is_partition(mapping, error);
}

static bool check_argument(const struct lw_code *code, const struct lw_dispatch *dispatch,
                           size_t index, struct lw_error *error) {
  const struct lw_entry_parameter *parameter = &code->parameters[index];
  const struct lw_dispatch_argument *argument = &dispatch->arguments[index];
  size_t size = code->objects[parameter->object].size;
  switch (parameter->passed) {
  case LW_PASSED_VALUE:
    return argument->size >= size ||
           lw_fail(error, 0, "parameter %zu, %s, takes %zu bytes and is given %zu", index,
                   parameter->name, size, argument->size);
  case LW_PASSED_SHARED:
    return argument->size <= LW_MAX_SHARED_BYTES ||
           lw_fail(error, 0, "parameter %zu, %s, can have at most %d bytes of shared memory", index,
                   parameter->name, LW_MAX_SHARED_BYTES);
  default:
    return argument->buffer == LW_NULL_BUFFER ||
           (size_t)argument->buffer < dispatch->buffer_count ||
           lw_fail(error, 0, "parameter %zu, %s, names no buffer", index, parameter->name);
  }
}

static bool check_dispatch(const struct lw_code *code, const struct lw_dispatch *dispatch,
                           struct lw_error *error) {
  if (!check_shape(dispatch, error))
    return false;
  if (dispatch->dynamic_shared > LW_MAX_SHARED_BYTES)
    return lw_fail(error, 0, "there can be at most %d bytes of dynamic shared memory",
                   LW_MAX_SHARED_BYTES);
  if (dispatch->buffer_count > LW_MAX_BUFFERS)
    return lw_fail(error, 0, "there can be at most %d buffers", LW_MAX_BUFFERS);
  for (size_t i = 0; i < dispatch->buffer_count; i++)
    if (dispatch->buffers[i].size > LW_MAX_BUFFER_BYTES)
      return lw_fail(error, 0, "a buffer can have at most %zu bytes", LW_MAX_BUFFER_BYTES);
  for (size_t i = 0; i < code->parameter_count; i++)
    if (!check_argument(code, dispatch, i, error))
      return false;
  return true;
}

static uint64_t add_shared(struct lw_executor_state *state, const char *name, size_t size,
                           const void *initial) {
  LW_APPEND(state->shared, state->shared_count,
            (struct lw_memory_region){name, size, initial, .unset = !initial, .shared = true});
  state->shared_bytes += size;
  return lw_generic_address(LW_SPACE_SHARED, state->shared_count - 1);
}

static uint64_t add_dynamic(struct lw_executor_state *state, const char *name, size_t size) {
  uint64_t address = add_shared(state, name, size, NULL);
  state->shared[state->shared_count - 1].size_is_guess = state->dispatch.shared_is_guess;
  return address;
}

/* A shared variable lies wherever its alignment and the sizes of the others let a compiler put it,
 * so it gets the worst such place. It keeps to whole words, in which narrow atomics are made. */
static unsigned skew_of(const struct lw_code *code, const struct lw_object *object) {
  enum { WIDEST_ACCESS = 16 };
  size_t sizes = WIDEST_ACCESS;
  for (size_t i = 1; object->alignment && i < code->object_count; i++)
    if (code->objects[i].space == LW_SPACE_SHARED && &code->objects[i] != object)
      sizes |= code->objects[i].size;
  return LW_MAX(LW_MAX(sizes & -sizes, object->alignment), LW_WORD_BYTES) % WIDEST_ACCESS;
}

static void place_objects(struct lw_executor_state *state) {
  const struct lw_code *code = state->code;
  uint64_t dynamic = 0;
  for (size_t i = 1; i < code->object_count; i++) {
    const struct lw_object *object = &code->objects[i];
    if (object->dynamic) {
      dynamic =
          dynamic ? dynamic : add_dynamic(state, object->name, state->dispatch.dynamic_shared);
      state->addresses[i] = dynamic;
    } else if (object->space == LW_SPACE_SHARED) {
      state->addresses[i] = add_shared(state, object->name, object->size, object->initial);
      struct lw_memory_region *region = &state->shared[state->shared_count - 1];
      region->trusted = object->trusted;
      region->skew = state->shared_count <= LW_MAX_SHORT_INDEX ? skew_of(code, object) : 0;
      state->addresses[i] += region->skew;
    } else if (object->space == LW_SPACE_PRIVATE) {
      state->addresses[i] = lw_generic_address(LW_SPACE_PRIVATE, object->slot);
    } else {
      state->addresses[i] = lw_buffer_address(state->region_count);
      LW_APPEND(state->regions, state->region_count,
                (struct lw_memory_region){object->name, object->size, object->initial,
                                          .read_only = object->space == LW_SPACE_CONSTANT});
    }
  }
}

static struct lw_memory_region *region_at(const struct lw_executor_state *state, uint64_t address) {
  return &state->regions[(address - lw_buffer_address(0)) >> LW_WINDOW_BITS];
}

/* Gives a region initial bytes of its own, to put addresses into. */
static unsigned char *own_bytes(struct lw_executor_state *state, struct lw_memory_region *region) {
  unsigned char *bytes =
      lw_arena_keep(&state->arena, lw_alloc(LW_MAX(region->size, sizeof(uint64_t)), 1));
  if (region->initial)
    memcpy(bytes, region->initial, region->size);
  region->initial = bytes;
  return bytes;
}

static void relocate(struct lw_executor_state *state, uint32_t index) {
  const struct lw_object *object = &state->code->objects[index];
  unsigned char *bytes = own_bytes(state, region_at(state, state->addresses[index]));
  for (size_t i = 0; i < object->relocation_count; i++) {
    uint64_t address;
    memcpy(&address, bytes + object->relocations[i].at, sizeof address);
    address += state->addresses[object->relocations[i].object];
    memcpy(bytes + object->relocations[i].at, &address, sizeof address);
  }
}

static void bind_argument(struct lw_executor_state *state, size_t index) {
  const struct lw_entry_parameter *parameter = &state->code->parameters[index];
  const struct lw_dispatch_argument *argument = &state->dispatch.arguments[index];
  uint64_t address = 0;
  if (parameter->passed == LW_PASSED_VALUE) {
    region_at(state, state->addresses[parameter->object])->initial = argument->bytes;
    return;
  }
  if (parameter->passed == LW_PASSED_SHARED) {
    address = add_dynamic(state, parameter->name, argument->size);
    address = parameter->generic ? address : lw_short_address(address);
  } else if (argument->buffer != LW_NULL_BUFFER) {
    address = lw_buffer_address(argument->buffer);
    if (!state->regions[argument->buffer].name && *parameter->name)
      state->regions[argument->buffer].name = parameter->name;
  }
  if (parameter->passed == LW_PASSED_BINDING)
    state->addresses[parameter->object] = address;
  else
    memcpy(own_bytes(state, region_at(state, state->addresses[parameter->object])), &address,
           sizeof address);
}

static void set_up_memory(struct lw_executor_state *state) {
  const struct lw_code *code = state->code;
  const struct lw_dispatch *dispatch = &state->dispatch;
  for (const struct lw_buffer *buffer = dispatch->buffers;
       buffer < dispatch->buffers + dispatch->buffer_count; buffer++)
    LW_APPEND(state->regions, state->region_count,
              (struct lw_memory_region){buffer->name, buffer->size, buffer->data,
                                        .unset = buffer->unset});
  state->addresses = lw_arena_alloc(&state->arena, code->object_count, sizeof *state->addresses);
  place_objects(state);
  for (size_t i = 1; i < code->object_count; i++)
    if (code->objects[i].relocation_count)
      relocate(state, i);
  for (size_t i = 0; i < code->parameter_count; i++)
    bind_argument(state, i);
  for (size_t i = 0; i < dispatch->buffer_count; i++)
    if (!state->regions[i].name)
      state->regions[i].name = lw_arena_keep(&state->arena, lw_format("buffer %zu", i));
  if (state->shared_count > LW_MAX_SHORT_INDEX)
    lw_refuse_launch(state, "there are more than %d shared variables", LW_MAX_SHORT_INDEX);
}

static void set_up_lanes(struct lw_executor_state *state) {
  const struct lw_code *code = state->code;
  const struct lw_dispatch *dispatch = &state->dispatch;
  struct lw_arena *arena = &state->arena;
  state->lanes = dispatch->shape[0] * dispatch->shape[1] * dispatch->shape[2];
  state->group_count = dispatch->groups[0] * dispatch->groups[1] * dispatch->groups[2];
  state->width = dispatch->width;
  if (dispatch->mapping)
    state->mapping = *dispatch->mapping;
  else
    lw_linear_mapping(&state->mapping, state->lanes, state->width);
  state->local_ids = lw_arena_alloc(arena, state->lanes, sizeof *state->local_ids);
  for (unsigned item = 0; item < state->lanes; item++) {
    state->subgroup_count = LW_MAX(state->subgroup_count, state->mapping.subgroup[item] + 1U);
    for (unsigned axis = 0, rest = item; axis < 3; rest /= dispatch->shape[axis++])
      state->local_ids[item][axis] = rest % dispatch->shape[axis];
  }
  state->row_size = sizeof(struct lw_row) + (state->width + 1) / 2 * 2 * sizeof(uint64_t);
  if (!lw_charge_memory(state, code->constant_count * state->row_size))
    return;
  state->constants = lw_arena_alloc(arena, code->constant_count, state->row_size);
  for (size_t i = 0; i < code->constant_count; i++)
    for (unsigned lane = 0; lane < state->width; lane++)
      ((struct lw_row *)(state->constants + i * state->row_size))->bits[lane] = code->constants[i];
  unsigned seats = LW_MAX(state->lanes, state->width);
  state->scratch = lw_arena_alloc(arena, 1, state->row_size);
  state->participants = lw_arena_alloc(arena, seats, sizeof *state->participants);
  state->seats = lw_arena_alloc(arena, seats, sizeof *state->seats);
  state->parts = lw_arena_alloc(arena, seats, sizeof *state->parts);
  state->never_ordered = lw_arena_alloc(arena, state->group_count / 8 + 1, 1);
  if (dispatch->stale && !dispatch->ignores_races)
    state->released_at = lw_arena_alloc(arena, state->group_count, sizeof *state->released_at);
  state->random = lw_stream(dispatch->seed, 0);
  LW_APPEND(state->records, state->record_count, (struct lw_access_record){0});
}

static uint8_t *write_back(const struct lw_memory_region *region, unsigned char *data,
                           uint8_t feeds) {
  uint8_t *flags = lw_alloc(region->size, 1);
  uint8_t scattered = region->scattered & feeds;
  memset(flags, (region->unset ? LW_BYTE_UNSPECIFIED : 0) | scattered, region->size);
  for (size_t offset = 0; region->pages && offset < region->size; offset += LW_WORD_BYTES) {
    const struct lw_memory_word *word = lw_word_if_made(region, offset);
    if (!word || !word->flags)
      continue;
    size_t size = LW_MIN(LW_WORD_BYTES, region->size - offset);
    for (unsigned i = 0; i < size; i++) {
      uint8_t own = word->flags >> 8 * i;
      data[offset + i] = word->bits >> 8 * i;
      flags[offset + i] = ((own | scattered) & (feeds | LW_BYTE_WRITTEN)) |
                          ((uint8_t)(word->unspecified >> 8 * i) ? LW_BYTE_UNSPECIFIED : 0);
    }
  }
  return flags;
}

static void report_race(struct lw_execution *execution, const struct lw_fault *race) {
  for (size_t i = 0; i < execution->fault_count; i++)
    if (lw_is_same_fault(&execution->faults[i], race))
      return;
  if (execution->fault_count < LW_MAX_FAULTS - 1)
    LW_APPEND(execution->faults, execution->fault_count, *race);
}

/* Every strong access marks what it reads, since a rival may come later. If none has come by the
 * end, those marks mean nothing. */
static void gather_results(struct lw_executor_state *state) {
  struct lw_execution *execution = state->execution;
  const struct lw_dispatch *dispatch = &state->dispatch;
  uint8_t feeds = LW_FED_APPROXIMATE | (state->made_choice ? LW_FED_ATOMIC_ORDER : 0) |
                  (execution->unordered ? LW_FED_VOLATILE : 0);
  execution->steered &= feeds;
  if (dispatch->tracking) {
    lw_end_tracking(state, feeds);
    lw_judge_order(state);
  }
  execution->bytes = lw_arena_alloc(&state->arena, dispatch->buffer_count + 1, sizeof(uint8_t *));
  for (size_t i = 0; i < dispatch->buffer_count; i++)
    execution->bytes[i] = lw_arena_keep(
        &state->arena, write_back(&state->regions[i], dispatch->buffers[i].data, feeds));
  for (size_t i = 0; i < state->race_count; i++) {
    if (!lw_is_guess(state, state->races[i].guess))
      report_race(execution, state->races[i].fault);
    free(state->races[i].fault);
  }
  if (execution->ending == LW_RAN_TO_FAULT || execution->out_of_steps)
    LW_APPEND(execution->faults, execution->fault_count, state->stop);
}

bool lw_execute_code(const struct lw_code *code, const struct lw_dispatch *dispatch,
                     struct lw_execution *execution) {
  *execution = (struct lw_execution){0};
  if (!check_dispatch(code, dispatch, &execution->error)) {
    execution->ending = LW_RUN_REFUSED;
    return false;
  }
  struct lw_executor_state *state = execution->state = lw_alloc(1, sizeof *state);
  state->code = code;
  state->execution = execution;
  state->dispatch = *dispatch;
  state->dispatch.step_limit = dispatch->step_limit ? dispatch->step_limit : DEFAULT_STEPS;
  state->dispatch.memory_limit = dispatch->memory_limit ? dispatch->memory_limit : DEFAULT_MEMORY;
  set_up_memory(state);
  set_up_lanes(state);
  if (dispatch->tracking)
    lw_start_tracking(state);
  lw_run_groups(state);
  gather_results(state);
  state->execution = NULL;
  return execution->ending == LW_RAN_TO_END && !execution->fault_count;
}

void lw_execution_free(struct lw_execution *execution) {
  struct lw_executor_state *state = execution->state;
  if (state) {
    for (size_t i = 0; i < state->region_count; i++)
      lw_empty_region(state, &state->regions[i]);
    for (uint32_t group = 0; state->links && group < state->group_count; group++)
      lw_forget_links(state, group);
    free(state->regions);
    free(state->shared);
    free(state->chains);
    free(state->records);
    free(state->races);
    free(state->guesses);
    free(state->notes);
    free(state->writes);
    free(state->sites);
    lw_arena_free(&state->arena);
    free(state);
  }
  free(execution->faults);
  free(execution->unordered);
  free(execution->stale);
  *execution = (struct lw_execution){0};
}

void lw_explain_unspecified(const struct lw_execution *execution, size_t buffer, size_t offset,
                            struct lw_fault *fault) {
  const struct lw_executor_state *state = execution->state;
  const struct lw_memory_region *region = &state->regions[buffer];
  const struct lw_memory_word *word = lw_word_if_made(region, offset);
  *fault = (struct lw_fault){.kind = LW_FAULT_UNSPECIFIED};
  if (!word || !(execution->bytes[buffer][offset] & LW_BYTE_WRITTEN)) {
    snprintf(fault->text, sizeof fault->text, "nothing is stored at byte %zu of %s", offset,
             region->name);
    return;
  }
  snprintf(fault->text, sizeof fault->text, "an unspecified value is stored at byte %zu of %s",
           offset, region->name);
  const struct lw_access_record *store = word->strong && word->strong->writes.newest.lanes
                                             ? &word->strong->writes.newest
                                             : &word->writes.newest;
  bool known = store->lanes && store->site == word->stored_at;
  lw_describe_site(state, word->stored_at, known ? store->group : 0, &fault->site);
  for (unsigned i = 0; known && i < 32; i++)
    fault->site.lanes[32 * store->run + i] = store->lanes >> i & 1;
  lw_describe_origin(state, word->origin, fault);
}
