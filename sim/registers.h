/* Storage for the values of private variables, inputs and literals. */
#ifndef LW_REGISTERS_H
#define LW_REGISTERS_H

#include "sim/machine.h"

/* Variables whose lifetimes do not overlap share storage, so that a run stays in the cache. */
struct lw_registers *lw_registers_new(const struct lw_case *c);
void lw_registers_free(struct lw_registers *registers);

/* Loads the inputs and uniforms of the machine's current group. */
void lw_load_inputs(struct lw_machine *machine);

/* Where a step finds its values. An absent operand, or an array, reads as zero. */
struct lw_operands {
  struct lw_value operand[LW_MAX_OPERANDS];
  struct lw_value guard;
  struct lw_value variable; /* that the step assigns */
  struct lw_value result;   /* the same if the step declares it; else scratch, to assign from */
};

const struct lw_operands *lw_operands_of(const struct lw_registers *registers, size_t index);

enum lw_scratch { LW_SCRATCH_RESULT, LW_SCRATCH_PART, LW_SCRATCH_WATCHER, LW_SCRATCHES };

/* Room for any one value of the case. */
struct lw_value lw_scratch_value(const struct lw_registers *registers, enum lw_scratch scratch);

/* Copies `rows` of a value in the lanes and trials that are `active`. */
void lw_assign(const struct lw_value *to, const struct lw_value *from, unsigned rows,
               const lw_trials *active, unsigned lanes);

#endif
