/* A cure is a small change to a case that may make its failure vanish. As text, it is the name of a
 * change and then its selector, as in "barrier_after atomic". */
#ifndef LW_CURES_CURE_H
#define LW_CURES_CURE_H

#include "fuzz/cures/selector.h"
#include "sim/rules/mapping.h"

enum lw_cure_change {
#define CHANGE(id, ...) LW_CURE_##id,
#define IMPLIES(id, others)
#include "fuzz/cures/cures.def"
  LW_CURE_CHANGES
};

/* A set of changes. */
typedef uint64_t lw_change_set;
#define LW_CHANGE_BIT(change) ((lw_change_set)1 << (change))

enum lw_cure_trait {
  LW_OF_STEPS = LW_BIT(0),      /* it has a selector */
  LW_OF_BLOCKS = LW_BIT(7),     /* it changes every block, or parameter, of one kind */
  LW_OF_VALUES = LW_BIT(1),     /* it leaves a class of values out of the inputs */
  LW_OF_LAUNCH = LW_BIT(2),     /* it changes which lanes there are, or which are active */
  LW_KEEPS_RESULTS = LW_BIT(3), /* the case computes what it did before */
  LW_TRACED = LW_BIT(4),        /* but only for its present inputs */
  LW_REPLACES = LW_BIT(5),      /* the selector's built-in is no longer called as it was */
  LW_STEERS = LW_BIT(6),        /* it suits any inputs, and leaves them laid out as they were */
};

struct lw_cure {
  enum lw_cure_change change;
  struct lw_selector selector;
};

bool lw_change_is(enum lw_cure_change change, unsigned traits);
const char *lw_change_name(enum lw_cure_change change);

/* Whether it says nothing more of a fault that `other` cures it, once `change` does. */
bool lw_change_implies(enum lw_cure_change change, enum lw_cure_change other);

/* A validated copy of the case with the cure applied, whose own variables come first. NULL if the
 * cure changes nothing in it, or the device cannot take the result. `mapping` is the one that the
 * device is expected to use; only the cures that steer or are of blocks may be given NULL. A cure
 * that does not keep results may leave the case undefined. */
struct lw_case *lw_apply_cure(const struct lw_cure *cure, const struct lw_device *device,
                              const struct lw_case *c, const struct lw_mapping *mapping);

/* The caller frees the texts that these give. */
char *lw_cure_text(const struct lw_cure *cure);

/* What a title says of a fault that the cure removes from this case, after it has named the step
 * `subject`, which may be the case's step_count. It is empty if it would only name that again. */
char *lw_cure_cause(const struct lw_cure *cure, const struct lw_device *device,
                    const struct lw_case *c, size_t subject);

/* The sentence that tells a user how to apply the cure. */
char *lw_cure_workaround(const struct lw_cure *cure, const struct lw_device *device,
                         const struct lw_case *c);

/* False if the text is no cure that this version knows. */
bool lw_parse_cure(const char *text, struct lw_cure *cure);

/* What a user calls a step: the language's built-in if it has one, or else the operation. */
struct lw_identifier lw_step_title(const struct lw_device *device, const struct lw_case *c,
                                   size_t index);

#endif
