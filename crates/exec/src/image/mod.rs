//! Images, views and samplers, as descriptors hold them.

mod astc;
mod channel;
mod compressed;
mod etc;
mod format;
mod formats;
mod texel;
mod view;
mod ycbcr;

pub use channel::{Channel, Encoding};
pub(crate) use compressed::BlockCache;
pub use formats::Format;
pub(crate) use view::ViewKind;
pub use view::{Image, ImageInfo, ImageView, Pitches, ViewInfo};
pub use ycbcr::{Chroma, YcbcrConversion, YcbcrModel};

/// The levels of an image of the greatest size.
pub const MAX_LEVELS: u32 = glisten_base::limits::IMAGE_LEVELS.most as u32;

/// The most probes that an anisotropic filter takes.
pub const MAX_ANISOTROPY: f32 = 16.0;

/// Declares enums that parse from a variant's name in any case, with any underscores. The first is the default.
#[macro_export]
macro_rules! keywords {
    ($($name:ident { $default:ident $($variant:ident)* })*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub enum $name { #[default] $default, $($variant),* }

        impl $name {
            pub const ALL: &[Self] = &[Self::$default, $(Self::$variant),*];
        }

        impl std::str::FromStr for $name {
            type Err = ();

            fn from_str(word: &str) -> Result<Self, ()> {
                let rows = [(stringify!($default), Self::$default), $((stringify!($variant), Self::$variant)),*];
                let word = word.replace('_', "");
                rows.into_iter().find(|row| row.0.eq_ignore_ascii_case(&word)).map(|row| row.1).ok_or(())
            }
        }
    )*};
}

keywords! {
    Filter { Nearest Linear }
    AddressMode { Repeat MirroredRepeat ClampToEdge ClampToBorder MirroredClampToEdge }
    BorderColor {
        FloatTransparentBlack IntTransparentBlack FloatOpaqueBlack IntOpaqueBlack FloatOpaqueWhite IntOpaqueWhite
        FloatCustom IntCustom
    }
    Reduction { WeightedAverage Min Max }
    Swizzle { Identity Zero One R G B A }
    CompareOp { Never Less Equal LessOrEqual Greater NotEqual GreaterOrEqual Always }
}

/// As `VkSamplerCreateInfo`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sampler {
    pub mag_filter: Filter,
    pub min_filter: Filter,
    pub mip_filter: Filter,
    pub address_modes: [AddressMode; 3],
    pub border_color: BorderColor,
    pub lod_bias: f32,
    pub min_lod: f32,
    pub max_lod: f32,
    pub unnormalized: bool,
    /// For instructions with a depth reference.
    pub compare_op: CompareOp,
    /// Up to 1, the filter is isotropic.
    pub max_anisotropy: f32,
    pub reduction: Reduction,
    /// The bits of a custom border colour.
    pub custom_border: [u32; 4],
    /// Whether each face of a cube is sampled by itself, with the address modes.
    pub non_seamless_cube: bool,
}

/// What the code that samples is made for: all of a sampler but its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SamplerKind {
    pub mag_filter: Filter,
    pub min_filter: Filter,
    pub mip_filter: Filter,
    pub address_modes: [AddressMode; 3],
    pub border_color: BorderColor,
    pub unnormalized: bool,
    pub compare_op: CompareOp,
    pub is_anisotropic: bool,
    pub reduction: Reduction,
    pub non_seamless_cube: bool,
}

impl Sampler {
    pub(crate) fn kind(&self) -> SamplerKind {
        SamplerKind {
            mag_filter: self.mag_filter,
            min_filter: self.min_filter,
            mip_filter: self.mip_filter,
            address_modes: self.address_modes,
            border_color: self.border_color,
            unnormalized: self.unnormalized,
            compare_op: self.compare_op,
            is_anisotropic: self.max_anisotropy > 1.0
                && self.min_filter == Filter::Linear
                && self.reduction == Reduction::WeightedAverage,
            reduction: self.reduction,
            non_seamless_cube: self.non_seamless_cube,
        }
    }
}
