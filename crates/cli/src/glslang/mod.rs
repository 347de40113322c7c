//! `glisten glslang`: glslangValidator's flags, messages and exit statuses.

mod flags;

use std::path::Path;
use std::process::ExitCode;

use flags::Args;
use glisten_caps::Stage;
use glisten_driver::{Compilation, FileIncluder, Input};

use crate::files;
use crate::report::{self, Failure};

const USAGE: &str = "Usage: glisten glslang [option]... [file]...";

/// glslangValidator's exit statuses.
enum Exit {
    Usage(String),
    Compile,
    Link,
}

impl From<Failure> for Exit {
    fn from(failure: Failure) -> Exit {
        match failure {
            Failure::Other(message) => Exit::Usage(message),
            _ => Exit::Compile,
        }
    }
}

pub fn main(words: Vec<String>) -> ExitCode {
    ExitCode::from(match Args::parse(words).map_err(Exit::Usage).and_then(|mut args| run(&mut args)) {
        Ok(()) => 0,
        Err(Exit::Usage(message)) => {
            report::print_error(&format!("glslang: Error: {message} (use -h for usage)\n"));
            1
        }
        Err(Exit::Compile) => 2,
        Err(Exit::Link) => 3,
    })
}

fn run(args: &mut Args) -> Result<(), Exit> {
    if args.help {
        return Ok(files::write(Path::new("-"), crate::flags::help(USAGE, flags::FLAGS).as_bytes())?);
    }
    let mut groups: Vec<(Stage, Vec<Input>)> = Vec::new();
    for name in &args.inputs {
        if name.ends_with(".conf") {
            let text = glisten_base::decode(&files::read(Path::new(name))?);
            crate::flags::limits(&text, &mut args.options.glsl.limits).map_err(Exit::Usage)?;
            continue;
        }
        let stage = args.stage.or(Stage::from_file_name(name));
        let stage =
            stage.ok_or_else(|| Exit::Usage(format!("{name}: the file's name does not tell its stage")))?;
        let input =
            Input { name: name.as_str().into(), text: glisten_base::decode(&files::read(Path::new(name))?) };
        match groups.iter_mut().find(|group| args.link && group.0 == stage) {
            Some(group) => group.1.push(input),
            None => groups.push((stage, vec![input])),
        }
    }
    let mut compilation = Compilation::default();
    let outcome = build(args, &groups, &mut compilation);
    let mut text = String::new();
    for diagnostic in &compilation.diagnostics {
        let label = if diagnostic.severity == glisten_base::Severity::Warning { "WARNING" } else { "ERROR" };
        let place =
            compilation.sources.locate(diagnostic.span).map(|at| format!("{}:{}: ", at.name, at.line));
        text += &format!("{label}: {}{}\n", place.unwrap_or_default(), diagnostic.message);
    }
    files::write(Path::new("-"), text.as_bytes())?;
    outcome
}

fn build(args: &Args, groups: &[(Stage, Vec<Input>)], compilation: &mut Compilation) -> Result<(), Exit> {
    let (options, includer) = (&args.options, FileIncluder { folders: args.include_folders.clone() });
    let programs = groups.iter().map(|(stage, units)| compilation.parse(units, *stage, options, &includer));
    let programs: Vec<_> = programs.collect();
    let mut programs = programs.into_iter().collect::<Option<Vec<_>>>().ok_or(Exit::Compile)?;
    if args.link {
        compilation.link(&mut programs, options).ok_or(Exit::Link)?;
    }
    if options.glsl.client.is_some() {
        for (program, (stage, _)) in programs.iter().zip(groups) {
            let words = compilation
                .lower(program, options)
                .and_then(|module| compilation.ir_to_spirv(module, options));
            let bytes: Vec<u8> =
                words.ok_or(Exit::Compile)?.iter().flat_map(|word| word.to_le_bytes()).collect();
            files::write(
                &args.output.clone().unwrap_or_else(|| format!("{}.spv", stage.suffix()).into()),
                &bytes,
            )?;
        }
    }
    Ok(())
}
