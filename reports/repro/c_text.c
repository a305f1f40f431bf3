/* Writes a host program's data and checks in C. */
#include "reports/repro/c_text.h"

#include "devices/languages/text.h"
#include "sim/case/real.h"

#include <inttypes.h>

enum { LINE = 100, SHORT_LIST = 8, SMALL = 65536, MOST_STACK_BYTES = 4096 };

#define TEXT(...) lw_string(&writer->arena, __VA_ARGS__)

static void write_literal(FILE *to, const char *start, const char *end) {
  fputc('"', to);
  for (const char *at = start; at < end; at++) {
    if (*at == '\n')
      fputs("\\n", to);
    else if (*at == '"' || *at == '\\' || (*at == '?' && at > start && at[-1] == '?'))
      fprintf(to, "\\%c", *at);
    else
      fprintf(to, *at >= ' ' && *at <= '~' ? "%c" : "\\%03o", (unsigned char)*at);
  }
  fputc('"', to);
}

const char *lw_c_string(struct lw_arena *arena, const char *text) {
  char *literal;
  FILE *to = lw_open_text(&literal, NULL);
  text = text ? text : "";
  write_literal(to, text, strchr(text, '\0'));
  fclose(to);
  return lw_arena_keep(arena, literal);
}

const char *lw_c_lines(struct lw_arena *arena, const char *text) {
  char *literals;
  FILE *to = lw_open_text(&literals, NULL);
  do {
    const char *end = strchrnul(text, '\n');
    end += *end == '\n';
    fputs("    ", to);
    write_literal(to, text, end);
    fputs(*end ? "\n" : "", to);
    text = end;
  } while (*text);
  fclose(to);
  return lw_arena_keep(arena, literals);
}

/* A float is compared as a number, so a zero or a NaN that matters is written as its bits. */
static bool needs_bits(enum lw_scalar scalar, const uint64_t *values, size_t count, bool compared) {
  for (size_t i = 0; values && i < count; i++)
    if ((compared && !lw_magnitude(scalar, values[i])) ||
        (lw_is_nan(scalar, values[i]) && (compared || values[i] != lw_quiet_nan(scalar))))
      return true;
  return false;
}

static const uint64_t *compared_values(const struct lw_repro_check *check) {
  return check->role == LW_CHECK_RECORDED ? check->observed : check->expected;
}

/* The scalar in which the host holds an argument. */
static enum lw_scalar host_scalar(const struct lw_repro_program *program, size_t index) {
  const struct lw_repro_argument *argument = &program->arguments[index];
  enum lw_scalar scalar = argument->scalar;
  if (!lw_is(scalar, LW_FLOATS))
    return scalar;
  bool bits = lw_bits(scalar) < 32 || needs_bits(scalar, argument->data, argument->count, false);
  for (const struct lw_repro_check *check = program->checks;
       check < program->checks + program->check_count; check++)
    bits |= check->argument == index && check->role != LW_CHECK_NEAR &&
            (check->range_count || needs_bits(scalar, compared_values(check), check->count, true));
  return bits ? lw_integer_like(scalar, LW_UNSIGNED) : scalar;
}

static const char *type_name(enum lw_scalar scalar) {
  static const char *const names[LW_SCALARS] = {
      [LW_I8] = "int8_t",  [LW_I16] = "int16_t",  [LW_I32] = "int32_t",  [LW_I64] = "int64_t",
      [LW_U8] = "uint8_t", [LW_U16] = "uint16_t", [LW_U32] = "uint32_t", [LW_U64] = "uint64_t",
      [LW_F32] = "float",  [LW_F64] = "double"};
  return names[scalar];
}

const char *lw_host_type(const struct lw_repro_program *program, size_t index) {
  const struct lw_repro_argument *argument = &program->arguments[index];
  enum lw_scalar scalar = host_scalar(program, index);
  return program->linked && argument->type && scalar == argument->scalar ? argument->type
                                                                         : type_name(scalar);
}

struct c_writer {
  FILE *to;
  const struct lw_repro_program *program;
  int indent;
  struct lw_arena arena;
};

static LW_PRINTF(2) void line(struct c_writer *writer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(writer->to, "%*s", writer->indent, "");
  vfprintf(writer->to, format, arguments);
  fputc('\n', writer->to);
  va_end(arguments);
}

