/* Weighs every form of a device, and deals them by steps of the golden ratio. */
#include "fuzz/generator/deck.h"

#include <math.h>
#include <stdlib.h>

/* Real kernels mostly work in 32 and 64 bits, and their vectors in fours. Free kernels have scalar
 * accesses enough. */
static double weight_of_type(struct lw_form form) {
  bool plain = lw_ops[form.op].family == LW_FAMILY_MEMORY && form.op != LW_OP_ATOMIC;
  unsigned bits = lw_bits(form.type.scalar);
  if (plain && form.type.length > 1 && !lw_has(form.op, LW_BYTE_OFFSET))
    return (bits == 32 ? 3.0 : 1.0) * (form.type.length == 4 ? 4 : 1) / form.type.length;
  double weight = bits >= 32 && form.type.scalar != LW_F64 ? 1.5 : 1;
  if (plain || form.type.length > 1)
    return weight / 12 / form.type.length;

  /* In these, one built-in serves many types. */
  if (form.fn >= LW_FN_LOGICAL_AND && form.fn <= LW_FN_LOGICAL_XOR)
    return weight / 16;
  if (lw_ops[form.op].types == (LW_BOOLS | LW_INTEGERS))
    return weight / (form.scope == LW_SCOPE_GROUP ? 8 : 2);
  bool widened = form.type.scalar == LW_BOOL ? lw_ops[form.op].types & LW_INTEGERS
                                             : form.scope == LW_SCOPE_GROUP && bits < 32;
  return widened ? weight / 6 : weight;
}

/* They also mostly add, or take minima and maxima. */
static double commonness(const struct lw_variant *variant) {
  static const double storages[LW_DEVICE + 1] = {
      [LW_NOWHERE] = 1, [LW_SHARED] = 0.55, [LW_GLOBAL] = 0.35, [LW_DEVICE] = 0.1};
  struct lw_form form = variant->form;
  double weight = weight_of_type(form) * storages[form.storage] / (variant->built_in ? 1 : 32);
  if (form.fn == LW_FN_ADD || form.fn == LW_FN_MIN || form.fn == LW_FN_MAX)
    weight *= form.op == LW_OP_ATOMIC ? 1.5 : 2.2;
  return weight / (form.spelling == LW_SPELL_VENDOR ? 3 : 1);
}

/* The share of a variant's cards that are for parted lanes. Where an operation has a spelling for
 * them, its usual one would only turn into that. Masks come from inputs, so some are full. */
static double share_apart(const struct lw_repertoire *repertoire,
                          const struct lw_variant *variant) {
  struct lw_form form = variant->form;
  if (form.scope == LW_SCOPE_GROUP || !variant->segments[true])
    return 0;
  if (form.spelling == LW_SPELL_NON_UNIFORM)
    return 1;
  form.spelling = LW_SPELL_NON_UNIFORM;
  form.divergent = true;
  return !variant->form.spelling && lw_offers(repertoire, form) ? 0 : 0.6;
}

static void add_card(struct lw_deck *deck, struct lw_card card, double weight) {
  if (!weight)
    return;
  deck->cards = lw_grow(deck->cards, deck->count, sizeof card);
  deck->ends = lw_grow(deck->ends, deck->count, sizeof weight);
  deck->ends[deck->count] = weight + (deck->count ? deck->ends[deck->count - 1] : 0);
  deck->cards[deck->count++] = card;
}

/* How much of a variant's weight a suit has, for whole subgroups and for parted lanes. */
static double share_in(enum lw_suit suit, struct lw_card card, double apart) {
  const struct lw_form *form = &card.variant->form;
  bool folds = lw_ops[form->op].family == LW_FAMILY_FOLD;
  if (suit == LW_SUIT_PLAIN)
    return !card.apart && !(apart && folds);
  double share = card.apart ? apart : (1 - apart) / 4;
  bool masks = form->op == LW_OP_BALLOT; /* whose very bits depend on the width */
  if (suit == LW_SUIT_WIDE)
    return card.variant->built_in ? share * (masks ? 3 : 1) : 0;
  if (form->storage && form->op != LW_OP_ATOMIC)
    share /= 3;
  bool of_group = form->scope == LW_SCOPE_GROUP || form->storage;
  return of_group == (suit == LW_SUIT_GROUP) ? share : 0;
}

static void add_variant(struct lw_deck *deck, const struct lw_repertoire *repertoire,
                        const struct lw_variant *variant, enum lw_suit suit, double scale) {
  double weight = scale * commonness(variant) * lw_leaning(repertoire, &variant->form);
  double apart = share_apart(repertoire, variant);
  for (unsigned parted = 0; parted < 2; parted++) {
    struct lw_card card = {variant, parted};
    add_card(deck, card, weight * share_in(suit, card, apart));
  }
}

/* An operation's weight grows with the number of its forms, though not as fast, and at wide widths
 * hardly at all. */
static void add_operation(struct lw_deck *deck, const struct lw_repertoire *repertoire,
                          enum lw_op op, enum lw_suit suit) {
  const struct lw_variant *first = repertoire->variants[op];
  const struct lw_variant *end = first + repertoire->variant_count[op];
  double sum = 0;
  for (const struct lw_variant *variant = first; variant < end; variant++)
    sum += commonness(variant);
  double scale = pow(sum + 2, suit == LW_SUIT_WIDE ? 0.25 : 0.75) / (sum + 1);
  if (lw_has(op, LW_BYTE_OFFSET) || op == LW_OP_GATHER)
    scale /= 4;
  /* The deal is even over any run of cards, so those that call one built-in lie together. */
  for (enum lw_spelling spelling = 0; spelling < LW_SPELLINGS; spelling++)
    for (const struct lw_variant *variant = first; variant < end; variant++)
      if (variant->form.spelling == spelling)
        add_variant(deck, repertoire, variant, suit, scale);
}

struct lw_deck lw_deck_new(const struct lw_repertoire *repertoire, enum lw_suit suit) {
  struct lw_deck deck = {0};
  for (enum lw_op op = 0; op < LW_OPS; op++)
    if (repertoire->wanted[op] && lw_ops[op].family != LW_FAMILY_TILE)
      add_operation(&deck, repertoire, op, suit);
  for (size_t i = 0; i < deck.count; i++)
    deck.ends[i] /= deck.ends[deck.count - 1];
  return deck;
}

void lw_deck_free(struct lw_deck *deck) {
  free(deck->cards);
  free(deck->ends);
}

struct lw_card lw_deal(const struct lw_deck *deck, uint64_t key, uint64_t number) {
  double way = ((key + number * UINT64_C(0x9e3779b97f4a7c15)) >> 11) * 0x1p-53;
  size_t low = 0, high = deck->count - 1;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (deck->ends[middle] > way)
      high = middle;
    else
      low = middle + 1;
  }
  return deck->cards[low];
}
