/* Builds and launches kernels on one OpenCL device. */
#include "devices/runners/opencl/driver.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct session {
  cl_icd_dispatch api;
  cl_device_id device;
  char *claims;
  cl_context context;
  cl_command_queue queue;
  cl_program program;
  const char *launch_folder;
  char *good_options;   /* the last that a build was seen to take, or NULL */
  cl_mem_flags placing; /* a CPU works in the host's buffers, and any other device in copies */
};

static void close_session(void *opened) {
  struct session *session = opened;
  if (session->program)
    session->api.clReleaseProgram(session->program);
  if (session->queue)
    session->api.clReleaseCommandQueue(session->queue);
  if (session->context)
    session->api.clReleaseContext(session->context);
  free(session->claims);
  free(session->good_options);
  free(session);
}

static bool select_device(struct session *session, const struct lw_opening *opening,
                          struct lw_error *error) {
  cl_device_id ids[LW_MAX_DEVICES];
  size_t count;
  if (!lw_opencl_start(opening->folder, &session->api, ids, &count, error))
    return false;
  session->device = opening->index < count ? ids[opening->index] : NULL;
  return session->device || lw_fail(error, 0, "the OpenCL device is not there");
}

static bool start(struct session *session, struct lw_error *error) {
  const cl_icd_dispatch *api = &session->api;
  cl_device_id id = session->device;
  cl_bool compiles = CL_TRUE;
  cl_device_type type = 0;
  api->clGetDeviceInfo(id, CL_DEVICE_COMPILER_AVAILABLE, sizeof compiles, &compiles, NULL);
  api->clGetDeviceInfo(id, CL_DEVICE_TYPE, sizeof type, &type, NULL);
  if (!compiles)
    return lw_fail(error, 0, "the OpenCL driver has no compiler");
  bool gpu = (type & CL_DEVICE_TYPE_GPU) && !(type & CL_DEVICE_TYPE_CPU);
  session->placing = gpu ? CL_MEM_COPY_HOST_PTR : CL_MEM_USE_HOST_PTR;
  session->claims = lw_opencl_claims(api, id);
  cl_int code;
  session->context = api->clCreateContext(NULL, 1, &id, NULL, NULL, &code);
  if (!lw_opencl_check("clCreateContext", code, error))
    return false;
  session->queue = api->clCreateCommandQueue(session->context, id, 0, &code);
  return lw_opencl_check("clCreateCommandQueue", code, error);
}

/* PoCL finishes compiling at the launch, and writes `broken.dot` to the current folder if that
 * fails. So it launches in our folder, unless the user has chosen its cache or has named its
 * library, which it links each kernel with, by a relative path. */
static const char *launch_folder(const struct session *session, const char *own) {
  const char *cache = getenv("POCL_CACHE_DIR");
  Dl_info library;
  bool may_move = lw_opencl_is_pocl(&session->api, session->device) && cache && *cache == '/' &&
                  strcmp(cache, own) == 0 && dladdr(*(void **)session->device, &library) &&
                  *library.dli_fname == '/';
  return may_move ? cache : NULL;
}

static void *open_session(struct lw_opening *opening, struct lw_error *error) {
  struct session *session = lw_alloc(1, sizeof *session);
  if (select_device(session, opening, error) && start(session, error)) {
    session->launch_folder = launch_folder(session, opening->folder);
    return session;
  }
  close_session(session);
  return NULL;
}

enum lw_status lw_opencl_failure(const char *call, cl_int code, enum lw_status status, FILE *log) {
  struct lw_error error;
  lw_opencl_check(call, code, &error);
  fprintf(log, "%s\n", error.text);
  switch (code) {
  case CL_DEVICE_NOT_AVAILABLE:
  case CL_COMPILER_NOT_AVAILABLE:
  case CL_MEM_OBJECT_ALLOCATION_FAILURE:
  case CL_OUT_OF_HOST_MEMORY:
  case CL_INVALID_BUILD_OPTIONS:
    return LW_BROKEN;
  default:
    return status;
  }
}

static cl_int build(struct session *session, const char *prelude, const char *source,
                    const char *options) {
  const cl_icd_dispatch *api = &session->api;
  if (session->program)
    api->clReleaseProgram(session->program);
  char *whole = lw_format("%s%s", prelude, source);
  cl_int code;
  session->program =
      api->clCreateProgramWithSource(session->context, 1, (const char *[]){whole}, NULL, &code);
  free(whole);
  if (!code)
    code = api->clBuildProgram(session->program, 1, &session->device, options, NULL, NULL);
  if (!code) {
    free(session->good_options);
    session->good_options = lw_format("%s", options);
  }
  return code;
}

