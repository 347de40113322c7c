//! Images of luma and chroma, as video has them, and the conversion that sampling one applies.

use super::{Format, ImageInfo};

/// How chroma follows the plane of luma, without gaps. Such an image has one level and one layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Chroma {
    /// With two channels there is one plane, of Cb and Cr. With one there is a plane for each.
    pub format: Format,
    /// Across and down: whether two texels of luma share one of chroma.
    pub is_halved: [bool; 2],
}

impl Chroma {
    /// With that of luma.
    pub fn plane_count(self) -> u32 {
        if self.format.channel('G').is_some() {
            2
        } else {
            3
        }
    }

    /// One plane as an image of its own, and the bytes before it.
    pub fn plane(self, luma: ImageInfo, index: u32) -> (ImageInfo, u64) {
        let Some(earlier) = index.checked_sub(1) else {
            return (luma, 0);
        };
        let size = [0, 1].map(|axis| luma.extent[axis] >> u32::from(self.is_halved[axis]));
        let info = ImageInfo::flat(self.format, size);
        (info, luma.bytes() + u64::from(earlier) * info.bytes())
    }

    /// Those of all the planes.
    pub fn bytes(self, luma: ImageInfo) -> u64 {
        self.plane(luma, self.plane_count()).1
    }
}

crate::keywords! {
    YcbcrModel { RgbIdentity YcbcrIdentity Bt709 Bt601 Bt2020 }
}

impl YcbcrModel {
    /// The shares of red and of blue in luma, from the ITU's recommendation of that number.
    pub(crate) fn weights(self) -> Option<[f64; 2]> {
        match self {
            YcbcrModel::RgbIdentity | YcbcrModel::YcbcrIdentity => None,
            YcbcrModel::Bt709 => Some([0.2126, 0.0722]),
            YcbcrModel::Bt601 => Some([0.299, 0.114]),
            YcbcrModel::Bt2020 => Some([0.2627, 0.0593]),
        }
    }
}

/// As `VkSamplerYcbcrConversionCreateInfo`. The swizzle is the view's, and chroma takes the sampler's filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct YcbcrConversion {
    pub chroma: Chroma,
    pub model: YcbcrModel,
    /// Whether values leave room above and below, so that luma of eight bits runs from 16 to 235.
    pub is_narrow: bool,
    /// Across and down: whether chroma lies on every other texel of luma, rather than between two.
    pub is_cosited: [bool; 2],
}
