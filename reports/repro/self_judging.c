/* piglit's tests share no buffers, so a judge cannot be a kernel of its own there. This puts it at
 * the end of the kernel. That may hide the fault, so the result is run before it is used. */
#include "reports/repro/script.h"
#include "reports/repro/trial.h"

#include "devices/languages/text.h"

#include <string.h>

/* The end of the parameters, if every work-item of one group runs on to the source's last brace. */
static const char *find_parameters_end(const struct lw_repro_program *program) {
  const char *kernel = strstr(program->source, "kernel void ");
  bool simple = program->format == LW_FORMAT_OPENCL_C && program->rewritten && kernel &&
                program->groups[0] * program->groups[1] * program->groups[2] == 1 &&
                program->launches == 1 && !strstr(kernel, "return");
  for (size_t i = 0; i < program->check_count; i++)
    simple &= lw_bytes(program->checks[i].scalar) ==
              lw_bytes(program->arguments[program->checks[i].argument].scalar);
  return simple ? strstr(kernel, ") {\n") : NULL;
}

static const char *source_with_judge(const struct lw_repro_program *program, const char *head_end,
                                     struct lw_arena *arena) {
  char *source;
  FILE *to = lw_open_text(&source, NULL);
  fprintf(to,
          "%.*s, global uint *verdict%.*s\n"
          "  // More than one result is right, so a single work-item judges it.\n"
          "  barrier(CLK_GLOBAL_MEM_FENCE);\n"
          "  if (get_local_id(0)%s == 0) {\n"
          "    uint errors = 0%s;\n",
          (int)(head_end - program->source), program->source,
          (int)(strrchr(head_end, '}') - head_end), head_end,
          program->shape[1] * program->shape[2] > 1 ? " + get_local_id(1) + get_local_id(2)" : "",
          lw_check_roles(program) & LW_PREMISES ? ", other_choices = 0" : "");
  lw_write_judge(to, program, "    ");
  fputs("    *verdict = errors;\n  }\n}\n", to);
  fclose(to);
  return lw_arena_keep(arena, source);
}

static bool behaves_alike(const struct lw_repro_program *judging, const struct lw_device *device,
                          bool fails) {
  struct lw_trial trial;
  bool alike = lw_start_trial(&trial, device, judging, NULL, false) &&
               lw_run_trial(&trial, "run") == (fails ? LW_TRIAL_FAILS : LW_TRIAL_PASSES) &&
               (!fails || strstr(trial.log, "verdict[0] is 1,"));
  lw_end_trial(&trial);
  return alike;
}

const struct lw_repro_program *lw_judge_in_kernel(const struct lw_repro_program *program,
                                                  const struct lw_device *device, bool fails,
                                                  struct lw_arena *arena) {
  static const uint64_t zero = 0, unset = 1;
  static const size_t first = 0;
  const char *head_end = device ? find_parameters_end(program) : NULL;
  if (!head_end || !(lw_check_roles(program) & ~LW_BIT(LW_CHECK_EXPECTED)) ||
      !lw_fits_script(program, &(struct lw_error){0}))
    return program;
  size_t count = program->argument_count;
  struct lw_repro_program *judging = lw_arena_alloc(arena, 1, sizeof *judging);
  *judging = *program;
  judging->source = source_with_judge(program, head_end, arena);
  judging->arguments = lw_arena_alloc(arena, ++judging->argument_count, sizeof *program->arguments);
  memcpy(judging->arguments, program->arguments, count * sizeof *program->arguments);
  judging->arguments[count] = (struct lw_repro_argument){
      .name = "verdict", .passing = LW_PASS_BUFFER, .scalar = LW_U32, .count = 1, .data = &unset};
  judging->checks = lw_arena_alloc(arena, judging->check_count = 1, sizeof *program->checks);
  *judging->checks = (struct lw_repro_check){.role = LW_CHECK_EXPECTED,
                                             .name = "verdict",
                                             .argument = count,
                                             .scalar = LW_U32,
                                             .count = 1,
                                             .at = &first,
                                             .expected = &zero,
                                             .observed = &unset};
  return behaves_alike(judging, device, fails) ? judging : program;
}
