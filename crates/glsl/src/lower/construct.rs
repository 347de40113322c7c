//! Constructors (GLSL 4.60 section 5.4).

use glisten_ir::{Number, Op, Shape, SmallVec, Type, Value};

use super::Lowering;
use crate::numeric::{Ingredient, ingredients};
use crate::tree::*;

impl Lowering<'_, '_> {
    /// A constructor that makes or takes a sampler, a reference or an acceleration structure.
    fn construct_handle(&mut self, ty: Ty, args: &[ExprId]) -> Value {
        let values: SmallVec<[Value; 2]> = args.iter().map(|&arg| self.value(arg)).collect();
        let from = self.b.type_of(values[0]);
        let to = self.plain(ty);
        let op = match ty {
            _ if from == to => return values[0],
            Ty::Opaque(Opaque::AccelerationStructure) => Op::ConvertUToAccelerationStructureKHR,
            Ty::Opaque(_) => Op::SampledImage,
            _ if from == Type::U64 => Op::ConvertUToPtr,
            _ if to == Type::U64 => Op::ConvertPtrToU,
            _ => Op::Bitcast,
        };
        self.b.op(op, to, &values)
    }

    /// A constructor that makes or takes a long vector, or that fills a cooperative type.
    fn construct_long(&mut self, ty: Type, values: &[Value]) -> Value {
        match *values {
            [only] if self.b.type_of(only) == ty => return only,
            [only] if self.b.type_of(only).as_scalar().is_some() => return self.splat(only, ty),
            [only] if self.length(ty).is_none() && self.length(self.b.type_of(only)).is_none() => {
                return self.b.op(Op::Bitcast, ty, &[only]);
            }
            _ => {}
        }
        let mut parts = Vec::new();
        let mut pending = values.iter().rev().copied().collect::<Vec<_>>();
        let wanted = ty
            .shape()
            .map(Shape::components)
            .or(self.length(ty))
            .unwrap_or(u32::MAX);
        while parts.len() < wanted as usize
            && let Some(value) = pending.pop()
        {
            match self.length(self.b.type_of(value)) {
                Some(count) => {
                    pending.extend((0..count).rev().map(|index| self.b.extract(value, index)))
                }
                None => parts.push(value),
            }
        }
        match ty.shape() {
            Some(shape) if shape.is_scalar() => parts[0],
            Some(shape) if shape.is_matrix() => {
                let columns: Vec<Value> = parts
                    .chunks(shape.rows.into())
                    .map(|column| self.compose(shape.element().ty(), column))
                    .collect();
                self.compose(ty, &columns)
            }
            _ => self.compose(ty, &parts),
        }
    }
    pub(super) fn construct(&mut self, ty: Ty, args: &[ExprId]) -> Value {
        if let (Ty::Opaque(_) | Ty::Reference(_), _) | (Ty::Numeric(_), Ty::Reference(_)) =
            (ty, self.program.exprs[args[0]].ty)
        {
            return self.construct_handle(ty, args);
        }
        if let (Some(matrix), Ty::Generic(_)) = (
            self.program.types.as_generic(ty),
            self.program.exprs[args[0]].ty,
        ) && matrix.is_matrix()
        {
            let value = self.value(args[0]);
            let to = self.plain(ty);
            return self.convert_to(value, to);
        }
        let has_matrices = self
            .program
            .types
            .component(ty)
            .is_none_or(|scalar| scalar.is_float() && scalar.encoding().is_none());
        let mut values = SmallVec::<[Value; 4]>::new();
        for &arg in args {
            let value = self.value(arg);
            match self.b.type_of(value).shape() {
                // No matrix has the new components, so its columns are converted.
                Some(shape) if shape.is_matrix() && !has_matrices => {
                    for index in 0..shape.elements() {
                        let column = self.b.extract(value, index);
                        values.push(self.convert(column, ty));
                    }
                }
                _ => values.push(self.convert(value, ty)),
            }
        }
        let plain = self.plain(ty);
        let is_generic = |ty| matches!(ty, Ty::Generic(_));
        if is_generic(ty)
            || (ty.shape().is_some()
                && args
                    .iter()
                    .any(|&arg| is_generic(self.program.exprs[arg].ty)))
        {
            return self.construct_long(plain, &values);
        }
        let Ty::Numeric(shape) = ty else {
            return self.compose(plain, &values);
        };
        let mut shapes = SmallVec::<[Shape; 4]>::new();
        for shape in values
            .iter()
            .filter_map(|&value| self.b.type_of(value).shape())
        {
            shapes.push(shape);
        }
        if shape.is_vector() && shapes[0].is_scalar() && shapes.len() == 1 {
            return self.splat(values[0], plain);
        }
        let fills =
            shapes.iter().map(|shape| shape.components()).sum::<u32>() == shape.components();
        if fills
            && shapes.iter().all(|&part| {
                if shape.is_matrix() {
                    part == shape.element()
                } else {
                    !part.is_matrix()
                }
            })
        {
            return self.compose(plain, &values);
        }
        let component = |ingredient| match ingredient {
            Ingredient::Literal(value) => self
                .b
                .module
                .number(Number::int(shape.scalar, value))
                .into(),
            Ingredient::Part { arg, path } => path
                .iter()
                .fold(values[arg], |whole, &index| self.b.extract(whole, index)),
        };
        let mut parts: SmallVec<[Value; 4]> = ingredients(shape, &shapes)
            .into_iter()
            .map(component)
            .collect();
        if shape.is_matrix() {
            parts = parts
                .chunks(shape.rows.into())
                .map(|column| self.compose(shape.element().ty(), column))
                .collect();
        }
        if shape.is_scalar() {
            parts[0]
        } else {
            self.compose(plain, &parts)
        }
    }
}
