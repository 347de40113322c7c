//! Draws a picture with a fragment shader: over all of it, or on a mesh.

mod camera;
mod matching;
mod mesh;
mod obj;
mod stages;
mod uniforms;

use glisten_base::{Code, Diagnostic, Span, limits};
use glisten_device::image::{CompareOp, Format, ImageInfo, ImageView};
use glisten_device::state::{ColorTarget, Depth, State};
use glisten_device::{
    ClearValue, Device, DispatchError, Draw, Framebuffer, GraphicsPipeline, Indices, Log, MAX_SIZE,
    Options, ResolvePipeline, Shader, Viewport,
};
pub use mesh::Mesh;
pub use stages::{Source, Stages};

use crate::{Array, Resources, pixels};

/// All that stays the same from frame to frame.
#[derive(Clone, Debug)]
pub struct Scene {
    pub size: [u32; 2],
    pub samples: u32,
    pub format: Format,
    pub background: [f64; 4],
    pub mesh: Option<Mesh>,
    /// How many vertices make the triangles, if there is no mesh.
    pub vertices: u32,
    /// The camera, which looks at the origin. The mesh is scaled to a radius of 1 there.
    pub eye: [f64; 3],
    pub mouse: [f64; 4],
    /// The pixel to print, counted from the top left of the picture.
    pub probe: Option<[u32; 2]>,
}

impl Scene {
    pub fn new(size: [u32; 2]) -> Scene {
        let format = Format::R8G8B8A8_UNORM;
        let background = [0.0, 0.0, 0.0, 1.0];
        Scene {
            size,
            samples: 1,
            format,
            background,
            mesh: None,
            vertices: 3,
            eye: [1.2, 0.9, 2.3],
            mouse: [0.0; 4],
            probe: None,
        }
    }

    fn draw(&self, device: &Device, mesh: Option<&Mesh>, is_shadertoy: bool) -> Draw {
        let mut draw = Draw::new(0..self.vertices, Viewport::whole(self.size));
        let Some(mesh) = mesh else { return draw };
        draw.vertices = 0..mesh.indices.len() as u32;
        draw.vertex_buffers = vec![device.adopt(mesh.vertex_bytes().into())];
        draw.indices = Some(Indices {
            values: device.adopt(bytemuck::cast_slice(&mesh.indices).into()),
            restart: None,
            base_vertex: 0,
        });
        if is_shadertoy {
            draw.viewport.corner[1] = draw.viewport.size[1];
            draw.viewport.size[1] *= -1.0;
        }
        draw
    }

    fn check(&self) -> Result<(), String> {
        let [width, height] = self.size;
        let texel = u64::from(self.format.bytes()) + 4;
        if self
            .size
            .iter()
            .any(|length| !(1..=MAX_SIZE).contains(length))
        {
            Err(format!(
                "a picture is 1 to {MAX_SIZE} pixels wide and high, not {width} by {height}"
            ))
        } else if !limits::FRAME_BYTES
            .allows((u64::from(width * height) * texel).saturating_mul(self.samples.into()))
        {
            Err(limits::FRAME_BYTES.into())
        } else if !glam::DVec3::from(self.eye).length().is_normal() {
            Err("the eye must be a point other than the origin".into())
        } else if let Some([x, y]) = self.probe.filter(|&[x, y]| x >= width || y >= height) {
            Err(format!(
                "pixel {x},{y} is outside the picture, which is {width} by {height}"
            ))
        } else {
            Ok(())
        }
    }
}

const DEPTH_FORMAT: Format = Format::D32_SFLOAT;

/// When a frame is.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub seconds: f64,
    pub frame: u32,
    pub frames_per_second: f64,
}

pub struct Renderer {
    scene: Scene,
    pipeline: GraphicsPipeline,
    draw: Draw,
    framebuffer: Framebuffer,
    /// If a pixel has several samples: how they are resolved, and where to.
    resolve: Option<(ResolvePipeline, ImageView)>,
    is_shadertoy: bool,
    /// The structure that is bound knows it only by its address.
    _bottom_level: Option<glisten_device::Memory>,
}

