/* Amber and piglit can only expect fixed values. So results that depend on a device's choices are
 * judged on the device, by one invocation, and the test expects its verdict. The statements here
 * are both GLSL and OpenCL C. */
#include "reports/repro/script.h"

#include "devices/languages/text.h"
#include "sim/case/real.h"

#include <inttypes.h>

struct judge_writer {
  FILE *to;
  const struct lw_repro_program *program;
  const char *indent;
  struct lw_arena arena;
};

#define TEXT(...) lw_string(&writer->arena, __VA_ARGS__)
#define LINE(format, ...) fprintf(writer->to, "%s" format "\n", writer->indent, ##__VA_ARGS__)

static bool is_glsl(const struct judge_writer *writer) {
  return writer->program->format != LW_FORMAT_OPENCL_C;
}

/* GLSL compares 64 bits as two words, which needs no feature. */
static const char *literal(struct judge_writer *writer, enum lw_scalar scalar, uint64_t bits,
                           bool as_words) {
  if (as_words)
    return TEXT("uvec2(%#" PRIx32 ", %#" PRIx32 ")", (uint32_t)bits, (uint32_t)(bits >> 32));
  if (bits <= UINT16_MAX)
    return TEXT("%" PRIu64, bits);
  return TEXT("%#" PRIx64 "%s", bits, lw_bytes(scalar) == 8 ? "ul" : "u");
}

/* The values as a formula in `index`, or NULL. Lanes and subgroups usually have one. */
static const char *formula(struct judge_writer *writer, const uint64_t *values, size_t count,
                           const char *index) {
  size_t width = 1;
  while (width < count && values[width] == (values[1] ? width : 0))
    width++;
  bool counts = values[0] <= UINT16_MAX, wraps = true, steps = true;
  for (size_t i = 0; i < count; i++) {
    counts &= values[i] == values[0] + i;
    wraps &= values[i] == i % width;
    steps &= values[i] == i / width;
  }
  if (counts)
    return values[0] ? TEXT("%" PRIu64 " + %s", values[0], index) : index;
  return wraps || steps ? TEXT("%s %c %zu", index, wraps ? '%' : '/', width) : NULL;
}

struct judge_list {
  const char *name; /* of the array, if it takes one */
  enum lw_scalar scalar;
  const uint64_t *values;
  size_t count;
  bool as_words;
};

/* An expression for element `index` of the list, after the declaration of any array for it. */
static const char *element(struct judge_writer *writer, struct judge_list list, const char *index) {
  if (list.count == 1 || lw_all_alike(list.values, list.count))
    return literal(writer, list.scalar, list.values[0], list.as_words);
  const char *text = list.as_words ? NULL : formula(writer, list.values, list.count, index);
  if (text)
    return text;
  const char *wide = list.as_words ? "uvec2" : is_glsl(writer) ? "uint64_t" : "ulong";
  int column = fprintf(writer->to, "%sconst %s %s[] = {", writer->indent,
                       lw_bytes(list.scalar) == 8 ? wide : "uint", list.name);
  for (size_t i = 0; i < list.count; i++) {
    if (column > 100)
      column = fprintf(writer->to, ",\n%s  ", writer->indent);
    else if (i)
      column += fprintf(writer->to, ", ");
    column +=
        fprintf(writer->to, "%s", literal(writer, list.scalar, list.values[i], list.as_words));
  }
  fputs("};\n", writer->to);
  return TEXT("%s[%s]", list.name, index);
}

static const char *index_of(struct judge_writer *writer, const struct lw_repro_check *check,
                            const char *index) {
  uint64_t *at = lw_arena_alloc(&writer->arena, check->count, sizeof *at);
  for (size_t i = 0; i < check->count; i++)
    at[i] = check->at[i];
  struct judge_list list = {TEXT("%s_at", check->name), LW_U32, at, check->count, false};
  return element(writer, list, index);
}

const char *lw_judge_type(const struct lw_repro_program *program,
                          const struct lw_repro_check *check) {
  static const char *const types[][2] = {[1] = {"uint8_t", "uchar"},
                                         [2] = {"uint16_t", "ushort"},
                                         [4] = {"uint", "uint"},
                                         [8] = {"uint64_t", "ulong"}};
  bool opencl = program->format == LW_FORMAT_OPENCL_C;
  unsigned size = lw_bytes(check->scalar);
  return size == 8 && !opencl && check->role != LW_CHECK_ORDER ? "uvec2" : types[size][opencl];
}

