/* The mix: what one batch of kernels favours, and what it leaves out. As in swarm testing, leaving
 * features out lets rare combinations of the others come up, and avoids a frequent fault at times.
 */
#ifndef LW_GENERATOR_MIX_H
#define LW_GENERATOR_MIX_H

#include "base/random.h"
#include "fuzz/generator/sampler.h"

/* What a block is made of. */
enum lw_statement_kind {
  LW_DO_OPERATION, /* a collective, a query or an access to memory */
  LW_DO_IF,
  LW_DO_SWITCH,
  LW_DO_LOOP,
  LW_DO_CALL,
  LW_DO_JUMP,
  LW_DO_EXIT,
  LW_DO_LEAVE, /* from here on, some lanes may exit while others go on */
  LW_DO_BARRIER,
  LW_DO_READ_BACK,
  LW_DO_MARK,      /* records some value, to show which lanes ran the block */
  LW_DO_BOTH_ARMS, /* from here on, the idioms of idioms.c */
  LW_DO_STAGGERED_LOOP,
  LW_DO_REPEATED_TEST,
  LW_DO_LEADER_ATOMIC,
  LW_DO_PACKED_MOVE,
  LW_DO_SHUFFLE_FOLD,
  LW_DO_LATE_USE,
  LW_DO_TEST_ACROSS_JOIN,
  LW_DO_ATOMIC_THEN_CALL,
  LW_DO_EXPRESSION,
  LW_DO_SEARCH,
  LW_DO_SHORT_CIRCUIT,
  LW_DO_LOOKUP,
  LW_DO_EXCHANGE,
  LW_STATEMENTS
};

enum lw_feature {
  LW_WITH_SUBGROUPS, /* any step that depends on the lane mapping */
  LW_WITH_DIVERGENCE,
  LW_WITH_DIVERGENT_COLLECTIVES,
  LW_WITH_DEAD_CODE,
  LW_WITH_LONG_LOOPS,
  LW_WITH_SUBGROUP_PLACES, /* masks and indices that depend on the lane mapping */
  LW_WITH_GUARDS,
  LW_WITH_ARITHMETIC,
  LW_WITH_SPECIAL_FLOATS,
  LW_WITH_OUT_OF_RANGE_LANES, /* shuffles whose operand is far out of range */
  LW_WITH_RAGGED_SHAPES,
  LW_WITH_ROWS, /* 2-D and 3-D groups */
  LW_WITH_REQUIRED_WIDTHS,
  LW_WITH_GROUPS,
  LW_WITH_LAUNCHES,
  LW_WITH_BARE_KERNELS, /* kernels that store nothing outside one `if` */
  LW_FEATURES
};

/* The percentage of cases in which the generator takes each of these choices, where it has it. */
struct lw_odds {
  unsigned chained;         /* an operand is an earlier result */
  unsigned observed;        /* a result is stored, and not added to a checksum */
  unsigned derived;         /* a result passes through conversions and arithmetic before its use */
  unsigned converted;       /* an operand is converted from an integer input */
  unsigned constant_data;   /* an operand is a literal or a uniform */
  unsigned varying;         /* a branch or a loop diverges, if the features allow it */
  unsigned barrier;         /* an arm, or the join after it, has a barrier that no access needs */
  unsigned disguised;       /* a lane index is uniform in a way that no compiler can prove */
  unsigned constant_index;  /* an index is a constant, whatever else it might be */
  unsigned input_index;     /* an index is read straight from an input */
  unsigned flag_condition;  /* a condition is read straight from an input */
  unsigned segmented;       /* a move that is composed of others over segments has segments */
  unsigned guarded_move;    /* a `select` replaces what a move reads from an absent lane */
  unsigned special_floats;  /* floats are special or round, if the features allow it */
  unsigned special_move;    /* a moved float is a special value, whatever the features say */
  unsigned unstored_fold;   /* a float fold that is exact in every order is not stored at once */
  unsigned unused_atomic;   /* an atomic's result is not used */
  unsigned vector_argument; /* a helper function is passed a vector, which it stores */
  unsigned thin_shape;      /* a group is one lane wide, with rows */
  unsigned rich_shape;      /* a group has rows, several subgroups and a short one, all at once */
  unsigned several_groups;
};

/* How blocks nest. Each array is by the number of blocks round the choice: 0, 1, or more. */
enum { LW_NESTING_LEVELS = 3 };
struct lw_nesting {
  unsigned otherwise[LW_NESTING_LEVELS]; /* the percentage of branches that have an `else` */
  unsigned dead[LW_NESTING_LEVELS]; /* on a CPU and outside loops, of those that no lane takes */
  unsigned marked_join;             /* of arms that end with a block, and get a mark after it */
  unsigned last_mark[LW_NESTING_LEVELS]; /* a factor on a mark's weight at a block's end */
  unsigned early_if[LW_NESTING_LEVELS];  /* and on that of an `if` before then */
  unsigned operations; /* their further weight for each tested step that the kernel is to have */
};

struct lw_mix {
  /* Weights. An operation or a statement that is left out has none. */
  uint64_t ops[LW_OPS];
  uint64_t statements[LW_STATEMENTS];

  /* Weights of a form's parts. A part that is left out has weight 1, so it is taken only where
   * nothing else will do. */
  unsigned scalars[LW_SCALARS];
  unsigned fns[LW_FNS];
  unsigned spellings[LW_SPELLINGS];
  unsigned scopes[LW_SCOPE_GROUP + 1];
  unsigned storages[LW_DEVICE + 1];
  unsigned vectors; /* to be divided by their length; a scalar has LW_USUAL_WEIGHT */

  bool omits[LW_OPS]; /* these do not even appear to serve another operation */
  bool with[LW_FEATURES];
  bool coverage;      /* the sampler chooses the forms, in place of the weights above */
  bool branchy;       /* kernels are mostly control flow, and a mark counts as a tested step */
  bool free_operands; /* no predicate or lane mask follows from which lanes are active */
  struct lw_odds odds;
  struct lw_nesting nesting;
};

/* A chance that draws nothing if it is 0, so that odds which only a CPU has leave a GPU's kernels
 * as they are. */
static inline bool lw_at_odds(struct lw_random *random, unsigned percent) {
  return percent && lw_chance(random, percent);
}

enum { LW_USUAL_WEIGHT = 128 };

enum lw_breadth {
  LW_MIX_THINNED,  /* much is left out, at random */
  LW_MIX_COVERAGE, /* for a coverage kernel */
  LW_MIX_WHOLE,    /* nothing is left out */
};

void lw_draw_mix(struct lw_mix *mix, const struct lw_form_table *table, struct lw_random random,
                 enum lw_breadth breadth);

/* Leaves out every form that needs the headers of cooperative groups or CUB. */
void lw_omit_libraries(struct lw_mix *mix);

/* Adapts the mix of a coverage kernel. */
void lw_adapt_to_surroundings(struct lw_mix *mix, enum lw_surroundings surroundings);

bool lw_mix_has(const struct lw_mix *mix, struct lw_form form);

/* The sum of the widths that the device lists, or of the usual ones if it takes any. */
unsigned lw_common_widths(const struct lw_device *device);

/* A shape of the class with several subgroups, as far as the device allows. `width` may be 0. */
void lw_draw_shape_of(unsigned shape[3], enum lw_shape_class class, const struct lw_device *device,
                      unsigned width, struct lw_random *random);

/* Sets the case's shape, groups and launches, and its width unless it has one. Gives the width to
 * expect of the device. */
unsigned lw_draw_launch(struct lw_case *c, const struct lw_device *device, const struct lw_mix *mix,
                        struct lw_random *random);

#endif
