/* Builds and launches one OpenCL kernel. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for strcasestr */
#endif
#define CL_TARGET_OPENCL_VERSION 120
#include "repro_launch.h"

#include <CL/cl.h>
#include <stdio.h>
#include <string.h>

#define CHECK(call)                                                                                \
  do {                                                                                             \
    call;                                                                                          \
    if (error != CL_SUCCESS) {                                                                     \
      fprintf(stderr, "error %d from: %s\n", error, #call);                                        \
      return LAUNCH_FAILED;                                                                        \
    }                                                                                              \
  } while (0)

static cl_device_id find_device(const char *wanted) {
  cl_platform_id platforms[16];
  cl_uint platform_count = 0;
  clGetPlatformIDs(16, platforms, &platform_count);
  for (cl_uint p = 0; p < platform_count && p < 16; p++) {
    cl_device_id devices[64];
    cl_uint device_count = 0;
    clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, devices, &device_count);
    for (cl_uint d = 0; d < device_count && d < 64; d++) {
      char platform[1024] = "";
      char name[1024] = "";
      char driver[1024] = "";
      clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof platform, platform, NULL);
      clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
      clGetDeviceInfo(devices[d], CL_DRIVER_VERSION, sizeof driver, driver, NULL);
      if (strcasestr(platform, wanted) || strcasestr(name, wanted)) {
        printf("%s: %s, driver %s\n", platform, name, driver);
        fflush(stdout);
        return devices[d];
      }
    }
  }
  fprintf(stderr, "no OpenCL device matches '%s'\n", wanted);
  return NULL;
}

enum launch_status launch_kernel(const struct launch *launch) {
  cl_device_id device = find_device(launch->device);
  if (!device)
    return NO_DEVICE;
  cl_int error;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
  cl_command_queue queue = error ? NULL : clCreateCommandQueue(context, device, 0, &error);
  if (error) {
    fprintf(stderr, "the device will not start: error %d\n", error);
    return NO_DEVICE;
  }

  cl_program program;
  const char *source = launch->source;
  CHECK(program = clCreateProgramWithSource(context, 1, &source, NULL, &error));
  if ((error = clBuildProgram(program, 1, &device, launch->options, NULL, NULL))) {
    static char log[1 << 20];
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fprintf(stderr, "%s\nerror %d from clBuildProgram\n", log, error);
    return LAUNCH_FAILED;
  }

  cl_kernel kernel;
  cl_mem in;
  cl_mem out;
  cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
  CHECK(kernel = clCreateKernel(program, "k0", &error));
  CHECK(in = clCreateBuffer(context, flags, launch->in_bytes, (void *)launch->in, &error));
  CHECK(out = clCreateBuffer(context, flags, launch->out_bytes, launch->out, &error));
  CHECK(error = clSetKernelArg(kernel, 0, sizeof(cl_mem), &in));
  CHECK(error = clSetKernelArg(kernel, 1, sizeof(cl_mem), &out));

  size_t local[] = {launch->shape[0], launch->shape[1], launch->shape[2]};
  size_t global[] = {local[0] * launch->work_groups, local[1], local[2]};
  cl_uint axes = local[2] > 1 ? 3 : local[1] > 1 ? 2 : 1;
  for (cl_uint number = 0; number < launch->launches; number++) {
    CHECK(error = clSetKernelArg(kernel, 2, sizeof number, &number));
    CHECK(error = clEnqueueNDRangeKernel(queue, kernel, axes, NULL, global, local, 0, NULL, NULL));
  }
  CHECK(error = clEnqueueReadBuffer(queue, out, CL_TRUE, 0, launch->out_bytes, launch->out, 0, NULL,
                                    NULL));
  clReleaseMemObject(in);
  clReleaseMemObject(out);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return LAUNCHED;
}
