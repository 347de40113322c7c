//! `glisten compile`, which is also `glslc`.

mod batch;
mod flags;
mod outputs;
mod pipeline;

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

pub use flags::{Args, FLAGS};
use flags::{Product, Query};
use glisten_caps::Stage;
use glisten_compiler::{Compilation, IncludeCache, Input, Options, name_of, with_real_names};
use glisten_glsl::Includer;
use glisten_ir::Module;
use outputs::Outputs;

use crate::output::{self, Format};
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
    let mut worst = Ok(());
    for (name, stage) in &args.inputs {
        match compile(args, name, *stage, context) {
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
    for (name, _) in &args.inputs {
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

fn compile(args: &Args, name: &str, stage: Option<Stage>, context: &Context) -> Outcome {
    let inputs: Vec<&str> = [name]
        .into_iter()
        .chain(args.units.iter().chain(&args.settings).map(String::as_str))
        .collect();
    let bytes = files::read(Path::new(name))?;
    let mut units = vec![files::as_source(name, &bytes)?];
    let mut compilation = Compilation::default();
    let mut options = Cow::Borrowed(&args.options);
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
        stage,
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

/// One input, and the units that are linked with it.
struct Job<'a> {
    args: &'a Args,
    options: &'a Options,
    units: Vec<Input>,
    /// Of the first unit, which may be SPIR-V.
    bytes: Vec<u8>,
    stage: Option<Stage>,
    includer: &'a dyn Includer,
}

impl Job<'_> {
    /// `None` if the shader is at fault.
    fn product(&self, compilation: &mut Compilation) -> Outcome<Option<Vec<u8>>> {
        let options = self.options;
        if self.args.product >= Product::Preprocessed {
            return Ok(self.listing(compilation));
        }
        let module = if self.is_spirv() {
            let Some(words) = self.words(compilation)? else {
                return Ok(None);
            };
            if options.source_language().is_none() {
                return self.encode(compilation.rewrite(words, options));
            }
            compilation.spirv_to_ir(&words, options)
        } else {
            self.source(compilation)?
        };
        let Some(module) = module else {
            return Ok(None);
        };
        if options.source_language().is_some() {
            Ok(compilation
                .ir_to_source(module, options)
                .map(String::into_bytes))
        } else {
            self.encode(compilation.ir_to_spirv(module, options))
        }
    }

    /// Whether the first unit is a module, as a binary or in assembly.
    fn is_spirv(&self) -> bool {
        glisten_spirv::is_spirv(&self.bytes) || self.units[0].name.ends_with(".spvasm")
    }

    /// That module. `None` if it is at fault.
    fn words(&self, compilation: &mut Compilation) -> Outcome<Option<Vec<u32>>> {
        let words = if glisten_spirv::is_spirv(&self.bytes) {
            compilation.report(glisten_spirv::words(&self.bytes))
        } else {
            compilation.assemble(&self.units[0], self.options)
        };
        if self.units.len() > 1 {
            return Err(Failure::other("--link joins only SPIR-V to SPIR-V"));
        }
        Ok(words)
    }

    fn source(&self, compilation: &mut Compilation) -> Outcome<Option<Module>> {
        let stage = match self.stage {
            Some(stage) => stage,
            None => stage_of(&self.units[0], self.options, self.includer)?,
        };
        Ok(compilation.source_to_ir(&self.units, stage, self.options, self.includer))
    }

    /// `None` if the shader is at fault.
    fn module(&self, compilation: &mut Compilation) -> Outcome<Option<Module>> {
        if !self.is_spirv() {
            return self.source(compilation);
        }
        let words = self.words(compilation)?;
        Ok(words.and_then(|words| compilation.spirv_stage_to_ir(&words, self.options)))
    }

    /// For a shader that has compiled, and so has nothing more to report.
    fn reflection(&self) -> Outcome<Option<String>> {
        let Some(module) = self.module(&mut Compilation::default())? else {
            return Ok(None);
        };
        let version = self.options.version_to_reflect([&module]);
        let reflection = glisten_compiler::reflect(&module, version, &self.options.slots);
        Ok(Some(
            reflection
                .map_err(|error| Failure::Other(error.message))?
                .to_json(),
        ))
    }

    fn listing(&self, compilation: &mut Compilation) -> Option<Vec<u8>> {
        let stage = self
            .stage
            .or(Stage::from_file_name(&self.units[0].name))
            .unwrap_or(Stage::Vertex);
        let mut text = String::new();
        for unit in &self.units {
            text += &compilation
                .preprocess(unit, stage, &self.args.options, self.includer)?
                .text;
        }
        Some(with_real_names(&text).into_owned())
    }

    fn encode(&self, words: Option<Vec<u32>>) -> Outcome<Option<Vec<u8>>> {
        let format = match self.args.product {
            Product::Assembly => Format::Assembly,
            _ => self.args.format.clone().unwrap_or_default(),
        };
        words.map(|words| format.encode(&words)).transpose()
    }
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
