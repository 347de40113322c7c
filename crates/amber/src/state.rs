//! What a graphics pipeline adds to its shaders, and the draws that it can make.

use glisten_device::Viewport;
use glisten_device::state::{Blend, Rate, State, Topology};

use crate::format::Format;
use crate::script::BufferId;

#[derive(Clone, Debug, Default)]
pub struct GraphicsState {
    pub framebuffer_size: [u32; 2],
    pub viewport: Option<Viewport>,
    pub colors: Vec<ColorTarget>,
    pub resolves: Vec<BufferId>,
    pub depth_stencil: Option<BufferId>,
    pub attributes: Vec<Attribute>,
    pub indices: Option<BufferId>,
    pub restarts: bool,
    pub patch_size: u32,
    pub discards_primitives: bool,
    /// These three hold for every colour attachment.
    pub blends: bool,
    pub blend: [Blend; 2],
    pub write_mask: [bool; 4],
    /// All but what depends on the buffers above.
    pub fixed: State,
}

impl GraphicsState {
    /// Amber's defaults.
    pub fn initial() -> Self {
        Self {
            framebuffer_size: [250; 2],
            write_mask: [true; 4],
            patch_size: 3,
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ColorTarget {
    pub image: BufferId,
    pub location: u32,
    pub level: u32,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub buffer: BufferId,
    pub location: u32,
    pub format: Format,
    pub offset: usize,
    pub stride: usize,
    pub rate: Rate,
}

#[derive(Clone, Copy, Debug)]
pub enum Draw {
    /// A rectangle in pixels, made of `cells` columns and rows.
    Grid {
        corner: [f32; 2],
        size: [f32; 2],
        cells: [u32; 2],
        /// Whether its vertices are a list of patches.
        is_patch: bool,
    },
    /// The workgroups of a task or mesh shader.
    Meshes([u32; 3]),
    /// Without a count, the vertices from `first` to the last.
    Vertices {
        topology: Topology,
        indexed: bool,
        first: u32,
        count: Option<u32>,
        first_instance: u32,
        instances: u32,
    },
}
