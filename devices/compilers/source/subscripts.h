/* PTX knows only whole variables, so it does not show that a subscript has left its row or field.
 */
#ifndef LW_SOURCE_SUBSCRIPTS_H
#define LW_SOURCE_SUBSCRIPTS_H

#include <stdbool.h>

/* A copy of clang's unoptimised IR, for the caller to free, in which each access through a
 * subscript of an array is followed by a call of the built-in lw_check_subscript. It comes second,
 * so that the executor reports an access outside the whole variable, whose name it knows. A
 * subscript that only gives a pointer, other than to an atomic, is not checked, since kernels often
 * form one that they do not use. The IR must have the traps of -fsanitize=array-bounds, which then
 * go, unless it `keeps_traps`. */
char *lw_check_subscripts(const char *ir, bool keeps_traps);

#endif
