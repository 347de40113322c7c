//! Primitive ops on 64-bit values. Those are held as a lower and an upper word, and joined into 64-bit lanes for
//! arithmetic. The builder cancels the changes of form between one op and the next.

use glisten_ir::{Op, Scalar};
use glisten_jit::{UnaryOp, Val, VectorOp};

use super::arithmetic::rounding;
use super::{Rows, Vectorizer};

type Pair = [Val; 2];

const SIGN: u64 = 1 << 63;

impl Vectorizer<'_> {
    pub(super) fn wide(&mut self, op: Op, result: Scalar, args: &[Rows]) -> Rows {
        let rows = self.rows;
        let pair = |index: usize, row: usize| {
            let words = &args[index.min(args.len() - 1)];
            [words[row], words[words.len() - rows + row]]
        };
        let row = |row| self.wide_row(op, result, [0, 1, 2].map(|index| pair(index, row)));
        let pairs: Vec<Pair> = (0..rows).map(row).collect();
        (0..result.bits().div_ceil(32) as usize)
            .flat_map(|word| pairs.iter().map(move |pair| pair[word]))
            .collect()
    }

    /// On joined values.
    fn on_halves(&mut self, op: VectorOp, a: Pair, b: Pair) -> Pair {
        [0, 1].map(|half| self.b.binary(op, a[half], b[half]))
    }

    fn lanewise(&mut self, op: VectorOp, a: Pair, b: Pair) -> Pair {
        let [a, b] = [a, b].map(|words| self.b.join(words));
        let halves = self.on_halves(op, a, b);
        self.b.split(halves)
    }

    fn any_is_joined(&self, values: [Pair; 2]) -> bool {
        values
            .iter()
            .any(|&words| self.b.joined_already(words).is_some())
    }

    /// In the form that the operands have.
    fn bitwise(&mut self, op: VectorOp, a: Pair, b: Pair) -> Pair {
        if self.any_is_joined([a, b]) {
            return self.lanewise(op, a, b);
        }
        self.on_halves(op, a, b)
    }

    fn choose(&mut self, mask: Val, yes: Pair, no: Pair) -> Pair {
        if !self.any_is_joined([yes, no]) {
            return [0, 1].map(|word| self.b.blend(mask, yes[word], no[word]));
        }
        let masks = self.b.join_mask(mask);
        let [yes, no] = [yes, no].map(|words| self.b.join(words));
        let halves = [0, 1].map(|half| self.b.blend(masks[half], yes[half], no[half]));
        self.b.split(halves)
    }

    fn wide_constant(&mut self, bits: u64) -> Pair {
        [bits, bits >> 32].map(|word| self.b.words(word as u32))
    }

    /// Joined lanes that start with one of a value's words.
    fn leading_with(&mut self, word: usize, value: Pair) -> Pair {
        match self.b.joined_already(value) {
            Some(halves) if word == 0 => halves,
            Some(halves) => {
                let count = self.b.wide_words(32);
                self.on_halves(VectorOp::Shr64, halves, [count; 2])
            }
            None => self.b.join([value[word]; 2]),
        }
    }

    fn multiply_wide(&mut self, a: Pair, b: Pair) -> Pair {
        let product = |this: &mut Self, of_a: usize, of_b: usize| {
            let [a, b] = [(of_a, a), (of_b, b)].map(|(word, value)| this.leading_with(word, value));
            this.on_halves(VectorOp::MulUnsigned64, a, b)
        };
        let mut crossed = None;
        for (of_a, upper) in [(1, a[1]), (0, b[1])] {
            if self.b.func().as_splat(upper) != Some(0) {
                let term = product(self, of_a, 1 - of_a);
                crossed =
                    Some(crossed.map_or(term, |sum| self.on_halves(VectorOp::Add64, sum, term)));
            }
        }
        let mut sum = product(self, 0, 0);
        if let Some(crossed) = crossed {
            let count = self.b.wide_words(32);
            let raised = self.on_halves(VectorOp::Shl64, crossed, [count; 2]);
            sum = self.on_halves(VectorOp::Add64, sum, raised);
        }
        self.b.split(sum)
    }

    fn shift_wide(&mut self, op: VectorOp, value: Pair, count: Val) -> Pair {
        let zero = self.b.words(0);
        let count = self.b.binary_with(VectorOp::And, count, 63);
        match (op, self.b.func().as_splat(count)) {
            _ if self.b.joined_already(value).is_some() => self.lanewise(op, value, [count, zero]),
            (VectorOp::Shl64, Some(32)) => [zero, value[0]],
            (VectorOp::Shr64, Some(32)) => [value[1], zero],
            _ => self.lanewise(op, value, [count, zero]),
        }
    }

    fn test_wide(&mut self, op: Op, a: Pair, b: Pair) -> Val {
        use VectorOp::*;
        let opposite = |this: &mut Self, test, a, b| {
            let holds = this.test_wide(test, a, b);
            this.b.not(holds)
        };
        let compare = match op {
            Op::INotEqual => return opposite(self, Op::IEqual, a, b),
            Op::ULessThanEqual => return opposite(self, Op::ULessThan, b, a),
            Op::SLessThanEqual => return opposite(self, Op::SLessThan, b, a),
            Op::FUnordNotEqual => return opposite(self, Op::FOrdEqual, a, b),
            Op::IEqual => {
                let [lower, upper] = self.on_halves(Equal, a, b);
                return self.b.binary(And, lower, upper);
            }
            Op::ULessThan | Op::SLessThan => {
                let upper_same = self.b.binary(Equal, a[1], b[1]);
                let upper = self.test(op, a[1], b[1]);
                let lower = self.test(Op::ULessThan, a[0], b[0]);
                return self.b.blend(upper_same, lower, upper);
            }
            Op::FOrdEqual => DEqual,
            Op::FOrdLessThan => DLess,
            Op::FOrdLessThanEqual => DLessOrEqual,
            _ => unreachable!("lowering leaves no other test"),
        };
        let [a, b] = [a, b].map(|words| self.b.join(words));
        let halves = self.on_halves(compare, a, b);
        self.b.split_mask(halves)
    }

    /// A narrower operand or result has its one word twice.
    pub(super) fn wide_row(&mut self, op: Op, result: Scalar, [a, b, c]: [Pair; 3]) -> Pair {
        use VectorOp::*;
        let first_if = |this: &mut Self, test, [yes, no]: [Pair; 2]| {
            let holds = this.test_wide(test, a, b);
            this.choose(holds, yes, no)
        };
        let with_constant = |this: &mut Self, op, bits| {
            let constant = this.wide_constant(bits);
            this.bitwise(op, a, constant)
        };
        match op {
            _ if result == Scalar::Bool => [self.test_wide(op, a, b); 2],
            Op::UConvert if result == Scalar::U64 => [a[0], self.b.words(0)],
            Op::SConvert if result == Scalar::U64 => [a[0], self.b.binary_with(Sar, a[0], 31)],
            Op::Bitcast | Op::UConvert | Op::SConvert => a,
            Op::Select => self.choose(a[0], b, c),
            Op::BitwiseAnd => self.bitwise(And, a, b),
            Op::BitwiseOr => self.bitwise(Or, a, b),
            Op::BitwiseXor => self.bitwise(Xor, a, b),
            Op::IAdd => self.lanewise(Add64, a, b),
            Op::ISub => self.lanewise(Sub64, a, b),
            Op::IMul => self.multiply_wide(a, b),
            Op::ShiftLeftLogical => self.shift_wide(Shl64, a, b[0]),
            Op::ShiftRightLogical => self.shift_wide(Shr64, a, b[0]),
            Op::ShiftRightArithmetic => {
                let signs = [self.b.binary_with(Sar, a[1], 31); 2];
                let flipped = self.bitwise(Xor, a, signs);
                let shifted = self.shift_wide(Shr64, flipped, b[0]);
                self.bitwise(Xor, shifted, signs)
            }
            Op::UMin => first_if(self, Op::ULessThan, [a, b]),
            Op::UMax => first_if(self, Op::ULessThan, [b, a]),
            Op::SMin => first_if(self, Op::SLessThan, [a, b]),
            Op::SMax => first_if(self, Op::SLessThan, [b, a]),
            // Both give their first operand where the two do not compare.
            Op::FMin => self.lanewise(DMin, b, a),
            Op::FMax => self.lanewise(DMax, b, a),
            Op::FAdd => self.lanewise(DAdd, a, b),
            Op::FSub => self.lanewise(DSub, a, b),
            Op::FMul => self.lanewise(DMul, a, b),
            Op::FDiv => self.lanewise(DDiv, a, b),
            Op::FNegate => with_constant(self, Xor, SIGN),
            Op::FAbs => with_constant(self, And, !SIGN),
            Op::FConvert if result == Scalar::F32 => {
                let halves = self.b.join(a);
                [self.b.double_to_float(halves); 2]
            }
            _ => {
                let halves = self.double_halves(op, [a, b, c]);
                self.b.split(halves)
            }
        }
    }

    /// The other ops that give an `f64`, joined.
    fn double_halves(&mut self, op: Op, args: [Pair; 3]) -> Pair {
        let unary = match op {
            Op::FConvert => return self.b.float_to_double(args[0][0]),
            Op::ConvertUToF => return self.unsigned_to_double(args[0][0]),
            Op::Fma => {
                let joined = args.map(|pair| self.b.join(pair));
                return [0, 1].map(|half| self.b.fma(true, joined.map(|pair| pair[half])));
            }
            Op::Sqrt => UnaryOp::DSqrt,
            _ => UnaryOp::DRound(rounding(op).expect("lowering leaves no other op")),
        };
        self.b.join(args[0]).map(|half| self.b.unary(unary, half))
    }
}
