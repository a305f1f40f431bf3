/* The few words of each language that neither clang nor a header can give their meaning. */
#include "devices/lanes/source/language.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The section tells the instrumenter that a variable is shared memory. */
#define SHARED_SECTION "__attribute__((section(\"lw_shared\")))"

static void surround(struct lw_token *token, const char *before, const char *after) {
  char *spelled = lw_tokens_line(token, token + 1);
  lw_respell(token, "%s%s%s", before, spelled, after);
  free(spelled);
}

static struct lw_token *statement_start(struct lw_token *token) {
  while (token[-1].length && !lw_token_is(token - 1, "; { }"))
    token--;
  return token;
}

static bool statement_has(struct lw_token *token, const char *words) {
  for (struct lw_token *at = statement_start(token); at < token; at++)
    if (lw_token_is(at, words))
      return true;
  return lw_token_is(token + 1, words);
}

/* Whether the text names a number's type, and then one of `lengths` or, if that is NULL, nothing.
 */
static bool names_type(const char *text, int length, const char *lengths) {
  int digits = 0;
  while (digits < length && isdigit((unsigned char)text[length - 1 - digits]))
    digits++;
  struct lw_token scalar = {.text = text, .length = length - digits};
  struct lw_token count = {.text = text + scalar.length, .length = digits};
  return (lengths ? lw_token_is(&count, lengths) : !digits) &&
         lw_token_is(&scalar, "char uchar short ushort int uint long ulong half float double");
}

/* Metal. Structs can be copied only from the spaces that convert to OpenCL's generic one, where
 * `this` points. So `thread` is that, `threadgroup` is local, `constant` is global, and `device` is
 * a part of global. */

static const struct {
  const char *attributes;
  enum lw_at at;
} metal_ids[] = {
    {"thread_position_in_threadgroup", LW_AT_LOCAL},
    {"threads_per_threadgroup dispatch_threads_per_threadgroup", LW_AT_SHAPE},
    {"threadgroup_position_in_grid", LW_AT_GROUP},
    {"threadgroups_per_grid", LW_AT_GROUPS},
    {"thread_position_in_grid", LW_AT_GLOBAL},
    {"threads_per_grid grid_size", LW_AT_GRID},
    {"grid_origin", LW_AT_ORIGIN},
    {"thread_index_in_threadgroup", LW_AT_ITEM},
    {"thread_index_in_simdgroup", LW_AT_LANE},
    {"simdgroup_index_in_threadgroup", LW_AT_SUBGROUP},
    {"simdgroups_per_threadgroup dispatch_simdgroups_per_threadgroup", LW_AT_SUBGROUPS},
    {"threads_per_simdgroup thread_execution_width", LW_AT_WIDTH},
    {"thread_index_in_quadgroup", LW_AT_QUAD_LANE},
    {"quadgroup_index_in_threadgroup", LW_AT_QUAD},
    {"quadgroups_per_threadgroup dispatch_quadgroups_per_threadgroup", LW_AT_QUADS},
};

bool lw_find_metal_id(const struct lw_token *word, enum lw_at *at) {
  for (size_t i = 0; i < LW_COUNT(metal_ids); i++) {
    if (lw_token_is(word, metal_ids[i].attributes)) {
      *at = metal_ids[i].at;
      return true;
    }
  }
  return false;
}

/* Only those of a variable at program scope mean anything here. */
static void rewrite_attributes(struct lw_token *open) {
  struct lw_token *name = open - 1;
  enum lw_at at;
  lw_drop_tokens(open, open->partner + 1);
  if (!lw_token_is(open->partner + 1, ";"))
    return;
  if (lw_token_is(open + 2, "function_constant")) {
    lw_respell(open, " = " LW_FUNCTION_CONSTANT "%.*s", name->length, name->text);
  } else if (lw_find_metal_id(open + 2, &at)) {
    for (struct lw_token *each = statement_start(open); each < name; each++)
      each->dropped |= lw_token_is(each, "const");
    lw_respell(open, " __attribute__((section(\"lw_place.%d\")))", at);
  }
}

/* Whether the address space at `token` is that of a variable, not of what something points to. */
static bool declares_variable(struct lw_token *token) {
  if ((token->parent && !lw_token_is(token->parent, "{")) || lw_token_is(token - 1, "< ,") ||
      statement_has(token, "typedef using"))
    return false;
  struct lw_token *at = token + 1;
  while (lw_token_is_name(at) || lw_token_is(at, ":: <") ||
         lw_token_is(at - 1, "decltype alignas __attribute__"))
    at = lw_token_after(at);
  return at > token + 1 && lw_token_is(at, "; [ , =");
}

