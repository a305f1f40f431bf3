/* Atomics, fences and barriers, with their scopes and memory semantics. */
#include "sim/kernel/spirv/reader.h"

enum lw_memory_scope lw_spv_scope(struct lw_spv_reader *r, unsigned n) {
  uint64_t scope = lw_spv_constant(r, n);
  switch (scope) {
  case SpvScopeCrossDevice:
  case SpvScopeDevice:
  case SpvScopeQueueFamily:
    return LW_ACROSS_DEVICE;
  case SpvScopeWorkgroup:
    return LW_ACROSS_GROUP;
  case SpvScopeSubgroup:
    return LW_ACROSS_SUBGROUP;
  case SpvScopeInvocation:
    return LW_WITHIN_LANE;
  default:
    lw_spv_refuse(r, "the memory scope %s", lw_spv_name("SpvScope", scope).text);
  }
}

/* Sets the scope from word `n`, and the order from the memory semantics after it. */
static struct lw_instruction read_ordering(struct lw_spv_reader *r, unsigned n) {
  enum {
    BOTH = SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsSequentiallyConsistentMask,
    GLOBAL = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsCrossWorkgroupMemoryMask,
  };
  enum lw_memory_scope scope = lw_spv_scope(r, n);
  uint64_t semantics = lw_spv_constant(r, n + 1);
  struct lw_instruction ordering = {.order = LW_RELAXED,
                                    .scope = LW_MIN(scope, LW_ACROSS_SUBGROUP)};
  bool acquires = semantics & (BOTH | SpvMemorySemanticsAcquireMask);
  bool releases = semantics & (BOTH | SpvMemorySemanticsReleaseMask);
  if ((acquires || releases) && scope != LW_WITHIN_LANE)
    ordering.orders = (semantics & GLOBAL ? LW_ORDERS_GLOBAL : 0) |
                      (semantics & SpvMemorySemanticsWorkgroupMemoryMask ? LW_ORDERS_SHARED : 0);
  if (ordering.orders)
    ordering.order = !releases ? LW_ACQUIRE : !acquires ? LW_RELEASE : LW_ACQUIRE_RELEASE;
  return ordering;
}

/* Emits LW_DO_MAKE_AVAILABLE or LW_DO_MAKE_VISIBLE, if the semantics after word `n` ask for it. */
static void make(struct lw_spv_reader *r, enum lw_opcode opcode, unsigned n) {
  struct lw_instruction ordering = read_ordering(r, n);
  uint64_t wanted = opcode == LW_DO_MAKE_AVAILABLE ? SpvMemorySemanticsMakeAvailableMask
                                                   : SpvMemorySemanticsMakeVisibleMask;
  if (ordering.orders && lw_spv_constant(r, n + 1) & wanted)
    lw_spv_emit(
        r, (struct lw_instruction){opcode, .scope = ordering.scope, .orders = ordering.orders});
}

static void fence(struct lw_spv_reader *r, struct lw_instruction ordering,
                  enum lw_memory_order order) {
  if (ordering.orders)
    LW_SPV_DO(r, FENCE, .order = order, .scope = ordering.scope, .orders = ordering.orders);
}

/* A barrier that orders memory among just its own lanes is one instruction. Any other is its
 * release, the wait, and its acquire. */
static void read_barrier(struct lw_spv_reader *r, struct lw_instruction ordering) {
  uint64_t scope = lw_spv_constant(r, 1);
  if (scope != SpvScopeWorkgroup && scope != SpvScopeSubgroup)
    lw_spv_refuse(r, "a barrier of the scope %s", lw_spv_name("SpvScope", scope).text);
  bool group = scope == SpvScopeWorkgroup;
  enum lw_memory_scope own = group ? LW_ACROSS_GROUP : LW_ACROSS_SUBGROUP;
  bool both = ordering.order == LW_ACQUIRE_RELEASE, fenced = !both || ordering.scope != own;
  if (fenced && ordering.order != LW_ACQUIRE)
    fence(r, ordering, LW_RELEASE);
  uint8_t orders = both && ordering.scope <= own ? ordering.orders : 0;
  LW_SPV_DO(r, BARRIER, .meeting = group ? LW_MEETS_GROUP : LW_MEETS_ACTIVE, .orders = orders,
            .only_waits = !orders);
  if (fenced && ordering.order != LW_RELEASE)
    fence(r, ordering, LW_ACQUIRE);
}

