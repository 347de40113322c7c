//! `glisten lsp`, and the reading of a project's commands for it.

use std::path::{Path, PathBuf};

use glisten_caps::Stage;
use glisten_compiler::{Options, name_of};
use glisten_lsp::{Command, CommandLine};

use crate::report::{Failure, Outcome};
use crate::{compile, dxc, flags, glslang, slangc};

type Commands = Vec<Result<Command, String>>;
type Reader = fn(Vec<String>, &Path) -> Result<Commands, String>;

/// Each program, and what follows `glisten` in its place.
static READERS: &[(&str, &str, Reader)] = &[
    ("glslc", "compile", of_glslc),
    ("glslang", "glslang", of_glslang),
    ("glslangValidator", "glslang", of_glslang),
    ("dxc", "dxc", of_dxc),
    ("slangc", "slangc", of_slangc),
];

pub fn run() -> Outcome {
    glisten_lsp::serve_stdio(read_command).map_err(Failure::other)
}

fn read_command(line: CommandLine, folder: &Path) -> Commands {
    let words = match line {
        CommandLine::Words(words) => words,
        // What does not even split is some other program's.
        CommandLine::Text(text) => flags::split(without_cmd(&text)).unwrap_or_default(),
    };
    let mut folder = folder.to_owned();
    let mut commands = Vec::new();
    for part in words.split(|word| word == "&&" || word == ";") {
        if let [program, .., path] = part
            && program == "cd"
        {
            folder.push(path);
        } else if let Some((reader, arguments)) = find_compiler(part) {
            let arguments = arguments.iter().map(|word| anchored(word, &folder));
            commands
                .extend(reader(arguments.collect(), &folder).unwrap_or_else(|why| vec![Err(why)]));
        }
    }
    commands
}

/// Ninja's commands on Windows have the form `cmd.exe /C "cd /D folder && program ..."`.
fn without_cmd(text: &str) -> &str {
    match text.split_once(" /C \"") {
        Some((program, rest)) if stem(program) == "cmd" => rest.strip_suffix('"').unwrap_or(rest),
        _ => text,
    }
}

/// A program's name in lower case, since Windows starts it in any.
fn stem(path: &str) -> String {
    let name = path
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or(path)
        .to_ascii_lowercase();
    name.trim_end_matches(".exe").into()
}

/// A launcher such as `cmake -E env` may come before the compiler.
fn find_compiler(words: &[String]) -> Option<(Reader, &[String])> {
    let is_launched = ["cmake", "env", "ccache", "sccache"].contains(&&*stem(words.first()?));
    let reach = if is_launched { words.len() } else { 1 };
    (0..reach).find_map(|at| {
        READERS
            .iter()
            .find_map(|&(program, command, reader)| match &words[at..] {
                [first, rest @ ..] if stem(first).eq_ignore_ascii_case(program) => {
                    Some((reader, rest))
                }
                [first, second, rest @ ..] if stem(first) == "glisten" && second == command => {
                    Some((reader, rest))
                }
                _ => None,
            })
    })
}

/// Makes `@file` mean the same from any folder.
fn anchored(word: &str, folder: &Path) -> String {
    match word.strip_prefix('@') {
        Some(file) => format!("@{}", name_of(folder.join(file))),
        None => word.into(),
    }
}

fn command(
    files: &[&String],
    options: &Options,
    stage: Option<Stage>,
    include_folders: &[PathBuf],
    folder: &Path,
) -> Command {
    let mut options = options.clone();
    let mut stage = stage;
    if !options.reads_as_hlsl(files[0]) {
        // The build's version of SPIR-V is the one to check against, as is its own profile.
        if options.platform.is_none() {
            options.spirv_version = Some(options.spirv_version());
        }
    } else if options.hlsl.stage.is_none()
        && !options.hlsl.is_library
        && options.hlsl.slang.is_none()
    {
        stage = stage.or(glisten_hlsl::stage_of_file(files[0]));
    }
    options.platform = None;
    options.runner = Default::default();
    Command {
        files: files.iter().map(|file| folder.join(file)).collect(),
        options,
        stage,
        include_folders: include_folders.iter().map(|own| folder.join(own)).collect(),
    }
}

