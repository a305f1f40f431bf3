/* A handle on a device that outlasts the processes which drive it. */
#include "devices/worker/worker.h"

#include "devices/compilers/source/signature.h"
#include "devices/worker/gpu_lock.h"
#include "devices/worker/remote/machine.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
  PAGE = 4096,
  MEMORY_GROWTH = 192 << 20, /* beyond what a process held after its first module */
  SCRATCH_BYTES = 32 << 20,
  TURN_SECONDS = 2, /* on a GPU that takes one process at a time, while others wait for it */
  SLOW_SECONDS = 1, /* a request that is given up after this long casts doubt on the device */
};

/* The crashes and hangs of all workers on GPUs. */
static atomic_uint gpu_faults;
static atomic_bool stopped_at_hang;

struct lw_worker {
  struct lw_device device;
  struct lw_worker_settings settings;
  double deadline;
  char *log;
  void *inputs; /* kept between launches, since fresh pages cost more than filling them */
  size_t input_bytes;
  struct lw_gpu_lock lock;
  unsigned lock_depth;
  bool doubtful;
  bool may_have_hung;
  struct lw_waits waits;
  unsigned boot; /* of the machine on which it was last asked */

  struct lw_process *process; /* or NULL */
  bool needs_copy;            /* of that process, which is only kept to be forked */
  bool has_started;           /* a process before */
  double started;
  unsigned faults_at_start; /* `gpu_faults` when it started */
  size_t bytes;             /* for buffers */
  uint64_t warm_memory;     /* 0 until it has had a module */
  char *module;             /* the options, needs and source of the one that it holds, or NULL */
  size_t spirv_bytes;
};

struct lw_worker *lw_worker_new(const struct lw_device *device,
                                const struct lw_worker_settings *settings) {
  struct lw_worker worker = {.device = *device, .settings = *settings, .deadline = INFINITY};
  lw_worker_set_timeout(&worker, settings->timeout);
  return lw_duplicate(&worker, 1, sizeof worker);
}

static void end_process(struct lw_worker *worker);

void lw_worker_free(struct lw_worker *worker) {
  if (!worker)
    return;
  end_process(worker);
  free(worker->log);
  free(worker->inputs);
  free(worker);
}

const struct lw_device *lw_worker_device(const struct lw_worker *worker) { return &worker->device; }

const struct lw_worker_settings *lw_worker_settings(const struct lw_worker *worker) {
  return &worker->settings;
}

void lw_worker_set_deadline(struct lw_worker *worker, double deadline) {
  worker->deadline = deadline;
}

double lw_worker_deadline(const struct lw_worker *worker) { return worker->deadline; }

bool lw_worker_expired(const struct lw_worker *worker) {
  return lw_stopping() || lw_now() >= worker->deadline;
}

void lw_worker_set_timeout(struct lw_worker *worker, double timeout) {
  worker->settings.timeout = timeout > 0 ? timeout : LW_DEFAULT_TIMEOUT;
}

void lw_worker_set_build_options(struct lw_worker *worker, const char *options) {
  worker->settings.build_options = options;
}

void lw_worker_set_one_module(struct lw_worker *worker, bool one_module) {
  worker->settings.one_module = one_module;
}

static void forget_module(struct lw_worker *worker) {
  free(worker->module);
  worker->module = NULL;
}

/* Nothing nests within a shared lock, so an inner call never asks for more than is held. */
static bool lock_gpu(struct lw_worker *worker, bool exclusive) {
  if (!worker->lock_depth) {
    worker->lock = (struct lw_gpu_lock){&worker->device, .exclusive = exclusive};
    if (!lw_gpu_lock(&worker->lock, worker->deadline))
      return false;
  }
  worker->lock_depth++;
  return true;
}

bool lw_worker_reserve_gpu(struct lw_worker *worker) { return lock_gpu(worker, true); }

void lw_worker_release_gpu(struct lw_worker *worker) {
  if (--worker->lock_depth == 0)
    lw_gpu_unlock(&worker->lock);
}

/* The reservation waits for the launches that are under way, so their faults are counted too. */
bool lw_worker_faulted_alone(struct lw_worker *worker) {
  if (!worker->device.gpu)
    return true;
  if (!lw_worker_reserve_gpu(worker))
    return false;
  bool alone = gpu_faults == worker->faults_at_start + 1;
  lw_worker_release_gpu(worker);
  return alone;
}

bool lw_worker_doubts_device(const struct lw_worker *worker) { return worker->doubtful; }

bool lw_worker_may_have_hung(const struct lw_worker *worker) { return worker->may_have_hung; }

struct lw_waits lw_worker_waits(const struct lw_worker *worker) {
  return worker->waits;
}

