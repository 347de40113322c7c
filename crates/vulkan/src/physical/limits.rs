//! The device's properties that are numbers or text.

use std::collections::BTreeMap;

use ash::vk;
use glisten_base::limits;
use glisten_device::image::MAX_ANISOTROPY;
use glisten_device::*;

use crate::settings::Settings;

pub const MAX_SETS: usize = 32;
pub const MAX_PUSH_CONSTANT_BYTES: usize = 256;
pub const MAX_VERTEX_BINDINGS: usize = 32;
pub const MAX_VIEWPORTS: usize = 16;
pub const MAX_INLINE_BYTES: u32 = 4096;
pub const MAX_COLOR_ATTACHMENTS: usize = 8;
/// That of buffers and images in memory: a cache line.
pub const ALIGNMENT: u64 = 64;
/// It changes with the version, since a pipeline cache is valid for one only.
pub const CACHE_UUID: [u8; 16] = glisten_device::rays::SERIAL_IDENTITY;

/// A limit that a profile can lower.
pub struct Limit {
    /// Those that have the same values.
    pub names: &'static str,
    pub ours: &'static [f64],
    /// What the specification's table "Required Limits" asks of a device that has the feature behind it.
    pub required: &'static [f64],
}

macro_rules! limits {
    ($($names:literal $($ours:expr),+ => $($required:expr),+;)*) => {
        &[$(Limit { names: $names, ours: &[$($ours as f64),+], required: &[$($required as f64),+] }),*]
    };
}

const DESCRIPTORS: u64 = limits::DESCRIPTORS.most;
/// One, two, four and eight; and one and four.
const SAMPLE_COUNTS: u32 = 0b1111;
const REQUIRED_SAMPLE_COUNTS: u32 = 0b101;

