/* The operations. Each family is a function of a moment's mask and operands that fills in its
 * result, in the active lanes at least. */
#ifndef LW_EXECUTE_H
#define LW_EXECUTE_H

#include "sim/machine.h"

void lw_execute_place(struct lw_moment *moment);
void lw_execute_arithmetic(struct lw_moment *moment);
void lw_execute_query(struct lw_moment *moment);
void lw_execute_vote(struct lw_moment *moment);
void lw_execute_move(struct lw_moment *moment);
void lw_execute_fold(struct lw_moment *moment);

/* A vote, move or fold, among the lanes that are active. */
void lw_execute_collective(struct lw_moment *moment);

/* Records the first problem of its kind, and adds `item` to its lanes while the step is the same.
 */
void lw_complain_of(const struct lw_moment *moment, enum lw_hazard hazard, unsigned item,
                    const char *format, ...) LW_PRINTF(4);

/* These three complain, and return false, where the step breaks their rule. */

/* The value is specified wherever `needed`. `role` is what it serves as, such as "an address". */
bool lw_require_known(const struct lw_moment *moment, const struct lw_value *value,
                      const lw_trials *needed, const char *role);
/* The first `rows` of the value are the same in the team's active lanes. */
bool lw_require_uniform(const struct lw_moment *moment, const struct lw_value *value, unsigned rows,
                        const struct lw_team *team);
/* In each team of the step's scope, all lanes are active or none. */
bool lw_require_everyone(const struct lw_moment *moment, bool excuse_exited);

/* Settles a result that is not exact. `row` of it already holds the answer of lanes in order. */
void lw_choose(struct lw_moment *moment, unsigned row, unsigned item, unsigned trial,
               const struct lw_choice *choice);

/* The part of a team that starts at lane `first` and has at most `length` lanes. */
static inline struct lw_team lw_segment_of(const struct lw_team *team, unsigned first,
                                           unsigned length) {
  return (struct lw_team){.item = team->item + first, .count = LW_MIN(length, team->count - first)};
}

/* `fn` on integers or bools. Flipping `sign`, a signed type's top bit, makes their order unsigned.
 */
LW_INLINE uint64_t lw_combine(enum lw_fn fn, uint64_t sign, uint64_t a, uint64_t b) {
  switch (fn) {
  case LW_FN_ADD:
    return a + b;
  case LW_FN_SUB:
    return a - b;
  case LW_FN_MUL:
    return a * b;
  case LW_FN_MIN:
    return (a ^ sign) < (b ^ sign) ? a : b;
  case LW_FN_MAX:
    return (a ^ sign) > (b ^ sign) ? a : b;
  case LW_FN_AND:
  case LW_FN_LOGICAL_AND:
    return a & b;
  case LW_FN_OR:
  case LW_FN_LOGICAL_OR:
    return a | b;
  default:
    return a ^ b;
  }
}

#endif
