//! All of a graphics pipeline's state, flattened into one struct. A pipeline has one, and so has a command buffer:
//! binding the pipeline copies the pieces that are not dynamic.

use ash::vk;
use glisten_device::image::{CompareOp, Format};
use glisten_device::state::*;
use glisten_device::{Memory, Rectangle};

use crate::abi::{find, list};
use crate::image::variant;
use crate::physical::limits::{MAX_COLOR_ATTACHMENTS, MAX_VERTEX_BINDINGS, MAX_VIEWPORTS};

pub type Parts = vk::GraphicsPipelineLibraryFlagsEXT;
pub type PerColor<T> = [T; MAX_COLOR_ATTACHMENTS];

#[derive(Clone, Copy)]
pub struct VertexAttribute {
    pub location: u32,
    pub binding: usize,
    pub format: Format,
    pub offset: usize,
}

/// Arrays of two are for front and back faces.
#[derive(Clone, Default)]
pub struct GraphicsState {
    pub attributes: Vec<VertexAttribute>,
    pub strides: [usize; MAX_VERTEX_BINDINGS],
    pub divisors: [Option<u32>; MAX_VERTEX_BINDINGS],
    pub topology: Topology,
    pub restarts: bool,

    pub patch_size: u32,
    pub domain_origin: DomainOrigin,
    pub rasterized_stream: u32,
    pub viewport_count: usize,
    pub viewports: [Viewport; MAX_VIEWPORTS],
    pub scissors: [vk::Rect2D; MAX_VIEWPORTS],
    pub is_depth_signed: bool,
    pub clamps_depth: bool,
    /// If it is not given, it is the opposite of clamping.
    pub clips_depth: Option<bool>,
    pub discards: bool,
    pub polygon_mode: PolygonMode,
    pub conservative: Conservative,
    pub cull_mode: CullMode,
    pub front_face: FrontFace,
    pub provoking_vertex: ProvokingVertex,
    pub line_mode: LineMode,
    pub line_width: f32,
    pub stipples_lines: bool,
    pub line_stipple: Stipple,
    pub biases_depth: bool,
    pub depth_bias: DepthBias,

    pub samples: u32,
    pub sample_mask: u32,
    pub has_sample_locations: bool,
    pub sample_locations: Vec<[u8; 2]>,
    /// Zero without sample shading.
    pub least_shaded_share: f32,
    pub alpha_to_coverage: bool,
    pub alpha_to_one: bool,

    pub tests_depth: bool,
    pub writes_depth: bool,
    pub depth_compare_op: CompareOp,
    pub tests_depth_bounds: bool,
    pub depth_bounds: [f32; 2],
    pub tests_stencil: bool,
    /// Only their ops count.
    pub stencil_ops: [vk::StencilOpState; 2],
    pub stencil_compare_masks: [u32; 2],
    pub stencil_write_masks: [u32; 2],
    pub stencil_references: [u32; 2],

    /// The location and the format of each attachment that is in use.
    pub colors: PerColor<Option<(u32, Format)>>,
    pub blends: PerColor<bool>,
    pub blend_equations: PerColor<vk::ColorBlendEquationEXT>,
    /// For an equation whose op is an advanced one.
    pub advanced_blends: PerColor<vk::ColorBlendAdvancedEXT>,
    pub write_masks: PerColor<vk::ColorComponentFlags>,
    pub is_write_disabled: PerColor<bool>,
    pub has_logic_op: bool,
    pub logic_op: LogicOp,
    pub blend_constants: [f32; 4],
}

pub fn viewport_of(given: &vk::Viewport) -> Viewport {
    Viewport {
        corner: [given.x, given.y],
        size: [given.width, given.height],
        depth: [given.min_depth, given.max_depth],
    }
}

pub fn rectangle_of(given: &vk::Rect2D) -> Rectangle {
    let range = |start: i32, length: u32| start.max(0) as u32..length.saturating_add_signed(start);
    [
        range(given.offset.x, given.extent.width),
        range(given.offset.y, given.extent.height),
    ]
}

pub fn line_mode_of(mode: vk::LineRasterizationModeKHR) -> LineMode {
    match mode {
        vk::LineRasterizationModeKHR::BRESENHAM => LineMode::Bresenham,
        vk::LineRasterizationModeKHR::RECTANGULAR_SMOOTH => LineMode::Smooth,
        _ => LineMode::Rectangular,
    }
}

