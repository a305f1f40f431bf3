/* Which values and branches agree across lanes, and which steps feed a compared value. */
#include "sim/case/analyse.h"

#include <stdlib.h>

bool lw_step_reads(const struct lw_step *step, lw_ref ref) {
  bool reads = false;
  for (unsigned k = 0; k < LW_READS_IN_STEP; k++)
    reads |= lw_read_by(step, k) == ref;
  return ref && reads;
}

bool lw_step_reads_any(const struct lw_step *step, const bool *flagged) {
  bool reads = false;
  for (unsigned k = 0; k < LW_READS_IN_STEP; k++)
    reads |= flagged[lw_read_by(step, k)];
  return reads;
}

void lw_flag_derived(const struct lw_case *c, bool *flagged) {
  for (bool grew = true; grew;) {
    grew = false;
    for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++)
      if (step->result && !flagged[step->result] && lw_step_reads_any(step, flagged))
        grew = flagged[step->result] = true;
  }
}

static enum lw_spread operands_spread(const struct lw_case *c, const struct lw_step *step) {
  enum lw_spread spread = LW_SAME_IN_GROUP;
  for (unsigned k = 0; k < LW_READS_IN_STEP; k++)
    spread = LW_MAX(spread, c->variables[lw_read_by(step, k)].spread);
  return spread;
}

static enum lw_spread result_spread(const struct lw_case *c, const struct lw_step *step) {
  enum lw_family family = lw_ops[step->op].family;
  if (family == LW_FAMILY_FOLD && lw_is(c->variables[step->result].type.scalar, LW_FLOATS))
    return LW_VARYING; /* each lane may round in an order of its own */
  if (step->op == LW_OP_BROADCAST && c->variables[step->operand[1].variable].spread == LW_VARYING)
    return LW_VARYING; /* some dialects take it for a shuffle */
  if (lw_has(step->op, LW_AGREES))
    return LW_MAX(step->flow, lw_step_is_mapped(step) ? LW_SAME_IN_SUBGROUP : LW_SAME_IN_GROUP);
  if (step->op == LW_OP_FOR)
    return LW_SAME_IN_GROUP;
  bool within_lane = family == LW_FAMILY_ARITHMETIC ||
                     (family == LW_FAMILY_MEMORY && !lw_has(step->op, LW_WRITES));
  return within_lane ? operands_spread(c, step) : LW_VARYING;
}

static bool widen(enum lw_spread *spread, enum lw_spread to) {
  bool changed = to > *spread;
  *spread = LW_MAX(*spread, to);
  return changed;
}

/* One pass over the steps. `jumps` holds, for each `for`, the flow of the jumps that cut it short.
 */
static bool spread_once(struct lw_case *c, enum lw_spread *jumps) {
  size_t openers[LW_MAX_DEPTH + 1] = {0};
  enum lw_spread exited = LW_SAME_IN_GROUP;
  bool changed = false;
  for (size_t i = 0; i < c->step_count; i++) {
    struct lw_step *step = &c->steps[i];
    widen(&step->flow, step->opportunistic ? LW_VARYING : exited);
    if (step->depth) {
      size_t at = openers[step->depth - 1];
      widen(&step->flow, LW_MAX(c->steps[at].flow, jumps[at]));
      widen(&step->flow, operands_spread(c, &c->steps[at]));
    }
    if (lw_has(step->op, LW_OPENS) && !lw_has(step->op, LW_CLOSES))
      openers[step->depth] = i;
    if (step->op == LW_OP_EXIT)
      widen(&exited, step->flow);
    for (unsigned depth = step->depth; lw_has(step->op, LW_JUMPS) && depth-- > 0;) {
      if (c->steps[openers[depth]].op != LW_OP_FOR)
        continue;
      changed |= widen(&jumps[openers[depth]], step->flow);
      if (step->op != LW_OP_EXIT)
        break;
    }
    struct lw_variable *result = &c->variables[step->result];
    if (result->storage == LW_PRIVATE) {
      changed |= widen(&result->spread, result_spread(c, step));
      changed |= !step->declares && widen(&result->spread, step->flow);
    }
  }
  return changed;
}

void lw_analyse_spread(struct lw_case *c) {
  for (size_t i = 0; i < c->variable_count; i++)
    c->variables[i].spread = c->variables[i].storage == LW_INPUT ? LW_VARYING : LW_SAME_IN_GROUP;
  for (size_t i = 0; i < c->step_count; i++)
    c->steps[i].flow = LW_SAME_IN_GROUP;
  enum lw_spread *jumps = lw_alloc(c->step_count, sizeof *jumps);
  while (spread_once(c, jumps))
    continue;
  free(jumps);
}

bool lw_tests_uniform(const struct lw_case *c, const struct lw_step *step) {
  lw_ref tested = step->operand[0].variable;
  return lw_has(step->op, LW_OPENS) && tested && c->variables[tested].spread != LW_VARYING;
}

struct liveness {
  size_t *reach;    /* by step: its index or, inside loops, that of the outermost one's `end` */
  size_t *last_use; /* by variable: the greatest reach of a live step that reads it */
  size_t last_live; /* the greatest reach of any live step */
};

static bool feeds_live_step(const struct lw_case *c, const struct liveness *liveness, size_t index,
                            size_t next_live) {
  const struct lw_step *step = &c->steps[index];
  if (lw_has(step->op, LW_OPENS))
    return next_live < step->end;
  if (lw_has(step->op, LW_JUMPS))
    return liveness->last_live > index;
  if (lw_has(step->op, LW_WRITES) && liveness->last_use[step->operand[0].variable] > index)
    return true;
  return step->op == LW_OP_OBSERVE || (step->result && liveness->last_use[step->result] > index);
}

static bool liveness_once(struct lw_case *c, struct liveness *liveness) {
  bool changed = false;
  size_t next_live = SIZE_MAX;
  for (size_t i = c->step_count; i-- > 0;) {
    struct lw_step *step = &c->steps[i];
    if (!step->live && feeds_live_step(c, liveness, i, next_live)) {
      step->live = changed = true;
      size_t reach = liveness->reach[i];
      liveness->last_live = LW_MAX(liveness->last_live, reach);
      bool stores_only = lw_has(step->op, LW_WRITES) && !lw_has(step->op, LW_READS);
      for (unsigned k = stores_only; k < LW_READS_IN_STEP; k++) {
        lw_ref used = lw_read_by(step, k);
        liveness->last_use[used] = LW_MAX(liveness->last_use[used], reach);
      }
    }
    if (step->live)
      next_live = i;
  }
  return changed;
}

void lw_analyse_liveness(struct lw_case *c) {
  struct liveness liveness = {.reach = lw_alloc(c->step_count, sizeof(size_t)),
                              .last_use = lw_alloc(c->variable_count, sizeof(size_t))};
  size_t loop_end = 0;
  for (size_t i = 0; i < c->step_count; i++) {
    c->steps[i].live = false;
    liveness.reach[i] = LW_MAX(i, loop_end);
    if (c->steps[i].op == LW_OP_FOR)
      loop_end = LW_MAX(loop_end, c->steps[i].end);
  }
  for (size_t i = 0; i < c->variable_count; i++)
    if (c->variables[i].storage >= LW_GLOBAL)
      liveness.last_use[i] = SIZE_MAX;
  while (liveness_once(c, &liveness))
    continue;
  free(liveness.reach);
  free(liveness.last_use);
}
