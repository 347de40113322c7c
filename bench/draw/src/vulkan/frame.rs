//! A scene as one command buffer.

use ash::vk;
use ash::vk::{ImageAspectFlags as Aspect, ImageLayout as Layout};

use super::Device;
use super::image::Image;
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

fn region(aspect: Aspect, level: u32, [width, height]: [u32; 2]) -> vk::BufferImageCopy {
    let layers = vk::ImageSubresourceLayers::default()
        .aspect_mask(aspect)
        .mip_level(level)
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
            let mut image = Image::new(device, format, scene.size, 1, scene.samples)?;
            let mut info = attachment(
                image,
                vk::ClearValue {
                    color: vk::ClearColorValue {
                        float32: scene.clear_color,
                    },
                },
            );
            if scene.samples > 1 {
                image = Image::new(device, format, scene.size, 1, 1)?;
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
            let image = Image::new(device, format, scene.size, 1, scene.samples)?;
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
        let (layout, set) = bind(device, &scene.texture)?;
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
            let (vk, point) = (&device.vk, vk::PipelineBindPoint::GRAPHICS);
            vk.cmd_begin_rendering(commands, &rendering);
            vk.cmd_bind_descriptor_sets(commands, point, layout, 0, &[set], &[]);
            for (pass, pipeline, [vertices, indices]) in passes {
                vk.cmd_bind_pipeline(commands, point, pipeline);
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
) -> Result<(vk::PipelineLayout, vk::DescriptorSet)> {
    let size = |level| [0, 1].map(|axis| image.level_extent(level)[axis]);
    let target = Image::new(device, Texture::FORMAT, size(0), image.levels, 1)?;
    let source = device.buffer(texels)?;
    let regions: Vec<_> = (0..image.levels)
        .map(|level| {
            region(Aspect::COLOR, level, size(level)).buffer_offset(4 * image.level_start(level))
        })
        .collect();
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
    let (vk, ty) = (&device.vk, vk::DescriptorType::COMBINED_IMAGE_SAMPLER);
    let bindings = [vk::DescriptorSetLayoutBinding::default()
        .descriptor_type(ty)
        .descriptor_count(1)
        .stage_flags(vk::ShaderStageFlags::FRAGMENT)];
    // SAFETY: the handles are this device's and live, and each structure outlives its call.
    unsafe {
        device.run(device.record(|commands| {
            vk.cmd_copy_buffer_to_image(
                commands,
                source.handle,
                target.handle,
                Layout::GENERAL,
                &regions,
            )
        })?)?;
        let layouts = [vk.create_descriptor_set_layout(
            &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
            None,
        )?];
        let sizes = [vk::DescriptorPoolSize {
            ty,
            descriptor_count: 1,
        }];
        let pool = vk.create_descriptor_pool(
            &vk::DescriptorPoolCreateInfo::default()
                .max_sets(1)
                .pool_sizes(&sizes),
            None,
        )?;
        let set = vk.allocate_descriptor_sets(
            &vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool)
                .set_layouts(&layouts),
        )?[0];
        let images = [vk::DescriptorImageInfo {
            sampler: vk.create_sampler(&sampler, None)?,
            image_view: target.view,
            image_layout: Layout::GENERAL,
        }];
        vk.update_descriptor_sets(
            &[vk::WriteDescriptorSet::default()
                .dst_set(set)
                .descriptor_type(ty)
                .image_info(&images)],
            &[],
        );
        Ok((
            vk.create_pipeline_layout(
                &vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts),
                None,
            )?,
            set,
        ))
    }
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
                    &[region(aspect, 0, size)],
                )
            })?)?;
            Ok(buffer.bytes.to_vec())
        };
        self.results.iter().map(read).collect()
    }
}
