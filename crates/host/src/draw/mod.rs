//! Draws a picture with a fragment shader: over all of it, or on a mesh.
//!
//! [`Stages`] compiles the shaders, and a [`Renderer`] draws frames with them. The spans of all their modules are in
//! the sources of the one compilation that `Stages::compile` is given.

mod camera;
mod matching;
mod mesh;
mod obj;
mod passes;
mod renderer;
mod stages;
mod uniforms;

use glisten_base::limits;
use glisten_device::MAX_SIZE;
use glisten_device::image::Format;
pub use mesh::Mesh;
pub use passes::{BUFFERS, CUBE};
pub use renderer::Renderer;
pub use stages::{Shaders, Source, Stages};

use crate::{Array, pixels};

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
    /// The one pixel that matters, as `gl_FragCoord` counts it. Others may be left out.
    pub only_fragment: Option<[u32; 2]>,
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
            only_fragment: None,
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

/// The row of a picture that is stored first. WebGL counts rows from the bottom, of the picture and of its textures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Row {
    Top,
    Bottom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ClipSpace {
    /// y points down, and the near plane is at `z = 0`.
    Vulkan,
    /// y points up, and the near plane is at `z = -w`.
    OpenGl,
}

/// When a frame is.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub seconds: f64,
    pub frame: u32,
    pub frames_per_second: f64,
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
