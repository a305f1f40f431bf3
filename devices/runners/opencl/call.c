/* Launches a user's kernel on an OpenCL device. */
#include "devices/runners/call.h"
#include "devices/runners/opencl/driver.h"

#include <stdlib.h>

/* A driver may choose the width for each kernel and each group. 0 if it does not say. */
static uint32_t width_of(const struct lw_opencl_program *program, cl_kernel kernel,
                         const struct lw_call *call) {
  struct lw_opencl_range range = lw_opencl_range_of(call->shape, call->grid);
  const cl_icd_dispatch *own = *(const cl_icd_dispatch **)kernel; /* cl_khr_icd */
  char *claims = lw_opencl_claims(program->api, program->device);
  size_t width = 0;
  if (!lw_opencl_unmet(claims, "cl_khr_subgroups|cl_intel_subgroups|__opencl_c_subgroups") &&
      own->clGetKernelSubGroupInfoKHR)
    own->clGetKernelSubGroupInfoKHR(
        kernel, program->device, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
        range.dimensions * sizeof *range.local, range.local, sizeof width, &width, NULL);
  free(claims);
  return width;
}

static enum lw_status set_arguments(const struct lw_opencl_program *program, cl_kernel kernel,
                                    const struct lw_call *call, char *block, cl_mem *buffers,
                                    FILE *log) {
  for (cl_uint i = 0; i < call->argument_count; i++) {
    const struct lw_call_argument *argument = &call->arguments[i];
    char *bytes = block + argument->offset;
    cl_int code = CL_SUCCESS;
    if (argument->kind == LW_CALL_BUFFER)
      buffers[i] =
          program->api->clCreateBuffer(program->context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                       LW_MAX(argument->size, 1), bytes, &code);
    if (code)
      return lw_opencl_failure("clCreateBuffer", code, LW_BROKEN, log);
    if (argument->kind == LW_CALL_VALUE || argument->kind == LW_CALL_SHARED)
      code = program->api->clSetKernelArg(kernel, i, argument->size,
                                          argument->kind == LW_CALL_VALUE ? bytes : NULL);
    else
      code = program->api->clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]);
    if (code)
      return lw_opencl_failure("clSetKernelArg", code, LW_UNSUPPORTED, log);
  }
  return LW_OK;
}

static enum lw_status run(const struct lw_opencl_program *program, cl_kernel kernel,
                          const struct lw_call *call, char *block, const cl_mem *buffers,
                          FILE *log) {
  enum lw_status status =
      lw_opencl_run(program, kernel, lw_opencl_range_of(call->shape, call->grid), true, log);
  for (size_t i = 0; !status && i < call->argument_count; i++)
    if (buffers[i] && call->arguments[i].size)
      status = lw_opencl_read(program, buffers[i], block + call->arguments[i].offset,
                              call->arguments[i].size, log);
  return status;
}

enum lw_status lw_opencl_call(void *session, const struct lw_image *image,
                              const struct lw_call *call, char *block, FILE *log) {
  (void)image;
  const struct lw_opencl_program program = lw_opencl_program_of(session);
  cl_int code;
  cl_kernel kernel = program.api->clCreateKernel(program.program, call->entry, &code);
  if (code)
    return lw_opencl_failure(
        "clCreateKernel", code,
        code == CL_OUT_OF_RESOURCES || code == CL_INVALID_KERNEL_NAME ? LW_UNSUPPORTED : LW_CRASHED,
        log);
  cl_mem *buffers = lw_alloc(call->argument_count + 1, sizeof(cl_mem));
  enum lw_status status = set_arguments(&program, kernel, call, block, buffers, log);
  if (!status && !lw_opencl_fits(&program, kernel, call->shape, log))
    status = LW_UNSUPPORTED;
  if (!status && call->dry)
    memcpy(block, &(uint32_t){width_of(&program, kernel, call)}, sizeof(uint32_t));
  else if (!status)
    status = run(&program, kernel, call, block, buffers, log);
  for (size_t i = 0; i < call->argument_count; i++)
    if (buffers[i])
      program.api->clReleaseMemObject(buffers[i]);
  free(buffers);
  program.api->clReleaseKernel(kernel);
  return status;
}
