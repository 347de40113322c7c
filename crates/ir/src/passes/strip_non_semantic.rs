//! Removes what has no bearing on a module's results: printing, and the decorations for HLSL's reflection.
//!
//! Before: valid IR. After: neither is left, nor are their extensions declared.

use glisten_caps::{Atom, AtomSet};
use glisten_grammar::{Decoration, Extension};

use crate::*;

const DECORATIONS: [Decoration; 3] = [
    Decoration::UserSemantic,
    Decoration::UserTypeGOOGLE,
    Decoration::CounterBuffer,
];

const EXTENSIONS: [Extension; 4] = [
    Extension::SPV_GOOGLE_decorate_string,
    Extension::SPV_GOOGLE_hlsl_functionality1,
    Extension::SPV_GOOGLE_user_type,
    Extension::SPV_KHR_non_semantic_info,
];

pub fn strip_non_semantic(module: &mut Module) {
    let mut extensions = AtomSet::default();
    for extension in EXTENSIONS {
        extensions.insert(Atom::extension(extension));
    }
    module.header.declared = module.header.declared.without(&extensions);
    let strip = |decorations: &mut Decorations| {
        decorations
            .0
            .retain(|decoration| !DECORATIONS.contains(&decoration.kind))
    };
    for global in module.globals.values_mut() {
        strip(&mut global.decorations);
    }
    for definition in module.types.structs.values_mut() {
        for member in &mut definition.members {
            strip(&mut member.decorations);
        }
    }
    super::for_each_function(module, |_, func| {
        for region in func.live_regions() {
            let mut nodes = std::mem::take(&mut func.regions[region].nodes);
            nodes.retain(
                |&node| !matches!(node, Node::Inst(id) if func.insts[id].op == Op::DebugPrintf),
            );
            func.regions[region].nodes = nodes;
        }
    });
}
