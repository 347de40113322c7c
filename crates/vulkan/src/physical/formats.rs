//! What can be done with each format. It follows from the executor's table, so a new format there needs nothing here.

use std::sync::LazyLock;

use ash::vk::{self, FormatFeatureFlags2 as Features, ImageUsageFlags as Usage};
use glisten_base::HashMap;
use glisten_device::MAX_BYTES;
use glisten_device::image::{Encoding, Format};

use super::PhysicalDevice;
use crate::abi::{Outcome, find, find_mut};
use crate::image::planes_of;
use crate::object::Object;

static FORMATS: LazyLock<HashMap<vk::Format, Format>> = LazyLock::new(|| {
    let core = (1..=vk::Format::ASTC_12X12_SRGB_BLOCK.as_raw()).map(vk::Format::from_raw);
    let added = [
        vk::Format::A4R4G4B4_UNORM_PACK16,
        vk::Format::A4B4G4R4_UNORM_PACK16,
        vk::Format::A1B5G5R5_UNORM_PACK16_KHR,
        vk::Format::A8_UNORM_KHR,
        vk::Format::R10X6_UNORM_PACK16,
        vk::Format::R10X6G10X6_UNORM_2PACK16,
        vk::Format::R12X4_UNORM_PACK16,
        vk::Format::R12X4G12X4_UNORM_2PACK16,
    ];
    let mut formats = HashMap::default();
    for theirs in core.chain(added) {
        let name = format!("{theirs:?}");
        let has_name = |ours: &&Format| {
            ours.name()
                .eq_ignore_ascii_case(name.trim_end_matches("_KHR"))
        };
        formats.extend(
            Format::ALL
                .iter()
                .find(has_name)
                .map(|&ours| (theirs, ours)),
        );
    }
    // A program cannot see how these two lie in memory. Texels of five or three bytes would be slow.
    formats.insert(
        vk::Format::D32_SFLOAT_S8_UINT,
        Format::D32_SFLOAT_S8X24_UINT,
    );
    formats.insert(vk::Format::D16_UNORM_S8_UINT, Format::D16_UNORM_X8S8_UINT);
    formats
});

pub fn format_of(format: vk::Format) -> Option<Format> {
    FORMATS.get(&format).copied()
}

pub fn is_depth_stencil(format: Format) -> bool {
    format.channel('D').or(format.channel('S')).is_some()
}

fn is_wide(format: Format) -> bool {
    format.channels().iter().any(|channel| channel.bits == 64)
}

fn is_scaled(format: Format) -> bool {
    format.has(Encoding::Uscaled) || format.has(Encoding::Sscaled)
}

fn has_atomics(format: Format) -> bool {
    use Format::*;
    matches!(
        format,
        R32_UINT | R32_SINT | R32_SFLOAT | R64_UINT | R64_SINT
    )
}

/// Whether shaders can read it, in an image or a texel buffer.
fn is_read(format: Format) -> bool {
    !is_scaled(format) && (!is_wide(format) || has_atomics(format))
}

fn is_stored(format: Format) -> bool {
    is_read(format) && is_encoded(format) && !format.has(Encoding::Srgb)
}

/// Whether colours can be turned into its texels.
fn is_encoded(format: Format) -> bool {
    !format.is_compressed() && !is_depth_stencil(format) && format.channel('E').is_none()
}