impl Renderer {
    /// For these resources, which each frame is then given.
    pub fn compile(
        stages: Stages,
        scene: Scene,
        resources: &mut Resources,
        options: &Options,
    ) -> Result<Renderer, Diagnostic> {
        let refusal = |problem| Code::Unsupported.refusal(Span::NONE, problem);
        scene.check().map_err(refusal)?;
        let mut bottom_level = None;
        if let (Some(mesh), true) = (&scene.mesh, resources.takes_structure()) {
            let model = camera::Camera::new(&scene).model;
            let [top, bottom] = mesh
                .structures(resources.device(), model)
                .map_err(refusal)?;
            resources.bind_structure(&top);
            bottom_level = Some(bottom);
        }
        let options = resources.options(options).map_err(refusal)?;
        let Stages {
            vertex,
            fragment,
            is_shadertoy,
            draws_mesh,
        } = stages;
        let mesh = if draws_mesh {
            scene.mesh.as_ref()
        } else {
            None
        };
        let state = State {
            attributes: if draws_mesh {
                mesh::attributes(&vertex)
            } else {
                Vec::new()
            },
            samples: scene.samples,
            depth_stencil_format: mesh.map(|_| DEPTH_FORMAT),
            depth: Depth {
                test: true,
                write: true,
                compare_op: CompareOp::LessOrEqual,
                ..Depth::default()
            },
            colors: vec![ColorTarget::new(0, scene.format)],
            probe: scene.probe.map(|[x, y]| {
                [
                    x,
                    if is_shadertoy {
                        scene.size[1] - 1 - y
                    } else {
                        y
                    },
                ]
            }),
            ..State::default()
        };
        let [vertex, fragment] = [vertex, fragment].map(|module| Shader {
            module,
            options: options.clone(),
        });
        let pipeline = GraphicsPipeline::compile(vertex, Some(fragment), state)?;
        let device = resources.device();
        let attachment = |format, samples| {
            let info = ImageInfo {
                samples,
                ..ImageInfo::flat(format, scene.size)
            };
            device
                .image(info)
                .map(|image| image.whole())
                .map_err(refusal)
        };
        let depth = mesh.map(|_| attachment(DEPTH_FORMAT, scene.samples));
        let framebuffer = Framebuffer {
            size: scene.size,
            colors: vec![attachment(scene.format, scene.samples)?],
            depth_stencil: depth.transpose()?,
        };
        let resolve = match scene.samples {
            1 => None,
            samples => Some((
                ResolvePipeline::compile(scene.format, samples, &options)?,
                attachment(scene.format, 1)?,
            )),
        };
        Ok(Renderer {
            draw: scene.draw(device, mesh, is_shadertoy),
            _bottom_level: bottom_level,
            scene,
            pipeline,
            framebuffer,
            resolve,
            is_shadertoy,
        })
    }

    /// Gives uniforms their values and draws, on the current rayon thread pool. What the shaders print
    /// and the sanitizer finds is added to `log`.
    pub fn frame(
        &self,
        resources: &mut Resources,
        moment: Moment,
        log: &mut Log,
    ) -> Result<Frame, DispatchError> {
        let scene = &self.scene;
        let failure = |problem| DispatchError::Bindings(vec![problem]);
        uniforms::provide(resources, scene, moment).map_err(failure)?;
        let mut commands = resources.begin(self.pipeline.resources())?;
        let mut picture = &self.framebuffer.colors[0];
        let depth = self
            .framebuffer
            .depth_stencil
            .iter()
            .map(|view| (view, ClearValue::DepthStencil(1.0, 0)));
        for (view, value) in depth.chain([(picture, ClearValue::Color(scene.background))]) {
            commands
                .clear(view, value)
                .map_err(|error| failure(error.message))?;
        }
        commands.set_framebuffer(&self.framebuffer);
        commands.draw(&self.pipeline, self.draw.clone());
        if let Some((pipeline, resolved)) = &self.resolve {
            commands.resolve(pipeline, picture, resolved);
            picture = resolved;
        }
        resources.run(&commands, log)?;
        let drawn = picture.memory().read();
        let texels = if self.is_shadertoy {
            pixels::flipped(&drawn, scene.size[1] as usize)
        } else {
            drawn.to_vec()
        };
        Ok(Frame {
            texels,
            size: scene.size.map(|length| length as usize),
            format: scene.format,
        })
    }
}

/// A picture, with its top row first.
pub struct Frame {
    pub texels: Vec<u8>,
    size: [usize; 2],
    format: Format,
}

impl Frame {
    /// In 8 bits.
    pub fn picture(&self) -> Array {
        pixels::to_picture(&self.texels, &self.format, self.size[0])
    }

    /// In the type of the format's channels.
    pub fn array(&self) -> Array {
        pixels::to_array(&self.texels, &self.format, vec![self.size[1], self.size[0]])
    }
}
