//! What the sites of one module's probes are in its source.

use std::path::{Path, PathBuf};
use std::sync::{Arc, RwLock};

use glisten_base::{Sources, Span, unpoisoned};
use glisten_caps::Stage;
use glisten_ir::{ConstructKind, Module, Op, Shape};

use crate::instrument::{Detail, instrument};

#[derive(Debug, Default)]
pub struct Program {
    pub sites: Vec<Site>,
    pub files: Vec<File>,
    /// Its source is glisten's own.
    pub is_internal: bool,
}

#[derive(Debug)]
pub struct File {
    /// Absolute if the file was found, and otherwise the name that the module has for it.
    pub path: PathBuf,
    /// What the module holds of a file that was not found.
    pub text: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// A position in [`Program::files`].
    pub file: usize,
    /// Both count from 1.
    pub line: u32,
    pub column: u32,
}

#[derive(Debug)]
pub enum Site {
    /// An entry point starts.
    Start(Stage),
    Enter {
        function: String,
        place: Place,
    },
    Leave,
    Statement {
        place: Place,
        span: Span,
        depth: u32,
        /// Where the function that holds it starts.
        function_line: u32,
    },
    /// One of this depth starts.
    Scope(u32),
    /// The probe has a pointer to it, or to a copy.
    Variable {
        name: String,
        type_name: Option<String>,
        is_copy: bool,
        depth: u32,
    },
    /// The probe has the selector. Several branches may have one place, as those of a macro do.
    Branch {
        place: Place,
        ordinal: usize,
        kind: ConstructKind,
    },
    /// The probe has the result of an op on floats, and then its operands.
    Result {
        op: Op,
        shapes: Vec<Shape>,
    },
    /// The invocation is discarded, though it may go on as a helper.
    Discard,
}

impl Program {
    pub fn site(&self, site: u32) -> &Site {
        &self.sites[site as usize]
    }

    /// Of a function's start or of a statement.
    pub fn place(&self, site: u32) -> Option<Place> {
        match *self.site(site) {
            Site::Enter { place, .. } | Site::Statement { place, .. } => Some(place),
            _ => None,
        }
    }

    /// Whether the function that starts at a place has statements.
    pub fn has_lines_in(&self, function: Place) -> bool {
        self.sites.iter().any(|site| {
            matches!(site, Site::Statement { place, function_line, .. }
                if place.file == function.file && *function_line == function.line)
        })
    }

    /// That of the last statement to start before a span ends.
    pub fn place_of_span(&self, span: Span) -> Option<Place> {
        let statements = self.sites.iter().filter_map(|site| match *site {
            Site::Statement { place, span, .. } => Some((span.start, place)),
            _ => None,
        });
        let earlier = statements.filter(|&(start, _)| start < span.end);
        earlier.max().map(|(_, place)| place)
    }
}

impl File {
    /// Whether it is the file that a client has at this path. SPIR-V may know only the end of a path.
    pub fn is_at(&self, path: &Path) -> bool {
        let parts = self.path.components();
        let known: PathBuf = parts
            .skip_while(|part| part.as_os_str() == "." || part.as_os_str() == "..")
            .collect();
        known.file_name().is_some() && path.ends_with(known)
    }
}

/// All the programs of one observer, each with what the observer keeps about it.
#[derive(Debug)]
pub struct Programs<Kept>(RwLock<Vec<Arc<Kept>>>);

impl<Kept> Default for Programs<Kept> {
    fn default() -> Self {
        Programs(RwLock::default())
    }
}

impl<Kept> Programs<Kept> {
    pub fn adopt(
        &self,
        module: &mut Module,
        sources: &Sources,
        detail: Detail,
        keep: impl FnOnce(Program) -> Kept,
    ) -> Arc<Kept> {
        let mut all = unpoisoned(self.0.write());
        let program = instrument(module, sources, all.len() as u32, detail);
        let kept = Arc::new(keep(program));
        all.push(kept.clone());
        kept
    }

    pub fn get(&self, number: u32) -> Arc<Kept> {
        unpoisoned(self.0.read())[number as usize].clone()
    }

    pub fn all(&self) -> Vec<Arc<Kept>> {
        unpoisoned(self.0.read()).clone()
    }
}
