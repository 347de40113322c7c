//! Constant expressions of type `float` keep the digits of a `double` until their value is used.
//!
//! The specification leaves the precision of constant expressions open, and shaders rely on what glslang
//! does: `const double PI = 3.141592653589793;` keeps every digit, and `1.0 - 0.9999999` is rounded once.
//! So a node that holds a rounded value may have the unrounded one beside it, and an operation on such
//! nodes is folded a second time, on doubles.

use glisten_base::Span;
use glisten_ir::{ConstId, Op, Scalar, Shape, SmallVec};

use super::Checker;
use crate::tree::signature::Form;
use crate::tree::*;

/// The value as a `double` of each constant `float` node that rounding may have changed.
#[derive(Default)]
pub(super) struct Unrounded(Vec<(ExprId, ConstId)>);

impl Unrounded {
    /// Takes the newest node, which keeps the list sorted.
    pub fn insert(&mut self, id: ExprId, value: ConstId) {
        self.0.push((id, value));
    }

    pub fn get(&self, id: ExprId) -> Option<ConstId> {
        let index = self.0.binary_search_by_key(&id, |entry| entry.0).ok()?;
        Some(self.0[index].1)
    }
}

fn widened(shape: Shape) -> Shape {
    match shape.scalar {
        Scalar::F32 => shape.with(Scalar::F64),
        _ => shape,
    }
}

impl Checker<'_> {
    /// The node for an operation on constants, unless folding it on floats has given the same.
    pub(super) fn fold_unrounded(&mut self, kind: ExprKind, ty: Ty, span: Span) -> Option<ExprId> {
        let shape = ty.shape()?;
        let is_float = shape.scalar == Scalar::F32;
        let rounds = is_float && matches!(kind, ExprKind::Binary(..) | ExprKind::Builtin(..));
        if !rounds && self.unrounded.0.is_empty() {
            return None;
        }
        let operands = self.program.operands_of(kind);
        if !rounds && operands.iter().all(|&id| self.unrounded.get(id).is_none()) {
            return None;
        }
        let wide = self.fold_on_doubles(kind, widened(shape), &operands)?;
        let value = self.convert_constant(wide, widened(shape), shape)?;
        let id = self.add(ExprKind::Const(value), ty, span);
        if is_float {
            self.unrounded.insert(id, wide);
        }
        Some(id)
    }

    fn fold_on_doubles(
        &mut self,
        kind: ExprKind,
        result: Shape,
        operands: &[ExprId],
    ) -> Option<ConstId> {
        let mut values = SmallVec::<[ConstId; 4]>::new();
        let mut shapes = SmallVec::<[Shape; 4]>::new();
        for &id in operands {
            let shape = self.ty(id).shape()?;
            values.push(match self.unrounded.get(id) {
                Some(value) => value,
                None => self.convert_constant(self.constant(id)?, shape, widened(shape))?,
            });
            shapes.push(widened(shape));
        }
        let ty = result.ty();
        match kind {
            ExprKind::Unary(op, _) | ExprKind::Binary(op, ..) => {
                self.fold_constants(op, ty, &values, &[])
            }
            ExprKind::Conditional { .. } => self.fold_constants(Op::Select, ty, &values, &[]),
            ExprKind::Convert(_) => self.convert_constant(values[0], shapes[0], result),
            ExprKind::Construct(_) => self.compose_constants(result, &values, &shapes),
            ExprKind::Equal { negated, .. } => {
                self.compare_constants(values[0], values[1], negated)
            }
            ExprKind::Swizzle(_, swizzle) => self.swizzle_constant(values[0], swizzle, ty),
            ExprKind::Index(..) => {
                let index = self.program.module.as_u32(values[1])?;
                self.program.module.const_part(values[0], index)
            }
            // A function that takes floats of any width does not depend on their bits. Whether a
            // value is infinite depends on its type.
            ExprKind::Builtin(row, _) if matches!(row.form, Form::Plain) => {
                let op = row.op_on(Scalar::F32);
                let is_generic =
                    row.scalars.contains(Scalar::F32) && row.scalars.contains(Scalar::F16);
                if !is_generic || op == Op::IsInf {
                    return None;
                }
                self.fold_constants(op, ty, &values, &[])
            }
            _ => None,
        }
    }
}
