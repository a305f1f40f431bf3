/* Runs a PTX kernel through the CUDA Driver API. It needs the driver, and no toolkit. */
#define _GNU_SOURCE 1
#include "repro_launch.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *driver;

static int failed(const char *call, int result) {
  const char *name = NULL;
  if (result) {
    ((int (*)(int, const char **))dlsym(driver, "cuGetErrorName"))(result, &name);
    printf("%s: %s (%d)\n", call, name ? name : "unknown error", result);
  }
  return result;
}

/* Calls a function of the driver, whose parameters have the types given, and prints any error. */
#define FAILS(name, types, ...) failed(#name, ((int(*) types)dlsym(driver, #name))(__VA_ARGS__))

static int find_device(const char *wanted, int *device) {
  int count;
  int version;
  if (FAILS(cuInit, (unsigned), 0) || FAILS(cuDeviceGetCount, (int *), &count) ||
      FAILS(cuDriverGetVersion, (int *), &version))
    return 0;
  for (int i = 0; i < count; i++) {
    char name[256];
    if (FAILS(cuDeviceGet, (int *, int), device, i) ||
        FAILS(cuDeviceGetName, (char *, int, int), name, sizeof name, *device))
      return 0;
    if (strcasestr(name, wanted) || strcasestr("NVIDIA CUDA", wanted)) {
      printf("device: %s, CUDA %d.%d\n", name, version / 1000, version % 1000 / 10);
      return 1;
    }
  }
  printf("no GPU is named '%s'\n", wanted);
  return 0;
}

/* The last use of an option counts. */
static uintptr_t option(const char *options, const char *name, uintptr_t value) {
  while ((options = strstr(options, name))) {
    options += strlen(name);
    value = strtoul(options, NULL, 10);
  }
  return value;
}

static int build(const struct launch *launch, void **function) {
  static char log[1 << 14];
  const char *options = launch->options;
  int keys[] = {5, 6, 7, 11, 13, 0};
  uintptr_t values[] = {
      (uintptr_t)log,                       /* CU_JIT_ERROR_LOG_BUFFER */
      sizeof log - 1,                       /* CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES */
      option(options, "-O", 4),             /* CU_JIT_OPTIMIZATION_LEVEL */
      strstr(options, "-g") != NULL,        /* CU_JIT_GENERATE_DEBUG_INFO */
      strstr(options, "-lineinfo") != NULL, /* CU_JIT_GENERATE_LINE_INFO */
      option(options, "-maxrregcount=", 0), /* CU_JIT_MAX_REGISTERS, if there is a limit */
  };
  void *module;
  if (FAILS(cuModuleLoadDataEx, (void **, const char *, unsigned, int *, uintptr_t *), &module,
            launch->source, values[5] ? 6 : 5, keys, values)) {
    puts(log);
    return 0;
  }
  return !FAILS(cuModuleGetFunction, (void **, void *, const char *), function, module, "k0");
}

static int upload(uint64_t *address, const void *data, size_t bytes) {
  return !FAILS(cuMemAlloc_v2, (uint64_t *, size_t), address, bytes) &&
         !FAILS(cuMemcpyHtoD_v2, (uint64_t, const void *, size_t), *address, data, bytes);
}

static int run(const struct launch *launch, void *function) {
  uint64_t in;
  uint64_t out;
  if (!upload(&in, launch->in, launch->in_bytes) || !upload(&out, launch->out, launch->out_bytes))
    return 0;
  for (unsigned number = 0; number < launch->launches; number++) {
    void *parameters[] = {&in, &out, &number};
    if (FAILS(cuLaunchKernel,
              (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,
               void **, void **),
              function, launch->work_groups, 1, 1, launch->shape[0], launch->shape[1],
              launch->shape[2], 0, NULL, parameters, NULL))
      return 0;
  }
  return !FAILS(cuMemcpyDtoH_v2, (void *, uint64_t, size_t), launch->out, out, launch->out_bytes);
}

enum launch_status launch_kernel(const struct launch *launch) {
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (!driver) {
    puts(dlerror());
    return NO_DEVICE;
  }
  int device;
  void *context;
  if (!find_device(launch->device, &device) ||
      FAILS(cuCtxCreate_v2, (void **, unsigned, int), &context, 0, device))
    return NO_DEVICE;
  void *function;
  int ran = build(launch, &function) && run(launch, function);
  FAILS(cuCtxDestroy_v2, (void *), context);
  return ran ? LAUNCHED : LAUNCH_FAILED;
}
