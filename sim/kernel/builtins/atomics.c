/* Atomics, fences and barriers, in the spellings of OpenCL 1 and of OpenCL 2. */
#include "sim/kernel/builtins/call.h"

#include <string.h>

/* OpenCL's numbers for orders and scopes. */
enum { RELAXED = 0, ACQUIRE = 2, RELEASE = 3, SEQUENTIAL = 5 };
enum { WORK_ITEM = 0, WORK_GROUP = 1, DEVICE = 2, SUBGROUP = 4, ALL_DEVICES = 3 };

/* A function without these arguments is sequentially consistent across the device. */
static const unsigned orders[] = {SEQUENTIAL, RELAXED, ACQUIRE, RELEASE, SEQUENTIAL};
static const unsigned scopes[] = {DEVICE, WORK_ITEM, WORK_GROUP, SUBGROUP, ALL_DEVICES};

/* OpenCL's flags for local and global memory are the executor's. */
static const unsigned flags[] = {0, LW_ORDERS_SHARED, LW_ORDERS_GLOBAL, LW_ORDERS_ALL};

static enum lw_memory_scope scope_for(unsigned scope) {
  return scope == DEVICE || scope == ALL_DEVICES ? LW_ACROSS_DEVICE
         : scope == WORK_GROUP                   ? LW_ACROSS_GROUP
                                                 : LW_ACROSS_SUBGROUP;
}

static enum lw_memory_order order_for(enum lw_opcode opcode, unsigned order) {
  bool acquires = order != RELAXED && order != RELEASE && opcode != LW_DO_STORE;
  bool releases = order != RELAXED && order != ACQUIRE && opcode != LW_DO_LOAD;
  return acquires && releases ? LW_ACQUIRE_RELEASE
         : acquires           ? LW_ACQUIRE
         : releases           ? LW_RELEASE
                              : LW_RELAXED;
}

static void emit_ordered(struct lw_builtin *builtin, struct lw_instruction step, unsigned order_at,
                         unsigned scope_at) {
  struct lw_alternatives order = lw_alternatives_of(builtin, order_at, orders, LW_COUNT(orders));
  struct lw_alternatives scope = lw_alternatives_of(builtin, scope_at, scopes, LW_COUNT(scopes));
  lw_reg outer = step.guard;
  for (size_t i = 0; i < order.count; i++) {
    step.order = order_for(step.opcode, order.items[i].value);
    if (step.opcode == LW_DO_FENCE && step.order == LW_RELAXED)
      continue;
    lw_reg guard = lw_both_guards(builtin, outer, order.items[i].guard);
    for (size_t k = 0; k < scope.count; k++) {
      step.scope = scope_for(scope.items[k].value);
      step.guard = lw_both_guards(builtin, guard, scope.items[k].guard);
      lw_emit_instruction(builtin->call->builder, &step);
    }
  }
}

/* OpenCL 2 defines the three old fences to reach the work-group. */
static bool emit_fence(struct lw_builtin *builtin) {
  const char *name = builtin->name;
  bool is_old = lw_is_among(name, "mem_fence read_mem_fence write_mem_fence");
  if (!is_old && strcmp(name, "atomic_work_item_fence") != 0)
    return false;
  struct lw_alternatives each = lw_alternatives_of(builtin, 0, flags, LW_COUNT(flags));
  for (size_t i = 0; i < each.count; i++) {
    struct lw_instruction fence = {LW_DO_FENCE, each.items[i].guard, .orders = each.items[i].value,
                                   .scope = LW_ACROSS_GROUP,
                                   .order = *name == 'r'   ? LW_ACQUIRE
                                            : *name == 'w' ? LW_RELEASE
                                                           : LW_ACQUIRE_RELEASE};
    if (fence.orders && is_old)
      lw_emit_instruction(builtin->call->builder, &fence);
    else if (fence.orders)
      emit_ordered(builtin, fence, 1, 2);
  }
  return true;
}

