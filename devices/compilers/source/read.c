/* Reads a compiled kernel as code for the executor, and adds what its language and signature say.
 */
#include "devices/compilers/source/frontend.h"
#include "devices/compilers/source/ptx/dwarf.h"
#include "sim/kernel/builtins/builtins.h"
#include "sim/kernel/spirv/spirv.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The innermost line in the user's own file, or else the innermost of all. */
static void explain(const struct lw_user_source *source, const struct lw_ptx_refusal *refusal,
                    struct lw_error *error) {
  struct lw_source_line place = {.file = source->path, .line = refusal->error.line};
  bool is_ptx = source->language->format == LW_FORMAT_PTX;
  for (unsigned i = refusal->depth; !is_ptx && i-- > 0;)
    if (i + 1 == refusal->depth || strcmp(refusal->trace[i].file, source->path) == 0 ||
        strcmp(place.file, source->path) != 0)
      place = refusal->trace[i];
  if (is_ptx || refusal->depth)
    lw_fail(error, place.line, "%s:%u: %.400s", place.file, place.line, refusal->error.text);
  else
    lw_fail(error, 0, "%s: in its PTX, on line %u: %.400s", source->path, place.line,
            refusal->error.text);
}

/* clang puts "./" before a relative path, and NVRTC the current folder. */
static const char *as_given(const char *file, const char *path, const char *current) {
  size_t length = strlen(current);
  if (*path != '/' && length && strncmp(file, current, length) == 0 && file[length] == '/')
    file += length + 1;
  const char *plain = path;
  while (strncmp(plain, "./", 2) == 0)
    plain += 2;
  while (strncmp(file, "./", 2) == 0)
    file += 2;
  if (strcmp(file, LW_ENTRY_PLACE) == 0)
    return LW_OWN_HEADERS "/entry";
  return strcmp(file, plain) == 0 ? path : file;
}

static void tidy_places(struct lw_source_line *places, size_t count, const char *path) {
  char *current = getcwd(NULL, 0);
  for (size_t i = 0; i < count; i++)
    if (places[i].file)
      places[i].file = as_given(places[i].file, path, current ? current : "");
  free(current);
}

/* A variable's own name ends its symbol: after "_$_" in C, and after its length in C++, where a
 * namespace's `E` or a number that tells it from others of that name may follow. */
static const char *name_in_source(const char *symbol, struct lw_arena *arena) {
  if (strncmp(symbol, LW_FRAME_SYMBOL, strlen(LW_FRAME_SYMBOL)) == 0)
    return "a function's private memory";
  for (const char *at; (at = strstr(symbol, "_$_")) && at[3];)
    symbol = at + strlen("_$_");
  for (const char *at = symbol; strncmp(symbol, "_Z", 2) == 0 && *at; at++) {
    char *name;
    size_t length = isdigit((unsigned char)*at) ? strtoul(at, &name, 10) : 0;
    if (!length || strnlen(name, length) < length)
      continue;
    const char *rest = name + length;
    if (!rest[strspn(rest, *rest == '_' ? "_0123456789" : "E")])
      return lw_arena_keep(arena, lw_format("%.*s", (int)length, name));
  }
  return symbol;
}

static void add_signature(const struct lw_signature *signature, struct lw_code *code) {
  for (size_t i = 0; i < code->parameter_count && i < signature->parameter_count; i++) {
    const struct lw_kernel_parameter *from = &signature->parameters[i];
    struct lw_entry_parameter *to = &code->parameters[i];
    if (*from->name)
      code->objects[to->object].name = to->name =
          lw_arena_keep(&code->arena, lw_format("%s", from->name));
    to->read_only = from->read_only;
    to->reference = from->kind == LW_PARAMETER_REFERENCE;
    if ((from->kind == LW_PARAMETER_BUFFER || to->reference) &&
        code->objects[to->object].size == sizeof(uint64_t))
      to->passed = LW_PASSED_POINTER;
  }
  memcpy(code->shape, signature->shape, sizeof code->shape);
  code->max_lanes = signature->max_lanes;
  code->width = signature->width;
}

/* Metal leaves a read of an inactive lane undefined, yet real kernels make one and discard it. So,
 * as in the other languages, it gives an unspecified value, which is a fault where it matters. */
static void allow_absent_sources(struct lw_code *code) {
  struct lw_dialect *dialect =
      lw_arena_keep(&code->arena, lw_duplicate(code->dialect, 1, sizeof *dialect));
  dialect->active_source = false;
  code->dialect = dialect;
}

static struct lw_code *read_ptx(const struct lw_user_source *source,
                                const struct lw_compiled *compiled, struct lw_error *error) {
  /* Code with no line information, such as NVRTC's own functions, has no place in a source. */
  const char *file =
      source->language->format == LW_FORMAT_PTX ? source->path : LW_OWN_HEADERS "/ptx";
  const struct lw_ptx_options options = {file, &lw_dialects[source->language->dialect],
                                         .supply = lw_supply_builtin};
  struct lw_ptx_refusal refusal = {0};
  struct lw_ptx_module *module =
      lw_parse_ptx(compiled->image.bytes, compiled->image.size, &refusal.error);
  struct lw_code *code =
      module ? lw_lower_ptx(module, compiled->signature.entry, &options, &refusal) : NULL;
  if (code) {
    tidy_places(code->places, code->place_count,
                lw_arena_keep(&code->arena, lw_format("%s", source->path)));
    for (size_t i = 1; i < code->object_count; i++)
      code->objects[i].name = name_in_source(code->objects[i].name, &code->arena);
    add_signature(&compiled->signature, code);
    allow_absent_sources(code);
    code->lockstep = compiled->lockstep;
  } else {
    tidy_places(refusal.trace, refusal.depth, source->path);
    explain(source, &refusal, error);
  }
  lw_ptx_module_free(module);
  return code;
}

struct lw_code *lw_read_compiled(const struct lw_user_source *source,
                                 const struct lw_compiled *compiled, const unsigned shape[3],
                                 struct lw_words constants, struct lw_error *error) {
  if (compiled->image.format == LW_FORMAT_PTX)
    return read_ptx(source, compiled, error);
  const struct lw_spirv_options options = {source->path,
                                           compiled->signature.entry,
                                           {shape[0], shape[1], shape[2]},
                                           .constants = constants,
                                           .dialect = &lw_dialects[source->language->dialect]};
  return lw_read_spirv(compiled->image.bytes, compiled->image.size, &options, error);
}
