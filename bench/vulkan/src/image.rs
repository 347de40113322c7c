//! Images and their views.

use ash::vk;

use crate::{Device, Result};

#[derive(Clone, Copy)]
pub struct ImageShape {
    pub view_type: vk::ImageViewType,
    pub format: vk::Format,
    pub aspects: vk::ImageAspectFlags,
    pub extent: [u32; 3],
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
}

/// An image that is always in the general layout, with a view of all of it.
#[derive(Clone, Copy)]
pub struct Image {
    pub handle: vk::Image,
    pub view: vk::ImageView,
    shape: ImageShape,
}

impl ImageShape {
    fn level_extent(&self, level: u32) -> vk::Extent3D {
        let [width, height, depth] = self.extent.map(|length| (length >> level).max(1));
        vk::Extent3D {
            width,
            height,
            depth,
        }
    }

    fn create_info(&self) -> vk::ImageCreateInfo<'static> {
        use vk::ImageViewType as View;
        let image_type = match self.view_type {
            View::TYPE_1D | View::TYPE_1D_ARRAY => vk::ImageType::TYPE_1D,
            View::TYPE_3D => vk::ImageType::TYPE_3D,
            _ => vk::ImageType::TYPE_2D,
        };
        let flags = match self.view_type {
            View::CUBE | View::CUBE_ARRAY => vk::ImageCreateFlags::CUBE_COMPATIBLE,
            _ => vk::ImageCreateFlags::empty(),
        };
        vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(image_type)
            .format(self.format)
            .extent(self.level_extent(0))
            .mip_levels(self.levels)
            .array_layers(self.layers)
            .samples(vk::SampleCountFlags::from_raw(self.samples))
    }
}

impl Device {
    /// Any image can also be copied from and to.
    pub fn image(&self, shape: ImageShape, usage: vk::ImageUsageFlags) -> Result<Image> {
        let copies = vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
        let whole = vk::ImageSubresourceRange::default()
            .aspect_mask(shape.aspects)
            .level_count(shape.levels)
            .layer_count(shape.layers);
        // SAFETY: the handles are this device's and live, and each structure outlives its call.
        unsafe {
            let handle = self
                .vk
                .create_image(&shape.create_info().usage(usage | copies), None)?;
            let needs = self.vk.get_image_memory_requirements(handle);
            let memory = self.allocate(needs, vk::MemoryPropertyFlags::DEVICE_LOCAL)?;
            self.vk.bind_image_memory(handle, memory, 0)?;
            let barriers = [vk::ImageMemoryBarrier2::default()
                .image(handle)
                .new_layout(vk::ImageLayout::GENERAL)
                .subresource_range(whole)];
            let transition = vk::DependencyInfo::default().image_memory_barriers(&barriers);
            self.run(
                self.record(|commands| self.vk.cmd_pipeline_barrier2(commands, &transition))?,
            )?;
            let info = vk::ImageViewCreateInfo::default()
                .image(handle)
                .view_type(shape.view_type)
                .format(shape.format)
                .subresource_range(whole);
            let view = self.vk.create_image_view(&info, None)?;
            Ok(Image {
                handle,
                view,
                shape,
            })
        }
    }

    /// Fills all layers of each level with the texels from its start on.
    pub fn upload(&self, image: &Image, texels: &[u8], level_starts: &[u64]) -> Result<()> {
        let source = self.buffer(texels)?.handle;
        let mut regions = Vec::new();
        for (level, &start) in (0..image.shape.levels).zip(level_starts) {
            let layers = vk::ImageSubresourceLayers::default()
                .aspect_mask(image.shape.aspects)
                .mip_level(level)
                .layer_count(image.shape.layers);
            regions.push(
                vk::BufferImageCopy::default()
                    .buffer_offset(start)
                    .image_subresource(layers)
                    .image_extent(image.shape.level_extent(level)),
            );
        }
        let layout = vk::ImageLayout::GENERAL;
        // SAFETY: the handles are this device's and live, and each structure outlives its call.
        self.run(self.record(|commands| unsafe {
            self.vk
                .cmd_copy_buffer_to_image(commands, source, image.handle, layout, &regions)
        })?)
    }
}
