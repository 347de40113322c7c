//! Takes outputs that the next stage never reads out of a stage's interface.
//!
//! Before: valid IR with one entry point. After: an unread output that code only writes is not written, and one that
//! code reads back is private where it can be. What computed them is left for `remove_dead_code`.

use glisten_caps::Stage;
use glisten_grammar::{Decoration, StorageClass};

use crate::*;

pub fn drop_outputs(module: &mut Module, unread: &[GlobalId]) {
    let functions = module.live_functions();
    let mut is_loaded = module.globals.table(false);
    let mut escapes = module.globals.table(false);
    for func in functions.iter().map(|&id| &module.functions[id]) {
        for inst in func.live_insts().map(|id| &func.insts[id]) {
            for (position, value) in inst.values().enumerate() {
                let Value::Global(global) = func.root_pointer(value) else {
                    continue;
                };
                let is_plain = ops::is_chain(inst.op) || matches!(inst.op, Op::Load | Op::Store);
                is_loaded[global] |= inst.op == Op::Load;
                escapes[global] |= position > 0 || !is_plain;
            }
        }
    }
    // In these stages one invocation reads what another wrote.
    let is_shared = matches!(
        module.entry_points[0].stage,
        Stage::TessControl | Stage::Mesh
    );
    for &id in unread {
        let is_struct = module.types.as_struct(module.element_type(id)).is_some();
        if escapes[id] || is_loaded[id] && (is_shared || is_struct) {
            continue;
        }
        if is_loaded[id] {
            make_private(module, id);
        } else {
            remove_stores(module, id);
        }
        module.globals[id].kept = false;
        module.entry_points[0]
            .interface
            .retain(|&other| other != id);
    }
}

fn make_private(module: &mut Module, id: GlobalId) {
    module.move_global(id, StorageClass::Private);
    let decorations = &mut module.globals[id].decorations.0;
    decorations.retain(|decoration| decoration.kind == Decoration::RelaxedPrecision);
}

fn remove_stores(module: &mut Module, global: GlobalId) {
    super::for_each_function(module, |_, func| {
        for region in func.live_regions() {
            let mut nodes = std::mem::take(&mut func.regions[region].nodes);
            nodes.retain(|&node| match node {
                Node::Inst(id) if func.insts[id].op == Op::Store => {
                    func.root_pointer(func.insts[id].value(0)) != Value::Global(global)
                }
                _ => true,
            });
            func.regions[region].nodes = nodes;
        }
    });
}
