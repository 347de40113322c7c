//! Several stages at once, `--slots`, and the program as `spirv-opt`.

mod common;

use common::Folder;

const VERTEX: &str = "
layout(set = 0, binding = 0) uniform Camera { mat4 transform; } camera;
layout(location = 0) in vec3 position;
layout(location = 0) out vec2 place;
layout(location = 1) out vec3 normal;
void main() {
    place = position.xy;
    normal = normalize(position);
    gl_Position = camera.transform * vec4(position, 1);
}";

const FRAGMENT: &str = "
layout(set = 1, binding = 4) uniform sampler2D albedo;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(constant_id = 3) const int STEPS = 2;
void main() {
    vec4 texel = texture(albedo, uv);
    color = texel * texel * STEPS;
}";

/// With `a.vert` and `a.frag`.
fn pair(vertex: &str, fragment: &str) -> Folder {
    let [vertex, fragment] = [vertex, fragment].map(|body| format!("#version 450\n{body}"));
    Folder::with(&[("a.vert", &vertex), ("a.frag", &fragment)])
}

/// A stage whose position or colour is `value`.
fn giving(declarations: &str, target: &str, value: &str) -> String {
    format!("{declarations}\nvoid main() {{ {target} = vec4({value}); }}")
}

fn pair_of(vertex: [&str; 2], fragment: [&str; 2]) -> Folder {
    let with_output = format!("layout(location = 0) out vec4 color; {}", fragment[0]);
    pair(
        &giving(vertex[0], "gl_Position", vertex[1]),
        &giving(&with_output, "color", fragment[1]),
    )
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[test]
fn check_holds_the_stages_to_each_other() {
    let cases = [
        (
            ["", "0"],
            ["layout(location = 1) in float x;", "x"],
            1,
            "has no output there",
        ),
        (
            ["layout(location = 0) out int x;", "x = 1"],
            ["layout(location = 0) in float x;", "x"],
            1,
            "writes a `int`",
        ),
        (
            ["layout(location = 0) out float x;", "0"],
            ["layout(location = 0) in float x;", "x"],
            0,
            "never writes it",
        ),
        (
            ["layout(location = 0) flat out float x;", "x = 1"],
            ["layout(location = 0) in float x;", "x"],
            0,
            "not interpolated",
        ),
        (
            ["layout(binding = 0) uniform U { float u; };", "u"],
            [
                "layout(binding = 0) uniform sampler2D t;",
                "texture(t, vec2(0))",
            ],
            1,
            "different types of descriptor",
        ),
        (
            ["layout(push_constant) uniform P { float p; };", "p"],
            ["layout(push_constant) uniform P { int p; };", "p"],
            1,
            "different types at byte 0",
        ),
    ];
    for (vertex, fragment, status, text) in cases {
        pair_of(vertex, fragment).fails("check --pipeline a.frag a.vert", status, text);
    }
    let folder = pair(VERTEX, FRAGMENT);
    assert_eq!(folder.ok("check --pipeline a.vert a.frag"), "");
    assert_ne!(folder.run("check --pipeline a.vert a.vert").status, 0);
}

#[test]
fn optimizing_removes_the_varyings_that_nothing_reads() {
    let folder = pair(VERTEX, FRAGMENT);
    let line = "compile --pipeline --profile essl_300 a.vert a.frag -o -";
    assert_has(
        &folder.ok(line),
        &["out vec2 place;", "in vec2 place;", "normalize"],
    );
    assert!(!folder.ok(&format!("{line} -O")).contains("normal"));
    assert!(
        !folder
            .ok("compile --pipeline -O -S a.vert a.frag -o -")
            .contains("Normalize")
    );
}

#[test]
fn an_array_keeps_clear_of_the_other_stages_slots() {
    let folder = pair_of(
        [
            "layout(binding = 0) uniform sampler2D heights[2];",
            "texture(heights[1], vec2(0))",
        ],
        [
            "layout(binding = 1) uniform sampler2D albedo;",
            "texture(albedo, vec2(0))",
        ],
    );
    let text = folder.ok("compile --pipeline --profile glsl_450 a.vert a.frag -o -");
    assert_has(
        &text,
        &[
            "binding = 2) uniform sampler2D heights[2]",
            "binding = 1) uniform sampler2D albedo",
        ],
    );
}

#[test]
fn a_scheme_or_a_file_chooses_the_slots() {
    let folder = pair(VERTEX, FRAGMENT);
    let map = r#"{"slots": {"spirv": [{"set": 1, "binding": 4, "space": 3, "index": 9}],
        "msl": [{"binding": 0, "index": 31}]}}"#;
    std::fs::write(folder.path("map.json"), map).unwrap();
    let translated =
        |flags: &str| folder.ok(&format!("compile --pipeline {flags} a.vert a.frag -o -"));
    assert_has(
        &translated("--emit hlsl --slots compact --semantic 0=POSITION"),
        &["register(t0, space1)", ": POSITION;"],
    );
    assert_has(
        &translated("--emit hlsl --slots sdl"),
        &["register(b0, space1)", "register(t0, space2)"],
    );
    assert_has(
        &translated("--emit wgsl --slots webgpu"),
        &["@group(1) @binding(1) var albedo_sampler"],
    );
    assert_has(
        &translated("--emit msl --slots argument-buffers"),
        &["albedo_sampler [[id(1)]]"],
    );
    assert_has(
        &translated("-S --slots map.json"),
        &["DescriptorSet 3", "Binding 9"],
    );
    folder.fails(
        "compile --emit msl --slots map.json a.vert -o -",
        1,
        "where its slots end at 30",
    );
    folder.fails(
        "compile --slots tight a.vert -o -",
        2,
        "there is no scheme `tight`",
    );
}

