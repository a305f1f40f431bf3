/* Collects a kernel's routines, checks them, and links those that the entry reaches. */
#include "sim/kernel/builder.h"

#include "sim/kernel/routine.h"

#include <stdlib.h>
#include <string.h>

#define NOWHERE UINT32_MAX

struct lw_code_builder {
  struct lw_code *code;
  bool failed;
  struct lw_error error;
  size_t instruction_count;
  size_t static_bytes;
  uint32_t place;
  struct lw_entry_parameter *parameters;
  size_t parameter_count;

  uint32_t routine; /* the current one, or NOWHERE */
  uint32_t *labels; /* where each stands, or NOWHERE */
  size_t label_count;

  uint32_t *constant_table; /* open addressing: an index into the constants, plus 1 */
  size_t constant_room;
};

#define REQUIRE(builder, condition, ...)                                                           \
  (!(builder)->failed && ((condition) || fail(builder, __VA_ARGS__)))

static bool LW_PRINTF(2) fail(struct lw_code_builder *builder, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  builder->error.line = builder->code->places[builder->place].line;
  vsnprintf(builder->error.text, sizeof builder->error.text, format, arguments);
  va_end(arguments);
  builder->failed = true;
  return false;
}

static void *keep_copy(struct lw_code *code, const void *bytes, size_t size) {
  return bytes && size ? lw_arena_keep(&code->arena, lw_duplicate(bytes, size, 1)) : NULL;
}

static const char *keep_name(struct lw_code *code, const char *name) {
  return name ? keep_copy(code, name, strlen(name) + 1) : "";
}

struct lw_code_builder *lw_begin_code(const struct lw_dialect *dialect) {
  struct lw_code_builder *builder = lw_alloc(1, sizeof *builder);
  struct lw_code *code = builder->code = lw_alloc(1, sizeof *code);
  builder->routine = NOWHERE;
  code->name = "";
  code->dialect = dialect;
  code->statics = lw_arena_alloc(&code->arena, 1, sizeof *code->statics);
  LW_APPEND(code->objects, code->object_count, (struct lw_object){.name = ""});
  LW_APPEND(code->places, code->place_count, (struct lw_source_line){.file = ""});
  LW_APPEND(code->call_registers, code->call_register_count, 0);
  lw_constant_operand(builder, 0);
  return builder;
}

struct lw_code *lw_code_so_far(struct lw_code_builder *builder) {
  return builder->code;
}

bool lw_code_has_failed(const struct lw_code_builder *builder) { return builder->failed; }

void lw_code_free(struct lw_code *code) {
  if (!code)
    return;
  for (size_t i = 0; i < code->routine_count; i++) {
    free(code->routines[i].body);
    free(code->routines[i].frame.slots);
  }
  free(code->statics->slots);
  free(code->objects);
  free(code->places);
  free(code->instructions);
  free(code->routines);
  free(code->constants);
  free(code->call_registers);
  lw_arena_free(&code->arena);
  free(code);
}

static void free_builder(struct lw_code_builder *builder) {
  free(builder->labels);
  free(builder->constant_table);
  free(builder);
}

void lw_abandon_code(struct lw_code_builder *builder) {
  free(builder->parameters);
  lw_code_free(builder->code);
  free_builder(builder);
}

static struct lw_routine *current_routine(struct lw_code_builder *builder) {
  return REQUIRE(builder, builder->routine != NOWHERE, "there is code outside every function")
             ? &builder->code->routines[builder->routine]
             : NULL;
}

static bool admit_size(struct lw_code_builder *builder, const struct lw_object *object,
                       const char *name) {
  bool is_static = object->space == LW_SPACE_GLOBAL || object->space == LW_SPACE_CONSTANT;
  size_t limit = is_static                          ? LW_MAX_STATIC_BYTES - builder->static_bytes
                 : object->space == LW_SPACE_SHARED ? LW_MAX_SHARED_BYTES
                                                    : LW_MAX_PRIVATE_BYTES;
  if (!REQUIRE(builder, object->size <= limit, "%s has %zu bytes, and at most %zu are supported",
               name, object->size, limit))
    return false;
  builder->static_bytes += is_static ? object->size : 0;
  return true;
}

