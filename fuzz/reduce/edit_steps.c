/* Takes steps out of a case. */
#include "fuzz/reduce/edit.h"
#include "sim/case/analyse.h"
#include "sim/case/instrument.h"
#include "sim/case/tile.h"

#include <stdlib.h>
#include <string.h>

/* Adds an input that holds a variable's traced values. */
static lw_ref add_frozen(struct lw_case *c, const struct lw_failure *failure, lw_ref ref) {
  struct lw_variable input = failure->c->variables[ref];
  input.storage = input.spread == LW_SAME_IN_GROUP ? LW_UNIFORM : LW_INPUT;
  input.data_count = lw_data_count(c, &input);
  input.data = lw_alloc(input.data_count, sizeof *input.data);
  size_t stride = input.storage == LW_UNIFORM ? lw_lanes(c) : 1;
  for (size_t i = 0; failure->values[ref] && i < input.data_count; i++)
    input.data[i] = failure->values[ref][i * stride];
  return lw_add_variable(c, input);
}

lw_ref lw_add_mask(struct lw_case *c, const struct lw_failure *failure, size_t step) {
  struct lw_variable mask = {"active", LW_INPUT, .type = lw_scalar_type(LW_BOOL)};
  mask.data_count = lw_data_count(c, &mask);
  mask.data = lw_alloc(mask.data_count, sizeof *mask.data);
  for (size_t i = 0; i < mask.data_count; i++)
    mask.data[i] = lw_lanes_that_ran(failure, step)[i];
  return lw_add_variable(c, mask);
}

static struct lw_operand *operand_or_guard(struct lw_step *step, unsigned index) {
  return index < LW_MAX_OPERANDS ? &step->operand[index] : &step->guard;
}

static bool is_assigned(const struct lw_case *c, const bool *removed, lw_ref ref) {
  for (size_t i = 0; i < c->step_count; i++)
    if (!removed[i] && c->steps[i].result == ref)
      return true;
  return false;
}

/* Without the ballot that reports it, a split or a merge that the dialect allows would look like a
 * wrong result. Without an `activemask` there is none. */
static bool is_needed_report(const struct lw_case *c, const bool *removed, size_t index) {
  if (!lw_reports_split(c, index) || c->steps[index].op == LW_OP_ACTIVEMASK)
    return false;
  for (size_t i = index + 2; i < c->step_count; i++) {
    if (lw_ops[c->steps[i].op].family == LW_FAMILY_CONTROL)
      break;
    if (!removed[i] && c->steps[i].scope == LW_SCOPE_SUBGROUP)
      return !lw_reports_split(c, i);
  }
  return false;
}

/* Whether the blocks around a step all stay. */
static bool keeps_blocks(const struct lw_case *c, const bool *removed, size_t index) {
  for (size_t i = 0; i < index; i++)
    if (removed[i] && c->steps[i].end > index)
      return false;
  return true;
}

static void prune_observations(const struct lw_case *c, bool *removed) {
  for (size_t i = 0; i < c->step_count; i++) {
    if (is_needed_report(c, removed, i) && keeps_blocks(c, removed, i))
      removed[i] = removed[i + 1] = false;
    if ((removed[i] || c->steps[i].op == LW_OP_ACTIVEMASK) && lw_is_witnessed(c, i))
      removed[i + 1] = removed[i];
  }
}

struct lw_case *lw_without(const struct lw_failure *failure, const bool *flagged) {
  const struct lw_case *old = failure->c;
  bool *removed = lw_duplicate(flagged, old->step_count, sizeof *removed);
  lw_ref *frozen = lw_alloc(old->variable_count, sizeof *frozen);
  struct lw_case *c = lw_case_copy(old);
  prune_observations(old, removed);
  c->step_count = 0;
  for (size_t i = 0; i < old->step_count; i++) {
    struct lw_step step = old->steps[i];
    if (removed[i] && step.declares && is_assigned(old, removed, step.result))
      lw_add_step(c, (struct lw_step){.op = LW_OP_COPY,
                                      .result = step.result,
                                      .operand = {lw_use(add_frozen(c, failure, step.result))}});
    else if (removed[i] && step.declares)
      frozen[step.result] = step.result;
    for (unsigned k = 0; !removed[i] && k <= LW_MAX_OPERANDS; k++) {
      lw_ref *ref = &operand_or_guard(&step, k)->variable;
      if (*ref && frozen[*ref] == *ref)
        frozen[*ref] = add_frozen(c, failure, *ref);
      *ref = frozen[*ref] ? frozen[*ref] : *ref;
    }
    if (!removed[i])
      lw_add_step(c, step);
  }
  free(frozen);
  free(removed);
  return c;
}