unsigned lw_worker_boot(const struct lw_worker *worker) { return worker->boot; }

static void end_process(struct lw_worker *worker) {
  forget_module(worker);
  lw_process_end(worker->process);
  if (worker->process && worker->device.single_process)
    lw_worker_release_gpu(worker);
  worker->process = NULL;
  worker->needs_copy = false;
  worker->warm_memory = 0;
}

void lw_worker_restart(struct lw_worker *worker) {
  forget_module(worker);
  worker->needs_copy = worker->process && lw_process_end_copy(worker->process);
  if (!worker->needs_copy)
    end_process(worker);
}

char *lw_worker_options(const struct lw_worker *worker, const struct lw_case *c) {
  char *own = lw_build_options(&worker->device, c);
  const char *added = worker->settings.build_options;
  if (!added || !*added)
    return own;
  char *all = lw_format("%s%s%s", own, *own ? " " : "", added);
  free(own);
  return all;
}

const char *lw_worker_log(const struct lw_worker *worker) { return worker->log ? worker->log : ""; }

static void set_log(struct lw_worker *worker, char *log) {
  free(worker->log);
  worker->log = log;
}

static enum lw_status ask(struct lw_worker *worker, struct lw_request request, double limit) {
  struct lw_reply reply;
  request.device = worker->device;
  double slow = lw_now() + SLOW_SECONDS + lw_stacks[worker->device.stack]->compiler->seconds;
  enum lw_status status =
      lw_process_ask(worker->process, &request, limit, worker->deadline, &reply);
  worker->boot = worker->process->boot;
  if (status != LW_OK)
    set_log(worker, *reply.error.text ? lw_format("%s", reply.error.text)
                                      : lw_process_log(worker->process));
  else if (request.kind == LW_REQUEST_LAUNCH && lw_runner_of(&worker->device)->flaw)
    set_log(worker, lw_format("%s", reply.error.text));
  if (status == LW_OK && request.kind >= LW_REQUEST_LAUNCH)
    worker->doubtful = false;
  if (status == LW_STOPPED ? lw_now() > slow : status >= LW_CRASHED)
    worker->doubtful = true;
  if (worker->device.gpu && (status >= LW_CRASHED && status <= LW_WATCHDOG))
    gpu_faults++;
  if (status >= LW_CRASHED)
    lw_worker_restart(worker);
  return status;
}

static enum lw_status open_process(struct lw_worker *worker, size_t bytes) {
  struct lw_error error;
  if (worker->device.single_process && !lw_worker_reserve_gpu(worker))
    return LW_STOPPED;
  worker->bytes = bytes;
  worker->started = lw_now();
  /* The spare pages let `out` start on one. */
  worker->process = lw_process_start(worker->settings.program, (bytes / PAGE + 2) * PAGE, &error);
  if (!worker->process) {
    if (worker->device.single_process)
      lw_worker_release_gpu(worker);
    set_log(worker, lw_format("%s", error.text));
    return LW_BROKEN;
  }
  return ask(worker, (struct lw_request){.kind = LW_REQUEST_OPEN}, LW_START_TIMEOUT);
}

/* Most workers need only one process. From the second on, each is a forked copy of one that has
 * launched nothing, if the driver allows that. */
static enum lw_status start(struct lw_worker *worker, size_t bytes) {
  worker->faults_at_start = gpu_faults;
  enum lw_status status = worker->process ? LW_OK : open_process(worker, bytes);
  if (status == LW_OK && worker->has_started && worker->process->methods->end_copy)
    status = ask(worker, (struct lw_request){.kind = LW_REQUEST_COPY}, LW_START_TIMEOUT);
  if (status != LW_OK)
    end_process(worker);
  worker->needs_copy = false;
  worker->has_started = true;
  return status == LW_CRASHED || status == LW_HUNG ? LW_BROKEN : status;
}

/* Whether a process that starts now will be sound when the GPU is reserved, unless `gpu_faults`
 * grows. A remote machine may go down without that. */
static bool may_start_early(const struct lw_worker *worker) {
  return worker->device.gpu && !worker->device.single_process && !lw_is_remote() &&
         !worker->process && !worker->lock_depth && !lw_worker_expired(worker);
}

/* A start that fails here is tried again by the next compile, with the GPU reserved. */
bool lw_worker_start_and_reserve(struct lw_worker *worker) {
  double began = lw_now();
  bool early = may_start_early(worker) && start(worker, LW_WORKER_BYTES) == LW_OK;
  worker->waits.restarting += lw_now() - began;
  if (!lw_worker_reserve_gpu(worker))
    return false;
  if (early && gpu_faults != worker->faults_at_start)
    lw_worker_restart(worker);
  return true;
}

