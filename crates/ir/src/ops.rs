//! One row for each op: what it may do, how uniform its result is, how it folds, and what it needs.
//!
//! The operands of an op, and its SPIR-V capabilities, come from the grammar. An op without a row is
//! taken to do anything, so a new one is handled rightly before it is handled well.

use glisten_caps::{Feature, Need};
use glisten_grammar::Op;

pub use crate::eval::Eval;
use crate::eval::*;

macro_rules! own_ops {
    ($($(#[$doc:meta])* $constant:ident = $number:literal $name:literal;)*) => {
        $($(#[$doc])* pub const $constant: Op = Op(0xff << 16 | $number);)*
        static OWN: &[(Op, &str)] = &[$(($constant, $name)),*];
    };
}

own_ops! {
    /// A parameter of a function or region, or a result of a construct.
    PARAM = 0 "Param";
    /// `template, arguments...`: a call of a `__target_intrinsic` in a source language. An `out` or `inout`
    /// argument is a pointer to a local variable. See [`glisten_base::template`].
    INTRINSIC = 64 "Intrinsic";
    /// `values..., id`: an op that only a back end's target has. The id is the back end's, and the IR knows
    /// only the effect.
    NATIVE_PURE = 65 "NativePure";
    NATIVE_READ = 66 "NativeRead";
    NATIVE_WRITE = 67 "NativeWrite";
    /// The op of a type that only a back end's target has.
    NATIVE_TYPE = 68 "NativeType";
    /// `buffer, offset`: a pointer to the scalar at an offset in bytes.
    BYTE_ADDRESS = 69 "ByteAddress";
    /// A fragment's `discard`, after which control goes on. Legalizing for a target says whether it does.
    DISCARD = 70 "Discard";
    /// `variable`: a number that stands for the variable of a resource. See `resolve_resources`.
    RESOURCE_ID = 80 "ResourceId";
    /// `variable or number, index, is counter`: a pointer to a descriptor, or to that of its counter.
    RESOURCE = 81 "Resource";
    /// `value, op, operands`: the input that a value came from, read by an op. See `resolve_interpolants`.
    INTERPOLANT = 82 "Interpolant";
    /// `choice`: the index of the label that the profile selects. It is the selector of a target switch.
    CHOSEN = 71 "Chosen";
    /// `index`: the place of a [`Remark`](crate::Remark).
    REMARK = 72 "Remark";
    /// `depth`: a statement starts here. Like the next four, it is one of the [marks](crate::marks).
    STATEMENT = 90 "Statement";
    /// `depth`: a scope starts here.
    SCOPE = 95 "Scope";
    /// `pointer or value, depth, the name of its type if known`: the variable that the instruction names now exists.
    DECLARE = 91 "Declare";
    /// The function that the instruction names starts, or is about to return.
    ENTER = 92 "Enter";
    LEAVE = 93 "Leave";
    /// `program, site, values`: shows an observer the values, or where the one pointer among them leads.
    PROBE = 94 "Probe";
    /// The upper half of the double-width product of two unsigned integers.
    UMUL_HIGH = 1 "UMulHigh";
    SMUL_HIGH = 2 "SMulHigh";
    /// The invocation's index within its workgroup. Like all below, it exists in executor kernels only.
    INVOCATION_INDEX = 3 "InvocationIndex";
    /// `address`: reads a scalar from memory that does not change during a dispatch.
    LOAD_FIXED = 4 "LoadFixed";
    /// `address`: reads a scalar from memory that invocations share.
    LOAD_SHARED = 5 "LoadShared";
    /// `address`: reads a scalar from the invocation's own memory.
    LOAD_OWN = 6 "LoadOwn";
    /// `value, address`.
    STORE_SHARED = 7 "StoreShared";
    STORE_OWN = 8 "StoreOwn";
    /// `op, value, comparator, address`: replaces a scalar `old` by `op(old, value)`, and yields `old`.
    ATOMIC = 9 "Atomic";
    /// `memory`: its size in bytes.
    MEMORY_SIZE = 10 "MemorySize";
    /// `op, group operation, cluster size, value, identity`: combines the active invocations of a subgroup.
    COMBINE = 11 "Combine";
    /// `value, index`: the value in an invocation of the subgroup.
    SHUFFLE = 12 "Shuffle";
    /// `condition, word`: 32 bits of the mask of a subgroup's active invocations for which it holds.
    BALLOT = 13 "Ballot";
    /// Waits for the rest of the workgroup.
    BARRIER = 14 "Barrier";
    /// Between an `f32` and the bits of an `f16` in a `u32`.
    HALF_TO_FLOAT = 15 "HalfToFloat";
    FLOAT_TO_HALF = 16 "FloatToHalf";
    /// Lets the workgroup's other subgroups run, one of which this one may be waiting for.
    YIELD = 17 "Yield";
    /// Orders the invocation's accesses to buffers and images, as other workgroups see them.
    FENCE = 18 "Fence";
    /// `request, words`: has the host run the routine of an image operation, or follow rays.
    ROUTINE = 19 "Routine";
    /// `call, index`: a word of the result of a `ROUTINE`.
    ROUTINE_RESULT = 20 "RoutineResult";
    /// `format, position, words`: the bits of one texel of a compressed block.
    DECODE_TEXEL = 21 "DecodeTexel";
    /// An index that no other invocation has which runs in step with this one. Those of a subgroup are consecutive
    /// from a multiple of its size, and none is greater than the index within the workgroup.
    INDEX_IN_STEP = 22 "IndexInStep";
    /// The sum of the products of two words' bytes: both signed, both unsigned, or only the first signed.
    DOT_SIGNED_BYTES = 23 "DotSignedBytes";
    DOT_UNSIGNED_BYTES = 24 "DotUnsignedBytes";
    DOT_MIXED_BYTES = 25 "DotMixedBytes";
    /// `exchange, row`: a value of any type, from the invocation's words of the exchange.
    RECEIVE = 40 "Receive";
    /// `exchange, row, value`.
    SEND = 41 "Send";
    /// `exchange, built-in`: a built-in of a ray tracing pipeline.
    RAY_BUILT_IN = 42 "RayBuiltIn";
    /// `op, values`: an op that runs other shaders. It takes a variable's value and yields the new one.
    INVOKE = 43 "Invoke";
    /// `event, values`: tells the sanitizer of something that has no other effect.
    OBSERVE = 30 "Observe";
    /// What a variable holds before it is written. Unlike an undefined constant, it is never folded away.
    UNINITIALIZED = 31 "Uninitialized";
}

pub fn name(op: Op) -> Option<&'static str> {
    op.info()
        .map(|info| info.name)
        .or_else(|| OWN.iter().find(|row| row.0 == op).map(|row| row.1))
}

pub fn from_name(name: &str) -> Option<Op> {
    OWN.iter()
        .find(|row| row.1 == name)
        .map(|row| row.0)
        .or_else(|| Op::from_name(name))
}

/// Whether the op derives a pointer from its first operand.
pub fn is_chain(op: Op) -> bool {
    matches!(
        op,
        Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::CopyObject
            | BYTE_ADDRESS
    )
}

/// Whether an op takes differences between neighbouring invocations.
pub fn is_derivative(op: Op) -> bool {
    (Op::DPdx..=Op::FwidthCoarse).contains(&op)
        || matches!(
            op,
            Op::ImageQueryLod
                | Op::ImageSampleImplicitLod
                | Op::ImageSampleDrefImplicitLod
                | Op::ImageSampleProjImplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageSparseSampleImplicitLod
                | Op::ImageSparseSampleDrefImplicitLod
        )
}

/// Whether the op accesses memory atomically.
pub fn is_atomic(op: Op) -> bool {
    use glisten_grammar::Kind;
    op.info().is_some_and(|info| {
        matches!(
            info.inputs(),
            [
                (Kind::IdRef, _),
                (Kind::IdScope, _),
                (Kind::IdMemorySemantics, _),
                ..
            ]
        )
    })
}

/// The invocations among which a value is the same. Wider is greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Invocation,
    Quad,
    Subgroup,
    Workgroup,
    /// The whole dispatch or draw.
    Dispatch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// The result depends on the operands alone.
    Pure,
    /// The result depends on memory or on other invocations; without a use, the op can go.
    Reads,
    Writes,
    /// Nothing follows it in the invocation.
    Ends,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultScope {
    /// As uniform as the least uniform operand.
    Operands,
    /// That, and no more than the memory that the first operand points to.
    Memory,
    Always(Scope),
}

#[derive(Clone, Copy)]
pub struct Row {
    pub effect: Effect,
    pub scope: ResultScope,
    /// Works on each component alone, scalar operands serving all components.
    pub componentwise: bool,
    pub commutative: bool,
    /// For ops that are primitive on scalars. Other pure ops fold through `expand`.
    pub eval: Option<Eval>,
    /// Takes the place of the grammar's requirement, and so covers every target.
    pub need: Option<Feature>,
}

const ANYTHING: Row = Row {
    effect: Effect::Writes,
    scope: ResultScope::Always(Scope::Invocation),
    componentwise: false,
    commutative: false,
    eval: None,
    need: None,
};
const PURE: Row = Row {
    effect: Effect::Pure,
    scope: ResultScope::Operands,
    ..ANYTHING
};
const EACH: Row = Row {
    componentwise: true,
    ..PURE
};
const READS: Row = Row {
    effect: Effect::Reads,
    ..PURE
};
const VARIES: Row = reads_within(Scope::Invocation);

const fn each(eval: Eval) -> Row {
    Row {
        eval: Some(eval),
        ..EACH
    }
}

const fn symmetric(eval: Eval) -> Row {
    Row {
        commutative: true,
        ..each(eval)
    }
}

const fn reads_within(scope: Scope) -> Row {
    Row {
        scope: ResultScope::Always(scope),
        ..READS
    }
}

impl Row {
    const fn needs(self, feature: Feature) -> Row {
        Row {
            need: Some(feature),
            ..self
        }
    }
}

/// What every use of an op needs, whatever its operands.
pub fn need(op: Op) -> Option<Need> {
    row(op)
        .need
        .map(Need::Feature)
        .or_else(|| Need::of_entry(op.info()?.availability))
}

macro_rules! rows {
    ($($($op:path)|+ => $row:expr;)*) => {
        #[inline]
        pub fn row(op: Op) -> &'static Row {
            match op {
                $($($op)|+ => &const { $row },)*
                _ => &ANYTHING,
            }
        }
    };
}

rows! {
    RESOURCE_ID | RESOURCE => PURE;
    INTERPOLANT => VARIES;
    Op::IAdd => symmetric(|x, _| x[0].bits.wrapping_add(x[1].bits));
    Op::ISub => each(|x, _| x[0].bits.wrapping_sub(x[1].bits));
    Op::IMul => symmetric(|x, _| x[0].bits.wrapping_mul(x[1].bits));
    UMUL_HIGH => symmetric(|x, ty| ((u128::from(x[0].bits) * u128::from(x[1].bits)) >> ty.bits()) as u64);
    SMUL_HIGH => symmetric(|x, ty| ((i128::from(x[0].signed()) * i128::from(x[1].signed())) >> ty.bits()) as u64);
    Op::UDiv => each(|x, _| x[0].bits.checked_div(x[1].bits).unwrap_or(u64::MAX));
    Op::UMod => each(|x, _| x[0].bits.checked_rem(x[1].bits).unwrap_or(x[0].bits));
    Op::SDiv => each(signed_divide);
    Op::SRem => each(signed_remainder);
    Op::UMin => symmetric(|x, _| x[0].bits.min(x[1].bits));
    Op::UMax => symmetric(|x, _| x[0].bits.max(x[1].bits));
    Op::SMin => symmetric(|x, _| x[0].signed().min(x[1].signed()) as u64);
    Op::SMax => symmetric(|x, _| x[0].signed().max(x[1].signed()) as u64);
    Op::SAbs => each(|x, _| x[0].signed().unsigned_abs());
    Op::BitwiseAnd | Op::LogicalAnd => symmetric(|x, _| x[0].bits & x[1].bits);
    Op::BitwiseOr | Op::LogicalOr => symmetric(|x, _| x[0].bits | x[1].bits);
    Op::BitwiseXor | Op::LogicalNotEqual => symmetric(|x, _| x[0].bits ^ x[1].bits);
    Op::LogicalNot => each(|x, _| !x[0].bits);
    Op::ShiftLeftLogical => each(|x, _| x[0].bits << shift_count(x));
    Op::ShiftRightLogical => each(|x, _| x[0].bits >> shift_count(x));
    Op::ShiftRightArithmetic => each(|x, _| (x[0].signed() >> shift_count(x)) as u64);
    Op::BitCount => each(|x, _| x[0].bits.count_ones().into());
    Op::BitReverse => each(|x, ty| x[0].bits.reverse_bits() >> (64 - ty.bits()));
    Op::FindUMsb => each(|x, _| most_significant(x[0].bits));
    Op::IEqual => symmetric(|x, _| (x[0].bits == x[1].bits).into());
    Op::INotEqual => symmetric(|x, _| (x[0].bits != x[1].bits).into());
    Op::ULessThan => each(|x, _| (x[0].bits < x[1].bits).into());
    Op::ULessThanEqual => each(|x, _| (x[0].bits <= x[1].bits).into());
    Op::SLessThan => each(|x, _| (x[0].signed() < x[1].signed()).into());
    Op::SLessThanEqual => each(|x, _| (x[0].signed() <= x[1].signed()).into());
    Op::Select => each(|x, _| if x[0].bits != 0 { x[1].bits } else { x[2].bits });

    Op::FAdd => symmetric(|x, ty| float2(x, ty, |a, b| a + b));
    Op::FSub => each(|x, ty| float2(x, ty, |a, b| a - b));
    Op::FMul => symmetric(|x, ty| float2(x, ty, |a, b| a * b));
    Op::FDiv => each(|x, ty| float2(x, ty, |a, b| a / b));
    Op::Fma => each(fma);
    Op::FNegate => each(|x, ty| x[0].bits ^ 1 << (ty.bits() - 1));
    Op::FAbs => each(|x, ty| x[0].bits & ty.mask() >> 1);
    Op::FMin => each(|x, _| if x[1].as_f64() < x[0].as_f64() { x[1].bits } else { x[0].bits });
    Op::FMax => each(|x, _| if x[0].as_f64() < x[1].as_f64() { x[1].bits } else { x[0].bits });
    Op::Floor => each(|x, ty| float1(x, ty, f64::floor));
    Op::Ceil => each(|x, ty| float1(x, ty, f64::ceil));
    Op::Trunc => each(|x, ty| float1(x, ty, f64::trunc));
    Op::RoundEven => each(|x, ty| float1(x, ty, f64::round_ties_even));
    Op::Sqrt => each(|x, ty| float1(x, ty, f64::sqrt));
    Op::InverseSqrt => each(|x, ty| float1(x, ty, |a| a.sqrt().recip()));
    Op::Sin => each(|x, ty| float1(x, ty, f64::sin));
    Op::Cos => each(|x, ty| float1(x, ty, f64::cos));
    Op::Tan => each(|x, ty| float1(x, ty, f64::tan));
    Op::Asin => each(|x, ty| float1(x, ty, f64::asin));
    Op::Acos => each(|x, ty| float1(x, ty, f64::acos));
    Op::Atan => each(|x, ty| float1(x, ty, f64::atan));
    Op::Atan2 => each(|x, ty| float2(x, ty, f64::atan2));
    Op::Sinh => each(|x, ty| float1(x, ty, f64::sinh));
    Op::Cosh => each(|x, ty| float1(x, ty, f64::cosh));
    Op::Tanh => each(|x, ty| float1(x, ty, f64::tanh));
    Op::Asinh => each(|x, ty| float1(x, ty, f64::asinh));
    Op::Acosh => each(|x, ty| float1(x, ty, f64::acosh));
    Op::Atanh => each(|x, ty| float1(x, ty, f64::atanh));
    Op::Pow => each(|x, ty| float2(x, ty, f64::powf));
    Op::Exp => each(|x, ty| float1(x, ty, f64::exp));
    Op::Exp2 => each(|x, ty| float1(x, ty, f64::exp2));
    Op::Log => each(|x, ty| float1(x, ty, f64::ln));
    Op::Log2 => each(|x, ty| float1(x, ty, f64::log2));
    Op::FOrdEqual => symmetric(|x, _| compare(x, |a, b| a == b));
    Op::FUnordNotEqual => symmetric(|x, _| compare(x, |a, b| a != b));
    Op::FOrdLessThan => each(|x, _| compare(x, |a, b| a < b));
    Op::FOrdLessThanEqual => each(|x, _| compare(x, |a, b| a <= b));

    HALF_TO_FLOAT => each(|x, ty| crate::Number::float(ty, crate::Number::new(crate::Scalar::F16, x[0].bits).as_f64()).bits);
    FLOAT_TO_HALF => each(|x, _| crate::Number::float(crate::Scalar::F16, x[0].as_f64()).bits);
    DOT_SIGNED_BYTES => symmetric(|x, _| dot_of_bytes(x, [true, true]));
    DOT_UNSIGNED_BYTES => symmetric(|x, _| dot_of_bytes(x, [false, false]));
    DOT_MIXED_BYTES => each(|x, _| dot_of_bytes(x, [true, false]));
    Op::UConvert => each(|x, _| x[0].bits);
    Op::SConvert => each(|x, _| x[0].signed() as u64);
    Op::FConvert => each(|x, ty| float1(x, ty, |a| a));
    Op::ConvertFToS => each(float_to_signed);
    Op::ConvertFToU => each(|x, ty| (x[0].as_f64() as u64).min(ty.mask()));
    Op::ConvertSToF => each(|x, ty| Number::int(ty, x[0].signed()).bits);
    Op::ConvertUToF => each(unsigned_to_float);
    Op::Bitcast => Row { componentwise: false, ..each(|x, _| x[0].bits) };

    Op::SNegate | Op::Not | Op::SMod | Op::FRem | Op::FMod | Op::SSign | Op::FSign | Op::LogicalEqual
        | Op::UGreaterThan | Op::UGreaterThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual
        | Op::FOrdGreaterThan | Op::FOrdGreaterThanEqual | Op::FOrdNotEqual | Op::FUnordEqual
        | Op::FUnordLessThan | Op::FUnordLessThanEqual | Op::FUnordGreaterThan | Op::FUnordGreaterThanEqual
        | Op::IsNan | Op::IsInf | Op::Round | Op::Fract | Op::Radians | Op::Degrees | Op::NMin | Op::NMax
        | Op::FClamp | Op::UClamp | Op::SClamp | Op::NClamp | Op::FMix | Op::Step | Op::SmoothStep | Op::Ldexp
        | Op::FindILsb | Op::FindSMsb | Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract
        | Op::QuantizeToF16 | Op::VectorTimesScalar | Op::MatrixTimesScalar | Op::FmaKHR
        | Op::FMin3AMD | Op::UMin3AMD | Op::SMin3AMD | Op::FMax3AMD | Op::UMax3AMD | Op::SMax3AMD
        | Op::FMid3AMD | Op::UMid3AMD | Op::SMid3AMD => EACH;
    Op::Any | Op::All | Op::Dot | Op::Length | Op::Distance | Op::Cross | Op::Normalize | Op::FaceForward
        | Op::Reflect | Op::Refract | Op::Transpose | Op::OuterProduct | Op::Determinant | Op::MatrixInverse
        | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix
        | Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended | Op::ModfStruct | Op::FrexpStruct
        | Op::PackSnorm4x8 | Op::PackUnorm4x8 | Op::PackSnorm2x16 | Op::PackUnorm2x16 | Op::PackHalf2x16
        | Op::UnpackSnorm4x8 | Op::UnpackUnorm4x8 | Op::UnpackSnorm2x16 | Op::UnpackUnorm2x16
        | Op::UnpackHalf2x16 | Op::PackDouble2x32 | Op::UnpackDouble2x32
        | Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat
        | Op::CompositeConstruct | Op::CompositeExtract | Op::CompositeInsert | Op::VectorShuffle
        | Op::VectorExtractDynamic | Op::VectorInsertDynamic | Op::CopyObject | Op::CopyLogical
        | Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::ArrayLength
        | Op::ConvertPtrToU | Op::ConvertUToPtr | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff
        | Op::Image | Op::ImageQuerySize | Op::ImageQuerySizeLod | Op::ImageQueryLevels | Op::ImageQuerySamples
        | Op::Variable | PARAM | LOAD_FIXED | MEMORY_SIZE | ROUTINE_RESULT => PURE;

    NATIVE_PURE | BYTE_ADDRESS => PURE;
    NATIVE_READ | DECODE_TEXEL | RECEIVE | RAY_BUILT_IN => VARIES;
    Op::Load => Row { scope: ResultScope::Memory, ..READS };
    // SPIR-V wants a sampled image made in the block that uses it, so it is never shared or moved.
    Op::SampledImage | Op::ImageTexelPointer | Op::ImageFetch | Op::ImageGather | Op::ImageDrefGather
        | Op::ImageSampleExplicitLod | Op::ImageSampleDrefExplicitLod | Op::ImageSampleProjExplicitLod
        | Op::ImageSampleProjDrefExplicitLod | Op::ImageSampleImplicitLod | Op::ImageSampleDrefImplicitLod
        | Op::ImageSampleProjImplicitLod | Op::ImageSampleProjDrefImplicitLod | Op::ImageQueryLod
        | Op::DPdx | Op::DPdy | Op::Fwidth | LOAD_SHARED => READS;
    Op::DPdxFine | Op::DPdyFine | Op::FwidthFine | Op::DPdxCoarse | Op::DPdyCoarse | Op::FwidthCoarse
        => READS.needs(Feature::fine_derivatives);
    Op::ImageRead | Op::InterpolateAtCentroid | Op::InterpolateAtSample | Op::InterpolateAtOffset
        | Op::IsHelperInvocationEXT | LOAD_OWN | COMBINE | SHUFFLE | UNINITIALIZED => VARIES;
    INVOCATION_INDEX | INDEX_IN_STEP => Row { effect: Effect::Pure, ..VARIES };
    BALLOT => reads_within(Scope::Subgroup);

    Op::GroupNonUniformElect => VARIES.needs(Feature::subgroup_basic);
    Op::GroupNonUniformAll | Op::GroupNonUniformAny | Op::GroupNonUniformAllEqual
        => reads_within(Scope::Subgroup).needs(Feature::subgroup_vote);
    Op::GroupNonUniformBroadcast | Op::GroupNonUniformBroadcastFirst | Op::GroupNonUniformBallot
        => reads_within(Scope::Subgroup).needs(Feature::subgroup_ballot);
    Op::GroupNonUniformBallotBitExtract | Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB
        => READS.needs(Feature::subgroup_ballot);
    Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitCount => VARIES.needs(Feature::subgroup_ballot);
    Op::GroupNonUniformShuffle | Op::GroupNonUniformShuffleXor => VARIES.needs(Feature::subgroup_shuffle);
    Op::GroupNonUniformShuffleUp | Op::GroupNonUniformShuffleDown
        => VARIES.needs(Feature::subgroup_shuffle_relative);
    Op::GroupNonUniformQuadBroadcast => reads_within(Scope::Quad).needs(Feature::subgroup_quad);
    Op::GroupNonUniformQuadSwap => VARIES.needs(Feature::subgroup_quad);
    // What these need depends on their group operation.
    Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd | Op::GroupNonUniformIMul | Op::GroupNonUniformFMul
        | Op::GroupNonUniformSMin | Op::GroupNonUniformUMin | Op::GroupNonUniformFMin
        | Op::GroupNonUniformSMax | Op::GroupNonUniformUMax | Op::GroupNonUniformFMax
        | Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformBitwiseXor
        | Op::GroupNonUniformLogicalAnd | Op::GroupNonUniformLogicalOr | Op::GroupNonUniformLogicalXor
        => VARIES.needs(Feature::subgroup_basic);
    Op::GroupNonUniformRotateKHR | Op::GroupNonUniformPartitionEXT => VARIES;
    Op::SubgroupAllKHR | Op::SubgroupAnyKHR | Op::SubgroupAllEqualKHR | Op::SubgroupBallotKHR
        | Op::SubgroupFirstInvocationKHR | Op::SubgroupReadInvocationKHR => reads_within(Scope::Subgroup);
    Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR => reads_within(Scope::Quad);

    Op::ImageSparseSampleImplicitLod | Op::ImageSparseSampleExplicitLod | Op::ImageSparseSampleDrefImplicitLod
        | Op::ImageSparseSampleDrefExplicitLod | Op::ImageSparseFetch | Op::ImageSparseGather
        | Op::ImageSparseDrefGather | Op::ImageSparseTexelsResident => READS;
    Op::ImageSparseRead | Op::RayQueryGetRayTMinKHR | Op::RayQueryGetRayFlagsKHR | Op::RayQueryGetWorldRayOriginKHR
        | Op::RayQueryGetWorldRayDirectionKHR | Op::RayQueryGetIntersectionTypeKHR | Op::RayQueryGetIntersectionTKHR
        | Op::RayQueryGetIntersectionInstanceCustomIndexKHR | Op::RayQueryGetIntersectionInstanceIdKHR
        | Op::RayQueryGetIntersectionGeometryIndexKHR | Op::RayQueryGetIntersectionPrimitiveIndexKHR
        | Op::RayQueryGetIntersectionBarycentricsKHR | Op::RayQueryGetIntersectionFrontFaceKHR
        | Op::RayQueryGetIntersectionObjectToWorldKHR | Op::RayQueryGetIntersectionWorldToObjectKHR => VARIES;

    Op::Kill | Op::TerminateInvocation | Op::IgnoreIntersectionKHR | Op::TerminateRayKHR | Op::EmitMeshTasksEXT | Op::AbortKHR => Row { effect: Effect::Ends, ..ANYTHING };
}
