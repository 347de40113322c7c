//! The C preprocessor, as shader languages use it. Internal to glisten: not a stable API.
//!
//! [`preprocess`] turns a file and its includes into one list of tokens, and [`list`] into text. The
//! crate knows no grammar and no language: a [`Dialect`] brings the directives, macros and restrictions.
//!
//! Most text has no macros in it, so the lexer copies tokens straight to the output until it meets one.
//! An expansion is pushed back in front of the input, with a marker at its end that lets the macro be
//! expanded again; a name met before that marker is frozen for good, as C demands.

mod condition;
mod dialect;
mod directives;
mod input;
mod lexer;
mod listing;
mod macros;
mod mending;
mod record;
mod replay;
#[cfg(test)]
mod tests;
mod token;

use std::sync::Arc;

pub use dialect::{Construct, Dialect, Line, Outcome, Position, Switches};
use glisten_base::{
    Code, Diagnostic, File, FileId, HashSet, Interner, SideTable, Sources, Span, Symbol,
};
use glisten_index::Index;
use input::Input;
use lexer::Lexer;
use replay::Replay;
pub use replay::TokenCache;
pub use token::{Punct, Token, TokenKind, parse_integer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IncludeKind {
    /// `#include "name"`
    Quoted,
    /// `#include <name>`
    Angled,
}

#[derive(Clone, Debug)]
pub struct Include {
    /// What messages call the file, and what is given as `from` for its own includes.
    pub name: Arc<str>,
    /// The same for every way to name the file.
    pub identity: Arc<str>,
    pub text: Arc<str>,
}

pub trait Includer {
    /// Finds the file that `from` includes as `name`, or says why it cannot.
    fn include(&self, name: &str, kind: IncludeKind, from: &str) -> Result<Include, String>;

    /// Where files are kept as tokens, if more compiles are likely to read the same ones.
    fn token_cache(&self) -> Option<&TokenCache> {
        None
    }
}

/// What preprocessing reads from and reports to.
pub struct Context<'a> {
    pub dialect: &'a mut dyn Dialect,
    pub includer: &'a dyn Includer,
    /// Names with their definitions; `None` undefines.
    pub macros: &'a [(String, Option<String>)],
    /// Lines that are read as if they followed the opening directive.
    pub preamble: &'a str,
    pub names: &'a mut Interner,
    pub sources: &'a mut Sources,
    pub diagnostics: &'a mut Vec<Diagnostic>,
    /// Learns of macros and skipped groups, for an editor.
    pub index: Option<&'a mut Index>,
}

pub struct Output {
    /// Ends with `End`.
    pub tokens: Vec<Token>,
    pub lacks_include: bool,
    /// A limit was passed, so the rest of the unit was dropped.
    pub passed_limit: bool,
}

pub fn preprocess(context: Context, file: FileId) -> Output {
    let this = Preprocessor::run(context, file, None);
    if let Some(record) = this.record {
        record.finish();
    }
    Output {
        tokens: this.tokens,
        lacks_include: this.lacks_include,
        passed_limit: this.gave_up,
    }
}

/// The unit as text, with each token on the line that it came from.
pub fn list(context: Context, file: FileId) -> String {
    let this = Preprocessor::run(context, file, Some(Vec::new()));
    listing::list(
        &this.tokens,
        &this.echoes.unwrap_or_default(),
        this.sources,
        this.names,
    )
}

/// The most tokens for which room is made ahead. A long file is mostly groups that are skipped.
const MOST_RESERVED: usize = 6000;

