//! Turns private globals that only an entry point uses into its locals, which can be promoted.
//!
//! Before: valid IR. After: the same, with such globals unused. One that has an initializer and is
//! never written stays, as a table.

use glisten_base::SideTable;
use glisten_grammar::StorageClass;

use crate::*;

pub fn localize(module: &mut Module) {
    let [
        EntryPoint {
            function: entry, ..
        },
    ] = module.entry_points[..]
    else {
        return;
    };
    if module
        .globals
        .values()
        .all(|global| global.class != StorageClass::Private)
    {
        return;
    }
    let movable = movable_globals(module, entry);
    module.with_function(entry, |module, func| {
        let mut locals: SideTable<GlobalId, Option<Value>> = module.globals.table(None);
        let mut initializers = Vec::new();
        for id in module.globals.ids().filter(|&id| movable[id]) {
            let Global {
                class: StorageClass::Private,
                name,
                initializer,
                span,
                ..
            } = module.globals[id]
            else {
                continue;
            };
            let ty = module
                .types
                .pointer(StorageClass::Function, module.global_type(id));
            let local = func.add_local(ty, name, span);
            locals[id] = Some(Value::Inst(local));

            module.globals[id].kept = false;
            if let Some(value) = initializer {
                let store = func.insts.push(Inst::new(
                    Op::Store,
                    Type::VOID,
                    smallvec![Value::Inst(local).into(), value.into()],
                    span,
                ));
                initializers.push(Node::Inst(store));
            }
        }
        let body = func.body();
        func.regions[body]
            .nodes
            .splice(..0, initializers.into_iter().rev());
        module.entry_points[0]
            .interface
            .retain(|&id| locals[id].is_none());
        let moved = |value| {
            if let Value::Global(id) = value {
                locals[id]
            } else {
                None
            }
        };
        for id in func.live_insts().collect::<Vec<_>>() {
            if let Some((_, pointee)) = module.types.as_pointer(func.insts[id].ty)
                && moved(func.root_pointer(Value::Inst(id))).is_some()
            {
                func.insts[id].ty = module.types.pointer(StorageClass::Function, pointee);
            }
        }
        func.map_uses(|value| moved(value).unwrap_or(value));
    });
}

/// Those that the entry point writes, and that nothing uses but its loads, stores and access chains.
fn movable_globals(module: &Module, entry: FuncId) -> SideTable<GlobalId, bool> {
    let mut pinned = module.globals.table(false);
    let mut written = module.globals.table(false);
    for id in module.live_functions() {
        let func = &module.functions[id];
        let mut note = |value: Value, op: Op| {
            if let Value::Global(global) = func.root_pointer(value) {
                // Other uses would see the pointer's type change.
                let is_plain = ops::is_chain(op) || matches!(op, Op::Load | Op::Store);
                pinned[global] |= id != entry || !is_plain;
                written[global] |= op == Op::Store;
            }
        };
        for region in func.live_regions() {
            for inst in func.params_and_insts_in(region) {
                for (at, value) in inst.values().enumerate() {
                    note(value, if at == 0 { inst.op } else { Op::Nop });
                }
            }
            for &value in &func.regions[region].exit.args {
                note(value, Op::Nop);
            }
        }
    }
    for id in module.globals.ids() {
        written[id] &= !pinned[id];
    }
    written
}
