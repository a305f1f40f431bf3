/* Finds the step that causes a fault, which need not be the one that shows it. */
#include "fuzz/reduce/root.h"

#include "fuzz/cures/selector.h"
#include "fuzz/reduce/admit.h"
#include "fuzz/reduce/edit.h"
#include "sim/case/instrument.h"

#include <stdlib.h>
#include <string.h>

static void blame(struct lw_failure *failure, size_t index) {
  failure->symptom.blamed = index;
  failure->symptom.op = failure->c->steps[index].op;
}

/* A place only picks the lanes that enter a block, and is blamed where its own value is wrong. */
static bool can_mislead_lanes(enum lw_op op) {
  return lw_is_built_in(op) && lw_ops[op].family != LW_FAMILY_PLACE;
}

/* If the wrong lanes enter a block, and reduction could not remove a built-in, that built-in is
 * to blame. The blame for a crash or a refusal is a guess, unless the driver names a built-in. */
void lw_settle_blame(const struct lw_device *device, struct lw_failure *failure) {
  bool of_flow = lw_ops[failure->symptom.op].family == LW_FAMILY_CONTROL;
  for (size_t i = 0; i < failure->c->step_count; i++)
    if ((of_flow && can_mislead_lanes(failure->c->steps[i].op)) || lw_is_named(device, failure, i))
      blame(failure, i);
}

bool lw_blames_by_guess(const struct lw_case *c, const struct lw_symptom *symptom) {
  if (symptom->kind != LW_KIND_WRONG || symptom->of_flow || symptom->seen == c->step_count ||
      symptom->blamed == c->step_count)
    return false;
  lw_ref observed = c->steps[symptom->seen].operand[0].variable;
  return !lw_is_array(&c->variables[observed]) && c->steps[symptom->blamed].result != observed;
}

bool *lw_steps_behind(const struct lw_failure *failure) {
  const struct lw_case *c = failure->c;
  const struct lw_symptom *symptom = &failure->symptom;
  bool *feeds = lw_alloc(c->step_count + 1, sizeof *feeds);
  if (!symptom->of_flow && symptom->seen == c->step_count)
    return memset(feeds, true, c->step_count);
  bool *read = lw_alloc(c->variable_count, sizeof *read);
  for (size_t i = 0; i < c->step_count; i++) {
    const struct lw_step *step = &c->steps[i];
    bool shows = symptom->of_flow ? lw_ops[step->op].family == LW_FAMILY_CONTROL
                                  : i == symptom->seen || lw_has(step->op, LW_WRITES);
    for (unsigned k = 0; shows && k < LW_MAX_OPERANDS; k++)
      read[step->operand[k].variable] = true;
  }
  for (bool grew = true; grew;) { /* in a loop, a step may feed an earlier one */
    grew = false;
    for (size_t i = c->step_count; i-- > 0;) {
      const struct lw_step *step = &c->steps[i];
      if (feeds[i] || !step->result || !read[step->result])
        continue;
      feeds[i] = grew = true;
      for (unsigned k = 0; k < LW_MAX_OPERANDS; k++)
        read[step->operand[k].variable] = true;
    }
  }
  free(read);
  return feeds;
}

/* Whether a step only masks or observes the one that is blamed. */
static bool is_scaffolding(const struct lw_case *c, size_t index, size_t blamed) {
  const struct lw_step *step = &c->steps[index];
  if (step->op == LW_OP_IF)
    return index < blamed && step->next > blamed &&
           c->variables[step->operand[0].variable].storage == LW_INPUT;
  if (step->op == LW_OP_BARRIER)
    return index > blamed && lw_has(c->steps[blamed].op, LW_WRITES);
  return step->op == LW_OP_OBSERVE || step->op == LW_OP_END || lw_reports_split(c, index);
}

bool lw_is_lone_step(const struct lw_failure *failure) {
  const struct lw_case *c = failure->c;
  size_t blamed = failure->symptom.blamed;
  bool lone = blamed < c->step_count &&
              (lw_is_built_in(c->steps[blamed].op) || lw_is_tested(c->steps[blamed].op));
  for (size_t i = 0; lone && i < c->step_count; i++)
    lone = i == blamed || is_scaffolding(c, i, blamed);
  return lone;
}

/* Drivers count a collective's lanes with subgroup_size, so any of them may fail where that is
 * wrong. */
static bool follows_size(struct lw_bench *bench, struct lw_failure *failure) {
  const struct lw_device *device = lw_worker_device(bench->worker);
  const struct lw_symptom *symptom = &failure->symptom;
  const struct lw_case *c = failure->c;
  bool had_subgroups =
      lw_is_judged(symptom->kind) ? symptom->mapping.width != 0 : !symptom->while_compiling;
  if (!had_subgroups || !lw_case_is_mapped(c) || symptom->op == LW_OP_SUBGROUP_SIZE ||
      symptom->kind == LW_KIND_UNPORTABLE || c->shape[0] % failure->mapping.width == 0)
    return false;
  struct lw_experiment size = {.c = lw_size_query(c->shape, c->width)};
  lw_run_experiments(bench, failure, &size, 1);
  bool follows = size.result >= LW_FAILS && size.symptom.kind == LW_KIND_WRONG &&
                 size.symptom.op == LW_OP_SUBGROUP_SIZE;
  if (follows)
    lw_adopt(failure, device, &size);
  lw_experiment_free(&size);
  return follows;
}

/* The case with another operation for the step blamed, if that step's code calls its built-in. */
static struct lw_case *with_part(const struct lw_device *device, const struct lw_failure *failure,
                                 enum lw_op op, enum lw_scope scope) {
  size_t blamed = failure->symptom.blamed;
  struct lw_case *c = lw_with_operation(failure, op);
  c->steps[blamed].scope = scope;
  struct lw_identifier name = {""};
  if (lw_finish_case(device, c))
    name = lw_built_in_of(device, c, blamed);
  if (*name.text && lw_step_calls(device, failure->c, blamed, name.text))
    return c;
  lw_case_free(c);
  return NULL;
}

static bool follows_part(struct lw_bench *bench, struct lw_failure *failure) {
  const struct lw_device *device = lw_worker_device(bench->worker);
  size_t blamed = failure->symptom.blamed, count = 0;
  if (!lw_is_lone_step(failure) || !(lw_all_built_ins() >> failure->symptom.op & 1) ||
      *lw_built_in_of(device, failure->c, blamed).text)
    return false;
  struct lw_experiment *parts = NULL;
  for (enum lw_op op = 0; op < LW_OPS; op++) {
    for (int group = false; (lw_all_built_ins() >> op & 1) && group <= true; group++) {
      struct lw_case *c =
          with_part(device, failure, op, group ? LW_SCOPE_GROUP : lw_default_scope(op));
      if (c)
        LW_APPEND(parts, count, (struct lw_experiment){.c = c, .inputs = LW_FRESH_INPUTS});
    }
  }
  lw_run_experiments(bench, failure, parts, count);
  const struct lw_experiment *best = NULL;
  for (const struct lw_experiment *part = parts; part < parts + count; part++)
    if (part->result == LW_FAILS && (!best || part->needed_fresh < best->needed_fresh))
      best = part;
  bool follows = best;
  if (follows)
    lw_adopt(failure, device, best);
  while (count)
    lw_experiment_free(&parts[--count]);
  free(parts);
  return follows;
}

bool lw_find_root(struct lw_bench *bench, struct lw_failure *failure) {
  return failure->symptom.aspect == LW_RESULTS &&
         (follows_size(bench, failure) || follows_part(bench, failure));
}
