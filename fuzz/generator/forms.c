/* Chooses the next operation, and its form among those that the device has at this point. */
#include "fuzz/generator/builder.h"

#include <stdlib.h>

/* The segments that fit any subgroup that the device may make. */
static unsigned usable_segments(const struct lw_builder *b, const struct lw_variant *variant) {
  unsigned fitting = 2 * LW_MIN(LW_MAX(b->width, 1), LW_MAX_WIDTH) - 1;
  return variant->segments[lw_static_flow(b) == LW_VARYING] & (fitting | LW_UNSEGMENTED);
}

static uint64_t weight_of(const struct lw_builder *b, const struct lw_variant *variant) {
  const struct lw_mix *mix = b->mix;
  const struct lw_form *form = &variant->form;
  if (!usable_segments(b, variant) || (form->scope == LW_SCOPE_GROUP && !lw_whole_group(b)))
    return 0;
  uint64_t weight = form->type.length > 1 ? mix->vectors : LW_USUAL_WEIGHT;
  weight *= mix->scalars[form->type.scalar];
  weight *= mix->fns[form->fn];
  weight *= mix->spellings[form->spelling];
  return weight * mix->scopes[form->scope] * mix->storages[form->storage] / LW_USUAL_WEIGHT;
}

/* Real kernels work in few types, and results of one type chain without conversions. */
static unsigned scalars_in_use(const struct lw_builder *b, enum lw_op op) {
  unsigned set = 0;
  if (lw_ops[op].family == LW_FAMILY_MEMORY)
    for (unsigned i = 0; i < b->now.array_count; i++)
      set |= LW_BIT(b->c->variables[b->now.arrays[i].variable].type.scalar);
  else if (b->now.visible_count)
    set = LW_BIT(b->c->variables[b->now.visible[b->now.visible_count - 1].variable].type.scalar) &
          LW_NUMBERS;
  return set;
}

static bool draw_form(struct lw_builder *b, enum lw_op op, struct lw_form *form) {
  const struct lw_variant *variants = b->repertoire->variants[op];
  size_t count = b->repertoire->variant_count[op];
  unsigned favoured = scalars_in_use(b, op);
  uint64_t *weights = lw_resize(NULL, count, sizeof *weights);
  for (size_t i = 0; i < count; i++) {
    weights[i] = weight_of(b, &variants[i]);
    if (lw_is(variants[i].form.type.scalar, favoured))
      weights[i] *= lw_ops[op].family == LW_FAMILY_MEMORY ? 16 : 4;
  }
  size_t chosen = lw_weighted(b->random, weights, count);
  free(weights);
  if (chosen == count)
    return false;
  *form = variants[chosen].form;
  unsigned segments = usable_segments(b, &variants[chosen]);
  if (!(segments & LW_UNSEGMENTED) || lw_chance(b->random, 35))
    form->segment = lw_some_bit(b->random, segments & ~LW_UNSEGMENTED);
  return true;
}

void lw_add_operation(struct lw_builder *b, unsigned quota) {
  (void)quota;
  struct lw_form form;
  enum lw_op op = lw_weighted(b->random, b->mix->ops, LW_OPS);
  if (!lw_require(b, op < LW_OPS && draw_form(b, op, &form)))
    return;
  switch (lw_ops[op].family) {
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
