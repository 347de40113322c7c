//! What the syntax of a type stands for, with its modifiers and dimensions.

use glisten_base::{Code, Span};

use super::Checker;
use crate::scope::Entity;
use crate::syntax::{ExprId, Major, Modifier, Name, Path, TypeKind, TypeSyntax};
use crate::types::*;
use crate::{Checked, Reported};

impl<'a> Checker<'a> {
    /// The type of anything but a global, with the dimensions that follow its name.
    pub(super) fn value_type(
        &mut self,
        syntax: &'a TypeSyntax,
        dimensions: &[Option<ExprId>],
    ) -> Checked<Ty> {
        let (base, _) = self.base_type(syntax)?;
        let inner = self.with_dimensions(base, &syntax.dimensions, syntax.span)?;
        let whole = self.with_dimensions(inner, dimensions, syntax.span)?;
        Ok(self.types.without_buffers(whole))
    }

    /// A type without its dimensions, and the order of its matrices if it or an alias states one. A struct or an enum
    /// that is defined in place is declared.
    pub(super) fn base_type(&mut self, syntax: &'a TypeSyntax) -> Checked<(Ty, Option<Major>)> {
        let (ty, major) = match &syntax.kind {
            TypeKind::Struct(definition) => (self.declare_struct(definition)?, None),
            TypeKind::Enum(definition) => (self.declare_enum(definition)?, None),
            TypeKind::Named(path) => self.named_type(path)?,
            &TypeKind::Expr(id) => (self.declared_type(id)?, self.stated_major(id)),
            TypeKind::Inferred => unreachable!("the initializer has told the type"),
            &TypeKind::Of(value) => {
                let term = self.without_code(|this| this.expression(value))?;
                (self.concrete_type(&term), None)
            }
        };
        Ok((
            self.with_sign(ty, syntax)?,
            syntax.modifiers.major().or(major),
        ))
    }

    /// Applies `unsigned`, if the syntax has it.
    pub(super) fn with_sign(&mut self, ty: Ty, syntax: &TypeSyntax) -> Checked<Ty> {
        match ty {
            _ if !syntax.modifiers.has(Modifier::Unsigned) => Ok(ty),
            Ty::Numeric(numeric) if numeric.base.is_integer() => {
                Ok(numeric.with(numeric.base.unsigned()).ty())
            }
            _ => self.fail(
                Code::Qualifier,
                syntax.span,
                format!("`{}` cannot be unsigned", self.spell(ty)),
            ),
        }
    }

    fn named_type(&mut self, path: &'a Path) -> Checked<(Ty, Option<Major>)> {
        let mut entity = self.resolve(path)?;
        if let (
            Entity::Variable(_) | Entity::Field(..) | Entity::Functions(_),
            Some(Name { symbol, .. }),
        ) = (&entity, path.as_name())
            && let Some(hidden) = self
                .find_type_or_namespace(symbol)
                .or_else(|| self.predeclared(symbol))
        {
            self.note_hidden_type(path.last.name, &hidden);
            entity = self.apply_arguments(hidden, &path.last)?;
        }
        match entity {
            Entity::Type(ty, major) => Ok((ty, major)),
            Entity::Faulty => Err(Reported),
            _ => self.fail(
                Code::TypeMismatch,
                path.span,
                format!("`{}` is not a type", self.text(path.last.name.symbol)),
            ),
        }
    }

    pub(super) fn with_dimensions(
        &mut self,
        mut ty: Ty,
        dimensions: &[Option<ExprId>],
        span: Span,
    ) -> Checked<Ty> {
        for &dimension in dimensions.iter().rev() {
            if ty == Ty::Void || self.types.is_open_array(ty) {
                return self.fail(
                    Code::ArraySize,
                    span,
                    format!("there are no arrays of `{}`", self.spell(ty)),
                );
            }
            let length = dimension.map(|id| self.array_length(id)).transpose()?;
            ty = self.types.array(ty, length);
        }
        Ok(ty)
    }

    fn array_length(&mut self, id: ExprId) -> Checked<u32> {
        match self.evaluate_integer(id)? {
            length @ 1..=0x7fff_ffff => Ok(length as u32),
            0 if self.is_slang() => Ok(0),
            length => self.fail(
                Code::ArraySize,
                self.tree.exprs[id].span,
                format!("an array cannot have the length {length}"),
            ),
        }
    }

    pub(super) fn major_or_default(&self, stated: Option<Major>, syntax: &TypeSyntax) -> Major {
        stated
            .or(syntax.default_major)
            .unwrap_or(self.default_major())
    }

    /// slangc makes a matrix that is not of floats an array of its rows, whatever order is asked for.
    pub fn major_in_slang(&self, ty: Ty, major: Major) -> Major {
        let is_of_floats = self
            .types
            .numeric(self.types.without_arrays(ty))
            .is_none_or(|own| own.base.is_float());
        if self.is_slang() && !is_of_floats {
            Major::Row
        } else {
            major
        }
    }

    pub fn major_under(&self, modifiers: crate::syntax::Modifiers) -> Major {
        modifiers.major().unwrap_or(self.default_major())
    }

    pub fn default_major(&self) -> Major {
        if self.options.is_row_major {
            Major::Row
        } else {
            Major::Column
        }
    }
}
