//! Writes a file whole or not at all.

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::path::Path;

/// Fills a new file beside the old one and renames it, so that a failure leaves the old one. The new file
/// has the old one's mode and owner. Behind a link, the file is replaced and the link kept.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let Ok(existing) = path.symlink_metadata() else {
        return replace(path, None, bytes);
    };
    if existing.is_file() {
        return overwrite(path, bytes);
    }
    // `/dev/stdout` and its like can lead to a file that the shell holds open.
    let is_stream = path.starts_with("/dev") || path.starts_with("/proc");
    match path.canonicalize() {
        Ok(real) if real.is_file() && !is_stream => overwrite(&real, bytes),
        _ => std::fs::write(path, bytes),
    }
}

/// Writes in place where a new file could not stand for the old one.
fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Opening it refuses a file that is read-only.
    let old = File::options().write(true).open(path)?.metadata()?;
    if has_other_names(&old) {
        return std::fs::write(path, bytes);
    }
    match replace(path, Some(&old), bytes) {
        Err(error) if is_about_replacing(&error) => std::fs::write(path, bytes),
        result => result,
    }
}

/// The folder is closed to us, the file is another user's, or it is mounted by itself.
fn is_about_replacing(error: &io::Error) -> bool {
    use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
    matches!(
        error.kind(),
        PermissionDenied | ReadOnlyFilesystem | ResourceBusy
    )
}

fn replace(path: &Path, old: Option<&Metadata>, bytes: &[u8]) -> io::Result<()> {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(old) = old {
        take_owner(file.as_file(), old)?;
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.persist(path).map(drop).map_err(|error| error.error)
}

#[cfg(unix)]
fn has_other_names(file: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(file) > 1
}

#[cfg(unix)]
fn take_owner(file: &File, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    fchown(file, Some(old.uid()), Some(old.gid()))
}

#[cfg(not(unix))]
fn has_other_names(_: &Metadata) -> bool {
    false
}

#[cfg(not(unix))]
fn take_owner(_: &File, _: &Metadata) -> io::Result<()> {
    Ok(())
}
