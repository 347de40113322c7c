//! A draft, with the paths of its files.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use glisten_base::{Code, FileId, HashMap, Id, Sources, Span};
use glisten_compiler::{Draft, real_path};
use lsp_types::Location;

use crate::files::{Files, identity};
use crate::position::range;

pub struct Checked {
    pub draft: Draft,
    /// By the number of the file. The compiler's own texts have none.
    paths: Vec<Option<Arc<Path>>>,
    /// The addresses of what the compiler has added at the end of the shader.
    epilogue: Range<u32>,
}

/// The start of a word, in terms that all drafts share.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: Arc<Path>,
    pub offset: usize,
}

impl Checked {
    /// `length` is that of the shader's own text.
    pub fn new(draft: Draft, length: usize) -> Checked {
        let first = &draft.compilation.sources.files[FileId::new(0)];
        let end = |length: usize| first.start + length as u32 + 1;
        let epilogue = end(length)..end(first.text.len());
        let mut by_name = HashMap::default();
        let mut paths = Vec::new();
        for name in draft.compilation.sources.names() {
            let find =
                || (!name.starts_with('<')).then(|| identity(real_path(name.as_ref())).into());
            paths.push(by_name.entry(name).or_insert_with(find).clone());
        }
        Checked {
            draft,
            paths,
            epilogue,
        }
    }

    pub fn sources(&self) -> &Sources {
        &self.draft.compilation.sources
    }

    pub fn paths(&self) -> impl Iterator<Item = &Arc<Path>> {
        self.paths.iter().flatten()
    }

    pub fn path_of(&self, file: FileId) -> Option<&Arc<Path>> {
        self.paths[file.index()].as_ref()
    }

    /// Each time that a file is included.
    pub fn inclusions(&self, path: &Path) -> Vec<FileId> {
        let files = self.sources().files.ids();
        files
            .filter(|&file| self.path_of(file).is_some_and(|own| **own == *path))
            .collect()
    }

    pub fn reads(&self, path: &Path) -> bool {
        self.paths().any(|own| **own == *path)
    }

    pub fn lacks_file(&self) -> bool {
        let diagnostics = &self.draft.compilation.diagnostics;
        diagnostics.iter().any(|error| error.code == Code::Include)
    }

    /// `None` for a span that the user cannot see.
    pub fn file_of(&self, span: Span) -> Option<FileId> {
        if self.epilogue.contains(&span.start) {
            return None;
        }
        self.sources().file_of(span)
    }

    pub fn place(&self, span: Span) -> Option<Place> {
        let file = self.file_of(span)?;
        Some(Place {
            file: self.path_of(file)?.clone(),
            offset: (span.start - self.sources().files[file].start) as usize,
        })
    }

    pub fn location(&self, span: Span, files: &Files) -> Option<Location> {
        let path = self.path_of(self.file_of(span)?)?;
        Some(Location::new(
            files.uri(path),
            range(self.sources(), span)?.1,
        ))
    }
}
