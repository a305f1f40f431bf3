/* Watches the machine as the judge does, but always goes on with the answer of lane order. */
#include "reports/repro/choices.h"

#include "sim/machine/machine.h"

#include <stdlib.h>

struct choice_finder {
  const struct lw_snapshot *failing;
  lw_choice_taker *take;
  void *context;
};

static bool gives(const struct lw_instance *instance, const struct lw_snapshot *failing) {
  const struct lw_machine *machine = instance->machine;
  lw_ref variable = failing->of_cells ? lw_observed_array(instance) : instance->step->result;
  return variable == failing->variable && instance->index + !failing->of_cells == failing->step &&
         instance->turn == failing->turn && machine->launch == failing->launch &&
         (failing->step == machine->c->step_count || machine->group == failing->group);
}

static bool shares_its_cell(const struct lw_instance *instance, size_t item) {
  const struct lw_value *index = &instance->operand[1];
  if (lw_ops[instance->step->op].family != LW_FAMILY_MEMORY || !instance->step->result)
    return false;
  for (size_t other = 0; other < instance->machine->lanes; other++)
    if (other != item && lw_member(instance->enabled[other], 0) &&
        lw_get(index, 0, other, 0) == lw_get(index, 0, item, 0))
      return true;
  return false;
}

static void choose(void *context, const struct lw_instance *instance, unsigned row, size_t place,
                   unsigned trial, const struct lw_choice *choice,
                   uint64_t *bits) { // NOLINT(readability-non-const-parameter): a watcher's type
  (void)trial, (void)bits;
  const struct choice_finder *finder = context;
  if (gives(instance, finder->failing) && !shares_its_cell(instance, place))
    finder->take(finder->context, row, place, choice);
}

/* A cell's choice is made when it is looked at. */
static void look_at_cells(void *context, struct lw_instance *instance) {
  const struct choice_finder *finder = context;
  if (finder->failing->of_cells && gives(instance, finder->failing)) {
    struct lw_snapshot cells = lw_snapshot_cells(instance, finder->failing->variable, 0);
    lw_snapshot_free(&cells);
  }
}

void lw_find_choices(const struct lw_repro_case *subject, lw_choice_taker *take, void *context) {
  const struct lw_case *c = subject->c;
  const struct lw_dialect *dialect = subject->stack->language->dialect;
  struct choice_finder finder = {&subject->mismatch->expected, take, context};
  bool *followed = lw_alloc(c->step_count + 1, sizeof *followed);
  for (size_t i = 0; i < c->step_count; i++)
    followed[i] = c->steps[i].op != LW_OP_ATOMIC;
  struct lw_layout *layout = lw_layout_new(c, dialect);
  void *in = lw_alloc(layout->in_stride, 1);
  lw_place_inputs(c, layout, in, 1);
  struct lw_watcher watcher = {&finder, look_at_cells, followed, .choose = choose};
  struct lw_machine *machine = lw_machine_new(c, dialect, layout, watcher);
  lw_machine_run(machine, in, 1, subject->mapping, 1);
  lw_machine_free(machine);
  free(in);
  lw_layout_free(layout);
  free(followed);
}
