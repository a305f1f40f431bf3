/* Runs a user's kernel on the reference. */
#include "check/kernel.h"

#include <stdlib.h>

const char *const lw_order_names[LW_SCHEDULES] = {"rising", "falling", "alternating", "shuffled"};

enum lw_check_result lw_result_of_fault(const struct lw_fault *fault) {
  if (fault->kind == LW_FAULT_RACE || fault->kind == LW_FAULT_LOST_UPDATE)
    return LW_CHECK_RACE;
  if (fault->kind == LW_FAULT_HANG || fault->kind == LW_FAULT_TRAP)
    return fault->kind == LW_FAULT_HANG ? LW_CHECK_HANG : LW_CHECK_CRASH;
  return LW_CHECK_UNDEFINED;
}

enum lw_check_result lw_run_kernel(const struct lw_built_kernel *kernel,
                                   const struct lw_arguments *arguments, struct lw_setting setting,
                                   struct lw_lane_schedule schedule, uint64_t steps,
                                   struct lw_kernel_run *run) {
  const struct lw_check *check = arguments->check;
  *run = (struct lw_kernel_run){lw_alloc(arguments->buffer_count + 1, sizeof *run->buffers),
                                .buffer_count = arguments->buffer_count};
  for (size_t i = 0; i < run->buffer_count; i++) {
    const struct lw_given_buffer *given = &arguments->buffers[i];
    size_t size = lw_array_bytes(&given->array);
    run->buffers[i] =
        (struct lw_buffer){lw_arena_keep(&run->arena, lw_format("%s", given->name)),
                           lw_arena_keep(&run->arena, lw_alloc(size + 1, 1)), .size = size};
    memcpy(run->buffers[i].data, given->array.data, size);
  }
  struct lw_dispatch dispatch = {
      .width = setting.width,
      .dynamic_shared = check->shared_bytes,
      .shared_is_guess = arguments->shared_is_guess,
      .arguments = arguments->items,
      .buffers = run->buffers,
      .buffer_count = run->buffer_count,
      .schedule = schedule.order,
      .seed = schedule.seed,
      .stale = schedule.stale,
      .tracking = schedule.tracking,
      .mapping = check->mapping,
      .step_limit = steps,
      .deadline = check->settings.timeout ? lw_now() + check->settings.timeout : 0};
  memcpy(dispatch.shape, setting.shape.extent, sizeof dispatch.shape);
  memcpy(dispatch.groups, check->grid.extent, sizeof dispatch.groups);
  lw_execute_code(kernel->code, &dispatch, &run->execution);
  run->finished = run->execution.ending == LW_RAN_TO_END;
  if (run->execution.lacks_shared)
    return LW_CHECK_REFUSED;
  if (run->execution.fault_count)
    return lw_result_of_fault(run->execution.faults);
  return run->finished ? LW_CHECK_PASSED : LW_CHECK_UNSUPPORTED;
}

void lw_kernel_run_free(struct lw_kernel_run *run) {
  if (run->buffers)
    lw_execution_free(&run->execution);
  lw_arena_free(&run->arena);
  free(run->buffers);
  *run = (struct lw_kernel_run){0};
}

unsigned lw_element_flags(const struct lw_kernel_run *run, size_t buffer, enum lw_scalar scalar,
                          size_t index) {
  unsigned flags = 0;
  for (size_t i = 0; i < lw_bytes(scalar); i++)
    flags |= run->execution.bytes[buffer][index * lw_bytes(scalar) + i];
  return flags;
}

void lw_explain_element(const struct lw_kernel_run *run, size_t buffer, enum lw_scalar scalar,
                        size_t index, struct lw_fault *fault) {
  size_t offset = index * lw_bytes(scalar);
  while (!(run->execution.bytes[buffer][offset] & LW_BYTE_UNSPECIFIED))
    offset++;
  lw_explain_unspecified(&run->execution, buffer, offset, fault);
}

/* C++ copies a struct, or a vector of three, with its padding. A shader never stores padding. */
bool lw_is_padding(const struct lw_kernel_parameter *parameter, size_t offset) {
  if (!parameter || !parameter->size || parameter->untyped)
    return false;
  offset %= parameter->size;
  if (!parameter->field_count)
    return parameter->type.length &&
           offset >= (size_t)parameter->type.length * lw_bytes(parameter->type.scalar);
  for (size_t i = 0; i < parameter->field_count; i++) {
    const struct lw_kernel_field *field = &parameter->fields[i];
    if (offset - field->offset < field->count * lw_bytes(field->scalar))
      return false;
  }
  return parameter->field_count < LW_MAX_FIELDS;
}

bool lw_find_unspecified(const struct lw_kernel_run *run, const struct lw_arguments *arguments,
                         size_t buffer, struct lw_fault *fault) {
  const struct lw_given_buffer *given = &arguments->buffers[buffer];
  bool shader = lw_is_shader(arguments->check->language);
  for (size_t i = 0; i < run->buffers[buffer].size; i++) {
    if (!(run->execution.bytes[buffer][i] & LW_BYTE_UNSPECIFIED) ||
        (!shader && lw_is_padding(given->parameter, i)))
      continue;
    lw_explain_unspecified(&run->execution, buffer, i, fault);
    return true;
  }
  return false;
}
