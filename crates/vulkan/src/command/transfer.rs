//! Copies, clears, blits and resolves, outside a pass.

use ash::vk;
use glisten_device::image::{Filter, ImageView};
use glisten_device::{Aspect, Blit, Texels, crop};

use super::pass::clear_value;
use super::{CommandBuffer, Recorder};
use crate::abi::list;
use crate::image::{Image, aspect_of, position, variant};
use crate::memory::Buffer;
use crate::object::{Handle, Object};
use crate::physical::formats::is_depth_stencil;

/// The regions of a command's first version, as those of its second.
macro_rules! newer {
    ($regions:expr, $ty:ident { $($field:ident)* }) => {
        $regions.iter().map(|old| vk::$ty { $($field: old.$field,)* ..Default::default() }).collect::<Vec<_>>()
    };
}

pub fn copy_buffer2(buffer: Recorder, info: &vk::CopyBufferInfo2) {
    for region in list(info.p_regions, info.region_count) {
        let from = info.src_buffer.get().part(region.src_offset, region.size);
        let to = info.dst_buffer.get().part(region.dst_offset, region.size);
        buffer.list.copy(from, to);
    }
}

pub fn copy_buffer(
    buffer: Recorder,
    from: vk::Buffer,
    to: vk::Buffer,
    count: u32,
    regions: *const vk::BufferCopy,
) {
    let regions = newer!(list(regions, count), BufferCopy2 { src_offset dst_offset size });
    copy_buffer2(
        buffer,
        &vk::CopyBufferInfo2::default()
            .src_buffer(from)
            .dst_buffer(to)
            .regions(&regions),
    );
}

pub fn fill_buffer(buffer: Recorder, target: &Object<Buffer>, offset: u64, size: u64, word: u32) {
    buffer.list.fill(target.part(offset, size), word);
}

pub fn update_buffer(
    buffer: Recorder,
    target: &Object<Buffer>,
    offset: u64,
    size: u64,
    data: *const u8,
) {
    buffer
        .list
        .write(target.part(offset, size), list(data, size));
}

pub fn copy_image2(buffer: Recorder, info: &vk::CopyImageInfo2) {
    for region in list(info.p_regions, info.region_count) {
        buffer.attempt(|buffer| {
            let ([from, to], extent) = info
                .src_image
                .get()
                .pair_with_image(info.dst_image.get(), region)?;
            buffer.list.copy_texels(from, to, extent)
        });
    }
}

pub fn copy_image(
    buffer: Recorder,
    from: vk::Image,
    _: vk::ImageLayout,
    to: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    regions: *const vk::ImageCopy,
) {
    let regions = newer!(list(regions, count), ImageCopy2 { src_subresource src_offset dst_subresource dst_offset extent });
    copy_image2(
        buffer,
        &vk::CopyImageInfo2::default()
            .src_image(from)
            .dst_image(to)
            .regions(&regions),
    );
}

pub fn copy_buffer_to_image2(buffer: Recorder, info: &vk::CopyBufferToImageInfo2) {
    for region in list(info.p_regions, info.region_count) {
        buffer.attempt(|buffer| {
            let memory = info.src_buffer.get().from(region.buffer_offset);
            let ([to, from], extent) = info.dst_image.get().pair_with_memory(memory, region)?;
            buffer.list.copy_texels(from, to, extent)
        });
    }
}

pub fn copy_image_to_buffer2(buffer: Recorder, info: &vk::CopyImageToBufferInfo2) {
    for region in list(info.p_regions, info.region_count) {
        buffer.attempt(|buffer| {
            let memory = info.dst_buffer.get().from(region.buffer_offset);
            let ([from, to], extent) = info.src_image.get().pair_with_memory(memory, region)?;
            buffer.list.copy_texels(from, to, extent)
        });
    }
}

fn newer_regions(regions: &[vk::BufferImageCopy]) -> Vec<vk::BufferImageCopy2<'static>> {
    newer!(regions, BufferImageCopy2 { buffer_offset buffer_row_length buffer_image_height image_subresource image_offset image_extent })
}

pub fn copy_buffer_to_image(
    buffer: Recorder,
    from: vk::Buffer,
    to: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    regions: *const vk::BufferImageCopy,
) {
    let regions = newer_regions(list(regions, count));
    copy_buffer_to_image2(
        buffer,
        &vk::CopyBufferToImageInfo2::default()
            .src_buffer(from)
            .dst_image(to)
            .regions(&regions),
    );
}

pub fn copy_image_to_buffer(
    buffer: Recorder,
    from: vk::Image,
    _: vk::ImageLayout,
    to: vk::Buffer,
    count: u32,
    regions: *const vk::BufferImageCopy,
) {
    let regions = newer_regions(list(regions, count));
    copy_image_to_buffer2(
        buffer,
        &vk::CopyImageToBufferInfo2::default()
            .src_image(from)
            .dst_buffer(to)
            .regions(&regions),
    );
}