static bool has_grown(struct lw_worker *worker) {
  struct lw_footprint footprint = lw_process_footprint(worker->process);
  if (!worker->warm_memory)
    worker->warm_memory = footprint.memory;
  size_t cache = lw_stacks[worker->device.stack]->compiler->cache_bytes;
  return footprint.memory > worker->warm_memory + MEMORY_GROWTH + cache ||
         footprint.scratch > SCRATCH_BYTES + cache;
}

static bool has_had_its_turn(const struct lw_worker *worker) {
  return worker->device.single_process && worker->lock_depth == 1 &&
         lw_now() > worker->started + TURN_SECONDS && lw_gpu_is_wanted(&worker->lock);
}

/* Each compiler has a request of its own, so that a crash or a hang falls on the right one. */
static struct lw_outcome compile(struct lw_worker *worker, const struct lw_compiler *compiler,
                                 unsigned depth, double limit) {
  struct lw_outcome outcome;
  if (compiler->first && (outcome = compile(worker, compiler->first, depth + 1, limit)).status)
    return outcome;
  if (!compiler->first && worker->spirv_bytes)
    return (struct lw_outcome){.stage = LW_STAGE_COMPILE};
  struct lw_request request = {.kind = LW_REQUEST_COMPILE, .depth = depth};
  return (struct lw_outcome){LW_STAGE_COMPILE, ask(worker, request, limit), compiler->name};
}

static struct lw_outcome build(struct lw_worker *worker, size_t text_bytes, double limit) {
  const struct lw_compiler *compiler = lw_compiler_of(&worker->device);
  limit += compiler->seconds;
  enum lw_status status = ask(worker,
                              (struct lw_request){.kind = LW_REQUEST_SOURCE,
                                                  .spirv_bytes = worker->spirv_bytes,
                                                  .sent = {{0, text_bytes}}},
                              limit);
  if (status != LW_OK)
    return (struct lw_outcome){LW_STAGE_LOAD, .status = status}; /* the driver has died meanwhile */
  struct lw_outcome outcome = compile(worker, compiler, 0, limit);
  if (outcome.status != LW_OK && !compiler->compile)
    return (struct lw_outcome){LW_STAGE_LOAD, .status = outcome.status}; /* no front end ran */
  if (outcome.status != LW_OK)
    return outcome;
  status = ask(worker, (struct lw_request){.kind = LW_REQUEST_LOAD}, limit);
  return (struct lw_outcome){LW_STAGE_LOAD, .status = status};
}

static size_t length_of(struct lw_source source) {
  return source.spirv_bytes ? source.spirv_bytes : strlen(source.text);
}

static bool holds(const struct lw_worker *worker, struct lw_source source) {
  if (!worker->module)
    return false;
  struct lw_source held = lw_worker_source(worker);
  return strcmp(held.options, source.options) == 0 && strcmp(held.needs, source.needs) == 0 &&
         length_of(held) == length_of(source) &&
         memcmp(held.text, source.text, length_of(held)) == 0;
}

struct lw_outcome lw_worker_compile(struct lw_worker *worker, struct lw_source source, size_t bytes,
                                    double limit) {
  if (lw_worker_expired(worker))
    return (struct lw_outcome){LW_STAGE_START, .status = LW_STOPPED};
  size_t text_bytes = strlen(source.options) + strlen(source.needs) + length_of(source) + 3;
  bytes = LW_MAX(LW_MAX(bytes, (size_t)LW_WORKER_BYTES), text_bytes);
  double began = lw_now();
  if (worker->process && (bytes > worker->bytes || has_grown(worker) || has_had_its_turn(worker)))
    end_process(worker);
  if (holds(worker, source))
    return (struct lw_outcome){.stage = LW_STAGE_LOAD};
  if (lw_runner_of(&worker->device)->one_module || worker->settings.one_module)
    lw_worker_restart(worker);
  enum lw_status status = worker->process && !worker->needs_copy ? LW_OK : start(worker, bytes);
  worker->waits.restarting += lw_now() - began;
  if (status != LW_OK)
    return (struct lw_outcome){LW_STAGE_START, .status = status};
  forget_module(worker);
  worker->module = lw_alloc(text_bytes, 1);
  worker->spirv_bytes = source.spirv_bytes;
  memcpy(stpcpy(stpcpy(worker->module, source.options) + 1, source.needs) + 1, source.text,
         length_of(source));
  memcpy(lw_process_memory(worker->process), worker->module, text_bytes);
  began = lw_now();
  struct lw_outcome outcome = build(worker, text_bytes, limit);
  worker->waits.compiling += lw_now() - began;
  if (outcome.status != LW_OK)
    forget_module(worker);
  return outcome;
}

