//! HLSL and Slang.

use serde_json::{Value, json};

use crate::editor::{Editor, all};

const HEADER: &str = "struct Light { float3 color; float range; float fade(float d) { return d / range; } };\n#define HALF 0.5\n";
const TOP: &str = "#include \"lib.hlsli\"\ncbuffer Scene { Light sun; }\nTextureCube sky; SamplerState smooth;\nenum Mode { Day, Night };\n";
const FILES: [&str; 2] = ["a.hlsl", "a.slang"];

fn start() -> Editor {
    Editor::with(&[("lib.hlsli", HEADER)])
}

#[test]
fn errors_and_lints_are_reported() {
    for file in FILES {
        let editor = start();
        for (code, wanted) in [
            ("float f() { return sun.rnage; }", &["no-member"][..]),
            (
                "float f() { return sun.range }\nfloat g() { return oops; }",
                &["syntax"],
            ),
            (
                "#include \"none.h\"\nfloat f() { return sun; }",
                &["include", "type-mismatch"],
            ),
            (
                "[numthreads(8, 1, 1)] void run(uint3 id : SV_DispatchThreadID) { if (id.x > 1) GroupMemoryBarrierWithGroupSync(); }",
                &["divergent-barrier"],
            ),
            ("float4 main() : SV_Target { return sun.range; }", &[]),
        ] {
            editor.open(file, &format!("{TOP}{code}"));
            assert_eq!(
                all(&editor.diagnostics(file), "code"),
                wanted,
                "{file}: {code}"
            );
        }
    }
}

#[test]
fn a_missing_module_hides_no_error() {
    let editor = start();
    editor.open(
        "a.slang",
        "import none;\nstruct S {}\nint f(S s) { return s; }",
    );
    assert_eq!(
        all(&editor.diagnostics("a.slang"), "code"),
        ["include", "type-mismatch"]
    );
}

#[test]
fn hlsl_is_known_under_the_name_of_a_stage() {
    let editor = start();
    editor.open("a.frag", "float4 main() : SV_Target { return 1; }");
    assert_eq!(editor.diagnostics("a.frag"), json!([]));
}

#[test]
fn hover_gives_the_declaration() {
    for file in FILES {
        let editor = start();
        for (code, wanted) in [
            ("void f() { sun.col$0or; }", "float3 color"),
            ("void f() { sun.color.z$0y; }", "float2 zy"),
            ("void f() { s$0un; }", "Light sun"),
            ("void f(inout int2 x) { $0x; }", "inout int2 x"),
            ("static const int n = 2 + 1; void f() { $0n; }", "int n = 3"),
            ("void f() { HA$0LF; }", "#define HALF 0.5"),
            ("void f() { sun.fa$0de(1); }", "float fade(float d)"),
            (
                "void f() { le$0rp(sun.color, sun.color, sun.range); }",
                "float3 lerp(float3, float3, float)",
            ),
            (
                "void f() { sky.Sam$0ple(smooth, sun.color); }",
                "float4 Sample(SamplerState, float3)",
            ),
            (
                "void g(int a) {} void g(Light b) {} void f() { $0g(sun); broken( }",
                "void g(Light b)",
            ),
            ("void f() { int x; x$0 = oops; }", "int x"),
        ] {
            let hover = editor.ask_in(file, "hover", &format!("{TOP}{code}"));
            assert_eq!(
                hover["contents"]["value"],
                format!("```hlsl\n{wanted}\n```"),
                "{file}: {code}"
            );
        }
    }
}

#[test]
fn definitions_are_found_across_files() {
    let editor = Editor::with(&[
        ("lib.hlsli", HEADER),
        ("shapes.slang", "\nfloat area<T>(T t) { return 1; }"),
    ]);
    for (file, code, home, line, character) in [
        ("a.hlsl", "void f() { sun.ra$0nge; }", "lib.hlsli", 0, 35),
        (
            "a.hlsl",
            "void g();\nvoid f() { $0g(); }\nvoid g() {}",
            "a.hlsl",
            6,
            5,
        ),
        ("a.slang", "Li$0ght other;", "lib.hlsli", 0, 7),
        (
            "a.slang",
            "import shapes; void f() { ar$0ea(1); }",
            "shapes.slang",
            1,
            6,
        ),
        ("a.slang", "import sha$0pes;", "shapes.slang", 0, 0),
    ] {
        let found = editor.ask_in(file, "definition", &format!("{TOP}{code}"));
        assert_eq!(found["uri"], editor.uri(home), "{code}");
        assert_eq!(
            found["range"]["start"],
            json!({ "line": line, "character": character }),
            "{code}"
        );
    }
}

#[test]
fn completion_copes_with_half_typed_code() {
    for file in FILES {
        let editor = start();
        for (code, offered, withheld) in [
            ("void f() { float a = max(sun.$0", "color range fade", "sun"),
            ("void f() { sun.$0\n return; }\nvoid g() {}", "color", "xyz"),
            ("void f() { if (normalize(sun.color).x$0\n}", "xyz rgb", "w"),
            (
                "void f() { sky.$0 }",
                "Sample SampleLevel GetDimensions",
                "Load",
            ),
            ("void f() { Mode::$0 }", "Day Night", "sun"),
            (
                "void f(int p) { { int gone; } int here; $0 int later; }",
                "p here sun HALF lerp float4x4 while",
                "gone later range",
            ),
            (
                "struct S { int own; void m() { $0 } };",
                "own m sun",
                "range",
            ),
            (
                "void f() { for (int i = 0; i < 2; i++) {} int here; if ($0",
                "here",
                "i",
            ),
        ] {
            let found = editor.ask_in(file, "completion", &format!("{TOP}{code}"));
            let labels = all(&found, "label");
            for name in offered.split(' ') {
                assert!(labels.contains(&name), "{file}: {code}: {name}");
            }
            for name in withheld.split(' ') {
                assert!(!labels.contains(&name), "{file}: {code}: {name}");
            }
        }
    }
}

