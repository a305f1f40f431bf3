/* CUDA and HIP. The entry is named by a variable that holds its address, so the compiler itself
 * looks it up and instantiates it.
 *
 * CUDA is tried with clang alone, then with clang and NVIDIA's headers, and then with NVRTC and
 * with nvcc. The first is the quickest, NVRTC takes no host code, and the last two need no clang.
 * NVRTC is less strict, so it gets a strict source only where there is no clang. */
#include "devices/compilers/compiler.h"
#include "devices/compilers/source/frontend.h"
#include "devices/compilers/source/ptx/entry.h"
#include "devices/compilers/source/ptx/overruns.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ENTRY_VARIABLE "lw_entry"

/* Version 11.5 tells clang how <<<...>>> is launched, and is the latest that clang 14 knows. */
#define DEVICE_CODE                                                                                \
  "-x cuda -U__FLOAT128__ -U__SIZEOF_FLOAT128__ "                                                  \
  "--cuda-device-only --cuda-gpu-arch=sm_86 -nocudainc -nocudalib "                                \
  "-Xclang -target-sdk-version=11.5 -Xclang -fcuda-allow-variadic-functions -Wno-c++11-narrowing"

#define CUDA_TARGET "--target=nvptx64-nvidia-cuda -march=sm_86 -nogpulib"

#define TOOLKIT_ADVICE                                                                             \
  "install the CUDA toolkit or NVIDIA's wheels, and name their folder in CUDA_HOME"

/* A variable that is used before it is set, and two kinds of missing return. */
#define NVRTC_STRICT_WARNINGS "--diag-error=549,940,117"

/* These have NVVM's optimiser run LLVM's pass, for lw_mark_overruns(). */
#define NVRTC_BOUNDS_CHECKS "-Xnvvm=-Xopt -Xnvvm=-bounds-checking"
#define NVCC_BOUNDS_CHECKS "-Xcicc=--Xopt,-bounds-checking"

enum { NVIDIA_ARCHITECTURE = 90, LATEST_CUDA = 14000 };

/* One way to compile the source. */
struct route {
  const char *prelude;
  const char *own_headers; /* a folder of ours, or NULL */
  const char *toolkit;     /* a folder of NVIDIA's, or NULL */
  bool older;              /* C++17 in place of C++20 */
  struct lw_frontend frontend;
  struct lw_toolchain *nvidia; /* if given, this NVRTC or nvcc compiles, and not clang */
};

/* Its options may have spaces in them, so they cannot go into an image. */
static enum lw_status run_nvcc(struct lw_toolchain *nvcc, const char *text,
                               const struct lw_command *options, char **ptx, FILE *log) {
  struct lw_command words = {0};
  struct lw_scratch scratch;
  struct lw_error error;
  if (!lw_scratch_make(&scratch, &error))
    return LW_BROKEN;
  nvcc->folder = scratch.path;
  lw_command_add(&words, "-ptx");
  lw_command_add(&words, "-arch=compute_%u", nvcc->architecture);
  lw_command_extend(&words, options);
  struct lw_image image = lw_image_new(LW_FORMAT_CUDA_CPP, text, strlen(text), "", "");
  enum lw_status status =
      lw_run_tool(nvcc, words, "kernel.cu", "kernel.ptx", LW_FORMAT_PTX, &image, log);
  *ptx = status == LW_OK ? lw_format("%s", image.bytes) : NULL;
  lw_image_free(&image);
  lw_scratch_remove(&scratch);
  return status;
}

/* Gives the text with lw_nvidia.h before it, and frees it. */
static char *with_prelude(char *text) {
  static const char prelude[] = {
#include "devices/compilers/source/include/lw_nvidia.h.inc"
  };
  char *whole = lw_format("#line 1 \"" LW_OWN_HEADERS "/lw_nvidia.h\"\n%s%s", prelude, text);
  free(text);
  return whole;
}

static enum lw_status run_nvidia(struct route *route, const char *ending, char **ptx) {
  const struct lw_user_source *source = route->frontend.source;
  const char *slash = strrchr(source->path, '/');
  struct lw_command options = {0};
  bool is_nvcc = route->nvidia->compiler == &lw_nvcc_compiler;
  lw_command_add_each(&options, "-G -std=c++20");
  lw_command_add_each(&options, is_nvcc ? "" : "-default-device --device-int128");
  lw_command_add(&options, source->strict & LW_STRICT_WARNINGS ? NVRTC_STRICT_WARNINGS : "-w");
  if (!source->nvrtc)
    lw_command_add_each(&options, is_nvcc ? NVCC_BOUNDS_CHECKS : NVRTC_BOUNDS_CHECKS);
  lw_command_add_each(&options, source->options ? source->options : "");
  lw_command_add(&options, "-I%.*s.", slash ? (int)(slash + 1 - source->path) : 0, source->path);
  for (size_t i = 0; i < source->includes.count; i++)
    lw_command_add(&options, "-I%s", source->includes.items[i]);
  char *text = lw_assemble_source(source, NULL, ending);
  text = source->nvrtc ? text : with_prelude(text);
  free(route->frontend.said);
  FILE *log = lw_open_text(&route->frontend.said, NULL);
  enum lw_status status = is_nvcc ? run_nvcc(route->nvidia, text, &options, ptx, log)
                                  : lw_nvrtc_to_ptx(route->nvidia, text, &options, ptx, log);
  fclose(log);
  free(text);
  lw_command_free(&options);
  if (status == LW_OK) {
    char *checked = *ptx;
    *ptx = lw_mark_overruns(checked);
    free(checked);
  }
  return status == LW_UNSUPPORTED ? LW_REFUSED : status;
}

