//! Rounding toward zero, flushing of subnormal numbers and the order of signed zeros, in arithmetic that only rounds
//! to nearest, keeps subnormals and takes the zeros as equal. The other float controls ask for what the executor does anyway.

use glisten_grammar::{Decoration, ExecutionMode, FPFastMathMode, FPRoundingMode};
use glisten_ir::{Attributes, Decorations, Op, Operand, Scalar, SmallVec};

use super::scalars::Word;

/// Each number is the sum of the float widths that it holds for, which are distinct bits.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct FloatControls {
    pub toward_zero: u32,
    pub flushed: u32,
    /// Whether a minimum or a maximum takes -0 as less than +0.
    pub orders_zeros: bool,
}

impl FloatControls {
    pub fn of(modes: &Attributes<ExecutionMode>) -> FloatControls {
        let widths = |wanted| {
            let args = modes
                .0
                .iter()
                .filter(|mode| mode.kind == wanted)
                .flat_map(|mode| &mode.args);
            args.copied()
                .filter_map(Operand::as_literal)
                .fold(0, |all, width| all | width)
        };
        FloatControls {
            toward_zero: widths(ExecutionMode::RoundingModeRTZ),
            flushed: widths(ExecutionMode::DenormFlushToZero),
            orders_zeros: false,
        }
    }

    /// For a minimum, a maximum or a clamp, which is the only op to pay for the order of zeros.
    pub fn choosing(self, modes: &Attributes<ExecutionMode>, own: Option<&Decorations>) -> Self {
        let ignoring = FPFastMathMode::NSZ.0 | FPFastMathMode::Fast.0;
        let orders_zeros = match own.and_then(|own| own.literal(Decoration::FPFastMathMode)) {
            Some(allowed) => allowed & ignoring == 0,
            None => {
                modes.has(ExecutionMode::SignedZeroInfNanPreserve)
                    || modes.has(ExecutionMode::FPFastMathDefault)
            }
        };
        FloatControls {
            orders_zeros,
            ..self
        }
    }

    /// For an instruction with a mode of its own. Vulkan allows only these two.
    pub fn rounding(self, mode: FPRoundingMode) -> Option<FloatControls> {
        match mode {
            FPRoundingMode::RTE => Some(FloatControls {
                toward_zero: 0,
                ..self
            }),
            FPRoundingMode::RTZ => Some(FloatControls {
                toward_zero: u32::MAX,
                ..self
            }),
            _ => None,
        }
    }

    /// A primitive op under these controls. The ops that it emits must be under none.
    pub fn apply<'a, 'm>(self, op: Op, result: Scalar, args: &[Word<'a, 'm>]) -> Word<'a, 'm> {
        let holds = |widths: u32, scalar: Scalar| scalar.is_float() && widths & scalar.bits() != 0;
        let flush = |word: Word<'a, 'm>| {
            if holds(self.flushed, word.scalar()) && !matches!(op, Op::Select | Op::Bitcast) {
                flushed(word)
            } else {
                word
            }
        };
        let args: SmallVec<[Word; 3]> = args.iter().copied().map(flush).collect();
        flush(if self.orders_zeros && matches!(op, Op::FMin | Op::FMax) {
            choose_among_zeros(op, args[0], args[1])
        } else if holds(self.toward_zero, result) {
            toward_zero(op, result, &args)
        } else {
            args[0].apply(op, result, &args[1..])
        })
    }
}

/// Equal numbers differ at most in the sign of zero.
fn choose_among_zeros<'a, 'm>(op: Op, x: Word<'a, 'm>, y: Word<'a, 'm>) -> Word<'a, 'm> {
    let bits = if op == Op::FMin {
        x.as_unsigned() | y.as_unsigned()
    } else {
        x.as_unsigned() & y.as_unsigned()
    };
    let plain = x.apply(op, x.scalar(), &[y]);
    x.equals(y).select(bits.bitcast(x.scalar()), plain)
}

fn flushed<'a, 'm>(x: Word<'a, 'm>) -> Word<'a, 'm> {
    let exponent = x.as_unsigned() & x.like(f64::INFINITY).as_unsigned();
    exponent.equals(0).select(x.like(0).copy_sign(x), x)
}

/// Rounds to nearest, then steps back if that went away from zero.
fn toward_zero<'a, 'm>(op: Op, result: Scalar, args: &[Word<'a, 'm>]) -> Word<'a, 'm> {
    let x = args[0];
    let y = args[args.len() - 1];
    let in_wider = |wider: Scalar| {
        toward_zero(
            Op::FConvert,
            result,
            &[toward_zero(
                op,
                wider,
                &[x, y].map(|arg| arg.convert(wider)),
            )],
        )
    };
    let nearest = x.apply(op, result, &args[1..]);
    let is_infinite = |word: Word<'a, 'm>| word.abs().equals(f64::INFINITY);
    let overshoots = |error: Word<'a, 'm>| {
        nearest.gt(0) & error.lt(0)
            | nearest.lt(0) & error.gt(0)
            | is_infinite(nearest) & !is_infinite(x) & !is_infinite(y)
    };
    let too_far = match (op, result) {
        (Op::Fma, _) => {
            return toward_zero(
                Op::FAdd,
                result,
                &[toward_zero(Op::FMul, result, &args[..2]), y],
            );
        }
        (Op::FAdd | Op::FSub | Op::FMul, Scalar::F16) => return in_wider(Scalar::F32),
        // The error of a tiny product would underflow in its own type.
        (Op::FMul, Scalar::F32) => return in_wider(Scalar::F64),
        (Op::FMul, _) => overshoots(x.fma(y, -nearest)),
        // Knuth's two-sum gives the exact error of an addition.
        (Op::FAdd | Op::FSub, _) => {
            let addend = if op == Op::FSub { -y } else { y };
            let taken = nearest - x;
            overshoots((x - (nearest - taken)) + (addend - taken))
        }
        (Op::FConvert, _) => nearest.convert(x.scalar()).abs().gt(x.abs()),
        (Op::ConvertSToF | Op::ConvertUToF, _) => {
            let x = if op == Op::ConvertSToF {
                x.as_signed()
            } else {
                x.as_unsigned()
            };
            let back = nearest.convert(x.scalar());
            let digits = x.scalar().bits() - u32::from(op == Op::ConvertSToF);
            x.lt(0).select(back.lt(x), back.gt(x))
                | nearest.ge(2f64.powi(digits as i32))
                | is_infinite(nearest)
        }
        _ => return nearest,
    };
    (nearest.as_unsigned() - too_far.convert(result.unsigned())).bitcast(result)
}

/// An `f64` as the `f32` that rounds to the same `f16`: cut short, and odd if anything was cut.
pub fn rounded_to_odd<'a, 'm>(x: Word<'a, 'm>) -> Word<'a, 'm> {
    let cut = toward_zero(Op::FConvert, Scalar::F32, &[x]);
    (cut.as_unsigned() | cut.convert(x.scalar()).differs(x).convert(Scalar::U32))
        .bitcast(Scalar::F32)
}
