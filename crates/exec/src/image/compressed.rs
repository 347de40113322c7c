//! Decodes the texels of BC, ETC2 and ASTC blocks.
//!
//! Blocks are decoded as they are read, so an image takes no more memory than its blocks, and may be written in any
//! way between two reads. Neighbouring reads mostly meet the same block, so each thread keeps the latest ones. That
//! cache is keyed by a block's bits, and therefore is never stale.

use std::cell::RefCell;

use super::{Encoding, Format, astc, etc};

#[derive(Clone, Copy)]
pub struct Compression {
    pub codec: Codec,
    /// The format of a decoded texel, which has at most eight bytes.
    pub decoded: Format,
}

/// Those of one or two channels are signed if their decoded format is.
#[derive(Clone, Copy)]
pub enum Codec {
    Bc1,
    Bc2,
    Bc3,
    Bc4,
    Bc5,
    Bc6Unsigned,
    Bc6Signed,
    Bc7,
    Etc2,
    Etc2PunchThrough,
    Etc2WithAlpha,
    Eac,
    EacPair,
    /// The low dynamic range profile, with the extent of a block.
    Astc([u32; 2]),
}

impl Codec {
    pub const fn block_bytes(self) -> u32 {
        match self {
            Codec::Bc1 | Codec::Bc4 | Codec::Etc2 | Codec::Etc2PunchThrough | Codec::Eac => 8,
            _ => 16,
        }
    }

    pub fn block_extent(self) -> [u32; 2] {
        match self {
            Codec::Astc(extent) => extent,
            _ => [4, 4],
        }
    }
}

/// Those of the largest block.
const MOST_TEXELS: usize = 12 * 12;
/// A tile of the rasterizer at one texel a pixel meets about 300 blocks on two levels, a row of them at a time.
const CACHED_BLOCKS: usize = 256;

#[derive(Clone)]
struct Decoded {
    key: Option<(Format, u128)>,
    /// Row by row.
    texels: [u64; MOST_TEXELS],
}

/// The blocks that one thread has decoded lately, each in the slot that its bits hash to.
pub struct BlockCache(Vec<Decoded>);

impl BlockCache {
    pub fn with<T>(work: impl FnOnce(&mut BlockCache) -> T) -> T {
        const EMPTY: Decoded = Decoded {
            key: None,
            texels: [0; MOST_TEXELS],
        };
        thread_local! {
            static CACHE: RefCell<BlockCache> = RefCell::new(BlockCache(vec![EMPTY; CACHED_BLOCKS]));
        }
        CACHE.with_borrow_mut(work)
    }

    /// The bits of a texel, by its position in the block, row by row. The block's first byte is its lowest.
    #[inline]
    pub fn texel(&mut self, format: Format, block: u128, position: u32) -> u64 {
        let folded = block as u64 ^ (block >> 64) as u64;
        let hash = folded.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - CACHED_BLOCKS.ilog2());
        let slot = &mut self.0[hash as usize];
        if slot.key != Some((format, block)) {
            slot.key = Some((format, block));
            decode(format, &block.to_le_bytes(), &mut slot.texels);
        }
        slot.texels.get(position as usize).copied().unwrap_or(0)
    }
}

fn decode(format: Format, block: &[u8; 16], texels: &mut [u64; MOST_TEXELS]) {
    let Compression { codec, decoded } = format.compression().expect("only blocks are decoded");
    let is_signed = decoded.has(Encoding::Snorm);
    let (first, second) = block.split_at(8);
    let small: [u64; 16] = match codec {
        Codec::Bc1 => colors(bcdec_rs::bc1, block),
        Codec::Bc2 => colors(bcdec_rs::bc2, block),
        Codec::Bc3 => colors(bcdec_rs::bc3, block),
        Codec::Bc7 => colors(bcdec_rs::bc7, block),
        Codec::Bc4 => bc4(first, is_signed),
        Codec::Bc5 => beside(bc4(first, is_signed), bc4(second, is_signed)),
        Codec::Bc6Unsigned => bc6(block, false),
        Codec::Bc6Signed => bc6(block, true),
        Codec::Etc2 | Codec::Etc2PunchThrough | Codec::Etc2WithAlpha => {
            let colors = match codec {
                Codec::Etc2 => etc::opaque_colors(first),
                Codec::Etc2PunchThrough => etc::punch_through_colors(first),
                _ => etc::colors_with_alpha(second, first),
            };
            colors.map(|color| u32::from_le_bytes(color).into())
        }
        Codec::Eac => eac(first, is_signed),
        Codec::EacPair => beside(eac(first, is_signed), eac(second, is_signed)),
        Codec::Astc(extent) => {
            let is_srgb = decoded.has(Encoding::Srgb);
            return astc::decode(u128::from_le_bytes(*block), extent, is_srgb, texels);
        }
    };
    texels[..small.len()].copy_from_slice(&small);
}

fn colors(decoder: fn(&[u8], &mut [u8], usize), block: &[u8]) -> [u64; 16] {
    let mut colors = [[0; 4]; 16];
    decoder(block, colors.as_flattened_mut(), 4 * 4);
    colors.map(|color| u32::from_le_bytes(color).into())
}

/// Its values lie between those of bytes, so they take 16 bits.
fn bc4(block: &[u8], is_signed: bool) -> [u64; 16] {
    let mut values = [0.0; 16];
    bcdec_rs::bc4_float(block, &mut values, 4, is_signed);
    let one = if is_signed { 32767.0 } else { 65535.0 };
    values.map(|value| ((value * one).round() as i32 as u16).into())
}

fn bc6(block: &[u8], is_signed: bool) -> [u64; 16] {
    let mut halves = [[0; 3]; 16];
    bcdec_rs::bc6h_half(block, halves.as_flattened_mut(), 4 * 3, is_signed);
    halves.map(|[red, green, blue]| u64::from(red) | u64::from(green) << 16 | u64::from(blue) << 32)
}

fn eac(block: &[u8], is_signed: bool) -> [u64; 16] {
    if is_signed {
        etc::signed_values(block).map(|value| value.cast_unsigned().into())
    } else {
        etc::unsigned_values(block).map(u64::from)
    }
}

/// Puts the second channel of each texel above the first, which has 16 bits.
fn beside(first: [u64; 16], second: [u64; 16]) -> [u64; 16] {
    std::array::from_fn(|index| first[index] | second[index] << 16)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Generated code cannot survive a panic, and a program may put any bits in an image.
    #[test]
    fn any_bits_decode_to_a_texel_of_the_decoded_format() {
        let mut block = 1u128;
        for &format in Format::ALL {
            let Some(Compression { decoded, .. }) = format.compression() else {
                continue;
            };
            for _ in 0..2000 {
                block = block
                    .wrapping_mul(0x2360_ED05_1FC6_5DA4_4385_DF64_9FCC_F645)
                    .wrapping_add(1);
                let bits = BlockCache::with(|cache| cache.texel(format, block ^ block >> 64, 5));
                assert_eq!(u128::from(bits) >> (8 * decoded.bytes()), 0, "{format:?}");
            }
        }
    }

    #[test]
    fn equal_bits_in_two_formats_are_kept_apart() {
        // White and black, with every texel at the first.
        let block = 0xffff;
        BlockCache::with(|cache| {
            assert_eq!(
                cache.texel(Format::BC1_RGBA_UNORM_BLOCK, block, 0),
                0xffff_ffff
            );
            assert_eq!(cache.texel(Format::BC4_UNORM_BLOCK, block, 0), 0xffff);
        });
    }
}
