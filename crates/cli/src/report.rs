//! Renders diagnostics, and turns outcomes into exit statuses.

use std::fmt::{Display, Write as _};
use std::io::{IsTerminal, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use glisten_base::{Diagnostic, Severity, Sources, Span};
pub use glisten_compiler::Warnings;
use indicatif::ProgressBar;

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
    ExitCode::from(status("glisten", outcome))
}

/// Reports a failure that has not been reported, in the name of `program`, and gives the exit status.
pub fn status(program: &str, outcome: Outcome) -> u8 {
    match outcome {
        Ok(()) => 0,
        Err(Failure::Shader) => 1,
        Err(Failure::Unsupported) => 2,
        Err(Failure::Other(message)) => {
            print_error(&format!("{program}: error: {message}\n"));
            2
        }
    }
}

/// With standard error closed there is nobody left to tell, so a failure to write is dropped.
pub fn print_error(text: &str) {
    let print = || _ = std::io::stderr().write_all(&glisten_compiler::with_real_names(text));
    PROGRESS.get().map_or_else(print, |bar| bar.suspend(print));
}

static PROGRESS: OnceLock<ProgressBar> = OnceLock::new();

/// On a terminal, starts a bar that stays below the messages.
pub fn progress_bar(steps: usize) -> Option<&'static ProgressBar> {
    std::io::stderr()
        .is_terminal()
        .then(|| PROGRESS.get_or_init(|| ProgressBar::new(steps as u64)))
}

/// Whose messages to imitate.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// `file:line:column: error: text`
    Glisten,
    /// `file:line: error: text`
    Glslc,
    /// `file:line:column: error: text`, then the line and a caret
    Dxc,
    /// `ERROR: file:line: text`
    Glslang { columns: bool },
}

/// Prints diagnostics, and fails if any is an error. Those without a place are put on `input`.
pub fn diagnostics(input: &str, sources: &Sources, diagnostics: &[Diagnostic]) -> Outcome {
    if !diagnostics.is_empty() {
        print_error(&render(Style::Glisten, input, sources, diagnostics));
    }
    outcome(diagnostics)
}

/// What the worst of some diagnostics means for the exit status.
pub fn outcome<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Outcome {
    match diagnostics
        .into_iter()
        .map(|diagnostic| diagnostic.severity)
        .max()
    {
        None | Some(Severity::Warning) => Ok(()),
        Some(Severity::Error) => Err(Failure::Shader),
        Some(Severity::Unsupported) => Err(Failure::Unsupported),
    }
}

fn shows_colors() -> bool {
    let is_terminal = std::io::stderr().is_terminal();
    // The old console prints escape sequences as text until it is told otherwise.
    #[cfg(windows)]
    if is_terminal {
        anstyle_query::windows::enable_ansi_colors();
    }
    is_terminal
}

pub fn render(style: Style, input: &str, sources: &Sources, diagnostics: &[Diagnostic]) -> String {
    let snippets = style == Style::Glisten && shows_colors();
    let mut printer = Printer {
        style,
        input,
        sources,
        snippets,
        text: String::new(),
    };
    let warnings = diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.severity == Severity::Warning)
        .count();
    for diagnostic in diagnostics {
        let (label, level) = if diagnostic.severity == Severity::Warning {
            ("warning", Level::WARNING)
        } else {
            ("error", Level::ERROR)
        };
        printer.line(diagnostic.span, label, level, &diagnostic.message);
        for note in diagnostic.all_notes(sources) {
            printer.line(note.span, "note", Level::NOTE, &note.message);
        }
    }
    if snippets
        && let Some(worst) = diagnostics
            .iter()
            .rev()
            .max_by_key(|diagnostic| diagnostic.severity)
    {
        printer.text += &format!("For more, run `glisten explain {}`.\n", worst.code.name());
    }
    printer.text + &summary(style, warnings, diagnostics.len() - warnings)
}

fn summary(style: Style, warnings: usize, errors: usize) -> String {
    match style {
        Style::Glslc => {
            let counts = [(warnings, "warning"), (errors, "error")]
                .into_iter()
                .filter(|count| count.0 > 0);
            let counts: Vec<_> = counts
                .map(|(n, what)| format!("{n} {what}{}", if n > 1 { "s" } else { "" }))
                .collect();
            format!("{} generated.\n", counts.join(" and "))
        }
        Style::Glslang { .. } if errors > 0 => {
            format!("ERROR: {errors} compilation errors.  No code generated.\n")
        }
        _ => String::new(),
    }
}

/// Generated code may be one long line, and draw many messages.
const LONGEST_QUOTED_LINE: usize = 4096;

struct Printer<'a> {
    style: Style,
    input: &'a str,
    sources: &'a Sources,
    /// Whether to show source lines, carets and colour.
    snippets: bool,
    text: String,
}

impl Printer<'_> {
    fn line(&mut self, span: Span, label: &str, level: Level, message: &str) {
        let place = self.sources.locate(span);
        let prefix = match (place, self.style) {
            (Some(at), Style::Glisten | Style::Dxc | Style::Glslang { columns: true }) => {
                format!("{}:{}:{}: ", at.name, at.line, at.column)
            }
            (Some(at), _) => format!("{}:{}: ", at.name, at.line),
            (None, Style::Glslang { .. }) => String::new(),
            (None, _) => format!("{}: ", self.input),
        };
        let _ = match self.style {
            Style::Glslang { .. } => {
                writeln!(self.text, "{}: {prefix}{message}", label.to_uppercase())
            }
            _ => writeln!(self.text, "{prefix}{label}: {message}"),
        };
        if self.style == Style::Dxc
            && let Some(place) = place
        {
            let file = &self.sources.files[place.file];
            let line = file.text[file.physical_line(span.start).1..]
                .lines()
                .next()
                .unwrap_or("");
            let before = line.chars().take(place.column as usize - 1);
            let indent: String = before
                .map(|letter| if letter == '\t' { letter } else { ' ' })
                .collect();
            if line.len() <= LONGEST_QUOTED_LINE {
                let _ = writeln!(self.text, "{line}\n{indent}^");
            }
        }
        if self.snippets
            && let Some(place) = place
        {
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
}
