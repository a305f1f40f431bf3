/* Blocks, and the control flow that opens and leaves them. */
#include "fuzz/generator/builder.h"

#include <string.h>

enum {
  DEEPEST = 4,
  LONGEST_LOOP = 72,
  LONGEST_ARM = 6,       /* the usual limit on the tested steps of one block */
  STEPS_PER_TESTED = 13, /* this limit ends a block in which the mix leaves little to test */
};

static void put(struct lw_builder *b, enum lw_op op, struct lw_operand operand) {
  lw_put(b, (struct lw_step){.op = op, .operand = {operand}});
}

static void put_bare(struct lw_builder *b, enum lw_op op) { put(b, op, (struct lw_operand){0}); }

/* A store keeps a compiler from turning the block into selects. A constant that is assigned in only
 * some lanes' arm must not be taken as uniform after the join. Inner arms seldom assign one too,
 * which would give the compiler a second chance to see that. */
static void add_stored_mark(struct lw_builder *b) {
  if (b->now.block.depth == 1 || lw_chance(b->random, 10))
    lw_accumulate(b, lw_index(b, LW_MAX_LANES, LW_SAME_IN_GROUP));
  struct lw_type type = lw_scalar_type(lw_draw_scalar(b, LW_INTEGERS));
  lw_observe(b, lw_convert(b, lw_place(b, LW_OP_LOCAL_ID), type));
  b->now.tested++;
}

/* Records a value, which shows which lanes ran this block. */
static void add_mark(struct lw_builder *b, unsigned quota) {
  (void)quota;
  if (b->mix->branchy && !b->now.block.no_stores)
    return add_stored_mark(b);
  unsigned extent;
  struct lw_operand value = lw_some_place(b, lw_draw_spread(b), &extent);
  lw_keep_result_live(b, value);
}

void lw_enter_block(struct lw_builder *b, enum lw_spread spread) {
  struct lw_enclosure *block = &b->now.block;
  block->flow = LW_MAX(lw_static_flow(b), spread);
  block->real_flow = LW_MAX(block->real_flow, spread);
  block->depth++;
}

void lw_leave_block(struct lw_builder *b, const struct lw_builder_state *before) {
  lw_close_scope(b, before->visible_count);
  lw_merge_phases(b, before);
  b->now.block = before->block;
}

struct lw_builder_state lw_open_if(struct lw_builder *b, struct lw_operand condition) {
  put(b, LW_OP_IF, condition);
  struct lw_builder_state before = b->now;
  lw_enter_block(b, lw_facts(b, condition)->spread);
  return before;
}

static void fill(struct lw_builder *b, unsigned quota) {
  size_t steps = b->c->step_count;
  lw_add_statements(b, quota);
  bool empty = b->c->step_count == steps;
  /* A mark after an inner block makes that block's join one of its own. */
  bool joins = !empty && b->c->steps[b->c->step_count - 1].op == LW_OP_END;
  if (empty ? lw_require(b, !b->mix->coverage)
            : joins && lw_at_odds(b->random, b->mix->nesting.marked_join))
    add_mark(b, 0);
  lw_at_times_synchronise(b);
}

static void add_arm(struct lw_builder *b, enum lw_spread spread, unsigned quota) {
  struct lw_builder_state before = b->now;
  lw_enter_block(b, spread);
  fill(b, quota);
  lw_leave_block(b, &before);
}

void lw_close_arm(struct lw_builder *b, const struct lw_builder_state *before, enum lw_op op) {
  lw_leave_block(b, before);
  lw_put(b, (struct lw_step){.op = op});
}

/* A CPU driver turns a branch into a mask, and may then run the arm with no lane active. */
static bool masks_arms(const struct lw_builder *b) {
  return !b->table->device.gpu && !b->table->device.reference;
}

/* It may hold a barrier in any flow, or a broadcast from an absent lane, but not on a GPU, which
 * could hang if it ran them. */
static void add_dead_arm(struct lw_builder *b, enum lw_spread spread) {
  struct lw_builder_state before = b->now;
  lw_enter_block(b, spread);
  b->now.block.dead = masks_arms(b);
  if (b->now.block.dead && lw_chance(b->random, 30 + b->mix->odds.barrier))
    lw_put(b, (struct lw_step){.op = LW_OP_BARRIER, .scope = LW_SCOPE_GROUP});
  else
    fill(b, b->now.block.dead ? lw_between(b->random, 1, 2) : 1);
  lw_leave_block(b, &before);
}