/// The corners of a blit's box, whose third axis counts layers unless the image is a volume.
fn corners(image: &Image, view: &ImageView, offsets: [vk::Offset3D; 2]) -> [[u32; 3]; 2] {
    let mut corners = offsets.map(position);
    if !image.is_volume {
        corners[0][2] = 0;
        corners[1][2] = view.info().layers;
    }
    corners
}

pub fn blit_image2(buffer: Recorder, info: &vk::BlitImageInfo2) {
    let [source, target] = [info.src_image, info.dst_image].map(Handle::get);
    for region in list(info.p_regions, info.region_count) {
        buffer.attempt(|buffer| {
            let from = source.part(&region.src_subresource)?;
            let to = target.part(&region.dst_subresource)?;
            let blit = Blit {
                from_corners: corners(source, &from, region.src_offsets),
                to_corners: corners(target, &to, region.dst_offsets),
                from,
                to,
                filter: variant(Filter::ALL, info.filter.as_raw()),
                aspect: aspect_of(source.info.format, region.src_subresource.aspect_mask),
            };
            buffer.convert(|converters, list| converters.blit(list, &blit))
        });
    }
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub fn blit_image(
    buffer: Recorder,
    from: vk::Image,
    _: vk::ImageLayout,
    to: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    regions: *const vk::ImageBlit,
    filter: vk::Filter,
) {
    let regions = newer!(list(regions, count), ImageBlit2 { src_subresource src_offsets dst_subresource dst_offsets });
    blit_image2(
        buffer,
        &vk::BlitImageInfo2::default()
            .src_image(from)
            .dst_image(to)
            .regions(&regions)
            .filter(filter),
    );
}

pub fn resolve_image2(buffer: Recorder, info: &vk::ResolveImageInfo2) {
    for region in list(info.p_regions, info.region_count) {
        let cropped = |image: vk::Image, part, offset| {
            let view = image.get().part(part)?;
            let [x, y, z] = position(offset);
            crop(
                &view,
                &[
                    x..x + region.extent.width,
                    y..y + region.extent.height,
                    z..z + view.info().layers,
                ],
            )
        };
        buffer.attempt(|buffer| {
            let from = cropped(info.src_image, &region.src_subresource, region.src_offset)?;
            let to = cropped(info.dst_image, &region.dst_subresource, region.dst_offset)?;
            let aspect = aspect_of(from.info().format, region.src_subresource.aspect_mask);
            buffer.resolve(&from, &to, aspect)
        });
    }
}

pub fn resolve_image(
    buffer: Recorder,
    from: vk::Image,
    _: vk::ImageLayout,
    to: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    regions: *const vk::ImageResolve,
) {
    let regions = newer!(list(regions, count), ImageResolve2 { src_subresource src_offset dst_subresource dst_offset extent });
    resolve_image2(
        buffer,
        &vk::ResolveImageInfo2::default()
            .src_image(from)
            .dst_image(to)
            .regions(&regions),
    );
}

impl CommandBuffer {
    /// Colours are averaged. Depth and stencil take the first sample.
    pub(super) fn resolve(
        &mut self,
        from: &ImageView,
        to: &ImageView,
        aspect: Aspect,
    ) -> Result<(), String> {
        if !is_depth_stencil(from.info().format) {
            return self.convert(|converters, list| converters.resolve(list, from, to));
        }
        let [width, height, _] = to.info().extent;
        let [source, target] = [from, to].map(|view| Texels::of_image(view, aspect, [0; 3]));
        self.list.copy_texels(
            source.first_samples(),
            target,
            [width, height, to.info().layers],
        )
    }

    fn clear_ranges(
        &mut self,
        image: &Image,
        words: [u32; 4],
        ranges: &[vk::ImageSubresourceRange],
    ) -> Result<(), String> {
        for range in ranges {
            let Some(value) = clear_value(range.aspect_mask, words) else {
                continue;
            };
            for mip_level in image.levels(range) {
                let view = image.part(&vk::ImageSubresourceLayers {
                    aspect_mask: range.aspect_mask,
                    mip_level,
                    base_array_layer: range.base_array_layer,
                    layer_count: range.layer_count,
                })?;
                self.list
                    .clear(&view, value)
                    .map_err(|error| error.message)?;
            }
        }
        Ok(())
    }
}

pub fn clear_color_image(
    buffer: Recorder,
    image: &Object<Image>,
    _: vk::ImageLayout,
    words: &[u32; 4],
    count: u32,
    ranges: *const vk::ImageSubresourceRange,
) {
    buffer.attempt(|buffer| buffer.clear_ranges(image, *words, list(ranges, count)));
}

pub fn clear_depth_stencil_image(
    buffer: Recorder,
    image: &Object<Image>,
    _: vk::ImageLayout,
    value: &vk::ClearDepthStencilValue,
    count: u32,
    ranges: *const vk::ImageSubresourceRange,
) {
    let words = [value.depth.to_bits(), value.stencil, 0, 0];
    buffer.attempt(|buffer| buffer.clear_ranges(image, words, list(ranges, count)));
}