static void add_observed(struct lw_case *c, const char *name, struct lw_step step) {
  lw_ref result = lw_add_value(c, name, step);
  lw_add_step(c, (struct lw_step){.op = LW_OP_OBSERVE, .operand = {lw_use(result)}});
}

static void number_cells(const struct lw_case *c, struct lw_variable *array) {
  array->data_count = lw_data_count(c, array);
  array->data = lw_resize(array->data, array->data_count, sizeof *array->data);
  for (size_t i = 0; i < array->data_count; i++)
    array->data[i] = lw_whole(array->type.scalar, (int)(i % 100 + 1));
}

static void add_alone(struct lw_case *c, const struct lw_failure *failure, struct lw_step step) {
  for (unsigned k = 0; k <= LW_MAX_OPERANDS; k++) {
    lw_ref *ref = &operand_or_guard(&step, k)->variable;
    if (c->variables[*ref].storage == LW_PRIVATE)
      *ref = add_frozen(c, failure, *ref);
    else if (lw_is_array(&c->variables[*ref]) && c->variables[*ref].data_count <= 1)
      number_cells(c, &c->variables[*ref]); /* in place of what earlier steps stored */
  }
  if (step.result)
    add_observed(c, "result", step);
  else
    lw_add_step(c, step);
}

struct lw_case *lw_isolated(const struct lw_failure *failure, bool masked) {
  const struct lw_case *old = failure->c;
  size_t blamed = failure->symptom.blamed;
  struct lw_step step =
      blamed < old->step_count ? old->steps[blamed] : (struct lw_step){.op = LW_OP_LANE_ID};
  if (lw_ops[step.op].family >= LW_FAMILY_BARRIER || (masked && step.flow != LW_VARYING))
    return NULL;
  struct lw_case *c = lw_case_copy(old);
  c->step_count = 0;
  if (masked)
    lw_add_step(
        c, (struct lw_step){.op = LW_OP_IF, .operand = {lw_use(lw_add_mask(c, failure, blamed))}});
  const struct lw_step *report = lw_report_before(old, blamed);
  if (masked && step.scope == LW_SCOPE_SUBGROUP && report && !lw_reports_split(old, blamed))
    add_observed(c, "together",
                 (struct lw_step){.op = report->op, .operand = {report->operand[0]}});
  if (lw_is_tile(&step))
    lw_add_step(c, step);
  else
    add_alone(c, failure, step);
  if (masked)
    lw_add_step(c, (struct lw_step){.op = LW_OP_END});
  lw_ref written = lw_has(step.op, LW_WRITES) ? step.operand[0].variable : step.result;
  if (c->variables[written].storage == LW_SHARED) {
    if (!lw_is_tile(&step))
      lw_add_step(c, (struct lw_step){.op = LW_OP_BARRIER});
    lw_add_step(c, (struct lw_step){.op = LW_OP_OBSERVE, .operand = {lw_use(written)}});
  }
  return c;
}

static bool is_read(struct lw_case *c, lw_ref ref) {
  for (size_t i = 0; i < c->step_count; i++)
    for (unsigned k = 0; k <= LW_MAX_OPERANDS; k++)
      if (operand_or_guard(&c->steps[i], k)->variable == ref)
        return true;
  return false;
}

/* How many steps from `index` on do nothing. */
static size_t idle_steps(struct lw_case *c, size_t index) {
  const struct lw_step *step = &c->steps[index];
  if (lw_ops[step->op].family <= LW_FAMILY_ARITHMETIC)
    return !is_read(c, step->result);
  if (!lw_has(step->op, LW_OPENS))
    return 0;
  if (lw_has(step->op, LW_CLOSES))
    return step[1].op == LW_OP_END && step[-1].op != LW_OP_SWITCH;
  size_t count = 1;
  while (lw_has(step[count].op, LW_CLOSES))
    if (step[count++].op == LW_OP_END)
      return count;
  return 0;
}

