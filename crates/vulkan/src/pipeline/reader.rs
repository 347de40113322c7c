//! Reads the state in a graphics pipeline's create info. A pointer in it that Vulkan says is ignored may be anything,
//! so each is followed only under its condition.

use ash::vk::{self, DynamicState as Dynamic};
use glisten_device::image::CompareOp;
use glisten_device::state::*;

use super::state::*;
use crate::abi::{find, list, optional};
use crate::image::variant;
use crate::object::Handle;
use crate::physical::formats::format_of;

pub struct Reader<'a> {
    pub state: &'a mut GraphicsState,
    pub dynamic: &'a [Dynamic],
}

impl Reader<'_> {
    fn is_static(&self, states: &[Dynamic]) -> bool {
        !states.iter().any(|state| self.dynamic.contains(state))
    }

    pub fn always_discards(&self) -> bool {
        self.state.discards && self.is_static(&[Dynamic::RASTERIZER_DISCARD_ENABLE])
    }

    pub fn input(&mut self, info: &vk::GraphicsPipelineCreateInfo) -> Result<(), String> {
        if self.is_static(&[Dynamic::VERTEX_INPUT_EXT])
            && let Some(input) = optional(info.p_vertex_input_state)
        {
            self.vertex_input(input)?;
        }
        if let Some(assembly) = optional(info.p_input_assembly_state) {
            self.state.topology = variant(Topology::ALL, assembly.topology.as_raw());
            self.state.restarts = assembly.primitive_restart_enable != 0;
        }
        Ok(())
    }

    pub fn before_rasterization(
        &mut self,
        info: &vk::GraphicsPipelineCreateInfo,
        tessellates: bool,
    ) {
        if tessellates && let Some(given) = optional(info.p_tessellation_state) {
            self.state.patch_size = given.patch_control_points;
            if let Some(more) =
                find::<vk::PipelineTessellationDomainOriginStateCreateInfo>(given.p_next)
            {
                self.state.domain_origin = variant(DomainOrigin::ALL, more.domain_origin.as_raw());
            }
        }
        if let Some(rasterization) = optional(info.p_rasterization_state) {
            self.rasterization(rasterization);
        }
        if !self.always_discards()
            && let Some(viewports) = optional(info.p_viewport_state)
        {
            self.viewports(viewports);
        }
    }

    /// For the fragment shader's part, the output's, or both.
    pub fn after_rasterization(&mut self, info: &vk::GraphicsPipelineCreateInfo, parts: Parts) {
        let has_output = parts.contains(Parts::FRAGMENT_OUTPUT_INTERFACE);
        if let Some(multisample) = optional(info.p_multisample_state) {
            if multisample.sample_shading_enable != 0 {
                self.state.least_shaded_share = multisample.min_sample_shading;
            }
            if has_output {
                self.multisample(multisample);
            }
        }
        let has_depth_stencil = match info.render_pass.optional() {
            _ if has_output => self.attachments(info),
            Some(pass) => {
                pass.subpasses[info.subpass as usize].depth_stencil != vk::ATTACHMENT_UNUSED
            }
            None => true,
        };
        if parts.contains(Parts::FRAGMENT_SHADER)
            && has_depth_stencil
            && let Some(tests) = optional(info.p_depth_stencil_state)
        {
            self.depth_stencil(tests);
        }
        if has_output
            && self.state.colors.iter().any(Option::is_some)
            && let Some(blending) = optional(info.p_color_blend_state)
        {
            self.blending(blending);
        }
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
        state.depth_bias = depth_bias_of(&vk::DepthBiasInfoEXT {
            p_next: info.p_next,
            depth_bias_constant_factor: info.depth_bias_constant_factor,
            depth_bias_clamp: info.depth_bias_clamp,
            depth_bias_slope_factor: info.depth_bias_slope_factor,
            ..Default::default()
        });
        if let Some(given) = find::<vk::PipelineRasterizationStateStreamCreateInfoEXT>(info.p_next)
        {
            state.rasterized_stream = given.rasterization_stream;
        }
        if let Some(given) =
            find::<vk::PipelineRasterizationConservativeStateCreateInfoEXT>(info.p_next)
        {
            state.conservative = variant(
                Conservative::ALL,
                given.conservative_rasterization_mode.as_raw(),
            );
        }
        state.line_width = info.line_width;
        if let Some(clip) =
            find::<vk::PipelineRasterizationDepthClipStateCreateInfoEXT>(info.p_next)
        {
            state.clips_depth = Some(clip.depth_clip_enable != 0);
        }
        if let Some(lines) = find::<vk::PipelineRasterizationLineStateCreateInfoKHR>(info.p_next) {
            state.line_mode = line_mode_of(lines.line_rasterization_mode);
            state.stipples_lines = lines.stippled_line_enable != 0;
            state.line_stipple = Stipple {
                factor: lines.line_stipple_factor,
                pattern: lines.line_stipple_pattern,
            };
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
        state.alpha_to_coverage = info.alpha_to_coverage_enable != 0;
        state.alpha_to_one = info.alpha_to_one_enable != 0;
        if let Some(given) = find::<vk::PipelineSampleLocationsStateCreateInfoEXT>(info.p_next) {
            state.has_sample_locations = given.sample_locations_enable != 0;
            let may_count = self.state.has_sample_locations
                || !self.is_static(&[Dynamic::SAMPLE_LOCATIONS_ENABLE_EXT]);
            if may_count && self.is_static(&[Dynamic::SAMPLE_LOCATIONS_EXT]) {
                self.state.sample_locations = sample_locations_of(&given.sample_locations_info);
            }
        }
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
        self.state.set_colors(formats, locations);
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
        let usual = vk::PipelineColorBlendAdvancedStateCreateInfoEXT::default()
            .src_premultiplied(true)
            .dst_premultiplied(true);
        let advanced = find(info.p_next).unwrap_or(&usual);
        state.advanced_blends.fill(vk::ColorBlendAdvancedEXT {
            src_premultiplied: advanced.src_premultiplied,
            dst_premultiplied: advanced.dst_premultiplied,
            blend_overlap: advanced.blend_overlap,
            ..Default::default()
        });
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
