/* Runs changed copies of a failing case, to learn whether they still fail. */
#ifndef LW_REDUCE_EXPERIMENT_H
#define LW_REDUCE_EXPERIMENT_H

#include "fuzz/reduce/trace.h"

/* Where and how often experiments run. */
struct lw_bench {
  struct lw_worker *worker;
  size_t trials; /* copies of each set of inputs in a launch */
  unsigned runs; /* that must all pass; more than one for a fault that shows only now and then */

  unsigned compiles; /* the kernels that have been built so far */
  bool stopped;      /* the worker has failed, or its time has run out */
};

/* A bench that gives a fault as many chances as the mismatch's failure rate needs. */
struct lw_bench lw_bench_for(struct lw_worker *worker, const struct lw_mismatch *mismatch);

/* A reduced case's inputs suit only that case, so a changed one may pass on them by luck. */
enum lw_freshness {
  LW_OWN_INPUTS,
  LW_MIXED_INPUTS, /* then its own values, and 0 and 1, in other arrangements */
  LW_FRESH_INPUTS, /* then those, and then values of every size */
};

enum { LW_INPUT_SETS = 48 };

/* A copy of the case in which built-ins and accesses take the values of set `variant`, and other
 * lanes may enter a divergent `if`. The first half of the sets are mixed, and the rest are fresh.
 * NULL if it has no such input. */
struct lw_case *lw_with_other_inputs(const struct lw_case *own, size_t variant);

enum lw_experiment_result {
  LW_NO_RESULT, /* it is invalid, undefined or too much for the device, or was never run */
  LW_PASSES,
  LW_FAILS, /* with the same kind of failure */
  LW_FAILS_OTHERWISE,
};

struct lw_experiment {
  struct lw_case *c; /* which it owns; may be NULL, and need not be validated */
  enum lw_freshness inputs;

  enum lw_experiment_result result;
  bool needed_fresh;       /* it failed only on values that the case did not have */
  struct lw_case *failing; /* if it failed, a copy with those inputs */
  struct lw_symptom symptom;
};

/* How many kernels may share a module, if each is likely to fail in this way. */
size_t lw_most_in_module(const struct lw_worker *worker, const struct lw_symptom *like);

/* Runs the experiments that the device can take and that are defined on it. */
void lw_run_experiments(struct lw_bench *bench, const struct lw_failure *like,
                        struct lw_experiment *experiments, size_t count);

void lw_experiment_free(struct lw_experiment *experiment);

/* Replaces a failure with that of an experiment that failed. */
void lw_adopt(struct lw_failure *failure, const struct lw_device *device,
              const struct lw_experiment *experiment);

#endif
