/* How a lane of the plain model reads operands and takes results. */
#include "tests/model/machine.h"

void model_undefined(struct machine *m, enum lw_hazard hazard) {
  if (m->outcome.hazard)
    return;
  m->outcome.hazard = hazard;
  m->outcome.step = m->step - m->c->steps;
}

static struct value read_operand(const struct machine *m, const struct lane *lane,
                                 struct lw_operand operand) {
  const struct lw_variable *variable = &m->c->variables[operand.variable];
  if (variable->storage == LW_PRIVATE)
    return lane->variables[operand.variable];
  struct value value = {FIRM, {operand.bits}};
  unsigned rows = operand.variable ? lw_rows(variable->type) : 0;
  for (unsigned row = 0; row < rows; row++) {
    size_t at = m->group * rows + row;
    if (variable->storage == LW_INPUT)
      at = at * m->everyone.count + lane->id;
    value.row[row] = lw_load(m->trial.in, m->trial.layout->input[operand.variable], at);
  }
  return value;
}

struct value model_operand(const struct machine *m, const struct lane *lane, unsigned index) {
  return read_operand(m, lane, m->step->operand[index]);
}

struct scalar model_scalar(const struct machine *m, const struct lane *lane, unsigned index) {
  struct value value = model_operand(m, lane, index);
  return (struct scalar){value.grade, value.row[0]};
}

uint64_t model_steering(struct machine *m, const struct lane *lane, struct lw_operand operand) {
  struct value value = read_operand(m, lane, operand);
  if (value.grade == UNSPECIFIED)
    model_undefined(m, LW_HAZARD_UNSPECIFIED);
  m->outcome.steered |= value.grade == OPEN;
  return value.row[0];
}

void model_assign(struct machine *m, struct lane *lane, struct value value) {
  struct lw_type type = m->c->variables[m->step->result].type;
  for (unsigned row = 0; value.grade == UNSPECIFIED && row < lw_rows(type); row++)
    value.row[row] = random_bits(&m->random) & lw_all_ones(type.scalar);
  lane->variables[m->step->result] = value;
}

struct lane *model_member(struct party party, int64_t index) {
  if (index >= 0 && index < party.count && party.lanes[index]->index == index)
    return party.lanes[index];
  for (unsigned i = 0; i < party.count; i++)
    if (party.lanes[i]->index == index)
      return party.lanes[i];
  return NULL;
}
