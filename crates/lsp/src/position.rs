//! Between the compiler's spans and file names, and the protocol's positions and URIs.
//!
//! A position is a physical line, whatever `#line` says, and a count of UTF-16 code units.

use std::path::{Path, PathBuf};

use glisten_base::{File, Sources, Span};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

/// The byte offset of a position. One past the end of its line, or of the text, is that end.
pub fn offset(text: &str, position: &Value) -> Option<usize> {
    let line = position["line"].as_u64()?;
    let column = position["character"].as_u64()?;
    let start: usize = text
        .split_inclusive('\n')
        .take(line as usize)
        .map(str::len)
        .sum();
    let mut units = 0;
    let before = text[start..].chars().take_while(|&c| {
        units += c.len_utf16() as u64;
        c != '\n' && units <= column
    });
    Some(start + before.map(char::len_utf8).sum::<usize>())
}

fn position(file: &File, address: u32) -> Value {
    let end = file
        .text
        .floor_char_boundary(address.saturating_sub(file.start) as usize);
    let (line, start) = file.physical_line(file.start + end as u32);
    json!({ "line": line, "character": file.text[start..end].encode_utf16().count() })
}

/// The file in which a span starts, and its range there.
pub fn range(sources: &Sources, span: Span) -> Option<(&File, Value)> {
    let file = &sources.files[sources.file_of(span)?];
    Some((
        file,
        json!({ "start": position(file, span.start), "end": position(file, span.end.max(span.start)) }),
    ))
}

/// What is no `file:` URI, such as that of an unsaved buffer, is its own path.
pub fn path_of(uri: &str) -> PathBuf {
    let Some(rest) = uri.strip_prefix("file://") else {
        return uri.into();
    };
    let path =
        percent_decode_str(rest.strip_prefix("localhost").unwrap_or(rest)).decode_utf8_lossy();
    // `/C:/shaders` is `C:/shaders`.
    path.strip_prefix('/')
        .filter(|rest| cfg!(windows) && rest.get(1..2) == Some(":"))
        .unwrap_or(&path)
        .into()
}

pub fn uri_of(path: &Path) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b':')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_')
        .remove(b'~');
    let path = path
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    format!(
        "file:///{}",
        utf8_percent_encode(path.trim_start_matches('/'), ESCAPED)
    )
}
