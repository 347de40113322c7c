//! `glisten compile --pipeline`

use std::path::{Path, PathBuf};

use glisten_compiler::{Compilation, Entry, reflect_pipeline};
use glisten_glsl::Includer;
use glisten_ir::Module;

use super::flags::InputFile;
use super::outputs::Outputs;
use super::{Args, Context, Job, found_stage, report, write, write_reflection};
use crate::files;
use crate::report::{Failure, Outcome};

/// What a pipeline compiles to. Nothing is written unless all of it is there.
struct Products {
    outputs: Vec<Outputs>,
    stages: Vec<Vec<u8>>,
    reflection: Option<String>,
}

pub(super) fn run(args: &Args, context: &Context) -> Outcome {
    let names = args.inputs.iter().map(|input| &input.name);
    let inputs: Vec<&str> = names.chain(&args.settings).map(String::as_str).collect();
    let mut compilation = Compilation::default();
    let products = compile(args, context, &mut compilation)?;
    compilation.drop_repeats();
    report(args, inputs[0], &mut compilation, context)?;
    let products = products.ok_or(Failure::Shader)?;

    let outputs = &products.outputs;
    let paths: Vec<&str> = outputs.iter().flat_map(Outputs::files).collect();
    for (index, path) in paths.iter().enumerate() {
        if paths[..index].contains(path) {
            return Err(Failure::other(format!(
                "two stages would both write {path}"
            )));
        }
    }
    for path in paths {
        let sources = inputs.iter().copied().chain(compilation.sources.included());
        files::check_not_input(Path::new(path), sources)?;
    }
    if let Some(folder) = args.output.as_deref().filter(|&folder| folder != "-") {
        let made = std::fs::create_dir_all(glisten_compiler::real_path(Path::new(folder)));
        made.map_err(|error| files::cannot_write(Path::new(folder), &error))?;
    }
    if let (Some(path), Some(json)) = (&args.reflection, &products.reflection) {
        let others: Vec<&Outputs> = outputs.iter().collect();
        write_reflection(path, json, &others, &inputs, &compilation)?;
    }
    for (outputs, product) in outputs.iter().zip(&products.stages) {
        write(args, outputs, product, &inputs, &compilation, |_| true)?;
    }
    Ok(())
}

/// `None` if a shader is at fault.
fn compile(
    args: &Args,
    context: &Context,
    compilation: &mut Compilation,
) -> Outcome<Option<Products>> {
    let options = &args.options;
    let includer = context.includer(args);
    let mut names = Vec::new();
    let mut modules = Vec::new();
    for input in &args.inputs {
        let read = |compilation: &mut Compilation| stages_of(args, input, &includer, compilation);
        for module in compilation.apart(read)? {
            names.push(input.name.as_str());
            modules.push(module);
        }
    }
    let Some(modules) = modules.into_iter().collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    let outputs = outputs_of(args, &names, &modules);
    let Some(pipeline) = compilation.pipeline(modules, options) else {
        return Ok(None);
    };
    let mut reflection = None;
    if args.reflection.is_some() {
        let version = options.version_to_reflect(&pipeline.modules);
        let described = reflect_pipeline(&pipeline, version, &options.slots);
        reflection = compilation.report(described).map(|it| it.to_json());
    }
    let mut stages = Vec::new();
    if options.source_language().is_some() {
        let texts = compilation.pipeline_to_source(pipeline, options);
        stages.extend(texts.into_iter().flatten().map(String::into_bytes));
    } else {
        let modules = compilation.pipeline_to_spirv(pipeline, options);
        for words in modules.into_iter().flatten() {
            stages.push(args.format().encode(&words)?);
        }
    }
    let is_whole = stages.len() == outputs.len();
    Ok(is_whole.then_some(Products {
        outputs,
        stages,
        reflection,
    }))
}

/// One for each entry point that the flags leave open, which is `None` if it is at fault.
fn stages_of(
    args: &Args,
    input: &InputFile,
    includer: &dyn Includer,
    compilation: &mut Compilation,
) -> Outcome<Vec<Option<Module>>> {
    let options = args.options_of(input).for_stage_of_pipeline();
    let bytes = files::read(Path::new(&input.name))?;
    let job = Job {
        args,
        options: &options,
        units: vec![files::as_source(&input.name, &bytes)?],
        bytes,
        stage: input.stage,
        includer,
    };
    if job.is_spirv() || job.stage.is_some() {
        return Ok(vec![job.module(compilation)?]);
    }
    let unit = &job.units[0];
    let found = compilation.entries(unit, &options, includer);
    let Some(entries) = found_stage(found, unit, &options)? else {
        return Ok(vec![None]);
    };
    let read = |entry: &Entry| {
        let options = options.starting_at(entry);
        compilation.apart(|compilation| {
            compilation.source_to_ir(&job.units, entry.stage, &options, includer)
        })
    };
    Ok(entries.iter().map(read).collect())
}

/// `names` has the file of each module. Where a file holds several stages, their outputs are named as `sky.frag`'s are.
fn outputs_of(args: &Args, names: &[&str], modules: &[Module]) -> Vec<Outputs> {
    let mut outputs = Vec::new();
    for (&name, module) in names.iter().zip(modules) {
        let is_shared = names.iter().filter(|&&other| other == name).count() > 1;
        let mut name = PathBuf::from(name);
        if is_shared && let Some(entry) = module.entry_points.first() {
            name.set_extension(entry.stage.suffix());
        }
        outputs.push(Outputs::of_stage(args, &name.to_string_lossy()));
    }
    outputs
}
