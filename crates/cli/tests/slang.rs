//! Slang through the commands: the values that shaders compute, and `slangc`'s flags and targets.

mod common;

use common::Folder;

#[test]
fn shaders_compute_what_they_expect() {
    common::expectations::check("slang", "slangc -target spirv", "-o");
}

const SHADE: &str = "\
import tint;
Sampler2D albedo;
float4 fetch(Sampler2D image, float2 uv) { return image.Sample(uv); }
[shader(\"fragment\")] float4 shade(float2 uv) : SV_Target { return fetch(albedo, uv) * tint(); }
";
const TINT: &str = "module tint;\npublic float tint() { return 0.5; }\n";

fn folder() -> Folder {
    Folder::with(&[("shade.slang", SHADE), ("tint.slang", TINT)])
}

#[test]
fn slangc_writes_five_targets_and_refuses_the_others() {
    let folder = folder();
    for (target, mark) in [
        ("spirv", "OpEntryPoint Fragment"),
        ("glsl", "#version"),
        ("hlsl", "SV_Target"),
        ("metal", "fragment "),
        ("wgsl", "@fragment"),
    ] {
        let text = folder.ok(&format!("slangc shade.slang -target {target}"));
        assert!(text.contains(mark), "{text}");
    }
    for target in ["cuda", "cpp"] {
        folder.fails(
            &format!("slangc shade.slang -target {target}"),
            255,
            &format!("'{target}' is not supported"),
        );
    }
    folder.ok("slangc shade.slang -o shade.spv -depfile shade.d");
    assert!(folder.text("shade.d").contains("tint.slang"));
    folder.fails(
        "slangc shade.slang -target glsl -o tint.slang",
        255,
        "tint.slang",
    );
    assert_eq!(folder.text("tint.slang"), TINT);
}

#[test]
fn a_raised_profile_is_a_warning_unless_a_flag_says_otherwise() {
    let text =
        "[require(spirv_1_5)] void newer() {}\n[numthreads(1, 1, 1)] void main() { newer(); }\n";
    let folder = Folder::with(&[("a.slang", text)]);
    let command = "slangc a.slang -profile spirv_1_3 -o a.spv";
    assert!(folder.run(command).err.contains("warning: `main` needs"));
    assert_eq!(folder.run(&format!("{command} -Wno-41012")).err, "");
    for flag in ["-restrictive-capability-check", "-warnings-as-errors 41012"] {
        folder.fails(
            &format!("{command} {flag}"),
            255,
            "`main` uses `newer` here",
        );
    }
}

#[test]
fn a_handle_indexes_a_set_or_a_heap() {
    let text = "uniform Texture2D.Handle image;\n\
        [shader(\"fragment\")] float4 main() : SV_Target { return image.Load(int3(0)); }\n";
    let folder = Folder::with(&[("a.slang", text)]);
    let command = "slangc a.slang -target spirv";
    assert!(folder.ok(command).contains("DescriptorSet 1"));
    let heap = folder.ok(&format!("{command} -capability spvDescriptorHeapEXT"));
    assert!(heap.contains("BuiltIn ResourceHeapEXT") && !heap.contains("DescriptorSet 1"));
}

#[test]
fn the_other_commands_read_slang() {
    let folder = folder();
    assert!(
        folder
            .ok("compile -S shade.slang -o -")
            .contains("OpEntryPoint Fragment")
    );
    assert!(
        folder
            .ok("glslang -V -H -S frag shade.slang")
            .contains("EntryPoint Fragment")
    );
    assert!(folder.ok("reflect shade.slang").contains("\"albedo\""));
    folder.ok("check shade.slang --profile wgsl --profile vulkan1.1");
    folder.ok("render shade.slang --bind albedo=zeros:2x2 --size 8x8 -o a.png");
}

#[test]
fn an_amber_script_may_hold_slang() {
    let script = "#!amber
SHADER compute twice SLANG
RWStructuredBuffer<int> data;
T doubled<T : IArithmetic>(T x) { return x + x; }
[numthreads(1, 1, 1)] void main() { data[0] = doubled(data[0]); }
END
BUFFER data DATA_TYPE int32 DATA 21 END
PIPELINE compute pipeline
  ATTACH twice
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN pipeline 1 1 1
EXPECT data IDX 0 EQ 42
";
    Folder::with(&[("a.amber", script)]).ok("test a.amber");
}

#[test]
fn files_may_be_as_windows_saves_them() {
    let folder = folder();
    let clean = folder.ok("slangc shade.slang -target spirv");
    for (name, text) in [("shade.slang", SHADE), ("tint.slang", TINT)] {
        let text = format!("\u{feff}{text}").replace('\n', "\r\n");
        let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        std::fs::write(folder.path(name), wide).unwrap();
    }
    assert_eq!(folder.ok("slangc shade.slang -target spirv"), clean);
}

#[test]
fn an_error_in_syntax_is_reported_though_it_hides_the_stage() {
    for name in ["a.hlsl", "a.slang"] {
        let folder = Folder::with(&[(name, "[shader(\"vertex\")] void main() {\n  int x = ;\n}")]);
        for command in ["compile", "check", "reflect", "run", "render -o a.png"] {
            folder.fails(
                &format!("{command} {name}"),
                1,
                ":2:11: error: expected an expression",
            );
        }
    }
}

#[test]
fn deep_nesting_meets_a_limit() {
    let depth = 20_000;
    for text in [
        format!(
            "typealias T = {}int{};",
            "Optional<".repeat(depth),
            " >".repeat(depth)
        ),
        format!("void f() {{ {} return; }}", "defer ".repeat(depth)),
        "namespace a { ".repeat(depth),
    ] {
        Folder::with(&[("a.slang", &text)]).fails("slangc a.slang", 255, "the limit is");
    }
}
