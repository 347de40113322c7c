//! The compiler's diagnostics as the protocol has them, and the quick fixes that they carry.

use std::collections::BTreeMap;

use glisten_base::{Code, Diagnostic, HashSet, Severity, Span};
use lsp_types::{self as lsp, Location, TextEdit, Uri};

use crate::checked::Checked;
use crate::files::Files;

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
    pub fn for_documents(uris: impl Iterator<Item = Uri>) -> Reports {
        Reports {
            files: uris
                .map(|uri| (uri.to_string(), (uri, Vec::new())))
                .collect(),
            seen: HashSet::default(),
        }
    }

    /// Puts each diagnostic at its place and, if that is in a header, at the shader's `#include` as well.
    pub fn add(&mut self, checked: &Checked, files: &Files) {
        let sources = checked.sources();
        let places = Places { checked, files };
        for diagnostic in &checked.draft.compilation.diagnostics {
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

    pub fn add_crash(&mut self, uri: Uri) {
        let error = Code::Internal.error(Span::NONE, crate::CRASH);
        self.insert(Some((uri, without_notes(&error, lsp::Range::default()))));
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
    checked: &'a Checked,
    files: &'a Files,
}

impl Places<'_> {
    /// What is in no file is put at the top of the shader.
    fn locate(&self, span: Span) -> Option<Location> {
        const TOP: Span = Span { start: 1, end: 1 };
        let locate = |span| self.checked.location(span, self.files);
        locate(span).or_else(|| locate(TOP))
    }

    fn convert(&self, diagnostic: &Diagnostic) -> Option<(Uri, lsp::Diagnostic)> {
        let Location { uri, range } = self.locate(diagnostic.span)?;
        let notes = diagnostic.notes.iter().filter_map(|note| {
            Some(lsp::DiagnosticRelatedInformation {
                location: self.locate(note.span)?,
                message: note.message.clone(),
            })
        });
        let converted = lsp::Diagnostic {
            related_information: Some(notes.collect()),
            data: self
                .fix(diagnostic)
                .and_then(|fix| serde_json::to_value(fix).ok()),
            ..without_notes(diagnostic, range)
        };
        Some((uri, converted))
    }

    /// A header's diagnostic may be fixed by a line in the shader that includes it.
    fn fix(&self, diagnostic: &Diagnostic) -> Option<Fix> {
        let edits = self.checked.draft.fix(diagnostic);
        let first = edits.first()?;
        let text = first.replacement.trim();
        let title = if first.span.start == first.span.end {
            format!("Insert `{text}`")
        } else {
            format!("Change to `{text}`")
        };
        let mut located = Vec::new();
        for edit in edits {
            let Location { uri, range } = self.checked.location(edit.span, self.files)?;
            located.push((uri, TextEdit::new(range, edit.replacement)));
        }
        Some(Fix {
            title,
            edits: located,
        })
    }
}

fn without_notes(diagnostic: &Diagnostic, range: lsp::Range) -> lsp::Diagnostic {
    lsp::Diagnostic {
        range,
        severity: Some(match diagnostic.severity {
            Severity::Warning => lsp::DiagnosticSeverity::WARNING,
            Severity::Error | Severity::Unsupported => lsp::DiagnosticSeverity::ERROR,
        }),
        code: Some(lsp::NumberOrString::String(diagnostic.code.name().into())),
        source: Some("glisten".into()),
        message: diagnostic.message.clone(),
        ..lsp::Diagnostic::default()
    }
}

/// What a diagnostic carries as its data.
#[derive(serde::Serialize, serde::Deserialize)]
struct Fix {
    title: String,
    edits: Vec<(Uri, TextEdit)>,
}

/// The client hands back the diagnostics at its cursor, each with the fix that it was sent.
pub fn quick_fixes(params: lsp::CodeActionParams) -> lsp::CodeActionResponse {
    let action = |diagnostic: lsp::Diagnostic| {
        let fix: Fix = serde_json::from_value(diagnostic.data.clone()?).ok()?;
        let mut edit = lsp::WorkspaceEdit::default();
        for (uri, change) in fix.edits {
            edit.changes
                .get_or_insert_default()
                .entry(uri)
                .or_default()
                .push(change);
        }
        Some(lsp::CodeActionOrCommand::CodeAction(lsp::CodeAction {
            title: fix.title,
            kind: Some(lsp::CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![diagnostic]),
            edit: Some(edit),
            is_preferred: Some(true),
            ..lsp::CodeAction::default()
        }))
    };
    let diagnostics = params.context.diagnostics;
    diagnostics.into_iter().filter_map(action).collect()
}
