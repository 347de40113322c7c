//! Drawing a picture.

use std::sync::{Arc, Mutex};

use glisten_base::unpoisoned;
use glisten_host::Array;
use glisten_host::draw::{self as inner, Mesh, Moment, Renderer, Stages};
use glisten_ir::Scalar;

use super::{Bindings, Log};
use crate::session::{Session, Step, Stop, session};
use crate::source::Code;
use crate::{Environment, Error, Options, Source};

/// Pixels of red, green, blue and alpha, with the top row first.
#[derive(Clone, PartialEq, Eq)]
pub struct Picture {
    size: [u32; 2],
    pixels: Vec<[u8; 4]>,
}

impl Picture {
    /// A picture whose pixel in each column and row is what `pixel` gives.
    pub fn from_fn(width: u32, height: u32, mut pixel: impl FnMut(u32, u32) -> [u8; 4]) -> Picture {
        let places = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        Picture {
            size: [width, height],
            pixels: places.map(|(x, y)| pixel(x, y)).collect(),
        }
    }

    /// Decodes a PNG file of any kind. Of 16 bits, the upper 8 are kept.
    pub fn from_png(file: &[u8]) -> Result<Picture, Error> {
        Array::from_png(file)
            .map(|array| Picture::from_array(&array))
            .map_err(Error::usage)
    }

    /// Encodes a PNG file, which needs at least one pixel.
    pub fn to_png(&self) -> Result<Vec<u8>, Error> {
        self.to_array().to_png().map_err(Error::usage)
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Row by row.
    pub fn pixels(&self) -> &[[u8; 4]] {
        &self.pixels
    }

    pub(super) fn to_array(&self) -> Array {
        let shape = vec![self.size[1] as usize, self.size[0] as usize, 4];
        Array {
            scalar: Scalar::U8,
            shape,
            bytes: self.pixels.concat(),
        }
    }

    /// From rows of grey, RGB or RGBA pixels.
    pub(super) fn from_array(
        Array {
            scalar,
            shape,
            bytes,
        }: &Array,
    ) -> Picture {
        let width = scalar.bytes() as usize;
        let channels = shape[2];
        let convert = |pixel: &[u8]| {
            let upper = |channel: usize| {
                pixel
                    .get(width * (channel + 1) - 1)
                    .copied()
                    .unwrap_or(u8::MAX)
            };
            if channels == 1 {
                [0, 0, 0, 3]
            } else {
                [0, 1, 2, 3]
            }
            .map(upper)
        };
        Picture {
            size: [shape[1] as u32, shape[0] as u32],
            pixels: bytes.chunks(width * channels).map(convert).collect(),
        }
    }
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Picture")
            .field("size", &self.size)
            .finish_non_exhaustive()
    }
}

/// What a fragment shader is drawn on, as for `glisten render`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scene {
    /// The picture's width and height.
    pub size: [u32; 2],
    /// For each pixel: 1, 2, 4, 8 or 16.
    pub samples: u32,
    /// In seconds, for a uniform called `time` or `iTime`.
    pub time: f64,
    /// Takes the place of the vertex shader that covers the picture or places the mesh.
    pub vertex_shader: Option<Source>,
    /// The text of a Wavefront OBJ file.
    pub mesh: Option<String>,
    /// The text that was last drawn and its triangles, which the next frame need not parse again.
    parsed: Arc<Mutex<Option<(String, Mesh)>>>,
}

impl Scene {
    /// A picture that the fragment shader fills.
    pub fn new(width: u32, height: u32) -> Scene {
        Scene {
            size: [width, height],
            samples: 1,
            time: 0.0,
            vertex_shader: None,
            mesh: None,
            parsed: Arc::default(),
        }
    }

    fn triangles(&self) -> Result<Option<Mesh>, Error> {
        let Some(text) = &self.mesh else {
            return Ok(None);
        };
        let mut parsed = unpoisoned(self.parsed.lock());
        if let Some((known, mesh)) = &*parsed
            && known == text
        {
            return Ok(Some(mesh.clone()));
        }
        let mesh = Mesh::from_obj(text).map_err(Error::usage)?;
        *parsed = Some((text.clone(), mesh.clone()));
        Ok(Some(mesh))
    }
}

/// What a draw gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frame {
    /// With its samples resolved.
    pub picture: Picture,
    /// Of both stages.
    pub log: Log,
}

/// Draws with a fragment shader, which may be WebGL's, or with Shadertoy's `mainImage`. Uniforms such as `resolution`,
/// `time` and `mvp` get their values by name.
///
/// ```
/// use glisten::{Bindings, Options, Scene, Source};
///
/// let source = Source::new("halves.frag", "#version 450
///     layout(location = 0) in vec2 uv;
///     layout(location = 0) out vec4 color;
///     void main() { color = vec4(step(0.5, uv.x), 0, 0, 1); }");
/// let frame = glisten::draw(&source, &Scene::new(2, 1), Bindings::new(), &Options::default())?;
/// assert_eq!(frame.picture.pixels(), [[0, 0, 0, 255], [255, 0, 0, 255]]);
/// # Ok::<(), glisten::Error>(())
/// ```
pub fn draw(
    fragment_shader: &Source,
    scene: &Scene,
    bindings: Bindings,
    options: &Options,
) -> Result<Frame, Error> {
    let (frame, log) = draw_texels(fragment_shader, scene, |_| {}, bindings, options)?;
    Ok(Frame {
        picture: Picture::from_array(&frame.picture()),
        log,
    })
}

/// `adjust` may change what a [`Scene`] does not say, such as the format.
#[doc(hidden)]
pub fn draw_texels(
    fragment_shader: &Source,
    scene: &Scene,
    adjust: impl FnOnce(&mut inner::Scene) + Send,
    mut bindings: Bindings,
    options: &Options,
) -> Result<(inner::Frame, Log), Error> {
    let drawn = session(options, Environment::Vulkan1_3, |session| {
        let mesh = scene.triangles()?;
        let vertex = scene
            .vertex_shader
            .as_ref()
            .map(|source| stage(session, source))
            .transpose()?;
        let shaders = inner::Shaders {
            vertex,
            fragment: stage(session, fragment_shader)?,
            passes: Vec::new(),
        };
        let stages = Stages::compile(
            &mut session.compilation,
            shaders,
            mesh.is_some(),
            &session.options,
            &session.includes,
        );
        let stages = stages.ok_or(Stop::Reported)?;
        let mut interface = stages.interface();
        let options = bindings.options(&mut interface, options)?;
        let mut resources = stages.resources(&interface);
        bindings.copy_to(&mut resources)?;
        stages.complete(&mut resources).map_err(Error::usage)?;
        let moment = Moment {
            seconds: scene.time,
            frame: 0,
            frames_per_second: 30.0,
        };
        let mut log = Default::default();
        let mut scene = inner::Scene {
            samples: scene.samples,
            mesh,
            ..inner::Scene::new(scene.size)
        };
        adjust(&mut scene);
        let frame = session
            .report(Renderer::compile(stages, scene, &mut resources, &options))?
            .frame(&mut resources, moment, &mut log);
        let (frame, log) = session.conclude(frame, log)?;
        bindings.copy_from(&resources)?;
        Ok((frame, log))
    });
    drawn.map(|output| output.code)
}

fn stage(session: &mut Session, source: &Source) -> Step<inner::Source> {
    Ok(match &source.code {
        Code::Glsl(unit) => inner::Source::Glsl(vec![unit.clone()]),
        Code::Spirv(_) => inner::Source::Module(Box::new(session.module(source, None)?)),
    })
}
