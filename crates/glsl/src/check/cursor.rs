//! Moves through the tokens, and gets back on track after a syntax error.

use glisten_base::{Code, Span, Symbol, limits};
use glisten_caps::{Atom, GlslExtension};
use glisten_grammar::Extension;

use super::{Abort, Checker, Parsed};

use crate::builtins::{Keyword, Word, classify, is_name_in_webgl};
use crate::dialect::{Apis, Behavior, Gate, implied_extensions};
use crate::preprocess::{Directive, Punct, Token, TokenKind};

impl Checker<'_> {
    #[inline]
    pub(super) fn peek(&self) -> Token {
        self.tokens[self.at]
    }

    #[inline]
    pub(super) fn peek_ahead(&self, count: usize) -> Token {
        match self.tokens.get(self.at + 1) {
            Some(&next) if count == 1 && !matches!(next.kind, TokenKind::Directive(_)) => next,
            _ => self.peek_past_directives(count),
        }
    }

    fn peek_past_directives(&self, count: usize) -> Token {
        let mut rest = self.tokens[self.at..]
            .iter()
            .filter(|token| !matches!(token.kind, TokenKind::Directive(_)));
        *rest
            .nth(count)
            .unwrap_or(&self.tokens[self.tokens.len() - 1])
    }

    #[inline(always)]
    pub(super) fn advance(&mut self) -> Token {
        let token = self.peek();
        if token.kind != TokenKind::End {
            self.at += 1;
            if matches!(self.peek().kind, TokenKind::Directive(_)) {
                self.apply_directives();
            }
        }
        token
    }

    #[cold]
    pub(super) fn apply_directives(&mut self) {
        while let TokenKind::Directive(index) = self.peek().kind {
            self.directive(index);
            self.at += 1;
        }
    }

    fn directive(&mut self, index: u32) {
        match self.directives[index as usize] {
            Directive::Extension(Some(extension), behavior) => {
                self.set_extension(extension, behavior);
                if behavior != Behavior::Disable {
                    self.mention_extension(extension);
                }
            }
            Directive::Extension(None, behavior) => {
                for &e in GlslExtension::ALL {
                    self.set_extension(e, behavior);
                }
            }
            Directive::Pragma(ref tokens) => self.pragma(tokens),
        }
    }

    fn mention_extension(&mut self, extension: GlslExtension) {
        let counterpart = match extension {
            GlslExtension::EXT_mesh_shader => Extension::SPV_EXT_mesh_shader,
            GlslExtension::EXT_ray_tracing => Extension::SPV_KHR_ray_tracing,
            GlslExtension::NV_ray_tracing_motion_blur => Extension::SPV_NV_ray_tracing_motion_blur,
            _ => return,
        };
        let span = self.peek().span;
        self.require(
            &Gate::OPEN.for_apis(Apis::Spirv),
            span,
            format_args!("`{}`", extension.name()),
        );
        self.program
            .mention(Atom::extension(counterpart), extension.name(), span);
    }

    fn set_extension(&mut self, extension: GlslExtension, behavior: Behavior) {
        self.program.dialect.set_extension(extension, behavior);
        if behavior == Behavior::Disable {
            self.words = Default::default();
            self.literals = Default::default();
        }
        for &extension in [extension].iter().chain(implied_extensions(extension)) {
            if matches!(behavior, Behavior::Enable | Behavior::Require) {
                self.program.extensions_used.set(extension, true);
            }
        }
    }

    /// From `start` to the last token read.
    pub(super) fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    #[inline]
    pub(super) fn eat(&mut self, punct: Punct) -> bool {
        let found = self.peek().is(punct);
        if found {
            self.advance();
        }
        found
    }

    pub(super) fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let found = self.word() == Some(Word::Keyword(keyword));
        if found {
            self.advance();
        }
        found
    }

    #[inline]
    pub(super) fn expect(&mut self, punct: Punct) -> Parsed<()> {
        if self.eat(punct) {
            Ok(())
        } else {
            self.missing(punct)
        }
    }

    #[cold]
    fn missing(&mut self, punct: Punct) -> Parsed<()> {
        if punct == Punct::Semicolon
            && let Some(end) = self.end_of_earlier_line()
        {
            let error = Code::Syntax.error(end, "expected `;` at the end of this line");
            self.diagnostics.push(error.with_edit(end, ";"));
            return Ok(());
        }
        // A keyword or a type most likely starts the next statement, so reading goes on there.
        let starts_anew = !matches!(self.word(), None | Some(Word::Identifier | Word::Reserved));
        if punct == Punct::RightParen
            && starts_anew
            && let Some(end) = self.end_of_earlier_line()
        {
            self.error(
                Code::Syntax,
                end,
                "expected `)` or `,` at the end of this line",
            );
            return Err(Abort);
        }
        let abort = self.unexpected(&format!("`{}`", punct.text()));
        if punct == Punct::Semicolon && starts_anew {
            Ok(())
        } else {
            Err(abort)
        }
    }

    /// Where the last token ends, if what may be a new statement starts on a later line.
    fn end_of_earlier_line(&self) -> Option<Span> {
        let next = self.peek();
        let may_start =
            next.word().is_some() || next.is(Punct::RightBrace) || next.kind == TokenKind::End;
        let last = self.tokens[..self.at]
            .iter()
            .rfind(|token| !matches!(token.kind, TokenKind::Directive(_)))?;
        let line = |span| {
            self.sources
                .locate(span)
                .map(|place| (place.name, place.line))
        };
        if !may_start || line(last.span) == line(next.span) {
            return None;
        }
        Some(Span {
            start: last.span.end,
            end: last.span.end,
        })
    }

    #[cold]
    pub(super) fn unexpected(&mut self, wanted: &str) -> Abort {
        let token = self.peek();
        let found = token.spelling(&self.program.module.names);
        let error = match self.word() {
            Some(Word::Reserved) => {
                Code::ReservedName.error(token.span, format!("`{found}` is a reserved word"))
            }
            _ if token.kind == TokenKind::End => {
                Code::Syntax.error(token.span, format!("expected {wanted}, but the file ends"))
            }
            _ => {
                let found = token.quoted(&self.program.module.names);
                Code::Syntax.error(token.span, format!("expected {wanted}, not {found}"))
            }
        };
        if self
            .diagnostics
            .last()
            .is_none_or(|last| last.span != token.span)
        {
            self.diagnostics.push(error);
        }
        Abort
    }

    /// What a name means in some version of the language, and where.
    pub(super) fn word_row(&self, name: Symbol) -> (Word, &'static Gate) {
        let text = self.program.name(name);
        match classify(text) {
            Some((word, gate)) if !is_name_in_webgl(text, word, gate, &self.program.dialect) => {
                (word, gate)
            }
            _ => (Word::Identifier, &Gate::OPEN),
        }
    }

    #[inline(never)]
    fn new_word(&mut self, name: Symbol) -> Word {
        let (word, gate) = self.word_row(name);
        if !self.allows(gate) {
            return self.foreign_word(self.peek(), word, gate);
        }
        *self.words[name].insert(word)
    }

    /// A keyword of another version is a name here, unless it is reserved. Then it is reported and
    /// read as it would be there.
    #[cold]
    fn foreign_word(&mut self, token: Token, word: Word, gate: &Gate) -> Word {
        if !crate::builtins::is_reserved(
            token.word().map_or("", |name| self.name(name)),
            word,
            self.program.dialect.version,
        ) {
            return Word::Identifier;
        }
        let text = token.spelling(&self.program.module.names);
        if self
            .diagnostics
            .iter()
            .rev()
            .take(4)
            .all(|known| known.span != token.span)
        {
            self.require(gate, token.span, format_args!("`{text}`"));
        }
        word
    }

    /// What the current token means here, if it is a word.
    #[inline(always)]
    pub(super) fn word(&mut self) -> Option<Word> {
        let name = self.peek().word()?;
        Some(self.words[name].unwrap_or_else(|| self.new_word(name)))
    }

    pub(super) fn optional_identifier(&mut self) -> Option<(Symbol, Span)> {
        let token = (self.word() == Some(Word::Identifier)).then(|| self.advance())?;
        Some((token.word()?, token.span))
    }

    pub(super) fn identifier(&mut self) -> Parsed<(Symbol, Span)> {
        self.optional_identifier()
            .ok_or_else(|| self.unexpected("a name"))
    }

    /// Items between commas, up to and including `close`. There may be none.
    pub(super) fn separated(
        &mut self,
        close: Punct,
        mut item: impl FnMut(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.eat(Punct::Comma) {
                return self.expect(close);
            }
        }
    }

    /// Runs a rule that may recurse. Past the limit, the rest of the unit is dropped.
    #[inline]
    pub(super) fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if !limits::NESTING.allows(self.depth + 1) {
            self.at = self.tokens.len() - 1;
            self.report(Code::TooLarge, self.peek().span, &limits::NESTING);
            return Err(Abort);
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    /// Skips the rest of the statement or declaration that began at token `start`.
    pub(super) fn recover(&mut self, start: usize) {
        if self.peek().kind == TokenKind::End {
            return;
        }
        let count = |punct| {
            self.tokens[start..self.at]
                .iter()
                .filter(|token| token.is(punct))
                .count()
        };
        let mut open = count(Punct::LeftBrace).saturating_sub(count(Punct::RightBrace));
        loop {
            let token = self.peek();
            if token.kind == TokenKind::End
                || (token.is(Punct::RightBrace) && open == 0 && self.at > start)
            {
                return;
            }
            self.advance();
            open = (open + usize::from(token.is(Punct::LeftBrace)))
                .saturating_sub(usize::from(token.is(Punct::RightBrace)));
            let declarator_follows =
                self.peek_ahead(1).is(Punct::Semicolon) && self.word() == Some(Word::Identifier);
            if open == 0
                && (token.is(Punct::Semicolon)
                    || (token.is(Punct::RightBrace) && !declarator_follows))
            {
                return;
            }
        }
    }
}
