/* Draws a batch's mix. The weights follow how often reports of real bugs needed each thing. */
#include "fuzz/generator/mix.h"

static const unsigned family_weights[] = {
    [LW_FAMILY_QUERY] = 6, [LW_FAMILY_VOTE] = 16,   [LW_FAMILY_MOVE] = 26,
    [LW_FAMILY_FOLD] = 56, [LW_FAMILY_MEMORY] = 26, [LW_FAMILY_TILE] = 1,
};

enum { OWN_TILE_WEIGHT = 90 }; /* where tile operations are what a stack is for */

static const unsigned statement_weights[LW_STATEMENTS] = {
    [LW_DO_OPERATION] = 100,
    [LW_DO_IF] = 18,
    [LW_DO_SWITCH] = 3,
    [LW_DO_LOOP] = 6,
    [LW_DO_CALL] = 3,
    [LW_DO_JUMP] = 20,
    [LW_DO_EXIT] = 6,
    [LW_DO_LEAVE] = 3,
    [LW_DO_BARRIER] = 5,
    [LW_DO_READ_BACK] = 3,
    [LW_DO_MARK] = 3,
    [LW_DO_BOTH_ARMS] = 3,
    [LW_DO_STAGGERED_LOOP] = 5,
    [LW_DO_REPEATED_TEST] = 3,
    [LW_DO_LEADER_ATOMIC] = 6,
    [LW_DO_PACKED_MOVE] = 6,
    [LW_DO_SHUFFLE_FOLD] = 3,
    [LW_DO_LATE_USE] = 3,
    [LW_DO_TEST_ACROSS_JOIN] = 1,
    [LW_DO_ATOMIC_THEN_CALL] = 2,
    [LW_DO_EXPRESSION] = 3,
    [LW_DO_SEARCH] = 8,
    [LW_DO_SHORT_CIRCUIT] = 10,
    [LW_DO_LOOKUP] = 6,
    [LW_DO_EXCHANGE] = 4,
};

/* The percentage of batches that have each feature. */
static const unsigned feature_shares[LW_FEATURES] = {
    [LW_WITH_SUBGROUPS] = 88,
    [LW_WITH_DIVERGENCE] = 85,
    [LW_WITH_DIVERGENT_COLLECTIVES] = 85,
    [LW_WITH_DEAD_CODE] = 50,
    [LW_WITH_LONG_LOOPS] = 50,
    [LW_WITH_SUBGROUP_PLACES] = 70,
    [LW_WITH_GUARDS] = 70,
    [LW_WITH_ARITHMETIC] = 70,
    [LW_WITH_SPECIAL_FLOATS] = 60,
    [LW_WITH_OUT_OF_RANGE_LANES] = 50,
    [LW_WITH_RAGGED_SHAPES] = 80,
    [LW_WITH_ROWS] = 65,
    [LW_WITH_REQUIRED_WIDTHS] = 70,
    [LW_WITH_GROUPS] = 45,
    [LW_WITH_LAUNCHES] = 30,
    [LW_WITH_BARE_KERNELS] = 50,
};

static const struct lw_odds usual_odds = {
    .constant_data = 12,
    .varying = 70,
    .segmented = 35,
    .guarded_move = 65,
    .special_floats = 40,
    .unstored_fold = 40,
    .unused_atomic = 40,
    .several_groups = 40,
};

/* A coverage kernel gets one chance at each form. It stores every result, and takes its operands
 * and its mask from inputs, so that its trials bring every pattern. */
static const struct lw_odds coverage_odds = {
    .chained = 14,
    .observed = 100,
    .constant_data = 6,
    .barrier = 25,
    .disguised = 25,
    .input_index = 60,
    .flag_condition = 80,
    .segmented = 5,
    .special_floats = 65,
    .special_move = 85,
    .unstored_fold = 40,
    .unused_atomic = 12,
    .rich_shape = 25,
    .several_groups = 10,
};

/* Small kernels get more control flow. */
static const struct lw_nesting usual_nesting = {
    .otherwise = {35, 35, 35},
    .dead = {12, 35, 35},
    .last_mark = {1, 1, 1},
    .early_if = {1, 1, 1},
    .operations = 10,
};

/* A branchy kernel has so many branches that few need be dead. */
static const struct lw_nesting branchy_nesting = {
    .otherwise = {70, 15, 15},
    .dead = {12, 12, 12},
    .marked_join = 70,
    .last_mark = {12, 2, 12},
    .early_if = {1, 4, 4},
};

