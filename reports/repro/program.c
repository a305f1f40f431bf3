/* One launch of one kernel, and how to tell whether it went wrong. */
#include "reports/repro/program.h"

#include <stdlib.h>

unsigned lw_check_roles(const struct lw_repro_program *program) {
  unsigned roles = 0;
  for (size_t i = 0; i < program->check_count; i++)
    roles |= LW_BIT(program->checks[i].role);
  return roles;
}

bool lw_may_be_unknown(const struct lw_repro_program *program) {
  unsigned roles = lw_check_roles(program);
  return roles & LW_BIT(LW_CHECK_RECORDED) && !(roles & LW_BIT(LW_CHECK_ORDER));
}

void lw_repro_program_free(struct lw_repro_program *program) {
  free(program->arguments);
  free(program->checks);
  free(program->other_checks);
  lw_arena_free(&program->arena);
  *program = (struct lw_repro_program){0};
}
