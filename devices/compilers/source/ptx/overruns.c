/* Each check has a block of its own that starts with `trap`. A trap of the source is inline
 * assembly, which starts with a comment. A check that may pass ends its block in two branches:
 *
 *   @%p1 bra $L__BB0_7;
 *   bra.uni $L__BB0_2;
 */
#include "devices/compilers/source/ptx/overruns.h"

#include "base/base.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define LABEL "$L__BB"
#define OVERRUN "\tcall.uni lw_overrun, ();\n"

struct trap_blocks {
  uint64_t *numbers;
  size_t count;
};

/* Skips empty lines and debug information. */
static const char *statement_from(const char *line) {
  while (*line == '\n' || lw_starts_with(line, "\t.loc\t") || lw_starts_with(line, "$L__tmp"))
    line = lw_line_after(line);
  return line;
}

/* The numbers of the function and of the block in the line's label, as one; 0 if it has none. */
static uint64_t block_named_in(const char *line) {
  char *rest = lw_find_in_line(line, LABEL);
  if (!rest)
    return 0;
  uint64_t function = strtoull(rest + strlen(LABEL), &rest, 10);
  return *rest == '_' ? (function + 1) << 32 | strtoull(rest + 1, NULL, 10) : 0;
}

/* The trap of the block that the line starts, or NULL. */
static const char *trap_of(const char *line) {
  const char *first = lw_starts_with(line, LABEL) ? statement_from(lw_line_after(line)) : "";
  return lw_starts_with(first, "\ttrap;") ? first : NULL;
}

static int by_number(const void *left, const void *right) {
  const uint64_t *a = left, *b = right;
  return (*a > *b) - (*a < *b);
}

static struct trap_blocks find_trap_blocks(const char *ptx) {
  struct trap_blocks blocks = {0};
  for (const char *line = ptx; *line; line = lw_line_after(line))
    if (trap_of(line))
      LW_APPEND(blocks.numbers, blocks.count, block_named_in(line));
  if (blocks.count)
    qsort(blocks.numbers, blocks.count, sizeof *blocks.numbers, by_number);
  return blocks;
}

static bool goes_to_trap(const struct trap_blocks *blocks, const char *line) {
  return blocks->count && bsearch(&(uint64_t){block_named_in(line)}, blocks->numbers, blocks->count,
                                  sizeof *blocks->numbers, by_number);
}

/* What to write of a line that has a guard. */
static const char *without_check(const struct trap_blocks *blocks, const char *line) {
  const char *next = statement_from(lw_line_after(line));
  if (!block_named_in(line) || !lw_starts_with(next, "\tbra.uni"))
    return line;
  if (goes_to_trap(blocks, line))
    return strchrnul(line, '\n');
  return goes_to_trap(blocks, next) ? line + strcspn(line, " \n") : line;
}

char *lw_mark_overruns(const char *ptx) {
  struct trap_blocks blocks = find_trap_blocks(ptx);
  char *text;
  FILE *to = lw_open_text(&text, NULL);
  const char *trap = NULL;
  for (const char *line = ptx; *line; line = lw_line_after(line)) {
    const char *kept = lw_starts_with(line, "\t@") ? without_check(&blocks, line) : line;
    if (line == trap)
      fputs(OVERRUN, to);
    else
      fwrite(kept, 1, lw_line_after(line) - kept, to);
    if (lw_starts_with(line, ".address_size"))
      fputs(".extern .func lw_overrun();\n", to);
    if (lw_starts_with(line, LABEL))
      trap = trap_of(line);
  }
  fclose(to);
  free(blocks.numbers);
  return text;
}

bool lw_has_bounds_checks(const char *marked) {
  const char *start = strstr(marked, " lw_overruns_on_purpose()\n{");
  const char *end = start ? strstr(start, "\n}") : NULL;
  return end && memmem(start, end - start, OVERRUN, strlen(OVERRUN));
}
