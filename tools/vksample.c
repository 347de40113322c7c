// Runs a compute shader that samples one image, on the Vulkan driver that VK_DRIVER_FILES names.
// compare_sampling.py builds and calls it.
//
//   vksample MODULE TEXELS INPUT OUTPUT NUMBER...
//
// Binding 0 is the image, whose texels lie level after level; 1 is the input and 2 the output, which is
// as large as the input. The numbers are those of the enum below, with Vulkan's values.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

enum {
    GROUPS, VIEW_TYPE, FORMAT, TEXEL_BYTES, IS_DEPTH, WIDTH, HEIGHT, DEPTH, LAYERS, LEVELS,
    MAG, MIN, MIP, WRAP_U, WRAP_V, WRAP_W, BORDER, COMPARES, COMPARE_OP, BIAS, MIN_LOD, MAX_LOD, COUNT
};

#define NEW(type, kind, ...) &(Vk##type){.sType = VK_STRUCTURE_TYPE_##kind, __VA_ARGS__}
#define MUST(holds) ((holds) ? (void)0 : (fprintf(stderr, "vksample: failed: %s\n", #holds), exit(1)))
#define VK(call) MUST((call) == VK_SUCCESS)

typedef struct {
    VkBuffer handle;
    void *bytes;
    size_t size;
} Buffer;

static VkDevice device;

// A driver for the CPU has one type of memory, which the host sees.
static VkDeviceMemory allocate(VkMemoryRequirements needs) {
    VkDeviceMemory memory;
    VK(vkAllocateMemory(device, NEW(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = needs.size), NULL, &memory));
    return memory;
}

static Buffer load(const char *path) {
    FILE *file = fopen(path, "rb");
    MUST(file && !fseek(file, 0, SEEK_END));
    Buffer buffer = {.size = ftell(file)};
    VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
    VK(vkCreateBuffer(device, NEW(BufferCreateInfo, BUFFER_CREATE_INFO, .size = buffer.size, .usage = usage), NULL, &buffer.handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
    VkDeviceMemory memory = allocate(needs);
    VK(vkBindBufferMemory(device, buffer.handle, memory, 0));
    VK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &buffer.bytes));
    rewind(file);
    MUST(fread(buffer.bytes, buffer.size, 1, file) == 1 && !fclose(file));
    return buffer;
}

static void open_device(void) {
    VkInstance instance;
    VkApplicationInfo *application = NEW(ApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3);
    VK(vkCreateInstance(NEW(InstanceCreateInfo, INSTANCE_CREATE_INFO, .pApplicationInfo = application), NULL, &instance));
    VkPhysicalDevice physical;
    MUST(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical) >= 0);
    VkPhysicalDeviceFeatures2 *features = NEW(PhysicalDeviceFeatures2, PHYSICAL_DEVICE_FEATURES_2,
        .pNext = NEW(PhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES));
    vkGetPhysicalDeviceFeatures2(physical, features);
    VkDeviceQueueCreateInfo *queue =
        NEW(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1});
    VK(vkCreateDevice(physical, NEW(DeviceCreateInfo, DEVICE_CREATE_INFO, .pNext = features,
        .queueCreateInfoCount = 1, .pQueueCreateInfos = queue), NULL, &device));
}

static uint32_t shrunk(uint32_t length, uint32_t level) { return length >> level ? length >> level : 1; }

