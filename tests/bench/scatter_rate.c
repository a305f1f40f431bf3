/* The lane results a CPU second of the first OpenCL device, on the kernel of scatter.case.
 * Usage: [oclgrind --data-races] scatter_rate GROUPS */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const char *source =
    "kernel void k(global uint *io, global uint *count) {\n"
    "  local uint s[128]; uint t = get_local_id(0), x = io[get_global_id(0)], n = 0;\n"
    "  s[t] = t; barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  for (uint i = 0; i < 16; i++) {\n"
    "    if (x & 256) { s[(t * 5 + i) & 127] = x; n++; }\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    x = x * 2654435761u + s[x >> 25]; n++;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  }\n"
    "  io[get_global_id(0)] = x; count[get_global_id(0)] = n;\n"
    "}\n";

static void check(cl_int status, const char *call) {
  if (status == CL_SUCCESS)
    return;
  fprintf(stderr, "%s gave %d\n", call, status);
  exit(1);
}

int main(int argc, char **argv) {
  size_t local = 128;
  size_t global = argc == 2 ? local * strtoul(argv[1], NULL, 10) : 0;
  if (!global) {
    fputs("usage: scatter_rate GROUPS\n", stderr);
    return 2;
  }
  cl_platform_id platform;
  cl_device_id device;
  cl_int status;
  check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  check(clBuildProgram(program, 1, &device, "", NULL, NULL), "clBuildProgram");
  cl_kernel kernel = clCreateKernel(program, "k", NULL);

  size_t bytes = global * sizeof(cl_uint);
  cl_uint *host = malloc(bytes);
  for (size_t i = 0; i < global; i++)
    host[i] = random();
  cl_mem buffers[] = {clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, host, NULL),
                      clCreateBuffer(context, 0, bytes, NULL, NULL)};
  for (cl_uint i = 0; i < 2; i++)
    check(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]), "clSetKernelArg");
  clock_t start = 0;
  for (int run = 0; run < 2; run++) { /* the first includes the compiler's last pass */
    start = clock();
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL),
          "clEnqueueNDRangeKernel");
    check(clFinish(queue), "clFinish");
  }
  double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;

  check(clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, bytes, host, 0, NULL, NULL),
        "clEnqueueReadBuffer");
  double results = 0;
  for (size_t i = 0; i < global; i++)
    results += host[i];
  printf("%.3g\n", results / seconds);
  free(host);
}
