//! What writing an output must leave as it was.
#![cfg(unix)]

mod common;

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use common::Folder;

const SHADER: &str = "#version 450\n#include \"a.h\"\nvoid main() {}\n";

fn folder() -> Folder {
    Folder::with(&[("a.comp", SHADER), ("a.h", "// kept\n")])
}

#[test]
fn no_output_replaces_an_input() {
    let folder = folder();
    std::os::unix::fs::symlink("a.comp", folder.path("link")).unwrap();
    for line in [
        "compile a.comp -o a.comp",
        "compile a.comp -o link",
        "compile a.comp -o ./a.h",
        "compile -MD -MF a.comp a.comp",
        "compile --emit glsl a.comp -o a.comp",
        "reflect a.comp -o a.h",
    ] {
        folder.fails(line, 2, "is an input");
    }
    assert_eq!(
        (folder.text("a.comp"), folder.text("a.h")),
        (SHADER.into(), "// kept\n".into())
    );
}

#[test]
fn an_output_keeps_its_mode_and_its_other_names() {
    let folder = folder();
    let output = folder.path("a.spv");
    std::fs::write(&output, "old").unwrap();
    std::fs::set_permissions(&output, Permissions::from_mode(0o640)).unwrap();
    folder.ok("compile a.comp -o a.spv");
    assert_eq!(
        output.metadata().unwrap().permissions().mode() & 0o777,
        0o640
    );
    std::fs::hard_link(&output, folder.path("twin")).unwrap();
    folder.ok("compile -S a.comp -o a.spv");
    assert!(folder.text("twin").contains("OpEntryPoint"));
}

#[test]
fn two_lines_of_a_batch_cannot_write_one_file() {
    let folder = folder();
    std::fs::write(
        folder.path("list"),
        "a.comp -o x.spv\na.comp -DA -o ./x.spv\n",
    )
    .unwrap();
    folder.fails(
        "compile --batch list",
        2,
        "list:2: ./x.spv is an output of list:1 already",
    );
}

#[test]
fn lists_and_the_sources_of_other_lines_are_inputs_too() {
    for (list, line) in [
        ("a.comp -o list", "compile --batch list"),
        ("a.comp -o list", "compile @list"),
        ("a.comp -o a.spv\nb.comp -o a.comp", "compile --batch list"),
        ("MaxLights 8", "compile -flimit-file list a.comp -o list"),
    ] {
        let folder = Folder::with(&[
            ("a.comp", SHADER),
            ("b.comp", SHADER),
            ("a.h", ""),
            ("list", list),
        ]);
        folder.fails(line, 2, "is an input");
        assert_eq!(
            (folder.text("list"), folder.text("a.comp")),
            (list.into(), SHADER.into())
        );
    }
}

#[test]
fn an_interrupted_batch_leaves_only_whole_outputs() {
    let folder = folder();
    let list: String = (0..20_000)
        .map(|n| format!("a.comp -o out/{n}.spv\n"))
        .collect();
    std::fs::write(folder.path("list"), list).unwrap();
    std::fs::create_dir(folder.path("out")).unwrap();
    let mut batch = std::process::Command::new(env!("CARGO_BIN_EXE_glisten"))
        .args(["compile", "--batch", "list", "-j4"])
        .current_dir(folder.path(""))
        .spawn()
        .unwrap();
    while !folder.path("out/20.spv").exists() {
        assert!(batch.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    let id = nix::unistd::Pid::from_raw(batch.id() as i32);
    nix::sys::signal::kill(id, nix::sys::signal::SIGTERM).unwrap();
    assert!(!batch.wait().unwrap().success());
    for entry in folder.path("out").read_dir().unwrap() {
        let path = entry.unwrap().path();
        assert!(
            path.extension().is_some_and(|ending| ending == "spv"),
            "{path:?}"
        );
    }
}

#[test]
fn an_empty_script_does_not_pass() {
    Folder::with(&[("a.amber", "#!amber\n# nothing\n")]).fails("test a.amber", 2, "no commands");
}
