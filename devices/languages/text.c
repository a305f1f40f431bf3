/* The strings that an emitter builds. */
#include "devices/languages/text.h"

#include <string.h>

enum { LINE = 256, DIGITS = 10 }; /* bytes of a short string, and of an unsigned number */

static const char *in_decimal(unsigned number, char room[static DIGITS + 1]) {
  char *first = room + DIGITS;
  *first = '\0';
  do
    *--first = (char)('0' + number % 10);
  while (number /= 10);
  return first;
}

/* Nearly all strings are short, and have no conversion but %s and %u. A GPU's campaign makes a
 * million a second, and printf takes several times as long over them. NULL for any other. */
static char *format_short(const char *format, va_list arguments) {
  char text[LINE], digits[DIGITS + 1];
  size_t length = 0;
  for (; *format && length < LINE; format++) {
    if (*format != '%' || *++format == '%') {
      text[length++] = *format;
      continue;
    }
    if (*format != 's' && *format != 'u')
      return NULL;
    const char *part = *format == 's' ? va_arg(arguments, const char *)
                                      : in_decimal(va_arg(arguments, unsigned), digits);
    while (*part && length < LINE)
      text[length++] = *part++;
  }
  if (length == LINE)
    return NULL;
  text[length++] = '\0';
  return lw_duplicate(text, length, 1);
}

const char *lw_vstring(struct lw_arena *strings, const char *format, va_list arguments) {
  va_list copy;
  va_copy(copy, arguments);
  char *text = format_short(format, copy);
  va_end(copy);
  return lw_arena_keep(strings, text ? text : lw_vformat(format, arguments));
}

const char *lw_string(struct lw_arena *strings, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *text = lw_vstring(strings, format, arguments);
  va_end(arguments);
  return text;
}

const char *lw_expand(struct lw_arena *strings, const char *start, const char *end,
                      lw_placeholder *replace, void *context) {
  const char *text = "";
  for (const char *mark, *after; (mark = memchr(start, '$', end - start)); start = after) {
    after = mark + 2;
    const char *part = replace(context, mark, &after);
    if (!part)
      return NULL;
    text = lw_string(strings, "%s%.*s%s", text, (int)(mark - start), start, part);
  }
  return lw_string(strings, "%s%.*s", text, (int)(end - start), start);
}

static const char *numbered_part(void *parts, const char *mark, const char **after) {
  (void)after;
  return ((const char **)parts)[mark[1] - '0'];
}

const char *lw_fill(struct lw_arena *strings, const char *template, const char **parts) {
  return lw_expand(strings, template, strchr(template, '\0'), numbered_part, parts);
}
