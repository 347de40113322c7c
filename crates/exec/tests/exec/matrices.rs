//! Cooperative matrices, dot products of bytes, and `bfloat16_t`.

use crate::random::Random;
use crate::*;

const EXTENSIONS: &str = "#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_integer_dot_product : require
";

fn module_of(text: &str) -> Module {
    to_ir(&format!("{PRELUDE}{EXTENSIONS}{text}"))
}

/// Each of two subgroups computes `2 * (A * B + 3) + 1` from its own numbers. A is stored by rows and B by columns.
fn check_product(factor: &str, sum: &str, [m, n, k]: [usize; 3], options: &Options) {
    let size = options.subgroup_size;
    let module = module_of(&format!(
        "layout(local_size_x = {size} * 2) in;
        layout(constant_id = 0) const int M = 64;
        const int N = {n}, K = {k}, EACH = M * K + K * N;
        shared {factor} factors[2 * EACH];
        #define MATRIX(type, rows, columns, use) coopmat<type, gl_ScopeSubgroup, rows, columns, gl_MatrixUse##use>
        void main() {{
            for (uint at = gl_LocalInvocationIndex; at < 2 * EACH; at += {size} * 2)
                factors[at] = {factor}(float(int(given[at])));
            barrier();
            MATRIX({factor}, M, K, A) a;
            MATRIX({factor}, K, N, B) b;
            coopMatLoad(a, factors, gl_SubgroupID * EACH, K, gl_CooperativeMatrixLayoutRowMajor);
            coopMatLoad(b, factors, gl_SubgroupID * EACH + M * K, K, gl_CooperativeMatrixLayoutColumnMajor);
            MATRIX({sum}, M, N, Accumulator) c = coopMatMulAdd(a, b, MATRIX({sum}, M, N, Accumulator)(3));
            c = c * {sum}(2);
            for (int at = 0; at < c.length(); at++) c[at] += {sum}(1);
            coopMatStore(MATRIX(int, M, N, Accumulator)(c), result, gl_SubgroupID * M * N, N,
                gl_CooperativeMatrixLayoutRowMajor);
        }}"
    ));
    let each = m * k + k * n;
    let mut random = Random(3);
    let numbers: Vec<i32> = (0..2 * each).map(|_| random.below(9) as i32 - 4).collect();
    let mut expected = Vec::new();
    for own in numbers.chunks(each) {
        let (a, b) = own.split_at(m * k);
        for row in a.chunks(k) {
            for column in b.chunks(k) {
                let dot: i32 = row.iter().zip(column).map(|(x, y)| x * y).sum();
                expected.push((2 * (dot + 3) + 1) as u32);
            }
        }
    }
    let options = Options {
        specialization: vec![(0, m as u64)],
        ..options.clone()
    };
    let found = run(
        &module,
        &options,
        1,
        bytemuck::cast_slice(&numbers),
        2 * m * n,
    );
    assert!(
        found == expected,
        "{factor} into {sum}, {m}x{n}x{k}, {options:?}"
    );
}

#[test]
fn products_are_right_for_every_type() {
    let types = [
        ("float16_t", "float"),
        ("float16_t", "float16_t"),
        ("bfloat16_t", "float"),
        ("float", "float"),
        ("double", "double"),
        ("int8_t", "int"),
    ];
    for backend in Backend::available() {
        for (factor, sum) in types {
            check_product(factor, sum, [8, 16, 16], &on(backend));
        }
    }
}

#[test]
fn products_are_right_for_every_subgroup_size() {
    for backend in Backend::available() {
        for subgroup_size in [4, 16, 64] {
            let options = Options {
                subgroup_size,
                ..on(backend)
            };
            check_product("float16_t", "float", [8, 8, 8], &options);
            check_product("float16_t", "float", [16, 8, 32], &options);
        }
    }
}

#[test]
fn the_sanitizer_finds_nothing_in_a_product() {
    let module = module_of(
        "layout(local_size_x = 16) in;
        void main() {
            coopmat<uint, gl_ScopeSubgroup, 8, 8, gl_MatrixUseA> a;
            coopmat<uint, gl_ScopeSubgroup, 8, 8, gl_MatrixUseB> b;
            coopmat<uint, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> c;
            coopMatLoad(a, given, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
            coopMatLoad(b, given, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
            for (int at = 0; at < c.length(); at++) c[at] = 1;
            c = coopMatMulAdd(a, b, coopMatMulAdd(a, b, c));
            coopMatStore(c, result, 64 * gl_SubgroupID, 8, gl_CooperativeMatrixLayoutRowMajor);
        }",
    );
    let device = Device::default();
    let buffers = [64, 128].map(|words| device.adopt([2, 0, 0, 0].repeat(words)));
    let sets = sets_of(&device, (0..).zip(buffers.clone().map(Descriptor::Buffer)));
    let options = sets.options(&Options {
        sanitize: true,
        ..Options::default()
    });
    let log = dispatch(&device, &sets, &compile(&module, &options), 1).unwrap();
    assert!(log.findings.is_empty(), "{:?}", log.findings);
    assert_eq!(words_of(&buffers[1]), [65; 128]);
}

/// The value of an expression of `a` and `b` for each pair.
fn evaluate(expression: &str, pairs: &[[u32; 2]], backend: Backend) -> Vec<u32> {
    let module = module_of(&format!(
        "layout(local_size_x = {}) in;
        void main() {{
            uint i = gl_LocalInvocationIndex, a = given[2 * i], b = given[2 * i + 1];
            result[i] = uint({expression});
        }}",
        pairs.len()
    ));
    run(&module, &on(backend), 1, pairs.as_flattened(), pairs.len())
}

#[test]
fn dot_products_of_bytes() {
    let pairs = [[0x8080_8080; 2], [0xff01_7f80, 0x02ff_7f7f]];
    for backend in Backend::available() {
        for (expression, expected) in [
            ("dotPacked4x8EXT(int(a), int(b))", [65536, -130]),
            ("dotEXT(unpack8(a), unpack8(b))", [65536, 33150]),
            ("dotPacked4x8EXT(int(a), b)", [-65536, 126]),
            (
                "dotPacked4x8AccSatEXT(int(a), int(b), 0x7fffff00)",
                [i32::MAX, 0x7fff_ff00 - 130],
            ),
        ] {
            let expected = expected.map(|each| each as u32);
            assert_eq!(
                evaluate(expression, &pairs, backend),
                expected,
                "{expression}"
            );
        }
    }
}

#[test]
fn bfloats_round_to_even_and_keep_nans() {
    let floats = [
        0x3f80_8000,
        0x3f81_8000,
        0x3f80_8001,
        0x7f7f_ffff,
        0x7f80_0001,
    ];
    let pairs = floats.map(|bits| [bits, 0x3c00]);
    for backend in Backend::available() {
        let rounded = evaluate(
            "bfloat16BitsToUintEXT(bfloat16_t(uintBitsToFloat(a)))",
            &pairs,
            backend,
        );
        assert_eq!(rounded, [0x3f80, 0x3f82, 0x3f81, 0x7f80, 0x7fc0]);
        let one = "bfloat16BitsToUintEXT(bfloat16_t(uint16BitsToFloat16(uint16_t(b))))";
        assert_eq!(evaluate(one, &pairs, backend), [0x3f80; 5]);
    }
}
