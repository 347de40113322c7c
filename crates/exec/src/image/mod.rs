//! Images and samplers. A kernel is specialized to these descriptions; texels are bound like a buffer.

mod format;
mod texel;

pub use format::{Channel, Encoding, Format};

use crate::Slot;

/// The levels of an image of the greatest size.
pub const MAX_LEVELS: u32 = glisten_base::limits::IMAGE_LEVELS.most as u32;

/// One element of a binding that is not a buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct Descriptor {
    pub slot: Slot,
    pub image: Option<Image>,
    pub sampler: Option<Sampler>,
}

/// An image or a texel buffer. Its texels lie without gaps, ordered by level, layer, z, y, x and sample.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub format: Format,
    pub extent: [u32; 3],
    /// A cube takes six.
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
}

impl Image {
    pub fn level_extent(&self, level: u32) -> [u32; 3] {
        self.extent
            .map(|length| length.checked_shr(level).unwrap_or(0).max(length.min(1)))
    }

    /// How many texels come before a level.
    pub fn level_start(&self, level: u32) -> u64 {
        let texels = |level| {
            let factors = self
                .level_extent(level)
                .into_iter()
                .chain([self.layers, self.samples]);
            factors.map(u64::from).fold(1, u64::saturating_mul)
        };
        (0..level.min(MAX_LEVELS))
            .map(texels)
            .fold(0, u64::saturating_add)
    }

    pub fn bytes(&self) -> u64 {
        self.level_start(self.levels)
            .saturating_mul(self.format.bytes().into())
    }
}

/// Declares enums that parse from a variant's name in any case, with any underscores. The first is the default.
#[macro_export]
macro_rules! keywords {
    ($($name:ident { $default:ident $($variant:ident)* })*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
    }
    CompareOp { Never Less Equal LessOrEqual Greater NotEqual GreaterOrEqual Always }
}

/// As `VkSamplerCreateInfo`, without anisotropy.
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
}