/* The bits of an element of the check's buffer. A GLSL judge has a view of its own for each. */
static const char *result(struct judge_writer *writer, const struct lw_repro_check *check,
                          const char *index) {
  if (is_glsl(writer))
    return TEXT(lw_bytes(check->scalar) < 4 ? "uint(%s[%s])" : "%s[%s]", check->name, index);
  const struct lw_repro_argument *argument = &writer->program->arguments[check->argument];
  const char *bits = TEXT("%s[%s]", argument->name, index);
  return lw_is(argument->scalar, LW_UNSIGNED)
             ? bits
             : TEXT("as_%s(%s)", lw_judge_type(writer->program, check), bits);
}

static void write_comparison(struct judge_writer *writer, const struct lw_repro_check *check,
                             const uint64_t *values, const char *counter) {
  const char *got = result(writer, check, index_of(writer, check, "i"));
  struct judge_list list = {TEXT("%s_values", check->name), check->scalar, values, check->count,
                            is_glsl(writer) && lw_bytes(check->scalar) == 8};
  const char *wanted = element(writer, list, "i");
  LINE("for (uint i = 0; i < %zu; i++) if (%s != %s) %s++;", check->count, got, wanted, counter);
}

/* Counts the elements that are in none of their ranges of right answers. */
static void write_unknown(struct judge_writer *writer, const struct lw_repro_check *check) {
  bool wide = lw_bytes(check->scalar) == 8, as_words = wide && is_glsl(writer);
  const char *test = as_words ? "(value.y == least.y ? value.x >= least.x : value.y > least.y) && "
                                "(value.y == most.y ? value.x <= most.x : value.y < most.y)"
                              : "value >= least && value <= most";
  const char *got = result(writer, check, index_of(writer, check, "i"));
  const char *body = "";
  for (size_t k = 0; k < check->range_count; k++) {
    struct judge_list list = {TEXT("%s_least%zu", check->name, k), check->scalar,
                              check->ranges[k].least, check->count, as_words};
    const char *least = element(writer, list, "i");
    list.name = TEXT("%s_most%zu", check->name, k);
    list.values = check->ranges[k].most;
    body = TEXT("%s%s  least = %s; most = %s; if (%s) continue;\n", body, writer->indent, least,
                element(writer, list, "i"), test);
  }
  LINE("for (uint i = 0; i < %zu; i++) { // the bits that are known to be right", check->count);
  LINE("  %s value = %s, least, most;", wide ? lw_judge_type(writer->program, check) : "uint", got);
  fputs(body, writer->to);
  LINE("  unknown++;");
  LINE("}");
}

/* The float that is furthest from `from` on the way to `limit`, without passing it. */
static float furthest(float from, double limit) {
  float nearest = (float)limit;
  return fabs((double)nearest - from) > fabs(limit - from) ? nextafterf(nearest, from) : nearest;
}

/* Floats' bits, changed so that they rise with their values. */
static uint64_t rank_of(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits >> 31 ? ~bits : bits | 0x80000000U;
}

/* Ranges of f32 are compared as integers, since a device may flush or assume no NaN. A range that
 * ends below its start wraps round, which takes in the NaNs of both signs. */
