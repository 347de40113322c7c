//! The table of texel formats, by Vulkan's names without `VK_FORMAT_`.
//!
//! The name of an uncompressed format spells out its channels, so the name is all of an entry. Its [`Row`] is worked
//! out from the name when the crate is compiled. A compressed format has a codec, and the format that it decodes to.

use super::channel::{Channel, Encoding};
use super::compressed::{Codec, Compression};

macro_rules! formats {
    ($($name:ident)*; $($block:ident: $codec:expr => $decoded:ident,)*) => {
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Format { $($name,)* $($block),* }

        impl Format {
            pub const ALL: &[Format] = &[$(Format::$name,)* $(Format::$block),*];
        }

        pub(super) static ROWS: &[Row] = &[
            $(Row::named(stringify!($name)),)*
            $(Row {
                name: stringify!($block),
                bytes: $codec.block_bytes(),
                compression: Some(Compression { codec: $codec, decoded: Format::$decoded }),
                ..Row::named(stringify!($decoded))
            },)*
        ];
    };
}

formats! {
    R4G4_UNORM_PACK8 R4G4B4A4_UNORM_PACK16 B4G4R4A4_UNORM_PACK16 A4R4G4B4_UNORM_PACK16 A4B4G4R4_UNORM_PACK16
    R5G6B5_UNORM_PACK16 B5G6R5_UNORM_PACK16
    R5G5B5A1_UNORM_PACK16 B5G5R5A1_UNORM_PACK16 A1R5G5B5_UNORM_PACK16 A1B5G5R5_UNORM_PACK16
    A8_UNORM
    R8_UNORM R8_SNORM R8_USCALED R8_SSCALED R8_UINT R8_SINT R8_SRGB
    R8G8_UNORM R8G8_SNORM R8G8_USCALED R8G8_SSCALED R8G8_UINT R8G8_SINT R8G8_SRGB
    R8G8B8_UNORM R8G8B8_SNORM R8G8B8_USCALED R8G8B8_SSCALED R8G8B8_UINT R8G8B8_SINT R8G8B8_SRGB
    B8G8R8_UNORM B8G8R8_SNORM B8G8R8_USCALED B8G8R8_SSCALED B8G8R8_UINT B8G8R8_SINT B8G8R8_SRGB
    R8G8B8A8_UNORM R8G8B8A8_SNORM R8G8B8A8_USCALED R8G8B8A8_SSCALED R8G8B8A8_UINT R8G8B8A8_SINT R8G8B8A8_SRGB
    B8G8R8A8_UNORM B8G8R8A8_SNORM B8G8R8A8_USCALED B8G8R8A8_SSCALED B8G8R8A8_UINT B8G8R8A8_SINT B8G8R8A8_SRGB
    A8B8G8R8_UNORM_PACK32 A8B8G8R8_SNORM_PACK32 A8B8G8R8_USCALED_PACK32 A8B8G8R8_SSCALED_PACK32 A8B8G8R8_UINT_PACK32
    A8B8G8R8_SINT_PACK32 A8B8G8R8_SRGB_PACK32
    A2R10G10B10_UNORM_PACK32 A2R10G10B10_SNORM_PACK32 A2R10G10B10_USCALED_PACK32 A2R10G10B10_SSCALED_PACK32
    A2R10G10B10_UINT_PACK32 A2R10G10B10_SINT_PACK32
    A2B10G10R10_UNORM_PACK32 A2B10G10R10_SNORM_PACK32 A2B10G10R10_USCALED_PACK32 A2B10G10R10_SSCALED_PACK32
    A2B10G10R10_UINT_PACK32 A2B10G10R10_SINT_PACK32
    R16_UNORM R16_SNORM R16_USCALED R16_SSCALED R16_UINT R16_SINT R16_SFLOAT
    R16G16_UNORM R16G16_SNORM R16G16_USCALED R16G16_SSCALED R16G16_UINT R16G16_SINT R16G16_SFLOAT
    R16G16B16_UNORM R16G16B16_SNORM R16G16B16_USCALED R16G16B16_SSCALED R16G16B16_UINT R16G16B16_SINT
    R16G16B16_SFLOAT
    R16G16B16A16_UNORM R16G16B16A16_SNORM R16G16B16A16_USCALED R16G16B16A16_SSCALED R16G16B16A16_UINT
    R16G16B16A16_SINT R16G16B16A16_SFLOAT
    R32_UINT R32_SINT R32_SFLOAT
    R32G32_UINT R32G32_SINT R32G32_SFLOAT
    R32G32B32_UINT R32G32B32_SINT R32G32B32_SFLOAT
    R32G32B32A32_UINT R32G32B32A32_SINT R32G32B32A32_SFLOAT
    R64_UINT R64_SINT R64_SFLOAT
    R64G64_UINT R64G64_SINT R64G64_SFLOAT
    R64G64B64_UINT R64G64B64_SINT R64G64B64_SFLOAT
    R64G64B64A64_UINT R64G64B64A64_SINT R64G64B64A64_SFLOAT
    B10G11R11_UFLOAT_PACK32 E5B9G9R9_UFLOAT_PACK32
    R10X6_UNORM_PACK16 R12X4_UNORM_PACK16 R10X6G10X6_UNORM_2PACK16 R12X4G12X4_UNORM_2PACK16
    D16_UNORM X8_D24_UNORM_PACK32 D32_SFLOAT S8_UINT D16_UNORM_S8_UINT D24_UNORM_S8_UINT D32_SFLOAT_S8_UINT
    // Vulkan lacks these. They are the padded vectors of a buffer that holds a picture.
    R8G8B8X8_UNORM R8G8B8X8_SRGB R16G16B16X16_UNORM R16G16B16X16_SFLOAT R32G32X64_UINT R32G32X64_SFLOAT R32G32B32X32_UINT
    R32G32B32X32_SFLOAT R64G64B64X64_UINT R64G64B64X64_SFLOAT
    // And these: a depth and stencil texel of whole words, and the stencil of such texels by itself.
    D32_SFLOAT_S8X24_UINT X32S8X24_UINT X24S8_UINT D16_UNORM_X8S8_UINT
    ;
    BC1_RGB_UNORM_BLOCK: Codec::Bc1 => R8G8B8X8_UNORM,
    BC1_RGB_SRGB_BLOCK: Codec::Bc1 => R8G8B8X8_SRGB,
    BC1_RGBA_UNORM_BLOCK: Codec::Bc1 => R8G8B8A8_UNORM,
    BC1_RGBA_SRGB_BLOCK: Codec::Bc1 => R8G8B8A8_SRGB,
    BC2_UNORM_BLOCK: Codec::Bc2 => R8G8B8A8_UNORM,
    BC2_SRGB_BLOCK: Codec::Bc2 => R8G8B8A8_SRGB,
    BC3_UNORM_BLOCK: Codec::Bc3 => R8G8B8A8_UNORM,
    BC3_SRGB_BLOCK: Codec::Bc3 => R8G8B8A8_SRGB,
    BC7_UNORM_BLOCK: Codec::Bc7 => R8G8B8A8_UNORM,
    BC7_SRGB_BLOCK: Codec::Bc7 => R8G8B8A8_SRGB,
    ETC2_R8G8B8_UNORM_BLOCK: Codec::Etc2 => R8G8B8X8_UNORM,
    ETC2_R8G8B8_SRGB_BLOCK: Codec::Etc2 => R8G8B8X8_SRGB,
    ETC2_R8G8B8A1_UNORM_BLOCK: Codec::Etc2PunchThrough => R8G8B8A8_UNORM,
    ETC2_R8G8B8A1_SRGB_BLOCK: Codec::Etc2PunchThrough => R8G8B8A8_SRGB,
    ETC2_R8G8B8A8_UNORM_BLOCK: Codec::Etc2WithAlpha => R8G8B8A8_UNORM,
    ETC2_R8G8B8A8_SRGB_BLOCK: Codec::Etc2WithAlpha => R8G8B8A8_SRGB,
    BC4_UNORM_BLOCK: Codec::Bc4 => R16_UNORM,
    BC4_SNORM_BLOCK: Codec::Bc4 => R16_SNORM,
    BC5_UNORM_BLOCK: Codec::Bc5 => R16G16_UNORM,
    BC5_SNORM_BLOCK: Codec::Bc5 => R16G16_SNORM,
    EAC_R11_UNORM_BLOCK: Codec::Eac => R16_UNORM,
    EAC_R11_SNORM_BLOCK: Codec::Eac => R16_SNORM,
    EAC_R11G11_UNORM_BLOCK: Codec::EacPair => R16G16_UNORM,
    EAC_R11G11_SNORM_BLOCK: Codec::EacPair => R16G16_SNORM,
    BC6H_UFLOAT_BLOCK: Codec::Bc6Unsigned => R16G16B16X16_SFLOAT,
    BC6H_SFLOAT_BLOCK: Codec::Bc6Signed => R16G16B16X16_SFLOAT,
    ASTC_4x4_UNORM_BLOCK: Codec::Astc([4, 4]) => R8G8B8A8_UNORM,
    ASTC_4x4_SRGB_BLOCK: Codec::Astc([4, 4]) => R8G8B8A8_SRGB,
    ASTC_5x4_UNORM_BLOCK: Codec::Astc([5, 4]) => R8G8B8A8_UNORM,
    ASTC_5x4_SRGB_BLOCK: Codec::Astc([5, 4]) => R8G8B8A8_SRGB,
    ASTC_5x5_UNORM_BLOCK: Codec::Astc([5, 5]) => R8G8B8A8_UNORM,
    ASTC_5x5_SRGB_BLOCK: Codec::Astc([5, 5]) => R8G8B8A8_SRGB,
    ASTC_6x5_UNORM_BLOCK: Codec::Astc([6, 5]) => R8G8B8A8_UNORM,
    ASTC_6x5_SRGB_BLOCK: Codec::Astc([6, 5]) => R8G8B8A8_SRGB,
    ASTC_6x6_UNORM_BLOCK: Codec::Astc([6, 6]) => R8G8B8A8_UNORM,
    ASTC_6x6_SRGB_BLOCK: Codec::Astc([6, 6]) => R8G8B8A8_SRGB,
    ASTC_8x5_UNORM_BLOCK: Codec::Astc([8, 5]) => R8G8B8A8_UNORM,
    ASTC_8x5_SRGB_BLOCK: Codec::Astc([8, 5]) => R8G8B8A8_SRGB,
    ASTC_8x6_UNORM_BLOCK: Codec::Astc([8, 6]) => R8G8B8A8_UNORM,
    ASTC_8x6_SRGB_BLOCK: Codec::Astc([8, 6]) => R8G8B8A8_SRGB,
    ASTC_8x8_UNORM_BLOCK: Codec::Astc([8, 8]) => R8G8B8A8_UNORM,
    ASTC_8x8_SRGB_BLOCK: Codec::Astc([8, 8]) => R8G8B8A8_SRGB,
    ASTC_10x5_UNORM_BLOCK: Codec::Astc([10, 5]) => R8G8B8A8_UNORM,
    ASTC_10x5_SRGB_BLOCK: Codec::Astc([10, 5]) => R8G8B8A8_SRGB,
    ASTC_10x6_UNORM_BLOCK: Codec::Astc([10, 6]) => R8G8B8A8_UNORM,
    ASTC_10x6_SRGB_BLOCK: Codec::Astc([10, 6]) => R8G8B8A8_SRGB,
    ASTC_10x8_UNORM_BLOCK: Codec::Astc([10, 8]) => R8G8B8A8_UNORM,
    ASTC_10x8_SRGB_BLOCK: Codec::Astc([10, 8]) => R8G8B8A8_SRGB,
    ASTC_10x10_UNORM_BLOCK: Codec::Astc([10, 10]) => R8G8B8A8_UNORM,
    ASTC_10x10_SRGB_BLOCK: Codec::Astc([10, 10]) => R8G8B8A8_SRGB,
    ASTC_12x10_UNORM_BLOCK: Codec::Astc([12, 10]) => R8G8B8A8_UNORM,
    ASTC_12x10_SRGB_BLOCK: Codec::Astc([12, 10]) => R8G8B8A8_SRGB,
    ASTC_12x12_UNORM_BLOCK: Codec::Astc([12, 12]) => R8G8B8A8_UNORM,
    ASTC_12x12_SRGB_BLOCK: Codec::Astc([12, 12]) => R8G8B8A8_SRGB,
}

