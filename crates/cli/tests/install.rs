//! Links, completions and help.

mod common;

use common::Folder;

#[test]
fn links_are_made_once_and_replace_nothing_unasked() {
    let glslc = format!("bin/glslc{}", std::env::consts::EXE_SUFFIX);
    let folder = Folder::with(&[(&glslc, "another program")]);
    folder.fails("link bin", 2, "--force");
    assert_eq!(
        (
            folder.text(&glslc),
            folder.path("bin").read_dir().unwrap().count()
        ),
        ("another program".into(), 1)
    );
    assert_eq!(folder.ok("link bin --force"), folder.ok("link bin"));
    let ran = std::process::Command::new(folder.path(&glslc))
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&ran.stderr),
        "glslc: error: no input files\n"
    );
}

#[test]
fn completions_know_the_flags() {
    let folder = Folder::with(&[]);
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = folder.ok(&format!("completions {shell}"));
        assert!(
            ["subgroup-size", "clip-depth", "spirv-dis"]
                .iter()
                .all(|flag| script.contains(flag)),
            "{shell}"
        );
    }
}

#[test]
fn the_help_of_each_command_has_an_example() {
    let folder = Folder::with(&[]);
    let help = folder.ok("--help");
    let listed = help
        .split_once("Commands:\n")
        .unwrap()
        .1
        .lines()
        .map_while(|line| line.split_whitespace().next());
    let commands: Vec<&str> = listed.filter(|&command| command != "help").collect();
    assert!(commands.len() >= 9, "{help}");
    for command in commands {
        assert!(
            folder
                .ok(&format!("{command} --help"))
                .contains(&format!("Example:\n  glisten {command}")),
            "{command}"
        );
    }
}
