/* Makes a Vulkan pipeline of each SPIR-V image, and runs them. */
#include "devices/runners/call.h"
#include "devices/runners/vulkan/session.h"
#include "devices/spirv.h"

#include <stdlib.h>

enum lw_status lw_vk_status(const struct lw_vk_session *session, const char *call,
                            VkResult result) {
  struct lw_error error;
  if (lw_vk_check(call, result, &error))
    return LW_OK;
  fprintf(session->log, "%s\n", error.text);
  bool no_memory = result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
  return no_memory ? LW_BROKEN : LW_CRASHED;
}

/* What a shader asks of the device. */
struct needs {
  uint64_t features;
  unsigned subgroup_size; /* or 0 */
  unsigned shared_bytes;
  unsigned shape[3];
};

static struct needs needs_of(const struct lw_image *image) {
  struct needs needs = {.subgroup_size = lw_need(image, "subgroupSize"),
                        .shared_bytes = lw_need(image, "maxComputeSharedMemorySize")};
  for (enum lw_vk_feature feature = 0; feature < LW_VK_FEATURE_COUNT; feature++)
    needs.features |= (uint64_t)(lw_need(image, lw_vk_feature_name(feature)) != 0) << feature;
  LW_EACH_INSTRUCTION(at, image)
    if (lw_opcode_at(at) == SpvOpExecutionMode && lw_length_at(at) == 6 &&
        at[2] == SpvExecutionModeLocalSize)
      memcpy(needs.shape, at + 3, sizeof needs.shape);
  return needs;
}

static unsigned lanes_of(const struct needs *needs) {
  return needs->shape[0] * needs->shape[1] * needs->shape[2];
}

/* A shader gets the default subgroup size without asking, so it need not be able to ask. */
static bool can_require_size(const struct lw_vk *vk, const struct needs *needs) {
  return (needs->subgroup_size & vk->required_sizes) &&
         lanes_of(needs) <= (uint64_t)needs->subgroup_size * vk->sizes.maxComputeWorkgroupSubgroups;
}

/* A driver may do anything with a shader that needs more than it claims. */
static bool is_claimed(const struct lw_vk *vk, const struct needs *needs, FILE *log) {
  const VkPhysicalDeviceLimits *limits = &vk->properties.limits;
  uint64_t lacked = needs->features & ~vk->features;
  bool fits = lanes_of(needs) <= limits->maxComputeWorkGroupInvocations;
  for (unsigned axis = 0; axis < 3; axis++)
    fits &= needs->shape[axis] <= limits->maxComputeWorkGroupSize[axis];
  if (lacked)
    fprintf(log, "the device lacks %s\n", lw_vk_feature_name(__builtin_ctzll(lacked)));
  else if (!fits)
    fprintf(log, "the work-group is larger than the device allows\n");
  else if (needs->shared_bytes > limits->maxComputeSharedMemorySize)
    fprintf(log, "the kernel needs %u bytes of shared memory, and the device has %u\n",
            needs->shared_bytes, limits->maxComputeSharedMemorySize);
  else if (needs->subgroup_size && needs->subgroup_size != vk->properties11.subgroupSize &&
           !can_require_size(vk, needs))
    fprintf(log, "the device cannot run %u lanes in subgroups of %u\n", lanes_of(needs),
            needs->subgroup_size);
  else
    return true;
  return false;
}

/* The one option is -O0, which asks the driver not to optimise. */
static bool read_options(const char *options, VkPipelineCreateFlags *flags, FILE *log) {
  for (size_t length; *(options += strspn(options, " ")); options += length) {
    length = strcspn(options, " ");
    if (length != 3 || strncmp(options, "-O0", length) != 0) {
      fprintf(log, "no build option '%.*s': Vulkan takes only -O0\n", (int)length, options);
      return false;
    }
    *flags = VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT;
  }
  return true;
}

enum lw_status lw_vk_create_pipeline(struct lw_vk_session *session, const struct lw_image *image,
                                     const char *entry, const unsigned *shape,
                                     VkPipelineLayout layout, VkPipeline *pipeline) {
  const struct lw_vk *vk = &session->vk;
  struct needs needs = needs_of(image);
  if (shape)
    memcpy(needs.shape, shape, sizeof needs.shape);
  unsigned size = needs.subgroup_size ? needs.subgroup_size : vk->properties11.subgroupSize;
  bool full = (vk->features & LW_VK(computeFullSubgroups)) && needs.shape[0] % size == 0;
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo requirement = {
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, NULL, size};
  VkComputePipelineCreateInfo info = {
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .layout = layout,
      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                can_require_size(vk, &needs) ? &requirement : NULL,
                full ? VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT : 0,
                VK_SHADER_STAGE_COMPUTE_BIT, .pName = entry}};
  if (!read_options(image->options, &info.flags, session->log))
    return LW_BROKEN;
  if (!is_claimed(vk, &needs, session->log))
    return LW_UNSUPPORTED;
  VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                   .codeSize = image->size, .pCode = (const void *)image->bytes};
  enum lw_status status =
      LW_VK_CALL(vkCreateShaderModule, vk->device, &code, NULL, &info.stage.module);
  if (!status) {
    status =
        LW_VK_CALL(vkCreateComputePipelines, vk->device, VK_NULL_HANDLE, 1, &info, NULL, pipeline);
    vk->vkDestroyShaderModule(vk->device, info.stage.module, NULL);
  }
  return status == LW_CRASHED ? LW_REFUSED : status;
}

