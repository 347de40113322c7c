//! The preprocessor: from a file and its includes to one list of tokens.

mod condition;
mod directives;
mod input;
mod lexer;
mod listing;
mod macros;
mod predefined;
mod replay;
mod token;
mod version;

use std::sync::Arc;

use glisten_base::{Diagnostic, File, FileId, HashSet, Interner, SideTable, Span, Symbol};
use glisten_caps::{GlslExtension, Stage};
use input::Input;
use lexer::Lexer;
use replay::Replay;
pub use replay::TokenCache;
pub use token::{Punct, Token, TokenKind};

use crate::dialect::{Dialect, Gate};
use crate::{Session, Version};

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

/// A preprocessed compilation unit.
pub struct Unit {
    /// An include is missing, or a limit was reached.
    pub is_incomplete: bool,
    pub version: Version,
    /// Ends with `End`.
    pub tokens: Vec<Token>,
    pub directives: Vec<Directive>,
}

/// A directive that the parser acts on, at its place among the tokens.
#[derive(Clone, Debug)]
pub enum Directive {
    /// `None` stands for `all`.
    Extension(Option<GlslExtension>, Behavior),
    Pragma(Vec<Token>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behavior {
    Require,
    Enable,
    Warn,
    Disable,
}

pub fn preprocess(session: &mut Session, names: &mut Interner, stage: Stage, file: FileId) -> Unit {
    let mut this = Preprocessor::run(session, names, stage, file, None);
    this.check_version();
    // An editor still needs the names of a shader that lacks an include.
    if this.gave_up || this.incomplete && !this.session.options.indexes {
        this.tokens.drain(..this.tokens.len() - 1);
    }
    let version = this.dialect.version;
    let is_incomplete = this.incomplete;
    Unit {
        version,
        tokens: this.tokens,
        directives: this.directives,
        is_incomplete,
    }
}

/// A unit after preprocessing alone.
pub struct Listing {
    pub text: String,
    /// From `#pragma shader_stage`.
    pub stage: Option<Stage>,
}

pub fn list(session: &mut Session, stage: Stage, file: FileId) -> Listing {
    let mut names = Interner::default();
    let this = Preprocessor::run(session, &mut names, stage, file, Some(Vec::new()));
    let text = listing::list(
        &this.tokens,
        &this.echoes.unwrap_or_default(),
        this.session.sources,
        this.names,
    );
    Listing {
        text,
        stage: this.named_stage,
    }
}

const CORE_CONTINUATIONS: Gate = Gate::since(420, 300);
const CONTINUATIONS: Gate = CORE_CONTINUATIONS.or(&[GlslExtension::ARB_shading_language_420pack]);

/// The most tokens for which room is made ahead. A long file is mostly groups that are skipped.
const MOST_RESERVED: usize = 6000;

struct Preprocessor<'a, 's> {
    session: &'a mut Session<'s>,
    names: &'a mut Interner,
    /// As it stands at the current line.
    dialect: Dialect,
    version_span: Span,
    named_stage: Option<Stage>,
    tokens: Vec<Token>,
    directives: Vec<Directive>,
    /// `None` unless a listing is being made.
    echoes: Option<Vec<listing::Echo>>,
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
    /// How many macro arguments are being expanded.
    nesting: u32,
    included_once: HashSet<Arc<str>>,
    /// Text is missing, so checking the rest would only report what follows from that.
    incomplete: bool,
    /// A limit was passed, so the rest of the unit is dropped.
    gave_up: bool,
}

impl<'a, 's> Preprocessor<'a, 's> {
    fn run(
        session: &'a mut Session<'s>,
        names: &'a mut Interner,
        stage: Stage,
        file: FileId,
        echoes: Option<Vec<listing::Echo>>,
    ) -> Self {
        let options = session.options;
        let source = &session.sources.files[file];
        let name = source.name.clone();
        let start = source.start;
        let mut this = Preprocessor {
            tokens: Vec::new(),
            session,
            names,
            dialect: Dialect::new(stage, options),
            version_span: Span { start, end: start },
            named_stage: None,
            directives: Vec::new(),
            echoes,
            inputs: Vec::new(),
            conditions: Vec::new(),
            macros: SideTable::default(),
            pending: Vec::new(),
            spare_line: Vec::with_capacity(16),
            spare_body: Vec::new(),
            latest_use: [Span::NONE; 2],
            expanded: 0,
            nesting: 0,
            included_once: HashSet::default(),
            incomplete: false,
            gave_up: false,
        };
        this.open(file, name);
        this.version();
        this.start_replay();
        this.define_options();
        if !options.preamble.is_empty()
            && let Some(preamble) = this.session.sources.add(
                "<preamble>".into(),
                options.preamble.as_str().into(),
                Span::NONE,
            )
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
            inputs,
            names,
            tokens,
            macros,
            pending,
            gave_up,
            ..
        } = self;
        if pending.is_empty() && !*gave_up {
            let is_plain = |name, names: &Interner| macros[name].is_no_macro(names, name);
            if let Some(name) = inputs
                .last_mut()
                .expect("a file is open")
                .copy_plain(names, tokens, is_plain)
            {
                pending.push(name);
            }
        }
    }

    fn warn(&mut self, span: Span, message: impl Into<String>) {
        self.session
            .diagnostics
            .push(Diagnostic::warning(span, message));
    }

    /// An error that relaxed checking makes a warning.
    fn forgivable(&mut self, span: Span, message: impl Into<String>) {
        if self.session.options.relaxed_errors {
            self.warn(span, message)
        } else {
            self.error(span, message)
        }
    }

    /// Reports the line continuations that the lexer has passed, where the language has none.
    #[cold]
    fn check_continuations(&mut self) {
        let dialect = self.dialect;
        let spans = std::mem::take(&mut self.input().lexer.continuations);
        for span in spans
            .into_iter()
            .filter(|_| !dialect.allows(&CONTINUATIONS))
        {
            self.forgivable(
                span,
                format!("a line continuation {}", dialect.obstacle(&CONTINUATIONS)),
            );
        }
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        if !self.gave_up {
            self.session
                .diagnostics
                .push(Diagnostic::error(span, message));
        }
    }

    fn give_up(&mut self, span: Span, message: String) {
        self.error(span, message);
        (self.gave_up, self.incomplete) = (true, true);
    }

    fn open(&mut self, file: FileId, identity: Arc<str>) {
        let source = &self.session.sources.files[file];
        let expected = (source.text.len() / 3).min(MOST_RESERVED);
        self.tokens
            .reserve(expected.saturating_sub(self.tokens.len()));
        self.names.make_room_for(expected / 7);
        let lexer = Lexer::new(source.text.clone(), source.start);
        self.inputs.push(Input {
            lexer,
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
        let File {
            name, text, start, ..
        } = &self.session.sources.files[input.file];
        let lexed = self
            .session
            .includer
            .token_cache()
            .and_then(|cache| cache.get(name, text));
        // Tokens do not show their continuations, so those must be legal whatever is disabled later.
        input.replay = lexed
            .filter(|lexed| !lexed.has_continuations || self.dialect.allows(&CORE_CONTINUATIONS))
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
            self.error(span, "this comment never ends");
        }
        let outer = self.input().outer_conditions;
        for condition in self.conditions.split_off(outer) {
            let end = self.input().address();
            let error =
                Diagnostic::error(Span { start: end, end }, "the file ends before `#endif`");
            self.session
                .diagnostics
                .push(error.note(condition.span, "the open condition"));
        }
        let Some(closed) = (self.inputs.len() > 1).then(|| self.inputs.pop()).flatten() else {
            return false;
        };
        let sources = &self.session.sources;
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
