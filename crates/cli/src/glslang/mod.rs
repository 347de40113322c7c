//! `glisten glslang`, which is also `glslangValidator`: its flags, messages and exit statuses.

mod flags;

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use flags::Query;
pub use flags::{Args, FLAGS};
use glisten_base::{Diagnostic, Severity};
use glisten_caps::Stage;
use glisten_compiler::{Compilation, FileIncluder, Input, name_of};
use glisten_glsl::{Include, IncludeKind, Includer};

use crate::files;
use crate::output::{self, Format};
use crate::report::{self, Failure, Style};

/// The ways to fail that have their own exit status.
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

pub fn main(words: impl IntoIterator<Item = OsString>) -> ExitCode {
    let args = Args::parse(words.into_iter().map(name_of).collect()).map_err(Exit::Usage);
    ExitCode::from(match args.and_then(|args| run(&args)) {
        Ok(()) => 0,
        Err(Exit::Usage(message)) => {
            report::print_error(&format!("glslang: Error: {message} (use -h for usage)\n"));
            1
        }
        Err(Exit::Compile) => 2,
        Err(Exit::Link) => 3,
    })
}

/// The units that are checked together: those of one stage when linking, and otherwise one.
type Group = (Stage, Vec<Input>);

fn run(args: &Args) -> Result<(), Exit> {
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    /// The release whose behaviour is followed, which is what builds want to know.
    const IMITATED: &str = "11:16.6.0";
    if let Some(query) = args.query {
        return Ok(files::print(&match query {
            Query::Help => crate::flags::help(
                [
                    "glisten glslang [option]... [file]...",
                    "glisten glslang -V shader.frag -o shader.spv",
                ],
                flags::FLAGS,
            ),
            Query::Limits => args.options.glsl.resource_limits.to_string(),
            Query::BareVersion => format!("{IMITATED}\n"),
            Query::Version => format!(
                "glisten {VERSION}\nGlslang Version: {IMITATED}\nESSL Version: 3.20\nGLSL Version: 4.60\nSPIR-V Version 0x00010600\n"
            ),
        })?);
    }
    let groups = read_inputs(args)?;
    let mut compilation = Compilation::default();
    let built = build(args, &groups, &mut compilation);
    log(args, &groups, &mut compilation)?;
    let outputs = built?;
    let inputs: Vec<_> = args.inputs.iter().map(String::as_str).collect();
    let paths = outputs.iter().map(|(name, _)| Path::new(name));
    for path in paths.chain(args.dependency_file.as_deref()) {
        files::check_not_input(
            path,
            inputs.iter().copied().chain(compilation.sources.included()),
        )?;
    }
    if let Some(path) = &args.dependency_file {
        let targets: Vec<_> = outputs
            .iter()
            .filter(|(name, _)| name != "-")
            .map(|(name, _)| output::make_escaped(name))
            .collect();
        let rule = output::dependency_rule(&targets.join(" "), &inputs, &compilation.sources)?;
        files::write(path, &rule)?;
    }
    for (name, bytes) in &outputs {
        files::write(Path::new(name), bytes)?;
    }
    Ok(())
}

fn read_inputs(args: &Args) -> Result<Vec<Group>, Exit> {
    let mut groups: Vec<Group> = Vec::new();
    for name in &args.inputs {
        let mut input = files::read_source(name)?;
        if args.absolute_paths && name != "-" {
            input.name = std::path::absolute(name)
                .map_err(Failure::other)?
                .to_string_lossy()
                .into();
        }
        let stage = args.stage.or(Stage::from_file_name(
            name.strip_suffix(".hlsl")
                .or(name.strip_suffix(".slang"))
                .unwrap_or(name),
        ));
        let stage = stage.ok_or_else(|| {
            Exit::Usage(format!(
                "{}: the stage is unknown: use an ending such as .frag, or -S",
                input.name
            ))
        })?;
        match groups
            .iter_mut()
            .find(|group| args.link && group.0 == stage)
        {
            Some(group) => group.1.push(input),
            None => groups.push((stage, vec![input])),
        }
    }
    if groups.len() > 1 && args.output.is_some() {
        return Err(Exit::Usage(
            "-o names one module, but the inputs are of several stages".into(),
        ));
    }
    Ok(groups)
}

