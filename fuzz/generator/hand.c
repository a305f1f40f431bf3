/* The body of a broad kernel, which plays its hand of forms in as few blocks as it can. */
#include "fuzz/generator/builder.h"

/* The set of the unplayed cards of the kind now being played. */
static unsigned cards_left(const struct lw_builder *b) {
  unsigned left = 0;
  for (unsigned i = 0; i < b->quota; i++)
    left |= (b->hand[i].apart == b->apart) << i;
  return left & ~b->now.played;
}

const struct lw_variant *lw_play_card(struct lw_builder *b) {
  unsigned card = lw_some_bit(b->random, cards_left(b));
  b->now.played |= card;
  return card ? b->hand[__builtin_ctz(card)].variant : NULL;
}

/* Each block costs a compiler about as much as a card, so whole subgroups seldom get one. */
static void add_trick(struct lw_builder *b, unsigned quota) {
  static const uint64_t weights[2][LW_STATEMENTS] = {
      {[LW_DO_OPERATION] = 78,
       [LW_DO_IF] = 3,
       [LW_DO_SWITCH] = 1,
       [LW_DO_LOOP] = 9,
       [LW_DO_CALL] = 9},
      {[LW_DO_IF] = 70, [LW_DO_SWITCH] = 5, [LW_DO_LOOP] = 12, [LW_DO_LEAVE] = 13}};
  enum lw_statement block = lw_weighted(b->random, weights[b->apart], LW_STATEMENTS);
  if (block != LW_DO_OPERATION)
    lw_statements[block](b, quota);
  if (block == LW_DO_OPERATION || (block == LW_DO_LEAVE && lw_require(b, b->now.left)))
    lw_add_statements(b, quota);
}

static void play(struct lw_builder *b, bool apart) {
  b->apart = apart;
  for (unsigned tries = 4; tries && cards_left(b); tries--)
    lw_try_statement(b, add_trick, __builtin_popcount(cards_left(b)));
}

void lw_play_hand(struct lw_builder *b) {
  play(b, false);
  play(b, true);
}
