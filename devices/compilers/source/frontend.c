/* Runs clang in a private folder that holds our headers. */
#include "devices/compilers/source/frontend.h"

#include "devices/compilers/source/ir.h"
#include "devices/compilers/source/ptx/frames.h"

#include <ctype.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The source has a folder to itself, so that its quoted includes find none of ours. */
static const char *const folders[] = {"source",
                                      LW_OWN_HEADERS,
                                      LW_OWN_HEADERS "/bare",
                                      LW_OWN_HEADERS "/hip",
                                      LW_OWN_HEADERS "/hip/hip",
                                      LW_OWN_HEADERS "/metal",
                                      LW_OWN_HEADERS "/metal/simd"};

/* A text has one or more names. An empty one stands for what a prelude has declared, or for what
 * clang includes although a toolkit may lack it. */
static const struct {
  const char *names;
  const char *text;
} headers[] = {
    {"lw_builtins.h",
     (const char[]){
#include "devices/compilers/source/include/lw_builtins.h.inc"
     }},
    {"lw_cuda.h",
     (const char[]){
#include "devices/compilers/source/include/lw_cuda.h.inc"
     }},
    {"lw_cuda_core.h",
     (const char[]){
#include "devices/compilers/source/include/lw_cuda_core.h.inc"
     }},
    {"lw_hip.h",
     (const char[]){
#include "devices/compilers/source/include/lw_hip.h.inc"
     }},
    {"hip/hip/hip_fp16.h hip/hip/hip_bf16.h",
     (const char[]){
#include "devices/compilers/source/include/lw_hip_halves.h.inc"
     }},
    {"lw_opencl.h",
     (const char[]){
#include "devices/compilers/source/include/lw_opencl.h.inc"
     }},
    {"lw_metal.h",
     (const char[]){
#include "devices/compilers/source/include/lw_metal.h.inc"
     }},
    {"lw_metal_math.h",
     (const char[]){
#include "devices/compilers/source/include/lw_metal_math.h.inc"
     }},
    {"lw_metal_types.h",
     (const char[]){
#include "devices/compilers/source/include/lw_metal_types.h.inc"
     }},
    {"lw_metal_vectors.h",
     (const char[]){
#include "devices/compilers/source/include/lw_metal_vectors.h.inc"
     }},
    {"curand_mtgp32_kernel.h texture_fetch_functions.h", ""},
    {"bare/cuda.h bare/cuda_runtime.h bare/cuda_runtime_api.h bare/device_launch_parameters.h", ""},
    {"hip/hip/hip_runtime.h hip/hip/hip_runtime_api.h hip/hip/hip_vector_types.h", ""},
    {"metal/metal_stdlib metal/metal_array metal/metal_atomic metal/metal_common "
     "metal/metal_compute metal/metal_geometric metal/metal_integer metal/metal_limits "
     "metal/metal_math metal/metal_matrix metal/metal_numeric metal/metal_pack "
     "metal/metal_quadgroup metal/metal_relational metal/metal_simdgroup "
     "metal/metal_simdgroup_matrix metal/metal_type_traits metal/metal_types metal/metal_utility "
     "metal/simd/simd.h",
     ""},
};

static bool write_headers(const char *folder, FILE *log) {
  for (size_t i = 0; i < LW_COUNT(folders); i++) {
    char *path = lw_format("%s/%s", folder, folders[i]);
    mkdir(path, S_IRWXU);
    free(path);
  }
  char *own = lw_format("%s/" LW_OWN_HEADERS, folder);
  bool written = true;
  for (size_t i = 0; i < LW_COUNT(headers); i++) {
    struct lw_command names = {0};
    lw_command_add_each(&names, headers[i].names);
    for (size_t k = 0; written && k < names.count; k++)
      written = lw_put_file(own, names.words[k], headers[i].text, strlen(headers[i].text), log);
    lw_command_free(&names);
  }
  free(own);
  return written;
}

