//! Unary, binary, conditional and assignment operators.

use glisten_base::Span;
use glisten_ir::{Class, Number, Op, Scalar, Shape};

use super::Checker;
use crate::builtins::arithmetic_gate;
use crate::dialect::Gate;
use crate::preprocess::Punct;
use crate::tree::*;

const INTEGER_OPERATORS: Gate = Gate::since(130, 300);

/// An operator's op for floats, signed integers, unsigned integers and booleans.
fn ops(operator: Punct) -> [Op; 4] {
    const NO: Op = Op::Nop;
    match operator {
        Punct::Plus => [Op::FAdd, Op::IAdd, Op::IAdd, NO],
        Punct::Minus => [Op::FSub, Op::ISub, Op::ISub, NO],
        Punct::Star => [Op::FMul, Op::IMul, Op::IMul, NO],
        Punct::Slash => [Op::FDiv, Op::SDiv, Op::UDiv, NO],
        Punct::Percent => [NO, Op::SMod, Op::UMod, NO],
        Punct::And => [NO, Op::BitwiseAnd, Op::BitwiseAnd, NO],
        Punct::Or => [NO, Op::BitwiseOr, Op::BitwiseOr, NO],
        Punct::Xor => [NO, Op::BitwiseXor, Op::BitwiseXor, NO],
        Punct::Shl => [NO, Op::ShiftLeftLogical, Op::ShiftLeftLogical, NO],
        Punct::Shr => [NO, Op::ShiftRightArithmetic, Op::ShiftRightLogical, NO],
        Punct::Less => [Op::FOrdLessThan, Op::SLessThan, Op::ULessThan, NO],
        Punct::LessEqual => [Op::FOrdLessThanEqual, Op::SLessThanEqual, Op::ULessThanEqual, NO],
        Punct::Greater => [Op::FOrdGreaterThan, Op::SGreaterThan, Op::UGreaterThan, NO],
        Punct::GreaterEqual => [Op::FOrdGreaterThanEqual, Op::SGreaterThanEqual, Op::UGreaterThanEqual, NO],
        Punct::AndAnd => [NO, NO, NO, Op::LogicalAnd],
        Punct::OrOr => [NO, NO, NO, Op::LogicalOr],
        Punct::XorXor => [NO, NO, NO, Op::LogicalNotEqual],
        _ => [NO; 4],
    }
}

fn pick(ops: [Op; 4], scalar: Scalar) -> Option<Op> {
    let column = [Class::Float, Class::Signed, Class::Unsigned, Class::Bool]
        .iter()
        .position(|&class| class == scalar.class())?;
    Some(ops[column]).filter(|&op| op != Op::Nop)
}

/// How a binary operator applies to two shapes.
struct Plan {
    op: Op,
    /// What the components of each operand are converted to.
    operands: [Scalar; 2],
    result: Shape,
}

