//! Cuts one file into tokens, line by line.

use std::sync::Arc;

use glisten_base::{Interner, Span, Symbol};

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

/// What a byte starts.
#[derive(Clone, Copy)]
enum Class {
    Letter,
    Digit,
    Blank,
    LineEnd,
    /// A punctuator that starts no longer one.
    Single(Punct),
    Operator,
    Rare,
}

static CLASSES: [Class; 256] = {
    let mut classes = [Class::Rare; 256];
    let mut byte = 0;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => Class::Letter,
            b'0'..=b'9' => Class::Digit,
            b' ' | b'\t' => Class::Blank,
            b'\n' => Class::LineEnd,
            b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b';' => {
                Class::Single(Punct::starting([byte, 0, 0]).unwrap())
            }
            b'#' => Class::Rare,
            _ if Punct::starting([byte, 0, 0]).is_some() => Class::Operator,
            _ => Class::Rare,
        };
        byte += 1;
    }
    classes
};

#[inline(always)]
fn is_word_byte(byte: u8) -> bool {
    static IS_IN_WORD: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0;
        while byte < 256 {
            table[byte] = matches!(CLASSES[byte], Class::Letter | Class::Digit);
            byte += 1;
        }
        table
    };
    IS_IN_WORD[usize::from(byte)]
}

