//! Arithmetic on buffer references (`GL_EXT_buffer_reference2`), as arithmetic on their addresses.

use glisten_base::{Code, Span};
use glisten_caps::GlslExtension;
use glisten_ir::layout::{Placed, round_up};
use glisten_ir::{Number, Op, Scalar};

use super::Checker;
use crate::dialect::Gate;
use crate::memory_layout::MemoryLayout;
use crate::preprocess::Punct;
use crate::tree::*;

impl Checker<'_> {
    pub(super) fn reference_arithmetic(
        &mut self,
        operator: Punct,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> ExprId {
        let a = self.ty(left);
        let b = self.ty(right);
        match (operator, a, b) {
            (Punct::Plus, _, Ty::Reference(_)) if a.is_integer_scalar() => {
                let offset = self.reference_offset(b, left, span);
                self.add(ExprKind::Binary(Op::IAdd, offset, right), b, span)
            }
            (Punct::Plus | Punct::Minus, Ty::Reference(_), _) if b.is_integer_scalar() => {
                let offset = self.reference_offset(a, right, span);
                self.add(
                    ExprKind::Binary(
                        if operator == Punct::Plus {
                            Op::IAdd
                        } else {
                            Op::ISub
                        },
                        left,
                        offset,
                    ),
                    a,
                    span,
                )
            }
            (Punct::Minus, Ty::Reference(_), _) if a == b => {
                let known = self.known_address(left).zip(self.known_address(right));
                let known = known.map(|(a, b)| {
                    self.program
                        .module
                        .number(Number::new(Scalar::I64, a.wrapping_sub(b)))
                });
                let bytes = self.folded(
                    known,
                    ExprKind::Binary(Op::ISub, left, right),
                    Ty::scalar(Scalar::I64),
                    span,
                );
                self.by_stride(Op::SDiv, bytes, a, span)
            }
            _ => {
                self.mismatch(operator.text(), a, b, span);
                self.poison(span)
            }
        }
    }

    /// The bytes that `count` blocks take.
    pub(super) fn reference_offset(&mut self, ty: Ty, count: ExprId, span: Span) -> ExprId {
        let count = self.cast(count, Scalar::U64);
        self.by_stride(Op::IMul, count, ty, span)
    }

    /// Applies `op` to a 64-bit integer and the distance between neighboring blocks.
    fn by_stride(&mut self, op: Op, value: ExprId, reference: Ty, span: Span) -> ExprId {
        self.require(
            &const { Gate::extension(&[GlslExtension::EXT_buffer_reference2]) },
            span,
            "arithmetic on a reference",
        );
        let Some(stride) = self.stride(reference) else {
            return self.fail(
                Code::TypeMismatch,
                span,
                format!(
                    "the size of what `{}` refers to is not known",
                    self.spell(reference)
                ),
            );
        };
        let stride = self.literal(
            Number::new(
                if op == Op::SDiv {
                    Scalar::I64
                } else {
                    Scalar::U64
                },
                stride,
            ),
            span,
        );
        let constant = self.fold(op, self.ty(value), &[value, stride], &[]);
        self.folded(
            constant,
            ExprKind::Binary(op, value, stride),
            self.ty(value),
            span,
        )
    }

    /// A block's size, rounded up to its alignment.
    fn stride(&mut self, ty: Ty) -> Option<u64> {
        let Ty::Reference(id) = ty else {
            return None;
        };
        let Program {
            types,
            dialect,
            module,
            ..
        } = &mut *self.program;
        let reference = &types.references[id];
        let block = reference
            .block
            .filter(|&block| !types.has_unsized_array(Ty::Struct(block)))?;
        // The block's declaration has reported any fault in its layout.
        let block = MemoryLayout::new(types, dialect, self.options.hlsl_offsets).block(
            module,
            block,
            &reference.qualifiers,
            &mut Vec::new(),
        );
        let block = module.types.add_struct(block);
        Some(round_up(
            Placed::new(block).layout(module).size,
            reference.align().into(),
        ))
    }

    /// The value of a reference or an address that is made from constants alone.
    pub(super) fn known_address(&self, id: ExprId) -> Option<u64> {
        self.address_within(id, 32)
    }

    fn address_within(&self, id: ExprId, depth: u32) -> Option<u64> {
        let of = |id| self.address_within(id, depth.checked_sub(1)?);
        match self.expr(id).kind {
            ExprKind::Const(_) => Some(self.known(id)?.bits),
            _ if !matches!(self.ty(id), Ty::Reference(_)) => None,
            ExprKind::Construct(args) => of(self.program.list(args)[0]),
            ExprKind::Binary(Op::IAdd, left, right) => Some(of(left)?.wrapping_add(of(right)?)),
            ExprKind::Binary(Op::ISub, left, right) => Some(of(left)?.wrapping_sub(of(right)?)),
            ExprKind::Conditional { condition, yes, no } => {
                of(if self.known(condition)?.bits != 0 {
                    yes
                } else {
                    no
                })
            }
            _ => None,
        }
    }
}
