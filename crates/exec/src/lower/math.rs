//! The transcendental functions, in `f32` arithmetic that every back end rounds alike.
//!
//! The coefficients are minimax fits, lowest power first, over the stated ranges.

use std::f64::consts::{FRAC_1_PI, FRAC_PI_2, LN_2, LOG2_E, PI};

use glisten_ir::expand::{Emit, Term};
use glisten_ir::{Op, Scalar};

/// `(sin(r) / r - 1) / r²` in `r²`, for `|r| <= π/2`.
const SINE: [f64; 4] = [
    -1.666665971e-01,
    8.333078586e-03,
    -1.981032547e-04,
    2.607043598e-06,
];
/// `(2^f - 1) / f`, for `|f| <= 1/2`.
const EXP2: [f64; 6] = [
    6.931471825e-01,
    2.402264774e-01,
    5.550332367e-02,
    9.618435986e-03,
    1.339889364e-03,
    1.535386691e-04,
];
/// `log2(1 + f) / f`, for `1 + f` from `√½` to `√2`.
const LOG2: [f64; 9] = [
    1.442695022e+00,
    -7.213472128e-01,
    4.809102714e-01,
    -3.607162535e-01,
    2.879390717e-01,
    -2.386758029e-01,
    2.152125090e-01,
    -2.089330554e-01,
    1.292626411e-01,
];
/// `(atan(t) / t - 1) / t²` in `t²`, for `|t| <= 1`.
const ARCTANGENT: [f64; 8] = [
    -3.333316743e-01,
    1.999413669e-01,
    -1.421420574e-01,
    1.067892909e-01,
    -7.580552995e-02,
    4.355324060e-02,
    -1.658099703e-02,
    2.974543255e-03,
];

/// Adding this rounds a small float to an integer, and leaves that integer in the low bits.
const ROUNDER: f64 = 12_582_912.0;

pub fn transcendental<'a, E: Emit>(op: Op, args: &[Term<'a, E>]) -> Option<Term<'a, E>> {
    let function: fn(Term<'a, E>, Term<'a, E>) -> Term<'a, E> = match op {
        Op::Sin => |x, _| sine(x, 0.0),
        Op::Cos => |x, _| sine(x, 0.5),
        Op::Tan => |x, _| sine(x, 0.0) / sine(x, 0.5),
        Op::Asin => |x, _| angle(x, other_leg(x)),
        Op::Acos => |x, _| angle(other_leg(x), x),
        Op::Atan => |x, _| angle(x, x.like(1)),
        Op::Atan2 => |y, x| angle(y, x),
        Op::Exp2 => |x, _| exp2(x),
        Op::Exp => |x, _| exp2(x * LOG2_E),
        Op::Log2 => |x, _| log2(x),
        Op::Log => |x, _| log2(x) * LN_2,
        Op::Sinh => |x, _| {
            near_zero(
                x,
                [1.0 / 6.0, 1.0 / 120.0, 1.0 / 5040.0],
                half_exp(x) - half_exp(-x),
            )
        },
        Op::Cosh => |x, _| half_exp(x) + half_exp(-x),
        Op::Tanh => |x, _| {
            let far = x.like(1) - x.like(2) / (exp2(x.abs() * (2.0 * LOG2_E)) + 1);
            near_zero(x, [-1.0 / 3.0, 2.0 / 15.0, -17.0 / 315.0], far.copy_sign(x))
        },
        Op::Asinh => |x, _| {
            near_zero(
                x,
                [-1.0 / 6.0, 3.0 / 40.0, -15.0 / 336.0],
                inverse_hyperbolic(x.abs(), 1).copy_sign(x),
            )
        },
        Op::Acosh => |x, _| inverse_hyperbolic(x, -1),
        Op::Atanh => |x, _| {
            near_zero(
                x,
                [1.0 / 3.0, 1.0 / 5.0, 1.0 / 7.0],
                log2((x + 1) / (x.like(1) - x)) * (LN_2 / 2.0),
            )
        },
        _ => return None,
    };
    let [x, y] = [args[0], args[args.len() - 1]].map(|arg| arg.convert(Scalar::F32));
    Some(function(x, y).convert(args[0].scalar()))
}

/// `pow(x, y)`. GLSL leaves a negative `x` undefined, but GPUs turn a constant whole exponent into a product,
/// and shaders rely on that. `constant` is the value of `y`, if that is known.
pub fn power<'a, E: Emit>(x: Term<'a, E>, y: Term<'a, E>, constant: Option<f64>) -> Term<'a, E> {
    match constant {
        Some(exponent) if exponent.fract() == 0.0 && exponent.abs() <= f64::from(u16::MAX) => {
            let base = if exponent < 0.0 { x.like(1) / x } else { x };
            whole_power(base, exponent.abs() as u32)
        }
        _ => {
            let [base, y] = [x, y].map(|arg| arg.convert(Scalar::F32));
            let power = y.equals(0).select(base.like(1), exp2(y * log2(base)));
            power.convert(x.scalar())
        }
    }
}

