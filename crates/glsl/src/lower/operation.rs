//! Applies ops to values in the forms that SPIR-V has: no mixed shapes, and matrices by column.

use glisten_ir::{Class, Number, Op, Scalar, Shape, SmallVec, Type, Value, fold_constant, ops};

use super::Lowering;
use crate::tree::Ty;

/// The op that converts between two numeric scalars, and its result, which a bitcast may have to follow.
pub(crate) fn conversion(from: Scalar, to: Scalar) -> (Op, Scalar) {
    match (from.class(), to.class()) {
        (Class::Float, Class::Float) => (Op::FConvert, to),
        (Class::Float, Class::Signed) => (Op::ConvertFToS, to),
        (Class::Float, _) => (Op::ConvertFToU, to),
        (Class::Signed, Class::Float) => (Op::ConvertSToF, to),
        (_, Class::Float) => (Op::ConvertUToF, to),
        _ if from.bits() == to.bits() => (Op::Bitcast, to),
        (Class::Signed, _) => (Op::SConvert, to),
        _ if to.is_signed() && to.bits() < from.bits() => (Op::SConvert, to),
        _ => (Op::UConvert, to.unsigned()),
    }
}

/// The op for `==`, or for `!=`.
pub(crate) fn equality(scalar: Scalar, negated: bool) -> Op {
    let ops = match scalar.class() {
        Class::Bool => [Op::LogicalEqual, Op::LogicalNotEqual],
        Class::Float => [Op::FOrdEqual, Op::FUnordNotEqual],
        _ => [Op::IEqual, Op::INotEqual],
    };
    ops[usize::from(negated)]
}

impl Lowering<'_, '_> {
    /// An op on values. For a componentwise op, scalars may stand beside vectors and matrices.
    pub fn apply(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let Some(shape) = ty.shape().filter(|shape| !shape.is_scalar() && ops::row(op).componentwise) else {
            return self.b.op(op, ty, args);
        };
        let is_scalar = |this: &Self, value| this.b.type_of(value).as_scalar().is_some();
        if let (Op::FMul, &[a, b]) = (op, args)
            && (is_scalar(self, a) || is_scalar(self, b))
        {
            let op = if shape.is_matrix() { Op::MatrixTimesScalar } else { Op::VectorTimesScalar };
            return self.b.op(op, ty, &if is_scalar(self, a) { [b, a] } else { [a, b] });
        }
        let widen = |&arg: &Value| if is_scalar(self, arg) { self.splat(arg, shape.rows) } else { arg };
        let args: SmallVec<[Value; 4]> = args.iter().map(widen).collect();
        if !shape.is_matrix() {
            return self.b.op(op, ty, &args);
        }
        let column = |index| {
            let part = |&arg: &Value| {
                if self.b.type_of(arg).shape().is_some_and(Shape::is_matrix) {
                    self.b.extract(arg, index)
                } else {
                    arg
                }
            };
            let parts: SmallVec<[Value; 4]> = args.iter().map(part).collect();
            self.b.op(op, shape.element().ty(), &parts)
        };
        let columns: SmallVec<[Value; 4]> = (0..shape.elements()).map(column).collect();
        self.b.op(Op::CompositeConstruct, ty, &columns)
    }

    pub fn splat(&mut self, value: Value, rows: u8) -> Value {
        let scalar = self.b.type_of(value).component().expect("a scalar");
        self.compose(Type::vector(scalar, rows), &[value; 4][..rows.into()])
    }

    /// A composite of parts, which is a constant if they are.
    pub fn compose(&mut self, ty: Type, parts: &[Value]) -> Value {
        let operands = parts.iter().map(|&part| part.into()).collect::<glisten_ir::Operands>();
        match fold_constant(self.b.module, Op::CompositeConstruct, ty, &operands) {
            Some(constant) => constant.into(),
            None => self.b.inst(Op::CompositeConstruct, ty, operands),
        }
    }

    /// A value with the component type of `to`.
    pub fn convert(&mut self, value: Value, to: Ty) -> Value {
        let (Some(from), Some(to)) = (self.b.type_of(value).shape(), to.shape()) else { return value };
        let to = from.with(to.scalar);
        let mut filled =
            |shape: Shape, value| self.b.module.splat(shape, Number::int(shape.scalar, value)).into();
        let (op, ty, args): (_, _, SmallVec<[Value; 3]>) = match (from.scalar, to.scalar) {
            _ if from == to => return value,
            (Scalar::Bool, _) => (Op::Select, to, [value, filled(to, 1), filled(to, 0)].into()),
            (_, Scalar::Bool) => (equality(from.scalar, true), to, [value, filled(from, 0)][..].into()),
            _ => {
                let (op, via) = conversion(from.scalar, to.scalar);
                (op, to.with(via), [value][..].into())
            }
        };
        let operands: glisten_ir::Operands = args.iter().map(|&arg| arg.into()).collect();
        let folded = fold_constant(self.b.module, op, ty.ty(), &operands);
        let converted = folded.map_or_else(|| self.apply(op, ty.ty(), &args), Value::from);
        self.convert(converted, Ty::Numeric(to))
    }

    /// Whether two values of one type are equal, or with `negated`, differ.
    pub(super) fn compare(&mut self, left: Value, right: Value, negated: bool) -> Value {
        let ty = self.b.type_of(left);
        if let Some(shape) = ty.shape().filter(|shape| !shape.is_matrix()) {
            let each =
                self.b.op(equality(shape.scalar, negated), shape.with(Scalar::Bool).ty(), &[left, right]);
            return if shape.is_scalar() {
                each
            } else {
                self.b.op(if negated { Op::Any } else { Op::All }, Type::BOOL, &[each])
            };
        }
        let mut whole = None;
        for index in 0..self.b.module.part_count(ty).unwrap_or(0) {
            let (left, right) = (self.b.extract(left, index), self.b.extract(right, index));
            let part = self.compare(left, right, negated);
            whole = Some(whole.map_or(part, |whole| {
                self.b.op(if negated { Op::LogicalOr } else { Op::LogicalAnd }, Type::BOOL, &[whole, part])
            }));
        }
        whole.unwrap_or_else(|| {
            let message = "arrays sized by a specialization constant cannot be compared";
            self.shared.diagnostics.push(glisten_base::Diagnostic::error(self.b.span, message));
            self.b.module.undef(Type::BOOL).into()
        })
    }
}
