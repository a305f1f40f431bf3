/* Float arithmetic in all its cases, one trial at a time. */
#include "sim/case/real.h"
#include "sim/machine/execute.h"

/* The rules of the operand's type and the result's, where those are floats. */
struct reals {
  struct lw_arithmetic from;
  struct lw_arithmetic to;
  bool keeps_nan_bits;
  bool loose;
};

static bool real_to_integer(double value, enum lw_scalar to, uint64_t *bits) {
  double whole = trunc(value);
  double half = (double)lw_top_bit(to);
  bool fits =
      lw_is(to, LW_SIGNED) ? whole >= -half && whole < half : whole >= 0 && whole < 2 * half;
  if (fits)
    *bits = (whole < 0 ? (uint64_t)(int64_t)whole : (uint64_t)whole) & lw_all_ones(to);
  return fits;
}

/* Of the two doubles around an inexact value, the odd one rounds to a narrower type just as the
 * value does. The nearest one may be a tie that the value is not. */
static double round_to_odd(long double value) {
  double nearest = (double)value;
  bool stays = nearest == value || lw_real_bits(LW_F64, nearest) & 1;
  return stays ? nearest : nextafter(nearest, value > nearest ? INFINITY : -INFINITY);
}

/* False, here and below, if the result is unspecified. */
static bool convert_real(const struct reals *reals, enum lw_scalar from, enum lw_scalar to,
                         uint64_t a, uint64_t *bits) {
  if (!lw_is(to, LW_FLOATS | LW_BOOLS))
    return real_to_integer(lw_real(from, a), to, bits);
  long double value = lw_is(from, LW_FLOATS)   ? (long double)lw_real(from, a)
                      : lw_is(from, LW_SIGNED) ? (long double)lw_extend(from, a)
                                               : (long double)a;
  if (to == LW_BOOL) {
    *bits = value != 0;
    return true;
  }
  *bits = lw_real_bits(to, to == LW_F64 ? (double)value : round_to_odd(value));
  bool tiny = value != 0 && fabsl(value) < reals->to.least_normal;
  return !isnan(value) && lw_is_dependable(&reals->to, *bits) && !(tiny && reals->to.flushes) &&
         !(reals->to.finite_math && value == 0 && lw_is(from, LW_FLOATS) && a) &&
         (reals->to.nearest_even || lw_real(to, *bits) == value);
}

static bool compare_reals(enum lw_op op, double a, double b) {
  switch (op) {
  case LW_OP_EQ:
    return a == b;
  case LW_OP_NE:
    return a != b;
  case LW_OP_LT:
    return a < b;
  case LW_OP_LE:
    return a <= b;
  case LW_OP_GT:
    return a > b;
  case LW_OP_GE:
    return a >= b;
  default:
    LW_UNKNOWN_OP(op);
  }
}

/* Positive zero is taken to stay as it is. */
static bool survives_loose_moves(enum lw_scalar scalar, uint64_t bits) {
  uint64_t magnitude = lw_magnitude(scalar, bits);
  return !bits || (magnitude >= lw_least_normal(scalar) && magnitude < lw_infinity(scalar));
}

static bool compute_real(const struct reals *reals, const struct lw_step *step, uint64_t a,
                         uint64_t b, uint64_t *bits) {
  enum lw_scalar from = step->type.scalar;
  if (step->op == LW_OP_BITCAST) {
    *bits = a;
    if (reals->loose)
      return survives_loose_moves(from, a);
    return reals->keeps_nan_bits || !lw_is_nan(from, a);
  }
  if (lw_is(from, LW_FLOATS) &&
      !(lw_is_dependable(&reals->from, a) && lw_is_dependable(&reals->from, b)))
    return false;
  if (step->op == LW_OP_CONVERT)
    return convert_real(reals, from, step->wanted.scalar, a, bits);
  if (lw_ops[step->op].result == 'b') {
    *bits = compare_reals(step->op, lw_real(from, a), lw_real(from, b));
    return true;
  }
  LW_HANDLES(step->op, LW_ON(ADD) | LW_ON(SUB) | LW_ON(MUL));
  struct lw_choice choice;
  enum lw_fn fn = step->op == LW_OP_ADD ? LW_FN_ADD : step->op == LW_OP_SUB ? LW_FN_SUB : LW_FN_MUL;
  *bits = lw_combine_reals(&reals->from, fn, a, b, &choice);
  return choice.state == LW_EXACT;
}

void lw_compute_reals(const struct lw_instance *instance, enum lw_scalar to,
                      const lw_trials *wanted) {
  const struct lw_dialect *dialect = instance->machine->dialect;
  enum lw_scalar from = instance->step->type.scalar;
  struct reals reals = {lw_arithmetic_of(dialect, lw_is(from, LW_FLOATS) ? from : to),
                        lw_arithmetic_of(dialect, lw_is(to, LW_FLOATS) ? to : from),
                        dialect->keeps_nan_bits, dialect->loose_floats};
  for (unsigned item = 0; item < instance->machine->lanes; item++) {
    LW_EACH_IN(t, wanted[item] & instance->result.known[item]) {
      for (unsigned row = 0; row < instance->step->type.length; row++) {
        uint64_t bits = 0;
        if (compute_real(&reals, instance->step, lw_get(&instance->operand[0], row, item, t),
                         lw_get(&instance->operand[1], row, item, t), &bits))
          lw_set(&instance->result, row, item, t, bits);
        else
          instance->result.known[item] &= ~LW_BIT(t);
      }
    }
  }
}
