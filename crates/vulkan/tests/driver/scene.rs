//! A picture that takes in much of what could round differently: transcendental functions, derivatives, mipmaps made
//! by blits, blending of overlapping draws, and a resolve.

use ash::vk::{self, ImageLayout, ImageUsageFlags as Usage, SampleCountFlags as Samples};

use crate::gpu::{Gpu, make, spirv};

const FORMAT: vk::Format = vk::Format::R8G8B8A8_SRGB;
const SIZE: vk::Extent2D = vk::Extent2D {
    width: 150,
    height: 70,
};
const COLOR: vk::ImageAspectFlags = vk::ImageAspectFlags::COLOR;

const VERTEX: &str = "
    layout(push_constant) uniform Constants { float seed; };
    layout(location = 0) out vec2 point;
    void main() {
        float angle = seed + 2.1 * gl_VertexIndex + 0.7 * gl_InstanceIndex;
        point = vec2(cos(angle), sin(1.3 * angle));
        gl_Position = vec4(1.5 * point, 0.5, 1.2 + 0.4 * sin(3 * angle));
    }";
const FRAGMENT: &str = "
    layout(binding = 0) uniform sampler2D pattern;
    layout(location = 0) in vec2 point;
    layout(location = 0) out vec4 color;
    void main() {
        vec3 light = vec3(exp(-dot(point, point)), pow(abs(point.x), 1.7), atan(point.y, point.x) / 6 + 0.5);
        color = vec4(light * (0.4 + texture(pattern, 9 * point).rgb) + fwidth(point.x), 0.6);
    }";

pub fn pipeline(
    gpu: &Gpu,
    [vertex, fragment]: &[Vec<u32>; 2],
    layout: vk::PipelineLayout,
) -> vk::Pipeline {
    let stages = [
        gpu.stage(vk::ShaderStageFlags::VERTEX, vertex),
        gpu.stage(vk::ShaderStageFlags::FRAGMENT, fragment),
    ];
    let input = vk::PipelineVertexInputStateCreateInfo::default();
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
        .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewports = [vk::Viewport::default()
        .width(SIZE.width as f32)
        .height(SIZE.height as f32)
        .max_depth(1.0)];
    let scissors = [SIZE.into()];
    let viewport = vk::PipelineViewportStateCreateInfo::default()
        .viewports(&viewports)
        .scissors(&scissors);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let multisample =
        vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(Samples::TYPE_4);
    let blends = [vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(true)
        .src_color_blend_factor(vk::BlendFactor::SRC_ALPHA)
        .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
        .color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blending = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
    let mut rendering =
        vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[FORMAT]);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&rasterization)
        .multisample_state(&multisample)
        .color_blend_state(&blending)
        .layout(layout)
        .push_next(&mut rendering);
    unsafe {
        let pipeline = gpu
            .device
            .create_graphics_pipelines(Default::default(), &[info], None)
            .unwrap()[0];
        gpu.at_end(move |device| device.destroy_pipeline(pipeline, None));
        pipeline
    }
}

fn image(
    gpu: &Gpu,
    size: vk::Extent2D,
    levels: u32,
    samples: Samples,
) -> (vk::Image, vk::ImageView) {
    let info = vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(FORMAT)
        .extent(size.into())
        .mip_levels(levels)
        .array_layers(1)
        .samples(samples)
        .usage(
            Usage::COLOR_ATTACHMENT | Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST,
        );
    unsafe {
        let image = make!(gpu, create_image, destroy_image, info);
        let memory = gpu.memory(gpu.device.get_image_memory_requirements(image).size);
        gpu.device.bind_image_memory(image, memory, 0).unwrap();
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(COLOR)
            .level_count(levels)
            .layer_count(1);
        let info = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(FORMAT)
            .subresource_range(range);
        (
            image,
            make!(gpu, create_image_view, destroy_image_view, info),
        )
    }
}

fn level(mip_level: u32) -> vk::ImageSubresourceLayers {
    vk::ImageSubresourceLayers::default()
        .aspect_mask(COLOR)
        .mip_level(mip_level)
        .layer_count(1)
}

fn barrier(gpu: &Gpu, commands: vk::CommandBuffer) {
    let everything = [vk::MemoryBarrier2::default()
        .src_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
        .dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)];
    unsafe {
        gpu.device.cmd_pipeline_barrier2(
            commands,
            &vk::DependencyInfo::default().memory_barriers(&everything),
        )
    }
}

