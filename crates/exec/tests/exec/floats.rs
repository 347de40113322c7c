//! Float controls, and the corners of `float16_t`.

use glisten_grammar::ExecutionMode;

use crate::*;

/// Evaluates each expression, in which `x(n)` is the float `n` as a value that is not constant.
#[track_caller]
fn check(mode: Option<ExecutionMode>, cases: &[(&str, u32)]) {
    let stores: String = cases
        .iter()
        .enumerate()
        .map(|(at, case)| format!("result[{at}] = {};\n", case.0))
        .collect();
    let mut module = to_ir(&format!(
        "{PRELUDE}#extension GL_EXT_shader_atomic_float2 : require
         #define x(n) uintBitsToFloat(floatBitsToUint(n) + given[0])
         #define F(n) floatBitsToUint(n)
         #define H(n) uint(float16BitsToUint16(n))
         layout(binding = 0) buffer Halves {{ float16_t halves[]; }};
         void main() {{ {stores} }}"
    ));
    if let Some(mode) = mode {
        for width in [16, 32, 64] {
            module.entry_points[0].modes.add(mode, &[width]);
        }
    }
    for backend in Backend::available() {
        for (found, (expression, expected)) in
            run(&module, &on(backend), 1, &[0, 0x3c00], cases.len())
                .into_iter()
                .zip(cases)
        {
            assert_eq!(found, *expected, "{expression} on {backend:?}: {found:#x}");
        }
    }
}

#[test]
fn a_double_is_rounded_to_a_half_once() {
    let cases = [
        ("H(float16_t(double(x(1.00048828125)) + 1e-12lf))", 0x3c01),
        ("H(float16_t(double(x(1.00146484375)) - 1e-12lf))", 0x3c01),
    ];
    check(None, &cases);
}

#[test]
fn halves_have_atomics() {
    let cases = [
        ("H(atomicAdd(halves[3], 2.0hf))", 0),
        ("H(atomicMax(halves[2], 3.0hf))", 0x3c00),
        ("H(atomicMin(halves[3], -2.0hf))", 0x4000),
        ("H(atomicExchange(halves[2], 1.0hf))", 0x4200),
        ("given[1]", 0xc000_3c00),
    ];
    check(None, &cases);
}

#[test]
fn rounding_toward_zero() {
    let cases = [
        ("F(x(1.0) - x(1e-20))", 0x3f7f_ffff),
        ("F(x(-1.0) - x(1.1e-7))", 0xbf80_0000),
        ("F(x(3e38) + x(3e38))", 0x7f7f_ffff),
        ("F(x(0.1) * x(10.0) * x(0.7) * x(10.0))", 0x40df_ffff),
        ("F(float(given[0] - 1u))", 0x4f7f_ffff),
        ("F(float(int(given[0]) - 0x1ffffff))", 0xcbff_ffff),
        ("H(float16_t(x(1e6)))", 0x7bff),
        ("H(float16_t(x(2.0)) - float16_t(x(1e-6)))", 0x3fff),
        (
            "uint(doubleBitsToUint64(double(x(1.0)) - double(x(1e-30))))",
            0xffff_ffff,
        ),
        ("F(exp2(x(3.0)))", 0x4100_0000),
    ];
    check(Some(ExecutionMode::RoundingModeRTZ), &cases);
}

#[test]
fn subnormals_are_flushed_or_kept() {
    let expressions = [
        "F(x(-1e-30) * x(1e-10))",
        "F(x(1e-45) * x(2.0))",
        "H(float16_t(x(1e-6)))",
    ];
    for (mode, expected) in [
        (ExecutionMode::DenormFlushToZero, [1 << 31, 0, 0]),
        (ExecutionMode::DenormPreserve, [0x8001_16c2, 2, 17]),
    ] {
        check(
            Some(mode),
            &expressions.into_iter().zip(expected).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn zeros_are_ordered_where_their_signs_are_kept() {
    let cases = [
        ("F(min(x(0.0), -x(0.0)))", 1 << 31),
        ("F(min(-x(0.0), x(0.0)))", 1 << 31),
        ("F(max(-x(0.0), x(0.0)))", 0),
        ("F(max(x(1.0), x(2.0)))", 0x4000_0000),
    ];
    check(Some(ExecutionMode::SignedZeroInfNanPreserve), &cases);
}
