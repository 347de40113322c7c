//! What the device offers: its version, extensions, features and properties, all under Vulkan's names.
//!
//! The features of shaders are not listed here. They follow from the `cpu` profile, which `glisten check` uses too.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use ash::vk;

use super::{limits, profile};
use crate::settings::Settings;

pub fn api_version() -> u32 {
    vk::make_api_version(0, 1, 4, crate::registry::REGISTRY.revision)
}

const INSTANCE_EXTENSIONS: &str = "
    VK_EXT_debug_utils VK_EXT_headless_surface VK_KHR_device_group_creation VK_KHR_external_fence_capabilities
    VK_KHR_external_memory_capabilities VK_KHR_external_semaphore_capabilities VK_KHR_get_physical_device_properties2
    VK_KHR_get_surface_capabilities2 VK_KHR_surface VK_EXT_surface_maintenance1 VK_KHR_surface_maintenance1
    VK_EXT_swapchain_colorspace";

const WINDOW_EXTENSIONS: &str = if cfg!(x11) {
    "VK_KHR_xcb_surface VK_KHR_xlib_surface"
} else if cfg!(windows) {
    "VK_KHR_win32_surface"
} else {
    ""
};

/// First those that are a part of Vulkan 1.3, then those of 1.4, then the rest.
const DEVICE_EXTENSIONS: &str = "
    VK_EXT_4444_formats VK_EXT_descriptor_indexing VK_EXT_extended_dynamic_state VK_EXT_extended_dynamic_state2
    VK_EXT_host_query_reset VK_EXT_image_robustness VK_EXT_inline_uniform_block VK_EXT_pipeline_creation_cache_control
    VK_EXT_pipeline_creation_feedback VK_EXT_private_data VK_EXT_scalar_block_layout VK_EXT_separate_stencil_usage
    VK_EXT_shader_demote_to_helper_invocation VK_EXT_shader_viewport_index_layer VK_EXT_subgroup_size_control
    VK_EXT_texel_buffer_alignment VK_KHR_16bit_storage VK_KHR_8bit_storage VK_KHR_bind_memory2
    VK_KHR_buffer_device_address VK_KHR_copy_commands2 VK_KHR_create_renderpass2 VK_KHR_dedicated_allocation
    VK_KHR_depth_stencil_resolve VK_KHR_descriptor_update_template VK_KHR_device_group VK_KHR_draw_indirect_count
    VK_KHR_driver_properties VK_KHR_dynamic_rendering VK_KHR_external_fence VK_KHR_external_memory
    VK_KHR_external_semaphore VK_KHR_format_feature_flags2 VK_KHR_get_memory_requirements2 VK_KHR_image_format_list
    VK_KHR_imageless_framebuffer VK_KHR_maintenance1 VK_KHR_maintenance2 VK_KHR_maintenance3 VK_KHR_maintenance4
    VK_KHR_multiview VK_KHR_relaxed_block_layout VK_KHR_sampler_mirror_clamp_to_edge
    VK_KHR_separate_depth_stencil_layouts VK_KHR_shader_atomic_int64 VK_KHR_shader_draw_parameters
    VK_KHR_shader_float16_int8 VK_KHR_shader_float_controls VK_KHR_shader_integer_dot_product
    VK_KHR_shader_non_semantic_info VK_KHR_shader_subgroup_extended_types VK_KHR_shader_terminate_invocation
    VK_KHR_spirv_1_4 VK_KHR_storage_buffer_storage_class VK_KHR_synchronization2 VK_KHR_timeline_semaphore
    VK_KHR_uniform_buffer_standard_layout VK_KHR_variable_pointers VK_KHR_vulkan_memory_model
    VK_KHR_zero_initialize_workgroup_memory VK_EXT_sampler_filter_minmax VK_EXT_tooling_info
    VK_KHR_sampler_ycbcr_conversion

    VK_EXT_index_type_uint8 VK_EXT_line_rasterization VK_EXT_load_store_op_none VK_EXT_pipeline_robustness
    VK_EXT_vertex_attribute_divisor VK_KHR_dynamic_rendering_local_read VK_KHR_index_type_uint8
    VK_KHR_line_rasterization VK_KHR_load_store_op_none VK_KHR_maintenance5 VK_KHR_maintenance6 VK_KHR_map_memory2
    VK_KHR_push_descriptor VK_KHR_shader_expect_assume VK_KHR_shader_float_controls2 VK_KHR_shader_subgroup_rotate
    VK_KHR_vertex_attribute_divisor VK_EXT_global_priority VK_EXT_global_priority_query VK_EXT_host_image_copy
    VK_KHR_global_priority

    VK_EXT_calibrated_timestamps VK_EXT_image_sliced_view_of_3d VK_EXT_image_view_min_lod VK_EXT_memory_budget
    VK_EXT_memory_priority VK_EXT_swapchain_maintenance1 VK_EXT_zero_initialize_device_memory
    VK_KHR_calibrated_timestamps VK_KHR_compute_shader_derivatives VK_KHR_maintenance7 VK_KHR_maintenance8
    VK_KHR_maintenance9 VK_KHR_maintenance10 VK_KHR_present_id VK_KHR_present_wait
    VK_KHR_shader_relaxed_extended_instruction VK_KHR_swapchain_maintenance1 VK_EXT_pageable_device_local_memory

    VK_AMD_shader_trinary_minmax VK_EXT_attachment_feedback_loop_layout VK_EXT_color_write_enable
    VK_EXT_conditional_rendering VK_EXT_depth_clip_control VK_EXT_depth_clip_enable
    VK_EXT_dynamic_rendering_unused_attachments VK_EXT_extended_dynamic_state3 VK_EXT_image_2d_view_of_3d
    VK_EXT_multi_draw VK_EXT_mutable_descriptor_type VK_EXT_nested_command_buffer VK_EXT_post_depth_coverage
    VK_EXT_primitive_topology_list_restart VK_EXT_provoking_vertex VK_EXT_robustness2 VK_EXT_shader_atomic_float
    VK_EXT_shader_atomic_float2 VK_EXT_shader_image_atomic_int64 VK_EXT_shader_replicated_composites
    VK_EXT_shader_stencil_export VK_EXT_shader_subgroup_ballot VK_EXT_shader_subgroup_vote
    VK_KHR_acceleration_structure VK_KHR_deferred_host_operations VK_KHR_pipeline_library VK_KHR_ray_query
    VK_KHR_ray_tracing_maintenance1 VK_KHR_ray_tracing_pipeline VK_KHR_ray_tracing_position_fetch
    VK_KHR_cooperative_matrix VK_KHR_shader_bfloat16
    VK_EXT_vertex_input_dynamic_state VK_GOOGLE_decorate_string VK_GOOGLE_hlsl_functionality1 VK_GOOGLE_user_type
    VK_KHR_robustness2 VK_KHR_shader_fma VK_KHR_shader_maximal_reconvergence VK_KHR_shader_quad_control
    VK_KHR_shader_subgroup_uniform_control_flow VK_KHR_swapchain VK_KHR_swapchain_mutable_format
    VK_KHR_workgroup_memory_explicit_layout VK_EXT_attachment_feedback_loop_dynamic_state VK_EXT_border_color_swizzle
    VK_EXT_custom_border_color VK_EXT_non_seamless_cube_map VK_KHR_incremental_present VK_KHR_unified_image_layouts

    VK_EXT_blend_operation_advanced VK_EXT_conservative_rasterization VK_EXT_depth_bias_control
    VK_EXT_depth_clamp_zero_one VK_EXT_fragment_shader_interlock VK_EXT_graphics_pipeline_library VK_EXT_mesh_shader
    VK_EXT_primitives_generated_query VK_EXT_sample_locations VK_EXT_shader_object VK_EXT_transform_feedback
    VK_EXT_legacy_vertex_attributes VK_KHR_depth_clamp_zero_one VK_KHR_fragment_shader_barycentric";

