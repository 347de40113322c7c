//! The forms of expressions and simple statements. `holes.rs` explains the templates.

use Shape::*;

use super::Mode::{self, *};
use crate::types::Scalar::{self, *};
use crate::types::{ALL, FLOATS, INTEGERS, NUMBERS, SIGNED};

#[derive(Clone, Copy)]
pub enum Shape {
    /// Arrays and structs too, whatever their scalars.
    Any,
    Exactly(usize),
    ScalarOrVector,
    Vector,
    Matrix,
}

/// Templates for the types of some scalars and a shape.
pub struct Row {
    /// The least mode that allows them.
    pub mode: Mode,
    pub scalars: &'static [Scalar],
    pub shape: Shape,
    pub templates: &'static [&'static str],
}

const fn row(
    mode: Mode,
    scalars: &'static [Scalar],
    shape: Shape,
    templates: &'static [&'static str],
) -> Row {
    Row {
        mode,
        scalars,
        shape,
        templates,
    }
}

#[rustfmt::skip]
pub static EXPRESSIONS: &[Row] = &[
    row(Constant, ALL, Any, &["(#b ? #T : #T)"]),
    row(Constant, ALL, Vector, &["$T(#S)"]),
    row(Constant, ALL, Exactly(3), &["(#V).yxy"]),
    row(Constant, ALL, Exactly(4), &["(#S).xxxx", "(#V).ggrg"]),
    row(Folded, ALL, ScalarOrVector, &["mix(#T, #T, #B)"]),
    row(Constant, NUMBERS, ScalarOrVector, &[
        "min(#T, #T)", "max(#T, #S)", "clamp(#T, $S(1), $S(3))", "clamp(#T, min(#T, $T(2)), $T(2))", "$T(#B)", "(+#T)",
    ]),

    row(Constant, &[Bool], Exactly(1), &[
        "(#X < #X)", "(#X >= 'X)", "(#N > #N)", "(#N <= #N)", "(#A == #A)", "(#A != #A)", "(#b && #b)", "(#b || #b)",
        "(#b ^^ #b)", "(!#b)", "any(#V)", "all(#V)", "((#u & 1u) == 0u)",
    ]),
    row(Constant, &[Bool], Vector, &[
        "lessThan(#X, #X)", "lessThanEqual(#X, #X)", "greaterThan(#X, #X)", "greaterThanEqual(#X, #X)",
        "equal(#X, #X)", "notEqual(#T, #T)", "not(#T)",
    ]),
    row(Constant, &[Bool], ScalarOrVector, &["$T(#X)"]),
    row(Folded, &[Bool], ScalarOrVector, &["isnan(#F)", "isinf(#F)"]),
    row(Varying, &[Bool], Exactly(1), &[
        "(id % 3u == 1u)", "(id < 8u + #k)", "(#k > 1u)", "subgroupAny(#b)", "subgroupAll(#b)", "subgroupElect()",
        "subgroupAllEqual(#N)",
    ]),

    row(Constant, INTEGERS, ScalarOrVector, &[
        "(#T + 'T)", "('T - #T)", "(#T * #T)", "(#S * #T)", "(#T & #T)", "(#T | #S)", "(#T ^ #T)", "(~#T)", "(-#T)",
        "(#T + #T * #T - #T)", "(#T | #T & #T ^ #T)", "(#T << (#N & $N($w)))", "(#T >> (#N & $N($w)))", "(#T << 3)",
        "(#T >> $w)", "(#T / ((#T & $S(63)) + $S(1)))", "(#T / $S(7))", "(#T / $S(16))",
        "((#T & ~($S(1) << $w)) % ((#T & $S(63)) + $S(1)))", "((#T & ~($S(1) << $w)) % $S(10))", "$T(#N)",
        "$T(abs(#F) * $F(7))",
    ]),
    row(Constant, SIGNED, ScalarOrVector, &[
        "(#T / ($S(-2) - (#T & $S(63))))", "(#T / $S(-5))", "$T(#F * $F(7))",
    ]),
    // glslang folds these wrongly for other widths, so a comma keeps it from trying.
    row(Constant, &[I32], ScalarOrVector, &["abs(#T)", "sign(#T)"]),
    row(Uniform, SIGNED, ScalarOrVector, &["abs((0, #T))", "sign((0, #T))"]),
    row(Constant, &[U8, U16, U32, U64], ScalarOrVector, &["(#T / (#T | $S(1)))", "(#T % (#T | $S(1)))"]),
    row(Folded, &[I32, U32], ScalarOrVector, &[
        "bitfieldExtract(#T, #i & 15, #i & 15)", "bitfieldExtract(#T, 0, 32)", "bitfieldInsert(#T, #T, #i & 15, #i & 15)",
        "bitfieldReverse(#T)", "$T(bitCount(#T))", "$T(findLSB(#T))", "$T(findMSB(#T))",
    ]),
    row(Folded, &[I32], Exactly(1), &["floatBitsToInt(#{float} + 5.0)", "pack32(#{i16vec2})", "pack32(#{i8vec4})"]),
    row(Folded, &[U32], Exactly(1), &[
        "packHalf2x16(#{vec2} + 5.0)", "packUnorm4x8(floor(#{vec4}) * 0.2)", "packSnorm4x8(floor(#{vec4}) * 0.3)",
        "packUnorm2x16(floor(#{vec2}) * 0.2)", "packSnorm2x16(floor(#{vec2}) * 0.3)", "packFloat2x16(#{f16vec2} - 5.0hf)",
    ]),
    row(Folded, &[U32], Exactly(2), &["unpackDouble2x32(#{double} + 5.0lf)", "unpackUint2x32(#{uint64_t})"]),
    row(Folded, &[U8], Exactly(4), &["unpack8(#u)"]),
    row(Folded, &[I16], Exactly(2), &["unpack16(#i)"]),
    row(Folded, &[U16], Exactly(1), &["float16BitsToUint16(#{float16_t} + 5.0hf)", "pack16(#{u8vec2})"]),
    row(Folded, &[I64], Exactly(1), &["doubleBitsToInt64(#{double} - 5.0lf)", "packInt2x32(#{ivec2})"]),
    row(Folded, &[U64], Exactly(1), &["pack64(#{u16vec4})", "packUint2x32(#{uvec2})"]),
    row(Constant, &[I32], Exactly(1), &["$V(1).length()"]),
    row(Uniform, &[U32], Exactly(1), &["given[#k]", "uint(given.length())", "gl_NumWorkGroups.x", "(0, SIZE)"]),
    // The vectorizer has a way of its own for each of these patterns of addresses.
    row(Varying, &[U32], Exactly(1), &[
        "(id + #k)", "given[#u % 64u]", "given[id + #k]", "given[id * 2u + 1u]", "given[min(id + 3u, 40u)]",
        "given[id / 4u]", "(given[id * 3u] ^ given[id * 3u + 2u])", "(quads[id].x + quads[id].w * quads[id + #k].y)",
        "result[id * 4u + (#u & 3u)]", "gl_GlobalInvocationID.x", "subgroupBallotBitCount(subgroupBallot(#b))",
        "gl_SubgroupInvocationID * uint(subgroupElect())",
    ]),
    row(Varying, INTEGERS, ScalarOrVector, &[
        "subgroupAdd(#T)", "subgroupMul(#T)", "subgroupExclusiveXor(#T)", "subgroupInclusiveMax(#T)",
        "subgroupExclusiveMin(#T)", "subgroupClusteredOr(#T, 4u)", "subgroupBroadcastFirst(#T)",
    ]),

    row(Constant, FLOATS, ScalarOrVector, &[
        "tame($T, #T + 'T)", "tame($T, #S - #T)", "tame($T, #T * #T)", "tame($T, #T * #S + #T)", "tame($T, #T - #T * #T)",
        "(-#T)", "abs(#T)", "sign(#T)", "floor(#T)", "ceil(#T)", "trunc(#T)", "fract(#T)", "round(#T + $S(0.125))",
        "step(#T, #T)", "step(#S, #T)", "tame($T, mix(#T, #T, fract(#T)))", "$T(#F)", "tame($T, $T(#N >> ($v - 5)))",
        "tame($T, mod(#T + $S(0.125), $S(2)) + $S(0.0625))",
    ]),
    row(Folded, FLOATS, ScalarOrVector, &[
        "roundEven(#T + $S(0.125))", "tame($T, fma(#T, #T, #T))", "tame($T, ldexp(#T, (#I & 3) - 1))", "faceforward(#T, #T, #T)",
        "tame($T, reflect(#T, sign(#T)))",
    ]),
    // lavapipe rounds the ties of a `double` away from zero.
    row(Folded, &[F16, F32], ScalarOrVector, &["roundEven(#T)"]),
    row(Constant, &[F32, F64], ScalarOrVector, &["tame($T, #T + (#I & 7))"]),
    row(Constant, FLOATS, Exactly(1), &["tame($T, dot(#V, #V))"]),
    row(Folded, &[F32, F64], Exactly(1), &["tame($T, determinant(#Q))"]),
    row(Constant, FLOATS, Exactly(3), &["tame($T, cross(#T, #T))"]),
    row(Constant, FLOATS, Vector, &["tame($T, #L * #V)", "tame($T, #V * #R)"]),
    row(Folded, &[F32], ScalarOrVector, &["tame($T, uintBitsToFloat(#U & 0x80ffffffu | 0x41000000u))"]),
    row(Folded, &[F32], Exactly(2), &["tame($T, unpackHalf2x16(#u & 0x87ff87ffu | 0x48004800u))"]),
    row(Varying, FLOATS, ScalarOrVector, &["subgroupMax(#T)", "tame($T, subgroupInclusiveAdd(#T))"]),

    row(Constant, FLOATS, Matrix, &["(-#T)", "$T(#S)", "$T(#Q)", "$T(#L)"]),
    row(Folded, FLOATS, Matrix, &["transpose(#P)"]),
    row(Uniform, FLOATS, Matrix, &[
        "tamed(#T + #T)", "tamed(#S - #T)", "tamed(#T * #S)", "tamed(#L * #R)", "tamed(matrixCompMult(#T, #T))",
        "tamed(outerProduct(#C, #W))",
    ]),

    row(Effects, ALL, Any, &["(`A, `T)", "(`b ? `T : `T)", "(@T = #T)"]),
    row(Effects, &[Bool], Exactly(1), &["(`b && `b)", "(`b || `b)", "(`N > $N(2))"]),
    row(Effects, INTEGERS, ScalarOrVector, &["(\\T++)", "(--\\T)", "(@T += #T)", "(@T ^= #S)"]),
    row(Effects, &[U32], ScalarOrVector, &["uaddCarry(#T, #T, @T)", "usubBorrow(#T, #T, @T)"]),
    row(Effects, FLOATS, ScalarOrVector, &["modf(#T, @T)"]),
    row(Effects, &[F32, F64], ScalarOrVector, &["tame($T, frexp(#T + $S(5), @I) * $S(16))"]),
    row(Effects, &[U32], Exactly(1), &[
        "atomicExchange(result[id * 4u + 1u], #u)", "atomicCompSwap(result[id * 4u + 2u], #k, #u)",
        "atomicAdd(result[id * 4u + 3u], #u)",
    ]),
];

