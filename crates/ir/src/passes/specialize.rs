//! Gives specialization constants their values.
//!
//! Before: valid IR. After: no code, type, global or workgroup size depends on specialization, except
//! through instructions that cannot be folded.

use glisten_base::SideTable;

use crate::*;

/// `value_of` gives the bits for the constant with an id and a type, or `None` for its default. The result has the
/// constant that each has become.
pub fn specialize(
    module: &mut Module,
    mut value_of: impl FnMut(u32, Scalar) -> Option<u64>,
) -> SideTable<ConstId, Option<ConstId>> {
    if !module
        .consts
        .items()
        .ids()
        .any(|id| module.is_specialized(id))
    {
        return SideTable::new(None);
    }
    let mut values: SideTable<ConstId, Option<ConstId>> = module.consts.items().table(None);
    for id in module.consts.items().ids() {
        let Const { ty, kind } = module.consts[id].clone();
        let resolved = |id: ConstId| values[id].unwrap_or(id);
        values[id] = match kind {
            ConstKind::Spec { id, default, .. } => ty.as_scalar().map(|scalar| {
                module.number(Number::new(
                    scalar,
                    id.and_then(|id| value_of(id, scalar)).unwrap_or(default),
                ))
            }),
            ConstKind::SpecComposite(parts) => {
                Some(module.composite(ty, &parts.iter().copied().map(resolved).collect::<Vec<_>>()))
            }
            ConstKind::SpecOp(op, args) => {
                let args = args.iter().map(|&arg| {
                    arg.as_value()
                        .and_then(Value::as_const)
                        .map_or(arg, |id| resolved(id).into())
                });
                fold_constant(module, op, ty, &args.collect::<Operands>())
            }
            _ => None,
        };
        // Later constants may take arrays of this length apart.
        if let Some(value) = values[id] {
            module.types.replace_length(id, value);
        }
    }
    let resolved = |id: ConstId| values[id].unwrap_or(id);
    for func in module.functions.values_mut() {
        func.map_uses(|value| value.as_const().map_or(value, |id| resolved(id).into()));
    }
    for global in module.globals.values_mut() {
        global.initializer = global.initializer.map(resolved);
    }
    for entry in &mut module.entry_points {
        entry.workgroup_size = entry.workgroup_size.map(|size| size.map(resolved))
    }
    module.kept_consts.clear();
    values
}
