/* The fields of the host for Triton's languages, which runs a stored kernel on `in` and `out`. */
#include "reports/repro/c_text.h"
#include "reports/repro/host.h"

#include <inttypes.h>

static void write_numbers(FILE *to, const char *name, const uint64_t *values, size_t count) {
  fprintf(to, "    %s = [", name);
  for (size_t i = 0; i < count; i++)
    fprintf(to, "%s%#" PRIx64, !i ? "" : i % 8 ? ", " : ",\n        ", values[i]);
  fputs("]\n", to);
}

static char format_of(enum lw_scalar scalar) { return "BH_I___Q"[lw_bytes(scalar) - 1]; }

static void write_data(FILE *to, const struct lw_repro_program *program) {
  for (size_t i = 0; i < program->argument_count; i++) {
    const struct lw_repro_argument *argument = &program->arguments[i];
    if (!argument->data)
      continue;
    write_numbers(to, "words", argument->data, argument->count);
    fprintf(to, "    %s_data = struct.pack(\"<%zu%c\", *words) * %u\n", argument->name,
            argument->count, format_of(argument->scalar), LW_MAX(program->copies, 1));
  }
}

/* An order of atomics comes with the values that were recorded, and those are checked here. */
static void write_check(FILE *to, const struct lw_repro_program *program,
                        const struct lw_repro_check *check) {
  const struct lw_repro_argument *buffer = &program->arguments[check->argument];
  if (check->role >= LW_CHECK_ORDER)
    return;
  uint64_t *offsets = lw_alloc(check->count, sizeof *offsets);
  for (size_t i = 0; i < check->count; i++)
    offsets[i] = check->at[i] * lw_bytes(check->scalar);
  write_numbers(to, "offsets", offsets, check->count);
  free(offsets);
  write_numbers(to, "want", check->expected ? check->expected : check->observed, check->count);
  if (check->role == LW_CHECK_RECORDED)
    fputs("    ranges = []  # the bits that are known to be right\n", to);
  for (size_t k = 0; k < check->range_count; k++) {
    write_numbers(to, "least", check->ranges[k].least, check->count);
    write_numbers(to, "most", check->ranges[k].most, check->count);
    fputs("    ranges.append((least, most))\n", to);
  }
  fprintf(to, "    for copy in range(0, len(out_data), %zu):\n",
          buffer->count * lw_bytes(buffer->scalar));
  fprintf(to, "        got = [struct.unpack_from(\"<%c\", out, copy + at)[0] for at in offsets]\n",
          format_of(check->scalar));
  fprintf(to, "        if got %s want:\n", check->role == LW_CHECK_RECORDED ? "==" : "!=");
  if (check->role == LW_CHECK_EXPECTED)
    fprintf(to, "            return f\"%s is {got}, not {want}\\nFAIL\", 1\n", check->name);
  else
    fprintf(to,
            check->role == LW_CHECK_RECORDED ? "            return \"%s\\nFAIL\", 1\n"
                                             : "            return \"%s\", 77\n",
            lw_check_message(check->role));
  if (check->role == LW_CHECK_RECORDED)
    fputs("        for i, bits in enumerate(got):\n"
          "            unknown += not any(least[i] <= bits <= most[i] for least, most in ranges)\n",
          to);
}

const char *lw_python_host(const struct lw_repro_program *program,
                           struct lw_template_fields *fields, struct lw_host_text *text) {
  static const char template[] = {
#include "reports/repro/template/python.py.in.inc"
  };
  struct lw_arena *arena = fields->arena;
  char *part;
  FILE *to = lw_open_text(&part, NULL);
  write_data(to, program);
  fclose(to);
  lw_set_field(fields, "python_data", "%s", (char *)lw_arena_keep(arena, part));
  to = lw_open_text(&part, NULL);
  bool recorded = lw_check_roles(program) & LW_BIT(LW_CHECK_RECORDED);
  fputs(recorded ? "    unknown = 0\n" : "", to);
  for (size_t i = 0; i < program->check_count; i++)
    write_check(to, program, &program->checks[i]);
  fputs(recorded ? "    if unknown:\n        return \"" LW_UNKNOWN_ANSWER "\", 77\n" : "", to);
  fprintf(to, program->doubt ? "    return \"UNDECIDED: %s\", 77\n" : "    return \"%s\", 0\n",
          program->doubt ? program->doubt : "PASS");
  fclose(to);
  lw_set_field(fields, "python_checks", "%s", (char *)lw_arena_keep(arena, part));
  lw_set_architecture(program, fields);
  lw_set_flag(fields, "gluon", strstr(program->source, "import gluon"));
  lw_set_flag(fields, "has_options", *program->options);
  *text = (struct lw_host_text){
      "repro.py",
      .variables = lw_string(arena, "COMPILER ?= %s\n",
                             lw_make_words(arena, lw_compiler_program(program, arena))),
      .build = "$(COMPILER)",
      .libraries = "",
      .scripted = true,
      .holds_kernel = true};
  return template;
}
