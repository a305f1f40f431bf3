/* clang writes `tile[y][x]` as one instruction for each subscript, and uses each result first in
 * the same expression:
 *
 *   %arrayidx = getelementptr [8 x [32 x float]], ptr @tile, i64 0, i64 %y
 *   %arrayidx2 = getelementptr [32 x float], ptr %arrayidx, i64 0, i64 %x
 *   %0 = load float, ptr %arrayidx2, align 4, !dbg !7
 *
 * Constant subscripts of a shared or global variable become one constant, in which clang 14 has
 * `tile[0][32]` as `tile[1][0]`. Only the branch of its sanitiser still tells them apart:
 *
 *   br i1 false, label %cont, label %trap, !nosanitize !2
 */
#include "devices/compilers/source/subscripts.h"

#include "base/base.h"
#include "base/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define SUBSCRIPT "\n  %arrayidx"
#define ELEMENT " = getelementptr "
#define INDEX ", i64 0, i64 "
#define PLACE ", !dbg "
#define CONSTANT " getelementptr "
#define BRANCH "  br i1 "

enum { FARTHEST_USE = 1 << 16 }; /* in bytes */

struct subscript {
  const char *index; /* NULL if it is folded into a constant, and out of range */
  unsigned long length;
  const char *access; /* the line */
};

/* The end of the first use of what a line defines, within its function; or NULL. */
static const char *first_use(const char *line, const char *ir_end) {
  const char *name = line + strspn(line, " "), *at = strchrnul(name, '\n');
  size_t length = strcspn(name, " \n");
  const char *end = at + LW_MIN(ir_end - at, FARTHEST_USE);
  while ((at = memmem(at, end - at, name, length))) {
    at += length;
    if (*at == ',' || *at == ' ' || *at == ')')
      return memmem(line, at - line, "\n}\n", strlen("\n}\n")) ? NULL : at;
  }
  return NULL;
}

/* A copy of no bytes may be given the end of an array, so one of unknown size does not count. */
static bool copies_bytes(const char *line) {
  const char *size = lw_find_in_line(line, " @llvm.mem") ? lw_find_in_line(line, ", i1 ") : NULL;
  return size && strtoull(memrchr(line, ' ', size - line), NULL, 10) > 0;
}

/* Whether the operand that ends at `use` is an atomic's cell. Those of OpenCL C are calls. Those of
 * CUDA are inlined by now, and begin by storing their parameter. */
static bool is_atomics_cell(const char *line, const char *use) {
  static const char pattern[] =
      "@_Z+([0-9])atom?(ic)_@(add|sub|xchg|inc|dec|cmpxchg|min|max|and|or|xor|load|store|exchange|"
      "fetch_+([a-z])|compare_exchange_@(weak|strong))?(_explicit)P*";
  if (lw_starts_with(line, "  store "))
    return lw_find_in_line(use, " %lw_cell.addr");
  const char *callee = lw_find_in_line(line, " call ") ? memchr(line, '@', use - line) : NULL;
  if (!callee || memchr(callee, ',', use - callee))
    return false;
  char *name = lw_format("%.*s", (int)strcspn(callee, "("), callee);
  bool is = fnmatch(pattern, name, FNM_EXTMATCH) == 0;
  free(name);
  return is;
}

/* The line that loads or stores the element which this line points to, or a part of it; or NULL. */
static const char *find_access(const char *line, const char *ir_end) {
  for (const char *use; (use = first_use(line, ir_end));) {
    line = (const char *)memrchr(line, '\n', use - line) + 1;
    if (lw_starts_with(use, ", align ") || copies_bytes(line) || is_atomics_cell(line, use))
      return line;
    bool takes_part = lw_starts_with(use, ", i64 0, ") || lw_starts_with(use, ", i32 0, ");
    if (!(takes_part && lw_find_in_line(line, ELEMENT)) && !lw_starts_with(use, " to "))
      break;
    if (lw_find_in_line(line, " = ptrtoint "))
      break;
  }
  return NULL;
}

/* An array of no or one element may stand for one of any length. */
static struct subscript read_subscript(const char *line, const char *ir_end) {
  struct subscript subscript = {0};
  const char *type = lw_find_in_line(line, ELEMENT);
  if (!type)
    return subscript;
  type += strlen(ELEMENT);
  type += strspn(type, "abcdefghijklmnopqrstuvwxyz "); /* flags, such as inbounds */
  for (const char *at = type; (at = lw_find_in_line(at, INDEX));)
    subscript.index = at += strlen(INDEX);
  if (*type != '[' || !subscript.index ||
      subscript.index[strcspn(subscript.index, ")\n")] == ')') /* it is within a constant */
    return subscript;
  subscript.length = strtoul(type + 1, NULL, 10);
  if (subscript.length > 1 &&
      (*subscript.index == '%' || strtoul(subscript.index, NULL, 10) >= subscript.length))
    subscript.access = find_access(line, ir_end);
  return subscript;
}

static bool is_sanitisers_branch(const char *line) {
  return lw_starts_with(line, BRANCH) && lw_find_in_line(line, ", label %trap") &&
         lw_find_in_line(line, "!nosanitize");
}

