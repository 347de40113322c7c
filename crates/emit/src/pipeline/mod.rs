//! Writes the stages of a pipeline so that they fit together.
//!
//! Vulkan asks little of two stages: their locations must meet. The other APIs want more, such as equal types,
//! interpolation, names and versions. So these are settled here, before each stage is written by itself.

mod names;

use glisten_caps::{Atom, AtomSet, Stage};
use glisten_grammar::{Decoration, ExecutionMode, StorageClass};
use glisten_ir::interface::{INTERPOLATION, Varying, varyings};
use glisten_ir::*;
pub use names::name_for_opengl;

use crate::legalize::legalize;
use crate::shader::Shader;
use crate::support::Legal;
use crate::{Options, Output, SlotApi, Slots, output_of};

/// What both stages declare at one location.
#[derive(Clone, Debug)]
pub struct Agreed {
    pub location: u32,
    pub ty: Type,
    /// No variable of any stage has it but the two at this location.
    pub name: String,
    pub decorations: Decorations,
}

/// What a stage has agreed on with the one before it, and with the one after it.
#[derive(Clone, Debug, Default)]
pub struct Neighbours {
    inputs: Option<Vec<Agreed>>,
    outputs: Option<Vec<Agreed>>,
}

impl Neighbours {
    pub fn agreed(&self, class: StorageClass) -> Option<&[Agreed]> {
        match class {
            StorageClass::Input => self.inputs.as_deref(),
            _ => self.outputs.as_deref(),
        }
    }

    pub fn at(&self, class: StorageClass, location: u32) -> Option<&Agreed> {
        let mut all = self.agreed(class)?.iter();
        all.find(|agreed| agreed.location == location)
    }
}

/// Takes modules of one entry point each, in the order of their stages. They differ in `profile` and `depth` alone.
pub fn emit_pipeline(mut modules: Vec<Module>, options: &[Options]) -> Legal<Vec<Output>> {
    let api = SlotApi::of(options[0].language, &options[0].profile);
    share_tessellation_modes(&mut modules);
    if api == SlotApi::OpenGl {
        name_for_opengl(&mut modules);
    }
    let neighbours = agree(&modules);
    let slots = Slots::assign(&modules.iter().collect::<Vec<_>>(), api, &options[0].slots)?;
    let legalize_all = |versions: AtomSet| {
        let mut shaders: Vec<Shader> = Vec::new();
        for (index, module) in modules.iter().enumerate() {
            let mut slots = slots[index].clone();
            // A stage may take more of OpenGL's units as it pairs textures with samplers.
            if let Some(earlier) = shaders.last() {
                slots.taken = earlier.slots.taken.clone();
            }
            let mut options = options[index].clone();
            options.profile = options.profile.union(&versions);
            shaders.push(legalize(
                module.clone(),
                slots,
                neighbours[index].clone(),
                &options,
            )?);
        }
        Legal::Ok(shaders)
    };
    let mut shaders = legalize_all(AtomSet::EMPTY)?;
    // ESSL links only shaders of one version, and GLSL's version decides whether stages meet by name.
    let versions = |shader: &Shader| {
        AtomSet::closure(
            shader
                .support
                .atoms
                .iter()
                .filter(|&atom| Atom::is_version(atom)),
        )
    };
    let all = shaders
        .iter()
        .fold(AtomSet::EMPTY, |all, shader| all.union(&versions(shader)));
    if api == SlotApi::OpenGl && shaders.iter().any(|shader| versions(shader) != all) {
        let first = std::mem::replace(&mut shaders, legalize_all(all)?);
        for (shader, first) in shaders.iter_mut().zip(first) {
            shader.support.upgrades = first.support.upgrades;
        }
    }
    let outputs = shaders.into_iter().zip(options);
    Ok(outputs
        .map(|(shader, options)| output_of(shader, options))
        .collect())
}

/// SPIR-V lets either stage set the tessellator. GLSL wants most of that in one, and HLSL in the other.
fn share_tessellation_modes(modules: &mut [Module]) {
    use ExecutionMode as M;
    const SHARED: [ExecutionMode; 10] = [
        M::Triangles,
        M::Quads,
        M::Isolines,
        M::SpacingEqual,
        M::SpacingFractionalEven,
        M::SpacingFractionalOdd,
        M::VertexOrderCw,
        M::VertexOrderCcw,
        M::PointMode,
        M::OutputVertices,
    ];
    let mut entries: Vec<&mut EntryPoint> = modules
        .iter_mut()
        .map(|it| &mut it.entry_points[0])
        .collect();
    entries.retain(|entry| matches!(entry.stage, Stage::TessControl | Stage::TessEvaluation));
    let all = entries.iter().flat_map(|entry| &entry.modes.0);
    let shared: Vec<_> = all
        .filter(|mode| SHARED.contains(&mode.kind))
        .cloned()
        .collect();
    for entry in entries {
        for mode in &shared {
            if !entry.modes.has(mode.kind) {
                entry.modes.0.push(mode.clone());
            }
        }
    }
}

fn agree(modules: &[Module]) -> Vec<Neighbours> {
    let mut all = vec![Neighbours::default(); modules.len()];
    let mut names = names::Unused::in_any_of(modules);
    for index in 1..modules.len() {
        let [writer, reader] = [&modules[index - 1], &modules[index]];
        let written = varyings(writer, &writer.entry_points[0], StorageClass::Output);
        let read = varyings(reader, &reader.entry_points[0], StorageClass::Input);
        // Only GLSL has these, and it keeps them as they are declared.
        let is_wide = |varying: &Varying| varying.shape.scalar.bits() == 64;
        if written.iter().any(is_wide) || writer.entry_points[0].modes.has(ExecutionMode::Xfb) {
            continue;
        }
        let mut agreed: Vec<Agreed> = Vec::new();
        for first in &written {
            if agreed.iter().any(|known| known.location == first.location) {
                continue;
            }
            let is_here = |varying: &&Varying| varying.location == first.location;
            let ends = written
                .iter()
                .chain(&read)
                .filter(is_here)
                .map(|it| it.components().end);
            let rows = ends.max().unwrap_or(1).min(4) as u8;
            agreed.push(Agreed {
                location: first.location,
                ty: Type::vector(first.shape.scalar, rows),
                name: names.claim(writer, first),
                decorations: carried(read.iter().find(is_here).unwrap_or(first)),
            });
        }
        all[index - 1].outputs = Some(agreed.clone());
        all[index].inputs = Some(agreed);
    }
    all
}

/// How a varying gets to the next stage. In Vulkan, the stage that reads it decides.
fn carried(varying: &Varying) -> Decorations {
    let mut decorations = Decorations::default();
    for kind in INTERPOLATION {
        let is_implied = kind == Decoration::Flat && varying.shape.scalar.is_integer();
        if varying.decorations.has(kind) || is_implied {
            decorations.add(kind, &[]);
        }
    }
    for kind in [Decoration::Patch, Decoration::PerPrimitiveEXT] {
        if varying.decorations.has(kind) {
            decorations.add(kind, &[]);
        }
    }
    decorations
}
