/* The kinds of valid kernel that are known to hang a GPU. All but one are faults of NVIDIA's back
 * end, which its CUDA, OpenCL and Vulkan drivers share. docs/findings.md describes each.
 *
 * A warp stops for good when its lanes wait for each other with different member masks. The masks
 * of divergent code come from ballots, so that happens if a ballot runs on part of a warp that the
 * compiler takes for whole, or if a vote is run again where some of its lanes are absent. */
#include "fuzz/generator/hangs.h"

#include "sim/case/analyse.h"

#include <stdlib.h>

enum { WARP = 32 };

static bool waits(const struct lw_step *step) {
  return lw_is_collective(step->op) || step->op == LW_OP_BARRIER;
}

/* Whether its kernels give each collective a member mask. */
static bool names_masks(const struct lw_device *device) {
  return lw_dialect_of(device) == &lw_dialects[LW_CUDA];
}

/* The parts of a warp that took different activemasks may meet again, and are then like clusters.
 */
static bool reduces_active_lanes(const struct lw_step *step) {
  return step->opportunistic && step->op == LW_OP_REDUCE;
}

/* An unused reduction over clusters or partitions leaves the warp split. */
static bool has_unused_clusters(const struct lw_case *c) {
  for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++)
    if ((lw_folds_parts(step->op) || reduces_active_lanes(step)) && !step->live)
      return true;
  return false;
}

/* The outermost such block around a step, or the step itself if there is none. */
static size_t outermost(const struct lw_case *c, size_t index, enum lw_op block) {
  size_t i = 0;
  while (i < index && (c->steps[i].op != block || c->steps[i].end <= index))
    i++;
  return i;
}

static bool lies_within(const struct lw_case *c, size_t index, enum lw_op block) {
  return outermost(c, index, block) < index;
}

/* Whether a step from `first` on waits for other lanes, in flow that is at least so divergent. */
static bool waits_from(const struct lw_case *c, size_t first, enum lw_spread flow) {
  for (const struct lw_step *step = c->steps + first; step < c->steps + c->step_count; step++)
    if (waits(step) && step->flow >= flow)
      return true;
  return false;
}

/* Whether it is a redux.sync with a member mask for each cluster or partition. The usual logical
 * folds are made of a ballot, but those of libraries are not. */
static bool splits_warp(const struct lw_device *device, const struct lw_step *step) {
  if (lw_has(step->op, LW_PARTITIONED) && names_masks(device) &&
      step->spelling == LW_SPELL_COOPERATIVE)
    return true; /* even their shuffles have a member mask for each partition */
  enum lw_scalar scalar = step->type.scalar;
  bool logical = scalar == LW_BOOL || lw_fold_scalar(step->fn, scalar) == LW_BOOL;
  bool has_redux = logical ? step->spelling != LW_SPELL_USUAL
                           : lw_is(scalar, LW_INTEGERS) && lw_bits(scalar) <= 32;
  bool parts =
      step->op == LW_OP_PARTITIONED_REDUCE || reduces_active_lanes(step) ||
      (step->op == LW_OP_CLUSTERED_REDUCE && step->segment && step->segment < device->width);
  return parts && names_masks(device) && has_redux && step->fn != LW_FN_MUL &&
         step->spelling != LW_SPELL_COMPOSED;
}

/* Such a reduction runs one cluster at a time. Several paths of the compiler then fail to join the
 * warp, and which path it takes depends on all the code around. So no later step may wait for
 * other lanes, not even a barrier, which the compiler deletes where it takes the warp for whole. */
static bool waits_after_split(const struct lw_device *device, const struct lw_case *c,
                              size_t index) {
  return splits_warp(device, &c->steps[index]) &&
         (waits_from(c, index + 1, LW_SAME_IN_GROUP) || lies_within(c, index, LW_OP_FOR));
}

static bool waits_after_clusters(const struct lw_device *device, const struct lw_case *c) {
  for (size_t i = 0; i < c->step_count; i++)
    if (waits_after_split(device, c, i))
      return true;
  return false;
}

/* Only on 32-bit integers is an atomic one instruction in every kind of memory. No language has
 * one for a product, and most have none for `inc` and `dec`. */
