/* Idioms that read a table only as far as each lane needs to. A compiler cannot turn their branches
 * into selects, so a CPU driver must work out which lanes run each block and which values are
 * uniform. */
#include "fuzz/generator/builder.h"

enum {
  SHORT_TABLE = 8,
  LONG_TABLE = 128, /* a loop of so many turns is not unrolled */
  MOST_SEARCHING_LANES = 128,
  ENTRY_VALUES = 6,
};

static const struct lw_operand nothing;

/* NULL, failing the statement, if the case cannot have one. */
static struct lw_tracked_array *new_table_in(struct lw_builder *b, enum lw_storage storage,
                                             unsigned cells) {
  if (!lw_require(b, b->table->wanted[LW_OP_GATHER] && b->mix->with[LW_WITH_DIVERGENCE]))
    return NULL;
  struct lw_variable variable = {"table", storage, lw_scalar_type(LW_U32), 1, .extent = {cells}};
  struct lw_facts facts = {.distribution = {.kind = LW_BELOW, .limit = ENTRY_VALUES}};
  return lw_new_array(b, variable, facts, (struct lw_tracked_array){.cells = cells});
}

static struct lw_tracked_array *new_table(struct lw_builder *b, unsigned cells) {
  return new_table_in(b, lw_chance(b->random, 80) ? LW_GLOBAL : LW_SHARED, cells);
}

static struct lw_operand look_up(struct lw_builder *b, struct lw_tracked_array *table,
                                 struct lw_operand index) {
  lw_begin_use(b, table, (struct lw_phase){.use = LW_READ_ONLY});
  return lw_compute(b, LW_OP_GATHER, lw_use(table->variable), index);
}

static struct lw_operand new_variable(struct lw_builder *b, struct lw_operand first) {
  struct lw_operand variable = lw_compute(b, LW_OP_COPY, first, nothing);
  lw_facts(b, variable)->spread = LW_VARYING;
  return variable;
}

/* A CPU driver must keep each lane's value across a barrier, unless it takes it as uniform. */
static void offer_after_barrier(struct lw_builder *b, struct lw_operand value) {
  if (lw_can_synchronise(b) && lw_chance(b->random, 85))
    lw_synchronise(b);
  lw_offer_result(b, value);
}

/* Each lane goes through the table until an entry reaches its key. */
void lw_add_search(struct lw_builder *b, unsigned quota) {
  (void)quota;
  lw_require(b, b->now.block.turns == 1 &&
                    b->lanes * b->c->groups * b->c->launches <= MOST_SEARCHING_LANES);
  struct lw_tracked_array *table = new_table(b, LONG_TABLE);
  if (!table)
    return;
  struct lw_operand key = lw_input_below(b, LW_INPUT, ENTRY_VALUES);
  struct lw_operand found = new_variable(b, lw_number(0));
  struct lw_builder_state outside;
  struct lw_operand turn = lw_open_loop(b, lw_number(LONG_TABLE), LONG_TABLE, LW_VARYING, &outside);
  struct lw_operand entry = look_up(b, table, turn);
  lw_assign_outer(b, found, lw_chance(b->random, 70) ? entry : turn);
  struct lw_builder_state before = lw_open_if(b, lw_compute(b, LW_OP_GE, entry, key));
  lw_put(b, (struct lw_step){.op = LW_OP_BREAK});
  lw_close_arm(b, &before, LW_OP_END);
  lw_close_loop(b, &outside);
  offer_after_barrier(b, found);
}

static enum lw_spread either_spread(struct lw_builder *b) {
  return lw_chance(b->random, 65) ? LW_SAME_IN_GROUP : LW_VARYING;
}

/* `if (first && table[i] == k)` or the same with `||`, which reads the table only where `first`
 * leaves the answer open. */
void lw_add_short_circuit(struct lw_builder *b, unsigned quota) {
  (void)quota;
  struct lw_tracked_array *table = new_table(b, SHORT_TABLE);
  if (!table)
    return;
  struct lw_operand first = lw_draw_condition(b, either_spread(b));
  struct lw_operand holds = new_variable(b, first), found = new_variable(b, lw_number(0));
  struct lw_builder_state before =
      lw_open_if(b, lw_chance(b->random, 35) ? first : lw_compute(b, LW_OP_NOT, first, nothing));
  struct lw_operand entry = look_up(b, table, lw_input_below(b, LW_INPUT, SHORT_TABLE));
  lw_assign_outer(b, holds, lw_compute(b, LW_OP_LT, entry, lw_number(ENTRY_VALUES / 2)));
  lw_close_arm(b, &before, LW_OP_END);
  before = lw_open_if(b, holds);
  lw_assign_outer(b, found, look_up(b, table, lw_index(b, SHORT_TABLE, either_spread(b))));
  if (lw_chance(b->random, 25))
    lw_add_statements(b, 1);
  lw_close_arm(b, &before, LW_OP_END);
  offer_after_barrier(b, found);
}

/* After a barrier, each lane reads the entry of its subgroup, its row or some other place, as in
 * the second half of a reduction. */
void lw_add_lookup(struct lw_builder *b, unsigned quota) {
  (void)quota;
  struct lw_tracked_array *table = new_table(b, SHORT_TABLE);
  if (!table)
    return;
  lw_synchronise(b);
  bool by_subgroup = lw_can(b, LW_OP_SUBGROUP_ID, LW_U32) && lw_chance(b->random, 70);
  unsigned extent;
  struct lw_operand place =
      by_subgroup ? lw_place(b, LW_OP_SUBGROUP_ID) : lw_some_place(b, LW_VARYING, &extent);
  lw_offer_result(b, look_up(b, table, lw_confine(b, place, SHORT_TABLE)));
}

/* Lanes read shared memory and overwrite it after a barrier, as in each round of a scan. A CPU
 * driver must keep what they read, and may not read it again. */
void lw_add_exchange(struct lw_builder *b, unsigned quota) {
  (void)quota;
  struct lw_tracked_array *table = new_table_in(b, LW_SHARED, b->lanes);
  if (!table || !lw_require(b, b->table->wanted[LW_OP_SCATTER]))
    return;
  struct lw_operand entry = look_up(b, table, lw_index(b, b->lanes, LW_VARYING));
  struct lw_operand own = lw_place(b, LW_OP_LOCAL_ID);
  table->span = 1;
  lw_begin_use(b, table, (struct lw_phase){.use = LW_OWNED});
  lw_put(b, (struct lw_step){LW_OP_SCATTER, .operand = {lw_use(table->variable), own, own}});
  table->unread = true;
  lw_offer_result(b, entry);
}
