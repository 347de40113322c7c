//! `GL_KHR_shader_subgroup`.

use glisten_caps::GlslExtension::*;
use glisten_grammar::{GroupOperation, Scope};
use glisten_ir::Op;

use super::*;
use crate::builtins::signature::{Arg, Arg::*, Mode, Pattern, patterns::*};
use crate::dialect::Gate;

const VOTE: &Gate = &Gate::extension(&[KHR_shader_subgroup_vote]);
const BALLOT: &Gate = &Gate::extension(&[KHR_shader_subgroup_ballot]);
const SHUFFLE: &Gate = &Gate::extension(&[KHR_shader_subgroup_shuffle]);
const RELATIVE: &Gate = &Gate::extension(&[KHR_shader_subgroup_shuffle_relative]);
const ARITHMETIC: &Gate = &Gate::extension(&[KHR_shader_subgroup_arithmetic]);
const CLUSTERED: &Gate = &Gate::extension(&[KHR_shader_subgroup_clustered]);
const QUAD: &Gate = &Gate::extension(&[KHR_shader_subgroup_quad]);
const ROTATE: &Gate = &Gate::extension(&[KHR_shader_subgroup_rotate]);
const SCOPE: Arg = Const(Scope::Subgroup.0);
const MASK: Pattern = UINT.sized(4);
const CONSTANT: Pattern = UINT.mode(Mode::Constant);
const REDUCE: &[Arg] = &[SCOPE, Literal(GroupOperation::Reduce.0), Given(0)];
const INCLUSIVE: &[Arg] = &[SCOPE, Literal(GroupOperation::InclusiveScan.0), Given(0)];
const EXCLUSIVE: &[Arg] = &[SCOPE, Literal(GroupOperation::ExclusiveScan.0), Given(0)];
const IN_CLUSTERS: &[Arg] = &[SCOPE, Literal(GroupOperation::ClusteredReduce.0), Given(0), Given(1)];

/// The operands are the scope and then the arguments.
const fn group(
    name: &'static str,
    result: Pattern,
    params: &'static [Pattern],
    op: Op,
    gate: &'static Gate,
) -> Builtin {
    let operands = const { &[SCOPE, Given(0), Given(1), Given(2)] }.split_at(1 + params.len()).0;
    Builtin::new(name, result, params, ANY).op(op).operands(operands).gate(gate)
}

const fn fixed(
    name: &'static str,
    result: Pattern,
    params: &'static [Pattern],
    op: Op,
    gate: &'static Gate,
) -> Builtin {
    Builtin { scalars: NONE, ..group(name, result, params, op, gate) }
}

macro_rules! with_reductions {
    ([$($row:expr,)*] $($name:literal $scalars:expr, [$($op:ident)*];)*) => {
        &[$($row,)* $(
            Builtin::new(concat!("subgroup", $name), T, &[T], $scalars).ops([$(Op::$op),*]).operands(REDUCE).gate(ARITHMETIC),
            Builtin::new(concat!("subgroupInclusive", $name), T, &[T], $scalars).ops([$(Op::$op),*]).operands(INCLUSIVE).gate(ARITHMETIC),
            Builtin::new(concat!("subgroupExclusive", $name), T, &[T], $scalars).ops([$(Op::$op),*]).operands(EXCLUSIVE).gate(ARITHMETIC),
            Builtin::new(concat!("subgroupClustered", $name), T, &[T, CONSTANT], $scalars).ops([$(Op::$op),*]).operands(IN_CLUSTERS).gate(CLUSTERED),
        )*]
    };
}

