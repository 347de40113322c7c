//! Finds included files on disk.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::RwLock;

use glisten_base::{HashMap, HashSet, canonical_path};
use glisten_glsl::{Include, IncludeKind, Includer, TokenCache};

use crate::{name_of, real_path};

/// A file, `None` if there is none at the path, or why it cannot be read.
type Found = Result<Option<Include>, String>;

/// Looks beside the including file (for `"name"` only), then in each of `folders`.
#[derive(Default)]
pub struct FileIncluder {
    pub folders: Vec<PathBuf>,
}

impl FileIncluder {
    /// At each path, a file that `open` gives goes before the one on disk.
    pub fn include_over(
        &self,
        open: impl Fn(&Path) -> Option<Include>,
        name: &str,
        kind: IncludeKind,
        from: &str,
    ) -> Result<Include, String> {
        search(&self.folders, name, kind, from, |path| {
            open(&path).map_or_else(|| read(&path), |file| Ok(Some(file)))
        })
    }
}

/// Each path at which an include is looked for, in order.
pub fn include_paths<'a>(
    folders: &'a [PathBuf],
    name: &str,
    kind: IncludeKind,
    from: &'a str,
) -> impl Iterator<Item = PathBuf> + use<'a> {
    let name = name.replace('\\', "/");
    searched(folders, kind, from).map(move |folder| folder.join(&name))
}

fn searched<'a>(
    folders: &'a [PathBuf],
    kind: IncludeKind,
    from: &'a str,
) -> impl Iterator<Item = &'a Path> {
    let beside = match kind {
        IncludeKind::Quoted => Path::new(from).parent(),
        IncludeKind::Angled => None,
    };
    beside
        .into_iter()
        .chain(folders.iter().map(PathBuf::as_path))
}

impl Includer for FileIncluder {
    fn include(&self, name: &str, kind: IncludeKind, from: &str) -> Result<Include, String> {
        self.include_over(|_| None, name, kind, from)
    }
}

/// What was found at each path, for compiles that share their includes.
#[derive(Default)]
pub struct IncludeCache {
    files: RwLock<HashMap<std::ffi::OsString, Found>>,
    /// Those of the files, in bytes.
    lengths: RwLock<HashSet<u64>>,
    tokens: Option<TokenCache>,
}

impl IncludeCache {
    /// Keeps files as tokens too. That takes lexing their skipped groups, which one compile would not repay.
    pub fn for_many_compiles() -> Self {
        IncludeCache {
            tokens: Some(TokenCache::default()),
            ..Self::default()
        }
    }

    /// If not, no file of that length can be one of those that were included.
    pub fn has_file_of_length(&self, bytes: u64) -> bool {
        self.lengths
            .read()
            .expect("no holder panics")
            .contains(&bytes)
    }

    /// Searches as a [`FileIncluder`] does, but looks at each path once.
    pub fn includer<'a>(&'a self, folders: &'a [PathBuf]) -> impl Includer + 'a {
        Cached {
            cache: self,
            folders,
        }
    }

    fn get(&self, path: PathBuf) -> Found {
        let known = self
            .files
            .read()
            .expect("no holder panics")
            .get(path.as_os_str())
            .cloned();
        known.unwrap_or_else(|| {
            if let Ok(file) = real_path(&path).metadata() {
                self.lengths
                    .write()
                    .expect("no holder panics")
                    .insert(file.len());
            }
            let mut files = self.files.write().expect("no holder panics");
            files
                .entry(path.into())
                .or_insert_with_key(|path| read(path.as_ref()))
                .clone()
        })
    }
}

struct Cached<'a> {
    cache: &'a IncludeCache,
    folders: &'a [PathBuf],
}

impl Includer for Cached<'_> {
    fn include(&self, name: &str, kind: IncludeKind, from: &str) -> Result<Include, String> {
        search(self.folders, name, kind, from, |path| self.cache.get(path))
    }

    fn token_cache(&self) -> Option<&TokenCache> {
        self.cache.tokens.as_ref()
    }
}

fn search(
    folders: &[PathBuf],
    name: &str,
    kind: IncludeKind,
    from: &str,
    look_at: impl Fn(PathBuf) -> Found,
) -> Result<Include, String> {
    if let Some(found) =
        include_paths(folders, name, kind, from).find_map(|path| look_at(path).transpose())
    {
        return found;
    }
    let name = name.replace('\\', "/");
    Err(
        match searched(folders, kind, from).find_map(|folder| in_other_case(folder, &name)) {
            Some(other) => format!(
                "no such file, but {} differs from it only in letter case",
                other.display()
            ),
            None => "no such file".into(),
        },
    )
}

/// The file that Windows would find for a name.
fn in_other_case(folder: &Path, name: &str) -> Option<PathBuf> {
    let mut path = folder.to_owned();
    for part in Path::new(name) {
        if path.join(part).exists() {
            path.push(part);
            continue;
        }
        let entries = path.join(".").read_dir().ok()?;
        path.push(
            entries
                .flatten()
                .map(|entry| entry.file_name())
                .find(|other| other.eq_ignore_ascii_case(part))?,
        );
    }
    path.is_file().then_some(path)
}

/// A name goes into messages and debug information, which are then the same on every system.
fn with_slashes(name: String) -> String {
    if cfg!(windows) && !name.starts_with(r"\\") {
        name.replace('\\', "/")
    } else {
        name
    }
}

fn read(path: &Path) -> Found {
    let real = real_path(path);
    match std::fs::read(&real) {
        Ok(bytes) => {
            // Some RAM disks and virtual drives of Windows can give no file's real name.
            let identity = canonical_path(&real).unwrap_or_else(|_| real.to_path_buf());
            Ok(Some(Include {
                name: with_slashes(name_of(&*real)).into(),
                identity: name_of(identity).into(),
                text: glisten_base::decode(&bytes),
            }))
        }
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(format!("{}: {error}", path.display())),
    }
}
