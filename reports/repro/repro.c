/* Writes a reproducer's folder. */
#include "reports/repro/repro.h"

#include "reports/repro/files.h"
#include "reports/repro/headline.h"
#include "reports/repro/script.h"
#include "reports/repro/template.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file with no text is only a name that `make` will need. */
struct file {
  const char *name;
  const char *text;
};

static enum lw_output_status check_names(const char *folder, const struct file *files, size_t count,
                                         struct lw_error *error) {
  struct stat status;
  bool clear = stat(folder, &status) != 0 || S_ISDIR(status.st_mode) ||
               lw_fail(error, 0, "%s is not a folder", folder);
  for (size_t i = 0; clear && i < count; i++) {
    char *path = lw_format("%s/%s", folder, files[i].name);
    clear =
        lstat(path, &status) != 0 || lw_fail(error, 0, "%s exists; choose another folder", path);
    free(path);
  }
  return clear ? LW_OUTPUT_DONE : LW_OUTPUT_REFUSED;
}

enum lw_output_status lw_check_repro_folder(const char *folder, struct lw_error *error) {
  static const struct file files[] = {{"Makefile", NULL}, {"README.md", NULL}};
  return check_names(folder, files, LW_COUNT(files), error);
}

/* Makes the folders in which a file is to lie. A failure shows when the file is written. */
static void make_folders(const char *path) {
  char *part = lw_format("%s", path);
  for (char *slash = strchr(part + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(part, 0777);
    *slash = '/';
  }
  free(part);
}

static enum lw_output_status write_files(const char *folder, const struct file *files, size_t count,
                                         struct lw_arena *arena, struct lw_error *error) {
  enum lw_output_status status = check_names(folder, files, count, error);
  if (status)
    return status;
  sigset_t signals = lw_hold_signals();
  for (size_t i = 0; i < count && !status; i++) {
    const char *path = lw_string(arena, "%s/%s", folder, files[i].name);
    make_folders(path);
    if (files[i].text)
      status = lw_write_output(path, files[i].text, error);
  }
  for (size_t i = 0; i < count && status; i++)
    unlink(lw_string(arena, "%s/%s", folder, files[i].name));
  lw_release_signals(&signals);
  return status;
}

/* The formats that are a script for someone else's test runner. */
static const struct script {
  const char *name;
  const char *suffix;
  bool (*write)(FILE *to, const struct lw_repro_program *program, struct lw_error *error);
  const char *variable;
  const char *command;
  const char *undecided; /* in what it prints for that verdict */
  const char *skipped;   /* the same for a test that it skips with status 0; may be empty */
} scripts[] = {
    {"amber", "amber", lw_write_amber, "AMBER ?= amber", "$(AMBER) -d -v 1.2",
     "Verifier failed: " LW_UNDECIDED " == 0", ""},
    {"piglit", "cl", lw_write_piglit, "TESTER ?= cl-program-tester", "$(TESTER)",
     "but got " LW_UNDECIDED " ", "\"result\": \"skip\""},
};

static const struct script *find_script(const char *name) {
  for (size_t i = 0; i < LW_COUNT(scripts); i++)
    if (strcmp(scripts[i].name, name) == 0)
      return &scripts[i];
  return NULL;
}

bool lw_is_repro_format(const char *name) {
  return find_script(name) || strcmp(name, "program") == 0;
}

/* NULL if the format cannot express the program. */
static const char *script_text(const struct script *script, const struct lw_repro *repro,
                               bool of_twin, struct lw_arena *arena, struct lw_error *error) {
  const struct lw_repro_program *program =
      lw_judge_in_kernel(of_twin ? repro->twin : repro->program, repro->device, !of_twin, arena);
  char *text;
  FILE *to = lw_open_text(&text, NULL);
  bool written = script->write(to, program, error);
  fclose(to);
  lw_arena_keep(arena, text);
  return written ? text : NULL;
}

enum { SOURCE, MAKEFILE, README, MORE, MOST_FILES = MORE + 3 };

/* A twin that the format cannot express is dropped. */
static void print_script(const struct script *script, struct lw_repro *repro, struct file *files,
                         struct lw_arena *arena, struct lw_error *error) {
  static const char template[] = {
#include "reports/repro/template/script.mk.in.inc"
  };
  const char *twin = repro->twin ? script_text(script, repro, true, arena, error) : NULL;
  repro->twin = twin ? repro->twin : NULL;
  const char *text = script_text(script, repro, false, arena, error);
  struct lw_template_fields fields = {.arena = arena};
  lw_set_flag(&fields, "undecides",
              (twin && strstr(twin, LW_GIVES_UNDECIDED)) ||
                  (text && strstr(text, LW_GIVES_UNDECIDED)));
  lw_set_field(&fields, "skipped", "%s", script->skipped);
  lw_set_field(&fields, "mark", "%s", LW_GIVES_UNDECIDED);
  lw_set_field(&fields, "undecided", "%s", script->undecided);
  lw_set_field(&fields, "variable", "%s", script->variable);
  lw_set_field(&fields, "command", "%s", script->command);
  lw_set_field(&fields, "suffix", "%s", script->suffix);
  lw_set_flag(&fields, "twin", twin);
  lw_set_flag(&fields, "distrusted", repro->program->distrust);
  files[SOURCE] = (struct file){lw_string(arena, "repro.%s", script->suffix), text};
  files[MAKEFILE].text = lw_render(&fields, template);
  files[MORE] = (struct file){lw_string(arena, "twin.%s", script->suffix), twin};
  files[MORE + 1].name = lw_string(arena, "strict.%s", script->suffix);
}

static void print_program(const struct lw_repro *repro, struct file *files,
                          struct lw_arena *arena) {
  struct lw_program_files program = lw_print_program(repro->program, repro->twin, false, arena);
  files[SOURCE] = (struct file){program.name, program.source};
  files[MAKEFILE].text = program.makefile;
  files[MORE].name = "repro";
  files[MORE + 1].name = "repro-twin";
  files[MORE + 2].name = repro->program->stack->language->file;
}

static const struct lw_repro_program *with_title(const struct lw_repro_program *program,
                                                 const char *title, struct lw_arena *arena) {
  struct lw_repro_program *copy = lw_arena_keep(arena, lw_duplicate(program, 1, sizeof *program));
  copy->title = title;
  return copy;
}

enum lw_output_status lw_write_repro(const struct lw_repro *given, const char *folder,
                                     struct lw_error *error) {
  struct lw_repro repro = *given;
  struct lw_arena arena = {0};
  struct file files[MOST_FILES] = {[MAKEFILE].name = "Makefile", [README].name = "README.md"};
  const struct script *script = find_script(repro.format);
  struct lw_wording wording = {repro.mismatch, repro.program, {0}};
  const char *title = lw_string(&arena, "%s", lw_headline(&wording));
  lw_arena_free(&wording.arena);
  repro.program = with_title(repro.program, title, &arena);
  repro.twin = repro.twin ? with_title(repro.twin, title, &arena) : NULL;
  if (script)
    print_script(script, &repro, files, &arena, error);
  else
    print_program(&repro, files, &arena);
  enum lw_output_status status = LW_OUTPUT_REFUSED;
  if (files[SOURCE].text) {
    char *report;
    FILE *to = lw_open_text(&report, NULL);
    repro.file = files[SOURCE].name;
    lw_write_repro_report(to, &repro);
    fclose(to);
    files[README].text = lw_arena_keep(&arena, report);
    status = write_files(folder, files, script ? MORE + 2 : MOST_FILES, &arena, error);
  }
  lw_arena_free(&arena);
  return status;
}
