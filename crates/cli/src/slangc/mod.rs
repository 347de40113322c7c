//! `glisten slangc`: Slang to SPIR-V or to source, with slangc's flags and exit statuses.

mod flags;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use glisten_compiler::{Compilation, FileIncluder, Input, name_of};

use crate::files;
use crate::output::{self, Format};
use crate::report::{self, Failure, Outcome, Style};
pub use flags::Args;
use flags::{Query, Target};

/// What slangc exits with when it fails.
const FAILED: u8 = 255;

pub fn main(words: impl IntoIterator<Item = OsString>) -> ExitCode {
    let args = Args::parse(words.into_iter().map(name_of).collect()).map_err(Failure::Other);
    ExitCode::from(match args.and_then(|args| run(&args)) {
        Ok(()) => 0,
        Err(Failure::Other(message)) => {
            report::print_error(&format!("error: {message}\n"));
            FAILED
        }
        Err(Failure::Shader | Failure::Unsupported) => FAILED,
    })
}

fn run(args: &Args) -> Outcome {
    match args.query {
        Some(Query::Help) => {
            let usage = [
                "glisten slangc [option]... file...",
                "glisten slangc shader.slang -target spirv -o shader.spv",
            ];
            return files::print(&crate::flags::help(usage, flags::FLAGS));
        }
        Some(Query::Version) => {
            return files::print(&format!(
                "glisten {}, in place of slangc 2026.14.1\n",
                env!("CARGO_PKG_VERSION")
            ));
        }
        None => {}
    }
    let name = args
        .inputs
        .first()
        .ok_or(Failure::other("no input file is given"))?;
    let unit = files::read_source(name)?;
    let mut compilation = Compilation::default();
    let output = compile(args, &unit, &mut compilation);
    args.filter_warnings(&mut compilation.diagnostics);
    let Compilation {
        sources,
        diagnostics,
    } = &compilation;
    report::print_error(&report::render(Style::Dxc, name, sources, diagnostics));
    report::outcome(diagnostics)?;
    let write = |path: &str, bytes: &[u8]| {
        files::check_not_input(
            Path::new(path),
            args.inputs
                .iter()
                .map(String::as_str)
                .chain(sources.included()),
        )?;
        files::write(Path::new(path), bytes)
    };
    let destination = args.output.as_deref().unwrap_or("-");
    if let Some(path) = &args.dependency_file {
        let inputs: Vec<&str> = args.inputs.iter().map(String::as_str).collect();
        write(
            path,
            &output::dependency_rule(&output::make_escaped(destination), &inputs, sources)?,
        )?;
    }
    if let Some(bytes) = output? {
        write(destination, &bytes)?;
    }
    Ok(())
}

/// Nothing if the source is only checked.
fn compile(args: &Args, unit: &Input, compilation: &mut Compilation) -> Outcome<Option<Vec<u8>>> {
    let options = &args.options;
    let includer = FileIncluder {
        folders: args.include_folders.clone(),
    };
    if args.preprocesses {
        let text = compilation.preprocess_hlsl(unit, options, &includer);
        return Ok(Some(text.ok_or(Failure::Shader)?.into()));
    }
    let module = compilation
        .read_hlsl(unit, options, &includer)
        .ok_or(Failure::Shader)?;
    if args.only_checks {
        return Ok(None);
    }
    let Some(target) = args.target else {
        return Ok(None);
    };
    if module.entry_points.is_empty() && args.output.is_none() {
        return Ok(None);
    }
    if module.entry_points.is_empty() {
        return Err(Failure::other(
            "there is no entry point; name one with -entry, or mark one with [shader]",
        ));
    }
    let mut module = compilation
        .for_target(module, &[], options)
        .ok_or(Failure::Shader)?;
    if let Target::Source(_) = target {
        if module.entry_points.len() > 1 {
            return Err(Failure::other(
                "source holds one entry point; name it with -entry",
            ));
        }
        let text = compilation.ir_to_source(module, options);
        return Ok(Some(text.ok_or(Failure::Shader)?.into()));
    }
    compilation
        .spell_buffers_as_dxc(&mut module, options)
        .ok_or(Failure::Shader)?;
    let words = compilation
        .ir_to_spirv(module, options)
        .ok_or(Failure::Shader)?;
    let is_binary = target == Target::Spirv && args.output.is_some();
    let format = if is_binary {
        Format::Binary
    } else {
        Format::Assembly
    };
    format.encode(&words).map(Some)
}
