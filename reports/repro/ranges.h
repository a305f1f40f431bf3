/* The answers that are known to be right, for an LW_CHECK_RECORDED. */
#ifndef LW_REPRO_RANGES_H
#define LW_REPRO_RANGES_H

#include "reports/repro/program.h"

/* Each of these adds values to those of one element. An element has room for only so many ranges,
 * so give the likeliest value first. */
void lw_allow_bits(struct lw_repro_check *check, size_t element, uint64_t least, uint64_t most,
                   struct lw_arena *arena);
/* The finite values between two bounds. */
void lw_allow_reals(struct lw_repro_check *check, size_t element, long double low, long double high,
                    struct lw_arena *arena);
void lw_allow_nans(struct lw_repro_check *check, size_t element, struct lw_arena *arena);

bool lw_allows(const struct lw_repro_check *check, size_t element, uint64_t bits);

#endif
