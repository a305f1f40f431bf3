/* Operands in each of their forms: a literal, a uniform, an input, or a chain from earlier results.
 */
#include "fuzz/generator/builder.h"

#include "sim/case/real.h"

enum {
  /* An input costs as much to compile as a collective. Past either of these limits, a case reuses
   * the inputs that it has wherever it can. */
  INPUTS = 7,
  INPUT_BYTES = 32,

  SMALL = 7, /* the low bits of an integer that become a float */
};

static bool has_enough_inputs(const struct lw_builder *b) {
  return b->now.inputs >= INPUTS || b->now.input_bytes >= INPUT_BYTES;
}

/* Whether an existing input can stand in for a new one. Its limit may be somewhat smaller. */
static bool can_reuse(struct lw_distribution had, struct lw_distribution wanted) {
  return had.kind == wanted.kind && had.limit <= wanted.limit &&
         (had.limit >= wanted.limit / 2 || had.kind == LW_HALVES) &&
         (had.limit > 1 || had.limit == wanted.limit);
}

lw_ref lw_new_input(struct lw_builder *b, enum lw_storage storage, struct lw_type type,
                    struct lw_distribution distribution) {
  struct lw_facts facts = {.spread = storage == LW_INPUT ? LW_VARYING : LW_SAME_IN_GROUP,
                           .halves = distribution.kind == LW_HALVES ? distribution.limit : 0,
                           .distribution = distribution};
  if (lw_is(type.scalar, LW_FLOATS) && !facts.halves)
    facts.defined = LW_USUALLY_DEFINED;
  b->now.inputs++;
  if (storage == LW_INPUT)
    b->now.input_bytes += lw_rows(type) * lw_bytes(type.scalar);
  struct lw_variable variable = {.storage = storage, .type = type};
  variable.name[0] = storage == LW_INPUT ? 'x' : 'k';
  return lw_new_variable(b, variable, facts);
}

struct lw_operand lw_input(struct lw_builder *b, enum lw_storage storage, struct lw_type type,
                           struct lw_distribution distribution) {
  unsigned again = has_enough_inputs(b) || b->mix->free_operands ? 100 : 65;
  for (lw_ref ref = b->c->variable_count; --ref;) {
    const struct lw_variable *variable = &b->c->variables[ref];
    if (variable->storage == storage && lw_same_type(variable->type, type) &&
        can_reuse(b->facts[ref].distribution, distribution) && lw_chance(b->random, again))
      return lw_use(ref);
  }
  return lw_use(lw_new_input(b, storage, type, distribution));
}

struct lw_distribution lw_any_distribution(struct lw_builder *b, enum lw_scalar scalar) {
  if (!lw_is(scalar, LW_FLOATS))
    return (struct lw_distribution){.kind = LW_BOUNDARIES};
  if (b->mix->free_operands) /* most of its trials hold ordinary values too */
    return (struct lw_distribution){.kind = LW_SPECIAL};
  if (b->mix->with[LW_WITH_SPECIAL_FLOATS] && lw_chance(b->random, b->mix->odds.special_floats))
    return (struct lw_distribution){.kind = lw_chance(b->random, 60) ? LW_SPECIAL : LW_ROUNDING};
  return (struct lw_distribution){.kind = LW_HALVES, .limit = lw_least_normal(scalar)};
}

struct lw_operand lw_draw_literal(struct lw_builder *b, enum lw_scalar scalar,
                                  struct lw_distribution distribution) {
  return lw_literal(scalar, lw_draw_value(distribution, b->random, scalar));
}

enum lw_scalar lw_draw_scalar(struct lw_builder *b, unsigned set) {
  uint64_t weights[LW_SCALARS];
  for (enum lw_scalar scalar = 0; scalar < LW_SCALARS; scalar++)
    weights[scalar] = lw_is(scalar, set & (b->table->device.scalars | LW_BIT(LW_U32)))
                          ? b->mix->scalars[scalar]
                          : 0;
  return lw_weighted(b->random, weights, LW_SCALARS);
}

static bool convertible(const struct lw_builder *b, lw_ref ref) {
  return !lw_is(b->c->variables[ref].type.scalar, LW_FLOATS) || b->facts[ref].halves;
}

