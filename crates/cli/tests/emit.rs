//! Source output. `UPDATE_EXPECT=1 cargo test` refreshes the files in `emit/printed`.
//!
//! Outside compilers judge far more of it: see `tools/check_targets.py` and `tools/round_trip.py`.

mod common;

use std::path::{Path, PathBuf};

use common::Folder;

fn shaders(folder: &str) -> Vec<(PathBuf, String)> {
    let entries = std::fs::read_dir(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/emit")
            .join(folder),
    )
    .unwrap();
    let paths = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().unwrap() != "txt");
    let all: Vec<_> = paths
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect();
    assert!(!all.is_empty());
    all
}

#[test]
fn each_language_is_printed_as_recorded() {
    for (path, text) in shaders("printed") {
        let name = path.file_name().unwrap().to_str().unwrap();
        let folder = Folder::with(&[(name, &text)]);
        let section = |flags: &str| {
            format!(
                "==== {flags}\n{}",
                folder.ok(&format!("compile -w {flags} {name} -o -"))
            )
        };
        let all = [
            "--emit glsl",
            "--profile essl_310",
            "--emit hlsl",
            "--emit msl",
            "--emit wgsl",
        ]
        .map(section);
        expect_test::expect_file![path.with_extension("txt")].assert_eq(&all.join("\n"));
    }
}

/// OpenGL before 4.40 has neither offsets nor scalar layout, so it takes the ways round that the other languages do.
#[test]
fn glsl_output_computes_what_its_input_does() {
    for (path, text) in shaders("computed") {
        let folder = Folder::with(&[("a.comp", &text)]);
        let is_float = text.contains("binding = 2");
        let word = |at: u32| {
            if is_float {
                (at as f32 * 0.37 - 9.0).to_bits() | at & 1
            } else {
                at * 5 % 7 + 1
            }
        };
        std::fs::write(
            folder.path("data"),
            (0..256)
                .flat_map(|at| word(at).to_le_bytes())
                .collect::<Vec<u8>>(),
        )
        .unwrap();
        let run = |shader: &str| {
            let slots = 0..if is_float { 3 } else { 1 };
            let flags: String = slots
                .clone()
                .map(|at| format!(" --bind 0.{at}=data --save 0.{at}=out{at}"))
                .collect();
            folder.ok(&format!("run {shader} --backend interpreter{flags}"));
            slots
                .flat_map(|at| std::fs::read(folder.path(&format!("out{at}"))).unwrap())
                .collect::<Vec<u8>>()
        };
        let wanted = run("a.comp");
        folder.ok("compile a.comp -o plain.spv");
        folder.ok("compile -O a.comp -o optimized.spv");
        for input in ["a.comp", "plain.spv", "optimized.spv"] {
            for profile in ["glsl", "glsl_430", "essl_310"] {
                folder.ok(&format!("compile -w --profile {profile} {input} -o b.comp"));
                assert!(
                    run("b.comp") == wanted,
                    "{} from {input} as {profile}:\n{}",
                    path.display(),
                    folder.text("b.comp")
                );
            }
        }
    }
}

#[test]
fn a_name_of_a_reserved_family_can_be_declared_twice() {
    let blocks = [
        "texelSize",
        "imageData",
        "quad_pos",
        "Texture2DLod",
        "texture_depth_a",
    ]
    .map(|name| format!("{{ float {name} = x; x = {name} * {name}; }}").repeat(2));
    let text = format!(
        "#version 450\nlayout(binding = 0) buffer B {{ float x; }};\nvoid main() {{ {} }}",
        blocks.concat()
    );
    let folder = Folder::with(&[("a.comp", &text)]);
    for (language, name) in [
        ("glsl", "texelSize"),
        ("hlsl", "Texture2DLod"),
        ("msl", "quad_pos"),
        ("wgsl", "texture_depth_a"),
    ] {
        assert!(
            folder
                .ok(&format!("compile --emit {language} a.comp -o -"))
                .contains(&format!("v_{name}"))
        );
    }
}

#[test]
fn stages_without_names_agree_on_those_that_they_get() {
    let head = "#version 450\nlayout(set = 1, binding = 2) uniform U { vec2 shift; };\n";
    let vertex = format!(
        "{head}layout(location = 0) out vec4 a; layout(location = 1) out vec2 b; void main() {{ a = vec4(1); b = shift; }}"
    );
    let fragment = format!(
        "{head}layout(location = 1) in vec2 b; layout(location = 0) out vec2 c; void main() {{ c = b + shift; }}"
    );
    let folder = Folder::with(&[("a.vert", &vertex), ("a.frag", &fragment)]);
    for stage in ["vert", "frag"] {
        folder.ok(&format!("compile -O a.{stage} -o a.spv"));
        let text = folder.ok("compile -w --profile essl_300 a.spv -o -");
        assert!(
            [
                "vec2 location1;",
                "Block_set1_binding2",
                "set1_binding2_member0"
            ]
            .iter()
            .all(|name| text.contains(name)),
            "{text}"
        );
    }
}

