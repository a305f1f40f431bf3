/* The passes that take away steps and control flow. */
#include "fuzz/reduce/admit.h"
#include "fuzz/reduce/passes.h"
#include "fuzz/reduce/root.h"
#include "sim/case/instrument.h"

#include <stdlib.h>
#include <string.h>

static bool *no_steps(const struct lw_case *c) { return lw_alloc(c->step_count, sizeof(bool)); }

/* Offers the best case without the steps flagged, and clears the flags. */
static void offer_without(const struct lw_round *round, bool *removed) {
  lw_offer(round, lw_round_is_over(round) ? NULL : lw_without(round->best, removed));
  memset(removed, 0, round->best->c->step_count);
}

static void offer_alone(const struct lw_round *round, size_t step, bool masked, const char *words) {
  struct lw_failure failure = *round->best;
  failure.symptom.blamed = step;
  struct lw_case *c = lw_round_is_over(round) ? NULL : lw_isolated(&failure, masked);
  if (!c || (words && !lw_is_named_in(round->device, c, words)))
    return lw_case_free(c);
  unsigned usual = lw_dialect_of(round->device)->width;
  struct lw_case *single = lw_one_group(c, failure.symptom.group);
  single->launches = 1;
  lw_offer(round, lw_plain_launch(c, &failure, usual));
  lw_offer(round, single);
  lw_offer(round, c);
}

/* The collective in divergent flow that is nearest to the first wrong observation. */
static size_t nearest_divergent(const struct lw_failure *best) {
  size_t nearest = best->c->step_count;
  for (size_t i = 0; i < best->c->step_count; i++) {
    const struct lw_step *step = &best->c->steps[i];
    if (lw_is_collective(step->op) && step->flow == LW_VARYING &&
        (i < best->symptom.seen || nearest < best->symptom.blamed ||
         nearest == best->c->step_count))
      nearest = i;
  }
  return nearest;
}

/* The blame for a crash is a guess, and each try costs a process. */
static bool is_fair_guess(const struct lw_failure *best) {
  enum { FEW_STEPS = 4 };
  return best->symptom.kind == LW_KIND_CRASH && best->symptom.blamed < best->c->step_count &&
         lw_is_built_in(best->symptom.op) && lw_working_steps(best->c) <= FEW_STEPS;
}

static bool repeats_form(const struct lw_case *c, size_t index) {
  const struct lw_step *step = &c->steps[index];
  for (const struct lw_step *other = c->steps; other < step; other++)
    if (other->op == step->op && other->fn == step->fn && other->scope == step->scope &&
        other->spelling == step->spelling && lw_same_type(other->type, step->type))
      return true;
  return false;
}

/* One built-in compiles fast, and costs no process if it passes. So to try each is cheaper than
 * halving a kernel that crashes. */
static void offer_each_alone(const struct lw_round *round) {
  struct lw_failure failure = *round->best;
  for (size_t i = 0; i < failure.c->step_count && !lw_round_is_over(round); i++) {
    failure.symptom.blamed = i;
    if (lw_is_built_in(failure.c->steps[i].op) && !repeats_form(failure.c, i))
      lw_offer(round, lw_isolated(&failure, false));
  }
}

/* Most faults need only the step blamed, or the one that a driver's message names, so this
 * usually does in one batch what the other passes would in dozens. */
void lw_isolate_step(const struct lw_round *round) {
  const struct lw_failure *best = round->best;
  bool of_flow = lw_ops[best->symptom.op].family == LW_FAMILY_CONTROL;
  if (lw_is_judged(best->symptom.kind) && best->symptom.blamed == best->c->step_count) {
    struct lw_case *c = lw_case_copy(best->c); /* the least that makes lanes report their places */
    c->step_count = 0;
    lw_add_step(c, (struct lw_step){.op = LW_OP_BARRIER, .scope = LW_SCOPE_SUBGROUP});
    lw_offer(round, c);
  }
  for (int masked = of_flow; masked < 2; masked++) {
    if (lw_is_judged(best->symptom.kind) || is_fair_guess(best))
      offer_alone(round, of_flow ? nearest_divergent(best) : best->symptom.blamed, masked, NULL);
    for (size_t i = 0; strchr(best->symptom.words, '_') && i < best->c->step_count; i++)
      if (lw_is_built_in(best->c->steps[i].op))
        offer_alone(round, i, masked, best->symptom.words);
  }
  if (best->symptom.kind == LW_KIND_CRASH && !is_fair_guess(best))
    offer_each_alone(round);
}

