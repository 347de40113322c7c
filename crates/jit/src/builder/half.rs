//! Converts between `f32` and the zero-extended bits of an `f16`. The portable back end does so with plain arithmetic.

use super::Builder;
use crate::VectorOp::*;
use crate::*;

/// The difference between the exponent biases, at the place of an `f32`'s exponent.
const REBIAS: u32 = (127 - 15) << 23;
/// The mantissa bits that a half lacks.
const CUT: u32 = 13;
const INFINITY: u32 = 0x7f80_0000;
const HALF_INFINITY: u32 = 0x7c00;
const HALF_SIGN: u32 = 0x8000;
const LEAST_NORMAL_HALF: u32 = 0x400;

impl Builder {
    pub fn half_to_float(&mut self, half: Val) -> Val {
        if self.isa == Isa::Portable {
            return self.decode_half(half);
        }
        let packed = self.unary(UnaryOp::Pack, half);
        self.unary(UnaryOp::PackedToFloat, packed)
    }

    pub fn float_to_half(&mut self, float: Val) -> Val {
        if self.isa == Isa::Portable {
            return self.encode_half(float);
        }
        let packed = self.unary(UnaryOp::FloatToPacked, float);
        self.unary(UnaryOp::Unpack, packed)
    }

    /// The lanes that are at least `least`, taken as signed numbers, get `yes`.
    fn where_at_least(&mut self, value: Val, least: u32, yes: Val, no: Val) -> Val {
        let holds = self.binary_with(Greater, value, least - 1);
        self.blend(holds, yes, no)
    }

    fn chain(&mut self, value: Val, steps: &[(VectorOp, u32)]) -> Val {
        steps.iter().fold(value, |value, &(op, word)| {
            self.binary_with(op, value, word)
        })
    }

    fn decode_half(&mut self, half: Val) -> Val {
        let magnitude = self.binary_with(And, half, HALF_SIGN - 1);
        let normal = self.chain(magnitude, &[(Shl, CUT), (Add, REBIAS)]);
        let special = self.binary_with(Or, normal, INFINITY);
        let steps = self.unary(UnaryOp::SignedToFloat, magnitude);
        let subnormal = self.binary_with(FMul, steps, 2f32.powi(-24).to_bits());
        let finite = self.where_at_least(magnitude, LEAST_NORMAL_HALF, normal, subnormal);
        let unsigned = self.where_at_least(magnitude, HALF_INFINITY, special, finite);
        let sign = self.chain(half, &[(And, HALF_SIGN), (Shl, 16)]);
        self.binary(Or, unsigned, sign)
    }

    fn encode_half(&mut self, float: Val) -> Val {
        let magnitude = self.binary_with(And, float, i32::MAX as u32);
        // Adding just under half a step, and one more if the result would be odd, rounds to even.
        let odd = self.chain(magnitude, &[(Shr, CUT), (And, 1)]);
        let biased = self.binary_with(Add, magnitude, 0xfffu32.wrapping_sub(REBIAS));
        let rounded = self.binary(Add, biased, odd);
        let normal = self.chain(rounded, &[(Shr, CUT), (MinUnsigned, HALF_INFINITY)]);
        // Above 0.5, floats are as far apart as subnormal halves are.
        let subnormal = self.chain(
            magnitude,
            &[(FAdd, 0.5f32.to_bits()), (Sub, 0.5f32.to_bits())],
        );
        let number = self.where_at_least(
            magnitude,
            REBIAS + (LEAST_NORMAL_HALF << CUT),
            normal,
            subnormal,
        );
        let nan = self.words(0x7e00);
        let unsigned = self.where_at_least(magnitude, INFINITY + 1, nan, number);
        let sign = self.chain(float, &[(Shr, 16), (And, HALF_SIGN)]);
        self.binary(Or, unsigned, sign)
    }
}
