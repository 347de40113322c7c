//! Struct definitions, and the members of structs and blocks.

use glisten_base::{Code, Span, Symbol};

use super::scope::Entity;
use super::{Checker, Parsed};
use crate::dialect::{Gate, NEVER};
use crate::gates::*;
use crate::preprocess::Punct;
use crate::tree::*;

impl Checker<'_> {
    /// From the word `struct` to the closing brace.
    pub(super) fn struct_type(&mut self) -> Parsed<Ty> {
        let span = self.advance().span;
        if self.in_members {
            self.require(
                &Gate::since(110, NEVER).until(120, NEVER).strictly(),
                span,
                "a struct defined inside another",
            );
        }
        self.forbid(
            Code::Declaration,
            self.in_parameters && self.is_es(),
            span,
            "a struct cannot be defined in a parameter list",
        );
        let name = self.optional_identifier();
        let fields = self.members()?;
        for Field {
            name,
            qualifiers,
            ty,
            span,
            ..
        } in &fields
        {
            let is_bindless = self.allows(&BINDLESS) && self.program.types.has_opaque(*ty);
            self.check_layout(
                qualifiers,
                if is_bindless {
                    Places::IMAGE
                } else {
                    Places::NOWHERE
                },
            );
            self.check_flags(qualifiers, *span, "a struct's member", |flag| {
                flag == Flag::Precise || (is_bindless && flag.is_memory())
            });
            self.forbid(
                Code::Qualifier,
                qualifiers.storage != Storage::None,
                *span,
                "a struct's member takes no storage qualifier",
            );
            self.forbid(
                Code::ArraySize,
                self.program.types.has_unsized_array(*ty),
                *span,
                "an array in a struct needs a size",
            );
            self.check_name(Some(*name), *span);
        }
        let ty = self
            .program
            .add_struct(name.map(|(name, _)| name), fields, false);
        let plain = self.program.plain(ty);
        let ty = self
            .program
            .module
            .types
            .passed_limit(plain)
            .map_or(ty, |limit| {
                self.error(Code::Declaration, span, limit);
                Ty::Error
            });
        if let Some((name, span)) = name {
            self.declare(name, Entity::Type(ty), span);
        }
        Ok(ty)
    }

    /// The braces of a struct or block, and the members between them.
    pub(super) fn members(&mut self) -> Parsed<Vec<Field>> {
        self.expect(Punct::LeftBrace)?;
        let outer = std::mem::replace(&mut self.in_members, true);
        let mut fields = Vec::with_capacity(4);
        let mut result = self.member_declaration(&mut fields);
        while result.is_ok() && !self.eat(Punct::RightBrace) {
            result = self.member_declaration(&mut fields);
        }
        self.in_members = outer;
        result.map(|()| fields)
    }

    fn member_declaration(&mut self, fields: &mut Vec<Field>) -> Parsed<()> {
        let start = self.peek().span;
        let mut qualifiers = self.qualifiers()?;
        let base = match self.inline_block(&mut qualifiers)? {
            Some(ty) => ty,
            None => self.declared_type()?,
        };
        self.resolve_precision(&mut qualifiers, base, start);
        loop {
            let (name, span) = self.identifier()?;
            let ty = self.array_sizes(base)?;
            let ty = self.value_type(ty, span);
            if fields.iter().any(|field| field.name == name) {
                self.error(
                    Code::Redeclared,
                    span,
                    format!("there is already a member `{}`", self.name(name)),
                );
            }
            if !self.eat(Punct::Comma) {
                fields.push(Field::new(name, ty, qualifiers, span));
                return self.expect(Punct::Semicolon);
            }
            fields.push(Field::new(name, ty, qualifiers.clone(), span));
        }
    }

    /// Reports a name that the language keeps for itself.
    pub(super) fn check_name(&mut self, name: Option<Symbol>, span: Span) {
        let text = name.map_or("", |name| self.program.name(name));
        if text.starts_with("gl_") && !self.allows(&INTRINSICS) {
            self.error(
                Code::ReservedName,
                span,
                format!("`{text}`: names that start with `gl_` are reserved"),
            );
        } else if self.is_es() && self.program.dialect.version.number == 100 && text.contains("__")
        {
            self.pedantic(
                Code::ReservedName,
                span,
                format!("`{text}`: names that contain `__` are reserved"),
            );
        }
    }
}
