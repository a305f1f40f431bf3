/* A driver in a process of its own. The process only compiles and launches, so a driver that
 * crashes, hangs or scribbles over memory can harm neither the judge nor the database. */
#ifndef LW_WORKER_H
#define LW_WORKER_H

#include "base/stop.h"
#include "devices/worker/process.h"

enum {
  LW_DEFAULT_TIMEOUT = 20,
  LW_START_TIMEOUT = 60,      /* seconds for a driver to start */
  LW_WORKER_BYTES = 64 << 20, /* of shared memory, unless a single trial or a source needs more */
};

struct lw_worker_settings {
  const char *program;       /* the lanewise executable; NULL for the one that is running */
  const char *build_options; /* added to each case's own, apart by spaces; may be NULL */
  double timeout;            /* seconds for one kernel to compile, or to run; 0 for the default */
  bool stop_at_hang;         /* a launch that outlasts its limit stops the whole program */
  bool one_module;           /* each module gets a fresh process */
};

/* A handle on a device, for one thread at a time. Its process starts when first needed, and again
 * after a fault or once it has grown. The settings' strings must outlive it. */
struct lw_worker;

struct lw_worker *lw_worker_new(const struct lw_device *device,
                                const struct lw_worker_settings *settings);
void lw_worker_free(struct lw_worker *worker);
const struct lw_device *lw_worker_device(const struct lw_worker *worker);
const struct lw_worker_settings *lw_worker_settings(const struct lw_worker *worker);

/* Work still under way at this time, by lw_now(), is given up. At first it is INFINITY. */
void lw_worker_set_deadline(struct lw_worker *worker, double deadline);
double lw_worker_deadline(const struct lw_worker *worker);

/* Whether the deadline has passed or the program is stopping. */
bool lw_worker_expired(const struct lw_worker *worker);

void lw_worker_set_timeout(struct lw_worker *worker, double timeout);
void lw_worker_set_build_options(struct lw_worker *worker, const char *options);
void lw_worker_set_one_module(struct lw_worker *worker, bool one_module);

/* Ends the process, so that the next kernel has a fresh one. */
void lw_worker_restart(struct lw_worker *worker);

/* Keeps this program's other workers from launching anything on the GPU, until the matching call
 * to release it. Calls may nest. False, with nothing held, if the worker expires while it waits. */
bool lw_worker_reserve_gpu(struct lw_worker *worker);
void lw_worker_release_gpu(struct lw_worker *worker);

/* The same, for a worker that is about to launch. If it needs a new process, that starts first,
 * while the others can still work. It is replaced if a GPU faults in the meantime. */
bool lw_worker_start_and_reserve(struct lw_worker *worker);

/* Whether the crash or hang that just ended its process cannot be another worker's doing. A fault
 * may reset the whole GPU, as on amdgpu, and then innocent processes fail too. */
bool lw_worker_faulted_alone(struct lw_worker *worker);

/* Whether the device has failed, or kept this worker waiting, and has run nothing for it since. */
bool lw_worker_doubts_device(const struct lw_worker *worker);

/* With `stop_at_hang`: whether a launch of its own stopped the program, or was stuck by then. On a
 * GPU, the first launch to time out may only have been waiting behind the one that hangs. */
bool lw_worker_may_have_hung(const struct lw_worker *worker);

/* The seconds that it has waited for its processes so far. */
struct lw_waits {
  double compiling;
  double launching; /* with the wait for the GPU */
  double restarting;
};

struct lw_waits lw_worker_waits(const struct lw_worker *worker);

/* How often the remote machine had been seen to restart before the worker's last step. */
unsigned lw_worker_boot(const struct lw_worker *worker);

/* All the options that this worker builds a case with. The caller frees them. */
char *lw_worker_options(const struct lw_worker *worker, const struct lw_case *c);

/* The single steps from which devices/worker/attempt.h is built. Each may take `limit` seconds. */

/* A module, as lw_emit() gives it, and all its build options. */
struct lw_source {
  const char *text;
  const char *needs;
  const char *options;
  size_t spirv_bytes; /* if not 0, `text` is SPIR-V, and the first of the compilers is left out */
};

/* Replaces the module, unless it is the same. Its launches may have the larger of `bytes` and
 * LW_WORKER_BYTES. */
struct lw_outcome lw_worker_compile(struct lw_worker *worker, struct lw_source source, size_t bytes,
                                    double limit);

/* Asks a runner that can describe kernels about one of the module that the worker holds. */
enum lw_status lw_worker_describe(struct lw_worker *worker, struct lw_driver_signature *signature,
                                  double limit);

/* The module that it holds. */
struct lw_source lw_worker_source(const struct lw_worker *worker);

/* Room for a launch's inputs that the process cannot reach. It lasts until the next such call. */
void *lw_worker_inputs(struct lw_worker *worker, size_t bytes);

/* Room that the process can reach, which spares the copy. It holds a module's source until that is
 * compiled, and lasts until the worker's next call but lw_worker_launch(). */
void *lw_worker_shared_inputs(struct lw_worker *worker);

/* Runs entry `number` of the module on a copy of `in`. `*out` lasts until the worker's next call.
 */
struct lw_outcome lw_worker_launch(struct lw_worker *worker, unsigned number,
                                   struct lw_kernel kernel, const void *in, size_t trials,
                                   double limit, const void **out);

/* Room for the block of a call, which lasts until the worker's next step but that call. The module
 * must have been compiled for lw_room_for_call() bytes. */
char *lw_worker_block(struct lw_worker *worker, const struct lw_call *call);
size_t lw_room_for_call(const struct lw_call *call);

/* Runs a user's kernel of the module on that block, on a device whose runner can. */
struct lw_outcome lw_worker_call(struct lw_worker *worker, const struct lw_call *call,
                                 double limit);

/* What is known of the last step that failed. After a launch that ran, on a runner that can tell,
 * it is the kernel's flaw. */
const char *lw_worker_log(const struct lw_worker *worker);

#endif