#[test]
fn reflection_has_each_resource_once_with_its_stages() {
    let shared = "layout(binding = 0) uniform U { float u; };";
    let folder = pair_of([shared, "u"], [shared, "u"]);
    folder.ok("compile --pipeline a.vert a.frag -o out --reflect out/a.json");
    for text in [
        folder.text("out/a.json"),
        folder.ok("reflect --pipeline a.vert a.frag"),
    ] {
        let compact: String = text.split_whitespace().collect();
        assert_eq!(
            compact.matches(r#""stages":["vertex","fragment"]"#).count(),
            1,
            "{text}"
        );
    }
}

#[test]
fn hlsl_takes_the_tessellation_stages_together() {
    let control = "#version 450
        layout(vertices = 3) out;
        void main() {
            gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
            gl_TessLevelOuter[gl_InvocationID] = 4;
        }";
    let evaluation = "#version 450
        layout(triangles, fractional_odd_spacing) in;
        void main() { gl_Position = gl_in[1].gl_Position * gl_TessCoord.x; }";
    let folder = Folder::with(&[("a.tesc", control), ("a.tese", evaluation)]);
    let text = folder.ok("compile --pipeline --emit hlsl a.tesc a.tese -o -");
    assert_has(
        &text,
        &[
            "hs_6_0",
            "ds_6_0",
            "[partitioning(\"fractional_odd\")]",
            "[outputcontrolpoints(3)]",
        ],
    );
    folder.fails("compile --emit hlsl a.tesc -o -", 1, "--pipeline");
}

#[test]
fn ray_queries_reach_each_language_that_has_them() {
    let shader = "#version 460
        #extension GL_EXT_ray_query : require
        layout(binding = 0) uniform accelerationStructureEXT scene;
        layout(location = 0) out vec4 color;
        void main() {
            rayQueryEXT query;
            rayQueryInitializeEXT(query, scene, gl_RayFlagsOpaqueEXT, 0xFF, vec3(1), 2.0, vec3(3), 4.0);
            rayQueryProceedEXT(query);
            color = vec4(rayQueryGetIntersectionTypeEXT(query, true));
        }";
    let folder = Folder::with(&[("a.frag", shader)]);
    let calls = [
        ("glsl", "rayQueryProceedEXT(query)"),
        ("hlsl", "query.CommittedStatus()"),
        ("msl", "ray(float3(1.0f), float3(3.0f), 2.0f, 4.0f), scene,"),
    ];
    for (language, call) in calls {
        let line = format!("compile --target-env=vulkan1.2 --emit {language} a.frag -o -");
        assert_has(&folder.ok(&line), &[call]);
    }
}

/// The assembly of what `spirv-opt` makes of the fragment shader.
#[cfg(unix)]
fn optimized(compile_flags: &str, flags: &str) -> String {
    let folder = pair(VERTEX, FRAGMENT);
    folder.ok(&format!("compile {compile_flags} a.frag -o a.spv"));
    let ran = folder.run_as("spirv-opt", &format!("{flags} a.spv -o b.spv"));
    assert_eq!(ran.status, 0, "{}", ran.err);
    folder.ok("compile -S b.spv -o -")
}

#[cfg(unix)]
#[test]
fn debug_information_survives_optimizing() {
    let text = optimized("-g", "-O");
    assert_has(&text, &["OpLine", "vec4 texel = texture", "\"texel\""]);
    assert!(!text.contains("_Function_"), "{text}");
    let text = optimized("-gVS", "-O");
    let [debug_line, debug_value] = [" 103 %", " 29 %"];
    assert_has(
        &text,
        &[debug_line, debug_value, "vec4 texel = texture", "\"texel\""],
    );
    assert!(!optimized("-gVS", "--strip-nonsemantic").contains("NonSemantic"));
    assert!(!optimized("-g", "--strip-debug").contains("texel"));
}

#[cfg(unix)]
#[test]
fn specialization_constants_are_set_and_frozen() {
    let flags = "--set-spec-const-default-value 3:77";
    assert_has(&optimized("", flags), &["SpecId 3", " 77"]);
    let frozen = optimized("", &format!("{flags} --freeze-spec-const -O"));
    assert!(
        frozen.contains(" 77") && !frozen.contains("Spec"),
        "{frozen}"
    );
}

#[cfg(unix)]
#[test]
fn what_no_code_uses_goes_unless_it_is_preserved() {
    let unused = "layout(binding = 0) uniform sampler2D albedo; layout(location = 0) in vec2 uv;";
    let folder = pair_of(["", "0"], [unused, "1"]);
    folder.ok("compile --target-env=vulkan1.2 a.frag -o a.spv");
    for (flags, is_kept) in [
        ("", false),
        ("--preserve-bindings --preserve-interface", true),
    ] {
        let ran = folder.run_as("spirv-opt", &format!("-O {flags} a.spv -o b.spv"));
        assert_eq!(ran.status, 0, "{}", ran.err);
        let text = folder.ok("compile -S b.spv -o -");
        assert_eq!(
            [text.contains("%albedo"), text.contains("%uv")],
            [is_kept; 2],
            "{text}"
        );
    }
}
