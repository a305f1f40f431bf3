/* The answers that are known to be right, as ranges of bit patterns. */
#include "reports/repro/ranges.h"

#include "sim/case/real.h"

/* A reproducer lists them all, so a longer check gets fewer. */
static size_t most_ranges(const struct lw_repro_check *check) {
  enum { FEWEST = 4, MOST = 64, IN_ALL = 1024 };
  return LW_MAX(FEWEST, LW_MIN(MOST, IN_ALL / check->count));
}

static bool touch(uint64_t most, uint64_t least) { return most >= least || most + 1 == least; }

static void add_empty_range(struct lw_repro_check *check, struct lw_arena *arena) {
  if (!check->ranges)
    check->ranges = lw_arena_alloc(arena, most_ranges(check), sizeof *check->ranges);
  struct lw_repro_range *range = &check->ranges[check->range_count++];
  range->least = lw_arena_alloc(arena, check->count, sizeof *range->least);
  range->most = lw_arena_alloc(arena, check->count, sizeof *range->most);
  for (size_t i = 0; i < check->count; i++)
    range->least[i] = 1;
}

void lw_allow_bits(struct lw_repro_check *check, size_t element, uint64_t least, uint64_t most,
                   struct lw_arena *arena) {
  for (size_t k = 0; least <= most && k < most_ranges(check); k++) {
    if (k == check->range_count)
      add_empty_range(check, arena);
    uint64_t *from = &check->ranges[k].least[element], *to = &check->ranges[k].most[element];
    bool empty = *from > *to;
    if (empty || (touch(*to, least) && touch(most, *from))) {
      *from = empty ? least : LW_MIN(*from, least);
      *to = empty ? most : LW_MAX(*to, most);
      return;
    }
  }
}

void lw_allow_reals(struct lw_repro_check *check, size_t element, long double low, long double high,
                    struct lw_arena *arena) {
  enum lw_scalar scalar = check->scalar;
  double greatest = lw_real(scalar, lw_infinity(scalar) - 1);
  for (int negative = 0; negative < 2; negative++) {
    long double from = fmaxl(negative ? -high : low, 0),
                to = fminl(negative ? -low : high, greatest);
    if (from > to)
      continue;
    uint64_t least = lw_magnitude(scalar, lw_real_bits(scalar, (double)from));
    uint64_t most = lw_magnitude(scalar, lw_real_bits(scalar, (double)to));
    uint64_t sign = negative ? lw_top_bit(scalar) : 0;
    lw_allow_bits(check, element, sign | (least + (lw_real(scalar, least) < from)),
                  sign | (most - (lw_real(scalar, most) > to)), arena);
  }
}

void lw_allow_nans(struct lw_repro_check *check, size_t element, struct lw_arena *arena) {
  uint64_t first = lw_infinity(check->scalar) + 1, sign = lw_top_bit(check->scalar);
  lw_allow_bits(check, element, first, sign - 1, arena);
  lw_allow_bits(check, element, sign | first, sign | (sign - 1), arena);
}

bool lw_allows(const struct lw_repro_check *check, size_t element, uint64_t bits) {
  for (size_t k = 0; k < check->range_count; k++)
    if (bits >= check->ranges[k].least[element] && bits <= check->ranges[k].most[element])
      return true;
  return false;
}