static enum lw_status run(struct route *route, const char *ending, char **ptx) {
  if (route->nvidia)
    return run_nvidia(route, ending, ptx);
  const struct lw_user_source *source = route->frontend.source;
  struct lw_command options = {0};
  lw_command_add_each(&options, DEVICE_CODE);
  lw_command_add(&options, route->older ? "-std=gnu++17" : "-std=gnu++20");
  if (source->language->built_for_width)
    lw_command_add(&options, "-DLW_WIDTH=%u", source->width);
  if (route->own_headers)
    lw_add_own_headers(&route->frontend, route->own_headers, &options);
  if (route->toolkit) {
    lw_command_add(&options, "-DLW_TOOLKIT");
    lw_command_add(&options, "-isystem%s/cccl", route->toolkit);
    if (strcmp(route->toolkit, "/usr/include") != 0) /* it must stay behind the C++ library's */
      lw_command_add(&options, "-isystem%s", route->toolkit);
  }
  return lw_frontend_to_ptx(&route->frontend, options, CUDA_TARGET,
                            lw_assemble_source(source, route->prelude, ending), NULL, ptx);
}

/* A template that is not instantiated is in no list of kernels, so only the compiler knows it. */
static void explain_entry(const struct lw_user_source *source, const char *messages,
                          struct lw_error *error) {
  const char *cause = strstr(messages, "error: ") + strlen("error: ");
  int length = strcspn(cause, "\n");
  bool is_template = memmem(cause, length, "overloaded", strlen("overloaded")) ||
                     memmem(cause, length, "cannot deduce", strlen("cannot deduce"));
  if (is_template && !strstr(error->text, "several kernels"))
    lw_fail(error, 0,
            "%s: %s is a template, so the entry needs all its arguments, as in 'NAME<...>'",
            source->path, source->entry);
  else if (!is_template && strchr(source->entry, '<'))
    lw_fail(error, 0, "%s: the entry %s does not compile: %.*s", source->path, source->entry,
            length, cause);
}

/* `*settled` tells that the source itself compiles, so that no other route can do better. An entry
 * that is no expression may be a symbol, or a name without its namespace. */
static enum lw_status follow(struct route *route, struct lw_compiled *compiled, bool *settled) {
  const struct lw_user_source *source = route->frontend.source;
  char *ending =
      source->entry
          ? lw_format(";__attribute__((device)) auto *" ENTRY_VARIABLE " = &%s;", source->entry)
          : lw_format("%s", "");
  char *ptx, *about_entry = NULL;
  enum lw_status status = run(route, ending, &ptx);
  if (status == LW_REFUSED && source->entry && lw_entry_is_at_fault(route->frontend.said)) {
    about_entry = lw_format("%s", route->frontend.said);
    status = run(route, "", &ptx);
  }
  *settled = status == LW_OK;
  if (status == LW_OK) {
    char *symbol = source->entry && !about_entry ? lw_ptx_initial_value(ptx, ENTRY_VARIABLE) : NULL;
    bool folds = route->nvidia && !source->nvrtc, checked = folds && lw_has_bounds_checks(ptx);
    lw_set_ptx(compiled, ptx);
    status = lw_describe_ptx(source->path, symbol ? symbol : source->entry, compiled);
    compiled->signature.unchecked_rows = folds;
    compiled->signature.unchecked_constants = folds && !checked;
    if (status != LW_OK && symbol)
      lw_fail(&compiled->error, 0, "%s: %s is not a __global__ function", source->path,
              source->entry);
    else if (status != LW_OK && about_entry)
      explain_entry(source, about_entry, &compiled->error);
    free(symbol);
  }
  free(about_entry);
  free(ending);
  return status;
}

