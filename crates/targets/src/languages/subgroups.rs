//! Subgroup operations. `$0` is the scope, except in the ops of the older extensions.

use glisten_caps::{Formula, formula};

use super::entry::*;
use glisten_ir::Op;

const BALLOT: Formula = formula![subgroup_ballot];
const ARITHMETIC: Formula = formula![subgroup_arithmetic];
const CLUSTER: Formula = formula![subgroup_clustered];
const SHUFFLE: Formula = formula![subgroup_shuffle];
const RELATIVE: Formula = formula![subgroup_shuffle_relative];
const QUAD: Formula = formula![subgroup_quad];
const VOTE: Formula = formula![subgroup_vote];
const BASIC: Formula = formula![subgroup_basic];
const ARB_VOTE: Formula = formula![glsl_460];
const QUAD_VOTE: Formula =
    formula![(GL EXT_shader_quad_control) & (GL KHR_shader_subgroup_vote) & glsl_450 & vulkan];

entries! {
    Op::GroupNonUniformElect => [G] "subgroupElect()" if BASIC, [H] "WaveIsFirstLane()" if BASIC,
        [M] "simd_is_first()" if BASIC, [W] "subgroupElect()" if BASIC;
    Op::GroupNonUniformAll => [G W] "subgroupAll($1)" if VOTE, [H] "WaveActiveAllTrue($1)" if VOTE, [M] "simd_all($1)" if VOTE;
    Op::GroupNonUniformAny => [G W] "subgroupAny($1)" if VOTE, [H] "WaveActiveAnyTrue($1)" if VOTE, [M] "simd_any($1)" if VOTE;
    Op::GroupNonUniformAllEqual => [G] "subgroupAllEqual($1)" if VOTE, [H] "all(WaveActiveAllEqual($1))" if VOTE,
        [M] "simd_all(all($1 == simd_broadcast_first($1)))" if VOTE,
        [W] "subgroupAll(all($1 == subgroupBroadcastFirst($1)))" if VOTE;
    Op::SubgroupAllKHR => [G] "allInvocations($0)" if ARB_VOTE, [H] "WaveActiveAllTrue($0)" if VOTE,
        [M] "simd_all($0)" if VOTE, [G W] "subgroupAll($0)" if VOTE;
    Op::SubgroupAnyKHR => [G] "anyInvocation($0)" if ARB_VOTE, [H] "WaveActiveAnyTrue($0)" if VOTE,
        [M] "simd_any($0)" if VOTE, [G W] "subgroupAny($0)" if VOTE;
    Op::SubgroupAllEqualKHR => [G] "allInvocationsEqual($0)" if ARB_VOTE, [G] "subgroupAllEqual($0)" if VOTE,
        [H] "WaveActiveAllEqual($0)" if VOTE;
    Op::SubgroupBallotKHR => [G W] "subgroupBallot($0)" if BALLOT, [H] "WaveActiveBallot($0)" if BALLOT;
    Op::SubgroupFirstInvocationKHR => [G W] "subgroupBroadcastFirst($0)" if BALLOT, [H] "WaveReadLaneFirst($0)" if BALLOT,
        [M] "simd_broadcast_first($0)" if BALLOT;
    Op::SubgroupReadInvocationKHR => [G W] "subgroupShuffle($0, $u:1)" if SHUFFLE, [H] "WaveReadLaneAt($0, $u:1)" if SHUFFLE,
        [M] "simd_shuffle($0, $u:1)" if SHUFFLE;

    Op::GroupNonUniformBallot => [G W] "subgroupBallot($1)" if BALLOT, [H] "WaveActiveBallot($1)" if BALLOT,
        [M] "uint4(as_type<uint2>(simd_vote::vote_t(simd_ballot($1))), 0u, 0u)" if BALLOT;
    Op::GroupNonUniformBroadcastFirst => [G W] "subgroupBroadcastFirst($1)" if BALLOT, [H] "WaveReadLaneFirst($1)" if BALLOT,
        [M] "simd_broadcast_first($1)" if BALLOT;
    Op::GroupNonUniformBroadcast => [G] "subgroupBroadcast($1, $u:2)" if BALLOT, [H] "WaveReadLaneAt($1, $u:2)" if BALLOT,
        [M] "simd_broadcast($1, $u:2)" if BALLOT, [W] "subgroupShuffle($1, $u:2)" if BALLOT;
    // Outside GLSL, a pass makes this a `BallotBitExtract`, and clears the bits that a count or search must not see.
    Op::GroupNonUniformInverseBallot => [G] "subgroupInverseBallot($1)" if BALLOT, [ALL] "" if BALLOT;
    Op::GroupNonUniformBallotBitExtract => [G] "subgroupBallotBitExtract($1, $u:2)" if BALLOT,
        [ALL] "(($1[$u:2 / 32u] >> ($u:2 % 32u)) & 1u) != 0u" if BALLOT;
    Op::GroupNonUniformBallotBitCount => [G REDUCE] "subgroupBallotBitCount($1)" if BALLOT,
        [G INCLUSIVE] "subgroupBallotInclusiveBitCount($1)" if BALLOT,
        [G EXCLUSIVE] "subgroupBallotExclusiveBitCount($1)" if BALLOT,
        [H] "countbits($1.x) + countbits($1.y) + countbits($1.z) + countbits($1.w)" if BALLOT,
        [M] "popcount($1.x) + popcount($1.y)" if BALLOT, [W] "dot(countOneBits($1), vec4u(1))" if BALLOT;
    Op::GroupNonUniformBallotFindLSB => [G] "subgroupBallotFindLSB($1)" if BALLOT,
        [H] "min(min(firstbitlow($1.x), firstbitlow($1.y) | 32u), min(firstbitlow($1.z) | 64u, firstbitlow($1.w) | 96u))" if BALLOT,
        [M] "$1.x != 0u ? ctz($1.x) : 32u + ctz($1.y)" if BALLOT,
        [W] "min(min(firstTrailingBit($1.x), firstTrailingBit($1.y) | 32u), \
            min(firstTrailingBit($1.z) | 64u, firstTrailingBit($1.w) | 96u))" if BALLOT;
    Op::GroupNonUniformBallotFindMSB => [G] "subgroupBallotFindMSB($1)" if BALLOT,
        [M] "$1.y != 0u ? 63u - clz($1.y) : 31u - clz($1.x)" if BALLOT,
        [H] "max(max(int(firstbithigh($1.x)), int(firstbithigh($1.y) | 32u)), \
            max(int(firstbithigh($1.z) | 64u), int(firstbithigh($1.w) | 96u)))" -> Int if BALLOT,
        [W] "max(max(i32(firstLeadingBit($1.x)), i32(firstLeadingBit($1.y) | 32u)), \
            max(i32(firstLeadingBit($1.z) | 64u), i32(firstLeadingBit($1.w) | 96u)))" -> Int if BALLOT;

    Op::GroupNonUniformShuffle => [G W] "subgroupShuffle($1, $u:2)" if SHUFFLE, [H] "WaveReadLaneAt($1, $u:2)" if SHUFFLE,
        [M] "simd_shuffle($1, $u:2)" if SHUFFLE;
    Op::GroupNonUniformShuffleXor => [G W] "subgroupShuffleXor($1, $u:2)" if SHUFFLE,
        [H] "WaveReadLaneAt($1, WaveGetLaneIndex() ^ $u:2)" if SHUFFLE, [M] "simd_shuffle_xor($1, $u:2)" if SHUFFLE;
    Op::GroupNonUniformShuffleUp => [G W] "subgroupShuffleUp($1, $u:2)" if RELATIVE,
        [H] "WaveReadLaneAt($1, WaveGetLaneIndex() - $u:2)" if RELATIVE, [M] "simd_shuffle_up($1, $u:2)" if RELATIVE;
    Op::GroupNonUniformShuffleDown => [G W] "subgroupShuffleDown($1, $u:2)" if RELATIVE,
        [H] "WaveReadLaneAt($1, WaveGetLaneIndex() + $u:2)" if RELATIVE, [M] "simd_shuffle_down($1, $u:2)" if RELATIVE;
    Op::GroupNonUniformRotateKHR => [G CLUSTERED] "subgroupClusteredRotate($1, $u:2, $u:3)" if [subgroup_rotate],
        [G] "subgroupRotate($1, $u:2)" if [subgroup_rotate];
    Op::GroupNonUniformQuadBroadcast => [G] "subgroupQuadBroadcast($1, $u:2)" if QUAD, [H] "QuadReadLaneAt($1, $u:2)" if QUAD,
        [M] "quad_broadcast($1, $u:2)" if QUAD, [W] "quadBroadcast($1, $u:2)" if QUAD;
    // One entry for each direction, in order.
    Op::GroupNonUniformQuadSwap => [G] "subgroupQuadSwapHorizontal($1)" if QUAD, [G] "subgroupQuadSwapVertical($1)" if QUAD,
        [G] "subgroupQuadSwapDiagonal($1)" if QUAD,
        [H] "QuadReadAcrossX($1)" if QUAD, [H] "QuadReadAcrossY($1)" if QUAD, [H] "QuadReadAcrossDiagonal($1)" if QUAD,
        [M] "quad_shuffle_xor($1, 1)" if QUAD, [M] "quad_shuffle_xor($1, 2)" if QUAD, [M] "quad_shuffle_xor($1, 3)" if QUAD,
        [W] "quadSwapX($1)" if QUAD, [W] "quadSwapY($1)" if QUAD, [W] "quadSwapDiagonal($1)" if QUAD;

    Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd => [G W REDUCE] "subgroupAdd($1)" if ARITHMETIC,
        [G W INCLUSIVE] "subgroupInclusiveAdd($1)" if ARITHMETIC, [G W EXCLUSIVE] "subgroupExclusiveAdd($1)" if ARITHMETIC,
        [G CLUSTERED] "subgroupClusteredAdd($1, $u:2)" if CLUSTER, [H REDUCE] "WaveActiveSum($1)" if ARITHMETIC,
        [H INCLUSIVE] "WavePrefixSum($1) + $1" if ARITHMETIC, [H EXCLUSIVE] "WavePrefixSum($1)" if ARITHMETIC,
        [M REDUCE] "simd_sum($1)" if ARITHMETIC, [M INCLUSIVE] "simd_prefix_inclusive_sum($1)" if ARITHMETIC,
        [M EXCLUSIVE] "simd_prefix_exclusive_sum($1)" if ARITHMETIC;
    Op::GroupNonUniformIMul | Op::GroupNonUniformFMul => [G W REDUCE] "subgroupMul($1)" if ARITHMETIC,
        [G W INCLUSIVE] "subgroupInclusiveMul($1)" if ARITHMETIC, [G W EXCLUSIVE] "subgroupExclusiveMul($1)" if ARITHMETIC,
        [G CLUSTERED] "subgroupClusteredMul($1, $u:2)" if CLUSTER, [H REDUCE] "WaveActiveProduct($1)" if ARITHMETIC,
        [H INCLUSIVE] "WavePrefixProduct($1) * $1" if ARITHMETIC, [H EXCLUSIVE] "WavePrefixProduct($1)" if ARITHMETIC,
        [M REDUCE] "simd_product($1)" if ARITHMETIC, [M INCLUSIVE] "simd_prefix_inclusive_product($1)" if ARITHMETIC,
        [M EXCLUSIVE] "simd_prefix_exclusive_product($1)" if ARITHMETIC;
    Op::GroupNonUniformSMin | Op::GroupNonUniformUMin | Op::GroupNonUniformFMin
        => [G W REDUCE] "subgroupMin($1)" if ARITHMETIC, [G INCLUSIVE] "subgroupInclusiveMin($1)" if ARITHMETIC,
        [G EXCLUSIVE] "subgroupExclusiveMin($1)" if ARITHMETIC, [G CLUSTERED] "subgroupClusteredMin($1, $u:2)" if CLUSTER,
        [H REDUCE] "WaveActiveMin($1)" if ARITHMETIC, [M REDUCE] "simd_min($1)" if ARITHMETIC;
    Op::GroupNonUniformSMax | Op::GroupNonUniformUMax | Op::GroupNonUniformFMax
        => [G W REDUCE] "subgroupMax($1)" if ARITHMETIC, [G INCLUSIVE] "subgroupInclusiveMax($1)" if ARITHMETIC,
        [G EXCLUSIVE] "subgroupExclusiveMax($1)" if ARITHMETIC, [G CLUSTERED] "subgroupClusteredMax($1, $u:2)" if CLUSTER,
        [H REDUCE] "WaveActiveMax($1)" if ARITHMETIC, [M REDUCE] "simd_max($1)" if ARITHMETIC;
    Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => [G W REDUCE] "subgroupAnd($1)" if ARITHMETIC,
        [G INCLUSIVE] "subgroupInclusiveAnd($1)" if ARITHMETIC, [G EXCLUSIVE] "subgroupExclusiveAnd($1)" if ARITHMETIC,
        [G CLUSTERED] "subgroupClusteredAnd($1, $u:2)" if CLUSTER,
        [H REDUCE] "WaveActiveBitAnd($n:1)" -> Unsigned if ARITHMETIC, [M REDUCE] "simd_and($1)" if ARITHMETIC;
    Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => [G W REDUCE] "subgroupOr($1)" if ARITHMETIC,
        [G INCLUSIVE] "subgroupInclusiveOr($1)" if ARITHMETIC, [G EXCLUSIVE] "subgroupExclusiveOr($1)" if ARITHMETIC,
        [G CLUSTERED] "subgroupClusteredOr($1, $u:2)" if CLUSTER,
        [H REDUCE] "WaveActiveBitOr($n:1)" -> Unsigned if ARITHMETIC, [M REDUCE] "simd_or($1)" if ARITHMETIC;
    Op::GroupNonUniformQuadAllKHR => [G] "subgroupQuadAll($0)" if QUAD_VOTE;
    Op::GroupNonUniformQuadAnyKHR => [G] "subgroupQuadAny($0)" if QUAD_VOTE;
    Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => [G W REDUCE] "subgroupXor($1)" if ARITHMETIC,
        [G INCLUSIVE] "subgroupInclusiveXor($1)" if ARITHMETIC, [G EXCLUSIVE] "subgroupExclusiveXor($1)" if ARITHMETIC,
        [G CLUSTERED] "subgroupClusteredXor($1, $u:2)" if CLUSTER,
        [H REDUCE] "WaveActiveBitXor($n:1)" -> Unsigned if ARITHMETIC, [M REDUCE] "simd_xor($1)" if ARITHMETIC;
}
