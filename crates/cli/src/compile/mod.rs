//! `glisten compile`, which is also `glslc`.

mod batch;
mod flags;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

pub use flags::{Args, FLAGS};
use flags::{Product, Query};
use glisten_caps::Stage;
use glisten_compiler::{Compilation, IncludeCache, Input, Language, Options};
use glisten_glsl::Includer;

use crate::files;
use crate::output::{self, Format};
use crate::report::{self, Failure, Outcome, Style, Warnings};

/// The name that the program goes by.
#[derive(Clone, Copy, PartialEq)]
pub enum Identity {
    Glisten,
    Glslc,
}

impl Identity {
    /// Reports a failure that has not been reported, and gives the exit status.
    fn status(self, outcome: Outcome) -> u8 {
        match self {
            Identity::Glisten => report::status("glisten", outcome),
            Identity::Glslc => report::status("glslc", outcome).min(1),
        }
    }
}

pub fn main(words: impl IntoIterator<Item = OsString>, identity: Identity) -> ExitCode {
    let mut args = Args::default();
    let read = crate::flags::unicode(words)
        .and_then(|words| args.read(words))
        .map_err(Failure::Other);
    let status = read.and_then(|()| match &args.batch {
        Some(list) => batch::run(&args, list, identity),
        None => run(args, &IncludeCache::default(), identity).map(|()| 0),
    });
    ExitCode::from(status.unwrap_or_else(|failure| identity.status(Err(failure))))
}

fn run(mut args: Args, includes: &IncludeCache, identity: Identity) -> Outcome {
    if let Some(query) = args.query {
        return files::print(&match query {
            Query::Help => crate::flags::help(
                [
                    "glisten compile [option]... file...",
                    "glisten compile -O shader.frag -o shader.spv",
                ],
                flags::FLAGS,
            ),
            Query::Limits => args.options.glsl.resource_limits.to_string(),
            Query::Version => format!(
                "glisten {}\n\nTarget: SPIR-V 1.0\n",
                env!("CARGO_PKG_VERSION")
            ),
        });
    }
    check_usage(&args).map_err(Failure::other)?;
    args.options.strip_if_optimizing(args.preserves_bindings);
    let mut worst = Ok(());
    for (name, stage) in &args.inputs {
        match compile(
            &args,
            &includes.includer(&args.include_folders),
            name,
            *stage,
            identity,
        ) {
            failure @ Err(Failure::Other(_)) => return failure,
            outcome => worst = worst.and(outcome),
        }
    }
    worst
}

fn check_usage(args: &Args) -> Result<(), &'static str> {
    let several = args.inputs.len() > 1;
    let names_dependencies = args.dependency_file.is_some() || args.dependency_target.is_some();
    Err(if args.inputs.is_empty() {
        "no input files"
    } else if several && args.product == Product::Linked {
        "several inputs need -c, to compile each alone; --link joins units of one stage"
    } else if several
        && (names_dependencies
            || !args.units.is_empty()
            || args.output.as_ref().is_some_and(|name| name != "-"))
    {
        "-o, -MF, -MT and --link need a single input"
    } else if names_dependencies && !args.dependencies_too && args.product != Product::Dependencies
    {
        "-MF and -MT need -M or -MD"
    } else if args
        .options
        .language
        .is_some_and(|language| language != args.options.target())
    {
        "--emit and --profile name different languages"
    } else if source_language(&args.options).is_some()
        && (args.format.is_some() || args.product == Product::Assembly)
    {
        "-S and -mfmt are for SPIR-V output"
    } else if source_language(&args.options).is_none()
        && (args.options.clip_depth.is_some() || args.options.chosen_entry.is_some())
    {
        "--clip-depth and --entry need --emit with a source language"
    } else if args.format.is_some() && args.product > Product::Module {
        "-mfmt cannot be used with -S, -E or -M"
    } else {
        return Ok(());
    })
}

