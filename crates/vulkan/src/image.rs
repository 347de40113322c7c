//! Images, their views, and samplers. Every tiling and every layout is the same: texels without gaps.

use std::ops::Range;

use ash::vk;
use glisten_device::image::{
    self, AddressMode, BorderColor, CompareOp, Filter, Format, ImageInfo, ImageView, Reduction,
    Sampler, Swizzle, ViewInfo,
};
use glisten_device::{Aspect, MAX_BYTES, Memory};

use crate::abi::{Outcome, clear_words, find, list, optional};
use crate::device::Device;
use crate::memory::{Allocation, part, put_bind_status, put_requirements, requirements};
use crate::object::{Allocator, Handle, Object, Out, create};
use crate::physical::formats::{format_of, is_depth_stencil};

pub struct Image {
    pub info: ImageInfo,
    pub is_volume: bool,
    pub memory: Option<Memory>,
}

/// Our enums have Vulkan's order. A value of an extension that we lack gives the first.
pub fn variant<T: Copy>(all: &[T], raw: i32) -> T {
    all.get(raw as usize).copied().unwrap_or(all[0])
}

/// `count` may stand for all that remain.
fn range_within(first: u32, count: u32, total: u32) -> Range<u32> {
    first..first.saturating_add(count).min(total)
}

/// The aspects that a mask names, as one if they are all that the format has.
pub fn aspect_of(format: Format, mask: vk::ImageAspectFlags) -> Aspect {
    match mask {
        _ if format.channel('D').and(format.channel('S')).is_none() => Aspect::Whole,
        vk::ImageAspectFlags::DEPTH => Aspect::Depth,
        vk::ImageAspectFlags::STENCIL => Aspect::Stencil,
        _ => Aspect::Whole,
    }
}

impl Image {
    fn describe(info: &vk::ImageCreateInfo) -> Outcome<Image> {
        Ok(Image {
            info: ImageInfo {
                format: format_of(info.format).ok_or(vk::Result::ERROR_FORMAT_NOT_SUPPORTED)?,
                extent: [info.extent.width, info.extent.height, info.extent.depth],
                layers: info.array_layers,
                levels: info.mip_levels,
                samples: info.samples.as_raw(),
            },
            is_volume: info.image_type == vk::ImageType::TYPE_3D,
            memory: None,
        })
    }

    fn bound(&self) -> Result<image::Image, String> {
        image::Image::new(
            self.info,
            self.memory.clone().ok_or("the image has no memory")?,
        )
    }

    fn layout(&self, subresource: &vk::ImageSubresource) -> vk::SubresourceLayout {
        let [columns, rows, slices] = self.info.level_blocks(subresource.mip_level).map(u64::from);
        let row_pitch = columns * u64::from(self.info.samples * self.info.format.bytes());
        let size = row_pitch * rows * slices;
        let before = ImageInfo {
            levels: subresource.mip_level,
            ..self.info
        };
        vk::SubresourceLayout {
            offset: before.bytes() + size * u64::from(subresource.array_layer),
            size,
            row_pitch,
            array_pitch: size,
            depth_pitch: row_pitch * rows,
        }
    }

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

    pub fn levels(&self, range: &vk::ImageSubresourceRange) -> Range<u32> {
        range_within(range.base_mip_level, range.level_count, self.info.levels)
    }

    /// Some layers of one level.
    pub fn part(&self, part: &vk::ImageSubresourceLayers) -> Result<ImageView, String> {
        self.bound()?.view(&ViewInfo {
            levels: part.mip_level..part.mip_level + 1,
            layers: range_within(part.base_array_layer, part.layer_count, self.info.layers),
            ..ViewInfo::whole(&self.info)
        })
    }

