/* The passes that make types and values plainer. */
#include "fuzz/reduce/conditions.h"
#include "fuzz/reduce/passes.h"
#include "sim/case/instrument.h"

#include <stdlib.h>

/* Offers a step that only asks whether its operand is zero on the u32 values 0 and 1. On bools,
 * `and`, `or` and `xor` are the logical functions. */
static void offer_truth_values(const struct lw_round *round, size_t index) {
  static const enum lw_fn logical[LW_FNS] = {[LW_FN_AND] = LW_FN_LOGICAL_AND,
                                             [LW_FN_OR] = LW_FN_LOGICAL_OR,
                                             [LW_FN_XOR] = LW_FN_LOGICAL_XOR};
  struct lw_case *c = lw_retyped(round->best->c, index, lw_scalar_type(LW_BOOL), 0);
  enum lw_fn *fn = &c->steps[index].fn;
  *fn = logical[*fn] ? logical[*fn] : *fn;
  lw_offer(round, lw_retyped(c, index, lw_scalar_type(LW_U32), 0));
  lw_case_free(c);
}

/* Drivers move a short vector as one wide integer, and it then shares that integer's faults. */
static void offer_same_size(const struct lw_round *round, size_t index) {
  static const enum lw_scalar wide[] = {LW_U16, LW_U32, LW_U64};
  const struct lw_case *c = round->best->c;
  struct lw_type type = c->steps[index].type;
  for (size_t i = 0; i < LW_COUNT(wide); i++)
    if (lw_bytes(wide[i]) == type.length * lw_bytes(type.scalar))
      lw_offer(round, lw_retyped(c, index, lw_scalar_type(wide[i]), 0));
}

void lw_shrink_vectors(const struct lw_round *round) {
  const struct lw_case *c = round->best->c;
  for (size_t i = 0; i < c->step_count && !lw_round_is_over(round); i++) {
    struct lw_type type = c->steps[i].type;
    if (!lw_is_tested(c->steps[i].op) || type.length < 2)
      continue;
    lw_offer(round, lw_retyped(c, i, lw_scalar_type(type.scalar), 0));
    lw_offer(round, lw_retyped(c, i, lw_scalar_type(type.scalar), type.length - 1));
    offer_same_size(round, i);
  }
}

void lw_simplify_types(const struct lw_round *round) {
  const struct lw_case *c = round->best->c;
  for (size_t i = 0; i < c->step_count && !lw_round_is_over(round); i++) {
    struct lw_type type = c->steps[i].type;
    bool folds_truth = lw_ops[c->steps[i].op].family == LW_FAMILY_FOLD &&
                       c->variables[c->steps[i].result].type.scalar == LW_BOOL;
    if (lw_is_collective(c->steps[i].op) && (folds_truth || type.scalar == LW_BOOL) &&
        !lw_reports_split(c, i))
      offer_truth_values(round, i);
    if (!lw_is_tested(c->steps[i].op) || !lw_type_in(type, LW_NUMBERS | LW_VECTORS))
      continue;
    /* Only the simplest few are tried. If none of them fails, the case keeps its own type. */
    for (size_t k = 0; k < 4; k++)
      lw_offer(round, lw_retyped(c, i, (struct lw_type){lw_plainest[k], type.length}, 0));
  }
}

/* Plain data, the plainest first. Counting comes before zero because a result that should be zero
 * is so easily right by luck, and because it shows which lane a value came from. */
enum filler { COUNTING, FROM_ZERO, ONES, ZEROS, ALL_BITS, FILLERS };

static uint64_t plain_value(const struct lw_variable *variable, enum filler filler, size_t index) {
  const int numbers[] = {(int)index + 1, (int)index, 1, 0, -1};
  return lw_whole(variable->type.scalar, numbers[filler]);
}

static uint64_t cost_against(const struct lw_variable *variable, enum filler filler) {
  uint64_t cost = filler;
  for (size_t i = 0; i < variable->data_count; i++)
    if (variable->data[i] != plain_value(variable, filler, i))
      cost += FILLERS * (64 + __builtin_popcountll(variable->data[i]));
  return cost;
}

static enum filler nearest_filler(const struct lw_variable *variable) {
  enum filler nearest = 0;
  for (enum filler other = 1; other < FILLERS; other++)
    if (cost_against(variable, other) < cost_against(variable, nearest))
      nearest = other;
  return nearest;
}

uint64_t lw_data_cost(const struct lw_case *c) {
  uint64_t cost = 0;
  for (lw_ref ref = 1; ref < c->variable_count; ref++) {
    const struct lw_variable *variable = &c->variables[ref];
    cost += cost_against(variable, nearest_filler(variable)) + variable->data_count;
  }
  for (size_t i = 0; i < c->step_count; i++)
    for (unsigned k = 0; k < LW_MAX_OPERANDS; k++)
      cost += 64 - __builtin_clzll(c->steps[i].operand[k].bits | 1);
  return cost;
}

static void offer_plain(const struct lw_round *round, lw_ref ref, enum filler filler, size_t first,
                        size_t end) {
  struct lw_case *c = lw_case_copy(round->best->c);
  struct lw_variable *variable = &c->variables[ref];
  for (size_t i = first; i < end; i++)
    variable->data[i] = plain_value(variable, filler, i);
  lw_offer(round, c);
}

/* A logical function's operand that holds only 0 and 1 stays so. Other values could meet a second
 * fault, in how the function reads them. */