pub const LIMITS: &[Limit] = limits! {
    "maxImageDimension1D maxImageDimension2D maxImageDimensionCube" MAX_SIZE => 4096;
    "maxImageDimension3D maxImageArrayLayers maxFramebufferLayers" 2048 => 256;
    "maxFramebufferWidth maxFramebufferHeight" MAX_SIZE => 4096;
    "maxTexelBufferElements" 1 << 27 => 65536;
    "maxUniformBufferRange" 1 << 30 => 16384;
    "maxStorageBufferRange" MAX_BYTES => 1 << 27;
    "maxMemoryAllocationSize maxBufferSize" MAX_BYTES => 1 << 30;
    "maxPushConstantsSize" MAX_PUSH_CONSTANT_BYTES => 128;
    "maxMemoryAllocationCount" 1 << 20 => 4096;
    "maxSamplerAllocationCount" 1 << 20 => 4000;
    "bufferImageGranularity" 1 => 131072;
    "maxBoundDescriptorSets" MAX_SETS => 4;
    "maxPerSetDescriptors" DESCRIPTORS => 1024;
    "maxPerStageDescriptorSamplers maxPerStageDescriptorSampledImages" DESCRIPTORS => 16;
    "maxPerStageDescriptorUniformBuffers" DESCRIPTORS => 12;
    "maxPerStageDescriptorStorageBuffers maxPerStageDescriptorStorageImages" DESCRIPTORS => 4;
    "maxPerStageDescriptorInputAttachments maxDescriptorSetInputAttachments" 1024 => 4;
    "maxPerStageResources" DESCRIPTORS => 128;
    "maxDescriptorSetSamplers maxDescriptorSetSampledImages" DESCRIPTORS => 96;
    "maxDescriptorSetUniformBuffers" DESCRIPTORS => 72;
    "maxDescriptorSetStorageBuffers maxDescriptorSetStorageImages" DESCRIPTORS => 24;
    "maxDescriptorSetUniformBuffersDynamic maxDescriptorSetUpdateAfterBindUniformBuffersDynamic" 1024 => 8;
    "maxDescriptorSetStorageBuffersDynamic maxDescriptorSetUpdateAfterBindStorageBuffersDynamic" 1024 => 4;
    "maxDescriptorSetTotalUniformBuffersDynamic maxDescriptorSetUpdateAfterBindTotalUniformBuffersDynamic" 1024 => 8;
    "maxDescriptorSetTotalStorageBuffersDynamic maxDescriptorSetUpdateAfterBindTotalStorageBuffersDynamic" 1024 => 4;
    "maxDescriptorSetTotalBuffersDynamic maxDescriptorSetUpdateAfterBindTotalBuffersDynamic" 2048 => 12;
    "maxUpdateAfterBindDescriptorsInAllPools" u32::MAX => 500_000;
    "maxPerStageDescriptorUpdateAfterBindSamplers maxPerStageDescriptorUpdateAfterBindStorageBuffers
     maxPerStageDescriptorUpdateAfterBindSampledImages maxPerStageDescriptorUpdateAfterBindStorageImages
     maxPerStageUpdateAfterBindResources maxDescriptorSetUpdateAfterBindSamplers
     maxDescriptorSetUpdateAfterBindStorageBuffers maxDescriptorSetUpdateAfterBindSampledImages
     maxDescriptorSetUpdateAfterBindStorageImages" DESCRIPTORS => 500_000;
    "maxPerStageDescriptorUpdateAfterBindUniformBuffers" DESCRIPTORS => 12;
    "maxDescriptorSetUpdateAfterBindUniformBuffers" DESCRIPTORS => 72;
    "maxPerStageDescriptorUpdateAfterBindInputAttachments maxDescriptorSetUpdateAfterBindInputAttachments" 1024 => 4;
    "maxInlineUniformBlockSize" MAX_INLINE_BYTES => 256;
    "maxInlineUniformTotalSize" 65536 => 256;
    "maxPerStageDescriptorInlineUniformBlocks maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks
     maxDescriptorSetInlineUniformBlocks maxDescriptorSetUpdateAfterBindInlineUniformBlocks" 16 => 4;
    "maxPerStageDescriptorAccelerationStructures maxDescriptorSetAccelerationStructures" DESCRIPTORS => 16;
    "maxPerStageDescriptorUpdateAfterBindAccelerationStructures
     maxDescriptorSetUpdateAfterBindAccelerationStructures" DESCRIPTORS => 500_000;
    "maxGeometryCount maxInstanceCount" (1 << 24) - 1 => (1 << 24) - 1;
    "maxPrimitiveCount" (1 << 29) - 1 => (1 << 29) - 1;
    "minAccelerationStructureScratchOffsetAlignment" 16 => 256;
    "maxRayRecursionDepth" 31 => 1;
    "maxRayDispatchInvocationCount" 1 << 30 => 1 << 30;
    "maxRayHitAttributeSize" limits::HIT_ATTRIBUTE_WORDS.most => 32;
    "maxShaderGroupStride" 1 << 16 => 4096;
    "maxPushDescriptors" 64 => 32;
    "maxVertexInputAttributes maxVertexInputBindings" MAX_VERTEX_BINDINGS => 16;
    "maxVertexInputAttributeOffset" 65535 => 2047;
    "maxVertexInputBindingStride" 65536 => 2048;
    "maxVertexAttribDivisor" u32::MAX => 65535;
    "maxVertexOutputComponents maxFragmentInputComponents" 128 => 64;
    "maxTessellationGenerationLevel" MAX_TESSELLATION_LEVEL => 64;
    "maxTessellationPatchSize" MAX_PATCH_SIZE => 32;
    "maxTessellationControlPerVertexInputComponents maxTessellationControlPerVertexOutputComponents
     maxTessellationEvaluationInputComponents maxTessellationEvaluationOutputComponents
     maxGeometryInputComponents maxGeometryOutputComponents" 128 => 64;
    "maxTessellationControlPerPatchOutputComponents" 128 => 120;
    "maxTessellationControlTotalOutputComponents" 4224 => 2048;
    "maxGeometryShaderInvocations" MAX_GEOMETRY_INVOCATIONS => 32;
    "maxGeometryOutputVertices" MAX_GEOMETRY_VERTICES => 256;
    "maxGeometryTotalOutputComponents" 1024 => 1024;
    "maxTransformFeedbackStreams" MAX_STREAMS => 1;
    "maxTransformFeedbackBuffers" MAX_FEEDBACK_BUFFERS => 1;
    "maxTransformFeedbackBufferSize" MAX_BYTES => 1 << 27;
    "maxTransformFeedbackStreamDataSize maxTransformFeedbackBufferDataSize" 512 => 512;
    "maxTransformFeedbackBufferDataStride" 2048 => 512;
    "maxTaskWorkGroupTotalCount maxMeshWorkGroupTotalCount" 1 << 22 => 1 << 22;
    "maxTaskWorkGroupCount maxMeshWorkGroupCount" 65535, 65535, 65535 => 65535, 65535, 65535;
    "maxTaskWorkGroupInvocations maxMeshWorkGroupInvocations" 1024 => 128;
    "maxTaskWorkGroupSize maxMeshWorkGroupSize" 1024, 1024, 1024 => 128, 128, 128;
    "maxTaskPayloadSize" 16384 => 16384;
    "maxTaskSharedMemorySize maxTaskPayloadAndSharedMemorySize maxMeshOutputMemorySize" 32768 => 32768;
    "maxMeshSharedMemorySize maxMeshPayloadAndSharedMemorySize" 32768 => 28672;
    "maxMeshPayloadAndOutputMemorySize" 49152 => 48128;
    "maxMeshOutputComponents" 128 => 128;
    "maxMeshOutputVertices maxMeshOutputPrimitives" 256 => 256;
    "maxMeshOutputLayers" 2048 => 8;
    "maxMeshMultiviewViewCount" 32 => 1;
    "advancedBlendMaxColorAttachments" MAX_COLOR_ATTACHMENTS => 1;
    "maxFragmentOutputAttachments maxColorAttachments" MAX_COLOR_ATTACHMENTS => 4;
    "maxFragmentDualSrcAttachments" 1 => 1;
    "maxFragmentCombinedOutputResources" DESCRIPTORS => 4;
    "maxComputeSharedMemorySize" 65536 => 16384;
    "maxComputeWorkGroupCount" i32::MAX, 65535, 65535 => 65535, 65535, 65535;
    "maxComputeWorkGroupInvocations" 1024 => 128;
    "maxComputeWorkGroupSize" 1024, 1024, 1024 => 128, 128, 64;
    "maxDrawIndexedIndexValue" u32::MAX => u32::MAX;
    "maxDrawIndirectCount" u32::MAX => 65535;
    "maxMultiDrawCount" 2048 => 1024;
    "maxSamplerLodBias" 16 => 2;
    "maxSamplerAnisotropy" MAX_ANISOTROPY => 16;
    "maxCustomBorderColorSamplers" 1 << 20 => 32;
    "maxViewports" MAX_VIEWPORTS => 16;
    "maxViewportDimensions" MAX_SIZE, MAX_SIZE => 4096, 4096;
    "viewportBoundsRange" -2 * MAX_SIZE as i32, 2 * MAX_SIZE - 1 => -8192, 8191;
    "minTexelBufferOffsetAlignment minUniformBufferOffsetAlignment minStorageBufferOffsetAlignment" 16 => 256;
    "minTexelOffset minTexelGatherOffset" -32 => -8;
    "maxTexelOffset maxTexelGatherOffset" 31 => 7;
    "minInterpolationOffset" -0.5 => -0.5;
    "maxInterpolationOffset" 0.5 => 0.4375;
    "framebufferColorSampleCounts framebufferDepthSampleCounts framebufferStencilSampleCounts
     framebufferNoAttachmentsSampleCounts sampledImageColorSampleCounts sampledImageDepthSampleCounts
     sampledImageStencilSampleCounts storageImageSampleCounts" SAMPLE_COUNTS => REQUIRED_SAMPLE_COUNTS;
    "sampledImageIntegerSampleCounts framebufferIntegerColorSampleCounts" SAMPLE_COUNTS => 1;
    "maxClipDistances maxCullDistances maxCombinedClipAndCullDistances" 8 => 8;
    "pointSizeRange" 1, MAX_WIDTH => 1, 64;
    "lineWidthRange" 1, MAX_WIDTH => 1, 8;
    "nonCoherentAtomSize" 64 => 256;
    "maxMultiviewViewCount" 32 => 6;
    "maxMultiviewInstanceIndex" u32::MAX => (1 << 27) - 1;
    "maxTimelineSemaphoreValueDifference" u64::MAX => i32::MAX;
};

