//! `glisten link` and `glisten completions`

use std::path::{Path, PathBuf};

use clap::CommandFactory;

use crate::files;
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
}

pub fn link(args: &LinkArgs) -> Outcome {
    let program = std::env::current_exe().map_err(Failure::other)?;
    let folder = args.folder.as_deref().or(program.parent()).unwrap_or(Path::new("."));
    let paths = NAMES.map(|name| folder.join(name).with_extension(std::env::consts::EXE_EXTENSION));
    let is_ours = |path: &Path| same_file::is_same_file(path, &program).unwrap_or(false);
    let taken = |path: &Path| path.symlink_metadata().is_ok();
    if let Some(other) = paths.iter().find(|path| !args.force && taken(path) && !is_ours(path)) {
        return Err(Failure::Other(format!("{} exists; --force replaces it", other.display())));
    }
    for path in paths.iter().filter(|path| !is_ours(path)) {
        let cleared = if taken(path) { std::fs::remove_file(path) } else { std::fs::create_dir_all(folder) };
        let made = cleared.and_then(|()| make_link(&program, path));
        made.map_err(|error| Failure::Other(format!("cannot make {}: {error}", path.display())))?;
    }
    files::print(&paths.map(|path| format!("{}\n", path.display())).concat())
}

#[cfg(not(unix))]
use std::fs::hard_link as make_link;
// Elsewhere, a symbolic link needs privileges.
#[cfg(unix)]
use std::os::unix::fs::symlink as make_link;

#[derive(clap::Args, Debug)]
#[command(
    after_help = "Example:\n  glisten completions bash > ~/.local/share/bash-completion/completions/glisten"
)]
pub struct CompletionsArgs {
    shell: clap_complete::Shell,
}

pub fn completions(args: &CompletionsArgs) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "glisten", &mut script);
    files::write(Path::new("-"), &script)
}
