//! The ops whose types follow a pattern.

use crate::*;

#[derive(Clone, Copy)]
pub(super) enum Pattern {
    Any,
    /// The result's type.
    Same,
    /// The first operand's type.
    First,
    /// A scalar or vector with as many components as the result.
    Ints,
    Floats,
    Bools,
    /// Integers with the count and width of the result, of either sign.
    IntsLike,
    IntsLikeFirst,
    /// One component of the result.
    Component,
    /// A scalar or vector whose components have the result's type.
    Components,
    Int,
    Float,
    Bool,
    Word,
    /// The four words of a subgroup mask.
    Mask,
    Is(Scalar, u8),
}

pub(super) fn vector(ty: Type) -> Option<Shape> {
    ty.shape().filter(|shape| !shape.is_matrix())
}

pub(super) fn is_int(ty: Type) -> bool {
    ty.as_scalar().is_some_and(Scalar::is_integer)
}

impl Pattern {
    pub(super) fn fits(self, ty: Type, result: Type, first: Type) -> bool {
        let Some(Shape { scalar, rows, .. }) = vector(ty) else {
            return matches!(self, Pattern::Any) && ty != Type::VOID;
        };
        let as_many = vector(result).is_some_and(|result| result.rows == rows);
        let ints = |other: Shape| {
            scalar.is_integer() && (scalar.bits(), rows) == (other.scalar.bits(), other.rows)
        };
        match self {
            Pattern::Any => true,
            Pattern::Same => ty == result,
            Pattern::First => ty == first,
            Pattern::Ints => as_many && scalar.is_integer(),
            Pattern::Floats => as_many && scalar.is_float(),
            Pattern::Bools => as_many && scalar == Scalar::Bool,
            Pattern::IntsLike => vector(result).is_some_and(ints),
            Pattern::IntsLikeFirst => vector(first).is_some_and(ints),
            Pattern::Component => rows == 1 && result.component() == Some(scalar),
            Pattern::Components => result == Type::scalar(scalar),
            Pattern::Int => rows == 1 && scalar.is_integer(),
            Pattern::Float => rows == 1 && scalar.is_float(),
            Pattern::Bool => ty == Type::BOOL,
            Pattern::Word => ints(Shape::vector(Scalar::U32, 1)),
            Pattern::Mask => ints(Shape::vector(Scalar::U32, 4)),
            Pattern::Is(wanted, count) if wanted.is_integer() => ints(Shape::vector(wanted, count)),
            Pattern::Is(wanted, count) => (scalar, rows) == (wanted, count),
        }
    }
}

