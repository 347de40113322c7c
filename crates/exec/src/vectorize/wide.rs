//! Primitive ops on 64-bit values, which are held as a lower and an upper word.

use glisten_ir::{Op, Scalar};
use glisten_jit::{HostFunction, IntOp, UnaryOp, Val, VectorOp, Width};

use super::arithmetic::rounding;
use super::{Rows, Vectorizer};
use crate::lane_op::{LaneOp, evaluate_lanes};

type Pair = [Val; 2];

impl Vectorizer<'_> {
    /// From words to two vectors of 64-bit lanes.
    pub(super) fn join(&mut self, [lower, upper]: Pair) -> Pair {
        [VectorOp::JoinFirst, VectorOp::JoinSecond].map(|op| self.b.binary(op, lower, upper))
    }

    pub(super) fn split(&mut self, [first, second]: Pair) -> Pair {
        [VectorOp::LowerWords, VectorOp::UpperWords].map(|op| self.b.binary(op, first, second))
    }

    pub(super) fn wide(&mut self, op: Op, result: Scalar, types: &[Scalar], args: &[Rows]) -> Rows {
        let rows = self.rows;
        let pair = |index: usize, row: usize| {
            let words = &args[index.min(args.len() - 1)];
            [words[row], words[words.len() - rows + row]]
        };
        let results = (0..rows).map(|row| {
            self.wide_row(
                op,
                result,
                types[0],
                [0, 1, 2].map(|index| pair(index, row)),
            )
        });
        match results.collect::<Option<Vec<Pair>>>() {
            Some(pairs) => (0..result.bits().div_ceil(32) as usize)
                .flat_map(|word| pairs.iter().map(move |pair| pair[word]))
                .collect(),
            None => self.on_host(op, result, types, args),
        }
    }

    pub(super) fn lanewise(&mut self, op: VectorOp, a: Pair, b: Pair) -> Pair {
        let a = self.join(a);
        let b = self.join(b);
        let halves = [0, 1].map(|half| self.b.binary(op, a[half], b[half]));
        self.split(halves)
    }

    /// A narrower operand or result has its one word twice. `None` for an op that is left to the host.
    pub(super) fn wide_row(
        &mut self,
        op: Op,
        result: Scalar,
        from: Scalar,
        [a, b, c]: [Pair; 3],
    ) -> Option<Pair> {
        use VectorOp::*;
        let zero = self.b.words(0);
        let sign = 1 << 31;
        let wordwise = |this: &mut Self, op| [0, 1].map(|word| this.b.binary(op, a[word], b[word]));
        let chosen = |this: &mut Self, mask, yes: Pair, no: Pair| {
            [0, 1].map(|word| this.b.blend(mask, yes[word], no[word]))
        };
        let pick_first_if = |this: &mut Self, test, [x, y]: [Pair; 2], [yes, no]: [Pair; 2]| {
            let holds = this.wide_row(test, Scalar::Bool, from, [x, y, y])?[0];
            Some(chosen(this, holds, yes, no))
        };
        let opposite = |this: &mut Self, test, x, y| {
            this.wide_row(test, result, from, [x, y, y])
                .map(|masks| [this.b.not(masks[0]); 2])
        };
        let compared = |this: &mut Self, op| {
            let all_ones = this.lanewise(op, a, b)[0];
            [this.b.binary(Greater, zero, all_ones); 2]
        };
        Some(match op {
            Op::Bitcast => a,
            Op::UConvert if result == Scalar::U64 => [a[0], zero],
            Op::SConvert if result == Scalar::U64 => [a[0], self.b.binary_with(Sar, a[0], 31)],
            Op::UConvert | Op::SConvert => a,
            Op::Select => chosen(self, a[0], b, c),
            Op::BitwiseAnd => wordwise(self, And),
            Op::BitwiseOr => wordwise(self, Or),
            Op::BitwiseXor => wordwise(self, Xor),
            Op::IAdd => self.lanewise(Add64, a, b),
            Op::ISub => self.lanewise(Sub64, a, b),
            Op::IMul => {
                let [lower, carry] = self.lanewise(MulUnsigned64, a, b);
                let crossed = [
                    self.b.binary(Mul, a[0], b[1]),
                    self.b.binary(Mul, a[1], b[0]),
                ];
                [
                    lower,
                    crossed
                        .into_iter()
                        .fold(carry, |sum, term| self.b.binary(Add, sum, term)),
                ]
            }
            Op::ShiftLeftLogical if self.b.func().as_splat(b[0]) == Some(32) => [zero, a[0]],
            Op::ShiftRightLogical if self.b.func().as_splat(b[0]) == Some(32) => [a[1], zero],
            Op::ShiftLeftLogical | Op::ShiftRightLogical => {
                let count = [self.b.binary_with(And, b[0], 63), zero];
                self.lanewise(
                    if op == Op::ShiftLeftLogical {
                        Shl64
                    } else {
                        Shr64
                    },
                    a,
                    count,
                )
            }
            Op::ShiftRightArithmetic => {
                let signs = self.b.binary_with(Sar, a[1], 31);
                let flipped = a.map(|word| self.b.binary(Xor, word, signs));
                self.wide_row(Op::ShiftRightLogical, result, from, [flipped, b, b])?
                    .map(|word| self.b.binary(Xor, word, signs))
            }
            Op::IEqual => {
                let [lower, upper] = wordwise(self, Equal);
                [self.b.binary(And, lower, upper); 2]
            }
            Op::ULessThan | Op::SLessThan => {
                let upper_same = self.b.binary(Equal, a[1], b[1]);
                let upper = self.test(op, a[1], b[1]);
                let lower = self.test(Op::ULessThan, a[0], b[0]);
                [self.b.blend(upper_same, lower, upper); 2]
            }
            Op::INotEqual => opposite(self, Op::IEqual, a, b)?,
            Op::ULessThanEqual => opposite(self, Op::ULessThan, b, a)?,
            Op::SLessThanEqual => opposite(self, Op::SLessThan, b, a)?,
            Op::FUnordNotEqual => opposite(self, Op::FOrdEqual, a, b)?,
            Op::UMin => pick_first_if(self, Op::ULessThan, [a, b], [a, b])?,
            Op::UMax => pick_first_if(self, Op::ULessThan, [a, b], [b, a])?,
            Op::SMin => pick_first_if(self, Op::SLessThan, [a, b], [a, b])?,
            Op::SMax => pick_first_if(self, Op::SLessThan, [a, b], [b, a])?,
            Op::FMin => pick_first_if(self, Op::FOrdLessThan, [b, a], [b, a])?,
            Op::FMax => pick_first_if(self, Op::FOrdLessThan, [a, b], [b, a])?,
            Op::FOrdEqual => compared(self, DEqual),
            Op::FOrdLessThan => compared(self, DLess),
            Op::FOrdLessThanEqual => compared(self, DLessOrEqual),
            Op::FAdd => self.lanewise(DAdd, a, b),
            Op::FSub => self.lanewise(DSub, a, b),
            Op::FMul => self.lanewise(DMul, a, b),
            Op::FDiv => self.lanewise(DDiv, a, b),
            Op::FNegate => [a[0], self.b.binary_with(Xor, a[1], sign)],
            Op::FAbs => [a[0], self.b.binary_with(And, a[1], !sign)],
            Op::Fma => {
                let joined = [a, b, c].map(|pair| self.join(pair));
                let halves = [0, 1].map(|half| self.b.fma(true, joined.map(|pair| pair[half])));
                self.split(halves)
            }
            Op::ConvertUToF if from == Scalar::U32 => {
                let halves = self.unsigned_to_double(a[0]);
                self.split(halves)
            }
            _ => {
                let unary = if op == Op::Sqrt {
                    UnaryOp::DSqrt
                } else {
                    UnaryOp::DRound(rounding(op)?)
                };
                let halves = self.join(a).map(|half| self.b.unary(unary, half));
                self.split(halves)
            }
        })
    }

    /// Division and conversions of 64-bit values have no vector instructions.
    fn on_host(&mut self, op: Op, result: Scalar, types: &[Scalar], args: &[Rows]) -> Rows {
        for (rows, array) in args.iter().zip([0, 2]) {
            self.put_in_scratch(array, rows);
        }
        let description = LaneOp {
            op,
            lanes: self.batches.width as u8,
            result,
            operands: [types[0], types[types.len() - 1]],
        };
        let description = self.b.int(description.to_bits());
        let frame = self.b.frame();
        let scratch =
            self.b
                .scalar_with(IntOp::Add, Width::W64, frame, self.batches.array(0).into());
        self.b
            .call_host(HostFunction::new(evaluate_lanes), description, scratch);
        self.take_from_scratch(0, result.bits().div_ceil(32) as usize)
    }
}