fn compile(
    args: &Args,
    includer: &impl Includer,
    name: &str,
    stage: Option<Stage>,
    identity: Identity,
) -> Outcome {
    let names: Vec<&str> = [name]
        .into_iter()
        .chain(args.units.iter().map(String::as_str))
        .collect();
    let mut compilation = Compilation::default();
    let options = &args.options;
    let language = source_language(options);
    let first = files::read(Path::new(name))?;
    let rest = names[1..].iter().map(|name| files::read_glsl(name));
    let units = [files::as_glsl(name, &first)]
        .into_iter()
        .chain(rest)
        .collect::<Outcome<Vec<_>>>()?;
    let format = if args.product == Product::Assembly {
        Format::Assembly
    } else {
        args.format.clone().unwrap_or_default()
    };
    let product = if args.product >= Product::Preprocessed {
        let stage = stage
            .or(Stage::from_file_name(name))
            .unwrap_or(Stage::Vertex);
        let listing = |unit| Some(compilation.preprocess(unit, stage, options, includer)?.text);
        units
            .iter()
            .map(listing)
            .collect::<Option<String>>()
            .map(|text| Ok(text.into_bytes()))
    } else if language.is_some() {
        let module = if glisten_spirv::is_spirv(&first) {
            compilation.spirv_file_to_ir(&first, options)
        } else if name.ends_with(".spvasm") {
            compilation
                .assemble(&units[0], options)
                .and_then(|words| compilation.spirv_to_ir(&words, options))
        } else {
            let stage = stage.map_or_else(|| stage_of(&units[0], options, includer), Ok)?;
            compilation.glsl_to_ir(&units, stage, options, includer)
        };
        module
            .and_then(|module| compilation.ir_to_source(module, options))
            .map(|text| Ok(text.into_bytes()))
    } else if glisten_spirv::is_spirv(&first) {
        return Err(Failure::other(format!(
            "{name} is SPIR-V already; --emit translates it to a source language"
        )));
    } else if name.ends_with(".spvasm") {
        let words = compilation.assemble(&units[0], options);
        words.map(|words| format.encode(&words))
    } else {
        let stage = stage.map_or_else(|| stage_of(&units[0], options, includer), Ok)?;
        let module = compilation.glsl_to_ir(&units, stage, options, includer);

        module
            .and_then(|module| compilation.ir_to_spirv(module, options))
            .map(|words| format.encode(&words))
    };
    let warnings = if args.product == Product::Dependencies {
        Warnings::Hidden
    } else {
        args.warnings
    };
    warnings.apply(&mut compilation.diagnostics);
    let style = if identity == Identity::Glslc {
        Style::Glslc
    } else {
        Style::Glisten
    };
    report::styled(
        style,
        &units[0].name,
        &compilation.sources,
        &compilation.diagnostics,
    )?;
    let product = product.ok_or(Failure::Shader)??;

    let module_name = args
        .output
        .clone()
        .unwrap_or_else(|| default_name(name, args.product, language));
    let rule = || {
        // With -M, -o names the file for the rule.
        let is_alone = args.product == Product::Dependencies;
        let made = if is_alone {
            default_name(name, Product::Module, language)
        } else {
            module_name.clone()
        };
        let target = args
            .dependency_target
            .clone()
            .unwrap_or_else(|| output::make_escaped(&made));
        output::dependency_rule(&target, &names, &compilation.sources)
    };
    if args.product == Product::Dependencies {
        let path = args
            .dependency_file
            .as_ref()
            .or(args.output.as_ref())
            .map_or("-", String::as_str);
        return files::write(Path::new(path), rule()?.as_bytes());
    }
    if args.dependencies_too {
        let path = args
            .dependency_file
            .clone()
            .unwrap_or_else(|| format!("{module_name}.d"));
        files::write(Path::new(&path), rule()?.as_bytes())?;
    }
    let path = if args.product == Product::Preprocessed && args.output.is_none() {
        "-"
    } else {
        &module_name
    };
    files::write(Path::new(path), &product)
}

fn source_language(options: &Options) -> Option<Language> {
    Language::ALL
        .into_iter()
        .find(|language| language.atom() == options.target())
}

/// The stage that `#pragma shader_stage` names, or else the file's name.
pub fn stage_of(unit: &Input, options: &Options, includer: &dyn Includer) -> Outcome<Stage> {
    glisten_compiler::stage_of(unit, options, includer).ok_or_else(|| {
        Failure::other(format!(
            "'{}': the stage is unknown: use an ending such as .frag, -fshader-stage or #pragma shader_stage",
            unit.name
        ))
    })
}

/// `dir/sky.frag` gives `sky.frag.spv` and `dir/sky.glsl` gives `sky.spv`, in the current folder.
fn default_name(input: &str, product: Product, language: Option<Language>) -> String {
    let path = Path::new(if input == "-" || product == Product::Linked {
        "a"
    } else {
        input
    });
    let names_stage = path
        .extension()
        .and_then(|ending| Stage::from_suffix(ending.to_str()?))
        .is_some();
    let base = if names_stage {
        path.file_name()
    } else {
        path.file_stem()
    }
    .unwrap_or_default();
    // GLSL must not replace the file that it came from.
    let source = language.map(|language| language.pick(["out.glsl", "hlsl", "metal", "wgsl"]));
    format!(
        "{}.{}",
        base.display(),
        source.unwrap_or(if product == Product::Assembly {
            "spvasm"
        } else {
            "spv"
        })
    )
}
