/* The steps that a cure changes, described so that the description fits any case. As text, as in
 * "reduce,scan_inclusive by min,max on f16 where subgroup,divergent using subgroupMin". */
#ifndef LW_CURES_SELECTOR_H
#define LW_CURES_SELECTOR_H

#include "fuzz/cures/built_in.h"

enum lw_selector_flag {
  LW_AT_SUBGROUP = LW_BIT(0), /* the step does not have the whole work-group take part */
  LW_AT_GROUP = LW_BIT(1),
  LW_AT_DIVERGENT = LW_BIT(2),
  LW_AT_VECTOR = LW_BIT(3),
  LW_AT_REASSIGNMENT = LW_BIT(4),
  LW_AT_UNIFORM = LW_BIT(5), /* all of the work-group runs the step, or none of it */
  LW_AT_ONCE = LW_BIT(6),    /* no loop repeats it */
};

/* An empty set of functions or scalars fits any. A selector without operations fits no step. */
struct lw_selector {
  lw_op_set ops;
  unsigned fns;
  unsigned scalars; /* of T or, for a conversion, of the result */
  unsigned where;   /* flags, all of which must hold */
  /* If not empty, the step must use this built-in or extension. An operation that is not listed
   * then fits too, if its language composes it from that. */
  struct lw_identifier name;
};

/* The operations of a family. Lane masks count as ballot queries. */
lw_op_set lw_family_of(enum lw_op op);

/* All operations that a driver implements by itself, but for those on memory. */
lw_op_set lw_all_built_ins(void);

/* A selector for all steps with this step's operation and scope. */
struct lw_selector lw_selector_like(const struct lw_step *step);

/* With no device, the name is not looked for. */
bool lw_selector_fits(const struct lw_selector *selector, const struct lw_device *device,
                      const struct lw_case *c, size_t index);

/* The first step that fits, or else the case's step_count. */
size_t lw_first_fit(const struct lw_selector *selector, const struct lw_device *device,
                    const struct lw_case *c);

bool lw_same_selector(const struct lw_selector *a, const struct lw_selector *b);

/* Whether some step could fit both. */
bool lw_selectors_overlap(const struct lw_selector *a, const struct lw_selector *b);

void lw_write_selector(FILE *to, const struct lw_selector *selector);

/* False if the text is no selector. */
bool lw_parse_selector(const char *text, struct lw_selector *selector);

#endif
