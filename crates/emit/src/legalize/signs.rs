//! Gives integer operands the signedness that their op implies. In SPIR-V the op decides, and in the
//! languages the types do.

use glisten_ir::*;

use glisten_targets::languages::Language;

use crate::edit::Build;

/// Casts the operands, and returns the type that the op then yields.
pub fn conform(
    b: &mut Builder,
    language: Language,
    op: Op,
    result: Type,
    values: &mut [Value],
) -> Type {
    let integer = |ty: Type| ty.component().filter(|scalar| scalar.is_integer());
    // The class that the op works in, which operands have it, and whether the result does.
    let (class, operands, is_result) = match op {
        // Signed overflow is undefined in C++. What is narrower than `int` is widened there, and has room.
        Op::IAdd | Op::ISub | Op::IMul | Op::SNegate | Op::ShiftLeftLogical
            if language == Language::Msl
                && integer(result).is_some_and(|scalar| scalar.bits() >= 32) =>
        {
            let operands = if op == Op::ShiftLeftLogical {
                0..1
            } else {
                0..2
            };
            (Some(Class::Unsigned), operands, true)
        }
        Op::SDiv
        | Op::SRem
        | Op::SMod
        | Op::SNegate
        | Op::SAbs
        | Op::SSign
        | Op::SMin
        | Op::SMax
        | Op::SClamp
        | Op::SMin3AMD
        | Op::SMax3AMD
        | Op::SMid3AMD
        | Op::SLessThan
        | Op::SLessThanEqual
        | Op::SGreaterThan
        | Op::SGreaterThanEqual
        | ops::SMUL_HIGH => (Some(Class::Signed), 0..3, true),
        Op::UDiv
        | Op::UMod
        | Op::UMin
        | Op::UMax
        | Op::UClamp
        | Op::UMin3AMD
        | Op::UMax3AMD
        | Op::UMid3AMD
        | Op::ULessThan
        | Op::ULessThanEqual
        | Op::UGreaterThan
        | Op::UGreaterThanEqual
        | ops::UMUL_HIGH => (Some(Class::Unsigned), 0..3, true),
        Op::ShiftRightArithmetic | Op::BitFieldSExtract | Op::ConvertFToS => {
            (Some(Class::Signed), 0..1, true)
        }
        Op::ShiftRightLogical | Op::BitFieldUExtract | Op::ConvertFToU => {
            (Some(Class::Unsigned), 0..1, true)
        }
        Op::ConvertSToF | Op::SConvert | Op::FindSMsb => (Some(Class::Signed), 0..1, false),
        Op::ConvertUToF | Op::UConvert | Op::FindUMsb => (Some(Class::Unsigned), 0..1, false),
        Op::GroupNonUniformSMin | Op::GroupNonUniformSMax => (Some(Class::Signed), 1..2, true),
        Op::GroupNonUniformUMin | Op::GroupNonUniformUMax => (Some(Class::Unsigned), 1..2, true),
        Op::IAdd
        | Op::ISub
        | Op::IMul
        | Op::BitwiseAnd
        | Op::BitwiseOr
        | Op::BitwiseXor
        | Op::Not
        | Op::BitFieldInsert => (integer(result).map(Scalar::class), 0..2, true),
        Op::ShiftLeftLogical => (integer(result).map(Scalar::class), 0..1, true),
        Op::IEqual | Op::INotEqual => {
            let leading = values
                .iter()
                .find(|value| value.as_const().is_none())
                .unwrap_or(&values[0]);
            (integer(b.type_of(*leading)).map(Scalar::class), 0..2, false)
        }
        _ => return result,
    };
    let conformed = |ty: Type| Scalar::of(class?, integer(ty)?.bits());
    for value in values.iter_mut().take(operands.end).skip(operands.start) {
        if let Some(scalar) = conformed(b.type_of(*value)) {
            *value = b.cast(*value, scalar);
        }
    }
    match (result.shape(), conformed(result)) {
        (Some(shape), Some(scalar)) if is_result => shape.with(scalar).ty(),
        _ => result,
    }
}
