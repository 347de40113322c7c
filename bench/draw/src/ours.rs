//! Draws a scene with glisten.

use glisten_device::image::{Image, ImageInfo, ImageView};
use glisten_device::{
    ClearValue, CommandList, Descriptor, Device, Draw, FittedSets, Framebuffer, GraphicsPipeline,
    Indices, Log, Options, Queue, ResolvePipeline, Shader, Slot,
};

use crate::scene::{Format, Pass, Scene};
use crate::{Renderer, Result};

const TEXTURE: Slot = Slot { set: 0, binding: 0 };

pub struct Frame<'a> {
    scene: &'a Scene,
    queue: Queue,
    commands: CommandList,
    /// With one sample a pixel.
    pictures: Vec<ImageView>,
    depth_stencil: Option<ImageView>,
}

impl<'a> Frame<'a> {
    pub fn new(scene: &'a Scene) -> Result<Self> {
        let device = Device::default();
        let texture = Image::new(
            scene.texture.image,
            device.adopt(scene.texture.texels.clone()),
        )?;
        let descriptor = Descriptor::CombinedImageSampler(texture.whole(), scene.texture.sampler);
        let sets = FittedSets::new(&device, [(TEXTURE, descriptor)])?;
        let options = sets.options(&Options::default());
        let attachment = |format: Format, samples| {
            let info = ImageInfo {
                samples,
                ..ImageInfo::flat(format.ours(), scene.size)
            };
            device.image(info).map(|image| image.whole())
        };

        let mut commands = CommandList::default();
        let mut framebuffer = Framebuffer {
            size: scene.size,
            colors: Vec::new(),
            depth_stencil: None,
        };
        for &format in &scene.colors {
            let view = attachment(format, scene.samples)?;
            let color = ClearValue::Color(scene.clear_color.map(f64::from));
            commands
                .clear(&view, color)
                .map_err(|error| error.message)?;
            framebuffer.colors.push(view);
        }
        if let Some(format) = scene.depth_stencil {
            let view = framebuffer
                .depth_stencil
                .insert(attachment(format, scene.samples)?);
            let (depth, stencil) = scene.clear_depth_stencil;
            commands
                .clear(view, ClearValue::DepthStencil(depth, stencil))
                .map_err(|error| error.message)?;
        }
        sets.bind(&mut commands);
        commands.set_framebuffer(&framebuffer);
        for pass in &scene.passes {
            commands.draw(&pipeline(pass, &options)?, draw(pass, &device));
        }
        let mut pictures = framebuffer.colors;
        if scene.samples > 1 {
            for (picture, &format) in pictures.iter_mut().zip(&scene.colors) {
                let pipeline = ResolvePipeline::compile(format.ours(), scene.samples, &options);
                let resolved = attachment(format, 1)?;
                commands.resolve(
                    &pipeline.map_err(|error| error.message)?,
                    picture,
                    &resolved,
                );
                *picture = resolved;
            }
        }
        Ok(Frame {
            scene,
            queue: device.queue(),
            commands,
            pictures,
            depth_stencil: framebuffer.depth_stencil,
        })
    }
}

fn pipeline(pass: &Pass, options: &Options) -> Result<GraphicsPipeline> {
    let mut shaders = Vec::new();
    for (stage, words) in &pass.shaders {
        let shader = Shader {
            module: glisten_spirv::read_words(words, None).map_err(|error| error.message)?,
            options: options.clone(),
        };
        shaders.push((*stage, shader));
    }
    let pipeline = GraphicsPipeline::of_stages(shaders, pass.state.clone());
    Ok(pipeline.map_err(|error| error.message)?)
}

fn draw(pass: &Pass, device: &Device) -> Draw {
    Draw {
        topology: pass.topology,
        patch_size: Pass::PATCH_SIZE,
        groups: [pass.groups.unwrap_or(1), 1, 1],
        vertices: 0..pass.indices.len() as u32,
        instances: pass.instances.clone(),
        indices: Some(Indices {
            values: device.adopt(
                pass.indices
                    .iter()
                    .flat_map(|index| index.to_le_bytes())
                    .collect(),
            ),
            restart: pass.restarts().then_some(u32::MAX),
            base_vertex: 0,
        }),
        vertex_buffers: vec![device.adopt(pass.vertices.clone())],
        viewport: pass.viewport,
        scissor: pass.scissor.clone(),
    }
}

impl Renderer for Frame<'_> {
    fn frame(&mut self) -> Result<()> {
        Ok(self.queue.run(&self.commands, &mut Log::default())?)
    }

    fn read(&mut self) -> Result<Vec<Vec<u8>>> {
        let mut all: Vec<Vec<u8>> = self
            .pictures
            .iter()
            .map(|view| view.memory().read().to_vec())
            .collect();
        if self.scene.shows_stencil()
            && let Some(view) = &self.depth_stencil
        {
            let texels = view.memory().read();
            let texels = texels.chunks(view.info().format.bytes() as usize);
            all.push(texels.filter_map(|texel| texel.last().copied()).collect());
        }
        Ok(all)
    }
}