static unsigned level(const struct lw_builder *b) {
  return LW_MIN(b->now.block.depth, LW_NESTING_LEVELS - 1);
}

/* The percentage of branches that no lane takes. */
static unsigned dead_share(const struct lw_builder *b) {
  return !masks_arms(b) ? 12 : b->now.block.inner.open ? 35 : b->mix->nesting.dead[level(b)];
}

static void add_if(struct lw_builder *b, unsigned quota) {
  enum lw_spread spread = lw_draw_spread(b);
  bool dead = b->mix->with[LW_WITH_DEAD_CODE] && lw_chance(b->random, dead_share(b));
  struct lw_operand condition = dead ? lw_never(b, spread) : lw_draw_condition(b, spread);
  unsigned otherwise = dead ? 60 : b->mix->nesting.otherwise[level(b)];
  unsigned rest = lw_chance(b->random, otherwise) ? (quota + 1) / 2 : 0;
  spread = lw_facts(b, condition)->spread;
  put(b, LW_OP_IF, condition);
  if (dead)
    add_dead_arm(b, spread);
  else
    add_arm(b, spread, LW_MAX(quota - rest, 1));
  if (rest) {
    put_bare(b, LW_OP_ELSE);
    add_arm(b, spread, rest);
  }
  put_bare(b, LW_OP_END);
}

static void add_switch(struct lw_builder *b, unsigned quota) {
  unsigned cases = lw_between(b->random, 1, 4);
  unsigned limit = cases + lw_below(b->random, 3);
  struct lw_operand selector = lw_index(b, limit, lw_draw_spread(b));
  if (selector.literal && lw_chance(b->random, 85))
    selector = lw_input_below(b, LW_UNIFORM, limit);
  enum lw_spread spread = lw_facts(b, selector)->spread;
  unsigned first = lw_below(b->random, limit);
  struct lw_loop *loop = &b->now.block.inner;
  bool could_break = loop->can_break;
  loop->can_break = false;
  put(b, LW_OP_SWITCH, selector);
  for (unsigned i = 0; i < cases; i++) {
    put(b, LW_OP_CASE, lw_number((first + i) % limit));
    add_arm(b, spread, LW_MAX(quota / cases, 1));
  }
  if (lw_chance(b->random, 60)) {
    put_bare(b, LW_OP_DEFAULT);
    add_arm(b, spread, 1);
  }
  put_bare(b, LW_OP_END);
  loop->can_break = could_break;
}

/* A loop decides at its start whether it may have barriers; if so, each turn ends with all arrays
 * idle. */
struct lw_operand lw_open_loop(struct lw_builder *b, struct lw_operand count, unsigned bound,
                               enum lw_spread spread, struct lw_builder_state *before) {
  struct lw_step loop = {LW_OP_FOR, .operand = {count, lw_number(bound)}};
  struct lw_form do_while = {LW_OP_FOR, .spelling = LW_SPELL_COMPOSED, .type = {LW_U32, 1}};
  if (lw_supports(&b->table->device, &do_while) && lw_chance(b->random, 40)) {
    loop.spelling = do_while.spelling;
    if (!count.literal)
      loop.operand[0] = lw_compute(b, LW_OP_MAX, count, lw_number(1));
  }
  struct lw_operand turn = lw_put_value(b, loop);
  struct lw_enclosure *block = &b->now.block;
  *before = b->now;
  lw_enter_block(b, spread);
  block->turns *= bound;
  block->repeats |= !lw_can_synchronise(b) || b->now.leaving || lw_chance(b->random, 35);
  block->inner = (struct lw_loop){true, true, block->flow, block->real_flow};
  if (!block->outer.open)
    block->outer = block->inner;
  *lw_facts(b, turn) = (struct lw_facts){.spread = block->real_flow};
  lw_remember(b, turn);
  return turn;
}

void lw_close_loop(struct lw_builder *b, const struct lw_builder_state *before) {
  if (!b->now.block.repeats)
    lw_synchronise_if_busy(b);
  lw_leave_block(b, before);
  put_bare(b, LW_OP_END);
}

/* The judge's time grows with the lanes times the turns, so large launches seldom get a long loop.
 * The largest never do: see MOST_CONTENDERS in shape.c. */