fn image_features(format: Format, tiling: vk::ImageTiling) -> Features {
    let is_opaque = is_depth_stencil(format) || format.is_compressed();
    if !is_read(format) || (is_opaque && tiling == vk::ImageTiling::LINEAR) {
        return Features::empty();
    }
    let is_drawn = is_encoded(format) && !is_wide(format);
    union([
        (true, Features::SAMPLED_IMAGE | COPIED),
        (!is_wide(format), Features::BLIT_SRC),
        (
            !format.is_integer(),
            Features::SAMPLED_IMAGE_FILTER_LINEAR | Features::SAMPLED_IMAGE_FILTER_MINMAX,
        ),
        (is_drawn, Features::COLOR_ATTACHMENT | Features::BLIT_DST),
        (
            is_drawn && !format.is_integer(),
            Features::COLOR_ATTACHMENT_BLEND,
        ),
        (
            is_depth_stencil(format),
            Features::DEPTH_STENCIL_ATTACHMENT | Features::BLIT_DST,
        ),
        (
            format.channel('D').is_some(),
            Features::SAMPLED_IMAGE_DEPTH_COMPARISON,
        ),
        (is_stored(format), Features::STORAGE_IMAGE | WITHOUT_FORMAT),
        (has_atomics(format), Features::STORAGE_IMAGE_ATOMIC),
    ])
}

fn planar_features() -> Features {
    COPIED
        | Features::SAMPLED_IMAGE
        | Features::SAMPLED_IMAGE_FILTER_LINEAR
        | Features::SAMPLED_IMAGE_YCBCR_CONVERSION_LINEAR_FILTER
        | Features::MIDPOINT_CHROMA_SAMPLES
        | Features::COSITED_CHROMA_SAMPLES
}

const COPIED: Features = Features::from_raw(
    Features::TRANSFER_SRC.as_raw()
        | Features::TRANSFER_DST.as_raw()
        | Features::HOST_IMAGE_TRANSFER_EXT.as_raw(),
);

const WITHOUT_FORMAT: Features = Features::from_raw(
    Features::STORAGE_READ_WITHOUT_FORMAT.as_raw()
        | Features::STORAGE_WRITE_WITHOUT_FORMAT.as_raw(),
);

fn buffer_features(format: Format) -> Features {
    if !is_encoded(format) || format.has(Encoding::Srgb) {
        return Features::empty();
    }
    union([
        (true, Features::VERTEX_BUFFER),
        (
            !format.is_integer() && format.channel('G').is_some(),
            Features::ACCELERATION_STRUCTURE_VERTEX_BUFFER_KHR,
        ),
        (is_read(format), Features::UNIFORM_TEXEL_BUFFER),
        (
            is_stored(format),
            Features::STORAGE_TEXEL_BUFFER | WITHOUT_FORMAT,
        ),
        (has_atomics(format), Features::STORAGE_TEXEL_BUFFER_ATOMIC),
    ])
}

fn union<const COUNT: usize>(cases: [(bool, Features); COUNT]) -> Features {
    let held = cases.into_iter().filter(|case| case.0);
    held.fold(Features::empty(), |all, (_, features)| all | features)
}

impl PhysicalDevice {
    /// A profile may have taken away the feature of a compressed format.
    fn offered_format(&self, format: vk::Format) -> Option<Format> {
        let format = format_of(format)?;
        let feature = match &format.name()[..2] {
            _ if !format.is_compressed() => return Some(format),
            "BC" => "textureCompressionBC",
            "AS" => "textureCompressionASTC_LDR",
            _ => "textureCompressionETC2",
        };
        self.offer.features.contains(feature).then_some(format)
    }

    fn image_features(&self, format: vk::Format, tiling: vk::ImageTiling) -> Features {
        let mut features = match self.offered_format(format) {
            Some(format) => image_features(format, tiling),
            None if planes_of(format).is_some()
                && self.offer.features.contains("samplerYcbcrConversion") =>
            {
                planar_features()
            }
            None => Features::empty(),
        };
        if !self.offer.features.contains("hostImageCopy") {
            features &= !Features::HOST_IMAGE_TRANSFER_EXT;
        }
        features
    }
}

