//! GLSL.

use serde_json::{Value, json};

use crate::editor::{Editor, all};

const HEADER: &str = "struct Light { vec3 color; float range; };\n#define HALF 0.5\nfloat fade(Light light, float d) { return d / light.range; }\n";
const TOP: &str = "#version 450\n#extension GL_KHR_shader_subgroup_arithmetic : enable\n#include \"lib.glsl\"\n\
                   layout(binding = 0) uniform Scene { Light sun; } scene;\nlayout(binding = 1) uniform samplerCube sky;\n";

fn start(options: Value) -> Editor {
    Editor::start(options, &[("lib.glsl", HEADER)])
}

impl Editor {
    fn ask(&self, method: &str, code: &str) -> Value {
        self.ask_in("a.frag", method, &format!("{TOP}{code}"))
    }
}

#[test]
fn diagnostics_follow_edits_and_settings() {
    let editor = start(json!({ "profiles": ["wgsl"] }));
    editor.open("a.comp", "#version 450\r\n/* 🙂é */ void main() { oops; }");
    assert_eq!(
        editor.diagnostics("a.comp")[0]["range"],
        json!({ "start": { "line": 1, "character": 24 }, "end": { "line": 1, "character": 28 } })
    );

    editor.open(
        "a.comp",
        "#version 450\nvoid f() { double d; d *= 2.0; }\nvoid main() { f(); }",
    );
    let found = editor.diagnostics("a.comp");
    assert_eq!(
        (&found[0]["code"], &found[0]["severity"]),
        (&json!("uninitialized"), &json!(2))
    );
    assert!(
        all(&found, "message")[1].contains("`wgsl`")
            && found[1]["relatedInformation"][0]["location"]["range"]["start"]["line"] == 2
    );

    editor.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": { "glisten": { "profiles": ["wgls"] } } }),
    );
    assert!(
        editor.notified("window/showMessage", |_| true)["message"]
            .as_str()
            .unwrap()
            .contains("did you mean `wgsl`")
    );
    editor.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": { "glisten": { "lints": ["no-all"] } } }),
    );
    assert_eq!(editor.diagnostics("a.comp"), json!([]));

    editor.request("shutdown", Value::Null);
    editor.notify("exit", Value::Null);
    assert!(editor.server.join().unwrap());
}

#[test]
fn an_unsaved_header_is_checked_through_its_shader() {
    let editor = start(Value::Null);
    editor.open("a.frag", &format!("{TOP}void main() {{}}"));
    assert_eq!(editor.diagnostics("a.frag"), json!([]));
    editor.open("lib.glsl", &format!("{HEADER}float bad = true;"));
    assert_eq!(editor.diagnostics("a.frag")[0]["range"]["start"]["line"], 2);
    assert_eq!(
        editor.diagnostics("lib.glsl")[0]["range"]["start"]["line"],
        3
    );
    assert!(
        all(
            &editor.ask_in(
                "lib.glsl",
                "completion",
                &format!("{HEADER}void f() {{ $0 }}")
            ),
            "label"
        )
        .contains(&"subgroupAdd")
    );
}

#[test]
fn a_missing_include_hides_no_error() {
    let editor = start(
        json!({ "glisten": { "autoNumbering": true, "stage": null, "trace": { "server": "off" } } }),
    );
    let text =
        "#version 450\n#include \"new.glsl\"\nout float foo; // \"\nvoid main() { f$0oo = NEW; }";
    editor.open("a.frag", &text.replace("$0", ""));
    assert_eq!(
        all(&editor.diagnostics("a.frag"), "message"),
        [
            "cannot include `new.glsl`: no such file",
            "`NEW` is not declared"
        ]
    );
    assert!(
        editor.ask_in("a.frag", "hover", text)["contents"]["value"]
            .as_str()
            .unwrap()
            .contains("float foo")
    );
    editor.open("new.glsl", "#define NEW 1.0");
    assert_eq!(editor.diagnostics("a.frag"), json!([]));
}

#[test]
fn hover_gives_type_and_requirement() {
    let editor = start(Value::Null);
    for (code, wanted) in [
        ("void main() { /* é🙂 */ scene.sun.col$0or; }", "vec3 color"),
        ("void main() { scene.sun.color.z$0y; }", "vec2 zy"),
        (
            "void main() { int x = 1; { const float x = HALF; $0x; } }",
            "const float x = 0.5",
        ),
        ("void main() { HA$0LF; }", "#define HALF 0.5"),
        (
            "void main() { fa$0de(scene.sun, 1.0); }",
            "float fade(Light light, float d)\n```",
        ),
        (
            "void main() { tex$0ture(sky, vec3(0)); }",
            "vec4 texture(samplerCube, vec3)",
        ),
        (
            "void main() { subgroup$0Add(1u); }",
            "Requires `spirv_1_3 + spvGroupNonUniformArithmetic | GL_KHR_shader_subgroup_arithmetic | sm_6_0",
        ),
        (
            "double g(double x) { return x * x; }\nvoid $0f() { g(1.0lf); }\nvoid main() {}",
            "Requires `spvFloat64 | ",
        ),
        (
            "void main() { gl_Frag$0Coord; broken( }",
            "in vec4 gl_FragCoord",
        ),
    ] {
        let hover = editor.ask("hover", code);
        assert!(
            hover["contents"]["value"]
                .as_str()
                .is_some_and(|text| text.contains(wanted)),
            "{code}: {hover}"
        );
    }
    assert_eq!(editor.ask("hover", "// sc$0ene"), Value::Null);
}

