//! Problems, as data and as text.

use std::fmt;
use std::path::Path;

use glisten_base::{Code, Sources, Span};

/// Why a call failed. It prints as the command's messages do, with `{}` and with `{:?}`.
#[derive(Clone)]
#[non_exhaustive]
pub struct Error {
    /// Whose fault it is.
    pub kind: ErrorKind,
    /// At least one error, and any warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// What a shader that ran had printed by then.
    pub printed: String,
}

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The shader is wrong, needs more than its profile has, or ran out of time.
    Shader,
    /// The shader may be right, but it uses something that glisten lacks.
    Unsupported,
    /// An option or a binding is wrong or missing.
    Usage,
    /// A file could not be read or written, or there was no memory for a stack.
    Io,
}

/// One message.
///
/// ```
/// let source = glisten::Source::new("a.comp", "#version 450\nvoid main() { int count = 1; cuont++; }");
/// let error = glisten::compile(&source, &Default::default()).unwrap_err();
/// let location = error.diagnostics[0].location.as_ref().unwrap();
/// assert_eq!((&location.file[..], location.line, location.column), ("a.comp", 2, 30));
/// assert_eq!(error.diagnostics[0].end.as_ref().unwrap().column, 35);
/// assert!(error.to_string().starts_with("a.comp:2:30: error: "));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How grave it is.
    pub severity: Severity,
    /// For people. Its wording may change from one release to the next.
    pub message: String,
    /// `None` if it is about no one place.
    pub location: Option<Location>,
    /// The first character after the text that it is about.
    pub end: Option<Location>,
    /// Related places: the macros and includes that it came through, the calls that lead to it, and the like.
    pub notes: Vec<Diagnostic>,
    /// The name of the lint that drew it, such as `uninitialized`.
    pub lint: Option<&'static str>,
    /// The kind of problem, such as `undeclared`, which no release changes. `glisten explain` says more of each.
    /// A note has that of its diagnostic.
    pub code: &'static str,
    /// A change to the source that would likely solve the problem.
    pub edit: Option<Edit>,
}

/// Text to put in place of a part of a file. Its places are those of the file itself, whatever `#line` says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edit {
    /// The first character to replace.
    pub start: Location,
    /// The first one to keep. For an insertion it is `start`.
    pub end: Location,
    /// The new text.
    pub replacement: String,
}

/// How grave a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The call failed.
    Error,
    /// Likely a mistake.
    Warning,
    /// It explains another diagnostic.
    Note,
}

/// A place in a source, as `#line` directives have it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The name of the source or include.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl ToString) -> Error {
        let diagnostic = Diagnostic {
            severity: Severity::Error,
            message: message.to_string(),
            location: None,
            end: None,
            notes: Vec::new(),
            lint: None,
            code: Code::Usage.name(),
            edit: None,
        };
        Error {
            kind,
            diagnostics: vec![diagnostic],
            printed: String::new(),
        }
    }

    pub(crate) fn usage(message: impl ToString) -> Error {
        Error::new(ErrorKind::Usage, message)
    }

    pub(crate) fn io(verb: &str, path: &Path, error: &impl fmt::Display) -> Error {
        Error::new(
            ErrorKind::Io,
            format!("cannot {verb} {}: {error}", path.display()),
        )
    }
}

impl Location {
    fn new(inner: glisten_base::Location) -> Location {
        Location {
            file: inner.name.into(),
            line: inner.line,
            column: inner.column,
        }
    }
}

impl Edit {
    fn new(inner: &glisten_base::Edit, sources: &Sources) -> Option<Edit> {
        Some(Edit {
            start: Location::new(sources.locate_physically(inner.span.start)?),
            end: Location::new(sources.locate_physically(inner.span.end)?),
            replacement: inner.replacement.clone(),
        })
    }
}

impl Diagnostic {
    pub(crate) fn new(inner: &glisten_base::Diagnostic, sources: &Sources) -> Diagnostic {
        let plain = |severity, span: Span, message: &str| {
            let location = sources.locate(span).map(Location::new);
            let after = Span {
                start: span.end,
                ..span
            };
            let end = sources
                .locate(after)
                .filter(|end| Some(end.file) == sources.file_of(span));
            Diagnostic {
                severity,
                message: message.into(),
                location,
                end: end.map(Location::new),
                notes: Vec::new(),
                lint: None,
                code: inner.code.name(),
                edit: None,
            }
        };
        let severity = if inner.severity == glisten_base::Severity::Warning {
            Severity::Warning
        } else {
            Severity::Error
        };
        let notes = inner
            .all_notes(sources)
            .map(|note| plain(Severity::Note, note.span, &note.message))
            .collect();
        Diagnostic {
            notes,
            lint: inner.code.lint_name(),
            edit: inner
                .applicable_edit(sources)
                .and_then(|edit| Edit::new(edit, sources)),
            ..plain(severity, inner.span, &inner.message)
        }
    }
}

/// `file:line:column: error: message`, and a further line for each note.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(at) = &self.location {
            write!(f, "{}:{}:{}: ", at.file, at.line, at.column)?;
        }
        write!(
            f,
            "{}: {}",
            ["error", "warning", "note"][self.severity as usize],
            self.message
        )?;
        for note in &self.notes {
            write!(f, "\n{note}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &self
                .diagnostics
                .iter()
                .map(Diagnostic::to_string)
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }
}

/// What was printed and then as `Display`, so that a test that unwraps it can be read.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{self}", self.printed)
    }
}

impl std::error::Error for Error {}
