//! Writes a preprocessed unit as text, with each token on the line that it came from.

use std::fmt::Write;

use glisten_base::{Interner, Sources, Span};

use super::{Lexer, Token, TokenKind};

/// A directive that the listing keeps.
pub(super) struct Echo {
    /// How many tokens come before it.
    pub position: usize,
    pub span: Span,
    pub text: String,
    /// For `#line`: the number of the line after it.
    pub next_line: Option<u32>,
}

pub(super) fn list(
    tokens: &[Token],
    echoes: &[Echo],
    sources: &Sources,
    names: &mut Interner,
) -> String {
    let mut page = Page {
        text: String::new(),
        line: 1,
    };
    let mut echoes = echoes.iter().peekable();
    let mut previous = String::new();
    for (position, token) in tokens.iter().enumerate() {
        while let Some(echo) = echoes.next_if(|echo| echo.position <= position) {
            page.end_line();
            page.move_to(sources.locate(echo.span).map_or(0, |place| place.line));
            let _ = writeln!(page.text, "{}", echo.text);
            page.line = echo.next_line.unwrap_or(page.line.wrapping_add(1));
        }
        if matches!(token.kind, TokenKind::Directive(_) | TokenKind::End) {
            continue;
        }
        let place = sources.locate(token.span);
        let spelling = token.spelling(names);
        page.move_to(place.map_or(0, |place| place.line));
        if page.is_at_line_start() {
            page.text.extend(std::iter::repeat_n(
                ' ',
                place.map_or(0, |place| place.column as usize - 1),
            ));
        } else if token.after_space || would_join(&previous, &spelling, names) {
            page.text.push(' ');
        }
        page.text += &spelling;
        previous = spelling;
    }
    page.end_line();
    page.text
}

/// Whether two tokens, written without a space, would be read as something else.
fn would_join(left: &str, right: &str, names: &mut Interner) -> bool {
    Lexer::new(format!("{left}{right}").into(), 0)
        .next(names)
        .span
        .end as usize
        != left.len()
}

struct Page {
    text: String,
    /// The number that a compiler would give the line being written.
    line: u32,
}

impl Page {
    fn is_at_line_start(&self) -> bool {
        self.text.is_empty() || self.text.ends_with('\n')
    }

    fn end_line(&mut self) {
        if !self.is_at_line_start() {
            self.text.push('\n');
            self.line = self.line.wrapping_add(1);
        }
    }

    fn move_to(&mut self, line: u32) {
        // Longer gaps come only from a `#line` that the listing lacks.
        const MOST_BLANK_LINES: u32 = 1 << 20;
        self.text.extend(std::iter::repeat_n(
            '\n',
            line.saturating_sub(self.line).min(MOST_BLANK_LINES) as usize,
        ));
        self.line = self.line.max(line);
    }
}
