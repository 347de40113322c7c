//! Applies ops to values in the forms that SPIR-V has: no mixed shapes, and matrices by column.

use glisten_base::Code;
use glisten_caps::GlslExtension;
use glisten_ir::{
    ConstructKind, Number, Op, Operand, OtherType, Scalar, Shape, SmallVec, Target, Type, TypeKind,
    Value, fold_constant, ops,
};

use super::Lowering;
use crate::numeric::{conversion, equality};
use crate::tree::Ty;

impl Lowering<'_, '_> {
    /// An op on values. For a componentwise op, scalars may stand beside vectors and matrices.
    pub fn apply(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if ty.as_scalar().is_some_and(|scalar| scalar != Scalar::I64) {
            return self.b.op(op, ty, args);
        } else if matches!(op, Op::IAdd | Op::ISub)
            && args.iter().any(|&arg| {
                self.b
                    .module
                    .types
                    .as_pointer(self.b.type_of(arg))
                    .is_some()
            })
        {
            return self.apply_to_addresses(op, ty, args);
        } else if ty.shape().is_none() && ops::row(op).componentwise {
            return self.apply_special(op, ty, args);
        }
        let Some(shape) = ty
            .shape()
            .filter(|shape| !shape.is_scalar() && ops::row(op).componentwise)
        else {
            return self.b.op(op, ty, args);
        };
        let is_scalar = |this: &Self, value| this.b.type_of(value).as_scalar().is_some();
        if let (Op::FMul, &[a, b]) = (op, args)
            && (is_scalar(self, a) || is_scalar(self, b))
        {
            let op = if shape.is_matrix() {
                Op::MatrixTimesScalar
            } else {
                Op::VectorTimesScalar
            };
            return self
                .b
                .op(op, ty, &if is_scalar(self, a) { [b, a] } else { [a, b] });
        }
        let widen = |&arg: &Value| match self.b.type_of(arg).as_scalar() {
            Some(scalar) => self.splat(arg, Type::vector(scalar, shape.rows)),
            None => arg,
        };
        let mut widened = SmallVec::<[Value; 4]>::new();
        for arg in args.iter().map(widen) {
            widened.push(arg);
        }
        let args = widened;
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

    /// The same for long vectors, cooperative types and references.
    fn apply_special(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let is_scalar = |this: &Self, value| this.b.type_of(value).as_scalar().is_some();
        if let (Op::FMul | Op::IMul, &[a, b]) = (op, args)
            && (is_scalar(self, a) || is_scalar(self, b))
            && (op == Op::FMul || self.is_cooperative_matrix(ty))
        {
            let op = if self.is_cooperative_matrix(ty) {
                Op::MatrixTimesScalar
            } else {
                Op::VectorTimesScalar
            };
            return self
                .b
                .op(op, ty, &if is_scalar(self, a) { [b, a] } else { [a, b] });
        }
        let widen = |&arg: &Value| match self.b.type_of(arg).as_scalar() {
            Some(scalar) => {
                let ty = self.retyped(ty, scalar);
                self.splat(arg, ty)
            }
            None => arg,
        };
        let args: SmallVec<[Value; 4]> = args.iter().map(widen).collect();
        self.b.op(op, ty, &args)
    }

    /// `IAdd` or `ISub` with references among the operands, which stand for their addresses.
    fn apply_to_addresses(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let address = |&arg: &Value| {
            if self.b.type_of(arg) == Type::U64 {
                arg
            } else {
                self.b.op(Op::ConvertPtrToU, Type::U64, &[arg])
            }
        };
        let args: SmallVec<[Value; 2]> = args.iter().map(address).collect();
        if ty == Type::I64 {
            return self.b.op(op, ty, &args);
        }
        let moved = self.b.op(op, Type::U64, &args);
        self.b.op(Op::ConvertUToPtr, ty, &[moved])
    }

    fn other(&self, ty: Type) -> Option<&OtherType> {
        if let TypeKind::Other(id) = self.b.module.types.kind(ty) {
            Some(&self.b.module.types.others[id])
        } else {
            None
        }
    }

    fn is_cooperative_matrix(&self, ty: Type) -> bool {
        self.other(ty).is_some_and(|other| {
            matches!(
                other.op,
                Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV
            )
        })
    }

    /// The type of the components of a scalar, vector or matrix of any kind.
    pub(super) fn component(&self, ty: Type) -> Option<Scalar> {
        ty.component().or_else(|| {
            self.other(ty)
                .and(self.b.module.types.part(ty, 0))?
                .as_scalar()
        })
    }

    /// How many parts a composite has, long vectors included, if specialization cannot change that.
    pub(super) fn length(&self, ty: Type) -> Option<u32> {
        match self.other(ty).map(|other| &other.args[..]) {
            Some(&[_, Operand::Literal(count)]) => Some(count),
            Some(&[_, Operand::Value(count)]) => self.b.module.as_u32(count),
            _ => self.b.module.part_count(ty),
        }
    }

    pub(super) fn retyped(&mut self, ty: Type, scalar: Scalar) -> Type {
        if let Some(shape) = ty.shape() {
            return shape.with(scalar).ty();
        }
        let Some(OtherType { op, mut args, .. }) = self.other(ty).cloned() else {
            return ty;
        };
        args[0] = Operand::Type(Type::scalar(scalar));
        self.b.module.types.other(op, args)
    }

    /// A scalar, vector or cooperative matrix with one value in every component.
    pub fn splat(&mut self, value: Value, ty: Type) -> Value {
        match self.length(ty) {
            Some(count) => self.compose(
                ty,
                &SmallVec::<[Value; 4]>::from_elem(value, count as usize),
            ),
            None if ty.shape().is_some() => value,
            None if self.is_cooperative_matrix(ty) => {
                self.b.op(Op::CompositeConstruct, ty, &[value])
            }
            None if self
                .program
                .extensions_used
                .contains(GlslExtension::NV_cooperative_vector) =>
            {
                self.b.op(Op::CompositeConstructReplicateEXT, ty, &[value])
            }
            None => self.fill_in_a_loop(value, ty),
        }
    }

    /// Fills a vector whose length is a specialization constant. The instruction for that would need
    /// a device extension which long vectors do not bring.
    fn fill_in_a_loop(&mut self, value: Value, ty: Type) -> Value {
        let Some(&[_, Operand::Value(count)]) = self.other(ty).map(|other| &other.args[..]) else {
            unreachable!("only a vector has components to fill");
        };
        let count = self.convert_to(count, Type::U32);
        let vector = self.b.local(ty, None);
        let counter = self.b.local(Type::U32, None);
        let [zero, one] = [0, 1].map(|number| self.u32(number));
        self.b.store(counter, zero);

        let repeat = self.b.open(ConstructKind::Loop);
        self.b.enter(0);
        let index = self.b.load(counter);
        let is_inside = self.b.op(Op::ULessThan, Type::BOOL, &[index, count]);
        self.b.exit_if(is_inside, false, Target::After(repeat), &[]);
        let component = self.b.access(vector, &[index]);
        self.b.store(component, value);
        let next = self.b.op(Op::IAdd, Type::U32, &[index, one]);
        self.b.store(counter, next);
        self.b.exit(Target::Enter(self.b.arm(repeat, 1)), &[]);
        self.b.enter(1);
        self.b.exit(Target::Enter(self.b.arm(repeat, 0)), &[]);
        self.b.close();
        self.b.load(vector)
    }

    /// A composite of parts, which is a constant if they are.
    pub fn compose(&mut self, ty: Type, parts: &[Value]) -> Value {
        let operands = glisten_ir::operands(parts);
        match fold_constant(self.b.module, Op::CompositeConstruct, ty, &operands) {
            Some(constant) => constant.into(),
            None => self.b.inst(Op::CompositeConstruct, ty, operands),
        }
    }

    /// A value with the component type of `to`.
    pub fn convert(&mut self, value: Value, to: Ty) -> Value {
        let from = self.b.type_of(value);
        let differs = |scalar: &Scalar| self.component(from).is_some_and(|own| own != *scalar);
        let Some(scalar) = self.program.types.component(to).filter(differs) else {
            return value;
        };
        let to = self.retyped(from, scalar);
        self.convert_to(value, to)
    }

    pub(super) fn convert_to(&mut self, value: Value, to: Type) -> Value {
        let ty = self.b.type_of(value);
        if ty == to {
            return value;
        }
        let (Some(from), Some(scalar)) = (self.component(ty), self.component(to)) else {
            return value;
        };
        let mut number = |scalar, value| self.b.module.number(Number::int(scalar, value)).into();
        let (op, via, args): (_, _, SmallVec<[Value; 3]>) = match (from, scalar) {
            _ if from == scalar => (
                Op::CooperativeMatrixConvertUseEXT,
                scalar,
                [value][..].into(),
            ),
            (Scalar::Bool, _) => (
                Op::Select,
                scalar,
                [value, number(scalar, 1), number(scalar, 0)].into(),
            ),
            (_, Scalar::Bool) => (
                equality(from, true),
                scalar,
                [value, number(from, 0)][..].into(),
            ),
            _ => {
                let (op, via) = conversion(from, scalar);
                (op, via, [value][..].into())
            }
        };
        // A bitcast cannot also change what a cooperative matrix is for.
        let step = self.retyped(if op == Op::Bitcast { ty } else { to }, via);
        let operands = glisten_ir::operands(&args);
        // The checker has folded the narrow constants that the shader may compute with.
        let folded = (!matches!(via.bits(), 8 | 16))
            .then(|| fold_constant(self.b.module, op, step, &operands))
            .flatten();
        let converted = folded.map_or_else(|| self.apply(op, step, &args), Value::from);
        self.convert_to(converted, to)
    }

    /// Whether two values of one type are equal, or with `negated`, differ.
    pub(super) fn compare(&mut self, left: Value, right: Value, negated: bool) -> Value {
        let ty = self.b.type_of(left);
        if let Some(scalar) = self.component(ty)
            && !ty.shape().is_some_and(Shape::is_matrix)
        {
            let booleans = self.retyped(ty, Scalar::Bool);
            let each = self
                .b
                .op(equality(scalar, negated), booleans, &[left, right]);
            return if booleans == Type::BOOL {
                each
            } else {
                self.b
                    .op(if negated { Op::Any } else { Op::All }, Type::BOOL, &[each])
            };
        }
        let mut whole = None;
        for index in 0..self.b.module.part_count(ty).unwrap_or(0) {
            let left = self.b.extract(left, index);
            let right = self.b.extract(right, index);
            let part = self.compare(left, right, negated);
            whole = Some(whole.map_or(part, |whole| {
                self.b.op(
                    if negated {
                        Op::LogicalOr
                    } else {
                        Op::LogicalAnd
                    },
                    Type::BOOL,
                    &[whole, part],
                )
            }));
        }
        whole.unwrap_or_else(|| {
            let message = "arrays sized by a specialization constant cannot be compared";
            self.report(Code::TypeMismatch.error(self.b.span, message));
            self.b.module.undef(Type::BOOL).into()
        })
    }
}
