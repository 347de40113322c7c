//! Problems as data. Each way to use glisten renders them in its own form.

use crate::{Code, Sources, Span};

/// Of a long chain of macros, only so many are shown.
const MOST_MACROS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Warning,
    /// The shader is at fault.
    Error,
    /// The shader may be right, but it uses something that glisten lacks.
    Unsupported,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    pub notes: Vec<Note>,
    pub edit: Option<Box<Edit>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Note {
    pub span: Span,
    pub message: String,
}

/// A change to the source that would likely solve a problem. An empty span inserts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub span: Span,
    pub replacement: String,
}

impl Diagnostic {
    #[must_use]
    pub fn note(mut self, span: Span, message: impl Into<String>) -> Self {
        self.notes.push(Note {
            span,
            message: message.into(),
        });
        self
    }

    #[must_use]
    pub fn with_edit(mut self, span: Span, replacement: impl Into<String>) -> Self {
        self.edit = Some(Box::new(Edit {
            span,
            replacement: replacement.into(),
        }));
        self
    }

    /// Offers another name for the one at `span`.
    #[must_use]
    pub fn suggest(self, span: Span, name: &str) -> Self {
        self.note(span, format!("did you mean `{name}`?"))
            .with_edit(span, name)
    }

    /// The edit, unless the text that it is for came out of a macro and so is not at its span.
    pub fn applicable_edit(&self, sources: &Sources) -> Option<&Edit> {
        let edit = self.edit.as_deref()?;
        let replaces_macro = edit.span.start < edit.span.end
            && sources.expansions_at(edit.span.start).next().is_some();
        (!edit.span.is_none() && !replaces_macro).then_some(edit)
    }

    /// The macros and includes through which its text came, and then its own notes.
    pub fn all_notes(&self, sources: &Sources) -> impl Iterator<Item = Note> {
        let macros = sources
            .expansions_at(self.span.start)
            .filter(|each| !each.defined_at.is_none());
        let macros = macros.take(MOST_MACROS).map(|each| Note {
            span: each.defined_at,
            message: format!(
                "in the expansion of macro `{}`",
                sources.text(each.defined_at)
            ),
        });
        let includes = sources.includes_of(self.span);
        macros
            .chain(includes.map(|span| Note {
                span,
                message: "included from here".into(),
            }))
            .chain(self.notes.iter().cloned())
    }
}

pub fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics
        .iter()
        .any(|diagnostic| diagnostic.severity > Severity::Warning)
}
