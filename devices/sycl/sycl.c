/* The sycl stack, which has no device yet. */
#include "devices/stack.h"

static enum lw_presence probe(struct lw_device *devices, size_t *count, struct lw_error *error) {
  (void)devices;
  *count = 0;
  lw_fail(error, 0, "this build cannot drive it");
  return LW_STACK_MISSING;
}

const struct lw_stack lw_sycl_stack = {
    .name = "sycl", .dialect = &lw_dialects[LW_SYCL], .probe = probe};
