/* The executor that runs the trials of a claim on the reference. */
#include "check/executor.h"

#include <stdlib.h>
#include <strings.h>

/* The steps of a subgroup, to which a kernel's quadratic work is added. */
enum { LEAST_STEPS = 1 << 22, STEPS_A_PAIR = 32 };

struct simulating {
  struct lw_executor executor;
  struct lw_build_cache *builds;
};

static enum lw_check_result describe(struct lw_executor *executor, struct lw_setting setting,
                                     struct lw_built_kernel *description, char **log) {
  *description = *lw_describe_kernel(((struct simulating *)executor)->builds, setting);
  if (description->result != LW_CHECK_PASSED)
    *log = lw_format("%s", description->log);
  return description->result;
}

static size_t groups_of(const struct lw_batch *batch) {
  return batch->spec.in_grid ? lw_shape_size(batch->spec.check->grid) : 1;
}

/* The elements from one group's part of a buffer to the next. A result that a group or a subgroup
 * has only one of is packed, unless it lies in the element of a thread. */
static size_t stride_of(const struct lw_batch *batch, enum lw_role role, size_t count) {
  const struct lw_check_spec *spec = &batch->spec;
  enum lw_result_place place = spec->convention.place;
  bool whole = spec->claim.scope == LW_SCOPE_GROUP;
  unsigned lanes = lw_lanes_of(batch->setting);
  if (role != LW_ROLE_OUT || place == LW_IN_ELEMENTS || spec->binding->in_place || !spec->in_grid)
    return count;
  if (place == LW_IN_PACKED || (place == LW_IN_FIRST && whole && !spec->check->place_given))
    return whole ? 1 : (lanes - 1) / batch->setting.width + 1;
  return lanes;
}

/* Each group gets the trial's values. Those of its input are rotated in all but the judged one. */
static struct lw_array array_for(const struct lw_batch *batch, size_t trial, unsigned parameter) {
  struct lw_region region = batch->reference.parameters[parameter];
  enum lw_role role = batch->spec.binding->roles[parameter];
  const char *record = lw_record_in(batch, trial);
  if (role == LW_ROLE_IN)
    region.offset = batch->reference.roles[role].offset;
  else if (lw_is_output(batch->spec.binding, parameter))
    record = lw_record_out(batch, trial);
  bool is_value = role == LW_ROLE_OPERAND &&
                  batch->spec.binding->signature->parameters[parameter].kind == LW_PARAMETER_VALUE;
  size_t count = region.count * (is_value ? 1 : groups_of(batch));
  struct lw_array array = {
      region.scalar, 1, {count}, count, lw_alloc(count, lw_bytes(region.scalar))};
  for (size_t i = 0; i < count; i++) {
    size_t turn = role == LW_ROLE_IN ? i / region.count ^ batch->schedules[trial].judged : 0;
    lw_set_element(&array, i, lw_load(record, region, (i + turn) % region.count));
  }
  return array;
}

/* A buffer that an --arg names has that one's number. */
static char *key_of(const struct lw_batch *batch, unsigned parameter) {
  const struct lw_words *words = &batch->spec.check->arguments;
  const char *role = lw_role_names[batch->spec.binding->roles[parameter]];
  size_t given = batch->spec.binding->given[parameter];
  return given < words->count && strcasecmp(words->items[given], role) == 0
             ? lw_format("%zu", given)
             : lw_format("%s", role);
}

void lw_give_trial(struct lw_batch *batch, size_t trial, struct lw_arguments *arguments) {
  const struct lw_kernel_binding *binding = batch->spec.binding;
  for (unsigned i = 0; i < binding->signature->parameter_count; i++) {
    enum lw_role role = binding->roles[i];
    if (role >= LW_ROLES)
      continue;
    struct lw_array array = array_for(batch, trial, i);
    if (role == LW_ROLE_OPERAND && binding->signature->parameters[i].kind == LW_PARAMETER_VALUE)
      lw_give_value(arguments, i, array);
    else
      lw_give_buffer(arguments, i, lw_arena_keep(&arguments->arena, key_of(batch, i)), array);
    if (lw_is_output(binding, i))
      batch->outputs[role == LW_ROLE_COUNT ? role : LW_ROLE_OUT] = arguments->buffer_count - 1;
  }
}

/* Any value but zero is true, and some dialects leave a mask's high bits open. */
static uint64_t tidy_result(const struct lw_batch *batch, enum lw_scalar scalar, uint64_t bits) {
  enum lw_scalar natural = lw_natural_scalar(&batch->spec.claim);
  if (bits == lw_poison(scalar))
    return bits;
  if (natural == LW_MASK && batch->spec.check->dialect->junk_high_bits)
    return bits & UINT64_MAX >> (64 - batch->setting.width);
  return natural == LW_BOOL ? lw_whole(scalar, bits != 0) : bits;
}

