/* Gives the kernels of a CPU's campaign their roles in turn, and deals their hands. */
#include "fuzz/generator/schedule.h"

#include "fuzz/generate.h"

#include <math.h>

/* A hand of some suit; a free kernel; an enduring one. */
enum { S = LW_SUIT_SUBGROUP, G = LW_SUIT_GROUP, W = LW_SUIT_WIDE, P = LW_SUIT_PLAIN, F, E };

/* A round has a batch in each row. Those with plain hands are unoptimised, and take half as long.
 */
static const uint8_t kinds[][LW_BATCH] = {
    {F, S, F, F, F, S, F, G, F, S, F, E, F, F, W, F},
    {F, S, F, F, F, S, F, G, F, S, F, E, F, F, W, F},
    {P, P, P, P, P, P, P, F, P, P, P, P, P, P, P, F},
    {F, S, F, F, F, S, F, G, F, S, F, E, F, F, W, F},
    {P, P, P, P, P, P, P, F, P, P, P, P, P, P, P, F},
};

enum { ROUND = LW_COUNT(kinds) * LW_BATCH };

static const unsigned hand_sizes[LW_SUITS] = {[S] = LW_HAND, [G] = 5, [W] = 5, [P] = 6};

struct lw_schedule lw_schedule_new(const struct lw_repertoire *repertoire, uint64_t key) {
  struct lw_schedule schedule = {&repertoire->device, .key = key};
  for (enum lw_suit suit = 0; suit < LW_SUITS; suit++)
    schedule.decks[suit] = lw_deck_new(repertoire, suit);
  return schedule;
}

void lw_schedule_free(struct lw_schedule *schedule) {
  for (enum lw_suit suit = 0; suit < LW_SUITS; suit++)
    lw_deck_free(&schedule->decks[suit]);
}

/* Wide widths take turns, and each has a deal of its own. A kernel for which the device has no hand
 * stays free. */
static void deal(const struct lw_schedule *schedule, enum lw_suit suit, uint64_t turn,
                 struct lw_role *role) {
  unsigned widths = lw_wide_widths(schedule->device), count = __builtin_popcount(widths);
  if (!schedule->decks[suit].count || (suit == LW_SUIT_WIDE && !count))
    return;
  if (suit == LW_SUIT_WIDE) {
    role->width = lw_nth_bit(widths, turn % count);
    turn /= count;
  }
  uint64_t key = lw_stream(schedule->key, role->width + suit).key;
  role->breadth = LW_MIX_BROAD;
  role->cards = ceil(hand_sizes[suit] / lw_width_cost(schedule->device, role->width));
  for (unsigned i = 0; i < role->cards; i++)
    role->hand[i] = lw_deal(&schedule->decks[suit], key, turn * role->cards + i);
}

struct lw_role lw_role_of(const struct lw_schedule *schedule, uint64_t number) {
  unsigned place = number % ROUND, kind = kinds[place / LW_BATCH][place % LW_BATCH];
  struct lw_role role = {kind == E ? LW_MIX_ENDURING : LW_MIX_THINNED,
                         .unoptimised = kinds[place / LW_BATCH][0] == P};
  uint64_t turn = 0; /* the earlier kernels of its kind */
  for (unsigned i = 0; i < ROUND; i++)
    turn += kinds[i / LW_BATCH][i % LW_BATCH] == kind ? number / ROUND + (i < place) : 0;
  if (kind < LW_SUITS)
    deal(schedule, kind, turn, &role);
  return role;
}
