/* Prints a module, and the code around each kernel's steps that follows sim/case/layout.h. */
#include "devices/languages/capture.h"
#include "devices/languages/clike/printer.h"

#include <stdlib.h>

#define TEXT(...) LW_TEXT(printer->module, __VA_ARGS__)

static const char *place(struct lw_printer *printer, enum lw_op op) {
  return lw_spell_own(printer, (struct lw_op_use){.form = {.op = op}});
}

static void print_report(struct lw_printer *printer) {
  unsigned lanes = lw_lanes(printer->c);
  struct lw_region report = printer->layout->report;
  const char *own = lw_index_text(printer, true, 1, LW_REPORT_ROWS * lanes, "id");
  const char *rows[] = {[LW_REPORT_SUBGROUP] = place(printer, LW_OP_SUBGROUP_ID),
                        [LW_REPORT_LANE] = place(printer, LW_OP_LANE_ID),
                        [LW_REPORT_WIDTH] = place(printer, LW_OP_SUBGROUP_WIDTH)};
  if (printer->module->syntax->buffer) {
    for (unsigned row = 0; row < LW_REPORT_ROWS; row++)
      lw_line(printer, "%s;",
              lw_store_text(printer, report, TEXT("%u + %s", row * lanes, own), rows[row]));
    return;
  }
  lw_line(printer, "%sreport = %s + %s;", lw_pointer_text(printer->module, LW_GLOBAL, "uint"),
          lw_region_text(printer, false, report), own);
  lw_line(printer, "report[0] = %s, report[%u] = %s, report[%u] = %s;", rows[0], lanes, rows[1],
          2 * lanes, rows[2]);
}

static void print_input(struct lw_printer *printer, lw_ref ref) {
  const struct lw_variable *variable = &printer->c->variables[ref];
  unsigned rows = lw_rows(variable->type);
  unsigned lanes = variable->storage == LW_INPUT ? lw_lanes(printer->c) : 1;
  const char *value = "";
  for (unsigned row = 0; row < rows; row++) {
    const char *last = variable->storage == LW_UNIFORM ? TEXT("%u", row)
                       : row                           ? TEXT("%u + id", row * lanes)
                                                       : "id";
    const char *index = lw_index_text(printer, false, 1, rows * lanes, last);
    value = TEXT("%s%s%s", value, row ? ", " : "",
                 lw_load_text(printer, printer->layout->input[ref], index));
  }
  struct lw_op_use splat = {.form = {.op = LW_OP_SPLAT, .type = variable->type},
                            .result_type = variable->type,
                            .operands = {value}};
  if (rows == 1 && printer->module->syntax->late_loads)
    printer->names[ref] = variable->type.scalar == LW_BOOL ? TEXT("(%s != 0)", value) : value;
  else
    lw_print_assignment(printer, ref, true, rows > 1 ? lw_spell_own(printer, splat) : value);
}

/* The bytes of the longest vector that is an atomic's operand on the array; 0 if there is none. */
static unsigned atomic_alignment(const struct lw_case *c, lw_ref array) {
  unsigned bytes = 0;
  for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++)
    if (step->op == LW_OP_ATOMIC && step->operand[0].variable == array && step->type.length > 1)
      bytes = LW_MAX(bytes, step->type.length * lw_bytes(step->type.scalar));
  return bytes;
}

static void print_shared(struct lw_printer *printer, enum lw_scalar scalar, const char *name,
                         size_t cells, unsigned alignment) {
  struct lw_module *module = printer->module;
  const struct lw_syntax *syntax = module->syntax;
  const char *cell =
      syntax->buffer ? lw_type_text(module, lw_scalar_type(scalar)) : lw_cell_text(module, scalar);
  const char *text = LW_TEMPLATE(module, syntax->shared_array, cell, name, TEXT("%zu", cells));
  if (alignment)
    text = TEXT("%s%s", LW_TEMPLATE(module, syntax->aligned, TEXT("%u", alignment)), text);
  if (syntax->buffer) {
    module->globals = TEXT("%s%s;\n", module->globals ? module->globals : "", text);
    module->usage.shared_bytes += (cells * (scalar == LW_BOOL ? 4 : lw_bytes(scalar)) + 7) / 8 * 8;
  } else if (printer->to && !syntax->opening) {
    lw_line(printer, "%s;", text);
  } else {
    printer->shared = TEXT("%s  %s;\n", printer->shared, text);
  }
}

/* Declares where a global or device array starts. */
static void print_start(struct lw_printer *printer, lw_ref ref) {
  struct lw_module *module = printer->module;
  const struct lw_variable *array = &printer->c->variables[ref];
  struct lw_region region = printer->layout->memory[ref];
  const char *type = "uint ";
  const char *start = lw_start_text(printer, false, region);
  if (!module->syntax->buffer) {
    const char *own = array->storage == LW_DEVICE ? module->syntax->device_array : NULL;
    type = lw_pointer_text(module, array->storage, lw_cell_text(module, array->type.scalar));
    start = own ? LW_TEMPLATE(module, own, TEXT("%zu", printer->number), array->name)
                : lw_region_text(printer, false, region);
  }
  bool by_launch = array->storage == LW_GLOBAL && printer->c->launches > 1;
  lw_line(printer, "%s%s = %s%s;", type, printer->names[ref], start,
          by_launch ? TEXT(" + launch * %zu", lw_cells(array)) : "");
}

