//! What both renderers are asked to draw.

use std::ops::Range;

use ash::vk;
use glisten_caps::{Client, Stage};
use glisten_compiler::{Compilation, FileIncluder, Input, Options};
use glisten_device::Viewport;
use glisten_device::image::{self, ImageInfo, Sampler};
use glisten_device::state::{State, Topology};

use crate::Result;

#[derive(Clone, Copy, PartialEq)]
pub struct Format(pub vk::Format);

impl Format {
    pub fn ours(self) -> image::Format {
        image::Format::from_name(&format!("{:?}", self.0)).expect("scenes use uncompressed formats")
    }
}

pub struct Scene {
    pub size: [u32; 2],
    pub samples: u32,
    pub colors: Vec<Format>,
    pub depth_stencil: Option<Format>,
    pub clear_color: [f32; 4],
    pub clear_depth_stencil: (f32, u32),
    /// At set 0 and binding 0.
    pub texture: Texture,
    pub passes: Vec<Pass>,
}

impl Scene {
    /// One picture of bytes, and nothing drawn yet.
    pub fn new(size: [u32; 2], texture: Texture) -> Scene {
        let colors = vec![Format(vk::Format::R8G8B8A8_UNORM)];
        let clear_color = [0.05, 0.06, 0.09, 1.0];
        Scene {
            size,
            samples: 1,
            colors,
            depth_stencil: None,
            clear_color,
            clear_depth_stencil: (1.0, 0),
            texture,
            passes: Vec::new(),
        }
    }

    pub fn shows_stencil(&self) -> bool {
        self.samples == 1
            && self
                .depth_stencil
                .is_some_and(|format| format.ours().channel('S').is_some())
    }
}

/// One pipeline and one draw.
pub struct Pass {
    pub shaders: Shaders,
    /// What sets its shaders apart, for people.
    pub summary: String,
    /// The attributes all lie in `vertices`.
    pub state: State,
    pub attribute_formats: Vec<Format>,
    pub topology: Topology,
    pub vertices: Vec<u8>,
    /// A restart is `u32::MAX`, in a topology that has them.
    pub indices: Vec<u32>,
    pub instances: Range<u32>,
    /// Those of a task shader, which take the place of the vertices.
    pub groups: Option<u32>,
    pub viewport: Viewport,
    pub scissor: [Range<u32>; 2],
}

/// The SPIR-V of each stage.
pub type Shaders = Vec<(Stage, Vec<u32>)>;

impl Pass {
    /// The vertices of a patch, where the topology has patches.
    pub const PATCH_SIZE: u32 = 4;

    pub fn restarts(&self) -> bool {
        self.indices.contains(&u32::MAX)
    }
}

pub struct Texture {
    pub image: ImageInfo,
    pub sampler: Sampler,
    pub texels: Vec<u8>,
}

impl Texture {
    pub const FORMAT: Format = Format(vk::Format::R8G8B8A8_UNORM);

    /// Each level is the mean of the one before. The sides are powers of two.
    pub fn new(
        [width, height]: [u32; 2],
        sampler: Sampler,
        mut texel: impl FnMut(u32, u32) -> [u8; 4],
    ) -> Texture {
        let levels = width.min(height).ilog2() + 1;
        let image = ImageInfo {
            format: Self::FORMAT.ours(),
            extent: [width, height, 1],
            layers: 1,
            levels,
            samples: 1,
        };
        let mut texels: Vec<[u8; 4]> = (0..width * height)
            .map(|at| texel(at % width, at / width))
            .collect();
        for level in 1..levels {
            let [width, height, _] = image.level_extent(level);
            let above = image.level_start(level - 1) as u32;
            for at in 0..width * height {
                let first = above + at / width * 4 * width + at % width * 2;
                let four =
                    [0, 1, 2 * width, 2 * width + 1].map(|step| texels[(first + step) as usize]);
                texels.push(std::array::from_fn(|part| {
                    (four.iter().map(|texel| u32::from(texel[part])).sum::<u32>() / 4) as u8
                }));
            }
        }
        Texture {
            image,
            sampler,
            texels: texels.into_flattened(),
        }
    }
}

/// Both renderers get this SPIR-V.
pub fn compile(sources: &[(Stage, &str)]) -> Result<Shaders> {
    let mut options = Options::default();
    options.glsl.client = Some(Client::Vulkan { minor: 3 });
    let mut shaders = Shaders::new();
    for &(stage, text) in sources {
        let mut compilation = Compilation::default();
        // A shader includes the files that lie beside it.
        let input = Input {
            name: format!("{}/shaders/{}", env!("CARGO_MANIFEST_DIR"), stage.name()).into(),
            text: text.into(),
        };
        let module = compilation.source_to_ir(&[input], stage, &options, &FileIncluder::default());
        let words = module.and_then(|module| compilation.ir_to_spirv(module, &options));
        let words = words.ok_or_else(|| format!("{:?}", compilation.diagnostics))?;
        shaders.push((stage, words));
    }
    Ok(shaders)
}
