//! The 32-bit integer ops that are spelled alike for general registers and for vectors.

use glisten_ir::{Op, ops};
use glisten_jit::{IntOp, Rounding, Ty, UnaryOp, Val, VectorOp, Width};

use super::Vectorizer;

/// The upper word of 2⁵², in whose lower word an `f64` holds an integer.
const INTEGER_BIAS: u32 = 0x4330_0000;

impl Vectorizer<'_> {
    /// `None` if general registers have no way to do it.
    pub(super) fn integer_op(&mut self, op: Op, a: Val, b: Val) -> Option<Val> {
        Some(match op {
            Op::IAdd => self.int(IntOp::Add, a, b),
            Op::ISub => self.int(IntOp::Sub, a, b),
            Op::IMul => self.int(IntOp::Mul, a, b),
            Op::BitwiseAnd | Op::LogicalAnd => self.int(IntOp::And, a, b),
            Op::BitwiseOr | Op::LogicalOr => self.int(IntOp::Or, a, b),
            Op::BitwiseXor | Op::LogicalNotEqual => self.int(IntOp::Xor, a, b),
            Op::ShiftLeftLogical => self.int(IntOp::Shl, a, b),
            Op::ShiftRightLogical => self.int(IntOp::Shr, a, b),
            Op::ShiftRightArithmetic => self.int(IntOp::Sar, a, b),
            Op::SAbs => self.magnitude(a).0,
            ops::UMUL_HIGH => self.multiply_high(a, b),
            ops::SMUL_HIGH if self.b.ty(a) == Ty::Vector => {
                self.upper_product(VectorOp::MulSigned64, a, b)
            }
            Op::UDiv => self.divide(a, b)?,
            Op::SDiv => self.divide_signed(a, b)?,
            Op::UMod | Op::SRem => match self.constant(b) {
                Some(divisor) if op == Op::UMod && divisor.is_power_of_two() => {
                    self.int_with(IntOp::And, a, divisor - 1)
                }
                _ => {
                    let quotient = if op == Op::UMod {
                        self.divide(a, b)?
                    } else {
                        self.divide_signed(a, b)?
                    };
                    let whole = self.int(IntOp::Mul, quotient, b);
                    self.int(IntOp::Sub, a, whole)
                }
            },
            _ => return None,
        })
    }

    fn constant(&self, value: Val) -> Option<u32> {
        self.b
            .func()
            .as_splat(value)
            .or(self.b.func().as_int(value).map(|bits| bits as u32))
    }

    pub(super) fn int(&mut self, op: IntOp, a: Val, b: Val) -> Val {
        if self.b.ty(a) == Ty::Int {
            return self.b.scalar(op, Width::W32, a, b);
        }
        use VectorOp::*;
        let op = [Add, Sub, Mul, And, Or, Xor, Shl, Shr, Sar][op as usize];
        let b = if matches!(op, Shl | Shr | Sar) {
            self.b.binary_with(And, b, 31)
        } else {
            b
        };
        self.b.binary(op, a, b)
    }

    fn like(&mut self, model: Val, word: u32) -> Val {
        if self.b.ty(model) == Ty::Int {
            self.b.int(word)
        } else {
            self.b.words(word)
        }
    }

    pub(super) fn int_with(&mut self, op: IntOp, a: Val, word: u32) -> Val {
        let b = self.like(a, word);
        self.int(op, a, b)
    }

    /// Negates where `sign` is all ones.
    fn with_sign(&mut self, value: Val, sign: Val) -> Val {
        let flipped = self.int(IntOp::Xor, value, sign);
        self.int(IntOp::Sub, flipped, sign)
    }

    /// The absolute value, and the sign as all ones or all zeros.
    fn magnitude(&mut self, value: Val) -> (Val, Val) {
        if let Some(word) = self.constant(value) {
            return (
                self.like(value, (word as i32).unsigned_abs()),
                self.like(value, (word as i32 >> 31) as u32),
            );
        }
        let sign = self.int_with(IntOp::Sar, value, 31);
        (self.with_sign(value, sign), sign)
    }

    fn upper_product(&mut self, op: VectorOp, a: Val, b: Val) -> Val {
        let [a0, a1] = self.b.join([a, a]);
        let [b0, b1] = self.b.join([b, b]);
        let products = [self.b.binary(op, a0, b0), self.b.binary(op, a1, b1)];
        self.b.split(products)[1]
    }

    pub(super) fn multiply_high(&mut self, a: Val, b: Val) -> Val {
        if self.b.ty(a) == Ty::Vector {
            return self.upper_product(VectorOp::MulUnsigned64, a, b);
        }
        let product = self.b.scalar(IntOp::Mul, Width::W64, a, b);
        self.b.scalar_with(IntOp::Shr, Width::W64, product, 32)
    }

    /// The sum of the products of the bytes of two words, each of which are signed or not.
    pub(super) fn dot_of_bytes(&mut self, words: [Val; 2], are_signed: [bool; 2]) -> Val {
        let [a, b] = [0, 1].map(|at| {
            if !are_signed[at] {
                let odd = self.b.binary_with(VectorOp::Shr, words[at], 8);
                return [words[at], odd]
                    .map(|bytes| self.b.binary_with(VectorOp::And, bytes, 0x00ff_00ff));
            }
            let even = self.b.binary_with(VectorOp::Shl16, words[at], 8);
            [even, words[at]].map(|bytes| self.b.binary_with(VectorOp::Sar16, bytes, 8))
        });
        let [even, odd] = [0, 1].map(|at| self.b.binary(VectorOp::MulAddHalves, a[at], b[at]));
        self.b.binary(VectorOp::Add, even, odd)
    }

    fn divide(&mut self, a: Val, b: Val) -> Option<Val> {
        Some(match self.constant(b) {
            Some(0) => self.like(a, u32::MAX),
            Some(divisor) if divisor.is_power_of_two() => {
                self.int_with(IntOp::Shr, a, divisor.ilog2())
            }
            // Granlund and Montgomery, "Division by invariant integers using multiplication", figure 4.1.
            Some(divisor) => {
                let shift = divisor.ilog2();
                let divisor = u64::from(divisor);
                let magic = self.like(a, ((((2 << shift) - divisor) << 32) / divisor + 1) as u32);
                let high = self.multiply_high(a, magic);
                let rest = self.int(IntOp::Sub, a, high);
                let half = self.int_with(IntOp::Shr, rest, 1);
                let sum = self.int(IntOp::Add, half, high);
                self.int_with(IntOp::Shr, sum, shift)
            }
            None if self.b.ty(a) == Ty::Int => return None,
            // The quotient of two 32-bit integers in `f64` never rounds up to a whole number.
            None => {
                let numerators = self.unsigned_to_double(a);
                let denominators = self.unsigned_to_double(b);
                let quotients = if self.b.func().is_same_in_all_lanes(b) {
                    // One reciprocal serves all rows and iterations. Half a unit covers its error.
                    let [one, half] = [1f64, 0.5].map(|number| self.b.wide_words(number.to_bits()));
                    let factor = self.b.binary(VectorOp::DDiv, one, denominators[0]);
                    let addend = self.b.binary(VectorOp::DDiv, half, denominators[0]);
                    numerators.map(|numerator| self.b.fma(true, [numerator, factor, addend]))
                } else {
                    [0, 1].map(|half| {
                        self.b
                            .binary(VectorOp::DDiv, numerators[half], denominators[half])
                    })
                };
                let whole = quotients
                    .map(|quotient| self.b.unary(UnaryOp::DRound(Rounding::Down), quotient));
                let biased = self.with_bias(VectorOp::DAdd, whole);
                let quotient = self.b.split(biased)[0];
                self.all_ones_where_zero(b, quotient)
            }
        })
    }

    fn all_ones_where_zero(&mut self, divisor: Val, quotient: Val) -> Val {
        let by_zero = self.b.binary_with(VectorOp::Equal, divisor, 0);
        let ones = self.b.words(u32::MAX);
        self.b.blend(by_zero, ones, quotient)
    }

    fn divide_signed(&mut self, a: Val, b: Val) -> Option<Val> {
        if self.constant(b) == Some(0) {
            return self.divide(a, b);
        }
        let (numerator, a_sign) = self.magnitude(a);
        let (denominator, b_sign) = self.magnitude(b);
        let quotient = self.divide(numerator, denominator)?;
        let sign = self.int(IntOp::Xor, a_sign, b_sign);
        let signed = self.with_sign(quotient, sign);
        Some(if self.constant(b).is_some() {
            signed
        } else {
            self.all_ones_where_zero(b, signed)
        })
    }

    fn with_bias(&mut self, op: VectorOp, halves: [Val; 2]) -> [Val; 2] {
        let bias = self.b.lanes(Ty::Vector, |lane| lane % 2 * INTEGER_BIAS);
        halves.map(|half| self.b.binary(op, half, bias))
    }

    pub(super) fn unsigned_to_double(&mut self, value: Val) -> [Val; 2] {
        let upper = self.b.words(INTEGER_BIAS);
        let biased = self.b.join([value, upper]);
        self.with_bias(VectorOp::DSub, biased)
    }
}
