//! Talks to the server as an editor would. In a text, `$0` is the cursor.

use std::thread::JoinHandle;

use lsp_server::{Connection, Message, Notification, Request};
use serde_json::{Value, json};

struct Editor {
    connection: Connection,
    server: JoinHandle<bool>,
    folder: tempfile::TempDir,
}

const HEADER: &str = "struct Light { vec3 color; float range; };\n#define HALF 0.5\nfloat fade(Light light, float d) { return d / light.range; }\n";
const TOP: &str = "#version 450\n#extension GL_KHR_shader_subgroup_arithmetic : enable\n#include \"lib.glsl\"\n\
                   layout(binding = 0) uniform Scene { Light sun; } scene;\nlayout(binding = 1) uniform samplerCube sky;\n";

impl Editor {
    fn start(options: Value) -> Editor {
        let (theirs, connection) = Connection::memory();
        let server = std::thread::spawn(|| {
            glisten_compiler::with_deep_stack(|| glisten_lsp::serve(theirs).is_ok()).unwrap()
        });
        let editor = Editor {
            connection,
            server,
            folder: tempfile::Builder::new().prefix("é d").tempdir().unwrap(),
        };
        std::fs::write(editor.folder.path().join("lib.glsl"), HEADER).unwrap();
        editor.request(
            "initialize",
            json!({ "capabilities": {}, "initializationOptions": options }),
        );
        editor.notify("initialized", json!({}));
        editor
    }

    fn uri(&self, name: &str) -> String {
        let folder = self.folder.path().canonicalize().unwrap();
        format!(
            "file://{}/{name}",
            folder.to_str().unwrap().replace("é ", "%C3%A9%20")
        )
    }

    fn notify(&self, method: &str, params: Value) {
        self.connection
            .sender
            .send(Notification::new(method.into(), params).into())
            .unwrap();
    }

    fn next<T>(&self, pick: impl Fn(Message) -> Option<T>) -> T {
        let messages = std::iter::repeat_with(|| {
            self.connection
                .receiver
                .recv_timeout(std::time::Duration::from_secs(60))
                .unwrap()
        });
        messages.filter_map(pick).next().unwrap()
    }

    fn request(&self, method: &str, params: Value) -> Value {
        self.connection
            .sender
            .send(Request::new(1.into(), method.into(), params).into())
            .unwrap();
        let response = self.next(|message| {
            if let Message::Response(response) = message {
                Some(json!(response))
            } else {
                None
            }
        });
        assert_eq!(response["error"], Value::Null);
        response["result"].clone()
    }

    fn notified(&self, method: &str, is_it: impl Fn(&Value) -> bool) -> Value {
        self.next(|message| match message {
            Message::Notification(it) if it.method == method && is_it(&it.params) => {
                Some(it.params)
            }
            _ => None,
        })
    }

    fn open(&self, name: &str, text: &str) {
        self.notify(
            "textDocument/didOpen",
            json!({ "textDocument": { "uri": self.uri(name), "languageId": "glsl", "version": 1, "text": text } }),
        );
    }

    fn diagnostics(&self, name: &str) -> Value {
        self.notified("textDocument/publishDiagnostics", |params| {
            params["uri"] == self.uri(name)
        })["diagnostics"]
            .clone()
    }

    fn ask_in(&self, name: &str, method: &str, text: &str) -> Value {
        let before = text.split("$0").next().unwrap();
        let position = json!({ "line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().encode_utf16().count() });
        self.open(name, &text.replace("$0", ""));
        self.request(
            &format!("textDocument/{method}"),
            json!({ "textDocument": { "uri": self.uri(name) }, "position": position }),
        )
    }

    fn ask(&self, method: &str, code: &str) -> Value {
        self.ask_in("a.frag", method, &format!("{TOP}{code}"))
    }
}

fn all<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[key].as_str().unwrap())
        .collect()
}

#[test]
fn diagnostics_follow_edits_and_settings() {
    let editor = Editor::start(json!({ "profiles": ["wgsl"] }));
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
    let editor = Editor::start(Value::Null);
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
fn a_missing_include_is_one_error_until_it_is_opened() {
    let editor = Editor::start(
        json!({ "glisten": { "autoNumbering": true, "stage": null, "trace": { "server": "off" } } }),
    );
    let text =
        "#version 450\n#include \"new.glsl\"\nout float foo; // \"\nvoid main() { f$0oo = NEW; }";
    editor.open("a.frag", &text.replace("$0", ""));
    assert_eq!(
        all(&editor.diagnostics("a.frag"), "message"),
        ["cannot include `new.glsl`: no such file"]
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
    let editor = Editor::start(Value::Null);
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
    let editor = Editor::start(Value::Null);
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
    let editor = Editor::start(Value::Null);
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
    let editor = Editor::start(Value::Null);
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
    let symbols = Editor::start(Value::Null).ask("documentSymbol", "void main() {\n int local;\n}");
    assert_eq!(
        (all(&symbols, "name"), all(&symbols[0]["children"], "name")),
        (vec!["scene", "sky", "main"], vec!["sun"])
    );
    assert_eq!(symbols[2]["range"]["end"]["line"], 7);
}

#[test]
fn every_prefix_of_a_shader_can_be_asked_about() {
    let editor = Editor::start(json!({ "profiles": ["metal"] }));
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
fn a_misspelled_name_has_a_quick_fix() {
    let editor = Editor::start(json!({}));
    editor.open(
        "a.comp",
        "#version 450\nvoid main() { int count; cuont = 1; }",
    );
    let found = editor.diagnostics("a.comp");
    let uri = editor.uri("a.comp");
    let params = json!({ "textDocument": { "uri": uri }, "range": found[0]["range"], "context": { "diagnostics": found } });
    let actions = editor.request("textDocument/codeAction", params);
    assert_eq!(
        actions[0]["edit"]["changes"][&uri],
        json!([{ "range": found[0]["range"], "newText": "count" }])
    );
}