/// These tell how the device behaves, so no profile changes them.
const FACTS: &[(&str, f64)] = &[
    ("deviceType", vk::PhysicalDeviceType::CPU.as_raw() as f64),
    (
        "subPixelPrecisionBits subTexelPrecisionBits mipmapPrecisionBits viewportSubPixelBits",
        8.0,
    ),
    (
        "subPixelInterpolationOffsetBits lineSubPixelPrecisionBits",
        8.0,
    ),
    ("pointSizeGranularity lineWidthGranularity", 1.0 / 128.0),
    ("minMemoryMapAlignment", ALIGNMENT as f64),
    (
        "optimalBufferCopyOffsetAlignment optimalBufferCopyRowPitchAlignment",
        1.0,
    ),
    (
        "storageTexelBufferOffsetAlignmentBytes uniformTexelBufferOffsetAlignmentBytes",
        16.0,
    ),
    (
        "robustStorageBufferAccessSizeAlignment robustUniformBufferAccessSizeAlignment",
        1.0,
    ),
    (
        "maxSampleMaskWords timestampPeriod maxCombinedImageSamplerDescriptorCount",
        1.0,
    ),
    (
        "meshOutputPerVertexGranularity meshOutputPerPrimitiveGranularity shaderBinaryVersion",
        1.0,
    ),
    (
        "maxPreferredTaskWorkGroupInvocations maxPreferredMeshWorkGroupInvocations",
        64.0,
    ),
    ("primitiveOverestimationSize", 1.0 / 256.0),
    ("sampleLocationSampleCounts", (SAMPLE_COUNTS - 1) as f64),
    ("sampleLocationSubPixelBits", 4.0),
    ("discreteQueuePriorities", 2.0),
    (
        "shaderGroupHandleSize shaderGroupHandleCaptureReplaySize shaderGroupHandleAlignment shaderGroupBaseAlignment",
        glisten_device::rays::HANDLE_BYTES as f64,
    ),
    ("maxCommandBufferNestingLevel", 64.0),
    ("maxComputeWorkgroupSubgroups", 256.0),
    (
        "supportedDepthResolveModes supportedStencilResolveModes",
        vk::ResolveModeFlags::SAMPLE_ZERO.as_raw() as f64,
    ),
    (
        "denormBehaviorIndependence roundingModeIndependence",
        vk::ShaderFloatControlsIndependence::ALL.as_raw() as f64,
    ),
    (
        "pointClippingBehavior",
        vk::PointClippingBehavior::ALL_CLIP_PLANES.as_raw() as f64,
    ),
    // The shaders of a ray tracing pipeline share their lanes, so none can ask for a size of its own.
    ("requiredSubgroupSizeStages", STAGES as f64),
    (
        "cooperativeMatrixSupportedStages",
        vk::ShaderStageFlags::COMPUTE.as_raw() as f64,
    ),
    (
        "supportedStages subgroupSupportedStages",
        (STAGES | crate::rays::pipeline::ALL_STAGES.as_raw()) as f64,
    ),
    // From the basic ones to the quads, and the two of rotation.
    (
        "supportedOperations subgroupSupportedOperations",
        0b110_1111_1111 as f64,
    ),
    (
        "defaultRobustnessStorageBuffers defaultRobustnessUniformBuffers defaultRobustnessVertexInputs",
        vk::PipelineRobustnessBufferBehaviorEXT::ROBUST_BUFFER_ACCESS_2.as_raw() as f64,
    ),
    (
        "defaultRobustnessImages",
        vk::PipelineRobustnessImageBehaviorEXT::ROBUST_IMAGE_ACCESS_2.as_raw() as f64,
    ),
];

