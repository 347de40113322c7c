//! Writes a file whole or not at all.

use std::io::{self, Write};
use std::path::Path;

/// Fills a new file beside the old one and renames it, so that a failure or a signal leaves the old one.
/// Behind a link, the file is replaced and the link kept.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    // `/dev/stdout` and its like can lead to a file that the shell holds open.
    let is_stream = path.is_symlink() && (path.starts_with("/dev") || path.starts_with("/proc"));
    if is_stream || real.symlink_metadata().is_ok_and(|existing| !existing.is_file()) {
        return std::fs::write(path, bytes);
    }
    let folder = real.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    file.write_all(bytes)?;
    file.persist(&real).map(drop).map_err(|error| error.error)
}
