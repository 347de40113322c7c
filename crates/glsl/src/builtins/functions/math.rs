//! Functions of their arguments alone: GLSL 4.60 sections 8.1 to 8.8.

use glisten_ir::Class::{Float, Signed, Unsigned};

use super::*;
use crate::tree::signature::Arg::Given;

const V120: &Gate = &Gate::since(120, 300);
const V130: &Gate = &Gate::since(130, 300);
const BITS: &Gate =
    &Gate::since(330, 300).or(&[ARB_shader_bit_encoding, ARB_gpu_shader5, NV_gpu_shader5]);
const V400: &Gate = &Gate::since(400, 310).or(&[ARB_gpu_shader5, NV_gpu_shader5]);
const FLOAT_PARTS: &Gate = &Gate::since(400, 310).or(&[
    ARB_gpu_shader5,
    NV_gpu_shader5,
    ARB_gpu_shader_fp64,
    AMD_gpu_shader_half_float,
]);
const TRINARY: &Gate = &Gate::extension(&[AMD_shader_trinary_minmax]);
const DOT: &Gate = &Gate::extension(&[EXT_integer_dot_product]);
const EXPECT: &Gate = &Gate::extension(&[EXT_expect_assume]);
const NOISE: &Gate = &Gate::since(110, NEVER).for_apis(crate::dialect::Apis::NotVulkan);
const BFLOAT: &Gate = &Gate::extension(&[EXT_bfloat16]);
const FLOAT_E5M2: &Gate = &Gate::extension(&[EXT_float_e5m2]);
const FLOAT_E4M3: &Gate = &Gate::extension(&[EXT_float_e4m3]);
const EXPLICIT: &Gate = &Gate::extension(&[
    EXT_shader_explicit_arithmetic_types_int8,
    EXT_shader_explicit_arithmetic_types_int16,
    EXT_shader_explicit_arithmetic_types_int32,
    EXT_shader_explicit_arithmetic_types_int64,
    EXT_shader_explicit_arithmetic_types_float16,
    EXT_shader_8bit_storage,
    EXT_shader_16bit_storage,
]);
const YUV: &Gate = &Gate::extension(&[EXT_YUV_target]);
const PACK: &Gate = &Gate::since(400, 300).or(&[
    ARB_shading_language_packing,
    ARB_gpu_shader5,
    NV_gpu_shader5,
]);
const PACK8: &Gate = &Gate::since(400, 310).or(&[
    ARB_shading_language_packing,
    ARB_gpu_shader5,
    NV_gpu_shader5,
]);
const PACK420: &Gate = &Gate::since(420, 300).or(&[ARB_shading_language_packing]);
const DOUBLE: &Gate = &Gate::since(400, NEVER).or(&[ARB_gpu_shader_fp64, NV_gpu_shader5]);
const INT64: &Gate = &Gate::extension(&[
    ARB_gpu_shader_int64,
    EXT_shader_explicit_arithmetic_types_int64,
    NV_gpu_shader5,
    ARB_shader_ballot,
]);
const HALF: &Gate = &Gate::extension(&[
    AMD_gpu_shader_half_float,
    EXT_shader_explicit_arithmetic_types_float16,
    NV_gpu_shader5,
]);
const SHORT: &Gate = &Gate::extension(&[
    AMD_gpu_shader_int16,
    EXT_shader_explicit_arithmetic_types_int16,
]);
const WORDS: Scalars = Scalars::of(&[I32, U32]);
const LONGS: Scalars = Scalars::of(&[I64, U64]);
const OTHER_WIDTHS: Scalars = LONGS.or(Scalars::of(&[I8, U8, I16, U16]));
/// Without this extension, a narrow integer is promoted before a field is taken from it or put in it.
const LONG_VECTORS: &Gate = &Gate::extension(&[EXT_long_vector]);
const FIND_MSB: [Op; 4] = [Op::Nop, Op::FindSMsb, Op::FindUMsb, Op::Nop];
const MIN: [Op; 4] = [Op::FMin, Op::SMin, Op::UMin, Op::Nop];
const MAX: [Op; 4] = [Op::FMax, Op::SMax, Op::UMax, Op::Nop];
const CLAMP: [Op; 4] = [Op::FClamp, Op::SClamp, Op::UClamp, Op::Nop];
const OUT: Pattern = T.mode(Mode::Out);

