//! Finds resources of one entry point that share a binding which no one descriptor could serve.

use glisten_base::{Code, Diagnostic, HashMap};
use glisten_ir::{Descriptor, EntryPoint, GlobalId, Module};

use crate::fit::global_name;

pub(crate) fn binding_conflicts(module: &Module, entry: &EntryPoint) -> Vec<Diagnostic> {
    let is_used = module.globals_used_by(module.call_order([entry.function]));
    let mut firsts = HashMap::<(u32, u32), (GlobalId, Descriptor)>::default();
    let mut found = Vec::new();
    for (id, global) in module.globals.iter().filter(|&(id, _)| is_used[id]) {
        let (Some(kind), Some((set, binding))) =
            (module.descriptor_kind(id), global.set_and_binding())
        else {
            continue;
        };
        let (first, first_kind) = *firsts.entry((set, binding)).or_insert((id, kind));
        if widest(kind) != widest(first_kind) {
            let name = global_name(module, id);
            let other = global_name(module, first);
            let message = format!(
                "{name} and {other} need different types of descriptor, but both have set {set}, binding {binding}"
            );
            let note = format!("{other} is declared here");
            found.push(
                Code::BindingConflict
                    .warning(global.span, message)
                    .note(module.globals[first].span, note),
            );
        }
    }
    found
}

/// A combined image sampler also serves as either of its halves.
pub(crate) fn widest(kind: Descriptor) -> Descriptor {
    match kind {
        Descriptor::Sampler | Descriptor::SampledImage => Descriptor::CombinedImageSampler,
        _ => kind,
    }
}
