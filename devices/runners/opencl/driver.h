/* The OpenCL API, reached through the ICD loader at run time. */
#ifndef LW_OPENCL_DRIVER_H
#define LW_OPENCL_DRIVER_H

#include "devices/runners/runner.h"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

/* Loads the API and lists the devices of all platforms, in the order of their indices. Only the
 * functions of OpenCL 1.2 that lanewise calls are filled in. `folder` is for the driver's files. */
bool lw_opencl_start(const char *folder, cl_icd_dispatch *api, cl_device_id ids[LW_MAX_DEVICES],
                     size_t *count, struct lw_error *error);

/* Whether a call succeeded. If not, `error` names the call and its result. */
bool lw_opencl_check(const char *call, cl_int code, struct lw_error *error);

/* A device's property and a terminator, for the caller to free. It is empty if the driver will not
 * say. `size` may be NULL. */
void *lw_opencl_query(const cl_icd_dispatch *api, cl_device_id id, cl_device_info name,
                      size_t *size);

/* The same, of the device's platform. */
char *lw_opencl_query_platform(const cl_icd_dispatch *api, cl_device_id id, cl_platform_info name);

bool lw_opencl_is_pocl(const cl_icd_dispatch *api, cl_device_id id);

/* The device's extensions and its features of OpenCL C, for the caller to free. */
char *lw_opencl_claims(const cl_icd_dispatch *api, cl_device_id id);

/* The first of the needs that the claims do not meet, or NULL. It ends at the next space. */
const char *lw_opencl_unmet(const char *claims, const char *needs);

extern const struct lw_launcher lw_opencl_launcher;

/* What a session of that launcher has loaded. */
struct lw_opencl_program {
  const cl_icd_dispatch *api;
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
  cl_program program;
  const char *launch_folder; /* the current folder during a launch, or NULL */
};

struct lw_opencl_program lw_opencl_program_of(void *opened);

/* Whether the device has the lanes and the local memory for a group. If not, `log` says why. */
bool lw_opencl_fits(const struct lw_opencl_program *program, cl_kernel kernel,
                    const unsigned shape[3], FILE *log);

/* A launch has as many dimensions as its last that is not 1, as on the reference. */
struct lw_opencl_range {
  cl_uint dimensions;
  size_t local[3], global[3];
};

struct lw_opencl_range lw_opencl_range_of(const unsigned shape[3], const unsigned grid[3]);

/* Runs a kernel to its end. Only the `first` launch of a kernel can be too large for the device. */
enum lw_status lw_opencl_run(const struct lw_opencl_program *program, cl_kernel kernel,
                             struct lw_opencl_range range, bool first, FILE *log);

enum lw_status lw_opencl_read(const struct lw_opencl_program *program, cl_mem buffer, void *to,
                              size_t bytes, FILE *log);

/* Logs a call's failure. It counts as `status`, unless no kernel can be its cause. */
enum lw_status lw_opencl_failure(const char *call, cl_int code, enum lw_status status, FILE *log);

/* Whether a trivial kernel builds with these options. It replaces the session's program. */
bool lw_opencl_builds_at_all(void *opened, const char *options);

/* The runner's start_forker() and describe(). */
bool lw_opencl_start_forker(void *opened, struct lw_forker forker);
enum lw_status lw_opencl_describe(void *session, struct lw_driver_signature *signature,
                                  struct lw_error *error);

#endif
