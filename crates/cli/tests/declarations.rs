//! Declarations, interfaces and expressions. Each file in `declarations/` holds shaders, each under a line
//! `=== NAME FLAGS` with the flags of `glisten glslang`.
//!
//! A line that ends in `// error: TEXT` must draw an error with that text, and no other line may draw
//! one. `//+ TEXT` must be in the module's assembly, and `//- TEXT` must not.

mod common;

use std::collections::BTreeSet;

use common::Folder;

fn check(header: &str, source: &str) {
    let (name, flags) = header.split_once(' ').unwrap_or((header, ""));
    let folder = Folder::with(&[(name, source)]);
    let ran = folder.run(&format!("glslang {flags} {name}"));
    let log = ran.out + &ran.err;
    let mut wanted = BTreeSet::new();
    let prefix = format!("ERROR: {name}:");
    let errors = || {
        log.lines()
            .filter_map(|line| line.strip_prefix(&prefix)?.split_once(':'))
    };
    for (number, line) in (1..).zip(source.lines()) {
        if let Some((_, text)) = line.split_once("// error: ") {
            wanted.insert(number);
            let is_it =
                |(at, message): (&str, &str)| at.parse() == Ok(number) && message.contains(text);
            assert!(
                errors().any(is_it),
                "{name}:{number}: no `{text}` in:\n{log}"
            );
        }
    }
    let blamed: BTreeSet<u32> = errors().filter_map(|(at, _)| at.parse().ok()).collect();
    assert_eq!(
        (&blamed, ran.status == 0),
        (&wanted, wanted.is_empty()),
        "{name}:\n{log}"
    );
    if source.contains("//+") {
        let assembly = folder.ok(&format!("glslang {flags} -H {name}"));
        let assembly = assembly.split_whitespace().collect::<Vec<_>>().join(" ");
        for line in source.lines() {
            if let Some((sign @ ("//+" | "//-"), text)) = line.split_once(' ') {
                assert_eq!(
                    assembly.contains(text),
                    sign == "//+",
                    "{name}: {line}\n{assembly}"
                );
            }
        }
    }
}

macro_rules! files {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let cases = include_str!(concat!("declarations/", stringify!($name), ".txt")).split("=== ").skip(1);
            for case in cases {
                let (header, source) = case.split_once('\n').unwrap();
                check(header, source);
            }
        }
    )*};
}

files!(stages numbering resources rules expressions textures extensions);

#[test]
fn resource_limits_narrow_essl_100() {
    let source = "#version 100\nuniform int n;\nvoid main() {\n float a[4];\n for (int i = 0; i < 4; i++) a[i] = 0.0;\n\
                  \x20a[n] = 1.0;\n while (n > 0) {}\n}\n";
    let folder = Folder::with(&[
        ("a.vert", source),
        ("a.conf", "whileLoops 0 generalVariableIndexing 0"),
    ]);
    folder.ok("glslang a.vert");
    let log = folder.run("glslang a.conf a.vert").out;
    assert!(
        !log.contains("a.vert:5") && log.contains("a.vert:6") && log.contains("a.vert:7"),
        "{log}"
    );
}

#[test]
fn relaxed_stages_share_one_block_of_uniforms() {
    let folder = Folder::with(&[
        (
            "a.vert",
            "#version 460\nuniform vec4 a; uniform float b; void main() { gl_Position = a * b; }",
        ),
        (
            "a.frag",
            "#version 460\nuniform vec2 c; uniform float b; out vec4 o; void main() { o = c.xyxy * b; }",
        ),
    ]);
    let assembly = folder.ok("glslang -V -R --aml --amb -H a.vert a.frag");
    for member in ["0 \"a\"", "1 \"b\"", "2 \"c\"", "2 Offset 24"] {
        assert_eq!(assembly.matches(member).count(), 2, "{member}\n{assembly}");
    }
}
