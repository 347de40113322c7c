//! Draws a picture with a fragment shader: over all of it, or on a mesh.

mod camera;
mod matching;
mod mesh;
mod obj;
mod stages;
mod uniforms;

use glisten_base::{Code, Diagnostic, Span, limits};
use glisten_exec::image::{CompareOp, Format};
use glisten_exec::{DispatchError, Log, Options};
use glisten_raster::state::{ColorTarget, Depth, State};
use glisten_raster::{
    ClearValue, Draw, Framebuffer, Indices, MAX_SIZE, Pipeline, Resolver, Shader, Viewport,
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
        let format = format("R8G8B8A8_UNORM");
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

fn format(name: &str) -> Format {
    Format::from_name(name).expect("it is a format")
}

/// When a frame is.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub seconds: f64,
    pub frame: u32,
    pub frames_per_second: f64,
}

pub struct Renderer {
    scene: Scene,
    pipeline: Pipeline,
    resolver: Option<Resolver>,
    is_shadertoy: bool,
}

impl Renderer {
    pub fn compile(
        stages: Stages,
        scene: Scene,
        options: &Options,
    ) -> Result<Renderer, Diagnostic> {
        scene
            .check()
            .map_err(|problem| Code::Unsupported.refusal(Span::NONE, problem))?;
        let Stages {
            vertex,
            fragment,
            is_shadertoy,
        } = stages;
        let state = State {
            attributes: if scene.mesh.is_some() {
                mesh::attributes(&vertex)
            } else {
                Vec::new()
            },
            samples: scene.samples,
            depth_stencil_format: scene.mesh.as_ref().map(|_| format("D32_SFLOAT")),
            depth: Depth {
                test: true,
                write: true,
                compare_op: CompareOp::LessOrEqual,
                ..Depth::default()
            },
            colors: vec![ColorTarget::new(0, scene.format.clone())],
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
        let pipeline = Pipeline::compile(vertex, Some(fragment), state)?;
        let resolver = (scene.samples > 1)
            .then(|| Resolver::compile(&scene.format, scene.samples, options))
            .transpose()?;
        Ok(Renderer {
            scene,
            pipeline,
            resolver,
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
        let pixels = (self.scene.size[0] * self.scene.size[1]) as usize;
        uniforms::provide(resources, scene, moment)
            .map_err(|problem| DispatchError::Bindings(vec![problem]))?;
        let cleared = |format: &Format, value| {
            let mut texels = vec![0; pixels * (scene.samples * format.bytes()) as usize];
            let done = glisten_raster::clear(&mut texels, format, value);
            done.map(|()| texels)
                .map_err(|error| DispatchError::Bindings(vec![error.message]))
        };
        let mut texels = cleared(&scene.format, ClearValue::Color(scene.background))?;
        let depth = scene
            .mesh
            .as_ref()
            .map(|_| cleared(&format("D32_SFLOAT"), ClearValue::DepthStencil(1.0, 0)));
        let mut depth = depth.transpose()?;
        let mut draw = Draw::new(0..scene.vertices, Viewport::whole(scene.size));
        let vertex_buffers: Vec<&[u8]> = scene.mesh.iter().map(Mesh::vertex_bytes).collect();
        if let Some(Mesh { indices, .. }) = &scene.mesh {
            (draw.vertices, draw.vertex_buffers) = (0..indices.len() as u32, &vertex_buffers);
            if self.is_shadertoy {
                (draw.viewport.corner[1], draw.viewport.size[1]) =
                    (draw.viewport.size[1], -draw.viewport.size[1]);
            }
            draw.indices = Some(Indices {
                values: indices,
                restart: None,
                base_vertex: 0,
            });
        }
        let mut framebuffer = Framebuffer {
            size: scene.size,
            colors: vec![&mut texels],
            depth_stencil: depth.as_deref_mut(),
        };
        let mut bindings = resources.bindings();
        std::mem::swap(&mut bindings.log, log);
        let drawn = self.pipeline.draw(&draw, &mut framebuffer, &mut bindings);
        *log = bindings.log;
        drawn?;
        if let Some(resolver) = &self.resolver {
            let samples =
                std::mem::replace(&mut texels, vec![0; pixels * scene.format.bytes() as usize]);
            resolver.resolve(&samples, &mut texels)?;
        }
        if self.is_shadertoy {
            texels = pixels::flipped(&texels, scene.size[1] as usize);
        }
        Ok(Frame {
            texels,
            size: scene.size.map(|length| length as usize),
            format: scene.format.clone(),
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
