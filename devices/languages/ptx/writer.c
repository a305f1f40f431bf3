/* The text of a PTX function: its registers, labels and instructions. */
#include "devices/languages/ptx/ptx.h"

#include "sim/case/text.h"

#include <inttypes.h>

static const struct {
  const char *bits;
  const char *prefix;
} classes[LW_PTX_CLASSES] = {{"pred", "%p"}, {"b16", "%h"}, {"b32", "%r"}, {"b64", "%d"}};

static unsigned class_of(enum lw_scalar scalar) {
  unsigned bits = lw_bits(scalar);
  return (bits > 1) + (bits > 16) + (bits > 32);
}

const char *lw_ptx_bits(enum lw_scalar scalar) { return classes[class_of(scalar)].bits; }

const char *lw_ptx_type(enum lw_scalar scalar) {
  static const char *const types[LW_SCALARS] = {"pred", "s8",  "s16", "s32", "s64", "u8",  "u16",
                                                "u32",  "u64", "f16", "f32", "f64", "u64", "bf16"};
  return types[scalar];
}

const char *lw_ptx_computed(enum lw_scalar scalar) {
  return lw_ptx_type(scalar == LW_I8 ? LW_I16 : scalar == LW_U8 ? LW_U16 : scalar);
}

/* A GPU's campaign writes so many lines that printf would take a noticeable part of its time. */
static void put(struct lw_ptx_function *function, const char *text) {
  for (; *text; text++)
    putc_unlocked(*text, function->body);
}

static void put_indent(struct lw_ptx_function *function) {
  for (int i = 0; i < function->indent; i++)
    put(function, "  ");
}

static void flush(struct lw_ptx_function *function) {
  const char *pending = function->pending;
  if (!pending)
    return;
  put_indent(function);
  for (; *pending && *pending != ' '; pending++)
    putc_unlocked(*pending, function->body);
  const char *const rest[] = {" ", function->pending_target, ",", pending, ";\n"};
  for (size_t i = 0; i < LW_COUNT(rest); i++)
    put(function, rest[i]);
  function->pending = NULL;
}

static FILE *start_line(struct lw_ptx *p) {
  flush(p->function);
  put_indent(p->function);
  return p->function->body;
}

static void write_line(struct lw_ptx *p, const char *before, const char *text, const char *after) {
  start_line(p);
  put(p->function, before);
  put(p->function, text);
  put(p->function, after);
  put(p->function, "\n");
}

void lw_ptx_indent(struct lw_ptx *p, int levels) {
  flush(p->function);
  p->function->indent += levels;
}

void lw_ptx_comment(struct lw_ptx *p, const char *text) { write_line(p, "// ", text, ""); }

void lw_ptx_describe(struct lw_ptx *p, const struct lw_step *step) {
  if (step->op == LW_OP_ELSE) {
    lw_ptx_comment(p, "else");
    return;
  }
  struct lw_ptx_function *function = p->function;
  fputs("// ", start_line(p));
  lw_print_step(function->body, p->c, step);
  if (lw_has(step->op, LW_OPENS) && fflush(function->body) == 0 &&
      function->text[function->size - 1] == '{')
    fseek(function->body, -2, SEEK_CUR);
  put(function, "\n");
}

void lw_ptx_place(struct lw_ptx *p, const char *label) { write_line(p, "", label, ":"); }

void lw_ptx_place_loop(struct lw_ptx *p, const char *label) {
  write_line(p, "", label, ": .pragma \"nounroll\";");
}

void lw_ptx_do(struct lw_ptx *p, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(start_line(p), format, arguments);
  va_end(arguments);
  put(p->function, ";\n");
}

const char *lw_ptx_get(struct lw_ptx *p, enum lw_scalar scalar, const char *format, ...) {
  flush(p->function);
  va_list arguments;
  va_start(arguments, format);
  p->function->pending = lw_vstring(&p->strings, format, arguments);
  va_end(arguments);
  return p->function->pending_target = lw_ptx_register(p, scalar);
}

void lw_ptx_set(struct lw_ptx *p, enum lw_scalar scalar, const char *target, const char *value) {
  if (p->function->pending && value == p->function->pending_target) {
    p->function->pending_target = target;
    flush(p->function);
  } else {
    lw_ptx_do(p, "mov.%s %s, %s", lw_ptx_bits(scalar), target, value);
  }
}

const char *lw_ptx_register(struct lw_ptx *p, enum lw_scalar scalar) {
  unsigned class = class_of(scalar);
  return lw_ptx_text(p, "%s%u", classes[class].prefix, p->function->registers[class]++);
}

const char *lw_ptx_copy(struct lw_ptx *p, enum lw_scalar scalar, const char *value) {
  const char *copy = lw_ptx_register(p, scalar);
  lw_ptx_do(p, "mov.%s %s, %s", lw_ptx_bits(scalar), copy, value);
  return copy;
}

