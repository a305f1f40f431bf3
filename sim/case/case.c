/* Building, copying and editing a case. */
#include "sim/case/case.h"

#include <stdlib.h>
#include <string.h>

struct lw_case *lw_case_new(void) {
  struct lw_case *c = lw_alloc(1, sizeof *c);
  *c = (struct lw_case){
      .shape = {1, 1, 1}, .groups = 1, .launches = 1, .optimise = LW_OPTIMISE_DEFAULT};
  c->variables = lw_alloc(1, sizeof *c->variables);
  c->variable_count = 1;
  return c;
}

/* A copy with the room that lw_grow() expects: the next power of two. */
static void *copy_growable(const void *items, size_t count, size_t size) {
  size_t room = 1;
  while (room < count)
    room *= 2;
  void *copy = lw_resize(NULL, room, size);
  return count ? memcpy(copy, items, count * size) : copy;
}

struct lw_case *lw_case_copy(const struct lw_case *c) {
  struct lw_case *copy = lw_duplicate(c, 1, sizeof *c);
  copy->steps = copy_growable(c->steps, c->step_count, sizeof *c->steps);
  copy->variables = copy_growable(c->variables, c->variable_count, sizeof *c->variables);
  for (size_t i = 0; i < c->variable_count; i++) {
    copy->variables[i].data = NULL;
    lw_set_data(&copy->variables[i], c->variables[i].data, c->variables[i].data_count);
  }
  return copy;
}

void lw_case_free(struct lw_case *c) {
  if (!c)
    return;
  for (size_t i = 0; i < c->variable_count; i++)
    free(c->variables[i].data);
  free(c->variables);
  free(c->steps);
  free(c);
}

lw_ref lw_find_variable(const struct lw_case *c, const char *name) {
  /* Most names start alike, and end in a number. */
  size_t last = LW_MAX(strnlen(name, LW_MAX_NAME), 1) - 1;
  for (lw_ref ref = 1; ref < c->variable_count; ref++)
    if (c->variables[ref].name[last] == name[last] && strcmp(c->variables[ref].name, name) == 0)
      return ref;
  return 0;
}

lw_ref lw_add_variable(struct lw_case *c, struct lw_variable variable) {
  char stem[LW_MAX_NAME];
  memcpy(stem, variable.name, sizeof stem);
  for (unsigned suffix = c->variable_count; lw_find_variable(c, variable.name); suffix++)
    snprintf(variable.name, sizeof variable.name, "%.28s%u", stem, suffix);
  c->variables = lw_grow(c->variables, c->variable_count, sizeof *c->variables);
  c->variables[c->variable_count] = variable;
  return c->variable_count++;
}

lw_ref lw_add_private(struct lw_case *c, const char *name, struct lw_type type) {
  struct lw_variable variable = {.storage = LW_PRIVATE, .type = type};
  snprintf(variable.name, sizeof variable.name, "%s", name);
  return lw_add_variable(c, variable);
}

void lw_set_data(struct lw_variable *variable, const uint64_t *data, size_t count) {
  uint64_t *copy = count ? lw_duplicate(data, count, sizeof *data) : NULL;
  free(variable->data);
  variable->data = copy;
  variable->data_count = count;
}

void lw_insert_step(struct lw_case *c, size_t at, struct lw_step step) {
  if (step.scope == LW_SCOPE_NONE)
    step.scope = lw_default_scope(step.op);
  c->steps = lw_grow(c->steps, c->step_count, sizeof step);
  memmove(c->steps + at + 1, c->steps + at, (c->step_count - at) * sizeof step);
  c->steps[at] = step;
  c->step_count++;
}

void lw_add_step(struct lw_case *c, struct lw_step step) { lw_insert_step(c, c->step_count, step); }

lw_ref lw_add_value(struct lw_case *c, const char *name, struct lw_step step) {
  step.result = lw_add_private(c, name, lw_result_type(c, &step));
  lw_add_step(c, step);
  return step.result;
}

void lw_remove_steps(struct lw_case *c, size_t at, size_t count) {
  c->step_count -= count;
  if (count)
    memmove(c->steps + at, c->steps + at + count, (c->step_count - at) * sizeof *c->steps);
}

enum { REFS_IN_STEP = LW_MAX_OPERANDS + 2 };

static lw_ref *ref_in_step(struct lw_step *step, unsigned index) {
  if (index < LW_MAX_OPERANDS)
    return &step->operand[index].variable;
  return index == LW_MAX_OPERANDS ? &step->guard.variable : &step->result;
}

