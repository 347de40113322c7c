//! The types of cooperative matrices, and how a subgroup shares one out.
//!
//! The elements are dealt to the invocations in turn, column by column. With as many rows as a subgroup has invocations,
//! each holds one row. The use of a matrix makes no difference.

use glisten_base::{HashMap, SideTable};
use glisten_grammar::Scope;
use glisten_ir::*;

/// The most rows or columns.
const LONGEST_SIDE: u32 = 64;

pub const UNSUPPORTED: &str = "this cooperative matrix: its scope must be the subgroup, its sides powers of two up \
                               to 64, and its elements no fewer than a subgroup's invocations";

#[derive(Clone, Copy)]
pub struct Matrix {
    pub component: Scalar,
    pub rows: u32,
    pub columns: u32,
    /// The elements that each invocation has.
    pub length: u32,
}

pub type Matrices = HashMap<Type, Matrix>;

impl Matrix {
    fn of(module: &Module, ty: Type, subgroup_size: u32) -> Option<Matrix> {
        let TypeKind::Other(id) = module.types.kind(ty) else {
            return None;
        };
        let OtherType { op, args, .. } = &module.types.others[id];
        let (Op::TypeCooperativeMatrixKHR, &[Operand::Type(component), scope, rows, columns, _]) =
            (*op, &args[..])
        else {
            return None;
        };
        let number = |operand: Operand| module.as_u32(operand.as_value()?);
        let side = |operand| {
            number(operand).filter(|&side| side.is_power_of_two() && side <= LONGEST_SIDE)
        };
        let rows = side(rows)?;
        let columns = side(columns)?;
        let length = rows * columns / subgroup_size;
        (length > 0 && number(scope)? == Scope::Subgroup.0).then_some(Matrix {
            component: component.as_scalar()?,
            rows,
            columns,
            length,
        })
    }
}

/// Gives the matrix types the `values` of their specialization constants, and makes their lengths constants. Tells
/// whether a specialization constant was such a length.
pub fn resolve_shapes(
    module: &mut Module,
    values: &SideTable<ConstId, Option<ConstId>>,
    subgroup_size: u32,
) -> bool {
    let mut has_matrices = false;
    for id in module.types.others.items().ids() {
        let mut ty = module.types.others[id].clone();
        if ty.op == Op::TypeCooperativeMatrixKHR {
            for arg in &mut ty.args {
                let value = arg.as_value().and_then(|value| values[value.as_const()?]);
                *arg = value.map_or(*arg, Operand::from);
            }
            module.types.others.replace(id, ty);
            has_matrices = true;
        }
    }
    if !has_matrices {
        return false;
    }
    let length = |module: &mut Module, op: Op, ty: Type, args: &[Operand]| {
        let (Op::CooperativeMatrixLengthKHR, &[Operand::Type(matrix)]) = (op, args) else {
            return None;
        };
        let length = Matrix::of(module, matrix, subgroup_size)?.length;
        Some(Operand::from(
            module.number(Number::new(ty.as_scalar()?, length.into())),
        ))
    };
    for id in module.functions.ids() {
        module.with_function(id, |module, func| {
            for inst in func.insts.values_mut() {
                if let Some(length) = length(module, inst.op, inst.ty, &inst.args) {
                    inst.op = Op::CopyObject;
                    inst.args = smallvec![length];
                }
            }
        });
    }
    let mut has_lengths = false;
    for id in module.consts.items().ids() {
        if let Const {
            ty,
            kind: ConstKind::SpecOp(op, args),
        } = module.consts[id].clone()
            && let Some(length) = length(module, op, ty, &args)
        {
            let kind = ConstKind::SpecOp(Op::CopyObject, [length][..].into());
            module.consts.replace(id, Const { ty, kind });
            has_lengths = true;
        }
    }
    has_lengths
}

/// Makes each matrix type an array of an invocation's elements. Until lowering, the module is then no valid IR.
pub fn spread_over_subgroups(module: &mut Module, subgroup_size: u32) -> Matrices {
    let types = module.types.interned();
    let matrices: Vec<(Type, Matrix)> = types
        .filter_map(|(ty, _)| Some((ty, Matrix::of(module, ty, subgroup_size)?)))
        .collect();
    for &(ty, matrix) in &matrices {
        let array = TypeKind::Array {
            element: Type::scalar(matrix.component),
            length: Some(module.u32(matrix.length)),
            stride: None,
        };
        module.types.redefine(ty, array);
        for id in module.consts.items().ids() {
            if module.consts[id].ty == ty
                && let ConstKind::Composite(parts) = &module.consts[id].kind
                && let Some(&element) = parts.first()
            {
                let kind = ConstKind::Composite(vec![element; matrix.length as usize][..].into());
                module.consts.replace(id, Const { ty, kind });
            }
        }
    }
    matrices.into_iter().collect()
}