#[test]
fn check_and_emit_refuse_alike_with_the_calls() {
    let by_row = "#version 450\nlayout(binding = 0) buffer B { float x; };\n\
                  float wide(float a) { return float(double(a) * 3.0); }\nvoid main() {\n x = wide(x);\n}\n";
    let by_pass = "#version 450\nlayout(binding = 0) uniform texture2D t; layout(binding = 1) uniform sampler s;\n\
                   float both() { return texture(sampler2D(t, s), vec2(0)).x + texture(sampler2DShadow(t, s), vec3(0)); }\n\
                   void main() {\n gl_FragDepth = both();\n}\n";
    let folder = Folder::with(&[("a.comp", by_row), ("b.frag", by_pass)]);
    for (name, profile, language) in [("a.comp", "metal", "msl"), ("b.frag", "wgsl", "wgsl")] {
        let [checked, emitted] = [
            format!("check --profile {profile}"),
            format!("compile --emit {language} -o out"),
        ]
        .map(|command| folder.run(&format!("{command} {name}")));
        assert_eq!(
            (checked.status, emitted.status, &checked.err),
            (1, 1, &emitted.err)
        );
        assert!(
            emitted.err.contains(&format!("{name}:3:")) && emitted.err.contains("`main` calls"),
            "{}",
            emitted.err
        );
        assert!(!folder.path("out").exists());
    }
}

#[test]
fn options_convert_clip_space() {
    let folder = Folder::with(&[(
        "a.vert",
        "#version 450\nlayout(location = 0) in vec4 p;\nvoid main() { gl_Position = p; }\n",
    )]);
    folder.ok("compile a.vert -o a.spv");
    let text =
        folder.ok("compile --profile glsl_330 -finvert-y --clip-depth minus-one-to-one a.spv -o -");
    assert!(
        text.contains("gl_Position.y = -gl_Position.y;")
            && text.contains("gl_Position.z = gl_Position.z * 2.0 - gl_Position.w;"),
        "{text}"
    );
    folder.fails(
        "compile --emit hlsl --profile wgsl a.vert",
        2,
        "different languages",
    );
    folder.fails(
        "compile --emit hlsl --entry other a.spv",
        2,
        "there is no entry point 'other', only: main",
    );
}

#[test]
fn reflection_gives_the_slots_that_the_output_has() {
    let source = "#version 450\nlayout(set = 1, binding = 0) uniform sampler2D many[2];\nlayout(set = 1, binding = 1) uniform sampler2D one;\n\
                  layout(location = 0) out vec4 c;\nvoid main() { c = texture(many[1], vec2(0)) + texture(one, vec2(0)); }\n";
    let folder = Folder::with(&[("a.frag", source)]);
    let json: serde_json::Value = serde_json::from_str(&folder.ok("reflect a.frag")).unwrap();
    let [many, one] = [0, 1].map(|at| &json["resources"][at]["slots"]);
    let wanted = [
        (
            "hlsl",
            format!("many[2] : register(t{}, space1)", many["hlsl"]["index"]),
        ),
        ("hlsl", "one : register(t1, space1)".into()),
        (
            "msl",
            format!(
                "one_sampler [[sampler({})]]",
                one["msl"]["sampler"]["index"]
            ),
        ),
        (
            "wgsl",
            format!(
                "@group(1) @binding({}) var one_sampler",
                one["wgsl"]["sampler"]["index"]
            ),
        ),
        (
            "wgsl",
            format!(
                "@binding({}) var many_1:",
                many["wgsl"]["index"].as_u64().unwrap() + 1
            ),
        ),
    ];
    for (language, line) in wanted {
        let text = folder.ok(&format!("compile --emit {language} a.frag -o -"));
        assert!(text.contains(&line), "no `{line}` in:\n{text}");
    }
}

#[test]
fn a_barrier_that_orders_no_memory_is_left_out() {
    let text = "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"\n\
                OpExecutionMode %main LocalSize 1 1 1\n%void = OpTypeVoid\n%fn = OpTypeFunction %void\n\
                %uint = OpTypeInt 32 0\n%device = OpConstant %uint 1\n%order = OpConstant %uint 16\n\
                %main = OpFunction %void None %fn\n%l = OpLabel\nOpMemoryBarrier %device %order\nOpReturn\nOpFunctionEnd";
    assert!(
        !Folder::with(&[("a.spvasm", text)])
            .ok("compile --emit glsl a.spvasm -o -")
            .contains("arrier")
    );
}

