//! Unary, binary, conditional and assignment operators.

use glisten_base::{Code, Span};

use glisten_ir::{Class, Number, Op, Scalar, Shape};

use super::Checker;
use crate::dialect::Gate;
use crate::preprocess::Punct;
use crate::tree::numeric_types::arithmetic_gate;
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
        Punct::LessEqual => [
            Op::FOrdLessThanEqual,
            Op::SLessThanEqual,
            Op::ULessThanEqual,
            NO,
        ],
        Punct::Greater => [Op::FOrdGreaterThan, Op::SGreaterThan, Op::UGreaterThan, NO],
        Punct::GreaterEqual => [
            Op::FOrdGreaterThanEqual,
            Op::SGreaterThanEqual,
            Op::UGreaterThanEqual,
            NO,
        ],
        Punct::AndAnd => [NO, NO, NO, Op::LogicalAnd],
        Punct::OrOr => [NO, NO, NO, Op::LogicalOr],
        Punct::XorXor => [NO, NO, NO, Op::LogicalNotEqual],
        _ => [NO; 4],
    }
}

fn pick(ops: [Op; 4], scalar: Scalar) -> Option<Op> {
    let column = match scalar.class() {
        Class::Float => 0,
        Class::Signed => 1,
        Class::Unsigned => 2,
        Class::Bool => 3,
    };
    Some(ops[column]).filter(|&op| op != Op::Nop)
}

