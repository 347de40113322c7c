//! One test for each shader under `cases`. Its folder names the step, and the result follows the marker line.
//! A first line `// PROFILE...` names the profiles to check against.
//! `UPDATE_EXPECT=1 cargo test -p glisten-compiler` rewrites the results.

use std::fmt::Write;
use std::path::Path;

use glisten_caps::Stage;
use glisten_compiler::{
    Compilation, FileIncluder, Input, Lints, Options, least, platforms, reflect,
};
use libtest_mimic::{Arguments, Trial};

const MARKER: &str = "// ---- result\n";
const NO_FOLDERS: &FileIncluder = &FileIncluder {
    folders: Vec::new(),
};

fn run(step: &str, unit: Input) -> String {
    let stage = Stage::from_file_name(&unit.name).unwrap();
    let profiles = unit
        .text
        .lines()
        .next()
        .unwrap()
        .strip_prefix("// ")
        .map(String::from);
    let options = Options {
        lints: Lints::default().on_by_default(),
        ..Options::default()
    };
    let mut compilation = Compilation::default();
    let mut result = String::new();
    if step == "reflect" {
        let module = compilation
            .source_to_ir(&[unit], stage, &options, NO_FOLDERS)
            .unwrap();
        return reflect(&module, 0, &options.slots).unwrap().to_json() + "\n";
    }
    let shader = compilation
        .read_source(&[unit], stage, &options, NO_FOLDERS)
        .unwrap();
    match (step, profiles) {
        ("least", _) => {
            for profile in &least(&shader, &options)[0].profiles {
                writeln!(result, "{}", profile.as_deref().unwrap_or("not possible")).unwrap();
            }
        }
        ("check", Some(profiles)) => {
            for profile in profiles.split(' ') {
                let platform = &platforms(profile).unwrap()[0];
                let fits = compilation
                    .check(&shader, Some(platform), &options)
                    .is_some();
                writeln!(
                    result,
                    "{profile}: {}",
                    if fits { "fits" } else { "does not fit" }
                )
                .unwrap();
            }
        }
        ("check", None) => assert!(compilation.check(&shader, None, &options).is_some()),
        _ => panic!("no step is named {step}"),
    }
    for diagnostic in &compilation.diagnostics {
        let line = compilation
            .sources
            .locate(diagnostic.span)
            .map_or(0, |place| place.line);
        writeln!(
            result,
            "{line}: {}: {}",
            diagnostic.code.name(),
            diagnostic.message
        )
        .unwrap();
    }
    result
}

fn check(step: &str, path: &Path) {
    let file = std::fs::read_to_string(path).unwrap();
    let text = file.split(MARKER).next().unwrap();
    let unit = Input {
        name: path.file_name().unwrap().to_str().unwrap().into(),
        text: text.into(),
    };
    let result = glisten_compiler::with_deep_stack(|| run(step, unit)).unwrap();
    expect_test::expect_file![path].assert_eq(&format!("{text}{MARKER}{result}"));
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let mut trials = Vec::new();
    for step in ["check", "least", "reflect"] {
        for entry in root.join(step).read_dir().unwrap() {
            let path = entry.unwrap().path();
            let name = format!("{step}/{}", path.file_name().unwrap().display());
            trials.push(Trial::test(name, move || {
                check(step, &path);
                Ok(())
            }));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
