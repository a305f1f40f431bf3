/* Draws inputs. Each run of values first draws a style, so one kernel meets many kinds of data, and
 * is then filled by one vector loop. Bits above a scalar's size are dropped by the caller. */
#include "fuzz/generator/recipe.h"

#include "fuzz/generate.h"
#include "sim/real.h"
#include "sim/trials.h"

#include <stdlib.h>

/* Noise is drawn once into a pool, and a run's is the sum of two windows on that. So many places a
 * window may start give millions of runs, at the speed of copying. */
enum { WINDOWS = 2048 };

/* Loops run in whole chunks, so values and noise have room for this many more. */
enum { CHUNK = 16 };

/* A run of values being drawn. They and the noise are words of 64 bits if it is wide, else of 32.
 */
struct run {
  enum lw_scalar scalar;
  bool wide;
  struct lw_random *random;
  uint64_t key;
  const void *windows[2];
  void *values;
  size_t count;
};

// NOLINTBEGIN(bugprone-macro-parentheses): an argument is a type
#define EACH_WORD(run, type, expression)                                                           \
  for (size_t first = 0; first < (run).count; first += CHUNK) {                                    \
    typedef type word __attribute__((may_alias, aligned(1)));                                      \
    _Pragma("omp simd") for (size_t k = 0; k < CHUNK; k++) {                                       \
      size_t i = first + k;                                                                        \
      word noise = ((const word *)(run).windows[0])[i] + ((const word *)(run).windows[1])[i];      \
      ((word *)(run).values)[i] = (expression);                                                    \
    }                                                                                              \
  }
// NOLINTEND(bugprone-macro-parentheses)

/* Sets value `i` to an expression in `noise`, which is a `word`. */
#define EACH_VALUE(run, expression)                                                                \
  do {                                                                                             \
    if ((run).wide)                                                                                \
      EACH_WORD(run, uint64_t, expression)                                                         \
    else                                                                                           \
      EACH_WORD(run, uint32_t, expression)                                                         \
  } while (false)

LW_INLINE uint64_t get(struct run run, size_t i) {
  return run.wide ? lw_load_bytes((uint64_t *)run.values + i, 8)
                  : lw_load_bytes((uint32_t *)run.values + i, 4);
}

LW_INLINE void set(struct run run, size_t i, uint64_t value) {
  if (run.wide)
    memcpy((uint64_t *)run.values + i, &value, 8);
  else
    memcpy((uint32_t *)run.values + i, &value, 4);
}

/* Like lw_scale(), in 32 bits, which suits vector units. */
LW_INLINE uint32_t vector_scale(uint32_t noise, uint32_t limit) {
  return (uint64_t)noise * limit >> 32;
}

/* Random bits where `free` has ones, added to `base`. */
LW_INLINE void vary(struct run run, uint64_t free, uint64_t base) {
  EACH_VALUE(run, (noise & (word)free) + (word)base);
}

LW_INLINE void deal(struct run run, const uint64_t *choices, size_t count) {
  EACH_VALUE(run, vector_scale(noise, count));
  for (size_t i = 0; i < run.count; i++)
    set(run, i, choices[get(run, i)]);
}

/* So often in a hundred, gives one lane, often the first or the last, a value unlike the rest. */
LW_INLINE void single_out(struct run run, unsigned percent, uint64_t value) {
  uint64_t noise = lw_draw(run.random);
  size_t any = lw_scale(noise, run.count);
  const size_t lanes[] = {0, run.count - 1, any, any};
  set(run, vector_scale(noise, 100) < percent ? lanes[noise % LW_COUNT(lanes)] : run.count, value);
}

LW_INLINE void draw_telling(struct run run) {
  uint64_t top = lw_top_bit(run.scalar);
  uint64_t half = UINT64_C(1) << (lw_bits(run.scalar) / 2);
  uint64_t any = lw_draw(run.random);
  const uint64_t limits[] = {0, 1, -1, top, top - 1, top + 1, half, half - 1};
  const uint64_t styles[][2] = {
      {-1, 0},        {-1, 0},         {-1, 0},      {7, 1},   {15, -8},
      {top - 1, top}, {top - 1, 0},    {7, top - 4}, {7, -8},  {7, half - 4},
      {-half, any},   {half - 1, any}, {top | 3, 0}, {0, any},
  };
  size_t style = lw_below(run.random, LW_COUNT(styles) + 2);
  if (style < LW_COUNT(styles))
    vary(run, styles[style][0], styles[style][1]);
  else
    deal(run, limits, LW_COUNT(limits));
  single_out(run, 25, limits[run.key % LW_COUNT(limits)]);
}

