/* The CUDA runner, which describes NVIDIA's GPUs. */
#include "devices/runners/cuda/probe.h"

#include "devices/features/cuda.h"
#include "devices/library.h"
#include "devices/runners/cuda/driver.h"

#include "base/text.h"

#include <ctype.h>
#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_CUDA = 10000 }; /* the first with PTX 6.3 */

static bool attribute_starts_with(const char *folder, const char *attribute, const char *prefix) {
  char *path = lw_format("%s/%s", folder, attribute);
  FILE *file = fopen(path, "r");
  free(path);
  if (!file)
    return false;
  char line[16];
  bool found = fgets(line, sizeof line, file) && lw_starts_with(line, prefix);
  fclose(file);
  return found;
}

static glob_t find_paths(const char *root, const char *pattern) {
  char *path = lw_format("%s/%s", root, pattern);
  glob_t found = {0};
  glob(path, GLOB_NOSORT, NULL, &found);
  free(path);
  return found;
}

/* 0x10de is NVIDIA, and class 0x03 is that of display and 3-D controllers. */
bool lw_cuda_gpu_present(const char *root) {
  glob_t nodes = find_paths(root, "dev/nvidia[0-9]*");
  glob_t cards = find_paths(root, "sys/bus/pci/devices/*");
  bool present = nodes.gl_pathc > 0;
  for (size_t i = 0; i < cards.gl_pathc; i++)
    present |= attribute_starts_with(cards.gl_pathv[i], "vendor", "0x10de") &&
               attribute_starts_with(cards.gl_pathv[i], "class", "0x03");
  globfree(&nodes);
  globfree(&cards);
  return present;
}

/* The driver reads that list up to its first entry that is neither an index nor a UUID. */
static bool all_hidden(void) {
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  return visible && !isdigit((unsigned char)*visible) && !lw_starts_with(visible, "GPU-") &&
         !lw_starts_with(visible, "MIG-");
}

/* Says whether a GPU ought to have been there, given why the driver did not start. */
static enum lw_status explain_absence(bool driver_failed, struct lw_error *error) {
  struct lw_error cause = *error;
  if (all_hidden()) {
    lw_fail(error, 0, "CUDA_VISIBLE_DEVICES hides every GPU");
    return LW_MISSING;
  }
  if (driver_failed || lw_cuda_gpu_present("")) {
    lw_fail(error, 0,
            "NVIDIA's driver will not start: %s; check it with nvidia-smi, or set "
            "CUDA_VISIBLE_DEVICES= to go without its GPUs",
            cause.text);
    return LW_BROKEN;
  }
  lw_fail(error, 0, "%s; it takes an NVIDIA GPU and NVIDIA's driver", cause.text);
  return LW_MISSING;
}

static enum lw_status start(struct lw_cuda_driver *driver, struct lw_error *error) {
  enum lw_status status = lw_cuda_start(driver, error);
  if (status != LW_OK)
    return explain_absence(status == LW_BROKEN, error);
  if (driver->version < OLDEST_CUDA) {
    lw_fail(error, 0, "NVIDIA's driver is too old: install one for CUDA 10.0 or later");
    return LW_BROKEN;
  }
  if (driver->count > 0)
    return LW_OK;
  lw_fail(error, 0, "no GPU has compute capability 7.0 or later");
  return LW_MISSING;
}

struct lw_device lw_cuda_device(uint64_t features) {
  return (struct lw_device){.gpu = true,
                            .vendor = LW_VENDOR_NVIDIA,
                            .platform = "NVIDIA CUDA",
                            .width = 32,
                            .max_lanes = 1024,
                            .max_shape = {1024, 1024, 64},
                            .shared_bytes = LW_CUDA_SHARED_BYTES,
                            .scalars = LW_BASIC | LW_MASKS,
                            .features = features};
}

/* The API has no call for the driver's release. It ends the name of the library's file. */
static void describe_driver(const struct lw_cuda_driver *driver, struct lw_device *device) {
  const void *inside = (const void *)driver->api.cuInit;
  Dl_info library;
  char *path = dladdr(inside, &library) ? realpath(library.dli_fname, NULL) : NULL;
  const char *suffix = path ? strstr(basename(path), ".so.") : NULL;
  int major = driver->version / 1000;
  int minor = driver->version % 1000 / 10;
  if (suffix && strtol(suffix + 4, NULL, 10) > 1)
    snprintf(device->driver, sizeof device->driver, "%s (CUDA %d.%d)", suffix + 4, major, minor);
  else
    snprintf(device->driver, sizeof device->driver, "CUDA %d.%d", major, minor);
  free(path);
  lw_build_id(inside, device->build_id, sizeof device->build_id);
}

static enum lw_status probe(struct lw_toolchain *toolchain, struct lw_device *devices,
                            size_t *count, struct lw_error *error) {
  (void)toolchain;
  struct lw_cuda_driver driver;
  enum lw_status status = start(&driver, error);
  for (*count = 0; status == LW_OK && *count < driver.count; ++*count) {
    const struct lw_cuda_gpu *gpu = &driver.gpus[*count];
    struct lw_device *device = &devices[*count];
    *device = lw_cuda_device(
        (gpu->architecture >= 80 && driver.version >= 11000 ? LW_CUDA_SM_80 : 0) |
        (gpu->architecture >= 90 && driver.version >= 12000 ? LW_CUDA_SM_90 : 0) |
        (gpu->architecture >= 90 && driver.version >= 12010 ? LW_CUDA_VECTOR_ATOMICS : 0));
    device->index = *count;
    device->architecture = gpu->architecture;
    device->api_version = driver.version;
    driver.api.cuDeviceGetName(device->name, sizeof device->name - 1, gpu->handle);
    snprintf(device->family, sizeof device->family, "nvidia sm_%u", gpu->architecture);
    unsigned char uuid[16];
    if (driver.api.cuDeviceGetUuid_v2(uuid, gpu->handle) == 0)
      lw_write_hex(uuid, sizeof uuid, device->uuid, sizeof device->uuid);
    int mode = 0;
    driver.api.cuDeviceGetAttribute(&mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, gpu->handle);
    device->single_process = mode == CU_COMPUTEMODE_EXCLUSIVE_PROCESS;
    describe_driver(&driver, device);
  }
  return status;
}

static char *options(uint64_t features, int level) {
  (void)features;
  return level < 0 ? lw_format("%s", "") : lw_format("-O%d", level);
}

const struct lw_runner lw_cuda_runner = {
    .launcher = &lw_cuda_launcher,
    .name = "cuda",
    .poisons = true,
    .options = options,
    .probe = probe,
    .call = lw_cuda_call,
};
