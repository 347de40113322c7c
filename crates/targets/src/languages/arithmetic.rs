//! Operators and built-in functions.
//!
//! Operands have the signedness that their op implies. HLSL holds each matrix transposed, so that `m[i]`
//! is still a column and products swap their operands.

use glisten_caps::{Formula, formula};

use super::entry::*;
use glisten_ir::{Op, ops};

const GPU_SHADER5: Formula = formula![glsl_400 | essl_310];
const PACK_4X8: Formula = formula![glsl_400 | essl_310];
const PACK_2X16: Formula =
    formula![glsl_420 | essl_300 | (GL ARB_shading_language_packing) & glsl_330];
const INTERPOLATION: Formula = formula![glsl_400 | essl_320];
const DEMOTE: Formula = formula![(GL EXT_demote_to_helper_invocation) & vulkan];
const INTERLOCK: Formula = formula![(GL ARB_fragment_shader_interlock) & glsl_450];
pub(super) const TENSORS: Formula = formula![(GL ARM_tensors) & glsl_460 & vulkan];
pub const COOPERATIVE_MATRICES: Formula =
    formula![(GL KHR_cooperative_matrix) & (GL KHR_memory_scope_semantics) & glsl_450 & vulkan];

entries! {
    Op::IAdd | Op::FAdd => [ALL] "$0 + $1";
    Op::ISub | Op::FSub => [ALL] "$0 - $1";
    // C++ would multiply two `ushort`s as `int`s, which can overflow.
    Op::IMul => [M BITS16 SCALAR] "$T(uint($0) * uint($1))", [ALL] "$0 * $1";
    Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => [ALL] "$0 * $1";
    Op::SDiv | Op::UDiv | Op::FDiv => [ALL] "$0 / $1";
    Op::SNegate | Op::FNegate => [ALL] "-$0";
    Op::UMod => [ALL] "$0 % $1";
    // `%` takes the divisor's sign in GLSL, and the dividend's in the rest. glslang reads HLSL's as GLSL's.
    Op::SMod => [G] "$0 % $1", [ALL] "@modulo";
    Op::SRem => [G] "$0 - $0 / $1 * $1", [ALL] "$0 % $1";
    Op::FMod => [G] "mod($0, $1)", [ALL] "@modulo";
    Op::FRem => [M] "fmod($0, $1)", [W] "$0 % $1", [ALL] "@remainder";

    Op::Not => [ALL] "~$0";
    Op::BitwiseAnd => [ALL] "$0 & $1";
    Op::BitwiseOr => [ALL] "$0 | $1";
    Op::BitwiseXor => [ALL] "$0 ^ $1";
    Op::ShiftLeftLogical => [W] "$0 << $u:1", [M VECTOR] "$0 << $T($1)", [ALL] "$0 << $1";
    Op::ShiftRightLogical | Op::ShiftRightArithmetic => [W] "$0 >> $u:1", [M VECTOR] "$0 >> $T($1)", [ALL] "$0 >> $1";
    Op::BitCount => [G] "bitCount($0)" -> Int if GPU_SHADER5, [H] "countbits($n:0)" -> Uint,
        [M] "popcount($0)" -> Operand, [W] "countOneBits($0)" -> Operand;
    Op::BitReverse => [G] "bitfieldReverse($0)" if GPU_SHADER5, [H] "reversebits($n:0)" -> Unsigned,
        [M] "reverse_bits($0)", [W] "reverseBits($0)";
    Op::FindUMsb => [G] "findMSB($0)" -> Int if GPU_SHADER5, [H BITS16] "firstbithigh($u:0)" -> Uint, [H] "firstbithigh($0)" -> Uint,
        [M BITS64] "63u - $U(clz($0))" -> Uint, [M] "31u - clz($u:0)" -> Uint, [W] "firstLeadingBit($0)" -> Operand;
    Op::FindSMsb => [G] "findMSB($0)" -> Int if GPU_SHADER5, [W] "firstLeadingBit($0)" -> Operand, [H M] "@find_msb";
    Op::FindILsb => [G] "findLSB($0)" -> Int if GPU_SHADER5, [H BITS64] "@find_lsb", [H] "firstbitlow($u:0)" -> Uint,
        [W] "firstTrailingBit($0)" -> Operand, [M] "@find_lsb";
    Op::BitFieldSExtract | Op::BitFieldUExtract => [G BITS32] "bitfieldExtract($0, $i:1, $i:2)" if GPU_SHADER5,
        [M] "extract_bits($0, $u:1, $u:2)", [W] "extractBits($0, $u:1, $u:2)", [ALL] "@extract_field";
    Op::BitFieldInsert => [G BITS32] "bitfieldInsert($0, $1, $i:2, $i:3)" if GPU_SHADER5,
        [M] "insert_bits($0, $1, $u:2, $u:3)", [W] "insertBits($0, $1, $u:2, $u:3)", [ALL] "@insert_field";
    Op::IAddCarry => [G UNSIGNED BITS32] "$r.first = uaddCarry($0, $1, $r.second);" if GPU_SHADER5, [ALL] "@add_carry";
    Op::ISubBorrow => [G UNSIGNED BITS32] "$r.first = usubBorrow($0, $1, $r.second);" if GPU_SHADER5,
        [ALL] "@subtract_borrow";
    Op::UMulExtended => [G UNSIGNED BITS32] "umulExtended($0, $1, $r.second, $r.first);" if GPU_SHADER5,
        [ALL] "@multiply_extended";
    Op::SMulExtended => [G SIGNED BITS32] "imulExtended($0, $1, $r.second, $r.first);" if GPU_SHADER5,
        [ALL] "@multiply_extended";
    ops::UMUL_HIGH | ops::SMUL_HIGH => [M] "mulhi($0, $1)", [ALL] "@multiply_high";
    Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => [ALL] "@integer_dot";

    Op::LogicalNot => [G VECTOR] "not($0)", [ALL] "!$0";
    Op::LogicalAnd => [G H VECTOR] "$T($U($0) & $U($1))", [W VECTOR] "$0 & $1", [ALL] "$0 && $1";
    Op::LogicalOr => [G H VECTOR] "$T($U($0) | $U($1))", [W VECTOR] "$0 | $1", [ALL] "$0 || $1";
    Op::Any => [ALL] "any($0)";
    Op::All => [ALL] "all($0)";
    // HLSL 2021 took `?:` on vectors away, and older versions lack `select`.
    Op::Select => [W] "select($2, $1, $0)", [M VECTOR] "select($2, $1, $0)", [G VECTOR TO_FLOAT] "mix($2, $1, $0)",
        [G VECTOR] "mix($2, $1, $0)" if [glsl_450 | essl_310], [G H VECTOR] "@choose", [ALL] "$0 ? $1 : $2";
    Op::IEqual | Op::FOrdEqual | Op::LogicalEqual => [G VECTOR] "equal($0, $1)", [ALL] "$0 == $1";
    // DXC and Tint take `!=` to be false for a NaN.
    Op::FUnordNotEqual => [G VECTOR] "notEqual($0, $1)", [H W] "!($0 == $1)", [ALL] "$0 != $1";
    Op::INotEqual | Op::LogicalNotEqual => [G VECTOR] "notEqual($0, $1)", [ALL] "$0 != $1";
    Op::SLessThan | Op::ULessThan | Op::FOrdLessThan => [G VECTOR] "lessThan($0, $1)", [ALL] "$0 < $1";
    Op::SLessThanEqual | Op::ULessThanEqual | Op::FOrdLessThanEqual
        => [G VECTOR] "lessThanEqual($0, $1)", [ALL] "$0 <= $1";
    Op::SGreaterThan | Op::UGreaterThan | Op::FOrdGreaterThan => [G VECTOR] "greaterThan($0, $1)", [ALL] "$0 > $1";
    Op::SGreaterThanEqual | Op::UGreaterThanEqual | Op::FOrdGreaterThanEqual
        => [G VECTOR] "greaterThanEqual($0, $1)", [ALL] "$0 >= $1";
    Op::FUnordLessThan => [G VECTOR] "not(greaterThanEqual($0, $1))", [ALL] "!($0 >= $1)";
    Op::FUnordLessThanEqual => [G VECTOR] "not(greaterThan($0, $1))", [ALL] "!($0 > $1)";
    Op::FUnordGreaterThan => [G VECTOR] "not(lessThanEqual($0, $1))", [ALL] "!($0 <= $1)";
    Op::FUnordGreaterThanEqual => [G VECTOR] "not(lessThan($0, $1))", [ALL] "!($0 < $1)";
    Op::FOrdNotEqual => [ALL] "@less_or_greater";
    Op::FUnordEqual => [ALL] "@equal_or_unordered";
    Op::IsNan => [W BITS32] "(bitcast<$U>($0) & $U(0x7fffffff)) > $U(0x7f800000)",
        [W] "(bitcast<$U>($F($0)) & $U(0x7fffffff)) > $U(0x7f800000)", [ALL] "isnan($0)";
    Op::IsInf => [W BITS32] "(bitcast<$U>($0) & $U(0x7fffffff)) == $U(0x7f800000)", [W] "(bitcast<$U>($F($0)) & $U(0x7fffffff)) == $U(0x7f800000)", [H BITS64] "@is_infinite", [ALL] "isinf($0)";

    // When DXC makes SPIR-V, it skips the inner conversion of `float2(int2(x))`.
    Op::ConvertFToS | Op::ConvertFToU | Op::ConvertSToF | Op::ConvertUToF | Op::SConvert | Op::UConvert | Op::FConvert
        => [H VECTOR] "($T)$0", [ALL] "$T($0)";
    Op::QuantizeToF16 => [W] "quantizeToF16($0)", [H] "f16tof32(f32tof16($0))", [M] "@quantize",
        [G VECTOR] "@quantize", [G] "unpackHalf2x16(packHalf2x16(vec2($0))).x" if PACK_2X16;
    // naga has no `bitcast` between `f16` and words.
    Op::Bitcast => [W REGROUPS BITS16 TO_VECTOR] "bitcast<$T>(vec2u(pack2x16float(vec2f($0.xy)), pack2x16float(vec2f($0.zw))))",
        [W REGROUPS BITS16] "bitcast<$T>(pack2x16float(vec2f($0)))", [W REGROUPS SCALAR] "$T(unpack2x16float(bitcast<u32>($0)))",
        [W REGROUPS] "$T(vec4f(unpack2x16float(bitcast<u32>($0.x)), unpack2x16float(bitcast<u32>($0.y))))",
        [M REGROUPS] "as_type<$T>($0)", [ALL REGROUPS] "@regroup",
        [ALL INTEGER TO_INTEGER] "$T($0)", [M] "as_type<$T>($0)", [W] "bitcast<$T>($0)",
        [G BITS16 TO_SIGNED] "float16BitsToInt16($0)", [G BITS16 TO_UNSIGNED] "float16BitsToUint16($0)",
        [G BITS16 SIGNED] "int16BitsToFloat16($0)", [G BITS16] "uint16BitsToFloat16($0)",
        [G BITS64 TO_SIGNED] "doubleBitsToInt64($0)", [G BITS64 TO_UNSIGNED] "doubleBitsToUint64($0)",
        [G BITS64 SIGNED] "int64BitsToDouble($0)", [G BITS64] "uint64BitsToDouble($0)",
        [G TO_SIGNED] "floatBitsToInt($0)", [G TO_UNSIGNED] "floatBitsToUint($0)",
        [G SIGNED] "intBitsToFloat($0)", [G] "uintBitsToFloat($0)",
        [H BITS16 TO_SIGNED] "asint16($0)", [H BITS16 TO_UNSIGNED] "asuint16($0)", [H BITS16] "asfloat16($0)",
        [H BITS64 VECTOR] "@reinterpret", [H BITS64 TO_FLOAT] "asdouble(uint($0), uint($0 >> 32))",
        [H BITS64] "{ uint _low, _high; asuint($0, _low, _high); $r = $T(_high) << 32 | $T(_low); }",
        [H TO_SIGNED] "asint($0)", [H TO_UNSIGNED] "asuint($0)", [H] "asfloat($0)";
    Op::PackDouble2x32 => [G] "packDouble2x32($u:0)", [H] "asdouble($u:0.x, $u:0.y)";
    Op::UnpackDouble2x32 => [G] "unpackDouble2x32($0)" -> Uint, [H] "asuint($0, $r.x, $r.y);" -> Uint;
    Op::PackHalf2x16 => [G] "packHalf2x16($0)" -> Uint if PACK_2X16, [H] "f32tof16($0.x) | f32tof16($0.y) << 16" -> Uint,
        [M] "as_type<$T>(half2($0))", [W] "pack2x16float($0)" -> Uint;
    Op::UnpackHalf2x16 => [G] "unpackHalf2x16($u:0)" if PACK_2X16, [H] "f16tof32(uint2($u:0 & 0xffffu, $u:0 >> 16))",
        [M] "float2(as_type<half2>($0))", [W] "unpack2x16float($u:0)";
    Op::PackUnorm2x16 => [G] "packUnorm2x16($0)" -> Uint if PACK_2X16, [M] "pack_float_to_unorm2x16($0)" -> Uint,
        [W] "pack2x16unorm($0)" -> Uint, [ALL] "@pack_unorm";
    Op::PackSnorm2x16 => [G] "packSnorm2x16($0)" -> Uint if PACK_2X16, [M] "pack_float_to_snorm2x16($0)" -> Uint,
        [W] "pack2x16snorm($0)" -> Uint, [ALL] "@pack_snorm";
    Op::PackUnorm4x8 => [G] "packUnorm4x8($0)" -> Uint if PACK_4X8, [M] "pack_float_to_unorm4x8($0)" -> Uint,
        [W] "pack4x8unorm($0)" -> Uint, [ALL] "@pack_unorm";
    Op::PackSnorm4x8 => [G] "packSnorm4x8($0)" -> Uint if PACK_4X8, [M] "pack_float_to_snorm4x8($0)" -> Uint,
        [W] "pack4x8snorm($0)" -> Uint, [ALL] "@pack_snorm";
    Op::UnpackUnorm2x16 => [G] "unpackUnorm2x16($u:0)" if PACK_2X16, [M] "unpack_unorm2x16_to_float($u:0)",
        [W] "unpack2x16unorm($u:0)", [ALL] "@unpack_unorm";
    Op::UnpackSnorm2x16 => [G] "unpackSnorm2x16($u:0)" if PACK_2X16, [M] "unpack_snorm2x16_to_float($u:0)",
        [W] "unpack2x16snorm($u:0)", [ALL] "@unpack_snorm";
    Op::UnpackUnorm4x8 => [G] "unpackUnorm4x8($u:0)" if PACK_4X8, [M] "unpack_unorm4x8_to_float($u:0)",
        [W] "unpack4x8unorm($u:0)", [ALL] "@unpack_unorm";
    Op::UnpackSnorm4x8 => [G] "unpackSnorm4x8($u:0)" if PACK_4X8, [M] "unpack_snorm4x8_to_float($u:0)",
        [W] "unpack4x8snorm($u:0)", [ALL] "@unpack_snorm";

    Op::FAbs | Op::SAbs => [ALL] "abs($0)";
    // Most of HLSL's functions would take a `double` as a `float`.
    Op::FSign => [H BITS64] "@sign", [H] "$T(sign($0))", [ALL] "sign($0)";
    Op::SSign => [M] "clamp($0, $T(-1), $T(1))", [H] "sign($0)" -> Int, [ALL] "sign($0)";
    Op::FMin | Op::SMin | Op::UMin => [ALL] "min($0, $1)";
    Op::FMax | Op::SMax | Op::UMax => [ALL] "max($0, $1)";
    Op::FClamp | Op::SClamp | Op::UClamp => [ALL] "clamp($0, $1, $2)";
    Op::NMin => [M] "fmin($0, $1)", [ALL] "@min_number";
    Op::NMax => [M] "fmax($0, $1)", [ALL] "@max_number";
    Op::NClamp => [M] "fmin(fmax($0, $1), $2)", [ALL] "@clamp_number";
    Op::FMin3AMD | Op::UMin3AMD | Op::SMin3AMD => [ALL] "min(min($0, $1), $2)";
    Op::FMax3AMD | Op::UMax3AMD | Op::SMax3AMD => [ALL] "max(max($0, $1), $2)";
    Op::FMid3AMD | Op::UMid3AMD | Op::SMid3AMD => [ALL] "@median";
    Op::Floor => [H BITS64] "@floor", [ALL] "floor($0)";
    Op::Ceil => [H BITS64] "@ceil", [ALL] "ceil($0)";
    Op::Trunc => [H BITS64] "@trunc", [ALL] "trunc($0)";
    Op::Round => [H BITS64] "@round", [M] "rint($0)", [ALL] "round($0)";
    Op::RoundEven => [H BITS64] "@round", [G] "roundEven($0)", [M] "rint($0)", [ALL] "round($0)";
    Op::Fract => [H BITS64] "@frac", [H] "frac($0)", [ALL] "fract($0)";
    Op::FMix => [H BITS64] "@lerp", [H] "lerp($0, $1, $2)", [ALL] "mix($0, $1, $2)";
    Op::Step => [H BITS64] "@step", [ALL] "step($0, $1)";
    Op::SmoothStep => [H BITS64] "@smoothstep", [ALL] "smoothstep($0, $1, $2)";
    Op::Fma => [G] "fma($0, $1, $2)" if [glsl_400 | essl_320], [G] "$0 * $1 + $2",
        [H BITS64] "fma($0, $1, $2)", [H] "mad($0, $1, $2)", [ALL] "fma($0, $1, $2)";
    Op::ModfStruct => [G M] "$r.first = modf($0, $r.second);", [ALL] "@split_fraction";
    Op::FrexpStruct => [G] "$r.first = frexp($0, $r.second);" if GPU_SHADER5, [M] "$r.first = frexp($0, $r.second);",
        [ALL] "@split_exponent";
    Op::Ldexp => [G] "ldexp($0, $i:1)" if GPU_SHADER5, [M W] "ldexp($0, $i:1)", [ALL] "@scale_by_power";
    Op::Radians => [M] "$0 * $T(M_PI_F / 180.0f)", [ALL] "radians($0)";
    Op::Degrees => [M] "$0 * $T(180.0f / M_PI_F)", [ALL] "degrees($0)";
    Op::Sin => [ALL] "sin($0)";
    Op::Cos => [ALL] "cos($0)";
    Op::Tan => [ALL] "tan($0)";
    Op::Asin => [ALL] "asin($0)";
    Op::Acos => [ALL] "acos($0)";
    Op::Atan => [ALL] "atan($0)";
    Op::Atan2 => [G] "atan($0, $1)", [ALL] "atan2($0, $1)";
    Op::Sinh => [ALL] "sinh($0)";
    Op::Cosh => [ALL] "cosh($0)";
    // Metal's fast `tanh` gives NaN for large operands.
    Op::Tanh => [M BITS32] "precise::tanh($0)", [ALL] "tanh($0)";
    Op::Asinh => [H] "@asinh", [ALL] "asinh($0)";
    Op::Acosh => [H] "@acosh", [ALL] "acosh($0)";
    Op::Atanh => [H] "@atanh", [ALL] "atanh($0)";
    Op::Pow => [ALL] "pow($0, $1)";
    Op::Exp => [ALL] "exp($0)";
    Op::Exp2 => [ALL] "exp2($0)";
    Op::Log => [ALL] "log($0)";
    Op::Log2 => [ALL] "log2($0)";
    Op::Sqrt => [H BITS64] "@sqrt", [ALL] "sqrt($0)";
    Op::InverseSqrt => [H BITS64] "@inverse_sqrt", [G] "inversesqrt($0)", [W] "inverseSqrt($0)", [ALL] "rsqrt($0)";

    Op::VectorExtractDynamic => [ALL] "$0[$1]";
    Op::Dot => [H BITS64] "@dot", [ALL] "dot($0, $1)";
    Op::Cross => [H BITS64] "@cross", [ALL] "cross($0, $1)";
    Op::Length => [ALL SCALAR] "abs($0)", [H BITS64] "@length", [ALL] "length($0)";
    Op::Distance => [ALL SCALAR] "abs($0 - $1)", [H BITS64] "@distance", [ALL] "distance($0, $1)";
    Op::Normalize => [H BITS64] "@normalize", [H M W SCALAR] "$T(sign($0))", [ALL] "normalize($0)";
    Op::Reflect => [H M W SCALAR] "@reflect", [H BITS64] "@reflect", [ALL] "reflect($0, $1)";
    Op::Refract => [H M W SCALAR] "@refract", [H BITS64] "@refract", [ALL] "refract($0, $1, $2)";
    Op::FaceForward => [H M W SCALAR] "@face_forward", [H BITS64] "@face_forward", [W] "faceForward($0, $1, $2)",
        [ALL] "faceforward($0, $1, $2)";
    Op::MatrixTimesVector | Op::VectorTimesMatrix | Op::MatrixTimesMatrix => [H] "mul($1, $0)", [ALL] "$0 * $1";
    Op::Transpose => [ALL] "transpose($0)";
    Op::Determinant => [H BITS64] "@determinant", [ALL] "determinant($0)";
    Op::OuterProduct => [G] "outerProduct($0, $1)", [ALL] "@outer_product";
    Op::MatrixInverse => [G] "inverse($0)", [ALL] "@inverse";

    Op::DPdx => [G] "dFdx($0)", [H] "ddx($0)", [M] "dfdx($0)", [W] "dpdx($0)";
    Op::DPdy => [G] "dFdy($0)", [H] "ddy($0)", [M] "dfdy($0)", [W] "dpdy($0)";
    Op::Fwidth => [ALL] "fwidth($0)";
    Op::DPdxFine => [G] "dFdxFine($0)" if [fine_derivatives], [H] "ddx_fine($0)", [M] "dfdx($0)", [W] "dpdxFine($0)";
    Op::DPdyFine => [G] "dFdyFine($0)" if [fine_derivatives], [H] "ddy_fine($0)", [M] "dfdy($0)", [W] "dpdyFine($0)";
    Op::FwidthFine => [G] "fwidthFine($0)" if [fine_derivatives], [H] "abs(ddx_fine($0)) + abs(ddy_fine($0))",
        [M] "fwidth($0)", [W] "fwidthFine($0)";
    // A coarse derivative may be as fine as it likes.
    Op::DPdxCoarse => [G] "dFdxCoarse($0)" if [fine_derivatives], [G] "dFdx($0)", [H] "ddx_coarse($0)",
        [M] "dfdx($0)", [W] "dpdxCoarse($0)";
    Op::DPdyCoarse => [G] "dFdyCoarse($0)" if [fine_derivatives], [G] "dFdy($0)", [H] "ddy_coarse($0)",
        [M] "dfdy($0)", [W] "dpdyCoarse($0)";
    Op::FwidthCoarse => [G] "fwidthCoarse($0)" if [fine_derivatives], [W] "fwidthCoarse($0)", [ALL] "fwidth($0)";
    Op::InterpolateAtCentroid => [G] "interpolateAtCentroid($0)" if INTERPOLATION, [H] "EvaluateAttributeCentroid($0)";
    Op::InterpolateAtSample => [G] "interpolateAtSample($0, $i:1)" if INTERPOLATION,
        [H] "EvaluateAttributeAtSample($0, $u:1)";
    Op::InterpolateAtOffset => [G] "interpolateAtOffset($0, $1)" if INTERPOLATION,
        [H] "EvaluateAttributeSnapped($0, int2(floor($1 * 16.0f)))";

    Op::Kill | Op::TerminateInvocation => [M] "discard_fragment()", [ALL] "discard";
    Op::DemoteToHelperInvocation => [G] "demote" if DEMOTE, [M] "discard_fragment()" if [metal_2_3], [H W] "discard";
    Op::IsHelperInvocationEXT => [G] "helperInvocationEXT()" if DEMOTE, [H] "IsHelperLane()" if [sm_6_6],
        [M] "simd_is_helper_thread()" if [metal_2_3];
    Op::BeginInvocationInterlockEXT => [G] "beginInvocationInterlockARB()" if INTERLOCK;
    Op::EndInvocationInterlockEXT => [G] "endInvocationInterlockARB()" if INTERLOCK;
    // HLSL's is in bytes. Metal's comes from the host.
    Op::ArrayLength => [G] "$0.length()" -> Int, [H] "$0.GetDimensions($r);" -> Uint, [M] "$0",
        [W] "arrayLength(&$0)" -> Uint;

    Op::ImageSparseTexelsResident => [G] "sparseTexelsResidentARB($i:0)" if [(GL ARB_sparse_texture2) & glsl_450],
        [H] "CheckAccessFullyMapped($u:0)";
    // The format and the arguments follow.
    Op::DebugPrintf => [G] "debugPrintfEXT" if [(GL EXT_debug_printf) & vulkan], [H] "printf" if [hlsl_spirv];
    // The speller puts an array and an index in the place of a pointer.
    Op::CooperativeMatrixLoadKHR => [G] "coopMatLoad($r, $0, $u:1, $u:3, $i:2);" if COOPERATIVE_MATRICES;
    Op::CooperativeMatrixStoreKHR => [G] "coopMatStore($2, $0, $u:1, $u:4, $i:3)" if COOPERATIVE_MATRICES;
    Op::CooperativeMatrixMulAddKHR
        => [G FLAGGED] "coopMatMulAdd($0, $1, $2, $i:3)" if COOPERATIVE_MATRICES,
        [G] "coopMatMulAdd($0, $1, $2)" if COOPERATIVE_MATRICES;
    Op::CooperativeMatrixLengthKHR => [G] "$0.length()" -> Int if COOPERATIVE_MATRICES;

    Op::ReadClockKHR => [G OF_DEVICE TO_VECTOR] "clockRealtime2x32EXT()" if [(GL EXT_shader_realtime_clock) & glsl_450],
        [G OF_DEVICE] "clockRealtimeEXT()" if [(GL EXT_shader_realtime_clock) & glsl_450],
        [G TO_VECTOR] "clock2x32ARB()" if [(GL ARB_shader_clock) & glsl_450],
        [G] "clockARB()" if [(GL ARB_shader_clock) & glsl_450];

    Op::TensorReadARM => [G] "tensorReadARM($0, $1, $r);" if TENSORS;
    Op::TensorWriteARM => [G] "tensorWriteARM($0, $1, $2);" if TENSORS;
    Op::TensorQuerySizeARM => [G] "tensorSizeARM($0, $u:1)" -> Uint if TENSORS;
}
