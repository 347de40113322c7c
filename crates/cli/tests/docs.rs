//! Runs the commands that the README and the docs show, each page in a folder of its own with `examples/`.
//!
//! A fenced block whose first line has a name after the language becomes that file. In a `console` block, a
//! command after `$` must print the lines below it. An indented command must succeed, unless it is a synopsis,
//! which has a word in capitals.

mod common;

use std::path::Path;

use common::Folder;

/// What stands for the program.
const PROGRAMS: [&str; 2] = ["glisten ", "cargo run --release -q -- "];

fn arguments(line: &str) -> Option<&str> {
    PROGRAMS
        .iter()
        .find_map(|program| line.strip_prefix(program))
}

/// Gives the number of commands.
fn check(page: &Path, examples: &Path) -> usize {
    let text = std::fs::read_to_string(page).unwrap();
    let folder = Folder::with(&[]);
    let mut count = 0;
    std::fs::create_dir(folder.path("examples")).unwrap();
    for file in examples
        .read_dir()
        .unwrap()
        .map(Result::unwrap)
        .filter(|entry| entry.path().is_file())
    {
        std::fs::copy(file.path(), folder.path("examples").join(file.file_name())).unwrap();
    }
    for (index, part) in text.split("```").enumerate() {
        let (heading, body) = part.split_once('\n').unwrap_or((part, ""));
        match (index % 2 == 1, heading.split_once(' ')) {
            (true, Some((_, name))) => std::fs::write(folder.path(name), body).unwrap(),
            (true, None) if heading == "console" => {
                for (command, shown) in format!("\n{body}")
                    .split("\n$ ")
                    .skip(1)
                    .map(|each| each.split_once('\n').unwrap_or((each, "")))
                {
                    let ran = folder.run(
                        arguments(command)
                            .unwrap_or_else(|| panic!("`{command}` is not glisten's")),
                    );
                    assert_eq!(
                        (ran.err + &ran.out).trim_end(),
                        shown.trim_end(),
                        "{}: {command}",
                        page.display()
                    );
                    count += 1;
                }
            }
            (true, None) => {
                assert!(
                    !body.contains("$ glisten"),
                    "{}: a command is in no console block",
                    page.display()
                )
            }
            (false, _) => {
                let is_placeholder = |word: &str| {
                    word.len() > 2
                        && word
                            .trim_matches(['[', ']', '.'])
                            .chars()
                            .all(|c| c.is_ascii_uppercase())
                };
                let commands = body
                    .lines()
                    .filter_map(|line| arguments(line.strip_prefix("    ")?));
                for command in commands.filter(|command| !command.split(' ').any(is_placeholder)) {
                    folder.ok(command);
                    count += 1;
                }
            }
        }
    }
    count
}

#[test]
fn the_commands_do_what_is_shown() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let pages = root
        .join("docs")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    assert!(check(&root.join("README.md"), &root.join("examples")) >= 2);
    assert!(
        pages
            .map(|page| check(&page, &root.join("examples")))
            .sum::<usize>()
            >= 10
    );
}
