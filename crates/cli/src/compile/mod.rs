//! `glisten compile`, which is also `glslc`.

mod batch;
mod flags;
mod job;
mod outputs;
mod pipeline;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

pub use flags::{Args, FLAGS};
use flags::{InputFile, Product, Query};
use glisten_compiler::{Compilation, IncludeCache, Language, name_of};
use glisten_glsl::Includer;
use job::Job;
pub use job::found_stage;
use outputs::Outputs;

use crate::output;
use crate::report::{self, Failure, Outcome, Style, Warnings};
use crate::{files, watch};

/// The name that the program goes by.
#[derive(Clone, Copy, PartialEq)]
pub enum Identity {
    Glisten,
    Glslc,
}

impl Identity {
    fn name(self) -> &'static str {
        match self {
            Identity::Glisten => "glisten",
            Identity::Glslc => "glslc",
        }
    }

    /// Reports a failure that has not been reported, and gives the exit status.
    fn status(self, outcome: Outcome) -> u8 {
        let status = report::status(self.name(), outcome);
        match self {
            Identity::Glisten => status,
            Identity::Glslc => status.min(1),
        }
    }
}

/// What a compile needs beside its arguments.
struct Context<'a> {
    includes: &'a IncludeCache,
    identity: Identity,
    /// The place and the text of the line of a batch that asks for it.
    origin: Option<(&'a str, &'a str)>,
}

impl Context<'_> {
    fn includer<'a>(&'a self, args: &'a Args) -> impl Includer + 'a {
        let folders = &args.include_folders;
        watch::includer(self.includes.includer(folders), folders)
    }
}

pub fn main(words: impl IntoIterator<Item = OsString>, identity: Identity) -> ExitCode {
    let words: Vec<String> = words.into_iter().map(name_of).collect();
    read_and_run(&words, identity)
}

fn read_and_run(words: &[String], identity: Identity) -> ExitCode {
    let mut args = Args::default();
    let read = args.read(words.into());
    if args.watches && read.is_ok() && !watch::is_on() {
        // Some words name files that are read with them.
        return watch::repeat(|| read_and_run(words, identity));
    }
    args.finish();
    let context = Context {
        includes: &IncludeCache::default(),
        identity,
        origin: None,
    };
    let status = read
        .map_err(Failure::Other)
        .and_then(|()| match &args.batch {
            Some(list) => batch::run(&args, list, identity),
            None => run(&args, &context).map(|()| 0),
        });
    ExitCode::from(status.unwrap_or_else(|failure| identity.status(Err(failure))))
}

fn run(args: &Args, context: &Context) -> Outcome {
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
    check_usage(args).map_err(Failure::other)?;
    if args.is_pipeline {
        return pipeline::run(args, context);
    }
    warn_of_shared_outputs(args, context.identity);
    if context.identity == Identity::Glisten {
        warn_of_misleading_ending(args);
    }
    let mut worst = Ok(());
    for input in &args.inputs {
        match compile(args, input, context) {
            failure @ Err(Failure::Other(_)) => return failure,
            outcome => worst = worst.and(outcome),
        }
    }
    worst
}

fn check_usage(args: &Args) -> Result<(), &'static str> {
    let several = args.inputs.len() > 1 && !args.is_pipeline;
    let names_dependencies = args.dependency_file.is_some() || args.dependency_target.is_some();
    if args.inputs.is_empty() {
        Err("no input files")
    } else if args.is_pipeline
        && (names_dependencies || !args.units.is_empty() || args.product >= Product::Preprocessed)
    {
        Err("--pipeline cannot be used with -E, -M, -MF, -MT or --link")
    } else if args.reflection.is_some() && (several || args.product >= Product::Preprocessed) {
        Err("--reflect needs a single input or --pipeline, and cannot be used with -E or -M")
    } else if several && args.product == Product::Linked {
        Err(
            "several inputs need -c, to compile each alone, or --pipeline; --link joins units of one stage",
        )
    } else if several
        && (names_dependencies
            || !args.units.is_empty()
            || args.output.as_ref().is_some_and(|name| name != "-"))
    {
        Err("-o, -MF, -MT and --link need a single input")
    } else if names_dependencies && !args.dependencies_too && args.product != Product::Dependencies
    {
        Err("-MF and -MT need -M or -MD")
    } else if args
        .options
        .language
        .is_some_and(|language| language != args.options.target())
    {
        Err("--emit and --profile name different languages")
    } else if args.options.source_language().is_some()
        && (args.format.is_some() || args.product == Product::Assembly)
    {
        Err("-S and -mfmt are for SPIR-V output")
    } else if args.options.source_language().is_none()
        && (args.options.clip_depth.is_some() || args.options.chosen_entry.is_some())
    {
        Err("--clip-depth and --entry need --emit with a source language")
    } else if args.format.is_some() && args.product > Product::Module {
        Err("-mfmt cannot be used with -S, -E or -M")
    } else {
        Ok(())
    }
}

/// glslc lets `a/x.frag` and `b/x.frag` both write `x.frag.spv`, so a build may count on its success.
fn warn_of_shared_outputs(args: &Args, identity: Identity) {
    if args.inputs.len() < 2 || args.warnings == Warnings::Hidden {
        return;
    }
    let mut writers = glisten_base::HashMap::default();
    for InputFile { name, .. } in &args.inputs {
        if let Some(output) = Outputs::of(args, name).files().next()
            && let Some(earlier) = writers.insert(output.to_owned(), name)
            && earlier != name
        {
            report::print_error(&format!(
                "{}: warning: {name} replaces the {output} of {earlier}\n",
                identity.name()
            ));
        }
    }
}

