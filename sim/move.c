/* Broadcasts, shuffles, rotations and quad operations: each lane reads one other. */
#include "sim/execute.h"

/* What source_of() gives: a lane, with FILL added if the fill operand is read there; or NOWHERE. */
enum { FILL = 1 << 16, NOWHERE = FILL - 1, QUAD = 4 };

struct rule {
  enum lw_op op;
  enum lw_edge edge;
  int64_t width;
  int64_t segment;
};

/* Widths are nearly always powers of two, and then no division keeps the loop from being a vector.
 */
LW_INLINE int64_t modulo(int64_t number, int64_t divisor, bool binary) {
  return binary ? number & (divisor - 1) : (number % divisor + divisor) % divisor;
}

/* `base` is the first lane of this lane's segment. */
LW_INLINE int64_t source_of(struct rule rule, bool binary, int64_t lane, int64_t base,
                            int64_t operand) {
  bool wraps = rule.edge == LW_EDGE_WRAP;
  bool fills = rule.op == LW_OP_SHUFFLE_UP_FILL || rule.op == LW_OP_SHUFFLE_DOWN_FILL;
  int64_t delta = wraps && !fills ? modulo(operand, rule.width, binary) : operand;
  int64_t end = base + rule.segment;
  int64_t off_the_end = rule.edge == LW_EDGE_UNSPECIFIED ? NOWHERE : lane;
  int64_t up = lane - delta;
  int64_t down = lane + delta;
  int64_t across = lane ^ delta;
  switch (rule.op) {
  case LW_OP_SHUFFLE_UP:
    return up >= base ? up : off_the_end;
  case LW_OP_SHUFFLE_DOWN:
    return down < end ? down : off_the_end;
  case LW_OP_SHUFFLE_UP_FILL:
    return up >= base ? up : up + rule.segment >= base ? FILL + up + rule.segment : NOWHERE;
  case LW_OP_SHUFFLE_DOWN_FILL:
    return down < end ? down : down - rule.segment < end ? FILL + down - rule.segment : NOWHERE;
  case LW_OP_SHUFFLE_XOR:
    return ((across < end) & (across >= (wraps ? 0 : base))) ? across : wraps ? lane : NOWHERE;
  case LW_OP_ROTATE:
    return base + modulo(lane - base + lw_extend(LW_I32, operand), rule.segment, binary);
  case LW_OP_QUAD_SWAP:
    return lane ^ operand;
  case LW_OP_QUAD_BROADCAST:
    return operand < QUAD ? lane - lane % QUAD + operand : NOWHERE;
  default: { /* shuffle and broadcast */
    int64_t index = wraps ? modulo(operand, rule.segment, binary) : operand;
    return index < rule.segment ? base + index : NOWHERE;
  }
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

/* What a lane reads from one lane of the team. */
struct source {
  const uint64_t *bits;
  uint32_t state; /* the trials in which that lane is active; above them, those also specified */
};

/* A table of one row of the operand and then of the fill, each ending with the ghost. */
static void list_sources(const struct lw_moment *moment, const struct lw_team *team, unsigned row,
                         struct source *sources) {
  for (unsigned side = 0; side <= lw_present(moment->step->operand[2]); side++) {
    const struct lw_value *from = &moment->operand[side ? 2 : 0];
    for (unsigned lane = 0; lane <= team->count; lane++) {
      unsigned item = lane < team->count ? team->item[lane] : moment->machine->lanes;
      uint32_t active = moment->active[item];
      *sources++ = (struct source){lw_at(from, row, item), active | (active & from->known[item])
                                                                        << LW_TRIALS};
    }
  }
}

/* Reads, in each trial, the source that it has picked. Returns their states. */
LW_INLINE uint32_t read_sources(uint64_t *to, const struct source *sources, const uint64_t *picks) {
  if (!lw_unlike(picks, picks[0])) {
    memcpy(to, sources[picks[0]].bits, sizeof(uint64_t[LW_TRIALS]));
    return sources[picks[0]].state;
  }
  uint32_t state = 0;
#pragma GCC unroll 16
  for (unsigned t = 0; t < LW_TRIALS; t++) {
    to[t] = sources[picks[t]].bits[t];
    state |= sources[picks[t]].state & (LW_BIT(t) | LW_BIT(t + LW_TRIALS));
  }
  return state;
}

LW_INLINE void move_lanes(const struct lw_moment *moment, struct rule rule, enum lw_op op,
                          bool binary, const struct lw_team *team) {
  bool strays_matter =
      moment->step->op == LW_OP_BROADCAST || moment->machine->dialect->active_source;
  int64_t count = team->count;
  struct source sources[2 * (LW_MAX_LANES + 1)];
  rule.op = op;
  for (unsigned row = 0; row < lw_rows(moment->step->type); row++) {
    list_sources(moment, team, row, sources);
    for (unsigned lane = 0; lane < count; lane++) {
      unsigned item = team->item[lane];
      if (!moment->active[item])
        continue;
      const uint64_t *operand = lw_at(&moment->operand[1], 0, item);
      int64_t base = lane - modulo(lane, rule.segment, binary);
      uint64_t picks[LW_TRIALS];
      LW_EACH_TRIAL(t) { /* an inactive trial's operand may be anything */
        int64_t source = source_of(rule, binary, lane, base, operand[t] & UINT32_MAX);
        picks[t] = LW_MIN(source & NOWHERE, count) + (source >= FILL ? count + 1 : 0);
      }
      uint32_t state = read_sources(lw_at(&moment->result, row, item), sources, picks);
      moment->result.known[item] = state >> LW_TRIALS;
      LW_EACH_IN(t, strays_matter ? moment->active[item] & ~state : 0)
        read_stray(moment, team, item, picks[t] % (count + 1), t);
    }
  }
}

LW_VECTORISED static void move_team(const struct lw_moment *moment, struct rule rule,
                                    const struct lw_team *team) {
  bool binary = (rule.width & (rule.width - 1)) == 0;
  switch (binary ? rule.op : LW_OPS) {
#define SPECIALISE(id)                                                                             \
  case LW_OP_##id:                                                                                 \
    move_lanes(moment, rule, LW_OP_##id, true, team);                                              \
    break;
    /* clang-format off */
  SPECIALISE(BROADCAST) SPECIALISE(SHUFFLE) SPECIALISE(SHUFFLE_UP) SPECIALISE(SHUFFLE_DOWN)
  SPECIALISE(SHUFFLE_XOR) SPECIALISE(SHUFFLE_UP_FILL) SPECIALISE(SHUFFLE_DOWN_FILL) SPECIALISE(ROTATE)
        /* clang-format on */
        default : move_lanes(moment, rule, rule.op, binary, team);
  }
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
  unsigned width = group ? LW_MAX_LANES : machine->mapping.width;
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