pub(super) const ROWS: &[Builtin] = with_reductions! {
    [
        fixed("subgroupElect", BOOL, &[], Op::GroupNonUniformElect, &Gate::extension(&[KHR_shader_subgroup_basic])),
        fixed("subgroupAll", BOOL, &[BOOL], Op::GroupNonUniformAll, VOTE),
        fixed("subgroupAny", BOOL, &[BOOL], Op::GroupNonUniformAny, VOTE),
        group("subgroupAllEqual", BOOL, &[T], Op::GroupNonUniformAllEqual, VOTE),
        group("subgroupBroadcast", T, &[T, UINT], Op::GroupNonUniformBroadcast, BALLOT),
        group("subgroupBroadcastFirst", T, &[T], Op::GroupNonUniformBroadcastFirst, BALLOT),
        fixed("subgroupBallot", MASK, &[BOOL], Op::GroupNonUniformBallot, BALLOT),
        fixed("subgroupInverseBallot", BOOL, &[MASK], Op::GroupNonUniformInverseBallot, BALLOT),
        fixed("subgroupBallotBitExtract", BOOL, &[MASK, UINT], Op::GroupNonUniformBallotBitExtract, BALLOT),
        fixed("subgroupBallotBitCount", UINT, &[MASK], Op::GroupNonUniformBallotBitCount, BALLOT).operands(REDUCE),
        fixed("subgroupBallotInclusiveBitCount", UINT, &[MASK], Op::GroupNonUniformBallotBitCount, BALLOT).operands(INCLUSIVE),
        fixed("subgroupBallotExclusiveBitCount", UINT, &[MASK], Op::GroupNonUniformBallotBitCount, BALLOT).operands(EXCLUSIVE),
        fixed("subgroupBallotFindLSB", UINT, &[MASK], Op::GroupNonUniformBallotFindLSB, BALLOT),
        fixed("subgroupBallotFindMSB", UINT, &[MASK], Op::GroupNonUniformBallotFindMSB, BALLOT),
        group("subgroupShuffle", T, &[T, UINT], Op::GroupNonUniformShuffle, SHUFFLE),
        group("subgroupShuffleXor", T, &[T, UINT], Op::GroupNonUniformShuffleXor, SHUFFLE),
        group("subgroupShuffleUp", T, &[T, UINT], Op::GroupNonUniformShuffleUp, RELATIVE),
        group("subgroupShuffleDown", T, &[T, UINT], Op::GroupNonUniformShuffleDown, RELATIVE),
        group("subgroupRotate", T, &[T, UINT], Op::GroupNonUniformRotateKHR, ROTATE),
        group("subgroupClusteredRotate", T, &[T, UINT, CONSTANT], Op::GroupNonUniformRotateKHR, ROTATE),
        group("subgroupQuadBroadcast", T, &[T, UINT], Op::GroupNonUniformQuadBroadcast, QUAD),
        group("subgroupQuadSwapHorizontal", T, &[T], Op::GroupNonUniformQuadSwap, QUAD).operands(&[SCOPE, Given(0), Const(0)]),
        group("subgroupQuadSwapVertical", T, &[T], Op::GroupNonUniformQuadSwap, QUAD).operands(&[SCOPE, Given(0), Const(1)]),
        group("subgroupQuadSwapDiagonal", T, &[T], Op::GroupNonUniformQuadSwap, QUAD).operands(&[SCOPE, Given(0), Const(2)]),
    ]
    "Add" NUMBERS, [GroupNonUniformFAdd GroupNonUniformIAdd GroupNonUniformIAdd Nop];
    "Mul" NUMBERS, [GroupNonUniformFMul GroupNonUniformIMul GroupNonUniformIMul Nop];
    "Min" NUMBERS, [GroupNonUniformFMin GroupNonUniformSMin GroupNonUniformUMin Nop];
    "Max" NUMBERS, [GroupNonUniformFMax GroupNonUniformSMax GroupNonUniformUMax Nop];
    "And" INTEGERS.or(BOOLEANS), [Nop GroupNonUniformBitwiseAnd GroupNonUniformBitwiseAnd GroupNonUniformLogicalAnd];
    "Or" INTEGERS.or(BOOLEANS), [Nop GroupNonUniformBitwiseOr GroupNonUniformBitwiseOr GroupNonUniformLogicalOr];
    "Xor" INTEGERS.or(BOOLEANS), [Nop GroupNonUniformBitwiseXor GroupNonUniformBitwiseXor GroupNonUniformLogicalXor];
};