    fn view(
        &self,
        info: &vk::ImageViewCreateInfo,
        format: Format,
        swizzle: [Swizzle; 4],
    ) -> Result<ImageView, String> {
        let range = &info.subresource_range;
        let shows_slices = self.is_volume && info.view_type != vk::ImageViewType::TYPE_3D;
        let shows_blocks = self.info.format.is_compressed() && !format.is_compressed();
        let mut image = self.bound()?;
        let mut levels = self.levels(range);
        if shows_slices || shows_blocks {
            image = self.flattened(levels.start, format)?;
            levels = 0..1;
        }
        if shows_blocks && info.view_type == vk::ImageViewType::TYPE_3D {
            let [width, height, _] = image.info().extent;
            let volume = ImageInfo {
                extent: [width, height, image.info().layers],
                layers: 1,
                ..*image.info()
            };
            image = image::Image::new(volume, image.memory().clone())?;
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
}

pub fn create_image(
    _: vk::Device,
    info: &vk::ImageCreateInfo,
    _: Allocator,
    out: Out<Image>,
) -> Outcome {
    let image = Image::describe(info)?;
    if image.info.bytes() > MAX_BYTES.into() {
        return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
    }
    create(out, image)
}

pub fn get_requirements2(
    _: vk::Device,
    info: &vk::ImageMemoryRequirementsInfo2,
    out: &mut vk::MemoryRequirements2,
) {
    put_requirements(info.image.get().info.bytes(), out);
}

pub fn get_requirements(_: vk::Device, image: &Object<Image>, out: &mut vk::MemoryRequirements) {
    *out = requirements(image.info.bytes());
}

pub fn get_device_requirements(
    _: vk::Device,
    info: &vk::DeviceImageMemoryRequirements,
    out: &mut vk::MemoryRequirements2,
) {
    let image = optional(info.p_create_info).and_then(|info| Image::describe(info).ok());
    put_requirements(image.map_or(0, |image| image.info.bytes()), out);
}

pub fn get_layout(
    _: vk::Device,
    image: &Object<Image>,
    subresource: &vk::ImageSubresource,
    out: &mut vk::SubresourceLayout,
) {
    *out = image.layout(subresource);
}

pub fn get_layout2(
    _: vk::Device,
    image: &Object<Image>,
    subresource: &vk::ImageSubresource2KHR,
    out: &mut vk::SubresourceLayout2KHR,
) {
    out.subresource_layout = image.layout(&subresource.image_subresource);
}

pub fn get_device_layout(
    _: vk::Device,
    info: &vk::DeviceImageSubresourceInfoKHR,
    out: &mut vk::SubresourceLayout2KHR,
) {
    if let Some(Ok(image)) = optional(info.p_create_info).map(Image::describe)
        && let Some(subresource) = optional(info.p_subresource)
    {
        out.subresource_layout = image.layout(&subresource.image_subresource);
    }
}

pub fn bind_image(
    _: vk::Device,
    image: &mut Object<Image>,
    memory: &Object<Allocation>,
    offset: u64,
) -> Outcome {
    image.memory = Some(part(&memory.0, offset, vk::WHOLE_SIZE));
    Ok(())
}

pub fn bind_images(_: vk::Device, count: u32, binds: *const vk::BindImageMemoryInfo) -> Outcome {
    for bind in list(binds, count) {
        bind.image.get_mut().memory = match find::<vk::BindImageMemorySwapchainInfoKHR>(bind.p_next)
        {
            Some(alias) if bind.memory.optional().is_none() => {
                alias.swapchain.get().memory(alias.image_index)
            }
            _ => Some(part(
                &bind.memory.get().0,
                bind.memory_offset,
                vk::WHOLE_SIZE,
            )),
        };
        put_bind_status(bind.p_next, Ok(()))?;
    }
    Ok(())
}

pub struct View {
    /// What a descriptor holds: one aspect, swizzled.
    pub sampled: ImageView,
    pub attachment: ImageView,
    /// The name that the image had when the view was made.
    pub image_name: Option<Box<str>>,
}

pub fn create_view(
    device: &Object<Device>,
    info: &vk::ImageViewCreateInfo,
    _: Allocator,
    out: Out<View>,
) -> Outcome {
    let image = info.image.get();
    let format = match format_of(info.format) {
        _ if is_depth_stencil(image.info.format) => image.info.format,
        known => known.ok_or(vk::Result::ERROR_FORMAT_NOT_SUPPORTED)?,
    };
    let sampled_format = match (
        aspect_of(format, info.subresource_range.aspect_mask),
        format,
    ) {
        (Aspect::Stencil, Format::D24_UNORM_S8_UINT) => Format::X24S8_UINT,
        (Aspect::Stencil, _) => Format::X32S8X24_UINT,
        _ => format,
    };
    let vk::ComponentMapping { r, g, b, a } = info.components;
    let mut swizzle = [r, g, b, a].map(|part| variant(Swizzle::ALL, part.as_raw()));
    // Views that read alike then share their code.
    for (given, own) in swizzle
        .iter_mut()
        .zip([Swizzle::R, Swizzle::G, Swizzle::B, Swizzle::A])
    {
        if *given == own {
            *given = Swizzle::Identity;
        }
    }
    let fail = |reason: String| device.failure(vk::Result::ERROR_UNKNOWN, &reason);
    let view = View {
        sampled: image.view(info, sampled_format, swizzle).map_err(fail)?,
        attachment: image.view(info, format, Default::default()).map_err(fail)?,
        image_name: image.name(),
    };
    create(out, view)
}

pub fn create_sampler(
    _: vk::Device,
    info: &vk::SamplerCreateInfo,
    _: Allocator,
    out: Out<Sampler>,
) -> Outcome {
    let address_modes = [
        info.address_mode_u,
        info.address_mode_v,
        info.address_mode_w,
    ];
    let custom = find::<vk::SamplerCustomBorderColorCreateInfoEXT>(info.p_next);
    let reduction = find::<vk::SamplerReductionModeCreateInfo>(info.p_next);
    let sampler = Sampler {
        mag_filter: variant(Filter::ALL, info.mag_filter.as_raw()),
        min_filter: variant(Filter::ALL, info.min_filter.as_raw()),
        mip_filter: variant(Filter::ALL, info.mipmap_mode.as_raw()),
        address_modes: address_modes.map(|mode| variant(AddressMode::ALL, mode.as_raw())),
        border_color: match info.border_color {
            vk::BorderColor::FLOAT_CUSTOM_EXT => BorderColor::FloatCustom,
            vk::BorderColor::INT_CUSTOM_EXT => BorderColor::IntCustom,
            usual => variant(BorderColor::ALL, usual.as_raw()),
        },
        custom_border: custom
            .map(|custom| {
                clear_words(&vk::ClearValue {
                    color: custom.custom_border_color,
                })
            })
            .unwrap_or_default(),
        max_anisotropy: if info.anisotropy_enable != 0 {
            info.max_anisotropy
        } else {
            1.0
        },
        reduction: variant(
            Reduction::ALL,
            reduction.map_or(0, |given| given.reduction_mode.as_raw()),
        ),
        non_seamless_cube: info
            .flags
            .contains(vk::SamplerCreateFlags::NON_SEAMLESS_CUBE_MAP_EXT),
        lod_bias: info.mip_lod_bias,
        min_lod: info.min_lod,
        max_lod: info.max_lod,
        unnormalized: info.unnormalized_coordinates != 0,
        compare_op: variant(CompareOp::ALL, info.compare_op.as_raw()),
    };
    create(out, sampler)
}
