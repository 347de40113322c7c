//! Each scalar op at run time, against the constant folder and against `f64`.

use glisten_exec::Options;

use crate::generator::Random;
use crate::*;

const EDGES: [u64; 12] =
    [0, 1, 2, 7, 0x80, 0xff, 0x8000, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff, 1 << 63, u64::MAX];

/// Evaluates `expression` over pairs of `ty`, once from constants and once from memory.
fn check(ty: &str, convert: &str, expression: &str) {
    let mut random = Random(1);
    let mut bits = || {
        if random.below(2) == 0 {
            random.pick(&EDGES)
        } else {
            random.next() >> random.pick(&[0, 32, 44, 58])
        }
    };
    let pairs: Vec<[u64; 2]> = (0..64).map(|_| [bits(), bits()]).collect();
    let body = format!("#define F(a, b) uint64_t({expression})\n#define V(x) {ty}({convert})\n");
    let folded: Vec<String> = pairs.iter().map(|[a, b]| format!("F(V({a}ul), V({b}ul))")).collect();
    let source = format!(
        "{PRELUDE}{body}layout(local_size_x = 64) in;\nconst uint64_t FOLDED[] = {{ {} }};\n\
         uint64_t word(uint at) {{ return packUint2x32(uvec2(given[2u * at], given[2u * at + 1u])); }}\n\
         void main() {{ uint i = gl_LocalInvocationIndex; result[i] = uint(F(V(word(2u * i)), V(word(2u * i + 1u))) != FOLDED[i]);\n\
         result[64] = uint(F(V(word(0u)), V(word(1u))) != FOLDED[0]); }}",
        folded.join(", ")
    );
    let input: Vec<u32> =
        pairs.iter().flatten().flat_map(|&bits| [bits as u32, (bits >> 32) as u32]).collect();
    for backend in BACKENDS {
        let wrong =
            run(&to_ir(&source), &on(backend), 1, &input, 65).iter().position(|&differs| differs != 0);
        assert_eq!(wrong.map(|index| pairs[index % 64]), None, "{expression} of {ty} on {backend:?}");
    }
}

#[test]
fn integer_ops_match_the_folder() {
    let expressions = [
        "a + b",
        "a - b",
        "a * b",
        "a / b",
        "a % b",
        "-a ^ ~b",
        "a << b",
        "a >> b",
        "min(a, b)",
        "max(a, b)",
        "a < b",
        "a >= b",
        "a == b",
        "a / V(7)",
        "a % V(10)",
        "a / V(-3)",
        "a / V(-1)",
        "floatBitsToUint(float(a))",
        "doubleBitsToUint64(double(a))",
        "int8_t(a)",
    ];
    for ty in ["int", "uint", "int8_t", "uint8_t", "int16_t", "uint16_t", "int64_t", "uint64_t"] {
        expressions.iter().for_each(|expression| check(ty, "x", expression));
    }
    for ty in ["int", "uint"] {
        for expression in [
            "bitCount(a)",
            "findLSB(a)",
            "findMSB(a)",
            "bitfieldReverse(a)",
            "bitfieldExtract(a, int(b) & 15, 9)",
        ] {
            check(ty, "x", expression);
        }
    }
}

#[test]
fn float_ops_match_the_folder() {
    let floats = [
        "a + b",
        "a - b",
        "a * b",
        "a / (abs(b) + V(4))",
        "fma(a, V(2), b)",
        "min(a, b)",
        "max(a, -b)",
        "floor(a)",
        "ceil(a)",
        "trunc(a)",
        "roundEven(a)",
        "sqrt(abs(a))",
        "sign(a)",
    ];
    for (ty, convert) in [
        ("float", "double(int64_t(x)) * 0.25lf"),
        ("double", "double(int64_t(x)) * 0.25lf"),
        ("float16_t", "float(int8_t(x)) * 0.25"),
    ] {
        floats
            .iter()
            .for_each(|expression| check(ty, convert, &format!("doubleBitsToUint64(double({expression}))")));
        for expression in [
            "a < b",
            "a >= b",
            "a != b",
            "int(a)",
            "uint(a)",
            "int64_t(a)",
            "uint64_t(a)",
            "int16_t(a)",
            "uint8_t(a)",
        ] {
            check(ty, convert, expression);
        }
    }
}

/// A function of `x`, its range, its `f64` twin, and the error allowed relative to `max(|result|, floor)`.
type Sweep = (&'static str, [f64; 2], fn(f64) -> f64, f64, f64);

#[test]
fn math_functions_stay_within_their_documented_error() {
    let sweeps: [Sweep; 18] = [
        ("sin(x)", [-100.0, 100.0], f64::sin, 3e-7, 1.0),
        ("cos(x)", [-100.0, 100.0], f64::cos, 3e-7, 1.0),
        ("tan(x)", [-1.5, 1.5], f64::tan, 6e-7, 0.0),
        ("asin(x)", [-1.0, 1.0], f64::asin, 5e-7, 0.0),
        ("acos(x)", [-1.0, 1.0], f64::acos, 5e-7, 0.0),
        ("atan(x)", [-50.0, 50.0], f64::atan, 3e-7, 0.0),
        ("atan(0.5, x)", [-50.0, 50.0], |x| 0.5f64.atan2(x), 3e-7, 0.0),
        ("exp2(x)", [-125.0, 127.4], f64::exp2, 2e-7, 0.0),
        ("exp(x)", [-10.0, 10.0], f64::exp, 1e-6, 0.0),
        ("log2(x)", [0.01, 100.0], f64::log2, 3e-7, 0.0),
        ("log(x)", [0.01, 100.0], f64::ln, 4e-7, 0.0),
        ("pow(x, 2.4)", [0.01, 10.0], |x| x.powf(2.4f32.into()), 2e-6, 0.0),
        ("sinh(x)", [-10.0, 10.0], f64::sinh, 2e-6, 0.0),
        ("cosh(x)", [-10.0, 10.0], f64::cosh, 1e-6, 0.0),
        ("tanh(x)", [-20.0, 20.0], f64::tanh, 2e-6, 0.0),
        ("asinh(x)", [-20.0, 20.0], f64::asinh, 2e-6, 0.0),
        ("acosh(x)", [1.1, 100.0], f64::acosh, 1e-6, 0.0),
        ("atanh(x)", [-0.99, 0.99], f64::atanh, 2e-6, 0.0),
    ];
    const COUNT: usize = 1 << 16;
    for (expression, [low, high], exact, allowed, floor) in sweeps {
        let module = to_ir(&format!(
            "{PRELUDE}layout(local_size_x = 256) in;\nvoid main() {{ uint i = gl_GlobalInvocationID.x; float x = uintBitsToFloat(given[i]); result[i] = floatBitsToUint({expression}); }}"
        ));
        let input: Vec<u32> = (0..COUNT)
            .map(|at| ((low + (high - low) * at as f64 / (COUNT - 1) as f64) as f32).to_bits())
            .collect();
        let error = |(&x, y): (&u32, u32)| {
            let wanted = exact(f32::from_bits(x).into());
            (f64::from(f32::from_bits(y)) - wanted).abs() / wanted.abs().max(floor).max(1e-300)
        };
        let worst = input
            .iter()
            .zip(run(&module, &Options::default(), COUNT as u32 / 256, &input, COUNT))
            .map(error)
            .max_by(f64::total_cmp)
            .unwrap();
        assert!(worst <= allowed, "{expression}: {worst:e}");
    }
}
