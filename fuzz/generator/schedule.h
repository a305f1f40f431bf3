/* What each kernel of a campaign on a CPU is for. A CPU compiles a dozen kernels a second, too few
 * to leave it to chance which forms, widths and builds come up. */
#ifndef LW_GENERATOR_SCHEDULE_H
#define LW_GENERATOR_SCHEDULE_H

#include "fuzz/generator/deck.h"
#include "fuzz/generator/mix.h"

struct lw_schedule {
  const struct lw_device *device;
  uint64_t key;
  struct lw_deck decks[LW_SUITS];
};

enum { LW_HAND = 13 }; /* the most cards that a kernel is dealt */

struct lw_role {
  enum lw_breadth breadth; /* LW_MIX_THINNED for a kernel with its batch's mix */
  bool unoptimised;        /* the same for a whole batch */
  unsigned width;          /* 0 leaves it to chance */
  unsigned cards;
  struct lw_card hand[LW_HAND];
};

/* The schedule points into the repertoire, and follows its steering as it is now. */
struct lw_schedule lw_schedule_new(const struct lw_repertoire *repertoire, uint64_t key);
void lw_schedule_free(struct lw_schedule *schedule);

struct lw_role lw_role_of(const struct lw_schedule *schedule, uint64_t number);

#endif