/// By repeated squaring.
fn whole_power<E: Emit>(x: Term<'_, E>, exponent: u32) -> Term<'_, E> {
    match exponent {
        0 => x.like(1),
        1 => x,
        _ if exponent.is_multiple_of(2) => whole_power(x * x, exponent / 2),
        _ => whole_power(x * x, exponent / 2) * x,
    }
}

fn polynomial<'a, E: Emit>(x: Term<'a, E>, coefficients: &[f64]) -> Term<'a, E> {
    let (&highest, rest) = coefficients.split_last().expect("a polynomial has terms");
    rest.iter()
        .rfold(x.like(highest), |sum, &coefficient| sum.fma(x, coefficient))
}

/// `x + x³ * (c₀ + c₁x² + ...)`
fn odd_polynomial<'a, E: Emit>(x: Term<'a, E>, coefficients: &[f64]) -> Term<'a, E> {
    (x * (x * x)).fma(polynomial(x * x, coefficients), x)
}

/// A function's series where its closed form would cancel, and that form elsewhere.
fn near_zero<'a, E: Emit>(x: Term<'a, E>, series: [f64; 3], far: Term<'a, E>) -> Term<'a, E> {
    x.abs().lt(0.2).select(odd_polynomial(x, &series), far)
}

/// `sin(x + phase * π)`
fn sine<E: Emit>(x: Term<'_, E>, phase: f64) -> Term<'_, E> {
    let rounded = if phase == 0.0 {
        x.fma(FRAC_1_PI, ROUNDER)
    } else {
        x.fma(FRAC_1_PI, phase) + ROUNDER
    };
    let turns = if phase == 0.0 {
        rounded - ROUNDER
    } else {
        rounded - ROUNDER - phase
    };
    let high = f64::from(PI as f32);
    // The clamp keeps the result within [-1, 1] where `x` is too large for the reduction.
    let reduced = turns.fma(high - PI, turns.fma(-high, x)).clamp(-1.58, 1.58);
    (odd_polynomial(reduced, &SINE).as_unsigned() ^ rounded.as_unsigned() << 31)
        .bitcast(Scalar::F32)
}

fn exp2<E: Emit>(x: Term<'_, E>) -> Term<'_, E> {
    // At the low end the scale's exponent field is that of zero. From 128 on, the polynomial overflows.
    let x = x.ge(128).select(x.like(129), x.max(-127));
    let rounded = x.min(127) + (ROUNDER + 127.0);
    let fraction = x - (rounded - (ROUNDER + 127.0));
    polynomial(fraction, &EXP2).fma(fraction, 1)
        * (rounded.as_unsigned() << 23).bitcast(Scalar::F32)
}

fn half_exp<E: Emit>(x: Term<'_, E>) -> Term<'_, E> {
    exp2(x.fma(LOG2_E, -1))
}

/// Subnormal arguments count as zero.
fn log2<E: Emit>(x: Term<'_, E>) -> Term<'_, E> {
    let exponent = (x.as_signed() - i64::from(0.5f32.sqrt().to_bits())) >> 23;
    let fraction = (x.as_signed() - (exponent << 23)).bitcast(Scalar::F32) - 1;
    let result = polynomial(fraction, &LOG2).fma(fraction, exponent.convert(Scalar::F32));
    let small = x.lt(0).select(x.like(f64::NAN), f64::NEG_INFINITY);
    x.lt(f64::from(f32::MIN_POSITIVE))
        .select(small, x.lt(f64::INFINITY).select(result, x))
}

/// `sqrt(1 - x²)`
fn other_leg<E: Emit>(x: Term<'_, E>) -> Term<'_, E> {
    ((x.like(1) - x) * (x + 1)).sqrt()
}

/// `atan2(y, x)`
fn angle<'a, E: Emit>(y: Term<'a, E>, x: Term<'a, E>) -> Term<'a, E> {
    let steep = x.abs().lt(y.abs());
    let small = steep.select(x.abs(), y.abs());
    let large = steep.select(y.abs(), x.abs());
    let octant = odd_polynomial(large.equals(0).select(small, small / large), &ARCTANGENT);
    let quadrant = steep.select(x.like(FRAC_PI_2) - octant, octant);
    x.as_signed()
        .lt(0)
        .select(x.like(PI) - quadrant, quadrant)
        .copy_sign(y)
}

/// `log(x + sqrt(x² + addend))`, without overflow in the square.
fn inverse_hyperbolic<E: Emit>(x: Term<'_, E>, addend: i64) -> Term<'_, E> {
    let huge = x.gt(1e9);
    (log2(huge.select(x, x + x.fma(x, addend).sqrt())) + huge.convert(Scalar::F32)) * LN_2
}
