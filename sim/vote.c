/* Ballots, votes, matches and elections. */
#include "sim/execute.h"
#include "sim/real.h"

/* A team's result: up to two rows, and the trials in which it is specified. */
struct tally {
  uint64_t rows[2][LW_TRIALS];
  lw_trials known;
};

LW_INLINE void add_lane(struct tally *tally, unsigned lane, lw_trials set) {
  uint64_t *row = tally->rows[lane / 64 % 2];
  LW_EACH_TRIAL(t)
    row[t] |= lw_member(set, t) << (lane % 64);
}

LW_INLINE void give(const struct lw_moment *moment, unsigned item, const struct tally *tally) {
  for (unsigned row = 0; row < (lw_ops[moment->step->op].result == 'm' ? 2 : 1); row++) {
    uint64_t *to = lw_at(&moment->result, row, item);
    LW_EACH_TRIAL(t)
      to[t] = tally->rows[row][t];
  }
  moment->result.known[item] = tally->known;
}

LW_INLINE void count_votes(const struct lw_moment *moment, const struct lw_team *team,
                           struct tally *tally) {
  enum lw_op op = moment->step->op;
  lw_trials ayes = 0;
  lw_trials noes = 0;
  for (unsigned lane = 0; lane < team->count; lane++) {
    unsigned item = team->item[lane];
    lw_trials aye = moment->active[item] & lw_nonzero(lw_at(&moment->operand[0], 0, item));
    ayes |= aye;
    noes |= moment->active[item] & ~aye;
    if (op == LW_OP_BALLOT)
      add_lane(tally, lane, aye);
    if (op == LW_OP_COUNT) {
      LW_EACH_TRIAL(t)
        tally->rows[0][t] += lw_member(aye, t);
    }
  }
  if (op == LW_OP_ANY || op == LW_OP_ALL)
    lw_expand(tally->rows[0], op == LW_OP_ANY ? ayes : ~noes);
}

/* The trials in which the team's active lanes do not all hold the same bits. */
LW_INLINE lw_trials unequal_bits(const struct lw_moment *moment, const struct lw_team *team) {
  uint64_t in_some[LW_TRIALS] = {0};
  uint64_t in_all[LW_TRIALS];
  memset(in_all, 0xff, sizeof in_all);
  for (unsigned lane = 0; lane < team->count; lane++) {
    const uint64_t *own = lw_at(&moment->operand[0], 0, team->item[lane]);
    lw_trials active = moment->active[team->item[lane]];
    LW_EACH_TRIAL(t) {
      in_some[t] |= lw_pick(active, t, own[t], 0);
      in_all[t] &= lw_pick(active, t, own[t], UINT64_MAX);
    }
  }
  return lw_differ(in_some, in_all);
}

/* Floats compare by value for all_equal, and a match sees a NaN's bits only if the dialect keeps
 * them. */
static void compare_reals(const struct lw_moment *moment, const struct lw_team *team,
                          lw_trials *unequal, lw_trials *known) {
  const struct lw_dialect *dialect = moment->machine->dialect;
  enum lw_scalar scalar = moment->step->type.scalar;
  bool by_value = moment->step->op == LW_OP_ALL_EQUAL;
  lw_trials nonzero = 0, nan = 0, subnormal = 0, one = 0, several = 0;
  for (unsigned lane = 0; lane < team->count; lane++) {
    const uint64_t *own = lw_at(&moment->operand[0], 0, team->item[lane]);
    lw_trials active = moment->active[team->item[lane]];
    several |= one & active;
    one |= active;
    LW_EACH_IN(t, active) {
      nonzero |= (lw_magnitude(scalar, own[t]) != 0) << t;
      nan |= lw_is_nan(scalar, own[t]) << t;
      subnormal |= lw_is_subnormal(scalar, own[t]) << t;
    }
  }
  if (!by_value) {
    *known &= dialect->keeps_nan_bits ? LW_ALL_TRIALS : ~nan;
    return;
  }
  /* No specification says whether a lone NaN is compared with itself. */
  *known &= dialect->nan_rule == LW_NAN_UNSPECIFIED ? ~nan : ~nan | several;
  *known &= lw_is(scalar, dialect->flushes) ? ~subnormal : LW_ALL_TRIALS;
  *unequal = (*unequal & nonzero) | nan;
}

