/* clang's unoptimised IR on its way to PTX. */
#ifndef LW_SOURCE_IR_H
#define LW_SOURCE_IR_H

#include <stdbool.h>

/* LLVM folds a constant index into a variable's offset in the frame, where `a[4]` cannot be told
 * from the variable after `a`. This gives a copy of the IR whose PTX reaches each array, vector and
 * struct through its own address, and has the checks of lw_check_subscripts(). The IR must have the
 * names of its values. The caller frees it. */
char *lw_prepare_ir(const char *ir, bool keeps_traps);

#endif
