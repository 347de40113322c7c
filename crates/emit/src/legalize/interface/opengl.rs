//! Makes OpenGL match stages by location alone, as Vulkan does.
//!
//! OpenGL also wants blocks and structs to have the same names, and before it had locations, variables too. So those
//! are taken apart, and these are named after their places, or as a pipeline's stages have agreed.

use glisten_caps::{Formula, formula};
use glisten_grammar::{Decoration, ExecutionMode};
use glisten_ir::*;

use super::links::{Counterpart, Link};
use super::varyings::{Leaf, Place};
use crate::edit::*;
use crate::shader::{Shader, is_between_stages};
use crate::support::Legal;

const LOCATIONS: Formula = formula![glsl_440 | essl_310];

/// Whether a variable is replaced by one for each location. One that is not may lose its name.
pub fn must_flatten(shader: &mut Shader, id: GlobalId) -> Legal<bool> {
    let module = &shader.module;
    let Global { class, span, .. } = module.globals[id];
    let block = module.types.as_struct(module.element_type(id));
    let is_placed = |decorations: &Decorations| decorations.has(Decoration::Location);
    let has_location = is_placed(&module.globals[id].decorations)
        || block.is_some_and(|block| {
            block
                .members
                .iter()
                .any(|member| is_placed(&member.decorations))
        });
    if !shader.support.is_opengl()
        || !is_between_stages(shader.support.stage, class)
        || !has_location
    {
        return Ok(false);
    }
    if shader.neighbours.agreed(class).is_some() {
        return Ok(true);
    }
    // A stage that has both would give an input and an output the name of one place.
    if !shader.has_plain_stage() {
        shader.support.require(
            LOCATIONS,
            span,
            "a varying of this stage, outside a pipeline,",
        )?;
    }
    let is_wide = |ty: Type| ty.component().is_some_and(|scalar| scalar.bits() == 64);
    if block.is_some() {
        let is_captured = shader.entry().modes.has(ExecutionMode::Xfb);
        return Ok(!is_captured && !holds(module, module.global_type(id), &is_wide));
    }
    if !shader.support.has(LOCATIONS) {
        shader.module.globals[id].name = None;
    }
    Ok(false)
}

pub fn link_leaves(shader: &mut Shader, leaves: Vec<Leaf>, links: &mut Vec<Link>) {
    let has_locations = shader.support.has(LOCATIONS);
    let mut shared = Vec::new();
    for leaf in leaves {
        let Place::Location(location, _) = leaf.place else {
            continue;
        };
        let is_arrayed = super::is_arrayed(shader, leaf.variable);
        let module = &mut shader.module;
        let Global { class, span, .. } = module.globals[leaf.variable];
        let agreed = shader.neighbours.at(class, location);
        let (name, ty, mut decorations) = match agreed {
            Some(agreed) if has_locations && leaf.ty == agreed.ty => {
                (&leaf.name[..], agreed.ty, agreed.decorations.clone())
            }
            Some(agreed) => (&agreed.name[..], agreed.ty, agreed.decorations.clone()),
            None if has_locations => (&leaf.name[..], leaf.ty, leaf.decorations.clone()),
            None => ("", leaf.ty, leaf.decorations.clone()),
        };
        let known = shared
            .iter()
            .find(|&&(place, _)| place == (class, location));
        let global = known.map(|&(_, global)| global).unwrap_or_else(|| {
            let whole = match module.types.kind(module.global_type(leaf.variable)) {
                TypeKind::Array { length, .. } if is_arrayed => array_of(module, ty, length),
                _ => ty,
            };
            for kind in [
                Decoration::Invariant,
                Decoration::RelaxedPrecision,
                Decoration::PerVertexKHR,
            ] {
                if leaf.decorations.has(kind) {
                    decorations.add(kind, &[]);
                }
            }
            decorations.remove(Decoration::Location);
            decorations.add(Decoration::Location, &[location]);
            let global = add_global(module, name, class, whole);
            module.globals[global].decorations = decorations;
            module.globals[global].span = span;
            global
        });
        if agreed.is_some() {
            shared.push(((class, location), global));
        }
        let interface = &mut module.entry_points[0].interface;
        interface.retain(|&other| other != leaf.variable);
        interface.push(global);
        let counterpart = Counterpart {
            component: (ty != leaf.ty).then_some(leaf.component),
            ..Counterpart::whole(global)
        };
        links.push(Link::new(leaf.variable, leaf.path, counterpart));
    }
}