/* A step that uses a wrong result may mask the error, so some used results stay pending. */
static struct lw_operand take(struct lw_builder *b, struct lw_visible *entry) {
  entry->pending &= entry->accumulator || lw_chance(b->random, 40);
  return lw_use(entry->variable);
}

/* Picks an earlier result. An unbounded float cannot be converted, so it must have the type. */
static struct lw_operand pick(struct lw_builder *b, enum lw_spread spread,
                              enum lw_definedness defined, struct lw_type type) {
  uint64_t weights[LW_MAX_VISIBLE];
  unsigned count = b->now.visible_count;
  for (unsigned i = 0; i < count; i++) {
    const struct lw_visible *entry = &b->now.visible[i];
    const struct lw_facts *facts = &b->facts[entry->variable];
    bool same = lw_same_type(b->c->variables[entry->variable].type, type);
    weights[i] = (1 + i) * (entry->pending || entry->accumulator ? 8 : 1) * (same ? 4 : 1);
    if (facts->spread > spread || facts->defined > defined ||
        !(same || convertible(b, entry->variable)))
      weights[i] = 0;
  }
  size_t chosen = lw_weighted(b->random, weights, count);
  return chosen < count ? take(b, &b->now.visible[chosen]) : (struct lw_operand){0};
}

struct lw_operand lw_earlier(struct lw_builder *b, enum lw_spread spread,
                             enum lw_definedness defined) {
  return pick(b, spread, defined, (struct lw_type){0});
}

struct lw_operand lw_retype(struct lw_builder *b, enum lw_op op, struct lw_operand value,
                            struct lw_type type) {
  if (lw_same_type(lw_operand_type(b->c, value), type))
    return value;
  return lw_put_value(b, (struct lw_step){.op = op, .operand = {value}, .wanted = type});
}

static struct lw_operand bounded(struct lw_builder *b, struct lw_operand value, uint64_t halves) {
  lw_facts(b, value)->halves = halves;
  return value;
}

static struct lw_operand to_scalar(struct lw_builder *b, struct lw_operand vector) {
  unsigned component = lw_below(b->random, lw_operand_type(b->c, vector).length);
  struct lw_operand scalar = lw_compute(b, LW_OP_EXTRACT, vector, lw_number(component));
  return bounded(b, scalar, lw_facts(b, vector)->halves);
}

static struct lw_operand to_vector(struct lw_builder *b, struct lw_operand scalar,
                                   struct lw_type type) {
  uint64_t halves = lw_facts(b, scalar)->halves;
  if (lw_chance(b->random, 30))
    return bounded(b, lw_retype(b, LW_OP_SPLAT, scalar, type), halves);
  struct lw_operand vector = lw_input(b, LW_UNIFORM, type, lw_any_distribution(b, type.scalar));
  uint64_t others = lw_facts(b, vector)->halves;
  struct lw_operand component = lw_number(lw_below(b->random, type.length));
  vector =
      lw_put_value(b, (struct lw_step){.op = LW_OP_INSERT, .operand = {vector, component, scalar}});
  return bounded(b, vector, halves && others ? LW_MAX(halves, others) : 0);
}

/* A bool or an integer. Where floats are loose, the bits of -0 are unspecified. */
static struct lw_operand to_integer(struct lw_builder *b, struct lw_operand value) {
  enum lw_scalar scalar = lw_operand_type(b->c, value).scalar;
  if (scalar == LW_MASK)
    return lw_retype(b, LW_OP_CONVERT, value, lw_scalar_type(LW_U32));
  if (!lw_is(scalar, LW_FLOATS))
    return value;
  struct lw_type same_size = lw_scalar_type(lw_integer_like(scalar, LW_UNSIGNED));
  bool fits = lw_facts(b, value)->halves <= INT32_MAX;
  if (fits && (b->dialect->loose_floats || lw_chance(b->random, 30)))
    return lw_retype(b, LW_OP_CONVERT, value, lw_scalar_type(LW_I32));
  return lw_retype(b, LW_OP_BITCAST, value, same_size);
}