static bool in_function(const struct lw_token *token) {
  for (const struct lw_token *open = token->parent; open; open = open->parent)
    if (lw_token_is(open, "{") && lw_token_is(open - 1, ") ] const thread"))
      return true;
  return false;
}

/* OpenCL has no local variables outside its own kernels. Each becomes a type, and a reference to
 * static bytes of that size; so no constructor runs. */
static void rewrite_threadgroup_variables(struct lw_token *token) {
  char *references;
  size_t size;
  FILE *to = lw_open_text(&references, &size);
  struct lw_token *at = statement_start(token);
  for (bool named = false; at->length && !lw_token_is(at, ";"); at = lw_token_after(at)) {
    if (lw_token_is(at, "alignas"))
      lw_drop_tokens(at, lw_token_after(at + 1));
    at->dropped |= lw_token_is(at, "static");
    named &= !lw_token_is(at, ",");
    if (named || !lw_token_is_name(at) || !lw_token_is(at + 1, "[ , ; = __attribute__"))
      continue;
    named = true;
    char *name = lw_format("%.*s", at->length, at->text);
    lw_respell(at, "lw_type_of_%s", name);
    fprintf(to,
            " static " SHARED_SECTION " char " LW_SHARED_PREFIX "%1$s[sizeof(lw_type_of_%1$s)];"
            " __local lw_type_of_%1$s &%1$s ="
            " *(__local lw_type_of_%1$s *)(lw_bits64)" LW_SHARED_PREFIX "%1$s;",
            name);
    free(name);
  }
  fclose(to);
  lw_respell(token, "typedef");
  surround(at, "", references);
  free(references);
}

static bool qualifies_method(const struct lw_token *token) {
  return lw_token_is(token - 1 - lw_token_is(token - 1, "const"), ")") &&
         lw_token_is(token + 1, ": { ; = const noexcept ->");
}

/* Only a keyword can qualify a method, so one for `device` serves all of global. One for `constant`
 * is then put out of reach. */
static const char *space_of_method(const struct lw_token *token) {
  const struct lw_token *class = token->parent;
  for (const struct lw_token *at = class; class && at < class->partner; at++)
    if (lw_token_is(token, "constant") && lw_token_is(at, "device") && qualifies_method(at))
      return "__constant";
  return "__global";
}

static void rewrite_space(struct lw_token *token) {
  bool automatic = in_function(token) && declares_variable(token);
  if (lw_token_is(token, "threadgroup") && automatic)
    rewrite_threadgroup_variables(token);
  else if (lw_token_is(token, "threadgroup"))
    lw_respell(token, "__local");
  else if (qualifies_method(token))
    lw_respell(token, "%s", space_of_method(token));
  else if (lw_token_is(token, "device"))
    lw_respell(token, "__attribute__((opencl_global_device))");
  else
    lw_respell(token, "const%s", automatic ? "" : " __global");
}

/* clang's vectors have no constructors, and no casts from one to another. */
static void rewrite_vector(struct lw_token *type, struct lw_token *end) {
  if (lw_token_is(end, "(") && !lw_token_is(type - 1, "operator")) {
    surround(type, "lw_make<", "");
    surround(end, ">", "");
  } else if (lw_token_is(type - 2, "static_cast") && lw_token_is(end, ">")) {
    lw_respell(type - 2, "lw_make");
  } else if (lw_token_is(type - 1, "(") && lw_token_is(end, ")") && in_function(type) &&
             (lw_token_is(type - 2, "return") ||
              !(lw_token_is_name(type - 2) || lw_token_is(type - 2, "> ]")))) {
    lw_respell(type - 1, "lw_cast<");
    lw_respell(end, ">()->*");
  } else if (lw_token_is_name(end) && lw_token_is(end + 1, "(") && in_function(type) &&
             lw_token_is(end[1].partner + 1, ";")) {
    char *spelled = lw_tokens_line(type, end);
    lw_respell(end + 1, " = lw_make<%s>(", spelled);
    free(spelled);
  }
}

/* `vec` takes only numbers, so that its arguments can be deduced. Where none are, it may take more.
 */
static void rewrite_vec(struct lw_token *token) {
  struct lw_token *end = lw_token_after(token + 1);
  if (!statement_has(token, "template"))
    lw_respell(token, "lw_any_vec");
  rewrite_vector(token, end);
}