static bool may_loop_long(struct lw_builder *b) {
  enum { SMALL_LAUNCH = 128, LARGE_SHARE = 3 };
  unsigned lanes = b->lanes * b->c->groups * b->c->launches;
  return b->mix->with[LW_WITH_LONG_LOOPS] && b->now.block.turns == 1 && lanes <= LW_MAX_LANES &&
         (lanes <= SMALL_LAUNCH || lw_chance(b->random, LARGE_SHARE));
}

/* A jump changes the flow of the whole loop, so a loop decides at its start which it may have. */
static void add_loop(struct lw_builder *b, unsigned quota) {
  unsigned most = LW_MIN(LW_MOST_TURNS / b->now.block.turns, b->lanes > 256 ? 3 : 5);
  if (may_loop_long(b))
    most = LONGEST_LOOP;
  if (!lw_require(b, most >= 2))
    return;
  unsigned bound = lw_between(b->random, 2, most);
  enum lw_spread spread = lw_draw_spread(b);
  struct lw_operand count = lw_number(bound);
  if (lw_chance(b->random, 80))
    count = lw_index(b, bound + 2, spread);
  if (lw_chance(b->random, 50) || !b->mix->statements[LW_DO_JUMP])
    spread = lw_facts(b, count)->spread;
  struct lw_builder_state before;
  lw_open_loop(b, count, bound, spread, &before);
  fill(b, quota);
  lw_close_loop(b, &before);
}

struct lw_builder_state lw_open_call(struct lw_builder *b, enum lw_spread spread) {
  put(b, LW_OP_CALL, lw_number(lw_chance(b->random, 35)));
  struct lw_builder_state before = b->now;
  lw_enter_block(b, spread);
  b->now.block.in_call = true;
  b->now.block.inner.open = false;
  return before;
}

/* A compiler that runs lanes as a vector must regroup the components of a helper's argument. */
static void observe_vector(struct lw_builder *b, unsigned quota) {
  static const unsigned lengths[] = {2, 3, 4, 8};
  (void)quota;
  struct lw_type type = {lw_draw_scalar(b, LW_NUMBERS), LW_ONE_OF(b->random, lengths)};
  lw_observe(b, lw_input(b, LW_INPUT, type, lw_any_distribution(b, type.scalar)));
}

static void add_call(struct lw_builder *b, unsigned quota) {
  struct lw_builder_state before = lw_open_call(b, LW_SAME_IN_GROUP);
  if (lw_at_odds(b->random, b->mix->odds.vector_argument))
    lw_try_statement(b, observe_vector, 0);
  fill(b, quota);
  lw_leave_block(b, &before);
  put_bare(b, LW_OP_END);
}

/* A variable that blocks may assign, until it is released. */
static struct lw_visible *add_accumulator(struct lw_builder *b) {
  struct lw_type type = lw_scalar_type(lw_draw_scalar(b, LW_INTEGERS));
  struct lw_distribution any = lw_any_distribution(b, type.scalar);
  struct lw_operand first = b->mix->branchy ? lw_draw_literal(b, type.scalar, any)
                                            : lw_data(b, type, any, LW_ALWAYS_DEFINED);
  struct lw_operand accumulator = lw_compute(b, LW_OP_COPY, first, (struct lw_operand){0});
  lw_facts(b, accumulator)->spread = LW_VARYING;
  struct lw_visible *entry = lw_remember(b, accumulator);
  entry->accumulator = true;
  return entry;
}

static void release(struct lw_visible *accumulator) {
  accumulator->accumulator = false;
  accumulator->pending = true;
}

/* Gives a construct its share of the quota and often an accumulator for its results. */
static void add_construct(struct lw_builder *b, lw_adder *construct, unsigned quota) {
  if (!lw_require(b, b->now.block.depth < DEEPEST))
    return;
  unsigned most = lw_chance(b->random, 15) ? quota : LW_MIN(quota, LONGEST_ARM);
  unsigned odds = b->mix->odds.chained * 2 / 3;
  if (b->mix->branchy) { /* a large outer block holds several small ones */
    quota = b->now.block.depth ? lw_between(b->random, 1, (most + 1) / 2)
                               : lw_between(b->random, (quota + 1) / 2, quota);
    odds = b->now.block.depth ? 10 : 90;
  } else {
    quota = lw_between(b->random, 1, most);
  }
  struct lw_visible *accumulator = lw_chance(b->random, odds) ? add_accumulator(b) : NULL;
  construct(b, quota);
  lw_at_times_synchronise(b);
  if (accumulator)
    release(accumulator);
}