struct Preprocessor<'a> {
    dialect: &'a mut dyn Dialect,
    includer: &'a dyn Includer,
    names: &'a mut Interner,
    sources: &'a mut Sources,
    diagnostics: &'a mut Vec<Diagnostic>,
    tokens: Vec<Token>,
    /// `None` unless a listing is being made.
    echoes: Option<Vec<listing::Echo>>,
    /// `None` unless an index is being made.
    record: Option<record::Record<'a>>,
    inputs: Vec<Input>,
    conditions: Vec<directives::Condition>,
    macros: SideTable<Symbol, macros::Slot>,
    /// Tokens to read before the file's, the next one last.
    pending: Vec<Token>,
    /// The room that the tokens of the last directive took, and those of the last macro.
    spare_line: Vec<Token>,
    spare_body: Vec<Token>,
    /// The name and the last token of the latest use of a macro.
    latest_use: [Span; 2],
    /// How many tokens macros have made.
    expanded: usize,
    /// The next value of `__COUNTER__`, if the dialect has that.
    counter: u32,
    /// How many macro arguments are being expanded.
    nesting: u32,
    included_once: HashSet<Arc<str>>,
    lacks_include: bool,
    /// A limit was passed, so the rest of the unit is dropped.
    gave_up: bool,
}

impl<'a> Preprocessor<'a> {
    fn run(context: Context<'a>, file: FileId, echoes: Option<Vec<listing::Echo>>) -> Self {
        let Context {
            dialect,
            includer,
            macros,
            preamble,
            names,
            sources,
            diagnostics,
            index,
        } = context;
        let name = sources.files[file].name.clone();
        let mut this = Preprocessor {
            dialect,
            includer,
            names,
            sources,
            diagnostics,
            tokens: Vec::new(),
            echoes,
            record: index.map(record::Record::new),
            inputs: Vec::new(),
            conditions: Vec::new(),
            macros: SideTable::default(),
            pending: Vec::new(),
            spare_line: Vec::with_capacity(16),
            spare_body: Vec::new(),
            latest_use: [Span::NONE; 2],
            expanded: 0,
            counter: 0,
            nesting: 0,
            included_once: HashSet::default(),
            lacks_include: false,
            gave_up: false,
        };
        this.open(file, name);
        this.opening_directive();
        this.start_replay();
        this.define_all(macros);
        if !preamble.is_empty()
            && let Some(preamble) =
                this.sources
                    .add("<preamble>".into(), preamble.into(), Span::NONE)
        {
            this.open(preamble, "".into());
        }
        loop {
            this.copy_plain_tokens();
            if this.pending.is_empty() && !this.gave_up && this.input().eat_hash() {
                this.directive();
                continue;
            }
            let token = this.next_expanded();
            this.tokens.push(token);
            if token.kind == TokenKind::End {
                return this;
            }
        }
    }

    /// Passes on the text up to the next macro or directive.
    fn copy_plain_tokens(&mut self) {
        while let Some(&Token {
            kind: TokenKind::Resume(name),
            ..
        }) = self.pending.last()
        {
            self.macros[name].expanding = false;
            self.pending.pop();
        }
        let Preprocessor {
            dialect,
            inputs,
            names,
            tokens,
            macros,
            pending,
            gave_up,
            ..
        } = self;
        if pending.is_empty() && !*gave_up {
            let is_plain = |name, names: &Interner| macros[name].is_no_macro(*dialect, names, name);
            if let Some(name) = inputs
                .last_mut()
                .expect("a file is open")
                .copy_plain(names, tokens, is_plain)
            {
                pending.push(name);
            }
        }
    }

    /// Reports what the dialect has against a construct.
    fn check(&mut self, construct: Construct, span: Span) {
        if !self.gave_up {
            self.diagnostics
                .extend(self.dialect.objection(construct, span));
        }
    }

    /// Has the dialect judge the line continuations that the lexer has passed.
    #[cold]
    fn check_continuations(&mut self) {
        for span in std::mem::take(&mut self.input().lexer.continuations) {
            self.check(Construct::Continuation, span);
        }
    }

    fn error(&mut self, code: Code, span: Span, message: impl Into<String>) {
        if !self.gave_up {
            self.diagnostics.push(code.error(span, message));
        }
    }

    fn give_up(&mut self, span: Span, message: String) {
        self.error(Code::TooLarge, span, message);
        self.gave_up = true;
    }

