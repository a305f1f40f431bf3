/* Operations within one lane. They run in every lane, active or not: that is cheaper than a mask.
 */
#include "sim/execute.h"
#include "sim/real.h"

/* What an integer operation needs to know of its types. */
struct widths {
  uint64_t sign;  /* the operand's top bit if it is signed */
  uint64_t count; /* its bits, less 1 */
  uint64_t ones;  /* of the result */
};

LW_INLINE uint64_t compute(enum lw_op op, struct widths widths, uint64_t a, uint64_t b) {
  uint64_t sign = widths.sign;
  switch (op) {
  case LW_OP_CONVERT:
    return (a ^ sign) - sign;
  case LW_OP_ADD:
    return a + b;
  case LW_OP_SUB:
    return a - b;
  case LW_OP_MUL:
    return a * b;
  case LW_OP_MIN:
    return lw_combine(LW_FN_MIN, sign, a, b);
  case LW_OP_MAX:
    return lw_combine(LW_FN_MAX, sign, a, b);
  case LW_OP_AND:
    return a & b;
  case LW_OP_OR:
    return a | b;
  case LW_OP_XOR:
    return a ^ b;
  case LW_OP_NOT:
    return ~a;
  case LW_OP_SHL:
    return a << (b & widths.count);
  case LW_OP_SHR:
    return ((a ^ sign) >> (b & widths.count)) - (sign >> (b & widths.count));
  case LW_OP_EQ:
    return a == b;
  case LW_OP_NE:
    return a != b;
  case LW_OP_LT:
    return (a ^ sign) < (b ^ sign);
  case LW_OP_LE:
    return (a ^ sign) <= (b ^ sign);
  case LW_OP_GT:
    return (a ^ sign) > (b ^ sign);
  default:
    return (a ^ sign) >= (b ^ sign);
  }
}

LW_INLINE void compute_all(const struct lw_moment *moment, enum lw_op op, struct widths widths) {
  struct lw_value a = moment->operand[0];
  struct lw_value b = moment->operand[1];
  struct lw_value result = moment->result;
  unsigned lanes = moment->machine->lanes;
  unsigned rows = moment->step->op == LW_OP_CONVERT ? 1 : lw_rows(moment->step->type);
  for (unsigned row = 0; row < rows; row++) {
    for (unsigned item = 0; item < lanes; item++) {
      const uint64_t *x = lw_at(&a, row, item);
      const uint64_t *y = lw_at(&b, row, item);
      uint64_t *to = lw_at(&result, row, item);
      LW_EACH_TRIAL(t)
        to[t] = compute(op, widths, x[t], y[t]) & widths.ones;
    }
  }
}