/// Noise of 16 by 16 texels, with its mipmaps.
fn pattern(gpu: &Gpu) -> vk::DescriptorImageInfo {
    let device = &gpu.device;
    let size = vk::Extent2D {
        width: 16,
        height: 16,
    };
    let (image, view) = image(gpu, size, 5, Samples::TYPE_1);
    let noise: Vec<u8> = (0..1024u32)
        .map(|index| (index.wrapping_mul(0x9e37_79b9) >> 24) as u8)
        .collect();
    let (buffer, _) = gpu.buffer(noise.len());
    unsafe {
        let record = |commands| {
            device.cmd_update_buffer(commands, buffer, 0, &noise);
            barrier(gpu, commands);
            let region = vk::BufferImageCopy::default()
                .image_subresource(level(0))
                .image_extent(size.into());
            device.cmd_copy_buffer_to_image(
                commands,
                buffer,
                image,
                ImageLayout::GENERAL,
                &[region],
            );
            let corners = |level: u32| {
                [
                    vk::Offset3D::default(),
                    vk::Offset3D {
                        x: 16 >> level,
                        y: 16 >> level,
                        z: 1,
                    },
                ]
            };
            for next in 1..5 {
                let blit = vk::ImageBlit {
                    src_subresource: level(next - 1),
                    src_offsets: corners(next - 1),
                    dst_subresource: level(next),
                    dst_offsets: corners(next),
                };
                barrier(gpu, commands);
                device.cmd_blit_image(
                    commands,
                    image,
                    ImageLayout::GENERAL,
                    image,
                    ImageLayout::GENERAL,
                    &[blit],
                    vk::Filter::LINEAR,
                );
            }
        };
        gpu.run(record).unwrap();
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(vk::Filter::LINEAR)
            .min_filter(vk::Filter::LINEAR)
            .mipmap_mode(vk::SamplerMipmapMode::LINEAR)
            .max_lod(vk::LOD_CLAMP_NONE);
        vk::DescriptorImageInfo {
            sampler: make!(gpu, create_sampler, destroy_sampler, info),
            image_view: view,
            image_layout: ImageLayout::GENERAL,
        }
    }
}

pub fn draw(gpu: &Gpu) -> Vec<u8> {
    let device = &gpu.device;
    let ty = vk::DescriptorType::COMBINED_IMAGE_SAMPLER;
    let (set, layout) = gpu.layout(&[ty]);
    let pipeline = pipeline(
        gpu,
        &[spirv("vert", VERTEX), spirv("frag", FRAGMENT)],
        layout,
    );
    let (_, samples) = image(gpu, SIZE, 1, Samples::TYPE_4);
    let (picture, resolved) = image(gpu, SIZE, 1, Samples::TYPE_1);
    let (buffer, read) = gpu.buffer((4 * SIZE.width * SIZE.height) as usize);
    let targets = [vk::RenderingAttachmentInfo::default()
        .image_view(samples)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .resolve_mode(vk::ResolveModeFlags::AVERAGE)
        .resolve_image_view(resolved)];
    let rendering = vk::RenderingInfo::default()
        .render_area(SIZE.into())
        .layer_count(1)
        .color_attachments(&targets);
    unsafe {
        let pattern = [pattern(gpu)];
        device.update_descriptor_sets(
            &[vk::WriteDescriptorSet::default()
                .dst_set(set)
                .descriptor_type(ty)
                .image_info(&pattern)],
            &[],
        );
        let record = |commands| {
            device.cmd_begin_rendering(commands, &rendering);
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            device.cmd_bind_descriptor_sets(
                commands,
                vk::PipelineBindPoint::GRAPHICS,
                layout,
                0,
                &[set],
                &[],
            );
            for seed in [0.0f32, 1.0, 2.5] {
                device.cmd_push_constants(
                    commands,
                    layout,
                    vk::ShaderStageFlags::ALL,
                    0,
                    &seed.to_ne_bytes(),
                );
                device.cmd_draw(commands, 3, 2, 0, 0);
            }
            device.cmd_end_rendering(commands);
            barrier(gpu, commands);
            let region = vk::BufferImageCopy::default()
                .image_subresource(level(0))
                .image_extent(SIZE.into());
            device.cmd_copy_image_to_buffer(
                commands,
                picture,
                ImageLayout::GENERAL,
                buffer,
                &[region],
            );
        };
        gpu.run(record).unwrap();
    }
    read()
}
