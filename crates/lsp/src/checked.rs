//! A draft, with the paths of its files.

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
}

/// The start of a word, in terms that all drafts share.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: Arc<Path>,
    pub offset: usize,
}

impl Checked {
    pub fn new(draft: Draft) -> Checked {
        let mut by_name = HashMap::default();
        let mut paths = Vec::new();
        for name in draft.compilation.sources.names() {
            let find =
                || (!name.starts_with('<')).then(|| identity(real_path(name.as_ref())).into());
            paths.push(by_name.entry(name).or_insert_with(find).clone());
        }
        Checked { draft, paths }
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

    pub fn place(&self, span: Span) -> Option<Place> {
        let file = self.sources().file_of(span)?;
        Some(Place {
            file: self.path_of(file)?.clone(),
            offset: (span.start - self.sources().files[file].start) as usize,
        })
    }

    pub fn location(&self, span: Span, files: &Files) -> Option<Location> {
        let (file, range) = range(self.sources(), span)?;
        Some(Location::new(files.uri(self.path_of(file)?), range))
    }
}
