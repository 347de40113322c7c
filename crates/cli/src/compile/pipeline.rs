//! `glisten compile --pipeline`

use std::path::Path;

use glisten_compiler::{Compilation, reflect_pipeline};

use super::outputs::Outputs;
use super::{Args, Context, Job, report, write, write_reflection};
use crate::files;
use crate::report::{Failure, Outcome};

/// What a pipeline compiles to. Nothing is written unless all of it is there.
struct Products {
    stages: Vec<Vec<u8>>,
    reflection: Option<String>,
}

pub(super) fn run(args: &Args, context: &Context) -> Outcome {
    let names = args.inputs.iter().map(|(name, _)| name);
    let outputs: Vec<Outputs> = names
        .clone()
        .map(|name| Outputs::of_stage(args, name))
        .collect();
    let inputs: Vec<&str> = names.chain(&args.settings).map(String::as_str).collect();
    let paths: Vec<&str> = outputs.iter().flat_map(Outputs::files).collect();
    for (index, path) in paths.iter().enumerate() {
        if paths[..index].contains(path) {
            return Err(Failure::other(format!(
                "two stages would both write {path}"
            )));
        }
    }
    let mut compilation = Compilation::default();
    let products = compile(args, context, &mut compilation)?;
    report(args, inputs[0], &mut compilation, context)?;
    let products = products.ok_or(Failure::Shader)?;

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
    let reading = options.for_stage_of_pipeline();
    let includer = context.includer(args);
    let mut jobs = Vec::new();
    let mut modules = Vec::new();
    for (name, stage) in &args.inputs {
        let bytes = files::read(Path::new(name))?;
        let job = Job {
            args,
            options: &reading,
            units: vec![files::as_source(name, &bytes)?],
            bytes,
            stage: *stage,
            includer: &includer,
        };
        modules.push(compilation.apart(|compilation| job.module(compilation))?);
        jobs.push(job);
    }
    let modules: Option<Vec<_>> = modules.into_iter().collect();
    let Some(pipeline) = modules.and_then(|modules| compilation.pipeline(modules, options)) else {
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
        for (job, words) in jobs.iter().zip(modules.into_iter().flatten()) {
            stages.extend(job.encode(Some(words))?);
        }
    }
    Ok((stages.len() == jobs.len()).then_some(Products { stages, reflection }))
}
