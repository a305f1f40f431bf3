/* What every conforming device must give in a mismatch's failing observation. */
#include "reports/repro/model.h"

#include "sim/case/analyse.h"
#include "sim/case/instrument.h"

#include <stdlib.h>

struct model_builder {
  struct lw_model *model;
  const struct lw_repro_case *subject;
  bool passed;       /* the failing observation */
  bool flow_derived; /* a choice has reached a branch */
  struct fact {
    bool chosen;    /* some lane held one of several right answers */
    bool derived;   /* from such a value */
    bool relevant;  /* to what the failing observation may hold */
    uint64_t *bits; /* row 0 of a private variable, by group and local id */
  } * facts;
};

/* Where a row of an observation lies in the output. */
static size_t offset_of(const struct lw_repro_case *subject, const struct lw_snapshot *snapshot,
                        unsigned row, size_t item) {
  struct lw_location location = lw_locate_snapshot(subject->c, subject->layout, snapshot);
  return location.region.offset +
         (location.first + row * snapshot->count + item) * lw_bytes(snapshot->type.scalar);
}

static bool is_choice(enum lw_state state) { return state == LW_CHOSEN || state == LW_BOUNDED; }

/* Adds the values whose state is in the set. */
static void add_outputs(struct lw_outputs *outputs, const struct lw_repro_case *subject,
                        const struct lw_snapshot *snapshot, unsigned states) {
  for (size_t i = 0; i < lw_rows(snapshot->type) * snapshot->count; i++) {
    size_t item = i % snapshot->count;
    unsigned row = i / snapshot->count;
    enum lw_state state = snapshot->state[item];
    if (!(states & LW_BIT(state)))
      continue;
    LW_APPEND(outputs->items, outputs->count,
              (struct lw_output){snapshot->step, snapshot->variable, item, row,
                                 offset_of(subject, snapshot, row, item), state,
                                 state == LW_ABSENT ? lw_poison(snapshot->type.scalar)
                                                    : snapshot->bits[i]});
  }
}

/* Whether the device's recorded ballots were not those of lockstep. */
static bool left_lockstep(const struct lw_repro_case *subject, const struct lw_snapshot *report) {
  const struct lw_mismatch *mismatch = subject->mismatch;
  for (size_t i = 0; i < 2 * report->count; i++) {
    size_t offset = offset_of(subject, report, i / report->count, i % report->count);
    if (report->state[i % report->count] == LW_EXACT &&
        offset + sizeof(uint64_t) <= mismatch->out_bytes &&
        lw_load_bytes((const char *)mismatch->out + offset, sizeof(uint64_t)) != report->bits[i])
      return true;
  }
  return false;
}

static void note_observation(struct model_builder *builder, const struct lw_snapshot *snapshot) {
  const struct lw_repro_case *subject = builder->subject;
  const struct lw_snapshot *failing = &subject->mismatch->expected;
  struct lw_model *model = builder->model;
  bool is_failing =
      failing->count && offset_of(subject, snapshot, 0, 0) == offset_of(subject, failing, 0, 0);
  bool is_report = lw_report_seen_by(subject->c, snapshot->step);
  if (is_report && !is_failing && left_lockstep(subject, snapshot)) {
    builder->facts[snapshot->variable].chosen = true;
    add_outputs(&model->chosen, subject, snapshot, LW_BIT(LW_EXACT));
  }
  if (!is_failing && builder->facts[snapshot->variable].relevant)
    add_outputs(&model->chosen, subject, snapshot, LW_BIT(LW_CHOSEN) | LW_BIT(LW_BOUNDED));
  if (builder->passed)
    return;
  builder->passed = is_failing;
  if (is_failing) {
    add_outputs(&model->failing, subject, snapshot, ~0U);
    model->flow_derived = builder->flow_derived;
    model->derived = builder->flow_derived || builder->facts[snapshot->variable].derived;
  } else if (is_report && !left_lockstep(subject, snapshot)) {
    add_outputs(&model->splits, subject, snapshot, LW_BIT(LW_EXACT));
  }
}

static uint64_t value_of(const struct model_builder *builder, struct lw_operand operand,
                         unsigned group, size_t item) {
  const struct lw_case *c = builder->subject->c;
  const struct lw_variable *variable = &c->variables[operand.variable];
  size_t place = (size_t)group * lw_lanes(c) + item;
  if (variable->storage == LW_PRIVATE)
    return builder->facts[operand.variable].bits[place];
  if (!variable->data_count)
    return operand.bits;
  return lw_datum(variable, variable->storage == LW_UNIFORM ? group : place);
}

static void note_updates(struct model_builder *builder, const struct lw_snapshot *snapshot,
                         bool derived) {
  const struct lw_case *c = builder->subject->c;
  const struct lw_step *step = &c->steps[snapshot->step];
  struct lw_model *model = builder->model;
  struct lw_snapshot witness = *snapshot;
  witness.step++;
  model->updates_sure &= !derived && !builder->flow_derived && step->type.length == 1;
  size_t unit = lw_has(step->op, LW_BYTE_OFFSET) ? lw_bytes(step->type.scalar) : 1;
  for (size_t item = 0; model->updates_sure && item < snapshot->count; item++) {
    if (snapshot->state[item] == LW_ABSENT ||
        (lw_present(step->guard) && !value_of(builder, step->guard, snapshot->group, item)))
      continue;
    LW_APPEND(
        model->updates, model->update_count,
        (struct lw_lane_write){
            snapshot->step, item, value_of(builder, step->operand[1], snapshot->group, item) / unit,
            value_of(builder, step->operand[2], snapshot->group, item),
            value_of(builder, step->operand[3], snapshot->group, item),
            lw_is_witnessed(c, snapshot->step) ? offset_of(builder->subject, &witness, 0, item)
                                               : SIZE_MAX});
  }
}

