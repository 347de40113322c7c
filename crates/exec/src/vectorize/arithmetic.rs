//! Primitive ops on 32-bit values and booleans.

use glisten_ir::analysis::stride::Stride;
use glisten_ir::{Inst, InstId, Op, Scalar, SmallVec, Type, Value, ops};
use glisten_jit::{IntOp, Relation, Rounding, UnaryOp, Val, VectorOp, Width::W32};

use super::{Rows, Vectorizer};

const SIGN: u32 = 1 << 31;
const TWO_TO_31: f32 = 2_147_483_648.0;

pub(super) fn rounding(op: Op) -> Option<Rounding> {
    Some(match op {
        Op::RoundEven => Rounding::Nearest,
        Op::Floor => Rounding::Down,
        Op::Ceil => Rounding::Up,
        Op::Trunc => Rounding::TowardZero,
        _ => return None,
    })
}

impl Vectorizer<'_> {
    pub(super) fn arithmetic(&mut self, id: InstId) -> Rows {
        let inst = &self.func.insts[id];
        let is_integral =
            |value: Value| matches!(self.scalar_type(value), Scalar::U32 | Scalar::Bool);
        if self.fits_scalars(Value::Inst(id))
            && inst
                .values()
                .all(|value| is_integral(value) && self.step(value).is_some())
            && let Some(rows) = (0..self.rows)
                .map(|row| self.scalar_op(inst, row))
                .collect()
        {
            return rows;
        }
        let (types, args): (SmallVec<[Scalar; 3]>, SmallVec<[Rows; 3]>) = inst
            .values()
            .map(|value| (self.scalar_type(value), self.vectors(value)))
            .unzip();
        // The CPU has more instructions for signed integers, and small ones are both.
        let is_small =
            |value: Value| self.scalar_type(value) == Scalar::U32 && self.upper_bound(value) < SIGN;
        let op = match inst.op {
            Op::ConvertUToF if inst.ty == Type::F32 && inst.values().all(is_small) => {
                Op::ConvertSToF
            }
            Op::ULessThan if inst.values().all(is_small) => Op::SLessThan,
            Op::BitwiseAnd if self.keeps_all_bits(inst) => Op::Bitcast,
            op => op,
        };
        self.apply(op, self.scalar_type(Value::Inst(id)), &types, &args)
    }

    /// Whether a conjunction has a constant that clears no bit which can be set, as after most ops on narrow integers.
    fn keeps_all_bits(&self, inst: &Inst) -> bool {
        if inst.ty != Type::U32 {
            return false;
        }
        let mask = self.module.as_u32(inst.value(1));
        mask.is_some_and(|mask| {
            mask.trailing_ones() + self.upper_bound(inst.value(0)).leading_zeros() >= 32
        })
    }

    /// A primitive op on vectors and masks.
    pub(super) fn apply(
        &mut self,
        op: Op,
        result: Scalar,
        types: &[Scalar],
        args: &[Rows],
    ) -> Rows {
        if result.bits() == 64 || types[0].bits() == 64 {
            return self.wide(op, result, args);
        }
        self.each_row(|this, row| {
            this.vector_op(
                op,
                [0, 1, 2].map(|index| args[index.min(args.len() - 1)][row]),
            )
        })
    }

    /// An op on the first lanes of its operands. The stride analysis knows the result's step only where
    /// that gives its first lane.
    fn scalar_op(&mut self, inst: &Inst, row: usize) -> Option<Val> {
        let args: SmallVec<[Val; 3]> = inst.values().map(|value| self.scalar(value, row)).collect();
        let a = args[0];
        let b = args[args.len() - 1];
        let compare = |this: &mut Self, relation| this.b.compare(relation, W32, a, b);
        let keep_first_if = |this: &mut Self, relation| {
            let holds = compare(this, relation);
            this.b.select(holds, a, b)
        };
        // The first lane of a row is often a multiple of the divisor, as for an index within a subgroup.
        let divisor = inst
            .values()
            .nth(1)
            .and_then(|value| self.module.as_u32(value))
            .filter(|divisor| divisor.is_power_of_two());
        if let (Op::UMod, Some(divisor), Stride::Linear { zeros, .. }) = (
            inst.op,
            divisor,
            self.strides.of(self.module, inst.value(0)),
        ) && divisor.ilog2() <= zeros
        {
            return Some(self.b.int(0u32));
        }
        Some(match inst.op {
            Op::IEqual => compare(self, Relation::Equal),
            Op::INotEqual => compare(self, Relation::NotEqual),
            Op::ULessThan => compare(self, Relation::Below),
            Op::ULessThanEqual => compare(self, Relation::BelowOrEqual),
            Op::SLessThan => compare(self, Relation::Less),
            Op::SLessThanEqual => compare(self, Relation::LessOrEqual),
            Op::UMin => keep_first_if(self, Relation::Below),
            Op::UMax => keep_first_if(self, Relation::Above),
            Op::SMin => keep_first_if(self, Relation::Less),
            Op::SMax => keep_first_if(self, Relation::Greater),
            Op::Select => self.b.select(a, args[1], b),
            Op::LogicalNot => self.b.scalar_with(IntOp::Xor, W32, a, 1),
            op => self.integer_op(op, a, b)?,
        })
    }

    fn vector_op(&mut self, op: Op, [a, b, c]: [Val; 3]) -> Val {
        use VectorOp::*;
        let (machine_op, a, b) = match op {
            Op::FAdd => (FAdd, a, b),
            Op::FSub => (FSub, a, b),
            Op::FMul => (FMul, a, b),
            Op::FDiv => (FDiv, a, b),
            // Both give their first operand where the two do not compare.
            Op::FMin => (FMin, b, a),
            Op::FMax => (FMax, b, a),
            Op::UMin => (MinUnsigned, a, b),
            Op::UMax => (MaxUnsigned, a, b),
            Op::SMin => (MinSigned, a, b),
            Op::SMax => (MaxSigned, a, b),
            Op::FOrdEqual => (FEqual, a, b),
            Op::FUnordNotEqual => (FNotEqual, a, b),
            Op::FOrdLessThan => (FLess, a, b),
            Op::FOrdLessThanEqual => (FLessOrEqual, a, b),
            Op::IEqual => (Equal, a, b),
            Op::SLessThan => (Greater, b, a),
            Op::ULessThanEqual => (Equal, self.b.binary(MinUnsigned, a, b), a),
            Op::INotEqual => return self.negated(Op::IEqual, a, b),
            Op::SLessThanEqual => return self.negated(Op::SLessThan, b, a),
            Op::ULessThan => return self.negated(Op::ULessThanEqual, b, a),
            Op::LogicalNot => return self.b.not(a),
            Op::Select => return self.b.blend(a, b, c),
            Op::Bitcast => return a,
            Op::Fma => return self.b.fma(false, [a, b, c]),
            Op::FNegate => return self.b.binary_with(Xor, a, SIGN),
            Op::FAbs => return self.b.binary_with(And, a, !SIGN),
            Op::SAbs => return self.b.unary(UnaryOp::Abs, a),
            Op::Sqrt => return self.b.unary(UnaryOp::FSqrt, a),
            Op::ConvertSToF => return self.b.unary(UnaryOp::SignedToFloat, a),
            Op::ConvertUToF => return self.unsigned_to_float(a),
            Op::ConvertFToS => return self.float_to_signed(a),
            Op::ConvertFToU => return self.float_to_unsigned(a),
            ops::HALF_TO_FLOAT => return self.b.half_to_float(a),
            ops::FLOAT_TO_HALF => return self.b.float_to_half(a),
            ops::DOT_SIGNED_BYTES => return self.dot_of_bytes([a, b], [true, true]),
            ops::DOT_UNSIGNED_BYTES => return self.dot_of_bytes([a, b], [false, false]),
            ops::DOT_MIXED_BYTES => return self.dot_of_bytes([a, b], [true, false]),
            _ => match rounding(op) {
                Some(rounding) => return self.b.unary(UnaryOp::FRound(rounding), a),
                None => {
                    return self
                        .integer_op(op, a, b)
                        .expect("lowering leaves no other op");
                }
            },
        };
        self.b.binary(machine_op, a, b)
    }

    pub(super) fn test(&mut self, op: Op, a: Val, b: Val) -> Val {
        self.vector_op(op, [a, b, b])
    }

    fn negated(&mut self, op: Op, a: Val, b: Val) -> Val {
        let opposite = self.test(op, a, b);
        self.b.not(opposite)
    }

    /// Each half converts exactly, and their sum is rounded once.
    fn unsigned_to_float(&mut self, value: Val) -> Val {
        let halves = [
            self.b.binary_with(VectorOp::Shr, value, 16),
            self.b.binary_with(VectorOp::And, value, 0xffff),
        ];
        let [high, low] = halves.map(|half| self.b.unary(UnaryOp::SignedToFloat, half));
        let scale = self.b.words(65536f32.to_bits());
        self.b.fma(false, [high, scale, low])
    }

    fn float_to_signed(&mut self, value: Val) -> Val {
        let truncated = self.b.unary(UnaryOp::FloatToSigned, value);
        let limit = self.b.words(TWO_TO_31.to_bits());
        let too_large = self.b.binary(VectorOp::FLessOrEqual, limit, value);
        let is_number = self.b.binary(VectorOp::FEqual, value, value);
        let most = self.b.words(!SIGN);
        let zero = self.b.words(0);
        let saturated = self.b.blend(too_large, most, truncated);
        self.b.blend(is_number, saturated, zero)
    }

    fn float_to_unsigned(&mut self, value: Val) -> Val {
        let value = self.b.binary_with(VectorOp::FMax, value, 0);
        let excess = self
            .b
            .binary_with(VectorOp::FSub, value, TWO_TO_31.to_bits());
        let [low, high] = [value, excess].map(|part| self.b.unary(UnaryOp::FloatToSigned, part));
        // A conversion that overflows sets just the top bit: from 2³¹ for `low`, and from 2³² for `high`.
        let [past_low, past_high] =
            [low, high].map(|part| self.b.binary_with(VectorOp::Sar, part, 31));
        let saturated = self.b.binary(VectorOp::Or, high, past_high);
        let upper = self.b.binary(VectorOp::And, saturated, past_low);
        self.b.binary(VectorOp::Or, low, upper)
    }
}
