/* Storage for the values of private variables, inputs and literals. */
#ifndef LW_REGISTERS_H
#define LW_REGISTERS_H

#include "sim/machine.h"

/* Variables whose lifetimes do not overlap share storage, so that a run stays in the cache. */
struct lw_registers *lw_registers_new(const struct lw_case *c);
void lw_registers_free(struct lw_registers *registers);

/* Loads the inputs and uniforms of the machine's current group. */
void lw_load_inputs(struct lw_machine *machine);

/* The value of a variable, or of a literal (held in slot `slot` until that is used again).
 * An absent operand, or an array, reads as zero. Slot LW_MAX_OPERANDS is the guard's. */
struct lw_value lw_operand_value(struct lw_registers *registers, struct lw_operand operand,
                                 unsigned slot);

enum lw_scratch { LW_SCRATCH_RESULT, LW_SCRATCH_PART, LW_SCRATCH_WATCHER, LW_SCRATCHES };

/* Room for any one value of the case. */
struct lw_value lw_scratch_value(const struct lw_registers *registers, enum lw_scratch scratch);

/* Copies `rows` of a value in the lanes and trials that are `active`. */
void lw_assign(const struct lw_value *to, const struct lw_value *from, unsigned rows,
               const lw_trials *active, unsigned lanes);

#endif