struct lw_operand lw_convert(struct lw_builder *b, struct lw_operand value, struct lw_type type) {
  if (lw_same_type(lw_operand_type(b->c, value), type))
    return value;
  if (lw_operand_type(b->c, value).length > 1)
    return lw_convert(b, to_scalar(b, value), type);
  if (type.length > 1)
    return to_vector(b, lw_convert(b, value, lw_scalar_type(type.scalar)), type);
  value = to_integer(b, value);
  enum lw_scalar scalar = lw_operand_type(b->c, value).scalar;
  if (type.scalar == LW_MASK)
    value =
        lw_retype(b, LW_OP_CONVERT, value, lw_scalar_type(lw_bits(scalar) > 32 ? LW_U64 : LW_U32));
  if (!lw_is(type.scalar, LW_FLOATS))
    return lw_retype(b, LW_OP_CONVERT, value, type);
  if (scalar != LW_BOOL)
    value = lw_compute(b, LW_OP_AND, value, lw_literal(scalar, SMALL));
  return bounded(b, lw_retype(b, LW_OP_CONVERT, value, type), 2 * SMALL);
}

/* A second operand for arithmetic: a literal, a uniform, or an earlier result. */
static struct lw_operand second_operand(struct lw_builder *b, struct lw_type type,
                                        struct lw_distribution distribution) {
  struct lw_operand earlier = {0};
  if (lw_chance(b->random, 40))
    earlier = lw_earlier(b, LW_VARYING, LW_ALWAYS_DEFINED);
  if (lw_present(earlier))
    return lw_convert(b, earlier, type);
  if (type.length > 1 || type.scalar == LW_MASK || lw_chance(b->random, 40))
    return lw_input(b, LW_UNIFORM, type, distribution);
  return lw_draw_literal(b, type.scalar, distribution);
}

/* The arithmetic is exact and never gives -0. Under finite math any zero sum may, so there is none.
 */
static struct lw_operand add_float_arithmetic(struct lw_builder *b, struct lw_operand value) {
  struct lw_type type = lw_operand_type(b->c, value);
  uint64_t halves = lw_facts(b, value)->halves;
  if (!halves || halves > lw_least_normal(type.scalar) / 2 || b->dialect->finite_math)
    return value;
  if (lw_chance(b->random, 30)) {
    struct lw_operand three = lw_literal(type.scalar, lw_real_bits(type.scalar, 3));
    three = lw_retype(b, LW_OP_SPLAT, three, type);
    return bounded(b, lw_compute(b, LW_OP_MUL, value, three), 3 * halves);
  }
  enum lw_op op = lw_chance(b->random, 50) ? LW_OP_ADD : LW_OP_SUB;
  struct lw_distribution distribution = {.kind = LW_HALVES, .limit = SMALL};
  struct lw_operand term = lw_input(b, LW_UNIFORM, type, distribution);
  return bounded(b, lw_compute(b, op, value, term), halves + SMALL);
}

/* Passes a value through some arithmetic, so that compilers have something to move and merge. */
static struct lw_operand add_arithmetic(struct lw_builder *b, struct lw_operand value) {
  static const enum lw_op ops[] = {LW_OP_ADD, LW_OP_ADD,   LW_OP_SUB, LW_OP_MUL, LW_OP_DIV,
                                   LW_OP_REM, LW_OP_MIN,   LW_OP_MAX, LW_OP_AND, LW_OP_OR,
                                   LW_OP_XOR, LW_OP_XOR,   LW_OP_NOT, LW_OP_SHL, LW_OP_SHL,
                                   LW_OP_SHR, LW_OP_AFFINE};
  struct lw_type type = lw_operand_type(b->c, value);
  enum lw_op op = LW_ONE_OF(b->random, ops);
  if (lw_is(type.scalar, LW_FLOATS))
    return add_float_arithmetic(b, value);
  bool divides = op == LW_OP_DIV || op == LW_OP_REM;
  if (!lw_type_in(type, lw_ops[op].types))
    return value;
  struct lw_operand second = {0};
  if (divides)
    second = lw_literal(type.scalar, lw_between(b->random, 2, 100));
  else if (lw_operand_letter(op, 1) == 'u' && lw_chance(b->random, 60))
    second = lw_number(lw_below(b->random, lw_bits(type.scalar)));
  else if (lw_operand_letter(op, 1) == 'u')
    second = lw_index(b, lw_bits(type.scalar) + 2, LW_VARYING);
  else if (lw_operand_letter(op, 1))
    second = second_operand(b, type, (struct lw_distribution){.kind = LW_BOUNDARIES});
  return lw_compute(b, op, value, second);
}

