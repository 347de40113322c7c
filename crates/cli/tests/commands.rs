//! The flags, outputs, messages and exit statuses of `compile` and `glslang`.

mod common;

use common::Folder;

const TINT: &str = "#version 450
#extension GL_GOOGLE_include_directive : require
#include \"lib/my gain.glsl\"
layout(location = 0) out vec4 color;
void main() { float level = GAIN; color = vec4(level); }
";

fn folder() -> Folder {
    Folder::with(&[
        ("tint.frag", TINT),
        (
            "lib/my gain.glsl",
            "#ifndef GAIN\n#define GAIN 0.25\n#endif\n",
        ),
        (
            "bad.frag",
            "#version 450\n#extension GL_NO_such : enable\nvoid main() { missing = 1; }\n",
        ),
        (
            "warns.frag",
            "#version 450\n#extension GL_NO_such : enable\nvoid main() {}\n",
        ),
        ("empty.frag", "#version 450\n"),
        (
            "named.glsl",
            "#version 450\n#pragma shader_stage(compute)\nvoid main() {}\n",
        ),
        ("plain.glsl", "#version 450\nvoid main() {}\n"),
    ])
}

#[test]
fn outputs_get_the_names_that_the_originals_give() {
    let folder = folder();
    for (line, name) in [
        ("compile tint.frag", "a.spv"),
        ("compile -c tint.frag named.glsl", "named.spv"),
        ("compile -c -MD tint.frag", "tint.frag.spv.d"),
        ("compile -S tint.frag", "tint.frag.spvasm"),
        ("glslang -V tint.frag", "frag.spv"),
        ("glslang -G -S vert plain.glsl", "vert.spv"),
    ] {
        folder.ok(line);
        assert!(folder.path(name).exists(), "{line}");
    }
}

#[test]
fn a_module_is_written_in_each_format() {
    let folder = folder();
    assert!(
        folder
            .ok("compile tint.frag -mfmt=c -o -")
            .starts_with("{0x07230203,0x00010000,")
    );
    assert!(
        folder
            .ok("compile tint.frag -mfmt=num --target-env=vulkan1.2 -o -")
            .starts_with("0x07230203,0x00010500,")
    );
    folder.ok("glslang -V --target-env spirv1.4 --vn tint tint.frag -o tint.h");
    assert!(
        folder
            .text("tint.h")
            .contains("const uint32_t tint[] = {\n\t0x07230203,0x00010400,")
    );
    let assembly = folder.ok("compile -S -DGAIN=0.5 tint.frag -o -");
    assert!(
        assembly.contains("OpConstant %float 0.5") && assembly.contains("OpName"),
        "{assembly}"
    );
    assert!(!folder.ok("compile -S -O tint.frag -o -").contains("OpName"));
    std::fs::write(folder.path("tint.spvasm"), assembly).unwrap();
    assert!(
        folder
            .ok("compile tint.spvasm -mfmt=num -o -")
            .starts_with("0x07230203,")
    );
}

#[test]
fn dependencies_name_every_included_file() {
    let folder = folder();
    assert_eq!(
        folder.ok("compile -M tint.frag"),
        "tint.frag.spv: tint.frag lib/my\\ gain.glsl\n"
    );
    folder.ok("compile -MD -MF deps -MT all tint.frag -o out.spv");
    assert_eq!(folder.text("deps"), "all: tint.frag lib/my\\ gain.glsl\n");
    folder.ok("glslang -V --depfile deps tint.frag -o out.spv");
    assert_eq!(
        folder.text("deps"),
        "out.spv: tint.frag ./lib/my\\ gain.glsl\n"
    );
}

#[test]
fn each_tool_has_its_messages_and_statuses() {
    let folder = folder();
    folder.fails("compile bad.frag", 1, "bad.frag:3:15: error: ");
    folder.fails(
        "compile absent.frag",
        2,
        "glisten: error: cannot read absent.frag",
    );
    folder.fails("glslang bad.frag", 2, "ERROR: bad.frag:3: ");
    folder.fails(
        "glslang -V empty.frag",
        3,
        "ERROR: empty.frag:2: there is no function `main`",
    );
    folder.fails(
        "glslang --no-such-flag",
        1,
        "unknown argument: '--no-such-flag'",
    );
    assert!(!folder.path("a.spv").exists() && !folder.path("frag.spv").exists());
    assert_eq!(folder.run("compile tint.frag").err, "");
}

#[cfg(unix)]
#[test]
fn a_link_acts_as_the_tool_that_it_is_named_for() {
    let folder = folder();
    let ran = folder.run_as("glslc", "bad.frag");
    assert_eq!(ran.status, 1);
    assert!(
        ran.err.starts_with(
            "bad.frag:2: warning: extension not supported: GL_NO_such\nbad.frag:3: error: "
        ),
        "{}",
        ran.err
    );
    assert!(ran.err.ends_with("1 warning and 1 error generated.\n"));
    assert_eq!(folder.run_as("glslc", "absent.frag").status, 1);
    assert_eq!(folder.run_as("glslangValidator", "-V bad.frag").status, 2);
}

#[test]
fn warnings_can_be_hidden_or_fatal() {
    let folder = folder();
    folder.fails("compile warns.frag", 0, "warning: extension not supported");
    folder.fails(
        "compile -Werror warns.frag",
        1,
        "error: extension not supported",
    );
    assert_eq!(folder.run("compile -w -Werror warns.frag").err, "");
    folder.fails(
        "reflect -O -std=460core -Werror warns.frag",
        1,
        "error: extension not supported",
    );
    folder.fails(
        "reflect -w warns.frag --link plain.glsl",
        1,
        "`main` already has a body",
    );
}

