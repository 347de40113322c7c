//! Draws with the shaders of all graphics stages on the CPU, by Vulkan's rules. Internal to glisten: not a
//! stable API.
//!
//! Each shader becomes a compute shader that also does the arithmetic around it: decoding attributes,
//! interpolating, blending and encoding colours. The host code here moves words in and out of those
//! kernels, and does what is not the same in every lane: clipping, coverage, depth and stencil.
//!
//! [`Pipeline::compile`] makes the kernels, and [`draw()`] runs many draws of a pass together.

mod assemble;
mod attachment;
mod batch;
mod chain;
mod clip;
mod coverage;
mod depth_stencil;
mod draw;
mod exchange;
mod feedback;
pub mod limits;
mod painter;
mod pipeline;
mod quad;
mod sampling;
mod setup;
mod shader;
mod share;
pub mod state;
mod statistics;
mod surface;
mod tessellator;
mod tile;
mod triangle;

pub use attachment::{Clear, ClearValue, Resolver};
pub use coverage::Rectangle;
pub use draw::{Attachments, Call, DrawRange, MAX_CALLS, Scratch, draw};
pub use feedback::{Feedback, FeedbackBuffer};
pub use pipeline::Pipeline;
pub use shader::Shader;
pub use statistics::{Statistic, Statistics};