struct lw_operand lw_derive(struct lw_builder *b, struct lw_operand value) {
  enum { LONGEST = 4 };
  if (!lw_chance(b->random, b->mix->odds.derived))
    return value;
  for (unsigned left = lw_between(b->random, 1, LONGEST); left; left--) {
    if (lw_type_in(lw_operand_type(b->c, value), LW_INTEGERS) && lw_chance(b->random, 45))
      value = add_arithmetic(b, value);
    else
      value = lw_convert(b, value, lw_scalar_type(lw_draw_scalar(b, LW_INTEGERS)));
  }
  return value;
}

static bool can_be_suited(struct lw_distribution distribution) {
  return distribution.kind != LW_FACTORS &&
         (distribution.kind != LW_HALVES || distribution.limit >= 2 * SMALL);
}

/* Makes a value suit such a distribution. */
static struct lw_operand suit(struct lw_builder *b, struct lw_operand value,
                              struct lw_distribution distribution) {
  struct lw_type type = lw_operand_type(b->c, value);
  uint64_t halves = lw_facts(b, value)->halves;
  if (distribution.kind == LW_HALVES && halves > distribution.limit && type.length == 1)
    return lw_convert(b, to_integer(b, value), type);
  if (distribution.kind == LW_ODD)
    return lw_compute(b, LW_OP_OR, value, lw_literal(type.scalar, 1));
  if (distribution.kind == LW_TIES && lw_type_in(type, LW_INTEGERS))
    return lw_compute(b, LW_OP_AND, value, lw_literal(type.scalar, lw_top_bit(type.scalar) | 1));
  return value;
}

/* An earlier result made to suit the distribution; absent if there is none that can be. */
static struct lw_operand chain(struct lw_builder *b, struct lw_type type,
                               struct lw_distribution distribution, enum lw_definedness defined) {
  if (!can_be_suited(distribution))
    return (struct lw_operand){0};
  bool exact = distribution.kind == LW_HALVES;
  struct lw_operand value = pick(b, LW_VARYING, defined, exact ? (struct lw_type){0} : type);
  if (!lw_present(value))
    return value;
  value = lw_convert(b, value, type);
  if (b->mix->with[LW_WITH_ARITHMETIC] && lw_chance(b->random, 25))
    value = add_arithmetic(b, value);
  return suit(b, value, distribution);
}

/* Work for a compiler's constant folder: arithmetic on literals at their type's boundaries, a
 * comparison of two, or an exact conversion to a float. The result is a bool or an integer. */
static struct lw_operand constant_expression(struct lw_builder *b) {
  static const enum lw_op orders[] = {LW_OP_LT, LW_OP_LE, LW_OP_GT, LW_OP_GE};
  const struct lw_distribution boundaries = {.kind = LW_BOUNDARIES};
  enum lw_scalar scalar = lw_draw_scalar(b, LW_INTEGERS);
  struct lw_operand value = lw_draw_literal(b, scalar, boundaries);
  if (lw_chance(b->random, 50))
    return add_arithmetic(b, value);
  value.bits &= ~(lw_all_ones(scalar) >> 8); /* a float holds the highest byte exactly */
  if (value.bits && lw_is(LW_F32, b->table->device.scalars) && lw_chance(b->random, 50)) {
    value = lw_retype(b, LW_OP_CONVERT, value, lw_scalar_type(LW_F32));
    return lw_retype(b, LW_OP_BITCAST, value, lw_scalar_type(LW_U32));
  }
  struct lw_operand other = lw_draw_literal(b, scalar, boundaries);
  return lw_compute(b, LW_ONE_OF(b->random, orders), value, other);
}

/* An input that needs a conversion to become a `scalar`. */
static struct lw_operand other_integer(struct lw_builder *b, enum lw_scalar scalar) {
  return lw_input(b, LW_INPUT, lw_scalar_type(scalar == LW_U32 ? LW_I32 : LW_U32),
                  (struct lw_distribution){.kind = LW_BOUNDARIES});
}