pub fn depth_bias_of(given: &vk::DepthBiasInfoEXT) -> DepthBias {
    let more = find::<vk::DepthBiasRepresentationInfoEXT>(given.p_next);
    let more = more.copied().unwrap_or_default();
    DepthBias {
        constant: given.depth_bias_constant_factor,
        clamp: given.depth_bias_clamp,
        slope: given.depth_bias_slope_factor,
        unit: variant(BiasUnit::ALL, more.depth_bias_representation.as_raw()),
        is_exact: more.depth_bias_exact != 0,
    }
}

/// In sixteenths of a pixel.
pub fn sample_locations_of(given: &vk::SampleLocationsInfoEXT) -> Vec<[u8; 2]> {
    let snap = |at: f32| ((at * 16.0).round() as u8).min(15);
    let locations = list(given.p_sample_locations, given.sample_locations_count).iter();
    locations.map(|at| [at.x, at.y].map(snap)).collect()
}

/// In the order of [`AdvancedBlendOp`].
const ADVANCED_BLEND_OPS: [vk::BlendOp; 15] = {
    use vk::BlendOp as Op;
    [
        Op::MULTIPLY_EXT,
        Op::SCREEN_EXT,
        Op::OVERLAY_EXT,
        Op::DARKEN_EXT,
        Op::LIGHTEN_EXT,
        Op::COLORDODGE_EXT,
        Op::COLORBURN_EXT,
        Op::HARDLIGHT_EXT,
        Op::SOFTLIGHT_EXT,
        Op::DIFFERENCE_EXT,
        Op::EXCLUSION_EXT,
        Op::HSL_HUE_EXT,
        Op::HSL_SATURATION_EXT,
        Op::HSL_COLOR_EXT,
        Op::HSL_LUMINOSITY_EXT,
    ]
};

/// The dynamic states that kernels are compiled for. With one of them, a pipeline is compiled when it is drawn with.
pub const COMPILED: &[vk::DynamicState] = {
    use vk::DynamicState as State;
    &[
        State::VERTEX_INPUT_EXT,
        State::RASTERIZATION_SAMPLES_EXT,
        State::SAMPLE_LOCATIONS_ENABLE_EXT,
        State::SAMPLE_LOCATIONS_EXT,
        State::COLOR_BLEND_ADVANCED_EXT,
        State::ALPHA_TO_COVERAGE_ENABLE_EXT,
        State::ALPHA_TO_ONE_ENABLE_EXT,
        State::COLOR_BLEND_ENABLE_EXT,
        State::COLOR_BLEND_EQUATION_EXT,
        State::COLOR_WRITE_MASK_EXT,
        State::COLOR_WRITE_ENABLE_EXT,
        State::LOGIC_OP_ENABLE_EXT,
        State::LOGIC_OP_EXT,
    ]
};

/// For each part of a pipeline: the fields that are never dynamic, then each dynamic state with its fields.
macro_rules! pieces {
    ($($part:ident [$($fixed:ident)*] { $($state:ident: $($field:ident)+;)* })*) => {
        /// None for a state that has no effect here.
        pub fn part_of(state: vk::DynamicState) -> Parts {
            match state {
                $($(vk::DynamicState::$state)|* => Parts::$part,)*
                _ => Parts::empty(),
            }
        }

        impl GraphicsState {
            /// Takes all the state of some parts.
            pub fn take(&mut self, from: &GraphicsState, parts: Parts) {
                $(if parts.contains(Parts::$part) {
                    $(self.$fixed.clone_from(&from.$fixed);)*
                    $($(self.$field.clone_from(&from.$field);)+)*
                })*
            }

            fn take_piece(&mut self, from: &GraphicsState, state: vk::DynamicState) {
                match state {
                    $($(vk::DynamicState::$state => { $(self.$field.clone_from(&from.$field);)+ })*)*
                    _ => {}
                }
            }
        }
    };
}

