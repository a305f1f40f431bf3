/* Random input values that are likely to tell a wrong result from a right one. */
#include "sim/case/distribution.h"

#include "sim/case/real.h"

#include <stdlib.h>

/* The values being drawn. Bits beyond the type's are dropped when they are stored. */
struct sample {
  struct lw_random *random;
  enum lw_scalar scalar;
  uint64_t *values;
  size_t count;
};

/* Sets each value to `base` plus random bits where `mask` has ones. */
static void vary(struct sample s, uint64_t mask, uint64_t base) {
  for (size_t i = 0; i < s.count; i++)
    s.values[i] = base + (lw_draw(s.random) & mask);
}

/* With that chance, gives one lane the value. The first and the last lane are the likeliest. */
static void add_outlier(struct sample s, unsigned percent, uint64_t value) {
  size_t any = lw_below(s.random, s.count);
  const size_t lanes[] = {0, s.count - 1, any, any};
  if (lw_chance(s.random, percent))
    s.values[LW_ONE_OF(s.random, lanes)] = value;
}

static void draw_boundaries(struct sample s) {
  uint64_t top = lw_top_bit(s.scalar), half = UINT64_C(1) << lw_bits(s.scalar) / 2;
  uint64_t any = lw_draw(s.random);
  /* The bits that vary, and what they are added to. */
  const uint64_t styles[][2] = {
      {-1, 0},      {-1, 0},         {-1, 0},               /* any bits */
      {7, 1},       {15, -8},        {7, -8},               /* near zero */
      {top - 1, 0}, {top - 1, top},                         /* one sign */
      {7, top - 4}, {7, half - 4},                          /* around a carry */
      {-half, any}, {half - 1, any}, {0, any},              /* equal in one half, or in both */
      {top | 3, 0}, {top | 3, -2},   {top | half | 1, -1}}; /* near several limits */
  const uint64_t limits[] = {0, 1, -1, top, top - 1, top + 1, half, half - 1};
  const uint64_t *style = LW_ONE_OF(s.random, styles);
  vary(s, style[0], style[1]);
  add_outlier(s, 25, LW_ONE_OF(s.random, limits));
}

static uint64_t one_bit(struct sample s) {
  return UINT64_C(1) << lw_below(s.random, lw_bits(s.scalar));
}

/* Some lanes get one bit and the rest none. Each value is then xored with `flip`. */
static void draw_few_bits(struct sample s, uint64_t flip) {
  unsigned one_in = LW_BIT(lw_below(s.random, 6));
  for (size_t i = 0; i < s.count; i++)
    s.values[i] = (lw_below(s.random, one_in) ? 0 : one_bit(s)) ^ flip;
}

static void draw_predicates(struct sample s) {
  static const uint64_t periods[] = {0x5555555555555555, 0x9249249249249249, 0x1111111111111111,
                                     0x0f0f0f0f0f0f0f0f, 0x0101010101010101, 0x0000ffff0000ffff};
  uint64_t period = LW_ONE_OF(s.random, periods), key = lw_draw(s.random);
  size_t pivot = lw_below(s.random, s.count);
  unsigned style = lw_below(s.random, 8), block_shift = lw_chance(s.random, 50) ? 3 : 5;
  bool inverted = lw_chance(s.random, 55);
  for (size_t i = 0; i < s.count; i++) {
    bool set = style == 0   ? false
               : style == 1 ? i < pivot
               : style == 2 ? i == pivot
               : style == 3 ? period >> i % 64 & 1
               : style == 4 ? lw_noise(key, i >> block_shift) & 1
                            : lw_below(s.random, style == 5 ? 8 : 2) == 0;
    s.values[i] = set != inverted ? one_bit(s) : 0;
  }
}

/* The values cover the range, or crowd together in it, or are all equal. */
static void draw_below(struct sample s, uint64_t limit) {
  const uint64_t spans[] = {limit, limit, limit, limit, limit, 4, 2, 1};
  uint64_t span = LW_ONE_OF(s.random, spans);
  span = LW_MIN(span, limit);
  const uint64_t bases[] = {0, limit - span, lw_below(s.random, limit - span + 1)};
  uint64_t base = LW_ONE_OF(s.random, bases);
  for (size_t i = 0; i < s.count; i++)
    s.values[i] = base + lw_below(s.random, span);
}

static void draw_permutation(struct sample s) {
  for (size_t i = 0; i < s.count; i++) {
    size_t other = lw_below(s.random, i + 1);
    s.values[i] = s.values[other];
    s.values[other] = i;
  }
}

/* Each line along the axis counts up from a start of its own, and wraps at the limit. */
static void draw_distinct(struct sample s, struct lw_distribution distribution) {
  uint64_t key = lw_draw(s.random);
  for (size_t i = 0; i < s.count; i++) {
    size_t along = i / distribution.stride % distribution.extent;
    uint64_t start = lw_scale(lw_noise(key, i - along * distribution.stride), distribution.limit);
    s.values[i] = (start + along) % distribution.limit;
  }
}

static void draw_halves(struct sample s, uint64_t limit) {
  uint64_t most = lw_chance(s.random, 50) ? limit : LW_MIN(limit, 8);
  const unsigned shares[] = {0, 100, 50, 50};
  unsigned negative = LW_ONE_OF(s.random, shares);
  for (size_t i = 0; i < s.count; i++) {
    uint64_t sign = lw_chance(s.random, negative) * lw_top_bit(s.scalar);
    s.values[i] = sign | lw_real_bits(s.scalar, 0.5 * (int64_t)(1 + lw_below(s.random, most)));
  }
  add_outlier(s, 25, 0);
}

