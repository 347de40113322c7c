//! Draws with vertex and fragment shaders on the CPU, by Vulkan's rules. Internal to glisten: not a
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
mod clip;
mod coverage;
mod depth_stencil;
mod draw;
mod exchange;
mod setup;
mod shader;
pub mod state;
mod statistics;
mod surface;
mod tile;
mod vertices;

pub use attachment::{Clear, ClearValue, Resolver};
pub use coverage::Rectangle;
pub use draw::{Attachments, Call, DrawRange, MAX_CALLS, MAX_SIZE, Scratch, draw};
use glisten_base::{Code, Diagnostic, Span};
use glisten_exec::{Options, Resource};
pub use setup::MAX_WIDTH;
pub use shader::Shader;
use state::StaticState;
pub use statistics::{Statistic, Statistics};

/// Shaders that are ready to draw.
pub struct Pipeline {
    state: StaticState,
    vertex: shader::VertexKernel,
    fragment: shader::FragmentKernel,
}

impl Pipeline {
    /// Without a fragment shader, only depth and stencil are written. Recurses as deeply as the shaders nest.
    pub fn compile(
        mut vertex: Shader,
        fragment: Option<Shader>,
        state: StaticState,
    ) -> Result<Pipeline, Diagnostic> {
        if coverage::sample_positions(state.samples).is_empty() {
            let message = format!(
                "a pixel can have 1, 2, 4, 8 or 16 samples, not {}",
                state.samples
            );
            return Err(Code::Unsupported.refusal(Span::NONE, message));
        }
        let fragment = fragment.unwrap_or_else(|| Shader::empty_fragment(&vertex.options));
        let fragment = shader::FragmentKernel::compile(fragment, &state)?;
        if state.probe.is_some() {
            vertex.silence();
        }
        let vertex = shader::VertexKernel::compile(vertex, &state.attributes, &fragment.varyings)?;
        Ok(Pipeline {
            state,
            vertex,
            fragment,
        })
    }

    pub fn state(&self) -> &StaticState {
        &self.state
    }

    /// Whether a shader prints or is sanitized. Such a draw cannot be run together with others.
    pub fn reports(&self) -> bool {
        self.vertex.kernel.reports() || self.fragment.kernel.reports()
    }

    /// Those of the vertex shader. Both shaders have one layout and one timeout.
    pub fn options(&self) -> &Options {
        self.vertex.kernel.options()
    }

    /// The buffers, images and push constants that the shaders use.
    pub fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.vertex
            .kernel
            .resources()
            .iter()
            .chain(self.fragment.kernel.resources())
    }
}
