//! What generated code calls for the ops that it has no instructions for.
#![allow(unsafe_code)]

use glisten_ir::{Number, Op, Scalar, ops};

use crate::image::{BlockCache, Format};

/// A primitive op that generated code has no instructions for, and leaves to [`evaluate_lanes`].
pub struct LaneOp {
    pub op: Op,
    pub lanes: u8,
    pub result: Scalar,
    pub operands: [Scalar; 2],
}

impl LaneOp {
    pub fn to_bits(&self) -> u64 {
        u64::from(self.op.0) << 32
            | u64::from(u32::from_le_bytes([
                self.lanes,
                self.result as u8,
                self.operands[0] as u8,
                self.operands[1] as u8,
            ]))
    }
}

/// Applies the [`LaneOp`] in `bits` to four arrays of one word a lane: the lower and upper words of two
/// operands. The result replaces the first.
///
/// # Safety
///
/// `words` must point to those arrays.
pub unsafe extern "C" fn evaluate_lanes(bits: u64, words: *mut u8) {
    let [lanes, result, first, second] = (bits as u32).to_le_bytes().map(usize::from);
    // SAFETY: the caller passes a part of its frame, which is aligned and not otherwise in use.
    let words = unsafe { std::slice::from_raw_parts_mut(words.cast::<u32>(), 4 * lanes) };
    let Some(eval) = ops::row(Op((bits >> 32) as u32)).eval else {
        return;
    };
    for lane in 0..lanes {
        let operand = |scalar: usize, at: usize| {
            Number::new(
                Scalar::ALL[scalar],
                u64::from(words[at + lanes + lane]) << 32 | u64::from(words[at + lane]),
            )
        };
        let bits = Number::new(
            Scalar::ALL[result],
            eval(
                &[operand(first, 0), operand(second, 2 * lanes)],
                Scalar::ALL[result],
            ),
        )
        .bits;
        (words[lane], words[lanes + lane]) = (bits as u32, (bits >> 32) as u32);
    }
}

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
