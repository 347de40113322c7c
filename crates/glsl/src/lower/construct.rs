//! Constructors (GLSL 4.60 section 5.4).

use glisten_ir::{Number, Shape, SmallVec, Value};

use super::Lowering;
use crate::tree::*;

/// Where one component of a constructed value comes from.
pub(crate) enum Ingredient {
    Part { arg: usize, path: SmallVec<[u32; 2]> },
    Literal(i64),
}

/// The source of each component of `shape`, column by column, for arguments that fit it.
pub(crate) fn ingredients(shape: Shape, args: &[Shape]) -> SmallVec<[Ingredient; 4]> {
    let cells = |shape: Shape| {
        (0..shape.columns).flat_map(move |column| (0..shape.rows).map(move |row| (column, row)))
    };
    let part = |arg: usize, (column, row): (u8, u8)| {
        let skipped = usize::from(!args[arg].is_matrix()) + usize::from(args[arg].is_scalar());
        Ingredient::Part { arg, path: [column.into(), row.into()][skipped..].into() }
    };
    match *args {
        [only] if only.is_scalar() => {
            cells(shape)
                .map(|(column, row)| {
                    if shape.is_matrix() && column != row { Ingredient::Literal(0) } else { part(0, (0, 0)) }
                })
                .collect()
        }
        [only] if only.is_matrix() && shape.is_matrix() => cells(shape)
            .map(|(column, row)| {
                if column < only.columns && row < only.rows {
                    part(0, (column, row))
                } else {
                    Ingredient::Literal((column == row).into())
                }
            })
            .collect(),
        _ => (0..args.len())
            .flat_map(|arg| cells(args[arg]).map(move |cell| part(arg, cell)))
            .take(shape.components() as usize)
            .collect(),
    }
}

impl Lowering<'_, '_> {
    pub(super) fn construct(&mut self, ty: Ty, args: &[ExprId]) -> Value {
        let evaluate = |&arg: &ExprId| {
            let value = self.value(arg);
            self.convert(value, ty)
        };
        let values: SmallVec<[Value; 4]> = args.iter().map(evaluate).collect();
        let plain = self.plain(ty);
        let Ty::Numeric(shape) = ty else { return self.compose(plain, &values) };
        let shapes: SmallVec<[Shape; 4]> =
            values.iter().filter_map(|&value| self.b.type_of(value).shape()).collect();
        let fills = shapes.iter().map(|shape| shape.components()).sum::<u32>() == shape.components();
        if fills
            && shapes
                .iter()
                .all(|&part| if shape.is_matrix() { part == shape.element() } else { !part.is_matrix() })
        {
            return self.compose(plain, &values);
        }
        let component = |ingredient| match ingredient {
            Ingredient::Literal(value) => self.b.module.number(Number::int(shape.scalar, value)).into(),
            Ingredient::Part { arg, path } => {
                path.iter().fold(values[arg], |whole, &index| self.b.extract(whole, index))
            }
        };
        let mut parts: SmallVec<[Value; 4]> =
            ingredients(shape, &shapes).into_iter().map(component).collect();
        if shape.is_matrix() {
            parts = parts
                .chunks(shape.rows.into())
                .map(|column| self.compose(shape.element().ty(), column))
                .collect();
        }
        if shape.is_scalar() { parts[0] } else { self.compose(plain, &parts) }
    }
}