/* If a driver's message names a built-in, offers that in place of an operation composed from it. */
void lw_swap_operation(const struct lw_round *round) {
  const struct lw_failure *best = round->best;
  if (!strchr(best->symptom.words, '_') || best->symptom.blamed == best->c->step_count ||
      !best->c->steps[best->symptom.blamed].result)
    return;
  for (enum lw_op op = 0; op < LW_OPS; op++) {
    if (!lw_is_built_in(op) || lw_has(op, LW_READS | LW_WRITES))
      continue;
    struct lw_case *c = lw_with_operation(best, op);
    if (lw_is_named_in(round->device, c, best->symptom.words))
      lw_offer(round, c);
    else
      lw_case_free(c);
  }
}

/* Flags the steps that do not feed the first wrong observation. Barriers and brackets stay. */
static void flag_unneeded(const struct lw_round *round, bool *removed) {
  const struct lw_case *c = round->best->c;
  const struct lw_dialect *dialect = lw_dialect_of(round->device);
  struct lw_case *unobserved = lw_case_copy(c);
  for (size_t i = 0; i < c->step_count; i++)
    if (c->steps[i].op == LW_OP_OBSERVE && i != round->best->symptom.seen)
      unobserved->steps[i] = (struct lw_step){.op = LW_OP_BARRIER, .scope = LW_SCOPE_GROUP};
  struct lw_error error;
  for (size_t i = lw_validate(unobserved, &error) ? 0 : c->step_count; i < c->step_count; i++) {
    enum lw_op op = c->steps[i].op;
    bool records_choice =
        i && lw_is_witnessed(c, i - 1) && lw_may_choose(c, dialect, &c->steps[i - 1]);
    removed[i] = !unobserved->steps[i].live && !records_choice && op != LW_OP_BARRIER &&
                 !lw_has(op, LW_OPENS | LW_CLOSES);
  }
  lw_case_free(unobserved);
}

/* Flags the steps from `first` up to `end`, but for the brackets of blocks that reach outside, and
 * for the step blamed, its observation and the blocks around them. A kernel that is not judged
 * keeps the observations of the steps that stay, so that its results are used when it is reported.
 */
static void flag_range(const struct lw_failure *best, size_t first, size_t end, bool *removed) {
  const struct lw_step *steps = best->c->steps;
  const struct lw_symptom *symptom = &best->symptom;
  bool certain = lw_is_judged(symptom->kind) && lw_is_built_in(symptom->op) &&
                 !lw_blames_by_guess(best->c, symptom);
  size_t blamed = certain ? symptom->blamed : symptom->seen;
  end = LW_MIN(end, best->c->step_count);
  for (size_t i = first; i < end; i++) {
    size_t last = lw_has(steps[i].op, LW_OPENS) ? steps[i].end : i;
    bool needed = (i <= blamed && blamed <= last) || (i <= symptom->seen && symptom->seen <= last);
    needed |=
        !lw_is_judged(symptom->kind) && i && lw_is_witnessed(best->c, i - 1) && !removed[i - 1];
    if (lw_has(steps[i].op, LW_CLOSES) || last >= end || needed)
      continue;
    memset(removed + i, true, last + 1 - i);
    i = last;
  }
}

void lw_slice_steps(const struct lw_round *round) {
  const struct lw_failure *best = round->best;
  bool *removed = no_steps(best->c);
  if (lw_is_judged(best->symptom.kind)) {
    for (int cut_short = 1; cut_short >= 0; cut_short--) {
      flag_unneeded(round, removed);
      if (cut_short)
        flag_range(best, best->symptom.seen + 1, SIZE_MAX, removed);
      offer_without(round, removed);
    }
  }
  struct lw_case *live = lw_case_copy(best->c);
  lw_remove_dead_code(live);
  lw_offer(round, live);
  free(removed);
}

/* Delta debugging: halves, then quarters, and so on down to single steps; then whole blocks. */
void lw_delete_steps(const struct lw_round *round) {
  const struct lw_failure *best = round->best;
  size_t count = best->c->step_count;
  bool *removed = no_steps(best->c);
  for (size_t parts = 2; parts < 2 * count + 1; parts *= 2) {
    for (size_t part = parts; part-- > 0 && !lw_round_is_over(round);) {
      flag_range(best, part * count / parts, (part + 1) * count / parts, removed);
      offer_without(round, removed);
    }
  }
  for (size_t i = 0; i < count; i++) {
    const struct lw_step *step = &best->c->steps[i];
    if (!lw_has(step->op, LW_OPENS))
      continue;
    flag_range(best, i, lw_has(step->op, LW_CLOSES) ? step->next : step->end + 1, removed);
    offer_without(round, removed);
  }
  free(removed);
}

