//! Writes a file whole or not at all.

use std::borrow::Cow;
use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::path::{Component, Path, Prefix};

/// Fills a new file beside the old one and renames it, so that a failure leaves the old one. The new file
/// has the old one's mode and owner. Behind a link, the file is replaced and the link kept.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Destination::at(path).write(bytes)
}

/// What an output's path leads to. It is looked at once, since system calls are much of a small compile.
pub struct Destination<'a> {
    path: Cow<'a, Path>,
    found: Found,
}

enum Found {
    Nothing,
    File(Metadata),
    /// A pipe, a device, or a link to nowhere.
    Other,
}

impl<'a> Destination<'a> {
    pub fn at(path: impl Into<Cow<'a, Path>>) -> Self {
        let path = path.into();
        if is_windows_device(&path) {
            let found = Found::Other;
            return Destination { path, found };
        }
        let found = match path.symlink_metadata() {
            Err(_) => Found::Nothing,
            Ok(file) if file.is_file() => Found::File(file),
            // `/dev/stdout` and its like can lead to a file that the shell holds open.
            Ok(_) if path.starts_with("/dev") || path.starts_with("/proc") => Found::Other,
            Ok(_) => match path.canonicalize() {
                Ok(real) if real.is_file() => return Destination::at(real),
                _ => Found::Other,
            },
        };
        Destination { path, found }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The length of the file that writing would replace.
    pub fn replaced_length(&self) -> Option<u64> {
        match &self.found {
            Found::File(file) => Some(file.len()),
            Found::Nothing | Found::Other => None,
        }
    }

    /// Whether the bytes go through a temporary file. If not, writing may wait for ever.
    pub fn is_plain_file(&self) -> bool {
        !matches!(self.found, Found::Other)
    }

    /// See [`write_whole`]. A file is written in place where a new one could not stand for it.
    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let path = &*self.path;
        match &self.found {
            Found::Nothing => replace(path, None, bytes),
            Found::File(old) if !has_other_names(path, old) => {
                match replace(path, Some(old), bytes) {
                    Err(error) if is_about_replacing(&error) => std::fs::write(path, bytes),
                    result => result,
                }
            }
            Found::File(_) | Found::Other => std::fs::write(path, bytes),
        }
    }
}

/// Such as `NUL`, `CON` or `\\.\pipe\name`.
pub fn is_windows_device(path: &Path) -> bool {
    let is_in_devices = |path: &Path| match path.components().next() {
        Some(Component::Prefix(prefix)) => matches!(prefix.kind(), Prefix::DeviceNS(_)),
        _ => false,
    };
    cfg!(windows) && std::path::absolute(path).is_ok_and(|path| is_in_devices(&path))
}

/// The folder is closed to us, the file is another user's, it is mounted by itself, or on Windows it is open.
fn is_about_replacing(error: &io::Error) -> bool {
    use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
    const SHARING_VIOLATION: i32 = 32;
    if cfg!(windows) && error.raw_os_error() == Some(SHARING_VIOLATION) {
        return true;
    }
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
    if let Some(old) = old
        && (old.permissions().readonly() || !has_same_rights(&file.as_file().metadata()?, old))
    {
        // Opening the old file refuses one that we may not write.
        File::options().write(true).open(path)?;
        take_owner(file.as_file(), old)?;
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    // Unlike `persist`, this takes long paths on Windows, and replaces a file whose readers allow that.
    std::fs::rename(file.path(), path)?;
    file.disable_cleanup(true);
    Ok(())
}

#[cfg(unix)]
fn has_other_names(_: &Path, file: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(file) > 1
}

#[cfg(unix)]
fn has_same_rights(new: &Metadata, old: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    new.uid() == old.uid() && new.gid() == old.gid() && new.mode() == old.mode()
}

#[cfg(unix)]
fn take_owner(file: &File, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    fchown(file, Some(old.uid()), Some(old.gid()))
}

#[cfg(windows)]
fn has_other_names(path: &Path, _: &Metadata) -> bool {
    let information = File::open(path).and_then(winapi_util::file::information);
    information.is_ok_and(|file| file.number_of_links() > 1)
}

#[cfg(not(any(unix, windows)))]
fn has_other_names(_: &Path, _: &Metadata) -> bool {
    false
}

/// On Windows a new file has the rights that its folder passes on.
#[cfg(not(unix))]
fn has_same_rights(_: &Metadata, _: &Metadata) -> bool {
    true
}

#[cfg(not(unix))]
fn take_owner(_: &File, _: &Metadata) -> io::Result<()> {
    Ok(())
}
