//! Scalar values, and the arithmetic that op rows evaluate them with.
//!
//! Where SPIR-V leaves a result undefined these functions still pick one, and the JIT picks the same.

use half::{bf16, f16};

use crate::{Class, Scalar};

/// A scalar's bits, zero-extended, with its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    pub scalar: Scalar,
    pub bits: u64,
}

impl Number {
    #[inline]
    pub fn new(scalar: Scalar, bits: u64) -> Number {
        Number {
            scalar,
            bits: bits & scalar.mask(),
        }
    }

    /// The value of any type that is nearest to an integer; integers wrap.
    pub fn int(scalar: Scalar, value: i64) -> Number {
        match scalar {
            Scalar::Bool => Number::new(scalar, (value != 0).into()),
            Scalar::F32 => Number::new(scalar, (value as f32).to_bits().into()),
            _ if scalar.is_float() => Number::float(scalar, value as f64),
            _ => Number::new(scalar, value as u64),
        }
    }

    /// Rounds to the nearest value of a float type.
    #[inline]
    pub fn float(scalar: Scalar, value: f64) -> Number {
        let bits = match scalar {
            Scalar::F32 => (value as f32).to_bits().into(),
            Scalar::F16 => round_small(value, 5, 10),
            Scalar::BF16 => round_small(value, 8, 7),
            Scalar::E5M2 => round_small(value, 5, 2),
            // No infinity: the top exponent holds numbers up to 448, then NaN.
            Scalar::E4M3 if value.is_nan() || value.abs() > 464.0 => 0x7f,
            Scalar::E4M3 => {
                u64::from(value.is_sign_negative()) << 7 | round_magnitude(value.abs(), 7, 3)
            }
            Scalar::E2M1 | Scalar::E2M3 | Scalar::E3M2 => {
                // These have neither infinity nor NaN, and saturate.
                let (bias, mantissa_bits) = microscaling_layout(scalar);
                let magnitude = round_magnitude(value.abs().min(64.0), bias, mantissa_bits)
                    .min(scalar.mask() >> 1);
                u64::from(value.is_sign_negative()) << (scalar.bits() - 1) | magnitude
            }
            // A bare exponent: the greatest power of two that is not above the value.
            Scalar::UE8M0 => {
                u64::from((value.max(0.0) as f32).to_bits() >> 23)
                    | if value.is_nan() { 0xff } else { 0 }
            }
            // Two's complement with six bits of fraction.
            Scalar::MXInt8 => {
                u64::from((value * 64.0).round_ties_even().clamp(-128.0, 127.0) as i8 as u8)
            }
            _ => value.to_bits(),
        };
        Number { scalar, bits }
    }

    /// The bits read as a signed integer.
    #[inline]
    pub fn signed(self) -> i64 {
        let spare = 64 - self.scalar.bits();
        (self.bits << spare) as i64 >> spare
    }

    /// An integer's value, by its own signedness.
    pub fn as_i128(self) -> i128 {
        if self.scalar.is_signed() {
            self.signed().into()
        } else {
            self.bits.into()
        }
    }

    /// The value of any type.
    #[inline]
    pub fn as_f64(self) -> f64 {
        match self.scalar {
            Scalar::F32 => f32::from_bits(self.bits as u32).into(),
            Scalar::F64 => f64::from_bits(self.bits),
            Scalar::F16 => f16::from_bits(self.bits as u16).to_f64(),
            Scalar::BF16 => bf16::from_bits(self.bits as u16).to_f64(),
            Scalar::E5M2 => f16::from_bits((self.bits as u16) << 8).to_f64(),
            Scalar::E4M3 if self.bits & 0x7f == 0x7f => f64::NAN,
            Scalar::E4M3 => {
                f16::from_bits(((self.bits & 0x80) << 8 | (self.bits & 0x7f) << 7) as u16).to_f64()
                    * 256.0
            }
            Scalar::E2M1 | Scalar::E2M3 | Scalar::E3M2 => {
                let (bias, mantissa_bits) = microscaling_layout(self.scalar);
                let magnitude = self.bits & self.scalar.mask() >> 1;
                let exponent = (magnitude >> mantissa_bits).max(1);
                let steps = (magnitude - ((exponent - 1) << mantissa_bits)) as f64;
                steps
                    * 2f64.powi(exponent as i32 - bias - mantissa_bits as i32)
                    * if magnitude == self.bits { 1.0 } else { -1.0 }
            }
            Scalar::UE8M0 if self.bits == 0xff => f64::NAN,
            Scalar::UE8M0 => 2f64.powi(self.bits as i32 - 127),
            Scalar::MXInt8 => self.signed() as f64 / 64.0,
            _ => self.as_i128() as f64,
        }
    }
}

impl std::fmt::Display for Number {
    /// The shortest text that reads back as the same value.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.scalar.class() {
            Class::Bool => write!(f, "{}", self.bits != 0),
            Class::Signed | Class::Unsigned => write!(f, "{}", self.as_i128()),
            Class::Float if self.scalar == Scalar::F64 => write!(f, "{:?}", self.as_f64()),
            Class::Float => write!(f, "{:?}", self.as_f64() as f32),
        }
    }
}

