//! `--watch`: runs a command again when a file that it read, or looked for in vain, changes.
//!
//! A run notes the state of each path before it reads there. Afterwards the system's events only say when to
//! compare those states again. So a change during a run is not missed, and no way of saving a file is special.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Mutex, OnceLock, mpsc};
use std::time::{Duration, SystemTime};

use glisten_base::unpoisoned;
use glisten_compiler::{include_paths, real_path};
use glisten_glsl::{Include, IncludeKind, Includer, TokenCache};
use notify::{RecursiveMode, Watcher};

use crate::report::{self, Failure};

/// An editor may save in several steps.
const SETTLING: Duration = Duration::from_millis(50);

/// When a file was written, and its length. `None` if there is none.
type Stamp = Option<(SystemTime, u64)>;
type Stamps = BTreeMap<PathBuf, Stamp>;

/// Those of the current run. Unset without `--watch`.
static STAMPS: OnceLock<Mutex<Stamps>> = OnceLock::new();

/// Ends only if a run reads no file, or files cannot be watched.
pub fn repeat(run: impl Fn() -> ExitCode) -> ExitCode {
    let noted = STAMPS.get_or_init(Mutex::default);
    loop {
        let status = run();
        let stamps = std::mem::take(&mut *unpoisoned(noted.lock()));
        if stamps.is_empty() {
            return status;
        }
        let verdict = if status == ExitCode::SUCCESS {
            "done"
        } else {
            "failed"
        };
        report::print_error(&format!("glisten: {verdict}; watching for changes\n"));
        if let Err(error) = wait_for_change(&stamps) {
            return report::exit_code(Err(Failure::other(format!("cannot watch: {error}"))));
        }
    }
}

pub fn is_on() -> bool {
    STAMPS.get().is_some()
}

/// Comes before the file is read.
pub fn note_read(path: &Path) {
    if let Some(stamps) = STAMPS.get()
        && let Ok(path) = std::path::absolute(real_path(path))
    {
        unpoisoned(stamps.lock())
            .entry(path)
            .or_insert_with_key(|path| stamp(path));
    }
}

/// A run that replaces its own input does not start the next.
pub fn note_written(path: &Path) {
    if let Some(stamps) = STAMPS.get()
        && let Ok(written) = real_path(path).canonicalize()
    {
        for (input, known) in unpoisoned(stamps.lock()).iter_mut() {
            if input.canonicalize().is_ok_and(|input| input == written) {
                *known = stamp(input);
            }
        }
    }
}

fn stamp(path: &Path) -> Stamp {
    let file = path.metadata().ok()?;
    Some((file.modified().ok()?, file.len()))
}

fn wait_for_change(stamps: &Stamps) -> notify::Result<()> {
    loop {
        // A folder may have come or gone, so they are all found anew.
        let (sender, events) = mpsc::channel();
        let mut watcher = notify::recommended_watcher(sender)?;
        let watched = folders(stamps);
        for folder in &watched {
            match watcher.watch(folder, RecursiveMode::NonRecursive) {
                Err(error) if folder.exists() => return Err(error),
                _ => {}
            }
        }
        let has_changed = stamps.iter().any(|(path, known)| stamp(path) != *known);
        if !has_changed && folders(stamps) == watched {
            let is_write = |event: &notify::Result<notify::Event>| {
                !event.as_ref().is_ok_and(|event| event.kind.is_access())
            };
            events.iter().find(is_write);
        }
        std::thread::sleep(SETTLING);
        if has_changed {
            return Ok(());
        }
    }
}

/// Those in which a change would show: around each path, or the nearest that exists, and around a link's target.
fn folders(stamps: &Stamps) -> BTreeSet<PathBuf> {
    let targets = stamps.keys().filter_map(|path| path.canonicalize().ok());
    let nearest = |path: PathBuf| {
        let folder = path.ancestors().skip(1).find(|folder| folder.is_dir())?;
        folder.canonicalize().ok()
    };
    stamps
        .keys()
        .cloned()
        .chain(targets)
        .filter_map(nearest)
        .collect()
}

/// Adds to an includer that searches `folders`, so that each place where it may look is watched.
pub fn includer<'a>(inner: impl Includer + 'a, folders: &'a [PathBuf]) -> impl Includer + 'a {
    Watched { inner, folders }
}

struct Watched<'a, I> {
    inner: I,
    folders: &'a [PathBuf],
}

impl<I: Includer> Includer for Watched<'_, I> {
    fn include(&self, name: &str, kind: IncludeKind, from: &str) -> Result<Include, String> {
        if is_on() {
            for path in include_paths(self.folders, name, kind, from) {
                note_read(&path);
            }
        }
        self.inner.include(name, kind, from)
    }

    fn token_cache(&self) -> Option<&TokenCache> {
        self.inner.token_cache()
    }
}
