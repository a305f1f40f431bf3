/* The common cases that f32 can compute, in which nothing rounds and all dialects agree. reals.c
 * and fold.c in sim/machine/ do the rest. */
#include "sim/case/real.h"
#include "sim/machine/vector/interpreter.h"

typedef float singles __attribute__((vector_size(sizeof(lw_native))));
typedef int32_t integers __attribute__((vector_size(sizeof(lw_native))));

#define SINGLES(a, symbol, b) LW_BY_PART((singles)(a).part[p] symbol(singles)(b).part[p])

/* What shows that a fold of singles is exact in every order; compare sim/rules/terms.c. */
struct exactness {
  lw_vector grain; /* sum: the least bit set in any term. Product: that of the odd significands. */
  lw_vector large; /* sum: that of the magnitudes. Product: that of those above 1. */
  lw_vector small; /* product: that of those below 1 */
  lw_vector special; /* not 0 once there is an infinity, a NaN, a tiny term or a doubtful zero */
};

/* The weight of the lowest bit set in a normal magnitude. */
LW_INLINE lw_vector lowest_bit(lw_vector magnitude) {
  lw_vector rest = lw_and(magnitude, lw_sub(magnitude, lw_splat(1)));
  return lw_if_below(lw_field(magnitude, 0, 23), lw_splat(1), magnitude,
                     SINGLES(magnitude, -, rest));
}

LW_INLINE lw_vector single(double value) { return lw_splat(lw_real_bits(LW_F32, value)); }

/* The total with one more term. A term that spoils its trial counts as 0, since subnormals are
 * slow. */
LW_INLINE lw_vector add_single(enum lw_fn fn, struct exactness *exactness, lw_vector total,
                               lw_vector term) {
  lw_vector magnitude = lw_field(term, 0, 31);
  lw_vector normal = lw_ones_if_below(lw_sub(magnitude, single(0x1p-100)),
                                      lw_sub(single(INFINITY), single(0x1p-100)));
  lw_vector zero = fn == LW_FN_MUL ? lw_splat(0) : lw_ones_if_equal(term, lw_splat(0));
  exactness->special =
      lw_or(exactness->special, lw_ones_if_equal(lw_or(normal, zero), lw_splat(0)));
  magnitude = lw_and(magnitude, normal);
  term = lw_and(term, normal);
  if (fn == LW_FN_ADD) {
    exactness->grain = lw_min(exactness->grain, lw_or(lowest_bit(magnitude), zero));
    exactness->large = SINGLES(exactness->large, +, magnitude);
    return SINGLES(total, +, term);
  }
  if (fn == LW_FN_MUL) {
    lw_vector least = lowest_bit(magnitude);
    lw_vector odd = SINGLES(magnitude, /, least);
    lw_vector above = lw_if_below(magnitude, single(1), single(1), magnitude);
    lw_vector below = lw_min(magnitude, single(1));
    exactness->grain = SINGLES(exactness->grain, *, odd);
    exactness->large = SINGLES(exactness->large, *, above);
    exactness->small = SINGLES(exactness->small, *, below);
    return SINGLES(total, *, term);
  }
  lw_vector beats = fn == LW_FN_MIN ? SINGLES(term, <, total) : SINGLES(term, >, total);
  return lw_xor(total, lw_and(lw_xor(total, term), beats));
}

LW_INLINE lw_trials fold_singles(const struct lw_instance *instance, struct lw_team team,
                                 enum lw_fn fn) {
  const struct lw_value from = instance->operand[0];
  const struct lw_value result = instance->result;
  enum lw_op op = instance->step->op;
  lw_vector total = lw_splat(lw_identity(fn, LW_F32));
  lw_vector neutral = single(fn == LW_FN_MUL);
  struct exactness exactness = {single(fn == LW_FN_MUL ? 1 : 0x1p100), neutral, single(1),
                                lw_splat(0)};
  const struct lw_dialect *dialect = instance->machine->dialect;
  bool either_zero =
      dialect->finite_math && (fn == LW_FN_ADD || dialect->nan_rule == LW_NAN_UNSPECIFIED);
  lw_trials exact = LW_ALL_TRIALS;
  for (unsigned lane = 0; lane < team.count; lane++) {
    size_t item = team.item[lane];
    lw_trials active = instance->active[item];
    lw_vector before = total;
    lw_vector term = lw_pick(active, lw_read(lw_at(&from, 0, item)), neutral);
    total = lw_pick(active, add_single(fn, &exactness, total, term), total);
    lw_write(lw_at(&result, 0, item), op == LW_OP_SCAN_EXCLUSIVE ? before : total);
    result.known[item] = LW_ALL_TRIALS;
    exact &= from.known[item] | ~active;
    if (either_zero)
      exact &= lw_nonzero(total) | ~active;
  }
  for (unsigned lane = 0; (op == LW_OP_REDUCE || op == LW_OP_CLUSTERED_REDUCE) && lane < team.count;
       lane++)
    lw_write(lw_at(&result, 0, team.item[lane]), total);
  lw_vector whole = single(0x1p24);
  if (fn == LW_FN_ADD)
    exact &= lw_less(exactness.large, SINGLES(exactness.grain, *, whole));
  if (fn == LW_FN_MUL)
    exact &= lw_less(exactness.grain, whole) & lw_less(exactness.large, single(0x1p100)) &
             lw_less(single(0x1p-100), exactness.small);
  return exact & ~lw_nonzero(exactness.special);
}

