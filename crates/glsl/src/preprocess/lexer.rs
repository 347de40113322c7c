//! Cuts one file into tokens, line by line.

use std::sync::Arc;

use glisten_base::{Interner, Span};

use super::token::{Punct, Token, TokenKind};

#[derive(Clone)]
pub(super) struct Lexer {
    text: Arc<str>,
    at: usize,
    /// The address of the first byte.
    base: u32,
    /// Where a comment that never ends starts.
    pub open_comment: Option<Span>,
    /// The line continuations outside comments that have been passed.
    pub continuations: Vec<Span>,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl Lexer {
    pub fn new(text: Arc<str>, base: u32) -> Lexer {
        Lexer { text, at: 0, base, open_comment: None, continuations: Vec::new() }
    }

    pub fn is_done(&self) -> bool {
        self.at >= self.text.len()
    }

    pub fn address(&self) -> u32 {
        self.base + self.at.min(self.text.len()) as u32
    }

    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(b'\n')
    }

    /// The first position from `at` that is not in a line continuation.
    #[inline]
    fn spliced(&self, mut at: usize) -> usize {
        while self.byte(at) == b'\\' && self.text.as_bytes().get(at + 1) == Some(&b'\n') {
            at += 2;
        }
        at
    }

    /// Moves past blanks and comments, but not past the end of the line.
    #[inline]
    fn skip_space(&mut self) {
        loop {
            match self.byte(self.at) {
                b'\\' if self.spliced(self.at) != self.at => {
                    let span = Span { start: self.address(), end: self.address() + 1 };
                    if self.continuations.last().is_none_or(|last| last.start < span.start) {
                        self.continuations.push(span);
                    }
                    self.at += 2;
                }
                b' ' | b'\t' | 0x0b | 0x0c => self.at += 1,
                b'/' if self.skip_comment() => {}
                _ => return,
            }
        }
    }

    fn skip_comment(&mut self) -> bool {
        let second = self.spliced(self.at + 1);
        match self.byte(second) {
            b'/' => loop {
                self.at += self.text[self.at..].find('\n').unwrap_or(self.text.len() - self.at);
                if self.is_done() || self.byte(self.at - 1) != b'\\' {
                    return true;
                }
                self.at += 1;
            },
            b'*' => {
                let end = self.text[second + 1..].find("*/").map(|end| second + end + 3);
                if end.is_none() {
                    self.open_comment = Some(Span { start: self.address(), end: self.address() + 2 });
                }
                self.at = end.unwrap_or(self.text.len());
                true
            }
            _ => false,
        }
    }

    /// Whether the line's next token is `#`, which is then consumed.
    pub fn eat_hash(&mut self) -> bool {
        let start = self.at;
        self.skip_space();
        let found = self.byte(self.at) == b'#';
        self.at = if found { self.at + 1 } else { start };
        found
    }

    /// Moves to the start of the next line without making tokens.
    pub fn skip_line(&mut self) {
        loop {
            let rest = &self.text.as_bytes()[self.at.min(self.text.len())..];
            self.at += memchr::memchr3(b'\n', b'/', b'\\', rest).unwrap_or(rest.len());
            let start = self.at;
            self.skip_space();
            if self.byte(self.at) == b'\n' {
                self.at += 1;
                return self.continuations.clear();
            }
            self.at = self.at.max(start + 1);
        }
    }

    /// A file name in quotes or angle brackets, in which a backslash is no escape, and its opener.
    pub fn header_name(&mut self) -> Option<(String, u8, Span)> {
        self.skip_space();
        let opener = self.byte(self.at);
        let closer = match opener {
            b'"' => '"',
            b'<' => '>',
            _ => return None,
        };
        let name = self.text[self.at + 1..].lines().next()?.split_once(closer)?.0.to_string();
        let start = self.address();
        self.at += name.len() + 2;
        Some((name, opener, Span { start, end: self.address() }))
    }

    /// The next token; `End` at the end of each line.
    #[inline]
    pub fn next(&mut self, names: &mut Interner) -> Token {
        let before = self.at;
        self.skip_space();
        let (start, address) = (self.at, self.address());
        let kind = match self.byte(start) {
            b'\n' => {
                self.at += 1;
                return Token::new(TokenKind::End, Span { start: address, end: address });
            }
            b'0'..=b'9' => self.number(names),
            b'.' if self.byte(self.spliced(start + 1)).is_ascii_digit() => self.number(names),
            byte if is_word_byte(byte) => TokenKind::Word(self.run(names, |_, byte| is_word_byte(byte))),
            b'"' => self.string(names),
            _ => self.punctuation(),
        };
        Token {
            kind,
            span: Span { start: address, end: self.address() },
            after_space: start != before,
            frozen: false,
        }
    }

    /// Takes bytes while `accept` holds of the previous and the next one.
    #[inline]
    fn run(&mut self, names: &mut Interner, mut accept: impl FnMut(u8, u8) -> bool) -> glisten_base::Symbol {
        let (start, mut previous, mut continued) = (self.at, 0, false);
        loop {
            let at = self.spliced(self.at);
            let byte = self.byte(at);
            if !accept(previous, byte) {
                break;
            }
            if at != self.at {
                continued = true;
                self.continuations.push(Span { start: self.address(), end: self.address() + 1 });
            }
            (previous, self.at) = (byte, at + 1);
        }
        let text = &self.text[start..self.at];
        if continued { names.intern(&text.replace("\\\n", "")) } else { names.intern(text) }
    }

    fn number(&mut self, names: &mut Interner) -> TokenKind {
        let hexadecimal = self.byte(self.at) == b'0' && self.byte(self.spliced(self.at + 1)) | 0x20 == b'x';
        // Unlike C's, a number stops at a dot that cannot belong to it: `1.0.x` is a swizzle.
        let mut may_have_dot = true;
        TokenKind::Number(self.run(names, |previous, byte| match byte {
            b'.' => std::mem::take(&mut may_have_dot),
            b'+' | b'-' => previous | 0x20 == if hexadecimal { b'p' } else { b'e' },
            _ => {
                may_have_dot &= hexadecimal || byte.is_ascii_digit();
                is_word_byte(byte)
            }
        }))
    }

    fn string(&mut self, names: &mut Interner) -> TokenKind {
        self.at += 1;
        let (start, mut escaped) = (self.at, false);
        let text = self.run(names, |_, byte| {
            let inside = byte != b'\n' && (escaped || byte != b'"');
            escaped = byte == b'\\' && !escaped;
            inside
        });
        let closed = self.byte(self.spliced(self.at)) == b'"';
        self.at = if closed { self.spliced(self.at) + 1 } else { start };
        if closed { TokenKind::String(text) } else { TokenKind::Stray('"') }
    }

    #[inline]
    fn punctuation(&mut self) -> TokenKind {
        let second = self.spliced(self.at + 1);
        let positions = [self.at, second, self.spliced(second + 1)];
        if let Some(punct) = Punct::starting(positions.map(|at| self.byte(at))) {
            self.at = positions[punct.text().len() - 1] + 1;
            return TokenKind::Punct(punct);
        }
        let character = self.text[self.at..].chars().next().unwrap_or('\0');
        self.at += character.len_utf8();
        TokenKind::Stray(character)
    }
}