#[test]
fn wgsl_takes_no_memory_barrier_after_an_early_return() {
    let text = "#version 450\nlayout(local_size_x = 8) in; shared int s;\n\
                void main() { if (gl_LocalInvocationIndex > 3u) return; atomicAdd(s, 1); memoryBarrierShared(); }";
    Folder::with(&[("a.comp", text)]).fails(
        "compile --emit wgsl a.comp -o -",
        1,
        "only some invocations may reach",
    );
}

#[test]
fn hlsl_rounds_a_double_without_its_function_for_floats() {
    let text =
        "#version 450\nlayout(binding = 0) buffer B { double x; };\nvoid main() { x = floor(x); }";
    let hlsl = Folder::with(&[("a.comp", text)]).ok("compile --emit hlsl a.comp -o -");
    assert!(
        hlsl.contains("floor_double(") && !hlsl.contains("floor("),
        "{hlsl}"
    );
}

#[test]
fn a_profile_binds_spirv_as_it_does_glsl() {
    let text =
        "#version 450\nlayout(binding = 0) buffer B { double x; };\nvoid main() { x *= 3.0; }";
    let folder = Folder::with(&[("a.comp", text)]);
    folder.ok("compile a.comp -o a.spv");
    for command in ["run", "reflect"] {
        folder.fails(
            &format!("{command} a.spv --profile vulkan1.1 --strict-profile"),
            1,
            "vulkan1.1",
        );
    }
}

#[test]
fn damaged_modules_are_refused_or_written() {
    let head = "OpCapability Shader\nOpMemoryModel Logical GLSL450\n";
    let types = "%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%float = OpTypeFloat 32\n%int = OpTypeInt 32 1\n\
                 %zero = OpConstant %int 0\n%v2 = OpTypeVector %int 2\n%at = OpConstantNull %v2\n%v4 = OpTypeVector %float 4\n";
    let compute = "OpEntryPoint GLCompute %main \"main\"";
    let fragment = "OpEntryPoint Fragment %main \"main\"";
    for (entry, globals, code, wanted) in [
        (compute.into(), "", "", Some("without a workgroup size")),
        (
            format!("{fragment} %in\nOpDecorate %in Location 0\nOpDecorate %in Component 3"),
            "%p = OpTypePointer Input %v4\n%in = OpVariable %p Input",
            "%x = OpLoad %v4 %in",
            Some("past the end of its location"),
        ),
        (
            fragment.into(),
            "%n = OpConstant %int 2000000000\n%a = OpTypeArray %v4 %n\n%b = OpTypeStruct %a\n\
             %p = OpTypePointer Uniform %b\n%u = OpVariable %p Uniform\n\
             %q = OpTypePointer Private %b\n%copy = OpVariable %q Private",
            "%x = OpLoad %b %u\nOpStore %copy %x",
            Some("a copy of more than 65,536 scalars"),
        ),
        (
            format!("{fragment}\nOpExecutionMode %main LocalSize 1 1 1"),
            "",
            "",
            None,
        ),
        (
            format!("{fragment} %in\nOpDecorate %in Location 4294967295"),
            "%p = OpTypePointer Input %float\n%in = OpVariable %p Input",
            "%x = OpLoad %float %in",
            Some("no device has a location past 31"),
        ),
        (
            fragment.into(),
            "%s = OpTypeSampler\n%b = OpTypeStruct %s\n%p = OpTypePointer Uniform %b\n%u = OpVariable %p Uniform",
            "",
            Some("a sampler in a block"),
        ),
        (
            fragment.into(),
            "%i = OpTypeImage %float 2D 0 0 1 1 Unknown\n%p = OpTypePointer UniformConstant %i\n%u = OpVariable %p UniformConstant",
            "%image = OpLoad %i %u\n%x = OpImageFetch %v4 %image %at Lod %zero",
            Some("OpImageFetch"),
        ),
    ] {
        let text = format!(
            "{head}{entry}\n{types}{globals}\n%main = OpFunction %void None %fn\n%l = OpLabel\n{code}\nOpReturn\nOpFunctionEnd"
        );
        let folder = Folder::with(&[("a.spvasm", &text)]);
        let command = "compile --emit wgsl a.spvasm -o -";
        match wanted {
            Some(cause) => assert!(folder.run(command).err.contains(cause), "{text}"),
            None => assert!(folder.ok(command).contains("@fragment\n"), "{text}"),
        }
    }
}