enum lw_status lw_worker_describe(struct lw_worker *worker, struct lw_driver_signature *signature,
                                  double limit) {
  memcpy(lw_process_memory(worker->process), signature, sizeof *signature);
  struct lw_span span = {0, sizeof *signature};
  struct lw_request request = {.kind = LW_REQUEST_DESCRIBE, .sent = {span}, span};
  enum lw_status status = ask(worker, request, limit);
  if (status == LW_OK)
    memcpy(signature, lw_process_memory(worker->process), sizeof *signature);
  return status;
}

struct lw_source lw_worker_source(const struct lw_worker *worker) {
  const char *needs = strchr(worker->module, 0) + 1;
  return (struct lw_source){strchr(needs, 0) + 1, needs, worker->module, worker->spirv_bytes};
}

void *lw_worker_inputs(struct lw_worker *worker, size_t bytes) {
  if (bytes > worker->input_bytes) {
    free(worker->inputs);
    worker->inputs = lw_alloc(worker->input_bytes = bytes, 1);
  }
  return worker->inputs;
}

void *lw_worker_shared_inputs(struct lw_worker *worker) {
  return lw_process_memory(worker->process);
}

static bool starts_as_poison(struct lw_kernel kernel) {
  for (lw_ref ref = 1; ref < kernel.c->variable_count; ref++)
    if (kernel.layout->memory[ref].count && kernel.layout->input[ref].count)
      return false;
  return true;
}

static void stop_if_hung(struct lw_worker *worker, enum lw_status status) {
  if (status == LW_HUNG || (status == LW_STOPPED && stopped_at_hang && worker->doubtful)) {
    worker->may_have_hung = true;
    stopped_at_hang = true;
    lw_stop();
  }
}

struct lw_outcome lw_worker_launch(struct lw_worker *worker, unsigned number,
                                   struct lw_kernel kernel, const void *in, size_t trials,
                                   double limit, const void **out) {
  const struct lw_case *c = kernel.c;
  size_t in_bytes = trials * kernel.layout->in_stride;
  struct lw_span results = {(in_bytes / PAGE + 1) * PAGE, trials * kernel.layout->out_stride};
  struct lw_request request = {.kind = LW_REQUEST_LAUNCH,
                               .launch = {.kernel = number,
                                          .shape = {c->shape[0], c->shape[1], c->shape[2]},
                                          .work_groups = trials * c->groups,
                                          .launches = c->launches,
                                          .width = c->width,
                                          .in_bytes = in_bytes,
                                          .out_bytes = results.bytes},
                               .sent = {{0, in_bytes}},
                               .returned = results};
  char *memory = lw_process_memory(worker->process);
  if (in != memory)
    memcpy(memory, in, in_bytes);
  if (starts_as_poison(kernel)) {
    request.launch.poison = LW_POISON;
  } else {
    lw_prepare_outputs(c, kernel.layout, in, memory + results.offset, trials);
    request.sent[1] = results;
  }
  *out = memory + results.offset;
  double began = lw_now();
  if (!lock_gpu(worker, false))
    return (struct lw_outcome){LW_STAGE_RUN, .status = LW_STOPPED};
  enum lw_status status = ask(worker, request, limit);
  if (worker->settings.stop_at_hang)
    stop_if_hung(worker, status);
  lw_worker_release_gpu(worker);
  worker->waits.launching += lw_now() - began;
  return (struct lw_outcome){LW_STAGE_RUN, .status = status};
}

static struct lw_span block_of(const struct lw_call *call) {
  return (struct lw_span){(lw_call_bytes(call->argument_count) / PAGE + 1) * PAGE,
                          call->block_bytes};
}

size_t lw_room_for_call(const struct lw_call *call) {
  return block_of(call).offset + call->block_bytes;
}

char *lw_worker_block(struct lw_worker *worker, const struct lw_call *call) {
  return (char *)lw_process_memory(worker->process) + block_of(call).offset;
}

struct lw_outcome lw_worker_call(struct lw_worker *worker, const struct lw_call *call,
                                 double limit) {
  enum lw_stage stage = call->dry ? LW_STAGE_LOAD : LW_STAGE_RUN;
  struct lw_request request = {.kind = LW_REQUEST_CALL,
                               .sent = {{0, lw_call_bytes(call->argument_count)}, block_of(call)},
                               .returned = block_of(call)};
  memcpy(lw_process_memory(worker->process), call, request.sent->bytes);
  if (!lock_gpu(worker, false))
    return (struct lw_outcome){stage, .status = LW_STOPPED};
  enum lw_status status = ask(worker, request, limit);
  lw_worker_release_gpu(worker);
  return (struct lw_outcome){stage, .status = status};
}
