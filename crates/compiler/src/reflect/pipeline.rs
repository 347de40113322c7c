//! Merges the descriptions of a pipeline's stages into that of its layout.

use glisten_base::Diagnostic;
use glisten_emit::SlotMap;

use super::{InStage, Reflection, Variable, all_slots, describe};
use crate::Pipeline;

pub fn reflect_pipeline(
    pipeline: &Pipeline,
    version: u8,
    map: &SlotMap,
) -> Result<Reflection, Diagnostic> {
    let modules: Vec<_> = pipeline.modules.iter().collect();
    let mut renamed = pipeline.modules.clone();
    glisten_emit::name_for_opengl(&mut renamed);
    let mut whole: Option<Reflection> = None;
    for (index, slots) in all_slots(&modules, map).into_iter().enumerate() {
        let mut own = describe(modules[index], version, map, slots)?;
        let for_opengl = describe(&renamed[index], version, map, Vec::new())?;
        let variables = own.resources.iter_mut().chain(&mut own.push_constants);
        let twins = for_opengl
            .resources
            .iter()
            .chain(&for_opengl.push_constants);
        for (variable, twin) in variables.zip(twins) {
            note_stage(variable, twin, own.entry_points[0].stage.name());
        }
        match &mut whole {
            Some(whole) => merge(whole, own),
            None => whole = Some(own),
        }
    }
    let mut whole = whole.expect("a pipeline has a stage");
    whole
        .resources
        .sort_by_key(|resource| (resource.set, resource.binding));
    whole
        .specialization_constants
        .sort_by_key(|constant| constant.id);
    Ok(whole)
}

fn note_stage(variable: &mut Variable, for_opengl: &Variable, stage: &'static str) {
    let stages = variable.stages.insert(Vec::new());
    if variable.used != Some(true) {
        return;
    }
    stages.push(stage);
    let opengl_name = match for_opengl.members {
        Some(_) => Some(for_opengl.type_name.clone()),
        None => for_opengl.name.clone(),
    };
    let slots = variable.slots.clone().unwrap_or_default();
    variable
        .by_stage
        .insert(stage, InStage { slots, opengl_name });
}

fn merge(whole: &mut Reflection, mut stage: Reflection) {
    let lists = [
        &mut stage.resources,
        &mut stage.push_constants,
        &mut stage.references,
    ];
    for list in lists {
        shift_references(list, whole.references.len());
    }
    for entry in &mut stage.entry_points {
        shift_references(&mut entry.inputs, whole.references.len());
        shift_references(&mut entry.outputs, whole.references.len());
    }
    whole.references.extend(stage.references);
    whole.entry_points.extend(stage.entry_points);
    for resource in stage.resources {
        let shape = |it: &Variable| {
            let image = it.image.as_ref()?;
            Some((
                image.dimension.clone(),
                image.arrayed,
                image.multisampled,
                image.texel.clone(),
            ))
        };
        let is_same = |known: &Variable| {
            resource.binding.is_some()
                && (known.set, known.binding, known.kind)
                    == (resource.set, resource.binding, resource.kind)
                // A bindless table is declared once for each type of image in it.
                && (shape(known) == shape(&resource))
        };
        match whole.resources.iter().position(is_same) {
            Some(index) => absorb(&mut whole.resources[index], resource),
            None => whole.resources.push(resource),
        }
    }
    // Stages that declare other ranges of the push constants keep an entry each, as Vulkan's layout does.
    let range = |block: &Variable| {
        let offsets = block
            .members
            .iter()
            .flatten()
            .filter_map(|member| member.offset);
        (offsets.min(), block.size)
    };
    for block in stage.push_constants {
        match whole
            .push_constants
            .iter()
            .position(|known| range(known) == range(&block))
        {
            Some(index) => absorb(&mut whole.push_constants[index], block),
            None => whole.push_constants.push(block),
        }
    }
    for constant in stage.specialization_constants {
        if whole
            .specialization_constants
            .iter()
            .all(|known| known.id != constant.id)
        {
            whole.specialization_constants.push(constant);
        }
    }
    add_missing(
        &mut whole.requirements.capabilities,
        stage.requirements.capabilities,
    );
    add_missing(
        &mut whole.requirements.extensions,
        stage.requirements.extensions,
    );
}

/// Keeps the declaration that is used, and of two such the larger.
fn absorb(known: &mut Variable, mut other: Variable) {
    let extent = |it: &Variable| {
        let length = it
            .array
            .first()
            .map(|array| array.length.unwrap_or(u32::MAX));
        (it.used, length, it.size)
    };
    let mut stages = known.stages.take().unwrap_or_default();
    add_missing(&mut stages, other.stages.take().unwrap_or_default());
    let mut by_stage = std::mem::take(&mut known.by_stage);
    by_stage.append(&mut other.by_stage);
    if extent(&other) > extent(known) {
        *known = other;
    }
    known.stages = Some(stages);
    known.by_stage = by_stage;
}

fn add_missing<T: PartialEq>(all: &mut Vec<T>, more: Vec<T>) {
    for item in more {
        if !all.contains(&item) {
            all.push(item);
        }
    }
}

fn shift_references(variables: &mut [Variable], distance: usize) {
    for variable in variables {
        variable.reference = variable.reference.map(|index| index + distance);
        shift_references(
            variable.members.as_deref_mut().unwrap_or_default(),
            distance,
        );
    }
}