static const struct atomic_row {
  SpvOp opcode;
  enum lw_fn fn;
  unsigned types;
  bool by_one; /* it has no operand */
} atomics[] = {
    {SpvOpAtomicLoad, LW_FN_NONE, LW_NUMBERS, false},
    {SpvOpAtomicStore, LW_FN_NONE, LW_NUMBERS, false},
    {SpvOpAtomicExchange, LW_FN_XCHG, LW_NUMBERS, false},
    {SpvOpAtomicCompareExchange, LW_FN_CAS, LW_INTEGERS, false},
    {SpvOpAtomicIIncrement, LW_FN_ADD, LW_INTEGERS, true},
    {SpvOpAtomicIDecrement, LW_FN_SUB, LW_INTEGERS, true},
    {SpvOpAtomicIAdd, LW_FN_ADD, LW_INTEGERS, false},
    {SpvOpAtomicISub, LW_FN_SUB, LW_INTEGERS, false},
    {SpvOpAtomicSMin, LW_FN_MIN, LW_SIGNED, false},
    {SpvOpAtomicUMin, LW_FN_MIN, LW_UNSIGNED, false},
    {SpvOpAtomicSMax, LW_FN_MAX, LW_SIGNED, false},
    {SpvOpAtomicUMax, LW_FN_MAX, LW_UNSIGNED, false},
    {SpvOpAtomicAnd, LW_FN_AND, LW_INTEGERS, false},
    {SpvOpAtomicOr, LW_FN_OR, LW_INTEGERS, false},
    {SpvOpAtomicXor, LW_FN_XOR, LW_INTEGERS, false},
    {SpvOpAtomicFAddEXT, LW_FN_ADD, LW_FLOATS, false},
    {SpvOpAtomicFMinEXT, LW_FN_MIN, LW_FLOATS, false},
    {SpvOpAtomicFMaxEXT, LW_FN_MAX, LW_FLOATS, false},
};

/* SPV_NV_shader_atomic_fp16_vector: only each component is atomic. */
static void update_each(struct lw_spv_reader *r, struct lw_instruction atomic, size_t parts) {
  struct lw_spv_value value = lw_spv_operand(r, 6);
  lw_reg *old = lw_spv_result(r, parts);
  for (size_t i = 0; i < parts; i++) {
    atomic.offset = i * lw_bytes(LW_F16);
    atomic.in[1] = lw_spv_part(r, value, i);
    old[i] = lw_spv_emit_value(r, atomic);
  }
}

static void read_atomic(struct lw_spv_reader *r, const struct atomic_row *row,
                        struct lw_instruction atomic) {
  bool stores = row->opcode == SpvOpAtomicStore;
  unsigned n = stores ? 1 : 3;
  struct lw_spv_value pointer = lw_spv_pointer(r, n);
  size_t parts = pointer.pointee->parts;
  bool takes_halves = row->fn && lw_is(LW_F16, row->types) && (parts == 2 || parts == 4);
  if (parts != 1 && !takes_halves)
    lw_spv_refuse(r, "%s on a vector", lw_spv_opcode_name(row->opcode).text);
  atomic.opcode = row->fn ? LW_DO_ATOMIC : stores ? LW_DO_STORE : LW_DO_LOAD;
  atomic.fn = row->fn;
  atomic.scalar = lw_spv_scalar(r, pointer.pointee, parts == 1 ? row->types : LW_BIT(LW_F16));
  atomic.in[0] = lw_spv_address(r, pointer);
  if (takes_halves) {
    update_each(r, atomic, parts);
    return;
  }
  if (row->fn == LW_FN_CAS) {
    atomic.in[1] = lw_spv_first(r, 7);
    atomic.in[2] = lw_spv_first(r, 8);
  } else if (atomic.opcode != LW_DO_LOAD) {
    atomic.in[1] = row->by_one ? lw_spv_bits(r, 1) : lw_spv_first(r, n + 3);
  }
  if (stores)
    lw_spv_emit(r, atomic);
  else
    *lw_spv_result(r, 1) = lw_spv_emit_value(r, atomic);
}

bool lw_spv_read_synchronisation(struct lw_spv_reader *r) {
  SpvOp opcode = r->at->opcode;
  const struct atomic_row *row = NULL;
  for (size_t i = 0; i < LW_COUNT(atomics); i++)
    row = atomics[i].opcode == opcode ? &atomics[i] : row;
  if (!row && opcode != SpvOpControlBarrier && opcode != SpvOpMemoryBarrier)
    return false;
  unsigned scope_word = opcode == SpvOpMemoryBarrier        ? 1
                        : row && opcode != SpvOpAtomicStore ? 4
                                                            : 2;
  struct lw_instruction ordering = read_ordering(r, scope_word);
  make(r, LW_DO_MAKE_AVAILABLE, scope_word);
  if (row)
    read_atomic(r, row, ordering);
  else if (opcode == SpvOpControlBarrier)
    read_barrier(r, ordering);
  else
    fence(r, ordering, ordering.order);
  make(r, LW_DO_MAKE_VISIBLE, scope_word);
  return true;
}
