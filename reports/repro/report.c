/* Writes a reproducer's README.md: facts in the API's own words, and no guess at the cause. */
#include "reports/repro/repro.h"

#include "devices/languages/text.h"
#include "reports/range.h"
#include "reports/repro/c_text.h"
#include "reports/repro/markdown.h"
#include "reports/repro/results.h"
#include "reports/repro/script.h"
#include "reports/store/evidence.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { MOST_SOURCE_LINES = 60, MOST_INPUT_LINES = 12, MOST_TRANSLATED_LINES = 200 };

static void write_fact(FILE *to, const char *name, const char *text) {
  if (!text || !*text)
    return;
  fprintf(to, "- %s: ", name);
  lw_write_code(to, text);
  fputc('\n', to);
}

static void write_paragraph(FILE *to, const char *before, const char *text, const char *after) {
  if (!text || !*text)
    return;
  fprintf(to, "\n%s", before);
  lw_write_prose(to, text);
  fprintf(to, "%s\n", after);
}

static void write_symptom(FILE *to, struct lw_wording *wording) {
  const struct lw_mismatch *mismatch = wording->mismatch;
  const char *verb = mismatch->kind == LW_KIND_CRASH ? "crashes" : "never finishes";
  if (mismatch->kind == LW_KIND_WRONG)
    fputs("The kernel gives a wrong result", to);
  else if (mismatch->kind == LW_KIND_UNPORTABLE)
    fputs("The kernel's result is allowed, but is not that of lockstep execution", to);
  else if (lw_is_invalid_output(mismatch))
    fputs("The output for a valid kernel runs, but breaks a rule of Vulkan", to);
  else if (mismatch->kind == LW_KIND_COMPILE)
    fputs("A valid kernel is refused by the compiler", to);
  else if (lw_is_compiled_to_undefined(mismatch))
    fputs("A valid kernel is compiled to code with undefined behaviour", to);
  else
    fprintf(to, "%s a valid kernel %s", mismatch->while_compiling ? "Compiling" : "Running", verb);
  if (mismatch->reason) {
    fputs(": ", to);
    lw_write_prose(to, lw_reword_reason(wording, mismatch->reason));
  }
  fputs(".\n\n", to);
}

static void write_rate(FILE *to, const struct lw_mismatch *mismatch) {
  if (mismatch->runs)
    fprintf(to, "- Failure rate: %u of %u runs", mismatch->failures, mismatch->runs);
  else
    fputs("- Failure rate: not measured", to);
  if (mismatch->module)
    fprintf(to, ", as kernel `k%u` of a module of several", mismatch->entry);
  if (mismatch->trials > 1)
    fprintf(to, ", with %u copies of the work in each launch; one copy alone passes",
            mismatch->trials);
  fputc('\n', to);
}

static void write_setting(FILE *to, const struct lw_repro *repro, struct lw_wording *wording) {
  const struct lw_mismatch *mismatch = repro->mismatch;
  const struct lw_repro_program *program = repro->program;
  write_fact(to, "Device", mismatch->device.name);
  write_fact(to, "Platform", mismatch->device.platform);
  write_fact(to, "Driver", mismatch->device.driver);
  write_fact(to, "Build id of the driver", mismatch->device.build_id);
  if (mismatch->device.compiler_version && *mismatch->device.compiler_version) {
    char *both = lw_format("%s %s", mismatch->device.compiler, mismatch->device.compiler_version);
    write_fact(to, "Compiler", both);
    free(both);
  }
  write_fact(to, "At fault", mismatch->component);
  write_fact(to, "Build options", program->options);
  write_fact(to, "The kernel needs", program->needs);
  const unsigned groups[] = {program->groups[0], program->groups[1], program->groups[2]};
  const char *count = lw_shape_words(wording, groups);
  fprintf(to, "- Launch: %s work-group%s of %s", count, strcmp(count, "1") == 0 ? "" : "s",
          lw_shape_words(wording, program->shape));
  if (program->launches > 1)
    fprintf(to, ", %u times", program->launches);
  fputc('\n', to);
  if (mismatch->width && program->width && mismatch->width != program->width)
    fprintf(to, "- Subgroup size: %u, where %u is required\n", mismatch->width, program->width);
  else if (mismatch->width)
    fprintf(to, "- Subgroup size: %u%s\n", mismatch->width, program->width ? ", required" : "");
  if (repro->label && fnmatch("@(run|check): *", repro->label, FNM_EXTMATCH) != 0) /* a path */
    write_fact(to, "Label", repro->label);
  fprintf(to, "- Found by %s as bug ", PACKAGE_STRING);
  lw_write_code(to, mismatch->bug.text);
  fputc('\n', to);
}