#[test]
fn slang_offers_what_interfaces_and_extensions_lend() {
    let editor = start();
    let types = "interface I { int asked(); } struct S { int own; } extension S { int lent() { return 1; } }\n";
    for (code, wanted) in [
        ("void f<T : I>(T t) { t.$0 }", &["asked"][..]),
        ("void f(S* s) { s->$0 }", &["own", "lent"]),
        ("ConstantBuffer<S> s; void f() { s.$0 }", &["own", "lent"]),
    ] {
        let found = editor.ask_in("a.slang", "completion", &format!("{types}{code}"));
        assert_eq!(all(&found, "label"), wanted, "{code}");
    }
}

#[test]
fn every_method_that_is_offered_exists() {
    let editor = start();
    for ty in [
        "Texture2D",
        "TextureCube",
        "Texture3D",
        "Texture2DMS<float4>",
        "RWTexture2D<float4>",
        "Buffer<float>",
        "RWStructuredBuffer<int>",
        "AppendStructuredBuffer<int>",
        "ConsumeStructuredBuffer<int>",
        "RWByteAddressBuffer",
        "RayQuery<0>",
        "inout LineStream<float>",
    ] {
        let found = editor.ask_in(
            "a.hlsl",
            "completion",
            &format!("void f({ty} x) {{ x.$0 }}"),
        );
        let methods = all(&found, "label");
        assert!(!methods.is_empty(), "{ty}");
        let calls: String = methods.iter().map(|name| format!("x.{name}();")).collect();
        let editor = start();
        editor.open("b.hlsl", &format!("void f({ty} x) {{ {calls} }}"));
        let errors = editor.diagnostics("b.hlsl");
        assert!(!all(&errors, "code").contains(&"no-member"), "{errors}");
    }
}

#[test]
fn signatures_are_those_of_functions_methods_and_intrinsics() {
    for file in FILES {
        let editor = start();
        for (code, label) in [
            ("void f() { sun.fade($0", "float fade(float d)"),
            ("void f() { clamp(1, $0); }", "clamp(T, T, T)"),
            (
                "void f() { sky.SampleLevel($0); }",
                "SampleLevel(sampler, location, lod, [offset])",
            ),
        ] {
            let help = editor.ask_in(file, "signatureHelp", &format!("{TOP}{code}"));
            assert_eq!(all(&help["signatures"], "label"), [label], "{file}");
        }
    }
}

#[test]
fn symbols_nest() {
    for file in FILES {
        let code =
            format!("{TOP}namespace n {{ struct S {{ int x; void m() {{ int local; }} }}; }}");
        let symbols = start().ask_in(file, "documentSymbol", &code);
        let names = all(&symbols, "name");
        assert_eq!(names[..4], ["sun", "sky", "smooth", "Mode"], "{file}");
        assert_eq!(
            all(&symbols[names.len() - 1]["children"][0]["children"], "name"),
            ["x", "m"]
        );
    }
}

#[test]
fn offsets_follow_each_language() {
    let code = "struct S { float a;\nfloat2 b; };\nStructuredBuffer<S> items;\ncbuffer C { float c;\nfloat3 d; }\nstruct Plain { int e; };";
    assert_eq!(
        start().hints("a.hlsl", code),
        ["0: offset 0", "1: offset 4", "3: offset 0", "4: offset 4"]
    );
    assert_eq!(
        start().hints("a.slang", code),
        ["0: offset 0", "1: offset 8", "3: offset 0", "4: offset 16"]
    );
}

#[test]
fn every_prefix_of_a_shader_can_be_asked_about() {
    let hlsl = "template <typename T> T id(T é) { return é; } namespace n { struct S : Light { int x : 3; }; }\n\
                [numthreads(1, 1, 1)] void main(uint3 i : SV_GroupID) { switch (i.x) { case Mode::Day: id<int>((int)sun.range); } }";
    let slang = "interface I { property int p { get; } } extension<T : I> T { __init() {} }\n\
                 func f<let n : int>(a : int[n]) -> int { let g = (int x) => x; __target_switch { case spirv: return g(a[0]); } }";
    for (file, code) in FILES.into_iter().zip([hlsl, slang]) {
        let editor = start();
        for (end, _) in code.char_indices() {
            let params = editor.point(file, &format!("{TOP}{}$0", &code[..end]));
            for method in [
                "hover",
                "completion",
                "signatureHelp",
                "documentSymbol",
                "semanticTokens/full",
            ] {
                let answer = editor.request(&format!("textDocument/{method}"), params.clone());
                // Only a crash leaves no draft.
                assert!(
                    method != "documentSymbol" || answer != Value::Null,
                    "{}",
                    &code[..end]
                );
            }
        }
    }
}
