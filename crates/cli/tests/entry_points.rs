//! Files of HLSL and Slang whose names give no stage, or that hold several entry points.

mod common;

use common::Folder;

const DRAW: &str = r#"
struct V { float4 position : SV_Position; float2 uv : TEXCOORD0; };
[shader("vertex")] V vs(float3 p : POSITION) { V v; v.position = float4(p, 1); v.uv = p.xy; return v; }
[shader("pixel")] float4 fs(V v) : SV_Target { return float4(v.uv, (float)((REAL)v.uv.x * v.uv.y), 1); }
"#;

const KERNELS: &str = r#"
RWStructuredBuffer<int> data;
[shader("compute")] [numthreads(1, 1, 1)] void first() { data[0] = 111; }
#ifdef BOTH
[shader("compute")] [numthreads(1, 1, 1)] void second() { data[0] = 222; }
#endif
"#;

fn folder(name: &str, text: &str) -> Folder {
    Folder::with(&[(name, text)])
}

#[test]
fn check_takes_every_entry_point() {
    for name in ["a.hlsl", "a.slang"] {
        let folder = folder(name, DRAW);
        folder.ok(&format!("check {name} -DREAL=float --profile wgsl"));
        let line = format!("check {name} -DREAL=double --profile wgsl");
        folder.fails(&line, 1, &format!("{name}:4:"));
    }
}

#[test]
fn one_file_may_be_a_pipeline() {
    for name in ["a.hlsl", "a.slang"] {
        let folder = folder(name, DRAW);
        folder.ok(&format!(
            "compile --pipeline --emit wgsl -DREAL=float {name} -o out"
        ));
        assert!(folder.text("out/a.vert.wgsl").contains("@vertex"));
        assert!(folder.text("out/a.frag.wgsl").contains("@fragment"));
        let json = folder.ok(&format!("reflect --pipeline -DREAL=float {name}"));
        assert!(json.contains("\"vertex\"") && json.contains("\"fragment\""));
    }
}

#[test]
fn each_input_has_the_entry_point_that_is_named_before_it() {
    let text = DRAW
        .replace("[shader(\"vertex\")]", "")
        .replace("[shader(\"pixel\")]", "");
    let folder = folder("a.hlsl", &text);
    folder.ok("compile --pipeline --emit wgsl -DREAL=float -o out \
        -fshader-stage=vertex -fentry-point=vs a.hlsl -fshader-stage=pixel -fentry-point=fs a.hlsl");
    assert!(folder.text("out/a.vert.wgsl").contains("fn vs("));
    assert!(folder.text("out/a.frag.wgsl").contains("fn fs("));
}

#[test]
fn the_only_entry_point_needs_no_name_and_one_of_several_does() {
    for name in ["a.hlsl", "a.slang"] {
        let folder = folder(name, KERNELS);
        let run = format!("run {name} --bind data=zeros:4 --print data");
        assert!(folder.ok(&run).contains("111"));
        folder.fails(&format!("{run} -DBOTH"), 2, "`first`, `second`");
        let chosen = folder.ok(&format!("{run} -DBOTH -fentry-point=second"));
        assert!(chosen.contains("222"));
    }
    let line = "compile -fshader-stage=compute -DBOTH a.slang";
    folder("a.slang", KERNELS).fails(line, 2, "`first`, `second`");
}

#[test]
fn an_error_that_hides_the_stage_is_reported() {
    for name in ["a.hlsl", "a.slang"] {
        for command in ["compile", "check", "reflect", "run"] {
            let line = format!("{command} {name}");
            folder(name, "[numthreads(1, 1, 1)]\nvoid main() { int a = ; }").fails(
                &line,
                1,
                &format!("{name}:2:"),
            );
        }
    }
}

#[test]
fn an_output_that_is_named_as_source_draws_a_warning() {
    let folder = folder("a.hlsl", KERNELS);
    assert!(
        folder
            .run("compile a.hlsl -o a.wgsl")
            .err
            .contains("add --emit wgsl")
    );
    folder.ok("compile a.hlsl --emit wgsl -o a.wgsl");
}

#[test]
fn a_later_name_leaves_an_earlier_input_alone() {
    let text = KERNELS.replace("first", "main");
    let folder = Folder::with(&[("a.hlsl", &text), ("b.hlsl", &text)]);
    folder.ok("compile -S -DBOTH a.hlsl -fentry-point=second b.hlsl");
    assert!(folder.text("a.spvasm").contains("\"main\""));
    assert!(folder.text("b.spvasm").contains("\"second\""));
}

#[test]
fn check_finds_an_entry_point_in_a_namespace() {
    let inner = "[shader(\"compute\")] [numthreads(1, 1, 1)] void f() { data[0] = int(double(data[1]) * 0.3); }";
    let text = format!("{KERNELS}namespace n {{ {inner} }}");
    for name in ["a.hlsl", "a.slang"] {
        let line = format!("check {name} --profile wgsl");
        folder(name, &text).fails(&line, 1, &format!("{name}:7:"));
    }
}

#[test]
fn numbers_that_differ_between_the_stages_are_errors() {
    let text = r#"
        [shader("vertex")] float4 vs(uniform Texture2D height) : SV_Position { return height.Load(int3(0)); }
        [shader("pixel")] float4 fs(uniform Texture2D albedo) : SV_Target { return albedo.Load(int3(0)); }"#;
    folder("a.slang", text).fails("compile --pipeline a.slang", 1, "would both have binding 0");
    let text = r#"
        struct V { float4 position : SV_Position; float3 color : COLOR; float3 normal : NORMAL; };
        [shader("vertex")] V vs() { return (V)1; }
        [shader("pixel")] float4 fs(float3 normal : NORMAL) : SV_Target { return normal.xyzz; }"#;
    folder("a.hlsl", text).fails(
        "compile --pipeline a.hlsl",
        1,
        "`NORMAL` is read at location 0",
    );
}

#[test]
fn render_takes_the_vertex_shader_of_the_file() {
    let text = r#"
        struct V { float4 position : SV_Position; float4 color : COLOR; };
        [shader("vertex")] V vs(uint i : SV_VertexID) { V v = { float4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1), (float4)0.375 }; return v; }
        [shader("pixel")] float4 fs(V v) : SV_Target { return v.color; }"#;
    assert!(
        folder("a.hlsl", text)
            .ok("render a.hlsl --size 2x2 --pixel 0,0")
            .contains("0.375")
    );
}
