//! Writes a file whole or not at all.

use std::io::{self, Write};
use std::path::Path;

/// Fills a new file beside the old one and renames it, so that a failure or a signal leaves the old one.
/// Behind a link, the file is replaced and the link kept.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if !path
        .symlink_metadata()
        .is_ok_and(|existing| !existing.is_file())
    {
        return replace(path, bytes);
    }
    // `/dev/stdout` and its like can lead to a file that the shell holds open.
    let is_stream = path.starts_with("/dev") || path.starts_with("/proc");
    match path.canonicalize() {
        Ok(real) if real.is_file() && !is_stream => replace(&real, bytes),
        _ => std::fs::write(path, bytes),
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let mut file =
        tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    file.write_all(bytes)?;
    file.persist(path).map(drop).map_err(|error| error.error)
}
