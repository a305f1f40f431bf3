/* Broadcasts, shuffles, rotations and quad operations: each lane reads one other. */
#include "sim/execute.h"

/* What source_of() gives: a lane, with FILL added if the fill operand is read there; or NOWHERE. */
enum { FILL = 1 << 16, NOWHERE = FILL - 1, QUAD = 4 };

struct rule {
  enum lw_op op;
  enum lw_edge edge;
  unsigned width;
  unsigned segment;
};

/* Widths are nearly always powers of two, and a division would take most of a shuffle's time. */
LW_INLINE uint64_t modulo(uint64_t number, unsigned divisor) {
  return divisor & (divisor - 1) ? number % divisor : number & (divisor - 1);
}

LW_INLINE unsigned shifted_source(const struct rule *rule, unsigned lane, int64_t shift,
                                  bool fills) {
  int64_t segment = rule->segment;
  int64_t within = (int64_t)modulo(lane, rule->segment) + shift;
  if (within >= 0 && within < segment)
    return lane + shift;
  if (!fills)
    return rule->edge == LW_EDGE_UNSPECIFIED ? NOWHERE : lane;
  if (within < -segment || within >= 2 * segment)
    return NOWHERE;
  return FILL + lane + shift + (within < 0 ? segment : -segment);
}

LW_INLINE unsigned source_of(const struct rule *rule, unsigned lane, uint64_t operand) {
  bool wraps = rule->edge == LW_EDGE_WRAP;
  unsigned base = lane - modulo(lane, rule->segment);
  int64_t delta = wraps ? modulo(operand, rule->width) : operand;
  switch (rule->op) {
  case LW_OP_SHUFFLE_UP:
    return shifted_source(rule, lane, -delta, false);
  case LW_OP_SHUFFLE_DOWN:
    return shifted_source(rule, lane, delta, false);
  case LW_OP_SHUFFLE_UP_FILL:
    return shifted_source(rule, lane, -(int64_t)operand, true);
  case LW_OP_SHUFFLE_DOWN_FILL:
    return shifted_source(rule, lane, (int64_t)operand, true);
  case LW_OP_QUAD_SWAP:
    return lane ^ operand;
  case LW_OP_SHUFFLE_XOR: {
    int64_t source = lane ^ delta;
    if (wraps)
      return source < base + rule->segment ? source : lane;
    return source >= base && source < base + rule->segment ? source : NOWHERE;
  }
  case LW_OP_ROTATE: {
    int64_t whole_turns = (int64_t)rule->segment << 32; /* keeps the sum positive */
    return base + modulo(whole_turns + (lane - base) + (int32_t)operand, rule->segment);
  }
  case LW_OP_QUAD_BROADCAST:
    return operand < QUAD ? lane - lane % QUAD + operand : NOWHERE;
  default: /* shuffle and broadcast */
    if (wraps)
      return base + modulo(operand, rule->segment);
    return operand < rule->segment ? base + operand : NOWHERE;
  }
}

/* Whether reading no lane at all, or one that is absent or inactive, makes the run undefined. */
static bool stray_is_undefined(const struct lw_moment *moment, const struct lw_team *team,
                               unsigned source, unsigned trial) {
  const struct lw_machine *machine = moment->machine;
  enum lw_stray_index rule = machine->dialect->stray_broadcast;
  if (moment->step->scope == LW_SCOPE_GROUP || machine->dialect->active_source)
    return true;
  if (moment->step->op != LW_OP_BROADCAST || source < team->count)
    return false;
  unsigned active = 0;
  for (unsigned lane = 0; rule == LW_STRAY_UNDEFINED_IF_FULL && lane < team->count; lane++)
    active += lw_member(moment->active[team->item[lane]], trial);
  return rule == LW_STRAY_UNDEFINED || active == team->size;
}

static void read_stray(const struct lw_moment *moment, const struct lw_team *team, unsigned item,
                       unsigned source, unsigned trial) {
  if (stray_is_undefined(moment, team, source, trial))
    lw_complain_of(moment, LW_HAZARD_OPERAND, item, "%s reads a lane that is %s",
                   lw_ops[moment->step->op].name, source < team->count ? "inactive" : "not there");
}

