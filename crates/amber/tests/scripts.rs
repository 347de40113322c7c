//! Runs each script on the JIT and on the interpreter. It must pass, unless a marker line is followed by
//! the verdict and messages that it is to get. `UPDATE_EXPECT=1 cargo test -p glisten-amber` rewrites those.

use std::path::Path;

use glisten_amber::{Options, Report, Verdict, parse, run};
use glisten_device::Backend;
use libtest_mimic::{Arguments, Trial};

const MARKER: &str = "# ---- result\n";

fn check(path: &Path, backend: Backend) {
    let file = std::fs::read_to_string(path).unwrap();
    let script = file.split(MARKER).next().unwrap();
    let mut options = Options::default();
    options.executor.backend = backend;
    let Report {
        verdict,
        sources,
        diagnostics,
        ..
    } = run(path, script.into(), &options);
    let mut result = format!("# {verdict:?}\n");
    for diagnostic in &diagnostics {
        let line = sources
            .locate(diagnostic.span)
            .map_or(0, |place| place.line);
        result += &format!("# {line}: {}\n", diagnostic.message.replace('\n', "\n# "));
    }
    if file.contains(MARKER) {
        expect_test::expect_file![path].assert_eq(&format!("{script}{MARKER}{result}"));
    } else {
        assert_eq!(verdict, Verdict::Passed, "{result}");
    }
    // A script that is cut short anywhere parses or gets a located error.
    for (end, _) in script.match_indices([' ', '\n']) {
        assert!(
            parse(&script[..end], Path::new(""))
                .err()
                .is_none_or(|error| !error.span.is_none())
        );
    }
}

fn main() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scripts");
    let trials = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .map(|path| {
            Trial::test(path.file_stem().unwrap().display().to_string(), move || {
                for backend in [Backend::Interpreter, Backend::Auto] {
                    check(&path, backend);
                }
                Ok(())
            })
        });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit()
}