static void write_ranges(struct judge_writer *writer, const struct lw_repro_check *check) {
  uint64_t *least = lw_arena_alloc(&writer->arena, 2 * check->count, sizeof *least);
  uint64_t *span = least + check->count;
  for (size_t i = 0; i < check->count; i++) {
    float want = (float)lw_real(LW_F32, check->expected[i]);
    double tolerance = isfinite(want) ? lw_real(LW_F64, check->tolerances[i]) : 0;
    float low = isfinite(want) ? furthest(want, want - tolerance) : want;
    float high = isfinite(want) ? furthest(want, want + tolerance) : want;
    least[i] = isnan(want) ? rank_of(INFINITY) + 1 : rank_of(low == 0 ? -0.0F : low);
    uint64_t most = isnan(want) ? rank_of(-INFINITY) - 1 : rank_of(high == 0 ? 0.0F : high);
    span[i] = (uint32_t)(most - least[i]);
  }
  const char *got = result(writer, check, index_of(writer, check, "i"));
  struct judge_list list = {TEXT("%s_least", check->name), LW_U32, least, check->count, false};
  const char *start = element(writer, list, "i");
  list.name = TEXT("%s_span", check->name);
  list.values = span;
  const char *length = element(writer, list, "i");
  LINE("for (uint i = 0; i < %zu; i++) { // each float's rank must be in the range that rounding "
       "allows",
       check->count);
  LINE("  uint value = %s, rank = value >> 31 != 0 ? ~value : value | 0x80000000u;", got);
  LINE("  if (rank - (%s) > %s) errors++;", start, length);
  LINE("}");
}

/* The three checks hold each invocation's subgroup, lane and width, for one work-group after
 * another. A device may give the size of a group that is smaller than the required width. */
static void write_mapping(struct judge_writer *writer, const struct lw_repro_check *checks) {
  const struct lw_repro_program *program = writer->program;
  unsigned lanes = program->shape[0] * program->shape[1] * program->shape[2];
  for (size_t first = 0; first < checks->count; first += lanes) {
    const char *own[3], *other[3];
    for (size_t row = 0; row < 3; row++) {
      const char *start = checks[row].at[first] ? TEXT("%zu + ", checks[row].at[first]) : "";
      own[row] = result(writer, &checks[row], TEXT("%si", start));
      other[row] = result(writer, &checks[row], TEXT("%sk", start));
    }
    LINE("for (uint i = 0; i < %u; i++) {", lanes);
    LINE("  uint in_previous = 0, in_place = 0%s;",
         program->must_be_even ? ", size = 0, later = 0" : "");
    LINE("  for (uint k = 0; k < %u; k++) {", lanes);
    LINE("    if (%s + 1 == %s) in_previous++;", other[0], own[0]);
    LINE("    if (%s == %s && %s == %s) in_place++;", other[0], own[0], other[1], own[1]);
    LINE("    if (%s != %s) errors++;", other[2], own[2]);
    if (program->must_be_even) {
      LINE("    if (%s == %s) size++;", other[0], own[0]);
      LINE("    if (%s > %s) later++;", other[0], own[0]);
    }
    LINE("  }");
    LINE("  if (in_place > 1 || %s >= %s || (%s > 0 && in_previous == 0)) errors++;", own[1],
         own[2], own[0]);
    if (program->must_be_even)
      LINE("  if (%s >= size || (later > 0 && size < %s)) errors++;", own[1], own[2]);
    if (program->width)
      LINE("  if (%s != %u && %s != %u) errors++;", own[2], program->width, own[2],
           LW_MIN(lanes, program->width));
    LINE("}");
  }
}

/* What an atomic leaves, from the bits `old`, `x` and `compared`. */
static const char *update_text(struct judge_writer *writer, enum lw_scalar scalar) {
  static const char *const updates[LW_FNS] = {
      [LW_FN_ADD] = "old + x", [LW_FN_SUB] = "old - x", [LW_FN_AND] = "old & x",
      [LW_FN_OR] = "old | x",  [LW_FN_XOR] = "old ^ x", [LW_FN_XCHG] = "x",
      [LW_FN_INC] = "old + 1", [LW_FN_DEC] = "old - 1", [LW_FN_CAS] = "old == compared ? x : old"};
  enum lw_fn fn = writer->program->atomics.fn;
  const char *sign = literal(writer, scalar, lw_sign_bit(scalar), false);
  char relation = fn == LW_FN_MIN ? '<' : '>';
  if (updates[fn])
    return updates[fn];
  return lw_sign_bit(scalar) ? TEXT("(x ^ %s) %c (old ^ %s) ? x : old", sign, relation, sign)
                             : TEXT("x %c old ? x : old", relation);
}

