//! The limits of drawing that a driver has to state.

use glisten_base::limits;

/// The greatest width and height of a framebuffer or a viewport.
pub const MAX_SIZE: u32 = limits::FRAME_SIDE.most as u32;
/// Of a point or a line.
pub const MAX_WIDTH: f64 = 2048.0;
pub const MAX_PATCH_SIZE: u32 = limits::PATCH_VERTICES.most as u32;
pub const MAX_TESSELLATION_LEVEL: u32 = 64;
pub const MAX_GEOMETRY_INVOCATIONS: u32 = limits::GEOMETRY_INVOCATIONS.most as u32;
pub const MAX_GEOMETRY_VERTICES: u32 = limits::EMITTED_VERTICES.most as u32;
pub const MAX_STREAMS: usize = 4;
pub const MAX_FEEDBACK_BUFFERS: usize = 4;
