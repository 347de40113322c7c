//! Type names, array sizes and struct definitions.

use glisten_ir::{ConstId, SmallVec};

use super::scope::Entity;
use super::{Checker, Parsed};
use crate::builtins::{Keyword, Places, Word};
use crate::preprocess::Punct;
use crate::tree::*;

impl Checker<'_> {
    /// Whether the current token names a type.
    pub(super) fn at_type(&mut self) -> bool {
        match self.word() {
            Some(Word::Type(_) | Word::Keyword(Keyword::Struct)) => true,
            Some(Word::Identifier) => {
                matches!(self.peek().word().and_then(|name| self.scopes.lookup(name)), Some(Entity::Type(_)))
            }
            _ => false,
        }
    }

    pub(super) fn type_specifier(&mut self) -> Parsed<Ty> {
        let base = match self.word() {
            Some(Word::Type(ty)) => {
                self.advance();
                ty
            }
            Some(Word::Keyword(Keyword::Struct)) => self.nested(Self::struct_definition)?,
            Some(Word::Identifier) => {
                let (name, span) = self.identifier()?;
                match self.scopes.lookup(name) {
                    Some(Entity::Type(ty)) => return self.array_sizes(ty),
                    Some(_) => self.error(span, format!("`{}` is not a type", self.name(name))),
                    None => self.undeclared(name, span),
                }
                Ty::Error
            }
            _ => return Err(self.unexpected("a type")),
        };
        self.array_sizes(base)
    }

    /// Any number of `[size]`, the first being the outermost.
    pub(super) fn array_sizes(&mut self, element: Ty) -> Parsed<Ty> {
        let mut lengths = SmallVec::<[Option<ConstId>; 2]>::new();
        while self.eat(Punct::LeftBracket) {
            let size = if self.peek().is(Punct::RightBracket) { None } else { Some(self.assignment()?) };
            lengths.push(size.map(|size| self.array_length(size)));
            self.expect(Punct::RightBracket)?;
        }
        Ok(lengths.into_iter().rfold(element, |element, length| self.program.types.array(element, length)))
    }

    fn array_length(&mut self, size: ExprId) -> ConstId {
        let specialized = self.constant(size).filter(|&id| self.program.module.is_specialized(id));
        if let Some(length) = specialized.filter(|_| self.ty(size).is_integer_scalar()) {
            return length;
        }
        let length = self.natural(size, "an array's size").unwrap_or(1);
        if length == 0 {
            self.error(self.expr(size).span, "an array's size must be greater than zero");
        }
        self.program.module.u32(length.max(1))
    }

    fn struct_definition(&mut self) -> Parsed<Ty> {
        self.advance();
        let name = self.optional_identifier();
        let fields = self.fields()?;
        for field in &fields {
            self.check_layout(&field.qualifiers, Places::NOWHERE);
            if field.qualifiers.storage != Storage::None
                || field.qualifiers.flags().any(|flag| flag != Flag::Precise)
            {
                self.error(field.span, "a struct's member takes only a precision qualifier");
            }
            if self.program.types.has_unsized_array(field.ty) {
                self.error(field.span, "an array in a struct needs a size");
            }
        }
        let ty = self.program.add_struct(name.map(|(name, _)| name), fields, false);
        if let Some((name, span)) = name {
            self.declare(name, Entity::Type(ty), span);
        }
        Ok(ty)
    }

    /// The braces of a struct or block, and the members between them.
    pub(super) fn fields(&mut self) -> Parsed<Vec<Field>> {
        self.expect(Punct::LeftBrace)?;
        let mut fields: Vec<Field> = Vec::new();
        loop {
            let qualifiers = self.qualifiers()?;
            let base = self.type_specifier()?;
            loop {
                let (name, span) = self.identifier()?;
                let ty = self.array_sizes(base)?;
                let ty = self.value_type(ty, span);
                if fields.iter().any(|field| field.name == name) {
                    self.error(span, format!("there is already a member `{}`", self.name(name)));
                }
                fields.push(Field { name, ty, qualifiers: qualifiers.clone(), span });
                if !self.eat(Punct::Comma) {
                    break;
                }
            }
            self.expect(Punct::Semicolon)?;
            if self.eat(Punct::RightBrace) {
                return Ok(fields);
            }
        }
    }

    /// The type of a variable, member or parameter, which cannot be `void`.
    pub(super) fn value_type(&mut self, ty: Ty, span: glisten_base::Span) -> Ty {
        if self.program.types.without_arrays(ty) != Ty::Void {
            return ty;
        }
        self.error(span, "only a function's result can be `void`");
        Ty::Error
    }
}
