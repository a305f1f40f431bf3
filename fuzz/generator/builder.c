/* Adds steps and variables to a case, and works out the facts of each result. */
#include "fuzz/generator/builder.h"

#include <stdlib.h>
#include <string.h>

/* A CPU's compiler duplicates the code after each barrier that may be skipped, so each such barrier
 * doubles its work. */
enum { CPU_NESTED_BARRIERS = 3 };

bool lw_try_statement(struct lw_builder *b, lw_adder *statement, unsigned quota) {
  if (b->failed)
    return false;
  struct lw_builder_state before = b->now;
  size_t steps = b->c->step_count;
  size_t variables = b->c->variable_count;
  statement(b, quota);
  if (!b->failed)
    return true;
  b->failed = false;
  b->now = before;
  b->c->step_count = steps;
  while (b->c->variable_count > variables)
    free(b->c->variables[--b->c->variable_count].data);
  return false;
}

bool lw_require(struct lw_builder *b, bool condition) {
  b->failed |= !condition;
  return condition;
}

bool lw_can(const struct lw_builder *b, enum lw_op op, enum lw_scalar scalar) {
  struct lw_form form = {.op = op,
                         .scope = lw_default_scope(op),
                         .type = lw_scalar_type(scalar),
                         .divergent = lw_static_flow(b) == LW_VARYING};
  return lw_mix_has(b->mix, form) && lw_offers(b->table, form);
}

/* Names end in the variable's number, so each is unique and none is a keyword. */
lw_ref lw_new_variable(struct lw_builder *b, struct lw_variable variable, struct lw_facts facts) {
  struct lw_variable named = variable;
  snprintf(named.name, sizeof named.name, "%.24s%zu", variable.name, b->c->variable_count);
  lw_require(b, lw_is(variable.type.scalar, b->table->device.scalars));
  lw_ref ref = lw_add_variable(b->c, named);
  b->facts = lw_grow(b->facts, ref, sizeof facts);
  b->facts[ref] = facts;
  return ref;
}

/* Whether the lanes that the step needs are sure to be there. */
static bool has_its_lanes(const struct lw_builder *b, const struct lw_step *step) {
  if (step->scope == LW_SCOPE_GROUP && step->op == LW_OP_BARRIER)
    return b->now.block.dead || lw_can_synchronise(b);
  if (step->scope == LW_SCOPE_GROUP)
    return lw_whole_group(b);
  bool needs_all = step->op == LW_OP_BARRIER || b->dialect->whole_subgroup;
  return step->scope == LW_SCOPE_NONE || !needs_all || lw_whole_subgroup(b);
}

void lw_put(struct lw_builder *b, struct lw_step step) {
  const struct lw_form_table *table = b->table;
  if (step.scope == LW_SCOPE_NONE)
    step.scope = lw_default_scope(step.op);
  step.type = lw_step_type(b->c, &step);
  step.flow = lw_static_flow(b);
  struct lw_form form = lw_form_of(&table->device, b->c, &step);
  lw_require(b, has_its_lanes(b, &step) && lw_mix_has(b->mix, form) && lw_offers(table, form));
  bool stores =
      step.op == LW_OP_OBSERVE || (lw_has(step.op, LW_WRITES) && form.storage > LW_SHARED);
  lw_require(b, !(stores && b->now.block.no_stores));

  bool nested = b->now.block.depth || b->now.exits;
  b->now.nested_barriers += step.scope == LW_SCOPE_GROUP && nested;
  lw_require(b, table->device.gpu || b->now.nested_barriers <= CPU_NESTED_BARRIERS);

  lw_add_step(b->c, step);
  bool queries = lw_ops[step.op].family == LW_FAMILY_QUERY; /* as costly as the rest, on a CPU */
  b->now.tested += lw_is_tested(step.op) || (queries && !table->device.gpu);
}

/* Without a promise of reconvergence, lanes that diverged may run a collective in several parts,
 * and its result is then uniform only within each part. */