bool lw_remove_dead_code(struct lw_case *c) {
  size_t before = c->step_count;
  for (size_t i = c->step_count; i-- > 0;)
    lw_remove_steps(c, i, idle_steps(c, i));
  return c->step_count < before;
}

/* Whether anything reads a value that came from the array. */
static bool is_drawn_on(struct lw_case *c, lw_ref array) {
  for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++)
    if (step->result && lw_step_reads(step, array) && is_read(c, step->result))
      return true;
  return false;
}

struct lw_case *lw_sliced(const struct lw_case *c, size_t kept, lw_ref kept_array) {
  struct lw_case *slice = lw_case_copy(c);
  for (size_t i = c->step_count; i-- > 0;)
    lw_remove_steps(slice, i, slice->steps[i].op == LW_OP_OBSERVE && i != kept);
  for (size_t i = slice->step_count; i-- > 0;) {
    const struct lw_step *step = &slice->steps[i];
    enum lw_family family = lw_ops[step->op].family;
    lw_ref array = step->operand[0].variable;
    bool needless = family == LW_FAMILY_MEMORY
                        ? array != kept_array && !is_drawn_on(slice, array)
                        : family < LW_FAMILY_MEMORY && !is_read(slice, step->result);
    lw_remove_steps(slice, i, needless ? 1 : idle_steps(slice, i));
  }
  return slice;
}

/* A mask is the same in all lanes, as some queries need. */
static lw_ref add_counting_input(struct lw_case *c, struct lw_type type) {
  struct lw_variable input = {"y", type.scalar == LW_MASK ? LW_UNIFORM : LW_INPUT, .type = type};
  number_cells(c, &input);
  return lw_add_variable(c, input);
}

/* A step of another operation, with the old step's type if the operation takes it. */
static struct lw_step step_like(struct lw_case *c, const struct lw_failure *failure,
                                struct lw_step old, enum lw_op op) {
  struct lw_step step = {.op = op, .scope = lw_default_scope(op), .result = old.result};
  if (old.scope == LW_SCOPE_GROUP)
    step.scope = old.scope;
  if (lw_takes_fn(op))
    step.fn = old.fn ? old.fn : LW_FN_ADD;
  if (op == LW_OP_CLUSTERED_REDUCE || (old.segment && lw_has(op, LW_SEGMENTED)))
    step.segment = old.segment ? old.segment : 2;
  struct lw_type type = old.type;
  if (!lw_type_in(type, lw_op_types(op, step.fn) & ~LW_BOOLS))
    type = lw_scalar_type(lw_ops[op].family == LW_FAMILY_QUERY ? LW_MASK : LW_U32);
  bool names_lane = op == LW_OP_BROADCAST || op == LW_OP_SHUFFLE; /* which must be an active one */
  for (unsigned k = 0; lw_operand_letter(op, k); k++) {
    unsigned lane = names_lane ? failure->mapping.lane[failure->symptom.item] : 1;
    if (lw_operand_letter(op, k) != 'T' && op == LW_OP_SHUFFLE) /* a literal makes a broadcast */
      step.operand[k] = lw_use(lw_add_filled(c, LW_INPUT, lw_scalar_type(LW_U32), lane));
    else if (lw_operand_letter(op, k) != 'T')
      step.operand[k] = lw_literal(LW_U32, lane);
    else if (k == 0 && old.operand[0].variable && lw_same_type(type, old.type))
      step.operand[k] = old.operand[0];
    else
      step.operand[k] = lw_use(add_counting_input(c, type));
  }
  return step;
}

struct lw_case *lw_with_operation(const struct lw_failure *failure, enum lw_op op) {
  struct lw_case *c = lw_case_copy(failure->c);
  struct lw_step step = step_like(c, failure, c->steps[failure->symptom.blamed], op);
  c->variables[step.result].type = lw_result_type(c, &step);
  c->steps[failure->symptom.blamed] = step;
  return c;
}

struct lw_case *lw_size_query(const unsigned shape[3], unsigned width) {
  struct lw_case *c = lw_case_new();
  memcpy(c->shape, shape, sizeof c->shape);
  c->width = width;
  add_observed(c, "size", (struct lw_step){.op = LW_OP_SUBGROUP_SIZE});
  return c;
}
