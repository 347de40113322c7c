//! HLSL through the commands: the values that shaders compute, and `dxc`'s flags and messages.

mod common;

use common::Folder;

#[test]
fn shaders_compute_what_they_expect() {
    common::expectations::check("hlsl", "dxc -spirv -T cs_6_6", "-Fo");
}

const TINT: &str = "cbuffer Settings : register(b2) { float4 tint; }\nfloat4 Shade() : SV_Target { return tint * SCALE; }\n";

#[test]
fn dxc_takes_either_kind_of_flag_and_refuses_dxil() {
    let folder = Folder::with(&[("tint.hlsl", TINT)]);
    let listing = folder.ok("dxc /spirv /T ps_6_0 /EShade /DSCALE -fvk-b-shift 10 all tint.hlsl");
    assert!(
        listing.contains("Binding 12") && listing.contains("\"Shade\""),
        "{listing}"
    );
    folder.ok("dxc -spirv -T ps_6_0 -E Shade -D SCALE=2 tint.hlsl -Fh tint.h -Vn tint -Fo tint.spv -MF tint.d");
    assert!(
        folder
            .text("tint.h")
            .starts_with("const unsigned char tint[] = {\n  0x03, 0x02, 0x23, 0x07,")
    );
    assert_eq!(folder.text("tint.d"), "tint.spv: tint.hlsl\n");
    folder.fails(
        "dxc -T ps_6_0 -E Shade tint.hlsl",
        1,
        "DXIL is not supported",
    );
    folder.fails(
        "dxc -spirv -T ps_6_0 -E Shade -DSCALE tint.hlsl -Fo tint.hlsl",
        1,
        "tint.hlsl",
    );
    assert_eq!(folder.text("tint.hlsl"), TINT);
}

#[test]
fn dxc_quotes_the_line() {
    let ran = Folder::with(&[("tint.hlsl", TINT)]).run("dxc -spirv -T ps_6_0 -E Shade tint.hlsl");
    assert_eq!(ran.status, 5);
    let line = TINT.lines().nth(1).unwrap();
    assert_eq!(
        ran.err,
        format!(
            "tint.hlsl:2:44: error: `SCALE` is not declared\n{line}\n{}^\n",
            " ".repeat(43)
        )
    );
}

#[test]
fn files_may_be_as_windows_saves_them() {
    let folder = Folder::with(&[
        ("Shared/Scale.hlsli", "\u{feff}#define SCALE 2\r\n"),
        ("wrong.hlsl", "#include \"shared\\scale.hlsli\"\n"),
    ]);
    let text = format!("\u{feff}#include \"Shared\\Scale.hlsli\"\n{TINT}").replace('\n', "\r\n");
    let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(folder.path("wide.hlsl"), wide).unwrap();
    folder.ok("dxc -spirv -T ps_6_0 -E Shade wide.hlsl");
    if !folder.path("shared").exists() {
        folder.fails(
            "dxc -spirv -T ps_6_0 wrong.hlsl",
            5,
            "Shared/Scale.hlsli differs from it only in letter case",
        );
    }
}

#[test]
fn the_other_commands_read_hlsl() {
    let script = "#!amber\nSHADER compute fill HLSL\nRWStructuredBuffer<uint> data;\n[numthreads(1, 1, 1)] void main() { data[0] = 7; }\nEND\n\
        BUFFER data DATA_TYPE uint32 DATA 0 END\nPIPELINE compute pipeline\nATTACH fill\nBIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\n\
        RUN pipeline 1 1 1\nEXPECT data IDX 0 EQ 7\n";
    let divergent = "Texture2D images[];\nfloat4 main(uint index : INDEX) : SV_Target { return images[index].Load(0); }\n";
    let folder = Folder::with(&[
        ("tint.frag", TINT),
        (
            "red.ps.hlsl",
            "float4 main() : SV_Target { return float4(1, 0, 0, 1); }",
        ),
        ("divergent.ps.hlsl", divergent),
        ("fill.amber", script),
    ]);
    assert!(
        folder
            .ok("compile -x hlsl -fentry-point=Shade -DSCALE=2 -S tint.frag -o -")
            .contains("\"Shade\"")
    );
    assert!(
        folder
            .ok("glslang -D -V -e Shade -DSCALE=2 -H tint.frag")
            .contains("\"Shade\"")
    );
    assert!(
        folder
            .ok("reflect -x hlsl -fentry-point=Shade -DSCALE=2 tint.frag")
            .contains("\"tint\"")
    );
    assert!(
        folder
            .ok("compile --emit wgsl red.ps.hlsl -o -")
            .contains("@fragment")
    );
    folder.fails("check -Werror divergent.ps.hlsl", 1, "divergent.ps.hlsl:2:");
    assert!(
        folder
            .ok("compile --auto-nonuniform -S divergent.ps.hlsl -o -")
            .contains("NonUniform")
    );
    folder.ok("render red.ps.hlsl -o red.png");
    folder.ok("test fill.amber");
}

#[test]
fn a_counter_that_nothing_uses_takes_no_slot() {
    let text = "RWStructuredBuffer<uint> a, b, c, d, e;
        [numthreads(1, 1, 1)] void main() { a[0] = b[0] + c[0] + d[0] + e.IncrementCounter(); }";
    for name in ["a.hlsl", "a.slang"] {
        let folder = Folder::with(&[(name, text)]);
        let reflection = folder.ok(&format!("reflect {name}"));
        assert_eq!(
            reflection.matches("counter.var.").count(),
            1,
            "{reflection}"
        );
        let translated = folder.ok(&format!("compile {name} --emit hlsl --slots sdl -o -"));
        assert!(!translated.contains("counter_var_a"), "{translated}");
    }
}
