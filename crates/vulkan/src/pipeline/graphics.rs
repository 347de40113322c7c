//! Reads a graphics pipeline's create info. A pointer in it that Vulkan says is ignored may be anything, so each is
//! followed only under its condition.

use std::sync::Mutex;

use ash::vk::{self, DynamicState as Dynamic};
use glisten_device::image::{CompareOp, Format};
use glisten_device::state::*;
use glisten_device::{Backend, GraphicsProgram, unpoisoned};

use super::shader::{Stage, compile};
use super::state::{COMPILED, GraphicsState, VertexAttribute, line_mode_of, viewport_of};
use crate::abi::{find, list, optional};
use crate::device::Device;
use crate::image::variant;
use crate::object::Handle;
use crate::physical::formats::format_of;
use crate::physical::limits::MAX_VERTEX_BINDINGS;

pub struct Graphics {
    pub state: GraphicsState,
    pub dynamic: Vec<Dynamic>,
    vertex: Stage,
    fragment: Option<Stage>,
    /// One for each static state that it has been drawn with. Most pipelines have only one.
    programs: Mutex<Vec<GraphicsProgram>>,
}

impl Graphics {
    pub fn new(device: &Device, info: &vk::GraphicsPipelineCreateInfo) -> Result<Graphics, String> {
        let dynamic = optional(info.p_dynamic_state)
            .map(|all| list(all.p_dynamic_states, all.dynamic_state_count));
        let mut reader = Reader {
            state: GraphicsState::default(),
            dynamic: dynamic.unwrap_or_default(),
        };
        let rasterizes = reader.read(info)?;
        let mut vertex = None;
        let mut fragment = None;
        for given in list(info.p_stages, info.stage_count) {
            let stage = Some(Stage::new(device, given, &info.layout.get().core));
            match given.stage {
                vk::ShaderStageFlags::VERTEX => vertex = stage,
                vk::ShaderStageFlags::FRAGMENT if rasterizes => fragment = stage,
                vk::ShaderStageFlags::FRAGMENT => {}
                other => {
                    return Err(format!(
                        "cannot make a pipeline: the stage {other:?} is not supported"
                    ));
                }
            }
        }
        let pipeline = Graphics {
            dynamic: reader.dynamic.into(),
            state: reader.state,
            vertex: vertex.ok_or("cannot make a pipeline without a vertex shader")?,
            fragment,
            programs: Mutex::default(),
        };
        if pipeline
            .dynamic
            .iter()
            .any(|state| COMPILED.contains(state))
        {
            pipeline.check(device)?;
        } else {
            pipeline.program(device, &pipeline.state)?;
        }
        Ok(pipeline)
    }

    /// Finds what the shaders cannot do in any state, without the cost of machine code.
    fn check(&self, device: &Device) -> Result<(), String> {
        let mut state = self.state.static_part();
        if self.dynamic.contains(&Dynamic::VERTEX_INPUT_EXT) {
            let locations = 0..MAX_VERTEX_BINDINGS as u32;
            state.attributes = locations
                .map(|location| (location, Format::R32G32B32A32_UINT))
                .collect();
        }
        state.samples = 1;
        compile(
            device,
            [Some(&self.vertex), self.fragment.as_ref()],
            |mut shaders| {
                for shader in shaders.iter_mut().flatten() {
                    shader.options.backend = Backend::Interpreter;
                }
                let [vertex, fragment] = shaders;
                GraphicsProgram::compile(vertex.expect("the stage was given"), fragment, state)
                    .map(drop)
            },
        )
    }

    pub fn program(
        &self,
        device: &Device,
        state: &GraphicsState,
    ) -> Result<GraphicsProgram, String> {
        let state = state.static_part();
        let mut programs = unpoisoned(self.programs.lock());
        if let Some(known) = programs.iter().find(|program| *program.state() == state) {
            return Ok(known.clone());
        }
        let program = compile(
            device,
            [Some(&self.vertex), self.fragment.as_ref()],
            |[vertex, fragment]| {
                GraphicsProgram::compile(vertex.expect("the stage was given"), fragment, state)
            },
        )?;
        programs.push(program.clone());
        Ok(program)
    }
}

struct Reader<'a> {
    state: GraphicsState,
    dynamic: &'a [Dynamic],
}

