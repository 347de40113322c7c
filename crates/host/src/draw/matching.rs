//! Matches the shaders of a picture by name, as OpenGL does, wherever their source gives no binding or location.
//!
//! The front end has numbered those variables within each stage alone.

use glisten_base::Span;
use glisten_compiler::LOOSE_SET;
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::{GlobalId, Module};

use super::mesh::usual_location;
use super::uniforms::plain_name;

/// The set of the resources that have no binding, which is beyond those that engines use.
const NAMED_SET: u32 = 29;
/// How many bindings each pass has in the set of its loose uniforms and channels.
const PASS_BINDINGS: u32 = 8;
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
pub fn match_resources(mut modules: Vec<&mut Module>, unnumbered: &[Span]) {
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

/// Gives the pass with this index loose uniforms and channels of its own. Its `iChannel0` becomes `PASS.iChannel0`.
pub fn set_apart(module: &mut Module, pass: &str, index: u32) {
    for id in module.globals.ids() {
        if let Some((LOOSE_SET, binding)) = module.globals[id].set_and_binding() {
            let own = binding + PASS_BINDINGS * (index + 1);
            replace(module, id, Decoration::Binding, own);
        }
        if module.global_name(id).starts_with("iChannel") {
            let name = format!("{pass}.{}", module.global_name(id));
            module.globals[id].name = Some(module.names.intern(&name));
        }
    }
}

/// For a fragment shader that follows `canvas.vert`.
pub fn match_canvas(fragment: &mut Module, unnumbered: &[Span]) {
    // The location there of each of a mesh's attributes.
    const OF_ATTRIBUTE: [u32; 4] = [1, 2, 0, 3];
    const SURFACE_POSITION: u32 = 4;
    for (id, own) in located(fragment, StorageClass::Input) {
        if unnumbered.contains(&fragment.globals[id].span) {
            let name = name(fragment, id);
            let location = match usual_location(name) {
                _ if plain_name(name) == "surfaceposition" => SURFACE_POSITION,
                Some(attribute) => OF_ATTRIBUTE[attribute as usize],
                None if fragment.leaf_count(fragment.global_type(id)) == 2 => 0,
                None => UNWRITTEN + own,
            };
            replace(fragment, id, Decoration::Location, location);
        }
    }
}

fn located(module: &Module, class: StorageClass) -> Vec<(GlobalId, u32)> {
    let globals = module
        .globals
        .iter()
        .filter(|(_, global)| global.class == class);
    globals
        .filter_map(|(id, global)| Some((id, global.decorations.literal(Decoration::Location)?)))
        .collect()
}

/// With `has_attributes`, the vertex shader passes a mesh's attributes on at their usual locations.
pub fn match_varyings(
    vertex: &Module,
    fragment: &mut Module,
    unnumbered: &[Span],
    has_attributes: bool,
) {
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