/* Variables whose values were not stored are left out, as are those that only told lanewise where
 * a tool is. */
static void write_environment(FILE *to, const char *environment) {
  char *settings;
  FILE *lines = lw_open_text(&settings, NULL);
  for (const char *line = environment ? environment : ""; *line; line += *line == '\n') {
    size_t length = strcspn(line, "\n");
    bool locates =
        fnmatch("@(CUDA_HOME|LANEWISE_*([A-Z_])@(PYTHON|CXX|CLANG))=*", line, FNM_EXTMATCH) == 0;
    if (memchr(line, '=', length) && !locates)
      fprintf(lines, "%.*s\n", (int)length, line);
    line += length;
  }
  fclose(lines);
  lw_write_block(to, "Environment", settings);
  free(settings);
}

static bool is_script(const struct lw_repro *repro) {
  return strcmp(repro->format, "program") != 0;
}

static void write_commands(FILE *to, const struct lw_repro *repro) {
  fputs("\n## To reproduce\n\n    make run\n\n", to);
  if (strcmp(repro->format, "amber") == 0)
    fputs("This runs `repro.amber` in [Amber](https://github.com/google/amber), which `AMBER=PATH` "
          "may name.\n",
          to);
  else if (strcmp(repro->format, "piglit") == 0)
    fputs("This runs `repro.cl` in piglit's `cl-program-tester`, which `TESTER=PATH` may name.\n",
          to);
  else
    fprintf(to, "This builds and runs `%s`. Only PASS has exit status 0.\n", repro->file);
  fputs(is_script(repro) ? "The results below are from a host program, and not from that tool.\n"
                         : "It fails, or crashes, while the fault is there.\n",
        to);
}

static void write_compiling(FILE *to, const struct lw_compiler *compiler) {
  if (compiler->first)
    write_compiling(to, compiler->first);
  fprintf(to, "    %s\n", compiler->command);
}

static void write_running(FILE *to, const struct lw_repro *repro) {
  const struct lw_repro_program *program = repro->program;
  unsigned roles = lw_check_roles(program);
  write_commands(to, repro);
  const struct lw_compiler *compiler = program->stack->compiler;
  if (compiler->command && strchr(compiler->command, ' ') && !is_script(repro) &&
      !program->linked && !program->by_driver && !program->module) {
    fprintf(to,
            "\nIt compiles the kernel as follows. `make run COMPILER=PATH` names the `%.*s` to "
            "use.\n\n",
            (int)strcspn(compiler->command, " "), compiler->command);
    write_compiling(to, compiler);
  }
  write_paragraph(to, "Read the kernel and its options first, and then add `TRUST=1`: ",
                  program->distrust, ".");
  write_paragraph(to, "A pass proves nothing: ", program->doubt, ".");
  write_paragraph(to, "This is the kernel as it was generated, since ", repro->why_stored, ".");
  if (program->translation) {
    fputs("\nThe Metal failed on lanewise's reference interpreter, under the rules of the Metal "
          "Shading\n"
          "Language. It has not met Apple's compiler or GPUs. The reproducer only translates the "
          "kernel to\n"
          "`kernel.metal`. It fails while that is the text which went wrong, and cannot judge any "
          "other.\n",
          to);
    return;
  }
  if (is_script(repro) && program->runs > 1)
    fprintf(to, "\nThe fault comes and goes, so run it up to %u times.\n", program->runs);
  if (roles & LW_BIT(LW_CHECK_SUBGROUPS))
    fprintf(
        to,
        "\nThe expected values are for the subgroups that this device formed. A device may form "
        "others,\nand then %s.\n",
        is_script(repro) ? "the test may be skipped, or fail with 77 for UNDECIDED"
                         : "gets NOT APPLICABLE");
  if (program->assumed_width && roles)
    fprintf(to, "\nThe expected values are for subgroups of %u, as this device formed them.\n",
            program->assumed_width);
  if (roles & LW_BIT(LW_CHECK_NEAR))
    fputs("\nA float that may be rounded in several ways has a tolerance that covers them all.\n",
          to);
  if (roles & LW_BIT(LW_CHECK_ORDER))
    fputs("\nThe atomics may run in any order. The check is that some order gives their results.\n",
          to);
  if (roles & LW_BIT(LW_CHECK_RECORDED))
    fprintf(to, "\nSeveral answers are right here, and the wrong one that was seen is below.%s\n",
            lw_may_be_unknown(program)
                ? " Any other answer\nis UNDECIDED, unless it is known to be right."
                : "");
  if (roles & LW_BIT(LW_CHECK_CHOICES))
    fputs("\nThe result is wrong only after the choices that the device made with it, such as the "
          "order of atomics.\nA run with other choices says nothing.\n",
          to);
}

