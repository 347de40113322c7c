//! Matches the two stages by name, as OpenGL does, wherever their source gives no binding or location.
//!
//! The front end has numbered those variables within each stage alone.

use glisten_base::Span;
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::{GlobalId, Module};

use super::mesh::usual_location;

/// The set of the resources that have no binding, which is beyond those that engines use.
const NAMED_SET: u32 = 29;
/// From here on, no vertex shader has an output.
const UNWRITTEN: u32 = 1 << 16;

/// A block goes by its type's name.
fn name(module: &Module, id: GlobalId) -> &str {
    let block = module.types.as_struct(module.element_type(id));
    let block = block.filter(|block| {
        block.decorations.has(Decoration::Block) || block.decorations.has(Decoration::BufferBlock)
    });
    block
        .and_then(|block| block.name)
        .map_or_else(|| module.global_name(id), |name| &module.names[name])
}

fn replace(module: &mut Module, id: GlobalId, kind: Decoration, number: u32) {
    module.globals[id].decorations.remove(kind);
    module.globals[id].decorations.add(kind, &[number]);
}

/// `unnumbered` has the declarations that were numbered automatically.
pub fn match_resources(mut modules: [&mut Module; 2], unnumbered: &[Span]) {
    let mut slots: Vec<(String, (u32, u32))> = Vec::new();
    for is_automatic in [false, true] {
        for module in &mut modules {
            for id in module.globals.ids() {
                let global = &module.globals[id];
                let Some(given) = global.set_and_binding() else {
                    continue;
                };
                if unnumbered.contains(&global.span) != is_automatic {
                    continue;
                }
                let known = slots
                    .iter()
                    .find(|slot| slot.0 == name(module, id))
                    .map(|slot| slot.1);
                let (set, binding) = if is_automatic {
                    known.unwrap_or((NAMED_SET, slots.len() as u32))
                } else {
                    given
                };
                slots.push((name(module, id).into(), (set, binding)));
                replace(module, id, Decoration::DescriptorSet, set);
                replace(module, id, Decoration::Binding, binding);
            }
        }
    }
}

/// With `has_attributes`, the vertex shader passes a mesh's attributes on at their usual locations.
pub fn match_varyings(
    vertex: &Module,
    fragment: &mut Module,
    unnumbered: &[Span],
    has_attributes: bool,
) {
    let located = |module: &Module, class| -> Vec<(GlobalId, u32)> {
        let globals = module
            .globals
            .iter()
            .filter(|(_, global)| global.class == class);
        globals
            .filter_map(|(id, global)| {
                Some((id, global.decorations.literal(Decoration::Location)?))
            })
            .collect()
    };
    let outputs = located(vertex, StorageClass::Output);
    let goes_by_name = outputs
        .iter()
        .any(|&(id, _)| unnumbered.contains(&vertex.globals[id].span));
    for (id, own) in located(fragment, StorageClass::Input) {
        if unnumbered.contains(&fragment.globals[id].span) {
            let namesake = outputs
                .iter()
                .find(|output| name(vertex, output.0) == name(fragment, id))
                .map(|output| output.1);
            let location = match (namesake, usual_location(name(fragment, id))) {
                (Some(location), _) => location,
                (None, Some(location)) if has_attributes => location,
                _ if goes_by_name => UNWRITTEN + own,
                _ => own,
            };
            replace(fragment, id, Decoration::Location, location);
        }
    }
}
