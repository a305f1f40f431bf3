/* Spells out the forms of the PTX reader, and writes a kernel for each spelling. */
#include "tests/kernel/instructions.h"

#include "base/text.h"
#include "sim/kernel/execute.h"
#include "sim/kernel/ptx/ptx.h"

#include <stdlib.h>
#include <string.h>

/* An 8-bit value gets a wider register where PTX allows that, to show how it is cut and extended.
 */
static unsigned register_bits(const struct instruction *instruction,
                              const struct lw_asm_type *type) {
  return type->bits == 8 && !strstr(instruction->spelling, "bf16") ? 32 : type->bits;
}

static void declare(FILE *to, const char *name, unsigned bits) {
  if (bits == 1)
    fprintf(to, ".reg .pred %s;\n", name);
  else
    fprintf(to, ".reg .b%u %s;\n", bits, name);
}

static void write_operands(FILE *to, const struct instruction *instruction) {
  for (unsigned i = 0; i < 4 && instruction->operands[i]; i++) {
    unsigned bits = register_bits(instruction, instruction->operands[i]);
    declare(to, (char[]){'x', (char)('0' + i), 0}, bits);
    if (bits == 1)
      fprintf(to, "ld.global.b32 t, [from+%u];\nsetp.ne.b32 x%u, t, 0;\n", 8 * i, i);
    else
      fprintf(to, "ld.global.b%u x%u, [from+%u];\n", bits, i, 8 * i);
  }
}

static void write_kernel(FILE *to, const struct instruction *instruction, size_t number) {
  const char *spelling = instruction->spelling, *letters = instruction->form->operands;
  bool borrows = lw_starts_with(spelling, "sub"), pair = *letters == 'P';
  if (lw_starts_with(spelling, "setp") && strstr(spelling, "f16") &&
      !instruction->operands[0]->packed)
    pair = false;
  fprintf(to,
          ".visible .entry k%zu(.param .u64 in, .param .u64 out, .param .u32 launch) {\n"
          ".reg .b32 t, i;\n.reg .b64 from, to;\n.reg .pred q;\n"
          "mov.u32 i, %%ctaid.x;\nmov.u32 t, %%tid.x;\nmad.lo.u32 i, i, %d, t;\n"
          "ld.param.u64 from, [in];\nmad.wide.u32 from, i, 32, from;\n"
          "ld.param.u64 to, [out];\nmad.wide.u32 to, i, 16, to;\n",
          number, SAMPLE_GROUP);
  write_operands(to, instruction);
  unsigned bits = register_bits(instruction, instruction->result);
  declare(to, "d", bits);
  if (lw_starts_with(spelling + 3, "c."))
    fprintf(to, "ld.global.b32 t, [from+24];\n%s;\n",
            borrows ? "sub.cc.u32 t, 0, t" : "add.cc.u32 t, t, -1");
  fprintf(to, "%s d%s", spelling, pair ? "|q" : "");
  for (unsigned i = 0; letters[i + 1]; i++)
    letters[i + 1] == 'k' ? fprintf(to, ", 0x6e") : fprintf(to, ", x%u", i);
  fputs(";\n", to);
  if (pair || strstr(spelling, ".cc."))
    fprintf(to, "%s;\nst.global.b32 [to+8], t;\n",
            pair      ? "selp.b32 t, 1, 0, q"
            : borrows ? "subc.u32 t, 0, 0"
                      : "addc.u32 t, 0, 0");
  if (bits == 1)
    fputs("selp.b32 t, 1, 0, d;\nst.global.b32 [to], t;\n}\n", to);
  else
    fprintf(to, "st.global.b%u [to], d;\n}\n", bits);
}

char *instruction_module(const struct instruction *instructions, size_t count) {
  char *text;
  FILE *to = lw_open_text(&text, NULL);
  fputs(".version 8.3\n.target sm_90\n.address_size 64\n", to);
  for (size_t i = 0; i < count; i++)
    write_kernel(to, &instructions[i], i);
  fclose(to);
  return text;
}

static struct lw_code *lower(const struct instruction *instruction, struct lw_error *error) {
  char *text = instruction_module(instruction, 1);
  struct lw_ptx_refusal refusal = {0};
  struct lw_ptx_module *module = lw_parse_ptx(text, strlen(text), &refusal.error);
  struct lw_code *code =
      module ? lw_lower_ptx(module, "k0", &(struct lw_ptx_options){0}, &refusal) : NULL;
  *error = refusal.error;
  lw_ptx_module_free(module);
  free(text);
  return code;
}

