/* Finds the accesses to private variables whose addresses are constant. Unoptimised code keeps
 * every variable in memory, so these are most of its accesses. */
#include "sim/kernel/builder.h"
#include "sim/kernel/routine.h"

#include <stdlib.h>

struct known_address {
  uint32_t object; /* 0 if the register is not known to hold such an address */
  enum lw_space space;
  int64_t offset;
};

static bool is_near(int64_t offset) {
  return offset >= -LW_MAX_PRIVATE_BYTES && offset <= LW_MAX_PRIVATE_BYTES;
}

static struct known_address operand_address(const struct known_address *known, lw_reg operand) {
  return lw_is_register(operand) ? known[operand] : (struct known_address){0};
}

static struct known_address displaced(struct known_address base, int64_t distance) {
  if (!is_near(distance) || !is_near(base.offset + distance))
    return (struct known_address){0};
  base.offset += distance;
  return base;
}

static struct known_address result_address(const struct lw_code *code,
                                           const struct known_address *known,
                                           const struct lw_instruction *at) {
  const struct known_address unknown = {0};
  struct known_address base = operand_address(known, at->in[0]);
  bool constant = !lw_is_register(at->in[1]);
  int64_t bits = constant ? code->constants[at->in[1] & ~LW_CONSTANT_BIT] : 0;
  const struct lw_calculation *calculation = &at->calculation;
  switch (at->opcode) {
  case LW_DO_ADDRESS:
    base = (struct known_address){at->target, at->space, 0};
    return code->objects[at->target].space == LW_SPACE_PRIVATE ? displaced(base, at->offset)
                                                               : unknown;
  case LW_DO_MOVE:
    return base;
  case LW_DO_TO_GENERIC:
  case LW_DO_FROM_GENERIC:
    if (at->space != LW_SPACE_PRIVATE ||
        (base.space == LW_SPACE_GENERIC) == (at->opcode == LW_DO_TO_GENERIC))
      return unknown;
    base.space = at->opcode == LW_DO_TO_GENERIC ? LW_SPACE_GENERIC : LW_SPACE_PRIVATE;
    return base;
  case LW_DO_INDEX:
    bits = lw_extend(at->scalar, bits & lw_all_ones(at->scalar));
    return constant && is_near(bits) && is_near(at->offset) &&
                   (!at->target || (uint64_t)bits < at->target)
               ? displaced(base, bits * at->offset)
               : unknown;
  case LW_DO_CALCULATE:
    if (calculation->flags || (calculation->type != LW_U64 && calculation->type != LW_I64))
      return unknown;
    if (calculation->op == LW_CALC_MOVE)
      return base;
    if (calculation->op == LW_CALC_OR && bits >= 0 && base.offset >= 0 && bits < 256)
      return constant ? displaced(base, bits & ~base.offset) : unknown; /* objects are aligned */
    return calculation->op == LW_CALC_ADD && constant ? displaced(base, bits) : unknown;
  default:
    return unknown;
  }
}

static void make_direct(const struct lw_code *code, const struct known_address *known,
                        struct lw_instruction *access) {
  struct known_address address = displaced(operand_address(known, access->in[0]), access->offset);
  size_t size = lw_bytes(access->scalar) * access->count;
  if (!address.object || address.space != access->space || address.offset < 0 ||
      address.offset + size > code->objects[address.object].size ||
      address.offset % LW_MAX(access->alignment, lw_bytes(access->scalar)))
    return;
  access->direct = true;
  access->order = LW_NOT_ATOMIC;
  access->target = address.object;
  access->offset = address.offset;
  access->in[0] = LW_CONSTANT_BIT;
}

/* What is known of a register that is assigned more than once lasts until paths next meet. */
void lw_find_direct_accesses(const struct lw_code *code, struct lw_routine *routine) {
  struct known_address *known = lw_alloc(routine->registers, sizeof *known);
  uint32_t *assignments = lw_alloc(routine->registers, sizeof *assignments);
  const struct lw_instruction *end = routine->body + routine->length;
  for (const struct lw_instruction *at = routine->body; at < end; at++) {
    struct lw_register_list outputs = lw_outputs_of(code, at);
    for (unsigned i = 0; i < outputs.count; i++)
      assignments[outputs.items[i]] += 1 + (outputs.items[i] <= routine->parameters);
  }
  const struct lw_instruction *stretch = routine->body;
  for (struct lw_instruction *at = routine->body; at < end; at++) {
    for (; at->joins && stretch < at; stretch++)
      if (assignments[stretch->out[0]] > 1)
        known[stretch->out[0]].object = 0;
    if (at->opcode == LW_DO_LOAD || at->opcode == LW_DO_STORE)
      make_direct(code, known, at);
    struct known_address result = result_address(code, known, at);
    struct lw_register_list outputs = lw_outputs_of(code, at);
    for (unsigned i = 0; i < outputs.count; i++)
      known[outputs.items[i]] = i ? (struct known_address){0} : result;
  }
  free(known);
  free(assignments);
}

bool lw_has_effects(const struct lw_code *code, const struct lw_instruction *instruction) {
  switch (instruction->opcode) {
  case LW_DO_LOAD:
    return instruction->order > LW_RELAXED;
  case LW_DO_STORE:
    return !instruction->direct;
  case LW_DO_CALL:
    return code->routines[instruction->target].has_effects;
  case LW_DO_CHECK_INDEX:
  case LW_DO_JUMP:
  case LW_DO_RETURN:
    return false;
  default:
    return instruction->opcode > LW_DO_BYTES_LEFT;
  }
}
