//! What generated code calls to decode the texels of compressed blocks.
#![allow(unsafe_code)]

use crate::image::{BlockCache, Format};

/// Decodes a texel for each lane. `request` has the position of a compressed format in [`Format::ALL`] in its upper
/// word, and the number of lanes in its lower.
///
/// # Safety
///
/// `words` must point to arrays of one word a lane: the texel's position in its block, then each word of the block.
/// The lower and upper words of the result replace the first two.
pub unsafe extern "C" fn decode_lanes(request: u64, words: *mut u8) {
    let format = Format::ALL[(request >> 32) as usize];
    let lanes = request as u32 as usize;
    let block_words = format.bytes() as usize / 4;
    // SAFETY: the caller passes a part of its frame, which is aligned and not otherwise in use.
    let words =
        unsafe { std::slice::from_raw_parts_mut(words.cast::<u32>(), (1 + block_words) * lanes) };
    BlockCache::with(|cache| {
        for lane in 0..lanes {
            let parts = (1..=block_words).map(|array| u128::from(words[array * lanes + lane]));
            let block = parts.rfold(0, |block, word| block << 32 | word);
            let bits = cache.texel(format, block, words[lane]);
            words[lane] = bits as u32;
            words[lanes + lane] = (bits >> 32) as u32;
        }
    });
}
