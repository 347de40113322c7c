//! References and rename. In these texts, `@` is a word that the rename must change.

use serde_json::Value;

use crate::editor::{Editor, database};

const OLD: &str = "old";

/// Renames what is at the cursor of the first file, and gives all files as they then are.
fn rename(files: &[(&str, &str)], new: &str) -> Result<Vec<String>, String> {
    let texts: Vec<_> = files.iter().map(|file| file.1.replace('@', OLD)).collect();
    let files: Vec<_> = files
        .iter()
        .zip(&texts)
        .map(|(file, text)| (file.0, text.as_str()))
        .collect();
    let editor = Editor::with(&files);
    let mut params = editor.point(files[0].0, files[0].1);
    params["newName"] = new.into();
    let edit = editor.try_request("textDocument/rename", params.clone())?;
    let references = editor.request("textDocument/references", params);
    let changes = edit["changes"].as_object().unwrap().values();
    assert_eq!(
        references.as_array().map(Vec::len),
        changes.map(|edits| Some(edits.as_array()?.len())).sum()
    );
    Ok(files
        .iter()
        .map(|file| editor.edited(file.0, file.1, &edit))
        .collect())
}

#[track_caller]
fn renames(files: &[(&str, &str)]) {
    let wanted = files
        .iter()
        .map(|file| file.1.replace('@', "fresh").replace("$0", ""));
    assert_eq!(rename(files, "fresh"), Ok(wanted.collect()));
}

#[track_caller]
fn refuses(files: &[(&str, &str)], new: &str, reason: &str) {
    let outcome = rename(files, new);
    assert!(
        outcome.as_ref().is_err_and(|why| why.contains(reason)),
        "{outcome:?}"
    );
}

fn glsl(code: &str) -> String {
    format!("#version 450\n{code}")
}

#[test]
fn glsl_names_are_renamed_by_their_meaning() {
    for code in [
        "int @; void main() { $0@++; { int old = @; old++; } } // old",
        "float @(float old); float old(int x) { return 1.0; } float @(float x) { return x; } void main() { $0@(old(1)); }",
        "struct @ { int old; }; void main() { $0@ a[1] = @[](@(1)); a[0].old++; }",
        "struct A { int @; }; struct B { int old; }; void main() { A a; B b; a.$0@ = b.old; }",
        "layout(binding = 0) buffer B { int @; }; void main() { $0@++; }",
        "layout(binding = 0) buffer B { int old; } @; void main() { $0@.old++; }",
        "#define TWICE(old) old + old\n#define SUM(x) x + @\nint @; void main() { SUM(TWICE($0@)); }",
        "#define BUMP @++\nvoid f() { int @ = 0; BUMP; } void main() { int $0@ = 0; BUMP; }",
        "#ifndef @\n#define $0@ 1\n#endif\n#define M @\n#if defined(@) && M\n#endif\n#undef @\nint old; void main() {}",
        "void f() {\n#if 0\nold;\n#endif\n} void main() { int $0@ = 1; @++; }",
        "layout(location = 0) out int @; invariant $0@; void main() { @ = 1; error; }",
    ] {
        renames(&[("a.frag", &glsl(code))]);
    }
}

#[test]
fn a_header_is_renamed_in_every_shader_that_includes_it() {
    let user = glsl("#include \"../lib/all.glsl\"\nvoid main() { @(); }");
    renames(&[
        ("lib/f.glsl", "void $0@() {}"),
        ("lib/all.glsl", "#include \"f.glsl\"\nvoid g() { @(); }"),
        ("a/a.comp", &user),
        ("b/b.vert", &user),
        ("c.comp", &glsl("void old() {} void main() { old(); }")),
    ]);
}

#[test]
fn each_command_explains_its_own_branch() {
    let shader = glsl("#ifdef A\nint @;\n#else\nfloat @;\n#endif\nvoid main() { $0@++; }");
    refuses(
        &[("a.comp", &shader)],
        "fresh",
        "`old` at a.comp:3 is unknown",
    );
    renames(&[
        ("a.comp", &shader),
        (
            "compile_commands.json",
            &database(&["a.comp", "-DA a.comp"]),
        ),
    ]);
}

