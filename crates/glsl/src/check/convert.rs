//! Implicit conversions.

use glisten_base::Code;
use glisten_ir::Scalar;

use super::Checker;
use crate::tree::numeric_types::{Conversion, EXPLICIT, arithmetic_gate, conversion};
use crate::tree::*;

impl Program {
    #[inline]
    pub(super) fn conversion(&self, from: Ty, to: Ty) -> Option<Conversion> {
        let types = &self.types;
        match (from, to) {
            _ if from == to => Some(Conversion::Exact),
            (Ty::Numeric(from), _)
                if self.is_storage_only(from.scalar) && !self.dialect.allows(&EXPLICIT) =>
            {
                None
            }
            (Ty::Numeric(from), Ty::Numeric(to)) if from.with(to.scalar) == to => {
                conversion(&self.dialect, from.scalar, to.scalar)
            }
            (Ty::Generic(from), Ty::Generic(to)) => {
                let from = &types.generics[from];
                let to = &types.generics[to];
                let converts = from.template == Template::LongVector && from.has_shape_of(to);
                converts.then(|| conversion(&self.dialect, from.component?, to.component?))?
            }
            _ => None,
        }
    }

    /// The one of two component types that the other converts to, or the least that both do.
    pub(super) fn common_scalar(&self, a: Scalar, b: Scalar) -> Option<Scalar> {
        if a == b {
            return Some(a);
        }
        let reaches = |from, to| conversion(&self.dialect, from, to).is_some();
        let wider: &[Scalar] = if a.is_float() || b.is_float() {
            &[Scalar::F32, Scalar::F64]
        } else {
            &[]
        };
        let is_legal = |&to: &Scalar| self.dialect.allows(arithmetic_gate(to));
        [a, b]
            .into_iter()
            .chain(wider.iter().copied().filter(is_legal))
            .find(|&to| reaches(a, to) && reaches(b, to))
    }

    /// Whether a storage extension names the type but none lets the shader compute with it.
    #[inline]
    pub(super) fn is_storage_only(&self, scalar: Scalar) -> bool {
        use Scalar::*;
        matches!(scalar, I8 | U8 | I16 | U16 | F16) && !self.dialect.allows(arithmetic_gate(scalar))
    }
}

impl Checker<'_> {
    /// An expression with components of another type, whether or not that is implicit.
    #[inline]
    pub(super) fn cast(&mut self, id: ExprId, scalar: Scalar) -> ExprId {
        if self
            .ty(id)
            .shape()
            .is_some_and(|shape| shape.scalar == scalar)
        {
            id
        } else {
            self.change_scalar(id, scalar)
        }
    }

    fn change_scalar(&mut self, id: ExprId, scalar: Scalar) -> ExprId {
        let Expr { ty, span, .. } = *self.expr(id);
        let Some(from) = self
            .program
            .types
            .component(ty)
            .filter(|&from| from != scalar)
        else {
            return id;
        };
        // A type that may only be stored converts only to and from the 32-bit type of its class.
        let narrow = [from, scalar]
            .into_iter()
            .find(|&narrow| self.program.is_storage_only(narrow));
        if let Some(wide) = narrow
            .and_then(|narrow| Scalar::of(narrow.class(), 32))
            .filter(|wide| ![from, scalar].contains(wide))
        {
            let id = self.cast(id, wide);
            return self.cast(id, scalar);
        }
        // A constant of a type that may only be stored would need the capability to compute with it.
        let constant = match (self.constant(id), ty.shape()) {
            (Some(constant), Some(from)) if !self.program.is_storage_only(scalar) => {
                self.convert_constant(constant, from, from.with(scalar))
            }
            _ => None,
        };
        let ty = self.program.types.with_component(ty, scalar);
        self.folded(constant, ExprKind::Convert(id), ty, span)
    }

    /// The value of the expression as a `to`, by an implicit conversion if it takes one.
    pub(super) fn coerce(&mut self, id: ExprId, to: Ty) -> ExprId {
        self.require_readable(id);
        self.convert_implicitly(id, to)
    }

    /// The same for an argument, a condition or a result.
    pub(super) fn hand_over(&mut self, id: ExprId, to: Ty) -> ExprId {
        self.expect_readable(id);
        self.convert_implicitly(id, to)
    }

    fn convert_implicitly(&mut self, id: ExprId, to: Ty) -> ExprId {
        let Expr { ty: from, span, .. } = *self.expr(id);
        match self.program.types.component(to) {
            _ if from == to || from == Ty::Error => id,
            _ if to == Ty::Error => self.poison(span),
            Some(scalar) if self.program.conversion(from, to).is_some() => self.cast(id, scalar),
            _ => self.fail(
                Code::TypeMismatch,
                span,
                format!(
                    "expected `{}`, but this is `{}`",
                    self.spell(to),
                    self.spell(from)
                ),
            ),
        }
    }
}
