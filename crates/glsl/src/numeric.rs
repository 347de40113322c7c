//! How numbers convert, compare and make composites. Constant folding and lowering both follow this.

use glisten_ir::{Class, Op, Scalar, Shape, SmallVec};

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

/// Where one component of a constructed value comes from.
pub(crate) enum Ingredient {
    Part {
        arg: usize,
        path: SmallVec<[u32; 2]>,
    },
    Literal(i64),
}

/// The source of each component of `shape`, column by column, for arguments that fit it.
pub(crate) fn ingredients(shape: Shape, args: &[Shape]) -> SmallVec<[Ingredient; 4]> {
    let cells = |shape: Shape| {
        (0..shape.columns).flat_map(move |column| (0..shape.rows).map(move |row| (column, row)))
    };
    let part = |arg: usize, (column, row): (u8, u8)| {
        let skipped = usize::from(!args[arg].is_matrix()) + usize::from(args[arg].is_scalar());
        Ingredient::Part {
            arg,
            path: [column.into(), row.into()][skipped..].into(),
        }
    };
    match *args {
        [only] if only.is_scalar() => cells(shape)
            .map(|(column, row)| {
                if shape.is_matrix() && column != row {
                    Ingredient::Literal(0)
                } else {
                    part(0, (0, 0))
                }
            })
            .collect(),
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
