//! `glisten reflect`

use std::path::{Path, PathBuf};

use glisten_caps::Client;
use glisten_compiler::Compilation;

use crate::files;
use crate::report::{self, Failure, Outcome};
use crate::source_flags::SourceFlags;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  glisten reflect shader.frag -o shader.json")]
pub struct Args {
    /// A shader in GLSL or SPIR-V
    input: PathBuf,
    /// Where the JSON goes; - for standard output
    #[arg(short = 'o', value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    source: SourceFlags,
}

pub fn run(args: &Args) -> Outcome {
    let bytes = files::read(&args.input)?;
    let mut compilation = Compilation::default();
    let options = args.source.options(Client::Vulkan { minor: 3 });
    let version = match glisten_spirv::words(&bytes) {
        Ok(words) if glisten_spirv::is_spirv(&bytes) => glisten_compiler::version_of(&words),
        _ => options.spirv_version(),
    };
    let module = args
        .source
        .to_ir(&mut compilation, &args.input, &bytes, &options, None)?;
    let description =
        module.and_then(|module| compilation.report(glisten_compiler::reflect(&module, version)));
    report::diagnostics(
        &args.input.to_string_lossy(),
        &compilation.sources,
        &compilation.diagnostics,
    )?;
    files::check_not_input(
        &args.output,
        [args.input.as_path()]
            .into_iter()
            .chain(compilation.sources.names().map(Path::new)),
    )?;
    files::write(
        &args.output,
        (description.ok_or(Failure::Shader)?.to_json() + "\n").as_bytes(),
    )
}