static bool reads_choice(const struct model_builder *builder, const struct lw_step *step) {
  bool touched = false;
  for (unsigned k = 0; k < LW_READS_IN_STEP; k++) {
    lw_ref ref = lw_read_by(step, k);
    touched |= builder->facts[ref].chosen || builder->facts[ref].derived;
  }
  return touched;
}

static void note_step(struct model_builder *builder, const struct lw_snapshot *snapshot) {
  const struct lw_case *c = builder->subject->c;
  const struct lw_step *step = &c->steps[snapshot->step];
  const struct lw_step *report =
      step->scope == LW_SCOPE_SUBGROUP ? lw_report_before(c, snapshot->step) : NULL;
  bool derived = reads_choice(builder, step) || (report && builder->facts[report->result].chosen);
  builder->flow_derived |= derived && lw_has(step->op, LW_OPENS);
  if (lw_has(step->op, LW_WRITES))
    builder->facts[step->operand[0].variable].derived |= derived;
  if (lw_has(step->op, LW_WRITES) && step->operand[0].variable == builder->model->array)
    note_updates(builder, snapshot, derived);
  if (!step->result)
    return;
  struct fact *result = &builder->facts[step->result];
  result->derived |= derived;
  for (size_t item = 0; item < snapshot->count; item++) {
    result->chosen |= is_choice(snapshot->state[item]);
    if (snapshot->state[item] != LW_ABSENT)
      result->bits[snapshot->group * snapshot->count + item] = snapshot->bits[item];
  }
}

static void note(void *context, const struct lw_snapshot *snapshot, uint64_t bank_conflicts) {
  (void)bank_conflicts;
  struct model_builder *builder = context;
  const struct lw_case *c = builder->subject->c;
  if (snapshot->step == c->step_count || c->steps[snapshot->step].op == LW_OP_OBSERVE)
    note_observation(builder, snapshot);
  else
    note_step(builder, snapshot);
}

static lw_ref array_in_question(const struct lw_case *c, const struct lw_snapshot *failing) {
  if (failing->of_cells)
    return failing->variable;
  bool of_atomic = failing->step && lw_is_witnessed(c, failing->step - 1) &&
                   c->steps[failing->step - 1].op == LW_OP_ATOMIC;
  return of_atomic ? c->steps[failing->step - 1].operand[0].variable : 0;
}

/* Says whether that is news. */
static bool make_relevant(struct model_builder *builder, lw_ref ref) {
  bool news = ref && !builder->facts[ref].relevant;
  builder->facts[ref].relevant |= news;
  return news;
}

/* All that feeds the failing observation or any branch, whatever the order of the steps. Every
 * access to such an array counts, since each tells of the order in which the lanes came to it. */
static void find_relevant(struct model_builder *builder) {
  const struct lw_case *c = builder->subject->c;
  for (bool grew = make_relevant(builder, builder->subject->mismatch->expected.variable); grew;) {
    grew = false;
    for (const struct lw_step *step = c->steps + c->step_count; step-- > c->steps;) {
      enum lw_family family = lw_ops[step->op].family;
      if (family != LW_FAMILY_CONTROL && !builder->facts[step->result].relevant &&
          !(family == LW_FAMILY_MEMORY && builder->facts[step->operand[0].variable].relevant))
        continue;
      grew |= make_relevant(builder, step->result);
      for (unsigned k = 0; k < LW_READS_IN_STEP; k++)
        grew |= make_relevant(builder, lw_read_by(step, k));
    }
  }
}

/* An observation that no lane should have made leaves no snapshot. */
static void note_absence(struct model_builder *builder) {
  struct lw_snapshot absent = builder->subject->mismatch->expected;
  absent.state = lw_alloc(absent.count, sizeof *absent.state);
  note_observation(builder, &absent);
  free(absent.state);
}

void lw_build_model(struct lw_model *model, const struct lw_repro_case *subject) {
  const struct lw_case *c = subject->c;
  *model = (struct lw_model){.array = array_in_question(c, &subject->mismatch->expected),
                             .is_report = lw_report_seen_by(c, subject->mismatch->expected.step),
                             .updates_sure = true};
  struct model_builder builder = {model, subject,
                                  .facts = lw_alloc(c->variable_count, sizeof(struct fact))};
  for (lw_ref ref = 1; ref < c->variable_count; ref++)
    if (c->variables[ref].storage == LW_PRIVATE)
      builder.facts[ref].bits = lw_alloc(c->groups, lw_lanes(c) * sizeof(uint64_t));
  find_relevant(&builder);
  struct lw_simulation simulation;
  model->defined = lw_simulate(c, subject->stack->language->dialect, subject->mapping, note,
                               &builder, &simulation);
  if (model->defined && !builder.passed && subject->mismatch->expected.count)
    note_absence(&builder);
  for (lw_ref ref = 1; ref < c->variable_count; ref++)
    free(builder.facts[ref].bits);
  free(builder.facts);
}

void lw_model_free(struct lw_model *model) {
  free(model->failing.items);
  free(model->chosen.items);
  free(model->splits.items);
  free(model->updates);
}