impl Reader<'_> {
    fn is_static(&self, states: &[Dynamic]) -> bool {
        !states.iter().any(|state| self.dynamic.contains(state))
    }

    /// Says whether any primitive can get past the vertex shader.
    fn read(&mut self, info: &vk::GraphicsPipelineCreateInfo) -> Result<bool, String> {
        if self.is_static(&[Dynamic::VERTEX_INPUT_EXT])
            && let Some(input) = optional(info.p_vertex_input_state)
        {
            self.vertex_input(input)?;
        }
        if let Some(assembly) = optional(info.p_input_assembly_state) {
            self.state.topology = variant(Topology::ALL, assembly.topology.as_raw());
            self.state.restarts = assembly.primitive_restart_enable != 0;
        }
        if let Some(rasterization) = optional(info.p_rasterization_state) {
            self.rasterization(rasterization);
        }
        if self.state.discards && self.is_static(&[Dynamic::RASTERIZER_DISCARD_ENABLE]) {
            return Ok(false);
        }
        if let Some(viewports) = optional(info.p_viewport_state) {
            self.viewports(viewports);
        }
        if let Some(multisample) = optional(info.p_multisample_state) {
            self.multisample(multisample);
        }
        let has_depth_stencil = self.attachments(info);
        if has_depth_stencil && let Some(tests) = optional(info.p_depth_stencil_state) {
            self.depth_stencil(tests);
        }
        if self.state.colors.iter().any(Option::is_some)
            && let Some(blending) = optional(info.p_color_blend_state)
        {
            self.blending(blending);
        }
        Ok(true)
    }

    fn vertex_input(
        &mut self,
        info: &vk::PipelineVertexInputStateCreateInfo,
    ) -> Result<(), String> {
        let state = &mut self.state;
        for binding in list(
            info.p_vertex_binding_descriptions,
            info.vertex_binding_description_count,
        ) {
            state.strides[binding.binding as usize] = binding.stride as usize;
            state.divisors[binding.binding as usize] =
                (binding.input_rate == vk::VertexInputRate::INSTANCE).then_some(1);
        }
        if let Some(more) = find::<vk::PipelineVertexInputDivisorStateCreateInfoKHR>(info.p_next) {
            for given in list(
                more.p_vertex_binding_divisors,
                more.vertex_binding_divisor_count,
            ) {
                if let Some(divisor) = &mut state.divisors[given.binding as usize] {
                    *divisor = given.divisor;
                }
            }
        }
        for given in list(
            info.p_vertex_attribute_descriptions,
            info.vertex_attribute_description_count,
        ) {
            state.attributes.push(VertexAttribute::new(given)?);
        }
        Ok(())
    }

    fn rasterization(&mut self, info: &vk::PipelineRasterizationStateCreateInfo) {
        let state = &mut self.state;
        state.clamps_depth = info.depth_clamp_enable != 0;
        state.discards = info.rasterizer_discard_enable != 0;
        state.polygon_mode = variant(PolygonMode::ALL, info.polygon_mode.as_raw());
        state.cull_mode = variant(CullMode::ALL, info.cull_mode.as_raw() as i32);
        state.front_face = variant(FrontFace::ALL, info.front_face.as_raw());
        state.biases_depth = info.depth_bias_enable != 0;
        state.depth_bias = DepthBias {
            constant: info.depth_bias_constant_factor,
            clamp: info.depth_bias_clamp,
            slope: info.depth_bias_slope_factor,
        };
        state.line_width = info.line_width;
        if let Some(clip) =
            find::<vk::PipelineRasterizationDepthClipStateCreateInfoEXT>(info.p_next)
        {
            state.clips_depth = Some(clip.depth_clip_enable != 0);
        }
        if let Some(lines) = find::<vk::PipelineRasterizationLineStateCreateInfoKHR>(info.p_next) {
            state.line_mode = line_mode_of(lines.line_rasterization_mode);
        }
        if let Some(given) =
            find::<vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT>(info.p_next)
        {
            state.provoking_vertex =
                variant(ProvokingVertex::ALL, given.provoking_vertex_mode.as_raw());
        }
    }

    fn viewports(&mut self, info: &vk::PipelineViewportStateCreateInfo) {
        self.state.viewport_count = info.viewport_count as usize;
        if self.is_static(&[Dynamic::VIEWPORT, Dynamic::VIEWPORT_WITH_COUNT]) {
            for (place, given) in self
                .state
                .viewports
                .iter_mut()
                .zip(list(info.p_viewports, info.viewport_count))
            {
                *place = viewport_of(given);
            }
        }
        if self.is_static(&[Dynamic::SCISSOR, Dynamic::SCISSOR_WITH_COUNT]) {
            for (place, given) in self
                .state
                .scissors
                .iter_mut()
                .zip(list(info.p_scissors, info.scissor_count))
            {
                *place = *given;
            }
        }
        if let Some(control) =
            find::<vk::PipelineViewportDepthClipControlCreateInfoEXT>(info.p_next)
        {
            self.state.is_depth_signed = control.negative_one_to_one != 0;
        }
    }

    fn multisample(&mut self, info: &vk::PipelineMultisampleStateCreateInfo) {
        if self.is_static(&[Dynamic::SAMPLE_MASK_EXT]) {
            self.state.sample_mask = optional(info.p_sample_mask).copied().unwrap_or(u32::MAX);
        }
        let state = &mut self.state;
        state.samples = info.rasterization_samples.as_raw();
        if info.sample_shading_enable != 0 {
            state.least_shaded_share = info.min_sample_shading;
        }
        state.alpha_to_coverage = info.alpha_to_coverage_enable != 0;
        state.alpha_to_one = info.alpha_to_one_enable != 0;
    }

    /// Reads the colour attachments, and says whether there is one for depth or stencil.
    fn attachments(&mut self, info: &vk::GraphicsPipelineCreateInfo) -> bool {
        let mut formats = Vec::new();
        let mut has_depth_stencil = false;
        let mut locations: &[u32] = &[];
        if let Some(pass) = info.render_pass.optional() {
            let subpass = &pass.subpasses[info.subpass as usize];
            let format =
                |&position: &u32| format_of(pass.attachments.get(position as usize)?.format);
            formats.extend(subpass.colors.iter().map(format));
            has_depth_stencil = subpass.depth_stencil != vk::ATTACHMENT_UNUSED;
        } else if let Some(rendering) = find::<vk::PipelineRenderingCreateInfo>(info.p_next) {
            let given = list(
                rendering.p_color_attachment_formats,
                rendering.color_attachment_count,
            );
            formats.extend(given.iter().copied().map(format_of));
            has_depth_stencil = [
                rendering.depth_attachment_format,
                rendering.stencil_attachment_format,
            ] != [vk::Format::UNDEFINED; 2];
            if let Some(moved) = find::<vk::RenderingAttachmentLocationInfoKHR>(info.p_next) {
                locations = list(
                    moved.p_color_attachment_locations,
                    moved.color_attachment_count,
                );
            }
        }
        for (index, (place, format)) in self.state.colors.iter_mut().zip(formats).enumerate() {
            let location = locations.get(index).copied().unwrap_or(index as u32);
            if location != vk::ATTACHMENT_UNUSED {
                *place = format.map(|format| (location, format));
            }
        }
        has_depth_stencil
    }

    fn depth_stencil(&mut self, info: &vk::PipelineDepthStencilStateCreateInfo) {
        let state = &mut self.state;
        let faces = [info.front, info.back];
        state.tests_depth = info.depth_test_enable != 0;
        state.writes_depth = info.depth_write_enable != 0;
        state.depth_compare_op = variant(CompareOp::ALL, info.depth_compare_op.as_raw());
        state.tests_depth_bounds = info.depth_bounds_test_enable != 0;
        state.depth_bounds = [info.min_depth_bounds, info.max_depth_bounds];
        state.tests_stencil = info.stencil_test_enable != 0;
        state.stencil_ops = faces;
        state.stencil_compare_masks = faces.map(|face| face.compare_mask);
        state.stencil_write_masks = faces.map(|face| face.write_mask);
        state.stencil_references = faces.map(|face| face.reference);
    }

    fn blending(&mut self, info: &vk::PipelineColorBlendStateCreateInfo) {
        let pieces = [
            Dynamic::COLOR_BLEND_ENABLE_EXT,
            Dynamic::COLOR_BLEND_EQUATION_EXT,
            Dynamic::COLOR_WRITE_MASK_EXT,
        ];
        let is_any_static = pieces.iter().any(|&piece| self.is_static(&[piece]));
        let has_static_enables = self.is_static(&[Dynamic::COLOR_WRITE_ENABLE_EXT]);
        let state = &mut self.state;
        state.has_logic_op = info.logic_op_enable != 0;
        state.logic_op = variant(LogicOp::ALL, info.logic_op.as_raw());
        state.blend_constants = info.blend_constants;
        let count = if is_any_static {
            info.attachment_count
        } else {
            0
        };
        for (index, given) in list(info.p_attachments, count).iter().enumerate() {
            state.blends[index] = given.blend_enable != 0;
            state.write_masks[index] = given.color_write_mask;
            state.blend_equations[index] = vk::ColorBlendEquationEXT {
                src_color_blend_factor: given.src_color_blend_factor,
                dst_color_blend_factor: given.dst_color_blend_factor,
                color_blend_op: given.color_blend_op,
                src_alpha_blend_factor: given.src_alpha_blend_factor,
                dst_alpha_blend_factor: given.dst_alpha_blend_factor,
                alpha_blend_op: given.alpha_blend_op,
            };
        }
        if has_static_enables
            && let Some(writes) = find::<vk::PipelineColorWriteCreateInfoEXT>(info.p_next)
        {
            let enables = list(writes.p_color_write_enables, writes.attachment_count);
            for (is_disabled, &enable) in state.is_write_disabled.iter_mut().zip(enables) {
                *is_disabled = enable == 0;
            }
        }
    }
}

impl VertexAttribute {
    pub fn new(given: &vk::VertexInputAttributeDescription) -> Result<VertexAttribute, String> {
        let unknown = || {
            format!(
                "vertex attributes of the format {:?} are not supported",
                given.format
            )
        };
        Ok(VertexAttribute {
            location: given.location,
            binding: given.binding as usize,
            format: format_of(given.format).ok_or_else(unknown)?,
            offset: given.offset as usize,
        })
    }
}
