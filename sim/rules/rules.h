/* Each dialect's rules in words, with their sources, for reports and the manual. */
#ifndef LW_RULES_H
#define LW_RULES_H

#include "sim/case/case.h"
#include "sim/case/dialect.h"

/* What a rule is about. Each operation falls under one topic. */
enum lw_topic {
  LW_TOPIC_MAPPING,
  LW_TOPIC_WIDTH, /* one that a case requires */
  LW_TOPIC_CONVERGENCE,
  LW_TOPIC_ARITHMETIC,
  LW_TOPIC_MASKS,
  LW_TOPIC_BALLOT,
  LW_TOPIC_VOTE,
  LW_TOPIC_MATCH,
  LW_TOPIC_ACTIVEMASK,
  LW_TOPIC_ELECT,
  LW_TOPIC_BROADCAST,
  LW_TOPIC_SHUFFLE,
  LW_TOPIC_FILL,
  LW_TOPIC_ROTATE,
  LW_TOPIC_QUAD,
  LW_TOPIC_FOLD,
  LW_TOPIC_PARTITION,
  LW_TOPIC_GROUP, /* every collective at group scope */
  LW_TOPIC_MEMORY,
  LW_TOPIC_ATOMIC,
  LW_TOPIC_TILE,
  LW_TOPIC_BARRIER,
  LW_TOPIC_PROGRAM, /* control flow, and what else any program relies on */
  LW_TOPICS
};

struct lw_rule {
  const char *text;   /* in our own words */
  const char *source; /* the specification and its section */
  bool common;        /* the dialect has no rule of its own, and this is the one that all share */
};

enum lw_topic lw_topic_of(enum lw_op op, enum lw_scope scope);

/* A dialect's rule on a topic. With no dialect, the common rule. */
struct lw_rule lw_rule_on(const struct lw_dialect *dialect, enum lw_topic topic);

/* The rule that a wrong result of step `blamed` breaks, or the lane report if that is the case's
 * step_count. */
struct lw_rule lw_rule_broken(const struct lw_dialect *dialect, const struct lw_case *c,
                              size_t blamed);

/* What a verdict in divergent flow assumes of the dialect about which lanes run together. */
struct lw_rule lw_convergence_rule(const struct lw_dialect *dialect);

#endif
