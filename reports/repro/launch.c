/* The program round a user's kernel. It demands of each element what `check` did. */
#include "reports/repro/launch.h"

#include "reports/repro/host.h"
#include "reports/repro/ranges.h"
#include "reports/store/user_kernel.h"
#include "sim/case/real.h"

#include <ctype.h>
#include <spirv/unified1/spirv.h>

/* The number keeps it apart from the host's own names, and from the kernel's. */
static const char *identifier_for(struct lw_arena *arena, size_t index, const char *name) {
  char *identifier = lw_arena_keep(arena, lw_format("arg%zu_%.40s", index, name));
  for (char *at = identifier; *at; at++)
    *at = isalnum((unsigned char)*at) ? *at : '_';
  return identifier;
}

/* C has no empty array, and Vulkan takes push constants in whole words. */
static void add_argument(const struct lw_user_kernel *kernel, size_t index,
                         struct lw_repro_program *program) {
  static const enum lw_passing passings[] = {[LW_ARGUMENT_VALUE] = LW_PASS_VALUE,
                                             [LW_ARGUMENT_BUFFER] = LW_PASS_BUFFER,
                                             [LW_ARGUMENT_NULL] = LW_PASS_NULL,
                                             [LW_ARGUMENT_SHARED] = LW_PASS_LOCAL};
  const struct lw_user_argument *given = &kernel->arguments[index];
  bool pushed = kernel->module && given->kind == LW_ARGUMENT_VALUE;
  size_t size = LW_MAX(pushed ? (given->size + 3) / 4 * 4 : given->size, lw_bytes(given->scalar));
  size_t count = size / lw_bytes(given->scalar);
  uint64_t *data = given->bytes ? lw_arena_alloc(&program->arena, count, sizeof *data) : NULL;
  for (size_t i = 0; data && i < lw_element_count(given); i++)
    data[i] = lw_element_in(given, given->bytes, i);
  struct lw_repro_argument argument = {identifier_for(&program->arena, index, given->name),
                                       given->uniform ? LW_PASS_UNIFORM : passings[given->kind],
                                       given->binding,
                                       given->scalar == LW_BOOL ? LW_U8 : given->scalar,
                                       count,
                                       data,
                                       .held = given->held,
                                       .holder = given->holder,
                                       .held_at = given->held_at};
  LW_APPEND(program->arguments, program->argument_count, argument);
}

/* The role of the check that holds an element, or LW_CHECK_ROLES for none. A host has no floats of
 * under 32 bits to measure a distance in. A large buffer is checked only where it was wrong. */
static enum lw_check_role role_of(const struct lw_user_kernel *kernel, size_t argument,
                                  size_t index, size_t disordered) {
  const struct lw_user_argument *buffer = &kernel->arguments[argument];
  enum { LARGE = 4096 };
  enum lw_demand demand = buffer->results.demands[index];
  bool wrong = lw_is_wrong_element(buffer, index);
  if (demand >= LW_DEMANDS_PREMISE)
    return argument == disordered ? LW_CHECK_RECORDED : LW_CHECK_CHOICES;
  if (demand == LW_DEMANDS_NOTHING || disordered < kernel->argument_count ||
      (lw_element_count(buffer) > LARGE && !wrong))
    return LW_CHECK_ROLES;
  if (demand == LW_DEMANDS_BITS &&
      !lw_is_nan(buffer->scalar, lw_element_in(buffer, buffer->results.expected, index)))
    return LW_CHECK_EXPECTED;
  return lw_bits(buffer->scalar) >= 32 ? LW_CHECK_NEAR : wrong ? LW_CHECK_RECORDED : LW_CHECK_ROLES;
}

/* The first buffer with old values that no order gives, or else the number of arguments. Those
 * values are then the fault, and what follows from them says nothing more. */