impl Lexer {
    pub fn new(text: Arc<str>, base: u32) -> Lexer {
        Lexer {
            text,
            at: 0,
            base,
            open_comment: None,
            continuations: Vec::new(),
        }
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
                    let span = Span {
                        start: self.address(),
                        end: self.address() + 1,
                    };
                    if self
                        .continuations
                        .last()
                        .is_none_or(|last| last.start < span.start)
                    {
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
                self.at += memchr::memchr(b'\n', &self.text.as_bytes()[self.at..])
                    .unwrap_or(self.text.len() - self.at);
                if self.is_done() || self.byte(self.at - 1) != b'\\' {
                    return true;
                }
                self.at += 1;
            },
            b'*' => {
                let inside = &self.text.as_bytes()[second + 1..];
                let slash =
                    memchr::memchr_iter(b'/', inside).find(|&at| at > 0 && inside[at - 1] == b'*');
                let end = slash.map(|slash| second + slash + 2);
                if end.is_none() {
                    self.open_comment = Some(Span {
                        start: self.address(),
                        end: self.address() + 2,
                    });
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

    /// Moves past the `#` of the directive that closes the current group, or to the end.
    pub fn skip_group(&mut self, names: &mut Interner) -> bool {
        let mut depth = 0usize;
        while self.skip_to_directive() {
            // glslang takes `##else` for `#else` while it skips, and shipped shaders have that slip.
            while self.eat_hash() {}
            let start = self.at;
            match self.next(names).word().map_or("", |name| &names[name]) {
                "if" | "ifdef" | "ifndef" => depth += 1,
                "endif" if depth > 0 => depth -= 1,
                "elif" | "else" | "endif" if depth == 0 => {
                    self.at = start;
                    self.continuations.clear();
                    return true;
                }
                "include" => _ = self.header_name(names),
                _ => {}
            }
        }
        false
    }

    /// Moves past the `#` of the next directive, or to the end. Only `#`, comments and strings are looked at.
    fn skip_to_directive(&mut self) -> bool {
        loop {
            let bytes = self.text.as_bytes();
            let from = self.at.min(self.text.len());
            let Some(found) =
                memchr::memchr3(b'#', b'/', b'"', &bytes[from..]).map(|offset| from + offset)
            else {
                self.at = bytes.len();
                return false;
            };
            let ends_line = |&at: &usize| bytes[at] == b'\n' && (at == 0 || bytes[at - 1] != b'\\');
            if let Some(line_end) = (from.saturating_sub(1)..found).rfind(ends_line) {
                self.at = line_end + 1;
                let is_directive = self.eat_hash();
                self.continuations.clear();
                if is_directive {
                    return true;
                }
            }
            self.at = found;
            match self.byte(found) {
                b'"' => _ = self.string(&mut Interner::default()),
                b'/' if self.skip_comment() => {}
                _ => self.at += 1,
            }
        }
    }

    /// A file name in quotes or angle brackets, in which a backslash is no escape.
    pub fn header_name(&mut self, names: &mut Interner) -> Option<Token> {
        self.skip_space();
        let closer = match self.byte(self.at) {
            b'"' => '"',
            b'<' => '>',
            _ => return None,
        };
        let length = self.text[self.at + 1..].lines().next()?.find(closer)? + 2;
        let start = self.address();
        let name = names.intern(&self.text[self.at..][..length]);
        self.at += length;
        Some(Token::new(
            TokenKind::Header(name),
            Span {
                start,
                end: self.address(),
            },
        ))
    }

    /// Appends tokens to `out` for as long as `is_plain` holds of each word, and gives the word of which it
    /// does not. Stops without one before whatever is rare: a directive, a continuation, the end of the file.
    /// `at_line_start` is kept up to date.
    ///
    /// Nearly all text passes through this loop, and `next` gives the same tokens one by one.
    #[inline]
    pub fn copy_plain(
        &mut self,
        names: &mut Interner,
        out: &mut Vec<Token>,
        at_line_start: &mut bool,
        mut is_plain: impl FnMut(Symbol, &Interner) -> bool,
    ) -> Option<Token> {
        let text = &*self.text;
        let base = self.base;
        let bytes = text.as_bytes();
        let mut at = self.at;
        let mut before = self.at;
        let mut is_first = *at_line_start;
        let byte = |at: usize| bytes.get(at).copied().unwrap_or(b'\\');
        let word_end = |mut at: usize| {
            while is_word_byte(byte(at)) {
                at += 1;
            }
            at
        };
        let stopped_by = loop {
            let start = at;
            let kind = match CLASSES[usize::from(byte(at))] {
                Class::Blank => {
                    at += 1;
                    while byte(at) == b' ' {
                        at += 1;
                    }
                    continue;
                }
                Class::LineEnd if at + 1 < bytes.len() => {
                    at += 1;
                    before = at;
                    is_first = true;
                    continue;
                }
                Class::Letter => {
                    at = word_end(at + 1);
                    if byte(at) == b'\\' {
                        break None;
                    }
                    TokenKind::Word(names.intern_part(text, start..at))
                }
                Class::Digit => {
                    at = word_end(at + 1);
                    if byte(at) == b'.' && bytes[start..at].iter().all(u8::is_ascii_digit) {
                        at = word_end(at + 1);
                    }
                    // An exponent's sign, or a dot that may belong to it, takes the full rule.
                    match byte(at) {
                        b'+' | b'-' if !bytes[at - 1].is_ascii_alphabetic() => {}
                        b'\\' | b'.' | b'+' | b'-' => break None,
                        _ => {}
                    }
                    TokenKind::Number(names.intern_part(text, start..at))
                }
                Class::Single(punct) => {
                    at += 1;
                    TokenKind::Punct(punct)
                }
                Class::Operator => match [byte(at), byte(at + 1), byte(at + 2)] {
                    [b'/', b'/', _] => match memchr::memchr(b'\n', &bytes[at..]) {
                        Some(length) if bytes[at + length - 1] != b'\\' => {
                            at += length;
                            continue;
                        }
                        _ => break None,
                    },
                    [b'/', b'*', _] | [b'.', b'0'..=b'9', _] | [_, b'\\', _] | [_, _, b'\\'] => {
                        break None;
                    }
                    three => {
                        let Some(punct) = Punct::starting(three) else {
                            break None;
                        };
                        at += punct.text().len();
                        TokenKind::Punct(punct)
                    }
                },
                Class::LineEnd | Class::Rare => break None,
            };
            let span = Span {
                start: base + start as u32,
                end: base + at as u32,
            };
            let token = Token {
                kind,
                span,
                after_space: start != before,
                frozen: false,
            };
            before = at;
            is_first = false;
            match kind {
                TokenKind::Word(name) if !is_plain(name, names) => break Some(token),
                _ => out.push(token),
            }
        };
        self.at = before;
        *at_line_start = is_first;
        stopped_by
    }

    /// The next token; `End` at the end of each line.
    #[inline]
    pub fn next(&mut self, names: &mut Interner) -> Token {
        let before = self.at;
        self.skip_space();
        let start = self.at;
        let address = self.address();
        let kind = match self.byte(start) {
            b'\n' => {
                self.at += 1;
                return Token::new(
                    TokenKind::End,
                    Span {
                        start: address,
                        end: address,
                    },
                );
            }
            b'0'..=b'9' => self.number(names),
            b'.' if self.byte(self.spliced(start + 1)).is_ascii_digit() => self.number(names),
            byte if is_word_byte(byte) => TokenKind::Word(self.word(names)),
            b'"' => self.string(names),
            _ => self.punctuation(),
        };
        Token {
            kind,
            span: Span {
                start: address,
                end: self.address(),
            },
            after_space: start != before,
            frozen: false,
        }
    }

    fn word(&mut self, names: &mut Interner) -> Symbol {
        let start = self.at;
        let end = start
            + self.text.as_bytes()[start..]
                .iter()
                .take_while(|&&byte| is_word_byte(byte))
                .count();
        if self.byte(end) == b'\\' {
            return self.run(names, |_, byte| is_word_byte(byte));
        }
        self.at = end;
        names.intern_part(&self.text, start..end)
    }

    /// Takes bytes while `accept` holds of the previous and the next one.
    #[inline]
    fn run(&mut self, names: &mut Interner, mut accept: impl FnMut(u8, u8) -> bool) -> Symbol {
        let start = self.at;
        let mut previous = 0;
        let mut continued = false;
        loop {
            let at = self.spliced(self.at);
            let byte = self.byte(at);
            if !accept(previous, byte) {
                break;
            }
            if at != self.at {
                continued = true;
                self.continuations.push(Span {
                    start: self.address(),
                    end: self.address() + 1,
                });
            }
            previous = byte;
            self.at = at + 1;
        }
        let text = &self.text[start..self.at];
        if continued {
            names.intern(&text.replace("\\\n", ""))
        } else {
            names.intern(text)
        }
    }

    fn number(&mut self, names: &mut Interner) -> TokenKind {
        let hexadecimal =
            self.byte(self.at) == b'0' && self.byte(self.spliced(self.at + 1)) | 0x20 == b'x';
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
        let start = self.at;
        let mut escaped = false;
        let text = self.run(names, |_, byte| {
            let inside = byte != b'\n' && (escaped || byte != b'"');
            escaped = byte == b'\\' && !escaped;
            inside
        });
        let closed = self.byte(self.spliced(self.at)) == b'"';
        self.at = if closed {
            self.spliced(self.at) + 1
        } else {
            start
        };
        if closed {
            TokenKind::String(text)
        } else {
            TokenKind::Stray('"')
        }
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
