//! Implicit conversions.

use glisten_ir::Scalar;

use super::Checker;
use crate::builtins::{Conversion, conversion};
use crate::tree::*;

impl Checker<'_> {
    #[inline]
    pub(super) fn conversion(&self, from: Ty, to: Ty) -> Option<Conversion> {
        match (from, to) {
            _ if from == to => Some(Conversion::Exact),
            (Ty::Numeric(from), Ty::Numeric(to)) if from.with(to.scalar) == to => {
                conversion(&self.program.dialect, from.scalar, to.scalar)
            }
            _ => None,
        }
    }

    /// The one of two component types that the other converts to, or the least that both do.
    pub(super) fn common_scalar(&self, a: Scalar, b: Scalar) -> Option<Scalar> {
        let reaches = |from, to| conversion(&self.program.dialect, from, to).is_some();
        [a, b, Scalar::F32, Scalar::F64].into_iter().find(|&to| reaches(a, to) && reaches(b, to))
    }

    /// A numeric expression with components of another type, whether or not that is implicit.
    pub(super) fn cast(&mut self, id: ExprId, scalar: Scalar) -> ExprId {
        let Some(from) = self.ty(id).shape().filter(|shape| shape.scalar != scalar) else { return id };
        let constant =
            self.constant(id).and_then(|constant| self.convert_constant(constant, from, from.with(scalar)));
        self.folded(constant, ExprKind::Convert(id), Ty::Numeric(from.with(scalar)), self.expr(id).span)
    }

    /// The expression as a `to`, by an implicit conversion if it takes one.
    pub(super) fn coerce(&mut self, id: ExprId, to: Ty) -> ExprId {
        let Expr { ty: from, span, .. } = *self.expr(id);
        match to {
            _ if from == to || from == Ty::Error => id,
            Ty::Error => self.poison(span),
            Ty::Numeric(shape) if self.conversion(from, to).is_some() => self.cast(id, shape.scalar),
            _ => {
                self.fail(span, format!("expected `{}`, but this is `{}`", self.spell(to), self.spell(from)))
            }
        }
    }
}
