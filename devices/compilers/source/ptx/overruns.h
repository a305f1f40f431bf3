/* NVRTC and nvcc fold a constant index into a variable's place in the frame, so their PTX does not
 * show that the access has left its variable. LLVM's bounds checks run before that. */
#ifndef LW_PTX_OVERRUNS_H
#define LW_PTX_OVERRUNS_H

#include <stdbool.h>

/* A copy of unoptimised PTX with such checks, for the caller to free. A check that is known to fail
 * becomes a call of the built-in lw_overrun. The others go, since the executor makes them itself
 * and can name the variable. */
char *lw_mark_overruns(const char *ptx);

/* Whether that copy shows the check that lw_nvidia.h is sure to fail. NVIDIA does not document the
 * option for the checks, so a version may ignore it. */
bool lw_has_bounds_checks(const char *marked);

#endif