#[rustfmt::skip]
pub static STATEMENTS: &[Row] = &[
    row(Effects, ALL, Any, &["@T = #T;", "@T = 'T;", "@T = `T;", "\\T = `T;", "@T = @T = #T;", "`T;"]),
    row(Effects, INTEGERS, ScalarOrVector, &[
        "@T += 'T;", "@T -= #S;", "@T *= #T;", "@T |= #T;", "@T &= #T;", "@T /= (#T & $S(7)) + $S(1);",
        "@T <<= #u & 7u;", "@T >>= #N & $N($w);", "\\T ^= $T(21);", "\\T--;",
    ]),
    row(Effects, &[U32], ScalarOrVector, &["@T %= #T | 1u;", "umulExtended(#T, #T, @T, @T);"]),
    row(Effects, &[I32], ScalarOrVector, &["imulExtended(#T, #T, @T, @T);"]),
    row(Effects, FLOATS, ScalarOrVector, &[
        "{ $T t = #T; t += #T; t *= #S; @T = tame($T, t); }", "{ precise $T t = #T * #T + #T; t--; @T = tame($T, t); }",
    ]),
    row(Effects, FLOATS, Vector, &["{ $T t = #T; t *= #Z; @T = tame($T, t); }"]),
    row(Effects, FLOATS, Matrix, &["{ $T t = #T; t *= #Z; @T = tamed(t); }", "{ $T t = #T; t -= #T; ++t; @T = tamed(t); }"]),
    // Each word has one operation, so that their order does not matter.
    row(Effects, &[U32], Exactly(1), &[
        "result[id * 4u + (#u & 3u)] += #u;", "result[id * 4u + 1u] ^= #u;", "atomicAdd(sums[#u & 1u], #u);",
        "atomicXor(sums[2], #u);", "atomicMax(sums[3], #u);", "atomicMin(least, #i);", "atomicAdd(wide, #{uint64_t});",
        "atomicAdd(real, #{float});", "atomicAdd(counts[0], #u);", "atomicOr(counts[1], #u);",
    ]),
];

