//! `glisten reflect`

use std::path::{Path, PathBuf};

use glisten_caps::Client;
use glisten_compiler::{Compilation, Options, reflect, reflect_pipeline};
use glisten_ir::Module;

use crate::files;
use crate::report::{self, Failure, Outcome};
use crate::source_flags::{Entries, SourceFlags};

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
        modules.push(
            compilation.apart(|compilation| read(args, input, &bytes, &options, compilation))?,
        );
    }
    compilation.drop_repeats();
    let modules: Option<Vec<_>> = modules.into_iter().collect();
    let description = modules.and_then(|modules| {
        let modules = modules.concat();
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

/// A module for each entry point. `None` if one is at fault.
fn read(
    args: &Args,
    path: &Path,
    bytes: &[u8],
    options: &Options,
    compilation: &mut Compilation,
) -> Outcome<Option<Vec<Module>>> {
    let modules = if glisten_spirv::is_spirv(bytes) {
        let module = compilation.spirv_file_to_ir(bytes, options);
        module.map(|only| vec![only])
    } else {
        let units = args.source.units(path, bytes)?;
        let wanted = if args.pipeline {
            Entries::All
        } else {
            Entries::One
        };
        args.source
            .source_to_ir(compilation, &units, options, wanted)?
    };
    args.source.filter_warnings(compilation);
    let optimized = |modules: Vec<Module>| {
        modules
            .into_iter()
            .map(|module| options.optimized(module))
            .collect()
    };
    Ok(modules.map(optimized))
}
