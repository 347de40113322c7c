//! Shaders with known results, on both back ends.

use std::time::Duration;

use crate::*;

#[track_caller]
pub fn expect(size: u32, declarations: &str, body: &str, input: &[u32], expected: &[u32]) {
    let module = to_ir(&format!(
        "{PRELUDE}layout(local_size_x = {size}) in;\n{declarations}\nvoid main() {{ uint i = gl_LocalInvocationIndex;\n{body} }}"
    ));
    for backend in Backend::available() {
        assert_eq!(
            run(&module, &on(backend), 1, input, expected.len()),
            expected,
            "{backend:?}"
        );
    }
}

#[test]
fn reads_outside_a_buffer_give_zero_and_writes_are_dropped() {
    let input: Vec<u32> = (1..=10).collect();
    expect(
        16,
        "",
        "result[i] = given[i - 2u];",
        &input,
        &[0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 0],
    );
    // An offset of 2³² must not wrap to the start.
    expect(
        4,
        "",
        "result[i] = given[(given[0] << 30) + i] + given[given[i] << 30] + given[given[0] << 30] + 5u;",
        &input,
        &[5, 5, 5, 6],
    );
    expect(
        4,
        "",
        "result[(given[0] << 30) + i] = 1u; result[i] += atomicAdd(result[given[9]], 3u) + 2u;",
        &input,
        &[2, 2, 2, 2],
    );
    expect(
        2,
        "shared uint s[4];",
        "uint own[2] = uint[](i, 1u); s[i] = 6u; s[given[8]] = 7u; own[given[1]] = 8u; barrier(); result[i] = s[i] + s[given[3] + i] + own[given[i]];",
        &input,
        &[7, 6],
    );
}

#[test]
fn arrays_of_vectors_are_read_and_written_up_to_their_end() {
    let input: Vec<u32> = (0..76).collect();
    let pairs =
        "layout(binding = 0) buffer A { uvec2 a[]; }; layout(binding = 1) buffer B { uvec2 b[]; };";
    let swapped: Vec<u32> = (0..78).map(|at| if at < 76 { at ^ 1 } else { 0 }).collect();
    expect(48, pairs, "b[i] = a[i].yx;", &input, &swapped);
}

#[test]
fn barriers_order_shared_memory_across_batches() {
    let body = "s[i] = i; barrier(); for (uint n = 32u; n > 0u; n /= 2u) { if (i < n) s[i] += s[i + n]; sync(); } result[i] = s[0];";
    expect(
        64,
        "shared uint s[64]; void sync() { barrier(); }",
        body,
        &[0],
        &[2016; 64],
    );
}

#[test]
fn atomics_of_every_kind_combine_all_invocations() {
    let body = "atomicMax(result[0], i); atomicOr(result[1], 1u << i); atomicCompSwap(result[2], 0u, 9u); atomicXor(result[3], i); \
                if (i == 0u) s = 5; barrier(); atomicMin(s, -int(i)); barrier(); result[4] = uint(-s);";
    expect(20, "shared int s;", body, &[0], &[19, 0xf_ffff, 9, 0, 19]);
}

#[test]
fn the_votes_of_core_glsl_are_over_a_subgroup() {
    let body = "result[i] = uint(anyInvocation(i == 2u)) + 2u * uint(allInvocations(i > 2u));";
    expect(10, "", body, &[0], &[1, 1, 1, 1, 1, 1, 1, 1, 2, 2]);
}

#[test]
fn the_subgroup_size_is_the_one_asked_for() {
    let module = to_ir(&format!(
        "{PRELUDE}layout(local_size_x = 64) in;\nvoid main() {{ uint i = gl_LocalInvocationIndex; \
         result[i] = subgroupAdd(1u) * 10000u + subgroupShuffleXor(i, gl_SubgroupSize - 1u) * 100u + subgroupExclusiveAdd(1u); }}"
    ));
    for (backend, size) in
        Backend::available().flat_map(|backend| [4, 8, 16, 32, 64].map(|size| (backend, size)))
    {
        let expected: Vec<u32> = (0..64)
            .map(|i| size * 10000 + (i ^ (size - 1)) * 100 + i % size)
            .collect();
        assert_eq!(
            run(
                &module,
                &Options {
                    subgroup_size: size,
                    ..on(backend)
                },
                1,
                &[0],
                64
            ),
            expected
        );
    }
}