/* The end of the first operand that is a constant address within a variable; or NULL. */
static const char *constant_address(const char *line) {
  bool found = false;
  int depth = 0;
  for (const char *at = line + 1; *at && *at != '\n'; at++) {
    found |= at[-1] != '=' && lw_starts_with(at, CONSTANT);
    depth += (*at == '(') - (*at == ')');
    if (found && depth == 0 && *at == ',')
      return at;
  }
  return NULL;
}

/* The access through the constant that has failed this check; NULL if it only gives a pointer, or
 * is no constant. Later subscripts of the same expression are evaluated first. */
static const char *find_folded_access(const char *check, const char *ir_end) {
  const char *end = check + LW_MIN(ir_end - check, FARTHEST_USE);
  for (const char *line = check; line < end; line = lw_line_after(line)) {
    const char *rest = constant_address(line), *element = lw_find_in_line(line, ELEMENT);
    if (rest && element)
      return lw_starts_with(rest, INDEX) ? find_access(line, ir_end) : NULL;
    if (rest)
      return lw_starts_with(rest, ", align ") || copies_bytes(line) || is_atomics_cell(line, rest)
                 ? line
                 : NULL;
    if (element || lw_starts_with(line, "  store ") || *line == '}' ||
        (lw_starts_with(line, "  br ") && !is_sanitisers_branch(line)))
      break;
  }
  return NULL;
}

/* From version 16 the sanitiser lets a struct's last field have any length, but the constant then
 * keeps that subscript: `getelementptr ([2 x i32], ptr getelementptr (...), i64 0, i64 2)`. */
static bool overruns_last_field(const char *line) {
  static const char subscript[] = ")" INDEX;
  const char *rest = lw_starts_with(line, "  ") ? constant_address(line) : NULL;
  if (!rest || !lw_starts_with(rest, ", align "))
    return false;
  const char *type = lw_find_in_line(lw_find_in_line(line, CONSTANT), "(");
  const char *index = (const char *)memrchr(line, ' ', rest - line) + 1;
  if (!type || type[1] != '[' || index - type < (ptrdiff_t)strlen(subscript) ||
      !lw_starts_with(index - strlen(subscript), subscript))
    return false;
  unsigned long length = strtoul(type + 2, NULL, 10);
  return length > 1 && strtoul(index, NULL, 10) >= length;
}

/* What is left of a trap is unreachable, so it never gets into the PTX. */
static char *without_traps(const char *ir) {
  char *text;
  FILE *to = lw_open_text(&text, NULL);
  for (const char *line = ir; *line; line = lw_line_after(line)) {
    const char *label = is_sanitisers_branch(line) ? lw_find_in_line(line, " label ") : NULL;
    if (label)
      fprintf(to, "  br%.*s\n", (int)strcspn(label, ","), label);
    else
      fwrite(line, 1, lw_line_after(line) - line, to);
  }
  fclose(to);
  return text;
}

static int by_access(const void *left, const void *right) {
  const struct subscript *a = left, *b = right;
  if (a->access != b->access)
    return (a->access > b->access) - (a->access < b->access);
  return a->index && b->index ? (a->index > b->index) - (a->index < b->index)
                              : !a->index - !b->index;
}

static void write_check(const struct subscript *subscript, FILE *to) {
  if (!subscript->index)
    fputs("\n  call void @lw_stray_subscript()", to);
  else
    fprintf(to, "\n  call void @lw_check_subscript(i64 %.*s, i64 %lu)",
            (int)strcspn(subscript->index, ",\n"), subscript->index, subscript->length);
  const char *place = lw_find_in_line(subscript->access, PLACE);
  if (place)
    fprintf(to, ",%.*s", (int)strcspn(place + 1, ",\n"), place + 1);
}

char *lw_check_subscripts(const char *ir, bool keeps_traps) {
  const char *ir_end = strchr(ir, '\0');
  struct subscript *all = NULL;
  size_t count = 0;
  for (const char *at = ir; (at = memmem(at, ir_end - at, SUBSCRIPT, strlen(SUBSCRIPT)));) {
    struct subscript subscript = read_subscript(++at, ir_end);
    if (subscript.access)
      LW_APPEND(all, count, subscript);
  }
  for (const char *line = ir; !keeps_traps && *line; line = lw_line_after(line)) {
    bool fails = lw_starts_with(line, BRANCH "false,") && is_sanitisers_branch(line);
    const char *access = fails                       ? find_folded_access(line, ir_end)
                         : overruns_last_field(line) ? line
                                                     : NULL;
    if (access)
      LW_APPEND(all, count, (struct subscript){.access = access});
  }
  if (count)
    qsort(all, count, sizeof *all, by_access);
  char *text;
  FILE *to = lw_open_text(&text, NULL);
  for (size_t i = 0; i < count; i++) {
    const char *end = strchrnul(all[i].access, '\n');
    fwrite(ir, 1, end - ir, to);
    write_check(&all[i], to);
    ir = end;
  }
  fprintf(to, "%s\ndeclare void @lw_check_subscript(i64, i64)\n", ir);
  fputs("declare void @lw_stray_subscript()\n", to);
  fclose(to);
  free(all);
  if (keeps_traps)
    return text;
  char *checked = without_traps(text);
  free(text);
  return checked;
}
