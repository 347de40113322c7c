//! Vector and mask instructions, folded as they are built.

use super::Builder;
use crate::*;

const ONES: Option<u32> = Some(u32::MAX);
const SIGN: u32 = 1 << 31;

impl Builder {
    /// A constant vector or mask.
    pub fn lanes(&mut self, ty: Ty, lane: impl Fn(u32) -> u32) -> Val {
        let lanes: Lanes = (0..self.isa.lanes()).map(lane).collect();
        let constants = &mut self.func.constants;
        let index = *self.known_lanes.entry(lanes).or_insert_with_key(|lanes| {
            constants.push(lanes.clone());
            constants.len() as u32 - 1
        });
        self.pure(Op::Lanes(index), ty, &[])
    }

    pub fn words(&mut self, word: u32) -> Val {
        self.lanes(Ty::Vector, |_| word)
    }

    pub fn mask(&mut self, set: bool) -> Val {
        self.lanes(Ty::Mask, |_| u32::from(set).wrapping_neg())
    }

    /// Any value of a type.
    pub fn zero(&mut self, ty: Ty) -> Val {
        if ty == Ty::Int {
            self.int(0u32)
        } else {
            self.lanes(ty, |_| 0)
        }
    }

    pub fn splat(&mut self, value: Val) -> Val {
        match self.func.insts[value].clone() {
            Inst {
                op: Op::Int(bits), ..
            } => self.words(bits as u32),
            Inst {
                op:
                    Op::Load {
                        access: Access::Int(Width::W32),
                        mode,
                        fixed: true,
                    },
                args,
                ..
            } => self.pure(
                Op::Load {
                    access: Access::Splat,
                    mode,
                    fixed: true,
                },
                Ty::Vector,
                &args,
            ),
            _ => self.pure(Op::Splat, Ty::Vector, &[value]),
        }
    }

    pub fn first_lane(&mut self, vector: Val) -> Val {
        match (&self.func.insts[vector], self.func.as_lanes(vector)) {
            (_, Some(lanes)) => self.int(lanes[0]),
            (
                Inst {
                    op: Op::Splat,
                    args,
                    ..
                },
                _,
            ) => args[0],
            _ => self.pure(Op::FirstLane, Ty::Int, &[vector]),
        }
    }

    /// The two lanes with this number, as one integer.
    pub fn pair(&mut self, vector: Val, pair: u32) -> Val {
        if let Some(lanes) = self.func.as_lanes(vector) {
            let [lower, upper] = [0, 1].map(|word| u64::from(lanes[2 * pair as usize + word]));
            return self.int(upper << 32 | lower);
        }
        let quad = self.unary(UnaryOp::Quad(pair as u8 / 2), vector);
        self.pure(Op::Pair(pair as u8 % 2), Ty::Int, &[quad])
    }

    pub fn lane(&mut self, vector: Val, lane: u32) -> Val {
        let pair = self.pair(vector, lane / 2);
        match lane % 2 {
            0 => self.scalar_with(IntOp::And, Width::W64, pair, u32::MAX.into()),
            _ => self.scalar_with(IntOp::Shr, Width::W64, pair, 32),
        }
    }

    pub fn mask_bits(&mut self, mask: Val) -> Val {
        match self.func.as_lanes(mask) {
            Some(lanes) => self.int(lanes.iter().rfold(0, |bits, lane| bits << 1 | lane & 1)),
            None => self.pure(Op::MaskBits, Ty::Int, &[mask]),
        }
    }

    pub fn not(&mut self, value: Val) -> Val {
        self.flipped(value, u32::MAX)
            .unwrap_or_else(|| self.binary_with(VectorOp::Xor, value, u32::MAX))
    }

    /// `x`, for a value that is `x ^ bits`.
    fn flipped(&self, value: Val, bits: u32) -> Option<Val> {
        let Inst {
            op: Op::Binary(VectorOp::Xor),
            args,
            ..
        } = &self.func.insts[value]
        else {
            return None;
        };
        (self.func.as_splat(args[1]) == Some(bits)).then_some(args[0])
    }

    pub fn binary_with(&mut self, op: VectorOp, a: Val, word: u32) -> Val {
        let b = self.lanes(self.ty(a), |_| word);
        self.binary(op, a, b)
    }

