//! Makes IR values, folding constants on the way.

use glisten_ir::{
    self as ir, Number, Op, Operand, SmallVec, TypeKind, Value, fold_constant, smallvec,
};

use super::Checker;
use crate::types::*;

pub(crate) type Parts = SmallVec<[Value; 4]>;

impl Checker<'_> {
    pub fn inst(&mut self, op: Op, ty: ir::Type, args: ir::Operands) -> Value {
        match fold_constant(self.b.module, op, ty, &args) {
            Some(constant) => constant.into(),
            None => self.b.inst(op, ty, args),
        }
    }

    pub fn op(&mut self, op: Op, ty: ir::Type, args: &[Value]) -> Value {
        self.inst(op, ty, ir::operands(args))
    }

    /// An op whose result has the type of its first operand.
    pub fn alike(&mut self, op: Op, args: &[Value]) -> Value {
        self.op(op, self.b.type_of(args[0]), args)
    }

    pub fn uint(&mut self, value: u32) -> Value {
        self.b.module.u32(value).into()
    }

    /// A scalar or vector of an IR type, with one number in every component.
    pub fn filled(&mut self, ty: ir::Type, value: f64) -> Value {
        let shape = ty.shape().expect("the type is numeric");
        let number = if shape.scalar.is_float() {
            Number::float(shape.scalar, value)
        } else {
            Number::int(shape.scalar, value as i64)
        };
        self.b.module.splat(shape, number).into()
    }

    /// An op on a value and a constant of the same type.
    pub fn with_number(&mut self, op: Op, value: Value, number: f64) -> Value {
        let constant = self.filled(self.b.type_of(value), number);
        self.alike(op, &[value, constant])
    }

    /// The type of a value, with another scalar.
    pub fn retyped(&self, value: Value, scalar: ir::Scalar) -> ir::Type {
        self.b
            .type_of(value)
            .shape()
            .expect("the value is numeric")
            .with(scalar)
            .ty()
    }

    pub fn compare(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.op(op, self.retyped(left, ir::Scalar::Bool), &[left, right])
    }

    pub fn compare_with(&mut self, op: Op, value: Value, number: f64) -> Value {
        let constant = self.filled(self.b.type_of(value), number);
        self.compare(op, value, constant)
    }

    /// Chooses between scalars or vectors. One condition serves all components.
    pub fn select(&mut self, mut condition: Value, yes: Value, no: Value) -> Value {
        let conditions = self.retyped(yes, ir::Scalar::Bool);
        if self.b.type_of(condition) != conditions {
            condition = self.spread(condition, conditions);
        }
        self.op(Op::Select, self.b.type_of(yes), &[condition, yes, no])
    }

    pub fn bitcast(&mut self, value: Value, to: ir::Type) -> Value {
        if self.b.type_of(value) == to {
            value
        } else {
            self.op(Op::Bitcast, to, &[value])
        }
    }

    /// A vector, or a scalar, with a scalar in every component.
    pub fn spread(&mut self, scalar: Value, ty: ir::Type) -> Value {
        let count = self.b.module.part_count(ty).unwrap_or(1);
        self.construct(ty, &[scalar; 4][..count as usize])
    }

    /// A composite of its parts. A scalar is its own one part.
    pub fn construct(&mut self, ty: ir::Type, parts: &[Value]) -> Value {
        match *parts {
            [whole] if self.b.type_of(whole) == ty => whole,
            [] => self.b.module.zero(ty).into(),
            _ => self.op(Op::CompositeConstruct, ty, parts),
        }
    }

    /// A vector of scalars of one type, or the one scalar.
    pub fn vector(&mut self, parts: &[Value]) -> Value {
        let scalar = self
            .b
            .type_of(parts[0])
            .component()
            .expect("the parts are scalars");
        self.construct(ir::Type::vector(scalar, parts.len() as u8), parts)
    }

    pub fn extract(&mut self, composite: Value, index: u32) -> Value {
        if let Some(made) = self.b.func.defined_by(composite, Op::CompositeConstruct)
            && self.b.module.part_count(made.ty) == Some(made.args.len() as u32)
        {
            return made.value(index as usize);
        }
        self.b.extract(composite, index)
    }

    /// The parts of a composite, or the scalar itself.
    pub fn parts(&mut self, value: Value) -> Parts {
        match self.b.module.part_count(self.b.type_of(value)) {
            Some(count) => (0..count).map(|index| self.extract(value, index)).collect(),
            None => smallvec![value],
        }
    }

    /// The scalars of any value, in order.
    pub fn scalars(&mut self, value: Value) -> Vec<Value> {
        let mut scalars = Vec::new();
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            if self.b.module.part_count(self.b.type_of(value)).is_some() {
                pending.extend(self.parts(value).into_iter().rev());
            } else {
                scalars.push(value);
            }
        }
        scalars
    }

    /// The inverse of [`Self::scalars`].
    pub fn assemble(&mut self, ty: ir::Type, scalars: &mut impl Iterator<Item = Value>) -> Value {
        let Some(count) = self.b.module.part_count(ty) else {
            return scalars.next().expect("there are enough scalars");
        };
        let mut parts = Parts::new();
        for index in 0..count {
            let part = self
                .b
                .module
                .types
                .part(ty, index)
                .expect("it is a composite");
            parts.push(self.assemble(part, scalars));
        }
        self.construct(ty, &parts)
    }

    /// Some components of a numeric value, counted along the rows, as a vector.
    pub fn shuffle(&mut self, value: Value, from: Shape, picks: &[u8]) -> Value {
        if from.as_grid().is_none() && picks.iter().copied().eq(0..from.count()) {
            return value;
        }
        if from.as_grid().is_none() && from.count() > 1 && picks.len() > 1 {
            let scalar = self.b.type_of(value).component().expect("it is a vector");
            let mut args = ir::operands(&[value, value]);
            args.extend(picks.iter().map(|&pick| Operand::Literal(pick.into())));
            return self.inst(
                Op::VectorShuffle,
                ir::Type::vector(scalar, picks.len() as u8),
                args,
            );
        }
        let parts: Parts = picks
            .iter()
            .map(|&pick| self.component(value, from, pick))
            .collect();
        self.vector(&parts)
    }

    pub fn component(&mut self, value: Value, from: Shape, index: u8) -> Value {
        match from.as_grid() {
            Some((_, columns)) => {
                let row = self.extract(value, (index / columns).into());
                self.extract(row, (index % columns).into())
            }
            None if from.count() == 1 => value,
            None => self.extract(value, index.into()),
        }
    }

    /// Applies what works on vectors to values of one shape, row by row if they are grids.
    pub fn by_rows(
        &mut self,
        result: Numeric,
        args: &[Value],
        mut apply: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Value {
        let Some((count, _)) = result.shape.as_grid() else {
            return apply(self, args);
        };
        let mut rows = Parts::new();
        for row in 0..count {
            let operands: Parts = args
                .iter()
                .map(|&arg| self.extract(arg, row.into()))
                .collect();
            rows.push(apply(self, &operands));
        }
        let ty = lower_numeric(self.b.module, result);
        self.construct(ty, &rows)
    }

    /// Changes between the type that a value has in a buffer and the type that it has elsewhere.
    pub fn relayout(&mut self, value: Value, to: ir::Type) -> Value {
        let from = self.b.type_of(value);
        if from == to {
            return value;
        }
        if self.b.module.types.as_pointer(from).is_some() {
            return self.b.op(Op::ConvertPtrToU, to, &[value]);
        }
        if self.b.module.types.as_pointer(to).is_some() {
            return self.b.op(Op::ConvertUToPtr, to, &[value]);
        }
        if let (Some(own), Some(wanted)) = (from.shape(), to.shape())
            && !own.is_matrix()
        {
            return self.convert_scalars(value, wanted.scalar);
        }
        if self.b.module.leaf_count(to) == 0 {
            return self.b.module.zero(to).into();
        }
        if self.differ_only_in_layout(from, to) {
            return self.b.op(Op::CopyLogical, to, &[value]);
        }
        let mut parts = self.parts(value);
        for (index, part) in (0..).zip(&mut parts) {
            let ty = self
                .b
                .module
                .types
                .part(to, index)
                .expect("both types have the same parts");
            *part = self.relayout(*part, ty);
        }
        self.construct(to, &parts)
    }

    fn differ_only_in_layout(&self, a: ir::Type, b: ir::Type) -> bool {
        let types = &self.b.module.types;
        match (types.kind(a), types.kind(b)) {
            _ if a == b => true,
            (TypeKind::Array { element: a, .. }, TypeKind::Array { element: b, .. }) => {
                self.differ_only_in_layout(a, b)
            }
            (TypeKind::Struct(a), TypeKind::Struct(b)) => {
                let members = &types.structs[a].members;
                !members.is_empty()
                    && members
                        .iter()
                        .zip(&types.structs[b].members)
                        .all(|(a, b)| self.differ_only_in_layout(a.ty, b.ty))
            }
            _ => false,
        }
    }

    /// Converts each component of a scalar or a vector.
    pub fn convert_scalars(&mut self, value: Value, to: ir::Scalar) -> Value {
        use ir::Class::*;
        let from = self
            .b
            .type_of(value)
            .component()
            .expect("the value is numeric");
        let ty = self.retyped(value, to);
        let op = match (from.class(), to.class()) {
            _ if from == to => return value,
            (Bool, _) => {
                let one = self.filled(ty, 1.0);
                let zero = self.filled(ty, 0.0);
                return self.select(value, one, zero);
            }
            (Float, Bool) => return self.compare_with(Op::FUnordNotEqual, value, 0.0),
            (_, Bool) => return self.compare_with(Op::INotEqual, value, 0.0),
            (Float, Float) => Op::FConvert,
            (Float, Signed) => Op::ConvertFToS,
            (Float, Unsigned) => Op::ConvertFToU,
            (Signed, Float) => Op::ConvertSToF,
            (Unsigned, Float) => Op::ConvertUToF,
            _ if from.bits() == to.bits() => Op::Bitcast,
            (Signed, _) => Op::SConvert,
            (Unsigned, _) => {
                let resized = self.op(Op::UConvert, self.retyped(value, to.unsigned()), &[value]);
                return self.bitcast(resized, ty);
            }
        };
        self.op(op, ty, &[value])
    }

    /// A variable without a name that holds a value.
    pub fn temporary(&mut self, value: Value) -> Value {
        let pointer = self.b.local(self.b.type_of(value), None);
        self.b.store(pointer, value);
        pointer
    }

    /// Runs code only if a condition holds.
    pub fn when<T>(&mut self, condition: Value, code: impl FnOnce(&mut Self) -> T) -> T {
        let construct = self.b.open(ir::ConstructKind::If(condition));
        self.b.enter(0);
        let result = code(self);
        self.b.exit(ir::Target::After(construct), &[]);
        self.b.enter(1);
        self.b.exit(ir::Target::After(construct), &[]);
        self.b.close();
        result
    }
}