/* One bit in each of a share of the lanes; with `flip` all ones, every bit but that one. */
LW_INLINE void draw_few(struct run run, uint64_t flip) {
  unsigned last_bit = lw_bits(run.scalar) - 1;
  uint32_t share = UINT32_MAX >> lw_below(run.random, 6);
  EACH_VALUE(run, (word)((uint32_t)noise <= share) << (noise & last_bit) ^ (word)flip);
}

/* Which of the 64 lanes from `first` on are true, in pattern number `style`. */
LW_INLINE uint64_t pattern(struct run run, unsigned style, size_t first, uint64_t pivot) {
  static const uint64_t periods[] = {0x5555555555555555, 0x9249249249249249, 0x1111111111111111,
                                     0x0f0f0f0f0f0f0f0f, 0x0101010101010101, 0x0000ffff0000ffff};
  uint64_t noise = lw_noise(~run.key, first);
  switch (style) {
  case 0:
    return 0;
  case 1: /* a prefix of the group */
    return pivot >= first + 64 ? UINT64_MAX : pivot < first ? 0 : ~(UINT64_MAX << (pivot - first));
  case 2: /* one lane */
    return pivot - first < 64 ? UINT64_C(1) << (pivot - first) : 0;
  case 3:
    return periods[run.key % LW_COUNT(periods)];
  case 4: /* whole runs of 32 or of 8 */
    return run.key & 1 ? (noise & 0x100000001) * 0xffffffff : (noise & periods[4]) * 0xff;
  case 5:
    return noise & lw_noise(noise, 1) & lw_noise(noise, 2);
  default:
    return noise;
  }
}

LW_INLINE void draw_truths(struct run run) {
  unsigned style = lw_below(run.random, 8);
  uint64_t flip = lw_chance(run.random, 55) ? UINT64_MAX : 0;
  uint64_t pivot = lw_below(run.random, run.count);
  unsigned last_bit = lw_bits(run.scalar) - 1;
  for (size_t lane = 0; lane < run.count; lane += 64) {
    uint64_t truths = pattern(run, style, lane, pivot) ^ flip;
    size_t skipped = lane * (run.wide ? 8 : 4);
    struct run part = {
        .wide = run.wide,
        .windows = {(const char *)run.windows[0] + skipped, (const char *)run.windows[1] + skipped},
        .values = (char *)run.values + skipped,
        .count = LW_MIN(64, run.count - lane)};
    EACH_VALUE(part, (word)((uint32_t)(truths >> first) >> (uint32_t)k & 1) << (noise & last_bit));
  }
}

/* Any values, or crowded at either end of the range, or all the same. */
LW_INLINE void draw_below(struct run run, uint64_t limit) {
  const uint64_t spans[] = {limit, limit, limit, limit, limit, LW_MIN(limit, 4), LW_MIN(limit, 2),
                            1};
  uint64_t span = LW_ONE_OF(run.random, spans);
  const uint64_t bases[] = {0, limit - span, lw_below(run.random, limit - span + 1)};
  uint64_t base = LW_ONE_OF(run.random, bases);
  EACH_VALUE(run, (word)base + vector_scale(noise, span));
}

LW_INLINE void draw_permutation(struct run run) {
  EACH_VALUE(run, vector_scale(noise, (uint32_t)first + (uint32_t)k + 1));
  for (size_t i = 0; i < run.count; i++) {
    size_t other = get(run, i);
    set(run, i, get(run, other));
    set(run, other, i);
  }
}

/* Each line along the axis counts on from a start of its own, wrapping at the limit. */
LW_INLINE void draw_distinct(struct run run, const struct lw_recipe *recipe) {
  for (size_t i = 0; i < run.count; i++) {
    size_t along = i / recipe->stride % recipe->extent;
    uint64_t start = lw_scale(lw_noise(run.key, i - along * recipe->stride), recipe->limit);
    set(run, i, (start + along) % recipe->limit);
  }
}