/// A template with one of these needs what HLSL lacks, or what it must ask the application for.
#[rustfmt::skip]
pub static NOT_IN_HLSL: &[&str] = &[
    "8vec", "subgroupClustered", "subgroupExclusiveXor", "subgroupExclusiveMin", "subgroupInclusiveMax", "atomicAdd(real",
    "atomicAdd(wide", "gl_NumWorkGroups",
];

/// What Vulkan allows to be inexact. Each row has the bound on the error of a `float` over these arguments,
/// relative to the result or to 1, as a power of two.
#[rustfmt::skip]
pub static INEXACT: &[(i32, Row)] = &[
    (-11, row(Varying, &[F16, F32], ScalarOrVector, &[
        "sin(#T * $S(0.75))", "cos(#T * $S(0.75))", "atan(#T)", "atan(#T + $S(0.125), #T + $S(0.125))",
        "asin(#T * $S(0.25))", "acos(#T * $S(0.25))",
    ])),
    (-9, row(Varying, &[F16, F32], ScalarOrVector, &["tan(#T * $S(0.25))"])),
    (-19, row(Varying, &[F16, F32], ScalarOrVector, &[
        "exp(#T)", "exp2(#T)", "log(#T + $S(4.25))", "log2(#T + $S(4.25))", "radians(#T)", "degrees(#T)",
    ])),
    (-17, row(Varying, &[F16, F32], ScalarOrVector, &[
        "pow(abs(#T) + $S(0.5), #T)", "sinh(#T)", "cosh(#T)", "tanh(#T)", "asinh(abs(#T))", "acosh(#T + $S(5.5))",
        "atanh(#T * $S(0.125))",
    ])),
    (-20, row(Varying, FLOATS, ScalarOrVector, &[
        "#T / (#T + $S(0.125))", "sqrt(abs(#T))", "inversesqrt(#T + $S(4.25))", "$T(length(#T))", "$T(distance(#T, #T))",
        "normalize(#T + $S(0.125))", "smoothstep($S(-3), $S(3.5), #T)",
    ])),
    (-18, row(Varying, &[F32, F64], ScalarOrVector, &["refract(normalize(#T + $S(0.125)), normalize(#T + $S(0.125)), $S(0.5))"])),
    (-18, row(Varying, &[F32, F64], Vector, &["(inverse(#Z + $Z(20)) * $S(20))[1]"])),
    (-23, row(Varying, &[F32, F64], ScalarOrVector, &["$T(#N)"])),
    (-21, row(Varying, &[F32], Exactly(2), &["unpackUnorm2x16(#u)", "unpackSnorm2x16(#u)"])),
    (-21, row(Varying, &[F32], Exactly(4), &["unpackUnorm4x8(#u)", "unpackSnorm4x8(#u)"])),
];
