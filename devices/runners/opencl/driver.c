/* The OpenCL API, reached through the ICD loader at run time. */
#include "devices/runners/opencl/driver.h"

#include "devices/library.h"

#include <stdlib.h>

/* clang-format off */
#define SYMBOL(name) {#name, offsetof(cl_icd_dispatch, name)}
static const struct lw_symbol symbols[] = {
    SYMBOL(clBuildProgram),            SYMBOL(clCreateBuffer),
    SYMBOL(clCreateCommandQueue),      SYMBOL(clCreateContext),
    SYMBOL(clCreateKernel),            SYMBOL(clCreateProgramWithSource),
    SYMBOL(clEnqueueNDRangeKernel),    SYMBOL(clEnqueueReadBuffer),
    SYMBOL(clGetDeviceIDs),            SYMBOL(clGetDeviceInfo),
    SYMBOL(clGetKernelWorkGroupInfo),  SYMBOL(clGetPlatformIDs),
    SYMBOL(clGetPlatformInfo),         SYMBOL(clGetProgramBuildInfo),
    SYMBOL(clReleaseCommandQueue),     SYMBOL(clReleaseContext),
    SYMBOL(clReleaseEvent),            SYMBOL(clReleaseKernel),
    SYMBOL(clReleaseMemObject),        SYMBOL(clReleaseProgram),
    SYMBOL(clSetKernelArg),            SYMBOL(clWaitForEvents),
    SYMBOL(clGetKernelArgInfo),        SYMBOL(clGetKernelInfo),
    SYMBOL(clGetProgramInfo),          SYMBOL(clEnqueueNativeKernel),
    SYMBOL(clFlush),
};

#define CODE(name) {name, #name}
static const struct {
  cl_int code;
  const char *name;
} codes[] = {
    CODE(CL_DEVICE_NOT_FOUND),        CODE(CL_DEVICE_NOT_AVAILABLE), CODE(CL_COMPILER_NOT_AVAILABLE),
    CODE(CL_MEM_OBJECT_ALLOCATION_FAILURE), CODE(CL_OUT_OF_RESOURCES), CODE(CL_OUT_OF_HOST_MEMORY),
    CODE(CL_BUILD_PROGRAM_FAILURE),   CODE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
    CODE(CL_INVALID_VALUE),           CODE(CL_INVALID_DEVICE),       CODE(CL_INVALID_CONTEXT),
    CODE(CL_INVALID_COMMAND_QUEUE),   CODE(CL_INVALID_BUILD_OPTIONS), CODE(CL_INVALID_KERNEL_NAME),
    CODE(CL_INVALID_PROGRAM_EXECUTABLE), CODE(CL_INVALID_WORK_GROUP_SIZE),
    CODE(CL_INVALID_WORK_ITEM_SIZE),  CODE(CL_INVALID_OPERATION),    CODE(CL_INVALID_BUFFER_SIZE),
    CODE(CL_PLATFORM_NOT_FOUND_KHR),
};
/* clang-format on */

bool lw_opencl_check(const char *call, cl_int code, struct lw_error *error) {
  const char *name = "error";
  for (size_t i = 0; i < LW_COUNT(codes); i++)
    if (codes[i].code == code)
      name = codes[i].name;
  return code == CL_SUCCESS || lw_fail(error, 0, "%s: %s (%d)", call, name, code);
}

/* Each worker has a core to itself, and no kernel comes twice. The user's own settings stay. */
static void steer_drivers(const char *folder) {
  static const char *const settings[][2] = {
      {"POCL_KERNEL_CACHE", "0"},    {"POCL_MAX_PTHREAD_COUNT", "1"},
      {"DPCPP_CPU_NUM_CUS", "1"},    {"LP_NUM_THREADS", "1"},
      {"CUDA_CACHE_DISABLE", "1"},   {"MESA_SHADER_CACHE_DISABLE", "true"},
      {"NEO_CACHE_PERSISTENT", "0"},
  };
  for (size_t i = 0; i < LW_COUNT(settings); i++)
    setenv(settings[i][0], settings[i][1], false);
  setenv("POCL_CACHE_DIR", folder, false);
}

