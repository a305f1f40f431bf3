/* The judge reports a launch's first wrong step, which hides any other. This is about the rest. */
#ifndef LW_REST_H
#define LW_REST_H

#include "oracle/judge.h"

/* Flags each step that is like the one blamed, or depends on one that is. One more flag, for
 * the case's end, is false. The caller frees them. */
bool *lw_doubtful_steps(const struct lw_case *c, size_t blamed);

/* Whether every other step of the launch is right. False proves nothing, since a doubtful step may
 * have spoilt memory. */
bool lw_rest_is_legal(const struct lw_launched *launched, size_t blamed);

#endif