impl Checker<'_> {
    fn plan(&self, operator: Punct, left: Shape, right: Shape) -> Option<Plan> {
        use Punct::*;
        if matches!(operator, Shl | Shr) {
            let fits = right.scalar.is_integer() && (right.is_scalar() || right.rows == left.rows);
            return fits.then_some(Plan {
                op: pick(ops(operator), left.scalar)?,
                operands: [left.scalar, right.scalar],
                result: left,
            });
        }
        let scalar = self.common_scalar(left.scalar, right.scalar)?;
        let (op, left, right) = (pick(ops(operator), scalar)?, left.with(scalar), right.with(scalar));
        let (op, result) = match operator {
            Less | LessEqual | Greater | GreaterEqual | AndAnd | OrOr | XorXor => {
                (left.is_scalar() && right.is_scalar()).then_some((op, Shape::vector(Scalar::Bool, 1)))?
            }
            _ if right.is_scalar() => (op, left),
            _ if left.is_scalar() => (op, right),
            Star if left.is_matrix() => {
                let op = if right.is_matrix() { Op::MatrixTimesMatrix } else { Op::MatrixTimesVector };
                (left.columns == right.rows).then_some((op, Shape { columns: right.columns, ..left }))?
            }
            Star if right.is_matrix() => (left.rows == right.rows)
                .then_some((Op::VectorTimesMatrix, Shape::vector(scalar, right.columns)))?,
            _ => (left == right).then_some((op, left))?,
        };
        Some(Plan { op, operands: [scalar; 2], result })
    }

    /// Plans an operator on two expressions, or reports why it does not apply.
    fn checked_plan(&mut self, operator: Punct, left: ExprId, right: ExprId, span: Span) -> Option<Plan> {
        let (a, b) = (self.ty(left), self.ty(right));
        let plan = a.shape().zip(b.shape()).and_then(|(a, b)| self.plan(operator, a, b));
        match &plan {
            Some(plan) => {
                plan.operands.iter().take(1).for_each(|&scalar| self.require_arithmetic(scalar, span));
                if ops(operator)[0] == Op::Nop && plan.result.scalar.is_integer() {
                    self.require(&INTEGER_OPERATORS, span, format_args!("`{}`", operator.text()));
                }
            }
            None => self.mismatch(operator.text(), a, b, span),
        }
        plan
    }

    fn mismatch(&mut self, operator: &str, a: Ty, b: Ty, span: Span) {
        if a != Ty::Error && b != Ty::Error {
            self.error(
                span,
                format!("`{operator}` does not apply to `{}` and `{}`", self.spell(a), self.spell(b)),
            );
        }
    }

    pub(super) fn require_arithmetic(&mut self, scalar: Scalar, span: Span) {
        if matches!(scalar.bits(), 8 | 16) {
            self.require(
                arithmetic_gate(scalar),
                span,
                format!("arithmetic on `{}`", self.spell(Ty::scalar(scalar))),
            );
        }
    }

    pub(super) fn binary(&mut self, operator: Punct, left: ExprId, right: ExprId, span: Span) -> ExprId {
        if matches!(operator, Punct::Equal | Punct::NotEqual) {
            return self.equality(operator, left, right, span);
        }
        let Some(Plan { op, operands, result }) = self.checked_plan(operator, left, right, span) else {
            return self.poison(span);
        };
        let (left, right, ty) =
            (self.cast(left, operands[0]), self.cast(right, operands[1]), Ty::Numeric(result));
        let kind = match operator {
            Punct::AndAnd | Punct::OrOr => {
                ExprKind::ShortCircuit { left, right, decisive: operator == Punct::OrOr }
            }
            _ => ExprKind::Binary(op, left, right),
        };
        let constant = self.fold(op, ty, &[left, right], &[]);
        self.folded(constant, kind, ty, span)
    }

    /// Two expressions converted to one type.
    fn unify(&mut self, operator: &str, left: ExprId, right: ExprId, span: Span) -> Option<(ExprId, ExprId)> {
        let (a, b) = (self.ty(left), self.ty(right));
        let same_shape = a.shape().zip(b.shape()).filter(|(a, b)| a.with(b.scalar) == *b);
        match same_shape.and_then(|(a, b)| self.common_scalar(a.scalar, b.scalar)) {
            Some(scalar) => Some((self.cast(left, scalar), self.cast(right, scalar))),
            None if a == b && a != Ty::Error && !self.program.types.has_unsized_array(a) => {
                Some((left, right))
            }
            None => {
                self.mismatch(operator, a, b, span);
                None
            }
        }
    }

    fn equality(&mut self, operator: Punct, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let Some((left, right)) = self.unify(operator.text(), left, right, span) else {
            return self.poison(span);
        };
        if self.ty(left) == Ty::Void {
            return self.fail(span, "`void` cannot be compared");
        }
        let negated = operator == Punct::NotEqual;
        let mut constant =
            self.constant(left).zip(self.constant(right)).and_then(|(a, b)| self.constants_equal(a, b));
        if negated {
            constant = constant
                .and_then(|equal| self.fold_constants(Op::LogicalNot, glisten_ir::Type::BOOL, &[equal], &[]));
        }
        self.folded(constant, ExprKind::Equal { left, right, negated }, Ty::BOOL, span)
    }

    pub(super) fn choose(&mut self, condition: ExprId, yes: ExprId, no: ExprId, span: Span) -> ExprId {
        let condition = self.coerce(condition, Ty::BOOL);
        let Some((yes, no)) = self.unify("?:", yes, no, span) else { return self.poison(span) };
        let constant = self.fold(Op::Select, self.ty(yes), &[condition, yes, no], &[]);
        self.folded(constant, ExprKind::Conditional { condition, yes, no }, self.ty(yes), span)
    }

    pub(super) fn unary(&mut self, operator: Punct, operand: ExprId, span: Span) -> ExprId {
        let ty = self.ty(operand);
        let op = ty.shape().and_then(|shape| match operator {
            Punct::Bang => (ty == Ty::BOOL).then_some(Op::LogicalNot),
            Punct::Tilde => shape.scalar.is_integer().then_some(Op::Not),
            _ => pick([Op::FNegate, Op::SNegate, Op::SNegate, Op::Nop], shape.scalar),
        });
        let (Some(mut op), Some(shape)) = (op, ty.shape()) else {
            return self.inapplicable(operator, operand, span);
        };
        self.require_arithmetic(shape.scalar, span);
        match operator {
            Punct::Plus => op = Op::CopyObject,
            Punct::Tilde => drop(self.require(&INTEGER_OPERATORS, span, "`~`")),
            _ => {}
        }
        let constant = self.fold(op, ty, &[operand], &[]);
        self.folded(constant, ExprKind::Unary(op, operand), ty, span)
    }

    fn inapplicable(&mut self, operator: Punct, operand: ExprId, span: Span) -> ExprId {
        match self.ty(operand) {
            Ty::Error => operand,
            ty => self.fail(span, format!("`{}` does not apply to `{}`", operator.text(), self.spell(ty))),
        }
    }

    /// `++` and `--`.
    pub(super) fn step(&mut self, operator: Punct, target: ExprId, postfix: bool, span: Span) -> ExprId {
        let ty = self.ty(target);
        let ops = ops(if operator == Punct::Increment { Punct::Plus } else { Punct::Minus });
        let Some((op, scalar)) = ty.shape().and_then(|shape| Some((pick(ops, shape.scalar)?, shape.scalar)))
        else {
            return self.inapplicable(operator, target, span);
        };
        self.require_arithmetic(scalar, span);
        self.require_writable(target);
        let value = self.literal(Number::int(scalar, 1), span);
        self.add(ExprKind::Assign { target, op: Some(op), value, postfix }, ty, span)
    }

    /// `=`, or the assignment operator made from `operator`.
    pub(super) fn assign(&mut self, operator: Punct, target: ExprId, value: ExprId, span: Span) -> ExprId {
        let ty = self.ty(target);
        self.require_writable(target);
        let (op, value) = if operator == Punct::Assign {
            if self.program.types.has_unsized_array(ty) {
                return self.fail(span, "an array without a size cannot be assigned");
            }
            (None, self.coerce(value, ty))
        } else {
            let Some(plan) = self.checked_plan(operator, target, value, span) else {
                return self.poison(span);
            };
            if Ty::Numeric(plan.result) != ty {
                self.mismatch(&format!("{}=", operator.text()), ty, self.ty(value), span);
            }
            (Some(plan.op), self.cast(value, plan.operands[1]))
        };
        self.add(ExprKind::Assign { target, op, value, postfix: false }, ty, span)
    }
}
