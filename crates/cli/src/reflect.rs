//! `glisten reflect`

use std::path::{Path, PathBuf};

use glisten_caps::Client;
use glisten_compiler::{Compilation, reflect, reflect_pipeline};

use crate::files;
use crate::report::{self, Failure, Outcome};
use crate::source_flags::SourceFlags;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  glisten reflect shader.frag -o shader.json")]
pub struct Args {
    /// A shader in GLSL, HLSL, Slang or SPIR-V, or the stages of one pipeline
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// Describe the layout of a pipeline, even if it has one stage
    #[arg(long)]
    pipeline: bool,
    /// Where the JSON goes; - for standard output
    #[arg(short = 'o', value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    source: SourceFlags,
}

pub fn run(args: &Args) -> Outcome {
    let mut compilation = Compilation::default();
    let options = args.source.options(Client::Vulkan { minor: 3 });
    let mut modules = Vec::new();
    let mut version = 0;
    for input in &args.inputs {
        let bytes = files::read(input)?;
        version = version.max(match glisten_spirv::words(&bytes) {
            Ok(words) if glisten_spirv::is_spirv(&bytes) => glisten_compiler::version_of(&words),
            _ => options.spirv_version(),
        });
        let read = |compilation: &mut Compilation| {
            args.source
                .to_ir(compilation, input, &bytes, &options, None)
        };
        modules.push(compilation.apart(read)?);
    }
    let modules: Option<Vec<_>> = modules.into_iter().collect();
    let description = modules.and_then(|modules| {
        let description = if modules.len() == 1 && !args.pipeline {
            reflect(&modules[0], version, &options.slots)
        } else {
            reflect_pipeline(
                &compilation.pipeline(modules, &options)?,
                version,
                &options.slots,
            )
        };
        compilation.report(description)
    });
    report::diagnostics(
        &args.inputs[0].to_string_lossy(),
        &compilation.sources,
        &compilation.diagnostics,
    )?;
    let inputs = args.inputs.iter().map(PathBuf::as_path);
    files::check_not_input(
        &args.output,
        inputs.chain(compilation.sources.names().map(Path::new)),
    )?;
    files::write(
        &args.output,
        (description.ok_or(Failure::Shader)?.to_json() + "\n").as_bytes(),
    )
}
