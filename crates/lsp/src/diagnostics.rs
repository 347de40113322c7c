//! The compiler's diagnostics as the protocol has them, and the quick fixes that they carry.

use std::collections::BTreeMap;

use glisten_base::{Diagnostic, FileId, HashMap, HashSet, Severity, Sources, Span};
use glisten_compiler::Compilation;
use lsp_types::{self as lsp, Location, TextEdit, Uri};

use crate::position::range;

/// The diagnostics of each file.
#[derive(Default)]
pub struct Reports {
    /// By the text of the URI.
    files: BTreeMap<String, (Uri, Vec<lsp::Diagnostic>)>,
    /// Each shader that includes a header reports what is wrong there.
    seen: HashSet<(String, lsp::Range, String)>,
}

impl Reports {
    /// An open document is sent its list even if that is empty.
    pub fn for_documents<'a>(uris: impl Iterator<Item = &'a Uri>) -> Reports {
        Reports {
            files: uris
                .map(|uri| (uri.to_string(), (uri.clone(), Vec::new())))
                .collect(),
            seen: HashSet::default(),
        }
    }

    /// Puts each diagnostic at its place and, if that is in a header, at the shader's `#include` as well.
    pub fn add(&mut self, compilation: &Compilation, uri_of: impl Fn(&str) -> Uri) {
        let sources = &compilation.sources;
        let mut by_name = HashMap::default();
        let uris = sources.files.iter().map(|(id, file)| {
            (
                id,
                by_name
                    .entry(&file.name)
                    .or_insert_with(|| uri_of(&file.name))
                    .clone(),
            )
        });
        let places = Places {
            sources,
            uris: uris.collect(),
        };
        for diagnostic in &compilation.diagnostics {
            self.insert(places.convert(diagnostic));
            if let Some(include) = sources.includes_of(diagnostic.span).last() {
                let message = format!("in this file: {}", diagnostic.message);
                let summary = diagnostic
                    .code
                    .diagnostic(diagnostic.severity, include, message);
                self.insert(places.convert(&summary.note(diagnostic.span, "here")));
            }
        }
    }

    fn insert(&mut self, converted: Option<(Uri, lsp::Diagnostic)>) {
        let Some((uri, diagnostic)) = converted else {
            return;
        };
        if self.seen.insert((
            uri.to_string(),
            diagnostic.range,
            diagnostic.message.clone(),
        )) {
            let (_, list) = self
                .files
                .entry(uri.to_string())
                .or_insert((uri, Vec::new()));
            list.push(diagnostic);
        }
    }

    pub fn changes_since(&self, earlier: &Reports) -> Vec<lsp::PublishDiagnosticsParams> {
        let mut changes = Vec::new();
        for (key, (uri, _)) in &earlier.files {
            if !self.files.contains_key(key) {
                changes.push(lsp::PublishDiagnosticsParams::new(
                    uri.clone(),
                    Vec::new(),
                    None,
                ));
            }
        }
        for (key, (uri, list)) in &self.files {
            if earlier
                .files
                .get(key)
                .is_none_or(|(_, known)| known != list)
            {
                changes.push(lsp::PublishDiagnosticsParams::new(
                    uri.clone(),
                    list.clone(),
                    None,
                ));
            }
        }
        changes
    }
}

struct Places<'a> {
    sources: &'a Sources,
    uris: HashMap<FileId, Uri>,
}

impl Places<'_> {
    fn locate(&self, span: Span) -> Option<Location> {
        const TOP: Span = Span { start: 1, end: 1 };
        let (file, range) = range(self.sources, if span.is_none() { TOP } else { span })?;
        Some(Location::new(self.uris[&file].clone(), range))
    }

    fn convert(&self, diagnostic: &Diagnostic) -> Option<(Uri, lsp::Diagnostic)> {
        let Location { uri, range } = self.locate(diagnostic.span)?;
        let notes = diagnostic.notes.iter().filter_map(|note| {
            Some(lsp::DiagnosticRelatedInformation {
                location: self.locate(note.span)?,
                message: note.message.clone(),
            })
        });
        let edit = diagnostic.applicable_edit(self.sources).and_then(|edit| {
            let place = self.locate(edit.span).filter(|place| place.uri == uri)?;
            serde_json::to_value(TextEdit::new(place.range, edit.replacement.clone())).ok()
        });
        let converted = lsp::Diagnostic {
            range,
            severity: Some(match diagnostic.severity {
                Severity::Warning => lsp::DiagnosticSeverity::WARNING,
                Severity::Error | Severity::Unsupported => lsp::DiagnosticSeverity::ERROR,
            }),
            code: Some(lsp::NumberOrString::String(diagnostic.code.name().into())),
            source: Some("glisten".into()),
            message: diagnostic.message.clone(),
            related_information: Some(notes.collect()),
            data: edit,
            ..lsp::Diagnostic::default()
        };
        Some((uri, converted))
    }
}

/// The client hands back the diagnostics at its cursor, each with the edit that it was sent.
pub fn quick_fixes(params: lsp::CodeActionParams) -> lsp::CodeActionResponse {
    let fix = |diagnostic: lsp::Diagnostic| {
        let edit: TextEdit = serde_json::from_value(diagnostic.data.clone()?).ok()?;
        let verb = if edit.range.start == edit.range.end {
            "Insert"
        } else {
            "Change to"
        };
        Some(lsp::CodeActionOrCommand::CodeAction(lsp::CodeAction {
            title: format!("{verb} `{}`", edit.new_text.trim()),
            kind: Some(lsp::CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![diagnostic]),
            edit: Some(lsp::WorkspaceEdit::new(
                [(params.text_document.uri.clone(), vec![edit])].into(),
            )),
            ..lsp::CodeAction::default()
        }))
    };
    params
        .context
        .diagnostics
        .into_iter()
        .filter_map(fix)
        .collect()
}