static void give_slot(struct lw_code_builder *builder, struct lw_object *object) {
  struct lw_routine *routine = object->automatic ? current_routine(builder) : NULL;
  struct lw_frame *frame = routine ? &routine->frame : builder->code->statics;
  object->slot = frame->slot_count;
  LW_APPEND(frame->slots, frame->slot_count,
            (struct lw_frame_slot){builder->code->object_count, frame->rows});
  frame->rows += lw_words_in(object->size);
  (void)REQUIRE(builder, frame->rows <= LW_MAX_PRIVATE_BYTES / LW_WORD_BYTES,
                "a lane has more than %d bytes of private variables", LW_MAX_PRIVATE_BYTES);
}

uint32_t lw_add_object(struct lw_code_builder *builder, const struct lw_object *object) {
  struct lw_code *code = builder->code;
  struct lw_object copy = *object;
  copy.name = keep_name(code, object->name);
  if (!REQUIRE(builder, code->object_count < LW_MAX_OBJECTS, "there are more than %d variables",
               LW_MAX_OBJECTS) ||
      !REQUIRE(builder, object->space != LW_SPACE_GENERIC, "%s has no state space", copy.name) ||
      !admit_size(builder, object, copy.name))
    return 0;
  copy.initial = keep_copy(code, object->initial, object->size);
  copy.relocations =
      keep_copy(code, object->relocations, object->relocation_count * sizeof *object->relocations);
  copy.automatic &= copy.space == LW_SPACE_PRIVATE;
  copy.dynamic &= copy.space == LW_SPACE_SHARED;
  if (copy.space == LW_SPACE_PRIVATE)
    give_slot(builder, &copy);
  LW_APPEND(code->objects, code->object_count, copy);
  return code->object_count - 1;
}

void lw_add_parameter(struct lw_code_builder *builder, const struct lw_entry_parameter *parameter) {
  struct lw_code *code = builder->code;
  struct lw_entry_parameter copy = *parameter;
  copy.name = keep_name(code, parameter->name);
  if (!REQUIRE(builder, copy.object && copy.object < code->object_count,
               "the parameter %s has no variable", copy.name))
    return;
  LW_APPEND(builder->parameters, builder->parameter_count, copy);
  code->parameters = builder->parameters;
  code->parameter_count = builder->parameter_count;
}

uint32_t lw_add_place(struct lw_code_builder *builder, const char *file, unsigned line,
                      uint32_t inlined_at) {
  struct lw_code *code = builder->code;
  if (!REQUIRE(builder, code->place_count < LW_MAX_REGISTERS, "there are more than %d source lines",
               LW_MAX_REGISTERS))
    return 0;
  const char *last = code->places[code->place_count - 1].file;
  struct lw_source_line place = {file && strcmp(file, last) == 0 ? last : keep_name(code, file),
                                 line, inlined_at < code->place_count ? inlined_at : 0};
  LW_APPEND(code->places, code->place_count, place);
  return code->place_count - 1;
}

void lw_set_place(struct lw_code_builder *builder, uint32_t place) {
  builder->place = place < builder->code->place_count ? place : 0;
}

uint32_t lw_declare_routine(struct lw_code_builder *builder, const char *name, unsigned parameters,
                            unsigned results) {
  struct lw_code *code = builder->code;
  if (!REQUIRE(builder, code->routine_count < LW_MAX_OBJECTS, "there are more than %d functions",
               LW_MAX_OBJECTS) ||
      !REQUIRE(builder, (uint64_t)parameters + results < LW_MAX_REGISTERS,
               "a function has more than %d registers", LW_MAX_REGISTERS))
    return 0;
  LW_APPEND(code->routines, code->routine_count,
            (struct lw_routine){keep_name(code, name), parameters, results,
                                .registers = 1 + parameters + results});
  return code->routine_count - 1;
}

