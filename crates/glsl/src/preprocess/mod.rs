//! The preprocessor: from a file and its includes to one list of tokens.

mod condition;
mod directives;
mod lexer;
mod macros;
mod token;

use std::sync::Arc;

use glisten_base::{Diagnostic, FileId, HashSet, Interner, SideTable, Span, Symbol};
use glisten_caps::GlslExtension;
use lexer::Lexer;
pub use token::{Punct, Token, TokenKind};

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
}

/// A preprocessed compilation unit.
pub struct Unit {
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
    Pragma(#[expect(dead_code, reason = "no pragma changes the checks so far")] Vec<Token>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behavior {
    Require,
    Enable,
    Warn,
    Disable,
}

pub fn preprocess(session: &mut Session, names: &mut Interner, file: FileId) -> Unit {
    let options = session.options;
    let version = options.forced_version.unwrap_or(options.default_version);
    let tokens = Vec::with_capacity(session.sources.files[file].text.len() / 3);
    let mut this = Preprocessor {
        session,
        names,
        unit: Unit { version, tokens, directives: Vec::new() },
        inputs: Vec::new(),
        conditions: Vec::new(),
        macros: SideTable::default(),
        pending: Vec::new(),
        expanded: 0,
        nesting: 0,
        included_once: HashSet::default(),
        started: false,
        gave_up: false,
    };
    this.define_options();
    this.open(file, this.session.sources.files[file].name.clone());
    loop {
        let token = this.next_expanded();
        this.unit.tokens.push(token);
        if token.kind == TokenKind::End {
            break;
        }
    }
    if this.gave_up {
        this.unit.tokens.drain(..this.unit.tokens.len() - 1);
    }
    this.unit
}

/// A file that is being read.
struct Input {
    lexer: Lexer,
    file: FileId,
    identity: Arc<str>,
    at_line_start: bool,
    /// How many conditions were open when it was included.
    outer_conditions: usize,
}

struct Preprocessor<'a, 's> {
    session: &'a mut Session<'s>,
    names: &'a mut Interner,
    unit: Unit,
    inputs: Vec<Input>,
    conditions: Vec<directives::Condition>,
    macros: SideTable<Symbol, macros::Slot>,
    /// Tokens to read before the file's, the next one last.
    pending: Vec<Token>,
    /// How many tokens macros have made.
    expanded: usize,
    /// How many macro arguments are being expanded.
    nesting: u32,
    included_once: HashSet<Arc<str>>,
    /// Whether `#version` would come too late.
    started: bool,
    /// A limit was passed, so the rest of the unit is dropped.
    gave_up: bool,
}

impl Preprocessor<'_, '_> {
    fn error(&mut self, span: Span, message: impl Into<String>) {
        if !self.gave_up {
            self.session.diagnostics.push(Diagnostic::error(span, message));
        }
    }

    fn give_up(&mut self, span: Span, message: String) {
        self.error(span, message);
        self.gave_up = true;
    }

    fn open(&mut self, file: FileId, identity: Arc<str>) {
        let source = &self.session.sources.files[file];
        let lexer = Lexer::new(source.text.clone(), source.start);
        self.inputs.push(Input {
            lexer,
            file,
            identity,
            at_line_start: true,
            outer_conditions: self.conditions.len(),
        });
    }

    fn input(&mut self) -> &mut Input {
        self.inputs.last_mut().expect("a file is open")
    }

    /// The next token of the current line.
    #[inline]
    fn lex(&mut self) -> Token {
        let input = self.inputs.last_mut().expect("a file is open");
        let token = input.lexer.next(self.names);
        input.at_line_start = token.kind == TokenKind::End;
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
                Some(Token { kind: TokenKind::Resume(name), .. }) => self.macros[name].expanding = false,
                Some(token) => return token,
                None => {
                    let input = self.input();
                    if input.at_line_start && input.lexer.eat_hash() {
                        self.directive();
                        continue;
                    }
                    let token = self.lex();
                    if token.kind != TokenKind::End {
                        self.started = true;
                        return token;
                    }
                    if self.input().lexer.is_done() && !self.close() {
                        return token;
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
            self.error(condition.span, "this condition has no `#endif`");
        }
        self.inputs.len() > 1 && self.inputs.pop().is_some()
    }
}
