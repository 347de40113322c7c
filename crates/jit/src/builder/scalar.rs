//! Integer instructions, folded as they are built.

use super::Builder;
use crate::*;

fn truncate(width: Width, bits: u64) -> u64 {
    bits & u64::MAX >> (64 - 8 * width as u32)
}

fn signed(width: Width, bits: u64) -> i64 {
    let spare = 64 - 8 * width as u32;
    (bits << spare) as i64 >> spare
}

fn evaluate(op: IntOp, width: Width, a: u64, b: u64) -> u64 {
    let count = b % (8 * width as u64);
    let bits = match op {
        IntOp::Add => a.wrapping_add(b),
        IntOp::Sub => a.wrapping_sub(b),
        IntOp::Mul => a.wrapping_mul(b),
        IntOp::And => a & b,
        IntOp::Or => a | b,
        IntOp::Xor => a ^ b,
        IntOp::Shl => a << count,
        IntOp::Shr => truncate(width, a) >> count,
        IntOp::Sar => (signed(width, a) >> count) as u64,
    };
    truncate(width, bits)
}

fn holds(Test { relation, width }: Test, a: u64, b: u64) -> bool {
    match relation {
        Relation::Equal => truncate(width, a) == truncate(width, b),
        Relation::Below => truncate(width, a) < truncate(width, b),
        Relation::Less => signed(width, a) < signed(width, b),
        Relation::Above | Relation::Greater => holds(
            Test {
                relation: relation.swapped(),
                width,
            },
            b,
            a,
        ),
        _ => !holds(
            Test {
                relation: relation.negated(),
                width,
            },
            a,
            b,
        ),
    }
}

impl Builder {
    pub fn int(&mut self, bits: impl Into<u64>) -> Val {
        self.pure(Op::Int(bits.into()), Ty::Int, &[])
    }

    /// A value as another plus a constant, in arithmetic of this width.
    pub fn as_sum(&self, width: Width, value: Val) -> (Option<Val>, u64) {
        let inst = &self.func.insts[value];
        match (
            inst.op,
            inst.args
                .get(1)
                .and_then(|&second| self.func.as_int(second)),
        ) {
            (Op::Int(bits), _) => (None, bits),
            (Op::Scalar(IntOp::Add, same), Some(bits)) if same == width => {
                (Some(inst.args[0]), bits)
            }
            _ => (Some(value), 0),
        }
    }

    /// The bits that may be set.
    fn possible_bits(&self, value: Val) -> u64 {
        let Inst { op, args, .. } = &self.func.insts[value];
        let mask = match op {
            Op::Scalar(IntOp::And, _) => self.func.as_int(args[1]),
            _ => None,
        };
        mask.unwrap_or(u64::MAX) & u64::MAX << self.clear_bits(value, 6).min(63)
    }

    /// How many of the lowest bits are zero, as far as so many steps back show.
    fn clear_bits(&self, value: Val, steps: u32) -> u32 {
        let Inst { op, args, .. } = &self.func.insts[value];
        let op = match *op {
            Op::Int(bits) => return bits.trailing_zeros(),
            Op::Scalar(op, _) if steps > 0 => op,
            _ => return 0,
        };
        let of = |index: usize| self.clear_bits(args[index], steps - 1);
        let count = self.func.as_int(args[1]).filter(|&count| count < 32);
        match (op, count) {
            (IntOp::Add | IntOp::Sub | IntOp::Or | IntOp::Xor, _) => of(0).min(of(1)),
            (IntOp::And, _) => of(0).max(of(1)),
            (IntOp::Mul, _) => of(0) + of(1),
            (IntOp::Shl, Some(count)) => of(0) + count as u32,
            (IntOp::Shr, Some(count)) => of(0).min(32).saturating_sub(count as u32),
            _ => 0,
        }
    }