static const char *real_text(struct c_writer *writer, enum lw_scalar scalar, uint64_t bits) {
  double value = lw_real(scalar, bits);
  if (!isfinite(value))
    return isnan(value) ? "NAN" : value < 0 ? "-INFINITY" : "INFINITY";
  if (fabs(value) < SMALL && value == rint(value))
    return bits && value == 0 ? "-0.0" : TEXT("%.0f", value);
  char text[32];
  for (int digits = 1; digits <= 17; digits++) {
    snprintf(text, sizeof text, "%.*g", digits, value);
    if (scalar == LW_F32 ? strtof(text, NULL) == value : strtod(text, NULL) == value)
      break;
  }
  return TEXT("%s%s%s", text, strpbrk(text, ".e") ? "" : ".0", scalar == LW_F32 ? "f" : "");
}

static const char *number_text(struct c_writer *writer, enum lw_scalar scalar, uint64_t bits) {
  if (lw_is(scalar, LW_FLOATS))
    return real_text(writer, scalar, bits);
  if (scalar == LW_I64 && bits == lw_top_bit(scalar))
    return "INT64_MIN";
  if (lw_is(scalar, LW_SIGNED))
    return TEXT("%" PRId64, lw_extend(scalar, bits));
  return TEXT(bits < SMALL / 4 ? "%" PRIu64 : "%#" PRIx64, bits);
}

struct numbers {
  enum lw_scalar scalar;
  const uint64_t *values;
  size_t count;
};

/* False unless the element is a small whole number. */
static bool small_value(struct numbers list, size_t i, long *value) {
  double real = lw_is(list.scalar, LW_FLOATS)   ? lw_real(list.scalar, list.values[i])
                : lw_is(list.scalar, LW_SIGNED) ? (double)lw_extend(list.scalar, list.values[i])
                                                : (double)list.values[i];
  *value = fabs(real) < SMALL ? (long)real : 0;
  return (double)*value == real && (*value || !list.values[i]);
}

/* As `i + first`, `i % period` or `i / period`, or else NULL. */
static const char *counting_formula(struct c_writer *writer, struct numbers list) {
  long first, value;
  size_t period = 1;
  if (!small_value(list, 0, &first))
    return NULL;
  while (period < list.count && !list.values[period] == !list.values[1])
    period++;
  bool ascends = true, wraps = true, steps = true;
  for (size_t i = 0; i < list.count; i++) {
    if (!small_value(list, i, &value))
      return NULL;
    ascends &= value == first + (long)i;
    wraps &= value == (long)(i % period);
    steps &= value == (long)(i / period);
  }
  if (ascends)
    return first ? TEXT("i %c %ld", first < 0 ? '-' : '+', labs(first)) : "i";
  return wraps || steps ? TEXT("i %c %zu", wraps ? '%' : '/', period) : NULL;
}

/* Element `i` as an expression, if the list has a simple pattern; else NULL. */
static const char *formula(struct c_writer *writer, struct numbers list) {
  const uint64_t *values = list.values;
  uint64_t usual = values[list.count > 2 && values[0] != values[1] ? 2 : 0];
  size_t others = 0, other = 0, changes = 0, change = 0;
  bool alternates = true;
  for (size_t i = 0; i < list.count; i++) {
    alternates &= values[i] == values[i % 2];
    others += values[i] != usual;
    other = values[i] != usual ? i : other;
    changes += i && values[i] != values[i - 1];
    change = i && values[i] != values[i - 1] ? i : change;
  }
  if (!others)
    return number_text(writer, list.scalar, usual);
  const char *counting = counting_formula(writer, list);
  if (!counting && changes == 1 && others > 1)
    return TEXT("i < %zu ? %s : %s", change, number_text(writer, list.scalar, values[0]),
                number_text(writer, list.scalar, values[change]));
  if (counting || (others > 1 && !alternates))
    return counting;
  return TEXT("%s ? %s : %s", others == 1 ? TEXT("i == %zu", other) : "i % 2",
              number_text(writer, list.scalar, values[other]),
              number_text(writer, list.scalar, usual));
}