#[test]
fn calls_are_not_inlined_exponentially() {
    let links: String = (0..40)
        .map(|n| {
            format!(
                "uint f{}(uint x) {{ return x < 100u ? f{n}(x + 1u) : f{n}(x) + 1u; }}\n",
                n + 1
            )
        })
        .collect();
    expect(
        2,
        &format!("uint f0(uint x) {{ return x; }}\n{links}"),
        "result[i] = f40(given[0] + i);",
        &[5],
        &[45, 46],
    );
}

#[test]
fn nested_constant_loops_and_long_copies_stay_small() {
    let loops: String = (0..9)
        .map(|n| format!("for (uint k{n} = 0u; k{n} < 3u; k{n}++) "))
        .collect();
    let nested = format!("uint x = given[0]; {loops} x += given[k8]; result[0] = x;");
    let copy = "uint t[4096] = a; t[given[2]]++; b = t;";
    let arrays = "layout(binding = 0) buffer A { uint a[4096]; }; layout(binding = 1) buffer B { uint b[4096]; };";
    let input: Vec<u32> = (0..4096).collect();
    expect(1, "", &nested, &input, &[19683]);
    expect(
        1,
        arrays,
        copy,
        &input,
        &input
            .iter()
            .map(|&word| word + u32::from(word == 2))
            .collect::<Vec<_>>(),
    );
    for body in [&*nested, copy] {
        let kernel = Kernel::compile(
            to_ir(&format!("{PRELUDE}{arrays}void main() {{ {body} }}")),
            &Options::default(),
        )
        .unwrap();
        assert!(kernel.machine_code().unwrap().len() < 50_000);
    }
}

