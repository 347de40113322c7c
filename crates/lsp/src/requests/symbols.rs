//! The symbols of a document, and those of the workspace.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glisten_base::{HashSet, Span};
use glisten_compiler::{Depth, with_deep_stack};
use glisten_index::{Item, Spelling};
use lsp_types as lsp;
use rayon::prelude::*;

use super::cursor::Cursor;
use super::kinds::presentation;
use crate::checked::Checked;
use crate::files::Files;
use crate::graph::Graph;
use crate::workspace::Workspace;

/// Editors ask again as the query grows, so the best few are enough.
const MOST_SYMBOLS: usize = 1000;

impl Cursor<'_> {
    pub fn symbols(&self, items: &[Item]) -> Vec<lsp::DocumentSymbol> {
        let mut symbols: Vec<_> = items.iter().flat_map(|item| self.symbol(item)).collect();
        symbols.sort_by(|a, b| {
            (a.selection_range.start, &a.name).cmp(&(b.selection_range.start, &b.name))
        });
        symbols.dedup();
        symbols
    }

    /// A namespace that was opened in another file gives way to its members.
    fn symbol(&self, item: &Item) -> Vec<lsp::DocumentSymbol> {
        let children = self.symbols(&item.members);
        let range_of = |span: Span| self.range(&self.offsets(span)?);
        let (Some(selection_range), Some(mut range)) = (range_of(item.span), range_of(item.extent))
        else {
            return children;
        };
        if !is_written(item, self.checked) {
            return Vec::new();
        }
        for child in &children {
            range.start = range.start.min(child.range.start);
            range.end = range.end.max(child.range.end);
        }
        #[expect(
            deprecated,
            reason = "the struct has no default for its field `deprecated`"
        )]
        let symbol = lsp::DocumentSymbol {
            name: item.name.clone(),
            detail: Some(item.declaration.clone()),
            kind: presentation(item.kind).symbol,
            tags: None,
            deprecated: None,
            range,
            selection_range,
            children: Some(children),
        };
        vec![symbol]
    }
}

/// Whether the source has the item, which is so unless the compiler made it up.
fn is_written(item: &Item, checked: &Checked) -> bool {
    let spelling = checked
        .draft
        .index
        .spelling(item.span, &item.name, checked.sources());
    !item.name.is_empty() && (spelling != Spelling::Implied || item.name.starts_with("operator"))
}

/// The symbols that each shader has under its first command.
#[derive(Default)]
pub struct SymbolCache(BTreeMap<PathBuf, Symbols>);

#[derive(Default)]
struct Symbols {
    files: BTreeSet<Arc<Path>>,
    list: Vec<lsp::WorkspaceSymbol>,
}

impl SymbolCache {
    pub fn forget(&mut self, path: &Path) {
        self.0
            .retain(|shader, symbols| shader != path && !symbols.files.contains(path));
    }
}

impl Symbols {
    fn add(&mut self, items: &[Item], container: Option<&str>, checked: &Checked, files: &Files) {
        for item in items.iter().filter(|item| is_written(item, checked)) {
            if let Some(location) = checked.location(item.span, files) {
                self.list.push(lsp::WorkspaceSymbol {
                    name: item.name.clone(),
                    kind: presentation(item.kind).symbol,
                    tags: None,
                    container_name: container.map(String::from),
                    location: lsp::OneOf::Left(location),
                    data: None,
                });
            }
            self.add(&item.members, Some(&item.name), checked, files);
        }
    }
}

pub fn workspace_symbols(workspace: &mut Workspace, query: &str) -> Vec<lsp::WorkspaceSymbol> {
    workspace.search_if_needed();
    let Workspace {
        project,
        files,
        symbols: SymbolCache(cache),
        ..
    } = workspace;
    let shaders = Graph::new(project, files).shaders;
    cache.retain(|shader, _| shaders.contains_key(shader));
    let read = |shader: &PathBuf| {
        let mut symbols = Symbols::default();
        if let Some(checked) = project.read(&project.jobs(shader)[0], files, Depth::Names) {
            symbols.files = checked.paths().cloned().collect();
            symbols.add(&checked.draft.index.outline, None, &checked, files);
        }
        symbols
    };
    let unknown: Vec<_> = shaders
        .into_keys()
        .filter(|shader| !cache.contains_key(shader))
        .collect();
    let on_own_stack = |shader| with_deep_stack(|| read(shader)).unwrap_or_default();
    let found: Vec<_> = unknown.par_iter().map(on_own_stack).collect();
    cache.extend(unknown.into_iter().zip(found));

    let query = query.to_lowercase();
    let mut seen = HashSet::default();
    let mut ranked = Vec::new();
    for symbol in cache.values().flat_map(|symbols| &symbols.list) {
        if let lsp::OneOf::Left(location) = &symbol.location
            && let Some(rank) = rank(&symbol.name.to_lowercase(), &query)
            && seen.insert((location.uri.as_str(), location.range, &symbol.name))
        {
            ranked.push((rank, symbol));
        }
    }
    ranked.sort_by_key(|&(rank, symbol)| (rank, &symbol.name));
    ranked
        .iter()
        .take(MOST_SYMBOLS)
        .map(|found| found.1.clone())
        .collect()
}

/// Less is better. `None` unless the name has the query's letters in their order.
fn rank(name: &str, query: &str) -> Option<usize> {
    let mut rest = name.chars();
    let has_letters = query.chars().all(|letter| rest.any(|own| own == letter));
    let matches = [
        name == query,
        name.starts_with(query),
        name.contains(query),
        has_letters,
    ];
    matches.iter().position(|&holds| holds)
}
