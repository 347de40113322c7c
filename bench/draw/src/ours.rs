//! Draws a scene with glisten.

use glisten_exec::image::Descriptor;
use glisten_exec::{Bindings, Options, Slot};
use glisten_raster::{ClearValue, Draw, Framebuffer, Indices, Pipeline, Resolver, Shader, clear};

use crate::scene::{Format, Scene, Texture};
use crate::{Renderer, Result};

const TEXTURE: Slot = Slot { set: 0, binding: 0 };

pub struct Frame<'a> {
    scene: &'a Scene,
    pipelines: Vec<Pipeline>,
    texture: Vec<u8>,
    colors: Vec<Vec<u8>>,
    depth_stencil: Option<Vec<u8>>,
    /// Empty with one sample.
    resolved: Vec<(Resolver, Vec<u8>)>,
}

impl<'a> Frame<'a> {
    pub fn new(scene: &'a Scene) -> Result<Self> {
        let Texture {
            image,
            sampler,
            texels,
        } = &scene.texture;
        let descriptors = vec![Descriptor {
            slot: TEXTURE,
            image: Some(image.clone()),
            sampler: Some(*sampler),
        }];
        let options = Options {
            descriptors,
            ..Options::default()
        };
        let mut pipelines = Vec::new();
        let mut resolved = Vec::new();
        for pass in &scene.passes {
            let [vertex, fragment] = pass.shaders.each_ref().map(|words| {
                let module = glisten_spirv::read_words(words, None).map_err(|error| error.message);
                module.map(|module| Shader {
                    module,
                    options: options.clone(),
                })
            });
            pipelines.push(
                Pipeline::compile(vertex?, Some(fragment?), pass.state.clone())
                    .map_err(|error| error.message)?,
            );
        }
        let zeros = |format: Format, samples| {
            vec![0; (scene.size[0] * scene.size[1] * samples * format.ours().bytes()) as usize]
        };
        for &format in scene.colors.iter().filter(|_| scene.samples > 1) {
            let resolver = Resolver::compile(&format.ours(), scene.samples, &options)
                .map_err(|error| error.message)?;
            resolved.push((resolver, zeros(format, 1)));
        }
        let colors = scene
            .colors
            .iter()
            .map(|&format| zeros(format, scene.samples))
            .collect();
        let depth_stencil = scene
            .depth_stencil
            .map(|format| zeros(format, scene.samples));
        Ok(Frame {
            scene,
            pipelines,
            texture: texels.clone(),
            colors,
            depth_stencil,
            resolved,
        })
    }
}

impl Renderer for Frame<'_> {
    fn frame(&mut self) -> Result<()> {
        let scene = self.scene;
        let (depth, stencil) = self.scene.clear_depth_stencil;
        let colors = scene
            .colors
            .iter()
            .map(|format| (format, ClearValue::Color(scene.clear_color.map(f64::from))));
        let values = colors.chain(
            scene
                .depth_stencil
                .iter()
                .map(|format| (format, ClearValue::DepthStencil(depth, stencil))),
        );
        for (texels, (format, value)) in self
            .colors
            .iter_mut()
            .chain(&mut self.depth_stencil)
            .zip(values)
        {
            clear(texels, &format.ours(), value).map_err(|error| error.message)?;
        }
        let colors = self.colors.iter_mut().map(Vec::as_mut_slice).collect();
        let mut framebuffer = Framebuffer {
            size: scene.size,
            colors,
            depth_stencil: self.depth_stencil.as_deref_mut(),
        };
        let mut bindings = Bindings::default();
        bindings.bind(TEXTURE, &mut self.texture);
        for (pass, pipeline) in scene.passes.iter().zip(&self.pipelines) {
            let draw = Draw {
                topology: pass.topology,
                vertices: 0..pass.indices.len() as u32,
                instances: pass.instances.clone(),
                indices: Some(Indices {
                    values: &pass.indices,
                    restart: pass.restarts().then_some(u32::MAX),
                    base_vertex: 0,
                }),
                vertex_buffers: &[&pass.vertices],
                viewport: pass.viewport,
                scissor: pass.scissor.clone(),
            };
            pipeline.draw(&draw, &mut framebuffer, &mut bindings)?;
        }
        Ok(self
            .resolved
            .iter_mut()
            .zip(&self.colors)
            .try_for_each(|((resolver, to), from)| resolver.resolve(from, to))?)
    }

    fn read(&mut self) -> Result<Vec<Vec<u8>>> {
        let resolved = self.resolved.iter().map(|(_, texels)| texels);
        let mut all: Vec<Vec<u8>> = resolved
            .chain(&self.colors)
            .take(self.colors.len())
            .cloned()
            .collect();
        if let (true, Some(format), Some(texels)) = (
            self.scene.shows_stencil(),
            self.scene.depth_stencil,
            &self.depth_stencil,
        ) {
            all.push(
                texels
                    .chunks(format.ours().bytes() as usize)
                    .filter_map(|texel| texel.last().copied())
                    .collect(),
            );
        }
        Ok(all)
    }
}
