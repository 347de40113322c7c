//! The syntax of expressions.

use glisten_base::{Code, Span, Symbol};
use glisten_caps::GlslExtension;
use glisten_ir::SmallVec;

use super::scope::Entity;
use super::{Checker, Parsed};
use crate::builtins::{Keyword, Word};
use crate::index::Target;
use crate::preprocess::{Punct, Token, TokenKind};
use crate::tree::*;

/// The binary operator within an assignment operator; `Assign` for itself.
fn assigning(operator: Punct) -> Option<Punct> {
    match operator {
        Punct::Assign => Some(operator),
        _ => operator.applied_operator(),
    }
}

impl Checker<'_> {
    pub(super) fn expression(&mut self) -> Parsed<ExprId> {
        let mut left = self.assignment()?;
        while self.eat(Punct::Comma) {
            let right = self.assignment()?;
            left = self.sequence(left, right);
        }
        Ok(left)
    }

    pub(super) fn assignment(&mut self) -> Parsed<ExprId> {
        self.nested(|this| {
            // Array sizes, layout values and the items of tables are nearly all a number alone.
            if let Token {
                kind: TokenKind::Number(text),
                span,
                ..
            } = this.peek()
                && let TokenKind::Punct(
                    Punct::Comma | Punct::RightParen | Punct::RightBracket | Punct::Semicolon,
                ) = this.tokens[this.at + 1].kind
            {
                this.advance();
                return Ok(this.number(text, span));
            }
            let target = this.conditional()?;
            let TokenKind::Punct(punct) = this.peek().kind else {
                return Ok(target);
            };
            let Some(operator) = assigning(punct) else {
                return Ok(target);
            };
            let span = this.advance().span;
            let value = this.assignment()?;
            Ok(this.assign(operator, target, value, span))
        })
    }

    #[inline]
    pub(super) fn conditional(&mut self) -> Parsed<ExprId> {
        let condition = self.binary_chain(1)?;
        let span = self.peek().span;
        if !self.eat(Punct::Question) {
            return Ok(condition);
        }
        let yes = self.expression()?;
        self.expect(Punct::Colon)?;
        let no = self.assignment()?;
        Ok(self.choose(condition, yes, no, span))
    }

    #[inline(always)]
    pub(super) fn binary_chain(&mut self, lowest: u8) -> Parsed<ExprId> {
        let left = self.prefixed()?;
        match self.peek().kind {
            TokenKind::Punct(operator) if operator.precedence() >= Some(lowest) => {
                self.operators(left, lowest)
            }
            _ => Ok(left),
        }
    }

    fn operators(&mut self, mut left: ExprId, lowest: u8) -> Parsed<ExprId> {
        while let TokenKind::Punct(operator) = self.peek().kind
            && let Some(level) = operator.precedence().filter(|&level| level >= lowest)
        {
            let span = self.advance().span;
            let right = self.binary_chain(level + 1)?;
            left = self.binary(operator, left, right, span);
        }
        Ok(left)
    }

    fn prefixed(&mut self) -> Parsed<ExprId> {
        use Punct::*;
        let TokenKind::Punct(operator @ (Plus | Minus | Bang | Tilde | Increment | Decrement)) =
            self.peek().kind
        else {
            return self.postfixed();
        };
        let span = self.advance().span;
        let operand = self.nested(Self::prefixed)?;
        Ok(match operator {
            Increment | Decrement => self.step(operator, operand, false, span),
            _ => self.unary(operator, operand, span),
        })
    }

    fn postfixed(&mut self) -> Parsed<ExprId> {
        let mut base = self.primary()?;
        loop {
            let token = self.peek();
            base = match token.kind {
                TokenKind::Punct(Punct::LeftBracket) => {
                    self.advance();
                    let index = self.expression()?;
                    self.expect(Punct::RightBracket)?;
                    self.index(base, index, self.since(self.expr(base).span))
                }
                TokenKind::Punct(Punct::Dot) => {
                    let ty = self.ty(base);
                    if let Some(index) = &mut self.program.index {
                        index.dots.push((token.span, ty));
                    }
                    self.advance();
                    let Some(name) = self.peek().word() else {
                        return Err(self.unexpected("a member's name"));
                    };
                    let span = self.advance().span;
                    if self.eat(Punct::LeftParen) {
                        self.expect(Punct::RightParen)?;
                        self.program
                            .note(name, span, || Target::BuiltIn(Ty::INT, Vec::new()));
                        self.method(base, name, span)
                    } else {
                        self.select(base, name, span)
                    }
                }
                TokenKind::Punct(operator @ (Punct::Increment | Punct::Decrement)) => {
                    self.advance();
                    self.step(operator, base, true, token.span)
                }
                TokenKind::Punct(Punct::LeftParen)
                    if matches!(self.ty(base), Ty::Subroutine(_)) =>
                {
                    let args = self.arguments()?;
                    self.call_subroutine(base, &args, self.since(self.expr(base).span))
                }
                _ => return Ok(base),
            };
        }
    }

    fn primary(&mut self) -> Parsed<ExprId> {
        let token = self.peek();
        match (token.kind, self.word()) {
            (TokenKind::Number(text), _) => {
                self.advance();
                Ok(self.number(text, token.span))
            }
            (TokenKind::String(text), _) => {
                self.advance();
                let text = self.unescaped(text, token.span);
                Ok(self.add(ExprKind::String(text), Ty::String, token.span))
            }
            (_, Some(Word::Flag(Flag::NonUniform))) => {
                self.advance();
                let args = self.arguments()?;
                Ok(self.non_uniform(&args, self.since(token.span)))
            }
            (TokenKind::Punct(Punct::LeftParen), _) => {
                self.advance();
                if self
                    .program
                    .dialect
                    .extensions
                    .contains(GlslExtension::NV_explicit_typecast)
                    && self.at_type()
                    && self.peek_ahead(1).is(Punct::RightParen)
                {
                    return self.typecast(token.span);
                }
                let inner = self.expression()?;
                self.expect(Punct::RightParen)?;
                Ok(inner)
            }
            (_, Some(Word::Keyword(keyword @ (Keyword::True | Keyword::False)))) => {
                self.advance();
                Ok(self.boolean(keyword == Keyword::True, token.span))
            }
            (TokenKind::Word(name), Some(Word::Identifier))
                if !matches!(self.scopes.lookup(name), Some(Entity::Type(_))) =>
            {
                self.advance();
                if !self.peek().is(Punct::LeftParen) {
                    let is_argument = matches!(self.scopes.lookup(name), Some(Entity::Functions))
                        && self.allows(&crate::gates::MATRIX_OPERATIONS);
                    return Ok(if is_argument {
                        self.function_as_argument(name, token.span)
                    } else {
                        self.named_value(name, token.span)
                    });
                }
                let args = self.arguments()?;
                Ok(self.call(name, token.span, &args, self.since(token.span)))
            }
            (_, Some(Word::Type(_) | Word::Template(_) | Word::Identifier)) => {
                let ty = self.type_specifier()?;
                let args = self.arguments()?;
                Ok(self.construct(ty, &args, self.since(token.span)))
            }
            _ => Err(self.unexpected("an expression")),
        }
    }

    /// `(type) operand`, after the opening parenthesis.
    fn typecast(&mut self, start: Span) -> Parsed<ExprId> {
        let ty = self.type_specifier()?;
        self.expect(Punct::RightParen)?;
        let operand = self.nested(Self::prefixed)?;
        let span = self.since(start);
        Ok(match ty {
            Ty::Array(_) | Ty::Struct(_) | Ty::Opaque(_) => self.fail(
                Code::Constructor,
                span,
                format!("cannot cast to `{}`", self.spell(ty)),
            ),
            _ => self.construct(ty, &[operand], span),
        })
    }

    /// The name of a function that a built-in one is to call.
    fn function_as_argument(&mut self, name: Symbol, span: Span) -> ExprId {
        let [id] = self.scopes.overloads(name)[..] else {
            return self.fail(
                Code::Argument,
                span,
                "an overloaded function cannot be an argument",
            );
        };
        self.program.note(name, span, || Target::Function(id));
        self.body.calls.push((id, span));
        self.add(ExprKind::Function(id), Ty::Function, span)
    }

    fn arguments(&mut self) -> Parsed<SmallVec<[ExprId; 4]>> {
        self.expect(Punct::LeftParen)?;
        self.eat_lone_void();
        let mut args = SmallVec::new();
        self.separated(Punct::RightParen, |this| {
            this.assignment().map(|arg| args.push(arg))
        })?;
        Ok(args)
    }

    /// The `void` of `f(void)`.
    pub(super) fn eat_lone_void(&mut self) {
        if self.word() == Some(Word::Type(Ty::Void)) && self.peek_ahead(1).is(Punct::RightParen) {
            self.advance();
        }
    }
}