static void print_array(struct lw_printer *printer, lw_ref ref) {
  const struct lw_variable *array = &printer->c->variables[ref];
  const char *name = printer->names[ref];
  size_t cells = lw_cells(array);
  if (array->storage != LW_SHARED) {
    if (!printer->plain)
      print_start(printer, ref);
    return;
  }
  print_shared(printer, array->type.scalar, name, cells, atomic_alignment(printer->c, ref));
  if (!array->data_count)
    return;
  struct lw_region region = printer->layout->input[ref];
  struct lw_each_cell each = lw_each_cell(printer, array);
  lw_line(printer, "%s%s[%s] = %s;", each.head, name, each.index,
          region.count
              ? lw_load_text(printer, region, lw_index_text(printer, false, 1, cells, each.index))
              : lw_literal_text(printer->module, array->type.scalar, array->data[0]));
}

/* Declares the inputs and arrays that some step names. */
static void print_variables(struct lw_printer *printer) {
  const struct lw_case *c = printer->c;
  const struct lw_wgsl_parts *wgsl = printer->module->syntax->wgsl;
  bool *used = lw_named_variables(c);
  bool fills_shared = false;
  for (lw_ref ref = 1; ref < c->variable_count; ref++) {
    const struct lw_variable *variable = &c->variables[ref];
    if (!used[ref] || variable->storage == LW_PRIVATE)
      continue;
    if (!lw_is_array(variable))
      print_input(printer, ref);
    else
      (wgsl ? wgsl->print_array : print_array)(printer, ref);
    fills_shared |= variable->storage == LW_SHARED && variable->data_count;
  }
  if (fills_shared)
    lw_print_barrier(printer, LW_SCOPE_GROUP, LW_SHARED);
  free(used);
}

const char *lw_body_text(struct lw_printer *printer) {
  char *body;
  printer->to = lw_open_text(&body, NULL);
  if (printer->layout->report.count && !printer->plain)
    print_report(printer);
  print_variables(printer);
  lw_print_steps(printer, 0, printer->c->step_count);
  fclose(printer->to);
  printer->to = NULL;
  return lw_arena_keep(&printer->module->strings, body);
}

static const char *local_id(struct lw_printer *printer) {
  const unsigned *shape = printer->c->shape;
  const char *id = place(printer, LW_OP_LOCAL_X);
  if (shape[1] > 1)
    id = TEXT("%s + %s * %s", id, lw_extent_text(printer, 1), place(printer, LW_OP_LOCAL_Y));
  if (shape[2] > 1)
    id = TEXT("%s + %s * %s", id, lw_extent_text(printer, 2), place(printer, LW_OP_LOCAL_Z));
  return id;
}

/* Declares those of the printer's own variables that the rest of the kernel uses. */
static void print_own_variables(struct lw_printer *printer, const char *rest) {
  const struct lw_syntax *syntax = printer->module->syntax;
  const struct lw_case *c = printer->c;
  const char *trial = syntax->work_group;
  if (c->groups > 1)
    trial = TEXT("%s / %u", trial, c->groups);
  const char *advance = TEXT("out += %s * %zu", trial, printer->layout->out_stride);
  if (lw_mentions(rest, "in"))
    advance = TEXT("in += %s * %zu, %s", trial, printer->layout->in_stride, advance);
  if (!printer->plain)
    lw_line(printer, "%s;", syntax->buffer ? TEXT("const uint trial = %s", trial) : advance);
  if (lw_mentions(rest, "id") && !syntax->each_lane)
    lw_line(printer, "%s %s id = %s;", syntax->volatile_flow ? "volatile" : "const",
            syntax->id_type ? syntax->id_type : "uint", local_id(printer));
  if (lw_mentions(rest, "group"))
    lw_line(printer, "const uint group = %s %% %u;", syntax->work_group, c->groups);
  if (printer->plain && c->launches == 1 && lw_mentions(rest, "launch"))
    lw_line(printer, "const uint launch = 0;");
}

static void print_scratch(struct lw_printer *printer, const char *rest) {
  const struct lw_module *module = printer->module;
  for (enum lw_scalar scalar = 0; scalar < LW_SCALARS; scalar++) {
    const char *name = TEXT("scratch_%s", lw_scalar_name(scalar));
    bool used = lw_mentions(rest, name);
    for (size_t i = 0; module->syntax->buffer && i < module->function_count; i++)
      used |= lw_mentions(module->functions[i].text, name);
    if (used)
      print_shared(printer, scalar, name, lw_lanes(printer->c), 0);
  }
}

