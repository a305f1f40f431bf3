/* The changes to a case from which reduction and narrowing build their candidates.
 * None validates what it makes. Those that return a case return a new one. */
#ifndef LW_REDUCE_EDIT_H
#define LW_REDUCE_EDIT_H

#include "fuzz/reduce/trace.h"

/* The case without the steps flagged. What they declared is read from inputs that hold its traced
 * values. A report of how lanes were split stays as long as a collective after it does. */
struct lw_case *lw_without(const struct lw_specimen *specimen, const bool *flagged);

/* The step blamed, alone, on inputs that hold its operands; if `masked`, under one `if` that admits
 * the lanes that ran it. NULL if no such case can stand for it. */
struct lw_case *lw_isolated(const struct lw_specimen *specimen, bool masked);

/* The case with another operation in the place of the step blamed, which has a result, on as like a
 * type as it takes. */
struct lw_case *lw_with_operation(const struct lw_specimen *specimen, enum lw_op op);

/* The case with the plainest form of another operation in the place of any built-in. Its result is
 * converted for the steps that read the old one's, or observed if that had none. */
struct lw_case *lw_substituted(const struct lw_specimen *specimen, size_t index, enum lw_op op);

/* A case that only observes subgroup_size. */
struct lw_case *lw_size_query(const unsigned shape[3], unsigned width);

/* Adds an input that is true in the lanes that ran a step of the specimen. */
lw_ref lw_add_mask(struct lw_case *c, const struct lw_specimen *specimen, size_t step);

/* Removes arithmetic that nothing reads and blocks that hold nothing. False if there was none. */
bool lw_sweep(struct lw_case *c);

/* The case with no `observe` but step `kept`, and without the results that nothing then reads. */
struct lw_case *lw_sliced(const struct lw_case *c, size_t kept);

/* The case in another shape, where each local id has the inputs of `from[id % count]`. */
struct lw_case *lw_reshaped(const struct lw_case *c, const unsigned shape[3], const unsigned *from,
                            unsigned count);

/* The same in one row of `lanes`, from the subgroup where the fault showed, and with `width`
 * required. `c` has the shape of the specimen. */
struct lw_case *lw_one_row(const struct lw_case *c, const struct lw_specimen *specimen,
                           unsigned lanes, unsigned width);

/* One launch of the group where the fault showed, as such a row, at any width and the default
 * level. */
struct lw_case *lw_plain_launch(const struct lw_case *c, const struct lw_specimen *specimen,
                                unsigned lanes);

/* The case with only one of its work-groups. */
struct lw_case *lw_one_group(const struct lw_case *c, unsigned group);

/* The case with another T for a step, and for all that must share its type. A vector may become a
 * scalar, which takes component `row`. */
struct lw_case *lw_retyped(const struct lw_case *c, size_t step, struct lw_type type, unsigned row);

/* The bits of a small number in any scalar. */
uint64_t lw_small_number(enum lw_scalar scalar, int number);

/* Names the variables for the parts that they play. */
void lw_tidy_names(struct lw_case *c, size_t blamed);

#endif
