//! The 4- and 6-bit floats, the 8-bit fixed-point number and the 8-bit scale of the microscaling formats.

use glisten_ir::{Class, smallvec};

use super::math::reinterpret;
use super::*;
use crate::tree::Template;

const FIXED_POINT: &Gate = &Gate::extension(&[EXT_float_mxint8]);
const SCALE: &Gate = &Gate::extension(&[EXT_float_ue8m0]);

/// A vector of `COUNT` of the row's floats, and the fewest unsigned integers that hold their bits.
fn both_forms<const COUNT: u32>(row: &Builtin, site: &mut Site) -> Option<[Ty; 2]> {
    let scalar = row.scalars.iter().next()?;
    let count = site.program.module.u32(COUNT);
    let bits = COUNT * scalar.bits();
    let width = (1 << bits.trailing_zeros()).min(32);
    let floats = site
        .program
        .instantiate(Template::LongVector, Some(scalar), smallvec![count])
        .ok()?;
    Some([
        floats,
        Ty::vector(Scalar::of(Class::Unsigned, width)?, (bits / width) as u8),
    ])
}

fn pack<const COUNT: u32>(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let [floats, words] = both_forms::<COUNT>(row, site)?;
    site.param(floats, Mode::In);
    Some(words)
}

fn unpack<const COUNT: u32>(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let [floats, words] = both_forms::<COUNT>(row, site)?;
    site.param(words, Mode::In);
    Some(floats)
}

const fn regroup(name: &'static str, rule: Rule, scalar: Scalar, gate: &'static Gate) -> Builtin {
    Builtin {
        scalars: Scalars::of(&[scalar]),
        ..Builtin::by_rule(name, rule, Form::Plain, gate)
    }
    .op(Op::Bitcast)
}

macro_rules! with_packing {
    ([$($row:expr,)*] $($stem:literal $scalar:ident $extension:ident [$($count:literal)*];)*) => {
        &[$($row,)* $(
            Builtin::new(concat!("bitcastExtract", $stem, "EXT"), T.of($scalar), &[T, UINT], Scalars::of(&[U8]))
                .op(Op::BitcastExtractEXT).gate(&Gate::extension(&[$extension])),
            $(
                regroup(concat!("packFloat", $count, "x", $stem, "EXT"), pack::<$count>, $scalar, &Gate::extension(&[$extension])),
                regroup(concat!("unpackFloat", $count, "x", $stem, "EXT"), unpack::<$count>, $scalar, &Gate::extension(&[$extension])),
            )*
        )*]
    };
}

pub(super) const ROWS: &[Builtin] = with_packing! {
    [
        reinterpret("floatue8m0BitsToIntEXT", T.of(I8), UE8M0, SCALE),
        reinterpret("floatue8m0BitsToUintEXT", T.of(U8), UE8M0, SCALE),
        reinterpret("intBitsToFloatue8m0EXT", T.of(UE8M0), I8, SCALE),
        reinterpret("uintBitsToFloatue8m0EXT", T.of(UE8M0), U8, SCALE),
        reinterpret("floatmxint8BitsToIntEXT", T.of(I8), MXInt8, FIXED_POINT),
        reinterpret("floatmxint8BitsToUintEXT", T.of(U8), MXInt8, FIXED_POINT),
        reinterpret("intBitsToFloatmxint8EXT", T.of(MXInt8), I8, FIXED_POINT),
        reinterpret("uintBitsToFloatmxint8EXT", T.of(MXInt8), U8, FIXED_POINT),
    ]
    "fe2m1" E2M1 EXT_float_e2m1 [2 4 8 16];
    "fe2m3" E2M3 EXT_float_e2m3 [4 8 16];
    "fe3m2" E3M2 EXT_float_e3m2 [4 8 16];
};