/* About four of every `terms` values are not 1 or -1. */
static void draw_factors(struct sample s, uint64_t terms) {
  static const double sizes[] = {2, 0.5, 1.5, 0.25};
  for (size_t i = 0; i < s.count; i++) {
    double size = lw_below(s.random, terms) < 4 ? LW_ONE_OF(s.random, sizes) : 1;
    s.values[i] = lw_real_bits(s.scalar, lw_chance(s.random, 50) ? -size : size);
  }
}

static void draw_rounding(struct sample s) {
  uint64_t sign = lw_chance(s.random, 50) ? lw_top_bit(s.scalar) : 0;
  vary(s, sign | (4 * lw_least_normal(s.scalar) - 1), lw_real_bits(s.scalar, 0.25));
}

/* One special value among ordinary ones, or a mixture of neighbours in the list. */
static void draw_special(struct sample s) {
  uint64_t sign = lw_top_bit(s.scalar), one = lw_real_bits(s.scalar, 1);
  uint64_t infinity = lw_infinity(s.scalar), nan = lw_quiet_nan(s.scalar);
  uint64_t normal = lw_least_normal(s.scalar), largest = infinity - 1;
  const uint64_t specials[] = {
      sign,           0,      one,        infinity, sign | infinity, sign | one, largest,
      sign | largest, normal, normal - 1, sign | 1, one + 1,         nan,        sign | nan | 5};
  size_t first = lw_chance(s.random, 30) ? 0 : lw_below(s.random, LW_COUNT(specials));
  if (lw_chance(s.random, 40)) {
    draw_halves(s, 8);
    add_outlier(s, 100, specials[first]);
    return;
  }
  size_t most = lw_chance(s.random, 60) ? 2 : LW_COUNT(specials);
  size_t count = lw_between(s.random, 1, most);
  for (size_t i = 0; i < s.count; i++)
    s.values[i] = specials[first + lw_below(s.random, LW_MIN(count, LW_COUNT(specials) - first))];
}

/* The values differ only in their lowest bits and their top bit. */
static void draw_ties(struct sample s) {
  uint64_t top = lw_top_bit(s.scalar);
  uint64_t base = lw_is(s.scalar, LW_FLOATS) ? lw_real_bits(s.scalar, 1) : 0;
  const uint64_t ties[] = {base + 1, base, base ^ top, (base ^ top) + 2};
  const uint64_t masks[] = {0, 0, 0, 0, 1, top, top, top | 1};
  uint64_t mask = LW_ONE_OF(s.random, masks);
  vary(s, mask, LW_ONE_OF(s.random, ties) & ~mask);
  add_outlier(s, 40, LW_ONE_OF(s.random, ties));
}

static void draw_sample(struct sample s, struct lw_distribution distribution) {
  bool predicates = s.scalar == LW_BOOL && distribution.kind != LW_BELOW;
  switch (predicates ? LW_PREDICATES : distribution.kind) {
  case LW_NOT_RANDOM:
    abort();
  case LW_BOUNDARIES:
    return draw_boundaries(s);
  case LW_ODD:
    return vary(s, lw_chance(s.random, 50) ? ~UINT64_C(1) : 14, -7);
  case LW_FEW_SET:
    return draw_few_bits(s, 0);
  case LW_FEW_CLEAR:
    return draw_few_bits(s, UINT64_MAX);
  case LW_PREDICATES:
    return draw_predicates(s);
  case LW_BELOW:
    return draw_below(s, distribution.limit);
  case LW_PERMUTATION:
    return draw_permutation(s);
  case LW_DISTINCT:
    return draw_distinct(s, distribution);
  case LW_HALVES:
    return draw_halves(s, distribution.limit);
  case LW_FACTORS:
    return draw_factors(s, distribution.limit);
  case LW_ROUNDING:
    return draw_rounding(s);
  case LW_SPECIAL:
    return draw_special(s);
  case LW_ZEROS:
    return vary(s, lw_top_bit(s.scalar), 0);
  case LW_TIES:
    return draw_ties(s);
  }
}

static void pack(char *to, struct sample s, unsigned bytes) {
  uint64_t ones = lw_all_ones(s.scalar);
  for (size_t i = 0; i < s.count; i++)
    memcpy(to + i * bytes, &(uint64_t){s.values[i] & ones}, bytes);
}

/* With all calls inlined, a local copy of the stream stays in registers. */
__attribute__((flatten)) void lw_draw_values(struct lw_distribution distribution,
                                             struct lw_random *random, void *record,
                                             struct lw_region region) {
  uint64_t room[LW_MAX_LANES];
  uint64_t *values =
      region.count > LW_COUNT(room) ? lw_resize(NULL, region.count, sizeof *values) : room;
  memset(values, 0, region.count * sizeof *values);
  struct lw_random own = *random;
  struct sample s = {&own, region.scalar, values, region.count};
  draw_sample(s, distribution);
  *random = own;
#pragma GCC unroll 4
  for (unsigned size = 1; size <= sizeof *values; size *= 2) /* so that each is a constant */
    if (size == lw_bytes(region.scalar))
      pack((char *)record + region.offset, s, size);
  if (values != room)
    free(values);
}

uint64_t lw_draw_value(struct lw_distribution distribution, struct lw_random *random,
                       enum lw_scalar scalar) {
  uint64_t values[2] = {0}; /* in a sample of one, every outlier would be this value */
  draw_sample((struct sample){random, scalar, values, LW_COUNT(values)}, distribution);
  return values[0] & lw_all_ones(scalar);
}
