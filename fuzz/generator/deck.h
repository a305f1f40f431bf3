/* The deck: a device's forms, dealt so that each comes up in step with its weight. Forms drawn
 * independently would leave some out of a short campaign, by chance alone. */
#ifndef LW_GENERATOR_DECK_H
#define LW_GENERATOR_DECK_H

#include "fuzz/generator/random.h"
#include "fuzz/generator/repertoire.h"

struct lw_card {
  const struct lw_variant *variant;
  bool apart; /* it is for lanes that a branch has parted */
};

struct lw_deck {
  struct lw_card *cards;
  double *ends; /* of each card's share of the way from 0 to 1 */
  size_t count;
};

/* The forms that are dealt together. A barrier makes all of a kernel dearer to compile. */
enum lw_suit {
  LW_SUIT_SUBGROUP,
  LW_SUIT_GROUP, /* with all that uses memory */
  LW_SUIT_WIDE,  /* any built-in, for wide subgroups, which are too dear to meet every form */
  /* For unoptimised builds, which are quick to compile and so carry most of the cards for whole
   * subgroups. It lacks the many folds that are meant for parted lanes. */
  LW_SUIT_PLAIN,
  LW_SUITS
};

/* The deck points into the repertoire, and follows its steering as it is now. It may be empty. */
struct lw_deck lw_deck_new(const struct lw_repertoire *repertoire, enum lw_suit suit);
void lw_deck_free(struct lw_deck *deck);

/* Card `number` of the endless deal that `key` starts. The deck must not be empty. */
struct lw_card lw_deal(const struct lw_deck *deck, uint64_t key, uint64_t number);

#endif