bool lw_opencl_start(const char *folder, cl_icd_dispatch *api, cl_device_id ids[LW_MAX_DEVICES],
                     size_t *count, struct lw_error *error) {
  static const char advice[] =
      "install your device's OpenCL driver, or pocl-opencl-icd for the CPU";
  struct lw_error cause;
  *count = 0;
  steer_drivers(folder);
  if (!lw_load_library("libOpenCL.so.1", symbols, LW_COUNT(symbols), api, &cause))
    return lw_fail(error, 0, "%s; install ocl-icd-libopencl1", cause.text);

  cl_platform_id platforms[LW_MAX_DEVICES];
  cl_uint platform_count = 0;
  cl_int code = api->clGetPlatformIDs(LW_MAX_DEVICES, platforms, &platform_count);
  if (code || !platform_count)
    return lw_fail(error, 0, "the ICD loader finds no platform; %s", advice);
  for (cl_uint i = 0; i < LW_MIN(platform_count, LW_MAX_DEVICES) && *count < LW_MAX_DEVICES; i++) {
    cl_uint found = 0;
    code = api->clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, LW_MAX_DEVICES - *count,
                               ids + *count, &found);
    if (!code)
      *count = LW_MIN(*count + found, LW_MAX_DEVICES);
  }
  lw_opencl_check("no platform has a device", code ? code : CL_DEVICE_NOT_FOUND, &cause);
  return *count || lw_fail(error, 0, "%s; %s", cause.text, advice);
}

void *lw_opencl_query(const cl_icd_dispatch *api, cl_device_id id, cl_device_info name,
                      size_t *size) {
  size_t bytes = 0;
  if (api->clGetDeviceInfo(id, name, 0, NULL, &bytes))
    bytes = 0;
  void *value = lw_alloc(bytes + sizeof(uint64_t), 1);
  if (bytes)
    api->clGetDeviceInfo(id, name, bytes, value, NULL);
  if (size)
    *size = bytes;
  return value;
}

char *lw_opencl_query_platform(const cl_icd_dispatch *api, cl_device_id id, cl_platform_info name) {
  cl_platform_id platform = NULL;
  size_t bytes = 0;
  api->clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
  api->clGetPlatformInfo(platform, name, 0, NULL, &bytes);
  char *value = lw_alloc(bytes + 1, 1);
  api->clGetPlatformInfo(platform, name, bytes, value, NULL);
  return value;
}

bool lw_opencl_is_pocl(const cl_icd_dispatch *api, cl_device_id id) {
  char *platform = lw_opencl_query_platform(api, id, CL_PLATFORM_NAME);
  bool is = strcmp(platform, "Portable Computing Language") == 0;
  free(platform);
  return is;
}

/* OpenCL C 2 has no list of features, and always has these two. */
char *lw_opencl_claims(const cl_icd_dispatch *api, cl_device_id id) {
  char *claims;
  size_t length, size;
  FILE *to = lw_open_text(&claims, &length);
  char *extensions = lw_opencl_query(api, id, CL_DEVICE_EXTENSIONS, NULL);
  char *version = lw_opencl_query(api, id, CL_DEVICE_OPENCL_C_VERSION, NULL);
  cl_name_version *features = lw_opencl_query(api, id, CL_DEVICE_OPENCL_C_FEATURES, &size);
  fprintf(to, " %s ", extensions);
  for (size_t i = 0; i < size / sizeof *features; i++)
    fprintf(to, "%s ", features[i].name);
  if (strncmp(version, "OpenCL C 2.", strlen("OpenCL C 2.")) == 0)
    fputs("__opencl_c_work_group_collective_functions __opencl_c_atomic_scope_device ", to);
  fclose(to);
  free(features);
  free(version);
  free(extensions);
  return claims;
}

const char *lw_opencl_unmet(const char *claims, const char *needs) {
  while (*(needs += strspn(needs, " "))) {
    const char *need = needs;
    bool met = false;
    for (; !strchr(" ", *needs); needs += *needs == '|') {
      int length = strcspn(needs, "| ");
      char *name = lw_format(" %.*s ", length, needs);
      met |= strstr(claims, name) != NULL;
      free(name);
      needs += length;
    }
    if (!met)
      return need;
  }
  return NULL;
}
