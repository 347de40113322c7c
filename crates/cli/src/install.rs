//! `glisten link` and `glisten completions`

use std::collections::BTreeMap;
#[cfg(unix)]
use std::os::unix::fs::symlink as make_link;
use std::path::{Path, PathBuf};

use clap::{ArgAction, CommandFactory, ValueHint};

use crate::files;
use crate::flags::Flag;
use crate::report::{Failure, Outcome};

const NAMES: [&str; 3] = ["glslc", "glslang", "glslangValidator"];

#[derive(clap::Args, Debug)]
#[command(after_help = "Example:\n  glisten link ~/.local/bin")]
pub struct LinkArgs {
    /// Where the links go [default: beside this program]
    folder: Option<PathBuf>,
    /// Replace files of those names
    #[arg(long)]
    force: bool,
    /// Make the link dxc too, which compiles only to SPIR-V
    #[arg(long)]
    dxc: bool,
    /// Make a link named slangc too
    #[arg(long)]
    slangc: bool,
    /// Make a link named spirv-opt too
    #[arg(long)]
    spirv_opt: bool,
}

pub fn link(args: &LinkArgs) -> Outcome {
    let program = std::env::current_exe().map_err(Failure::other)?;
    let folder = args
        .folder
        .as_deref()
        .or(program.parent())
        .unwrap_or(Path::new("."));
    let names = NAMES
        .into_iter()
        .chain(args.dxc.then_some("dxc"))
        .chain(args.slangc.then_some("slangc"))
        .chain(args.spirv_opt.then_some("spirv-opt"));
    let paths: Vec<PathBuf> = names
        .map(|name| {
            folder
                .join(name)
                .with_extension(std::env::consts::EXE_EXTENSION)
        })
        .collect();
    let is_ours = |path: &Path| same_file::is_same_file(path, &program).unwrap_or(false);
    let taken = |path: &Path| path.symlink_metadata().is_ok();
    if let Some(other) = paths
        .iter()
        .find(|path| !args.force && taken(path) && !is_ours(path))
    {
        return Err(Failure::Other(format!(
            "{} exists; --force replaces it",
            other.display()
        )));
    }
    for path in paths.iter().filter(|path| !is_ours(path)) {
        let cleared = if taken(path) {
            std::fs::remove_file(path)
        } else {
            std::fs::create_dir_all(folder)
        };
        let made = cleared.and_then(|()| make_link(&program, path));
        made.map_err(|error| Failure::Other(format!("cannot make {}: {error}", path.display())))?;
    }
    let lines: Vec<String> = paths
        .iter()
        .map(|path| format!("{}\n", path.display()))
        .collect();
    files::print(&lines.concat())
}

/// A symbolic link follows upgrades of the program, but needs privileges or developer mode.
#[cfg(windows)]
fn make_link(program: &Path, link: &Path) -> std::io::Result<()> {
    std::os::windows::fs::symlink_file(program, link).or_else(|_| std::fs::hard_link(program, link))
}

#[derive(clap::Args, Debug)]
#[command(
    after_help = "Example:\n  glisten completions bash > ~/.local/share/bash-completion/completions/glisten"
)]
pub struct CompletionsArgs {
    shell: clap_complete::Shell,
}

pub fn completions(args: &CompletionsArgs) -> Outcome {
    let mut script = Vec::new();
    let mut command = crate::Cli::command()
        .mut_subcommand("compile", |command| {
            with_flags(command, crate::compile::FLAGS)
        })
        .mut_subcommand("glslang", |command| {
            with_flags(command, crate::glslang::FLAGS)
        });
    clap_complete::generate(args.shell, &mut command, "glisten", &mut script);
    files::write(Path::new("-"), &script)
}

/// Adds the flags of a table that clap can describe: those with two dashes, or with one letter.
fn with_flags<T>(command: clap::Command, table: &[Flag<T>]) -> clap::Command {
    let mut flags = BTreeMap::new();
    for &(spellings, help, _) in table.iter().filter(|row| !row.1.is_empty()) {
        for spelling in spellings.split(" | ") {
            let name = spelling.split([' ', '<', '=']).next().unwrap_or(spelling);
            let action = if name == spelling {
                ArgAction::SetTrue
            } else {
                ArgAction::Append
            };
            let flag = clap::Arg::new(name).help(help).action(action);
            let flag = match (name.strip_prefix("--"), name[1..].parse::<char>()) {
                (Some(long), _) => flag.long(long),
                (None, Ok(letter)) => flag.short(letter),
                _ => continue,
            };
            flags.entry(name).or_insert(flag);
        }
    }
    command
        .mut_arg("words", |words| words.value_hint(ValueHint::FilePath))
        .args(flags.into_values())
}
