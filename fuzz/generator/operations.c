/* Chooses the next operation, and its form among those that the device has at this point. */
#include "fuzz/generator/builder.h"

#include <math.h>
#include <stdlib.h>

/* The segments that fit any subgroup that the device may make. */
static unsigned usable_segments(const struct lw_builder *b, const struct lw_variant *variant) {
  unsigned fitting = 2 * LW_MIN(LW_MAX(b->width, 1), LW_MAX_WIDTH) - 1;
  return variant->segments[lw_static_flow(b) == LW_VARYING] & (fitting | LW_UNSEGMENTED);
}

static unsigned usable_scopes(const struct lw_builder *b, enum lw_op op) {
  struct lw_form form = {op, .scope = LW_SCOPE_SUBGROUP,
                         .divergent = lw_static_flow(b) == LW_VARYING};
  return LW_BIT(LW_SCOPE_NONE) | lw_mix_has(b->mix, form) << LW_SCOPE_SUBGROUP |
         lw_whole_group(b) << LW_SCOPE_GROUP;
}

/* Vectors are many, so most share a small weight. Those that have instructions of their own do not:
 * packed pairs, and the operands of atomics. */
static double weight_of_length(const struct lw_mix *mix, const struct lw_form *form) {
  unsigned length = form->type.length;
  if (length == 1)
    return LW_USUAL_WEIGHT;
  bool packed = length == 2 && lw_bits(form->type.scalar) == 16;
  return (packed || form->op == LW_OP_ATOMIC ? 16.0 : 1.0) * mix->vectors / length;
}

static struct lw_situation situation_of(const struct lw_builder *b) {
  return (struct lw_situation){b->expected_width, b->shape_class, !lw_whole_subgroup(b)};
}

static uint64_t weight_of(const struct lw_builder *b, const struct lw_variant *variant,
                          unsigned scopes) {
  const struct lw_mix *mix = b->mix;
  const struct lw_form *form = &variant->form;
  int64_t weight = (int64_t)mix->scalars[form->type.scalar] * mix->fns[form->fn] *
                   mix->spellings[form->spelling] * mix->scopes[form->scope] *
                   mix->storages[form->storage];
  if (!weight || !usable_segments(b, variant) || !(scopes & LW_BIT(form->scope)))
    return 0;
  /* Floats have half as many functions as integers, but are what a GPU's kernels mostly fold. */
  bool folds_floats =
      lw_ops[form->op].family == LW_FAMILY_FOLD && lw_is(form->type.scalar, LW_FLOATS);
  weight *= folds_floats && b->table->device.gpu ? 2 : 1;
  return ceil(weight * weight_of_length(mix, form) *
              lw_steering_factor(b->table, form, situation_of(b)) / (1 << 16));
}

/* Real kernels work in few types, and results of one type chain without conversions. */
static unsigned scalars_in_use(const struct lw_builder *b, enum lw_op op) {
  bool in_arrays = lw_ops[op].family == LW_FAMILY_MEMORY && b->now.array_count;
  unsigned set = 0;
  for (lw_ref ref = 1; ref < b->c->variable_count; ref++) {
    const struct lw_variable *variable = &b->c->variables[ref];
    if (in_arrays ? lw_is_array(variable)
                  : variable->storage == LW_INPUT && b->facts[ref].distribution.kind != LW_BELOW &&
                        variable->type.scalar != LW_BOOL)
      set |= LW_BIT(variable->type.scalar);
  }
  return set;
}

static struct lw_form with_segment(struct lw_builder *b, const struct lw_variant *variant) {
  struct lw_form form = variant->form;
  unsigned segments = usable_segments(b, variant);
  if (segments > 1 && lw_chance(b->random, 90))
    segments &= ~1U;
  bool has_built_in = form.op == LW_OP_ROTATE; /* others are mostly composed over segments */
  if (!(segments & LW_UNSEGMENTED) ||
      lw_chance(b->random, has_built_in ? 35 : b->mix->odds.segmented))
    form.segment = lw_some_bit(b->random, segments & ~LW_UNSEGMENTED);
  return form;
}

/* `types` is a set as in the table of operations, and `scopes` has a bit for each. */
static bool draw_form(struct lw_builder *b, enum lw_op op, unsigned types, unsigned scopes,
                      struct lw_form *form) {
  const struct lw_variant *variants = b->table->variants[op];
  size_t count = b->table->variant_count[op];
  unsigned favoured = scalars_in_use(b, op);
  bool needs_subgroups = lw_has(op, LW_SUBGROUP) && !(scopes & LW_BIT(LW_SCOPE_SUBGROUP));
  if (needs_subgroups && !(lw_has(op, LW_GROUP) && (scopes & LW_BIT(LW_SCOPE_GROUP))))
    return false;
  uint64_t *weights = lw_resize(NULL, count, sizeof *weights);
  for (size_t i = 0; i < count; i++) {
    weights[i] = lw_type_in(variants[i].form.type, types) ? weight_of(b, &variants[i], scopes) : 0;
    if (lw_is(variants[i].form.type.scalar, favoured))
      weights[i] *= lw_ops[op].family == LW_FAMILY_MEMORY ? 24 : 8;
  }
  size_t chosen = lw_weighted(b->random, weights, count);
  free(weights);
  if (chosen < count)
    *form = with_segment(b, &variants[chosen]);
  return chosen < count;
}