/* An absent second operand reads as zero, so converting to bool is `ne`. */
LW_VECTORISED static void compute_integers(const struct lw_moment *moment, enum lw_scalar to) {
  enum lw_scalar from = moment->step->type.scalar;
  struct widths widths = {lw_sign_bit(from), lw_bits(from) - 1, lw_all_ones(to)};
  enum lw_op op = moment->step->op;
  switch (op == LW_OP_CONVERT && to == LW_BOOL ? LW_OP_NE : op) {
#define SPECIALISE(id)                                                                             \
  case LW_OP_##id:                                                                                 \
    compute_all(moment, LW_OP_##id, widths);                                                       \
    break;
    /* clang-format off */
  SPECIALISE(CONVERT) SPECIALISE(ADD) SPECIALISE(SUB) SPECIALISE(MUL) SPECIALISE(MIN) SPECIALISE(MAX)
  SPECIALISE(AND) SPECIALISE(OR) SPECIALISE(XOR) SPECIALISE(NOT) SPECIALISE(SHL) SPECIALISE(SHR)
  SPECIALISE(EQ) SPECIALISE(NE) SPECIALISE(LT) SPECIALISE(LE) SPECIALISE(GT)
        /* clang-format on */
        default : compute_all(moment, LW_OP_GE, widths);
  }
}

/* For numbers below 2^32, in doubles, since no instruction set divides vectors of integers.
 * Adding 2^52 turns a whole number into the low bits of a double, and rounds any other to one. */
LW_INLINE uint64_t narrow_quotient(uint64_t a, uint64_t b) {
  const uint64_t offset = UINT64_C(0x433) << 52;
  double dividend = lw_real(LW_F64, offset | a) - 0x1p52;
  double divisor = lw_real(LW_F64, offset | b) - 0x1p52;
  union {
    double real;
    uint64_t bits;
  } nearest = {dividend / divisor + 0x1p52};
  uint64_t quotient = nearest.bits & UINT32_MAX;
  return quotient - ((int64_t)(quotient * b) > (int64_t)a);
}

LW_VECTORISED static void divide(const struct lw_moment *moment) {
  bool remainder = moment->step->op == LW_OP_REM;
  lw_require_known(moment, &moment->operand[1], moment->active, "a divisor");
  for (unsigned item = 0; item < moment->machine->lanes; item++) {
    const uint64_t *a = lw_at(&moment->operand[0], 0, item);
    const uint64_t *b = lw_at(&moment->operand[1], 0, item);
    uint64_t *to = lw_at(&moment->result, 0, item);
    lw_trials divisible = lw_nonzero(b);
    if (moment->active[item] & ~divisible)
      lw_complain_of(moment, LW_HAZARD_OPERAND, item, "the divisor is zero");
    if (moment->step->type.scalar == LW_U64) {
      LW_EACH_IN(t, divisible)
        to[t] = a[t] / b[t];
    } else {
      LW_EACH_TRIAL(t)
        to[t] = narrow_quotient(a[t] & UINT32_MAX, b[t] & UINT32_MAX);
    }
    if (remainder) {
      LW_EACH_TRIAL(t)
        to[t] = a[t] - to[t] * b[t];
    }
  }
}

LW_VECTORISED static void select_rows(const struct lw_moment *moment) {
  const struct lw_value *operand = moment->operand;
  for (unsigned item = 0; item < moment->machine->lanes; item++) {
    const uint64_t *condition = lw_at(&operand[0], 0, item);
    for (unsigned row = 0; row < lw_rows(moment->step->type); row++) {
      const uint64_t *yes = lw_at(&operand[1], row, item);
      const uint64_t *no = lw_at(&operand[2], row, item);
      uint64_t *to = lw_at(&moment->result, row, item);
      LW_EACH_TRIAL(t)
        to[t] = no[t] ^ ((yes[t] ^ no[t]) & -condition[t]);
    }
    lw_trials truth = lw_nonzero(condition);
    moment->result.known[item] = operand[0].known[item] & ((truth & operand[1].known[item]) |
                                                           (~truth & operand[2].known[item]));
  }
}

LW_VECTORISED static void copy_row(const struct lw_moment *moment, unsigned to_row,
                                   const struct lw_value *from, unsigned from_row) {
  for (unsigned item = 0; item < moment->machine->lanes; item++) {
    const uint64_t *source = lw_at(from, from_row, item);
    uint64_t *to = lw_at(&moment->result, to_row, item);
    LW_EACH_TRIAL(t)
      to[t] = source[t];
  }
}

static void rearrange_rows(const struct lw_moment *moment, unsigned rows) {
  enum lw_op op = moment->step->op;
  unsigned component = moment->step->operand[1].bits;
  for (unsigned row = 0; row < rows; row++) {
    if (op == LW_OP_INSERT && row == component)
      copy_row(moment, row, &moment->operand[2], 0);
    else
      copy_row(moment, row, &moment->operand[0],
               op == LW_OP_EXTRACT ? component
               : op == LW_OP_SPLAT ? 0
                                   : row);
  }
}

/* The rules of the operand's type and the result's, where those are floats. */
struct reals {
  struct lw_arithmetic from;
  struct lw_arithmetic to;
  bool keeps_nan_bits;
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

/* False, here and below, if the result is unspecified. */
static bool convert_real(const struct reals *reals, enum lw_scalar from, enum lw_scalar to,
                         uint64_t a, uint64_t *bits) {
  long double value = lw_is(from, LW_FLOATS)   ? (long double)lw_real(from, a)
                      : lw_is(from, LW_SIGNED) ? (long double)lw_extend(from, a)
                                               : (long double)a;
  if (to == LW_BOOL) {
    *bits = value != 0;
    return true;
  }
  if (!lw_is(to, LW_FLOATS))
    return real_to_integer((double)value, to, bits);
  /* An integer that a double cannot hold overflows f16, so only f32 could be rounded twice. */
  *bits = lw_real_bits(to, to == LW_F32 ? (float)value : (double)value);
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
  default:
    return a >= b;
  }
}

static bool compute_real(const struct reals *reals, const struct lw_step *step, uint64_t a,
                         uint64_t b, uint64_t *bits) {
  enum lw_scalar from = step->type.scalar;
  if (step->op == LW_OP_BITCAST) {
    *bits = a;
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
  struct lw_choice choice;
  enum lw_fn fn = step->op == LW_OP_ADD ? LW_FN_ADD : step->op == LW_OP_SUB ? LW_FN_SUB : LW_FN_MUL;
  *bits = lw_combine_reals(&reals->from, fn, a, b, &choice);
  return choice.state == LW_EXACT;
}

static void compute_reals(const struct lw_moment *moment, enum lw_scalar to) {
  const struct lw_dialect *dialect = moment->machine->dialect;
  enum lw_scalar from = moment->step->type.scalar;
  struct reals reals = {lw_arithmetic_of(dialect, lw_is(from, LW_FLOATS) ? from : to, false),
                        lw_arithmetic_of(dialect, lw_is(to, LW_FLOATS) ? to : from, false),
                        dialect->keeps_nan_bits};
  for (unsigned item = 0; item < moment->machine->lanes; item++) {
    const uint64_t *a = lw_at(&moment->operand[0], 0, item);
    const uint64_t *b = lw_at(&moment->operand[1], 0, item);
    uint64_t *bits = lw_at(&moment->result, 0, item);
    LW_EACH_IN(t, moment->active[item] & moment->result.known[item])
      if (!compute_real(&reals, moment->step, a[t], b[t], &bits[t]))
        moment->result.known[item] &= ~LW_BIT(t);
  }
}

static void combine_known(lw_trials *known, const lw_trials *a, const lw_trials *b,
                          const lw_trials *c, size_t lanes) {
#pragma omp simd
  for (size_t item = 0; item < lanes; item++)
    known[item] = a[item] & b[item] & c[item];
}

void lw_execute_arithmetic(struct lw_moment *moment) {
  const struct lw_step *step = moment->step;
  const struct lw_value *operand = moment->operand;
  struct lw_type to = moment->machine->c->variables[step->result].type;
  bool real = lw_is(step->type.scalar, LW_FLOATS) || lw_is(to.scalar, LW_FLOATS);
  combine_known(moment->result.known, operand[0].known, operand[1].known, operand[2].known,
                moment->machine->lanes);

  if (step->op == LW_OP_SELECT)
    select_rows(moment);
  else if (step->op == LW_OP_DIV || step->op == LW_OP_REM)
    divide(moment);
  else if (step->op == LW_OP_COPY || to.length > 1 || step->op == LW_OP_EXTRACT ||
           (step->op == LW_OP_BITCAST && !lw_is(step->type.scalar, LW_FLOATS)))
    rearrange_rows(moment, lw_rows(to));
  else if (real)
    compute_reals(moment, to.scalar);
  else
    compute_integers(moment, to.scalar);
  if (step->op == LW_OP_CONVERT && to.scalar == LW_MASK)
    copy_row(moment, 1, &operand[1], 0);
  if (step->op == LW_OP_CONVERT && step->type.scalar == LW_MASK &&
      moment->machine->dialect->junk_high_bits &&
      moment->machine->mapping.width < lw_bits(to.scalar))
    memset(moment->result.known, 0, moment->machine->lanes * sizeof(lw_trials));
}
