/* Launches a user's shader on a Vulkan device, with the descriptor sets that it declares. */
#include "devices/runners/call.h"
#include "devices/runners/vulkan/session.h"

#include <stdlib.h>

enum { MOST_SETS = 32 };

/* All that is made for one call. */
struct shader_call {
  struct lw_vk_session *session;
  const struct lw_call *call;
  const struct lw_call_argument *push; /* or NULL */
  uint32_t set_count;
  uint32_t descriptors[2]; /* of storage and of uniform buffers */
  VkDescriptorSetLayout set_layouts[MOST_SETS];
  VkDescriptorSet sets[MOST_SETS];
  VkDescriptorPool pool;
  VkPipelineLayout layout;
};

static VkDescriptorType type_of(bool uniform) {
  return uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

static uint32_t push_bytes(const struct shader_call *c) {
  return c->push ? (c->push->size + 3) / 4 * 4 : 0;
}

/* Counts what the call takes. A driver may do anything with one that passes its limits. */
static bool fits(struct shader_call *c) {
  const VkPhysicalDeviceLimits *limits = &c->session->vk.properties.limits;
  const struct lw_call *call = c->call;
  const char *passed = NULL;
  for (const struct lw_call_argument *argument = call->arguments;
       argument < call->arguments + call->argument_count; argument++) {
    if (argument->kind == LW_CALL_VALUE) {
      c->push = argument;
      continue;
    }
    c->descriptors[argument->uniform]++;
    c->set_count = LW_MAX(c->set_count, LW_MIN(argument->set, MOST_SETS) + 1);
    if (argument->size >
        (argument->uniform ? limits->maxUniformBufferRange : limits->maxStorageBufferRange))
      passed = "the size of a buffer";
  }
  if (c->set_count > LW_MIN(limits->maxBoundDescriptorSets, MOST_SETS))
    passed = "descriptor sets";
  if (c->descriptors[false] > limits->maxPerStageDescriptorStorageBuffers ||
      c->descriptors[true] > limits->maxPerStageDescriptorUniformBuffers)
    passed = "the number of buffers";
  if (push_bytes(c) > limits->maxPushConstantsSize)
    passed = "push constants";
  for (unsigned axis = 0; axis < 3; axis++)
    passed = call->grid[axis] > limits->maxComputeWorkGroupCount[axis] ? "work-groups" : passed;
  if (passed)
    fprintf(c->session->log, "the launch passes the device's limit on %s\n", passed);
  return !passed;
}

/* Its place in an array of buffers. */
static uint32_t element_of(const struct lw_call *call, size_t index) {
  const struct lw_call_argument *own = &call->arguments[index];
  uint32_t element = 0;
  while (element < index && own[-1 - (int)element].set == own->set &&
         own[-1 - (int)element].binding == own->binding)
    element++;
  return element;
}

static enum lw_status create_set_layout(struct shader_call *c, uint32_t set) {
  struct lw_vk_session *session = c->session;
  VkDescriptorSetLayoutBinding *bindings = lw_alloc(c->call->argument_count + 1, sizeof *bindings);
  VkDescriptorSetLayoutCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                          .pBindings = bindings};
  for (size_t i = 0; i < c->call->argument_count; i++) {
    const struct lw_call_argument *argument = &c->call->arguments[i];
    if (argument == c->push || argument->set != set)
      continue;
    uint32_t element = element_of(c->call, i);
    info.bindingCount += !element;
    bindings[info.bindingCount - 1] =
        (VkDescriptorSetLayoutBinding){argument->binding, type_of(argument->uniform), element + 1,
                                       VK_SHADER_STAGE_COMPUTE_BIT, NULL};
  }
  enum lw_status status = LW_VK_CALL(vkCreateDescriptorSetLayout, session->vk.device, &info, NULL,
                                     &c->set_layouts[set]);
  free(bindings);
  return status;
}

