//! Sets dynamic state.

use ash::vk;
use glisten_device::image::CompareOp;
use glisten_device::state::*;

use super::Recorder;
use crate::abi::list;
use crate::image::variant;
use crate::pipeline::state::{
    VertexAttribute, depth_bias_of, line_mode_of, sample_locations_of, viewport_of,
};

/// Commands that set one field from one parameter.
macro_rules! setters {
    ($($name:ident($value:ident: $ty:ty) $field:ident = $new:expr;)*) => {$(
        pub fn $name(buffer: Recorder, $value: $ty) {
            buffer.drawing.state_mut().$field = $new;
        }
    )*};
}

setters! {
    set_topology(raw: i32) topology = variant(Topology::ALL, raw);
    set_patch_size(size: u32) patch_size = size;
    set_domain_origin(raw: i32) domain_origin = variant(DomainOrigin::ALL, raw);
    set_rasterized_stream(stream: u32) rasterized_stream = stream;
    set_conservative_mode(raw: i32) conservative = variant(Conservative::ALL, raw);
    set_depth_bias2(info: &vk::DepthBiasInfoEXT) depth_bias = depth_bias_of(info);
    set_sample_locations(info: &vk::SampleLocationsInfoEXT) sample_locations = sample_locations_of(info);
    enable_sample_locations(enable: vk::Bool32) has_sample_locations = enable != 0;
    set_polygon_mode(raw: i32) polygon_mode = variant(PolygonMode::ALL, raw);
    set_cull_mode(raw: i32) cull_mode = variant(CullMode::ALL, raw);
    set_front_face(raw: i32) front_face = variant(FrontFace::ALL, raw);
    set_provoking_vertex(raw: i32) provoking_vertex = variant(ProvokingVertex::ALL, raw);
    set_depth_compare_op(raw: i32) depth_compare_op = variant(CompareOp::ALL, raw);
    set_logic_op(raw: i32) logic_op = variant(LogicOp::ALL, raw);
    set_line_mode(mode: vk::LineRasterizationModeKHR) line_mode = line_mode_of(mode);
    set_line_width(width: f32) line_width = width;
    set_samples(count: u32) samples = count;
    set_blend_constants(constants: &[f32; 4]) blend_constants = *constants;
    enable_restart(enable: vk::Bool32) restarts = enable != 0;
    enable_signed_depth(enable: vk::Bool32) is_depth_signed = enable != 0;
    enable_line_stipple(enable: vk::Bool32) stipples_lines = enable != 0;
    enable_depth_clamp(enable: vk::Bool32) clamps_depth = enable != 0;
    enable_depth_clip(enable: vk::Bool32) clips_depth = Some(enable != 0);
    enable_discard(enable: vk::Bool32) discards = enable != 0;
    enable_depth_bias(enable: vk::Bool32) biases_depth = enable != 0;
    enable_alpha_to_coverage(enable: vk::Bool32) alpha_to_coverage = enable != 0;
    enable_alpha_to_one(enable: vk::Bool32) alpha_to_one = enable != 0;
    enable_depth_test(enable: vk::Bool32) tests_depth = enable != 0;
    enable_depth_write(enable: vk::Bool32) writes_depth = enable != 0;
    enable_depth_bounds(enable: vk::Bool32) tests_depth_bounds = enable != 0;
    enable_stencil_test(enable: vk::Bool32) tests_stencil = enable != 0;
    enable_logic_op(enable: vk::Bool32) has_logic_op = enable != 0;
}

fn set_each<T, Given>(
    places: &mut [T],
    first: u32,
    given: &[Given],
    convert: impl Fn(&Given) -> T,
) {
    for (place, given) in places[first as usize..].iter_mut().zip(given) {
        *place = convert(given);
    }
}

fn set_faces<T: Copy>(places: &mut [T; 2], faces: vk::StencilFaceFlags, value: T) {
    for (place, face) in places
        .iter_mut()
        .zip([vk::StencilFaceFlags::FRONT, vk::StencilFaceFlags::BACK])
    {
        if faces.contains(face) {
            *place = value;
        }
    }
}

pub fn set_viewports(buffer: Recorder, first: u32, count: u32, viewports: *const vk::Viewport) {
    set_each(
        &mut buffer.drawing.state_mut().viewports,
        first,
        list(viewports, count),
        viewport_of,
    );
}

pub fn set_viewports_with_count(buffer: Recorder, count: u32, viewports: *const vk::Viewport) {
    buffer.drawing.state_mut().viewport_count = count as usize;
    set_viewports(buffer, 0, count, viewports);
}

pub fn set_scissors(buffer: Recorder, first: u32, count: u32, scissors: *const vk::Rect2D) {
    set_each(
        &mut buffer.drawing.state_mut().scissors,
        first,
        list(scissors, count),
        Clone::clone,
    );
}