static enum lw_spread spread_of(const struct lw_builder *b, const struct lw_step *step,
                                enum lw_spread operands) {
  if (lw_ops[step->op].family == LW_FAMILY_ARITHMETIC)
    return operands;
  if (!lw_has(step->op, LW_AGREES))
    return LW_VARYING;
  if (lw_has(step->op, LW_MAPPED))
    return LW_SAME_IN_SUBGROUP;
  if (step->scope == LW_SCOPE_GROUP || !lw_is_collective(step->op))
    return LW_SAME_IN_GROUP;
  return lw_whole_subgroup(b) || b->dialect->reconverges ? LW_SAME_IN_SUBGROUP : LW_VARYING;
}

static const char *name_of(enum lw_op op, struct lw_type type) {
  static const char *const names[] = {
      [LW_FAMILY_PLACE] = "place", [LW_FAMILY_ARITHMETIC] = "t", [LW_FAMILY_QUERY] = "query",
      [LW_FAMILY_VOTE] = "vote",   [LW_FAMILY_MOVE] = "moved",   [LW_FAMILY_FOLD] = "fold",
      [LW_FAMILY_MEMORY] = "got",  [LW_FAMILY_CONTROL] = "turn"};
  bool truth = lw_ops[op].family == LW_FAMILY_ARITHMETIC && type.scalar == LW_BOOL;
  return truth ? "cond" : names[lw_ops[op].family];
}

struct lw_operand lw_put_value(struct lw_builder *b, struct lw_step step) {
  struct lw_variable variable = {.storage = LW_PRIVATE, .type = lw_result_type(b->c, &step)};
  memccpy(variable.name, name_of(step.op, variable.type), '\0', sizeof variable.name);
  struct lw_facts facts = {0};
  for (unsigned i = 0; i < LW_MAX_OPERANDS; i++) {
    facts.spread = LW_MAX(facts.spread, lw_facts(b, step.operand[i])->spread);
    facts.defined = LW_MAX(facts.defined, lw_facts(b, step.operand[i])->defined);
  }
  facts.spread = spread_of(b, &step, facts.spread);
  bool reads_masks = variable.type.scalar == LW_MASK || lw_ops[step.op].family == LW_FAMILY_QUERY;
  if (reads_masks && !b->width && b->lanes > LW_MAX_WIDTH)
    facts.defined = LW_MAX(facts.defined, LW_USUALLY_DEFINED);
  if (reads_masks && b->dialect->junk_high_bits)
    facts.defined = LW_PARTLY_DEFINED;
  step.result = lw_new_variable(b, variable, facts);
  lw_put(b, step);
  return lw_use(step.result);
}

struct lw_operand lw_compute(struct lw_builder *b, enum lw_op op, struct lw_operand first,
                             struct lw_operand second) {
  return lw_put_value(b, (struct lw_step){.op = op, .operand = {first, second}});
}

struct lw_operand lw_select(struct lw_builder *b, struct lw_operand condition,
                            struct lw_operand if_true, struct lw_operand if_false) {
  return lw_put_value(
      b, (struct lw_step){.op = LW_OP_SELECT, .operand = {condition, if_true, if_false}});
}

struct lw_visible *lw_remember(struct lw_builder *b, struct lw_operand value) {
  struct lw_builder_state *now = &b->now;
  for (unsigned i = 0; i < now->visible_count; i++)
    if (now->visible[i].variable == value.variable)
      return &now->visible[i];
  if (lw_require(b, now->visible_count < LW_MAX_VISIBLE))
    now->visible_count++;
  struct lw_visible *entry = &now->visible[now->visible_count - 1];
  *entry = (struct lw_visible){.variable = value.variable, .source = LW_OP_COPY};
  return entry;
}

struct lw_operand lw_place(struct lw_builder *b, enum lw_op op) {
  for (unsigned i = 0; i < b->now.visible_count; i++)
    if (b->now.visible[i].source == op)
      return lw_use(b->now.visible[i].variable);
  struct lw_operand place = lw_put_value(b, (struct lw_step){.op = op});
  lw_remember(b, place)->source = op;
  return place;
}
