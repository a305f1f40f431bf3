/* Storage for values. */
#include "sim/registers.h"

#include <stdlib.h>

struct lw_registers {
  struct lw_value *values; /* by variable */
  struct lw_value scratch[LW_SCRATCHES];
  struct lw_operands *operands; /* by step */
  uint64_t *zero;
  lw_trials *always_known;
  size_t places; /* the lanes and the ghost */
  void **blocks;
  size_t block_count;
};

enum { CACHE_LINE = 64 };

static void *claim_block(struct lw_registers *registers, size_t bytes) {
  char *block = lw_alloc(bytes + CACHE_LINE, 1);
  registers->blocks = lw_grow(registers->blocks, registers->block_count, sizeof(void *));
  registers->blocks[registers->block_count++] = block;
  return block + (-(uintptr_t)block % CACHE_LINE);
}

static struct lw_value new_value(struct lw_registers *registers, unsigned rows, bool by_lane) {
  size_t row_stride = (by_lane ? registers->places : 1) * LW_TRIALS;
  uint64_t *bits = claim_block(registers, rows * row_stride * sizeof *bits +
                                              registers->places * sizeof(lw_trials));
  return (struct lw_value){bits, (lw_trials *)(bits + rows * row_stride), by_lane ? LW_TRIALS : 0,
                           row_stride};
}

/* By variable: the last step that needs it, which is a loop's `end` if it must last through that.
 */
static size_t *find_last_uses(const struct lw_case *c) {
  size_t *last = lw_alloc(c->variable_count, sizeof *last);
  unsigned *born = lw_alloc(c->variable_count, sizeof *born); /* within so many loops */
  size_t loop_ends[LW_MAX_DEPTH] = {0};
  unsigned loops = 0;
  for (size_t i = 0; i < c->step_count; i++) {
    const struct lw_step *step = &c->steps[i];
    if (step->declares)
      born[step->result] = loops;
    if (step->op == LW_OP_FOR)
      loop_ends[loops++] = step->end;
    lw_ref used[] = {step->operand[0].variable, step->operand[1].variable,
                     step->operand[2].variable, step->operand[3].variable,
                     step->guard.variable,      step->result};
    for (size_t k = 0; k < LW_COUNT(used); k++) {
      size_t until = born[used[k]] < loops ? loop_ends[born[used[k]]] : i;
      last[used[k]] = LW_MAX(last[used[k]], until);
    }
    if (step->op == LW_OP_SWITCH) /* each arm reads the selector */
      last[used[0]] = LW_MAX(last[used[0]], step->end);
    if (loops && loop_ends[loops - 1] == i)
      loops--;
  }
  free(born);
  return last;
}

/* Gives each private variable the storage of one of as many rows that has died, or else its own. */
static void share_storage(struct lw_registers *registers, const struct lw_case *c) {
  size_t *last = find_last_uses(c);
  lw_ref *holders = lw_alloc(c->variable_count, sizeof *holders);
  size_t held = 0;
  for (lw_ref ref = 1; ref < c->variable_count; ref++)
    if (c->variables[ref].storage == LW_INPUT)
      holders[held++] = ref;
  for (size_t i = 0; i < c->step_count; i++) {
    lw_ref ref = c->steps[i].result;
    if (!c->steps[i].declares)
      continue;
    unsigned rows = lw_rows(c->variables[ref].type);
    size_t best = held;
    for (size_t k = 0; k < held; k++)
      if (last[holders[k]] < i && lw_rows(c->variables[holders[k]].type) == rows &&
          (best == held || last[holders[k]] > last[holders[best]]))
        best = k;
    registers->values[ref] =
        best < held ? registers->values[holders[best]] : new_value(registers, rows, true);
    held += best == held;
    holders[best] = ref;
  }
  free(holders);
  free(last);
}

static struct lw_value value_of(struct lw_registers *registers, struct lw_operand operand) {
  if (registers->values[operand.variable].bits)
    return registers->values[operand.variable];
  struct lw_value value = {.bits = registers->zero, .known = registers->always_known};
  if (operand.literal) {
    value.bits = claim_block(registers, sizeof(uint64_t[LW_TRIALS]));
    LW_EACH_TRIAL(t)
      value.bits[t] = operand.bits;
  }
  return value;
}

