/* A driver in a process of its own. The process only compiles and launches, so a driver that
 * crashes, hangs or scribbles over memory can harm neither the judge nor the database. */
#ifndef LW_WORKER_H
#define LW_WORKER_H

#include "devices/stack.h"

struct lw_worker_settings {
  const char *program;       /* the lanewise executable, to start in its worker role */
  const char *build_options; /* added to each case's own, apart by spaces; may be NULL */
  double timeout;            /* seconds for one kernel to compile, or to run */
};

/* One thread's handle on a device. Its process starts when first needed, and again after a fault.
 */
struct lw_worker;

struct lw_worker *lw_worker_new(const struct lw_device *device,
                                const struct lw_worker_settings *settings);
void lw_worker_free(struct lw_worker *worker);
const struct lw_device *lw_worker_device(const struct lw_worker *worker);

#endif
