//! Source files, and spans that point into them.

use std::sync::{Arc, OnceLock};

use crate::{Arena, Id, id_type};

id_type! {
    pub struct FileId;
}

/// A range in the one address space that all files of a [`Sources`] share. Address 0 is in no file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const NONE: Span = Span { start: 0, end: 0 };

    pub fn is_none(self) -> bool {
        self.start == 0
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span {
            start: self.start,
            end: last.end.max(self.end),
        }
    }
}

/// Turns a file's bytes into text: UTF-8, or UTF-16 with a byte-order mark. Line ends become `\n`.
pub fn decode(bytes: &[u8]) -> Arc<str> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}

/// One inclusion of a file. A file that is included twice is here twice.
#[derive(Clone, Debug)]
pub struct File {
    pub name: Arc<str>,
    pub text: Arc<str>,
    /// The address of the first byte.
    pub start: u32,
    pub included_at: Span,
    renumberings: Vec<Renumbering>,
    line_starts: OnceLock<Vec<u32>>,
}

/// The effect of a `#line` directive on the text from `address` on.
#[derive(Clone, Debug)]
struct Renumbering {
    address: u32,
    line: u32,
    name: Arc<str>,
}

impl File {
    /// The zero-based physical line that holds `address`, and the offset at which it starts.
    pub fn physical_line(&self, address: u32) -> (u32, usize) {
        let starts = self.line_starts.get_or_init(|| {
            std::iter::once(0)
                .chain(memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at as u32 + 1))
                .collect()
        });
        let line = starts.partition_point(|&start| start <= address - self.start) - 1;
        (line as u32, starts[line] as usize)
    }
}

/// A place as people name it, after `#line`. Lines and columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    pub file: FileId,
    pub name: &'a str,
    pub line: u32,
    pub column: u32,
}

/// A use of a macro. The tokens that it yields carry the span of the outermost use.
#[derive(Clone, Copy, Debug)]
pub struct Expansion {
    pub used_at: Span,
    /// The macro's name in its `#define`.
    pub defined_at: Span,
}

/// Every file that one compile has read.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub files: Arena<FileId, File>,
    pub expansions: Vec<Expansion>,
}

impl Sources {
    /// Adds a file, or returns `None` if the 4 GiB of addresses are used up.
    pub fn add(&mut self, name: Arc<str>, text: Arc<str>, included_at: Span) -> Option<FileId> {
        let start = self
            .files
            .values()
            .last()
            .map_or(1, |file| file.start + file.text.len() as u32 + 1);
        start.checked_add(u32::try_from(text.len() + 1).ok()?)?;
        let (renumberings, line_starts) = Default::default();
        Some(self.files.push(File {
            name,
            text,
            start,
            included_at,
            renumberings,
            line_starts,
        }))
    }

    /// Gives the line that starts at `address` the number `line` and, if given, a new file name.
    pub fn renumber(&mut self, file: FileId, address: u32, line: u32, name: Option<Arc<str>>) {
        let file = &mut self.files[file];
        let name = name.unwrap_or_else(|| {
            file.renumberings
                .last()
                .map_or(&file.name, |r| &r.name)
                .clone()
        });
        file.renumberings.push(Renumbering {
            address,
            line,
            name,
        });
    }

    /// The name of each file that was included, once.
    pub fn included(&self) -> impl Iterator<Item = &str> {
        let mut seen = crate::HashSet::default();
        let files = self.files.values();
        files
            .filter(|file| !file.included_at.is_none())
            .map(|file| &*file.name)
            .filter(move |&name| seen.insert(name))
    }

    pub fn file_of(&self, span: Span) -> Option<FileId> {
        let after = self
            .files
            .values()
            .as_slice()
            .partition_point(|file| file.start <= span.start);
        after.checked_sub(1).map(FileId::new)
    }

    /// The `#include` directives that lead to a span, innermost first.
    pub fn includes_of(&self, span: Span) -> impl Iterator<Item = Span> {
        let includer = |span: &Span| {
            Some(self.files[self.file_of(*span)?].included_at).filter(|at| !at.is_none())
        };
        std::iter::successors(includer(&span), includer)
    }

    /// A key that sorts places as they are read: the includes that lead to one, outermost first, then itself.
    pub fn reading_order(&self, span: Span) -> Vec<u32> {
        let mut path: Vec<_> = [span]
            .into_iter()
            .chain(self.includes_of(span))
            .map(|at| at.start.wrapping_sub(1))
            .collect();
        path.reverse();
        path
    }

    /// The text under a span, cut at the end of the file in which it starts.
    pub fn text(&self, span: Span) -> &str {
        let Some(file) = self.file_of(span).map(|id| &self.files[id]) else {
            return "";
        };
        let end = ((span.end - file.start) as usize).min(file.text.len());
        file.text
            .get((span.start - file.start) as usize..end)
            .unwrap_or("")
    }

    pub fn locate(&self, span: Span) -> Option<Location<'_>> {
        let id = self.file_of(span)?;
        let file = &self.files[id];
        let (physical, line_start) = file.physical_line(span.start);
        let before = file
            .text
            .get(line_start..(span.start - file.start) as usize)
            .unwrap_or("");
        let applied = &file.renumberings[..file
            .renumberings
            .partition_point(|r| r.address <= span.start)];
        let (name, line) = match applied.last() {
            Some(r) => (
                &r.name,
                r.line
                    .wrapping_add(physical - file.physical_line(r.address).0),
            ),
            None => (&file.name, physical + 1),
        };
        Some(Location {
            file: id,
            name,
            line,
            column: before.chars().count() as u32 + 1,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locations_count_characters_and_follow_line_directives() {
        let mut sources = Sources::default();
        let file = sources
            .add("a".into(), decode("é x\r\ny\rz".as_bytes()), Span::NONE)
            .unwrap();
        sources.renumber(file, 6, 40, Some("b".into()));
        let place = |start| {
            sources
                .locate(Span { start, end: start })
                .map(|l| (l.name, l.line, l.column))
        };
        assert_eq!(place(0), None);
        assert_eq!(place(4), Some(("a", 1, 3)));
        assert_eq!(place(8), Some(("b", 41, 1)));
    }
}