/* A barrier whose scope is not just its own lanes is a release, the wait and an acquire. */
static void emit_scoped_barrier(struct lw_builtin *builtin, struct lw_instruction barrier,
                                enum lw_memory_scope scope) {
  struct lw_code_builder *builder = builtin->call->builder;
  enum lw_memory_scope own =
      barrier.meeting == LW_MEETS_GROUP ? LW_ACROSS_GROUP : LW_ACROSS_SUBGROUP;
  struct lw_instruction fence = {LW_DO_FENCE, barrier.guard, .order = LW_RELEASE, .scope = scope,
                                 .orders = scope == own ? 0 : barrier.orders};
  barrier.only_waits = scope > own;
  barrier.orders = barrier.only_waits ? 0 : barrier.orders;
  if (fence.orders)
    lw_emit_instruction(builder, &fence);
  lw_emit_instruction(builder, &barrier);
  fence.order = LW_ACQUIRE;
  if (fence.orders)
    lw_emit_instruction(builder, &fence);
}

static bool emit_barrier(struct lw_builtin *builtin) {
  bool of_group = lw_is_among(builtin->name, "barrier work_group_barrier");
  if (!of_group && !lw_is_among(builtin->name, "sub_group_barrier active_barrier"))
    return false;
  const unsigned own_first[] = {of_group ? WORK_GROUP : SUBGROUP, of_group ? SUBGROUP : WORK_GROUP,
                                WORK_ITEM, ALL_DEVICES};
  struct lw_alternatives each = lw_alternatives_of(builtin, 0, flags, LW_COUNT(flags));
  struct lw_alternatives scope = lw_alternatives_of(builtin, 1, own_first, LW_COUNT(own_first));
  struct lw_instruction barrier = {LW_DO_BARRIER, .meeting = of_group ? LW_MEETS_GROUP
                                                             : *builtin->name == 's'
                                                                 ? LW_MEETS_SUBGROUP
                                                                 : LW_MEETS_ACTIVE};
  for (size_t i = 0; i < each.count; i++) {
    for (size_t k = 0; k < scope.count; k++) {
      barrier.guard = lw_both_guards(builtin, each.items[i].guard, scope.items[k].guard);
      barrier.orders = each.items[i].value;
      emit_scoped_barrier(builtin, barrier, scope_for(scope.items[k].value));
    }
  }
  return true;
}

static struct lw_instruction update(struct lw_builtin *builtin, enum lw_fn fn) {
  enum lw_scalar scalar = builtin->types[0].value.scalar;
  if (fn == LW_FN_CAS || fn == LW_FN_XCHG)
    scalar = lw_integer_like(scalar, LW_UNSIGNED);
  struct lw_instruction step = lw_builtin_access(builtin, LW_DO_ATOMIC, 0, scalar, 0);
  step.fn = fn;
  step.orders = LW_ORDERS_ALL;
  builtin->ill_fitting |= !lw_is(scalar, lw_fns[fn].atomic_types);
  return step;
}

/* Reads the operands of a function that gives the old value, and returns the next index. */
static unsigned read_operands(struct lw_builtin *builtin, struct lw_instruction *step) {
  bool compares = step->fn == LW_FN_CAS;
  step->in[1] = lw_builtin_argument(builtin, 1 + compares, step->scalar, 0);
  step->in[2] = compares ? lw_builtin_argument(builtin, 1, step->scalar, 0) : 0;
  return 2 + compares;
}

static void give_old(struct lw_builtin *builtin, const struct lw_instruction *step) {
  lw_set_builtin_result(builtin, lw_scalar_type(builtin->types[0].value.scalar), 0, step->out[0]);
}

/* These are relaxed. Their inc and dec do not wrap at a bound, as CUDA's do. */
static bool emit_old_atomic(struct lw_builtin *builtin, const char *name) {
  enum lw_fn fn = LW_FN_CAS;
  if (strcmp(name, "cmpxchg") != 0 && !lw_find_fn(name, &fn))
    return false;
  struct lw_instruction step = update(builtin, fn == LW_FN_INC   ? LW_FN_ADD
                                               : fn == LW_FN_DEC ? LW_FN_SUB
                                                                 : fn);
  if (step.fn == fn)
    read_operands(builtin, &step);
  else
    step.in[1] = lw_constant_operand(builtin->call->builder, 1);
  step.order = LW_RELAXED;
  lw_emit_instruction(builtin->call->builder, &step);
  give_old(builtin, &step);
  return true;
}

