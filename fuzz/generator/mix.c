/* Draws a batch's mix. The weights follow how often reports of real bugs needed each thing. */
#include "fuzz/generator/mix.h"

#include <math.h>

static const unsigned family_weights[] = {
    [LW_FAMILY_QUERY] = 6, [LW_FAMILY_VOTE] = 16,   [LW_FAMILY_MOVE] = 26,
    [LW_FAMILY_FOLD] = 28, [LW_FAMILY_MEMORY] = 26, [LW_FAMILY_TILE] = 1,
};

enum { OWN_TILE_WEIGHT = 90 }; /* where tile operations are what a stack is for */

static const unsigned statement_weights[LW_STATEMENTS] = {
    [LW_DO_OPERATION] = 100, [LW_DO_IF] = 18,       [LW_DO_SWITCH] = 3, [LW_DO_LOOP] = 6,
    [LW_DO_CALL] = 3,        [LW_DO_JUMP] = 20,     [LW_DO_EXIT] = 6,   [LW_DO_LEAVE] = 3,
    [LW_DO_BARRIER] = 5,     [LW_DO_READ_BACK] = 3, [LW_DO_MARK] = 3,
};

/* The percentage of batches that have each feature. */
static const unsigned feature_shares[LW_FEATURES] = {
    [LW_WITH_SUBGROUPS] = 88,
    [LW_WITH_DIVERGENCE] = 85,
    [LW_WITH_DIVERGENT_COLLECTIVES] = 85,
    [LW_WITH_DEAD_CODE] = 50,
    [LW_WITH_SUBGROUP_PLACES] = 70,
    [LW_WITH_GUARDS] = 70,
    [LW_WITH_ARITHMETIC] = 70,
    [LW_WITH_SPECIAL_FLOATS] = 60,
    [LW_WITH_STRAY_LANES] = 50,
    [LW_WITH_RAGGED_SHAPES] = 80,
    [LW_WITH_ROWS] = 65,
    [LW_WITH_REQUIRED_WIDTHS] = 70,
    [LW_WITH_GROUPS] = 45,
    [LW_WITH_LAUNCHES] = 30,
    [LW_WITH_BARE_KERNELS] = 50,
};

/* Percentages of batches. */
enum {
  DENSE_SHARE = 90, /* on a GPU; see make_dense() */
  /* On a CPU, whose free kernels cost twice as much with subgroups. Its hands have them anyway. */
  CPU_SUBGROUP_SHARE = 22,
};

/* How a set of alternatives is thinned: each stays with this chance, as a percentage. */
struct sieve {
  struct lw_random *random;
  unsigned kept;
};

static struct sieve new_sieve(struct lw_random *random, bool whole, unsigned harshest) {
  unsigned kept = lw_between(random, harshest, 120);
  return (struct sieve){random, whole ? 100 : kept};
}

/* Nothing, or the weight at one, two or four times its worth. */
static unsigned sift(struct sieve sieve, unsigned weight) {
  static const unsigned factors[] = {1, 1, 1, 2, 2, 4};
  unsigned factor = LW_ONE_OF(sieve.random, factors);
  return lw_chance(sieve.random, sieve.kept) ? weight * factor : 0;
}

static void sift_parts(struct sieve sieve, unsigned *weights, size_t count) {
  for (size_t i = 0; i < count; i++)
    weights[i] = 1 + sift(sieve, LW_USUAL_WEIGHT);
}

/* The operations of a family share its weight. False if those that are left make no kernel. */
static bool draw_ops(struct lw_mix *mix, const struct lw_repertoire *repertoire, bool whole,
                     struct lw_random *random) {
  unsigned members[LW_FAMILY_CONTROL + 1] = {0};
  unsigned weights[LW_COUNT(family_weights)];
  struct sieve sieve = new_sieve(random, whole, 30);
  for (size_t family = 0; family < LW_COUNT(weights); family++)
    weights[family] = sift(sieve, 1000 * family_weights[family]);
  if (repertoire->tiled)
    weights[LW_FAMILY_TILE] = 1000 * OWN_TILE_WEIGHT;
  for (enum lw_op op = 0; op < LW_OPS; op++)
    members[lw_ops[op].family]++;

  bool some = false;
  sieve = new_sieve(random, whole, 25);
  for (enum lw_op op = 0; op < LW_OPS; op++) {
    enum lw_family family = lw_ops[op].family;
    unsigned variety = op == LW_OP_ATOMIC ? 3 : lw_has(op, LW_BYTE_OFFSET) ? 1 : 2;
    if (family < LW_FAMILY_QUERY || family > LW_FAMILY_TILE)
      continue;
    unsigned weight = sift(sieve, variety * weights[family] / members[family]);
    bool needs_subgroups = family < LW_FAMILY_MEMORY && !lw_has(op, LW_GROUP);
    mix->omits[op] = !weight;
    mix->ops[op] =
        repertoire->wanted[op] && (!needs_subgroups || mix->with[LW_WITH_SUBGROUPS]) ? weight : 0;
    bool dealt =
        !repertoire->device.gpu && !mix->with[LW_WITH_SUBGROUPS] && family < LW_FAMILY_MEMORY;
    some |= mix->ops[op] && family != LW_FAMILY_QUERY && !dealt &&
            (family != LW_FAMILY_TILE || repertoire->tiled);
  }
  return some;
}