static const char *plain_parameters(struct lw_printer *printer) {
  const char *list = "", *unaliased = printer->module->syntax->unaliased;
  for (size_t i = 0; i < printer->plain->buffer_count; i++) {
    const struct lw_plain_buffer *buffer = &printer->plain->buffers[i];
    list = TEXT("%s, %s%s%s", list, lw_buffer_type(printer, buffer),
                unaliased && buffer->is_input ? unaliased : "", buffer->name);
  }
  if (printer->c->launches > 1)
    list = TEXT("%s, uint launch", list);
  return *list ? list + 2 : "";
}

/* Fills in a kernel's head or its closing. */
static const char *frame_text(struct lw_printer *printer, const char *template) {
  const struct lw_case *c = printer->c;
  const char *width = printer->module->syntax->required_width;
  width = width && c->width ? LW_TEMPLATE(printer->module, width, TEXT("%u", c->width)) : "";
  return LW_TEMPLATE(printer->module, template,
                     printer->plain ? plain_parameters(printer) : TEXT("%zu", printer->number),
                     width, TEXT("%u", c->shape[0]), TEXT("%u", c->shape[1]),
                     TEXT("%u", c->shape[2]), TEXT("%u", lw_lanes(c)));
}

static const char *entry_text(struct lw_printer *printer) {
  struct lw_module *module = printer->module;
  const struct lw_syntax *syntax = module->syntax;
  const char *entry = printer->plain && syntax->plain_entry ? syntax->plain_entry : syntax->entry;
  if (syntax->entry_for)
    entry = lw_arena_keep(&module->strings, syntax->entry_for(module->device, &module->usage));
  return frame_text(printer, entry);
}

struct lw_printer lw_kernel_printer(struct lw_module *module, const struct lw_kernel *kernel) {
  const struct lw_case *c = kernel->c;
  struct lw_printer printer = {.module = module,
                               .c = c,
                               .layout = kernel->layout,
                               .plain = kernel->plain,
                               .turn = "",
                               .indent = 1,
                               .shared = ""};
  printer.names = lw_alloc(c->variable_count, sizeof *printer.names);
  for (lw_ref ref = 1; ref < c->variable_count; ref++) {
    bool by_lane = module->syntax->each_lane && !lw_is_array(&c->variables[ref]);
    printer.names[ref] =
        LW_TEXT(module, by_lane ? "%s[id]" : "%s", lw_safe_name(module, c->variables[ref].name));
  }
  if (kernel->plain)
    lw_name_buffers(&printer, kernel->plain);
  return printer;
}

static bool may_part_lanes(const struct lw_case *c) {
  bool may = false;
  for (const struct lw_step *step = c->steps; step < c->steps + c->step_count; step++)
    may |= lw_ops[step->op].family == LW_FAMILY_CONTROL || lw_present(step->guard) ||
           step->op == LW_OP_ATOMIC;
  return may;
}

static void print_kernel(struct lw_module *module, const struct lw_kernel *kernel, size_t number,
                         FILE *to) {
  struct lw_printer printer = lw_kernel_printer(module, kernel);
  printer.number = number;
  module->usage.plain = kernel->plain;
  module->usage.takes_launch |= !kernel->plain || kernel->c->launches > 1;
  module->usage.may_part_lanes |= may_part_lanes(kernel->c);
  const char *body = lw_body_text(&printer);
  print_scratch(&printer, body);

  printer.to = to;
  fprintf(to, "%s%s", entry_text(&printer), printer.shared);
  if (module->syntax->opening)
    fputs(frame_text(&printer, module->syntax->opening), to);
  print_own_variables(&printer, body);
  fprintf(to, "%s%s", body, frame_text(&printer, module->syntax->closing));
  free(printer.names);
}

struct lw_module_usage lw_clike_emit(const struct lw_syntax *syntax, const struct lw_device *device,
                                     const struct lw_kernel *kernels, size_t count, FILE *to) {
  struct lw_module module = {.syntax = syntax, .device = device};
  char *entries;
  FILE *stream = lw_open_text(&entries, NULL);
  for (size_t i = 0; i < count; i++) {
    fputs(i ? "\n" : "", stream);
    struct lw_syntax own = *syntax;
    if (syntax->restyle)
      syntax->restyle(&own, kernels[i].c);
    module.syntax = &own;
    print_kernel(&module, &kernels[i], i, stream);
    module.syntax = syntax;
  }
  fclose(stream);
  for (size_t i = 0; i < LW_COUNT(syntax->preludes) && syntax->preludes[i]; i++)
    fputs(syntax->preludes[i], to);
  if (syntax->preamble)
    syntax->preamble(device, &module.usage, to);
  lw_print_functions(&module, to);
  fputs(entries, to);
  free(entries);
  lw_module_free(&module);
  return module.usage;
}
