/* Draws how a kernel is launched: the shape of its group, its width, its groups and launches. */
#include "fuzz/generator/mix.h"

enum {
  NARROW = 8, /* lanes that a CPU's compiler handles about as fast as one */
  COMMON_WIDTHS = 8 | 16 | 32,
  ALL_WIDTHS = 2 * LW_MAX_WIDTH - 1,

  /* A larger group takes long to judge, so only this percentage of them may run more than once. */
  SMALL_GROUP = 160,
  LARGE_REPEATS = 8,

  /* Lanes of one launch. A retry loop's time grows with the square of those that contend for a
   * cell, and a slow kernel must not look like a hang. */
  MOST_CONTENDERS = 2 * LW_MAX_LANES,
};

enum size { ONE_LANE, BELOW_WIDTH, SHORT_LAST, FULL, LARGE, LARGEST, SIZES };

static unsigned draw_extent(unsigned width, unsigned most, bool ragged, struct lw_random *random) {
  static const uint64_t weights[2][SIZES] = {{[FULL] = 90, [LARGE] = 6, [LARGEST] = 4},
                                             {4, 16, 40, 30, 7, 3}};
  unsigned full = width * lw_between(random, 1, LW_MAX(4, 64 / width));
  switch (lw_weighted(random, weights[ragged], SIZES)) {
  case ONE_LANE:
    return 1;
  case BELOW_WIDTH:
    return lw_between(random, LW_MIN(2, width), LW_MAX(width, 3) - 1);
  case SHORT_LAST: {
    const unsigned tails[] = {1, width - 1, width / 2, lw_below(random, width)};
    return full + LW_ONE_OF(random, tails);
  }
  case FULL:
    return full;
  case LARGE:
    return ragged ? lw_between(random, 1, most) : width * lw_between(random, 1, most / width + 1);
  default:
    return most;
  }
}

static void draw_rows(unsigned shape[3], unsigned width, unsigned most, bool ragged,
                      struct lw_random *random) {
  shape[0] = width * lw_between(random, 1, 2);
  if (ragged && lw_chance(random, 75))
    shape[0] = lw_between(random, 1, lw_chance(random, 60) ? 8 : 2 * width);
  shape[1] = lw_between(random, 2, shape[0] <= 8 ? 9 : 4);
  if (lw_chance(random, 35)) {
    shape[1] = lw_between(random, 1, shape[1]);
    shape[2] = lw_between(random, 2, 4);
  }
  if (lw_chance(random, 4))
    shape[1] = most;
}

static void fit_shape(unsigned shape[3], const struct lw_device *device) {
  unsigned room = LW_MIN(device->max_lanes, LW_MAX_LANES);
  for (unsigned axis = 0; axis < 3; axis++) {
    shape[axis] = LW_MAX(1, LW_MIN(shape[axis], LW_MIN(room, device->max_shape[axis])));
    room /= shape[axis];
  }
}

/* Ragged rows leave a short subgroup whether a device cuts each row or the whole group. */
void lw_draw_shape_of(unsigned shape[3], enum lw_shape_class class, const struct lw_device *device,
                      unsigned width, struct lw_random *random) {
  bool rows = class >= LW_SHAPE_ROWS_FULL;
  bool ragged = class == LW_SHAPE_SHORT_LAST || class == LW_SHAPE_ROWS_RAGGED;
  width = width ? width : device->width ? device->width : NARROW;
  shape[0] = width * (rows ? 1 : 2) + (width <= NARROW ? width * lw_below(random, 4) : 0);
  shape[1] = rows ? lw_between(random, 2, width <= 2 * NARROW ? 3 : 2) : 1;
  shape[2] = rows && lw_chance(random, 85) ? lw_between(random, 2, width <= NARROW ? 3 : 2) : 1;
  unsigned tail = ragged ? lw_between(random, 1 + width / 4, LW_MAX(width, 2) - 1) : 0;
  shape[0] += ragged && tail * shape[1] * shape[2] % width == 0 ? tail | 1 : tail;
  fit_shape(shape, device);
}

static void draw_shape(unsigned shape[3], const struct lw_device *device, const struct lw_mix *mix,
                       unsigned width, struct lw_random *random) {
  unsigned room = LW_MIN(device->max_lanes, LW_MAX_LANES);
  bool ragged = mix->with[LW_WITH_RAGGED_SHAPES];
  if (lw_chance(random, mix->odds.rich_shape))
    lw_draw_shape_of(shape, LW_SHAPE_ROWS_RAGGED, device, width, random);
  else if (lw_at_odds(random, mix->odds.thin_shape))
    shape[lw_between(random, 1, 2)] = lw_between(random, 2, 2 * NARROW);
  else if (mix->with[LW_WITH_ROWS] && lw_chance(random, 40))
    draw_rows(shape, width, room, ragged, random);
  else
    shape[0] = draw_extent(width, room, ragged, random);
  fit_shape(shape, device);
}

unsigned lw_common_widths(const struct lw_device *device) {
  return device->any_width ? COMMON_WIDTHS : device->required_widths & ALL_WIDTHS;
}

/* A CPU's compiler turns a subgroup into a vector, in a time that grows with the width. So wide
 * subgroups are mostly left to the coverage kernels that are assigned them. */
static unsigned draw_width(const struct lw_device *device, const struct lw_mix *mix,
                           struct lw_random *random) {
  enum { POWERS = 8 };
  unsigned widths = lw_common_widths(device);
  if (device->any_width && lw_chance(random, 30))
    widths = ALL_WIDTHS;
  uint64_t weights[POWERS];
  for (unsigned i = 0; i < POWERS; i++) {
    unsigned width = LW_BIT(i);
    unsigned weight = device->gpu || width <= NARROW ? 1000 : mix->coverage ? 0 : 1375 / width;
    weights[i] = widths & width ? weight : 0;
  }
  return widths & LW_BIT(lw_weighted(random, weights, POWERS));
}

unsigned lw_draw_launch(struct lw_case *c, const struct lw_device *device, const struct lw_mix *mix,
                        struct lw_random *random) {
  if (!c->width && mix->with[LW_WITH_REQUIRED_WIDTHS] && lw_chance(random, 70))
    c->width = draw_width(device, mix, random);
  unsigned width = lw_known_width(device, c);
  if (!width)
    width = 8U << lw_below(random, 3);
  draw_shape(c->shape, device, mix, width, random);
  if (lw_lanes(c) > SMALL_GROUP && !lw_chance(random, LARGE_REPEATS))
    return width;
  if (mix->with[LW_WITH_GROUPS] && lw_chance(random, mix->odds.several_groups))
    c->groups = lw_between(random, 2, LW_MIN(4, MOST_CONTENDERS / lw_lanes(c)));
  if (mix->with[LW_WITH_LAUNCHES] && lw_chance(random, 30))
    c->launches = lw_between(random, 2, 3);
  return width;
}