/* From 1 to 2^51 halves, exactly. Adding 2^51 puts the count in the low bits of a double. */
LW_INLINE uint64_t halves_as_double(uint64_t halves) {
  union {
    uint64_t bits;
    double value;
  } shifted = {.value = 0x1p51};
  shifted.bits += halves;
  shifted.value -= 0x1p51;
  return shifted.bits;
}

LW_INLINE void draw_halves(struct run run, uint64_t limit) {
  uint64_t most = lw_chance(run.random, 50) ? UINT64_C(1) << 51 : 8;
  uint64_t free = (UINT64_C(1) << (63 - __builtin_clzll(LW_MIN(limit, most)))) - 1;
  unsigned signs = lw_below(run.random, 4); /* all negative, all positive, or else both */
  uint64_t fixed_sign = signs == 0 ? lw_top_bit(run.scalar) : 0;
  uint64_t free_sign = signs > 1 ? lw_top_bit(run.scalar) : 0;
  unsigned dropped = lw_precision(LW_F64) - lw_precision(run.scalar);
  uint64_t rebias = (halves_as_double(2) >> dropped) - lw_real_bits(run.scalar, 1);
  EACH_VALUE(run, ((halves_as_double(1 + (noise & free)) >> dropped) - rebias) | fixed_sign |
                      (noise & free_sign));
  single_out(run, 25, 0);
}

LW_INLINE void draw_factors(struct run run, uint64_t terms) {
  const uint64_t sizes[] = {lw_real_bits(run.scalar, 2), lw_real_bits(run.scalar, 0.5),
                            lw_real_bits(run.scalar, 1.5), lw_real_bits(run.scalar, 0.25)};
  uint64_t one = lw_real_bits(run.scalar, 1);
  uint64_t sign = lw_top_bit(run.scalar);
  uint32_t share = UINT32_MAX / LW_MAX(terms / 4, 1);
  EACH_VALUE(run, ((uint32_t)noise <= share ? sizes[noise & 3] : one) | (noise & 4 ? sign : 0));
}

LW_INLINE void draw_rounding(struct run run) {
  uint64_t signs = lw_chance(run.random, 50) ? lw_top_bit(run.scalar) : 0;
  vary(run, signs | (4 * lw_least_normal(run.scalar) - 1), lw_real_bits(run.scalar, 0.25));
}

LW_INLINE void draw_special(struct run run) {
  uint64_t sign = lw_top_bit(run.scalar);
  uint64_t infinity = lw_infinity(run.scalar);
  uint64_t nan = lw_quiet_nan(run.scalar);
  uint64_t one = lw_real_bits(run.scalar, 1);
  uint64_t normal = lw_least_normal(run.scalar);
  const uint64_t specials[] = {
      sign,
      0,
      one,
      infinity,
      sign | infinity,
      sign | one,
      infinity - 1,
      sign | (infinity - 1),
      normal,
      normal - 1,
      sign | 1,
      one + 1,
      nan,
      sign | nan | 5,
  };
  size_t first = lw_chance(run.random, 30) ? 0 : lw_below(run.random, LW_COUNT(specials));
  if (lw_chance(run.random, 40)) {
    draw_halves(run, 8);
    single_out(run, 100, specials[first]);
  } else {
    size_t count = 1 + lw_below(run.random, lw_chance(run.random, 60) ? 2 : LW_COUNT(specials));
    deal(run, specials + first, LW_MIN(count, LW_COUNT(specials) - first));
  }
}

/* Neighbours in the list differ only in the low half, only in the high half, or in sign. */
LW_INLINE void draw_ties(struct run run) {
  uint64_t top = lw_top_bit(run.scalar);
  uint64_t base = lw_is(run.scalar, LW_FLOATS) ? lw_real_bits(run.scalar, 1) : 0;
  const uint64_t ties[] = {base + 1, base, base ^ top, (base ^ top) + 2};
  size_t first = lw_below(run.random, LW_COUNT(ties));
  deal(run, ties + first, 1 + lw_below(run.random, LW_COUNT(ties) - first));
  single_out(run, 40, ties[run.key % LW_COUNT(ties)]);
}

