//! The table of commands. Aliases, and which version or extension has each command, come from the registry.
//!
//! A function may leave out the last parameters of its command, as the C ABI of every 64-bit system allows.

use std::ffi::c_char;
use std::sync::Arc;

use ash::vk;
use glisten_device::image::{ImageView, Sampler};
use glisten_device::{QueryPool, Signal};

use crate::abi::{Command, Function, Outcome, text};
use crate::command::{self, bind, pass, state, transfer, work};
use crate::object::{Object, Pool, destroy};
use crate::physical::{self, formats};
use crate::rays::{self, structure};
use crate::registry::REGISTRY;
use crate::wsi::{self, swapchain};
use crate::{
    clock, debug, descriptor, device, image, instance, memory, pipeline, query, render_pass, sync,
};

/// The loader keeps back the commands that an instance has not enabled.
pub fn get_instance_proc_addr(_: vk::Instance, name: *const c_char) -> Option<Function> {
    function(REGISTRY.commands.get(text(name))?.canonical_name)
}

fn get_device_proc_addr(device: &Object<device::Device>, name: *const c_char) -> Option<Function> {
    let command = REGISTRY.commands.get(text(name))?;
    let is_enabled = command
        .providers
        .iter()
        .any(|provider| device.enabled.contains(provider));
    if !command.is_of_device || !is_enabled {
        return None;
    }
    function(command.canonical_name)
}

fn nothing_to_do(_: usize) -> Outcome {
    Ok(())
}

fn lacks_feature(_: usize) -> Outcome {
    Err(vk::Result::ERROR_FEATURE_NOT_PRESENT)
}

fn no_capture_address(_: vk::Device) -> u64 {
    0
}

fn no_layers(count: &mut u32) -> Outcome {
    *count = 0;
    Ok(())
}

fn no_layers_or_tools(_: vk::PhysicalDevice, count: &mut u32) -> Outcome {
    no_layers(count)
}

fn nothing_sparse(_: usize, _: usize, count: &mut u32) {
    *count = 0;
}

fn no_sparse_formats(
    _: vk::PhysicalDevice,
    _: i32,
    _: i32,
    _: u32,
    _: u32,
    _: i32,
    count: &mut u32,
) {
    *count = 0;
}

const fn is_recorded(name: &str) -> bool {
    matches!(name.as_bytes(), [b'v', b'k', b'C', b'm', b'd', ..])
}