static bool suits(const struct lw_case *c, lw_ref ref, enum filler filler) {
  bool is_predicate = false;
  for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++)
    is_predicate |= step->operand[0].variable == ref && step->fn >= LW_FN_LOGICAL_AND &&
                    step->fn <= LW_FN_LOGICAL_XOR;
  for (size_t i = 0; i < c->variables[ref].data_count; i++)
    is_predicate &= c->variables[ref].data[i] <= 1;
  return !is_predicate || filler == ONES || filler == ZEROS;
}

void lw_flatten_values(const struct lw_round *round) {
  const struct lw_case *c = round->best->c;
  struct lw_case *counting = lw_case_copy(c);
  for (lw_ref ref = 1; ref < c->variable_count; ref++)
    for (size_t i = 0, count = suits(c, ref, COUNTING) ? c->variables[ref].data_count : 0;
         i < count; i++)
      counting->variables[ref].data[i] = plain_value(&c->variables[ref], COUNTING, i);
  lw_offer(round, counting);
  if (!lw_is_judged(round->best->symptom.kind))
    return; /* each try would cost a process */
  for (lw_ref ref = 1; ref < c->variable_count && !lw_round_is_over(round); ref++)
    for (enum filler plain = 0; c->variables[ref].data_count && plain < FILLERS; plain++)
      if (suits(c, ref, plain))
        offer_plain(round, ref, plain, 0, c->variables[ref].data_count);
}

static void offer_literal(const struct lw_round *round, size_t step, unsigned index,
                          uint64_t bits) {
  struct lw_case *c = lw_case_copy(round->best->c);
  struct lw_operand *operand = &c->steps[step].operand[index];
  *operand = lw_literal(lw_operand_type(c, *operand).scalar, bits);
  lw_offer(round, c);
}

/* A block that no lane enters may not need a test that looks divergent. */
static void offer_uniform_test(const struct lw_round *round, const struct lw_step *test) {
  lw_ref ref = test->operand[0].variable;
  const struct lw_variable *input = &round->best->c->variables[ref];
  bool never = test->op == LW_OP_IF && input->storage == LW_INPUT;
  for (size_t i = 0; i < input->data_count; i++)
    never &= !input->data[i];
  if (!never)
    return;
  struct lw_case *c = lw_case_copy(round->best->c);
  c->variables[ref].storage = LW_UNIFORM;
  c->variables[ref].data_count = lw_data_count(c, &c->variables[ref]);
  lw_offer(round, c);
}

/* Indices become literals and shrink. What a collective works on stays an input, or the compiler
 * might fold the step away. */
void lw_fold_inputs(const struct lw_round *round) {
  const struct lw_case *c = round->best->c;
  for (size_t i = 0; i < c->step_count; i++) {
    offer_uniform_test(round, &c->steps[i]);
    for (unsigned k = 0; k < LW_MAX_OPERANDS; k++) {
      struct lw_operand operand = c->steps[i].operand[k];
      const struct lw_variable *variable = &c->variables[operand.variable];
      char letter = lw_operand_letter(c->steps[i].op, k);
      if (letter != 'u' && letter != 'k' && !(letter == 'T' && c->steps[i].op == LW_OP_SCATTER))
        continue;
      if (variable->data_count)
        offer_literal(round, i, k, variable->data[0]);
      for (uint64_t bits = 1; operand.literal && bits <= LW_MIN(operand.bits / 2, 2); bits++)
        offer_literal(round, i, k, bits);
    }
  }
  for (lw_ref ref = 1; ref < c->variable_count; ref++) {
    if (c->variables[ref].storage != LW_SHARED)
      continue;
    struct lw_case *filled = lw_case_copy(c);
    lw_set_data(&filled->variables[ref], (uint64_t[]){0}, c->variables[ref].data_count > 0);
    lw_offer(round, filled);
  }
}

static void offer_fewer_bits(const struct lw_round *round, lw_ref ref, size_t index) {
  const struct lw_variable *variable = &round->best->c->variables[ref];
  for (unsigned span = lw_bits(variable->type.scalar) / 2; span; span /= 2) {
    for (unsigned low = 0; low < 64 && !lw_round_is_over(round); low += span) {
      uint64_t kept = variable->data[index] & ~(((UINT64_C(1) << span) - 1) << low);
      if (kept == variable->data[index])
        continue;
      struct lw_case *c = lw_case_copy(round->best->c);
      c->variables[ref].data[index] = kept;
      lw_offer(round, c);
    }
  }
}

void lw_shrink_values(const struct lw_round *round) {
  enum { MOST_PARTS = 64 };
  const struct lw_case *c = round->best->c;
  for (lw_ref ref = 1; ref < c->variable_count && !lw_round_is_over(round); ref++) {
    const struct lw_variable *variable = &c->variables[ref];
    enum filler plain = nearest_filler(variable);
    size_t count = variable->data_count;
    for (size_t parts = 2; parts < 2 * count && parts <= MOST_PARTS; parts *= 2)
      for (size_t part = 0; part < parts; part++)
        offer_plain(round, ref, plain, part * count / parts, (part + 1) * count / parts);
    for (size_t i = 0; i < count && count <= MOST_PARTS; i++)
      if (lw_is(variable->type.scalar, LW_INTEGERS) &&
          variable->data[i] != plain_value(variable, plain, i))
        offer_fewer_bits(round, ref, i);
  }
}