/* `if condition { jump }`, at times with more to do before the jump. */
static void add_jump_if(struct lw_builder *b, enum lw_op jump, struct lw_operand condition,
                        bool taken) {
  struct lw_builder_state before = lw_open_if(b, condition);
  if (lw_chance(b->random, 30))
    lw_try_statement(b, lw_add_operation, 1);
  lw_close_scope(b, before.visible_count);
  if (jump != LW_OP_EXIT && !b->now.block.repeats)
    lw_synchronise_if_busy(b);
  if (jump == LW_OP_EXIT && taken && !b->now.block.no_stores && lw_chance(b->random, 70))
    lw_observe_checksums(b);
  put_bare(b, jump);
  lw_leave_block(b, &before);
  put_bare(b, LW_OP_END);
}

static void add_jump(struct lw_builder *b, unsigned quota) {
  (void)quota;
  const struct lw_enclosure *block = &b->now.block;
  struct lw_loop loop = block->inner;
  if (!lw_require(b, loop.open && block->real_flow <= loop.real_flow &&
                         lw_static_flow(b) <= loop.flow))
    return;
  struct lw_operand condition = lw_draw_condition(b, loop.real_flow);
  bool breaks = loop.can_break && lw_chance(b->random, 55);
  add_jump_if(b, breaks ? LW_OP_BREAK : LW_OP_CONTINUE, condition, true);
}

/* An exit that is never taken, or taken by the whole group, leaves barriers defined. */
static void add_exit(struct lw_builder *b, unsigned quota) {
  (void)quota;
  struct lw_builder_state *now = &b->now;
  struct lw_loop loop = now->block.outer;
  bool diverges = now->leaving && (!loop.open || loop.real_flow == LW_VARYING);
  bool taken = diverges || (now->block.real_flow == LW_SAME_IN_GROUP && lw_chance(b->random, 40));
  enum lw_spread spread = lw_draw_spread(b);
  spread = diverges ? LW_VARYING : taken ? LW_SAME_IN_GROUP : spread;
  struct lw_operand condition = taken ? lw_draw_condition(b, spread) : lw_never(b, spread);
  enum lw_spread flow = LW_MAX(lw_static_flow(b), lw_facts(b, condition)->spread);
  lw_require(b, !now->block.in_call && (!loop.open || flow <= loop.flow));
  add_jump_if(b, LW_OP_EXIT, condition, taken);
  now->exits = true;
  now->exit_flow = flow;
  now->left |= diverges;
  lw_at_times_synchronise(b);
}

/* Shared arrays are read back first, because that needs the whole group. */
static void add_leave(struct lw_builder *b, unsigned quota) {
  if (!lw_require(b, !b->now.block.depth && b->mix->with[LW_WITH_DIVERGENCE]))
    return;
  lw_read_back(b, 0);
  b->now.leaving = true;
  if (lw_chance(b->random, 70))
    add_exit(b, quota);
}

static void add_barrier(struct lw_builder *b, unsigned quota) {
  (void)quota;
  if (b->mix->with[LW_WITH_SUBGROUP_PLACES] && lw_chance(b->random, 30))
    lw_put(b, (struct lw_step){.op = LW_OP_BARRIER, .scope = LW_SCOPE_SUBGROUP});
  else
    lw_synchronise(b);
}

lw_adder *const lw_statements[LW_STATEMENTS] = {
    [LW_DO_OPERATION] = lw_add_operation,
    [LW_DO_IF] = add_if,
    [LW_DO_SWITCH] = add_switch,
    [LW_DO_LOOP] = add_loop,
    [LW_DO_CALL] = add_call,
    [LW_DO_JUMP] = add_jump,
    [LW_DO_EXIT] = add_exit,
    [LW_DO_LEAVE] = add_leave,
    [LW_DO_BARRIER] = add_barrier,
    [LW_DO_READ_BACK] = lw_read_back,
    [LW_DO_MARK] = add_mark,
    [LW_DO_BOTH_ARMS] = lw_add_call_in_both_arms,
    [LW_DO_STAGGERED_LOOP] = lw_add_staggered_loop,
    [LW_DO_REPEATED_TEST] = lw_add_repeated_test,
    [LW_DO_LEADER_ATOMIC] = lw_add_leader_atomic,
    [LW_DO_PACKED_MOVE] = lw_add_packed_move,
    [LW_DO_SHUFFLE_FOLD] = lw_add_shuffle_fold,
    [LW_DO_LATE_USE] = lw_add_late_use,
    [LW_DO_TEST_ACROSS_JOIN] = lw_add_test_across_join,
    [LW_DO_ATOMIC_THEN_CALL] = lw_add_atomic_then_call,
    [LW_DO_EXPRESSION] = lw_add_expression,
    [LW_DO_SEARCH] = lw_add_search,
    [LW_DO_SHORT_CIRCUIT] = lw_add_short_circuit,
    [LW_DO_LOOKUP] = lw_add_lookup,
    [LW_DO_EXCHANGE] = lw_add_exchange,
};