/// The features, and the properties that are true, beyond those that a version requires or a shader can need.
const FEATURES: &str = "
    alphaToOne depthBiasClamp depthBounds depthClamp drawIndirectFirstInstance fillModeNonSolid fullDrawIndexUint32
    independentBlend largePoints logicOp multiDrawIndirect occlusionQueryPrecise inheritedQueries wideLines
    variableMultisampleRate drawIndirectCount samplerMirrorClampToEdge vulkanMemoryModelAvailabilityVisibilityChains
    workgroupMemoryExplicitLayoutScalarBlockLayout shaderStorageImageExtendedFormats shaderMaximalReconvergence
    shaderSubgroupRotateClustered shaderSubgroupUniformControlFlow
    textureCompressionBC textureCompressionETC2 textureCompressionASTC_LDR

    hostImageCopy identicalMemoryTypeRequirements imageSlicedViewOf3D minLod memoryPriority zeroInitializeDeviceMemory
    maintenance7 maintenance8 maintenance9 maintenance10 resolveSrgbFormatAppliesTransferFunction
    presentId presentWait swapchainMaintenance1 shaderRelaxedExtendedInstruction pageableDeviceLocalMemory

    pipelineStatisticsQuery
    samplerAnisotropy samplerFilterMinmax customBorderColors customBorderColorWithoutFormat borderColorSwizzle
    borderColorSwizzleFromImage nonSeamlessCubeMap attachmentFeedbackLoopDynamicState unifiedImageLayouts

    accelerationStructure accelerationStructureIndirectBuild descriptorBindingAccelerationStructureUpdateAfterBind
    cooperativeMatrixRobustBufferAccess integerDotProduct4x8BitPackedSignedAccelerated
    integerDotProduct4x8BitPackedUnsignedAccelerated integerDotProduct4x8BitPackedMixedSignednessAccelerated
    rayTracingPipelineTraceRaysIndirect rayTracingPipelineTraceRaysIndirect2

    descriptorIndexing descriptorBindingPartiallyBound descriptorBindingUpdateUnusedWhilePending
    descriptorBindingVariableDescriptorCount descriptorBindingUniformBufferUpdateAfterBind
    descriptorBindingSampledImageUpdateAfterBind descriptorBindingStorageImageUpdateAfterBind
    descriptorBindingStorageBufferUpdateAfterBind descriptorBindingUniformTexelBufferUpdateAfterBind
    descriptorBindingStorageTexelBufferUpdateAfterBind descriptorBindingInlineUniformBlockUpdateAfterBind
    mutableDescriptorType robustBufferAccess2 robustImageAccess2 nullDescriptor pipelineRobustness

    extendedDynamicState extendedDynamicState2 extendedDynamicState2LogicOp vertexInputDynamicState colorWriteEnable
    extendedDynamicState3DepthClampEnable extendedDynamicState3PolygonMode extendedDynamicState3RasterizationSamples
    extendedDynamicState3SampleMask extendedDynamicState3AlphaToCoverageEnable extendedDynamicState3AlphaToOneEnable
    extendedDynamicState3LogicOpEnable extendedDynamicState3ColorBlendEnable extendedDynamicState3ColorBlendEquation
    extendedDynamicState3ColorWriteMask extendedDynamicState3DepthClipEnable extendedDynamicState3ProvokingVertexMode
    extendedDynamicState3LineRasterizationMode extendedDynamicState3DepthClipNegativeOneToOne

    extendedDynamicState2PatchControlPoints extendedDynamicState3TessellationDomainOrigin
    extendedDynamicState3RasterizationStream extendedDynamicState3ConservativeRasterizationMode
    extendedDynamicState3ExtraPrimitiveOverestimationSize extendedDynamicState3SampleLocationsEnable
    extendedDynamicState3ColorBlendAdvanced

    multiviewGeometryShader multiviewTessellationShader multiviewMeshShader taskShader meshShader meshShaderQueries
    primitiveTopologyPatchListRestart transformFeedbackPreservesProvokingVertex
    transformFeedbackPreservesTriangleFanProvokingVertex transformFeedbackQueries transformFeedbackDraw
    transformFeedbackStreamsLinesTriangles transformFeedbackRasterizationStreamSelect primitivesGeneratedQuery
    primitivesGeneratedQueryWithRasterizerDiscard primitivesGeneratedQueryWithNonZeroStreams
    prefersLocalInvocationVertexOutput prefersLocalInvocationPrimitiveOutput prefersCompactVertexOutput
    graphicsPipelineLibrary graphicsPipelineLibraryFastLinking shaderObject
    graphicsPipelineLibraryIndependentInterpolationDecoration advancedBlendCoherentOperations
    advancedBlendIndependentBlend advancedBlendNonPremultipliedSrcColor advancedBlendNonPremultipliedDstColor
    advancedBlendCorrelatedOverlap primitiveUnderestimation fullyCoveredFragmentShaderInputVariable
    conservativeRasterizationPostDepthCoverage depthBiasControl leastRepresentableValueForceUnormRepresentation
    floatRepresentation depthBiasExact depthClampZeroOne variableSampleLocations legacyVertexAttributes
    nativeUnalignedPerformance smoothLines stippledRectangularLines stippledBresenhamLines stippledSmoothLines
    extendedDynamicState3LineStippleEnable

    attachmentFeedbackLoopLayout conditionalRendering inheritedConditionalRendering depthClipControl depthClipEnable
    dynamicRenderingLocalRead dynamicRenderingUnusedAttachments formatA4R4G4B4 formatA4B4G4R4 image2DViewOf3D
    sampler2DViewOf3D indexTypeUint8 rectangularLines bresenhamLines maintenance5 maintenance6 multiDraw
    nestedCommandBuffer nestedCommandBufferRendering nestedCommandBufferSimultaneousUse primitiveTopologyListRestart
    provokingVertexLast texelBufferAlignment vertexAttributeInstanceRateDivisor vertexAttributeInstanceRateZeroDivisor

    timestampComputeAndGraphics strictLines standardSampleLocations quadOperationsInAllStages
    subgroupQuadOperationsInAllStages independentResolve independentResolveNone robustBufferAccessUpdateAfterBind
    storageTexelBufferOffsetSingleTexelAlignment uniformTexelBufferOffsetSingleTexelAlignment
    shaderUniformBufferArrayNonUniformIndexingNative shaderSampledImageArrayNonUniformIndexingNative
    shaderStorageBufferArrayNonUniformIndexingNative shaderStorageImageArrayNonUniformIndexingNative
    shaderInputAttachmentArrayNonUniformIndexingNative quadDivergentImplicitLod supportsNonZeroFirstInstance
    provokingVertexModePerPipeline dynamicPrimitiveTopologyUnrestricted polygonModePointSize
    earlyFragmentMultisampleCoverageAfterSampleCounting earlyFragmentSampleMaskTestBeforeSampleCounting
    depthStencilSwizzleOneSupport blockTexelViewCompatibleMultipleLayers filterMinmaxSingleComponentFormats
    filterMinmaxImageComponentMapping dynamicRenderingLocalReadDepthStencilAttachments
    dynamicRenderingLocalReadMultisampledAttachments";