#[test]
fn what_is_lacking_is_refused_by_name() {
    let folder = folder();
    folder.fails(
        "glslang -i tint.frag",
        1,
        "-i: this option is not supported",
    );
    folder.fails("compile plain.glsl", 2, "the stage is unknown");
    folder.fails("compile tint.frag warns.frag", 2, "several inputs need -c");
    folder.fails("compile -flimit='MaxNothing 3' tint.frag", 2, "MaxNothing");
}

#[test]
fn the_stage_comes_from_the_flag_and_then_the_pragma() {
    let folder = folder();
    assert!(
        folder
            .ok("compile -S named.glsl -o -")
            .contains("OpEntryPoint GLCompute")
    );
    assert!(
        folder
            .ok("compile -S -fshader-stage=vertex named.glsl -o -")
            .contains("OpEntryPoint Vertex")
    );
}

#[test]
fn a_batch_tries_every_line_and_matches_single_compiles() {
    let folder = folder();
    std::fs::write(folder.path("flags"), "-DGAIN='1.0 + 2.0'\n-o single.spv").unwrap();
    std::fs::write(
        folder.path("list"),
        "bad.frag\n\ntint.frag '-DGAIN=1.0 + 2.0' -o 'one two.spv'\n",
    )
    .unwrap();
    folder.ok("compile -O tint.frag @flags");
    folder.fails("compile -O --batch list -j2", 1, "bad.frag:3:15: error");
    let [single, batched] =
        ["single.spv", "one two.spv"].map(|name| std::fs::read(folder.path(name)).unwrap());
    assert_eq!(single, batched);
}

#[test]
fn debug_builds_record_their_options() {
    let folder = folder();
    let line = "glslang --target-env vulkan1.1 --spirv-dis --amb -DGAIN=2.0 --stb 4 -e shade --sep main tint.frag";
    let assembly = folder.ok(&format!("{line} -g"));
    for process in [
        "entry-point shade",
        "define-macro GAIN=2.0",
        "shift-texture-binding 4",
        "auto-map-bindings",
        "client vulkan100",
        "target-env spirv1.3",
    ] {
        assert!(
            assembly.contains(&format!("OpModuleProcessed \"{process}\"")),
            "{process} in {assembly}"
        );
    }
    assert!(assembly.contains("OpLine") && assembly.contains("\"shade\""));
    assert!(!folder.ok(line).contains("OpModuleProcessed"));
    assert!(
        folder
            .ok("compile -g -S tint.frag -o -")
            .contains("// OpModuleProcessed target-env vulkan1.0\n#line 1\n#version")
    );
}

#[test]
fn debug_info_has_the_source_text_only_if_asked() {
    let folder = folder();
    let [without, with] =
        ["-gV", "-gVS"].map(|flag| folder.ok(&format!("compile -S {flag} tint.frag -o -")));
    assert!(
        without.contains("NonSemantic.Shader.DebugInfo.100")
            && without.contains("OpString \"level\"")
    );
    assert!(!without.contains("void main()") && with.contains("void main()"));
}

#[test]
fn y_can_be_inverted() {
    let folder = Folder::with(&[(
        "a.vert",
        "#version 450\nvoid main() { gl_Position = vec4(1); }",
    )]);
    assert!(
        folder
            .ok("compile -S -finvert-y a.vert -o -")
            .contains("OpFNegate")
    );
    assert!(!folder.ok("compile -S a.vert -o -").contains("OpFNegate"));
}

#[test]
fn glsl_and_its_spirv_reflect_alike() {
    let folder = Folder::with(&[(
        "a.comp",
        "#version 450
        layout(local_size_x_id = 3, local_size_y = 2) in;
        layout(constant_id = 7) const int TAPS = -5;
        layout(set = 1, binding = 2) readonly buffer Points { uint count; vec4 at[]; } points;
        layout(binding = 0, r32f) uniform image2D planes[3];
        layout(push_constant) uniform Push { layout(row_major) mat3x2 turn; };
        void main() { imageStore(planes[1], ivec2(TAPS), points.at[0] * turn[0].x); }",
    )]);
    folder.ok("compile --target-env=vulkan1.3 a.comp");
    let [glsl, spirv] = ["a.comp", "a.spv"].map(|name| {
        serde_json::from_str::<serde_json::Value>(&folder.ok(&format!("reflect {name}"))).unwrap()
    });
    assert_eq!(glsl, spirv);
    for (path, value) in [
        ("/entry_points/0/workgroup_size", "[1,2,1]"),
        ("/entry_points/0/workgroup_size_ids", "[3,null,null]"),
        ("/resources/0/kind", r#""storage_image""#),
        ("/resources/0/array", r#"[{"length":3}]"#),
        ("/resources/0/image/format", r#""R32f""#),
        ("/resources/1/set", "1"),
        (
            "/resources/1/members/1",
            r#"{"name":"at","offset":16,"readonly":true,"size":0,"type":"vec4","array":[{"length":null,"stride":16}]}"#,
        ),
        ("/push_constants/0/size", "28"),
        (
            "/specialization_constants/1",
            r#"{"id":7,"name":"TAPS","type":"int","default":-5}"#,
        ),
        (
            "/requirements",
            r#"{"spirv":"1.6","capabilities":["Shader"],"extensions":[]}"#,
        ),
    ] {
        assert_eq!(
            glsl.pointer(path).map(ToString::to_string).as_deref(),
            Some(value),
            "{path}"
        );
    }
}