static void write_order(struct judge_writer *writer, const struct lw_repro_check *check) {
  const struct lw_repro_atomics *atomics = &writer->program->atomics;
  const char *type = lw_judge_type(writer->program, check);
#define LIST(name, scalar)                                                                         \
  (struct judge_list) { #name "s", scalar, atomics->name, check->count, false }
  const char *old = result(writer, check, index_of(writer, check, "k"));
  const char *cell = element(writer, LIST(cell, LW_U32), "k");
  const char *first = element(writer, LIST(first, check->scalar), "k");
  const char *x = element(writer, LIST(x, check->scalar), "k");
  const char *compared =
      atomics->compared ? element(writer, LIST(compared, check->scalar), "k") : NULL;
#undef LIST
  bool one_cell = check->count == 1 || lw_all_alike(atomics->cell, check->count);
  const char *same_cell = one_cell ? "" : TEXT("%s == cell && ", cell);
  LINE("// In any order of the atomics, a value is replaced no more often than it was there.");
  LINE("for (uint k = 0; k < %zu; k++) {", check->count);
  LINE("  %s value = %s;", type, old);
  LINE("  uint %sthere = value == %s ? 1 : 0, replaced = 0;",
       one_cell ? "" : TEXT("cell = %s, ", cell), first);
  LINE("  for (uint k = 0; k < %zu; k++) {", check->count);
  LINE("    %s old = %s, x = %s%s%s, left = %s;", type, old, x, compared ? ", compared = " : "",
       compared ? compared : "", update_text(writer, check->scalar));
  LINE("    if (%sleft != old && left == value) there++;", same_cell);
  LINE("    if (%sleft != old && old == value) replaced++;", same_cell);
  LINE("  }");
  LINE("  if (there == 0 || replaced > there) errors++;");
  LINE("}");
}

/* Each set counts afresh, unless the premises of an earlier one were met. */
static void write_other_checks(struct judge_writer *writer) {
  const struct lw_repro_check *check = writer->program->other_checks;
  const struct lw_repro_check *end = check + writer->program->other_check_count;
  const char *outer = writer->indent;
  for (; check < end; check++) {
    LINE("if (other_choices != 0) { // the device may have formed these subgroups instead");
    writer->indent = TEXT("%s  ", outer);
    LINE("errors = other_choices = 0;");
    for (; check->role == LW_CHECK_SUBGROUPS; check++)
      write_comparison(writer, check, check->expected, "other_choices");
    write_comparison(writer, check, check->expected, "errors");
    writer->indent = outer;
    LINE("}");
  }
}

void lw_write_judge(FILE *to, const struct lw_repro_program *program, const char *indent) {
  struct judge_writer *writer = &(struct judge_writer){to, program, indent, {0}};
  unsigned roles = lw_check_roles(program);
  if (roles & LW_BIT(LW_CHECK_RECORDED))
    LINE("uint unlike_the_fault = 0; // many answers are right, but not this one");
  if (lw_may_be_unknown(program))
    LINE("uint unknown = 0;");
  for (const struct lw_repro_check *check = program->checks;
       check < program->checks + program->check_count; check++) {
    if (check->role == LW_CHECK_MAPPING) {
      write_mapping(writer, check);
      check += 2;
    } else if (check->role == LW_CHECK_NEAR) {
      write_ranges(writer, check);
    } else if (check->role == LW_CHECK_ORDER) {
      write_order(writer, check);
    } else if (check->role == LW_CHECK_RECORDED) {
      write_comparison(writer, check, check->observed, "unlike_the_fault");
      if (lw_may_be_unknown(program)) {
        LINE("{");
        writer->indent = TEXT("%s  ", indent);
        write_unknown(writer, check);
        writer->indent = indent;
        LINE("}");
      }
    } else {
      write_comparison(writer, check, check->expected,
                       check->role == LW_CHECK_EXPECTED ? "errors" : "other_choices");
    }
  }
  if (roles & LW_BIT(LW_CHECK_RECORDED))
    LINE("if (unlike_the_fault == 0) errors++;");
  if (program->other_check_count)
    write_other_checks(writer);
  LINE("if (errors != 0) errors = 1;");
  if (lw_may_be_unknown(program))
    LINE("if (errors == 0 && unknown != 0) " LW_GIVES_UNDECIDED ": it is not known to be right");
  if (roles & LW_PREMISES)
    LINE("if (other_choices != 0) " LW_GIVES_UNDECIDED ": the device chose otherwise, as it may");
  lw_arena_free(&writer->arena);
}
