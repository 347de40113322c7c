//! Images. Every tiling and every layout is the same: texels without gaps.

pub mod host_copy;
mod sampler;
mod side;
mod view;
mod ycbcr;

use std::ops::Range;

use ash::vk;
use glisten_device::image::{self, Chroma, Format, ImageInfo, ImageView, ViewInfo};
use glisten_device::{Aspect, MAX_BYTES, Memory};
pub use sampler::create_sampler;
pub use side::position;
pub use view::{View, create_view};
pub use ycbcr::{Conversion, create_conversion, planes_of};

use crate::abi::{Outcome, find, find_mut, list, optional};
use crate::memory::{Allocation, part, put_bind_status, put_requirements, requirements};
use crate::object::{Allocator, Handle, Object, Out, create};
use crate::physical::formats::format_of;

pub struct Image {
    /// If there is chroma, that of luma.
    pub info: ImageInfo,
    pub chroma: Option<Chroma>,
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
        let (luma, chroma) = planes_of(info.format).unzip();
        Ok(Image {
            chroma,
            info: ImageInfo {
                format: format_of(info.format)
                    .or(luma)
                    .ok_or(vk::Result::ERROR_FORMAT_NOT_SUPPORTED)?,
                extent: [info.extent.width, info.extent.height, info.extent.depth],
                layers: info.array_layers,
                levels: info.mip_levels,
                samples: info.samples.as_raw(),
            },
            is_volume: info.image_type == vk::ImageType::TYPE_3D,
            memory: None,
        })
    }

    fn bytes(&self) -> u64 {
        self.chroma
            .map_or(self.info.bytes(), |chroma| chroma.bytes(self.info))
    }

    /// The plane that a mask names as an image of its own, and the bytes before it. Most images are one plane.
    fn plane(&self, mask: vk::ImageAspectFlags) -> (Image, u64) {
        let index = match mask {
            vk::ImageAspectFlags::PLANE_1 => 1,
            vk::ImageAspectFlags::PLANE_2 => 2,
            _ => 0,
        };
        let (info, start) = self
            .chroma
            .map_or((self.info, 0), |chroma| chroma.plane(self.info, index));
        let plane = Image {
            info,
            chroma: None,
            is_volume: self.is_volume,
            memory: self
                .memory
                .as_ref()
                .map(|memory| part(memory, start, vk::WHOLE_SIZE)),
        };
        (plane, start)
    }

    fn memory(&self) -> Result<&Memory, &'static str> {
        self.memory.as_ref().ok_or("the image has no memory")
    }

    fn bound(&self) -> Result<image::Image, String> {
        image::Image::new(self.info, self.memory()?.clone())
    }

    fn layout(&self, subresource: &vk::ImageSubresource) -> vk::SubresourceLayout {
        let (Image { info, .. }, start) = self.plane(subresource.aspect_mask);
        let [columns, rows, slices] = info.level_blocks(subresource.mip_level).map(u64::from);
        let row_pitch = columns * u64::from(info.samples * info.format.bytes());
        let size = row_pitch * rows * slices;
        let before = ImageInfo {
            levels: subresource.mip_level,
            ..info
        };
        vk::SubresourceLayout {
            offset: start + before.bytes() + size * u64::from(subresource.array_layer),
            size,
            row_pitch,
            array_pitch: size,
            depth_pitch: row_pitch * rows,
        }
    }

    fn put_layout(
        &self,
        subresource: &vk::ImageSubresource2KHR,
        out: &mut vk::SubresourceLayout2KHR,
    ) {
        out.subresource_layout = self.layout(&subresource.image_subresource);
        if let Some(copied) = find_mut::<vk::SubresourceHostMemcpySizeEXT>(out.p_next) {
            copied.size = out.subresource_layout.size;
        }
    }

    pub fn levels(&self, range: &vk::ImageSubresourceRange) -> Range<u32> {
        range_within(range.base_mip_level, range.level_count, self.info.levels)
    }

    /// Some layers of one level.
    pub fn part(&self, part: &vk::ImageSubresourceLayers) -> Result<ImageView, String> {
        let (plane, _) = self.plane(part.aspect_mask);
        plane.bound()?.view(&ViewInfo {
            levels: part.mip_level..part.mip_level + 1,
            layers: range_within(part.base_array_layer, part.layer_count, self.info.layers),
            ..ViewInfo::whole(&plane.info)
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
    if image.bytes() > MAX_BYTES.into() {
        return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
    }
    create(out, image)
}

pub fn get_requirements2(
    _: vk::Device,
    info: &vk::ImageMemoryRequirementsInfo2,
    out: &mut vk::MemoryRequirements2,
) {
    put_requirements(info.image.get().bytes(), out);
}

pub fn get_requirements(_: vk::Device, image: &Object<Image>, out: &mut vk::MemoryRequirements) {
    *out = requirements(image.bytes());
}

pub fn get_device_requirements(
    _: vk::Device,
    info: &vk::DeviceImageMemoryRequirements,
    out: &mut vk::MemoryRequirements2,
) {
    let image = optional(info.p_create_info).and_then(|info| Image::describe(info).ok());
    put_requirements(image.map_or(0, |image| image.bytes()), out);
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
    image.put_layout(subresource, out);
}

pub fn get_device_layout(
    _: vk::Device,
    info: &vk::DeviceImageSubresourceInfoKHR,
    out: &mut vk::SubresourceLayout2KHR,
) {
    if let Some(Ok(image)) = optional(info.p_create_info).map(Image::describe)
        && let Some(subresource) = optional(info.p_subresource)
    {
        image.put_layout(subresource, out);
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