static bool asks_for_input(const struct lw_hint *hint) {
  return !lw_present(hint->value) && (hint->storage == LW_INPUT || hint->storage == LW_UNIFORM);
}

/* The hint's variable, unless it varies too much or is not defined enough. */
static struct lw_operand take_hinted(struct lw_builder *b, const struct lw_hint *hint,
                                     enum lw_spread spread, enum lw_definedness defined) {
  const struct lw_facts *facts = lw_facts(b, hint->value);
  if (!hint->value.variable || facts->spread > spread || facts->defined > defined)
    return (struct lw_operand){0};
  if (hint->storage == LW_PRIVATE)
    lw_remember(b, hint->value)->pending &= lw_chance(b->random, 10);
  return hint->value;
}

/* Absent if the hint cannot be followed. */
static struct lw_operand hinted_data(struct lw_builder *b, struct lw_type type,
                                     struct lw_distribution distribution,
                                     enum lw_definedness defined) {
  struct lw_hint *hint = &b->now.data_hint;
  hint->open = false;
  if (asks_for_input(hint))
    return hint->value = lw_use(lw_new_input(b, hint->storage, type, distribution));
  if (hint->value.literal && type.length == 1 && type.scalar != LW_MASK)
    return lw_draw_literal(b, type.scalar, distribution);
  bool as_it_is = lw_same_type(lw_operand_type(b->c, hint->value), type);
  bool fits = convertible(b, hint->value.variable) || (as_it_is && distribution.kind != LW_HALVES);
  if (!fits || !can_be_suited(distribution))
    return (struct lw_operand){0};
  struct lw_operand value = take_hinted(b, hint, LW_VARYING, defined);
  return lw_present(value) ? suit(b, lw_convert(b, value, type), distribution) : value;
}

struct lw_operand lw_data(struct lw_builder *b, struct lw_type type,
                          struct lw_distribution distribution, enum lw_definedness defined) {
  struct lw_operand given = b->now.given;
  b->now.given = (struct lw_operand){0};
  if (lw_present(given) && lw_require(b, lw_facts(b, given)->defined <= defined))
    return given;
  if (b->now.data_hint.open && lw_present(given = hinted_data(b, type, distribution, defined)))
    return given;
  if (type.scalar == LW_BOOL && lw_chance(b->random, 70))
    return lw_draw_condition(b, lw_chance(b->random, 90) ? LW_VARYING : LW_SAME_IN_SUBGROUP);
  if (lw_chance(b->random, b->mix->odds.constant_data)) {
    if (type.length > 1 || type.scalar == LW_MASK || lw_chance(b->random, 50))
      return lw_input(b, LW_UNIFORM, type, distribution);
    if (can_be_suited(distribution) && lw_chance(b->random, 40))
      return suit(b, lw_convert(b, constant_expression(b), type), distribution);
    return lw_draw_literal(b, type.scalar, distribution);
  }
  if (lw_type_in(type, LW_NUMBERS) && can_be_suited(distribution) &&
      lw_at_odds(b->random, b->mix->odds.converted))
    return suit(b, lw_convert(b, other_integer(b, type.scalar), type), distribution);
  struct lw_operand value = {0};
  unsigned chained = b->mix->odds.chained;
  if (lw_chance(b->random, chained + (chained && has_enough_inputs(b) ? 20 : 0)))
    value = chain(b, type, distribution, defined);
  return lw_present(value) ? value : lw_input(b, LW_INPUT, type, distribution);
}

struct lw_operand lw_confine(struct lw_builder *b, struct lw_operand value, unsigned limit) {
  value = lw_convert(b, value, lw_scalar_type(LW_U32));
  if (lw_chance(b->random, 10))
    return lw_compute(b, LW_OP_MIN, value, lw_number(limit - 1));
  unsigned power = LW_BIT(31 - __builtin_clz(limit));
  if (power == limit || lw_chance(b->random, 60))
    return lw_compute(b, LW_OP_AND, value, lw_number(power - 1));
  return lw_compute(b, LW_OP_REM, value, lw_number(limit));
}