    fn open(&mut self, file: FileId, identity: Arc<str>) {
        let source = &self.sources.files[file];
        let expected = (source.text.len() / 3).min(MOST_RESERVED);
        self.tokens
            .reserve(expected.saturating_sub(self.tokens.len()));
        self.names.make_room_for(expected / 7);
        let start = source.start;
        let mended = mending::mend(&source.text, self.dialect.switches().forgives_blanks);
        let is_mended = mended.is_some();
        if is_mended && self.dialect.switches().forgives_blanks {
            for offset in mending::loosely_continued_comments(&source.text) {
                let start = start + offset as u32;
                let message = "this backslash makes the next line a part of the comment";
                self.diagnostics.push(Code::Macro.warning(
                    Span {
                        start,
                        end: start + 1,
                    },
                    message,
                ));
            }
        }
        let text = mended.unwrap_or_else(|| source.text.clone());
        if text.chars().take(3).any(|letter| letter == '\0') {
            let message = "this file seems to be UTF-16 without a byte order mark, or UTF-32; save it as UTF-8";
            self.error(Code::Syntax, Span { start, end: start }, message);
        }
        self.inputs.push(Input {
            lexer: Lexer::new(text, start),
            is_mended,
            replay: None,
            file,
            identity,
            at_line_start: true,
            outer_conditions: self.conditions.len(),
        });
    }

    /// Reads the rest of the current file from its tokens, if it has been lexed before.
    fn start_replay(&mut self) {
        let input = self.inputs.last_mut().expect("a file is open");
        if input.is_mended {
            return;
        }
        let File {
            name, text, start, ..
        } = &self.sources.files[input.file];
        let lexed = self
            .includer
            .token_cache()
            .and_then(|cache| cache.get(name, text));
        // Tokens do not show their continuations, so those must be legal whatever is disabled later.
        input.replay = lexed
            .filter(|lexed| !lexed.has_continuations || self.dialect.switches().keeps_continuations)
            .map(|lexed| Replay::new(lexed, *start, input.lexer.address()));
    }

    fn input(&mut self) -> &mut Input {
        self.inputs.last_mut().expect("a file is open")
    }

    /// The next token of the current line.
    #[inline]
    fn lex(&mut self) -> Token {
        let input = self.inputs.last_mut().expect("a file is open");
        let token = input.next(self.names);
        if token.kind == TokenKind::End && !input.lexer.continuations.is_empty() {
            self.check_continuations();
        }
        token
    }

    /// The next token before macro expansion. Directives are carried out on the way.
    #[inline]
    fn next_raw(&mut self) -> Token {
        loop {
            if self.gave_up {
                return Token::new(TokenKind::End, Span::NONE);
            }
            match self.pending.pop() {
                Some(Token {
                    kind: TokenKind::Resume(name),
                    ..
                }) => self.macros[name].expanding = false,
                Some(token) => return token,
                None => {
                    if self.input().eat_hash() {
                        self.directive();
                        continue;
                    }
                    let token = self.lex();
                    if token.kind != TokenKind::End {
                        return token;
                    }
                    if self.input().is_done() && !self.close() {
                        let end = self.input().address();
                        return Token::new(TokenKind::End, Span { start: end, end });
                    }
                }
            }
        }
    }

    /// Finishes the current file, and says whether another is left.
    fn close(&mut self) -> bool {
        if let Some(span) = self.input().lexer.open_comment.take() {
            self.error(Code::Syntax, span, "this comment never ends");
        }
        let outer = self.input().outer_conditions;
        for condition in self.conditions.split_off(outer) {
            let end = self.input().address();
            let error =
                Code::Directive.error(Span { start: end, end }, "the file ends before `#endif`");
            self.diagnostics
                .push(error.note(condition.span, "the open condition"));
        }
        if self.inputs.len() == 1 {
            return false;
        }
        let closed = self.inputs.pop().expect("a file is open");
        let sources = &self.sources;
        let address = self.inputs[self.inputs.len() - 1].address();
        if self.echoes.is_some()
            && !sources.files[closed.file].included_at.is_none()
            && let Some(place) = sources.locate(Span {
                start: address,
                end: address,
            })
        {
            let line = place.line;
            let name = format!("\"{}\"", place.name);
            self.echo_line(line, name, Span::NONE);
        }
        true
    }
}
