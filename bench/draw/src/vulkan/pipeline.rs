//! A pass as a Vulkan pipeline. glisten's enums have Vulkan's numbers.

use ash::vk;
use glisten_caps::Stage;
use glisten_device::state::{Attribute, ColorTarget, Stencil};

use super::Device;
use crate::Result;
use crate::scene::{Pass, Scene};

pub fn create(
    device: &Device,
    scene: &Scene,
    pass: &Pass,
    layout: vk::PipelineLayout,
) -> Result<vk::Pipeline> {
    let state = &pass.state;
    let mut stages = Vec::new();
    for (stage, words) in &pass.shaders {
        let stage = match stage {
            Stage::Vertex => vk::ShaderStageFlags::VERTEX,
            Stage::TessControl => vk::ShaderStageFlags::TESSELLATION_CONTROL,
            Stage::TessEvaluation => vk::ShaderStageFlags::TESSELLATION_EVALUATION,
            Stage::Task => vk::ShaderStageFlags::TASK_EXT,
            Stage::Mesh => vk::ShaderStageFlags::MESH_EXT,
            _ => vk::ShaderStageFlags::FRAGMENT,
        };
        // SAFETY: the handles are this device's and live, and each structure outlives its call.
        let module = unsafe {
            device
                .vk
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)
        }?;
        stages.push(
            vk::PipelineShaderStageCreateInfo::default()
                .stage(stage)
                .module(module)
                .name(c"main"),
        );
    }
    let describe = |(
        &Attribute {
            location,
            offset,
            stride,
            rate,
            ..
        },
        format,
    ): (_, &crate::scene::Format)| {
        let binding = location;
        let input_rate = vk::VertexInputRate::from_raw(rate as i32);
        (
            vk::VertexInputBindingDescription {
                binding,
                stride: stride as u32,
                input_rate,
            },
            vk::VertexInputAttributeDescription {
                location,
                binding,
                format: format.0,
                offset: offset as u32,
            },
        )
    };
    let (bindings, attributes): (Vec<_>, Vec<_>) = state
        .attributes
        .iter()
        .zip(&pass.attribute_formats)
        .map(describe)
        .unzip();
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
        .topology(vk::PrimitiveTopology::from_raw(pass.topology as i32))
        .primitive_restart_enable(pass.restarts());
    let glisten_device::Viewport {
        corner: [x, y],
        size: [width, height],
        depth: [min_depth, max_depth],
    } = pass.viewport;
    let viewports = [vk::Viewport {
        x,
        y,
        width,
        height,
        min_depth,
        max_depth,
    }];
    let [columns, rows] = &pass.scissor;
    let scissors = [vk::Rect2D {
        offset: vk::Offset2D {
            x: columns.start as i32,
            y: rows.start as i32,
        },
        extent: vk::Extent2D {
            width: columns.len() as u32,
            height: rows.len() as u32,
        },
    }];
    let viewport = vk::PipelineViewportStateCreateInfo::default()
        .viewports(&viewports)
        .scissors(&scissors);
    let depth = state.depth;
    let bias = state.depth.bias.unwrap_or_default();
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
        .depth_clamp_enable(depth.clamp)
        .polygon_mode(vk::PolygonMode::from_raw(state.polygon_mode as i32))
        .cull_mode(vk::CullModeFlags::from_raw(state.cull_mode as u32))
        .front_face(vk::FrontFace::from_raw(state.front_face as i32))
        .depth_bias_enable(depth.bias.is_some())
        .depth_bias_constant_factor(bias.constant)
        .depth_bias_clamp(bias.clamp)
        .depth_bias_slope_factor(bias.slope)
        .line_width(state.line_width);
    let sample_mask = [state.sample_mask];
    let multisample = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::from_raw(state.samples))
        .sample_shading_enable(state.sample_shading)
        .min_sample_shading(1.0)
        .sample_mask(&sample_mask);
    let depth_stencil = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(depth.test)
        .depth_write_enable(depth.write)
        .depth_compare_op(vk::CompareOp::from_raw(depth.compare_op as i32))
        .stencil_test_enable(state.stencil[0].test)
        .front(stencil(state.stencil[0]))
        .back(stencil(state.stencil[1]));
    let targets: Vec<_> = state.colors.iter().map(target).collect();
    let blend = vk::PipelineColorBlendStateCreateInfo::default()
        .logic_op_enable(state.logic_op.is_some())
        .logic_op(vk::LogicOp::from_raw(
            state.logic_op.unwrap_or_default() as i32
        ))
        .attachments(&targets)
        .blend_constants(state.blend_constants);
    let formats: Vec<_> = scene.colors.iter().map(|format| format.0).collect();
    let format_with = |name| {
        scene
            .depth_stencil
            .filter(|format| format.ours().channel(name).is_some())
            .map(|format| format.0)
    };
    let mut rendering = vk::PipelineRenderingCreateInfo::default()
        .color_attachment_formats(&formats)
        .depth_attachment_format(format_with('D').unwrap_or_default())
        .stencil_attachment_format(format_with('S').unwrap_or_default());
    let tessellation =
        vk::PipelineTessellationStateCreateInfo::default().patch_control_points(Pass::PATCH_SIZE);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .tessellation_state(&tessellation)
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&rasterization)
        .multisample_state(&multisample)
        .depth_stencil_state(&depth_stencil)
        .color_blend_state(&blend)
        .layout(layout)
        .push_next(&mut rendering);
    // SAFETY: the handles are this device's and live, and each structure outlives its call.
    Ok(unsafe {
        device
            .vk
            .create_graphics_pipelines(vk::PipelineCache::null(), &[info], None)
    }
    .map_err(|failure| failure.1)?[0])
}

fn stencil(face: Stencil) -> vk::StencilOpState {
    let [fail_op, pass_op, depth_fail_op] = [face.fail_op, face.pass_op, face.depth_fail_op]
        .map(|op| vk::StencilOp::from_raw(op as i32));
    let compare_op = vk::CompareOp::from_raw(face.compare_op as i32);
    let Stencil {
        compare_mask,
        write_mask,
        reference,
        ..
    } = face;
    vk::StencilOpState {
        fail_op,
        pass_op,
        depth_fail_op,
        compare_op,
        compare_mask,
        write_mask,
        reference,
    }
}

fn target(target: &ColorTarget) -> vk::PipelineColorBlendAttachmentState {
    let [color, alpha] = target.blend.unwrap_or_default();
    let factor = |factor| vk::BlendFactor::from_raw(factor as i32);
    vk::PipelineColorBlendAttachmentState {
        blend_enable: target.blend.is_some().into(),
        src_color_blend_factor: factor(color.source),
        dst_color_blend_factor: factor(color.destination),
        color_blend_op: vk::BlendOp::from_raw(color.op as i32),
        src_alpha_blend_factor: factor(alpha.source),
        dst_alpha_blend_factor: factor(alpha.destination),
        alpha_blend_op: vk::BlendOp::from_raw(alpha.op as i32),
        color_write_mask: vk::ColorComponentFlags::from_raw(
            target
                .write_mask
                .iter()
                .rfold(0, |mask, &on| mask << 1 | u32::from(on)),
        ),
    }
}
