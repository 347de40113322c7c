//! What depends on the files around a document.

use serde_json::json;

use crate::editor::{Editor, all, database};

const SHADER: &str =
    "#version 450\n#define T float\n#ifdef WITH\n#include \"inner/h.glsl\"\n#endif\nvoid main() {}";

#[test]
fn a_file_has_the_flags_of_its_first_command() {
    let text = "#version 450\nvoid main() { int x = A; }";
    let editor = Editor::with(&[
        ("a.comp", text),
        (
            "compile_commands.json",
            &database(&["-DA a.comp", "a.comp"]),
        ),
    ]);
    editor.open("a.comp", text);
    assert_eq!(editor.diagnostics("a.comp"), json!([]));
    editor.write("other.json", &database(&["-DB a.comp"]));
    let settings = json!({ "settings": { "commands": ["other.json"] } });
    editor.notify("workspace/didChangeConfiguration", settings);
    assert_eq!(
        all(&editor.diagnostics("a.comp"), "message"),
        ["`A` is not declared"]
    );
}

#[test]
fn a_faulty_database_is_named() {
    let editor = Editor::with(&[("build/compile_commands.json", "[{")]);
    editor.open("a.comp", "");
    let shown = editor.notified("window/showMessage", |_| true);
    assert!(
        shown["message"]
            .as_str()
            .unwrap()
            .contains("compile_commands.json: EOF")
    );
}

#[test]
fn a_header_alone_is_checked_through_a_command_that_includes_it() {
    let commands = database(&["a.comp", "-DWITH a.comp"]);
    let editor = Editor::with(&[
        ("a.comp", SHADER),
        ("inner/h.glsl", ""),
        ("compile_commands.json", &commands),
    ]);
    editor.open("inner/h.glsl", "T good = 1.0;\nT bad = true;");
    let found = editor.diagnostics("inner/h.glsl");
    assert_eq!(
        (all(&found, "code"), &found[0]["range"]["start"]["line"]),
        (vec!["type-mismatch"], &json!(1))
    );
    editor.open("unused.glsl", "T unknown;");
    assert_eq!(editor.diagnostics("unused.glsl"), json!([]));
}

#[test]
fn workspace_symbols_come_from_files_that_are_not_open() {
    let editor = Editor::with(&[
        (
            "a.comp",
            "#version 450\n#include \"h.glsl\"\nvoid main() { int lightless; }",
        ),
        (
            "b.comp",
            "#version 450\n#include \"h.glsl\"\nvoid main() {}",
        ),
        ("h.glsl", "struct Light { int x; };\n#define MAX_LIGHTS 4"),
        ("c.hlsl", "struct S { void lightUp() {} };"),
        ("d.slang", "interface ILongHit {}"),
    ]);
    let search = |query| editor.request("workspace/symbol", json!({ "query": query }));
    assert_eq!(
        all(&search("light"), "name"),
        ["Light", "lightUp", "MAX_LIGHTS"]
    );
    assert_eq!(all(&search("ilh"), "name"), ["ILongHit"]);
    editor.open("h.glsl", "int light;");
    assert_eq!(all(&search("light"), "name"), ["light", "lightUp"]);
}

#[test]
fn without_flags_an_include_is_the_only_file_of_its_name() {
    let text = "#version 450\n#include \"one.h\"\n#include \"two.h\"\nvoid main() { one(); }";
    let editor = Editor::with(&[
        ("x/one.h", "void one() {}"),
        ("x/two.h", ""),
        ("y/two.h", ""),
    ]);
    editor.open("a.comp", text);
    assert_eq!(
        all(&editor.diagnostics("a.comp"), "message"),
        ["cannot include `two.h`: no such file"]
    );
}
