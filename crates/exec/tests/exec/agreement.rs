//! Every way to run a generated program gives one result.

use glisten_driver::Compilation;
use glisten_exec::{Backend, Options};

use crate::generator::{Random, WORDS, program};
use crate::*;

const GROUPS: usize = 3;

/// `GLISTEN_SEEDS=first..last` chooses other programs than the usual ones.
fn seeds() -> std::ops::Range<u64> {
    let chosen = std::env::var("GLISTEN_SEEDS").unwrap_or_else(|_| "0..300".into());
    let (first, last) = chosen.split_once("..").expect("GLISTEN_SEEDS is first..last");
    first.parse().unwrap()..last.parse().unwrap()
}

fn through_spirv(module: &Module, optimize: bool) -> Module {
    let mut compilation = Compilation::default();
    let words = compilation
        .ir_to_spirv(module.clone(), &glisten_driver::Options { optimize, ..compiler_options() })
        .unwrap();
    glisten_spirv::read_words(&words, None).unwrap()
}

/// The name of the first path whose result is not the interpreter's.
fn disagreement(seed: u64) -> Option<String> {
    let (program, mut random) = (program(seed), Random(!seed));
    let module = to_ir(&program.source);
    let input: Vec<u32> = (0..100).map(|_| random.next() as u32 >> random.pick(&[0, 24, 29])).collect();
    let options = Options {
        subgroup_size: random.pick(&[4, 8, 8, 16, 32, 64]),
        width: random.pick(&[None, Some(8), Some(16), Some(32)]),
        inline_budget: random.pick(&[0, 2000]),
        ..Options::default()
    };
    let result = |module: &Module, backend| {
        run(
            module,
            &Options { backend, ..options.clone() },
            GROUPS as u32,
            &input,
            GROUPS * program.invocations * (WORDS + 1) + 1,
        )
    };
    let expected = result(&module, Backend::Interpreter);
    if let Some(backend) = Backend::available().skip(1).find(|&backend| result(&module, backend) != expected)
    {
        return Some(format!("{backend:?}"));
    }
    let paths = [("SPIR-V", false), ("-O", true)];
    paths
        .into_iter()
        .find(|path| program.is_exact && result(&through_spirv(&module, path.1), Backend::Auto) != expected)
        .map(|path| path.0.into())
}

#[test]
fn generated_programs_give_one_result_on_every_path() {
    let check = |seed| {
        std::panic::catch_unwind(|| disagreement(seed))
            .unwrap_or(Some("a panic".into()))
            .map(|path| (program(seed).source.len(), seed, path))
    };
    let mut failures: Vec<_> = seeds().filter_map(check).collect();
    failures.sort_unstable();
    if let Some(&(_, seed, ref path)) = failures.first() {
        panic!(
            "(length, seed, path): {failures:?}\nthe shortest, seed {seed}, differs through {path}:\n{}",
            program(seed).source
        );
    }
}
