//! One test for each `.ir` file. Its folder names the pass, and the result follows the marker line.
//! `UPDATE_EXPECT=1 cargo test -p glisten-ir` rewrites the results.

use std::path::{Path, PathBuf};

use glisten_ir::passes::{self, Inlining, for_each_function};
use glisten_ir::{Module, parse, validate};
use libtest_mimic::{Arguments, Trial};

const MARKER: &str = "// ---- result\n";

fn run(pass: &str, module: &mut Module) {
    match pass {
        "text" => {}
        "promote" => for_each_function(module, passes::promote),
        "dead_code" => for_each_function(module, |_, func| passes::remove_dead_code(func)),
        "contract" => for_each_function(module, |_, func| passes::contract(func)),
        "narrow_exits" => for_each_function(module, passes::narrow_exits),
        "tidy" => for_each_function(module, |module, func| passes::tidy(module, func, 100)),
        "inline" => passes::inline(module, 100, |_, _| Inlining::IfSmall)
            .map(drop)
            .unwrap(),
        "localize" => passes::localize(module),
        "resolve_resources" => passes::resolve_resources(module).unwrap(),
        "resolve_interpolants" => passes::resolve_interpolants(module).unwrap(),
        "specialize" => _ = passes::specialize(module, |id, _| (id == 0).then_some(10)),
        "optimize" => passes::optimize(module, &passes::Runner::default()),
        _ => panic!("no pass is named {pass}"),
    }
}

fn check(pass: &str, path: &Path) {
    let file = std::fs::read_to_string(path).unwrap();
    let input = file.split(MARKER).next().unwrap();
    let mut module = parse(input).unwrap();
    let result = if pass == "validate" {
        validate(&module).join("\n") + "\n"
    } else {
        assert_eq!(validate(&module), [""; 0]);
        run(pass, &mut module);
        assert_eq!(validate(&module), [""; 0], "{module:#}");
        let text = module.to_string();
        assert_eq!(parse(&text).unwrap().to_string(), text);
        text
    };
    expect_test::expect_file![path].assert_eq(&format!("{input}{MARKER}{result}"));
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let trials = entries(&root)
        .flat_map(|folder| entries(&folder))
        .map(|path| {
            let name = path.strip_prefix(&root).unwrap().with_extension("");
            Trial::test(name.display().to_string(), move || {
                check(name.parent().unwrap().to_str().unwrap(), &path);
                Ok(())
            })
        });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit()
}