static void draw_usable_ops(struct lw_mix *mix, const struct lw_repertoire *repertoire, bool whole,
                            struct lw_random *random) {
  enum { THINNED_DRAWS = 4 };
  for (unsigned i = 0; i < THINNED_DRAWS; i++)
    if (draw_ops(mix, repertoire, whole, random))
      return;
  mix->with[LW_WITH_SUBGROUPS] = true;
  draw_ops(mix, repertoire, true, random);
}

static void draw_parts(struct lw_mix *mix, bool whole, struct lw_random *random) {
  sift_parts(new_sieve(random, whole, 20), mix->scalars, LW_COUNT(mix->scalars));
  sift_parts(new_sieve(random, whole, 30), mix->fns, LW_COUNT(mix->fns));
  sift_parts(new_sieve(random, whole, 40), mix->spellings, LW_COUNT(mix->spellings));
  sift_parts(new_sieve(random, whole, 50), mix->scopes, LW_COUNT(mix->scopes));
  sift_parts(new_sieve(random, whole, 50), mix->storages, LW_COUNT(mix->storages));
  mix->storages[LW_SHARED] *= 4;
  mix->vectors = sift((struct sieve){random, whole ? 100 : 50}, LW_USUAL_WEIGHT / 8);
}

/* How many times rarer an operation is in a dense batch, for the code and the judging that it
 * needs. */
static unsigned dearness(enum lw_op op) {
  enum lw_family family = lw_ops[op].family;
  if (family == LW_FAMILY_TILE || op == LW_OP_SCAN_INCLUSIVE || op == LW_OP_SCAN_EXCLUSIVE ||
      op == LW_OP_SHUFFLE_UP_FILL || op == LW_OP_SHUFFLE_DOWN_FILL)
    return 8;
  if (family == LW_FAMILY_QUERY || op == LW_OP_ATOMIC)
    return 4;
  return family == LW_FAMILY_MEMORY || family == LW_FAMILY_FOLD ? 2 : 1;
}

/* A GPU's compiler charges as much for a conversion or a store as for a collective. A dense batch
 * spends its steps on chains of built-ins of one type, with little between them. */
static void make_dense(struct lw_mix *mix, const struct lw_repertoire *repertoire,
                       struct lw_random *random) {
  static const enum lw_scalar scalars[] = {LW_U32, LW_U32, LW_U32, LW_U32, LW_U32, LW_U32,
                                           LW_I32, LW_I32, LW_I32, LW_U8,  LW_I8,  LW_U16,
                                           LW_I16, LW_U64, LW_I64, LW_F32};
  static const enum lw_feature dear[] = {LW_WITH_ARITHMETIC, LW_WITH_SPECIAL_FLOATS, LW_WITH_GROUPS,
                                         LW_WITH_LAUNCHES, LW_WITH_DEAD_CODE};
  mix->dense = mix->with[LW_WITH_SUBGROUPS] = mix->with[LW_WITH_DIVERGENT_COLLECTIVES] = true;
  draw_ops(mix, repertoire, true, random);
  unsigned kept = lw_between(random, 40, 100);
  for (enum lw_scalar scalar = 0; scalar < LW_SCALARS; scalar++)
    mix->scalars[scalar] = 1;
  mix->scalars[LW_ONE_OF(random, scalars)] = 4 * LW_USUAL_WEIGHT;
  mix->vectors = 0;
  mix->spellings[LW_SPELL_USUAL] = 64 * LW_USUAL_WEIGHT;
  mix->scopes[LW_SCOPE_SUBGROUP] = 32 * LW_USUAL_WEIGHT;
  mix->storages[LW_SHARED] = 128 * LW_USUAL_WEIGHT;
  for (enum lw_op op = 0; op < LW_OPS; op++)
    mix->ops[op] = lw_chance(random, kept) ? (mix->ops[op] + dearness(op) - 1) / dearness(op) : 0;
  for (size_t i = 0; i < LW_COUNT(dear); i++)
    mix->with[dear[i]] = false;
  mix->statements[LW_DO_OPERATION] *= 4;
  mix->observed /= 4;
}

