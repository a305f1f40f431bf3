/* Finds the rule for an operation. The rules themselves are in rules.def. */
#include "sim/rules/rules.h"

static const struct lw_rule common_rules[LW_TOPICS] = {
#define COMMON(topic, text) [LW_TOPIC_##topic] = {text, "lanewise's table of operations", true},
#define RULE(dialect, topic, source, text)
#include "sim/rules/rules.def"
#undef RULE
#undef COMMON
};

static const struct lw_rule own_rules[LW_DIALECTS][LW_TOPICS] = {
#define COMMON(topic, text)
#define RULE(dialect, topic, source, text) [LW_##dialect][LW_TOPIC_##topic] = {text, source, false},
#include "sim/rules/rules.def"
#undef RULE
#undef COMMON
};

enum lw_topic lw_topic_of(enum lw_op op, enum lw_scope scope) {
  static const enum lw_topic topics[LW_OPS] = {
#define OP(id, name, family, topic, ...) LW_TOPIC_##topic,
#include "sim/case/ops.def"
#undef OP
  };
  return scope == LW_SCOPE_GROUP && lw_is_collective(op) ? LW_TOPIC_GROUP : topics[op];
}

struct lw_rule lw_rule_on(const struct lw_dialect *dialect, enum lw_topic topic) {
  const struct lw_dialect *listed = dialect ? lw_find_dialect(dialect->name) : NULL;
  if (listed && own_rules[listed - lw_dialects][topic].text)
    return own_rules[listed - lw_dialects][topic];
  return common_rules[topic];
}

/* An API's own rule on arithmetic is about floats. */
struct lw_rule lw_rule_broken(const struct lw_dialect *dialect, const struct lw_case *c,
                              size_t blamed) {
  if (blamed >= c->step_count)
    return lw_rule_on(dialect, LW_TOPIC_MAPPING);
  const struct lw_step *step = &c->steps[blamed];
  enum lw_topic topic = lw_topic_of(step->op, step->scope);
  bool real = lw_is(step->type.scalar, LW_FLOATS) || lw_is(step->wanted.scalar, LW_FLOATS);
  return lw_rule_on(dialect, topic == LW_TOPIC_ARITHMETIC && !real ? LW_TOPIC_PROGRAM : topic);
}

struct lw_rule lw_convergence_rule(const struct lw_dialect *dialect) {
  return lw_rule_on(dialect, LW_TOPIC_CONVERGENCE);
}
