//! What generated code calls for the ops that it has no instructions for.
#![allow(unsafe_code)]

use glisten_ir::{Number, Op, Scalar, ops};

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
