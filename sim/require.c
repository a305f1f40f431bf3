/* The preconditions that operations share, and what happens when a step has several answers. */
#include "sim/execute.h"

#include <stdarg.h>

void lw_complain_of(const struct lw_moment *moment, enum lw_hazard hazard, unsigned item,
                    const char *format, ...) {
  struct lw_machine *machine = moment->machine;
  struct lw_problem *problem =
      hazard == LW_HAZARD_UNSET_READ ? &machine->unset : &machine->undefined;
  if (problem->hazard == LW_HAZARD_NONE) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem->text, sizeof problem->text, format, arguments);
    va_end(arguments);
    problem->hazard = hazard;
    problem->step = moment->index;
  }
  if (problem->hazard == hazard && problem->step == moment->index)
    problem->lanes[item] = true;
}

bool lw_require_known(const struct lw_moment *moment, const struct lw_value *value,
                      const lw_trials *needed, const char *role) {
  bool met = true;
  for (unsigned item = 0; item < moment->machine->lanes; item++) {
    if (needed[item] & ~value->known[item]) {
      lw_complain_of(moment, LW_HAZARD_UNSPECIFIED, item, "an unspecified value is used as %s",
                     role);
      met = false;
    }
  }
  return met;
}

LW_VECTORISED bool lw_require_uniform(const struct lw_moment *moment, const struct lw_value *value,
                                      unsigned rows, const struct lw_team *team) {
  bool met = true;
  for (unsigned row = 0; value->stride && row < rows; row++) {
    uint64_t first[LW_TRIALS] = {0};
    lw_trials seen = 0;
    for (unsigned lane = 0; lane < team->count; lane++) {
      unsigned item = team->item[lane];
      const uint64_t *own = lw_at(value, row, item);
      LW_EACH_TRIAL(t)
        first[t] = lw_pick(seen, t, first[t], own[t]);
      seen |= moment->active[item];
      if (moment->active[item] & lw_differ(first, own)) {
        lw_complain_of(moment, LW_HAZARD_OPERAND, item,
                       "the operand of %s must be the same in all lanes that take part",
                       lw_ops[moment->step->op].name);
        met = false;
      }
    }
  }
  return met;
}

bool lw_require_everyone(const struct lw_moment *moment, bool excuse_exited) {
  const struct lw_machine *machine = moment->machine;
  bool met = true;
  unsigned count;
  const struct lw_team *teams = lw_teams(moment, &count);
  for (const struct lw_team *team = teams; team < teams + count; team++) {
    lw_trials reached = 0;
    for (unsigned lane = 0; lane < team->count; lane++)
      reached |= moment->active[team->item[lane]];
    for (unsigned lane = 0; lane < team->count; lane++) {
      unsigned item = team->item[lane];
      lw_trials awaited = excuse_exited ? reached & machine->present[item] : reached;
      if (item < machine->lanes && (awaited & ~moment->active[item])) {
        lw_complain_of(moment, LW_HAZARD_DIVERGENT, item,
                       "%s needs every lane of the %s, and some do not reach it",
                       lw_ops[moment->step->op].name, lw_scope_name(moment->step->scope));
        met = false;
      }
    }
  }
  return met;
}

void lw_choose(struct lw_moment *moment, unsigned row, unsigned item, unsigned trial,
               const struct lw_choice *choice) {
  struct lw_machine *machine = moment->machine;
  const struct lw_watcher *watcher = &machine->watcher;
  if (choice->state == LW_EXACT)
    return;
  if (choice->state == LW_UNSPECIFIED || (watcher->choose && !moment->followed)) {
    moment->result.known[item] &= ~LW_BIT(trial);
    return;
  }
  (choice->state == LW_BOUNDED ? machine->bounded : machine->chosen)[item] |= LW_BIT(trial);
  if (watcher->choose)
    watcher->choose(watcher->context, moment, row, item, trial, choice,
                    lw_at(&moment->result, row, item) + trial);
}

void lw_execute_collective(struct lw_moment *moment) {
  const struct lw_step *step = moment->step;
  const struct lw_machine *machine = moment->machine;
  bool everyone = step->scope == LW_SCOPE_GROUP || machine->dialect->whole_subgroup;
  if (everyone && !lw_require_everyone(moment, false))
    return;
  for (unsigned item = 0; step->segment > machine->mapping.width && item < machine->lanes; item++)
    if (moment->active[item])
      lw_complain_of(moment, LW_HAZARD_OPERAND, item,
                     "a segment of %u lanes is above the width, %u", step->segment,
                     machine->mapping.width);
  if (lw_ops[step->op].family == LW_FAMILY_VOTE)
    lw_execute_vote(moment);
  else if (lw_ops[step->op].family == LW_FAMILY_MOVE)
    lw_execute_move(moment);
  else
    lw_execute_fold(moment);
}
