/* What the writers of Amber scripts and piglit tests share. */
#include "reports/repro/script.h"

#include "sim/case/real.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The judge's own names, which would hide a buffer. */
static bool is_judges_word(const char *name) {
  char *word = lw_format(" %s ", name);
  bool is = strstr(" i k errors other_choices verdict size later value cell old x left there least "
                   "most unknown ",
                   word);
  free(word);
  return is;
}

bool lw_fits_script(const struct lw_repro_program *program, struct lw_error *error) {
  if (program->kind == LW_KIND_UNPORTABLE)
    return lw_fail(error, 0, "the specification allows this result, so no test may fail on it");
  if (program->copies > 1)
    return lw_fail(error, 0, "the fault shows only among %u copies of the launch", program->copies);
  if (program->doubt)
    return lw_fail(error, 0, "a pass would prove nothing: %s", program->doubt);
  bool judged = lw_check_roles(program) & ~LW_BIT(LW_CHECK_EXPECTED);
  for (size_t i = 0; judged && i < program->check_count; i++) {
    const struct lw_repro_check *check = &program->checks[i];
    if (check->role == LW_CHECK_ORDER && lw_bytes(check->scalar) < 4)
      return lw_fail(error, 0, "no test is written for the order of atomics on narrow types");
    if (check->role == LW_CHECK_NEAR && check->scalar != LW_F32 &&
        program->format != LW_FORMAT_OPENCL_C)
      return lw_fail(error, 0, "no test is written for doubles that have a tolerance");
    if (is_judges_word(check->name))
      return lw_fail(error, 0, "the code that judges the results needs the name '%s' for itself",
                     check->name);
  }
  return true;
}

/* The type as which all checks read the argument, or bytes if they differ in size. */
static enum lw_scalar unit_of(const struct lw_repro_program *program, size_t argument,
                              unsigned roles) {
  const struct lw_repro_argument *own = &program->arguments[argument];
  enum lw_scalar unit = own->scalar;
  bool seen = false;
  for (const struct lw_repro_check *check = program->checks;
       check < program->checks + program->check_count; check++) {
    if (check->argument != argument || !(roles & LW_BIT(check->role)))
      continue;
    if (seen && lw_bytes(check->scalar) != lw_bytes(unit))
      return LW_U8;
    unit = seen && check->scalar != unit ? lw_integer_like(unit, LW_UNSIGNED) : check->scalar;
    seen = true;
  }
  return own->count * lw_bytes(own->scalar) % lw_bytes(unit) ? LW_U8 : unit;
}

/* Puts element `index` of a list of that scalar into a list of the buffer's. */
static void put(const struct lw_script_buffer *buffer, uint64_t *list, enum lw_scalar scalar,
                size_t index, uint64_t bits) {
  size_t size = lw_bytes(scalar), unit = lw_bytes(buffer->scalar);
  for (size_t byte = index * size; byte < (index + 1) * size; byte++, bits >>= 8) {
    list[byte / unit] |= (bits & 0xff) << 8 * (byte % unit);
    buffer->checked[byte / unit] |= list == buffer->expected;
  }
}

/* Whether each is written exactly with few digits and no exponent. */
static bool are_ordinary(const struct lw_script_buffer *buffer) {
  bool ordinary = buffer->scalar == LW_F32 || buffer->scalar == LW_F64;
  for (size_t i = 0; ordinary && i < buffer->count; i++) {
    double value = lw_real(buffer->scalar, buffer->data[i]);
    ordinary = fabs(value) < 1e6 && value * 256 == floor(value * 256) &&
               buffer->data[i] != lw_top_bit(buffer->scalar);
  }
  return ordinary;
}

struct lw_script_buffer lw_script_buffer_of(struct lw_arena *arena,
                                            const struct lw_repro_program *program, size_t argument,
                                            unsigned roles) {
  const struct lw_repro_argument *own = &program->arguments[argument];
  enum lw_scalar unit = unit_of(program, argument, roles);
  size_t count = own->count * lw_bytes(own->scalar) / lw_bytes(unit);
  struct lw_script_buffer buffer = {unit,
                                    unit,
                                    count,
                                    lw_arena_alloc(arena, count, sizeof(uint64_t)),
                                    lw_arena_alloc(arena, count, sizeof(uint64_t)),
                                    .checked = lw_arena_alloc(arena, count, sizeof(bool))};
  for (size_t i = 0; own->data && i < own->count; i++)
    put(&buffer, buffer.data, own->scalar, i, own->data[i]);
  for (const struct lw_repro_check *check = program->checks;
       check < program->checks + program->check_count; check++)
    for (size_t i = 0;
         check->argument == argument && (roles & LW_BIT(check->role)) && i < check->count; i++)
      put(&buffer, buffer.expected, check->scalar, check->at[i], check->expected[i]);
  for (size_t i = 0; i < count; i++)
    buffer.checked_count += buffer.checked[i];
  if (lw_is(unit, LW_FLOATS) && (buffer.checked_count || !are_ordinary(&buffer)))
    buffer.scalar = lw_integer_like(unit, LW_UNSIGNED);
  return buffer;
}

bool lw_all_alike(const uint64_t *values, size_t count) {
  return count > 1 && memcmp(values, values + 1, (count - 1) * sizeof *values) == 0;
}

static int write_value(FILE *to, const struct lw_script_buffer *buffer, uint64_t bits) {
  if (lw_is(buffer->scalar, LW_FLOATS))
    return fprintf(to, " %.15g", lw_real(buffer->scalar, bits));
  if (lw_is(buffer->scalar, LW_SIGNED))
    return fprintf(to, " %" PRId64, lw_extend(buffer->scalar, bits));
  if (bits > UINT16_MAX || buffer->meant != buffer->scalar)
    return fprintf(to, " %#" PRIx64, bits);
  return fprintf(to, " %" PRIu64, bits);
}

void lw_write_values(FILE *to, const struct lw_script_buffer *buffer, const uint64_t *values,
                     size_t count, const char *line_break) {
  enum { COLUMNS = 88 };
  int column = 0;
  for (size_t i = 0; i < count; i++) {
    if (column > COLUMNS && line_break) {
      fputs(line_break, to);
      column = 0;
    }
    column += write_value(to, buffer, values[i]);
  }
}

void lw_write_harmless(FILE *to, const char *text) {
  for (const unsigned char *at = (const unsigned char *)(text ? text : ""); *at; at++)
    fputc(*at < 0x80 && (isalnum(*at) || strchr("_.,:;()-+='", *at)) ? *at : ' ', to);
}