static void append(struct lw_code_builder *builder, struct lw_instruction instruction) {
  struct lw_routine *routine = current_routine(builder);
  if (!routine || !REQUIRE(builder, builder->instruction_count++ < LW_MAX_INSTRUCTIONS,
                           "there are more than %d instructions", LW_MAX_INSTRUCTIONS))
    return;
  instruction.place = builder->place;
  for (unsigned i = 0; i < LW_MAX_IN; i++)
    instruction.in[i] = instruction.in[i] ? instruction.in[i] : LW_CONSTANT_BIT;
  LW_APPEND(routine->body, routine->length, instruction);
}

/* Label 0 stands at the routine's return. */
static void end_routine(struct lw_code_builder *builder) {
  if (builder->routine == NOWHERE)
    return;
  lw_put_label(builder, 0);
  append(builder, (struct lw_instruction){.opcode = LW_DO_RETURN});
  const struct lw_routine *routine = &builder->code->routines[builder->routine];
  for (size_t i = 0; i < routine->length && !builder->failed; i++) {
    struct lw_instruction *jump = &routine->body[i];
    builder->place = jump->place;
    if (jump->opcode == LW_DO_JUMP &&
        REQUIRE(builder,
                jump->target < builder->label_count && builder->labels[jump->target] != NOWHERE,
                "the label of a branch is not defined"))
      jump->target = builder->labels[jump->target];
  }
  builder->routine = NOWHERE;
  builder->label_count = 0;
}

void lw_begin_routine(struct lw_code_builder *builder, uint32_t routine) {
  const struct lw_code *code = builder->code;
  uint32_t place = builder->place;
  end_routine(builder);
  builder->place = place;
  if (!REQUIRE(builder, routine < code->routine_count && !code->routines[routine].length,
               "a function is defined twice"))
    return;
  builder->routine = routine;
  lw_new_label(builder);
}

lw_reg lw_new_registers(struct lw_code_builder *builder, unsigned count) {
  struct lw_routine *routine = current_routine(builder);
  if (!routine || !REQUIRE(builder, count <= LW_MAX_REGISTERS - routine->registers,
                           "%s has more than %d registers", routine->name, LW_MAX_REGISTERS))
    return 0;
  routine->registers += count;
  return routine->registers - count;
}