    /// For 32 bits, the operands' upper halves must be clear.
    pub fn scalar(&mut self, op: IntOp, width: Width, a: Val, b: Val) -> Val {
        use IntOp::*;
        let (base, bias) = self.as_sum(width, a);
        let (other, other_bias) = self.as_sum(width, b);
        match (op, self.func.as_int(a), self.func.as_int(b)) {
            (_, Some(a), Some(b)) => self.int(evaluate(op, width, a, b)),
            (Add | Mul | And | Or | Xor, Some(_), None) => self.scalar(op, width, b, a),
            (Add | Or | Xor | Shl | Shr | Sar, _, Some(0)) | (Mul, _, Some(1)) => a,
            (Mul | And, _, Some(0)) => b,
            (And, _, Some(1)) if matches!(self.func.insts[a].op, Op::Compare(_)) => a,
            (Sub, _, Some(bits)) => self.scalar_with(Add, width, a, bits.wrapping_neg()),
            (Mul, _, Some(bits)) if bits.is_power_of_two() => {
                self.scalar_with(Shl, width, a, bits.ilog2().into())
            }
            (Xor, _, Some(1)) if matches!(self.func.insts[a].op, Op::Compare(_)) => {
                let (Test { relation, width }, [x, y]) = self.test_of(a);
                self.compare(relation.negated(), width, x, y)
            }
            (And, _, Some(mask)) if mask & self.possible_bits(a) == 0 => self.int(0u32),
            // The constant only fills bits that are clear, so the op can work on the two apart.
            (And | Shr, None, Some(operand))
                if bias != 0 && bias >> self.clear_bits(base.unwrap_or(a), 6).min(63) == 0 =>
            {
                let core = self.scalar(op, width, base.unwrap_or(a), b);
                self.scalar_with(Add, width, core, evaluate(op, width, bias, operand))
            }
            // Constants move outwards, so that the rows of one value share all but the last addition.
            (Add | Sub, None, _) | (Mul | Shl, None, Some(_))
                if bias != 0 || (other.is_some() && other_bias != 0) =>
            {
                let base = base.unwrap_or(a);
                let is_sum = matches!(op, Add | Sub);
                let core = other
                    .or((!is_sum).then_some(b))
                    .map_or(base, |other| self.scalar(op, width, base, other));
                self.scalar_with(Add, width, core, evaluate(op, width, bias, other_bias))
            }
            _ => self.pure(Op::Scalar(op, width), Ty::Int, &[a, b]),
        }
    }

    pub fn scalar_with(&mut self, op: IntOp, width: Width, a: Val, constant: u64) -> Val {
        let b = self.int(truncate(width, constant));
        self.scalar(op, width, a, b)
    }

    pub fn compare(&mut self, relation: Relation, width: Width, a: Val, b: Val) -> Val {
        match (self.func.as_int(a), self.func.as_int(b)) {
            (Some(a), Some(b)) => self.int(holds(Test { relation, width }, a, b)),
            (Some(_), None) => self.compare(relation.swapped(), width, b, a),
            _ => self.pure(Op::Compare(Test { relation, width }), Ty::Int, &[a, b]),
        }
    }

    /// The comparison that holds where an integer of 32 bits is not zero.
    pub(super) fn test_of(&mut self, condition: Val) -> (Test, [Val; 2]) {
        match &self.func.insts[condition] {
            Inst {
                op: Op::Compare(test),
                args,
                ..
            } => (*test, [args[0], args[1]]),
            _ => (
                Test {
                    relation: Relation::NotEqual,
                    width: Width::W32,
                },
                [condition, self.int(0u32)],
            ),
        }
    }

    pub fn select(&mut self, condition: Val, yes: Val, no: Val) -> Val {
        if let Some(bits) = self.func.as_int(condition) {
            return if bits != 0 { yes } else { no };
        }
        let (test, [a, b]) = self.test_of(condition);
        self.pure(Op::Select(test), Ty::Int, &[a, b, yes, no])
    }

    /// Of all 64 bits.
    pub fn trailing_zeros(&mut self, value: Val) -> Val {
        self.pure(Op::TrailingZeros, Ty::Int, &[value])
    }
}