LW_INLINE void match_each(const struct lw_moment *moment, const struct lw_team *team,
                          lw_trials known) {
  for (unsigned lane = 0; lane < team->count; lane++) {
    struct tally tally = {.known = known};
    const uint64_t *own = lw_at(&moment->operand[0], 0, team->item[lane]);
    for (unsigned other = 0; (known & moment->active[team->item[lane]]) && other < team->count;
         other++) {
      const uint64_t *theirs = lw_at(&moment->operand[0], 0, team->item[other]);
      lw_trials active = moment->active[team->item[other]];
      uint64_t *row = tally.rows[other / 64];
      LW_EACH_TRIAL(t)
        row[t] |= (lw_member(active, t) & (own[t] == theirs[t])) << (other % 64);
    }
    give(moment, team->item[lane], &tally);
  }
}

/* Where any lane may win, each in turn is asked whether it did, until one has; the last must. */
static void elect(struct lw_moment *moment, const struct lw_team *team) {
  const struct lw_choice either = {
      .state = LW_CHOSEN, .scalar = LW_BOOL, .few_count = 2, .few = {0, 1}};
  lw_trials later[LW_MAX_LANES + 1];
  later[team->count] = 0;
  for (unsigned lane = team->count; lane-- > 0;)
    later[lane] = later[lane + 1] | moment->active[team->item[lane]];
  lw_trials undecided = LW_ALL_TRIALS;
  lw_trials known = LW_ALL_TRIALS;
  lw_trials contested = 0;
  for (unsigned lane = 0; lane < team->count; lane++) {
    unsigned item = team->item[lane];
    uint64_t *won = lw_at(&moment->result, 0, item);
    lw_trials candidate = moment->active[item] & undecided;
    lw_expand(won, candidate);
    moment->result.known[item] = known;
    if (!moment->machine->dialect->lowest_elected) {
      contested |= candidate & later[lane + 1];
      LW_EACH_IN(t, candidate & later[lane + 1])
        lw_choose(moment, 0, item, t, &either);
    }
    moment->machine->chosen[item] |= contested;
    known = moment->result.known[item];
    undecided &= ~lw_nonzero(won);
  }
}

LW_VECTORISED static void vote(const struct lw_moment *moment, const struct lw_team *team) {
  enum lw_op op = moment->step->op;
  bool fits = lw_ops[op].result != 'm' || moment->machine->mapping.width <= LW_MAX_WIDTH;
  struct tally tally = {.known = fits ? LW_ALL_TRIALS : 0};
  for (unsigned lane = 0; lane < team->count; lane++)
    tally.known &= moment->operand[0].known[team->item[lane]] | ~moment->active[team->item[lane]];

  if (op == LW_OP_ALL_EQUAL || op == LW_OP_MATCH_ALL || op == LW_OP_MATCH_ANY) {
    lw_trials unequal = unequal_bits(moment, team);
    if (lw_is(moment->step->type.scalar, LW_FLOATS))
      compare_reals(moment, team, &unequal, &tally.known);
    if (op == LW_OP_MATCH_ANY) {
      match_each(moment, team, tally.known);
      return;
    }
    if (op == LW_OP_ALL_EQUAL)
      lw_expand(tally.rows[0], ~unequal);
    for (unsigned lane = 0; op == LW_OP_MATCH_ALL && lane < team->count; lane++)
      add_lane(&tally, lane, moment->active[team->item[lane]] & ~unequal);
  } else {
    count_votes(moment, team, &tally);
  }
  for (unsigned lane = 0; lane < team->count; lane++)
    give(moment, team->item[lane], &tally);
}

void lw_execute_vote(struct lw_moment *moment) {
  unsigned count;
  const struct lw_team *teams = lw_teams(moment, &count);
  for (const struct lw_team *team = teams; team < teams + count; team++) {
    if (moment->step->op == LW_OP_ELECT)
      elect(moment, team);
    else
      vote(moment, team);
  }
}
