//! Joins stages into programs. Whole pipelines, linked libraries and shader objects all draw through this, so a set of
//! stages is compiled once for each static state, however it came together.

use std::sync::{Arc, Mutex, Weak};

use ash::vk::ShaderStageFlags as Flags;
use glisten_base::unpoisoned;
use glisten_device::state::StaticState;
use glisten_device::{GraphicsProgram, PipelineLayout, SetLayout};

use super::shader::{Stage, compile};
use crate::device::Device;

/// In the order in which they run.
pub const GRAPHICS_STAGES: [(Flags, glisten_caps::Stage); 7] = {
    use glisten_caps::Stage::*;
    [
        (Flags::VERTEX, Vertex),
        (Flags::TESSELLATION_CONTROL, TessControl),
        (Flags::TESSELLATION_EVALUATION, TessEvaluation),
        (Flags::GEOMETRY, Geometry),
        (Flags::TASK_EXT, Task),
        (Flags::MESH_EXT, Mesh),
        (Flags::FRAGMENT, Fragment),
    ]
};

fn position_of(flag: Flags) -> Result<usize, String> {
    let position = GRAPHICS_STAGES.iter().position(|each| each.0 == flag);
    position.ok_or_else(|| format!("the stage {flag:?} does not draw"))
}

#[derive(Default)]
pub struct Programs(Mutex<Vec<Known>>);

struct Known {
    stages: Vec<Weak<Stage>>,
    layout: Option<PipelineLayout>,
    program: GraphicsProgram,
}

/// The shaders of a draw.
#[derive(Clone, Default)]
pub struct Stages {
    each: [Option<Arc<Stage>>; GRAPHICS_STAGES.len()],
    /// The sets that it lacks are those of the stages' own layouts.
    pub layout: Option<PipelineLayout>,
}

impl Stages {
    pub fn set(&mut self, flag: Flags, stage: Option<Arc<Stage>>) -> Result<(), String> {
        self.each[position_of(flag)?] = stage;
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Stage>> {
        self.each.iter().flatten()
    }

    pub fn has(&self, flags: Flags) -> bool {
        self.iter().any(|stage| flags.contains(stage.flag))
    }

    pub fn program(
        &self,
        device: &Device,
        mut state: StaticState,
    ) -> Result<GraphicsProgram, String> {
        if !self.has(Flags::VERTEX) {
            state.attributes.clear();
        }
        let first = self
            .iter()
            .next()
            .ok_or("a draw needs a pipeline, or shaders")?;
        let is_it = |known: &&Known| {
            let stages = known.stages.iter().map(Weak::as_ptr);
            stages.eq(self.iter().map(Arc::as_ptr))
                && known.layout == self.layout
                && *known.program.state() == state
        };
        if let Some(known) = unpoisoned(first.programs.0.lock()).iter().find(is_it) {
            return Ok(known.program.clone());
        }
        // Other threads may meanwhile link the same first stage to others.
        let program = self.compile(device, state)?;
        let mut programs = unpoisoned(first.programs.0.lock());
        programs.retain(|known| known.stages.iter().all(|stage| stage.strong_count() > 0));
        programs.push(Known {
            stages: self.iter().map(Arc::downgrade).collect(),
            layout: self.layout.clone(),
            program: program.clone(),
        });
        Ok(program)
    }

    fn compile(&self, device: &Device, state: StaticState) -> Result<GraphicsProgram, String> {
        let layout = self.whole_layout()?;
        let stages: Vec<&Stage> = self.iter().map(Arc::as_ref).collect();
        compile(device, &stages, |mut shaders| {
            for shader in &mut shaders {
                shader.options.layout = layout.clone();
            }
            let present = GRAPHICS_STAGES.iter().filter(|each| self.has(each.0));
            GraphicsProgram::compile(present.map(|each| each.1).zip(shaders).collect(), state)
        })
    }

    /// A stage that is made apart may have no layout, or an empty one, for a set that only others use.
    fn whole_layout(&self) -> Result<PipelineLayout, String> {
        let empty = SetLayout::new([])?;
        let own = self.iter().map(|stage| &stage.options.layout);
        let sets = own.chain(&self.layout).flat_map(PipelineLayout::sets);
        PipelineLayout::new(sets.filter(|(_, set)| *set != empty).cloned())
    }
}

/// Finds what a stage cannot do, where it is not yet known what it will be compiled with.
pub fn check(device: &Device, stage: &Stage) -> Result<(), String> {
    let (_, kind) = GRAPHICS_STAGES[position_of(stage.flag)?];
    compile(device, &[stage], |mut shaders| {
        GraphicsProgram::check(kind, shaders.remove(0))
    })
}
