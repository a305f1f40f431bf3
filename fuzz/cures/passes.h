/* The passes that cures.def names. Each writes a changed copy of a case. */
#ifndef LW_CURES_PASSES_H
#define LW_CURES_PASSES_H

#include "fuzz/cures/cure.h"
#include "fuzz/reduce/edit.h"

enum lw_value_class {
  LW_VALUE_NAN,
  LW_VALUE_INFINITY,
  LW_VALUE_MINUS_ZERO,
  LW_VALUE_SUBNORMAL,
  LW_VALUE_NEGATIVE,
  LW_VALUE_NOT_TRUTH,
  LW_VALUE_LARGE,
};

struct lw_curing {
  const struct lw_device *device;
  const struct lw_mapping *mapping;
  const struct lw_case *from;
  const bool *chosen; /* by step of `from`: whether it fits the selector */
  int argument;       /* of the change's row */
  struct lw_case *to; /* starts as a copy of `from`; a pass may replace it */
};

/* False if it changed nothing. It need not validate what it makes. */
typedef bool lw_cure_pass(struct lw_curing *curing);

/* steps.c */
lw_cure_pass lw_cure_convert_by_word, lw_cure_split_values, lw_cure_compose, lw_cure_respell,
    lw_cure_add_barrier, lw_cure_add_opaque_copy, lw_cure_add_store;

/* flow.c */
lw_cure_pass lw_cure_hide_tests, lw_cure_part_tests, lw_cure_vary_tests, lw_cure_vary_bounds,
    lw_cure_inline_calls, lw_cure_prune_blocks, lw_cure_test_loops_first, lw_cure_unroll_loops,
    lw_cure_switch_as_ifs;

/* memory.c */
lw_cure_pass lw_cure_move_to_global;

/* precompute.c */
lw_cure_pass lw_cure_precompute;

/* launch.c */
lw_cure_pass lw_cure_replace_values, lw_cure_activate_all, lw_cure_flatten, lw_cure_fill_subgroups,
    lw_cure_narrow_subgroups, lw_cure_keep_one_subgroup, lw_cure_drop_width, lw_cure_drop_style,
    lw_cure_set_level;

/* What passes are built from. */

/* Adds to `to` what replaces the steps from `index` on, and says how many that is. If it is 0,
 * nothing may have been added. */
typedef size_t lw_rewrite(struct lw_curing *curing, size_t index);

/* Writes `to` afresh, with each chosen step rewritten. False if none was. */
bool lw_rewrite_chosen(struct lw_curing *curing, lw_rewrite *rewrite);

/* Each adds a step, and gives its result. */
struct lw_operand lw_add_op(struct lw_case *c, enum lw_op op, struct lw_operand a,
                            struct lw_operand b);
struct lw_operand lw_add_cast(struct lw_case *c, enum lw_op op, struct lw_operand value,
                              struct lw_type type);
struct lw_operand lw_add_nullary(struct lw_case *c, enum lw_op op);

void lw_add_copy(struct lw_case *c, lw_ref result, struct lw_operand value);

static inline struct lw_operand lw_u32(uint64_t number) { return lw_literal(LW_U32, number); }

#endif