pub fn set_scissors_with_count(buffer: Recorder, count: u32, scissors: *const vk::Rect2D) {
    set_scissors(buffer, 0, count, scissors);
}

pub fn set_depth_bias(buffer: Recorder, constant: f32, clamp: f32, slope: f32) {
    buffer.drawing.state_mut().depth_bias = DepthBias {
        constant,
        clamp,
        slope,
        ..DepthBias::default()
    };
}

pub fn set_line_stipple(buffer: Recorder, factor: u32, pattern: u16) {
    buffer.drawing.state_mut().line_stipple = Stipple { factor, pattern };
}

pub fn set_depth_bounds(buffer: Recorder, least: f32, most: f32) {
    buffer.drawing.state_mut().depth_bounds = [least, most];
}

pub fn set_sample_mask(buffer: Recorder, _samples: u32, mask: &u32) {
    buffer.drawing.state_mut().sample_mask = *mask;
}

pub fn set_stencil_compare_mask(buffer: Recorder, faces: vk::StencilFaceFlags, mask: u32) {
    set_faces(
        &mut buffer.drawing.state_mut().stencil_compare_masks,
        faces,
        mask,
    );
}

pub fn set_stencil_write_mask(buffer: Recorder, faces: vk::StencilFaceFlags, mask: u32) {
    set_faces(
        &mut buffer.drawing.state_mut().stencil_write_masks,
        faces,
        mask,
    );
}

pub fn set_stencil_reference(buffer: Recorder, faces: vk::StencilFaceFlags, reference: u32) {
    set_faces(
        &mut buffer.drawing.state_mut().stencil_references,
        faces,
        reference,
    );
}

pub fn set_stencil_ops(
    buffer: Recorder,
    faces: vk::StencilFaceFlags,
    fail_op: vk::StencilOp,
    pass_op: vk::StencilOp,
    depth_fail_op: vk::StencilOp,
    compare_op: vk::CompareOp,
) {
    let ops = vk::StencilOpState {
        fail_op,
        pass_op,
        depth_fail_op,
        compare_op,
        ..Default::default()
    };
    set_faces(&mut buffer.drawing.state_mut().stencil_ops, faces, ops);
}

pub fn enable_blends(buffer: Recorder, first: u32, count: u32, enables: *const vk::Bool32) {
    set_each(
        &mut buffer.drawing.state_mut().blends,
        first,
        list(enables, count),
        |&enable| enable != 0,
    );
}

pub fn set_blend_equations(
    buffer: Recorder,
    first: u32,
    count: u32,
    equations: *const vk::ColorBlendEquationEXT,
) {
    set_each(
        &mut buffer.drawing.state_mut().blend_equations,
        first,
        list(equations, count),
        Clone::clone,
    );
}

pub fn set_advanced_blends(
    buffer: Recorder,
    first: u32,
    count: u32,
    blends: *const vk::ColorBlendAdvancedEXT,
) {
    let state = buffer.drawing.state_mut();
    let blends = list(blends, count);
    set_each(&mut state.advanced_blends, first, blends, Clone::clone);
    set_each(&mut state.blend_equations, first, blends, |blend| {
        vk::ColorBlendEquationEXT::default().color_blend_op(blend.advanced_blend_op)
    });
}

pub fn set_write_masks(
    buffer: Recorder,
    first: u32,
    count: u32,
    masks: *const vk::ColorComponentFlags,
) {
    set_each(
        &mut buffer.drawing.state_mut().write_masks,
        first,
        list(masks, count),
        Clone::clone,
    );
}

pub fn enable_color_writes(buffer: Recorder, count: u32, enables: *const vk::Bool32) {
    set_each(
        &mut buffer.drawing.state_mut().is_write_disabled,
        0,
        list(enables, count),
        |&enable| enable == 0,
    );
}

pub fn set_vertex_input(
    buffer: Recorder,
    binding_count: u32,
    bindings: *const vk::VertexInputBindingDescription2EXT,
    attribute_count: u32,
    attributes: *const vk::VertexInputAttributeDescription2EXT,
) {
    buffer.attempt(|buffer| {
        let state = buffer.drawing.state_mut();
        for given in list(bindings, binding_count) {
            let is_per_instance = given.input_rate == vk::VertexInputRate::INSTANCE;
            state.strides[given.binding as usize] = given.stride as usize;
            state.divisors[given.binding as usize] = is_per_instance.then_some(given.divisor);
        }
        state.attributes.clear();
        for given in list(attributes, attribute_count) {
            state.attributes.push(VertexAttribute::new(
                &vk::VertexInputAttributeDescription {
                    location: given.location,
                    binding: given.binding,
                    format: given.format,
                    offset: given.offset,
                },
            )?);
        }
        Ok(())
    });
}
