//! The sanitizer and `debugPrintfEXT`.

use crate::*;

const HEADER: &str = "#extension GL_EXT_debug_printf : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_buffer_reference : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 16) in;
layout(binding = 2) buffer Many { uint item; } many[2];
layout(buffer_reference) buffer Ref { uint word; };
shared uint tile[16];
shared uint grid[4][4];
shared uint8_t bytes[16];
shared uint total;
uint counter;
void perhaps(out uint chosen) { if (gl_LocalInvocationIndex > 3u) chosen = 1u; }
void twice(inout uvec2 pair) { pair.x *= 2u; }
";

/// Runs two workgroups. In `body`, `i` is the local index and `g` the global one.
fn log_of(body: &str, options: &Options) -> Log {
    let source = format!(
        "{PRELUDE}{HEADER}void main() {{ uint i = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;\n{body} }}"
    );
    let device = Device::default();
    let buffers =
        [0, 1, 2, 2].map(|binding| (binding, Descriptor::Buffer(device.adopt(vec![0; 128]))));
    let sets = sets_of(&device, buffers);
    dispatch(
        &device,
        &sets,
        &compile(&to_ir(&source), &sets.options(options)),
        2,
    )
    .unwrap()
}

fn findings(body: &str) -> Vec<String> {
    let log = log_of(
        body,
        &Options {
            sanitize: true,
            ..Options::default()
        },
    );
    assert!(
        log.findings.iter().all(|finding| !finding.span.is_none()),
        "{body}"
    );
    log.findings
        .into_iter()
        .map(|finding| finding.message)
        .collect()
}

#[test]
fn each_fault_is_reported_once() {
    for (body, message) in [
        (
            "result[g + 1u] = 1u;",
            "write to `result` is out of bounds: 4 bytes at offset 128 of a buffer of 128",
        ),
        (
            "result[g] = given[int(g) - 1];",
            "read of `given` is out of bounds",
        ),
        (
            "atomicAdd(result[given[0] + 32u], 1u);",
            "atomic on `result` is out of bounds",
        ),
        (
            "if (i == 4u) grid[0][i] = 1u;",
            "index 4 is out of bounds for `grid`, whose length is 4",
        ),
        (
            "uint own[3] = uint[](i, g, i); result[g] = own[i];",
            "index 3 is out of bounds for `own`",
        ),
        (
            "uvec2 pair = uvec2(i, g); result[g] = pair[i];",
            "index 2 is out of bounds for `pair`",
        ),
        (
            "result[g] = many[given[0] + 2u].item;",
            "index 2 is out of bounds for `many`",
        ),
        (
            "result[g] = Ref(uint64_t(given[0])).word;",
            "no buffer is bound there",
        ),
        (
            "tile[i] = i; result[g] = tile[15u - i];",
            "data race on `tile`: this read by invocation (0, 0, 0)",
        ),
        (
            "tile[i] = i; barrier(); result[g] = tile[15u - i]; tile[i] = 0u;",
            "data race on `tile`: this write",
        ),
        (
            "tile[i] = i; subgroupBarrier(); result[g] = tile[15u - i];",
            "data race on `tile`",
        ),
        (
            "tile[i] = i; memoryBarrierShared(); result[g] = tile[i ^ 1u];",
            "data race on `tile`",
        ),
        (
            "result[i] = g;",
            "data race on `result`: this write by invocation (0, 0, 0) of workgroup (1, 0, 0)",
        ),
        (
            "if (i == 0u) total = 0u; atomicAdd(total, 1u);",
            "data race on `total`: this atomic",
        ),
        (
            "atomicAdd(given[0], 1u); result[g] = given[0];",
            "data race on `given`",
        ),
        (
            "result[g] = 1u; barrier(); if (atomicAdd(given[0], 1u) == 31u) given[1] = result[0];",
            "data race on `result`",
        ),
        (
            "if (i < 8u) tile[i] = i; barrier(); result[g] = tile[i];",
            "`tile` is read while it is uninitialized, in invocation (8",
        ),
        (
            "if (g < 16u) tile[i] = i; result[g] = tile[i];",
            "of workgroup (1, 0, 0)",
        ),
        (
            "atomicAdd(total, 1u);",
            "`total` is read while it is uninitialized",
        ),
        (
            "uint sum; for (uint k = 0u; k < i; k++) sum += k; if (i > 0u) result[g] = sum;",
            "`sum` is read",
        ),
        (
            "uint x; if (i > 0u) x = 1u; if (x == 1u) result[g] = 1u;",
            "`x` is read",
        ),
        (
            "uint big[300]; big[i] = 1u; result[g] = big[i + 1u];",
            "`big` is read",
        ),
        (
            "uvec2 pair; pair.x = i; twice(pair); result[g] = pair.y;",
            "`pair` is read",
        ),
        (
            "for (uint k = 0u; k < 2u; k++) { uint t; if (k == 0u) t = 1u; result[g] += t; }",
            "`t` is read",
        ),
        (
            "uint y = 2u; perhaps(y); result[g] = y;",
            "`chosen` is read",
        ),
        (
            "uint x; tile[i] = x; barrier(); result[g] = tile[0];",
            "`x` is read",
        ),
        (
            "uint w; for (int k = 0; k < 3; k++) w = bitfieldInsert(w, i, 8 * k, 8); result[g] = w;",
            "`w` is read",
        ),
        ("result[g] = ++counter;", "`counter` is read"),
        (
            "if (i == 5u) return; barrier();",
            "only 15 of 16 invocations reach this barrier; invocation (5, 0, 0)",
        ),
        (
            "for (uint k = 0u; k <= i / 8u; k++) barrier();",
            "only 8 of 16",
        ),
        (
            "result[g] = many[i % 2u].item;",
            "index into `many` diverges without NonUniform",
        ),
    ] {
        let found = findings(body);
        assert!(
            found.len() == 1 && found[0].contains(message),
            "{body}\n{found:#?}"
        );
    }
}