static bool may_retry(const struct lw_step *step) {
  enum { COMPOSED = LW_WITH(MUL) | LW_WITH(INC) | LW_WITH(DEC) };
  bool plain = lw_type_in(step->type, LW_INTEGERS) && lw_bits(step->type.scalar) == 32;
  return step->op == LW_OP_ATOMIC &&
         (!plain || step->spelling == LW_SPELL_COMPOSED || COMPOSED & LW_BIT(step->fn));
}

/* Kernels have hung with a barrier in a loop after a retry loop, and with an exit after a retry
 * loop in a helper. The mechanism is not known. */
static bool waits_after_retry(const struct lw_case *c) {
  size_t first = c->step_count;
  bool in_helper = false;
  for (size_t i = 0; i < c->step_count; i++) {
    if (may_retry(&c->steps[i])) {
      first = LW_MIN(first, i);
      in_helper |= lies_within(c, i, LW_OP_CALL);
    }
    if (in_helper && c->steps[i].op == LW_OP_EXIT)
      return true;
  }
  for (size_t i = 0; i < c->step_count; i++) {
    const struct lw_step *loop = &c->steps[i];
    for (size_t j = i; loop->op == LW_OP_FOR && loop->end > first && j < loop->end; j++)
      if (c->steps[j].scope == LW_SCOPE_GROUP)
        return true;
  }
  return false;
}

/* A branch that starts after a retry loop may note only part of the warp as the lanes to join. If
 * its arms wait for the whole warp, the compiler takes the warp for whole after that join, and
 * the next barrier runs on each part alone. */
static bool may_split_at_barrier(const struct lw_case *c) {
  bool retried = false, joined = false;
  size_t branch_end = 0;
  for (size_t i = 0; i < c->step_count; i++) {
    const struct lw_step *step = &c->steps[i];
    if (joined && step->scope == LW_SCOPE_GROUP)
      return true;
    if (retried && lw_has(step->op, LW_OPENS) && step->op != LW_OP_CALL)
      branch_end = LW_MAX(branch_end, step->end);
    joined |= i < branch_end && waits(step);
    retried |= may_retry(step);
  }
  return false;
}

/* Whether a vote's result, or arithmetic on it, is read in a block that some of its lanes may not
 * enter or, if `after_jumps`, after some may have left. */
static bool is_read_by_fewer(const struct lw_case *c, size_t vote, bool after_jumps) {
  enum lw_spread parting =
      c->steps[vote].scope == LW_SCOPE_GROUP ? LW_SAME_IN_SUBGROUP : LW_VARYING;
  bool *derived = lw_alloc(c->variable_count, sizeof *derived);
  derived[c->steps[vote].result] = true;
  bool read = false;
  size_t apart = 0; /* some lanes may be absent before this step */
  for (size_t i = vote + 1; !read && i < c->step_count; i++) {
    const struct lw_step *step = &c->steps[i];
    if (lw_step_reads_any(step, derived)) {
      read = i < apart;
      derived[step->result] |= step->result && !lw_is_tested(step->op);
    }
    bool tests =
        lw_has(step->op, LW_OPENS) && c->variables[step->operand[0].variable].spread >= parting;
    if (tests || (step->op == LW_OP_FOR && step[1].flow >= parting))
      apart = LW_MAX(apart, step->end);
    if (after_jumps && lw_has(step->op, LW_JUMPS) && step->flow == LW_VARYING)
      apart = c->step_count;
  }
  free(derived);
  return read;
}

/* Whether the compiler is sure that the warp is whole at this step. A short warp, a collective in a
 * block, a retry loop, a helper and a fold of a warp's parts each end that for all that follows.
 */
static bool is_known_whole(const struct lw_case *c, size_t index) {
  if (lw_lanes(c) % WARP || c->steps[index].depth || c->steps[index].flow != LW_SAME_IN_GROUP)
    return false;
  for (const struct lw_step *step = c->steps; step < c->steps + index; step++) {
    bool plain = step->spelling == LW_SPELL_USUAL || step->spelling == LW_SPELL_COMPOSED;
    if (may_retry(step) || step->op == LW_OP_CALL || lw_folds_parts(step->op) ||
        (waits(step) && (step->depth || step->opportunistic || !plain)))
      return false;
  }
  return true;
}

/* A logical fold is made of a ballot. */
static bool votes(const struct lw_step *step) {
  enum lw_family family = lw_ops[step->op].family;
  return family == LW_FAMILY_VOTE ||
         (family == LW_FAMILY_FOLD && lw_fold_scalar(step->fn, step->type.scalar) == LW_BOOL);
}