#[test]
fn definitions_are_found_across_includes() {
    let editor = start(Value::Null);
    for (code, file, line, character) in [
        ("void main() { fa$0de(scene.sun, 1.0); }", "lib.glsl", 2, 6),
        ("void main() { scene.sun.ran$0ge; }", "lib.glsl", 0, 33),
        ("Li$0ght other;", "lib.glsl", 0, 7),
        ("float x = HALF$0;", "lib.glsl", 1, 8),
        (
            "void f(int a) {} void f(bool b) {} void main() { $0f(true); }",
            "a.frag",
            5,
            22,
        ),
        ("int x; void main() { { int x; } $0x; }", "a.frag", 5, 4),
    ] {
        let found = editor.ask("definition", code);
        assert_eq!(
            (&found["uri"], &found["range"]["start"]),
            (
                &json!(editor.uri(file)),
                &json!({ "line": line, "character": character })
            ),
            "{code}"
        );
    }
    assert_eq!(
        editor.ask_in("a.frag", "definition", &TOP.replace("lib.", "li$0b."))["uri"],
        editor.uri("lib.glsl")
    );
}

#[test]
fn completion_copes_with_half_typed_code() {
    let editor = start(Value::Null);
    assert_eq!(
        all(
            &editor.ask("completion", "void main() { float a = max(scene.sun.$0"),
            "label"
        ),
        ["color", "range"]
    );
    assert!(
        all(
            &editor.ask(
                "completion",
                "void main() { normalize(scene.sun.color).x$0\n}"
            ),
            "label"
        )
        .contains(&"xyz")
    );
    for (file, legal, illegal) in [
        ("a.frag", "gl_FragCoord", "gl_Position"),
        ("a.vert", "gl_Position", "dFdx"),
        ("a.comp", "barrier", "subgroupBallot"),
    ] {
        let found = editor.ask_in(
            file,
            "completion",
            &format!("{TOP}void main() {{ {{ int gone; }} int here; if ($0"),
        );
        let labels = all(&found, "label");
        assert_eq!(
            [legal, illegal, "here", "gone", "fade"].map(|name| labels.contains(&name)),
            [true, false, true, false, true],
            "{file}"
        );
    }
}

#[test]
fn signatures_follow_the_arguments() {
    let editor = start(Value::Null);
    for (code, label, parameter) in [
        (
            "void main() { fade(Light(vec3(1, 2, 3), 1), /* , */ (1 + $0",
            "float fade(Light light, float d)",
            1,
        ),
        (
            "void main() { textureLod(sky, $0); }",
            "vec4 textureLod(samplerCube, vec3, float)",
            1,
        ),
        (
            "void main() { texelFetch($0); }",
            "vec4 texelFetch(sampler2D, ivec2, int)",
            0,
        ),
        (
            "void main() { distance(a, $0",
            "float distance(genFType, genFType)",
            1,
        ),
        (
            "void main() { fade(scene.sun, float($0",
            "float fade(Light light, float d)",
            1,
        ),
    ] {
        let help = editor.ask("signatureHelp", code);
        assert_eq!(
            (
                all(&help["signatures"], "label")[0],
                &help["activeParameter"]
            ),
            (label, &json!(parameter)),
            "{code}"
        );
    }
}

#[test]
fn symbols_are_those_of_the_document() {
    let symbols = start(Value::Null).ask("documentSymbol", "void main() {\n int local;\n}");
    assert_eq!(
        (all(&symbols, "name"), all(&symbols[0]["children"], "name")),
        (vec!["scene", "sky", "main"], vec!["sun"])
    );
    assert_eq!(symbols[2]["range"]["end"]["line"], 7);
}

#[test]
fn every_prefix_of_a_shader_can_be_asked_about() {
    let editor = start(json!({ "profiles": ["metal"] }));
    let code = "#extension GL_GLISTEN_capabilities : require\n[[require(fragment)]] float f(out int é[2]) { __target_switch { case spirv: \
                return texture(sky, scene.sun.color.zyx).r; } } // ß\nvoid main() { for (int i = 0; i < 2; i++) fade(scene.sun, HALF); }";
    for (end, _) in code.char_indices() {
        for method in [
            "hover",
            "definition",
            "completion",
            "signatureHelp",
            "documentSymbol",
        ] {
            editor.ask(method, &format!("{}$0", &code[..end]));
        }
    }
}