    pub fn binary(&mut self, op: VectorOp, a: Val, b: Val) -> Val {
        use VectorOp::*;
        let ty = if op.gives_mask() {
            Ty::Mask
        } else {
            self.ty(a)
        };
        let lanewise: Option<fn(u32, u32) -> u32> = match op {
            Add => Some(u32::wrapping_add),
            Sub => Some(u32::wrapping_sub),
            Shl => Some(u32::wrapping_shl),
            Shr => Some(u32::wrapping_shr),
            And => Some(|a, b| a & b),
            Or => Some(|a, b| a | b),
            Xor => Some(|a, b| a ^ b),
            Equal => Some(|a, b| u32::from(a == b).wrapping_neg()),
            Greater => Some(|a, b| u32::from(a as i32 > b as i32).wrapping_neg()),
            MinUnsigned => Some(u32::min),
            Mul => Some(u32::wrapping_mul),
            _ => None,
        };
        match (
            self.func.as_lanes(a).map(Lanes::from),
            self.func.as_lanes(b).map(Lanes::from),
            lanewise,
        ) {
            (Some(a), Some(b), Some(apply)) => {
                return self.lanes(ty, |lane| apply(a[lane as usize], b[lane as usize]));
            }
            (Some(a), Some(b), _) if op == Permute => {
                return self.lanes(ty, |lane| b[a[lane as usize] as usize % b.len()]);
            }
            (Some(a), Some(b), _) => {
                if let Some(sources) = super::wide::word_sources(op) {
                    return self.lanes(ty, |lane| {
                        let source = sources[lane as usize % 4];
                        [&a, &b][source / 4][lane as usize / 4 * 4 + source % 4]
                    });
                }
            }
            (Some(a), ..) if op == Permute && a.iter().copied().eq(0..self.isa.lanes()) => {
                return b;
            }
            (Some(_), None, _) if op.is_commutative() => return self.binary(op, b, a),
            _ => {}
        }
        if let Some(undone) = self.undone(op, [a, b]) {
            return undone;
        }
        match (op, self.func.as_splat(b)) {
            (Add | Sub | Or | Xor | Shl | Shr | Sar, Some(0))
            | (And | MinUnsigned, ONES)
            | (Mul, Some(1)) => a,
            (And | Mul, Some(0)) | (Or, ONES) => b,
            (And | Or, _) if a == b => a,
            (Mul, Some(factor)) if factor.is_power_of_two() => {
                self.binary_with(Shl, a, factor.ilog2())
            }
            (AndNot, ONES) => self.not(a),
            _ => match (op, self.flipped(a, u32::MAX), self.flipped(b, u32::MAX)) {
                (And, Some(a), _) => self.pure(Op::Binary(AndNot), ty, &[a, b]),
                (And, _, Some(b)) => self.pure(Op::Binary(AndNot), ty, &[b, a]),
                (AndNot, Some(a), _) => self.binary(And, a, b),
                _ => self
                    .moved_bytes(op, a, b)
                    .or_else(|| self.fused(op, a, b))
                    .unwrap_or_else(|| self.pure(Op::Binary(op), ty, &[a, b])),
            },
        }
    }

    pub fn unary(&mut self, op: UnaryOp, value: Val) -> Val {
        let inner = &self.func.insts[value];
        match op {
            UnaryOp::Quad(0) => value,
            UnaryOp::Pack if inner.op == Op::Unary(UnaryOp::Unpack) => inner.args[0],
            _ => self.pure(Op::Unary(op), Ty::Vector, &[value]),
        }
    }

    /// On `f64` lanes if `wide`.
    pub fn fma(&mut self, wide: bool, args: [Val; 3]) -> Val {
        let sign = if wide {
            self.wide_words(1 << 63)
        } else {
            self.words(SIGN)
        };
        let negated = args.map(|arg| {
            let inst = &self.func.insts[arg];
            (inst.op == Op::Binary(VectorOp::Xor) && inst.args[1] == sign).then(|| inst.args[0])
        });
        let [a, b, c] = [0, 1, 2].map(|index| negated[index].unwrap_or(args[index]));
        let op = Op::Fma {
            wide,
            negate_product: negated[0].is_some() != negated[1].is_some(),
            negate_addend: negated[2].is_some(),
        };
        self.pure(op, Ty::Vector, &[a, b, c])
    }

    /// Of vectors or of masks.
    pub fn blend(&mut self, mask: Val, yes: Val, no: Val) -> Val {
        match (self.func.as_splat(mask), self.flipped(mask, u32::MAX)) {
            _ if yes == no => yes,
            (Some(set), _) => {
                if set != 0 {
                    yes
                } else {
                    no
                }
            }
            (_, Some(opposite)) => self.blend(opposite, no, yes),
            _ => self.pure(Op::Blend, self.ty(yes), &[mask, yes, no]),
        }
    }
}