/* `*messages` gets what the compiler said, in place of what an earlier one did. */
static enum lw_status try_clang(struct route route, const struct lw_user_source *source,
                                struct lw_compiled *compiled, bool *settled, char **messages) {
  enum lw_status status =
      lw_frontend_open(&route.frontend, source, route.toolkit ? LW_LATEST_CLANGS : LW_USUAL_CLANGS,
                       &compiled->error);
  if (status == LW_OK)
    status = follow(&route, compiled, settled);
  if (status == LW_CRASHED) { /* as clang 14 does on CUB with libstdc++'s C++20 containers */
    route.older = true;
    status = follow(&route, compiled, settled);
  }
  free(*messages);
  FILE *log = lw_open_text(messages, NULL);
  lw_frontend_close(&route.frontend, log);
  fclose(log);
  return status;
}

/* Where NVRTC or nvcc does no better than the compiler before it, that one's outcome stands. */
static enum lw_status try_nvidia(const struct lw_compiler *compiler,
                                 const struct lw_user_source *source, enum lw_status earlier,
                                 struct lw_compiled *compiled, bool *settled, char **messages) {
  struct lw_toolchain toolchain = {compiler, .architecture = NVIDIA_ARCHITECTURE,
                                   .api_version = LATEST_CUDA};
  toolchain = source->nvrtc ? *source->nvrtc : toolchain;
  struct route route = {.frontend = {source}, .nvidia = &toolchain};
  struct lw_error error;
  enum lw_status status = earlier;
  if (lw_toolchain_open(&toolchain, &error)) {
    compiled->error = (struct lw_error){0};
    status = follow(&route, compiled, settled);
    if (*settled || earlier == LW_MISSING) {
      free(*messages);
      *messages = lw_format("%s", route.frontend.said);
    } else {
      status = earlier;
    }
  } else if (source->nvrtc) {
    compiled->error = error;
  }
  lw_frontend_close(&route.frontend, NULL);
  lw_toolchain_close(&toolchain);
  return status;
}

/* The folder of NVIDIA's headers, for the caller to free; or NULL. */
static char *find_toolkit(void) {
  const char *home = getenv("CUDA_HOME");
  const char *homes[] = {home, "/usr/local/cuda", "/usr"};
  for (size_t i = home && *home ? 0 : 1; i < LW_COUNT(homes); i++) {
    char *header = lw_format("%s/include/cuda_runtime.h", homes[i]);
    bool found = access(header, R_OK) == 0;
    free(header);
    if (found || i == 0)
      return found ? lw_format("%s/include", homes[i]) : NULL;
  }
  return NULL;
}

static bool lacks_toolkit(const char *messages, struct lw_error *error) {
  static const char *const starts[] = {"'cuda_",
                                       "'cuda/",
                                       "'cub/",
                                       "'cooperative_groups",
                                       "'thrust/",
                                       "'mma.h",
                                       "'math_constants.h",
                                       "'vector_"};
  const char *line = lw_find_message(messages, "' file not found");
  for (size_t i = 0; line && i < LW_COUNT(starts); i++) {
    if (lw_find_message(line, starts[i]) == line) {
      lw_fail(error, 0, "%.*s. It is one of NVIDIA's headers: " TOOLKIT_ADVICE,
              (int)strcspn(line, "\n"), line);
      return true;
    }
  }
  return false;
}

enum lw_status lw_compile_cuda(const struct lw_user_source *source, struct lw_compiled *compiled,
                               FILE *log) {
  if (source->entry && !lw_is_entry_name(source->entry, &compiled->error))
    return LW_REFUSED;
  bool settled = false;
  char *messages = lw_format("%s", ""), *toolkit = find_toolkit();
  enum lw_status status = LW_MISSING;
  if (!source->nvrtc)
    status = try_clang((struct route){.prelude = "lw_cuda.h", "bare"}, source, compiled, &settled,
                       &messages);
  if (!settled && status == LW_REFUSED && toolkit && !(source->strict & LW_STRICT_NO_TOOLKIT))
    status = try_clang((struct route){"lw_cuda.h", .toolkit = toolkit}, source, compiled, &settled,
                       &messages);
  if (!settled && status != LW_BROKEN && ((toolkit && !source->strict) || status == LW_MISSING))
    status = try_nvidia(&lw_nvrtc_compiler, source, status, compiled, &settled, &messages);
  if (!settled && status != LW_BROKEN && toolkit && !source->strict && !source->nvrtc)
    status = try_nvidia(&lw_nvcc_compiler, source, status, compiled, &settled, &messages);
  if (status == LW_REFUSED && !toolkit && lacks_toolkit(messages, &compiled->error))
    status = LW_MISSING;
  fputs(messages, log);
  free(messages);
  free(toolkit);
  return status;
}

enum lw_status lw_compile_hip(const struct lw_user_source *source, struct lw_compiled *compiled,
                              FILE *log) {
  if (source->entry && !lw_is_entry_name(source->entry, &compiled->error))
    return LW_REFUSED;
  bool settled;
  char *messages = NULL;
  enum lw_status status = try_clang((struct route){.prelude = "lw_hip.h", "hip"}, source, compiled,
                                    &settled, &messages);
  compiled->lockstep = true;
  fputs(messages, log);
  free(messages);
  return status;
}