#[test]
fn completion_offers_the_words_and_macros_of_the_dialect() {
    let editor = start(json!({ "defines": ["FROM_FLAG"] }));
    let found = editor.ask("completion", "void main() { $0 }\n#define LATER");
    let labels = all(&found, "label");
    for name in [
        "while",
        "flat",
        "mat2x3",
        "usampler2DArray",
        "gl_MaxDrawBuffers",
        "HALF",
        "FROM_FLAG",
        "VULKAN",
    ] {
        assert!(labels.contains(&name), "{name}");
    }
    for name in ["f16vec2", "rayPayloadEXT", "goto", "LATER"] {
        assert!(!labels.contains(&name), "{name}");
    }
    assert!(
        all(&editor.ask("completion", "#extension GL_$0"), "label").contains(&"GL_EXT_ray_query")
    );
}

#[test]
fn quick_fixes_leave_no_diagnostic() {
    let textures = "layout(binding = 0) uniform sampler2D all[4];\nlayout(location = 0) flat in int i;\nlayout(location = 0) out vec4 color;\n";
    let sampled = "Texture2D all[4]; SamplerState s : register(s9);\n[shader(\"pixel\")] float4 main(nointerpolation int i : I) : SV_Target { return all[i + 1].Sample(s, 0); }";
    for (file, text, wanted) in [
        (
            "a.comp",
            "#version 450\nvoid main() { int count; cuont = 1; }".into(),
            "count = 1",
        ),
        (
            "a.comp",
            "#version 450\nvoid main() { int64_t x; }".into(),
            "450\n#extension GL_",
        ),
        (
            "a.frag",
            format!(
                "#version 450\n{textures}void main() {{ color = texture(all[i + 1], vec2(0)); }}"
            ),
            "all[nonuniformEXT(i + 1)]",
        ),
        (
            "a.hlsl",
            sampled.into(),
            "all[NonUniformResourceIndex(i + 1)]",
        ),
        (
            "a.slang",
            sampled.into(),
            "all[NonUniformResourceIndex(i + 1)]",
        ),
        (
            "a.slang",
            "struct S { int count; } int f(S s) { return s.cuont; }".into(),
            "s.count",
        ),
    ] {
        let text: String = text;
        let editor = start(Value::Null);
        editor.open(file, &text);
        let found = editor.diagnostics(file);
        let params = json!({ "textDocument": { "uri": editor.uri(file) }, "range": found[0]["range"], "context": { "diagnostics": found } });
        let actions = editor.request("textDocument/codeAction", params);
        let fixed = editor.edited(file, &text, &actions[0]["edit"]);
        assert!(fixed.contains(wanted), "{fixed}: {found}");
        editor.open(file, &fixed);
        assert_eq!(editor.diagnostics(file), json!([]), "{fixed}");
    }
}

#[test]
fn offsets_follow_the_layout_of_each_block() {
    let code = "#version 450\nstruct S { float a[2];\nfloat b; };\nlayout(binding = 0) uniform U { S u; };\n\
                layout(binding = 1) buffer B { float c,\nd;\nS e; };\nin V { float f; };";
    assert_eq!(
        start(Value::Null).hints("a.frag", code),
        [
            "1: offset 0",
            "2: offset 8 or 32",
            "3: offset 0",
            "4: offset 0",
            "5: offset 4",
            "6: offset 8"
        ]
    );
}

#[test]
fn tokens_tell_kinds_and_dim_what_is_left_out() {
    let text = "#version 450\n#define N n\nconst int n = 1;\n#if 0\n  gone(é);\n\n#else\nvoid f(int p) { abs(p + N); }\n#endif";
    let data = start(Value::Null).ask_in("a.comp", "semanticTokens/full", text)["data"].clone();
    let numbers: Vec<usize> = serde_json::from_value(data).unwrap();
    let mut line = 0;
    let mut column = 0;
    let mut tokens = Vec::new();
    for token in numbers.chunks(5) {
        line += token[0];
        column = token[1] + if token[0] == 0 { column } else { 0 };
        let letters = text.lines().nth(line).unwrap().chars();
        let word: String = letters.skip(column).take(token[2]).collect();
        tokens.push(format!("{word}:{}:{}", token[3], token[4]));
    }
    // Comment is 0, variable 1, parameter 2, function 4 and macro 12. The bits are declaration, readonly and library.
    assert_eq!(
        tokens,
        [
            "N:12:1",
            "n:1:2",
            "n:1:3",
            "  gone(é);:0:0",
            "f:4:1",
            "p:2:1",
            "abs:4:4",
            "p:2:0",
            "N:12:0"
        ]
    );
}

#[test]
fn shaders_for_browsers_are_read_as_render_reads_them() {
    for text in [
        "void mainImage(out vec4 c, vec2 p) { c = vec4(iTime, oops, p); }",
        "varying vec2 p; void main() { gl_FragColor = vec4(p, oops, 1); }",
    ] {
        let editor = start(Value::Null);
        editor.open("a.glsl", text);
        assert_eq!(
            all(&editor.diagnostics("a.glsl"), "message"),
            ["`oops` is not declared"]
        );
    }
}