static uint32_t *find_constant(const struct lw_code_builder *builder, uint64_t bits) {
  size_t at = (bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
  for (;; at++) {
    uint32_t *entry = &builder->constant_table[at % builder->constant_room];
    if (!*entry || builder->code->constants[*entry - 1] == bits)
      return entry;
  }
}

lw_reg lw_constant_operand(struct lw_code_builder *builder, uint64_t bits) {
  struct lw_code *code = builder->code;
  if (2 * code->constant_count >= builder->constant_room) {
    free(builder->constant_table);
    builder->constant_room = LW_MAX(64, 2 * builder->constant_room);
    builder->constant_table = lw_alloc(builder->constant_room, sizeof *builder->constant_table);
    for (size_t i = 0; i < code->constant_count; i++)
      *find_constant(builder, code->constants[i]) = i + 1;
  }
  uint32_t *entry = find_constant(builder, bits);
  if (!*entry) {
    if (!REQUIRE(builder, code->constant_count < LW_MAX_REGISTERS,
                 "there are more than %d constants", LW_MAX_REGISTERS))
      return LW_CONSTANT_BIT;
    LW_APPEND(code->constants, code->constant_count, bits);
    *entry = code->constant_count;
  }
  return LW_CONSTANT_BIT | (*entry - 1);
}

bool lw_is_constant_operand(const struct lw_code_builder *builder, lw_reg operand, uint64_t *bits) {
  uint32_t index = operand & ~LW_CONSTANT_BIT;
  if (lw_is_register(operand) || index >= builder->code->constant_count)
    return false;
  *bits = builder->code->constants[index];
  return true;
}

uint32_t lw_new_label(struct lw_code_builder *builder) {
  if (!REQUIRE(builder, builder->label_count < LW_MAX_REGISTERS, "there are more than %d labels",
               LW_MAX_REGISTERS))
    return 0;
  LW_APPEND(builder->labels, builder->label_count, NOWHERE);
  return builder->label_count - 1;
}

void lw_put_label(struct lw_code_builder *builder, uint32_t label) {
  const struct lw_routine *routine = current_routine(builder);
  if (routine && REQUIRE(builder, label < builder->label_count && builder->labels[label] == NOWHERE,
                         "a label is defined twice"))
    builder->labels[label] = routine->length;
}

static bool admit_registers(struct lw_code_builder *builder, const lw_reg *registers,
                            unsigned count, bool assigned) {
  const struct lw_routine *routine = current_routine(builder);
  for (unsigned i = 0; routine && i < count; i++) {
    uint64_t bits;
    if (registers[i] >= routine->registers &&
        (assigned || !lw_is_constant_operand(builder, registers[i], &bits)))
      return fail(builder, assigned ? "a result is not a register" : "an operand is not defined");
  }
  return routine;
}

static bool is_collective_form(const struct lw_instruction *instruction) {
  enum lw_op op = instruction->op;
  if (op >= LW_OPS || instruction->segment & (instruction->segment - 1))
    return false;
  if (lw_ops[op].family == LW_FAMILY_FOLD)
    return lw_is(instruction->scalar, lw_op_types(op, instruction->fn));
  return lw_is_collective(op) || lw_ops[op].family == LW_FAMILY_QUERY ||
         (op >= LW_OP_LANEMASK_EQ && op <= LW_OP_LANEMASK_GE);
}

static bool is_atomic_form(const struct lw_instruction *instruction) {
  enum lw_fn fn = instruction->fn;
  if (fn == LW_FN_XCHG || fn == LW_FN_CAS)
    return true;
  return lw_is(instruction->scalar, lw_fns[fn].atomic_types);
}

static bool is_well_formed(const struct lw_code *code, const struct lw_instruction *instruction) {
  if (instruction->scalar >= LW_SCALARS || instruction->fn >= LW_FNS)
    return false;
  switch (instruction->opcode) {
  case LW_DO_CALCULATE:
    return instruction->calculation.op < LW_CALCS;
  case LW_DO_SPECIAL:
    return instruction->axis < 3;
  case LW_DO_ADDRESS:
    return instruction->target && instruction->target < code->object_count;
  case LW_DO_LOAD:
  case LW_DO_STORE:
  case LW_DO_LOAD_MATRIX:
  case LW_DO_STORE_MATRIX:
    return instruction->count <= LW_MAX_OUT;
  case LW_DO_ATOMIC:
    return instruction->count <= 1 && is_atomic_form(instruction);
  case LW_DO_MAKE_AVAILABLE:
  case LW_DO_MAKE_VISIBLE:
    return instruction->scope < LW_WITHIN_LANE;
  case LW_DO_COPY_ASYNC:
    return instruction->count == 4 || instruction->count == 8 || instruction->count == 16;
  case LW_DO_COLLECTIVE:
    return is_collective_form(instruction);
  case LW_DO_CLAMPED_SHUFFLE:
    return instruction->op >= LW_OP_SHUFFLE && instruction->op <= LW_OP_SHUFFLE_XOR &&
           instruction->meeting < LW_MEETS_GROUP;
  default:
    return instruction->opcode < LW_OPCODES && instruction->opcode != LW_DO_CALL;
  }
}

/* Replaces the defaults by what they stand for, and notes what the executor would else look up. */
static void complete(struct lw_instruction *instruction) {
  enum lw_opcode opcode = instruction->opcode;
  instruction->count = LW_MAX(instruction->count, 1);
  if (opcode == LW_DO_CALCULATE) {
    instruction->operands = lw_calc_operands(instruction->calculation.op);
    instruction->partial = lw_is_partial(&instruction->calculation);
    instruction->approximate = lw_is_approximate(&instruction->calculation);
  } else if (opcode == LW_DO_RETURN) {
    instruction->opcode = LW_DO_JUMP;
    instruction->target = 0;
  } else if (opcode == LW_DO_ATOMIC) {
    instruction->order = LW_MAX(instruction->order, LW_RELAXED);
  } else if (opcode == LW_DO_LOAD_MATRIX || opcode == LW_DO_STORE_MATRIX) {
    instruction->meeting = LW_MEETS_MEMBERS;
  }
  if (!instruction->alignment)
    instruction->alignment =
        lw_bytes(instruction->scalar) * (instruction->count == 3 ? 1 : instruction->count);
}

void lw_emit_instruction(struct lw_code_builder *builder,
                         const struct lw_instruction *instruction) {
  if (!admit_registers(builder, instruction->in, LW_MAX_IN, false) ||
      !admit_registers(builder, &instruction->guard, 1, false) ||
      !admit_registers(builder, instruction->out, LW_MAX_OUT, true) ||
      !REQUIRE(builder,
               is_well_formed(builder->code, instruction) &&
                   !(instruction->alignment & (instruction->alignment - 1)),
               "this form of the instruction is not supported"))
    return;
  struct lw_instruction copy = *instruction;
  complete(&copy);
  builder->code->scopes_subgroups |= copy.scope == LW_ACROSS_SUBGROUP && copy.order >= LW_RELAXED;
  if (!copy.guard || copy.opcode == LW_DO_JUMP) {
    append(builder, copy);
    return;
  }
  uint32_t after = lw_new_label(builder);
  LW_EMIT(builder, JUMP, .guard = copy.guard, .negated = !copy.negated, .target = after);
  copy.guard = 0;
  append(builder, copy);
  lw_put_label(builder, after);
}

void lw_emit_call(struct lw_code_builder *builder, uint32_t routine, const lw_reg *arguments,
                  const lw_reg *results) {
  struct lw_code *code = builder->code;
  if (!REQUIRE(builder, routine < code->routine_count, "a function is not declared"))
    return;
  const struct lw_routine *callee = &code->routines[routine];
  if (!admit_registers(builder, arguments, callee->parameters, false) ||
      !admit_registers(builder, results, callee->results, true) ||
      !REQUIRE(builder, code->call_register_count < (size_t)4 * LW_MAX_INSTRUCTIONS,
               "the calls have too many arguments in all"))
    return;
  append(builder, (struct lw_instruction){.opcode = LW_DO_CALL,
                                          .target = routine,
                                          .offset = code->call_register_count});
  for (unsigned i = 0; i < callee->parameters; i++)
    LW_APPEND(code->call_registers, code->call_register_count,
              arguments[i] ? arguments[i] : LW_CONSTANT_BIT);
  for (unsigned i = 0; i < callee->results; i++)
    LW_APPEND(code->call_registers, code->call_register_count, results[i]);
}

static void check_objects(struct lw_code_builder *builder) {
  const struct lw_code *code = builder->code;
  for (const struct lw_object *object = code->objects; object < code->objects + code->object_count;
       object++)
    for (size_t i = 0; i < object->relocation_count; i++) {
      struct lw_relocation pointer = object->relocations[i];
      (void)REQUIRE(builder,
                    object->space <= LW_SPACE_CONSTANT && object->size >= sizeof(uint64_t) &&
                        pointer.at <= object->size - sizeof(uint64_t) && pointer.object &&
                        pointer.object < code->object_count &&
                        !code->objects[pointer.object].automatic,
                    "an address among the initial values of %s is not supported", object->name);
    }
  bool *taken = lw_alloc(code->object_count, sizeof *taken);
  for (size_t i = 0; i < code->parameter_count; i++) {
    uint32_t object = code->parameters[i].object;
    (void)REQUIRE(builder, code->objects[object].space <= LW_SPACE_CONSTANT && !taken[object],
                  "the parameter %s has no global or constant variable of its own",
                  code->parameters[i].name);
    taken[object] = true;
  }
  free(taken);
}

static void check_addresses(struct lw_code_builder *builder, const struct lw_routine *routine) {
  const struct lw_frame *frame = &routine->frame;
  for (const struct lw_instruction *at = routine->body; at < routine->body + routine->length;
       at++) {
    const struct lw_object *object =
        &builder->code->objects[at->opcode == LW_DO_ADDRESS ? at->target : 0];
    builder->place = at->place;
    (void)REQUIRE(builder,
                  !object->automatic || (object->slot < frame->slot_count &&
                                         frame->slots[object->slot].object == at->target),
                  "%s belongs to another function", object->name);
  }
}

/* A routine that a call finds unfinished is recursive, and is taken to have effects. */
static void place_routine(struct lw_code *code, struct lw_routine *routine) {
  lw_share_registers(code, routine);
  for (size_t i = 0; i < routine->frame.slot_count; i++)
    routine->frame.slots[i].row += routine->registers;
  routine->frame.rows += routine->registers;
  routine->start = code->instruction_count;
  bool has_effects = false;
  for (size_t i = 0; i < routine->length; i++) {
    struct lw_instruction *at = &routine->body[i];
    has_effects |= lw_has_effects(code, at) || (at->direct && at->opcode == LW_DO_STORE &&
                                                !code->objects[at->target].automatic);
    at->call = at->opcode == LW_DO_CALL ? routine->calls++ : 0;
    at->target += at->opcode == LW_DO_JUMP ? routine->start : 0;
    LW_APPEND(code->instructions, code->instruction_count, *at);
  }
  routine->has_effects = has_effects;
  free(routine->body);
  routine->body = NULL;
}

/* Goes through the calls depth first, so that a routine is placed after those that it calls. */
static void link_routines(struct lw_code_builder *builder) {
  struct lw_code *code = builder->code;
  uint32_t *stack = lw_alloc(code->routine_count, sizeof *stack);
  uint32_t *next = lw_alloc(code->routine_count, sizeof *next); /* an instruction, plus 1 */
  size_t depth = 0;
  for (stack[depth++] = code->entry; depth && !builder->failed;) {
    uint32_t index = stack[depth - 1];
    struct lw_routine *routine = &code->routines[index];
    if (!next[index]) {
      if (!REQUIRE(builder, routine->length, "the function %s has no body", routine->name))
        break;
      check_addresses(builder, routine);
      lw_propagate_copies(builder, routine);
      lw_find_direct_accesses(code, routine);
      lw_drop_unused_results(code, routine);
      lw_order_blocks(routine);
      routine->has_effects = true;
    }
    if (next[index] == routine->length) {
      place_routine(code, routine);
      depth--;
      continue;
    }
    const struct lw_instruction *at = &routine->body[next[index]++];
    builder->place = at->place;
    if (at->opcode == LW_DO_CALL && !next[at->target])
      stack[depth++] = at->target;
  }
  free(stack);
  free(next);
}

struct lw_code *lw_finish_code(struct lw_code_builder *builder, uint32_t entry,
                               struct lw_error *error) {
  struct lw_code *code = builder->code;
  end_routine(builder);
  builder->place = 0;
  code->entry = entry;
  check_objects(builder);
  if (REQUIRE(builder, entry < code->routine_count, "there is no entry"))
    link_routines(builder);
  if (builder->failed) {
    *error = builder->error;
    lw_abandon_code(builder);
    return NULL;
  }
  lw_arena_keep(&code->arena, builder->parameters);
  free_builder(builder);
  return code;
}
