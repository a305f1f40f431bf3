/* Draws how a kernel is launched: the shape of its group, its width, its groups and launches. */
#include "fuzz/generator/mix.h"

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

static void draw_shape(unsigned shape[3], const struct lw_device *device, const struct lw_mix *mix,
                       unsigned width, struct lw_random *random) {
  unsigned room = LW_MIN(device->max_lanes, LW_MAX_LANES);
  bool ragged = mix->with[LW_WITH_RAGGED_SHAPES];
  if (mix->with[LW_WITH_ROWS] && lw_chance(random, 40))
    draw_rows(shape, width, room, ragged, random);
  else
    shape[0] = draw_extent(width, room, ragged, random);
  for (unsigned axis = 0; axis < 3; axis++) {
    shape[axis] = LW_MAX(1, LW_MIN(shape[axis], LW_MIN(room, device->max_shape[axis])));
    room /= shape[axis];
  }
}

double lw_width_cost(const struct lw_device *device, unsigned width) {
  return device->gpu || width <= 8 ? 1 : width / 10.0;
}

static unsigned draw_width(const struct lw_device *device, unsigned widths,
                           struct lw_random *random) {
  enum { POWERS = 8 };
  uint64_t weights[POWERS];
  for (unsigned i = 0; i < POWERS; i++)
    weights[i] = widths & LW_BIT(i) ? 1000 / lw_width_cost(device, LW_BIT(i)) : 0;
  return widths & LW_BIT(lw_weighted(random, weights, POWERS));
}

unsigned lw_draw_launch(struct lw_case *c, const struct lw_device *device, const struct lw_mix *mix,
                        struct lw_random *random) {
  enum { COMMON_WIDTHS = 8 | 16 | 32, ALL_WIDTHS = 2 * LW_MAX_WIDTH - 1, SMALL_GROUP = 160 };
  unsigned widths = device->required_widths & ALL_WIDTHS;
  if (device->any_width)
    widths = lw_chance(random, 70) ? COMMON_WIDTHS : ALL_WIDTHS;
  if (mix->with[LW_WITH_REQUIRED_WIDTHS] && lw_chance(random, 70))
    c->width = draw_width(device, widths, random);
  unsigned width = c->width ? c->width : device->width;
  if (!width)
    width = 8U << lw_below(random, 3);

  draw_shape(c->shape, device, mix, width, random);
  if (lw_lanes(c) <= SMALL_GROUP && mix->with[LW_WITH_GROUPS] && lw_chance(random, 40))
    c->groups = lw_between(random, 2, 4);
  if (lw_lanes(c) <= SMALL_GROUP && mix->with[LW_WITH_LAUNCHES] && lw_chance(random, 30))
    c->launches = lw_between(random, 2, 3);
  return width;
}
