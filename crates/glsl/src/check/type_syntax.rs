//! Type names and array sizes.

use glisten_base::{Code, limits};
use glisten_ir::{ConstId, SmallVec};

use super::scope::Entity;
use super::{Checker, Parsed};
use crate::builtins::{Keyword, Word};
use crate::dialect::Gate;
use crate::index::Target;
use crate::preprocess::{Punct, Token};
use crate::tree::*;

const ARRAYS_OF_ARRAYS: Gate =
    Gate::since(430, 310).or(&[glisten_caps::GlslExtension::ARB_arrays_of_arrays]);

impl Checker<'_> {
    /// Whether the current token names a type.
    pub(super) fn at_type(&mut self) -> bool {
        match self.word() {
            Some(Word::Type(_) | Word::Template(_) | Word::Keyword(Keyword::Struct)) => true,
            Some(Word::Identifier) => {
                matches!(
                    self.peek().word().and_then(|name| self.scopes.lookup(name)),
                    Some(Entity::Type(_))
                )
            }
            _ => false,
        }
    }

    /// Whether arguments follow the type that starts here.
    pub(super) fn at_constructor(&mut self) -> bool {
        let next = self.peek_ahead(1);
        if next.word().is_some() {
            return false;
        }
        let parameters = match self.word() {
            Some(Word::Template(Template::Spirv)) => [Punct::LeftParen, Punct::RightParen],
            Some(Word::Template(_)) => [Punct::Less, Punct::Greater],
            _ => [Punct::LeftBracket, Punct::RightBracket],
        };
        let mut rest = &self.tokens[self.at + 1..];
        for [opener, closer] in std::iter::once(parameters)
            .chain(std::iter::repeat([Punct::LeftBracket, Punct::RightBracket]))
        {
            let mut open = 0;
            let closes = |token: &Token| {
                open += i32::from(token.is(opener)) - i32::from(token.is(closer));
                open == 0
            };
            match rest
                .first()
                .filter(|token| token.is(opener))
                .and_then(|_| rest.iter().position(closes))
            {
                Some(end) => rest = &rest[end + 1..],
                None => break,
            }
        }
        rest.first().is_some_and(|token| token.is(Punct::LeftParen))
    }

    pub(super) fn type_specifier(&mut self) -> Parsed<Ty> {
        let base = match self.word() {
            Some(Word::Type(ty)) => {
                self.advance();
                ty
            }
            Some(Word::Keyword(Keyword::Struct)) => self.nested(Self::struct_type)?,
            Some(Word::Template(template)) => self.generic_type(template)?,
            Some(Word::Identifier) => {
                let (name, span) = self.identifier()?;
                match self.scopes.lookup(name) {
                    Some(entity @ Entity::Type(ty)) => {
                        self.program.note(name, span, || Target::Entity(entity));
                        return self.sizes_after_type(ty);
                    }
                    Some(_) => self.error(
                        Code::Undeclared,
                        span,
                        format!("`{}` is not a type", self.name(name)),
                    ),
                    None => self.undeclared(name, span),
                }
                Ty::Error
            }
            _ => return Err(self.unexpected("a type")),
        };
        self.sizes_after_type(base)
    }

    fn sizes_after_type(&mut self, base: Ty) -> Parsed<Ty> {
        if self.peek().is(Punct::LeftBracket) {
            self.require(
                &Gate::since(120, 100),
                self.peek().span,
                "an array size after a type",
            );
        }
        self.array_sizes(base)
    }

    /// Any number of `[size]`, the first being the outermost.
    #[inline]
    pub(super) fn array_sizes(&mut self, element: Ty) -> Parsed<Ty> {
        if self.peek().is(Punct::LeftBracket) {
            self.array_of(element)
        } else {
            Ok(element)
        }
    }

    fn array_of(&mut self, mut element: Ty) -> Parsed<Ty> {
        let mut lengths = SmallVec::<[Option<ConstId>; 2]>::new();
        while self.eat(Punct::LeftBracket) {
            let size = if self.peek().is(Punct::RightBracket) {
                None
            } else {
                Some(self.assignment()?)
            };
            if !lengths.is_empty() || matches!(element, Ty::Array(_)) {
                self.require(&ARRAYS_OF_ARRAYS, self.peek().span, "an array of arrays");
            }
            // The declaration of a block has no element type yet, and keeps its dimensions.
            if size.is_some_and(|size| self.ty(size) == Ty::Error) && element != Ty::Void {
                element = Ty::Error;
            }
            if !limits::NESTING.allows(lengths.len() + 1) {
                self.error(Code::TooLarge, self.peek().span, limits::NESTING);
                return Err(super::Abort);
            }
            lengths.push(size.map(|size| self.array_length(size)));
            self.expect(Punct::RightBracket)?;
        }
        Ok(lengths.into_iter().rfold(element, |element, length| {
            self.program.types.array(element, length)
        }))
    }

    fn array_length(&mut self, size: ExprId) -> ConstId {
        let specialized = self
            .constant(size)
            .filter(|&id| self.program.module.is_specialized(id));
        if let Some(length) = specialized
            && self.ty(size).is_integer_scalar()
        {
            return length;
        }
        let length = self.natural(size, "an array's size").unwrap_or(1);
        if length == 0 {
            self.error(
                Code::ArraySize,
                self.expr(size).span,
                "an array's size must be greater than zero",
            );
        }
        self.program.module.u32(length.max(1))
    }

    /// The type of a variable, member or parameter, which cannot be `void`.
    pub(super) fn value_type(&mut self, ty: Ty, span: glisten_base::Span) -> Ty {
        if self.program.types.without_arrays(ty) != Ty::Void {
            return ty;
        }
        self.error(
            Code::Declaration,
            span,
            "only a function's result can be `void`",
        );
        Ty::Error
    }
}