/* Draws values that belong together: one row of a group's lanes, or an array's cells. */
LW_INLINE void follow(const struct lw_recipe *recipe, struct run run) {
  enum lw_flavour flavour = recipe->flavour;
  if (flavour == LW_BELOW)
    draw_below(run, recipe->limit);
  else if (flavour == LW_TRUTHS || run.scalar == LW_BOOL)
    draw_truths(run);
  else if (flavour == LW_ODD)
    vary(run, lw_chance(run.random, 50) ? ~UINT64_C(1) : 14, -7);
  else if (flavour == LW_FEW_SET || flavour == LW_FEW_CLEAR)
    draw_few(run, flavour == LW_FEW_SET ? 0 : UINT64_MAX);
  else if (flavour == LW_PERMUTATION)
    draw_permutation(run);
  else if (flavour == LW_DISTINCT)
    draw_distinct(run, recipe);
  else if (flavour == LW_HALVES)
    draw_halves(run, recipe->limit);
  else if (flavour == LW_FACTORS)
    draw_factors(run, recipe->limit);
  else if (flavour == LW_ROUNDING)
    draw_rounding(run);
  else if (flavour == LW_SPECIAL)
    draw_special(run);
  else if (flavour == LW_TIES)
    draw_ties(run);
  else
    draw_telling(run);
}

uint64_t lw_draw_value(const struct lw_recipe *recipe, enum lw_scalar scalar,
                       struct lw_random *random) {
  static const uint64_t silence[CHUNK];
  uint64_t noise[CHUNK] = {0};
  uint64_t values[CHUNK];
  noise[0] = lw_draw(random);
  noise[1] = lw_draw(random);
  follow(recipe, (struct run){scalar, true, random, lw_draw(random), {noise, silence}, values, 2});
  return values[0] & lw_all_ones(scalar);
}

/* Drops the high bytes of each word, in place. */
LW_INLINE void pack(char *values, size_t count, unsigned bytes) {
  for (size_t first = 0; first < count; first += CHUNK) {
    uint32_t words[CHUNK];
    uint16_t halves[CHUNK];
    uint8_t quarters[CHUNK];
    memcpy(words, values + first * sizeof *words, sizeof words);
#pragma omp simd
    for (size_t k = 0; k < CHUNK; k++)
      quarters[k] = halves[k] = words[k];
    if (bytes == 1)
      memcpy(values + first, quarters, sizeof quarters);
    else
      memcpy(values + 2 * first, halves, sizeof halves);
  }
}

/* Each run spills over what follows it, so they are drawn in the order in which they lie. */
LW_VECTORISED static void draw_trial(const struct lw_recipes *recipes,
                                     const struct lw_layout *layout, struct lw_random random,
                                     const uint64_t *pool, char *record) {
  for (size_t i = 0; i < recipes->count; i++) {
    const struct lw_ingredient *ingredient = &recipes->ingredients[i];
    struct lw_region region = layout->input[ingredient->variable];
    unsigned bytes = lw_bytes(region.scalar);
    char *values = record + region.offset;
    for (size_t at = 0; at < region.count; at += ingredient->run) {
      uint64_t key = lw_draw(&random);
      struct run run = {region.scalar,
                        bytes == 8,
                        &random,
                        key,
                        {pool + (key >> 32) % WINDOWS, pool + (key >> 48) % WINDOWS},
                        values,
                        ingredient->run};
      follow(&ingredient->recipe, run);
      if (bytes < 4)
        pack(values, run.count, bytes);
      values += run.count * bytes;
    }
    if (region.count) /* a shared array of one cell has no region */
      memset(values, 0, LW_REGION_ALIGNMENT);
  }
}

void lw_draw_inputs(const void *generated, const struct lw_layout *layout, void *in,
                    size_t trials) {
  const struct lw_recipes *recipes = ((const struct lw_generated *)generated)->recipes;
  size_t room = CHUNK;
  for (size_t i = 0; i < recipes->count; i++)
    room = LW_MAX(room, recipes->ingredients[i].run + CHUNK);
  struct lw_pool memory = {0};
  char *record = lw_claim_lines(&memory, layout->in_stride + room * sizeof(uint64_t), 1);
  uint64_t *pool = lw_claim_lines(&memory, room + WINDOWS, sizeof *pool);
  for (size_t i = 0; i < room + WINDOWS; i++)
    pool[i] = lw_noise(recipes->key, i);
  for (size_t trial = 0; trial < trials; trial++) {
    draw_trial(recipes, layout, lw_stream(recipes->key, trial), pool, record);
    memcpy((char *)in + trial * layout->in_stride, record, layout->in_stride);
  }
  lw_pool_free(&memory);
}
