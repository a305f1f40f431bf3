/* The openmp stack, which has no device yet. */
#include "devices/stack.h"

static enum lw_presence probe(struct lw_device *devices, size_t *count, struct lw_error *error) {
  (void)devices;
  *count = 0;
  lw_fail(error, 0, "this build cannot drive it");
  return LW_STACK_MISSING;
}

const struct lw_stack lw_openmp_stack = {
    .name = "openmp", .dialect = &lw_dialects[LW_OPENMP], .probe = probe};
