//! Images on the device.

use ash::vk;
use glisten_vulkan_host::{Device, Result};

use crate::scene::Format;

/// An image that is always in the general layout.
#[derive(Clone, Copy)]
pub struct Image {
    pub handle: vk::Image,
    pub view: vk::ImageView,
}

impl Image {
    pub fn new(
        device: &Device,
        format: Format,
        [width, height]: [u32; 2],
        levels: u32,
        samples: u32,
    ) -> Result<Image> {
        use vk::{ImageAspectFlags as Aspect, ImageUsageFlags as Use};
        let has = |name, aspect| {
            if format.ours().channel(name).is_some() {
                aspect
            } else {
                Aspect::NONE
            }
        };
        let aspects = has('R', Aspect::COLOR) | has('D', Aspect::DEPTH) | has('S', Aspect::STENCIL);
        let usage = if aspects == Aspect::COLOR {
            Use::COLOR_ATTACHMENT | Use::SAMPLED
        } else {
            Use::DEPTH_STENCIL_ATTACHMENT
        };
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(aspects)
            .level_count(levels)
            .layer_count(1);
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format.0)
            .extent(vk::Extent3D {
                width,
                height,
                depth: 1,
            })
            .mip_levels(levels)
            .array_layers(1)
            .samples(vk::SampleCountFlags::from_raw(samples))
            .usage(usage | Use::TRANSFER_SRC | Use::TRANSFER_DST);
        // SAFETY: the handles are this device's and live, and each structure outlives its call.
        unsafe {
            let handle = device.vk.create_image(&info, None)?;
            let memory = device.allocate(
                device.vk.get_image_memory_requirements(handle),
                vk::MemoryPropertyFlags::DEVICE_LOCAL,
            )?;
            device.vk.bind_image_memory(handle, memory, 0)?;
            let barriers = [vk::ImageMemoryBarrier2::default()
                .image(handle)
                .new_layout(vk::ImageLayout::GENERAL)
                .subresource_range(range)];
            device.run(device.record(|commands| {
                device.vk.cmd_pipeline_barrier2(
                    commands,
                    &vk::DependencyInfo::default().image_memory_barriers(&barriers),
                )
            })?)?;
            let info = vk::ImageViewCreateInfo::default()
                .image(handle)
                .view_type(vk::ImageViewType::TYPE_2D);
            Ok(Image {
                handle,
                view: device
                    .vk
                    .create_image_view(&info.format(format.0).subresource_range(range), None)?,
            })
        }
    }
}