const STAGES: u32 = vk::ShaderStageFlags::ALL_GRAPHICS.as_raw()
    | vk::ShaderStageFlags::TASK_EXT.as_raw()
    | vk::ShaderStageFlags::MESH_EXT.as_raw()
    | vk::ShaderStageFlags::COMPUTE.as_raw();

/// The layouts in which the host can copy an image.
const HOST_LAYOUTS: [vk::ImageLayout; 17] = {
    use vk::ImageLayout as L;
    [
        L::GENERAL,
        L::COLOR_ATTACHMENT_OPTIMAL,
        L::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
        L::DEPTH_STENCIL_READ_ONLY_OPTIMAL,
        L::SHADER_READ_ONLY_OPTIMAL,
        L::TRANSFER_SRC_OPTIMAL,
        L::TRANSFER_DST_OPTIMAL,
        L::PREINITIALIZED,
        L::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL,
        L::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL,
        L::DEPTH_ATTACHMENT_OPTIMAL,
        L::DEPTH_READ_ONLY_OPTIMAL,
        L::STENCIL_ATTACHMENT_OPTIMAL,
        L::STENCIL_READ_ONLY_OPTIMAL,
        L::READ_ONLY_OPTIMAL,
        L::ATTACHMENT_OPTIMAL,
        L::ATTACHMENT_FEEDBACK_LOOP_OPTIMAL_EXT,
    ]
};