#[test]
fn what_would_change_a_meaning_is_refused() {
    for (code, new, reason) in [
        (
            "int $0@; void main() { int x = 1; @ = x; }",
            "x",
            "would mean something else",
        ),
        (
            "int x; void main() { int $0@ = 1; x = @; }",
            "x",
            "would mean something else",
        ),
        (
            "float $0@(float x) { return x; } void main() { abs(1.0); }",
            "abs",
            "would mean something else",
        ),
        ("int x; int $0@; void main() {}", "x", "already declared"),
        (
            "#define X y\nint $0@; void main() { @++; }",
            "X",
            "would mean something else",
        ),
        (
            "int x; void main() { int $0@;\n#if 0\nx++;\n#endif\n}",
            "x",
            "`x` at a.comp:4 is unknown",
        ),
        (
            "#define M @\nvoid main() { int $0@;\n#if 0\nM;\n#endif\n}",
            "x",
            "a.comp:2 is unknown",
        ),
        (
            "#define P(a) a##ld\nint $0@; void main() { P(o)++; }",
            "x",
            "`##`",
        ),
        (
            "#include \"made.glsl\"\nint $0@; void main() {}",
            "x",
            "missing",
        ),
        ("int $0@; void main() { int = @; }", "x", "is unknown"),
        ("void $0main() {}", "x", "entry point"),
        ("int $0@; void main() {}", "while", "would have an error"),
        ("int $0@; void main() {}", "a b", "not a name"),
        ("void main() { $0abs(1); }", "x", "built in"),
    ] {
        refuses(&[("a.comp", &glsl(code))], new, reason);
    }
    let header = ("h.glsl", "#define $0@ 1\n#ifdef @\n#endif");
    let shader = glsl("#include \"h.glsl\"\nvoid main() {}");
    let commands = database(&["-Dold a.comp"]);
    refuses(
        &[
            header,
            ("a.comp", &shader),
            ("compile_commands.json", &commands),
        ],
        "x",
        "flag",
    );
    let lost = glsl("#include <h.glsl>\nint x = @; void main() {}");
    refuses(
        &[
            header,
            ("a.comp", &shader),
            ("b/b.comp", &lost),
            ("c/h.glsl", ""),
        ],
        "x",
        "b/b.comp includes a file that is missing",
    );
}

#[test]
fn hlsl_names_are_renamed_by_their_meaning() {
    for code in [
        "cbuffer old : register(b0) { float @; } float f(float x : old) { return $0@; }",
        "struct A { int @; int get() { return @ + this.@; } }; struct B : A {}; int f(B b, int old) { return b.$0@ + old; }",
        "struct @; struct @ { int x; }; static @ old; int f() { $0@ a; return a.x + old.x; }",
        "namespace @ { int f() { return 1; } } namespace @ { int g() { return $0@::f(); } } using namespace @;",
        "enum E { @ }; int f() { return $0@ + E::@; }",
        "struct S { int @(int x); }; int S::@(int x) { return x; } int old(); int f(S s) { return s.$0@(old()); }",
        "namespace n { int @() { return 1; } } using n::@; int f() { return $0@(); }",
        "template <typename T> T @(T x) { return x; } template <> int @<int>(int x) { return 0; } float f() { return $0@(1.0f) + @<int>(1); }",
        "template <typename @> struct Box { $0@ item; }; template <typename old> old id(old x) { return x; } int f(Box<int> b) { return id(b.item); }",
        "struct A { int @; }; struct B { int $0@; }; template <typename T> int of(T t) { return t.@; } int f(A a, B b) { return of(a) + of(b); }",
        "typedef float @; $0@ f() { typedef float old; return (old)1; }",
    ] {
        renames(&[("a.hlsl", code)]);
    }
    refuses(
        &[(
            "a.hlsl",
            "static int $0@; template <typename T> T f() { return @; }",
        )],
        "x",
        "is unknown",
    );
    refuses(
        &[(
            "a.hlsl",
            "float $0@(float x) { return x; } float f() { return @(1); }",
        )],
        "abs",
        "something else",
    );
}

#[test]
fn slang_names_are_renamed_by_their_meaning() {
    for code in [
        "interface I { int @(); } struct A : I { int $0@() { return 1; } } struct B { int old() { return 2; } }\n\
         extension int : I { int @() { return this; } } int f<T : I>(T t) { return t.@(); }",
        "interface I { associatedtype $0@; @ get(); } struct A : I { typealias @ = int; @ get() { return 1; } }",
        "struct S { property int @ { get { return 1; } } } int f(S s) { return s.$0@; }",
        "int f() { var @ = 1; let g = (int x) => x + $0@; return g(@); }",
        "cbuffer C { int @; } int f() { return $0@; }",
        "enum E { @, other } E f() { return E.$0@; }",
        "struct Box<@, let old2 : int> { $0@ items[old2]; } Box<int, 2> f(Box<int, 2> old) { return old; }",
        "int @(int x); int @(int x) { return x; } int f() { return $0@(1); }",
        "struct @ { int x; __init(int y) { x = y; } } extension @ { static int z() { return $0@(1).x; } }",
    ] {
        renames(&[("a.slang", code)]);
    }
    renames(&[
        (
            "main.slang",
            "import lib.light_kit; int f(Light l) { return l.$0@; }",
        ),
        (
            "other.slang",
            "import lib.light_kit; int f(Light l) { return l.@; }",
        ),
        (
            "lib/light-kit.slang",
            "module light_kit; __include part; public struct Light { public int @; }",
        ),
        (
            "lib/part.slang",
            "implementing light_kit; int g(Light l) { return l.@; }",
        ),
    ]);
}

#[test]
fn references_may_leave_out_declarations() {
    let editor = Editor::with(&[]);
    let mut params = editor.point("a.comp", &glsl("int x;\nvoid main() { $0x++; }"));
    params["context"]["includeDeclaration"] = false.into();
    let found = editor.request("textDocument/references", params);
    assert_eq!(
        (&found[0]["range"]["start"]["line"], &found[1]),
        (&2.into(), &Value::Null)
    );
}
