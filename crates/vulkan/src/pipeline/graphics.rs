//! Graphics pipelines. A pipeline has up to four parts, each from its own create info or from a library. A library is
//! a pipeline that may lack some.

use std::sync::Arc;

use ash::vk::{self, PipelineCreateFlags2KHR as Flags, ShaderStageFlags};

use super::Creation;
use super::Pipeline;
use super::program::{Stages, check};
use super::reader::Reader;
use super::shader::Stage;
use super::state::{COMPILED, GraphicsState, Parts, part_of};
use crate::abi::{find, list, optional};
use crate::object::Handle;

const AFTER_RASTERIZATION: Parts =
    Parts::from_raw(Parts::FRAGMENT_SHADER.as_raw() | Parts::FRAGMENT_OUTPUT_INTERFACE.as_raw());

#[derive(Default)]
pub struct Graphics {
    /// Those whose state it has.
    pub parts: Parts,
    pub state: GraphicsState,
    pub dynamic: Vec<vk::DynamicState>,
    pub stages: Stages,
}

impl Graphics {
    pub fn new(
        device: &Creation,
        info: &vk::GraphicsPipelineCreateInfo,
        flags: Flags,
    ) -> Result<Graphics, String> {
        let libraries = find::<vk::PipelineLibraryCreateInfoKHR>(info.p_next);
        let libraries = libraries.map_or(&[][..], |all| list(all.p_libraries, all.library_count));
        let is_library = flags.contains(Flags::LIBRARY);
        let own_parts = match find::<vk::GraphicsPipelineLibraryCreateInfoEXT>(info.p_next) {
            Some(given) => given.flags,
            None if is_library || !libraries.is_empty() => Parts::empty(),
            None => {
                Parts::VERTEX_INPUT_INTERFACE
                    | Parts::PRE_RASTERIZATION_SHADERS
                    | AFTER_RASTERIZATION
            }
        };
        let mut pipeline = Graphics::default();
        for library in libraries {
            if let Pipeline::Graphics(library) = &**library.get() {
                pipeline.link(library)?;
            }
        }
        let own_stages = pipeline.read(device, info, own_parts)?;
        if !is_library {
            pipeline.stages.layout = info.layout.optional().map(|layout| layout.core.clone());
        }

        // Otherwise it is compiled at its first draw.
        let is_fast_link =
            !libraries.is_empty() && !flags.contains(Flags::LINK_TIME_OPTIMIZATION_EXT);
        let is_settled = !pipeline.dynamic.iter().any(|it| COMPILED.contains(it));
        if is_settled && !is_library && !is_fast_link {
            let state = pipeline.state.static_part();
            pipeline.stages.program(device, state)?;
        } else {
            for stage in own_stages {
                check(device, &stage)?;
            }
        }
        Ok(pipeline)
    }

    fn link(&mut self, library: &Graphics) -> Result<(), String> {
        self.parts |= library.parts;
        self.dynamic.extend(&library.dynamic);
        // Either of the last two parts may be the one that asks for sample shading.
        let share = self
            .state
            .least_shaded_share
            .max(library.state.least_shaded_share);
        self.state.take(&library.state, library.parts);
        self.state.least_shaded_share = share;
        for stage in library.stages.iter() {
            self.stages.set(stage.flag, Some(stage.clone()))?;
        }
        Ok(())
    }

    /// Adds the parts that a create info describes, and gives their stages.
    fn read(
        &mut self,
        device: &Creation,
        info: &vk::GraphicsPipelineCreateInfo,
        mut parts: Parts,
    ) -> Result<Vec<Arc<Stage>>, String> {
        self.parts |= parts;
        if let Some(all) = optional(info.p_dynamic_state) {
            let states = list(all.p_dynamic_states, all.dynamic_state_count).iter();
            self.dynamic
                .extend(states.filter(|&&state| parts.intersects(part_of(state))));
        }
        let mut stages = Vec::new();
        if parts.contains(Parts::PRE_RASTERIZATION_SHADERS) {
            stages = self.add_stages(device, info, |flag| flag != ShaderStageFlags::FRAGMENT)?;
            let tessellates = self.stages.has(ShaderStageFlags::TESSELLATION_CONTROL);
            self.reader().before_rasterization(info, tessellates);
        }
        if self.stages.has(ShaderStageFlags::MESH_EXT) {
            self.parts &= !Parts::VERTEX_INPUT_INTERFACE;
        } else if parts.contains(Parts::VERTEX_INPUT_INTERFACE) {
            self.reader().input(info)?;
        }
        if self.reader().always_discards() {
            parts &= !AFTER_RASTERIZATION;
            self.stages.set(ShaderStageFlags::FRAGMENT, None)?;
        }
        if parts.contains(Parts::FRAGMENT_SHADER) {
            stages
                .extend(self.add_stages(device, info, |flag| flag == ShaderStageFlags::FRAGMENT)?);
        }
        if parts.intersects(AFTER_RASTERIZATION) {
            self.reader().after_rasterization(info, parts);
        }
        Ok(stages)
    }

    fn reader(&mut self) -> Reader<'_> {
        Reader {
            state: &mut self.state,
            dynamic: &self.dynamic,
        }
    }

    fn add_stages(
        &mut self,
        device: &Creation,
        info: &vk::GraphicsPipelineCreateInfo,
        is_wanted: impl Fn(ShaderStageFlags) -> bool,
    ) -> Result<Vec<Arc<Stage>>, String> {
        let layout = info.layout.optional().map(|layout| layout.core.clone());
        let layout = layout.unwrap_or_default();
        let mut stages = Vec::new();
        for given in list(info.p_stages, info.stage_count) {
            if is_wanted(given.stage) {
                let stage = Arc::new(Stage::new(device, given, &layout));
                self.stages.set(given.stage, Some(stage.clone()))?;
                stages.push(stage);
            }
        }
        Ok(stages)
    }
}