LW_INLINE void move_lane(const struct lw_moment *moment, const struct rule *rule,
                         const struct lw_team *team, unsigned lane, unsigned rows) {
  unsigned item = team->item[lane];
  const uint64_t *operand = lw_at(&moment->operand[1], 0, item);
  bool same_in_all = !lw_unlike(operand, operand[0]);
  lw_trials known = 0;
  LW_EACH_IN(t, same_in_all ? 1 : moment->active[item]) {
    lw_trials trials = same_in_all ? moment->active[item] : LW_BIT(t);
    unsigned source = source_of(rule, lane, operand[t]);
    const struct lw_value *from = &moment->operand[source & FILL ? 2 : 0];
    source %= FILL;
    unsigned other = source < team->count ? team->item[source] : moment->machine->lanes;
    LW_EACH_IN(stray, trials & ~moment->active[other])
      read_stray(moment, team, item, source, stray);
    known |= trials & moment->active[other] & from->known[other];
    for (unsigned row = 0; row < rows; row++) {
      if (same_in_all)
        memcpy(lw_at(&moment->result, row, item), lw_at(from, row, other),
               sizeof(uint64_t[LW_TRIALS]));
      else
        lw_at(&moment->result, row, item)[t] = lw_at(from, row, other)[t];
    }
  }
  moment->result.known[item] = known;
}

LW_VECTORISED static void move_team(const struct lw_moment *moment, struct rule rule,
                                    const struct lw_team *team) {
  unsigned rows = lw_rows(moment->step->type);
  for (unsigned lane = 0; lane < team->count; lane++)
    if (moment->active[team->item[lane]])
      move_lane(moment, &rule, team, lane, rows);
}

LW_VECTORISED static void broadcast_first(const struct lw_moment *moment,
                                          const struct lw_team *team) {
  const struct lw_value *from = &moment->operand[0];
  for (unsigned row = 0; row < lw_rows(moment->step->type); row++) {
    uint64_t first[LW_TRIALS] = {0};
    lw_trials seen = 0;
    lw_trials known = 0;
    for (unsigned lane = 0; lane < team->count; lane++) {
      unsigned item = team->item[lane];
      const uint64_t *own = lw_at(from, row, item);
      uint64_t *to = lw_at(&moment->result, row, item);
      LW_EACH_TRIAL(t)
        to[t] = first[t] = lw_pick(seen, t, first[t], own[t]);
      known |= ~seen & moment->active[item] & from->known[item];
      seen |= moment->active[item];
      moment->result.known[item] = known;
    }
  }
}

static bool needs_uniform_operand(const struct lw_step *step, const struct lw_dialect *dialect) {
  if (step->op == LW_OP_BROADCAST || step->op == LW_OP_ROTATE || step->op == LW_OP_QUAD_BROADCAST)
    return dialect->uniform_source || step->scope == LW_SCOPE_GROUP;
  return step->op != LW_OP_SHUFFLE && dialect->uniform_delta;
}

void lw_execute_move(struct lw_moment *moment) {
  const struct lw_machine *machine = moment->machine;
  const struct lw_step *step = moment->step;
  bool group = step->scope == LW_SCOPE_GROUP;
  unsigned width = group ? machine->lanes : machine->mapping.width;
  struct rule rule = {step->op, group ? LW_EDGE_UNSPECIFIED : machine->dialect->edge, width,
                      step->segment ? step->segment : width};
  if (!lw_require_known(moment, &moment->operand[1], moment->active, "a lane index"))
    return;
  unsigned count;
  const struct lw_team *teams = lw_teams(moment, &count);
  for (const struct lw_team *team = teams; team < teams + count; team++) {
    unsigned span = step->op == LW_OP_QUAD_BROADCAST ? QUAD : width;
    for (unsigned first = 0; first < team->count; first += span) {
      struct lw_team agreeing = lw_segment_of(team, first, span);
      if (needs_uniform_operand(step, machine->dialect))
        lw_require_uniform(moment, &moment->operand[1], 1, &agreeing);
    }
    if (step->op == LW_OP_BROADCAST_FIRST)
      broadcast_first(moment, team);
    else
      move_team(moment, rule, team);
  }
}
