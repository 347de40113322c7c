//! Renders diagnostics, and turns outcomes into exit statuses.

use std::fmt::{Display, Write as _};
use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use glisten_base::{Diagnostic, Severity, Sources, Span};

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The shader is at fault, and that has been reported.
    Shader,
    /// The shader uses what glisten lacks, and that has been reported.
    Unsupported,
    /// Usage, a missing file, and the like.
    Other(String),
}

impl Failure {
    pub fn other(message: impl Display) -> Failure {
        Failure::Other(message.to_string())
    }
}

pub fn exit_code(outcome: Outcome) -> ExitCode {
    ExitCode::from(match outcome {
        Ok(()) => 0,
        Err(Failure::Shader) => 1,
        Err(Failure::Unsupported) => 2,
        Err(Failure::Other(message)) => {
            print_error(&format!("glisten: error: {message}\n"));
            2
        }
    })
}

/// With standard error closed there is nobody left to tell, so a failure to write is dropped.
pub fn print_error(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// Prints diagnostics, and fails if any is an error. Those without a place are put on `input`.
pub fn diagnostics(input: &str, sources: &Sources, diagnostics: &[Diagnostic]) -> Outcome {
    let Some(worst) = diagnostics.iter().map(|diagnostic| diagnostic.severity).max() else { return Ok(()) };
    let mut printer =
        Printer { input, sources, snippets: std::io::stderr().is_terminal(), text: String::new() };
    for diagnostic in diagnostics {
        let (label, level) = if diagnostic.severity == Severity::Warning {
            ("warning", Level::WARNING)
        } else {
            ("error", Level::ERROR)
        };
        printer.line(diagnostic.span, label, level, &diagnostic.message);
        printer.origins(diagnostic.span);
        diagnostic.notes.iter().for_each(|note| printer.line(note.span, "note", Level::NOTE, &note.message));
    }
    print_error(&printer.text);
    match worst {
        Severity::Warning => Ok(()),
        Severity::Error => Err(Failure::Shader),
        Severity::Unsupported => Err(Failure::Unsupported),
    }
}

struct Printer<'a> {
    input: &'a str,
    sources: &'a Sources,
    /// Whether to show source lines, carets and colour.
    snippets: bool,
    text: String,
}

impl Printer<'_> {
    fn line(&mut self, span: Span, label: &str, level: Level, message: &str) {
        let Some(place) = self.sources.locate(span) else {
            let _ = writeln!(self.text, "{}: {label}: {message}", self.input);
            return;
        };
        let _ = writeln!(self.text, "{}:{}:{}: {label}: {message}", place.name, place.line, place.column);
        if self.snippets {
            let file = &self.sources.files[place.file];
            let line_start = file.physical_line(span.start).1;
            let line = file.text[line_start..].lines().next().unwrap_or("");
            let [start, end] = [span.start, span.end]
                .map(|at| line.floor_char_boundary((at - file.start) as usize - line_start));
            let snippet = Snippet::source(line)
                .line_start(place.line as usize)
                .annotation(AnnotationKind::Primary.span(start..end));
            let _ = writeln!(
                self.text,
                "{}",
                Renderer::styled().render(&[Group::with_level(level).element(snippet)])
            );
        }
    }

    /// The macros and includes through which the text under `span` came.
    fn origins(&mut self, span: Span) {
        const MOST_MACROS: usize = 8;
        let sources = self.sources;
        let macros =
            sources.expansions.iter().filter(|e| e.used_at.start == span.start && !e.defined_at.is_none());
        for expansion in macros.take(MOST_MACROS) {
            let message = format!("in the expansion of macro `{}`", sources.text(expansion.defined_at));
            self.line(expansion.defined_at, "note", Level::NOTE, &message);
        }
        let includer =
            |span: &Span| Some(sources.files[sources.file_of(*span)?].included_at).filter(|at| !at.is_none());
        for included_at in std::iter::successors(includer(&span), includer) {
            self.line(included_at, "note", Level::NOTE, "included from here");
        }
    }
}
