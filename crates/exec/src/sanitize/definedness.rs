//! Which bits of a result depend on undefined bits of the operands.
//!
//! The rules are those of Seward and Nethercote, "Using Valgrind to detect undefined value errors with
//! bit-precision" (2005). They are exact for the ops by which a shader fills a word piece by piece. Any other
//! op is wholly undefined if any bit of an operand is.

use glisten_ir::{Number, Op, Scalar, ops};

/// A value, and which of its bits are undefined.
#[derive(Clone, Copy)]
pub struct Partial {
    pub bits: u64,
    pub undefined: u64,
}

impl Partial {
    fn least(self) -> u64 {
        self.bits & !self.undefined
    }

    fn greatest(self) -> u64 {
        self.bits | self.undefined
    }

    fn as_power_of_two(self) -> Option<u32> {
        (self.undefined == 0 && self.bits.is_power_of_two()).then(|| self.bits.ilog2())
    }
}

const ALL: u64 = u64::MAX;

/// The undefined bits of a result of type `result`. `first` is the type of the first operand.
pub fn undefined_bits(op: Op, first: Scalar, result: Scalar, operands: &[Partial]) -> u64 {
    let a = operands[0];
    let b = operands[1.min(operands.len() - 1)];
    let either = a.undefined | b.undefined;
    // Such an op moves the undefined bits as it moves any.
    let moved = || {
        let eval = ops::row(op).eval.expect("a primitive op");
        eval(
            &[Number::new(first, a.undefined), Number::new(first, b.bits)],
            result,
        )
    };
    let unless = |is_decided: bool| if is_decided { 0 } else { ALL };
    let bits = match op {
        Op::BitwiseAnd | Op::LogicalAnd => either & a.greatest() & b.greatest(),
        Op::BitwiseOr | Op::LogicalOr => either & !a.least() & !b.least(),
        Op::BitwiseXor | Op::FNegate | Op::FAbs => either,
        Op::Bitcast | Op::UConvert | Op::SConvert => moved(),
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic
            if b.undefined == 0 =>
        {
            moved()
        }
        Op::UDiv | Op::UMod if b.as_power_of_two().is_some() => moved(),
        // A carry is undefined where the least and the greatest sum differ.
        Op::IAdd => {
            either | a.least().wrapping_add(b.least()) ^ a.greatest().wrapping_add(b.greatest())
        }
        Op::ISub => {
            either | a.least().wrapping_sub(b.greatest()) ^ a.greatest().wrapping_sub(b.least())
        }
        Op::IMul => product(a, b) | product(b, a),
        Op::IEqual | Op::INotEqual => {
            unless(a.least() & !b.greatest() != 0 || b.least() & !a.greatest() != 0)
        }
        Op::ULessThan => unless(a.greatest() < b.least() || a.least() >= b.greatest()),
        Op::ULessThanEqual => unless(a.greatest() <= b.least() || a.least() > b.greatest()),
        Op::Select if a.undefined == 0 => operands[if a.bits != 0 { 1 } else { 2 }].undefined,
        Op::Select => b.undefined | operands[2].undefined | b.bits ^ operands[2].bits,
        _ => ALL,
    };
    bits & result.mask()
}

/// The bits of a product that the undefined bits of `a` reach.
fn product(a: Partial, b: Partial) -> u64 {
    if let Some(count) = b.as_power_of_two() {
        return a.undefined << count;
    }
    ALL.unbounded_shl(a.undefined.trailing_zeros() + b.greatest().trailing_zeros())
}
