//! The search of a workspace's folders.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use glisten_caps::Stage;
use walkdir::{DirEntry, WalkDir};

use crate::commands::DATABASE;
use crate::files::{ending, identity};

/// The search ends after so many files and folders.
pub const MOST_ENTRIES: usize = 200_000;

/// Beside those of the stages.
const SHADER_ENDINGS: [&str; 9] = [
    "glsl", "hlsl", "hlsli", "slang", "fx", "vs", "fs", "vsh", "fsh",
];

/// Such a file is of interest only if a shader includes it.
pub const HEADER_ENDINGS: [&str; 4] = ["h", "inc", "glslh", "fxh"];

#[derive(Default)]
pub struct Listing {
    /// Every file that is named as a shader is, headers among them.
    pub shaders: BTreeSet<PathBuf>,
    /// The compilation databases, and what may be lists for `--batch`.
    pub command_files: Vec<PathBuf>,
    /// All that a shader may include, by the last part of its path.
    by_name: BTreeMap<OsString, BTreeSet<PathBuf>>,
    /// The search ended at [`MOST_ENTRIES`].
    pub is_cut_short: bool,
}

impl Listing {
    /// Of the `loose` folders, the subfolders are left out.
    pub fn search(roots: &[PathBuf], loose: &BTreeSet<PathBuf>) -> Listing {
        let loose = loose.iter().map(|folder| WalkDir::new(folder).max_depth(1));
        let walks = loose.chain(roots.iter().map(WalkDir::new));
        let mut entries = walks.flat_map(|walk| {
            walk.sort_by_file_name()
                .into_iter()
                .filter_entry(is_searched)
        });
        let mut listing = Listing::default();
        for entry in entries.by_ref().take(MOST_ENTRIES).flatten() {
            if entry.file_type().is_file() {
                listing.add(entry.path());
            } else if entry.path_is_symlink() && entry.path().is_file() {
                listing.add(&identity(entry.path()));
            }
        }
        listing.is_cut_short = entries.next().is_some();
        listing
    }

    pub fn add(&mut self, path: &Path) {
        let ending = ending(path);
        let is_shader = SHADER_ENDINGS.contains(&ending) || Stage::from_suffix(ending).is_some();
        if is_shader {
            self.shaders.insert(path.into());
        }
        if (is_shader || HEADER_ENDINGS.contains(&ending))
            && let Some(name) = path.file_name()
        {
            self.by_name
                .entry(name.into())
                .or_default()
                .insert(path.into());
        }
        let has_commands = path.ends_with(DATABASE) || ending == "list";
        if has_commands && !self.command_files.iter().any(|known| known == path) {
            self.command_files.push(path.into());
        }
    }

    /// The files that some include folder would make a name stand for.
    pub fn ending_in(&self, name: &str) -> Vec<&PathBuf> {
        let name = name.replace('\\', "/");
        let parts = Path::new(&name).components();
        let tail: PathBuf = parts
            .filter(|part| matches!(part, Component::Normal(_)))
            .collect();
        let namesakes = tail.file_name().and_then(|last| self.by_name.get(last));
        namesakes
            .into_iter()
            .flatten()
            .filter(|path| path.ends_with(&tail))
            .collect()
    }
}

fn is_searched(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules" || name == "target")
}
