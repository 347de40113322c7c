//! Between the compiler's spans and file names, and the protocol's positions and URIs.
//!
//! A position is a physical line, whatever `#line` says, and a count of UTF-16 code units.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glisten_base::{File, FileId, Sources, Span};
use lsp_types::{Position, Range, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// The byte offset of a position. One past the end of its line, or of the text, is that end.
pub fn offset(text: &str, position: Position) -> usize {
    let start: usize = text
        .split_inclusive('\n')
        .take(position.line as usize)
        .map(str::len)
        .sum();
    let mut units = 0;
    let before = text[start..].chars().take_while(|&c| {
        units += c.len_utf16() as u32;
        c != '\n' && units <= position.character
    });
    start + before.map(char::len_utf8).sum::<usize>()
}

fn position(file: &File, address: u32) -> Position {
    let offset = file
        .text
        .floor_char_boundary(address.saturating_sub(file.start) as usize);
    let address = file.start + offset as u32;
    Position {
        line: file.physical_line(address).0,
        character: file.column(address).utf16_units,
    }
}

/// The file in which a span starts, and its range there.
pub fn range(sources: &Sources, span: Span) -> Option<(FileId, Range)> {
    let id = sources.file_of(span)?;
    let file = &sources.files[id];
    let range = Range {
        start: position(file, span.start),
        end: position(file, span.end.max(span.start)),
    };
    Some((id, range))
}

/// The ranges of words of one length in a text.
pub fn word_ranges(
    text: &Arc<str>,
    offsets: &[usize],
    length: usize,
) -> impl Iterator<Item = Range> {
    let mut sources = Sources::default();
    let file = sources.add("".into(), text.clone(), Span::NONE);
    offsets.iter().filter_map(move |&offset| {
        let start = sources.files[file?].start + offset as u32;
        let end = start + length as u32;
        Some(range(&sources, Span { start, end })?.1)
    })
}

/// What is no `file:` URI, such as that of an unsaved buffer, is its own path.
pub fn path_of(uri: &Uri) -> PathBuf {
    let uri = uri.as_str();
    let Some(rest) = uri.strip_prefix("file://") else {
        return uri.into();
    };
    let path =
        percent_decode_str(rest.strip_prefix("localhost").unwrap_or(rest)).decode_utf8_lossy();
    if cfg!(windows) {
        windows_path(&path).into()
    } else {
        path.as_ref().into()
    }
}

/// From what follows `file://`, which is `/C:/shaders` on a drive and `host/shaders` on a share.
fn windows_path(text: &str) -> String {
    match text.strip_prefix('/') {
        Some(rest) if rest.get(1..2) == Some(":") => rest.into(),
        Some(_) => text.into(),
        None => format!("//{text}"),
    }
}

pub fn uri_of(path: &Path) -> Uri {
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
    let escaped = utf8_percent_encode(path.trim_start_matches('/'), ESCAPED);
    let no_host = if path.starts_with("//") { "" } else { "/" };
    format!("file://{no_host}{escaped}")
        .parse()
        .expect("all but a URI's own characters are escaped")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drives_and_shares_of_windows_have_uris() {
        for (path, rest) in [
            ("C:/shaders/a.frag", "/C:/shaders/a.frag"),
            ("//farm/shaders/a.frag", "farm/shaders/a.frag"),
        ] {
            assert_eq!(uri_of(Path::new(path)).as_str(), format!("file://{rest}"));
            assert_eq!(windows_path(rest), path);
        }
    }
}