static void write_list(struct c_writer *writer, const char *head, struct numbers list) {
  bool is_long = list.count > SHORT_LIST;
  while (is_long && list.count > 1 && !list.values[list.count - 1])
    list.count--;
  int column = fprintf(writer->to, "%*s%s = {", writer->indent, "", head);
  for (size_t i = 0; i < list.count; i++) {
    struct c_writer own = {0};
    const char *number = number_text(&own, list.scalar, list.values[i]);
    if (i && column + (int)strlen(number) + 3 > LINE)
      column = fprintf(writer->to, "\n%*s", writer->indent + 3, "") - 1;
    column +=
        fprintf(writer->to, "%s%s%s", i ? " " : "", number, i + 1 < list.count ? "," : "};\n");
    lw_arena_free(&own.arena);
  }
}

/* An argument's array, and how it is filled. */
struct host_array {
  const struct lw_repro_argument *argument;
  const char *type;
  struct numbers list;
  size_t count;     /* of all copies */
  const char *each; /* its formula, if that is shorter than its list */
  bool is_zero;
};

static struct host_array array_of(struct c_writer *writer, size_t index) {
  const struct lw_repro_program *program = writer->program;
  const struct lw_repro_argument *argument = &program->arguments[index];
  struct host_array array = {
      argument, lw_host_type(program, index),
      .list = {host_scalar(program, index), argument->data, argument->count}};
  array.count =
      argument->count * (argument->passing == LW_PASS_BUFFER ? LW_MAX(program->copies, 1) : 1);
  if (array.count * lw_bytes(array.list.scalar) > MOST_STACK_BYTES)
    array.type = TEXT("static %s", array.type);
  size_t listed = argument->count;
  while (listed && !argument->data[listed - 1])
    listed--;
  array.each = listed > SHORT_LIST ? formula(writer, array.list) : NULL;
  array.is_zero = !listed;
  return array;
}

/* Arrays that need no list share a declaration with the others of their type. */
static void declare_arrays(struct c_writer *writer, const struct host_array *arrays, size_t count) {
  bool *done = lw_arena_alloc(&writer->arena, count, sizeof *done);
  for (size_t first = 0; first < count; first++) {
    const struct host_array *array = &arrays[first];
    const char *text = NULL;
    if (!array->each && !array->is_zero)
      write_list(writer, TEXT("%s %s[%zu]", array->type, array->argument->name, array->count),
                 array->list);
    bool starts = (array->each || array->is_zero) && !done[first];
    for (size_t i = first; starts && i < count; i++) {
      if (done[i] || !(arrays[i].each || arrays[i].is_zero) ||
          strcmp(arrays[i].type, array->type) != 0)
        continue;
      const char *one = TEXT("%s[%zu]%s", arrays[i].argument->name, arrays[i].count,
                             arrays[i].is_zero ? " = {0}" : "");
      if (text && strlen(text) + strlen(one) > LINE - 5)
        break;
      text = text ? TEXT("%s, %s", text, one) : TEXT("%s %s", array->type, one);
      done[i] = true;
    }
    if (text)
      line(writer, "%s;", text);
  }
}

/* Arrays of one length are filled in one loop. */
static void fill_arrays(struct c_writer *writer, struct host_array *arrays, size_t count) {
  for (size_t first = 0; first < count; first++) {
    size_t length = arrays[first].list.count, filled = 0;
    const char *body = "";
    for (size_t i = first; i < count && (filled || arrays[first].each); i++) {
      if (!arrays[i].each || arrays[i].list.count != length)
        continue;
      body = TEXT("%s    %s[i] = %s;\n", body, arrays[i].argument->name, arrays[i].each);
      arrays[i].each = NULL;
      filled++;
    }
    if (filled)
      fprintf(writer->to,
              filled > 1 ? "  for (int i = 0; i < %zu; i++) {\n%s  }\n"
                         : "  for (int i = 0; i < %zu; i++) %s",
              length, filled > 1 ? body : body + strspn(body, " "));
    const char *name = arrays[first].argument->name;
    if (arrays[first].count > length)
      line(writer, "for (int i = %zu; i < %zu; i++) %s[i] = %s[i - %zu];", length,
           arrays[first].count, name, name, length);
  }
}