/* A broad kernel plays its hand, with little else but the blocks that mask the forms. */
static void make_broad(struct lw_mix *mix) {
  static const enum lw_feature dear[] = {LW_WITH_LAUNCHES, LW_WITH_DEAD_CODE, LW_WITH_BARE_KERNELS};
  mix->broad = true;
  for (size_t i = 0; i < LW_COUNT(dear); i++)
    mix->with[dear[i]] = false;
  for (enum lw_statement statement = LW_DO_IF; statement < LW_STATEMENTS; statement++)
    mix->statements[statement] = 0;
  mix->statements[LW_DO_CALL] = 2;
  mix->chained /= 3;
  mix->observed = 100;
}

/* A long loop costs a compiler no more than a short one, and gives many results for each byte that
 * is drawn or stored. It has the forms of a dense batch, but guards its moves to store none. */
static void make_enduring(struct lw_mix *mix, const struct lw_repertoire *repertoire,
                          struct lw_random *random) {
  make_dense(mix, repertoire, random);
  mix->enduring = true;
  mix->dense = mix->with[LW_WITH_BARE_KERNELS] = mix->with[LW_WITH_STRAY_LANES] = false;
  mix->scopes[LW_SCOPE_GROUP] = 0; /* a composed one loops over the group, in every turn */
  for (enum lw_op op = 0; op < LW_OPS; op++)
    if (lw_has(op, LW_WRITES) || lw_ops[op].family == LW_FAMILY_TILE)
      mix->ops[op] = (mix->ops[op] + 7) / 8;
  mix->chained = 100;
  mix->observed = 0;
}

/* A CPU's compiler takes several times as long over a vector, or a form that is made of others. A
 * logical function has many forms, but one built-in. The deck sees to the forms, so that the other
 * kernels can spend more on control flow. */
static void make_lean(struct lw_mix *mix) {
  mix->statements[LW_DO_OPERATION] /= mix->enduring ? 1 : 3;
  for (enum lw_fn fn = LW_FN_LOGICAL_AND; fn <= LW_FN_LOGICAL_XOR; fn++)
    mix->fns[fn] = (mix->fns[fn] + 7) / 8;
  mix->vectors /= 2;
  if (!mix->with[LW_WITH_SUBGROUPS])
    for (enum lw_op op = 0; op < LW_OPS; op++)
      mix->ops[op] *= lw_ops[op].family == LW_FAMILY_MEMORY ? 20 : 1;
  mix->spellings[LW_SPELL_COMPOSED] = (mix->spellings[LW_SPELL_COMPOSED] + 3) / 4;
}

/* An operation leans as its forms do, on average. */
static void steer(struct lw_mix *mix, const struct lw_repertoire *repertoire) {
  for (enum lw_op op = 0; op < LW_OPS; op++) {
    double sum = 0;
    for (size_t i = 0; mix->ops[op] && i < repertoire->variant_count[op]; i++)
      sum += lw_leaning(repertoire, &repertoire->variants[op][i].form);
    if (sum)
      mix->ops[op] = ceil(mix->ops[op] * sum / repertoire->variant_count[op]);
  }
}

void lw_draw_mix(struct lw_mix *mix, const struct lw_repertoire *repertoire,
                 struct lw_random random, enum lw_breadth breadth) {
  bool whole = breadth != LW_MIX_THINNED;
  *mix = (struct lw_mix){0};
  mix->chained = lw_between(&random, 15, 70);
  mix->observed = lw_between(&random, 0, 35);
  for (enum lw_feature feature = 0; feature < LW_FEATURES; feature++)
    mix->with[feature] = lw_chance(&random, feature_shares[feature]) || whole;
  if (!repertoire->device.gpu && !whole)
    mix->with[LW_WITH_SUBGROUPS] = lw_chance(&random, CPU_SUBGROUP_SHARE);

  struct sieve sieve = new_sieve(&random, whole, 40);
  for (enum lw_statement statement = 0; statement < LW_STATEMENTS; statement++)
    mix->statements[statement] = sift(sieve, statement_weights[statement]);
  mix->statements[LW_DO_OPERATION] = statement_weights[LW_DO_OPERATION];

  draw_parts(mix, whole, &random);
  if (breadth == LW_MIX_ENDURING)
    make_enduring(mix, repertoire, &random);
  else if (repertoire->device.gpu && !repertoire->tiled && !whole &&
           lw_chance(&random, DENSE_SHARE))
    make_dense(mix, repertoire, &random);
  else
    draw_usable_ops(mix, repertoire, whole, &random);
  if (!repertoire->device.gpu)
    make_lean(mix);
  if (breadth == LW_MIX_BROAD)
    make_broad(mix);
  steer(mix, repertoire);
}

bool lw_mix_has(const struct lw_mix *mix, struct lw_form form) {
  bool among_lanes = form.scope == LW_SCOPE_SUBGROUP;
  if ((among_lanes || lw_has(form.op, LW_MAPPED)) && !mix->with[LW_WITH_SUBGROUPS])
    return false;
  if (among_lanes && form.divergent && !mix->with[LW_WITH_DIVERGENT_COLLECTIVES])
    return false;
  return !mix->omits[form.op];
}