static void write_clauses(FILE *to, struct lw_wording *wording) {
  size_t count;
  const struct lw_clause *clauses = lw_clauses_of(wording, &count);
  if (count)
    fputs("\n## The specification\n\nThe kernel relies on these rules, which are paraphrased.\n\n",
          to);
  for (size_t i = 0; i < count; i++) {
    fputs("- ", to);
    for (const char *name = clauses[i].built_ins; *name; name += *name == ' ') {
      int length = (int)strcspn(name, " ");
      fprintf(to, "`%.*s`%s ", length, name, name[length] ? "," : ":");
      name += length;
    }
    lw_write_prose(to, clauses[i].text);
    fputs(" (", to);
    lw_write_prose(to, clauses[i].source);
    fputs(")\n", to);
  }
  const struct lw_mismatch *mismatch = wording->mismatch;
  write_paragraph(to, "On which of them run together: ",
                  mismatch->kind == LW_KIND_UNPORTABLE ? mismatch->rule : mismatch->assumption, "");
}

/* The rest of a neighbour's change if it starts with that word, or else NULL. */
static const char *change_of(const struct lw_neighbour *neighbour, const char *word) {
  size_t length = strlen(word);
  bool starts = strncmp(neighbour->change, word, length) == 0;
  return starts ? neighbour->change + length + (neighbour->change[length] == ' ') : NULL;
}

/* What is varied in a neighbour, and the words before and after a list of its values. */
static const struct variation {
  const char *change, *before, *after;
} variations[] = {{"type", "with the type ", ""},
                  {"function", "with ", " as the function"},
                  {"operation", "with ", " as the operation"},
                  {"every lane active", "with every lane active", ""},
                  {"optimisation", "at optimisation level ", ""},
                  {"default optimisation", "at the default level", ""},
                  {"width", "at subgroup size ", ""},
                  {"any width", "with no required subgroup size", ""},
                  {"shape", "in a work-group of ", ""}};

static void write_neighbours(FILE *to, const struct lw_repro *repro, struct lw_wording *wording,
                             bool fails) {
  const char **values = lw_arena_alloc(&wording->arena, repro->neighbour_count + 1, sizeof *values);
  const char *start = fails ? "- It also fails " : "- It passes ";
  for (const struct variation *kind = variations; kind < variations + LW_COUNT(variations);
       kind++) {
    size_t count = 0;
    for (size_t i = 0; i < repro->neighbour_count; i++) {
      values[count] = change_of(&repro->neighbours[i], kind->change);
      count += values[count] && repro->neighbours[i].fails == fails;
    }
    if (!count)
      continue;
    fprintf(to, "%s%s", start, kind->before);
    for (size_t i = 0; i < count && *values[i]; i++) {
      fputs(!i ? "" : i + 1 < count ? ", " : " or ", to);
      lw_write_code(to, lw_reword_types(wording, values[i]));
    }
    fputs(kind->after, to);
    start = "; ";
  }
  if (*start == ';')
    fputs(".\n", to);
}

static void write_workaround(FILE *to, const struct lw_repro *repro, struct lw_wording *wording) {
  const char *cure = repro->history->workaround;
  fputs("\n## Workaround\n", to);
  if (repro->twin)
    write_paragraph(
        to, "", lw_reword(wording, repro->twin_change),
        is_script(repro)
            ? " The kernel with that change passed in a host program, and `make twin` runs it."
            : " `make twin` runs the kernel with that change, and passes.");
  else if (cure)
    write_paragraph(to, "This cured the first example of the bug: ", lw_reword(wording, cure), "");
  else
    fputs("\nNone is known.\n", to);
}

static void write_series(FILE *to, const struct lw_repro_history *history,
                         const struct lw_series *series) {
  char *text = lw_range_text(series);
  write_paragraph(
      to, series->mismatch == history->mismatch ? "" : "Before the kernel was reduced: ", text, "");
  free(text);
  fputs("\n| Version | Runs that fail |\n|---|---|\n", to);
  for (size_t i = 0; i < series->count; i++) {
    const struct lw_version *version = &series->versions[i];
    fputs("| ", to);
    lw_write_prose(to, version->name);
    if (version->problem)
      fputs(" | no answer: ", to);
    else
      fprintf(to, " | %u of %u", version->failures, version->runs);
    lw_write_prose(to, version->problem);
    fputs(" |\n", to);
  }
}