void lw_write_c_data(FILE *to, const struct lw_repro_program *program) {
  struct c_writer writer = {to, program, .indent = 2};
  struct host_array *arrays =
      lw_arena_alloc(&writer.arena, program->argument_count, sizeof *arrays);
  size_t count = 0;
  for (size_t i = 0; i < program->argument_count; i++)
    if (program->arguments[i].data)
      arrays[count++] = array_of(&writer, i);
  declare_arrays(&writer, arrays, count);
  fill_arrays(&writer, arrays, count);
  lw_arena_free(&writer.arena);
}

const char *lw_check_message(enum lw_check_role role) {
  if (role == LW_CHECK_SUBGROUPS)
    return "NOT APPLICABLE: this device forms other subgroups, as it may";
  return role == LW_CHECK_CHOICES ? "UNDECIDED: the device made another choice, as it may"
                                  : "The device gave the same wrong answer as in the report.";
}

/* The scalar in which a check's values are written. */
static enum lw_scalar check_scalar(const struct c_writer *writer,
                                   const struct lw_repro_check *check) {
  if (check->role == LW_CHECK_NEAR)
    return check->scalar;
  if (check->scalar == writer->program->arguments[check->argument].scalar)
    return host_scalar(writer->program, check->argument);
  return lw_is(check->scalar, LW_FLOATS) ? lw_integer_like(check->scalar, LW_UNSIGNED)
                                         : check->scalar;
}

/* A linked kernel's own name for a scalar, if it has one. */
static const char *spelling_of(const struct lw_repro_program *program, enum lw_scalar scalar) {
  for (size_t i = 0; i < program->argument_count; i++)
    if (host_scalar(program, i) == scalar)
      return lw_host_type(program, i);
  return type_name(scalar);
}

/* Element `i` of a list as an expression. Unless it has a formula, this declares it first. */
static const char *element_of(struct c_writer *writer, const char *name, struct numbers list) {
  const char *each = formula(writer, list);
  if (each)
    return each;
  write_list(
      writer,
      TEXT("static const %s %s[%zu]", spelling_of(writer->program, list.scalar), name, list.count),
      list);
  return TEXT("%s[i]", name);
}

/* How a loop over `i` reaches the elements that a check holds. */
struct view {
  const char *array;
  const char *index;
  const char *value;
};

static struct view view_of(struct c_writer *writer, const struct lw_repro_check *check) {
  const struct lw_repro_argument *argument = &writer->program->arguments[check->argument];
  struct view view = {argument->name, check->at[0] ? TEXT("i + %zu", check->at[0]) : "i", NULL};
  if (check->at[check->count - 1] - check->at[0] >= check->count) {
    uint64_t *at = lw_arena_alloc(&writer->arena, check->count, sizeof *at);
    for (size_t i = 0; i < check->count; i++)
      at[i] = check->at[i];
    view.index =
        element_of(writer, TEXT("%s_at", check->name), (struct numbers){LW_I32, at, check->count});
  }
  if (check->scalar != argument->scalar ||
      check_scalar(writer, check) != host_scalar(writer->program, check->argument))
    view.array = TEXT("((%s *)%s)", type_name(check_scalar(writer, check)), argument->name);
  view.value = TEXT("%s[%s]", view.array, view.index);
  if (writer->program->copies > 1)
    view.value =
        TEXT("%s[copy * %zu + (%s)]", view.array,
             argument->count * lw_bytes(argument->scalar) / lw_bytes(check->scalar), view.index);
  return view;
}

/* What a message puts before an index. A stored kernel has one buffer for all of its variables. */
static const char *label_of(struct c_writer *writer, const struct lw_repro_check *check,
                            struct view view) {
  const struct lw_repro_program *program = writer->program;
  return program->rewritten || program->users ? program->arguments[check->argument].name
                                              : TEXT("%s: %s", check->name, view.array);
}

/* The conversion that prints such values, and the cast that it needs. */
static const char *conversion(struct numbers list, const char **cast) {
  bool large = false;
  for (size_t i = 0; i < list.count; i++)
    large |= list.values[i] >= SMALL / 4;
  *cast = "";
  if (lw_is(list.scalar, LW_FLOATS))
    return list.scalar == LW_F32 ? "%.9g" : "%.17g";
  if (lw_bits(list.scalar) < 64)
    return lw_is(list.scalar, LW_SIGNED) ? "%d" : large ? "%#x" : "%u";
  *cast = list.scalar == LW_I64 ? "(long long)" : "(unsigned long long)";
  return list.scalar == LW_I64 ? "%lld" : "%#llx";
}

