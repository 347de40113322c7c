//! The formats that have planes of luma and chroma, and the conversions that sample them.

use std::sync::LazyLock;

use ash::vk;
use glisten_base::HashMap;
use glisten_device::image::{Chroma, Format, ImageView, Swizzle, YcbcrConversion, YcbcrModel};

use super::view::swizzle_of;
use super::{Image, variant};
use crate::abi::Outcome;
use crate::object::{Allocator, Out, create};

/// For each depth: how its names start, and the formats of a plane with one channel and with two.
const DEPTHS: [(&str, Format, Format); 4] = [
    ("G8_", Format::R8_UNORM, Format::R8G8_UNORM),
    (
        "G10X6_",
        Format::R10X6_UNORM_PACK16,
        Format::R10X6G10X6_UNORM_2PACK16,
    ),
    (
        "G12X4_",
        Format::R12X4_UNORM_PACK16,
        Format::R12X4G12X4_UNORM_2PACK16,
    ),
    ("G16_", Format::R16_UNORM, Format::R16G16_UNORM),
];

/// Those of Vulkan 1.1, each read from a name such as `G8_B8R8_2PLANE_420_UNORM`.
static PLANAR: LazyLock<HashMap<vk::Format, (Format, Chroma)>> = LazyLock::new(|| {
    let mut formats = HashMap::default();
    for raw in vk::Format::G8_B8_R8_3PLANE_420_UNORM.as_raw()
        ..=vk::Format::G16_B16_R16_3PLANE_444_UNORM.as_raw()
    {
        let format = vk::Format::from_raw(raw);
        let name = format!("{format:?}");
        if let Some(&(_, single, double)) = DEPTHS.iter().find(|depth| name.starts_with(depth.0)) {
            let chroma = Chroma {
                format: if name.contains("2PLANE") {
                    double
                } else {
                    single
                },
                is_halved: [!name.contains("_444"), name.contains("_420")],
            };
            formats.insert(format, (single, chroma));
        }
    }
    formats
});

/// The format of its luma, and its chroma.
pub fn planes_of(format: vk::Format) -> Option<(Format, Chroma)> {
    PLANAR.get(&format).copied()
}

pub struct Conversion {
    core: YcbcrConversion,
    swizzle: [Swizzle; 4],
}

impl Conversion {
    pub(super) fn view(&self, image: &Image) -> Result<ImageView, String> {
        ImageView::of_planes(image.info, image.memory()?, self.core, self.swizzle)
    }
}

pub fn create_conversion(
    _: vk::Device,
    info: &vk::SamplerYcbcrConversionCreateInfo,
    _: Allocator,
    out: Out<Conversion>,
) -> Outcome {
    let (_, chroma) = planes_of(info.format).ok_or(vk::Result::ERROR_FORMAT_NOT_SUPPORTED)?;
    let offsets = [info.x_chroma_offset, info.y_chroma_offset];
    let core = YcbcrConversion {
        chroma,
        model: variant(YcbcrModel::ALL, info.ycbcr_model.as_raw()),
        is_narrow: info.ycbcr_range == vk::SamplerYcbcrRange::ITU_NARROW,
        is_cosited: offsets.map(|offset| offset == vk::ChromaLocation::COSITED_EVEN),
    };
    let swizzle = swizzle_of(info.components);
    create(out, Conversion { core, swizzle })
}