bool lw_opencl_builds_at_all(void *opened, const char *options) {
  return !build(opened, "", "kernel void k0(global int *out) { *out = 0; }", options);
}

/* The compiler's log, for the caller to free. */
static char *build_log(const struct session *session) {
  const cl_icd_dispatch *api = &session->api;
  size_t size = 0;
  api->clGetProgramBuildInfo(session->program, session->device, CL_PROGRAM_BUILD_LOG, 0, NULL,
                             &size);
  char *text = lw_alloc(size + 1, 1);
  api->clGetProgramBuildInfo(session->program, session->device, CL_PROGRAM_BUILD_LOG, size, text,
                             NULL);
  return text;
}

static enum lw_status load(void *opened, const struct lw_image *image, size_t count, FILE *log) {
  (void)count;
  struct session *session = opened;
  const char *source = image->bytes, *options = image->options;
  const char *unmet = lw_opencl_unmet(session->claims, image->needs);
  if (unmet) {
    fprintf(log, "the device does not claim %.*s\n", (int)strcspn(unmet, " "), unmet);
    return LW_UNSUPPORTED;
  }
  cl_int code = build(session, "", source, options);
  if (!code)
    return LW_OK;
  if (!session->program)
    return lw_opencl_failure("clCreateProgramWithSource", code, LW_BROKEN, log);
  char *words = build_log(session);
  bool too_big = lw_exceeds_limit(words) || code == CL_OUT_OF_RESOURCES;
  bool unlinked =
      strstr(words, "Cannot find symbol"); /* which PoCL says before it looks at widths */
  fputs(words, log);
  free(words);
  enum lw_status status =
      lw_opencl_failure("clBuildProgram", code, too_big ? LW_UNSUPPORTED : LW_REFUSED, log);
  if (status != LW_REFUSED || unlinked)
    return status;
  /* Some drivers give a plain failure for an option that they do not know. */
  if (!(session->good_options && strcmp(options, session->good_options) == 0) &&
      !lw_opencl_builds_at_all(session, options))
    return LW_BROKEN;
  /* cl_intel_required_subgroup_size lets a kernel fail to build at a width that is listed. */
  if (strstr(source, "intel_reqd_sub_group_size") &&
      !build(session, "#define intel_reqd_sub_group_size(width)\n", source, options))
    return LW_UNSUPPORTED;
  return LW_REFUSED;
}

struct lw_opencl_program lw_opencl_program_of(void *opened) {
  const struct session *session = opened;
  return (struct lw_opencl_program){&session->api,  session->device,  session->context,
                                    session->queue, session->program, session->launch_folder};
}

bool lw_opencl_fits(const struct lw_opencl_program *program, cl_kernel kernel,
                    const unsigned shape[3], FILE *log) {
  const cl_icd_dispatch *api = program->api;
  size_t lanes = (size_t)shape[0] * shape[1] * shape[2];
  size_t most_lanes = lanes;
  cl_ulong bytes = 0;
  cl_ulong most_bytes = CL_ULONG_MAX;
  api->clGetKernelWorkGroupInfo(kernel, program->device, CL_KERNEL_WORK_GROUP_SIZE,
                                sizeof most_lanes, &most_lanes, NULL);
  api->clGetKernelWorkGroupInfo(kernel, program->device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes,
                                &bytes, NULL);
  api->clGetDeviceInfo(program->device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof most_bytes, &most_bytes,
                       NULL);
  if (lanes > most_lanes)
    fprintf(log, "the driver runs this kernel in groups of at most %zu lanes\n", most_lanes);
  if (bytes > most_bytes)
    fprintf(log, "the kernel needs %zu bytes of local memory, and the device has %zu\n",
            (size_t)bytes, (size_t)most_bytes);
  return lanes <= most_lanes && bytes <= most_bytes;
}

struct lw_opencl_range lw_opencl_range_of(const unsigned shape[3], const unsigned grid[3]) {
  struct lw_opencl_range range = {.dimensions = 1};
  for (unsigned axis = 0; axis < 3; axis++) {
    range.local[axis] = shape[axis];
    range.global[axis] = (size_t)shape[axis] * grid[axis];
    range.dimensions = range.global[axis] > 1 ? axis + 1 : range.dimensions;
  }
  return range;
}