/// The vendor, the driver's id and the version of conformance stay zero: Khronos has given us none.
pub fn properties(settings: &Settings) -> BTreeMap<&'static str, Vec<f64>> {
    let mut properties = BTreeMap::new();
    let mut set = |names: &'static str, values: &[f64]| {
        properties.extend(names.split_whitespace().map(|name| (name, values.to_vec())));
    };
    for limit in LIMITS {
        set(limit.names, limit.ours);
    }
    for &(names, value) in FACTS {
        set(names, &[value]);
    }
    set(
        "pCopySrcLayouts pCopyDstLayouts",
        &HOST_LAYOUTS.map(|layout| layout.as_raw().into()),
    );
    set("subgroupSize", &[settings.options.subgroup_size.into()]);
    set(
        "minSubgroupSize",
        &[settings.subgroup_size.unwrap_or(4).into()],
    );
    set(
        "maxSubgroupSize",
        &[settings.subgroup_size.unwrap_or(64).into()],
    );
    set("maxSampleLocationGridSize", &[1.0, 1.0]);
    set("sampleLocationCoordinateRange", &[0.0, 15.0 / 16.0]);
    set("shaderBinaryUUID", &CACHE_UUID.map(f64::from));
    let version = env!("CARGO_PKG_VERSION");
    let numbers: Vec<u32> = version
        .split('.')
        .map(|part| part.parse().unwrap_or(0))
        .collect();
    set(
        "driverVersion",
        &[vk::make_api_version(0, numbers[0], numbers[1], numbers[2]).into()],
    );
    for (names, text) in [
        ("deviceName driverName deviceUUID", &b"glisten"[..]),
        ("driverInfo", version.as_bytes()),
        (
            "pipelineCacheUUID driverUUID optimalTilingLayoutUUID",
            &CACHE_UUID,
        ),
    ] {
        set(
            names,
            &text.iter().copied().map(f64::from).collect::<Vec<_>>(),
        );
    }
    properties
}
