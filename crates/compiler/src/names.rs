//! The names of files as text.
//!
//! A path on Unix is any bytes, and it passes through flags, diagnostics and `#include` as a string. So each byte that
//! is not UTF-8 stands there as a character for private use, and becomes the byte again in a path or a message.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::Path;

/// Byte `n` stands as the character `ESCAPES + n`.
const ESCAPES: u32 = 0x10_FF00;

pub fn name_of(path: impl AsRef<OsStr>) -> String {
    let path = path.as_ref();
    if cfg!(not(unix)) {
        return path.to_string_lossy().into();
    }
    let mut name = String::with_capacity(path.len());
    for chunk in path.as_encoded_bytes().utf8_chunks() {
        for letter in chunk.valid().chars() {
            match escaped_byte(letter) {
                Some(_) => name.extend(letter.to_string().bytes().filter_map(escape)),
                None => name.push(letter),
            }
        }
        name.extend(chunk.invalid().iter().copied().filter_map(escape));
    }
    name
}

/// The file that a path made of such names stands for.
pub fn real_path(path: &Path) -> Cow<'_, Path> {
    #[cfg(unix)]
    if let Some(Cow::Owned(bytes)) = path.to_str().map(with_real_names) {
        use std::os::unix::ffi::OsStringExt;
        return Cow::Owned(std::ffi::OsString::from_vec(bytes).into());
    }
    Cow::Borrowed(path)
}

/// The bytes of a text that may hold such names.
pub fn with_real_names(text: &str) -> Cow<'_, [u8]> {
    if text.is_ascii() {
        return Cow::Borrowed(text.as_bytes());
    }
    let mut bytes = Vec::with_capacity(text.len());
    for letter in text.chars() {
        match escaped_byte(letter) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(letter.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    Cow::Owned(bytes)
}

fn escape(byte: u8) -> Option<char> {
    char::from_u32(ESCAPES + u32::from(byte))
}

/// ASCII is never escaped, so no text can smuggle in a `/` or a line break.
fn escaped_byte(letter: char) -> Option<u8> {
    let byte = u32::from(letter).checked_sub(ESCAPES)? as u8;
    (!byte.is_ascii()).then_some(byte)
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    #[test]
    fn every_path_comes_back_from_its_name() {
        for bytes in [&b"a/b.frag"[..], b"caf\xe9/\xff", "é\u{10FFE9}".as_bytes()] {
            let path = Path::new(OsStr::from_bytes(bytes));
            assert_eq!(real_path(Path::new(&name_of(path))), path);
        }
    }
}