bool lw_draw_form(struct lw_builder *b, enum lw_op op, unsigned scalars, struct lw_form *form) {
  return b->mix->ops[op] &&
         draw_form(b, op, scalars, usable_scopes(b, op) & ~LW_BIT(LW_SCOPE_GROUP), form);
}

static bool draw_operation(struct lw_builder *b, struct lw_form *form) {
  uint64_t weights[LW_OPS] = {0};
  for (enum lw_op op = 0; op < LW_OPS; op++)
    if (b->mix->ops[op])
      weights[op] = ceil(b->mix->ops[op] * lw_op_steering_factor(b->table, op, situation_of(b)));
  if (!b->width) /* then a cluster can only be one lane */
    weights[LW_OP_CLUSTERED_REDUCE] = (weights[LW_OP_CLUSTERED_REDUCE] + 7) / 8;
  for (enum lw_op op; (op = lw_weighted(b->random, weights, LW_OPS)) < LW_OPS; weights[op] = 0)
    if (draw_form(b, op, LW_ANY_TYPE, usable_scopes(b, op), form))
      return true;
  return false;
}

/* The parts of a form, from the one that matters least. */
enum form_part { SPELLING, LENGTH, STORAGE, FN, SCALAR, SCOPE, SEGMENT, OP, PARTS };

static unsigned differences(const struct lw_form *a, const struct lw_form *b) {
  return (a->spelling != b->spelling) << SPELLING | (a->type.length != b->type.length) << LENGTH |
         (a->storage != b->storage) << STORAGE | (a->fn != b->fn) << FN |
         (a->type.scalar != b->type.scalar) << SCALAR | (a->scope != b->scope) << SCOPE |
         (a->op != b->op) << OP;
}

bool lw_draw_form_like(struct lw_builder *b, bool changed, struct lw_form *form) {
  unsigned part = lw_below(b->random, PARTS + 2); /* most often the operation */
  unsigned wanted = changed ? LW_BIT(LW_MIN(part, OP)) : 0;
  const struct lw_variant *nearest = NULL;
  unsigned least = LW_BIT(PARTS), ties = 0;
  for (enum lw_op op = 0; op < LW_OPS; op++) {
    if (lw_ops[op].family != lw_ops[form->op].family || !b->mix->ops[op])
      continue;
    unsigned scopes = usable_scopes(b, op);
    for (size_t i = 0; i < b->table->variant_count[op]; i++) {
      const struct lw_variant *variant = &b->table->variants[op][i];
      unsigned distance = differences(&variant->form, form) ^ wanted;
      if (distance > least || !weight_of(b, variant, scopes))
        continue;
      ties = distance < least ? 1 : ties + 1;
      least = distance;
      nearest = lw_below(b->random, ties) ? nearest : variant;
    }
  }
  if (!nearest)
    return false;
  unsigned segment = form->segment;
  *form = with_segment(b, nearest);
  if (wanted != LW_BIT(SEGMENT) &&
      usable_segments(b, nearest) & (segment ? segment : LW_UNSEGMENTED))
    form->segment = segment;
  return true;
}

static bool take_assigned(struct lw_builder *b, struct lw_form *form) {
  const struct lw_assigned_form *assigned = lw_take_assigned(b);
  if (!assigned || !usable_segments(b, assigned->variant))
    return false;
  unsigned segments = usable_segments(b, assigned->variant) & assigned->segments;
  *form = with_segment(b, assigned->variant);
  if (segments && !(segments & (form->segment ? form->segment : LW_UNSEGMENTED)))
    form->segment = lw_some_bit(b->random, segments) & ~LW_UNSEGMENTED;
  return true;
}

void lw_add_form(struct lw_builder *b, struct lw_form form) {
  switch (lw_ops[form.op].family) {
  case LW_FAMILY_MOVE:
    lw_add_move(b, form);
    break;
  case LW_FAMILY_MEMORY:
    lw_add_access(b, form);
    break;
  case LW_FAMILY_TILE:
    lw_add_tile(b, form);
    break;
  default:
    lw_add_collective(b, form);
  }
}

void lw_add_operation(struct lw_builder *b, unsigned quota) {
  (void)quota;
  struct lw_form form = {0};
  if (lw_require(b, (b->mix->coverage ? take_assigned : draw_operation)(b, &form)))
    lw_add_form(b, form);
}

struct lw_operand lw_apply(struct lw_builder *b, struct lw_form form, struct lw_operand value) {
  b->now.given = value;
  b->now.result = (struct lw_operand){0};
  lw_add_form(b, form);
  if (!lw_require(b, lw_present(b->now.result)))
    return lw_literal(form.type.scalar, 0);
  lw_remember(b, b->now.result)->pending = false;
  return b->now.result;
}