/* Metal has neither `long long` nor `double`. */
static void rewrite_number(struct lw_token *token) {
  const char *end = token->text + token->length;
  char *after_integer;
  char *after_real;
  strtoull(token->text, &after_integer, 0);
  strtod(token->text, &after_real);
  if (after_real == end && after_integer < end)
    surround(token, "", "f");
  else if (strncasecmp(end - 2, "ll", 2) == 0)
    lw_respell(token, "%.*s", token->length - 1, token->text);
}

void lw_rewrite_metal(struct lw_token *token) {
  static const char reserved[] =
      "local global generic pipe read_only write_only read_write vec_step atomic_int atomic_uint "
      "atomic_long atomic_ulong atomic_float event_t queue_t sampler_t";
  if (lw_token_is(token, "[") && lw_token_is(token + 1, "["))
    rewrite_attributes(token);
  else if (lw_token_is(token, "kernel thread"))
    token->dropped = true;
  else if (lw_token_is(token, "device threadgroup constant"))
    rewrite_space(token);
  else if (lw_token_is(token, reserved))
    surround(token, "", "_");
  else if (lw_token_is(token, "long")) /* OpenCL's `long long` has 128 bits */
    token->dropped = lw_token_is(token + 1, "long");
  else if (isdigit((unsigned char)token->text[*token->text == '.']))
    rewrite_number(token);
  else if (names_type(token->text, token->length, "2 3 4"))
    rewrite_vector(token, token + 1);
  else if (lw_token_is(token, "vec") && lw_token_is(token + 1, "<") && lw_token_after(token + 1) > token + 2)
    rewrite_vec(token);
}

/* CUDA and OpenCL. */

static void rewrite_shared(struct lw_token *token) {
  if (!statement_has(token, "extern")) {
    struct lw_token *after = lw_token_is(token + 1, "alignas") ? token[2].partner : token;
    token->dropped = true;
    surround(after, "", " static " SHARED_SECTION);
    return;
  }
  token->dropped = true;
  while (token->length && !lw_token_is(token, ";"))
    token = lw_token_after(token);
  surround(token, " __asm__(\"lw_dynamic_shared\")", "");
}

/* Reading a special register becomes a call. Any other PTX calls what is never defined. */
static void rewrite_assembly(struct lw_token *token) {
  struct lw_token *open = token + 1 + lw_token_is_name(token + 1);
  if (!lw_token_is(open, "("))
    return;
  char name[16];
  struct lw_token special = {.text = name};
  if (sscanf(open[1].text, "\" mov.%*[ub]32 %%0 , %*[%]%15[a-z_]", name) == 1)
    special.length = strlen(name);
  lw_drop_tokens(token, open->partner + 1);
  if (lw_token_is(&special,
                  "laneid warpid lanemask_eq lanemask_lt lanemask_le lanemask_gt lanemask_ge") &&
      lw_token_is(open + 4, "(")) {
    for (struct lw_token *at = open + 4; at <= open[4].partner; at++)
      at->dropped = false;
    lw_respell(open->partner, " = lw_registers::%s()", name);
  } else {
    lw_respell(token, "lw_inline_PTX()");
  }
}

/* Thousands of runs would each print. */
static void rewrite_printf(struct lw_token *token) {
  if (!lw_token_is(token, "printf") || !lw_token_is(token + 1, "("))
    return;
  if (lw_token_is(token - 2, "std"))
    lw_drop_tokens(token - 2, token);
  surround(token, "lw_", "");
}

void lw_rewrite_cuda(struct lw_token *token) {
  if (lw_token_is(token, "__global__ __device__"))
    token->dropped = true;
  else if (lw_token_is(token, "__launch_bounds__ __maxnreg__"))
    lw_drop_tokens(token, lw_token_after(token + 1));
  else if (lw_token_is(token, "__shared__"))
    rewrite_shared(token);
  else if (lw_token_is(token, "asm __asm __asm__"))
    rewrite_assembly(token);
  else
    rewrite_printf(token);
}

void lw_rewrite_opencl(struct lw_token *token) {
  static const char prefix[] = "convert_";
  rewrite_printf(token);
  if (strncmp(token->text, prefix, strlen(prefix)) != 0 || !lw_token_is(token + 1, "("))
    return;
  const char *type = token->text + strlen(prefix);
  int length = token->length - strlen(prefix);
  if (names_type(type, length, NULL)) {
    lw_respell(token[1].partner, "))");
    lw_respell(token, "((%.*s)", length, type);
  } else if (names_type(type, length, "2 3 4 8 16")) {
    lw_respell(token[1].partner, ", %.*s)", length, type);
    lw_respell(token, "__builtin_convertvector");
  }
}