static void emit_compare_exchange(struct lw_builtin *builtin) {
  struct lw_code_builder *builder = builtin->call->builder;
  struct lw_instruction step = update(builtin, LW_FN_CAS);
  struct lw_instruction expected = lw_builtin_access(builtin, LW_DO_LOAD, 1, step.scalar, 0);
  lw_emit_instruction(builder, &expected);
  step.in[1] = lw_builtin_argument(builtin, 2, step.scalar, 0);
  step.in[2] = expected.out[0];
  emit_ordered(builtin, step, 3, 5);
  struct lw_instruction store = lw_builtin_access(builtin, LW_DO_STORE, 1, step.scalar, 0);
  store.guard = lw_builtin_calculate(
      builtin, (struct lw_calculation){LW_CALC_COMPARE, step.scalar, .variant = LW_IF_EQUAL},
      step.out[0], expected.out[0], 0);
  store.negated = true;
  store.in[1] = step.out[0];
  lw_emit_instruction(builder, &store);
  lw_set_builtin_result(builtin, lw_scalar_type(LW_U8), 0, store.guard);
}

static void emit_move(struct lw_builtin *builtin, const char *name) {
  bool loads = strcmp(name, "load") == 0, clears = strcmp(name, "flag_clear") == 0;
  struct lw_instruction step = lw_builtin_access(builtin, loads ? LW_DO_LOAD : LW_DO_STORE, 0,
                                                 builtin->types[0].value.scalar, 0);
  unsigned order_at = loads || clears ? 1 : 2;
  if (!loads)
    step.in[1] = clears ? lw_constant_operand(builtin->call->builder, 0)
                        : lw_builtin_argument(builtin, 1, step.scalar, 0);
  if (strcmp(name, "init") == 0) {
    lw_emit_instruction(builtin->call->builder, &step);
    return;
  }
  step.orders = LW_ORDERS_ALL;
  emit_ordered(builtin, step, order_at, order_at + 1);
  if (loads)
    give_old(builtin, &step);
}

/* `name` is without "atomic_" and "_explicit". */
static bool emit_new_atomic(struct lw_builtin *builtin, const char *name) {
  enum lw_fn fn = strcmp(name, "cmpxchg") == 0 ? LW_FN_CAS : LW_FN_XCHG;
  bool sets_flag = strcmp(name, "flag_test_and_set") == 0;
  if (lw_is_among(name, "init load store flag_clear")) {
    emit_move(builtin, name);
  } else if (lw_is_among(name, "compare_exchange_strong compare_exchange_weak")) {
    emit_compare_exchange(builtin);
  } else if (sets_flag || lw_is_among(name, "exchange cmpxchg") ||
             (lw_skip_prefix(&name, "fetch_") && lw_find_fn(name, &fn))) {
    struct lw_instruction step = update(builtin, fn);
    step.in[1] = lw_constant_operand(builtin->call->builder, 1);
    unsigned order_at = sets_flag ? 1 : read_operands(builtin, &step);
    emit_ordered(builtin, step, order_at, order_at + 1);
    give_old(builtin, &step);
  } else {
    return false;
  }
  return true;
}

bool lw_emit_atomic_builtin(struct lw_builtin *builtin) {
  const char *rest = builtin->name;
  if (emit_fence(builtin) || emit_barrier(builtin))
    return true;
  if (!lw_skip_prefix(&rest, "atomic_") && !lw_skip_prefix(&rest, "atom_"))
    return false;
  const char *suffix = strstr(rest, "_explicit");
  char name[sizeof builtin->name];
  snprintf(name, sizeof name, "%.*s", (int)(suffix ? (size_t)(suffix - rest) : strlen(rest)), rest);
  return (!suffix && emit_old_atomic(builtin, name)) || emit_new_atomic(builtin, name);
}