lw_trials lw_fold_singles(const struct lw_instance *instance, struct lw_team team) {
  if (instance->step->type.scalar != LW_F32)
    return 0;
  switch (instance->step->fn) {
  case LW_FN_ADD:
    return fold_singles(instance, team, LW_FN_ADD);
  case LW_FN_MUL:
    return fold_singles(instance, team, LW_FN_MUL);
  case LW_FN_MIN:
    return fold_singles(instance, team, LW_FN_MIN);
  case LW_FN_MAX:
    return fold_singles(instance, team, LW_FN_MAX);
  default:
    LW_UNKNOWN_FN(instance->step->fn);
  }
}

/* Singles that are whole numbers, and not negative, in a float type that holds them exactly. */
LW_INLINE lw_numbers recode(lw_vector whole, enum lw_scalar to) {
  unsigned own = lw_scalars[LW_F32].mantissa, high = lw_scalars[to].mantissa % 32;
  lw_vector nonzero = lw_ones_if_below(lw_splat(0), whole);
  lw_vector bias = lw_splat((uint32_t)(lw_exponent_bias(to) - lw_exponent_bias(LW_F32)) << high);
  lw_vector word = lw_and(lw_add(lw_shr(whole, lw_splat(own - high)), bias), nonzero);
  return lw_is_wide(to) ? (lw_numbers){lw_shl(whole, lw_splat(32 - (own - high))), word}
                        : lw_widen(word);
}

/* Those that are small, and not negative. */
static void convert_integers(const struct lw_instance *instance, lw_trials *left) {
  const struct lw_value from = instance->operand[0];
  const struct lw_value result = instance->result;
  enum lw_scalar to = instance->step->wanted.scalar;
  uint64_t exact = UINT64_C(1) << LW_MIN(lw_precision(to), lw_precision(LW_F32));
  lw_vector limit = lw_splat(LW_MIN(lw_sign_bit(instance->step->type.scalar) - 1, exact));
  for (size_t item = 0, lanes = instance->machine->lanes; item < lanes; item++) {
    lw_numbers a = lw_read_row(true, &from, 0, item);
    lw_trials easy = lw_less(a.low, limit) & ~lw_nonzero(a.high);
    lw_vector small = lw_pick(easy, a.low, lw_splat(0));
    lw_write_row(true, &result, 0, item,
                 recode(LW_BY_PART(__builtin_convertvector((integers)small.part[p], singles)), to));
    left[item] &= ~easy;
  }
}

/* Those that are zero, or normal and in range. */
static void convert_to_integers(const struct lw_instance *instance, lw_trials *left) {
  const struct lw_value from = instance->operand[0];
  const struct lw_value result = instance->result;
  for (size_t item = 0, lanes = instance->machine->lanes; item < lanes; item++) {
    lw_vector a = lw_read(lw_at(&from, 0, item));
    lw_vector magnitude = lw_field(a, 0, 31);
    lw_trials easy = lw_less(magnitude, single(0x1p31)) &
                     ~(lw_nonzero(magnitude) & lw_less(magnitude, single(0x1p-126)));
    a = lw_pick(easy, a, lw_splat(0));
    lw_write(lw_at(&result, 0, item),
             LW_BY_PART(__builtin_convertvector((singles)a.part[p], integers)));
    left[item] &= ~easy;
  }
}

void lw_convert_singles(const struct lw_instance *instance, lw_trials *left) {
  const struct lw_step *step = instance->step;
  if (step->op != LW_OP_CONVERT)
    return;
  if (lw_is(step->type.scalar, LW_INTEGERS | LW_BOOLS))
    convert_integers(instance, left);
  else if (step->type.scalar == LW_F32 && step->wanted.scalar == LW_I32)
    convert_to_integers(instance, left);
}