/// Gives the name and the content of each output.
fn build(
    args: &Args,
    groups: &[Group],
    compilation: &mut Compilation,
) -> Result<Vec<(String, Vec<u8>)>, Exit> {
    let options = &args.options;
    let includer = NestedIncluder {
        folders: &args.include_folders,
        open: RefCell::default(),
    };
    if args.preprocess_only {
        let listing =
            |(stage, units): &Group| compilation.preprocess(&units[0], *stage, options, &includer);
        let listings: Vec<_> = groups.iter().map(listing).collect();
        return listings
            .into_iter()
            .map(|listing| Ok(("-".into(), listing.ok_or(Exit::Compile)?.text.into())))
            .collect();
    }
    let modules = if options.reads_hlsl {
        let read =
            |(stage, units): &Group| compilation.source_to_ir(units, *stage, options, &includer);
        let modules: Vec<_> = groups.iter().map(read).collect();
        modules
            .into_iter()
            .collect::<Option<_>>()
            .ok_or(Exit::Compile)?
    } else {
        glsl_modules(args, groups, &includer, compilation)?
    };
    let mut outputs = Vec::new();
    if options.glsl.client.is_none() {
        return Ok(outputs);
    }
    for (module, (stage, _)) in modules.into_iter().zip(groups) {
        let words = compilation
            .ir_to_spirv(module, options)
            .ok_or(Exit::Compile)?;
        if args.validate {
            compilation.report(validate(&words)).ok_or(Exit::Compile)?;
        }
        let name = args
            .output
            .clone()
            .unwrap_or_else(|| format!("{}.spv", stage.suffix()));
        outputs.push((name, args.format.encode(&words)?));
        if args.disassemble {
            outputs.push(("-".into(), Format::Assembly.encode(&words)?));
        }
    }
    Ok(outputs)
}

/// None are made where the inputs are only checked.
fn glsl_modules(
    args: &Args,
    groups: &[Group],
    includer: &NestedIncluder,
    compilation: &mut Compilation,
) -> Result<Vec<glisten_ir::Module>, Exit> {
    let options = &args.options;
    let programs: Vec<_> = groups
        .iter()
        .map(|(stage, units)| compilation.parse(units, *stage, options, includer))
        .collect();
    let mut programs = programs
        .into_iter()
        .collect::<Option<Vec<_>>>()
        .ok_or(Exit::Compile)?;
    if args.link {
        compilation.link(&mut programs, options).ok_or(Exit::Link)?;
    }
    if options.glsl.client.is_none() {
        return Ok(Vec::new());
    }
    programs
        .iter()
        .map(|program| compilation.lower(program, options).ok_or(Exit::Compile))
        .collect()
}

/// The reader validates what it reads. A module that uses something it lacks passes unchecked.
fn validate(words: &[u32]) -> Result<(), Diagnostic> {
    match glisten_spirv::read_words(words, None) {
        Err(error) if error.severity == Severity::Error => Err(error),
        _ => Ok(()),
    }
}

/// Prints the inputs' names and the diagnostics. They go to standard output only when nothing else is made.
fn log(args: &Args, groups: &[Group], compilation: &mut Compilation) -> Result<(), Exit> {
    args.warnings.apply(&mut compilation.diagnostics);
    let makes_spirv = args.options.glsl.client.is_some();
    let lists_inputs =
        !args.quiet && !args.preprocess_only && (args.link || !compilation.diagnostics.is_empty());
    let mut text = String::new();
    if lists_inputs {
        text.extend(
            groups
                .iter()
                .flat_map(|group| &group.1)
                .map(|unit| format!("{}\n", unit.name)),
        );
    }
    text += &report::render(
        Style::Glslang {
            columns: args.columns,
        },
        "",
        &compilation.sources,
        &compilation.diagnostics,
    );
    if args.silent {
        return Ok(());
    }
    if makes_spirv || args.preprocess_only {
        report::print_error(&text);
    } else {
        files::print(&text)?;
    }
    Ok(())
}

/// Looks for `"name"` beside each file that is being read, the innermost first, and then in `folders`.
struct NestedIncluder<'a> {
    folders: &'a [PathBuf],
    /// The files that led to the last include, the outermost first.
    open: RefCell<Vec<String>>,
}

impl Includer for NestedIncluder<'_> {
    fn include(&self, name: &str, kind: IncludeKind, from: &str) -> Result<Include, String> {
        let mut open = self.open.borrow_mut();
        match open.iter().rposition(|file| file == from) {
            Some(depth) => open.truncate(depth + 1),
            None => *open = vec![from.into()],
        }
        // Listings and dependency files call a file in the current folder `./name`.
        let folder_of = |file: &String| {
            Path::new(file)
                .parent()
                .filter(|it| *it != Path::new(""))
                .unwrap_or(Path::new("."))
                .to_owned()
        };
        let beside = match kind {
            IncludeKind::Quoted => &open[..],
            IncludeKind::Angled => &[],
        };
        let beside = beside.iter().rev().map(folder_of);
        let includer = FileIncluder {
            folders: beside.chain(self.folders.iter().cloned()).collect(),
        };
        includer
            .include(name, IncludeKind::Angled, from)
            .inspect(|found| open.push(found.name.to_string()))
    }
}