static bool create_layout(struct shader_call *c) {
  struct lw_vk_session *session = c->session;
  VkDevice device = session->vk.device;
  for (uint32_t set = 0; set < c->set_count; set++)
    if (create_set_layout(c, set))
      return false;
  const VkDescriptorPoolSize sizes[] = {{type_of(false), c->descriptors[false] + 1},
                                        {type_of(true), c->descriptors[true] + 1}};
  VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                     .maxSets = c->set_count, .poolSizeCount = LW_COUNT(sizes),
                                     .pPoolSizes = sizes};
  VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, push_bytes(c)};
  VkPipelineLayoutCreateInfo layout = {
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = c->set_count,
      .pSetLayouts = c->set_layouts, .pushConstantRangeCount = range.size != 0,
      .pPushConstantRanges = &range};
  if (LW_VK_CALL(vkCreateDescriptorPool, device, &pool, NULL, &c->pool))
    return false;
  VkDescriptorSetAllocateInfo sets = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, c->pool,
                                      c->set_count, c->set_layouts};
  return !LW_VK_CALL(vkAllocateDescriptorSets, device, &sets, c->sets) &&
         !LW_VK_CALL(vkCreatePipelineLayout, device, &layout, NULL, &c->layout);
}

/* A null buffer is never accessed, so it gets the start of the block. */
static void write_descriptors(const struct shader_call *c) {
  for (size_t i = 0; i < c->call->argument_count; i++) {
    const struct lw_call_argument *argument = &c->call->arguments[i];
    if (argument == c->push)
      continue;
    VkWriteDescriptorSet place = {.dstSet = c->sets[argument->set],
                                  .dstBinding = argument->binding,
                                  .dstArrayElement = element_of(c->call, i),
                                  .descriptorType = type_of(argument->uniform)};
    lw_vk_describe(c->session, place, argument->size ? argument->offset : 0,
                   LW_MAX(argument->size, 1));
  }
}

static enum lw_status run(const struct shader_call *c, char *block) {
  struct lw_vk_session *session = c->session;
  const struct lw_vk *vk = &session->vk;
  const struct lw_call *call = c->call;
  VkCommandBuffer commands = vk->commands;
  if (!lw_vk_begin(session, call->block_bytes))
    return LW_BROKEN;
  memcpy(session->mapped, block, call->block_bytes);
  write_descriptors(c);
  vk->vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, *session->pipelines);
  vk->vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, c->layout, 0, c->set_count,
                              c->sets, 0, NULL);
  if (push_bytes(c))
    vk->vkCmdPushConstants(commands, c->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, push_bytes(c),
                           block + c->push->offset);
  lw_vk_dispatch(vk, call->grid);
  return lw_vk_submit(session, 0, call->block_bytes, block);
}

/* An image has one layout, so its pipeline serves all its calls. */
enum lw_status lw_vulkan_call(void *opened, const struct lw_image *image,
                              const struct lw_call *call, char *block, FILE *log) {
  struct lw_vk_session *session = opened;
  const struct lw_vk *vk = &session->vk;
  struct shader_call c = {session, call, .set_count = 1};
  session->log = log;
  const char *lacked = lw_vk_lacked_extra(vk, image);
  if (lacked)
    fprintf(log, "the device lacks %s\n", lacked);
  if (lacked || !fits(&c))
    return LW_UNSUPPORTED;
  enum lw_status status = create_layout(&c) ? LW_OK : LW_BROKEN;
  if (!status && !*session->pipelines)
    status = lw_vk_create_pipeline(session, image, call->entry, call->shape, c.layout,
                                   session->pipelines);
  if (!status && !call->dry)
    status = run(&c, block);
  if (status == LW_CRASHED)
    return status; /* the device may be lost, and the process ends */
  vk->vkDestroyPipelineLayout(vk->device, c.layout, NULL);
  vk->vkDestroyDescriptorPool(vk->device, c.pool, NULL);
  for (uint32_t set = 0; set < c.set_count; set++)
    vk->vkDestroyDescriptorSetLayout(vk->device, c.set_layouts[set], NULL);
  return status;
}
