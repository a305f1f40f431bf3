/* Each dialect's rules in words, with their sources, for reports and the manual. */
#ifndef LW_RULES_H
#define LW_RULES_H

#include "sim/dialect.h"

struct lw_rule {
  const char *text;   /* in our own words */
  const char *source; /* the specification and its section */
};

/* The rule that a wrong result of this operation breaks. That of `subgroup_id` is the mapping's. */
struct lw_rule lw_rule_for(const struct lw_dialect *dialect, enum lw_op op, enum lw_scope scope);

/* What a verdict in divergent flow assumes of the dialect about which lanes run together. */
struct lw_rule lw_convergence_rule(const struct lw_dialect *dialect);

#endif