const fn row(
    name: &'static str,
    result: Pattern,
    params: &'static [Pattern],
    scalars: Scalars,
    op: Op,
) -> Builtin {
    Builtin::new(name, result, params, scalars).op(op)
}

const fn transcendental(name: &'static str, op: Op) -> Builtin {
    row(name, T, &[T], NARROW_FLOATS, op)
}

const fn unary(name: &'static str, op: Op) -> Builtin {
    row(name, T, &[T], FLOATS, op)
}

const fn relation(name: &'static str, scalars: Scalars, ops: [Op; 4]) -> Builtin {
    Builtin::new(name, BOOLS, &[V, V], scalars).ops(ops)
}

/// Regroups or converts one fixed type to another.
const fn pack(
    name: &'static str,
    result: Pattern,
    param: &'static [Pattern; 1],
    op: Op,
    gate: &'static Gate,
) -> Builtin {
    row(name, result, param, NONE, op).gate(gate)
}

pub(super) const fn reinterpret(
    name: &'static str,
    result: Pattern,
    from: glisten_ir::Scalar,
    gate: &'static Gate,
) -> Builtin {
    row(name, result, &[T], Scalars::of(&[from]), Op::Bitcast).gate(gate)
}

/// Every implementation's noise is zero, and GLSL 4.40 says so.
const fn noise(name: &'static str, result: Pattern) -> Builtin {
    Builtin::new(name, result, &[T], NONE)
        .custom(Custom::Zero)
        .gate(NOISE)
}

const fn regroup(name: &'static str, rule: Rule) -> Builtin {
    Builtin::by_rule(name, rule, Form::Plain, EXPLICIT).op(Op::Bitcast)
}

fn integers(site: &mut Site) -> Option<Shape> {
    let shape = site
        .accept(Mode::In)
        .shape()
        .filter(|shape| shape.scalar.is_integer());
    site.some(shape, "takes integers")
}

fn pack_to<const BITS: u32>(_: &Builtin, site: &mut Site) -> Option<Ty> {
    let shape = integers(site)?;
    site.ensure(
        shape.is_vector() && shape.components() * shape.scalar.bits() == BITS,
        "takes a vector with as many bits as its result",
    )?;
    Scalar::of(shape.scalar.class(), BITS).map(Ty::scalar)
}

fn unpack_to<const BITS: u32>(_: &Builtin, site: &mut Site) -> Option<Ty> {
    let shape = integers(site)?;
    let rows = shape.scalar.bits() / BITS;
    site.ensure(
        shape.is_scalar() && matches!(rows, 2 | 4),
        "takes a scalar that holds two or four parts",
    )?;
    Scalar::of(shape.scalar.class(), BITS).map(|scalar| Ty::vector(scalar, rows as u8))
}

fn integer_dot<const PACKED: bool, const ACCUMULATE: bool>(
    _: &Builtin,
    site: &mut Site,
) -> Option<Ty> {
    let a = integers(site)?;
    let b = integers(site)?;
    let fits = if PACKED {
        a.is_scalar() && a.scalar.bits() == 32
    } else {
        a.is_vector()
    };
    site.ensure(
        fits && a.with(a.scalar.unsigned()) == b.with(b.scalar.unsigned()),
        "takes two vectors of one size and width, or two packed words",
    )?;
    let class = if a.scalar.is_signed() || b.scalar.is_signed() {
        Signed
    } else {
        Unsigned
    };
    let result = Ty::scalar(Scalar::of(class, a.scalar.bits().max(32))?);
    if ACCUMULATE {
        site.param(result, Mode::In);
    }
    Some(result)
}