fn of_glslc(words: Vec<String>, folder: &Path) -> Result<Commands, String> {
    let mut common = compile::Args::default();
    common.read(words)?;
    let Some(list) = &common.batch else {
        return Ok(of_compile(&common, folder));
    };
    let mut commands = Vec::new();
    for (number, line) in (1..).zip(flags::file_text(&folder.join(list))?.lines()) {
        let mut args = common.clone();
        let words = flags::split(line);
        match words
            .and_then(|words| args.read(words.iter().map(|word| anchored(word, folder)).collect()))
        {
            Ok(()) => commands.extend(of_compile(&args, folder)),
            Err(why) => commands.push(Err(format!("line {number}: {why}"))),
        }
    }
    Ok(commands)
}

fn of_compile(args: &compile::Args, folder: &Path) -> Commands {
    let is_spirv = |name: &&String| name.ends_with(".spv") || name.ends_with(".spvasm");
    let (libraries, units): (Vec<_>, Vec<_>) = args.units.iter().partition(is_spirv);
    let mut commands = Vec::new();
    for input in args.inputs.iter().filter(|input| !is_spirv(&&input.name)) {
        let files = [&[&input.name][..], &units].concat();
        let options = args.options_of(input);
        let mut command = command(&files, &options, input.stage, &args.include_folders, folder);
        command.options.glsl.has_imports |= !libraries.is_empty();
        commands.push(Ok(command));
    }
    commands
}

fn of_glslang(words: Vec<String>, folder: &Path) -> Result<Commands, String> {
    let args = glslang::Args::parse(words)?;
    let stage_of = |name: &String| args.stage.or(Stage::from_file_name(name));
    let mut commands = Vec::new();
    for name in &args.inputs {
        let mut files = vec![name];
        if args.link {
            let others = args.inputs.iter().filter(|&other| other != name);
            files.extend(others.filter(|other| stage_of(other) == stage_of(name)));
        }
        commands.push(Ok(command(
            &files,
            &args.options,
            args.stage,
            &args.include_folders,
            folder,
        )));
    }
    Ok(commands)
}

fn of_dxc(words: Vec<String>, folder: &Path) -> Result<Commands, String> {
    let mut args = dxc::Args::parse(words)?;
    args.options.reads_hlsl = true;
    let of_input = |name| {
        Ok(command(
            &[name],
            &args.options,
            None,
            &args.include_folders,
            folder,
        ))
    };
    Ok(Vec::from_iter(args.inputs.last().map(of_input)))
}

fn of_slangc(words: Vec<String>, folder: &Path) -> Result<Commands, String> {
    let mut args = slangc::Args::parse(words)?;
    for module in args
        .options
        .hlsl
        .slang
        .iter_mut()
        .flat_map(|slang| &mut slang.modules)
    {
        *module = name_of(folder.join(&module));
    }
    let files: Vec<_> = args.inputs.iter().collect();
    if files.is_empty() {
        return Ok(Vec::new());
    }
    Ok(vec![Ok(command(
        &files,
        &args.options,
        None,
        &args.include_folders,
        folder,
    ))])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_may_come_from_windows() {
        let text = r#"C:\Windows\cmd.exe /C "cd /D "my shaders" && C:\SDK\DXC.EXE /T ps_6_0 /DA=2 a.hlsl""#;
        let commands = read_command(CommandLine::Text(text.into()), Path::new("root"));
        let [Ok(command)] = &commands[..] else {
            panic!("there is one command");
        };
        assert_eq!(command.files, [Path::new("root/my shaders/a.hlsl")]);
        assert_eq!(
            command.options.glsl.macros,
            [("A".into(), Some("2".into()))]
        );
    }
}
