/* Runs cases on a device and judges them: the one path that fuzz, run, reduce and replay all take.
 */
#ifndef LW_ATTEMPT_H
#define LW_ATTEMPT_H

#include "devices/worker/worker.h"
#include "oracle/judge.h"

/* Writes the records of `trials` trials to `in`. It gives the same ones every time. */
typedef void lw_filler(const void *context, const struct lw_layout *layout, void *in,
                       size_t trials);

struct lw_attempt {
  const struct lw_case *c;
  size_t trials;   /* lowered if the worker or the device takes fewer at once */
  lw_filler *fill; /* NULL gives every trial the case's own inputs */
  const void *context;
  const char *source;  /* if not NULL, a stored module to run in place of what would be emitted */
  const char *needs;   /* of that module; may be NULL */
  unsigned entry;      /* the N of its kernel kN */
  const char *options; /* if not NULL, all its build options */
  bool unconfirmed;    /* a fault while it is under way is believed without a second run */
  bool alone;          /* it gets a module of its own, since the compiler is likely to fail on it */
  bool judges_rest;    /* a wrong result is not the end of judging it; see oracle/rest.h */
  /* If not NULL, points to a list of the compile errors that have been confirmed, which starts as
   * NULL. A later error that differs only in the names of built-ins needs no confirming. The caller
   * frees the list. */
  char **compile_errors;

  /* Results. Release them with lw_attempt_free(). */
  struct lw_outcome outcome; /* if lw_ran(), the verdict says how */
  struct lw_verdict verdict;
  bool rest_is_legal;      /* with `judges_rest`, if the verdict is illegal */
  bool suspected;          /* it crashed or hung at first, whatever came of that */
  char *log;               /* the driver's words, the signal, or why it was skipped; else NULL */
  struct lw_case *failing; /* a copy with the failing (or first) inputs, if anything is amiss */
  char *module; /* the source of the module in which it failed, if that held other kernels too */
  char *module_needs;
  unsigned module_entry;
  void *out; /* if it was judged: that trial's record of `out` */
};

/* Compiles the cases in as few modules as their options allow, and runs and judges each. A refusal,
 * crash or hang is pinned to a kernel that shows it alone, in a fresh process; the rest still run.
 * False if the device failed with no kernel to blame, or if lw_worker_expired(); the attempts that
 * were finished by then keep their results. */
bool lw_attempt_all(struct lw_worker *worker, struct lw_attempt *attempts, size_t count,
                    struct lw_error *error);

/* Runs as many of the first cases as can share a module, up to one whose launch faults, and gives
 * their number. That is 0 where lw_attempt_all() would be false. The device must accept them all.
 */
size_t lw_attempt_until_fault(struct lw_worker *worker, struct lw_attempt *attempts, size_t count,
                              struct lw_error *error);

/* Whether its results were right, and it was refused only because its image is invalid. */
bool lw_has_only_flaw(const struct lw_attempt *attempt);

/* Whether the case keeps the rules of the device's dialect on its own inputs, at the width that it
 * will have there as far as that is known. */
bool lw_is_defined_on(const struct lw_device *device, const struct lw_case *c,
                      struct lw_problem *problem);

/* Whether the device builds and runs a kernel that does next to nothing, with the worker's options.
 */
bool lw_device_is_healthy(struct lw_worker *worker, struct lw_error *error);

/* Releases the results and resets them, so that the attempt can be made again. */
void lw_attempt_free(struct lw_attempt *attempt);

#endif