static void write_expected(struct c_writer *writer, const struct lw_repro_check *check) {
  const struct lw_repro_program *program = writer->program;
  struct numbers list = {check_scalar(writer, check), check->expected, check->count};
  struct view view = view_of(writer, check);
  const char *each = element_of(writer, TEXT("%s_expected", check->name), list);
  const char *cast, *format = conversion(list, &cast);
  bool whole = check->scalar == program->arguments[check->argument].scalar;
  const char *name = label_of(writer, check, view);
  if (program->linked && whole && !strchr(each, ' ') && *each != 'i') {
    line(writer, "for (int i = 0; i < %zu; i++)", check->count);
    line(writer, "  if (%s != %s) wrong++, printf(\"%s[%%d] is %s, not %s\\n\", %s, %s%s, %s%s);",
         view.value, each, name, format, format, view.index, cast, view.value,
         lw_is(list.scalar, LW_FLOATS) ? "(double)" : cast, each);
    return;
  }
  line(writer, "for (int i = 0; i < %zu; i++) {", check->count);
  line(writer, "  %s got = %s, want = %s;",
       whole ? lw_host_type(program, check->argument) : type_name(list.scalar), view.value, each);
  line(writer,
       "  if (got != want) wrong++, printf(\"%s[%%d] is %s, not %s\\n\", %s, %sgot, %swant);", name,
       format, format, view.index, cast, cast);
  line(writer, "}");
}

static void write_near(struct c_writer *writer, const struct lw_repro_check *check) {
  struct view view = view_of(writer, check);
  const char *each = element_of(writer, TEXT("%s_expected", check->name),
                                (struct numbers){check->scalar, check->expected, check->count});
  const char *tolerance = element_of(writer, TEXT("%s_tolerance", check->name),
                                     (struct numbers){LW_F64, check->tolerances, check->count});
  line(writer, "for (int i = 0; i < %zu; i++) {", check->count);
  line(writer, "  double got = %s, want = %s, tolerance = %s;", view.value, each, tolerance);
  line(writer, "  if (got != want && !(isnan(want) ? isnan(got) : fabs(got - want) <= tolerance))");
  line(writer,
       "    wrong++, printf(\"%s[%%d] is %%.17g, not within %%.3g of %%.17g\\n\", %s, got, "
       "tolerance, want);",
       label_of(writer, check, view), view.index);
  line(writer, "}");
}

/* The condition that element `i` is not the one listed. */
static const char *differs(struct c_writer *writer, const struct lw_repro_check *check,
                           struct view view) {
  struct numbers list = {check_scalar(writer, check), compared_values(check), check->count};
  const char *each = element_of(writer, TEXT("%s_seen", check->name), list);
  if (lw_is(list.scalar, LW_UNSIGNED) && strchr(each, 'i') && !strchr(each, '['))
    return TEXT(strchr(each, ' ') ? "%s != (%s)(%s)" : "%s != (%s)%s", view.value,
                type_name(list.scalar), each);
  return TEXT(strchr(each, '?') ? "%s != (%s)" : "%s != %s", view.value, each);
}

static void write_premise(struct c_writer *writer, const struct lw_repro_check *check) {
  const char *condition = differs(writer, check, view_of(writer, check));
  line(writer, "for (int i = 0; i < %zu; i++)", check->count);
  line(writer, "  if (%s) return puts(\"%s\"), 77;", condition, lw_check_message(check->role));
}

static void write_ranges(struct c_writer *writer, const struct lw_repro_check *check,
                         struct view view) {
  enum lw_scalar scalar = lw_integer_like(check->scalar, LW_UNSIGNED);
  const char *body = "";
  for (size_t k = 0; k < check->range_count; k++) {
    const char *least = element_of(writer, TEXT("%s_least%zu", check->name, k),
                                   (struct numbers){scalar, check->ranges[k].least, check->count});
    const char *most = element_of(writer, TEXT("%s_most%zu", check->name, k),
                                  (struct numbers){scalar, check->ranges[k].most, check->count});
    body = TEXT("%s%*s  least = %s, most = %s, right |= got >= least && got <= most;\n", body,
                writer->indent, "", least, most);
  }
  line(writer, "for (int i = 0; i < %zu; i++) { // the bits that are known to be right",
       check->count);
  line(writer, "  %s got = %s, least, most, right = 0;", type_name(scalar), view.value);
  fputs(body, writer->to);
  line(writer, "  unknown += !right;");
  line(writer, "}");
}