/* On a CPU, subgroups double a kernel's compile time, and the coverage kernels test them anyway. */
enum { CPU_SUBGROUP_SHARE = 30, BRANCHY_SHARE = 55, CPU_LONG_LOOP_SHARE = 5 };

static unsigned share_of(enum lw_feature feature, const struct lw_device *device) {
  return feature == LW_WITH_LONG_LOOPS && !device->gpu ? CPU_LONG_LOOP_SHARE
                                                       : feature_shares[feature];
}

/* Thins out a set of alternatives. Each is kept with this chance, as a percentage. */
struct thinning {
  struct lw_random *random;
  unsigned kept;
};

static struct thinning new_thinning(struct lw_random *random, bool whole, unsigned least_kept) {
  unsigned kept = lw_between(random, least_kept, 120);
  return (struct thinning){random, whole ? 100 : kept};
}

/* Returns 0 for an alternative that is left out, and otherwise 1, 2 or 4 times its weight. */
static unsigned thin(struct thinning thinning, unsigned weight) {
  static const unsigned factors[] = {1, 1, 1, 2, 2, 4};
  unsigned factor = LW_ONE_OF(thinning.random, factors);
  return lw_chance(thinning.random, thinning.kept) ? weight * factor : 0;
}

static void thin_parts(struct thinning thinning, unsigned *weights, size_t count) {
  for (size_t i = 0; i < count; i++)
    weights[i] = 1 + thin(thinning, LW_USUAL_WEIGHT);
}

/* The operations of a family share its weight. False if those that are left make no kernel. */
static bool draw_ops(struct lw_mix *mix, const struct lw_form_table *table, bool whole,
                     struct lw_random *random) {
  unsigned members[LW_FAMILY_CONTROL + 1] = {0};
  unsigned weights[LW_COUNT(family_weights)];
  struct thinning thinning = new_thinning(random, whole, 30);
  for (size_t family = 0; family < LW_COUNT(weights); family++)
    weights[family] = thin(thinning, 1000 * family_weights[family]);
  if (table->tiled)
    weights[LW_FAMILY_TILE] = 1000 * OWN_TILE_WEIGHT;
  for (enum lw_op op = 0; op < LW_OPS; op++)
    members[lw_ops[op].family]++;

  bool some = false;
  thinning = new_thinning(random, whole, 25);
  for (enum lw_op op = 0; op < LW_OPS; op++) {
    enum lw_family family = lw_ops[op].family;
    bool rare = lw_has(op, LW_BYTE_OFFSET | LW_PARTITIONED);
    unsigned factor = op == LW_OP_ATOMIC ? 5 : rare ? 1 : 2;
    if (family < LW_FAMILY_QUERY || family > LW_FAMILY_TILE)
      continue;
    unsigned weight = thin(thinning, factor * weights[family] / members[family]);
    bool needs_subgroups = family < LW_FAMILY_MEMORY && !lw_has(op, LW_GROUP);
    mix->omits[op] = !weight;
    mix->ops[op] =
        table->wanted[op] && (!needs_subgroups || mix->with[LW_WITH_SUBGROUPS]) ? weight : 0;
    some |= mix->ops[op] && family != LW_FAMILY_QUERY && (family != LW_FAMILY_TILE || table->tiled);
  }
  return some;
}

static void draw_usable_ops(struct lw_mix *mix, const struct lw_form_table *table, bool whole,
                            struct lw_random *random) {
  enum { THINNED_DRAWS = 4 };
  for (unsigned i = 0; i < THINNED_DRAWS; i++)
    if (draw_ops(mix, table, whole, random))
      return;
  mix->with[LW_WITH_SUBGROUPS] = true;
  draw_ops(mix, table, true, random);
}

static void draw_parts(struct lw_mix *mix, bool whole, struct lw_random *random) {
  struct lw_random for_types = lw_stream(lw_draw(random), 0); /* a new type changes no other draw */
  thin_parts(new_thinning(&for_types, whole, 20), mix->scalars, LW_COUNT(mix->scalars));
  thin_parts(new_thinning(random, whole, 30), mix->fns, LW_COUNT(mix->fns));
  thin_parts(new_thinning(random, whole, 40), mix->spellings, LW_COUNT(mix->spellings));
  thin_parts(new_thinning(random, whole, 50), mix->scopes, LW_COUNT(mix->scopes));
  thin_parts(new_thinning(random, whole, 50), mix->storages, LW_COUNT(mix->storages));
  mix->storages[LW_SHARED] *= 4;
  mix->vectors = thin((struct thinning){random, whole ? 100 : 50}, LW_USUAL_WEIGHT / 8);
}

