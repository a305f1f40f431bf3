/* Reductions and scans. */
#include "sim/execute.h"

LW_INLINE void fold_with(const struct lw_moment *moment, const struct lw_team *team, enum lw_fn fn,
                         bool logical) {
  enum lw_op op = moment->step->op;
  enum lw_scalar scalar = lw_fold_scalar(moment->step->fn, moment->step->type.scalar);
  uint64_t sign = lw_sign_bit(scalar);
  uint64_t ones = lw_all_ones(scalar);
  uint64_t identity = lw_identity(fn, scalar);
  uint64_t total[LW_TRIALS];
  lw_trials known = LW_ALL_TRIALS;
  LW_EACH_TRIAL(t)
    total[t] = identity;
  for (unsigned lane = 0; lane < team->count; lane++) {
    unsigned item = team->item[lane];
    const uint64_t *own = lw_at(&moment->operand[0], 0, item);
    uint64_t *to = lw_at(&moment->result, 0, item);
    lw_trials active = moment->active[item];
    if (op == LW_OP_SCAN_EXCLUSIVE) {
      memcpy(to, total, sizeof total);
      moment->result.known[item] = known;
    }
    LW_EACH_TRIAL(t) {
      uint64_t term = lw_pick(active, t, logical ? own[t] != 0 : own[t], identity);
      total[t] = lw_combine(fn, sign, total[t], term) & ones;
    }
    known &= moment->operand[0].known[item] | ~active;
    if (op == LW_OP_SCAN_INCLUSIVE) {
      memcpy(to, total, sizeof total);
      moment->result.known[item] = known;
    }
  }
  for (unsigned lane = 0;
       (op == LW_OP_REDUCE || op == LW_OP_CLUSTERED_REDUCE) && lane < team->count; lane++) {
    memcpy(lw_at(&moment->result, 0, team->item[lane]), total, sizeof total);
    moment->result.known[team->item[lane]] = known;
  }
}

LW_VECTORISED static void fold_integers(const struct lw_moment *moment,
                                        const struct lw_team *team) {
  switch (moment->step->fn) {
#define SPECIALISE(id, logical)                                                                    \
  case LW_FN_##id:                                                                                 \
    fold_with(moment, team, LW_FN_##id, logical);                                                  \
    break;
    /* clang-format off */
  SPECIALISE(ADD, false) SPECIALISE(MUL, false) SPECIALISE(MIN, false) SPECIALISE(MAX, false)
  SPECIALISE(AND, false) SPECIALISE(OR, false) SPECIALISE(XOR, false)
  SPECIALISE(LOGICAL_AND, true) SPECIALISE(LOGICAL_OR, true)
        /* clang-format on */
        default : fold_with(moment, team, LW_FN_LOGICAL_XOR, true);
  }
}

/* A float fold of one team in one trial, as far as it has come. */
struct progress {
  struct lw_terms terms;
  bool known;
  uint64_t bits;
  struct lw_choice choice;
};

static void conclude(struct progress *progress) {
  progress->bits = lw_fold_terms(&progress->terms, &progress->choice);
  if (!progress->known)
    progress->choice.state = LW_UNSPECIFIED;
}

static void give(struct lw_moment *moment, unsigned item, unsigned trial,
                 const struct progress *progress) {
  lw_at(&moment->result, 0, item)[trial] = progress->bits;
  if (progress->choice.state != LW_EXACT)
    lw_choose(moment, 0, item, trial, &progress->choice);
}

static void fold_reals(struct lw_moment *moment, const struct lw_team *team) {
  const struct lw_step *step = moment->step;
  const struct lw_arithmetic arithmetic =
      lw_arithmetic_of(moment->machine->dialect, step->type.scalar, false);
  bool scan = step->op == LW_OP_SCAN_INCLUSIVE || step->op == LW_OP_SCAN_EXCLUSIVE;
  uint64_t seen[LW_MAX_LANES];
  lw_trials trials = 0;
  for (unsigned lane = 0; lane < team->count; lane++) {
    moment->result.known[team->item[lane]] = LW_ALL_TRIALS;
    trials |= moment->active[team->item[lane]];
  }
  LW_EACH_IN(t, trials) {
    struct progress progress;
    progress.terms = lw_start_terms(&arithmetic, step->fn, seen);
    progress.known = true;
    conclude(&progress);
    for (unsigned lane = 0; lane < team->count; lane++) {
      unsigned item = team->item[lane];
      if (!lw_member(moment->active[item], t))
        continue;
      if (step->op == LW_OP_SCAN_EXCLUSIVE)
        give(moment, item, t, &progress);
      lw_add_term(&progress.terms, lw_at(&moment->operand[0], 0, item)[t]);
      progress.known &= lw_member(moment->operand[0].known[item], t);
      if (scan)
        conclude(&progress);
      if (step->op == LW_OP_SCAN_INCLUSIVE)
        give(moment, item, t, &progress);
    }
    conclude(&progress);
    for (unsigned lane = 0; !scan && lane < team->count; lane++)
      if (lw_member(moment->active[team->item[lane]], t))
        give(moment, team->item[lane], t, &progress);
  }
}

/* Cooperative groups start an exclusive scan from a zeroed value, whatever its function. */
static void let_first_be_zero(struct lw_moment *moment, const struct lw_team *team) {
  enum lw_scalar scalar = lw_fold_scalar(moment->step->fn, moment->step->type.scalar);
  const struct lw_choice choice = {.state = LW_CHOSEN, .scalar = scalar, .few_count = 1};
  lw_trials seen = 0;
  for (unsigned lane = 0; lw_identity(moment->step->fn, scalar) && lane < team->count; lane++) {
    unsigned item = team->item[lane];
    LW_EACH_IN(t, moment->active[item] & ~seen)
      lw_choose(moment, 0, item, t, &choice);
    seen |= moment->active[item];
  }
}

void lw_execute_fold(struct lw_moment *moment) {
  const struct lw_step *step = moment->step;
  unsigned span = step->segment ? step->segment : LW_MAX_LANES;
  unsigned count;
  const struct lw_team *teams = lw_teams(moment, &count);
  for (const struct lw_team *team = teams; team < teams + count; team++) {
    for (unsigned first = 0; first < team->count; first += span) {
      struct lw_team cluster = lw_segment_of(team, first, span);
      if (lw_is(step->type.scalar, LW_FLOATS))
        fold_reals(moment, &cluster);
      else
        fold_integers(moment, &cluster);
    }
    if (step->op == LW_OP_SCAN_EXCLUSIVE && moment->machine->dialect->exclusive_zero)
      let_first_be_zero(moment, team);
  }
}
