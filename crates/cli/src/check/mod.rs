//! `glisten check`

mod json;
mod text;

use std::path::{Path, PathBuf};

use glisten_base::{Code, Diagnostic, Severity, Span};
use glisten_caps::{Client, Platform, Stage, Vocabulary};
use glisten_compiler::{Compilation, Least, Options, Shader, name_of};
use glisten_device::{Backend, ComputePipeline};

use crate::files;
use crate::report::{self, Failure, Outcome};
use crate::source_flags::SourceFlags;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  glisten check --profile vulkan1.1 --profile wgsl shaders/*.frag"
)]
pub struct Args {
    /// Shaders in GLSL, HLSL, Slang or SPIR-V
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// The inputs are the stages of one pipeline: hold them to one another too
    #[arg(long)]
    pipeline: bool,
    /// Print the least that each entry point needs: in Vulkan's terms, and as a profile of each target
    #[arg(long)]
    requirements: bool,
    /// Messages on standard error and a table, or all of it as JSON on standard output
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Check again whenever a file or an include changes
    #[arg(long)]
    pub watch: bool,
    #[command(flatten)]
    source: SourceFlags,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

/// All that is known of one input.
struct Checked {
    name: String,
    compilation: Compilation,
    /// For each profile, whether the shader fits. `None` if it could not be read.
    fits: Option<Vec<bool>>,
    least: Vec<Least>,
    vocabularies: Vec<Vocabulary>,
}

pub fn run(args: &Args) -> Outcome {
    let mut options = args.source.options(Client::Vulkan { minor: 0 });
    let platforms = args.source.platforms();
    options.platform = None;
    options.lints = options.lints.on_by_default();
    options.spirv_version = args.source.names_target().then(|| options.spirv_version());
    let mut all = Vec::new();
    if args.pipeline {
        all.push(check(args, &args.inputs, &options, &platforms)?);
    } else {
        for path in &args.inputs {
            all.push(check(
                args,
                std::slice::from_ref(path),
                &options,
                &platforms,
            )?);
        }
    }
    // An atom of the project's own need not be declared by every shader, but one that none declares is a slip.
    let vocabularies: Vec<_> = all
        .iter()
        .flat_map(|checked| &checked.vocabularies)
        .collect();
    if !vocabularies.is_empty()
        && let Some(unknown) = platforms
            .iter()
            .flat_map(|platform| glisten_compiler::unknown_atoms(platform, &vocabularies))
            .next()
    {
        return Err(Failure::Other(unknown.message));
    }
    if args.format == Format::Text {
        for Checked {
            name, compilation, ..
        } in &all
        {
            _ = report::diagnostics(name, &compilation.sources, &compilation.diagnostics);
        }
    }
    files::print(&match args.format {
        Format::Text => text::requirements(&all) + &text::table(&all, &platforms),
        Format::Json => format!("{:#}\n", json::report(&all, &platforms)),
    })?;
    report::outcome(
        all.iter()
            .flat_map(|checked| &checked.compilation.diagnostics),
    )
}

/// `paths` is one shader, or the stages of a pipeline.
fn check(
    args: &Args,
    paths: &[PathBuf],
    options: &Options,
    platforms: &[Platform],
) -> Outcome<Checked> {
    let mut compilation = Compilation::default();
    let mut shaders = Vec::new();
    for path in paths {
        shaders.push(compilation.apart(|compilation| read(args, path, compilation, options))?);
    }
    let shaders: Option<Vec<Vec<Shader>>> = shaders.into_iter().collect();
    let shaders: Option<Vec<Shader>> = shaders.map(|each| each.into_iter().flatten().collect());
    let fits = shaders.as_ref().map(|shaders| {
        let mut fits = |platform| all_fit(args, &mut compilation, shaders, platform, options);
        if platforms.is_empty() {
            fits(None);
        }
        platforms
            .iter()
            .map(|platform| fits(Some(platform)))
            .collect()
    });
    compilation.drop_repeats();
    args.source.warnings().apply(&mut compilation.diagnostics);
    let shaders = shaders.unwrap_or_default();
    let mut least = Vec::new();
    if args.requirements || (args.format == Format::Json && platforms.is_empty()) {
        least.extend(
            shaders
                .iter()
                .flat_map(|shader| glisten_compiler::least(shader, options)),
        );
    }
    let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    Ok(Checked {
        name: names.join(" + "),
        compilation,
        fits,
        least,
        vocabularies: shaders
            .iter()
            .map(|shader| shader.vocabulary().clone())
            .collect(),
    })
}

/// One for each entry point. `None` if a shader is at fault, or the file cannot be read.
fn read(
    args: &Args,
    path: &Path,
    compilation: &mut Compilation,
    options: &Options,
) -> Outcome<Option<Vec<Shader>>> {
    let read = files::read(path).and_then(|bytes| {
        if glisten_spirv::is_spirv(&bytes) {
            Ok(compilation.read_spirv(&bytes).map(|only| vec![only]))
        } else {
            args.source.read_source(compilation, path, &bytes, options)
        }
    });
    match read {
        Err(Failure::Other(why)) => {
            // The diagnostic is shown after the file's name.
            let name = format!("'{}': ", name_of(path));
            let why = why.strip_prefix(&name).unwrap_or(&why);
            Ok(compilation.report(Err(Code::Usage.refusal(Span::NONE, why))))
        }
        read => read,
    }
}

fn all_fit(
    args: &Args,
    compilation: &mut Compilation,
    shaders: &[Shader],
    platform: Option<&Platform>,
    options: &Options,
) -> bool {
    if args.pipeline {
        return compilation.check_stages(shaders, platform, options);
    }
    let mut all = true;
    for shader in shaders {
        all &= fits(compilation, shader, platform, options);
    }
    all
}

fn fits(
    compilation: &mut Compilation,
    shader: &Shader,
    platform: Option<&Platform>,
    options: &Options,
) -> bool {
    let Some(module) = compilation.check(shader, platform, options) else {
        return false;
    };
    let Some(platform) = platform else {
        return true;
    };
    if !platform.is_cpu()
        || module
            .entry_points
            .first()
            .is_none_or(|entry| entry.stage != Stage::Compute)
    {
        return true;
    }
    // The executor has the last word, since some of what it refuses is no matter of capabilities.
    let executor = glisten_device::Options {
        backend: Backend::Interpreter,
        runner: options.runner.clone(),
        ..Default::default()
    };
    let refusal = ComputePipeline::compile(module, &executor).map_err(|refusal| Diagnostic {
        severity: Severity::Error,
        ..refusal
    });
    compilation.report(refusal).is_some()
}
