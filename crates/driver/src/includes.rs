//! Finds included files on disk.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use glisten_glsl::{Include, IncludeKind, Includer};

/// Looks beside the including file (for `"name"` only), then in each of `folders`.
#[derive(Default)]
pub struct FileIncluder {
    pub folders: Vec<PathBuf>,
}

impl Includer for FileIncluder {
    fn include(&self, name: &str, kind: IncludeKind, from: &str) -> Result<Include, String> {
        let beside = Path::new(from).parent().filter(|_| kind == IncludeKind::Quoted);
        for folder in beside.into_iter().chain(self.folders.iter().map(PathBuf::as_path)) {
            let path = folder.join(name.replace('\\', "/"));
            match std::fs::read(&path).and_then(|bytes| Ok((bytes, path.canonicalize()?))) {
                Ok((bytes, identity)) => {
                    let [name, identity] = [path, identity].map(|path| path.to_string_lossy().into());
                    return Ok(Include { name, identity, text: glisten_base::decode(&bytes) });
                }
                Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                Err(error) => return Err(format!("{}: {error}", path.display())),
            }
        }
        Err("no such file".into())
    }
}
