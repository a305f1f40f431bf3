/* The names of types. */
#include "sim/type.h"

#include <strings.h>

const char *lw_scalar_name(enum lw_scalar scalar) {
  static const char *const names[] = {"bool", "i8",  "i16", "i32", "i64", "u8",  "u16",
                                      "u32",  "u64", "f16", "f32", "f64", "mask"};
  return names[scalar];
}

struct lw_word lw_type_name(struct lw_type type) {
  struct lw_word name;
  if (type.length == 1)
    snprintf(name.text, sizeof name.text, "%s", lw_scalar_name(type.scalar));
  else
    snprintf(name.text, sizeof name.text, "%sx%u", lw_scalar_name(type.scalar), type.length);
  return name;
}

bool lw_find_type(const char *name, struct lw_type *type) {
  static const unsigned lengths[] = {1, 2, 3, 4, 8, 16};
  for (size_t i = 0; i < LW_COUNT(lengths); i++) {
    for (enum lw_scalar scalar = 0; scalar < LW_SCALARS; scalar++) {
      struct lw_type candidate = {scalar, lengths[i]};
      bool exists = candidate.length == 1 || lw_is(scalar, LW_NUMBERS);
      if (exists && strcasecmp(name, lw_type_name(candidate).text) == 0) {
        *type = candidate;
        return true;
      }
    }
  }
  return false;
}
