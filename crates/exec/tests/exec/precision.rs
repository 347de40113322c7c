//! Sweeps each math function against `f64`, holds it to Vulkan's bound, and checks that the manual states
//! its worst error.

use std::f64::consts::PI;

use crate::random::Random;
use crate::*;

const POINTS: usize = 1 << 18;

#[derive(Clone, Copy)]
enum Bound {
    /// In units in the last place, as a function of `x`.
    Ulp(&'static str, fn(f64) -> f64),
    /// A power of two.
    Absolute(i32),
    /// Vulkan gives a formula, whose own error is the bound.
    Inherited,
}

use Bound::*;

/// An expression, the ranges of `x` and `y`, and the exact value.
type Sweep = (
    &'static str,
    &'static [[f64; 2]],
    fn(f64, f64) -> f64,
    Bound,
);

const ROUNDED: Bound = Ulp("0.5 ULP", |_| 0.5);
const EXPONENTIAL: Bound = Ulp("3 + 2\\|x\\| ULP", |x| 3.0 + 2.0 * x.abs());
const LOGARITHM: Bound = Ulp("3 ULP", |_| 3.0);
const ARCTANGENT: Bound = Ulp("4096 ULP", |_| 4096.0);
const POSITIVE: [f64; 2] = [2e-38, 3e38];
const MODERATE: [f64; 2] = [-1e9, 1e9];

#[rustfmt::skip]
const SWEEPS: &[Sweep] = &[
    ("x * y", &[MODERATE, MODERATE], |x, y| x * y, ROUNDED),
    ("x / y", &[MODERATE, MODERATE], |x, y| x / y, Ulp("2.5 ULP", |_| 2.5)),
    ("sqrt(x)", &[POSITIVE], |x, _| x.sqrt(), Inherited),
    ("inversesqrt(x)", &[POSITIVE], |x, _| x.sqrt().recip(), Ulp("2 ULP", |_| 2.0)),
    ("sin(x)", &[[-PI, PI]], |x, _| x.sin(), Absolute(-11)),
    ("cos(x)", &[[-PI, PI]], |x, _| x.cos(), Absolute(-11)),
    ("sin(x)", &[[-1e5, 1e5]], |x, _| x.sin(), Absolute(-11)),
    ("cos(x)", &[[-1e5, 1e5]], |x, _| x.cos(), Absolute(-11)),
    ("tan(x)", &[[-1.5, 1.5]], |x, _| x.tan(), Inherited),
    ("asin(x)", &[[-1.0, 1.0]], |x, _| x.asin(), Inherited),
    ("acos(x)", &[[-1.0, 1.0]], |x, _| x.acos(), Inherited),
    ("atan(x)", &[MODERATE], |x, _| x.atan(), ARCTANGENT),
    ("atan(y, x)", &[MODERATE, MODERATE], |x, y| y.atan2(x), ARCTANGENT),
    ("exp2(x)", &[[-126.0, 127.5]], |x, _| x.exp2(), EXPONENTIAL),
    ("exp2(x)", &[[127.5, 127.99]], |x, _| x.exp2(), EXPONENTIAL),
    ("exp(x)", &[[-10.0, 10.0]], |x, _| x.exp(), EXPONENTIAL),
    ("exp(x)", &[[-87.0, 88.7]], |x, _| x.exp(), EXPONENTIAL),
    ("log2(x)", &[POSITIVE], |x, _| x.log2(), LOGARITHM),
    ("log2(x)", &[[0.5, 2.0]], |x, _| x.log2(), Absolute(-21)),
    ("log(x)", &[POSITIVE], |x, _| x.ln(), LOGARITHM),
    ("log(x)", &[[0.5, 2.0]], |x, _| x.ln(), Absolute(-21)),
    ("pow(x, y)", &[[0.01, 100.0], [-4.0, 4.0]], f64::powf, Inherited),
    ("sinh(x)", &[[-10.0, 10.0]], |x, _| x.sinh(), Inherited),
    ("cosh(x)", &[[-10.0, 10.0]], |x, _| x.cosh(), Inherited),
    ("tanh(x)", &[[-100.0, 100.0]], |x, _| x.tanh(), Inherited),
    ("asinh(x)", &[MODERATE], |x, _| x.asinh(), Inherited),
    ("acosh(x)", &[[1.01, 3e38]], |x, _| x.acosh(), Inherited),
    ("atanh(x)", &[[-0.9999, 0.9999]], |x, _| x.atanh(), Inherited),
    ("radians(x)", &[MODERATE], |x, _| x.to_radians(), Inherited),
    ("degrees(x)", &[MODERATE], |x, _| x.to_degrees(), Inherited),
    ("fract(x)", &[MODERATE], |x, _| x - x.floor(), ROUNDED),
    ("mix(x, y, 0.25)", &[[1.0, 1e9], [1.0, 1e9]], |x, y| 0.75 * x + 0.25 * y, Inherited),
    ("smoothstep(0.0, 3.0, x)", &[[0.001, 3.0]], |x, _| x * x * (9.0 - 2.0 * x) / 27.0, Inherited),
    ("length(vec2(x, y))", &[MODERATE, MODERATE], f64::hypot, Inherited),
    ("normalize(vec2(x, y)).x", &[MODERATE, MODERATE], |x, y| x / x.hypot(y), Inherited),
];

/// Half of the points are spread evenly, and half evenly in their exponent.
fn point(random: &mut Random, [low, high]: [f64; 2]) -> f32 {
    let fraction = random.next() as f64 / u64::MAX as f64;
    let least = if low > 0.0 { low } else { 1e-9 };
    let value = least * (high / least).powf(fraction);
    let sign = if low < 0.0 {
        random.pick(&[-1.0, 1.0])
    } else {
        1.0
    };
    (if random.below(2) == 0 {
        low + (high - low) * fraction
    } else {
        sign * value
    })
    .clamp(low, high) as f32
}

fn row(&(expression, ranges, exact, bound): &Sweep) -> String {
    let module = to_ir(&format!(
        "{PRELUDE}layout(local_size_x = 256) in;\nvoid main() {{ uint i = gl_GlobalInvocationID.x;\n\
         float x = uintBitsToFloat(given[2u * i]), y = uintBitsToFloat(given[2u * i + 1u]); result[i] = floatBitsToUint({expression}); }}"
    ));
    let mut random = Random(1);
    let input: Vec<u32> = (0..2 * POINTS)
        .map(|at| point(&mut random, ranges[at % ranges.len()]).to_bits())
        .collect();
    let mut worst = 0f64;
    for (pair, found) in input.chunks(2).zip(run(
        &module,
        &Options::default(),
        POINTS as u32 / 256,
        &input,
        POINTS,
    )) {
        let [x, y, found] = [pair[0], pair[1], found].map(|bits| f64::from(f32::from_bits(bits)));
        let wanted = exact(x, y);
        let distance = (found - exact(x, y)).abs();
        let ulp = wanted.abs().log2().floor().max(-126.0).exp2() * f64::from(f32::EPSILON);
        let (error, allowed) = match bound {
            Ulp(_, allowed) => (distance / ulp, allowed(x)),
            Absolute(exponent) => (distance, 2f64.powi(exponent)),
            Inherited => (distance / ulp, f64::MAX),
        };
        assert!(
            error <= allowed,
            "{expression} at {x}, {y} is {found}, not {wanted}"
        );
        worst = worst.max(error);
    }
    let spell = |end: f64| {
        if (0.001..1e4).contains(&end.abs()) {
            format!("{}", (end * 1e4).round() / 1e4)
        } else {
            format!("{end:e}")
        }
    };
    let mut ranges: Vec<String> = ranges
        .iter()
        .map(|&[low, high]| format!("{} to {}", spell(low), spell(high)))
        .collect();
    ranges.dedup();
    let (worst, bound) = match bound {
        Absolute(exponent) => (
            format!("{worst:.1e} absolute"),
            format!("2^{exponent} absolute"),
        ),
        Ulp(text, _) => (format!("{worst:.1} ULP"), text.into()),
        Inherited => (format!("{worst:.1} ULP"), "inherited".into()),
    };
    format!(
        "| `{expression}` | {} | {worst} | {bound} |\n",
        ranges.join("; ")
    )
}

#[test]
fn the_manual_states_the_worst_error_of_each_function() {
    let table: String = SWEEPS.iter().map(row).collect();
    assert!(
        include_str!("../../../../docs/execution.md").contains(&table),
        "docs/execution.md should hold:\n{table}"
    );
}