struct lw_operand lw_at_times_disguised(struct lw_builder *b, struct lw_operand index) {
  if (index.literal || !lw_at_odds(b->random, b->mix->odds.disguised))
    return index;
  struct lw_operand zero = lw_input(b, LW_INPUT, lw_scalar_type(LW_U32),
                                    (struct lw_distribution){.kind = LW_BELOW, .limit = 1});
  return lw_compute(b, LW_OP_ADD, index, zero);
}

struct lw_operand lw_confine_lane(struct lw_builder *b, struct lw_operand lane) {
  if (lw_narrowest(b) == b->width)
    return lane;
  struct lw_operand size = lw_place(b, LW_OP_SUBGROUP_SIZE);
  if (lw_chance(b->random, 25))
    return lw_compute(b, LW_OP_REM, lane, size);
  return lw_compute(b, LW_OP_MIN, lane, lw_compute(b, LW_OP_SUB, size, lw_number(1)));
}

static struct lw_operand computed_index(struct lw_builder *b, unsigned limit) {
  static const enum lw_op ops[] = {LW_OP_ADD, LW_OP_MUL, LW_OP_XOR, LW_OP_DIV};
  unsigned extent;
  struct lw_operand place = lw_some_place(b, LW_VARYING, &extent);
  enum lw_op op = LW_ONE_OF(b->random, ops);
  if (lw_chance(b->random, 70))
    place = lw_compute(b, op, place, lw_number(lw_between(b->random, 1, 9)));
  return lw_confine(b, place, limit);
}

struct lw_operand lw_input_below(struct lw_builder *b, enum lw_storage storage, unsigned limit) {
  bool shares = has_enough_inputs(b);
  struct lw_distribution distribution = {.kind = LW_BELOW, .limit = shares ? UINT32_MAX : limit};
  struct lw_operand input = lw_input(b, storage, lw_scalar_type(LW_U32), distribution);
  if (shares && lw_chance(b->random, 25))
    input = lw_compute(b, LW_OP_SHR, input, lw_number(lw_between(b->random, 1, 20)));
  return shares ? lw_confine(b, input, limit) : input;
}

static struct lw_operand hinted_index(struct lw_builder *b, unsigned limit, enum lw_spread spread) {
  struct lw_hint *hint = &b->now.index_hint;
  hint->open = false;
  if (hint->value.literal)
    return lw_number(hint->value.bits % limit);
  if (asks_for_input(hint))
    return hint->value = lw_use(lw_new_input(
               b, spread == LW_VARYING ? hint->storage : LW_UNIFORM, lw_scalar_type(LW_U32),
               (struct lw_distribution){.kind = LW_BELOW, .limit = limit}));
  struct lw_operand value = take_hinted(b, hint, spread, LW_ALWAYS_DEFINED);
  return lw_present(value) && convertible(b, value.variable) ? lw_confine(b, value, limit)
                                                             : (struct lw_operand){0};
}

struct lw_operand lw_index(struct lw_builder *b, unsigned limit, enum lw_spread spread) {
  struct lw_operand hinted = {0};
  if (b->now.index_hint.open && lw_present(hinted = hinted_index(b, limit, spread)))
    return hinted;
  if (lw_at_odds(b->random, b->mix->odds.constant_index))
    return lw_number(lw_below(b->random, limit));
  if (lw_chance(b->random, b->mix->odds.input_index))
    return lw_input_below(b, spread == LW_VARYING ? LW_INPUT : LW_UNIFORM, limit);
  if (lw_chance(b->random, b->mix->odds.chained / 2)) {
    struct lw_operand earlier = lw_earlier(b, spread, LW_ALWAYS_DEFINED);
    if (lw_present(earlier))
      return lw_confine(b, earlier, limit);
  }
  if (spread != LW_VARYING || lw_chance(b->random, 40)) {
    if (lw_chance(b->random, 50))
      return lw_draw_literal(b, LW_U32, (struct lw_distribution){.kind = LW_BELOW, .limit = limit});
    return lw_input_below(b, LW_UNIFORM, limit);
  }
  return lw_chance(b->random, 35) ? computed_index(b, limit) : lw_input_below(b, LW_INPUT, limit);
}
