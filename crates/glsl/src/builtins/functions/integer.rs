//! The saturating and averaging arithmetic of `GL_INTEL_shader_integer_functions2`.

use glisten_ir::Class;

use super::*;

const GATE: &Gate = &Gate::extension(&[INTEL_shader_integer_functions2]);
const WIDE: Scalars = Scalars::of(&[I16, U16, I32, U32, I64, U64]);

const fn binary(
    name: &'static str,
    result: Pattern,
    scalars: Scalars,
    signed: Op,
    unsigned: Op,
) -> Builtin {
    Builtin::new(name, result, &[T, T], scalars)
        .ops([Op::Nop, signed, unsigned, Op::Nop])
        .gate(GATE)
}

const fn count(name: &'static str, op: Op) -> Builtin {
    Builtin::new(name, T, &[T], Scalars::of(&[U32]))
        .op(op)
        .gate(GATE)
}

#[rustfmt::skip]
pub(super) const ROWS: &[Builtin] = &[
    binary("absoluteDifference", T.of_class(Class::Unsigned), WIDE, Op::AbsISubINTEL, Op::AbsUSubINTEL),
    binary("addSaturate", T, WIDE, Op::IAddSatINTEL, Op::UAddSatINTEL),
    binary("subtractSaturate", T, WIDE, Op::ISubSatINTEL, Op::USubSatINTEL),
    binary("average", T, WIDE, Op::IAverageINTEL, Op::UAverageINTEL),
    binary("averageRounded", T, WIDE, Op::IAverageRoundedINTEL, Op::UAverageRoundedINTEL),
    binary("multiply32x16", T, Scalars::of(&[I32, U32]), Op::IMul32x16INTEL, Op::UMul32x16INTEL),
    count("countLeadingZeros", Op::UCountLeadingZerosINTEL),
    count("countTrailingZeros", Op::UCountTrailingZerosINTEL),
];
