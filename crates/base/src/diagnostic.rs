//! Problems as data. Each way to use glisten renders them in its own form.

use crate::{Sources, Span};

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
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    pub notes: Vec<Note>,
    /// The name by which a lint is turned off.
    pub lint: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Note {
    pub span: Span,
    pub message: String,
}

impl Diagnostic {
    pub fn new(severity: Severity, span: Span, message: impl Into<String>) -> Self {
        Self {
            severity,
            span,
            message: message.into(),
            notes: Vec::new(),
            lint: None,
        }
    }

    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, span, message)
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, span, message)
    }

    pub fn unsupported(span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Unsupported, span, message)
    }

    #[must_use]
    pub fn note(mut self, span: Span, message: impl Into<String>) -> Self {
        self.notes.push(Note {
            span,
            message: message.into(),
        });
        self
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
