//! The limits of drawing that a driver has to state.

/// The greatest width and height of a framebuffer or a viewport.
pub const MAX_SIZE: u32 = glisten_base::limits::FRAME_SIDE.most as u32;
/// Of a point or a line.
pub const MAX_WIDTH: f64 = 2048.0;
pub const MAX_PATCH_SIZE: u32 = 32;
pub const MAX_TESSELLATION_LEVEL: u32 = 64;
pub const MAX_GEOMETRY_INVOCATIONS: u32 = 127;
pub const MAX_GEOMETRY_VERTICES: u32 = 1024;
pub const MAX_STREAMS: usize = 4;
pub const MAX_FEEDBACK_BUFFERS: usize = 4;
/// The vertices of a mesh, and its primitives.
pub const MAX_MESH_OUTPUTS: u32 = 1024;
