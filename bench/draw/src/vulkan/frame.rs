//! A scene as one command buffer.

use ash::vk;
use ash::vk::{ImageAspectFlags as Aspect, ImageLayout as Layout};
use glisten_vulkan_host::{Binding, Device, Image, Sets};

use super::image::new_image;
use super::pipeline;
use crate::scene::{Scene, Texture};
use crate::{Renderer, Result};

pub struct Frame<'a> {
    device: &'a Device,
    scene: &'a Scene,
    commands: vk::CommandBuffer,
    /// What is read back, with the bytes of a texel.
    results: Vec<(Image, Aspect, u32)>,
}

fn region(aspect: Aspect, [width, height]: [u32; 2]) -> vk::BufferImageCopy {
    let layers = vk::ImageSubresourceLayers::default()
        .aspect_mask(aspect)
        .layer_count(1);
    vk::BufferImageCopy::default()
        .image_subresource(layers)
        .image_extent(vk::Extent3D {
            width,
            height,
            depth: 1,
        })
}

fn attachment(image: Image, clear_value: vk::ClearValue) -> vk::RenderingAttachmentInfo<'static> {
    let info = vk::RenderingAttachmentInfo::default()
        .image_view(image.view)
        .image_layout(Layout::GENERAL);
    info.load_op(vk::AttachmentLoadOp::CLEAR)
        .clear_value(clear_value)
}

impl<'a> Frame<'a> {
    pub fn new(device: &'a Device, scene: &'a Scene) -> Result<Self> {
        let mut results = Vec::new();
        let mut colors = Vec::new();
        let mut passes = Vec::new();
        for &format in &scene.colors {
            let mut image = new_image(device, format, scene.size, 1, scene.samples)?;
            let mut info = attachment(
                image,
                vk::ClearValue {
                    color: vk::ClearColorValue {
                        float32: scene.clear_color,
                    },
                },
            );
            if scene.samples > 1 {
                image = new_image(device, format, scene.size, 1, 1)?;
                info = info
                    .resolve_mode(vk::ResolveModeFlags::AVERAGE)
                    .resolve_image_view(image.view)
                    .resolve_image_layout(Layout::GENERAL);
            }
            colors.push(info);
            results.push((image, Aspect::COLOR, format.ours().bytes()));
        }
        let area = vk::Extent2D {
            width: scene.size[0],
            height: scene.size[1],
        };
        let mut rendering = vk::RenderingInfo::default()
            .render_area(area.into())
            .layer_count(1)
            .color_attachments(&colors);
        let depth_stencil;
        if let Some(format) = scene.depth_stencil {
            let image = new_image(device, format, scene.size, 1, scene.samples)?;
            let (depth, stencil) = scene.clear_depth_stencil;
            depth_stencil = attachment(
                image,
                vk::ClearValue {
                    depth_stencil: vk::ClearDepthStencilValue { depth, stencil },
                },
            );
            rendering = rendering.depth_attachment(&depth_stencil);
            if format.ours().channel('S').is_some() {
                rendering = rendering.stencil_attachment(&depth_stencil);
            }
            results.extend(scene.shows_stencil().then_some((image, Aspect::STENCIL, 1)));
        }
        let Sets { layout, handles } = bind(device, &scene.texture)?;
        for pass in &scene.passes {
            let buffers = [
                device.buffer(&pass.vertices)?.handle,
                device.buffer(bytemuck::cast_slice(&pass.indices))?.handle,
            ];
            passes.push((
                pass,
                pipeline::create(device, scene, pass, layout)?,
                buffers,
            ));
        }
        // SAFETY: the handles are this device's and live, and each structure outlives its call.
        let commands = device.record(|commands| unsafe {
            let vk = &device.vk;
            let point = vk::PipelineBindPoint::GRAPHICS;
            vk.cmd_begin_rendering(commands, &rendering);
            vk.cmd_bind_descriptor_sets(commands, point, layout, 0, &handles, &[]);
            for (pass, pipeline, [vertices, indices]) in passes {
                vk.cmd_bind_pipeline(commands, point, pipeline);
                if let Some(groups) = pass.groups {
                    device.meshes.cmd_draw_mesh_tasks(commands, groups, 1, 1);
                    continue;
                }
                for each in &pass.state.attributes {
                    vk.cmd_bind_vertex_buffers(commands, each.location, &[vertices], &[0])
                }
                vk.cmd_bind_index_buffer(commands, indices, 0, vk::IndexType::UINT32);
                vk.cmd_draw_indexed(
                    commands,
                    pass.indices.len() as u32,
                    pass.instances.len() as u32,
                    0,
                    0,
                    pass.instances.start,
                );
            }
            vk.cmd_end_rendering(commands);
        })?;
        Ok(Frame {
            device,
            scene,
            commands,
            results,
        })
    }
}

/// Uploads the texture, and makes the set that holds it.
fn bind(
    device: &Device,
    Texture {
        image,
        sampler,
        texels,
    }: &Texture,
) -> Result<Sets> {
    let [width, height, _] = image.extent;
    let target = new_image(device, Texture::FORMAT, [width, height], image.levels, 1)?;
    let level_starts: Vec<_> = (0..image.levels)
        .map(|level| 4 * image.level_start(level))
        .collect();
    device.upload(&target, texels, &level_starts)?;
    let [u, v, _] = sampler
        .address_modes
        .map(|mode| vk::SamplerAddressMode::from_raw(mode as i32));
    let sampler = vk::SamplerCreateInfo::default()
        .mag_filter(vk::Filter::from_raw(sampler.mag_filter as i32))
        .min_filter(vk::Filter::from_raw(sampler.min_filter as i32))
        .mipmap_mode(vk::SamplerMipmapMode::from_raw(sampler.mip_filter as i32))
        .address_mode_u(u)
        .address_mode_v(v)
        .border_color(vk::BorderColor::from_raw(sampler.border_color as i32))
        .mip_lod_bias(sampler.lod_bias)
        .min_lod(sampler.min_lod)
        .max_lod(sampler.max_lod);
    let binding = Binding {
        set: 0,
        binding: 0,
        ty: vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
    };
    let sets = device.sets(&[binding], 0)?;
    device.bind_texture(&sets, binding, &target, &sampler)?;
    Ok(sets)
}

impl Renderer for Frame<'_> {
    fn frame(&mut self) -> Result<()> {
        self.device.run(self.commands)
    }

    fn read(&mut self) -> Result<Vec<Vec<u8>>> {
        let device = self.device;
        let size = self.scene.size;
        let read = |&(image, aspect, bytes): &(Image, Aspect, u32)| {
            let buffer = device.buffer(&vec![0; (size[0] * size[1] * bytes) as usize])?;
            // SAFETY: the handles are this device's and live, and each structure outlives its call.
            device.run(device.record(|commands| unsafe {
                device.vk.cmd_copy_image_to_buffer(
                    commands,
                    image.handle,
                    Layout::GENERAL,
                    buffer.handle,
                    &[region(aspect, size)],
                )
            })?)?;
            Ok(buffer.bytes.to_vec())
        };
        self.results.iter().map(read).collect()
    }
}
