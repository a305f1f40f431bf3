/* What the launcher of Vulkan shares with the calls of users' shaders. */
#ifndef LW_VULKAN_SESSION_H
#define LW_VULKAN_SESSION_H

#include "devices/runners/vulkan/driver.h"

struct lw_vk_buffer {
  VkBuffer buffer;
  VkDeviceMemory memory;
};

struct lw_vk_session {
  struct lw_vk vk;
  FILE *log;             /* of the call under way */
  VkPipeline *pipelines; /* by kernel */
  size_t pipeline_count;

  /* These are kept from run to run. Each holds all of a launch's data. */
  struct lw_vk_buffer on_host;
  struct lw_vk_buffer on_device;
  size_t buffer_bytes;
  void *mapped;
};

/* Logs a call that failed. It counts as a crash, unless memory ran out. */
enum lw_status lw_vk_status(const struct lw_vk_session *session, const char *call, VkResult result);
#define LW_VK_CALL(name, ...) lw_vk_status(session, #name, session->vk.name(__VA_ARGS__))

/* `shape` is NULL for the one that the image gives as its LocalSize. */
enum lw_status lw_vk_create_pipeline(struct lw_vk_session *session, const struct lw_image *image,
                                     const char *entry, const unsigned *shape,
                                     VkPipelineLayout layout, VkPipeline *pipeline);

/* Makes the buffers at least so large, and starts to record commands: first a copy of that much of
 * `mapped` to the device. The caller may fill `mapped` until it submits them. */
bool lw_vk_begin(struct lw_vk_session *session, size_t bytes);

/* Points a descriptor at part of the device's buffer. `place` needs no `sType`. */
void lw_vk_describe(const struct lw_vk_session *session, VkWriteDescriptorSet place, size_t offset,
                    size_t bytes);

/* Records a dispatch, which comes before all that follows. */
void lw_vk_dispatch(const struct lw_vk *vk, const unsigned grid[3]);

/* Runs the commands to their end, and copies that part of the device's buffer to `results`. */
enum lw_status lw_vk_submit(const struct lw_vk_session *session, size_t offset, size_t bytes,
                            void *results);

#endif