static size_t find_disordered(const struct lw_user_kernel *kernel) {
  for (size_t i = 0; i < kernel->argument_count; i++) {
    const struct lw_user_argument *buffer = &kernel->arguments[i];
    if (buffer->results.demands &&
        memchr(buffer->results.demands, LW_DEMANDS_ORDER, lw_element_count(buffer)))
      return i;
  }
  return kernel->argument_count;
}

static void allow_tolerance(struct lw_repro_check *check, size_t element, uint64_t expected,
                            double tolerance, struct lw_arena *arena) {
  long double value = lw_real(check->scalar, expected);
  lw_allow_bits(check, element, expected, expected, arena);
  if (isnan(value))
    lw_allow_nans(check, element, arena);
  else if (isfinite(value))
    lw_allow_reals(check, element, value - tolerance, value + tolerance, arena);
}

static void add_check(const struct lw_user_kernel *kernel, size_t index, enum lw_check_role role,
                      struct lw_repro_program *program) {
  const struct lw_user_argument *buffer = &kernel->arguments[index];
  size_t disordered = find_disordered(kernel);
  const struct lw_repro_argument *argument = &program->arguments[index];
  struct lw_arena *arena = &program->arena;
  size_t count = 0;
  for (size_t i = 0; i < lw_element_count(buffer); i++)
    count += role_of(kernel, index, i, disordered) == role;
  if (!count)
    return;
  size_t *at = lw_arena_alloc(arena, count, sizeof *at);
  uint64_t *expected = lw_arena_alloc(arena, 3 * count, sizeof *expected);
  uint64_t *observed = expected + count, *tolerances = observed + count;
  for (size_t i = 0, k = 0; k < count; i++) {
    if (role_of(kernel, index, i, disordered) != role)
      continue;
    at[k] = i;
    expected[k] = lw_element_in(buffer, buffer->results.expected, i);
    observed[k] = lw_element_in(buffer, buffer->results.observed, i);
    memcpy(&tolerances[k++], &buffer->results.tolerances[i], sizeof *tolerances);
  }
  const char *suffix = role == LW_CHECK_EXPECTED ? "" : role == LW_CHECK_NEAR ? "_near" : "_given";
  struct lw_repro_check check = {role,
                                 lw_string(arena, "%s%s", argument->name, suffix),
                                 index,
                                 argument->scalar,
                                 count,
                                 at,
                                 role == LW_CHECK_RECORDED ? NULL : expected,
                                 observed,
                                 .tolerances = role == LW_CHECK_NEAR ? tolerances : NULL};
  for (size_t k = 0; role == LW_CHECK_RECORDED && index != disordered && k < count; k++)
    allow_tolerance(&check, k, expected[k], buffer->results.tolerances[at[k]], arena);
  LW_APPEND(program->checks, program->check_count, check);
}

/* The word that holds the value of a decoration of `target`, or NULL. With no target, it is the
 * first such value that is not 0. */
static uint32_t *decoration_of(const struct lw_repro_program *program, uint32_t target,
                               SpvDecoration decoration) {
  enum { HEADER_WORDS = 5, WORDS = 4 };
  for (size_t at = HEADER_WORDS; at + WORDS <= program->module_words;
       at += LW_MAX(program->module[at] >> SpvWordCountShift, 1)) {
    uint32_t *words = &program->module[at];
    if (*words == (WORDS << SpvWordCountShift | SpvOpDecorate) && words[2] == decoration &&
        (target ? words[1] == target : words[3] != 0))
      return &words[3];
  }
  return NULL;
}

