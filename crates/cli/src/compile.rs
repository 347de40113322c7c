//! `glisten compile`

use std::path::PathBuf;

use glisten_caps::Client;
use glisten_driver::Compilation;

use crate::files;
use crate::report::{self, Outcome};
use crate::source_flags::SourceFlags;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// The shader; its name's ending tells the stage
    input: PathBuf,
    /// Where the module goes; - for standard output
    #[arg(short = 'o', value_name = "FILE", default_value = "a.spv")]
    output: PathBuf,
    #[command(flatten)]
    source: SourceFlags,
}

pub fn run(args: &Args) -> Outcome {
    let (mut compilation, options) =
        (Compilation::default(), args.source.options(Client::Vulkan { minor: 0 }));
    let module = args.source.to_ir(&mut compilation, &args.input, &files::read(&args.input)?, &options)?;
    let words = module.and_then(|module| compilation.ir_to_spirv(module, &options));
    report::diagnostics(&args.input.to_string_lossy(), &compilation.sources, &compilation.diagnostics)?;
    files::write(
        &args.output,
        &words.iter().flatten().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(),
    )
}
