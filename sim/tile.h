/* Gluon's operations on N-dimensional tiles: their operand checks, and their lowering. */
#ifndef LW_TILE_H
#define LW_TILE_H

#include "sim/case.h"

/* The checks that all tile operations share. The operands are the tile, the indices and the values.
 */
bool lw_check_tile_step(const struct lw_case *c, const struct lw_step *step,
                        struct lw_error *error);

/* A validated copy of the case in which each tile operation has become gathers, scatters and
 * atomics that keep its line. Position p of its broadcast shape falls to local id `p % lanes` in
 * turn `p / lanes`. NULL if that copy would pass a limit. */
struct lw_case *lw_lower(const struct lw_case *c, struct lw_error *error);

#endif
