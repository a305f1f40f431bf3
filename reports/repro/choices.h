/* The other right answers to a mismatch's failing observation. */
#ifndef LW_REPRO_CHOICES_H
#define LW_REPRO_CHOICES_H

#include "reports/repro/case_program.h"

typedef void lw_choice_taker(void *context, unsigned row, size_t item,
                             const struct lw_choice *choice);

/* Simulates the case, and gives the choice of each lane or cell of that observation which is free
 * of the others' choices. Old values of atomics are not, nor are loads of one cell. */
void lw_find_choices(const struct lw_repro_case *subject, lw_choice_taker *take, void *context);

#endif
