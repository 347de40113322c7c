//! Says which globals are views of the heaps of `SPV_EXT_descriptor_heap`: `descriptor_heap` arrays and heap blocks.

use glisten_grammar::Decoration;
use glisten_ir::layout::Major;
use glisten_ir::{Module, Type, TypeKind, Value};

use super::{Binding, Shared};
use crate::tree::{ExprId, ExprKind, Layout, Storage, Var};

/// The type of a heap block's global.
pub(super) fn heap_block(shared: &mut Shared, module: &mut Module, var: &Var) -> Type {
    let laid_out = shared.lay_out_in_heap(module, var.ty, &var.qualifiers, Major::Column);
    if let TypeKind::Struct(id) = module.types.kind(laid_out.stored) {
        module.types.structs[id]
            .decorations
            .add(Decoration::Block, &[]);
    }
    shared.heap_blocks.insert(laid_out.seen, laid_out.stored);
    laid_out.seen
}

pub(super) fn redirect(shared: &mut Shared, module: &mut Module) {
    let program = shared.program;
    for &id in &program.globals {
        let qualifiers = &program.vars[id].qualifiers;
        let Some(Binding::Pointer(Value::Global(global))) = shared.bindings[id] else {
            continue;
        };
        let offset = qualifiers.heap_offset.and_then(|id| offset(shared, id));
        if let Some(&stored) = shared.heap_blocks.get(&module.global_type(global)) {
            let is_sampler = qualifiers.storage == Storage::SamplerHeap;
            shared
                .heaps
                .add_view(module, global, stored, is_sampler, offset);
        } else if qualifiers.layout(Layout::DescriptorHeap).is_some() {
            let stride = qualifiers.layout(Layout::DescriptorStride);
            shared.heaps.add_array(module, global, stride, offset);
        }
    }
    shared.diagnostics.extend(shared.heaps.redirect(module));
}

fn offset(shared: &Shared, id: ExprId) -> Option<Value> {
    match shared.program.exprs[id].kind {
        ExprKind::Const(constant) => Some(constant.into()),
        ExprKind::Var(var) => match shared.bindings[var]? {
            Binding::Pointer(value) | Binding::Value(value) => Some(value),
        },
        _ => None,
    }
}
