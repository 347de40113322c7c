//! Several units of one stage, and several stages.

mod common;

use common::Folder;

fn folder(names: [&str; 2], sources: [&str; 2]) -> Folder {
    let sources = sources.map(|source| format!("#version 450\n{source}\n"));
    Folder::with(&[(names[0], &sources[0]), (names[1], &sources[1])])
}

#[test]
fn units_share_globals_structs_and_functions() {
    let shared =
        "struct Pair { uint a, b; }; layout(binding = 0) buffer Data { uint sum; }; uint seen[];";
    let main = format!(
        "{shared} uint add(Pair p); void main() {{ seen[1] = 1u; sum = add(Pair(1u, 2u)); }}"
    );
    let library = format!("{shared} uint add(Pair p) {{ return p.a + p.b + sum + seen[4]; }}");
    let assembly =
        folder(["a.comp", "b.glsl"], [&main, &library]).ok("compile -S a.comp --link b.glsl -o -");
    for text in [
        "Binding 0",
        "\"Pair\"",
        "OpTypeArray %uint %uint_5",
        "OpFunctionCall",
    ] {
        assert_eq!(assembly.matches(text).count(), 1, "{text} in {assembly}");
    }
}

#[test]
fn units_share_specialization_constants_and_references() {
    let shared = "#extension GL_EXT_buffer_reference : require
        layout(constant_id = 1) const int N = 4;
        layout(buffer_reference) buffer List { float at[]; };
        layout(push_constant) uniform Push { List list; };
        struct Row { float at[N]; };";
    let main = format!(
        "{shared} float get(List l, Row r); void main() {{ Row r; list.at[0] = get(list, r); }}"
    );
    let library = format!("{shared} float get(List l, Row r) {{ return l.at[N] + r.at[0]; }}");
    let assembly =
        folder(["a.comp", "b.glsl"], [&main, &library]).ok("compile -S a.comp --link b.glsl -o -");
    for text in ["SpecId 1", "\"List\"", "\"Push\""] {
        assert_eq!(assembly.matches(text).count(), 1, "{text} in {assembly}");
    }
    let differs = library.replace("float at[];", "int at[];");
    folder(["a.comp", "b.glsl"], [&main, &differs]).fails(
        "compile a.comp --link b.glsl",
        1,
        "already defined",
    );
}

#[test]
fn units_must_agree() {
    for (first, second, message) in [
        (
            "uniform float x;",
            "uniform int x;",
            "`x` is declared elsewhere with the type `float`, not `int`",
        ),
        (
            "uniform B { int a; };",
            "uniform B { int b; };",
            "the member `a` in place of `b`",
        ),
        (
            "layout(binding = 1) uniform B { int a; };",
            "layout(binding = 2) uniform B { int a; };",
            "`binding = 1`, not 2",
        ),
        (
            "uniform B { int a; };",
            "uniform C { int a; };",
            "declares `a` outside this block",
        ),
        ("int x = 1;", "int x = 2;", "another initializer"),
        (
            "int x[2];",
            "int x[]; int f() { return x[2]; }",
            "a greater index",
        ),
        ("void f() {}", "void f() {}", "`f` already has a body"),
        ("int f();", "float f() { return 1.0; }", "another result"),
        (
            "void g(); void f() { g(); }",
            "void f(); void g() { f(); }",
            "GLSL has no recursion",
        ),
    ] {
        folder(
            ["a.frag", "b.frag"],
            [&format!("{first} void main() {{}}"), second],
        )
        .fails("glslang -l a.frag b.frag", 3, message);
    }
}

