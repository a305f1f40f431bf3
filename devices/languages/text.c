/* The strings that an emitter builds. */
#include "devices/languages/text.h"

#include <string.h>

const char *lw_vstring(struct lw_arena *strings, const char *format, va_list arguments) {
  return lw_arena_keep(strings, lw_vformat(format, arguments));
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
