//! `GL_KHR_shader_subgroup`, and the vendors' functions across invocations.
use glisten_grammar::{GroupOperation, Scope};

use super::*;
use crate::tree::signature::Arg::*;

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
const CONSTANT: Pattern = UINT.mode(Mode::ClusterSize);
const PARTITIONED: &Gate = &Gate::extension(&[NV_shader_subgroup_partitioned]);
const QUAD_CONTROL: &Gate = &Gate::extension(&[EXT_shader_quad_control]);
const ARB_BALLOT: &Gate = &Gate::extension(&[ARB_shader_ballot]);
const ARB_VOTE: &Gate = &Gate::extension(&[ARB_shader_group_vote]);
const NV_VOTE: &Gate = &Gate::extension(&[NV_gpu_shader5]);
const V460: &Gate = &Gate::since(460, NEVER);
const AMD: &Gate = &Gate::extension(&[AMD_shader_ballot]);
const WORDS: Scalars = Scalars::of(&[F32, I32, U32]);

const fn partitioned(operation: GroupOperation) -> [Arg; 4] {
    [SCOPE, Literal(operation.0), Given(0), Given(1)]
}

const fn vote(name: &'static str, op: Op, gate: &'static Gate) -> Builtin {
    Builtin::fixed(name, BOOL, &[BOOL], op, gate)
}

const fn amd(
    name: &'static str,
    [float, signed, unsigned]: [Op; 3],
    operands: &'static [Arg],
) -> Builtin {
    Builtin::new(name, T, &[T], NUMBERS)
        .ops([float, signed, unsigned, Op::Nop])
        .operands(operands)
        .gate(AMD)
}

macro_rules! amd_reductions {
    ($($name:literal [$($op:ident)*] [$($non_uniform:ident)*];)*) => {
        &[$(
            amd(concat!($name, "InvocationsAMD"), [$(Op::$op),*], REDUCE),
            amd(concat!($name, "InvocationsInclusiveScanAMD"), [$(Op::$op),*], INCLUSIVE),
            amd(concat!($name, "InvocationsExclusiveScanAMD"), [$(Op::$op),*], EXCLUSIVE),
            amd(concat!($name, "InvocationsNonUniformAMD"), [$(Op::$non_uniform),*], REDUCE),
            amd(concat!($name, "InvocationsInclusiveScanNonUniformAMD"), [$(Op::$non_uniform),*], INCLUSIVE),
            amd(concat!($name, "InvocationsExclusiveScanNonUniformAMD"), [$(Op::$non_uniform),*], EXCLUSIVE),
        )*]
    };
}

pub(super) const AMD_ROWS: &[Builtin] = amd_reductions! {
    "min" [GroupFMin GroupSMin GroupUMin] [GroupFMinNonUniformAMD GroupSMinNonUniformAMD GroupUMinNonUniformAMD];
    "max" [GroupFMax GroupSMax GroupUMax] [GroupFMaxNonUniformAMD GroupSMaxNonUniformAMD GroupUMaxNonUniformAMD];
    "add" [GroupFAdd GroupIAdd GroupIAdd] [GroupFAddNonUniformAMD GroupIAddNonUniformAMD GroupIAddNonUniformAMD];
};
const REDUCE: &[Arg] = &[SCOPE, Literal(GroupOperation::Reduce.0), Given(0)];
const INCLUSIVE: &[Arg] = &[SCOPE, Literal(GroupOperation::InclusiveScan.0), Given(0)];
const EXCLUSIVE: &[Arg] = &[SCOPE, Literal(GroupOperation::ExclusiveScan.0), Given(0)];
const IN_CLUSTERS: &[Arg] = &[
    SCOPE,
    Literal(GroupOperation::ClusteredReduce.0),
    Given(0),
    Given(1),
];

/// The operands are the scope and then the arguments.
const fn group(
    name: &'static str,
    result: Pattern,
    params: &'static [Pattern],
    op: Op,
    gate: &'static Gate,
) -> Builtin {
    let operands = const { &[SCOPE, Given(0), Given(1), Given(2)] }
        .split_at(1 + params.len())
        .0;
    Builtin::new(name, result, params, ANY)
        .op(op)
        .operands(operands)
        .gate(gate)
}

const fn fixed(
    name: &'static str,
    result: Pattern,
    params: &'static [Pattern],
    op: Op,
    gate: &'static Gate,
) -> Builtin {
    Builtin {
        scalars: NONE,
        ..group(name, result, params, op, gate)
    }
}