pub fn get_properties2(
    physical: &Object<PhysicalDevice>,
    format: vk::Format,
    out: &mut vk::FormatProperties2,
) {
    let [linear, optimal] = [vk::ImageTiling::LINEAR, vk::ImageTiling::OPTIMAL]
        .map(|tiling| physical.image_features(format, tiling));
    let buffer = physical
        .offered_format(format)
        .map(buffer_features)
        .unwrap_or_default();
    let narrow = |features: Features| {
        vk::FormatFeatureFlags::from_raw(features.as_raw() as u32 & (u32::MAX >> 1))
    };
    out.format_properties = vk::FormatProperties {
        linear_tiling_features: narrow(linear),
        optimal_tiling_features: narrow(optimal),
        buffer_features: narrow(buffer),
    };
    if let Some(wide) = find_mut::<vk::FormatProperties3>(out.p_next) {
        wide.linear_tiling_features = linear;
        wide.optimal_tiling_features = optimal;
        wide.buffer_features = buffer;
    }
}

pub fn get_properties(
    physical: &Object<PhysicalDevice>,
    format: vk::Format,
    out: &mut vk::FormatProperties,
) {
    let mut newer = vk::FormatProperties2::default();
    get_properties2(physical, format, &mut newer);
    *out = newer.format_properties;
}

pub fn get_image_properties2(
    physical: &Object<PhysicalDevice>,
    info: &vk::PhysicalDeviceImageFormatInfo2,
    out: &mut vk::ImageFormatProperties2,
) -> Outcome {
    let found = image_properties(physical, info);
    out.image_format_properties = found.unwrap_or_default();
    if let Some(external) = find_mut::<vk::ExternalImageFormatProperties>(out.p_next) {
        external.external_memory_properties = Default::default();
    }
    if let Some(ycbcr) = find_mut::<vk::SamplerYcbcrConversionImageFormatProperties>(out.p_next) {
        ycbcr.combined_image_sampler_descriptor_count = 1;
    }
    if let Some(copies) = find_mut::<vk::HostImageCopyDevicePerformanceQueryEXT>(out.p_next) {
        copies.optimal_device_access = vk::TRUE;
        copies.identical_memory_layout = vk::TRUE;
    }
    found
        .map(drop)
        .ok_or(vk::Result::ERROR_FORMAT_NOT_SUPPORTED)
}

pub fn get_image_properties(
    physical: &Object<PhysicalDevice>,
    format: vk::Format,
    ty: vk::ImageType,
    tiling: vk::ImageTiling,
    usage: Usage,
    flags: vk::ImageCreateFlags,
    out: &mut vk::ImageFormatProperties,
) -> Outcome {
    let info = vk::PhysicalDeviceImageFormatInfo2 {
        format,
        ty,
        tiling,
        usage,
        flags,
        ..Default::default()
    };
    let mut newer = vk::ImageFormatProperties2::default();
    let outcome = get_image_properties2(physical, &info, &mut newer);
    *out = newer.image_format_properties;
    outcome
}