/// `a + b` or `a += b`.
#[derive(Clone, Copy, PartialEq)]
enum OperatorForm {
    Binary,
    Assignment,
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
        let scalar = self.program.common_scalar(left.scalar, right.scalar)?;
        let op = pick(ops(operator), scalar)?;
        let left = left.with(scalar);
        let right = right.with(scalar);
        let (op, result) = match operator {
            Less | LessEqual | Greater | GreaterEqual | AndAnd | OrOr | XorXor => {
                (left.is_scalar() && right.is_scalar())
                    .then_some((op, Shape::vector(Scalar::Bool, 1)))?
            }
            _ if right.is_scalar() => (op, left),
            _ if left.is_scalar() => (op, right),
            Star if left.is_matrix() => {
                let op = if right.is_matrix() {
                    Op::MatrixTimesMatrix
                } else {
                    Op::MatrixTimesVector
                };
                (left.columns == right.rows).then_some((
                    op,
                    Shape {
                        columns: right.columns,
                        ..left
                    },
                ))?
            }
            Star if right.is_matrix() => (left.rows == right.rows)
                .then_some((Op::VectorTimesMatrix, Shape::vector(scalar, right.columns)))?,
            _ => (left == right).then_some((op, left))?,
        };
        Some(Plan {
            op,
            operands: [scalar; 2],
            result,
        })
    }

    /// Plans an operator on two expressions, or reports why it does not apply.
    fn checked_plan(
        &mut self,
        operator: Punct,
        left: ExprId,
        right: ExprId,
        form: OperatorForm,
        span: Span,
    ) -> Option<Plan> {
        let a = self.ty(left);
        let b = self.ty(right);
        self.require_readable(right);
        // Most operators have 32-bit operands, to which only the rule for integers applies.
        if let (Ty::Numeric(a), Ty::Numeric(b)) = (a, b)
            && a.scalar.bits() == 32
            && b.scalar.bits() == 32
            && self.allows(&INTEGER_OPERATORS)
            && let Some(plan) = self.plan(operator, a, b)
        {
            return Some(plan);
        }
        let shapes = self
            .program
            .types
            .acting_shape(a)
            .zip(self.program.types.acting_shape(b));
        let plan = shapes
            .and_then(|(a, b)| self.plan(operator, a, b))
            .filter(|plan| self.generics_allow(operator, [a, b], plan));
        match &plan {
            Some(plan) => {
                let scalars = [a, b]
                    .into_iter()
                    .filter_map(|ty| self.program.types.component(ty));
                let restricted = scalars
                    .chain([plan.operands[0]])
                    .find(|&scalar| self.program.is_storage_only(scalar) || scalar.bits() < 8);
                let scalar = restricted.unwrap_or(plan.operands[0]);
                if form == OperatorForm::Assignment && self.program.is_storage_only(scalar) {
                    self.tolerate_arithmetic(scalar, span);
                } else {
                    self.require_arithmetic(scalar, span);
                }
                if ops(operator)[0] == Op::Nop && plan.result.scalar.is_integer() {
                    self.require(
                        &INTEGER_OPERATORS,
                        span,
                        format_args!("`{}`", operator.text()),
                    );
                }
            }
            None => self.mismatch(operator.text(), a, b, span),
        }
        plan
    }

    /// The limits on operators for long vectors and cooperative types, beyond those for a `vec4`.
    fn generics_allow(&self, operator: Punct, types: [Ty; 2], plan: &Plan) -> bool {
        let is_scalar = |ty: Ty| ty.shape().is_some_and(Shape::is_scalar);
        let keeps = |generic: &Generic| {
            generic.template == Template::LongVector || generic.component == Some(plan.operands[0])
        };
        match types.map(|ty| self.program.types.as_generic(ty)) {
            [None, None] => true,
            [Some(a), Some(b)] if a.is_matrix() => a == b && ops(operator)[0] != Op::Nop,
            [Some(a), Some(b)] => {
                a.has_shape_of(b) && keeps(a) && (keeps(b) || plan.operands[0] != plan.operands[1])
            }
            [Some(one), None] | [None, Some(one)] => {
                types.into_iter().any(is_scalar)
                    && keeps(one)
                    && (one.is_vector() || operator == Punct::Star)
            }
        }
    }

    /// The type of a planned operator's result.
    fn result_type(&mut self, plan: &Plan, operands: [ExprId; 2]) -> Ty {
        let generic = operands
            .into_iter()
            .map(|id| self.ty(id))
            .find(|ty| matches!(ty, Ty::Generic(_)));
        generic.map_or(Ty::Numeric(plan.result), |ty| {
            self.program.types.with_component(ty, plan.result.scalar)
        })
    }

    /// Reports a type that holds scalars which may only be stored.
    pub(super) fn require_computable(&mut self, ty: Ty, span: Span) -> bool {
        if ty.shape().is_some_and(|shape| shape.scalar.bits() == 32) {
            return true;
        }
        let found = std::cell::Cell::new(None);
        let is_narrow = |ty: Ty| {
            found.set(
                ty.shape()
                    .map(|shape| shape.scalar)
                    .filter(|&scalar| self.program.is_storage_only(scalar)),
            );
            found.get().is_some()
        };
        self.program.types.contains(ty, &is_narrow);
        found
            .get()
            .map(|scalar| self.require_arithmetic(scalar, span))
            .is_none()
    }

    /// The rules for using a value whole, by `=`, `==` or `?:`.
    fn check_whole(&mut self, operator: &str, ty: Ty, span: Span) {
        if ty.shape().is_some() {
            return;
        }
        let types = &self.program.types;
        let has_arrays = types.contains(ty, &|ty| matches!(ty, Ty::Array(_)));
        if (types.has_opaque(ty) && !self.is_bindless())
            || matches!(ty, Ty::String | Ty::Function)
            || types.as_struct(ty).is_some_and(|s| s.is_block)
        {
            self.error(
                Code::TypeMismatch,
                span,
                format!("`{operator}` does not apply to `{}`", self.spell(ty)),
            );
        } else if has_arrays {
            self.require(
                &Gate::since(120, 300),
                span,
                format_args!("`{operator}` on arrays"),
            );
        }
        self.require_computable(ty, span);
    }

    /// `left, right`
    pub(super) fn sequence(&mut self, left: ExprId, right: ExprId) -> ExprId {
        for Expr { ty, span, .. } in [*self.expr(left), *self.expr(right)] {
            if self.program.types.is_opaque(ty) && self.program.dialect.is_vulkan() {
                self.error(
                    Code::TypeMismatch,
                    span,
                    format!("`,` does not apply to `{}`", self.spell(ty)),
                );
            }
        }
        // Only the first versions count it among the constant expressions.
        let is_constant =
            self.program.dialect.version.number < 120 && self.constant(left).is_some();
        let constant = if is_constant {
            self.constant(right)
        } else {
            None
        };
        self.folded(
            constant,
            ExprKind::Sequence(left, right),
            self.ty(right),
            self.expr(right).span,
        )
    }

    pub(super) fn mismatch(&mut self, operator: &str, a: Ty, b: Ty, span: Span) {
        if a != Ty::Error && b != Ty::Error {
            self.error(
                Code::TypeMismatch,
                span,
                format!(
                    "`{operator}` does not apply to `{}` and `{}`",
                    self.spell(a),
                    self.spell(b)
                ),
            );
        }
    }

    pub(super) fn require_arithmetic(&mut self, scalar: Scalar, span: Span) {
        if scalar.encoding().is_some() {
            self.error(
                Code::Unavailable,
                span,
                format!(
                    "there is no arithmetic on `{}`",
                    self.spell(Ty::scalar(scalar))
                ),
            );
        } else if self.program.is_storage_only(scalar) {
            self.require(
                arithmetic_gate(scalar),
                span,
                format!("arithmetic on `{}`", self.spell(Ty::scalar(scalar))),
            );
        }
    }

    /// For the operators that glslang lets through on a type that may only be stored. The module then
    /// needs the capability to compute with the type.
    fn tolerate_arithmetic(&mut self, scalar: Scalar, span: Span) {
        let obstacle = self
            .program
            .dialect
            .obstacle(arithmetic_gate(scalar))
            .to_string();
        self.pedantic(
            Code::Unavailable,
            span,
            format!(
                "arithmetic on `{}` {obstacle}",
                self.spell(Ty::scalar(scalar))
            ),
        );
    }

    pub(super) fn binary(
        &mut self,
        operator: Punct,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> ExprId {
        if matches!(operator, Punct::Equal | Punct::NotEqual) {
            return self.equality(operator, left, right, span);
        }
        if [left, right]
            .iter()
            .any(|&id| matches!(self.ty(id), Ty::Reference(_)))
        {
            return self.reference_arithmetic(operator, left, right, span);
        }
        // Not so for `|=` and the like: shipped shaders apply them to `writeonly` memory, and glslc accepts that.
        self.require_readable(left);
        let Some(plan) = self.checked_plan(operator, left, right, OperatorForm::Binary, span)
        else {
            return self.poison(span);
        };
        let op = plan.op;
        let ty = self.result_type(&plan, [left, right]);
        let left = self.cast(left, plan.operands[0]);
        let right = self.cast(right, plan.operands[1]);
        let kind = match operator {
            Punct::AndAnd | Punct::OrOr => ExprKind::ShortCircuit {
                left,
                right,
                decisive: operator == Punct::OrOr,
            },
            _ => ExprKind::Binary(op, left, right),
        };
        let constant = self.fold(op, ty, &[left, right], &[]);
        self.folded(constant, kind, ty, span)
    }

    /// Two expressions converted to one type.
    fn unify(
        &mut self,
        operator: &str,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> Option<(ExprId, ExprId)> {
        let a = self.ty(left);
        let b = self.ty(right);
        self.require_readable(left);
        self.require_readable(right);
        self.check_whole(operator, a, span);
        let scalars = self
            .program
            .types
            .component(a)
            .zip(self.program.types.component(b));
        let common = scalars.and_then(|(a, b)| self.program.common_scalar(a, b));
        let to = common.map(|scalar| self.program.types.with_component(a, scalar));
        let converts = |from| to.is_some_and(|to| self.program.conversion(from, to).is_some());
        match common {
            Some(scalar) if converts(a) && converts(b) => {
                Some((self.cast(left, scalar), self.cast(right, scalar)))
            }
            _ if a == b && a != Ty::Error && !self.program.types.has_unsized_array(a) => {
                Some((left, right))
            }
            _ => {
                self.mismatch(operator, a, b, span);
                None
            }
        }
    }

    fn equality(&mut self, operator: Punct, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let Some((left, right)) = self.unify(operator.text(), left, right, span) else {
            return self.poison(span);
        };
        let ty = self.ty(left);
        let types = &self.program.types;
        let is_incomparable = |ty| {
            matches!(ty, Ty::Void | Ty::Reference(_))
                || types
                    .as_generic(ty)
                    .is_some_and(|generic| !generic.is_vector())
        };
        if types.contains(ty, &is_incomparable) {
            return self.fail(
                Code::TypeMismatch,
                span,
                format!("`{}` cannot be compared", self.spell(ty)),
            );
        }
        if let Some(scalar) = types.component(ty) {
            self.require_arithmetic(scalar, span);
        }
        let negated = operator == Punct::NotEqual;
        let operands = self.constant(left).zip(self.constant(right));
        let constant = operands.and_then(|(a, b)| self.compare_constants(a, b, negated));
        self.folded(
            constant,
            ExprKind::Equal {
                left,
                right,
                negated,
            },
            Ty::BOOL,
            span,
        )
    }

    pub(super) fn choose(
        &mut self,
        condition: ExprId,
        yes: ExprId,
        no: ExprId,
        span: Span,
    ) -> ExprId {
        let condition = self.coerce(condition, Ty::BOOL);
        let Some((yes, no)) = self.unify("?:", yes, no, span) else {
            return self.poison(span);
        };
        if let Some(shape) = self.ty(yes).shape()
            && self.program.is_storage_only(shape.scalar)
        {
            self.tolerate_arithmetic(shape.scalar, span);
        }
        let constant = self.fold(Op::Select, self.ty(yes), &[condition, yes, no], &[]);
        self.folded(
            constant,
            ExprKind::Conditional { condition, yes, no },
            self.ty(yes),
            span,
        )
    }

    pub(super) fn unary(&mut self, operator: Punct, operand: ExprId, span: Span) -> ExprId {
        let ty = self.ty(operand);
        self.require_readable(operand);
        let shape = self.program.types.acting_shape(ty);
        let op = shape.and_then(|shape| match operator {
            Punct::Bang => (ty == Ty::BOOL).then_some(Op::LogicalNot),
            Punct::Tilde => shape.scalar.is_integer().then_some(Op::Not),
            _ => pick(
                [Op::FNegate, Op::SNegate, Op::SNegate, Op::Nop],
                shape.scalar,
            ),
        });
        let (Some(mut op), Some(shape)) = (op, shape) else {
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
            ty => self.fail(
                Code::TypeMismatch,
                span,
                format!(
                    "`{}` does not apply to `{}`",
                    operator.text(),
                    self.spell(ty)
                ),
            ),
        }
    }

    /// `++` and `--`.
    pub(super) fn step(
        &mut self,
        operator: Punct,
        target: ExprId,
        postfix: bool,
        span: Span,
    ) -> ExprId {
        let ty = self.ty(target);
        let ops = ops(if operator == Punct::Increment {
            Punct::Plus
        } else {
            Punct::Minus
        });
        self.require_readable(target);
        let is_matrix = self
            .program
            .types
            .as_generic(ty)
            .is_some_and(Generic::is_matrix);
        if is_matrix {
            return self.inapplicable(operator, target, span);
        }
        let Some((op, scalar)) = self
            .program
            .types
            .component(ty)
            .and_then(|scalar| Some((pick(ops, scalar)?, scalar)))
        else {
            return self.inapplicable(operator, target, span);
        };
        self.require_arithmetic(scalar, span);
        self.require_writable(target);
        let value = self.literal(Number::int(scalar, 1), span);
        self.add(
            ExprKind::Assign {
                target,
                op: Some(op),
                value,
                postfix,
            },
            ty,
            span,
        )
    }

    /// `=`, or the assignment operator made from `operator`.
    pub(super) fn assign(
        &mut self,
        operator: Punct,
        target: ExprId,
        value: ExprId,
        span: Span,
    ) -> ExprId {
        let ty = self.ty(target);
        self.require_writable(target);
        let (op, value) = if operator == Punct::Assign {
            if self.program.types.has_unsized_array(ty) {
                return self.fail(
                    Code::NotAssignable,
                    span,
                    "an array without a size cannot be assigned",
                );
            }
            self.check_whole("=", ty, span);
            (None, self.coerce(value, ty))
        } else if matches!(
            (ty, operator),
            (Ty::Reference(_), Punct::Plus | Punct::Minus)
        ) && self.ty(value).is_integer_scalar()
        {
            (
                Some(ops(operator)[1]),
                self.reference_offset(ty, value, span),
            )
        } else {
            let Some(plan) =
                self.checked_plan(operator, target, value, OperatorForm::Assignment, span)
            else {
                return self.poison(span);
            };
            if self.result_type(&plan, [target, value]) != ty {
                self.mismatch(&format!("{}=", operator.text()), ty, self.ty(value), span);
            }
            (Some(plan.op), self.cast(value, plan.operands[1]))
        };
        self.add(
            ExprKind::Assign {
                target,
                op,
                value,
                postfix: false,
            },
            ty,
            span,
        )
    }
}
