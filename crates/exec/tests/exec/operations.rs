//! Each scalar op at run time, against the constant folder.

use crate::random::Random;
use crate::*;

const EDGES: [u64; 12] = [
    0,
    1,
    2,
    7,
    0x80,
    0xff,
    0x8000,
    0x7fff_ffff,
    0x8000_0000,
    0xffff_ffff,
    1 << 63,
    u64::MAX,
];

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
    let folded: Vec<String> = pairs
        .iter()
        .map(|[a, b]| format!("F(V({a}ul), V({b}ul))"))
        .collect();
    let source = format!(
        "{PRELUDE}{body}layout(local_size_x = 64) in;\nconst uint64_t FOLDED[] = {{ {} }};\n\
         uint64_t word(uint at) {{ return packUint2x32(uvec2(given[2u * at], given[2u * at + 1u])); }}\n\
         void main() {{ uint i = gl_LocalInvocationIndex; result[i] = uint(F(V(word(2u * i)), V(word(2u * i + 1u))) != FOLDED[i]);\n\
         result[64] = uint(F(V(word(0u)), V(word(1u))) != FOLDED[0]); }}",
        folded.join(", ")
    );
    let input: Vec<u32> = pairs
        .iter()
        .flatten()
        .flat_map(|&bits| [bits as u32, (bits >> 32) as u32])
        .collect();
    for backend in Backend::available() {
        let wrong = run(&to_ir(&source), &on(backend), 1, &input, 65)
            .iter()
            .position(|&differs| differs != 0);
        assert_eq!(
            wrong.map(|index| pairs[index % 64]),
            None,
            "{expression} of {ty} on {backend:?}"
        );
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
    for ty in [
        "int", "uint", "int8_t", "uint8_t", "int16_t", "uint16_t", "int64_t", "uint64_t",
    ] {
        for expression in &expressions {
            check(ty, "x", expression);
        }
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
        "a / max(abs(b), V(4))",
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
        for expression in &floats {
            // A constant `float` that is widened would keep more digits than the executor has.
            let bits = match ty {
                "float" => format!("floatBitsToUint({expression})"),
                _ => format!("doubleBitsToUint64(double({expression}))"),
            };
            check(ty, convert, &bits)
        }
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
