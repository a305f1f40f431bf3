/* The changes to a case from which reduction and narrowing build their candidates.
 * None validates what it makes. Those that return a case return a new one. */
#ifndef LW_REDUCE_EDIT_H
#define LW_REDUCE_EDIT_H

#include "fuzz/reduce/trace.h"
#include "sim/case/real.h"

/* The case without the steps flagged. The variables that they declared become inputs, which hold
 * the traced values. A ballot that reports which lanes ran together stays while a collective after
 * it does. */
struct lw_case *lw_without(const struct lw_failure *failure, const bool *flagged);

/* The step blamed, alone, on inputs that hold its operands; if `masked`, under one `if` that admits
 * the lanes that ran it. NULL if the step cannot be isolated. */
struct lw_case *lw_isolated(const struct lw_failure *failure, bool masked);

/* Replaces the operation of the step blamed, which must have a result. The type stays if the new
 * operation takes it. */
struct lw_case *lw_with_operation(const struct lw_failure *failure, enum lw_op op);

/* A case that only observes subgroup_size. */
struct lw_case *lw_size_query(const unsigned shape[3], unsigned width);

/* Adds an input or a uniform with these bits in every row. */
lw_ref lw_add_filled(struct lw_case *c, enum lw_storage storage, struct lw_type type,
                     uint64_t bits);

/* Adds an input that is true in the lanes that ran a step of the failure. */
lw_ref lw_add_mask(struct lw_case *c, const struct lw_failure *failure, size_t step);

/* Removes arithmetic that nothing reads and blocks that hold nothing. False if there was none. */
bool lw_remove_dead_code(struct lw_case *c);

/* The case with no `observe` but step `kept`, and without the results that nothing then reads.
 * The accesses to an array go too, unless it is `kept_array` or one of their results is read. */
struct lw_case *lw_sliced(const struct lw_case *c, size_t kept, lw_ref kept_array);

/* The case in another shape, where each local id has the inputs of `from[id % count]`. If `from` is
 * NULL, the first `count` lanes are repeated. */
struct lw_case *lw_reshaped(const struct lw_case *c, const unsigned shape[3], const unsigned *from,
                            unsigned count);

/* The case in one row of `lanes`, with the inputs of the subgroup where the fault showed, and with
 * `width` required. `c` has the shape of the failure. */
struct lw_case *lw_one_row(const struct lw_case *c, const struct lw_failure *failure,
                           unsigned lanes, unsigned width);

/* One launch of the group where the fault showed, as such a row, at any width and the default
 * level. */
struct lw_case *lw_plain_launch(const struct lw_case *c, const struct lw_failure *failure,
                                unsigned lanes);

/* The case with only one of its work-groups. */
struct lw_case *lw_one_group(const struct lw_case *c, unsigned group);

/* The case with another T for a step, and for all that must share its type. A vector may become a
 * scalar, which takes component `row`. */
struct lw_case *lw_retyped(const struct lw_case *c, size_t step, struct lw_type type, unsigned row);

/* Names each variable after its use, such as `active` for a condition. */
void lw_tidy_names(struct lw_case *c, size_t blamed);

#endif
