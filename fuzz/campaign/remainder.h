/* A coverage kernel may be a campaign's only test of its forms. So if a second step seems to be
 * wrong, the kernel is run again without the first. */
#ifndef LW_REMAINDER_H
#define LW_REMAINDER_H

#include "devices/worker/attempt.h"

/* The attempt's case without the steps that are like the one blamed, and all that depend on them.
 * Its variables are unchanged, so it takes the same inputs. NULL if no step was blamed for a wrong
 * result, if the rest was right, or if nothing is left to test. */
struct lw_case *lw_remainder(const struct lw_attempt *attempt);

#endif