macro_rules! with_reductions {
    ([$($row:expr,)*] $($name:literal $scalars:expr, [$($op:ident)*];)*) => {
        &[$($row,)* $(
            Builtin::new(concat!("subgroup", $name), T, &[T], $scalars).ops([$(Op::$op),*]).operands(REDUCE).gate(ARITHMETIC),
            Builtin::new(concat!("subgroupInclusive", $name), T, &[T], $scalars).ops([$(Op::$op),*]).operands(INCLUSIVE).gate(ARITHMETIC),
            Builtin::new(concat!("subgroupExclusive", $name), T, &[T], $scalars).ops([$(Op::$op),*]).operands(EXCLUSIVE).gate(ARITHMETIC),
            Builtin::new(concat!("subgroupClustered", $name), T, &[T, CONSTANT], $scalars).ops([$(Op::$op),*]).operands(IN_CLUSTERS).gate(CLUSTERED),
            Builtin::new(concat!("subgroupPartitioned", $name, "NV"), T, &[T, MASK], $scalars).ops([$(Op::$op),*])
                .operands(&partitioned(GroupOperation::PartitionedReduceEXT)).gate(PARTITIONED),
            Builtin::new(concat!("subgroupPartitionedInclusive", $name, "NV"), T, &[T, MASK], $scalars).ops([$(Op::$op),*])
                .operands(&partitioned(GroupOperation::PartitionedInclusiveScanEXT)).gate(PARTITIONED),
            Builtin::new(concat!("subgroupPartitionedExclusive", $name, "NV"), T, &[T, MASK], $scalars).ops([$(Op::$op),*])
                .operands(&partitioned(GroupOperation::PartitionedExclusiveScanEXT)).gate(PARTITIONED),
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
        Builtin::new("subgroupPartitionNV", MASK, &[T], ANY).op(Op::GroupNonUniformPartitionEXT).gate(PARTITIONED),
        vote("subgroupQuadAll", Op::GroupNonUniformQuadAllKHR, QUAD_CONTROL),
        vote("subgroupQuadAny", Op::GroupNonUniformQuadAnyKHR, QUAD_CONTROL),
        vote("anyInvocation", Op::SubgroupAnyKHR, V460),
        vote("allInvocations", Op::SubgroupAllKHR, V460),
        vote("allInvocationsEqual", Op::SubgroupAllEqualKHR, V460),
        vote("anyInvocationARB", Op::SubgroupAnyKHR, ARB_VOTE),
        vote("allInvocationsARB", Op::SubgroupAllKHR, ARB_VOTE),
        vote("allInvocationsEqualARB", Op::SubgroupAllEqualKHR, ARB_VOTE),
        vote("anyThreadNV", Op::SubgroupAnyKHR, NV_VOTE),
        vote("allThreadsNV", Op::SubgroupAllKHR, NV_VOTE),
        vote("allThreadsEqualNV", Op::SubgroupAllEqualKHR, NV_VOTE),
        Builtin::fixed("ballotARB", S.of(U64), &[BOOL], Op::SubgroupBallotKHR, ARB_BALLOT).custom(Custom::WideBallot),
        Builtin::new("readInvocationARB", T, &[T, UINT], WORDS).op(Op::SubgroupReadInvocationKHR).custom(Custom::EachComponent).gate(ARB_BALLOT),
        Builtin::new("readFirstInvocationARB", T, &[T], WORDS).op(Op::SubgroupFirstInvocationKHR).custom(Custom::EachComponent).gate(ARB_BALLOT),
        Builtin::new("swizzleInvocationsAMD", T, &[T, MASK.mode(Mode::Range(0, 3))], WORDS).op(Op::SwizzleInvocationsAMD).gate(AMD),
        Builtin::new("swizzleInvocationsMaskedAMD", T, &[T, UINT.sized(3).mode(Mode::Range(0, 31))], WORDS).op(Op::SwizzleInvocationsMaskedAMD).gate(AMD),
        Builtin::new("writeInvocationAMD", T, &[T, T, UINT], WORDS).op(Op::WriteInvocationAMD).gate(AMD),
        Builtin::fixed("mbcntAMD", UINT, &[S.of(U64)], Op::MbcntAMD, AMD),
    ]
    "Add" NUMBERS, [GroupNonUniformFAdd GroupNonUniformIAdd GroupNonUniformIAdd Nop];
    "Mul" NUMBERS, [GroupNonUniformFMul GroupNonUniformIMul GroupNonUniformIMul Nop];
    "Min" NUMBERS, [GroupNonUniformFMin GroupNonUniformSMin GroupNonUniformUMin Nop];
    "Max" NUMBERS, [GroupNonUniformFMax GroupNonUniformSMax GroupNonUniformUMax Nop];
    "And" INTEGERS.or(BOOLEANS), [Nop GroupNonUniformBitwiseAnd GroupNonUniformBitwiseAnd GroupNonUniformLogicalAnd];
    "Or" INTEGERS.or(BOOLEANS), [Nop GroupNonUniformBitwiseOr GroupNonUniformBitwiseOr GroupNonUniformLogicalOr];
    "Xor" INTEGERS.or(BOOLEANS), [Nop GroupNonUniformBitwiseXor GroupNonUniformBitwiseXor GroupNonUniformLogicalXor];
};
