/* Finding one's way in a text of lines. */
#ifndef LW_BASE_TEXT_H
#define LW_BASE_TEXT_H

#include <stdbool.h>
#include <string.h>

static inline bool lw_starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

/* The start of the next line, or else the end of the text. */
static inline const char *lw_line_after(const char *line) {
  const char *end = strchrnul(line, '\n');
  return end + (*end == '\n');
}

static inline char *lw_find_in_line(const char *from, const char *text) {
  return memmem(from, strchrnul(from, '\n') - from, text, strlen(text));
}

#endif