pub(super) struct Row {
    pub name: &'static str,
    /// In the order of the name. Only the first `channel_count` exist.
    pub channels: [Channel; 4],
    pub channel_count: usize,
    pub bytes: u32,
    pub is_packed: bool,
    /// With it, the channels are those of a decoded texel, and the bytes those of a block.
    pub compression: Option<Compression>,
}

/// The words of a name that give the channels before them their encoding.
const ENCODINGS: [(&str, Encoding); 9] = [
    ("UNORM", Encoding::Unorm),
    ("SNORM", Encoding::Snorm),
    ("SRGB", Encoding::Srgb),
    ("USCALED", Encoding::Uscaled),
    ("SSCALED", Encoding::Sscaled),
    ("UINT", Encoding::Uint),
    ("SINT", Encoding::Sint),
    ("SFLOAT", Encoding::Float),
    ("UFLOAT", Encoding::Float),
];

impl Row {
    const fn named(name: &'static str) -> Row {
        let unused = Channel {
            name: 'X',
            shift: 0,
            bits: 0,
            encoding: Encoding::Uint,
        };
        let mut channels = [unused; 4];
        let mut count = 0;
        let mut encoded = 0;
        let mut shift = 0;
        let mut rest = name.as_bytes();
        while !rest.is_empty() && after(rest, "PACK").is_none() && after(rest, "2PACK").is_none() {
            if let [b'_', tail @ ..] = rest {
                rest = tail;
            } else if let Some((encoding, tail)) = encoding_at(rest) {
                while encoded < count {
                    channels[encoded].encoding = match (channels[encoded].name, encoding) {
                        ('A', Encoding::Srgb) => Encoding::Unorm,
                        _ => encoding,
                    };
                    encoded += 1;
                }
                rest = tail;
            } else {
                channels[count].name = rest[0] as char;
                channels[count].shift = shift;
                rest = rest.split_at(1).1;
                while let [digit @ b'0'..=b'9', tail @ ..] = rest {
                    channels[count].bits = 10 * channels[count].bits + (*digit - b'0') as u32;
                    rest = tail;
                }
                shift += channels[count].bits;
                count += 1;
            }
        }
        assert!(
            encoded == count && shift % 8 == 0,
            "the name does not spell a format"
        );
        // A packed format names the channels of each word from the highest bit down.
        let is_packed = !rest.is_empty();
        let word_bits = if after(rest, "2PACK").is_some() {
            shift / 2
        } else {
            shift
        };
        let mut index = 0;
        while is_packed && index < count {
            let Channel { shift, bits, .. } = channels[index];
            let word_end = (shift / word_bits + 1) * word_bits;
            channels[index].shift = word_end - shift % word_bits - bits;
            index += 1;
        }
        Row {
            name,
            channels,
            channel_count: count,
            bytes: shift / 8,
            is_packed,
            compression: None,
        }
    }
}

/// The encoding that `text` starts with, and what follows it.
const fn encoding_at(text: &[u8]) -> Option<(Encoding, &[u8])> {
    let mut index = 0;
    while index < ENCODINGS.len() {
        let (word, encoding) = ENCODINGS[index];
        if let Some(tail) = after(text, word) {
            return Some((encoding, tail));
        }
        index += 1;
    }
    None
}

/// `strip_prefix`, which a constant cannot call.
const fn after<'a>(mut text: &'a [u8], prefix: &str) -> Option<&'a [u8]> {
    let mut prefix = prefix.as_bytes();
    while let [wanted, more @ ..] = prefix {
        match text {
            [found, tail @ ..] if *found == *wanted => text = tail,
            _ => return None,
        }
        prefix = more;
    }
    Some(text)
}