/* A coverage kernel holds little but its assigned operations and the blocks that mask them. */
static void adapt_for_coverage(struct lw_mix *mix) {
  mix->coverage = true;
  mix->with[LW_WITH_LAUNCHES] = mix->with[LW_WITH_BARE_KERNELS] = false;
  mix->with[LW_WITH_DEAD_CODE] = mix->with[LW_WITH_LONG_LOOPS] = false;
  for (enum lw_statement_kind statement = LW_DO_IF; statement < LW_STATEMENTS; statement++)
    mix->statements[statement] = 0;
  mix->statements[LW_DO_CALL] = 2;
  mix->odds = coverage_odds;
}

/* A CPU's compiler turns branches into masks, and cuts a kernel into loops over lanes at its
 * barriers. Its faults there need several blocks at once, and hardly depend on what those hold. */
static void make_branchy(struct lw_mix *mix, struct lw_random *random) {
  static const unsigned weights[LW_STATEMENTS] = {
      [LW_DO_OPERATION] = 30, [LW_DO_IF] = 60,   [LW_DO_SWITCH] = 5, [LW_DO_LOOP] = 16,
      [LW_DO_CALL] = 4,       [LW_DO_JUMP] = 30, [LW_DO_EXIT] = 11,  [LW_DO_LEAVE] = 1,
      [LW_DO_BARRIER] = 4,    [LW_DO_MARK] = 50, [LW_DO_LOOKUP] = 4};
  struct thinning thinning = new_thinning(random, false, 60);
  for (enum lw_statement_kind statement = 0; statement < LW_STATEMENTS; statement++)
    mix->statements[statement] = thin(thinning, weights[statement]);
  mix->statements[LW_DO_OPERATION] = weights[LW_DO_OPERATION];
  mix->statements[LW_DO_MARK] = weights[LW_DO_MARK];
  mix->with[LW_WITH_DEAD_CODE] = mix->with[LW_WITH_DIVERGENCE] = true;
  mix->branchy = mix->with[LW_WITH_BARE_KERNELS] = true;
  mix->nesting = branchy_nesting;
  mix->odds.varying = lw_between(random, 60, 120);
  if (lw_chance(random, 30)) { /* only uniform blocks can hold barriers */
    mix->odds.varying = 10;
    mix->odds.barrier = lw_between(random, 15, 50);
  }
  mix->odds.flag_condition = 75;
  mix->omits[LW_OP_ATOMIC] = false;
  mix->odds.thin_shape = 25;
}

/* Since coverage kernels test a CPU's built-ins, its other kernels favour control flow and memory.
 * They seldom use a form that is composed of others, which takes several times as long to compile.
 */
static void adapt_for_cpu(struct lw_mix *mix, bool whole, struct lw_random *random) {
  mix->statements[LW_DO_OPERATION] /= 3;
  mix->odds.vector_argument = 60;
  mix->odds.converted = 10;
  mix->odds.disguised = 25;
  mix->odds.barrier = lw_chance(random, 65) ? lw_between(random, 15, 50) : 0;
  if (!whole && lw_chance(random, BRANCHY_SHARE))
    make_branchy(mix, random);
  if (mix->with[LW_WITH_SUBGROUPS]) { /* few of its kernels can have these */
    mix->statements[LW_DO_LOOKUP] *= 6;
    mix->statements[LW_DO_STAGGERED_LOOP] = 8 * statement_weights[LW_DO_STAGGERED_LOOP];
  } else {
    mix->statements[LW_DO_SEARCH] *= 2;
    mix->statements[LW_DO_SHORT_CIRCUIT] *= 3;
    mix->statements[LW_DO_EXCHANGE] *= 4;
  }
  for (enum lw_op op = 0; op < LW_OPS; op++)
    if (lw_ops[op].family == LW_FAMILY_MEMORY && !mix->with[LW_WITH_SUBGROUPS])
      mix->ops[op] *= 20;
  mix->spellings[LW_SPELL_COMPOSED] = (mix->spellings[LW_SPELL_COMPOSED] + 3) / 4;
  mix->spellings[LW_SPELL_VENDOR] = (mix->spellings[LW_SPELL_VENDOR] + 3) / 4;
}

