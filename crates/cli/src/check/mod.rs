//! `glisten check`

mod json;
mod text;

use std::path::{Path, PathBuf};

use glisten_base::{Code, Diagnostic, Severity, Span};
use glisten_caps::{Client, Platform, Stage, Vocabulary};
use glisten_compiler::{Compilation, Least, Options, Shader};
use glisten_device::{Backend, ComputePipeline};

use crate::files;
use crate::report::{self, Failure, Outcome};
use crate::source_flags::SourceFlags;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  glisten check --profile vulkan1.1 --profile wgsl shaders/*.frag"
)]
pub struct Args {
    /// Shaders in GLSL or SPIR-V
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// Print the least that each entry point needs: in Vulkan's terms, and as a profile of each target
    #[arg(long)]
    requirements: bool,
    /// Messages on standard error and a table, or all of it as JSON on standard output
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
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
    vocabulary: Vocabulary,
}

pub fn run(args: &Args) -> Outcome {
    let mut options = args.source.options(Client::Vulkan { minor: 0 });
    let platforms = args.source.platforms();
    options.platform = None;
    options.lints = options.lints.on_by_default();
    options.spirv_version = args.source.names_target().then(|| options.spirv_version());
    let all = args
        .inputs
        .iter()
        .map(|path| check(args, path, &options, &platforms))
        .collect::<Outcome<Vec<_>>>()?;
    // An atom of the project's own need not be declared by every shader, but one that none declares is a slip.
    let vocabularies: Vec<_> = all
        .iter()
        .filter(|checked| checked.fits.is_some())
        .map(|checked| &checked.vocabulary)
        .collect();
    if let Some(unknown) = platforms
        .iter()
        .flat_map(|platform| glisten_compiler::unknown_atoms(platform, &vocabularies))
        .find(|_| !vocabularies.is_empty())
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

fn check(args: &Args, path: &Path, options: &Options, platforms: &[Platform]) -> Outcome<Checked> {
    let mut compilation = Compilation::default();
    let read = files::read(path).and_then(|bytes| {
        if glisten_spirv::is_spirv(&bytes) {
            Ok(compilation.read_spirv(&bytes))
        } else {
            args.source
                .read_glsl(&mut compilation, path, &bytes, options)
        }
    });
    let shader = match read {
        Err(Failure::Other(why)) => compilation.report(Err(Code::Usage.refusal(Span::NONE, why))),
        read => read?,
    };
    let fits = shader.as_ref().map(|shader| {
        if platforms.is_empty() {
            compilation.check(shader, None, options);
        }
        platforms
            .iter()
            .map(|platform| fits(&mut compilation, shader, platform, options))
            .collect()
    });
    args.source.warnings().apply(&mut compilation.diagnostics);
    let wanted = args.requirements || (args.format == Format::Json && platforms.is_empty());
    let least = match &shader {
        Some(shader) if wanted => glisten_compiler::least(shader, options),
        _ => Vec::new(),
    };
    let vocabulary = shader
        .as_ref()
        .map(Shader::vocabulary)
        .cloned()
        .unwrap_or_default();
    Ok(Checked {
        name: path.to_string_lossy().into(),
        compilation,
        fits,
        least,
        vocabulary,
    })
}

fn fits(
    compilation: &mut Compilation,
    shader: &Shader,
    platform: &Platform,
    options: &Options,
) -> bool {
    let Some(module) = compilation.check(shader, Some(platform), options) else {
        return false;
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