/// Commands that share a function count as recorded if the first one is.
macro_rules! commands {
    ($($(#[$condition:meta])? $first:ident $($name:ident)* => $function:expr,)*) => {
        fn function(name: &str) -> Option<Function> {
            match name {
                $($(#[$condition])? stringify!($first) $(| stringify!($name))* => Some($function.export::<{ is_recorded(stringify!($first)) }>()),)*
                _ => None,
            }
        }
    };
}

commands! {
    // Instances and physical devices
    vkGetInstanceProcAddr => get_instance_proc_addr,
    vkGetDeviceProcAddr => get_device_proc_addr,
    vkEnumerateInstanceVersion => instance::enumerate_version,
    vkEnumerateInstanceExtensionProperties => instance::enumerate_extensions,
    vkEnumerateInstanceLayerProperties => no_layers,
    vkCreateInstance => instance::create_instance,
    vkDestroyInstance => instance::destroy_instance,
    vkEnumeratePhysicalDevices => instance::enumerate_physical_devices,
    vkEnumeratePhysicalDeviceGroups => instance::enumerate_physical_device_groups,
    vkEnumerateDeviceExtensionProperties => physical::enumerate_extensions,
    vkEnumerateDeviceLayerProperties vkGetPhysicalDeviceToolProperties => no_layers_or_tools,
    vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR => physical::matrices::get_properties,
    vkGetPhysicalDeviceFeatures => physical::get_features,
    vkGetPhysicalDeviceFeatures2 => physical::get_features2,
    vkGetPhysicalDeviceProperties => physical::get_properties,
    vkGetPhysicalDeviceProperties2 => physical::get_properties2,
    vkGetPhysicalDeviceQueueFamilyProperties => physical::get_queue_families,
    vkGetPhysicalDeviceQueueFamilyProperties2 => physical::get_queue_families2,
    vkGetPhysicalDeviceMemoryProperties => physical::get_memory_properties,
    vkGetPhysicalDeviceMemoryProperties2 => physical::get_memory_properties2,
    vkGetPhysicalDeviceExternalBufferProperties => physical::get_external_buffer_properties,
    vkGetPhysicalDeviceExternalFenceProperties => physical::get_external_fence_properties,
    vkGetPhysicalDeviceExternalSemaphoreProperties => physical::get_external_semaphore_properties,
    vkGetPhysicalDeviceMultisamplePropertiesEXT => physical::get_multisample_properties,
    vkGetPhysicalDeviceFormatProperties => formats::get_properties,
    vkGetPhysicalDeviceFormatProperties2 => formats::get_properties2,
    vkGetPhysicalDeviceImageFormatProperties => formats::get_image_properties,
    vkGetPhysicalDeviceImageFormatProperties2 => formats::get_image_properties2,
    vkGetPhysicalDeviceSparseImageFormatProperties => no_sparse_formats,
    vkGetPhysicalDeviceSparseImageFormatProperties2 vkGetImageSparseMemoryRequirements
    vkGetImageSparseMemoryRequirements2 vkGetDeviceImageSparseMemoryRequirements => nothing_sparse,

    // Devices and queues
    vkCreateDevice => device::create_device,
    vkDestroyDevice => device::destroy_device,
    vkGetDeviceQueue => device::get_queue,
    vkGetDeviceQueue2 => device::get_queue2,
    vkGetDeviceGroupPeerMemoryFeatures => device::get_peer_memory_features,
    vkQueueSubmit => device::queue_submit,
    vkQueueSubmit2 => device::queue_submit2,
    vkQueueWaitIdle => device::queue_wait_idle,
    vkDeviceWaitIdle => device::wait_idle,
    vkCreateFence => sync::create_fence,
    vkDestroyFence vkDestroyEvent => destroy::<Signal>,
    vkResetFences => sync::reset_fences,
    vkGetFenceStatus => sync::get_fence_status,
    vkWaitForFences => sync::wait_for_fences,
    vkCreateSemaphore => sync::create_semaphore,
    vkDestroySemaphore => destroy::<sync::Semaphore>,
    vkGetSemaphoreCounterValue => sync::get_semaphore_value,
    vkSignalSemaphore => sync::signal_semaphore,
    vkWaitSemaphores => sync::wait_semaphores,
    vkCreateEvent => sync::create_event,
    vkGetEventStatus => sync::get_event_status,
    vkSetEvent => sync::set_event,
    vkResetEvent => sync::reset_event,
    vkCreateQueryPool => query::create_pool,
    vkDestroyQueryPool => destroy::<QueryPool>,
    vkResetQueryPool => query::reset_pool,
    vkGetQueryPoolResults => query::get_results,
    vkGetPhysicalDeviceCalibrateableTimeDomainsKHR => clock::get_time_domains,
    vkGetCalibratedTimestampsKHR => clock::get_timestamps,
    vkCreateDebugUtilsMessengerEXT => debug::create_messenger,
    vkDestroyDebugUtilsMessengerEXT => debug::destroy_messenger,
    vkSetDebugUtilsObjectNameEXT => debug::set_object_name,
    vkCreatePrivateDataSlot => debug::create_private_data_slot,
    vkDestroyPrivateDataSlot => destroy::<debug::Id>,
    vkSetPrivateData => debug::set_private_data,
    vkGetPrivateData => debug::get_private_data,

    // Resources
    vkAllocateMemory => memory::allocate,
    vkFreeMemory => destroy::<memory::Allocation>,
    vkMapMemory => memory::map,
    vkMapMemory2 => memory::map2,
    vkGetDeviceMemoryCommitment => memory::get_commitment,
    vkCreateBuffer => memory::create_buffer,
    vkDestroyBuffer => destroy::<memory::Buffer>,
    vkGetBufferMemoryRequirements => memory::get_buffer_requirements,
    vkGetBufferMemoryRequirements2 => memory::get_buffer_requirements2,
    vkGetDeviceBufferMemoryRequirements => memory::get_device_buffer_requirements,
    vkBindBufferMemory => memory::bind_buffer,
    vkBindBufferMemory2 => memory::bind_buffers,
    vkGetBufferDeviceAddress => memory::get_buffer_address,
    vkCreateBufferView => memory::create_buffer_view,
    vkDestroyBufferView => destroy::<ImageView>,
    vkCreateImage => image::create_image,
    vkDestroyImage => destroy::<image::Image>,
    vkGetImageMemoryRequirements => image::get_requirements,
    vkGetImageMemoryRequirements2 => image::get_requirements2,
    vkGetDeviceImageMemoryRequirements => image::get_device_requirements,
    vkGetImageSubresourceLayout => image::get_layout,
    vkGetImageSubresourceLayout2 => image::get_layout2,
    vkGetDeviceImageSubresourceLayout => image::get_device_layout,
    vkBindImageMemory => image::bind_image,
    vkBindImageMemory2 => image::bind_images,
    vkCreateImageView => image::create_view,
    vkDestroyImageView => destroy::<image::View>,
    vkCreateSampler => image::create_sampler,
    vkDestroySampler => destroy::<Sampler>,
    vkCreateSamplerYcbcrConversion => image::create_conversion,
    vkDestroySamplerYcbcrConversion => destroy::<image::Conversion>,
    vkCopyMemoryToImage => image::host_copy::copy_memory_to_image,
    vkCopyImageToMemory => image::host_copy::copy_image_to_memory,
    vkCopyImageToImage => image::host_copy::copy_image_to_image,

    // Descriptors, pipelines and render passes
    vkCreateDescriptorSetLayout => descriptor::create_set_layout,
    vkDestroyDescriptorSetLayout => destroy::<Arc<descriptor::SetLayout>>,
    vkGetDescriptorSetLayoutSupport => descriptor::get_set_layout_support,
    vkCreatePipelineLayout => descriptor::create_pipeline_layout,
    vkDestroyPipelineLayout => destroy::<descriptor::PipelineLayout>,
    vkCreateDescriptorPool => descriptor::create_pool,
    vkDestroyDescriptorPool => destroy::<Pool<vk::DescriptorSet>>,
    vkResetDescriptorPool => descriptor::reset_pool,
    vkAllocateDescriptorSets => descriptor::allocate_sets,
    vkFreeDescriptorSets => descriptor::free_sets,
    vkUpdateDescriptorSets => descriptor::update_sets,
    vkCreateDescriptorUpdateTemplate => descriptor::create_template,
    vkDestroyDescriptorUpdateTemplate => destroy::<descriptor::Template>,
    vkUpdateDescriptorSetWithTemplate => descriptor::update_with_template,
    vkCreateShaderModule => pipeline::create_module,
    vkDestroyShaderModule => destroy::<Arc<[u32]>>,
    vkCreatePipelineCache => pipeline::cache::create_cache,
    vkDestroyPipelineCache => destroy::<pipeline::cache::Cache>,
    vkGetPipelineCacheData => pipeline::cache::get_data,
    vkMergePipelineCaches => pipeline::cache::merge,
    vkCreateComputePipelines => pipeline::create_compute_pipelines,
    vkCreateGraphicsPipelines => pipeline::create_graphics_pipelines,
    vkDestroyPipeline => destroy::<pipeline::Pipeline>,
    vkCreateShadersEXT => pipeline::object::create_shaders,
    vkDestroyShaderEXT => destroy::<pipeline::object::ShaderObject>,
    vkGetShaderBinaryDataEXT => pipeline::object::get_binary,
    vkCreateRenderPass => render_pass::create_render_pass,
    vkCreateRenderPass2 => render_pass::create_render_pass2,
    vkDestroyRenderPass => destroy::<Arc<render_pass::RenderPass>>,
    vkGetRenderAreaGranularity vkGetRenderingAreaGranularity => render_pass::get_granularity,
    vkCreateFramebuffer => render_pass::create_framebuffer,
    vkDestroyFramebuffer => destroy::<render_pass::Framebuffer>,

    // Command buffers
    vkCreateCommandPool => command::create_pool,
    vkDestroyCommandPool => destroy::<Pool<vk::CommandBuffer>>,
    vkResetCommandPool => command::reset_pool,
    vkAllocateCommandBuffers => command::allocate,
    vkFreeCommandBuffers => command::free,
    vkBeginCommandBuffer => command::begin,
    vkResetCommandBuffer => command::reset,
    vkEndCommandBuffer => command::end,
    vkCmdExecuteCommands => command::execute,
    vkCmdBindPipeline => bind::bind_pipeline,
    vkCmdBindShadersEXT => bind::bind_shaders,
    vkCmdBindDescriptorSets => bind::bind_sets,
    vkCmdBindDescriptorSets2 => bind::bind_sets2,
    vkCmdPushConstants => bind::push_constants,
    vkCmdPushConstants2 => bind::push_constants2,
    vkCmdPushDescriptorSet => bind::push_set,
    vkCmdPushDescriptorSet2 => bind::push_set2,
    vkCmdPushDescriptorSetWithTemplate => bind::push_set_with_template,
    vkCmdPushDescriptorSetWithTemplate2 => bind::push_set_with_template2,
    vkCmdBindVertexBuffers => work::bind_vertex_buffers,
    vkCmdBindVertexBuffers2 => work::bind_vertex_buffers2,
    vkCmdBindIndexBuffer => work::bind_index_buffer,
    vkCmdBindIndexBuffer2 => work::bind_index_buffer2,
    vkCmdDraw => work::draw,
    vkCmdDrawIndexed => work::draw_indexed,
    vkCmdDrawMultiEXT => work::draw_multi,
    vkCmdDrawMultiIndexedEXT => work::draw_multi_indexed,
    vkCmdDrawIndirect vkCmdDrawMeshTasksIndirectEXT => work::draw_indirect,
    vkCmdDrawIndexedIndirect => work::draw_indexed_indirect,
    vkCmdDrawIndirectCount vkCmdDrawMeshTasksIndirectCountEXT => work::draw_indirect_count,
    vkCmdDrawIndexedIndirectCount => work::draw_indexed_indirect_count,
    vkCmdDrawMeshTasksEXT => work::draw_meshes,
    vkCmdDrawIndirectByteCountEXT => work::draw_captured,
    vkCmdBindTransformFeedbackBuffersEXT => work::bind_feedback_buffers,
    vkCmdBeginTransformFeedbackEXT => work::begin_feedback,
    vkCmdEndTransformFeedbackEXT => work::end_feedback,
    vkCmdSetRenderingAttachmentLocations => work::set_locations,
    vkCmdDispatch => work::dispatch,
    vkCmdDispatchBase => work::dispatch_base,
    vkCmdDispatchIndirect => work::dispatch_indirect,
    vkCmdBeginRendering => pass::begin_rendering,
    vkCmdBeginRenderPass vkCmdBeginRenderPass2 => pass::begin_render_pass,
    vkCmdNextSubpass vkCmdNextSubpass2 => pass::next_subpass,
    vkCmdEndRendering vkCmdEndRendering2KHR vkCmdEndRenderPass vkCmdEndRenderPass2 => pass::end_rendering,
    vkCmdClearAttachments => pass::clear_attachments,
    vkCmdCopyBuffer => transfer::copy_buffer,
    vkCmdCopyBuffer2 => transfer::copy_buffer2,
    vkCmdFillBuffer => transfer::fill_buffer,
    vkCmdUpdateBuffer => transfer::update_buffer,
    vkCmdCopyImage => transfer::copy_image,
    vkCmdCopyImage2 => transfer::copy_image2,
    vkCmdCopyBufferToImage => transfer::copy_buffer_to_image,
    vkCmdCopyBufferToImage2 => transfer::copy_buffer_to_image2,
    vkCmdCopyImageToBuffer => transfer::copy_image_to_buffer,
    vkCmdCopyImageToBuffer2 => transfer::copy_image_to_buffer2,
    vkCmdBlitImage => transfer::blit_image,
    vkCmdBlitImage2 => transfer::blit_image2,
    vkCmdResolveImage => transfer::resolve_image,
    vkCmdResolveImage2 => transfer::resolve_image2,
    vkCmdClearColorImage => transfer::clear_color_image,
    vkCmdClearDepthStencilImage => transfer::clear_depth_stencil_image,
    vkCmdPipelineBarrier vkCmdPipelineBarrier2 => command::sync::barrier,
    vkCmdSetEvent vkCmdSetEvent2 => command::sync::set_event,
    vkCmdResetEvent vkCmdResetEvent2 => command::sync::reset_event,
    vkCmdWaitEvents vkCmdWaitEvents2 => command::sync::wait_events,
    vkCmdResetQueryPool => command::sync::reset_queries,
    vkCmdBeginQuery => command::sync::begin_query,
    vkCmdBeginQueryIndexedEXT => command::sync::begin_stream_query,
    vkCmdEndQuery vkCmdEndQueryIndexedEXT => command::sync::end_query,
    vkCmdWriteTimestamp => command::sync::write_timestamp,
    vkCmdWriteTimestamp2 => command::sync::write_timestamp2,
    vkCmdCopyQueryPoolResults => command::sync::copy_queries,
    vkCmdBeginConditionalRenderingEXT => command::sync::begin_condition,
    vkCmdEndConditionalRenderingEXT => command::sync::end_condition,

    // Dynamic state
    vkCmdSetVertexInputEXT => state::set_vertex_input,
    vkCmdSetPrimitiveTopology => state::set_topology,
    vkCmdSetPrimitiveRestartEnable => state::enable_restart,
    vkCmdSetPatchControlPointsEXT => state::set_patch_size,
    vkCmdSetTessellationDomainOriginEXT => state::set_domain_origin,
    vkCmdSetRasterizationStreamEXT => state::set_rasterized_stream,
    vkCmdSetViewport => state::set_viewports,
    vkCmdSetViewportWithCount => state::set_viewports_with_count,
    vkCmdSetScissor => state::set_scissors,
    vkCmdSetScissorWithCount => state::set_scissors_with_count,
    vkCmdSetDepthClipNegativeOneToOneEXT => state::enable_signed_depth,
    vkCmdSetDepthClampEnableEXT => state::enable_depth_clamp,
    vkCmdSetDepthClipEnableEXT => state::enable_depth_clip,
    vkCmdSetRasterizerDiscardEnable => state::enable_discard,
    vkCmdSetPolygonModeEXT => state::set_polygon_mode,
    vkCmdSetConservativeRasterizationModeEXT => state::set_conservative_mode,
    vkCmdSetCullMode => state::set_cull_mode,
    vkCmdSetFrontFace => state::set_front_face,
    vkCmdSetProvokingVertexModeEXT => state::set_provoking_vertex,
    vkCmdSetLineRasterizationModeEXT => state::set_line_mode,
    vkCmdSetLineStipple => state::set_line_stipple,
    vkCmdSetLineStippleEnableEXT => state::enable_line_stipple,
    vkCmdSetLineWidth => state::set_line_width,
    vkCmdSetDepthBiasEnable => state::enable_depth_bias,
    vkCmdSetDepthBias => state::set_depth_bias,
    vkCmdSetDepthBias2EXT => state::set_depth_bias2,
    vkCmdSetSampleLocationsEnableEXT => state::enable_sample_locations,
    vkCmdSetSampleLocationsEXT => state::set_sample_locations,
    vkCmdSetRasterizationSamplesEXT => state::set_samples,
    vkCmdSetSampleMaskEXT => state::set_sample_mask,
    vkCmdSetAlphaToCoverageEnableEXT => state::enable_alpha_to_coverage,
    vkCmdSetAlphaToOneEnableEXT => state::enable_alpha_to_one,
    vkCmdSetDepthTestEnable => state::enable_depth_test,
    vkCmdSetDepthWriteEnable => state::enable_depth_write,
    vkCmdSetDepthCompareOp => state::set_depth_compare_op,
    vkCmdSetDepthBoundsTestEnable => state::enable_depth_bounds,
    vkCmdSetDepthBounds => state::set_depth_bounds,
    vkCmdSetStencilTestEnable => state::enable_stencil_test,
    vkCmdSetStencilOp => state::set_stencil_ops,
    vkCmdSetStencilCompareMask => state::set_stencil_compare_mask,
    vkCmdSetStencilWriteMask => state::set_stencil_write_mask,
    vkCmdSetStencilReference => state::set_stencil_reference,
    vkCmdSetColorBlendEnableEXT => state::enable_blends,
    vkCmdSetColorBlendEquationEXT => state::set_blend_equations,
    vkCmdSetColorBlendAdvancedEXT => state::set_advanced_blends,
    vkCmdSetColorWriteMaskEXT => state::set_write_masks,
    vkCmdSetColorWriteEnableEXT => state::enable_color_writes,
    vkCmdSetLogicOpEnableEXT => state::enable_logic_op,
    vkCmdSetLogicOpEXT => state::set_logic_op,
    vkCmdSetBlendConstants => state::set_blend_constants,

    // Rays
    vkCreateAccelerationStructureKHR => structure::create_structure,
    vkDestroyAccelerationStructureKHR => destroy::<structure::Structure>,
    vkGetAccelerationStructureBuildSizesKHR => structure::get_build_sizes,
    vkGetAccelerationStructureDeviceAddressKHR => structure::get_address,
    vkGetDeviceAccelerationStructureCompatibilityKHR => structure::get_compatibility,
    vkCmdBuildAccelerationStructuresKHR => structure::build,
    vkCmdBuildAccelerationStructuresIndirectKHR => structure::build_indirect,
    vkCmdCopyAccelerationStructureKHR => structure::copy,
    vkCmdCopyAccelerationStructureToMemoryKHR => structure::serialize,
    vkCmdCopyMemoryToAccelerationStructureKHR => structure::deserialize,
    vkCmdWriteAccelerationStructuresPropertiesKHR => structure::write_properties,
    vkBuildAccelerationStructuresKHR vkCopyAccelerationStructureKHR vkCopyAccelerationStructureToMemoryKHR
    vkCopyMemoryToAccelerationStructureKHR vkWriteAccelerationStructuresPropertiesKHR => lacks_feature,
    vkCreateRayTracingPipelinesKHR => rays::pipeline::create_pipelines,
    vkGetRayTracingShaderGroupHandlesKHR vkGetRayTracingCaptureReplayShaderGroupHandlesKHR => rays::pipeline::get_handles,
    vkGetRayTracingShaderGroupStackSizeKHR => rays::pipeline::get_stack_size,
    vkCmdTraceRaysKHR => rays::pipeline::trace,
    vkCmdTraceRaysIndirectKHR => rays::pipeline::trace_indirect,
    vkCmdTraceRaysIndirect2KHR => rays::pipeline::trace_indirect2,
    vkCreateDeferredOperationKHR => rays::create_deferred_operation,
    vkDestroyDeferredOperationKHR => destroy::<()>,
    vkGetDeferredOperationMaxConcurrencyKHR => rays::no_concurrency,
    vkCmdSetRayTracingPipelineStackSizeKHR vkDeferredOperationJoinKHR vkGetDeferredOperationResultKHR => nothing_to_do,

    // Surfaces and swapchains
    vkCreateHeadlessSurfaceEXT => wsi::create_headless_surface,
    #[cfg(x11)] vkCreateXcbSurfaceKHR => wsi::native::create_xcb_surface,
    #[cfg(x11)] vkCreateXlibSurfaceKHR => wsi::native::create_xlib_surface,
    #[cfg(x11)] vkGetPhysicalDeviceXcbPresentationSupportKHR => wsi::native::get_xcb_support,
    #[cfg(x11)] vkGetPhysicalDeviceXlibPresentationSupportKHR => wsi::native::get_xlib_support,
    #[cfg(windows)] vkCreateWin32SurfaceKHR => wsi::native::create_win32_surface,
    #[cfg(windows)] vkGetPhysicalDeviceWin32PresentationSupportKHR => wsi::native::get_win32_support,
    vkDestroySurfaceKHR => destroy::<wsi::Surface>,
    vkGetPhysicalDeviceSurfaceSupportKHR => wsi::get_support,
    vkGetPhysicalDeviceSurfaceCapabilitiesKHR => wsi::get_capabilities,
    vkGetPhysicalDeviceSurfaceCapabilities2KHR => wsi::get_capabilities2,
    vkGetPhysicalDeviceSurfaceFormatsKHR => wsi::get_formats,
    vkGetPhysicalDeviceSurfaceFormats2KHR => wsi::get_formats2,
    vkGetPhysicalDeviceSurfacePresentModesKHR => wsi::get_present_modes,
    vkGetPhysicalDevicePresentRectanglesKHR => wsi::get_present_rectangles,
    vkGetDeviceGroupPresentCapabilitiesKHR => wsi::get_group_capabilities,
    vkGetDeviceGroupSurfacePresentModesKHR => wsi::get_group_modes,
    vkCreateSwapchainKHR => swapchain::create_swapchain,
    vkDestroySwapchainKHR => swapchain::destroy_swapchain,
    vkGetSwapchainImagesKHR => swapchain::get_images,
    vkAcquireNextImageKHR => swapchain::acquire,
    vkAcquireNextImage2KHR => swapchain::acquire2,
    vkQueuePresentKHR => swapchain::present,
    vkWaitForPresentKHR => swapchain::wait_for_present,
    vkReleaseSwapchainImagesKHR => swapchain::release,

    // All layouts of an image are the same, and the system decides what is paged out.
    vkTransitionImageLayout vkSetDeviceMemoryPriorityEXT => nothing_to_do,

    // Memory is always mapped and coherent, pools hold nothing in reserve, caches are empty, and there is one device.
    vkUnmapMemory vkUnmapMemory2 vkFlushMappedMemoryRanges vkInvalidateMappedMemoryRanges
    vkTrimCommandPool vkCmdSetDeviceMask => nothing_to_do,

    // The only extra size of an overestimate is zero.
    vkCmdSetExtraPrimitiveOverestimationSizeEXT => nothing_to_do,

    // An input attachment is read through its descriptor.
    vkCmdSetRenderingInputAttachmentIndices => nothing_to_do,

    // Any attachment may be read through a descriptor while it is drawn to.
    vkCmdSetAttachmentFeedbackLoopEnableEXT => nothing_to_do,

    // These are for tools, and the loader passes on a program's own messages.
    vkSetDebugUtilsObjectTagEXT vkCmdBeginDebugUtilsLabelEXT vkCmdEndDebugUtilsLabelEXT
    vkCmdInsertDebugUtilsLabelEXT vkQueueBeginDebugUtilsLabelEXT vkQueueEndDebugUtilsLabelEXT
    vkQueueInsertDebugUtilsLabelEXT vkSubmitDebugUtilsMessageEXT => nothing_to_do,

    // These belong to features that the device lacks, whose state has no effect and whose objects are null.
    vkGetBufferOpaqueCaptureAddress vkGetDeviceMemoryOpaqueCaptureAddress => no_capture_address,
    vkQueueBindSparse => lacks_feature,
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_command_of_the_offered_versions_and_extensions_is_there() {
        let offered = crate::physical::instance_extensions();
        let is_of_another_system =
            |provider: &&str| provider.ends_with("_surface") && !offered.contains(provider);
        for (name, command) in &super::REGISTRY.commands {
            let is_offered = !command.providers.iter().all(is_of_another_system);
            assert_eq!(
                super::function(command.canonical_name).is_some(),
                is_offered,
                "{name}"
            );
        }
    }
}