/// Whether two cooperative matrices differ at most in their components and their use.
fn is_same_size(site: &Site, types: [Ty; 2]) -> bool {
    let [a, b] = types.map(|ty| {
        site.program
            .types
            .as_generic(ty)
            .and_then(|matrix| matrix.args.get(..3))
    });
    a.is_some() && a == b
}

fn saturated(_: &Builtin, site: &mut Site) -> Option<Ty> {
    let to = site.accept(Mode::Out);
    let from = site.accept(Mode::In);
    let [narrow, wide] = [to, from].map(|ty| {
        site.program
            .types
            .component(ty)
            .filter(|&scalar| scalar != Bool)
    });
    let fits = narrow.is_some_and(|narrow| {
        matches!(narrow, E4M3 | E5M2)
            && wide.is_some_and(|wide| wide != narrow)
            && (site.program.types.with_component(from, narrow) == to
                || is_same_size(site, [from, to]))
    });
    site.ensure(fits, "converts numbers to 8-bit floats of the same shape")?;
    Some(Ty::Void)
}

#[rustfmt::skip]
pub(super) const ROWS: &[Builtin] = &[
    transcendental("radians", Op::Radians),
    transcendental("degrees", Op::Degrees),
    transcendental("sin", Op::Sin),
    transcendental("cos", Op::Cos),
    transcendental("tan", Op::Tan),
    transcendental("asin", Op::Asin),
    transcendental("acos", Op::Acos),
    transcendental("atan", Op::Atan),
    row("atan", T, &[T, T], NARROW_FLOATS, Op::Atan2),
    transcendental("sinh", Op::Sinh).gate(V130),
    transcendental("cosh", Op::Cosh).gate(V130),
    transcendental("tanh", Op::Tanh).gate(V130),
    transcendental("asinh", Op::Asinh).gate(V130),
    transcendental("acosh", Op::Acosh).gate(V130),
    transcendental("atanh", Op::Atanh).gate(V130),
    row("pow", T, &[T, T], NARROW_FLOATS, Op::Pow),
    transcendental("exp", Op::Exp),
    transcendental("log", Op::Log),
    transcendental("exp2", Op::Exp2),
    transcendental("log2", Op::Log2),
    unary("sqrt", Op::Sqrt),
    unary("inversesqrt", Op::InverseSqrt),

    unary("abs", Op::FAbs),
    row("abs", T, &[T], SIGNED, Op::SAbs).gate(V130),
    unary("sign", Op::FSign),
    row("sign", T, &[T], SIGNED, Op::SSign).gate(V130),
    unary("floor", Op::Floor),
    unary("ceil", Op::Ceil),
    unary("fract", Op::Fract),
    unary("trunc", Op::Trunc).gate(V130),
    unary("round", Op::Round).gate(V130),
    unary("roundEven", Op::RoundEven).gate(V130),
    row("mod", T, &[T, T], FLOATS, Op::FMod),
    row("mod", V, &[V, S], FLOATS, Op::FMod),
    row("modf", T, &[T, OUT], FLOATS, Op::ModfStruct).form(Form::Pair([None, Some(1)])).gate(V130),
    Builtin::new("min", T, &[T, T], FLOATS).ops(MIN),
    Builtin::new("min", V, &[V, S], FLOATS).ops(MIN),
    Builtin::new("min", T, &[T, T], INTEGERS).ops(MIN).gate(V130),
    Builtin::new("min", V, &[V, S], INTEGERS).ops(MIN).gate(V130),
    Builtin::new("max", T, &[T, T], FLOATS).ops(MAX),
    Builtin::new("max", V, &[V, S], FLOATS).ops(MAX),
    Builtin::new("max", T, &[T, T], INTEGERS).ops(MAX).gate(V130),
    Builtin::new("max", V, &[V, S], INTEGERS).ops(MAX).gate(V130),
    Builtin::new("clamp", T, &[T, T, T], FLOATS).ops(CLAMP),
    Builtin::new("clamp", V, &[V, S, S], FLOATS).ops(CLAMP),
    Builtin::new("clamp", T, &[T, T, T], INTEGERS).ops(CLAMP).gate(V130),
    Builtin::new("clamp", V, &[V, S, S], INTEGERS).ops(CLAMP).gate(V130),
    row("mix", T, &[T, T, T], FLOATS, Op::FMix),
    row("mix", V, &[V, V, S], FLOATS, Op::FMix),
    row("mix", T, &[T, T, BOOLS], FLOATS, Op::Select).operands(&[Given(2), Given(1), Given(0)]).gate(V130),
    row("mix", T, &[T, T, BOOLS], INTEGERS.or(BOOLEANS), Op::Select).operands(&[Given(2), Given(1), Given(0)])
        .gate(&Gate::since(450, 310).or(&[EXT_shader_integer_mix])),
    row("step", T, &[T, T], FLOATS, Op::Step),
    row("step", V, &[S, V], FLOATS, Op::Step),
    row("smoothstep", T, &[T, T, T], FLOATS, Op::SmoothStep),
    row("smoothstep", V, &[S, S, V], FLOATS, Op::SmoothStep),
    row("isnan", BOOLS, &[T], FLOATS, Op::IsNan).gate(V130),
    row("isinf", BOOLS, &[T], FLOATS, Op::IsInf).gate(V130),
    row("fma", T, &[T, T, T], FLOATS, Op::Fma).gate(&Gate::since(400, 320).or(&[ARB_gpu_shader5, EXT_gpu_shader5, OES_gpu_shader5, NV_gpu_shader5, ARB_gpu_shader_fp64, AMD_gpu_shader_half_float, NV_cooperative_vector])),
    row("frexp", T, &[T, INTS.mode(Mode::Out)], FLOATS, Op::FrexpStruct).form(Form::Pair([None, Some(1)])).gate(FLOAT_PARTS),
    row("frexp", T, &[T, T.of(I16).mode(Mode::Out)], Scalars::of(&[F16]), Op::FrexpStruct).form(Form::Pair([None, Some(1)])).gate(SHORT),
    row("ldexp", T, &[T, INTS], FLOATS, Op::Ldexp).gate(FLOAT_PARTS),
    Builtin::new("min3", T, &[T, T, T], NUMBERS).ops([Op::FMin3AMD, Op::SMin3AMD, Op::UMin3AMD, Op::Nop]).gate(TRINARY),
    Builtin::new("max3", T, &[T, T, T], NUMBERS).ops([Op::FMax3AMD, Op::SMax3AMD, Op::UMax3AMD, Op::Nop]).gate(TRINARY),
    Builtin::new("mid3", T, &[T, T, T], NUMBERS).ops([Op::FMid3AMD, Op::SMid3AMD, Op::UMid3AMD, Op::Nop]).gate(TRINARY),
    row("expectEXT", T, &[T, T], INTEGERS.or(BOOLEANS), Op::ExpectKHR).gate(EXPECT),
    Builtin::fixed("assumeEXT", VOID, &[BOOL], Op::AssumeTrueKHR, EXPECT),
    noise("noise1", FLOAT),
    noise("noise2", VEC2),
    noise("noise3", VEC3),
    noise("noise4", VEC4),
    Builtin::fixed("rgb_2_yuv", VEC3, &[VEC3, INT], Op::Nop, YUV).custom(Custom::Refuse),
    Builtin::fixed("yuv_2_rgb", VEC3, &[VEC3, INT], Op::Nop, YUV).custom(Custom::Refuse),

    reinterpret("floatBitsToInt", T.of_class(Signed), F32, BITS),
    reinterpret("floatBitsToUint", T.of_class(Unsigned), F32, BITS),
    reinterpret("intBitsToFloat", T.of_class(Float), I32, BITS),
    reinterpret("uintBitsToFloat", T.of_class(Float), U32, BITS),
    reinterpret("doubleBitsToInt64", T.of_class(Signed), F64, INT64),
    reinterpret("doubleBitsToUint64", T.of_class(Unsigned), F64, INT64),
    reinterpret("int64BitsToDouble", T.of_class(Float), I64, INT64),
    reinterpret("uint64BitsToDouble", T.of_class(Float), U64, INT64),
    reinterpret("float16BitsToInt16", T.of_class(Signed), F16, SHORT),
    reinterpret("float16BitsToUint16", T.of_class(Unsigned), F16, SHORT),
    reinterpret("int16BitsToFloat16", T.of_class(Float), I16, SHORT),
    reinterpret("uint16BitsToFloat16", T.of_class(Float), U16, SHORT),
    reinterpret("halfBitsToInt16", T.of_class(Signed), F16, SHORT),
    reinterpret("halfBitsToUint16", T.of_class(Unsigned), F16, SHORT),
    reinterpret("int16BitsToHalf", T.of_class(Float), I16, SHORT),
    reinterpret("uint16BitsToHalf", T.of_class(Float), U16, SHORT),
    reinterpret("bfloat16BitsToIntEXT", T.of(I16), BF16, BFLOAT),
    reinterpret("bfloat16BitsToUintEXT", T.of(U16), BF16, BFLOAT),
    reinterpret("intBitsToBFloat16EXT", T.of(BF16), I16, BFLOAT),
    reinterpret("uintBitsToBFloat16EXT", T.of(BF16), U16, BFLOAT),
    reinterpret("floate5m2BitsToIntEXT", T.of(I8), E5M2, FLOAT_E5M2),
    reinterpret("floate5m2BitsToUintEXT", T.of(U8), E5M2, FLOAT_E5M2),
    reinterpret("intBitsToFloate5m2EXT", T.of(E5M2), I8, FLOAT_E5M2),
    reinterpret("uintBitsToFloate5m2EXT", T.of(E5M2), U8, FLOAT_E5M2),
    reinterpret("floate4m3BitsToIntEXT", T.of(I8), E4M3, FLOAT_E4M3),
    reinterpret("floate4m3BitsToUintEXT", T.of(U8), E4M3, FLOAT_E4M3),
    reinterpret("intBitsToFloate4m3EXT", T.of(E4M3), I8, FLOAT_E4M3),
    reinterpret("uintBitsToFloate4m3EXT", T.of(E4M3), U8, FLOAT_E4M3),
    Builtin::by_rule("saturatedConvertEXT", saturated, Form::Custom(Custom::SaturatedConvert), &Gate::extension(&[EXT_float_e5m2, EXT_float_e4m3])),

    pack("packUnorm2x16", UINT, &[FLOAT.sized(2)], Op::PackUnorm2x16, PACK),
    pack("packSnorm2x16", UINT, &[FLOAT.sized(2)], Op::PackSnorm2x16, PACK420),
    pack("packHalf2x16", UINT, &[FLOAT.sized(2)], Op::PackHalf2x16, PACK420),
    pack("packUnorm4x8", UINT, &[FLOAT.sized(4)], Op::PackUnorm4x8, PACK8),
    pack("packSnorm4x8", UINT, &[FLOAT.sized(4)], Op::PackSnorm4x8, PACK8),
    pack("unpackUnorm2x16", FLOAT.sized(2), &[UINT], Op::UnpackUnorm2x16, PACK),
    pack("unpackSnorm2x16", FLOAT.sized(2), &[UINT], Op::UnpackSnorm2x16, PACK420),
    pack("unpackHalf2x16", FLOAT.sized(2), &[UINT], Op::UnpackHalf2x16, PACK420),
    pack("unpackUnorm4x8", FLOAT.sized(4), &[UINT], Op::UnpackUnorm4x8, PACK8),
    pack("unpackSnorm4x8", FLOAT.sized(4), &[UINT], Op::UnpackSnorm4x8, PACK8),
    pack("packDouble2x32", S.of(F64), &[UINT.sized(2)], Op::PackDouble2x32, DOUBLE),
    pack("unpackDouble2x32", UINT.sized(2), &[S.of(F64)], Op::UnpackDouble2x32, DOUBLE),
    pack("packInt2x32", S.of(I64), &[INT.sized(2)], Op::Bitcast, INT64),
    pack("packUint2x32", S.of(U64), &[UINT.sized(2)], Op::Bitcast, INT64),
    pack("unpackInt2x32", INT.sized(2), &[S.of(I64)], Op::Bitcast, INT64),
    pack("unpackUint2x32", UINT.sized(2), &[S.of(U64)], Op::Bitcast, INT64),
    pack("packFloat2x16", UINT, &[S.of(F16).sized(2)], Op::Bitcast, HALF),
    pack("unpackFloat2x16", S.of(F16).sized(2), &[UINT], Op::Bitcast, HALF),
    pack("packInt2x16", INT, &[S.of(I16).sized(2)], Op::Bitcast, SHORT),
    pack("packUint2x16", UINT, &[S.of(U16).sized(2)], Op::Bitcast, SHORT),
    pack("packInt4x16", S.of(I64), &[S.of(I16).sized(4)], Op::Bitcast, SHORT),
    pack("packUint4x16", S.of(U64), &[S.of(U16).sized(4)], Op::Bitcast, SHORT),
    pack("unpackInt2x16", S.of(I16).sized(2), &[INT], Op::Bitcast, SHORT),
    pack("unpackUint2x16", S.of(U16).sized(2), &[UINT], Op::Bitcast, SHORT),
    pack("unpackInt4x16", S.of(I16).sized(4), &[S.of(I64)], Op::Bitcast, SHORT),
    pack("unpackUint4x16", S.of(U16).sized(4), &[S.of(U64)], Op::Bitcast, SHORT),
    regroup("pack16", pack_to::<16>),
    regroup("pack32", pack_to::<32>),
    regroup("pack64", pack_to::<64>),
    regroup("unpack8", unpack_to::<8>),
    regroup("unpack16", unpack_to::<16>),
    regroup("unpack32", unpack_to::<32>),

    row("length", S, &[T], FLOATS, Op::Length),
    row("distance", S, &[T, T], FLOATS, Op::Distance),
    row("dot", S, &[V, V], FLOATS, Op::Dot),
    row("dot", S, &[S, S], FLOATS, Op::FMul),
    row("dot", S, &[T, T], Scalars::of(&[BF16]), Op::Dot).custom(Custom::BfloatDot).gate(BFLOAT),
    Builtin::by_rule("dotEXT", integer_dot::<false, false>, Form::Custom(Custom::IntegerDot), DOT),
    Builtin::by_rule("dotAccSatEXT", integer_dot::<false, true>, Form::Custom(Custom::IntegerDot), DOT),
    Builtin::by_rule("dotPacked4x8EXT", integer_dot::<true, false>, Form::Custom(Custom::IntegerDot), DOT),
    Builtin::by_rule("dotPacked4x8AccSatEXT", integer_dot::<true, true>, Form::Custom(Custom::IntegerDot), DOT),
    row("cross", T.sized(3), &[T.sized(3), T.sized(3)], FLOATS, Op::Cross),
    unary("normalize", Op::Normalize),
    row("faceforward", T, &[T, T, T], FLOATS, Op::FaceForward),
    row("reflect", T, &[T, T], FLOATS, Op::Reflect),
    row("refract", T, &[T, T, S], FLOATS, Op::Refract),

    row("matrixCompMult", M, &[M, M], FLOATS, Op::FMul),
    row("outerProduct", M, &[COLUMN, ROW], FLOATS, Op::OuterProduct).gate(V120),
    row("transpose", TRANSPOSED, &[M], FLOATS, Op::Transpose).gate(V120),
    row("determinant", S, &[SQUARE], FLOATS, Op::Determinant).gate(&Gate::since(150, 300)),
    row("inverse", SQUARE, &[SQUARE], FLOATS, Op::MatrixInverse).gate(&Gate::since(140, 300)),

    relation("lessThan", NUMBERS, [Op::FOrdLessThan, Op::SLessThan, Op::ULessThan, Op::Nop]),
    relation("lessThanEqual", NUMBERS, [Op::FOrdLessThanEqual, Op::SLessThanEqual, Op::ULessThanEqual, Op::Nop]),
    relation("greaterThan", NUMBERS, [Op::FOrdGreaterThan, Op::SGreaterThan, Op::UGreaterThan, Op::Nop]),
    relation("greaterThanEqual", NUMBERS, [Op::FOrdGreaterThanEqual, Op::SGreaterThanEqual, Op::UGreaterThanEqual, Op::Nop]),
    relation("equal", ANY, [Op::FOrdEqual, Op::IEqual, Op::IEqual, Op::LogicalEqual]),
    relation("notEqual", ANY, [Op::FUnordNotEqual, Op::INotEqual, Op::INotEqual, Op::LogicalNotEqual]),
    row("any", BOOL, &[V], BOOLEANS, Op::Any),
    row("all", BOOL, &[V], BOOLEANS, Op::All),
    row("not", V, &[V], BOOLEANS, Op::LogicalNot),

    row("uaddCarry", T, &[T, T, OUT], UNSIGNED, Op::IAddCarry).form(Form::Pair([None, Some(2)])).gate(V400),
    row("usubBorrow", T, &[T, T, OUT], UNSIGNED, Op::ISubBorrow).form(Form::Pair([None, Some(2)])).gate(V400),
    row("umulExtended", VOID, &[T, T, OUT, OUT], UNSIGNED, Op::UMulExtended).form(Form::Pair([Some(3), Some(2)])).gate(V400),
    row("imulExtended", VOID, &[T, T, OUT, OUT], SIGNED, Op::SMulExtended).form(Form::Pair([Some(3), Some(2)])).gate(V400),
    Builtin::new("bitfieldExtract", T, &[T, INT, INT], WORDS).ops([Op::Nop, Op::BitFieldSExtract, Op::BitFieldUExtract, Op::Nop])
        .operands(&[Given(0), Given(1), Given(2)]).gate(V400),
    row("bitfieldInsert", T, &[T, T, INT, INT], WORDS, Op::BitFieldInsert).operands(&[Given(0), Given(1), Given(2), Given(3)]).gate(V400),
    row("bitfieldReverse", T, &[T], OTHER_WIDTHS, Op::BitReverse).custom(Custom::OnWords).gate(V400),
    row("bitCount", T.of_class(Signed), &[T], OTHER_WIDTHS, Op::BitCount).custom(Custom::OnWords).gate(V400),
    row("bitCount", INTS, &[T], WORDS, Op::BitCount).gate(V400),
    row("bitfieldReverse", T, &[T], WORDS, Op::BitReverse).gate(V400),
    Builtin::new("bitfieldExtract", T, &[T, INT, INT], OTHER_WIDTHS).ops([Op::Nop, Op::BitFieldSExtract, Op::BitFieldUExtract, Op::Nop])
        .custom(Custom::OnWords).gate(LONG_VECTORS),
    row("bitfieldInsert", T, &[T, T, INT, INT], OTHER_WIDTHS, Op::BitFieldInsert).custom(Custom::OnWords).gate(LONG_VECTORS),
    row("findLSB", T.of_class(Signed), &[T], OTHER_WIDTHS, Op::FindILsb).custom(Custom::OnWords).gate(V400),
    Builtin::new("findMSB", T.of_class(Signed), &[T], OTHER_WIDTHS).ops(FIND_MSB).custom(Custom::OnWords).gate(V400),
    row("findLSB", INTS, &[T], WORDS, Op::FindILsb).gate(V400),
    Builtin::new("findMSB", INTS, &[T], WORDS).ops(FIND_MSB).gate(V400),
];
