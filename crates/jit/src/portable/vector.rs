//! The ops on vectors and masks.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32X4, F64X2, I8X16, I16X8, I32, I32X4, I64X2};
use cranelift_codegen::ir::{ConstantData, Endianness, InstBuilder, MemFlagsData, Type, Value};

use super::Translator;
use crate::*;

const LITTLE_ENDIAN: MemFlagsData = MemFlagsData::new().with_endianness(Endianness::Little);

fn bytes_of(words: &[u32]) -> ConstantData {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The bytes of a lane, as a word of byte indices.
fn byte_indices(lane: u32) -> u32 {
    lane * 0x0404_0404 + 0x0302_0100
}

impl Translator<'_> {
    pub(super) fn constant(&mut self, words: &[u32]) -> Value {
        let handle = self.at.func.dfg.constants.insert(bytes_of(words));
        self.at.ins().vconst(I32X4, handle)
    }

    fn cast(&mut self, value: Value, ty: Type) -> Value {
        if self.at.func.dfg.value_type(value) == ty {
            value
        } else {
            self.at.ins().bitcast(ty, LITTLE_ENDIAN, value)
        }
    }

    pub(super) fn vector(&mut self, value: Val, ty: Type) -> Value {
        let value = self.value(value);
        self.cast(value, ty)
    }

    /// Lanes 0 to 3 are those of `a`, and 4 to 7 those of `b`.
    fn shuffle(&mut self, a: Val, b: Val, lanes: [u32; 4]) -> Value {
        let [a, b] = [a, b].map(|value| self.vector(value, I8X16));
        let pattern = bytes_of(&lanes.map(byte_indices));
        let pattern = self.at.func.dfg.immediates.push(pattern);
        self.at.ins().shuffle(a, b, pattern)
    }

    pub(super) fn binary(&mut self, op: VectorOp, a: Val, b: Val) -> Value {
        use VectorOp::*;
        let ty = match op {
            Shl | Shr | Sar => return self.shift(op, I32X4, a, b),
            Shl64 | Shr64 => return self.shift(op, I64X2, a, b),
            Shl16 | Sar16 => return self.shift(op, I16X8, a, b),
            Permute => return self.permute(a, b),
            ShuffleBytes => {
                let [a, b] = [a, b].map(|value| self.vector(value, I8X16));
                return if cfg!(target_arch = "x86_64") {
                    self.at.ins().x86_pshufb(a, b)
                } else {
                    self.at.ins().swizzle(a, b)
                };
            }
            MulAddHalves => {
                let halves = [a, b].map(|value| self.vector(value, I16X8));
                let [a, b] = halves.map(|value| self.at.ins().swiden_low(value));
                let first = self.at.ins().imul(a, b);
                let [a, b] = halves.map(|value| self.at.ins().swiden_high(value));
                let second = self.at.ins().imul(a, b);
                return self.at.ins().iadd_pairwise(first, second);
            }
            JoinFirst => return self.shuffle(a, b, [0, 4, 1, 5]),
            JoinSecond => return self.shuffle(a, b, [2, 6, 3, 7]),
            LowerWords => return self.shuffle(a, b, [0, 2, 4, 6]),
            UpperWords => return self.shuffle(a, b, [1, 3, 5, 7]),
            MulUnsigned64 | MulSigned64 => {
                let [a, b] = [a, b].map(|value| {
                    let lower = self.shuffle(value, value, [0, 2, 0, 2]);
                    let lower = self.cast(lower, I32X4);
                    if op == MulSigned64 {
                        self.at.ins().swiden_low(lower)
                    } else {
                        self.at.ins().uwiden_low(lower)
                    }
                });
                return self.at.ins().imul(a, b);
            }
            FAdd | FSub | FMul | FDiv | FMin | FMax | FEqual | FNotEqual | FLess | FLessOrEqual => {
                F32X4
            }
            DAdd | DSub | DMul | DDiv | DMin | DMax | DEqual | DLess | DLessOrEqual => F64X2,
            Add64 | Sub64 => I64X2,
            _ => I32X4,
        };
        let [a, b] = [a, b].map(|value| self.vector(value, ty));
        let ins = self.at.ins();
        match op {
            Add | Add64 => ins.iadd(a, b),
            Sub | Sub64 => ins.isub(a, b),
            Mul => ins.imul(a, b),
            And => ins.band(a, b),
            Or => ins.bor(a, b),
            Xor => ins.bxor(a, b),
            AndNot => {
                let opposite = ins.bnot(a);
                self.at.ins().band(b, opposite)
            }
            MinSigned => ins.smin(a, b),
            MinUnsigned => ins.umin(a, b),
            MaxSigned => ins.smax(a, b),
            MaxUnsigned => ins.umax(a, b),
            FAdd | DAdd => ins.fadd(a, b),
            FSub | DSub => ins.fsub(a, b),
            FMul | DMul => ins.fmul(a, b),
            FDiv | DDiv => ins.fdiv(a, b),
            Equal => ins.icmp(IntCC::Equal, a, b),
            Greater => ins.icmp(IntCC::SignedGreaterThan, a, b),
            FEqual | DEqual => ins.fcmp(FloatCC::Equal, a, b),
            FNotEqual => ins.fcmp(FloatCC::NotEqual, a, b),
            FLess | DLess => ins.fcmp(FloatCC::LessThan, a, b),
            FLessOrEqual | DLessOrEqual => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
            FMin | FMax | DMin | DMax => {
                let is_first = if matches!(op, FMin | DMin) {
                    ins.fcmp(FloatCC::LessThan, a, b)
                } else {
                    ins.fcmp(FloatCC::LessThan, b, a)
                };
                let is_first = self.cast(is_first, ty);
                self.at.ins().bitselect(is_first, a, b)
            }
            _ => unreachable!("{op:?} has been done"),
        }
    }

    fn permute(&mut self, pattern: Val, value: Val) -> Value {
        if let Some(lanes) = self.func.as_lanes(pattern) {
            return self.shuffle(value, value, [0, 1, 2, 3].map(|lane| lanes[lane] % 4));
        }
        let [last, stride, first] = [3, byte_indices(1) - byte_indices(0), byte_indices(0)]
            .map(|word| self.constant(&[word; 4]));
        let pattern = self.vector(pattern, I32X4);
        let lanes = self.at.ins().band(pattern, last);
        let starts = self.at.ins().imul(lanes, stride);
        let indices = self.at.ins().iadd(starts, first);
        let value = self.vector(value, I8X16);
        let indices = self.cast(indices, I8X16);
        self.at.ins().swizzle(value, indices)
    }

    /// Cranelift shifts all lanes by one count, so other shifts are done a lane at a time.
    fn shift(&mut self, op: VectorOp, ty: Type, value: Val, count: Val) -> Value {
        let shifted = |this: &mut Self, value, count| match op {
            VectorOp::Shl | VectorOp::Shl16 | VectorOp::Shl64 => this.at.ins().ishl(value, count),
            VectorOp::Sar | VectorOp::Sar16 => this.at.ins().sshr(value, count),
            _ => this.at.ins().ushr(value, count),
        };
        let [vector, counts] = [value, count].map(|operand| self.vector(operand, ty));
        let step = ty.lane_bits().div_ceil(32) as usize;
        if let Some(lanes) = self.func.as_lanes(count)
            && lanes.iter().step_by(step).all(|&lane| lane == lanes[0])
        {
            let count = self.at.ins().iconst(I32, i64::from(lanes[0]));
            return shifted(self, vector, count);
        } else if self.func.is_same_in_all_lanes(count) {
            let count = self.at.ins().extractlane(counts, 0);
            return shifted(self, vector, count);
        }
        (0..ty.lane_count() as u8).fold(vector, |result, lane| {
            let [word, count] =
                [vector, counts].map(|operand| self.at.ins().extractlane(operand, lane));
            let word = shifted(self, word, count);
            self.at.ins().insertlane(result, word, lane)
        })
    }

    pub(super) fn unary(&mut self, op: UnaryOp, value: Val) -> Value {
        use UnaryOp::*;
        let ty = match op {
            Abs | SignedToFloat => I32X4,
            DSqrt | DRound(_) | DoubleToFloat => F64X2,
            FSqrt | FRound(_) | FloatToSigned | FloatToDouble => F32X4,
            Unpack => I16X8,
            Quad(_) | Pack | FloatToPacked | PackedToFloat => {
                unreachable!("{op:?} is not built for this back end")
            }
        };
        let value = self.vector(value, ty);
        let ins = self.at.ins();
        match op {
            Abs => ins.iabs(value),
            Unpack => ins.uwiden_low(value),
            FloatToDouble => ins.fvpromote_low(value),
            DoubleToFloat => ins.fvdemote(value),
            SignedToFloat => ins.fcvt_from_sint(F32X4, value),
            FRound(Rounding::Nearest) | DRound(Rounding::Nearest) => ins.nearest(value),
            FRound(Rounding::Down) | DRound(Rounding::Down) => ins.floor(value),
            FRound(Rounding::Up) | DRound(Rounding::Up) => ins.ceil(value),
            FRound(Rounding::TowardZero) | DRound(Rounding::TowardZero) => ins.trunc(value),
            FloatToSigned if cfg!(target_arch = "x86_64") => ins.x86_cvtt2dq(I32X4, value),
            FloatToSigned => {
                let saturated = ins.fcvt_to_sint_sat(I32X4, value);
                let [limit, least] =
                    [2f32.powi(31).to_bits(), 1 << 31].map(|word| self.constant(&[word; 4]));
                let limit = self.cast(limit, F32X4);
                let fits = self.at.ins().fcmp(FloatCC::LessThan, value, limit);
                self.at.ins().bitselect(fits, saturated, least)
            }
            _ => ins.sqrt(value),
        }
    }
}
