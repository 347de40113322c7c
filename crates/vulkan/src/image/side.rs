//! What a region of a copy names, for the queue's copies and the host's alike.

use ash::vk;
use glisten_device::image::ImageView;
use glisten_device::{Aspect, Memory, Texels};

use super::{Image, aspect_of};

pub fn position(offset: vk::Offset3D) -> [u32; 3] {
    [offset.x, offset.y, offset.z].map(|at| at as u32)
}

/// The side of a copy that lies in an image.
struct Side {
    view: ImageView,
    aspect: Aspect,
    texels: Texels,
}

/// The texels on both sides of a copy, and how many there are.
pub type Ends = ([Texels; 2], [u32; 3]);

impl Side {
    fn new(
        image: &Image,
        part: &vk::ImageSubresourceLayers,
        offset: vk::Offset3D,
    ) -> Result<Side, String> {
        let view = image.part(part)?;
        let aspect = aspect_of(image.info.format, part.aspect_mask);
        Ok(Side {
            texels: Texels::of_image(&view, aspect, position(offset)),
            view,
            aspect,
        })
    }

    /// An extent in texels, as one in blocks and in slices or layers.
    fn elements(&self, extent: vk::Extent3D) -> [u32; 3] {
        let info = self.view.info();
        let [across, down] = info.format.block_extent();
        [
            extent.width.div_ceil(across),
            extent.height.div_ceil(down),
            extent.depth.max(info.layers),
        ]
    }
}

impl Image {
    /// This image comes first.
    pub fn pair_with_image(&self, other: &Image, region: &vk::ImageCopy2) -> Result<Ends, String> {
        let from = Side::new(self, &region.src_subresource, region.src_offset)?;
        let to = Side::new(other, &region.dst_subresource, region.dst_offset)?;
        let extent = from.elements(region.extent);
        Ok(([from.texels, to.texels], extent))
    }

    /// This image comes first. The memory starts at the region's offset.
    pub fn pair_with_memory(
        &self,
        memory: Memory,
        region: &vk::BufferImageCopy2,
    ) -> Result<Ends, String> {
        let side = Side::new(self, &region.image_subresource, region.image_offset)?;
        let [across, down, _] = side.elements(vk::Extent3D {
            width: region.buffer_row_length.max(region.image_extent.width),
            height: region.buffer_image_height.max(region.image_extent.height),
            depth: 1,
        });
        let in_memory = side.texels.in_buffer(memory, side.aspect, [across, down]);
        let extent = side.elements(region.image_extent);
        Ok(([side.texels, in_memory], extent))
    }
}