static void destroy_pipelines(struct lw_vk_session *session) {
  for (size_t i = 0; i < session->pipeline_count; i++)
    session->vk.vkDestroyPipeline(session->vk.device, session->pipelines[i], NULL);
  free(session->pipelines);
}

static enum lw_status load(void *opened, const struct lw_image *images, size_t count, FILE *log) {
  struct lw_vk_session *session = opened;
  session->log = log;
  destroy_pipelines(session);
  session->pipelines = lw_alloc(session->pipeline_count = count, sizeof(VkPipeline));
  enum lw_status status = LW_OK;
  for (size_t i = 0; i < count && !status && !lw_need(images, LW_CALLED); i++)
    status = lw_vk_create_pipeline(session, &images[i], "main", NULL, session->vk.layout,
                                   &session->pipelines[i]);
  return status;
}

/* Takes memory that has all of `needed`, and `wanted` too if there is any such. */
static bool create_buffer(const struct lw_vk_session *session, size_t bytes,
                          VkMemoryPropertyFlags needed, VkMemoryPropertyFlags wanted,
                          struct lw_vk_buffer *made) {
  const struct lw_vk *vk = &session->vk;
  VkBufferCreateInfo info = {
      VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = bytes,
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
               VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  if (LW_VK_CALL(vkCreateBuffer, vk->device, &info, NULL, &made->buffer))
    return false;
  VkMemoryRequirements requirements;
  VkPhysicalDeviceMemoryProperties memory;
  vk->vkGetBufferMemoryRequirements(vk->device, made->buffer, &requirements);
  vk->vkGetPhysicalDeviceMemoryProperties(vk->physical, &memory);
  uint32_t usable = 0;
  uint32_t best = 0;
  for (uint32_t i = 0; i < memory.memoryTypeCount; i++) {
    VkMemoryPropertyFlags flags = memory.memoryTypes[i].propertyFlags;
    usable |= (flags & needed) == needed ? requirements.memoryTypeBits & 1U << i : 0;
    best |= flags & wanted ? usable & 1U << i : 0;
  }
  VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL,
                                     requirements.size, __builtin_ctz(best ? best : usable)};
  return !LW_VK_CALL(vkAllocateMemory, vk->device, &allocation, NULL, &made->memory) &&
         !LW_VK_CALL(vkBindBufferMemory, vk->device, made->buffer, made->memory, 0);
}

static void free_buffers(struct lw_vk_session *session) {
  struct lw_vk_buffer *buffers[] = {&session->on_host, &session->on_device};
  for (size_t i = 0; i < LW_COUNT(buffers); i++) {
    session->vk.vkDestroyBuffer(session->vk.device, buffers[i]->buffer, NULL);
    session->vk.vkFreeMemory(session->vk.device, buffers[i]->memory, NULL);
    *buffers[i] = (struct lw_vk_buffer){0};
  }
  session->buffer_bytes = 0;
}

static bool reserve(struct lw_vk_session *session, size_t bytes) {
  const struct lw_vk *vk = &session->vk;
  if (bytes <= session->buffer_bytes)
    return true;
  free_buffers(session);
  if (!create_buffer(session, bytes, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &session->on_device) ||
      !create_buffer(session, bytes,
                     VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                     VK_MEMORY_PROPERTY_HOST_CACHED_BIT, &session->on_host) ||
      LW_VK_CALL(vkMapMemory, vk->device, session->on_host.memory, 0, bytes, 0, &session->mapped))
    return false;
  session->buffer_bytes = bytes;
  return true;
}

/* Orders all that came before with all that follows, the host's reads included. */
static void record_barrier(const struct lw_vk *vk) {
  VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                             VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  vk->vkCmdPipelineBarrier(vk->commands, all, all | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0,
                           NULL, 0, NULL);
}