enum lw_status lw_frontend_open(struct lw_frontend *frontend, const struct lw_user_source *source,
                                const char *names, struct lw_error *error) {
  struct lw_error cause = {0};
  *frontend = (struct lw_frontend){.source = source};
  frontend->clang = source->clang ? lw_format("%s", source->clang)
                                  : lw_find_program("LANEWISE_CLANG", names, &cause);
  if (!frontend->clang) {
    lw_fail(error, 0, "%s needs clang, of version 14 to 22: %.300s", source->language->name,
            cause.text);
    return LW_MISSING;
  }
  if (!lw_scratch_make(&frontend->scratch, error))
    return LW_BROKEN;
  FILE *log = lw_open_text(&frontend->said, NULL);
  bool written = write_headers(frontend->scratch.path, log);
  fclose(log);
  return written ? LW_OK : LW_BROKEN;
}

void lw_frontend_close(struct lw_frontend *frontend, FILE *log) {
  if (log && frontend->said)
    fputs(frontend->said, log);
  if (frontend->scratch.path)
    lw_scratch_remove(&frontend->scratch);
  free(frontend->said);
  free(frontend->clang);
}

void lw_add_own_headers(const struct lw_frontend *frontend, const char *folder,
                        struct lw_command *options) {
  lw_command_add(options, "-isystem%s/" LW_OWN_HEADERS "/%s", frontend->scratch.path, folder);
}

#define STRICT_WARNINGS                                                                            \
  "-Wno-everything -Werror=uninitialized -Werror=return-type -Werror=unsequenced "                 \
  "-Werror=implicit-int -Werror=implicit-function-declaration -Werror=int-conversion "             \
  "-Werror=return-stack-address -Werror=excess-initializers"

/* clang's driver drops these for a GPU, so they go straight to the compiler. */
#define TRAPS                                                                                      \
  "=signed-integer-overflow,shift-exponent,integer-divide-by-zero,array-bounds,float-cast-"        \
  "overflow"
#define BOUNDS_TRAPS "-Xclang -fsanitize=array-bounds -Xclang -fsanitize-trap=array-bounds"
#define STRICT_TRAPS "-fno-wrapv -Xclang -fsanitize" TRAPS " -Xclang -fsanitize-trap" TRAPS

/* Left to itself, clang would look for a CUDA toolkit and change its output to suit it. */
static struct lw_command command_for(const struct lw_frontend *frontend,
                                     const struct lw_command *options) {
  const struct lw_user_source *source = frontend->source;
  const char *folder = frontend->scratch.path;
  struct lw_command command = {0};
  lw_command_add(&command, "%s", frontend->clang);
  lw_command_add_each(&command, source->strict & LW_STRICT_WARNINGS ? STRICT_WARNINGS : "-w");
  lw_command_add_each(&command, "-Qunused-arguments -fno-crash-diagnostics -ferror-limit=8 "
                                "-fno-color-diagnostics -fno-caret-diagnostics -fno-show-column");
  lw_command_add(&command, "--cuda-path=%s", folder);
  lw_command_add(&command, "-fdebug-prefix-map=%s/=", folder);
  lw_command_add(&command, "-idirafter%s/" LW_OWN_HEADERS, folder);
  char *path = lw_format("%s", source->path);
  lw_command_add(&command, "-iquote%s", dirname(path));
  free(path);
  for (size_t i = 0; i < source->includes.count; i++) {
    const char *include = source->includes.items[i];
    lw_command_add(&command, "-I%s%s", *include && *include != '-' ? "" : "./", include);
  }
  lw_command_extend(&command, options);
  lw_command_add_each(&command, source->strict & LW_STRICT_TRAPS ? STRICT_TRAPS : "");
  lw_command_add_each(&command, "-o -");
  return command;
}

enum lw_status lw_frontend_run(struct lw_frontend *frontend, struct lw_command options, char *text,
                               char **output) {
  const struct lw_tool_input input = {frontend->scratch.path, "source/lw_source", text,
                                      strlen(text)};
  free(frontend->said);
  FILE *to = lw_open_text(output, NULL);
  enum lw_status status =
      lw_run_on_file(command_for(frontend, &options), input, to, &frontend->said);
  fclose(to);
  if (status == LW_REFUSED && strstr(frontend->said, "\nStack dump:\n"))
    status = LW_CRASHED; /* clang catches its own crash */
  if (status != LW_OK) {
    free(*output);
    *output = NULL;
  }
  free(text);
  lw_command_free(&options);
  return status;
}