/// The result and the operands of an op on scalars and vectors. The last operand stands for the rest.
pub(super) fn signature(op: Op) -> Option<(Pattern, &'static [Pattern])> {
    use Pattern::*;
    use Scalar::{F32, F64, U32};
    macro_rules! signatures {
        ($($($op:ident)+ => $result:expr, $operands:expr;)*) => {
            match op {
                $($(Op::$op)|+ => Some(($result, &$operands)),)*
                _ => None,
            }
        };
    }
    signatures! {
        SNegate IAdd ISub IMul UDiv SDiv UMod SRem SMod Not BitwiseAnd BitwiseOr BitwiseXor BitReverse SAbs
            SSign UMin SMin UMax SMax UClamp SClamp UMin3AMD SMin3AMD UMax3AMD SMax3AMD UMid3AMD SMid3AMD
            => Ints, [IntsLike];
        ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic => Ints, [IntsLike, Ints];
        BitFieldInsert => Ints, [IntsLike, IntsLike, Int];
        BitFieldSExtract BitFieldUExtract => Ints, [IntsLike, Int];
        BitCount FindILsb FindSMsb FindUMsb UConvert SConvert => Ints, [Ints];
        FNegate FAdd FSub FMul FDiv FRem FMod QuantizeToF16 Round RoundEven Trunc FAbs FSign Floor Ceil Fract
            Radians Degrees Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Atan2 Pow Exp Log Exp2
            Log2 Sqrt InverseSqrt FMin FMax NMin NMax FClamp NClamp FMix Step SmoothStep Fma FmaKHR Normalize
            FaceForward Reflect FMin3AMD FMax3AMD FMid3AMD DPdx DPdy Fwidth DPdxFine DPdyFine FwidthFine
            DPdxCoarse DPdyCoarse FwidthCoarse => Floats, [Same];
        Refract => Floats, [Same, Same, Float];
        Ldexp => Floats, [Same, Ints];
        VectorTimesScalar => Floats, [Same, Component];
        Dot Length Distance => Float, [Components, First];
        FConvert => Floats, [Floats];
        ConvertFToU ConvertFToS => Ints, [Floats];
        ConvertSToF ConvertUToF => Floats, [Ints];
        IEqual INotEqual UGreaterThan SGreaterThan UGreaterThanEqual SGreaterThanEqual ULessThan SLessThan
            ULessThanEqual SLessThanEqual => Bools, [Ints, IntsLikeFirst];
        IsNan IsInf FOrdEqual FUnordEqual FOrdNotEqual FUnordNotEqual FOrdLessThan FUnordLessThan
            FOrdGreaterThan FUnordGreaterThan FOrdLessThanEqual FUnordLessThanEqual FOrdGreaterThanEqual
            FUnordGreaterThanEqual => Bools, [Floats, First];
        LogicalEqual LogicalNotEqual LogicalOr LogicalAnd LogicalNot => Bools, [Same];
        Any All => Bool, [Components];
        VectorExtractDynamic => Any, [Components, Int];
        VectorInsertDynamic => Same, [Same, Component, Int];
        PackSnorm4x8 PackUnorm4x8 => Word, [Is(F32, 4)];
        PackSnorm2x16 PackUnorm2x16 PackHalf2x16 => Word, [Is(F32, 2)];
        UnpackSnorm4x8 UnpackUnorm4x8 => Is(F32, 4), [Word];
        UnpackSnorm2x16 UnpackUnorm2x16 UnpackHalf2x16 => Is(F32, 2), [Word];
        PackDouble2x32 => Is(F64, 1), [Is(U32, 2)];
        UnpackDouble2x32 => Is(U32, 2), [Is(F64, 1)];

        GroupNonUniformElect => Bool, [Word];
        GroupNonUniformAll GroupNonUniformAny => Bool, [Word, Bool];
        GroupNonUniformAllEqual => Bool, [Word, Any];
        GroupNonUniformBallot => Mask, [Word, Bool];
        GroupNonUniformInverseBallot GroupNonUniformBallotBitExtract => Bool, [Word, Mask, Int];
        GroupNonUniformBallotBitCount GroupNonUniformBallotFindLSB GroupNonUniformBallotFindMSB
            => Int, [Word, Mask];
        GroupNonUniformBroadcast GroupNonUniformBroadcastFirst GroupNonUniformShuffle GroupNonUniformShuffleXor
            GroupNonUniformShuffleUp GroupNonUniformShuffleDown GroupNonUniformQuadBroadcast
            GroupNonUniformQuadSwap GroupNonUniformRotateKHR => Same, [Word, Same, Int];
        // The last operand is a cluster size or a partition.
        GroupNonUniformIAdd GroupNonUniformIMul GroupNonUniformSMin GroupNonUniformUMin GroupNonUniformSMax
            GroupNonUniformUMax GroupNonUniformBitwiseAnd GroupNonUniformBitwiseOr GroupNonUniformBitwiseXor
            => Ints, [Word, Same, Any];
        GroupNonUniformFAdd GroupNonUniformFMul GroupNonUniformFMin GroupNonUniformFMax
            => Floats, [Word, Same, Any];
        GroupNonUniformLogicalAnd GroupNonUniformLogicalOr GroupNonUniformLogicalXor => Bools, [Word, Same, Any];
        SubgroupBallotKHR => Mask, [Bool];
        SubgroupAllKHR SubgroupAnyKHR => Bool, [Bool];
        SubgroupAllEqualKHR => Bool, [Any];
        SubgroupFirstInvocationKHR SubgroupReadInvocationKHR => Same, [Same, Int];
    }
}