static void write_recorded(struct c_writer *writer, const struct lw_repro_check *check) {
  line(writer, "// Several answers are right, so this fails only on the wrong one that was seen.");
  struct view view = view_of(writer, check);
  const char *condition = differs(writer, check, view);
  const char *changed = writer->program->users ? TEXT("%s_changed", check->name) : "changed";
  line(writer, "int %s = 0;", changed);
  line(writer, "for (int i = 0; i < %zu; i++) %s += %s;", check->count, changed, condition);
  line(writer, "if (!%s) wrong++, puts(\"%s\");", changed, lw_check_message(check->role));
  if (lw_may_be_unknown(writer->program) && check->range_count)
    write_ranges(writer, check, view);
  else if (lw_may_be_unknown(writer->program))
    line(writer, "unknown++;");
}

/* Copies a check's elements to an array of their own, unless they are one. */
static const char *gathered(struct c_writer *writer, const struct lw_repro_check *check,
                            struct view view) {
  const struct lw_repro_argument *argument = &writer->program->arguments[check->argument];
  if (check->count == argument->count && check->scalar == argument->scalar &&
      writer->program->copies <= 1)
    return argument->name;
  line(writer, "%s %s_got[%zu];", type_name(check->scalar), check->name, check->count);
  line(writer, "for (int i = 0; i < %zu; i++) %s_got[i] = %s;", check->count, check->name,
       view.value);
  return TEXT("%s_got", check->name);
}

static void write_order(struct c_writer *writer, const struct lw_repro_check *check) {
  const struct lw_repro_atomics *atomics = &writer->program->atomics;
  struct view view = view_of(writer, check);
  const char *type = type_name(check->scalar), *seen = gathered(writer, check, view);
  size_t count = check->count;
  const struct {
    const char *name;
    const uint64_t *values;
  } lists[] = {
      {"first", atomics->first}, {"operand", atomics->x}, {"comparand", atomics->compared}};
  line(writer,
       "// The atomics may run in any order. In each, a value is replaced no more often than it");
  line(writer, "// is there: at the start, or left by another atomic.");
  for (size_t i = 0; i < LW_COUNT(lists) && lists[i].values; i++)
    write_list(writer, TEXT("static const %s %s[%zu]", type, lists[i].name, count),
               (struct numbers){check->scalar, lists[i].values, count});
  write_list(writer, TEXT("static const int cell[%zu]", count),
             (struct numbers){LW_I32, atomics->cell, count});
  line(writer, "for (int i = 0; i < %zu; i++) {", count);
  line(writer, "  int replaced = 0, there = %s[i] == first[i];", seen);
  line(writer, "  for (int j = 0; j < %zu; j++) {", count);
  line(writer, "    %s old = %s[j], x = operand[j]%s, next = %s;", type, seen,
       atomics->compared ? ", compared = comparand[j]" : "", atomics->update);
  line(writer,
       "    if (cell[j] == cell[i] && next != old) replaced += old == %s[i], there += next == "
       "%s[i];",
       seen, seen);
  line(writer, "  }");
  line(writer,
       "  if (!there || replaced > there) wrong++, printf(\"%s[%%d] fits no order of the "
       "atomics\\n\", %s);",
       label_of(writer, check, view), view.index);
  line(writer, "}");
}

