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
