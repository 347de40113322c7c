//! Codes, their explanations and their edits, and the flags that watch passes.

mod common;

use common::Folder;
use glisten_base::Code;
use serde_json::{Value, json};

fn diagnostics(folder: &Folder, line: &str) -> Vec<Value> {
    let ran = folder.run(&format!("{line} --format json"));
    let report: Value = serde_json::from_str(&ran.out).expect(&ran.err);
    report["shaders"][0]["diagnostics"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn every_code_is_explained_and_its_example_draws_it() {
    let empty = Folder::with(&[]);
    assert_eq!(empty.ok("explain").lines().count(), Code::ALL.len());
    for code in Code::ALL.iter().map(|code| code.name()) {
        let text = empty.ok(&format!("explain {code}"));
        let Some((_, example)) = text.split_once("For example, `glisten ") else {
            continue;
        };
        let (line, source) = example.split_once("` reports it for:\n\n").unwrap();
        let source: String = source
            .lines()
            .map(|line| format!("{}\n", line.trim_start()))
            .collect();
        let folder = Folder::with(&[(line.rsplit(' ').next().unwrap(), &source)]);
        if line.starts_with("check") {
            let found = diagnostics(&folder, line);
            assert!(found[0]["code"] == code, "{code}: {found:?}");
        } else {
            assert_ne!(folder.run(line).status, 0, "{code}");
        }
    }
    empty.fails("explain no-overlaod", 2, "did you mean `no-overload`");
}

#[test]
fn an_edit_names_the_physical_place_and_never_a_macro() {
    let source = "#version 450\n#define BAD totla\n#line 70\nvoid main() { int count; cuont++; }\nvoid f() { int total; BAD++; }";
    let found = diagnostics(&Folder::with(&[("a.comp", source)]), "check a.comp");
    assert_eq!(found[0]["line"], 70);
    assert_eq!(
        found[0]["edit"],
        json!({ "file": "a.comp", "line": 4, "column": 26, "end_line": 4, "end_column": 31, "replacement": "count" })
    );
    assert_eq!(
        (&found[1]["line"], &found[1]["edit"]),
        (&json!(71), &Value::Null)
    );
}

#[test]
fn passes_are_printed_and_timed() {
    let source = "#version 450\nlayout(binding = 0) buffer B { int o; };\nvoid main() { int x = 20; o = x + 22; }";
    let folder = Folder::with(&[("a.comp", source)]);
    let log = |flags: &str| folder.run(&format!("compile -O a.comp {flags}")).err;
    let simplified = log("--print-ir-after simplify");
    assert!(
        simplified.starts_with("// ---- after simplify\n") && simplified.contains("42"),
        "{simplified}"
    );
    assert_eq!(simplified.matches("// ---- after").count(), 1);
    assert!(log("--print-ir-after all").starts_with("// ---- after lower\n"));
    assert!(log("--print-ir-after fold").contains("no pass `fold` ran, only lower, "));
    let times = log("--time-passes");
    assert!(
        times.contains(" ms  parse\n") && times.ends_with(" ms  write\n"),
        "{times}"
    );
    assert!(
        folder
            .run("check a.comp --time-passes")
            .err
            .contains(" ms  divergence\n")
    );
}
