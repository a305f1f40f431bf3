/* A list on standard output, wrapped beside its heading. */
#include "cli/paragraph.h"

#include <stdarg.h>

enum { HEADING_COLUMNS = 15, COLUMNS = 98 };

void lw_paragraph_add(struct lw_paragraph *paragraph, const char *format, ...) {
  char item[COLUMNS];
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(item, sizeof item, format, arguments);
  va_end(arguments);
  if (!paragraph->column)
    paragraph->column = printf("  %-*s", HEADING_COLUMNS, paragraph->heading);
  else if (paragraph->column + length + 2 < COLUMNS)
    paragraph->column += printf(",");
  else
    paragraph->column = printf(",\n  %*s", HEADING_COLUMNS, "") - 2;
  paragraph->column += printf(" %s", item);
}

void lw_paragraph_end(struct lw_paragraph *paragraph) {
  if (paragraph->column)
    putchar('\n');
}