#[test]
fn correct_shaders_get_no_report() {
    for body in [
        "tile[i] = i; barrier(); uint x = tile[15u - i]; barrier(); tile[i] = x; result[g] = tile[i];",
        "tile[i] = i; subgroupBarrier(); result[g] = tile[i ^ 7u];",
        "bytes[i] = uint8_t(i); barrier(); result[g] = bytes[15u - i];",
        "if (i == 0u) total = 0u; barrier(); atomicAdd(total, 1u); barrier(); atomicAdd(result[0], total);",
        "if (g < 31u && given[g + 1u] == 0u) result[g] = g > 0u ? given[g - 1u] : 0u;",
        "result[g] = given[0] + atomicLoad(given[0], gl_ScopeDevice, 0, 0);",
        "uvec2 pair; pair.x = i; twice(pair); uvec2 copy = pair; result[g] = copy.x;",
        "uint x; if (i > 3u) x = i; result[g] = i > 3u && x > 5u ? x : 0u;",
        "if (i < 8u) tile[i] = i; barrier(); uint x = tile[i]; result[g] = i < 8u ? x : 0u;",
        "result[g] = many[nonuniformEXT(i % 2u)].item + many[gl_WorkGroupID.x].item;",
        "if (gl_WorkGroupID.x == 0u) return; barrier();",
        "uint t; for (uint k = 0u; k < 2u; k++) { if (k == 0u) t = 1u; result[g] += t; }",
        "uint row[4]; row[0] = i; if (i < 4u) grid[i] = row; barrier(); result[g] = grid[i / 4u][0];",
        "result[g] = g; memoryBarrierBuffer(); if (atomicAdd(given[0], 1u) == 31u) given[1] = result[0] + result[17];",
        "result[g] = g; memoryBarrierBuffer(); barrier(); if (i == 0u) total = atomicAdd(given[0], 1u); barrier(); \
         if (total == 1u) given[i + 1u] = result[i];",
        "for (bool done = false; !done;) if (atomicCompSwap(given[0], 0u, 1u) == 0u) { \
         result[0]++; memoryBarrier(); atomicExchange(given[0], 0u); done = true; }",
        r#"debugPrintfEXT("%u", i);"#,
        "uint w; for (int k = 0; k < 4; k++) w = bitfieldInsert(w, i, 8 * k, 8); result[g] = w;",
        "uint w; w = w & 0xffff0000u | i; result[g] = w & 0xffffu;",
        "uint w; w = w << 16 | i; w = w << 16 | g; result[g] = w;",
        "u8vec4 parts; parts.x = uint8_t(i); result[g] = pack32(parts) & 255u;",
    ] {
        assert_eq!(findings(body), [""; 0], "{body}");
    }
}

#[test]
fn lines_are_formatted_and_sorted_by_invocation() {
    let body = r#"if (g % 16u == 3u) debugPrintfEXT("g=%u %d%% %5.2f [%v2x] %lu %e\n", g, -int(i), 0.5 * i, uvec2(255, g), 1ul << 40, 0.25lf);
                  if (g < 4u && i > 1u) debugPrintfEXT("%1.1v3f %d %i", vec3(i), i == 2u);"#;
    let expected = "2.0, 2.0, 2.0 1 %i\n\
                    g=3 -3%  1.50 [ff, 3] 1099511627776 2.500000e-01\n\
                    3.0, 3.0, 3.0 0 %i\n\
                    g=19 -3%  1.50 [ff, 13] 1099511627776 2.500000e-01\n";
    for backend in Backend::available() {
        assert_eq!(log_of(body, &on(backend)).printed, expected, "{backend:?}");
    }
}

#[test]
fn a_format_that_does_not_fit_its_arguments_gets_a_warning() {
    for (call, message) in [
        (r#""%u %u", i"#, "`%u` has no argument"),
        (r#""%f", i"#, "`%f` is for a float"),
        (r#""%v2u", i"#, "`%v2u` is for 2 components"),
        (r#""%s", i"#, "`%s` is not a specifier"),
        (r#""%u", i, g"#, "no specifier for argument 2"),
    ] {
        let log = log_of(&format!("debugPrintfEXT({call});"), &Options::default());
        assert_eq!(log.findings.len(), 1, "{call}");
        assert!(
            log.findings[0].message.contains(message),
            "{:?}",
            log.findings
        );
    }
}