static enum lw_status launch_and_wait(const struct lw_opencl_program *program, cl_kernel kernel,
                                      struct lw_opencl_range range, bool first, FILE *log) {
  const cl_icd_dispatch *api = program->api;
  cl_event event;
  cl_int code = api->clEnqueueNDRangeKernel(program->queue, kernel, range.dimensions, NULL,
                                            range.global, range.local, 0, NULL, &event);
  bool too_big = code == CL_INVALID_WORK_GROUP_SIZE || code == CL_INVALID_WORK_ITEM_SIZE ||
                 code == CL_INVALID_GLOBAL_WORK_SIZE || code == CL_OUT_OF_RESOURCES;
  if (code)
    return lw_opencl_failure("clEnqueueNDRangeKernel", code,
                             first && too_big ? LW_UNSUPPORTED : LW_CRASHED, log);
  /* A driver need tell of a launch that failed only by its event. */
  code = api->clWaitForEvents(1, &event);
  api->clReleaseEvent(event);
  return code ? lw_opencl_failure("awaiting the kernel", code, LW_CRASHED, log) : LW_OK;
}

enum lw_status lw_opencl_run(const struct lw_opencl_program *program, cl_kernel kernel,
                             struct lw_opencl_range range, bool first, FILE *log) {
  int home = program->launch_folder ? open(".", O_PATH | O_CLOEXEC) : -1;
  bool away = home >= 0 && chdir(program->launch_folder) == 0;
  enum lw_status status = launch_and_wait(program, kernel, range, first, log);
  if (away && fchdir(home) != 0) {
    fputs("cannot return to the current folder\n", log);
    status = LW_BROKEN;
  }
  if (home >= 0)
    close(home);
  return status;
}

enum lw_status lw_opencl_read(const struct lw_opencl_program *program, cl_mem buffer, void *to,
                              size_t bytes, FILE *log) {
  cl_int code = program->api->clEnqueueReadBuffer(program->queue, buffer, CL_TRUE, 0, bytes, to, 0,
                                                  NULL, NULL);
  return code ? lw_opencl_failure("reading the results", code, LW_CRASHED, log) : LW_OK;
}

static enum lw_status run(const struct lw_opencl_program *program, cl_kernel kernel, cl_mem in,
                          cl_mem out, const struct lw_launch *launch, FILE *log) {
  struct lw_opencl_range range =
      lw_opencl_range_of(launch->shape, (const unsigned[]){launch->work_groups, 1, 1});
  program->api->clSetKernelArg(kernel, 0, sizeof(cl_mem), &in);
  program->api->clSetKernelArg(kernel, 1, sizeof(cl_mem), &out);
  enum lw_status status = LW_OK;
  for (cl_uint number = 0; !status && number < launch->launches; number++) {
    program->api->clSetKernelArg(kernel, 2, sizeof number, &number);
    status = lw_opencl_run(program, kernel, range, number == 0, log);
  }
  /* Reading a buffer into its own host memory is allowed once nothing else uses it. */
  return status ? status : lw_opencl_read(program, out, launch->out, launch->out_bytes, log);
}

static enum lw_status run_on_buffers(const struct lw_opencl_program *program, cl_kernel kernel,
                                     cl_mem_flags flags, const struct lw_launch *launch,
                                     FILE *log) {
  const cl_icd_dispatch *api = program->api;
  cl_int code;
  cl_mem in =
      api->clCreateBuffer(program->context, flags, launch->in_bytes, (void *)launch->in, &code);
  if (code)
    return lw_opencl_failure("filling the buffers", code, LW_BROKEN, log);
  cl_mem out = api->clCreateBuffer(program->context, flags, launch->out_bytes, launch->out, &code);
  enum lw_status status = code ? lw_opencl_failure("filling the buffers", code, LW_BROKEN, log)
                               : run(program, kernel, in, out, launch, log);
  api->clReleaseMemObject(in);
  if (out)
    api->clReleaseMemObject(out);
  return status;
}

static enum lw_status launch_kernel(void *opened, const struct lw_launch *launch, FILE *log) {
  struct session *session = opened;
  char entry[16];
  snprintf(entry, sizeof entry, "k%u", launch->kernel);
  cl_int code;
  cl_kernel kernel = session->api.clCreateKernel(session->program, entry, &code);
  if (code)
    return lw_opencl_failure("clCreateKernel", code,
                             code == CL_OUT_OF_RESOURCES ? LW_UNSUPPORTED : LW_CRASHED, log);
  enum lw_status status = LW_UNSUPPORTED;
  const struct lw_opencl_program program = lw_opencl_program_of(session);
  if (lw_opencl_fits(&program, kernel, launch->shape, log))
    status = run_on_buffers(&program, kernel, CL_MEM_READ_WRITE | session->placing, launch, log);
  session->api.clReleaseKernel(kernel);
  return status;
}

const struct lw_launcher lw_opencl_launcher = {LW_BIT(LW_FORMAT_OPENCL_C), open_session, load,
                                               launch_kernel, close_session};