/* Optimisation could remove a race or a read of an unset variable, so there is none. Products and
 * sums are not fused, but are written without `.rn`, which says that a device may fuse them. */
#define UNOPTIMISED                                                                                \
  "-S -O0 -g -fstandalone-debug -gno-column-info -fdebug-compilation-dir=. -fwrapv "               \
  "-fno-discard-value-names -ffp-contract=off -mllvm -nvptx-fma-level=1 "                          \
  "-Xclang -target-feature -Xclang +ptx75"

enum lw_status lw_frontend_to_ptx(struct lw_frontend *frontend, struct lw_command options,
                                  const char *target, char *text, char **ir, char **ptx) {
  char *made;
  *ptx = NULL;
  lw_command_add_each(&options, UNOPTIMISED " -emit-llvm " BOUNDS_TRAPS);
  enum lw_status status = lw_frontend_run(frontend, options, text, &made);
  if (status == LW_OK) {
    options = (struct lw_command){0};
    lw_command_add_each(&options, target);
    lw_command_add_each(&options, UNOPTIMISED " -x ir");
    char *prepared = lw_prepare_ir(made, frontend->source->strict & LW_STRICT_TRAPS);
    status = lw_frontend_run(frontend, options, prepared, ptx);
  }
  if (ir)
    *ir = made;
  else
    free(made);
  return status;
}

/* As with clang's own option, a definition ends with its first line. */
static void write_macro(const char *definition, FILE *to) {
  int name = strcspn(definition, "=\r\n");
  const char *value = definition[name] == '=' ? definition + name + 1 : "1";
  fprintf(to, "#line 1 \"-D\"\n#undef %.*s\n#define %.*s %.*s\n\n",
          (int)strcspn(definition, "(=\r\n"), definition, name, definition,
          (int)strcspn(value, "\r\n"), value);
}

char *lw_assemble_source(const struct lw_user_source *source, const char *prelude,
                         const char *ending) {
  char *text;
  FILE *to = lw_open_text(&text, NULL);
  if (prelude)
    fprintf(to, "#include <%s>\n", prelude);
  for (size_t i = 0; i < source->defines.count; i++)
    write_macro(source->defines.items[i], to);
  fputs("#line 1 \"", to);
  for (const char *at = source->path; *at; at++) {
    fputs(strchr("\"\\?", *at) ? "\\" : "", to);
    fputc(iscntrl((unsigned char)*at) ? '_' : *at, to);
  }
  fprintf(to, "\"\n%s\n\n", source->text + lw_byte_order_mark(source));
  if (*ending)
    fprintf(to, "#line 1 \"" LW_ENTRY_PLACE "\"\n%s\n", ending);
  fclose(to);
  return text;
}

bool lw_entry_is_at_fault(const char *messages) {
  const char *first = lw_find_message(messages, "error: ");
  return first && strncmp(first, LW_ENTRY_PLACE, strlen(LW_ENTRY_PLACE)) == 0;
}

bool lw_is_entry_name(const char *entry, struct lw_error *error) {
  int depth = 0;
  for (const char *at = entry; *at && depth >= 0; at++) {
    depth += (*at == '(') - (*at == ')');
    if (!isalnum((unsigned char)*at) && !strchr("_ :<>,.()+-*", *at) && !(*at & 0x80))
      depth = -1;
  }
  return (*entry && depth == 0) || lw_fail(error, 0, "'%s' cannot be the name of a kernel", entry);
}

void lw_set_ptx(struct lw_compiled *compiled, char *ptx) {
  char *split = lw_split_frames(ptx);
  lw_image_replace(&compiled->image, LW_FORMAT_PTX, split, strlen(split));
  free(ptx);
}