/// The name of an output does not choose its language.
fn warn_of_misleading_ending(args: &Args) {
    let is_module = args.product <= Product::Module && args.format.is_none();
    let is_chosen = args.options.language.is_some() || args.options.platform.is_some();
    if !is_module || is_chosen || args.warnings == Warnings::Hidden {
        return;
    }
    let Some(output) = &args.output else {
        return;
    };
    for language in Language::ALL {
        if output.ends_with(language.pick([".glsl", ".hlsl", ".metal", ".wgsl"])) {
            let name = language.name();
            report::print_error(&format!(
                "glisten: warning: {output} will hold SPIR-V; for source, add --emit {name}\n"
            ));
        }
    }
}

fn compile(args: &Args, input: &InputFile, context: &Context) -> Outcome {
    let name = input.name.as_str();
    let inputs: Vec<&str> = [name]
        .into_iter()
        .chain(args.units.iter().chain(&args.settings).map(String::as_str))
        .collect();
    let bytes = files::read(Path::new(name))?;
    let mut units = vec![files::as_source(name, &bytes)?];
    let mut compilation = Compilation::default();
    let mut options = args.options_of(input);
    for name in &args.units {
        let bytes = files::read(Path::new(name))?;
        if !glisten_spirv::is_spirv(&bytes) {
            units.push(files::as_source(name, &bytes)?);
        } else if let Some(words) = compilation.report(glisten_spirv::words(&bytes)) {
            options.to_mut().add_library(words);
        }
    }
    let job = Job {
        args,
        options: &options,
        units,
        bytes,
        stage: input.stage,
        includer: &context.includer(args),
    };
    let product = job.product(&mut compilation)?;
    let reflection = match &args.reflection {
        Some(_) if product.is_some() => job.reflection()?,
        _ => None,
    };
    report(args, &job.units[0].name, &mut compilation, context)?;
    let product = product.ok_or(Failure::Shader)?;
    let outputs = Outputs::of(args, name);
    if let (Some(path), Some(json)) = (&args.reflection, reflection) {
        write_reflection(path, &json, &[&outputs], &inputs, &compilation)?;
    }
    // The lengths of what was read are known, which spares a look at each of the files.
    let may_be_source = |length| {
        length == job.bytes.len() as u64
            || inputs.len() > 1
            || context.includes.has_file_of_length(length)
    };
    write(
        args,
        &outputs,
        &product,
        &inputs,
        &compilation,
        may_be_source,
    )
}

fn write_reflection(
    path: &str,
    json: &str,
    others: &[&Outputs],
    inputs: &[&str],
    compilation: &Compilation,
) -> Outcome {
    if others
        .iter()
        .flat_map(|outputs| outputs.files())
        .any(|other| other == path)
    {
        return Err(Failure::other(format!(
            "--reflect and another output both name {path}"
        )));
    }
    files::check_not_input(
        Path::new(path),
        inputs.iter().copied().chain(compilation.sources.included()),
    )?;
    files::write(Path::new(path), format!("{json}\n").as_bytes())
}

/// Writes a product, and its rule for make. `may_be_source` says whether an input may have a file's length.
fn write(
    args: &Args,
    outputs: &Outputs,
    product: &[u8],
    inputs: &[&str],
    compilation: &Compilation,
    may_be_source: impl Fn(u64) -> bool,
) -> Outcome {
    let sources = || inputs.iter().copied().chain(compilation.sources.included());
    let file = outputs
        .product
        .as_ref()
        .map(|path| files::Output::at(Path::new(path)));
    if let Some(file) = &file {
        let may_be_source = file.replaced_length().is_some_and(may_be_source);
        file.check_not_input(may_be_source.then(sources).into_iter().flatten())?;
    }
    if let Some(path) = &outputs.rule {
        files::check_not_input(Path::new(path), sources())?;
        if outputs.product.as_ref() == Some(path) && path != "-" {
            return Err(Failure::other(format!("-o and -MF both name {path}")));
        }
        let target = match &args.dependency_target {
            Some(target) => target.clone(),
            None => output::make_escaped(&outputs.target),
        };
        let rule = output::dependency_rule(&target, inputs, &compilation.sources)?;
        files::write(Path::new(path), &rule)?;
    }
    match file {
        Some(file) => file.write(product),
        None => Ok(()),
    }
}

fn report(args: &Args, input: &str, compilation: &mut Compilation, context: &Context) -> Outcome {
    let Compilation {
        sources,
        diagnostics,
        ..
    } = compilation;
    match args.product {
        Product::Dependencies => Warnings::Hidden.apply(diagnostics),
        _ => args.warnings.apply(diagnostics),
    }
    if diagnostics.is_empty() {
        return Ok(());
    }
    let style = match context.identity {
        Identity::Glisten => Style::Glisten,
        Identity::Glslc => Style::Glslc,
    };
    let mut text = report::render(style, input, sources, diagnostics);
    if let Some((place, line)) = context.origin {
        text += &format!("{place}: note: while compiling {line}\n");
    }
    report::print_error(&text);
    report::outcome(&*diagnostics)
}