/* A device may give the size of a group that is smaller than the required width as its width. */
static void write_mapping(struct c_writer *writer, const struct lw_repro_check *checks) {
  const struct lw_repro_program *program = writer->program;
  unsigned lanes = program->shape[0] * program->shape[1] * program->shape[2];
  const char *rows[LW_REPORT_ROWS];
  for (size_t row = 0; row < LW_REPORT_ROWS; row++)
    rows[row] = gathered(writer, &checks[row], view_of(writer, &checks[row]));
  const char *subgroup = rows[LW_REPORT_SUBGROUP], *lane = rows[LW_REPORT_LANE];
  const char *width = rows[LW_REPORT_WIDTH];
  const char *first = checks->count > lanes ? TEXT("i / %u * %u", lanes, lanes) : "0";
  line(writer, "for (int i = 0; i < %zu; i++) {", checks->count);
  line(writer, "  unsigned subgroup = %s[i], lane = %s[i], width = %s[i];", subgroup, lane, width);
  line(writer, "  unsigned before = 0, same = 0%s;",
       program->must_be_even ? ", size = 0, after = 0" : "");
  line(writer, "  for (int j = %s; j < %s%u; j++) {", first,
       *first == '0' ? "" : TEXT("%s + ", first), lanes);
  line(writer, "    before += %s[j] + 1 == subgroup;", subgroup);
  line(writer, "    same += %s[j] == subgroup && %s[j] == lane;", subgroup, lane);
  if (program->must_be_even)
    line(writer, "    size += %s[j] == subgroup, after += %s[j] > subgroup;", subgroup, subgroup);
  line(writer, "  }");
  const char *required = lanes < program->width
                             ? TEXT(" || (width != %u && width != %u)", program->width, lanes)
                         : program->width ? TEXT(" || width != %u", program->width)
                                          : "";
  line(writer, "  const char *fault = NULL;");
  if (program->must_be_even)
    line(writer, "  if (lane >= size || (after && size < width)) fault = \"its subgroup is short "
                 "but not the last, or has a gap\";");
  line(writer, "  if (subgroup > 0 && !before) fault = \"the subgroup before is empty\";");
  line(writer,
       "  if (lane >= width || same > 1) fault = \"that lane is out of range, or not its own\";");
  line(writer, "  if (width != %s[%s]%s) fault = \"that is not the kernel's width\";", width, first,
       required);
  line(writer, "  if (fault) wrong++, printf(\"%%d is lane %%u of subgroup %%u, of width %%u: "
               "%%s\\n\", i, lane, subgroup, width, fault);");
  line(writer, "}");
}

static void write_each_check(struct c_writer *writer) {
  static void (*const writers[])(struct c_writer *, const struct lw_repro_check *) = {
      [LW_CHECK_SUBGROUPS] = write_premise, [LW_CHECK_CHOICES] = write_premise,
      [LW_CHECK_EXPECTED] = write_expected, [LW_CHECK_NEAR] = write_near,
      [LW_CHECK_RECORDED] = write_recorded, [LW_CHECK_ORDER] = write_order,
      [LW_CHECK_MAPPING] = write_mapping};
  const struct lw_repro_program *program = writer->program;
  for (size_t i = 0; i < program->check_count; i++) {
    const struct lw_repro_check *check = &program->checks[i];
    if (check->role == LW_CHECK_CHOICES && i && check[-1].role > LW_CHECK_CHOICES)
      line(writer, "if (wrong) return puts(\"FAIL\"), 1;");
    writers[check->role](writer, check);
    i += check->role == LW_CHECK_MAPPING ? LW_REPORT_ROWS - 1 : 0;
  }
}

void lw_write_c_checks(FILE *to, const struct lw_repro_program *program) {
  struct c_writer whole = {to, program, .indent = 2}, *writer = &whole;
  if (program->check_count)
    line(writer, "int wrong = 0%s;", lw_may_be_unknown(program) ? ", unknown = 0" : "");
  bool loops = program->check_count && program->copies > 1;
  if (loops)
    line(writer, "for (int copy = 0; copy < %u && !wrong; copy++) {", program->copies);
  writer->indent += 2 * loops;
  write_each_check(writer);
  writer->indent -= 2 * loops;
  if (loops)
    line(writer, "}");
  if (lw_may_be_unknown(program))
    line(writer, "if (unknown && !wrong) return puts(\"" LW_UNKNOWN_ANSWER "\"), 77;");
  if (program->check_count && program->doubt)
    line(writer, "if (wrong) return puts(\"FAIL\"), 1;");
  if (program->doubt)
    line(writer, "return puts(%s), 77;",
         lw_c_string(&writer->arena, TEXT("UNDECIDED: %s", program->doubt)));
  else if (program->check_count)
    line(writer, "return puts(wrong ? \"FAIL\" : \"PASS\"), wrong > 0;");
  else
    line(writer, "puts(\"PASS\");");
  lw_arena_free(&writer->arena);
}