/* The host has one set, so the bindings of the others follow its own. */
static bool join_sets(const struct lw_user_kernel *kernel, struct lw_repro_program *program,
                      struct lw_error *error) {
  unsigned stride = 1;
  for (size_t i = 0; i < kernel->argument_count; i++)
    stride = LW_MAX(stride, kernel->arguments[i].binding + 1);
  for (uint32_t *set; (set = decoration_of(program, 0, SpvDecorationDescriptorSet)); *set = 0) {
    uint32_t *binding = decoration_of(program, set[-2], SpvDecorationBinding);
    if (binding)
      *binding += *set * stride;
  }
  for (size_t i = 0; i < kernel->argument_count; i++) {
    struct lw_repro_argument *argument = &program->arguments[i];
    argument->binding += kernel->arguments[i].set * stride;
    if (i && argument->passing <= LW_PASS_UNIFORM && argument[-1].passing <= LW_PASS_UNIFORM &&
        argument->binding == argument[-1].binding)
      return lw_fail(error, 0, "a reproducer cannot bind an array of buffers");
  }
  return true;
}

/* Every layout of a buffer is allowed when `check` runs a shader. */
static bool set_shader(const struct lw_user_kernel *kernel, struct lw_repro_program *program,
                       struct lw_error *error) {
  if (kernel->module_size < sizeof(uint32_t))
    return lw_fail(error, 0, "the shader's SPIR-V is not stored");
  program->module_words = kernel->module_size / sizeof(uint32_t);
  program->module = lw_arena_keep(
      &program->arena, lw_duplicate(kernel->module, program->module_words, sizeof(uint32_t)));
  program->needs = lw_string(&program->arena, "%s scalarBlockLayout", program->needs);
  program->width = lw_program_needs(program, "subgroupSize");
  return join_sets(kernel, program, error);
}

/* Without the options that make NVRTC do what nvcc always does. */
static const char *options_for_nvcc(struct lw_arena *arena, const char *options) {
  static const char dropped[] = " " LW_NVRTC_LIKE_NVCC;
  const char *at = strstr(options, dropped);
  return at ? lw_string(arena, "%.*s%s", (int)(at - options), options, at + strlen(dropped))
            : options;
}

static void set_source(const struct lw_user_kernel *kernel, struct lw_repro_program *program) {
  struct lw_arena *arena = &program->arena;
  char *source;
  FILE *to = lw_open_text(&source, NULL);
  if (kernel->language->format == LW_FORMAT_PTX)
    fputs(kernel->source, to);
  else if (kernel->language->format != LW_FORMAT_SPIRV)
    lw_write_user_source(kernel, to);
  for (size_t i = 0; i < kernel->constants.count; i++)
    fprintf(to, "%s// Specialised with %s\n", i ? "" : "\n", kernel->constants.items[i]);
  fclose(to);
  program->source = lw_arena_keep(arena, source);
  program->linked = kernel->language->format == LW_FORMAT_CUDA_CPP;
  program->entry = lw_string(arena, "%s", program->linked ? kernel->name : kernel->symbol);
  program->options = options_for_nvcc(arena, program->options);
}

bool lw_program_of_launch(const struct lw_mismatch *mismatch, struct lw_repro_program *program,
                          struct lw_error *error) {
  struct lw_user_kernel kernel;
  bool made = lw_load_user_kernel(mismatch, &kernel, error);
  if (made) {
    program->users = true;
    program->needs = mismatch->needs ? mismatch->needs : "";
    program->options = mismatch->options ? mismatch->options : "";
    program->launches = 1;
    program->local_bytes = kernel.shared_bytes;
    program->assumed_width = mismatch->mapping ? mismatch->mapping->width : 0;
    for (unsigned axis = 0; axis < 3; axis++) {
      program->shape[axis] = kernel.shape[axis];
      program->groups[axis] = kernel.grid[axis];
    }
    set_source(&kernel, program);
    for (size_t i = 0; i < kernel.argument_count; i++)
      add_argument(&kernel, i, program);
    for (enum lw_check_role role = LW_CHECK_CHOICES; role <= LW_CHECK_RECORDED; role++)
      for (size_t i = 0; i < kernel.argument_count; i++)
        if (kernel.arguments[i].results.demands)
          add_check(&kernel, i, role, program);
    made = !lw_is_shader(kernel.language) || set_shader(&kernel, program, error);
  }
  lw_user_kernel_free(&kernel);
  return made;
}