/* Flags all of a construct but the inside of one arm, and the jumps that would lose their loop. */
static void flag_all_but_arm(const struct lw_case *c, size_t first, size_t arm, bool *removed) {
  size_t end = c->steps[first].end, next = c->steps[arm].next;
  memset(removed + first, true, end + 1 - first);
  memset(removed + arm + 1, false, next - arm - 1);
  for (size_t i = arm + 1; c->steps[first].op == LW_OP_FOR && i < next; i++) {
    removed[i] = c->steps[i].op == LW_OP_BREAK || c->steps[i].op == LW_OP_CONTINUE;
    if (c->steps[i].op == LW_OP_FOR)
      i = c->steps[i].end;
  }
}

/* Offers an arm under a plain `if` that admits the lanes that entered it. */
static void offer_masked_arm(const struct lw_round *round, size_t first, size_t arm,
                             bool *removed) {
  const struct lw_case *old = round->best->c;
  flag_all_but_arm(old, first, arm, removed);
  struct lw_failure masked = *round->best;
  masked.c = lw_case_copy(old);
  lw_ref counter = old->steps[first].result;
  for (size_t i = 0; counter && i < old->step_count; i++)
    for (unsigned k = 0; k < LW_MAX_OPERANDS; k++)
      if (old->steps[i].operand[k].variable == counter)
        masked.c->steps[i].operand[k] = lw_literal(LW_U32, 0);
  masked.c->steps[arm] = (struct lw_step){
      .op = LW_OP_IF, .operand = {lw_use(lw_add_mask(masked.c, round->best, arm))}};
  removed[arm] = removed[old->steps[first].end] = false;
  lw_offer(round, lw_without(&masked, removed));
  memset(removed, 0, old->step_count);
  lw_case_free(masked.c);
}

/* If no lane enters an `if`, its `else` block may as well follow it. */
static void offer_else_after(const struct lw_round *round, size_t first) {
  const struct lw_case *old = round->best->c;
  const struct lw_step *test = &old->steps[first];
  if (test->op != LW_OP_IF || test->next == test->end ||
      memchr(lw_lanes_that_ran(round->best, first), true, (size_t)old->groups * lw_lanes(old)))
    return;
  struct lw_case *c = lw_case_copy(old);
  c->steps[test->next] = c->steps[test->end];
  lw_remove_steps(c, test->end, 1);
  lw_offer(round, c);
}

void lw_unwrap_blocks(const struct lw_round *round) {
  const struct lw_case *c = round->best->c;
  bool *removed = no_steps(c);
  for (size_t first = 0; first < c->step_count && !lw_round_is_over(round); first++) {
    if (!lw_has(c->steps[first].op, LW_OPENS) || lw_has(c->steps[first].op, LW_CLOSES))
      continue;
    for (size_t arm = first; arm != c->steps[first].end; arm = c->steps[arm].next) {
      if (c->steps[arm].next == arm + 1)
        continue;
      flag_all_but_arm(c, first, arm, removed);
      offer_without(round, removed);
      offer_masked_arm(round, first, arm, removed);
    }
    offer_else_after(round, first);
  }
  free(removed);
}

static void offer_step(const struct lw_round *round, size_t index, struct lw_step step) {
  const struct lw_step *old = &round->best->c->steps[index];
  if (step.spelling == old->spelling && step.segment == old->segment &&
      step.alignment == old->alignment && lw_present(step.guard) == lw_present(old->guard))
    return;
  struct lw_case *c = lw_case_copy(round->best->c);
  c->steps[index] = step;
  lw_offer(round, c);
}

/* A collective of a literal may be folded away, and its neighbours cannot be given other values. */
static void offer_input(const struct lw_round *round, size_t index) {
  struct lw_case *c = lw_case_copy(round->best->c);
  struct lw_operand *operand = &c->steps[index].operand[0];
  *operand = lw_use(lw_add_filled(c, LW_INPUT, lw_scalar_type(operand->scalar), operand->bits));
  lw_offer(round, c);
}

void lw_simplify_steps(const struct lw_round *round) {
  const struct lw_case *c = round->best->c;
  for (size_t i = 0; i < c->step_count; i++) {
    struct lw_step plainer[] = {c->steps[i], c->steps[i], c->steps[i], c->steps[i], c->steps[i]};
    plainer[0].spelling = LW_SPELL_USUAL;
    plainer[1].guard = (struct lw_operand){0};
    plainer[2].segment = 0;
    plainer[3].segment = LW_MIN(c->steps[i].segment, 2);
    plainer[4].alignment = 0;
    for (size_t k = 0; k < LW_COUNT(plainer); k++)
      offer_step(round, i, plainer[k]);
    if (lw_works_on_literal(c, i))
      offer_input(round, i);
  }
}