#[test]
fn stages_must_agree() {
    let stages = |vertex: &str, fragment: &str| {
        folder(
            ["a.vert", "a.frag"],
            [
                &format!("{vertex} void main() {{}}"),
                &format!("{fragment} out vec4 c; void main() {{ c.x = v.x; }}"),
            ],
        )
    };
    let line = "glslang -l --validate-io a.vert a.frag";
    stages("out vec2 v;", "in vec2 v;").ok(line);
    stages(
        "layout(location = 1) out vec2 w;",
        "layout(location = 1) in vec2 v;",
    )
    .ok(line);
    stages(
        "out vec2 v;",
        "in vec2 v; in float w; float uncalled() { return w; }",
    )
    .ok(line);
    stages("out vec3 v;", "in vec2 v;").fails(line, 3, "the type `vec3`, not `vec2`");
    stages("", "in vec2 v;").fails(line, 3, "the vertex stage has no output for `v`");
    stages("uniform ivec2 v;", "uniform vec2 v;").fails(line, 3, "the type `ivec2`, not `vec2`");
}

#[test]
fn link_time_optimization_drops_unread_varyings() {
    let declare = |way| {
        format!("layout(location = 1) {way} vec4 a; layout(location = 2) {way} B {{ vec4 b; }};")
    };
    let vertex = format!(
        "{} void main() {{ a = vec4(1); b = vec4(2); }}",
        declare("out")
    );
    let fragment = format!(
        "{} layout(location = 0) out vec4 c; void main() {{ c = a; }}",
        declare("in")
    );
    let assembly = folder(["a.vert", "a.frag"], [&vertex, &fragment])
        .ok("glslang -H --lto --spirv-val a.vert a.frag");
    assert_eq!(
        [1, 2].map(|at| assembly.matches(&format!("Location {at}")).count()),
        [2, 0]
    );
}

#[test]
fn a_compiled_library_is_linked_on_the_ir() {
    let shared = "struct Pair { uint a, b; }; layout(binding = 0) buffer Data { uint sum; };
        layout(constant_id = 3) const uint N = 4;";
    let main = format!("{shared} uint add(Pair p); void main() {{ sum = add(Pair(1u, N)); }}");
    let library = format!(
        "{shared} uint add(Pair p) {{ return p.a + p.b + sum + N; }} uint unused() {{ return 0u; }}"
    );
    let folder = folder(["a.comp", "b.comp"], [&main, &library]);
    folder.ok("glslang -V --no-link b.comp -o b.spv");
    let assembly = folder.ok("compile -S a.comp --link b.spv -o -");
    for text in ["Binding 0", "\"Pair\"", "SpecId 3", "OpFunctionCall"] {
        assert_eq!(assembly.matches(text).count(), 1, "{text} in {assembly}");
    }
    assert!(!assembly.contains("Linkage") && !assembly.contains("unused"));
    folder.fails(
        "compile a.comp --link b.spv --link b.spv",
        1,
        "two modules export",
    );
    let newer = folder.ok("compile -S a.comp --link b.spv --target-env=vulkan1.2 -o -");
    assert!(!newer.contains("BufferBlock"));
}

#[test]
fn an_import_needs_an_export_of_its_type() {
    let library = "int f(int x) { return x; }";
    for (main, message) in [
        ("int g(); void main() { g(); }", "no module exports `g`"),
        ("int f(); void main() { f(); }", "another type"),
    ] {
        let folder = folder(["a.comp", "b.comp"], [main, library]);
        folder.ok("glslang -V --no-link b.comp -o b.spv");
        folder.fails("compile a.comp --link b.spv", 1, message);
    }
}

#[test]
fn nested_calls_of_specializations_evaluate_each_argument_once() {
    let calls = (0..40).fold("sum".to_owned(), |inner, _| format!("f(at[{inner}])"));
    let main = format!(
        "#extension GL_GLISTEN_capabilities : require
        layout(binding = 0) buffer Data {{ uint sum, at[]; }}; uint f(inout uint x);
        void main() {{ sum = {calls}; }}"
    );
    let library = "#extension GL_GLISTEN_capabilities : require
        uint f(inout uint x) { return x++; }
        __specialized_for_target(spirv) uint f(inout uint x) { return x--; }";
    let assembly =
        folder(["a.comp", "b.glsl"], [&main, library]).ok("compile -S a.comp --link b.glsl -o -");
    assert_eq!(assembly.matches("OpFunctionCall").count(), 40);
    assert!(!assembly.contains("OpSwitch") && !assembly.contains("OpIAdd"));
}