/* A GPU's compiler works out which values are uniform and which of their bits are known, and
 * rewrites collectives on that ground. A GPU also runs enough kernels to afford arithmetic that may
 * mask a wrong result. */
static void adapt_for_gpu(struct lw_mix *mix, struct lw_random *random) {
  mix->odds.constant_data = lw_between(random, 5, 35);
  mix->odds.unstored_fold = 80;
  mix->statements[LW_DO_EXPRESSION] *= 3;
  mix->statements[LW_DO_LATE_USE] *= 2;
  mix->statements[LW_DO_SEARCH] = mix->statements[LW_DO_SHORT_CIRCUIT] = 0;
  mix->statements[LW_DO_LOOKUP] = mix->statements[LW_DO_EXCHANGE] = 0;
  if (mix->with[LW_WITH_ARITHMETIC])
    mix->odds.derived = lw_between(random, 30, 100);
}

void lw_draw_mix(struct lw_mix *mix, const struct lw_form_table *table, struct lw_random random,
                 enum lw_breadth breadth) {
  bool whole = breadth != LW_MIX_THINNED;
  *mix = (struct lw_mix){.odds = usual_odds, .nesting = usual_nesting};
  mix->odds.chained = lw_between(&random, 15, 70);
  mix->odds.observed = lw_between(&random, 0, 35);
  for (enum lw_feature feature = 0; feature < LW_FEATURES; feature++)
    mix->with[feature] = lw_chance(&random, share_of(feature, &table->device)) || whole;
  if (!table->device.gpu && !whole)
    mix->with[LW_WITH_SUBGROUPS] = lw_chance(&random, CPU_SUBGROUP_SHARE);

  struct thinning thinning = new_thinning(&random, whole, 40);
  for (enum lw_statement_kind statement = 0; statement < LW_STATEMENTS; statement++)
    mix->statements[statement] = thin(thinning, statement_weights[statement]);
  mix->statements[LW_DO_OPERATION] = statement_weights[LW_DO_OPERATION];

  draw_parts(mix, whole, &random);
  draw_usable_ops(mix, table, whole, &random);
  if (table->device.gpu)
    adapt_for_gpu(mix, &random);
  else
    adapt_for_cpu(mix, whole, &random);
  if (breadth == LW_MIX_COVERAGE)
    adapt_for_coverage(mix);
}

void lw_omit_libraries(struct lw_mix *mix) {
  mix->spellings[LW_SPELL_COOPERATIVE] = 0;
  mix->spellings[LW_SPELL_CUB] = mix->spellings[LW_SPELL_CUB_RAKING] = 0;
}

void lw_adapt_to_surroundings(struct lw_mix *mix, enum lw_surroundings surroundings) {
  if (surroundings == LW_CONVERTED) {
    mix->odds.converted = 100;
    mix->odds.observed = mix->odds.constant_data = 0;
  }
  if (surroundings == LW_CONSTANT_LANES)
    mix->odds.constant_index = 100;
  if (surroundings == LW_NESTED) /* some atomics are only for one group */
    mix->odds.several_groups = 0;
  if (surroundings < LW_FROM_INPUTS)
    return;
  /* A constant, an earlier result or the branch's own condition as an operand could waste a form's
   * only test. */
  mix->free_operands = true;
  mix->odds.barrier = mix->odds.disguised = 0;
  mix->with[LW_WITH_OUT_OF_RANGE_LANES] = false;
  mix->odds.chained = mix->odds.constant_data = mix->odds.unused_atomic = 0;
  mix->odds.input_index = mix->odds.flag_condition = 100;
  mix->odds.special_floats = 100;
}

bool lw_mix_has(const struct lw_mix *mix, struct lw_form form) {
  bool among_lanes = form.scope == LW_SCOPE_SUBGROUP;
  if ((among_lanes || lw_has(form.op, LW_MAPPED)) && !mix->with[LW_WITH_SUBGROUPS])
    return false;
  if (among_lanes && form.divergent && !mix->with[LW_WITH_DIVERGENT_COLLECTIVES])
    return false;
  return !mix->omits[form.op];
}
