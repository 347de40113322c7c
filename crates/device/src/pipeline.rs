//! Pipelines. Clones share their code. Compiling recurses as deeply as a shader nests.

use std::sync::Arc;

use glisten_base::Diagnostic;
use glisten_exec::image::Format;
use glisten_exec::{Kernel, Options, Resource};
use glisten_ir::Module;
use glisten_raster::state::State;
use glisten_raster::{Pipeline, Resolver, Shader};

#[derive(Clone)]
pub struct ComputePipeline(Arc<Kernel>);

impl ComputePipeline {
    pub fn compile(module: Module, options: &Options) -> Result<Self, Diagnostic> {
        Ok(ComputePipeline(Arc::new(Kernel::compile(module, options)?)))
    }

    /// The buffers, images, samplers and push constants that the shader uses.
    pub fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.0.resources().iter()
    }

    pub fn kernel(&self) -> &Kernel {
        &self.0
    }
}

#[derive(Clone)]
pub struct GraphicsPipeline(pub(crate) Arc<Pipeline>);

impl GraphicsPipeline {
    /// Both shaders have one layout. Without a fragment shader, only depth and stencil are written.
    pub fn compile(
        vertex: Shader,
        fragment: Option<Shader>,
        state: State,
    ) -> Result<Self, Diagnostic> {
        Ok(GraphicsPipeline(Arc::new(Pipeline::compile(
            vertex, fragment, state,
        )?)))
    }

    /// The buffers, images, samplers and push constants that the shaders use.
    pub fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.0.resources()
    }
}

/// Takes the mean of each pixel's samples, in linear light. Of integers it takes the first.
#[derive(Clone)]
pub struct ResolvePipeline(pub(crate) Arc<Resolver>);

impl ResolvePipeline {
    pub fn compile(format: Format, samples: u32, options: &Options) -> Result<Self, Diagnostic> {
        Ok(ResolvePipeline(Arc::new(Resolver::compile(
            format, samples, options,
        )?)))
    }
}
