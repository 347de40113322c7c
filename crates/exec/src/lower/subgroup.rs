//! Subgroup operations, in terms of three: combine, shuffle and ballot.

use glisten_grammar::GroupOperation;
use glisten_ir::*;

use super::built_ins::Invocation;
use super::scalars::Word;
use super::{Leaves, Lowered, Words, leaves_of};
use crate::carrier;

/// The primitive op behind a reduction or scan, and its identity for a type.
fn reduction(op: Op, scalar: Scalar) -> Option<(Op, Number)> {
    let int = |value| Number::int(scalar, value);
    let float = |value| Number::float(scalar, value);
    let most = (scalar.mask() >> 1) as i64;
    Some(match op {
        Op::GroupNonUniformIAdd => (Op::IAdd, int(0)),
        Op::GroupNonUniformFAdd => (Op::FAdd, int(0)),
        Op::GroupNonUniformIMul => (Op::IMul, int(1)),
        Op::GroupNonUniformFMul => (Op::FMul, int(1)),
        Op::GroupNonUniformSMin => (Op::SMin, int(most)),
        Op::GroupNonUniformUMin => (Op::UMin, int(-1)),
        Op::GroupNonUniformFMin => (Op::FMin, float(f64::INFINITY)),
        Op::GroupNonUniformSMax => (Op::SMax, int(!most)),
        Op::GroupNonUniformUMax => (Op::UMax, int(0)),
        Op::GroupNonUniformFMax => (Op::FMax, float(f64::NEG_INFINITY)),
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => (Op::BitwiseAnd, int(-1)),
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => (Op::BitwiseOr, int(0)),
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => (Op::BitwiseXor, int(0)),
        _ => return None,
    })
}

/// The core op that an older extension's op equals, but for its scope operand.
fn core_twin(op: Op) -> Option<Op> {
    Some(match op {
        Op::SubgroupAnyKHR => Op::GroupNonUniformAny,
        Op::SubgroupAllKHR => Op::GroupNonUniformAll,
        Op::SubgroupAllEqualKHR => Op::GroupNonUniformAllEqual,
        Op::SubgroupBallotKHR => Op::GroupNonUniformBallot,
        Op::SubgroupFirstInvocationKHR => Op::GroupNonUniformBroadcastFirst,
        Op::SubgroupReadInvocationKHR => Op::GroupNonUniformBroadcast,
        _ => return None,
    })
}

pub fn is_subgroup_op(op: Op) -> bool {
    (Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&op)
        || op == Op::GroupNonUniformRotateKHR
        || core_twin(op).is_some()
}

impl<'a, 'm> Invocation<'a, 'm> {
    /// `operands` are all the values of the instruction.
    pub(super) fn subgroup_op(&self, inst: &Inst, operands: &[Words<'a, 'm>]) -> Lowered<Leaves> {
        let (op, operands) = match core_twin(inst.op) {
            Some(twin) => (twin, operands),
            None => (inst.op, &operands[1..]),
        };
        if reduction(op, Scalar::F32).is_some() {
            return self.reduce(inst, &operands[0]);
        }
        let lane = self.lane();
        let none = SmallVec::new();
        let values = operands.first().unwrap_or(&none);
        let number = |index: usize| operands[index][0].convert(Scalar::U32);
        let from = |source: Word<'a, 'm>| {
            leaves_of(values.iter().map(|&value| self.shuffle(value, source)))
        };
        let within =
            |word: u32, limit: Word<'a, 'm>| values[word as usize] & self.lanes_below(limit, word);
        let bit = |index: Word<'a, 'm>| {
            (index.lt(32).select(values[0], values[1]) >> index & 1).differs(0)
        };
        let whole = || {
            within(0, self.s.u32(64)).convert(Scalar::U64)
                | within(1, self.s.u32(64)).convert(Scalar::U64) << 32
        };
        let single = match op {
            Op::GroupNonUniformElect => lane.equals(self.first_active()),
            Op::GroupNonUniformAny => self.any(values[0]),
            Op::GroupNonUniformAll => !self.any(!values[0]),
            Op::GroupNonUniformAllEqual => {
                let first = self.first_active();
                !self.any(
                    values
                        .iter()
                        .fold(self.s.number(Scalar::Bool, 0), |any, &value| {
                            any | value.differs(self.shuffle(value, first))
                        }),
                )
            }
            Op::GroupNonUniformBallot => {
                return Ok(leaves_of((0..4).map(|word| self.ballot(values[0], word))));
            }
            Op::GroupNonUniformInverseBallot => bit(lane),
            Op::GroupNonUniformBallotBitExtract => bit(number(1)),
            Op::GroupNonUniformBallotBitCount => {
                let limit = match GroupOperation(inst.literal(1)) {
                    GroupOperation::InclusiveScan => lane + 1,
                    GroupOperation::ExclusiveScan => lane,
                    _ => self.s.u32(64),
                };
                within(0, limit).unary(Op::BitCount) + within(1, limit).unary(Op::BitCount)
            }
            Op::GroupNonUniformBallotFindLSB => {
                (whole() & -whole()).apply(Op::FindUMsb, Scalar::U32, &[])
            }
            Op::GroupNonUniformBallotFindMSB => whole().apply(Op::FindUMsb, Scalar::U32, &[]),
            _ => {
                return Ok(from(match op {
                    Op::GroupNonUniformBroadcastFirst => self.first_active(),
                    Op::GroupNonUniformShuffleXor => lane ^ number(1),
                    Op::GroupNonUniformShuffleUp => lane - number(1),
                    Op::GroupNonUniformShuffleDown => lane + number(1),
                    Op::GroupNonUniformQuadBroadcast => lane & !3 | number(1) & 3,
                    Op::GroupNonUniformQuadSwap => lane ^ (number(1) + 1),
                    Op::GroupNonUniformRotateKHR if operands.len() > 2 => {
                        lane & -number(2) | (lane + number(1)) & (number(2) - 1)
                    }
                    Op::GroupNonUniformRotateKHR => lane + number(1),
                    _ => number(1),
                }));
            }
        };
        Ok(leaves_of(
            inst.ty.component().map(|scalar| single.convert(scalar)),
        ))
    }