void lw_drop_unused(struct lw_case *c) {
  lw_ref *renumbered = lw_alloc(c->variable_count, sizeof *renumbered);
  for (size_t i = 0; i < c->step_count; i++)
    for (unsigned k = 0; k < REFS_IN_STEP; k++)
      renumbered[*ref_in_step(&c->steps[i], k)] = 1;
  renumbered[0] = 0;
  lw_ref kept = 1;
  for (lw_ref ref = 1; ref < c->variable_count; ref++) {
    if (renumbered[ref]) {
      c->variables[kept] = c->variables[ref];
      renumbered[ref] = kept++;
    } else {
      free(c->variables[ref].data);
    }
  }
  c->variable_count = kept;
  for (size_t i = 0; i < c->step_count; i++) {
    for (unsigned k = 0; k < REFS_IN_STEP; k++) {
      lw_ref *ref = ref_in_step(&c->steps[i], k);
      *ref = renumbered[*ref];
    }
  }
  free(renumbered);
}

size_t lw_cells(const struct lw_variable *array) {
  size_t cells = 1;
  for (unsigned i = 0; i < array->rank; i++)
    cells *= array->extent[i];
  return cells;
}

size_t lw_data_count(const struct lw_case *c, const struct lw_variable *variable) {
  switch (variable->storage) {
  case LW_INPUT:
    return (size_t)c->groups * lw_rows(variable->type) * lw_lanes(c);
  case LW_UNIFORM:
    return (size_t)c->groups * lw_rows(variable->type);
  case LW_SHARED:
    return c->groups * lw_cells(variable);
  case LW_GLOBAL:
  case LW_DEVICE:
    return lw_cells(variable);
  default:
    return 0;
  }
}

struct lw_type lw_operand_type(const struct lw_case *c, struct lw_operand operand) {
  return operand.variable ? c->variables[operand.variable].type : lw_scalar_type(operand.scalar);
}

char lw_operand_letter(enum lw_op op, unsigned index) {
  for (const char *letter = lw_ops[op].operands; *letter; letter++)
    if (*letter != '?' && index-- == 0)
      return *letter;
  return 0;
}

/* The type that a letter of the table of operations always stands for; else bool. */
static struct lw_type fixed_type(char letter) {
  return lw_scalar_type(letter == 'u' ? LW_U32 : letter == 'm' ? LW_MASK : LW_BOOL);
}

struct lw_type lw_step_type(const struct lw_case *c, const struct lw_step *step) {
  const struct lw_op_row *row = &lw_ops[step->op];
  if (row->family == LW_FAMILY_MEMORY && step->wanted.length)
    return step->wanted;
  for (const char *letter = "TVA"; *letter; letter++)
    for (unsigned i = 0; i < LW_MAX_OPERANDS; i++)
      if (lw_operand_letter(step->op, i) == *letter && lw_present(step->operand[i]))
        return lw_operand_type(c, step->operand[i]);
  return fixed_type(row->result);
}

struct lw_type lw_result_type(const struct lw_case *c, const struct lw_step *step) {
  struct lw_type type = lw_step_type(c, step);
  switch (lw_ops[step->op].result) {
  case 'T':
  case 'A':
    return type;
  case 'R':
    return step->wanted;
  case 'e':
    return lw_scalar_type(type.scalar);
  case 'F':
    return lw_scalar_type(lw_fold_scalar(step->fn, type.scalar));
  default:
    return fixed_type(lw_ops[step->op].result);
  }
}

struct lw_word lw_step_name(const struct lw_step *step) {
  struct lw_word name;
  bool scoped = step->scope != LW_SCOPE_NONE && step->scope != lw_default_scope(step->op);
  snprintf(name.text, sizeof name.text, "%s%s%s%s%s", lw_ops[step->op].name, step->fn ? "." : "",
           lw_fns[step->fn].name, scoped ? "." : "", scoped ? lw_scope_name(step->scope) : "");
  return name;
}

const char *lw_spelling_name(enum lw_spelling spelling) {
  static const char *const names[] = {"usual",    "non_uniform", "vendor", "composed",
                                      "explicit", "cooperative", "cub",    "cub_raking",
                                      "view",     "accessor"};
  return names[spelling];
}

const char *lw_style_name(enum lw_style style) {
  static const char *const names[LW_STYLES] = {"restrict", "unbounded",  "block_dim", "rolled",
                                               "unrolled", "late_loads", "volatile",  "inline_ptx"};
  return names[style];
}

const struct lw_step *lw_activemask_of(const struct lw_case *c) {
  for (size_t i = 0; i < c->step_count; i++)
    if (c->steps[i].op == LW_OP_ACTIVEMASK)
      return &c->steps[i];
  return NULL;
}

bool lw_step_is_mapped(const struct lw_step *step) {
  return step->scope == LW_SCOPE_SUBGROUP || lw_has(step->op, LW_MAPPED);
}

bool lw_case_is_mapped(const struct lw_case *c) {
  for (size_t i = 0; i < c->step_count; i++)
    if (lw_step_is_mapped(&c->steps[i]))
      return true;
  return false;
}
