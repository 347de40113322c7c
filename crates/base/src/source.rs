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

/// Turns a file's bytes into text: UTF-8, or UTF-16 with a byte-order mark. Line ends become `\n`, and the NUL
/// or Ctrl-Z with which some programs end a file is dropped.
pub fn decode(bytes: &[u8]) -> Arc<str> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let text = text.trim_end_matches(['\0', '\x1a']);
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
    /// The length of the text before each multiple of [`TALLY_BYTES`], so that a column on a very long line is
    /// found without counting from the line's start.
    tallies: OnceLock<Vec<Length>>,
}

const TALLY_BYTES: usize = 1024;

/// The length of a text, as people and as editors count it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Length {
    pub characters: u32,
    pub utf16_units: u32,
}

impl Length {
    fn plus(mut self, bytes: &[u8]) -> Length {
        for byte in bytes {
            let (characters, utf16_units) = match byte {
                0x80..0xC0 => (0, 0),
                0xF0.. => (1, 2),
                _ => (1, 1),
            };
            self.characters += characters;
            self.utf16_units += utf16_units;
        }
        self
    }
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

    /// The length of what precedes `address` on its line.
    pub fn column(&self, address: u32) -> Length {
        let start = self.length_before(self.physical_line(address).1);
        let end = self.length_before((address - self.start) as usize);
        Length {
            characters: end.characters - start.characters,
            utf16_units: end.utf16_units - start.utf16_units,
        }
    }

    fn length_before(&self, offset: usize) -> Length {
        let bytes = self.text.as_bytes();
        let tallies = self.tallies.get_or_init(|| {
            let mut tallies = vec![Length::default()];
            for chunk in bytes.chunks(TALLY_BYTES) {
                tallies.push(tallies[tallies.len() - 1].plus(chunk));
            }
            tallies
        });
        let offset = offset.min(bytes.len());
        let chunk = offset / TALLY_BYTES;
        tallies[chunk].plus(&bytes[chunk * TALLY_BYTES..offset])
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
    /// Indices of `expansions` by where they are used. It is made at the first report, and covers those up to then.
    expansion_order: OnceLock<Vec<usize>>,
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
        Some(self.files.push(File {
            name,
            text,
            start,
            included_at,
            renumberings: Vec::new(),
            line_starts: OnceLock::new(),
            tallies: OnceLock::new(),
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

    /// The name of each file, included or not.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.values().map(|file| &*file.name)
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

    /// The macros whose expansion starts at an address, outermost first.
    pub fn expansions_at(&self, address: u32) -> impl Iterator<Item = &Expansion> {
        let start = |&index: &usize| self.expansions[index].used_at.start;
        let order = self.expansion_order.get_or_init(|| {
            let mut order: Vec<_> = (0..self.expansions.len()).collect();
            order.sort_by_key(start);
            order
        });
        let first = order.partition_point(|index| start(index) < address);
        let ordered = order[first..]
            .iter()
            .take_while(move |index| start(index) == address);
        let later = self.expansions[order.len()..].iter();
        ordered
            .map(|&index| &self.expansions[index])
            .chain(later.filter(move |each| each.used_at.start == address))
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

    /// Where an address is in its file, whatever `#line` says.
    pub fn locate_physically(&self, address: u32) -> Option<Location<'_>> {
        let id = self.file_of(Span {
            start: address,
            end: address,
        })?;
        let file = &self.files[id];
        Some(Location {
            file: id,
            name: &file.name,
            line: file.physical_line(address).0 + 1,
            column: file.column(address).characters + 1,
        })
    }

    pub fn locate(&self, span: Span) -> Option<Location<'_>> {
        let id = self.file_of(span)?;
        let file = &self.files[id];
        let (physical, _) = file.physical_line(span.start);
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
            column: file.column(span.start).characters + 1,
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
