//! A socket that only its user can reach.

use std::io;
#[cfg(unix)]
pub use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

#[cfg(windows)]
pub use uds_windows::{UnixListener, UnixStream};

/// The socket is made in a private folder and moved to its place once nobody else may use it. It replaces another
/// socket, which an earlier run may have left, but no other file.
#[cfg(unix)]
pub fn listen(path: &Path) -> io::Result<UnixListener> {
    use std::fs::Permissions;
    use std::os::unix::fs::{FileTypeExt, PermissionsExt};

    if std::fs::symlink_metadata(path).is_ok_and(|old| !old.file_type().is_socket()) {
        return Err(io::Error::other("another kind of file has that name"));
    }
    let beside = path.parent().unwrap_or(path);
    let folder = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(Path::new(".").join(beside))?;
    let private = folder.path().join("s");
    let listener = UnixListener::bind(&private)?;
    std::fs::set_permissions(&private, Permissions::from_mode(0o600))?;
    std::fs::rename(&private, path)?;
    Ok(listener)
}

/// The socket has the permissions of its folder. It too replaces only another socket.
#[cfg(windows)]
pub fn listen(path: &Path) -> io::Result<UnixListener> {
    use std::os::windows::fs::MetadataExt;
    const REPARSE_POINT: u32 = 0x400;

    if let Ok(old) = std::fs::symlink_metadata(path) {
        // A socket is an empty reparse point that is no link.
        if old.file_attributes() & REPARSE_POINT == 0 || !old.is_file() || old.len() > 0 {
            return Err(io::Error::other("another kind of file has that name"));
        }
        std::fs::remove_file(path)?;
    }
    UnixListener::bind(path)
}