pieces! {
    VERTEX_INPUT_INTERFACE [] {
        VERTEX_INPUT_EXT: attributes strides divisors;
        VERTEX_INPUT_BINDING_STRIDE: strides;
        PRIMITIVE_TOPOLOGY: topology;
        PRIMITIVE_RESTART_ENABLE: restarts;
    }
    PRE_RASTERIZATION_SHADERS [] {
        PATCH_CONTROL_POINTS_EXT: patch_size;
        TESSELLATION_DOMAIN_ORIGIN_EXT: domain_origin;
        RASTERIZATION_STREAM_EXT: rasterized_stream;
        VIEWPORT: viewports;
        VIEWPORT_WITH_COUNT: viewports viewport_count;
        SCISSOR: scissors;
        SCISSOR_WITH_COUNT: scissors;
        DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT: is_depth_signed;
        DEPTH_CLAMP_ENABLE_EXT: clamps_depth;
        DEPTH_CLIP_ENABLE_EXT: clips_depth;
        RASTERIZER_DISCARD_ENABLE: discards;
        POLYGON_MODE_EXT: polygon_mode;
        CONSERVATIVE_RASTERIZATION_MODE_EXT: conservative;
        CULL_MODE: cull_mode;
        FRONT_FACE: front_face;
        PROVOKING_VERTEX_MODE_EXT: provoking_vertex;
        LINE_RASTERIZATION_MODE_EXT: line_mode;
        LINE_WIDTH: line_width;
        LINE_STIPPLE_ENABLE_EXT: stipples_lines;
        LINE_STIPPLE_KHR: line_stipple;
        DEPTH_BIAS_ENABLE: biases_depth;
        DEPTH_BIAS: depth_bias;
    }
    FRAGMENT_SHADER [least_shaded_share] {
        DEPTH_TEST_ENABLE: tests_depth;
        DEPTH_WRITE_ENABLE: writes_depth;
        DEPTH_COMPARE_OP: depth_compare_op;
        DEPTH_BOUNDS_TEST_ENABLE: tests_depth_bounds;
        DEPTH_BOUNDS: depth_bounds;
        STENCIL_TEST_ENABLE: tests_stencil;
        STENCIL_OP: stencil_ops;
        STENCIL_COMPARE_MASK: stencil_compare_masks;
        STENCIL_WRITE_MASK: stencil_write_masks;
        STENCIL_REFERENCE: stencil_references;
    }
    FRAGMENT_OUTPUT_INTERFACE [colors] {
        RASTERIZATION_SAMPLES_EXT: samples;
        SAMPLE_MASK_EXT: sample_mask;
        SAMPLE_LOCATIONS_ENABLE_EXT: has_sample_locations;
        SAMPLE_LOCATIONS_EXT: sample_locations;
        ALPHA_TO_COVERAGE_ENABLE_EXT: alpha_to_coverage;
        ALPHA_TO_ONE_ENABLE_EXT: alpha_to_one;
        COLOR_BLEND_ENABLE_EXT: blends;
        COLOR_BLEND_EQUATION_EXT: blend_equations;
        COLOR_BLEND_ADVANCED_EXT: blend_equations advanced_blends;
        COLOR_WRITE_MASK_EXT: write_masks;
        COLOR_WRITE_ENABLE_EXT: is_write_disabled;
        LOGIC_OP_ENABLE_EXT: has_logic_op;
        LOGIC_OP_EXT: logic_op;
        BLEND_CONSTANTS: blend_constants;
    }
}

impl GraphicsState {
    /// Takes the state of a pipeline's parts, but for the pieces that are `dynamic`.
    pub fn bind(&mut self, pipeline: &GraphicsState, parts: Parts, dynamic: &[vk::DynamicState]) {
        let old = self.clone();
        self.take(pipeline, parts);
        for &state in dynamic {
            self.take_piece(&old, state);
        }
    }

    /// An attachment that `locations` does not reach has its own position as its location.
    pub fn set_colors(
        &mut self,
        formats: impl IntoIterator<Item = Option<Format>>,
        locations: &[u32],
    ) {
        for (index, (place, format)) in self.colors.iter_mut().zip(formats).enumerate() {
            let location = locations.get(index).copied().unwrap_or(index as u32);
            *place = match location {
                vk::ATTACHMENT_UNUSED => None,
                _ => format.map(|format| (location, format)),
            };
        }
    }

    pub fn static_part(&self) -> StaticState {
        let samples = self.samples.max(1);
        StaticState {
            attributes: self
                .attributes
                .iter()
                .map(|each| (each.location, each.format))
                .collect(),
            needs_attributes: false,
            samples,
            sample_locations: (self.has_sample_locations).then(|| self.sample_locations.clone()),
            sample_shading: self.least_shaded_share * samples as f32 > 1.0,
            alpha_to_coverage: self.alpha_to_coverage,
            alpha_to_one: self.alpha_to_one,
            smooths_lines: self.line_mode == LineMode::Smooth,
            colors: (0..MAX_COLOR_ATTACHMENTS)
                .map(|index| self.color_target(index))
                .collect(),
            logic_op: self.has_logic_op.then_some(self.logic_op),
            probe: None,
        }
    }