/// The exponent's bias and the mantissa's bits.
fn microscaling_layout(scalar: Scalar) -> (i32, u32) {
    match scalar {
        Scalar::E2M1 => (1, 1),
        Scalar::E2M3 => (1, 3),
        _ => (3, 2),
    }
}

/// Rounds once, to even, to an IEEE format. Going through `f32` would round twice.
fn round_small(value: f64, exponent_bits: u32, mantissa_bits: u32) -> u64 {
    let infinity = ((1 << exponent_bits) - 1) << mantissa_bits;
    let magnitude = match value {
        _ if value.is_nan() => infinity | 1 << (mantissa_bits - 1),
        _ => round_magnitude(
            value.abs().min(1e100),
            (1 << (exponent_bits - 1)) - 1,
            mantissa_bits,
        )
        .min(infinity),
    };
    u64::from(value.is_sign_negative()) << (exponent_bits + mantissa_bits) | magnitude
}

fn round_magnitude(value: f64, bias: i32, mantissa_bits: u32) -> u64 {
    let exponent = ((value.to_bits() >> 52) as i32 - 1023).max(1 - bias);
    let steps = (value * 2f64.powi(mantissa_bits as i32 - exponent)).round_ties_even() as u64;
    (((exponent + bias - 1) as u64) << mantissa_bits) + steps
}

/// Evaluates an op on scalars, giving the bits of a `result`. Excess bits are dropped by the caller.
pub type Eval = fn(args: &[Number], result: Scalar) -> u64;

pub(crate) fn float1(args: &[Number], result: Scalar, op: fn(f64) -> f64) -> u64 {
    Number::float(result, op(args[0].as_f64())).bits
}

/// An `f64` holds more than twice the digits of the narrower floats, so rounding again is harmless
/// for the four basic operations and the square root.
pub(crate) fn float2(args: &[Number], result: Scalar, op: fn(f64, f64) -> f64) -> u64 {
    Number::float(result, op(args[0].as_f64(), args[1].as_f64())).bits
}

pub(crate) fn fma(args: &[Number], result: Scalar) -> u64 {
    let [a, b, c] = [0, 1, 2].map(|index| args[index].as_f64());
    match result {
        Scalar::F32 => (a as f32).mul_add(b as f32, c as f32).to_bits().into(),
        _ => Number::float(result, a.mul_add(b, c)).bits,
    }
}

pub(crate) fn compare(args: &[Number], op: fn(f64, f64) -> bool) -> u64 {
    op(args[0].as_f64(), args[1].as_f64()).into()
}

pub(crate) fn dot_of_bytes(args: &[Number], are_signed: [bool; 2]) -> u64 {
    let byte = |index: usize, at: u32| {
        let bits = (args[index].bits >> (8 * at)) as u8;
        if are_signed[index] {
            i64::from(bits as i8)
        } else {
            i64::from(bits)
        }
    };
    (0..4).map(|at| byte(0, at) * byte(1, at)).sum::<i64>() as u64
}

pub(crate) fn shift_count(args: &[Number]) -> u64 {
    args[1].bits & u64::from(args[0].scalar.bits() - 1)
}

pub(crate) fn signed_divide(args: &[Number], _: Scalar) -> u64 {
    if args[1].bits == 0 {
        u64::MAX
    } else {
        args[0].signed().wrapping_div(args[1].signed()) as u64
    }
}

pub(crate) fn signed_remainder(args: &[Number], _: Scalar) -> u64 {
    if args[1].bits == 0 {
        args[0].bits
    } else {
        args[0].signed().wrapping_rem(args[1].signed()) as u64
    }
}

/// Saturates, as GPUs do; NaN gives zero.
pub(crate) fn float_to_signed(args: &[Number], result: Scalar) -> u64 {
    let max = (result.mask() >> 1) as i64;
    (args[0].as_f64() as i64).clamp(!max, max) as u64
}

pub(crate) fn unsigned_to_float(args: &[Number], result: Scalar) -> u64 {
    match result {
        Scalar::F32 => (args[0].bits as f32).to_bits().into(),
        _ => Number::float(result, args[0].bits as f64).bits,
    }
}

pub(crate) fn most_significant(bits: u64) -> u64 {
    bits.checked_ilog2().map_or(u64::MAX, u64::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_floats_read_back_and_round_to_even() {
        for scalar in Scalar::ALL
            .iter()
            .copied()
            .filter(|scalar| scalar.is_float() && scalar.bits() <= 16)
        {
            for number in (0..=scalar.mask()).map(|bits| Number::new(scalar, bits)) {
                assert!(
                    number.as_f64().is_nan() || Number::float(scalar, number.as_f64()) == number
                );
            }
        }
        assert_eq!(Number::float(Scalar::F16, 2049.0).as_f64(), 2048.0);
        assert_eq!(Number::float(Scalar::F16, 2_049.000_000_1).as_f64(), 2050.0);
        assert_eq!(Number::float(Scalar::F16, 65520.0).as_f64(), f64::INFINITY);
    }
}
