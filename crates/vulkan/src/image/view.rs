//! Image views.

use ash::vk;
use glisten_device::Aspect;
use glisten_device::image::{self, Format, ImageInfo, ImageView, Swizzle, ViewInfo};

use super::{Image, aspect_of, range_within, variant};
use crate::abi::{Outcome, find};
use crate::device::Device;
use crate::memory::part;
use crate::object::{Allocator, Handle, Object, Out, create};
use crate::physical::formats::{format_of, is_depth_stencil};

pub struct View {
    /// What a descriptor holds: one aspect, swizzled.
    pub sampled: ImageView,
    pub attachment: ImageView,
    /// The name that the image had when the view was made.
    pub image_name: Option<Box<str>>,
}

/// A component that stays in its place is the identity, so that views which read alike share their code.
pub(super) fn swizzle_of(
    vk::ComponentMapping { r, g, b, a }: vk::ComponentMapping,
) -> [Swizzle; 4] {
    let own = [Swizzle::R, Swizzle::G, Swizzle::B, Swizzle::A];
    let given = [r, g, b, a].map(|part| variant(Swizzle::ALL, part.as_raw()));
    std::array::from_fn(|part| {
        if given[part] == own[part] {
            Swizzle::Identity
        } else {
            given[part]
        }
    })
}

impl Image {
    /// One level as an image of its own, with a layer for each slice, and a texel of `format` for each block.
    fn flattened(&self, level: u32, format: Format) -> Result<image::Image, String> {
        let [mut width, mut height, depth] = self.info.level_extent(level);
        if !format.is_compressed() {
            [width, height, _] = self.info.level_blocks(level);
        }
        let info = ImageInfo {
            format,
            extent: [width, height, 1],
            layers: depth * self.info.layers,
            levels: 1,
            samples: self.info.samples,
        };
        let start = self
            .layout(&vk::ImageSubresource::default().mip_level(level))
            .offset;
        image::Image::new(info, part(self.bound()?.memory(), start, vk::WHOLE_SIZE))
    }

    fn view(
        &self,
        info: &vk::ImageViewCreateInfo,
        format: Format,
        swizzle: [Swizzle; 4],
    ) -> Result<ImageView, String> {
        let range = &info.subresource_range;
        let is_volume = info.view_type == vk::ImageViewType::TYPE_3D;
        let slices = find::<vk::ImageViewSlicedCreateInfoEXT>(info.p_next);
        let shows_slices = self.is_volume && (!is_volume || slices.is_some());
        let shows_blocks = self.info.format.is_compressed() && !format.is_compressed();
        let mut image = self.bound()?;
        let mut levels = self.levels(range);
        if shows_slices || shows_blocks {
            image = self.flattened(levels.start, format)?;
            levels = 0..1;
            if is_volume {
                image = stacked(&image, slices)?;
            }
        }
        image.view(&ViewInfo {
            format,
            swizzle,
            levels,
            layers: range_within(
                range.base_array_layer,
                range.layer_count,
                image.info().layers,
            ),
        })
    }

    /// One for descriptors, and one for attachments.
    fn views(&self, info: &vk::ImageViewCreateInfo) -> Result<[ImageView; 2], String> {
        let range = &info.subresource_range;
        if self.chroma.is_some()
            && range.aspect_mask == vk::ImageAspectFlags::COLOR
            && let Some(given) = find::<vk::SamplerYcbcrConversionInfo>(info.p_next)
        {
            let view = given.conversion.get().view(self)?;
            return Ok([view.clone(), view]);
        }
        let (plane, _) = self.plane(range.aspect_mask);
        let format = match format_of(info.format) {
            Some(format) if !is_depth_stencil(plane.info.format) => format,
            _ => plane.info.format,
        };
        let sampled_format = match aspect_of(format, range.aspect_mask) {
            Aspect::Stencil if format.bytes() == 4 => Format::X24S8_UINT,
            Aspect::Stencil => Format::X32S8X24_UINT,
            _ => format,
        };
        let least = find::<vk::ImageViewMinLodCreateInfoEXT>(info.p_next)
            .map_or(0.0, |given| given.min_lod);
        let sampled = plane.view(info, sampled_format, swizzle_of(info.components))?;
        Ok([
            sampled.with_min_lod((least - range.base_mip_level as f32).max(0.0)),
            plane.view(info, format, Default::default())?,
        ])
    }
}

/// Some or all layers of an image of one level, as a volume.
fn stacked(
    flat: &image::Image,
    slices: Option<&vk::ImageViewSlicedCreateInfoEXT>,
) -> Result<image::Image, String> {
    let info = *flat.info();
    let slices = slices.map_or(0..info.layers, |some| {
        range_within(some.slice_offset, some.slice_count, info.layers)
    });
    let before = ImageInfo {
        layers: slices.start,
        ..info
    };
    let volume = ImageInfo {
        extent: [info.extent[0], info.extent[1], slices.len() as u32],
        layers: 1,
        ..info
    };
    image::Image::new(volume, part(flat.memory(), before.bytes(), vk::WHOLE_SIZE))
}

pub fn create_view(
    device: &Object<Device>,
    info: &vk::ImageViewCreateInfo,
    _: Allocator,
    out: Out<View>,
) -> Outcome {
    let image = info.image.get();
    let [sampled, attachment] = image
        .views(info)
        .map_err(|reason| device.failure(vk::Result::ERROR_UNKNOWN, &reason))?;
    let view = View {
        sampled,
        attachment,
        image_name: image.name(),
    };
    create(out, view)
}
