//! Paths that other programs can take.

use std::path::{Path, PathBuf};

/// As [`Path::canonicalize`], but never of Windows's verbatim form `\\?\`, which editors and loaders do not know.
pub fn canonical_path(path: impl AsRef<Path>) -> std::io::Result<PathBuf> {
    let real = path.as_ref().canonicalize()?;
    let plain = real.to_str().and_then(without_verbatim_prefix);
    Ok(plain.map_or(real, PathBuf::from))
}

/// `None` if the path has no such prefix, or is of a volume that has no letter.
fn without_verbatim_prefix(path: &str) -> Option<String> {
    let rest = path.strip_prefix(r"\\?\")?;
    match rest.strip_prefix(r"UNC\") {
        Some(share) => Some(format!(r"\\{share}")),
        None => (rest.get(1..3) == Some(r":\")).then(|| rest.into()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn drives_and_shares_lose_the_verbatim_prefix() {
        for (path, plain) in [
            (r"\\?\C:\shaders\a.frag", Some(r"C:\shaders\a.frag")),
            (
                r"\\?\UNC\farm\shaders\a.frag",
                Some(r"\\farm\shaders\a.frag"),
            ),
            (r"\\?\Volume{0}\a.frag", None),
            ("/shaders/a.frag", None),
        ] {
            assert_eq!(super::without_verbatim_prefix(path).as_deref(), plain);
        }
    }
}