bool lw_was_unspecified(const struct lw_batch *batch, enum lw_role role, size_t index) {
  struct lw_region region = batch->reference.roles[role];
  bool open_bits = role == LW_ROLE_OUT && lw_natural_scalar(&batch->spec.claim) == LW_MASK &&
                   batch->spec.check->dialect->junk_high_bits;
  size_t bytes = open_bits ? (batch->setting.width + 7) / 8 : lw_bytes(region.scalar);
  unsigned flags = 0;
  for (size_t i = 0; batch->run.finished && i < bytes; i++)
    flags |=
        batch->run.execution.bytes[batch->outputs[role]]
                                  [(batch->first_judged + index) * lw_bytes(region.scalar) + i];
  return flags & LW_BYTE_UNSPECIFIED;
}

static void take_results(struct lw_batch *batch, size_t trial) {
  for (enum lw_role role = LW_ROLE_OUT; role < LW_ROLES; role++) {
    struct lw_region region = batch->reference.roles[role];
    size_t stride = stride_of(batch, role, region.count);
    if (role == LW_ROLE_OUT)
      batch->first_judged = batch->schedules[trial].judged * stride;
    for (size_t i = 0; i < LW_MIN(region.count, stride); i++) {
      uint64_t bits = lw_load(batch->run.buffers[batch->outputs[role]].data,
                              (struct lw_region){.scalar = region.scalar}, batch->first_judged + i);
      lw_store(lw_record_out(batch, trial), region, i,
               lw_was_unspecified(batch, role, i) ? lw_unspecified_mark(region.scalar)
               : role == LW_ROLE_OUT              ? tidy_result(batch, region.scalar, bits)
                                                  : bits);
    }
  }
}

/* The claim says which of its own outputs matter. All of any other buffer does. */
static enum lw_check_result
check_other_buffers(struct lw_batch *batch, const struct lw_arguments *arguments, size_t count) {
  struct lw_fault fault;
  for (size_t i = 0; i < count; i++) {
    if (lw_find_unspecified(&batch->run, arguments, i, &fault)) {
      batch->fault = lw_duplicate(&fault, 1, sizeof fault);
      return LW_CHECK_UNDEFINED;
    }
  }
  return LW_CHECK_PASSED;
}

static enum lw_check_result run_trial(const struct lw_built_kernel *kernel, struct lw_batch *batch,
                                      size_t trial, struct lw_arguments *arguments) {
  const struct lw_check *check = batch->spec.check;
  uint64_t elements = batch->reference.roles[LW_ROLE_IN].count;
  size_t constant_buffers = arguments->buffer_count;
  lw_give_trial(batch, trial, arguments);
  lw_kernel_run_free(&batch->run);
  enum lw_check_result result = lw_run_kernel(
      kernel, arguments, batch->setting, batch->schedules[trial],
      check->steps ? check->steps : LEAST_STEPS + STEPS_A_PAIR * elements * elements, &batch->run);
  take_results(batch, trial);
  batch->costly = batch->run.execution.out_of_steps;
  if (result == LW_CHECK_UNSUPPORTED || result == LW_CHECK_REFUSED)
    batch->log = lw_format("%s", batch->run.execution.error.text);
  else if (result != LW_CHECK_PASSED)
    batch->fault = lw_duplicate(batch->run.execution.faults, 1, sizeof *batch->fault);
  return result == LW_CHECK_PASSED ? check_other_buffers(batch, arguments, constant_buffers)
                                   : result;
}

static enum lw_check_result run(struct lw_executor *executor, struct lw_batch *batch) {
  const struct lw_built_kernel *kernel =
      lw_build_kernel(((struct simulating *)executor)->builds, batch->setting);
  const struct lw_reference *reference = &batch->reference;
  enum lw_check_result result = kernel->result;
  if (result != LW_CHECK_PASSED) {
    batch->log = lw_format("%s", kernel->log);
    return result;
  }
  if (!lw_kernel_fits(&batch->spec, kernel, batch->setting, &batch->log))
    return LW_CHECK_UNSUPPORTED;
  lw_prepare_outputs(reference->c, reference->layout, batch->in, batch->out, batch->trials);
  struct lw_check check = *executor->check;
  check.grid = batch->spec.in_grid ? check.grid : lw_line_of(1);
  for (size_t t = 0; result == LW_CHECK_PASSED && t < batch->trials; t++) {
    struct lw_arguments arguments;
    struct lw_error error;
    lw_start_arguments(&arguments, &check, kernel->signature, lw_lanes_of(batch->setting));
    if (lw_give_constants(batch->spec.binding, &arguments, &error)) {
      result = run_trial(kernel, batch, t, &arguments);
    } else {
      result = LW_CHECK_REFUSED;
      batch->log = lw_format("%s", error.text);
    }
    if (result != LW_CHECK_PASSED)
      batch->trials = t + 1;
    lw_arguments_free(&arguments);
  }
  return result;
}

static void free_executor(struct lw_executor *executor) { free(executor); }

struct lw_executor *lw_simulating_executor(const struct lw_check *check,
                                           struct lw_build_cache *builds) {
  struct simulating *simulating = lw_alloc(1, sizeof *simulating);
  *simulating = (struct simulating){{check, describe, run, free_executor}, builds};
  return &simulating->executor;
}
