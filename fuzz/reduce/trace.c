/* What a case's variables held, and which lanes ran each step, when the fault showed. */
#include "fuzz/reduce/trace.h"

#include <stdlib.h>

struct recorder {
  struct lw_specimen *specimen;
  size_t moment; /* the step at which values stop changing */
  bool stopped[LW_MAX_GROUPS];
  bool *visited; /* [step][group] */
};

/* Lanes that a variable's first assignment misses get the value of one that it does not, so that a
 * value which was uniform stays so if a mask is taken away. */
static void record_value(struct lw_specimen *specimen, const struct lw_snapshot *snapshot,
                         bool first) {
  size_t lanes = snapshot->count, rows = lw_rows(snapshot->type);
  uint64_t **values = &specimen->values[snapshot->variable];
  if (!*values)
    *values = lw_alloc(specimen->c->groups * rows * lanes, sizeof **values);
  size_t donor = 0;
  while (donor + 1 < lanes && snapshot->state[donor] == LW_ABSENT)
    donor++;
  for (size_t item = 0; item < lanes; item++) {
    bool present = snapshot->state[item] != LW_ABSENT;
    donor = present ? item : donor;
    for (size_t row = 0; row < rows && (present || first); row++)
      (*values)[(snapshot->group * rows + row) * lanes + item] =
          snapshot->bits[row * lanes + donor] & lw_all_ones(snapshot->type.scalar);
  }
}

static void record(void *context, const struct lw_snapshot *snapshot, uint64_t bank_conflicts) {
  (void)bank_conflicts;
  struct recorder *recorder = context;
  struct lw_specimen *specimen = recorder->specimen;
  const struct lw_case *c = specimen->c;
  if (snapshot->step == c->step_count || snapshot->of_cells)
    return;
  const struct lw_step *step = &c->steps[snapshot->step];
  bool *visited = &recorder->visited[snapshot->step * c->groups + snapshot->group];
  bool *stopped = &recorder->stopped[snapshot->group];
  bool *ran = lw_lanes_that_ran(specimen, snapshot->step) + snapshot->group * snapshot->count;
  for (size_t item = 0; item < snapshot->count && !(*stopped && *visited); item++)
    ran[item] = snapshot->state[item] != LW_ABSENT;
  *stopped |= snapshot->step == recorder->moment && snapshot->turn == specimen->symptom.turn &&
              snapshot->launch == specimen->symptom.launch;
  bool first = step->declares && !*visited;
  if (step->result && snapshot->variable == step->result && (first || !*stopped))
    record_value(specimen, snapshot, first);
  *visited = true;
}

void lw_trace_specimen(struct lw_specimen *specimen, const struct lw_dialect *dialect) {
  const struct lw_case *c = specimen->c;
  const struct lw_symptom *symptom = &specimen->symptom;
  struct recorder recorder = {.specimen = specimen,
                              .moment = LW_MIN(symptom->blamed, symptom->seen),
                              .visited = lw_alloc(c->step_count * c->groups, sizeof(bool))};
  specimen->values = lw_alloc(c->variable_count, sizeof *specimen->values);
  specimen->ran = lw_alloc(c->step_count * c->groups, lw_lanes(c));
  struct lw_simulation simulation;
  lw_simulate(c, dialect, &specimen->mapping, record, &recorder, &simulation);
  free(recorder.visited);
}

void lw_specimen_free(struct lw_specimen *specimen) {
  for (size_t i = 0; specimen->values && i < specimen->c->variable_count; i++)
    free(specimen->values[i]);
  free(specimen->values);
  free(specimen->ran);
  lw_mismatch_free(&specimen->evidence);
  lw_case_free(specimen->c);
  *specimen = (struct lw_specimen){0};
}
