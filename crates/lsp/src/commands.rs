//! The commands with which a project compiles its shaders, from `compile_commands.json` and from lists for `--batch`.

use std::path::{Path, PathBuf};

use glisten_caps::Stage;
use glisten_compiler::{Options, name_of};
use serde::Deserialize;

use crate::files::identity;

pub const DATABASE: &str = "compile_commands.json";

/// One compile. Its paths are whole.
pub struct Command {
    /// The shader, and then the units or modules that are linked with it.
    pub files: Vec<PathBuf>,
    pub options: Options,
    pub stage: Option<Stage>,
    pub include_folders: Vec<PathBuf>,
}

/// A program and its arguments.
pub enum CommandLine {
    Words(Vec<String>),
    /// As a shell would take it.
    Text(String),
}

/// Gives the compiles that a command line asks for when it is run in a folder, or why one cannot be read. A program that
/// compiles no shaders asks for none. The flags are those of the command line, so that crate supplies this.
pub type ReadCommand = fn(CommandLine, &Path) -> Vec<Result<Command, String>>;

/// An entry of a compilation database.
#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// The commands in a database or a list. Those of a list are run beside it or, if its shaders are not there, in `root`.
pub fn read(path: &Path, root: &Path, reader: ReadCommand) -> Vec<Result<Command, String>> {
    let beside = path.parent().unwrap_or(root);
    let mut commands = if crate::files::ending(path).eq_ignore_ascii_case("json") {
        read_database(path, beside, reader).unwrap_or_else(|why| vec![Err(why)])
    } else {
        let run_in = |folder| {
            let words = ["glslc".into(), "--batch".into(), name_of(path)];
            reader(CommandLine::Words(words.into()), folder)
        };
        let commands = run_in(beside);
        if commands
            .iter()
            .flatten()
            .any(|command| command.files[0].exists())
        {
            commands
        } else {
            run_in(root)
        }
    };
    for file in commands
        .iter_mut()
        .flatten()
        .flat_map(|command| &mut command.files)
    {
        *file = identity(&file);
    }
    commands
}

fn read_database(
    path: &Path,
    beside: &Path,
    reader: ReadCommand,
) -> Result<Vec<Result<Command, String>>, String> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    let entries: Vec<Entry> =
        serde_json::from_str(&glisten_base::decode(&bytes)).map_err(|error| error.to_string())?;
    let mut commands = Vec::new();
    for entry in entries {
        let words = entry.arguments.map(CommandLine::Words);
        if let Some(line) = words.or(entry.command.map(CommandLine::Text)) {
            commands.extend(reader(line, &beside.join(entry.directory)));
        }
    }
    Ok(commands)
}
