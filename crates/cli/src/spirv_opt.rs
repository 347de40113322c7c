//! The program as `spirv-opt`, with that tool's common flags.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use glisten_compiler::{Compilation, Options, name_of};

use crate::files;
use crate::flags::{self, Applied, Flag, LongFlags, Words, no_effect, set};
use crate::output::Format;
use crate::report::{self, Failure, Outcome};

#[derive(Default)]
struct Args {
    options: Options,
    inputs: Vec<String>,
    output: Option<String>,
    preserves_bindings: bool,
    preserves_interface: bool,
    /// What to print in place of any work.
    answer: Option<String>,
}

/// glisten has one optimizer, so a flag that names one of its jobs asks for all of them.
const PASSES: &str = "--legalize-hlsl | --ccp | --cfg-cleanup | --combine-access-chains | --convert-local-access-chains | \
    --copy-propagate-arrays | --eliminate-dead-branches | --eliminate-dead-code-aggressive | --eliminate-dead-const | \
    --eliminate-dead-functions | --eliminate-dead-inserts | --eliminate-dead-variables | --eliminate-insert-extract | \
    --eliminate-local-multi-store | --eliminate-local-single-block | --eliminate-local-single-store | \
    --fold-spec-const-op-composite | --if-conversion | --local-redundancy-elimination | --merge-blocks | \
    --private-to-local | --reduce-load-size | --redundancy-elimination | --remove-duplicates | --scalar-replacement | \
    --scalar-replacement=<size> | --simplify-instructions | --ssa-rewrite | --unify-const | --vector-dce | \
    --code-sink | --eliminate-dead-members | --inline-entry-points-exhaustive | --inline-entry-points-opaque | \
    --loop-invariant-code-motion | --loop-unroll | --merge-return | --remove-unused-interface-variables | \
    --strength-reduction | --trim-capabilities";

#[rustfmt::skip]
const FLAGS: &[Flag<Args>] = &[
    ("-o <file>", "Where the module goes; - for standard output", |a, v, _| set(&mut a.output, Some(v.into()))),
    ("-O | -Os", "Optimize", |a, _, _| set(&mut a.options.optimize, true)),
    (PASSES, "The same as -O", |a, _, _| set(&mut a.options.optimize, true)),
    ("--strip-debug", "Leave out names, source text, lines and other debug information", |a, _, _| set(&mut a.options.strip, true)),
    ("--strip-nonsemantic | --strip-reflect", "Leave out non-semantic instructions and HLSL's reflection", |a, _, _| set(&mut a.options.strips_non_semantic, true)),
    ("--freeze-spec-const", "Make each specialization constant a plain one, with its default", |a, _, _| set(&mut a.options.specialization.freezes, true)),
    ("--set-spec-const-default-value <list> | --set-spec-const-default-value=<list>", "New defaults, as in \"1:100 2:1.5\"", set_defaults),
    ("--preserve-bindings", "Keep the resources that no code uses", |a, _, _| set(&mut a.preserves_bindings, true)),
    ("--preserve-interface", "Keep the inputs and push constants that no code uses", |a, _, _| set(&mut a.preserves_interface, true)),
    ("--preserve-spec-constants", "Accepted; they are always kept", no_effect),
    ("--target-env=<env> | --target-env <env> | --max-id-bound=<limit> | --compact-ids | --skip-validation | --validate-after-all | \
      --before-hlsl-legalization | --relax-block-layout | --relax-logical-pointer | --relax-struct-store | --scalar-block-layout | \
      --skip-block-layout | --uniform-buffer-standard-layout | --workgroup-scalar-block-layout", "Accepted; the module keeps its version and its layouts", no_effect),
    ("--version", "Print the version", |a, _, _| set(&mut a.answer, Some(format!("glisten {}\n", env!("CARGO_PKG_VERSION"))))),
    ("-h | --help", "Print this text", |a, _, _| set(&mut a.answer, Some(help()))),
];

fn help() -> String {
    flags::help(
        [
            "spirv-opt [option]... [file] -o output",
            "spirv-opt -O shader.spv -o small.spv",
        ],
        FLAGS,
    )
}

fn set_defaults(args: &mut Args, list: &str, _: &mut Words) -> Applied {
    for pair in list.split_whitespace() {
        let (id, value) = pair.split_once(':').ok_or("expected pairs such as 1:100")?;
        args.options
            .specialization
            .defaults
            .push((flags::number(id)?, value.into()));
    }
    Ok(())
}

pub fn main(words: Vec<OsString>) -> ExitCode {
    ExitCode::from(report::status("spirv-opt", run(words)).min(1))
}

fn run(words: Vec<OsString>) -> Outcome {
    let mut args = Args::default();
    let words = words.into_iter().map(name_of).collect();
    let spellings = flags::spellings(FLAGS);
    flags::parse(
        words,
        &spellings,
        LongFlags::Exact,
        &mut args,
        |args, word| args.inputs.push(word),
    )
    .map_err(Failure::Other)?;
    if let Some(answer) = &args.answer {
        return files::print(answer);
    }
    let input = match &args.inputs[..] {
        [] => "-",
        [only] => only,
        _ => return Err(Failure::other("there is more than one input")),
    };
    let output = args
        .output
        .ok_or_else(|| Failure::other("-o is required"))?;
    args.options.drops_unused_resources = !args.preserves_bindings;
    args.options.drops_unused_inputs = !args.preserves_interface;
    args.options.drops_value_names = true;
    let bytes = files::read(Path::new(input))?;
    let mut compilation = Compilation::default();
    let words = compilation.report(glisten_spirv::words(&bytes));
    let words = words.and_then(|words| compilation.rewrite(words, &args.options));
    report::diagnostics(input, &compilation.sources, &compilation.diagnostics)?;
    // Builds commonly optimize a module in place.
    files::write(
        Path::new(&output),
        &Format::Binary.encode(&words.ok_or(Failure::Shader)?)?,
    )
}