/* To free a register, the compiler may run a vote again where its result is needed. It does so if
 * all lanes share the operand, or if the result is a predicate, of which it has only seven.
 * Unless the warp was known to be whole, the second vote waits for the lanes of the first. A
 * work-group's vote is a barrier, and always waits for those that have not exited. */
static bool may_repeat_vote(const struct lw_case *c) {
  for (size_t i = 0; i < c->step_count; i++) {
    const struct lw_step *step = &c->steps[i];
    if (!votes(step))
      continue;
    struct lw_operand operand = step->operand[0];
    bool shared = lw_present(operand) &&
                  (operand.literal || c->variables[operand.variable].spread != LW_VARYING);
    bool cheap = shared || c->variables[step->result].type.scalar == LW_BOOL;
    bool has_mask = shared || !is_known_whole(c, i);
    if (cheap && (has_mask || step->scope == LW_SCOPE_GROUP) && is_read_by_fewer(c, i, has_mask))
      return true;
  }
  return false;
}

/* The first step that may run on part of a warp that the compiler takes for whole, or the end.
 * Lanes leave a retry loop apart, and several faults keep them so: the loop is merged with one
 * around it, a helper is taken to return whole, or the old value is taken as uniform. A uniform
 * test in divergent code may jump to the arm of a later one, past the point where lanes join. */
static size_t first_split(const struct lw_case *c) {
  unsigned depth = 0; /* of the deepest uniform test in divergent code so far */
  for (size_t i = 0; i < c->step_count; i++) {
    const struct lw_step *step = &c->steps[i];
    bool uniform = lw_tests_uniform(c, step);
    if (may_retry(step) || (uniform && step->depth < depth))
      return outermost(c, i, LW_OP_FOR);
    if (uniform && step->flow == LW_VARYING)
      depth = step->depth;
  }
  return c->step_count;
}

/* A branch's ballot then misses lanes, so its arms get wrong masks. The parts may also disagree on
 * a test that should be the same in the whole warp, where CUDA's masks name all of it. Cooperative
 * groups have branches of their own, and their warps spin until a shuffle says that all have come.
 */
static bool branches_while_split(const struct lw_device *device, const struct lw_case *c) {
  size_t split = first_split(c);
  for (size_t i = split; i < c->step_count; i++)
    if (c->steps[i].spelling == LW_SPELL_COOPERATIVE)
      return true;
  return waits_from(c, split, names_masks(device) ? LW_SAME_IN_SUBGROUP : LW_VARYING);
}

/* Slang joins a branch's lanes with a ballot in each arm, but leaves it out of an arm that no wave
 * intrinsic follows. */
static bool may_lack_ballot(const struct lw_device *device, const struct lw_case *c) {
  for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++)
    if (step->scope == LW_SCOPE_SUBGROUP && step->flow == LW_VARYING)
      return device->stack == LW_STACK_SLANG_CUDA;
  return false;
}

/* A device that only compiles must get a GPU's kernels, since it may be compiling them for one. */
static bool can_hang(const struct lw_device *device) {
  return device->vendor == LW_VENDOR_NVIDIA && (device->gpu || device->compile_only);
}

unsigned lw_ways_to_hang(const struct lw_device *device, const struct lw_case *c) {
  if (!can_hang(device))
    return 0;
  const bool has[] = {
      has_unused_clusters(c), waits_after_clusters(device, c), waits_after_retry(c),
      may_repeat_vote(c),     branches_while_split(device, c), may_lack_ballot(device, c),
      may_split_at_barrier(c)};
  unsigned ways = 0;
  for (unsigned way = 0; way < LW_COUNT(has); way++)
    ways |= has[way] ? LW_BIT(way) : 0;
  return ways;
}

bool lw_is_near_hang(const struct lw_device *device, const struct lw_case *c) {
  bool near = waits_from(c, first_split(c), LW_SAME_IN_GROUP);
  for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++)
    near |= votes(step) || step->op == LW_OP_CALL;
  return near && can_hang(device);
}

void lw_compose_risky_clusters(const struct lw_device *device, struct lw_case *c) {
  for (size_t i = 0; can_hang(device) && i < c->step_count; i++)
    if (waits_after_split(device, c, i))
      c->steps[i].spelling = LW_SPELL_COMPOSED;
}