bool lw_vk_begin(struct lw_vk_session *session, size_t bytes) {
  const struct lw_vk *vk = &session->vk;
  VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                    .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  if (!reserve(session, bytes) || LW_VK_CALL(vkBeginCommandBuffer, vk->commands, &begin))
    return false;
  vk->vkCmdCopyBuffer(vk->commands, session->on_host.buffer, session->on_device.buffer, 1,
                      &(VkBufferCopy){0, 0, bytes});
  record_barrier(vk);
  return true;
}

void lw_vk_describe(const struct lw_vk_session *session, VkWriteDescriptorSet place, size_t offset,
                    size_t bytes) {
  place.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET;
  place.descriptorCount = 1;
  place.pBufferInfo = &(VkDescriptorBufferInfo){session->on_device.buffer, offset, bytes};
  session->vk.vkUpdateDescriptorSets(session->vk.device, 1, &place, 0, NULL);
}

void lw_vk_dispatch(const struct lw_vk *vk, const unsigned grid[3]) {
  vk->vkCmdDispatch(vk->commands, grid[0], grid[1], grid[2]);
  record_barrier(vk);
}

enum lw_status lw_vk_submit(const struct lw_vk_session *session, size_t offset, size_t bytes,
                            void *results) {
  const struct lw_vk *vk = &session->vk;
  VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                         .pCommandBuffers = &vk->commands};
  vk->vkCmdCopyBuffer(vk->commands, session->on_device.buffer, session->on_host.buffer, 1,
                      &(VkBufferCopy){offset, offset, bytes});
  record_barrier(vk);
  enum lw_status status = LW_VK_CALL(vkEndCommandBuffer, vk->commands);
  if (!status)
    status = LW_VK_CALL(vkQueueSubmit, vk->queue, 1, &submit, VK_NULL_HANDLE);
  if (!status)
    status = LW_VK_CALL(vkQueueWaitIdle, vk->queue);
  if (!status)
    memcpy(results, (char *)session->mapped + offset, bytes);
  return status;
}

static void record(const struct lw_vk_session *session, const struct lw_launch *launch,
                   size_t out_offset) {
  const struct lw_vk *vk = &session->vk;
  VkWriteDescriptorSet place = {.dstSet = vk->set,
                                .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER};
  lw_vk_describe(session, place, 0, launch->in_bytes);
  place.dstBinding = 1;
  lw_vk_describe(session, place, out_offset, launch->out_bytes);
  VkCommandBuffer commands = vk->commands;
  vk->vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                        session->pipelines[launch->kernel]);
  vk->vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, vk->layout, 0, 1, &vk->set,
                              0, NULL);
  for (uint32_t number = 0; number < launch->launches; number++) {
    vk->vkCmdPushConstants(commands, vk->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof number,
                           &number);
    lw_vk_dispatch(vk, (const unsigned[]){launch->work_groups, 1, 1});
  }
}

static enum lw_status run(void *opened, const struct lw_launch *launch, FILE *log) {
  struct lw_vk_session *session = opened;
  const struct lw_vk *vk = &session->vk;
  session->log = log;
  const VkPhysicalDeviceLimits *limits = &vk->properties.limits;
  if (launch->work_groups > limits->maxComputeWorkGroupCount[0]) {
    fprintf(log, "the device runs at most %u work-groups at once\n",
            limits->maxComputeWorkGroupCount[0]);
    return LW_UNSUPPORTED;
  }
  size_t alignment = limits->minStorageBufferOffsetAlignment;
  size_t out_offset = (launch->in_bytes + alignment - 1) / alignment * alignment;
  if (!lw_vk_begin(session, out_offset + launch->out_bytes))
    return LW_BROKEN;
  memcpy(session->mapped, launch->in, launch->in_bytes);
  memcpy((char *)session->mapped + out_offset, launch->out, launch->out_bytes);
  record(session, launch, out_offset);
  return lw_vk_submit(session, out_offset, launch->out_bytes, launch->out);
}

static void close_session(void *opened) {
  struct lw_vk_session *session = opened;
  destroy_pipelines(session);
  if (session->vk.device)
    free_buffers(session);
  lw_vk_stop(&session->vk);
  free(session);
}

static bool select_device(struct lw_vk *vk, const struct lw_opening *opening,
                          struct lw_error *error) {
  if (opening->index >= vk->device_count)
    return lw_fail(error, 0, "the Vulkan device is not there");
  lw_vk_select(vk, opening->index);
  return true;
}

static void *open_session(struct lw_opening *opening, struct lw_error *error) {
  struct lw_vk_session *session = lw_alloc(1, sizeof *session);
  struct lw_vk *vk = &session->vk;
  if (lw_vk_start(vk, error) && select_device(vk, opening, error) && lw_vk_open(vk, error))
    return session;
  close_session(session);
  return NULL;
}

const struct lw_launcher lw_vulkan_launcher = {LW_BIT(LW_FORMAT_SPIRV), open_session, load, run,
                                               close_session};
