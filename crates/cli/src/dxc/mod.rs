//! `glisten dxc`: HLSL to SPIR-V, with DXC's flags, messages and exit statuses.

mod flags;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use flags::Query;
pub use flags::{Args, definition, edition, space};
use glisten_base::{Code, Severity};
use glisten_caps::Atom;
use glisten_compiler::{Compilation, FileIncluder, Input, Warnings, name_of};
use glisten_grammar::Extension;

use crate::files;
use crate::output::{self, Format};
use crate::report::{self, Failure, Outcome, Style};

/// What DXC exits with when a shader has errors.
const REJECTED: u8 = 5;

pub fn main(words: impl IntoIterator<Item = OsString>) -> ExitCode {
    let args = Args::parse(words.into_iter().map(name_of).collect()).map_err(Failure::Other);
    ExitCode::from(match args.and_then(|args| run(&args)) {
        Ok(()) => 0,
        Err(Failure::Other(message)) => {
            report::print_error(&format!("dxc failed : {message}\n"));
            1
        }
        Err(Failure::Shader | Failure::Unsupported) => REJECTED,
    })
}

fn run(args: &Args) -> Outcome {
    match args.query {
        Some(Query::Help) => {
            let usage = [
                "glisten dxc [option]... file",
                "glisten dxc -spirv -T ps_6_0 -E main shader.hlsl -Fo shader.spv",
            ];
            return files::print(&crate::flags::help(usage, flags::FLAGS));
        }
        Some(Query::Version) => {
            return files::print(&format!(
                "glisten {}, in place of dxcompiler 1.8.2405\n",
                env!("CARGO_PKG_VERSION")
            ));
        }
        None => {}
    }
    let name = args.input().map_err(Failure::other)?;
    for ignored in &args.inputs[..args.inputs.len() - 1] {
        report::print_error(&format!(
            "warning: only the last input is compiled, and not {ignored}\n"
        ));
    }
    let unit = files::read_source(name)?;
    let mut compilation = Compilation::default();
    let outputs = outputs(args, &unit, &mut compilation);
    // DXC's `-WX` lets an ignored initializer pass.
    if args.warnings == Warnings::Fatal {
        compilation.diagnostics.retain(|diagnostic| {
            (diagnostic.code, diagnostic.severity) != (Code::Declaration, Severity::Warning)
        });
    }
    args.warnings.apply(&mut compilation.diagnostics);
    let Compilation {
        sources,
        diagnostics,
        ..
    } = &compilation;
    let write = |path: &str, bytes: &[u8]| {
        files::check_not_input(
            Path::new(path),
            [name].into_iter().chain(sources.included()),
        )?;
        files::write(Path::new(path), bytes)
    };
    let messages = report::render(Style::Dxc, name, sources, diagnostics);
    match &args.error_file {
        Some(path) => write(path, messages.as_bytes())?,
        None => report::print_error(&messages),
    }
    report::outcome(diagnostics)?;
    let outputs = outputs?;
    if let Some(path) = &args.dependency_file {
        let target = output::make_escaped(args.object_file.as_deref().unwrap_or(name));
        write(path, &output::dependency_rule(&target, &[name], sources)?)?;
    }
    for (path, bytes) in outputs {
        write(path, &bytes)?;
    }
    Ok(())
}

/// The name and the content of each output but the dependencies.
fn outputs<'a>(
    args: &'a Args,
    unit: &Input,
    compilation: &mut Compilation,
) -> Outcome<Vec<(&'a str, Vec<u8>)>> {
    // As on Windows, a header may name another from the folder of the shader.
    let beside = Path::new(&*unit.name).parent().map(Path::to_owned);
    let includer = FileIncluder {
        folders: beside
            .into_iter()
            .chain(args.include_folders.iter().cloned())
            .collect(),
    };
    if args.only_dependencies || args.preprocesses {
        let text = compilation
            .preprocess_hlsl(unit, &args.options, &includer)
            .ok_or(Failure::Shader)?;
        return Ok(args
            .preprocessed_file
            .iter()
            .map(|path| (path.as_str(), text.clone().into()))
            .collect());
    }
    let words = compile(args, unit, &includer, compilation).ok_or(Failure::Shader)?;
    let mut outputs = Vec::new();
    if let Some(path) = &args.object_file {
        outputs.push((path.as_str(), Format::Binary.encode(&words)?));
    }
    if let Some(path) = &args.header_file {
        outputs.push((path.as_str(), header(args, &words)?.into()));
    }
    if let Some(path) = args
        .assembly_file
        .as_deref()
        .or(outputs.is_empty().then_some("-"))
    {
        outputs.push((path, Format::Assembly.encode(&words)?));
    }
    Ok(outputs)
}

fn compile(
    args: &Args,
    unit: &Input,
    includer: &FileIncluder,
    compilation: &mut Compilation,
) -> Option<Vec<u32>> {
    let options = &args.options;
    let mut module = compilation.read_hlsl(unit, options, includer)?;
    for extension in args
        .extensions
        .iter()
        .filter_map(|name| Extension::from_name(name))
    {
        module.header.preferred.insert(Atom::extension(extension));
    }
    let mut module = compilation.for_target(module, &[], options)?;
    compilation.spell_buffers_as_dxc(&mut module, options)?;
    if !args.extensions.is_empty() {
        compilation.forbid_extensions(&module, options, |name| args.allows(name))?;
    }
    compilation.ir_to_spirv(module, options)
}

/// DXC's header is an array of bytes.
fn header(args: &Args, words: &[u32]) -> Outcome<String> {
    let entry = args.options.hlsl.entry.as_deref().unwrap_or("main");
    let name = args
        .variable_name
        .clone()
        .unwrap_or_else(|| format!("g_{entry}"));
    Format::header(&name).map_err(Failure::Other)?;
    let bytes = Format::Binary.encode(words)?;
    let line = |bytes: &[u8]| {
        bytes
            .iter()
            .map(|byte| format!("{byte:#04x}"))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let lines: Vec<String> = bytes.chunks(12).map(line).collect();
    Ok(format!(
        "const unsigned char {name}[] = {{\n  {}\n}};\n",
        lines.join(",\n  ")
    ))
}