static void write_replay(FILE *to, const struct lw_version *replay) {
  const struct lw_identity *device = &replay->device;
  char *text = !strstr(device->driver, device->compiler_version)
                   ? lw_format("%s, %s, %s %s", device->name, device->driver, device->compiler,
                               device->compiler_version)
                   : lw_format("%s, %s", device->name, device->driver);
  fprintf(to, "- It %s on ", replay->failures ? "also fails" : "passes");
  lw_write_code(to, text);
  fputc('\n', to);
  free(text);
}

static void write_other_runs(FILE *to, const struct lw_repro *repro, struct lw_wording *wording) {
  const struct lw_repro_history *history = repro->history;
  fputs("\n## Other versions, devices and changes\n", to);
  if (repro->program->rewritten)
    fputs("\nThese results are of the kernel as it was found, before it was rewritten for this "
          "report.\n",
          to);
  write_paragraph(to, "", history->reference, "");
  for (enum lw_varied part = 0; part < LW_VARIED_PARTS; part++)
    if (history->series[part].count)
      write_series(to, history, &history->series[part]);
  if (!history->series[LW_VARIED_COMPILER].count && !history->series[LW_VARIED_DRIVER].count)
    fputs("\nThe first bad version is not known.\n", to);
  if (history->replay_count || repro->neighbour_count)
    fputc('\n', to);
  for (size_t i = 0; i < history->replay_count; i++)
    write_replay(to, &history->replays[i]);
  for (size_t i = 0; i < repro->neighbour_count; i++)
    write_fact(to, repro->neighbours[i].fails ? "It also fails on" : "It passes on",
               change_of(&repro->neighbours[i], "device"));
  write_neighbours(to, repro, wording, true);
  write_neighbours(to, repro, wording, false);
}

/* A stored kernel has all its inputs in one buffer, so those are given by the case's variables. */
static void add_variables(const struct lw_case *c, struct lw_repro_program *inputs) {
  for (const struct lw_variable *variable = c->variables;
       variable < c->variables + c->variable_count; variable++) {
    if (!variable->data_count)
      continue;
    size_t count = lw_data_count(c, variable);
    uint64_t *data = lw_arena_alloc(&inputs->arena, count, sizeof *data);
    for (size_t i = 0; i < count; i++)
      data[i] = lw_datum(variable, i);
    enum lw_scalar scalar = variable->type.scalar;
    scalar = scalar == LW_BOOL ? LW_U8 : scalar == LW_MASK ? LW_U64 : scalar;
    LW_APPEND(
        inputs->arguments, inputs->argument_count,
        (struct lw_repro_argument){variable->name, .scalar = scalar, .count = count, .data = data});
  }
}

static void write_inputs(FILE *to, const struct lw_repro *repro) {
  const struct lw_repro_program *program = repro->program;
  struct lw_repro_program inputs = {.linked = program->linked};
  for (size_t i = 0; i < program->argument_count; i++)
    if (program->arguments[i].is_input)
      LW_APPEND(inputs.arguments, inputs.argument_count, program->arguments[i]);
  struct lw_case *c = program->rewritten || program->users
                          ? NULL
                          : lw_mismatch_case(repro->mismatch, &(struct lw_error){0});
  if (c)
    add_variables(c, &inputs);
  char *text;
  FILE *data = lw_open_text(&text, NULL);
  lw_write_c_data(data, &inputs);
  fclose(data);
  if (lw_count_lines(text) <= MOST_INPUT_LINES)
    lw_write_block(to, c ? "Its inputs, by variable" : "Its inputs", text);
  free(text);
  lw_repro_program_free(&inputs);
  lw_case_free(c);
}

static void write_kernel(FILE *to, const struct lw_repro *repro) {
  const struct lw_repro_program *program = repro->program;
  if (lw_count_lines(program->source) <= MOST_SOURCE_LINES) {
    lw_write_block(to, "The kernel", program->source);
    write_inputs(to, repro);
  }
  if (program->translation && lw_count_lines(program->translation) <= MOST_TRANSLATED_LINES)
    lw_write_block(to, "Its translation", program->translation);
}

void lw_write_repro_report(FILE *to, const struct lw_repro *repro) {
  const struct lw_mismatch *mismatch = repro->mismatch;
  struct lw_wording wording = {mismatch, repro->program, {0}};
  fputs("# ", to);
  lw_write_prose(to, repro->program->title);
  fputs("\n\n", to);
  write_symptom(to, &wording);
  write_rate(to, mismatch);
  write_setting(to, repro, &wording);
  write_running(to, repro);
  write_environment(to, mismatch->device.environment);
  write_kernel(to, repro);
  lw_write_results(to, &wording);
  lw_write_block(to, "Log", mismatch->log);
  write_clauses(to, &wording);
  write_workaround(to, repro, &wording);
  write_other_runs(to, repro, &wording);
  lw_arena_free(&wording.arena);
}