#[test]
fn a_missing_or_small_binding_is_named_before_anything_runs() {
    let source = "#version 450\nlayout(binding = 0) buffer A { vec4 a; };\nlayout(set = 1, binding = 2) uniform B { float b; };\n\
                  layout(push_constant) uniform P { float p; };\nvoid main() { a.x = b + p; }";
    let device = Device::default();
    let sets = sets_of(&device, [(0, Descriptor::Buffer(device.adopt(vec![0; 8])))]);
    let pipeline = compile(&to_ir(source), &sets.options(&Options::default()));
    let message = sets
        .check(pipeline.resources(), &[])
        .unwrap_err()
        .to_string();
    for part in [
        "binding 0.0 (`A`) has 8 bytes, but needs at least 16",
        "binding 1.2 (`B`) is missing",
        "(`P`) is missing",
    ] {
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn a_timeout_ends_an_endless_loop() {
    let module =
        to_ir("#version 450\nlayout(local_size_x = 64) in;\nvoid main() { for (;;) barrier(); }");
    let limit = Duration::from_millis(20);
    for backend in Backend::available() {
        let pipeline = compile(
            &module,
            &Options {
                timeout: Some(limit),
                ..on(backend)
            },
        );
        let device = Device::default();
        let ran = dispatch(&device, &sets_of(&device, []), &pipeline, 4);
        assert_eq!(ran.unwrap_err(), DispatchError::TimedOut(limit));
    }
}

/// So many ways into one block call for another register allocator.
#[test]
fn a_loop_with_hundreds_of_exits_leaves_by_the_right_one() {
    let exits: String = (0..600)
        .map(|at| format!("x += {at}u; if (given[0] == {at}u) break;\n"))
        .collect();
    let module = to_ir(&format!(
        "{PRELUDE}layout(local_size_x = 8) in;
        void main() {{ uint x = gl_LocalInvocationIndex; for (;;) {{ {exits} }} result[gl_LocalInvocationIndex] = x; }}"
    ));
    for (backend, exit) in Backend::available().flat_map(|it| [(it, 3), (it, 599)]) {
        let expected: Vec<u32> = (0..8).map(|lane| lane + exit * (exit + 1) / 2).collect();
        assert_eq!(
            run(&module, &on(backend), 1, &[exit], 8),
            expected,
            "{backend:?}"
        );
    }
}

#[test]
fn a_constant_whole_exponent_takes_a_negative_base() {
    let body = "float x = -float(given[0]);
        vec4 powers = pow(vec4(x), vec4(2, 3, 0, -1));
        for (int k = 0; k < 4; k++) result[k] = floatBitsToUint(powers[k]);
        result[4] = floatBitsToUint(float(pow(float16_t(x), 5.0hf)));";
    let expected = [4.0, -8.0, 1.0, -0.5, -32.0].map(f32::to_bits);
    expect(1, "", body, &[2], &expected);
}

#[test]
fn a_subgroups_minimum_and_maximum_pass_over_nans() {
    let body = "float x = i % 3u == 0u ? uintBitsToFloat(given[0]) : float(i);
        result[i] = uint(subgroupMin(x) + 10.0 * subgroupMax(x) + 100.0 * subgroupClusteredMax(double(x), 2u));";
    let expected = [171, 171, 271, 271, 571, 571, 771, 771];
    expect(8, "", body, &[f32::NAN.to_bits()], &expected);
}

#[test]
fn a_table_may_be_larger_than_any_value() {
    let rows: Vec<String> = (0..17_000).map(|row| format!("uvec4({row})")).collect();
    let table = format!("const uvec4 TABLE[] = uvec4[]({});", rows.join(","));
    let body = "result[i] = TABLE[given[i]].w;";
    expect(2, &table, body, &[16_999, 5], &[16_999, 5]);
}

#[test]
fn each_lane_takes_its_own_arm_of_a_long_switch() {
    let arms: String = (0..100)
        .map(|arm| {
            format!(
                "case {arm}u: x += given[{arm}]; {}",
                ["break;", ""][arm % 2]
            )
        })
        .collect();
    let body =
        format!("uint x = 0u; switch (i * 7u) {{ {arms} default: x += 1000u; }} result[i] = x;");
    let input: Vec<u32> = (0..100).collect();
    let value = |arm: u32| match arm {
        100.. => 1000,
        _ if arm % 2 == 1 => 2 * arm + 1,
        _ => arm,
    };
    let expected: Vec<u32> = (0..16).map(|lane| value(7 * lane)).collect();
    expect(16, "", &body, &input, &expected);
}

#[test]
fn values_survive_hundreds_of_branches_and_breaks() {
    let each = |line: fn(u32) -> String| (0..120).map(line).collect::<String>();
    let declarations = each(|n| format!("uint v{n} = given[{n}] + i;"));
    let steps = each(|n| format!("v{n} += k; if (++x == 50u * i) break;"));
    let sum = each(|n| format!("sum += v{n};"));
    let body = format!(
        "{declarations} uint x = 0u, sum = 0u; for (uint k = 1u; k < given[3]; k++) {{ {steps} }} {sum} result[i] = sum;"
    );
    let input: Vec<u32> = (0..120).collect();
    let value = |lane: u32| {
        let steps = if (1..=4).contains(&lane) {
            50 * lane
        } else {
            240
        };
        7140 + 120 * lane + steps + steps.saturating_sub(120)
    };
    let expected: Vec<u32> = (0..8).map(value).collect();
    expect(8, "", &body, &input, &expected);
}

#[test]
fn an_array_that_specialization_empties_is_an_error_where_it_is_used() {
    let compile = |body: &str, length: i32| {
        let source = format!(
            "{PRELUDE}layout(constant_id = 0) const int N = 4; shared uint tile[N]; void main() {{ uint own[N]; {body} }}"
        );
        let options = Options {
            specialization: vec![(0, u64::from(length as u32))],
            ..Options::default()
        };
        Kernel::compile(to_ir(&source), &options).err()
    };
    for (array, length) in [("tile", 0), ("own", 0), ("tile", -2)] {
        let body = format!("{array}[given[0]] = 1u; result[0] = {array}[given[1]];");
        let error = compile(&body, length).unwrap();
        assert!(error.message.ends_with(&format!("has the length {length}")));
        assert!(!error.span.is_none());
        assert!(compile(&format!("if (N > 0) {{ {body} }}"), length).is_none());
    }
}

#[test]
fn cached_machine_code_is_run_again_unless_it_is_damaged() {
    use std::sync::Arc;

    use glisten_exec::CodeCache;

    let with = |cache: &Arc<CodeCache>, factor: u32| {
        let source = format!("{PRELUDE}void main() {{ result[0] = given[0] * {factor}; }}");
        let options = Options {
            cache: Some(Arc::clone(cache)),
            ..Options::default()
        };
        assert_eq!(run(&to_ir(&source), &options, 1, &[7], 1), [7 * factor]);
        cache.to_bytes()
    };
    let entries = usize::from(Backend::available().any(|backend| backend == Backend::Avx2));
    let mut bytes = with(&Arc::default(), 3).concat();
    let cache = Arc::new(CodeCache::from_bytes(&bytes));
    assert_eq!(cache.to_bytes().len(), entries);
    assert_eq!(with(&cache, 3).len(), entries);
    assert_eq!(with(&cache, 5).len(), 2 * entries);
    for at in 0..bytes.len() {
        assert!(CodeCache::from_bytes(&bytes[..at]).to_bytes().is_empty());
        bytes[at] ^= 1;
        assert!(CodeCache::from_bytes(&bytes).to_bytes().is_empty());
        bytes[at] ^= 1;
    }
}