// Records the commands that fill the image.
static VkImageView create_image(const float *n, Buffer texels, VkCommandBuffer commands) {
    VkImageViewType type = n[VIEW_TYPE];
    int is_cube = type == VK_IMAGE_VIEW_TYPE_CUBE || type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
    VkImage image;
    VK(vkCreateImage(device, NEW(ImageCreateInfo, IMAGE_CREATE_INFO,
        .flags = is_cube ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0, .imageType = is_cube ? 1 : type % 4,
        .format = n[FORMAT], .extent = {n[WIDTH], n[HEIGHT], n[DEPTH]}, .mipLevels = n[LEVELS],
        .arrayLayers = n[LAYERS], .samples = 1,
        .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT), NULL, &image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image, &needs);
    VK(vkBindImageMemory(device, image, allocate(needs), 0));

    VkImageAspectFlags aspect = n[IS_DEPTH] ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
    VkImageSubresourceRange all = {aspect, 0, n[LEVELS], 0, n[LAYERS]};
    VkImageMemoryBarrier *barrier = NEW(ImageMemoryBarrier, IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = image, .subresourceRange = all);
    VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(commands, stages, stages, 0, 0, NULL, 0, NULL, 1, barrier);
    for (uint32_t level = 0, offset = 0; level < n[LEVELS]; level++) {
        VkExtent3D size = {shrunk(n[WIDTH], level), shrunk(n[HEIGHT], level), shrunk(n[DEPTH], level)};
        VkBufferImageCopy copy = {offset, .imageSubresource = {aspect, level, 0, n[LAYERS]}, .imageExtent = size};
        vkCmdCopyBufferToImage(commands, texels.handle, image, VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
        offset += size.width * size.height * size.depth * (uint32_t)(n[LAYERS] * n[TEXEL_BYTES]);
    }
    barrier->oldLayout = VK_IMAGE_LAYOUT_GENERAL;
    vkCmdPipelineBarrier(commands, stages, stages, 0, 0, NULL, 0, NULL, 1, barrier);

    VkImageView view;
    VK(vkCreateImageView(device, NEW(ImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO,
        .image = image, .viewType = type, .format = n[FORMAT], .subresourceRange = all), NULL, &view));
    return view;
}

static VkSampler create_sampler(const float *n) {
    VkSampler sampler;
    VK(vkCreateSampler(device, NEW(SamplerCreateInfo, SAMPLER_CREATE_INFO,
        .magFilter = n[MAG], .minFilter = n[MIN], .mipmapMode = n[MIP],
        .addressModeU = n[WRAP_U], .addressModeV = n[WRAP_V], .addressModeW = n[WRAP_W], .borderColor = n[BORDER],
        .compareEnable = n[COMPARES], .compareOp = n[COMPARE_OP],
        .mipLodBias = n[BIAS], .minLod = n[MIN_LOD], .maxLod = n[MAX_LOD]), NULL, &sampler));
    return sampler;
}

static void bind_pipeline(Buffer code, VkDescriptorImageInfo image, Buffer input, Buffer output, VkCommandBuffer commands) {
    VkDescriptorType sampled = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
    VkDescriptorSetLayoutBinding slots[] = {{0, sampled, 1, stage}, {1, storage, 1, stage}, {2, storage, 1, stage}};
    VkDescriptorSetLayout set_layout;
    VK(vkCreateDescriptorSetLayout(device, NEW(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = 3, .pBindings = slots), NULL, &set_layout));
    VkDescriptorPool pool;
    VkDescriptorPoolSize sizes[] = {{sampled, 1}, {storage, 2}};
    VK(vkCreateDescriptorPool(device, NEW(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = 1, .poolSizeCount = 2, .pPoolSizes = sizes), NULL, &pool));
    VkDescriptorSet set;
    VK(vkAllocateDescriptorSets(device, NEW(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = pool, .descriptorSetCount = 1, .pSetLayouts = &set_layout), &set));
    for (uint32_t slot = 0; slot < 3; slot++) {
        VkDescriptorBufferInfo range = {slot == 1 ? input.handle : output.handle, 0, VK_WHOLE_SIZE};
        vkUpdateDescriptorSets(device, 1, NEW(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set,
            .dstBinding = slot, .descriptorCount = 1, .descriptorType = slots[slot].descriptorType,
            .pImageInfo = &image, .pBufferInfo = &range), 0, NULL);
    }

    VkPipelineLayout layout;
    VK(vkCreatePipelineLayout(device, NEW(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1, .pSetLayouts = &set_layout), NULL, &layout));
    VkShaderModule module;
    VK(vkCreateShaderModule(device, NEW(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO,
        .codeSize = code.size, .pCode = code.bytes), NULL, &module));
    VkPipeline pipeline;
    VK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, NEW(ComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO,
        .layout = layout, .stage = *NEW(PipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
            .stage = stage, .module = module, .pName = "main")), NULL, &pipeline));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
}

int main(int count, char **args) {
    MUST(count == 5 + COUNT);
    float n[COUNT];
    for (int i = 0; i < COUNT; i++) n[i] = strtof(args[5 + i], NULL);
    open_device();
    VkCommandPool pool;
    VK(vkCreateCommandPool(device, NEW(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO), NULL, &pool));
    VkCommandBuffer commands;
    VK(vkAllocateCommandBuffers(device, NEW(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = pool, .commandBufferCount = 1), &commands));
    VK(vkBeginCommandBuffer(commands, NEW(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)));

    VkDescriptorImageInfo image = {create_sampler(n), create_image(n, load(args[2]), commands), VK_IMAGE_LAYOUT_GENERAL};
    Buffer output = load(args[3]);
    bind_pipeline(load(args[1]), image, load(args[3]), output, commands);
    vkCmdDispatch(commands, n[GROUPS], 1, 1);
    VK(vkEndCommandBuffer(commands));
    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    VK(vkQueueSubmit(queue, 1, NEW(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands), VK_NULL_HANDLE));
    VK(vkQueueWaitIdle(queue));

    FILE *file = fopen(args[4], "wb");
    MUST(file && fwrite(output.bytes, output.size, 1, file) == 1 && !fclose(file));
    _Exit(0); // The driver's threads are still running.
}