static void find_operands(struct lw_registers *registers, const struct lw_case *c) {
  registers->zero = claim_block(registers, sizeof(uint64_t[LW_TRIALS]));
  registers->operands = lw_alloc(c->step_count, sizeof *registers->operands);
  for (size_t i = 0; i < c->step_count; i++) {
    const struct lw_step *step = &c->steps[i];
    struct lw_operands *operands = &registers->operands[i];
    for (unsigned k = 0; k < LW_MAX_OPERANDS; k++)
      operands->operand[k] = value_of(registers, step->operand[k]);
    operands->guard = value_of(registers, step->guard);
    operands->variable = registers->values[step->result];
    operands->result = step->declares ? operands->variable : registers->scratch[LW_SCRATCH_RESULT];
  }
}

struct lw_registers *lw_registers_new(const struct lw_case *c) {
  struct lw_registers *registers = lw_alloc(1, sizeof *registers);
  registers->places = lw_lanes(c) + 1;
  registers->values = lw_alloc(c->variable_count, sizeof *registers->values);
  registers->always_known = claim_block(registers, registers->places * sizeof(lw_trials));
  memset(registers->always_known, 0xff, registers->places * sizeof(lw_trials));
  unsigned most_rows = 1;
  for (lw_ref ref = 1; ref < c->variable_count; ref++) {
    const struct lw_variable *variable = &c->variables[ref];
    most_rows = LW_MAX(most_rows, lw_rows(variable->type));
    if (variable->storage == LW_INPUT || variable->storage == LW_UNIFORM)
      registers->values[ref] =
          new_value(registers, lw_rows(variable->type), variable->storage == LW_INPUT);
  }
  for (int i = 0; i < LW_SCRATCHES; i++)
    registers->scratch[i] = new_value(registers, most_rows, true);
  share_storage(registers, c);
  find_operands(registers, c);
  return registers;
}

void lw_registers_free(struct lw_registers *registers) {
  for (size_t i = 0; i < registers->block_count; i++)
    free(registers->blocks[i]);
  free(registers->blocks);
  free(registers->values);
  free(registers->operands);
  free(registers);
}

void lw_load_inputs(struct lw_machine *machine) {
  const struct lw_case *c = machine->c;
  for (lw_ref ref = 1; ref < c->variable_count; ref++) {
    const struct lw_variable *variable = &c->variables[ref];
    if (variable->storage != LW_INPUT && variable->storage != LW_UNIFORM)
      continue;
    const struct lw_value *value = &machine->registers->values[ref];
    unsigned rows = lw_rows(variable->type);
    unsigned bytes = lw_bytes(variable->type.scalar);
    size_t count = variable->storage == LW_INPUT ? machine->lanes : 1;
    for (unsigned row = 0; row < rows; row++) {
      size_t offset =
          machine->layout->input[ref].offset + (machine->group * rows + row) * count * bytes;
      lw_transpose(lw_at(value, row, 0), machine->in + offset, machine->layout->in_stride,
                   machine->trial_count, bytes, count);
    }
    memset(value->known, 0xff, machine->registers->places * sizeof(lw_trials));
  }
}

const struct lw_operands *lw_operands_of(const struct lw_registers *registers, size_t index) {
  return &registers->operands[index];
}

struct lw_value lw_scratch_value(const struct lw_registers *registers, enum lw_scratch scratch) {
  return registers->scratch[scratch];
}

LW_VECTORISED void lw_assign(const struct lw_value *to, const struct lw_value *from, unsigned rows,
                             const lw_trials *active, unsigned lanes) {
  for (unsigned item = 0; item < lanes; item++) {
    lw_trials mask = active[item];
    for (unsigned row = 0; mask && row < rows; row++) {
      const uint64_t *source = lw_at(from, row, item);
      uint64_t *target = lw_at(to, row, item);
      LW_EACH_TRIAL(t)
        target[t] = lw_pick(mask, t, source[t], target[t]);
    }
    to->known[item] = (from->known[item] & mask) | (to->known[item] & ~mask);
  }
}