fn image_properties(
    physical: &PhysicalDevice,
    info: &vk::PhysicalDeviceImageFormatInfo2,
) -> Option<vk::ImageFormatProperties> {
    use vk::ImageCreateFlags as Flags;
    let luma = planes_of(info.format).map(|(luma, _)| luma);
    let format = physical.offered_format(info.format).or(luma)?;
    let features = physical.image_features(info.format, info.tiling);
    let attachment = Features::COLOR_ATTACHMENT | Features::DEPTH_STENCIL_ATTACHMENT;
    let needs = [
        (Usage::SAMPLED, Features::SAMPLED_IMAGE),
        (Usage::STORAGE, Features::STORAGE_IMAGE),
        (Usage::COLOR_ATTACHMENT, Features::COLOR_ATTACHMENT),
        (
            Usage::DEPTH_STENCIL_ATTACHMENT,
            Features::DEPTH_STENCIL_ATTACHMENT,
        ),
        (Usage::INPUT_ATTACHMENT, attachment),
    ];
    let stencil_usage =
        find::<vk::ImageStencilUsageCreateInfo>(info.p_next).map(|more| more.stencil_usage);
    let usage = info.usage | stencil_usage.unwrap_or_default();
    let allows_usage = |features: Features| {
        needs
            .iter()
            .all(|&(used, any)| !usage.contains(used) || features.intersects(any))
    };
    let mut usable = features;
    if info.flags.contains(Flags::EXTENDED_USAGE) && !is_depth_stencil(format) {
        let shows_blocks = info.flags.contains(Flags::BLOCK_TEXEL_VIEW_COMPATIBLE);
        for &other in FORMATS.values() {
            let has_same_blocks = other.block_extent() == format.block_extent() || shows_blocks;
            if other.bytes() == format.bytes() && has_same_blocks && !is_depth_stencil(other) {
                usable |= image_features(other, info.tiling);
            }
        }
    }
    let external = find::<vk::PhysicalDeviceExternalImageFormatInfo>(info.p_next);
    let is_cube = info.flags.contains(Flags::CUBE_COMPATIBLE);
    let known_flags = Flags::MUTABLE_FORMAT
        | Flags::CUBE_COMPATIBLE
        | Flags::ALIAS
        | Flags::TYPE_2D_ARRAY_COMPATIBLE
        | Flags::BLOCK_TEXEL_VIEW_COMPATIBLE
        | Flags::EXTENDED_USAGE
        | Flags::SAMPLE_LOCATIONS_COMPATIBLE_DEPTH_EXT
        | Flags::TYPE_2D_VIEW_COMPATIBLE_EXT;
    // The eight of Vulkan 1.0.
    let known_usage =
        Usage::from_raw(0xff) | Usage::ATTACHMENT_FEEDBACK_LOOP_EXT | Usage::HOST_TRANSFER_EXT;
    if features.is_empty()
        || !allows_usage(usable)
        || !known_usage.contains(usage)
        || ![vk::ImageTiling::LINEAR, vk::ImageTiling::OPTIMAL].contains(&info.tiling)
        || !known_flags.contains(info.flags)
        || external.is_some_and(|external| !external.handle_type.is_empty())
        || (is_depth_stencil(format) && info.ty == vk::ImageType::TYPE_3D)
        || (format.is_compressed() && info.ty == vk::ImageType::TYPE_1D)
        || (luma.is_some() && (info.ty != vk::ImageType::TYPE_2D || is_cube))
    {
        return None;
    }

    let limit = |name| physical.offer.limit(name);
    let [width, height, depth] = match info.ty {
        vk::ImageType::TYPE_1D => [limit("maxImageDimension1D"), 1, 1],
        vk::ImageType::TYPE_3D => [limit("maxImageDimension3D"); 3],
        _ if is_cube => [
            limit("maxImageDimensionCube"),
            limit("maxImageDimensionCube"),
            1,
        ],
        _ => [
            limit("maxImageDimension2D"),
            limit("maxImageDimension2D"),
            1,
        ],
    };
    let has_samples = info.ty == vk::ImageType::TYPE_2D
        && info.tiling == vk::ImageTiling::OPTIMAL
        && !is_cube
        && features.intersects(attachment);
    let sample_counts = if !has_samples {
        1
    } else if usage.contains(Usage::STORAGE) {
        limit("storageImageSampleCounts")
    } else if is_depth_stencil(format) {
        limit("framebufferDepthSampleCounts")
    } else if format.is_integer() {
        limit("framebufferIntegerColorSampleCounts")
    } else {
        limit("framebufferColorSampleCounts")
    };
    Some(vk::ImageFormatProperties {
        max_extent: vk::Extent3D {
            width,
            height,
            depth,
        },
        max_mip_levels: if luma.is_some() { 1 } else { width.ilog2() + 1 },
        max_array_layers: if depth > 1 || luma.is_some() {
            1
        } else {
            limit("maxImageArrayLayers")
        },
        sample_counts: vk::SampleCountFlags::from_raw(sample_counts),
        max_resource_size: MAX_BYTES.into(),
    })
}
