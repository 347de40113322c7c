//! The README's example prints what the README says.

use std::process::Command;

#[test]
fn the_example_prints_what_is_shown() {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    let readme = std::fs::read_to_string(format!("{root}/README.md")).unwrap();
    let (_, example) = readme.split_once("$ cargo run --release -q -- ").unwrap();
    let (arguments, rest) = example.split_once('\n').unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_glisten"))
        .args(arguments.split(' '))
        .current_dir(root)
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert_eq!(String::from_utf8_lossy(&output.stdout), rest.split_once("```").unwrap().0);
}
