//! Constant expressions: folded now, or left for specialization.

use glisten_base::{Code, Span};
use glisten_ir::{
    self as ir, Class, ConstId, ConstKind, Number, Op, Operand, Operands, Shape, fold_constant,
};

use super::Checker;
use crate::tree::*;

/// Whether `OpSpecConstantOp` can hold an op in a shader.
fn can_specialize(op: Op) -> bool {
    let arithmetic = [
        Op::SNegate,
        Op::IAdd,
        Op::ISub,
        Op::IMul,
        Op::UDiv,
        Op::SDiv,
        Op::UMod,
        Op::SRem,
        Op::SMod,
    ];
    let others = [
        Op::SConvert,
        Op::UConvert,
        Op::FConvert,
        Op::VectorShuffle,
        Op::CompositeExtract,
    ];
    arithmetic.contains(&op)
        || others.contains(&op)
        || (Op::LogicalEqual..=Op::SLessThanEqual).contains(&op)
        || (Op::ShiftRightLogical..=Op::Not).contains(&op)
}

impl Checker<'_> {
    pub(super) fn constant(&self, id: ExprId) -> Option<ConstId> {
        if let ExprKind::Const(constant) = self.expr(id).kind {
            Some(constant)
        } else {
            None
        }
    }

    /// The value of a scalar expression that specialization cannot change.
    pub(super) fn known(&self, id: ExprId) -> Option<Number> {
        self.program.module.as_number(self.constant(id)?)
    }

    /// The value of an expression that has to be a constant integer of 32 bits and not negative.
    pub(super) fn natural(&mut self, id: ExprId, what: &str) -> Option<u32> {
        let known = self.known(id).filter(|number| number.scalar.is_integer());
        let value = known.and_then(|number| u32::try_from(number.as_i128()).ok());
        if value.is_none() && self.ty(id) != Ty::Error {
            let problem = if known.is_some() {
                "must not be negative"
            } else {
                "must be a constant integer expression"
            };
            self.error(
                Code::NotConstant,
                self.expr(id).span,
                format!("{what} {problem}"),
            );
        }
        value
    }

    /// A constant node if `constant` is one, else the node that computes the value at run time.
    pub(super) fn folded(
        &mut self,
        constant: Option<ConstId>,
        kind: ExprKind,
        ty: Ty,
        span: Span,
    ) -> ExprId {
        let Some(constant) = constant else {
            return self.add(kind, ty, span);
        };
        if !self.program.module.is_specialized(constant)
            && let Some(id) = self.fold_unrounded(kind, ty, span)
        {
            return id;
        }
        self.add(ExprKind::Const(constant), ty, span)
    }

    /// The constant that an op makes of expressions, if they are all constant.
    #[inline]
    pub(super) fn fold(
        &mut self,
        op: Op,
        ty: Ty,
        args: &[ExprId],
        literals: &[u32],
    ) -> Option<ConstId> {
        let mut consts = ir::SmallVec::<[ConstId; 4]>::new();
        for &arg in args {
            consts.push(self.constant(arg)?);
        }
        let ty = self.program.plain(ty);
        self.fold_constants(op, ty, &consts, literals)
    }

    pub(super) fn fold_constants(
        &mut self,
        op: Op,
        ty: ir::Type,
        consts: &[ConstId],
        literals: &[u32],
    ) -> Option<ConstId> {
        let module = &mut self.program.module;
        let operands = |consts: &[ConstId]| {
            let mut operands = Operands::new();
            for &id in consts {
                operands.push(id.into());
            }
            for &word in literals {
                operands.push(Operand::Literal(word));
            }
            operands
        };
        if let Some(folded) = fold_constant(module, op, ty, &operands(consts)) {
            return Some(folded);
        }
        let is_plain = op == Op::CompositeExtract || ty.shape().is_some();
        if !can_specialize(op) || !is_plain || !consts.iter().any(|&id| module.is_specialized(id)) {
            return None;
        }
        let mut consts = consts.to_vec();
        if let Some(shape) = ty
            .shape()
            .filter(|shape| !shape.is_scalar() && ir::ops::row(op).componentwise)
        {
            for id in &mut consts {
                match module.consts[*id].ty.as_scalar() {
                    _ if shape.is_matrix() => return None,
                    Some(scalar) => {
                        *id = module
                            .composite(shape.with(scalar).ty(), &[*id; 4][..shape.rows.into()])
                    }
                    None => {}
                }
            }
        }
        Some(module.constant(ty, ConstKind::SpecOp(op, operands(&consts)[..].into())))
    }

    /// A numeric constant with components of another type.
    pub(super) fn convert_constant(
        &mut self,
        id: ConstId,
        from: Shape,
        to: Shape,
    ) -> Option<ConstId> {
        let module = &mut self.program.module;
        let mut filled =
            |shape: Shape, value| module.splat(shape, Number::int(shape.scalar, value));
        match (from.scalar.class(), to.scalar.class()) {
            _ if from == to => Some(id),
            (Class::Bool, _) => {
                let operands = [id, filled(to, 1), filled(to, 0)];
                self.fold_constants(Op::Select, to.ty(), &operands, &[])
            }
            (class, Class::Bool) => {
                let operands = [id, filled(from, 0)];
                self.fold_constants(
                    if class == Class::Float {
                        Op::FUnordNotEqual
                    } else {
                        Op::INotEqual
                    },
                    to.ty(),
                    &operands,
                    &[],
                )
            }
            _ => {
                let (op, via) = crate::numeric::conversion(from.scalar, to.scalar);
                let resized = if op == Op::Bitcast {
                    id
                } else {
                    self.fold_constants(op, to.with(via).ty(), &[id], &[])?
                };
                if op != Op::Bitcast && via == to.scalar {
                    return Some(resized);
                }
                if let Some(number) = self.program.module.as_number(resized) {
                    return Some(
                        self.program
                            .module
                            .number(Number::new(to.scalar, number.bits)),
                    );
                }
                // A specialization cannot bitcast, but adding zero may change the signedness.
                let zero = self.program.module.zero(to.ty());
                self.fold_constants(Op::IAdd, to.ty(), &[resized, zero], &[])
            }
        }
    }

    pub(super) fn swizzle_constant(
        &mut self,
        vector: ConstId,
        swizzle: Swizzle,
        ty: ir::Type,
    ) -> Option<ConstId> {
        let picked: ir::SmallVec<[u32; 4]> =
            swizzle.components().iter().map(|&at| at.into()).collect();
        match picked[..] {
            [_] => self.fold_constants(Op::CompositeExtract, ty, &[vector], &picked),
            _ => self.fold_constants(Op::VectorShuffle, ty, &[vector, vector], &picked),
        }
    }

    /// `left == right`, or `left != right` if `negated`.
    pub(super) fn compare_constants(
        &mut self,
        left: ConstId,
        right: ConstId,
        negated: bool,
    ) -> Option<ConstId> {
        let equal = self.constants_equal(left, right)?;
        if negated {
            return self.fold_constants(Op::LogicalNot, ir::Type::BOOL, &[equal], &[]);
        }
        Some(equal)
    }

    /// Compares two constants of one type, part by part.
    fn constants_equal(&mut self, left: ConstId, right: ConstId) -> Option<ConstId> {
        let ty = self.program.module.consts[left].ty;
        if let Some(scalar) = ty.as_scalar() {
            return self.fold_constants(
                crate::numeric::equality(scalar, false),
                ir::Type::BOOL,
                &[left, right],
                &[],
            );
        }
        let mut all = None;
        for index in 0..self.program.module.part_count(ty)? {
            let part = self.program.module.types.part(ty, index)?;
            let [left, right] = [left, right]
                .map(|whole| self.fold_constants(Op::CompositeExtract, part, &[whole], &[index]));
            let equal = self.constants_equal(left?, right?)?;
            all = Some(all.map_or(Some(equal), |all| {
                self.fold_constants(Op::LogicalAnd, ir::Type::BOOL, &[all, equal], &[])
            })?);
        }
        all
    }
}