bool run_on_reference(const struct instruction *instruction, const struct sample_operands *operands,
                      struct reference_results *reference, struct lw_error *error) {
  struct lw_code *code = lower(instruction, error);
  if (!code)
    return false;
  size_t count = instruction->samples;
  memset(reference->results, 0, count * sizeof *reference->results);
  const struct lw_buffer buffers[] = {
      {.data = (void *)operands, .size = count * sizeof *operands},
      {.data = reference->results, .size = count * sizeof *reference->results}};
  const uint64_t values[] = {lw_buffer_address(0), lw_buffer_address(1), 0};
  const struct lw_dispatch_argument arguments[] = {{.bytes = &values[0], .size = 8},
                                                   {.bytes = &values[1], .size = 8},
                                                   {.bytes = &values[2], .size = 4}};
  struct lw_dispatch dispatch = {.shape = {SAMPLE_GROUP, 1, 1},
                                 .groups = {count / SAMPLE_GROUP, 1, 1},
                                 .width = 32,
                                 .arguments = arguments,
                                 .buffers = buffers,
                                 .buffer_count = LW_COUNT(buffers),
                                 .ignores_races = true};
  struct lw_execution execution;
  bool ran = lw_execute_code(code, &dispatch, &execution);
  if (!ran)
    lw_fail(error, 0, "%s", execution.fault_count ? execution.faults->text : execution.error.text);
  for (size_t i = 0; ran && i < count; i++)
    reference->unspecified[i] =
        execution.bytes[1][i * sizeof *reference->results] & LW_BYTE_UNSPECIFIED;
  lw_execution_free(&execution);
  lw_code_free(code);
  return ran;
}

/* PTX forbids a saturation that can change nothing. */
static bool saturates_needlessly(const struct instruction *instruction) {
  enum lw_scalar to = instruction->result->scalar, from = instruction->operands[0]->scalar;
  return lw_starts_with(instruction->spelling, "cvt.sat") && lw_is(to, LW_INTEGERS) &&
         lw_is(from, LW_INTEGERS) && lw_sign_bit(to) >= lw_sign_bit(from) &&
         lw_all_ones(to) - lw_sign_bit(to) >= lw_all_ones(from) - lw_sign_bit(from);
}

/* A spelling that two forms share belongs to the first. Moves of vectors and of 128 bits do not fit
 * the kernel, and calculate nothing. */
static void add(struct instructions *list, struct instruction instruction) {
  struct lw_asm_status status = {0};
  struct lw_asm_lexer lexer =
      lw_asm_begin(instruction.spelling, strlen(instruction.spelling), &status);
  struct lw_asm_opcode opcode;
  if (!lw_asm_read_opcode(&lexer, &opcode))
    abort();
  const char *letters = opcode.form->operands;
  if (opcode.form != instruction.form || *letters == 'x' || opcode.types[0]->bits > 64)
    return;
  instruction.result = lw_asm_operand_type(&opcode, *letters);
  for (unsigned i = 0; letters[i + 1] && letters[i + 1] != 'k'; i++)
    instruction.operands[i] = lw_asm_operand_type(&opcode, letters[i + 1]);
  if (instruction.operands[0] && !saturates_needlessly(&instruction))
    LW_APPEND(list->items, list->count, instruction);
}

static void spell_out(struct instructions *list, struct instruction so_far, const char *pattern) {
  if (!*pattern) {
    add(list, so_far);
    return;
  }
  const char *end = pattern + strcspn(pattern, " "), *rest = end + (*end == ' ');
  if (end[-1] == '?')
    spell_out(list, so_far, rest);
  size_t used = strlen(so_far.spelling);
  for (int length; pattern < end; pattern += length + 1) {
    length = (int)strcspn(pattern, "|? ");
    snprintf(so_far.spelling + used, sizeof so_far.spelling - used, ".%.*s", length, pattern);
    spell_out(list, so_far, rest);
  }
}

struct instructions list_instructions(void) {
  static const struct {
    const struct lw_asm_form *forms;
    size_t samples;
  } tables[] = {{lw_asm_integer_forms, MOST_SAMPLES},
                {lw_asm_real_forms, MOST_SAMPLES},
                {lw_asm_conversion_forms, 1024},
                {lw_asm_comparison_forms, 256}};
  struct instructions list = {0};
  for (size_t i = 0; i < LW_COUNT(tables); i++) {
    for (const struct lw_asm_form *form = tables[i].forms; form->mnemonic; form++) {
      struct instruction start = {.form = form, .samples = tables[i].samples};
      snprintf(start.spelling, sizeof start.spelling, "%s", form->mnemonic);
      spell_out(&list, start, form->modifiers);
    }
  }
  return list;
}
