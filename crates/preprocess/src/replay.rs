//! Files that are lexed once for many compiles, and read back as tokens.
//!
//! Lexing depends on nothing but the text. Macros, conditions and all that follows are redone each time.

use std::sync::{Arc, Mutex, OnceLock};

use glisten_base::{HashMap, Interner, SideTable, Span, Symbol};

use super::lexer::Lexer;
use super::{Token, TokenKind};

/// The tokens of the files that compiles have read more than once, by name.
#[derive(Default)]
pub struct TokenCache(Mutex<HashMap<Arc<str>, Option<Arc<Entry>>>>);

struct Entry {
    text: Arc<str>,
    lexed: OnceLock<Option<Arc<Lexed>>>,
}

impl TokenCache {
    /// `None` when a file is first met, since most are never met again.
    pub(super) fn get(&self, name: &Arc<str>, text: &Arc<str>) -> Option<Arc<Lexed>> {
        let entry = {
            let mut files = self.0.lock().expect("no holder panics");
            let Some(known) = files.get_mut(name) else {
                files.insert(name.clone(), None);
                return None;
            };
            known
                .get_or_insert_with(|| {
                    Entry {
                        text: text.clone(),
                        lexed: OnceLock::new(),
                    }
                    .into()
                })
                .clone()
        };
        let is_same = Arc::ptr_eq(&entry.text, text) || entry.text == *text;
        is_same.then(|| {
            entry
                .lexed
                .get_or_init(|| Lexed::of(text).map(Arc::new))
                .clone()
        })?
    }
}

/// A whole file, with spans that count from its start and symbols of its own.
pub(super) struct Lexed {
    names: Interner,
    /// A directive is a `Directive`, the tokens after its `#`, and `End`. One more `End` closes the file.
    /// The `Directive` that opens a group holds the index of the token that closes it.
    tokens: Vec<Token>,
    pub has_continuations: bool,
}

impl Lexed {
    /// `None` for a file with a comment that never ends, or with a line that starts with two hashes,
    /// which is a directive only in a group that is skipped.
    fn of(text: &Arc<str>) -> Option<Lexed> {
        let mut lexer = Lexer::new(text.clone(), 0);
        let mut names = Interner::default();
        let mut tokens = Vec::<Token>::with_capacity(text.len() / 4);
        let mut open = Vec::<usize>::new();
        let here = |kind, lexer: &Lexer| {
            Token::new(
                kind,
                Span {
                    start: lexer.address(),
                    end: lexer.address(),
                },
            )
        };
        while !lexer.is_done() {
            let start = tokens.len();
            let is_directive = lexer.eat_hash();
            tokens.extend(is_directive.then(|| here(TokenKind::Directive(0), &lexer)));
            if is_directive && lexer.eat_hash() {
                return None;
            }
            let mut token = lexer.next(&mut names);
            let name = match token.word() {
                Some(name) if is_directive => &names[name],
                _ => "",
            };
            if matches!(name, "elif" | "else" | "endif")
                && let Some(opener) = open.pop()
            {
                tokens[opener].kind = TokenKind::Directive(start as u32);
                open.extend((name != "endif").then_some(start));
            }
            open.extend(matches!(name, "if" | "ifdef" | "ifndef").then_some(start));
            if name == "include" {
                tokens.push(token);
                token = lexer
                    .header_name(&mut names)
                    .unwrap_or_else(|| lexer.next(&mut names));
            }
            while token.kind != TokenKind::End {
                tokens.push(std::mem::replace(&mut token, lexer.next(&mut names)));
            }
            tokens.extend(is_directive.then_some(token));
        }
        for opener in open {
            tokens[opener].kind = TokenKind::Directive(tokens.len() as u32);
        }
        tokens.push(here(TokenKind::End, &lexer));
        let has_continuations = !lexer.continuations.is_empty();
        lexer.open_comment.is_none().then_some(Lexed {
            names,
            tokens,
            has_continuations,
        })
    }
}

/// One reading of a lexed file. Its methods give what those of [`Lexer`] would, but for the ends of plain lines.
pub(super) struct Replay {
    file: Arc<Lexed>,
    at: usize,
    /// The address of the first byte.
    base: u32,
    /// The compile's symbol for each of the file's that has been met.
    symbols: SideTable<Symbol, Option<Symbol>>,
    /// Where the group that the latest directive opened is closed.
    group_end: usize,
}

impl Replay {
    /// Starts with the line at `address`.
    pub fn new(file: Arc<Lexed>, base: u32, address: u32) -> Replay {
        let at = file
            .tokens
            .partition_point(|token| base + token.span.start < address);
        let symbols = SideTable::with_length(None, file.names.symbols().len());
        Replay {
            file,
            at,
            base,
            symbols,
            group_end: 0,
        }
    }

    pub fn is_done(&self) -> bool {
        self.at == self.file.tokens.len()
    }

    /// After the end of a line: the address of the next.
    pub fn address(&self) -> u32 {
        let tokens = &self.file.tokens;
        self.base
            + (tokens[self.at.saturating_sub(1)].span.end + 1)
                .min(tokens[tokens.len() - 1].span.end)
    }

    #[inline]
    pub fn eat_hash(&mut self) -> bool {
        let Some(&Token {
            kind: TokenKind::Directive(end),
            ..
        }) = self.file.tokens.get(self.at)
        else {
            return false;
        };
        self.at += 1;
        self.group_end = end as usize;
        true
    }

    pub fn skip_group(&mut self) -> bool {
        self.at = self.group_end;
        self.eat_hash()
    }

    pub fn header_name(&mut self, names: &mut Interner) -> Option<Token> {
        matches!(self.file.tokens.get(self.at)?.kind, TokenKind::Header(_))
            .then(|| self.next(names))
    }

    #[inline]
    pub fn next(&mut self, names: &mut Interner) -> Token {
        let Replay {
            file,
            at,
            base,
            symbols,
            ..
        } = self;
        *at = (*at + 1).min(file.tokens.len());
        let mut token = placed(file.tokens[*at - 1], *base);
        if let TokenKind::Word(text)
        | TokenKind::Number(text)
        | TokenKind::String(text)
        | TokenKind::Header(text) = &mut token.kind
        {
            *text = *symbols[*text].get_or_insert_with(|| names.import(&file.names, *text));
        }
        token
    }

    #[inline]
    pub fn copy_plain(
        &mut self,
        names: &mut Interner,
        out: &mut Vec<Token>,
        mut is_plain: impl FnMut(Symbol, &Interner) -> bool,
    ) -> Option<Token> {
        let file = &*self.file;
        let base = self.base;
        let symbols = &mut self.symbols;
        let mut own = |text, names: &mut Interner| {
            *symbols[text].get_or_insert_with(|| names.import(&file.names, text))
        };
        let rest = &file.tokens[self.at..];
        let start = out.len();
        let mut stopped_by = None;
        for &token in rest {
            let mut token = placed(token, base);
            match &mut token.kind {
                TokenKind::Punct(_) => {}
                TokenKind::Word(name) => {
                    *name = own(*name, names);
                    if !is_plain(*name, names) {
                        stopped_by = Some(token);
                        break;
                    }
                }
                TokenKind::Number(text) => *text = own(*text, names),
                _ => break,
            }
            out.push(token);
        }
        self.at += out.len() - start + usize::from(stopped_by.is_some());
        stopped_by
    }
}

#[inline(always)]
fn placed(token: Token, base: u32) -> Token {
    Token {
        span: Span {
            start: base + token.span.start,
            end: base + token.span.end,
        },
        ..token
    }
}