    fn color_target(&self, index: usize) -> Option<ColorTarget> {
        let (location, format) = self.colors[index]?;
        let mask = self.write_masks[index].as_raw();
        if mask == 0 || self.is_write_disabled[index] {
            return None;
        }
        let blend =
            |source: vk::BlendFactor, destination: vk::BlendFactor, op: vk::BlendOp| Blend {
                source: variant(BlendFactor::ALL, source.as_raw()),
                destination: variant(BlendFactor::ALL, destination.as_raw()),
                op: variant(BlendOp::ALL, op.as_raw()),
            };
        let given = &self.blend_equations[index];
        let color = blend(
            given.src_color_blend_factor,
            given.dst_color_blend_factor,
            given.color_blend_op,
        );
        let alpha = blend(
            given.src_alpha_blend_factor,
            given.dst_alpha_blend_factor,
            given.alpha_blend_op,
        );
        let advanced = &self.advanced_blends[index];
        let position = ADVANCED_BLEND_OPS
            .iter()
            .position(|&op| op == given.color_blend_op);
        Some(ColorTarget {
            advanced_blend: position.map(|position| AdvancedBlend {
                op: AdvancedBlendOp::ALL[position],
                is_source_premultiplied: advanced.src_premultiplied != 0,
                is_destination_premultiplied: advanced.dst_premultiplied != 0,
                overlap: variant(Overlap::ALL, advanced.blend_overlap.as_raw()),
            }),
            location,
            format,
            blend: self.blends[index].then_some([color, alpha]),
            // Leaving out a component that the format lacks would have the old texel read for nothing.
            write_mask: [0, 1, 2, 3]
                .map(|part| mask >> part & 1 != 0 || format.components()[part].is_none()),
        })
    }

    pub fn dynamic_part(
        &self,
        vertex_buffers: &[Option<Memory>],
        indices: Option<IndexBuffer>,
    ) -> DynamicState {
        let stream = |attribute: &VertexAttribute| {
            Some(Stream {
                memory: vertex_buffers[attribute.binding]
                    .as_ref()?
                    .slice(attribute.offset..usize::MAX),
                stride: self.strides[attribute.binding],
                divisor: self.divisors[attribute.binding],
            })
        };
        let scissors = self.scissors.iter().map(rectangle_of);
        DynamicState {
            topology: self.topology,
            patch_size: self.patch_size,
            domain_origin: self.domain_origin,
            rasterized_stream: self.rasterized_stream,
            conservative: self.conservative,
            streams: self.attributes.iter().map(stream).collect(),
            indices: indices.map(|indices| IndexBuffer {
                restart: self.restarts.then(|| u32::MAX >> (32 - 8 * indices.bytes)),
                ..indices
            }),
            provoking_vertex: self.provoking_vertex,
            viewports: self
                .viewports
                .into_iter()
                .zip(scissors)
                .take(self.viewport_count)
                .collect(),
            clips_depth: self.clips_depth.unwrap_or(!self.clamps_depth),
            is_depth_signed: self.is_depth_signed,
            discards: self.discards,
            polygon_mode: self.polygon_mode,
            cull_mode: self.cull_mode,
            front_face: self.front_face,
            line_mode: self.line_mode,
            line_width: self.line_width,
            line_stipple: self.stipples_lines.then_some(self.line_stipple),
            sample_mask: self.sample_mask,
            depth: Depth {
                test: self.tests_depth,
                write: self.writes_depth,
                clamp: self.clamps_depth,
                compare_op: self.depth_compare_op,
                bounds: self.tests_depth_bounds.then_some(self.depth_bounds),
                bias: self.biases_depth.then_some(self.depth_bias),
            },
            stencil: [0, 1].map(|face| self.stencil(face)),
            blend_constants: self.blend_constants,
        }
    }

    fn stencil(&self, face: usize) -> Stencil {
        let ops = &self.stencil_ops[face];
        Stencil {
            test: self.tests_stencil,
            fail_op: variant(StencilOp::ALL, ops.fail_op.as_raw()),
            pass_op: variant(StencilOp::ALL, ops.pass_op.as_raw()),
            depth_fail_op: variant(StencilOp::ALL, ops.depth_fail_op.as_raw()),
            compare_op: variant(CompareOp::ALL, ops.compare_op.as_raw()),
            compare_mask: self.stencil_compare_masks[face],
            write_mask: self.stencil_write_masks[face],
            reference: self.stencil_references[face],
        }
    }
}