const char *lw_ptx_list(struct lw_ptx *p, const char *const *registers, unsigned count) {
  const char *list = registers[0];
  for (unsigned i = 1; i < count; i++)
    list = lw_ptx_text(p, "%s, %s", list, registers[i]);
  return count > 1 ? lw_ptx_text(p, "{%s}", list) : list;
}

const char *lw_ptx_label(struct lw_ptx *p, const char *stem) {
  return lw_ptx_text(p, "%s_%u", stem, p->labels++);
}

/* Every instruction takes an immediate of 32 or 64 bits. Other literals go through a register. */
const char *lw_ptx_literal(struct lw_ptx *p, enum lw_scalar scalar, uint64_t bits) {
  if (scalar == LW_I8)
    bits = (uint16_t)lw_extend(scalar, bits);
  const char *text = lw_ptx_text(p, bits < 4096 ? "%" PRIu64 : "0x%" PRIx64, bits);
  if (lw_bits(scalar) >= 32 && !lw_is(scalar, LW_FLOATS))
    return text;
  return lw_ptx_get(p, scalar, "mov.%s %s", lw_ptx_bits(scalar), text);
}

const char *lw_ptx_variable(struct lw_ptx *p, lw_ref variable, unsigned row) {
  const struct lw_variable *named = &p->c->variables[variable];
  p->function->named[variable] = true;
  return lw_ptx_text(p, lw_rows(named->type) > 1 ? "$%s$%u" : "$%s", named->name, row);
}

const char *lw_ptx_operand(struct lw_ptx *p, struct lw_operand operand, unsigned row) {
  if (operand.variable)
    return lw_ptx_variable(p, operand.variable, row);
  return lw_ptx_literal(p, operand.scalar, row ? 0 : operand.bits);
}

void lw_ptx_result(struct lw_ptx *p, const struct lw_step *step, unsigned row, const char *value) {
  enum lw_scalar scalar = p->c->variables[step->result].type.scalar;
  lw_ptx_set(p, scalar, lw_ptx_variable(p, step->result, row), value);
}

/* Warps are consecutive runs of local ids. %warpid is no substitute: it may change at any time. */
static void locate_lane(struct lw_ptx *p) {
  const char *id = NULL;
  for (unsigned axis = 3; axis-- > 0;) {
    if (axis > 0 && p->c->shape[axis] == 1)
      continue;
    const char *along = lw_ptx_get(p, LW_U32, "mov.u32 %%tid.%c", "xyz"[axis]);
    id = id ? lw_ptx_get(p, LW_U32, "mad.lo.u32 %s, %u, %s", id, p->c->shape[axis], along) : along;
  }
  lw_ptx_set(p, LW_U32, "%local_id", id);
  lw_ptx_do(p, "mov.u32 %%lane, %%laneid");
  lw_ptx_do(p, "shr.u32 %%warp, %%local_id, 5");
}

static const char *whole_warp(struct lw_ptx *p) {
  unsigned lanes = lw_lanes(p->c);
  if (lanes % LW_WARP == 0)
    return "0xffffffff";
  const char *last = lw_ptx_text(p, "%#x", LW_BIT(lanes % LW_WARP) - 1);
  if (lanes < LW_WARP)
    return last;
  const char *full = lw_ptx_get(p, LW_BOOL, "setp.lt.u32 %%warp, %u", lanes / LW_WARP);
  return lw_ptx_select(p, LW_U32, full, "0xffffffff", last);
}

void lw_ptx_open(struct lw_ptx *p, struct lw_ptx_function *function) {
  *function = (struct lw_ptx_function){.indent = 1};
  function->body = lw_open_text(&function->text, &function->size);
  function->named = lw_alloc(p->c->variable_count, sizeof *function->named);
  p->function = function;
  locate_lane(p);
  p->whole = whole_warp(p);
}

static void declare_registers(struct lw_ptx *p) {
  fputs("  .reg .b32 %local_id, %lane, %warp, %launch, %group;\n  .reg .b64 %out;\n", p->module);
  for (unsigned class = 0; class < LW_PTX_CLASSES; class ++) {
    fprintf(p->module, "  .reg .%s %s<%u>", classes[class].bits, classes[class].prefix,
            LW_MAX(p->function->registers[class], 1));
    unsigned listed = 0;
    for (lw_ref ref = 1; ref < p->c->variable_count; ref++) {
      struct lw_type type = p->c->variables[ref].type;
      if (!p->function->named[ref] || class_of(type.scalar) != class)
        continue;
      for (unsigned row = 0; row < lw_rows(type); row++)
        fprintf(p->module, ++listed % 8 ? ", %s" : ",\n    %s", lw_ptx_variable(p, ref, row));
    }
    fputs(";\n", p->module);
  }
}

void lw_ptx_close(struct lw_ptx *p, const char *heading, struct lw_ptx_function *outer) {
  struct lw_ptx_function *function = p->function;
  lw_ptx_do(p, "ret");
  fclose(function->body);
  fprintf(p->module, "\n%s\n{\n", heading);
  declare_registers(p);
  fprintf(p->module, "\n%s}\n", function->text);
  free(function->text);
  free(function->named);
  p->function = outer;
}
