/* Lets a worker fork PoCL, which takes over a second to read its library of built-ins.
 *
 * A forked child has only the thread that forked it, and PoCL runs commands on a thread of its own.
 * So that thread is made to fork, from within a native kernel. */
#include "devices/runners/opencl/driver.h"

#include <pthread.h>
#include <stdlib.h>

/* Held during the calls that hand the native kernel over, so that no child inherits a lock which
 * they take. It is recursive since PoCL's minimal device runs the kernel within those calls. */
static pthread_mutex_t handing_over = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static void CL_CALLBACK run_forker(void *argument) {
  const struct lw_forker *forker = argument;
  pthread_mutex_lock(&handing_over);
  forker->run(forker->context);
}

/* With more compute units, PoCL would have threads that no child has. */
static bool allows_forks(const struct lw_opencl_program *session) {
  const cl_icd_dispatch *api = session->api;
  cl_device_type *type = lw_opencl_query(api, session->device, CL_DEVICE_TYPE, NULL);
  cl_uint *units = lw_opencl_query(api, session->device, CL_DEVICE_MAX_COMPUTE_UNITS, NULL);
  bool allows =
      lw_opencl_is_pocl(api, session->device) && (*type & CL_DEVICE_TYPE_CPU) && *units == 1;
  free(units);
  free(type);
  return allows;
}

bool lw_opencl_start_forker(void *opened, struct lw_forker forker) {
  struct lw_opencl_program session = lw_opencl_program_of(opened);
  if (!allows_forks(&session) || !lw_opencl_builds_at_all(opened, ""))
    return false;
  pthread_mutex_lock(&handing_over);
  bool started =
      session.api->clEnqueueNativeKernel(session.queue, run_forker, &forker, sizeof forker, 0, NULL,
                                         NULL, 0, NULL, NULL) == CL_SUCCESS;
  session.api->clFlush(session.queue);
  pthread_mutex_unlock(&handing_over);
  return started;
}
