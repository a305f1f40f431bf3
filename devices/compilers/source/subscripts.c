/* clang writes `tile[y][x]` as one instruction for each subscript, and uses each result first in
 * the same expression:
 *
 *   %arrayidx = getelementptr [8 x [32 x float]], ptr @tile, i64 0, i64 %y
 *   %arrayidx2 = getelementptr [32 x float], ptr %arrayidx, i64 0, i64 %x
 *   %0 = load float, ptr %arrayidx2, align 4, !dbg !7
 */
#include "devices/compilers/source/subscripts.h"

#include "base/base.h"

#include <stdlib.h>
#include <string.h>

#define SUBSCRIPT "\n  %arrayidx"
#define ELEMENT " = getelementptr "
#define INDEX ", i64 0, i64 "
#define PLACE ", !dbg "

enum { FARTHEST_USE = 1 << 16 }; /* in bytes */

struct subscript {
  const char *index;
  unsigned long length;
  const char *access; /* the line */
};

static const char *find_in_line(const char *from, const char *text) {
  return memmem(from, strchrnul(from, '\n') - from, text, strlen(text));
}

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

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

/* The line that loads or stores the element which this line points to, or a part of it; or NULL. */
static const char *find_access(const char *line, const char *ir_end) {
  for (const char *use; (use = first_use(line, ir_end));) {
    line = (const char *)memrchr(line, '\n', use - line) + 1;
    if (starts_with(use, ", align ") || find_in_line(line, " @llvm.mem"))
      return line;
    bool takes_part = starts_with(use, ", i64 0, ") || starts_with(use, ", i32 0, ");
    if (!(takes_part && find_in_line(line, ELEMENT)) && !starts_with(use, " to "))
      break;
    if (find_in_line(line, " = ptrtoint "))
      break;
  }
  return NULL;
}

/* An array of no or one element may stand for one of any length. */
static struct subscript read_subscript(const char *line, const char *ir_end) {
  struct subscript subscript = {0};
  const char *type = find_in_line(line, ELEMENT);
  if (!type)
    return subscript;
  type += strlen(ELEMENT);
  type += strspn(type, "abcdefghijklmnopqrstuvwxyz "); /* flags, such as inbounds */
  for (const char *at = type; (at = find_in_line(at, INDEX));)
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

static int by_access(const void *left, const void *right) {
  const struct subscript *a = left, *b = right;
  return a->access != b->access ? (a->access > b->access) - (a->access < b->access)
                                : (a->index > b->index) - (a->index < b->index);
}

static void write_check(const struct subscript *subscript, FILE *to) {
  fprintf(to, "\n  call void @lw_check_subscript(i64 %.*s, i64 %lu)",
          (int)strcspn(subscript->index, ",\n"), subscript->index, subscript->length);
  const char *place = find_in_line(subscript->access, PLACE);
  if (place)
    fprintf(to, ",%.*s", (int)strcspn(place + 1, ",\n"), place + 1);
}

char *lw_check_subscripts(const char *ir) {
  const char *ir_end = strchr(ir, '\0');
  struct subscript *all = NULL;
  size_t count = 0;
  for (const char *at = ir; (at = memmem(at, ir_end - at, SUBSCRIPT, strlen(SUBSCRIPT)));) {
    struct subscript subscript = read_subscript(++at, ir_end);
    if (subscript.access)
      LW_APPEND(all, count, subscript);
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
  fclose(to);
  free(all);
  return text;
}
