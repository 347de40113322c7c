//! Gives out locations, with the numbers that glslang would give.
//!
//! Before: valid IR, in which an input, an output or one of OpenGL's loose uniforms may lack its location.
//! After: each of the listed variables has a location, or its members have.

use std::ops::Range;

use glisten_caps::Stage;
use glisten_grammar::{Decoration, StorageClass};

use crate::interface::{location_count, per_vertex_type, sum_over_leaves};
use crate::*;

/// Takes the variables in the order of their declaration. Each class counts up from its start, and steps over
/// the locations that any variable of the module is given.
pub fn number_locations(
    module: &mut Module,
    mut variables: Vec<GlobalId>,
    numbering: &Numbering,
    stage: Stage,
) {
    let given = given_locations(module, stage);
    variables.sort_by_key(|&id| {
        let decorations = &module.globals[id].decorations;
        [Decoration::Binding, Decoration::DescriptorSet].map(|kind| !decorations.has(kind))
    });
    let mut input = 0;
    let mut output = 0;
    let mut uniform = numbering.uniform_base;
    for id in variables {
        let class = module.globals[id].class;
        if module.globals[id].decorations.has(Decoration::Location) {
            continue;
        }
        let next = match class {
            StorageClass::Input => &mut input,
            StorageClass::Output => &mut output,
            StorageClass::UniformConstant => {
                let mut named = numbering.uniform_locations.iter();
                if let Some(&(_, location)) = named.find(|it| it.0 == module.global_name(id)) {
                    let decorations = &mut module.globals[id].decorations;
                    decorations.add(Decoration::Location, &[location]);
                    continue;
                }
                &mut uniform
            }
            _ => continue,
        };
        let count = count(module, class, stage, per_vertex_type(module, id, stage));
        let block = module.types.as_struct(module.element_type(id));
        let mut members = block.into_iter().flat_map(|block| &block.members);
        // A block whose members have locations takes none itself, but still moves the count.
        if !members.any(|member| member.decorations.has(Decoration::Location)) {
            for (other, taken) in &given {
                if *other == class && *next < taken.end && taken.start < next.saturating_add(count)
                {
                    *next = taken.end;
                }
            }
            let decorations = &mut module.globals[id].decorations;
            decorations.add(Decoration::Location, &[*next]);
        }
        *next = next.saturating_add(count);
    }
}

/// In ascending order.
fn given_locations(module: &Module, stage: Stage) -> Vec<(StorageClass, Range<u32>)> {
    let mut given = Vec::new();
    for (id, global) in module.globals.iter() {
        let ty = per_vertex_type(module, id, stage);
        let block = module.types.as_struct(ty);
        let members = block.into_iter().flat_map(|block| &block.members);
        let parts = members.map(|member| (&member.decorations, member.ty));
        for (decorations, ty) in parts.chain([(&global.decorations, ty)]) {
            if let Some(first) = decorations.literal(Decoration::Location) {
                let end = first.saturating_add(count(module, global.class, stage, ty));
                given.push((global.class, first..end));
            }
        }
    }
    given.sort_by_key(|(_, locations)| locations.start);
    given
}

fn count(module: &Module, class: StorageClass, stage: Stage, ty: Type) -> u32 {
    match (class, stage) {
        (StorageClass::UniformConstant, _) => sum_over_leaves(module, ty, &|_| 1),
        // By OpenGL's rule, a vertex input's vector takes one location however wide it is.
        (StorageClass::Input, Stage::Vertex) => {
            sum_over_leaves(module, ty, &|shape| shape.columns.into())
        }
        _ => location_count(module, ty),
    }
}