static void add_statement(struct lw_builder *b, unsigned quota) {
  uint64_t weights[LW_STATEMENTS];
  memcpy(weights, b->mix->statements, sizeof weights);
  const struct lw_nesting *nesting = &b->mix->nesting;
  weights[LW_DO_OPERATION] += nesting->operations * b->quota;
  if (quota == 1)
    weights[LW_DO_MARK] *= nesting->last_mark[level(b)];
  else
    weights[LW_DO_IF] *= nesting->early_if[level(b)];
  enum lw_statement_kind statement = lw_weighted(b->random, weights, LW_STATEMENTS);
  if (statement >= LW_DO_IF && statement <= LW_DO_CALL)
    add_construct(b, lw_statements[statement], quota);
  else if (lw_require(b, statement < LW_DO_BOTH_ARMS || b->now.block.depth < DEEPEST))
    lw_statements[statement](b, quota);
}

void lw_add_statements(struct lw_builder *b, unsigned quota) {
  unsigned goal = b->now.tested + quota;
  size_t room = b->c->step_count + STEPS_PER_TESTED * quota;
  if (!b->table->device.gpu) /* on a CPU, the limit is for the whole kernel */
    room = LW_MIN(room, STEPS_PER_TESTED * (b->quota + 1));
  for (unsigned tries = 3 * quota + 3; tries && b->now.tested < goal && b->c->step_count < room;
       tries--)
    lw_try_statement(b, add_statement, goal - b->now.tested);
}

static void finish(struct lw_builder *b) {
  lw_read_back(b, 0);
  lw_close_scope(b, 0);
  lw_observe_checksums(b);
}

/* A kernel that stores nothing outside one `if`. An earlier store can hide a wrong mask. */
static void add_bare_body(struct lw_builder *b, unsigned quota) {
  b->now.block.no_stores = true;
  lw_add_statements(b, lw_below(b->random, quota * 2 / 3 + 1));
  struct lw_operand guard = lw_draw_condition(b, lw_draw_spread(b));
  enum lw_spread spread = lw_facts(b, guard)->spread;
  if (spread != LW_SAME_IN_GROUP)
    lw_read_back(b, 0);
  lw_open_if(b, guard);
  b->now.block.no_stores = false;
  b->now.block.last = true;
  lw_add_statements(b, LW_MAX(quota, b->now.tested + 1) - b->now.tested);
  finish(b);
  put_bare(b, LW_OP_END);
}

/* Unlike a store, an atomic sum shows whether some lane ran it twice. */
static void add_count(struct lw_builder *b, unsigned quota) {
  (void)quota;
  if (lw_require(b, b->table->wanted[LW_OP_ATOMIC]))
    lw_add_access(b, (struct lw_form){LW_OP_ATOMIC, LW_FN_ADD, .type = lw_scalar_type(LW_U32),
                                      .storage = LW_GLOBAL});
}

void lw_add_body(struct lw_builder *b, unsigned quota) {
  if (!b->parent && b->mix->with[LW_WITH_BARE_KERNELS] && lw_chance(b->random, 30)) {
    add_bare_body(b, quota);
    return;
  }
  if (b->mix->branchy && ((lw_chance(b->random, 60) && lw_try_statement(b, add_count, 1)) ||
                          lw_try_statement(b, lw_add_operation, 1)))
    quota--;
  if (b->mix->coverage)
    lw_add_assigned(b);
  else if (b->parent)
    lw_add_variation(b);
  else
    lw_add_statements(b, quota);
  finish(b);
}