    fn reduce(&self, inst: &Inst, values: &[Word<'a, 'm>]) -> Lowered<Leaves> {
        let size = self.subgroup_size;
        let (operation, cluster) = match GroupOperation(inst.literal(1)) {
            GroupOperation::ClusteredReduce => {
                let cluster = inst
                    .values()
                    .nth(2)
                    .and_then(|value| self.s.module().as_u32(value))
                    .filter(|cluster| cluster.is_power_of_two());
                (
                    GroupOperation::Reduce,
                    cluster
                        .ok_or_else(|| {
                            self.s
                                .unsupported("a cluster size that is not a constant power of two")
                        })?
                        .min(size),
                )
            }
            operation if operation < GroupOperation::ClusteredReduce => (operation, size),
            other => {
                return Err(self
                    .s
                    .unsupported(format_args!("the group operation {other:?}")));
            }
        };
        let combine = |value: Word<'a, 'm>| {
            let value = if matches!(inst.op, Op::GroupNonUniformSMin | Op::GroupNonUniformSMax) {
                value.as_signed()
            } else {
                value
            };
            let (op, identity) = reduction(inst.op, value.scalar()).expect("the op is a reduction");
            // A minimum or a maximum passes over NaNs.
            let value = if matches!(op, Op::FMin | Op::FMax) {
                value
                    .equals(value)
                    .select(value, self.s.number(identity.scalar, identity.bits))
            } else {
                value
            };
            let wide = match value.scalar() {
                Scalar::F16 => Scalar::F32,
                Scalar::I8 | Scalar::I16 if matches!(op, Op::SMin | Op::SMax) => Scalar::I32,
                Scalar::Bool => Scalar::U32,
                other => carrier(other),
            };
            let widen = |word: Word<'a, 'm>| {
                if wide == Scalar::U32 {
                    word.as_unsigned()
                } else {
                    word
                }
                .convert(wide)
            };
            self.combine(
                op,
                operation,
                cluster,
                widen(value),
                widen(self.s.number(identity.scalar, identity.bits)),
            )
            .convert(value.scalar())
        };
        Ok(leaves_of(values.iter().copied().map(combine)))
    }

    pub(super) fn combine(
        &self,
        op: Op,
        operation: GroupOperation,
        cluster: u32,
        value: Word<'a, 'm>,
        identity: Word<'a, 'm>,
    ) -> Word<'a, 'm> {
        let operands = [op.0, operation.0, cluster]
            .map(Operand::Literal)
            .into_iter()
            .chain([value, identity].map(|word| word.part.value.into()));
        self.s.word(
            value.scalar(),
            self.s.inst(
                ops::COMBINE,
                Type::scalar(carrier(value.scalar())),
                operands.collect(),
            ),
        )
    }

    fn first_active(&self) -> Word<'a, 'm> {
        self.combine(
            Op::UMin,
            GroupOperation::Reduce,
            self.subgroup_size,
            self.lane(),
            self.s.u32(u32::MAX),
        )
    }

    pub(super) fn shuffle(&self, value: Word<'a, 'm>, source: Word<'a, 'm>) -> Word<'a, 'm> {
        let moved = if value.scalar() == Scalar::Bool {
            value.convert(Scalar::U32)
        } else {
            value
        };
        let operands = smallvec![moved.part.value.into(), source.part.value.into()];
        self.s
            .word(
                moved.scalar(),
                self.s.inst(
                    ops::SHUFFLE,
                    Type::scalar(carrier(moved.scalar())),
                    operands,
                ),
            )
            .convert(value.scalar())
    }

    fn ballot(&self, condition: Word<'a, 'm>, word: u32) -> Word<'a, 'm> {
        if 32 * word >= self.subgroup_size {
            return self.s.u32(0);
        }
        self.s.word(
            Scalar::U32,
            self.s.inst(
                ops::BALLOT,
                Type::U32,
                smallvec![condition.part.value.into(), Operand::Literal(word)],
            ),
        )
    }

    fn any(&self, condition: Word<'a, 'm>) -> Word<'a, 'm> {
        (self.ballot(condition, 0) | self.ballot(condition, 1)).differs(0)
    }
}