static ALL_FEATURES: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
    let mut features: BTreeSet<_> = FEATURES.split_whitespace().collect();
    features.extend(
        crate::registry::REGISTRY
            .required_features
            .iter()
            .map(|each| each.1),
    );
    for atom in glisten_caps::cpu::profile().atoms.iter() {
        features.extend(glisten_caps::vulkan::grants(atom));
    }
    features
});

pub fn instance_extensions() -> Vec<&'static str> {
    let mut names: Vec<_> = INSTANCE_EXTENSIONS.split_whitespace().collect();
    names.extend(WINDOW_EXTENSIONS.split_whitespace());
    names
}

pub struct Offer {
    pub api_version: u32,
    pub extensions: Vec<&'static str>,
    /// With the properties that are true.
    pub features: BTreeSet<&'static str>,
    /// One that is missing is zero. Text is its bytes.
    pub properties: BTreeMap<&'static str, Vec<f64>>,
}

impl Offer {
    pub fn new(settings: &Settings) -> Result<Offer, String> {
        let mut offer = Offer {
            api_version: api_version(),
            extensions: DEVICE_EXTENSIONS.split_whitespace().collect(),
            features: ALL_FEATURES.clone(),
            properties: limits::properties(settings),
        };
        if let Some(name) = &settings.profile {
            profile::shrink(&mut offer, name)?;
        }
        offer
            .properties
            .insert("apiVersion", vec![offer.api_version.into()]);
        Ok(offer)
    }

    pub fn limit(&self, name: &str) -> u32 {
        self.properties[name][0] as u32
    }
}
