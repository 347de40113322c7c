//! Pipelines. Clones share their code. Compiling recurses as deeply as a shader nests.

use std::sync::Arc;

use glisten_base::Diagnostic;
use glisten_caps::Stage;
use glisten_exec::image::Format;
use glisten_exec::{Kernel, Options, Resource};
use glisten_ir::Module;
use glisten_raster::{Pipeline, Resolver, Shader};

use crate::state::{State, StaticState};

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

/// The shaders of a draw. It runs with any dynamic state.
#[derive(Clone)]
pub struct GraphicsProgram(pub(crate) Arc<Pipeline>);

impl GraphicsProgram {
    /// The shaders come in any order, and have one layout. Without a fragment shader, only depth and stencil are
    /// written.
    pub fn compile(shaders: Vec<(Stage, Shader)>, state: StaticState) -> Result<Self, Diagnostic> {
        let pipeline = Pipeline::compile(shaders, state)?;
        Ok(GraphicsProgram(Arc::new(pipeline)))
    }

    /// Finds what a shader cannot do beside any others and in any state, without the cost of machine code.
    pub fn check(stage: Stage, shader: Shader) -> Result<(), Diagnostic> {
        Pipeline::check(stage, shader)
    }

    /// Whether it starts with workgroups, and not with vertices.
    pub fn draws_meshes(&self) -> bool {
        self.0.draws_meshes()
    }

    pub fn state(&self) -> &StaticState {
        self.0.state()
    }

    /// The buffers, images, samplers and push constants that the shaders use.
    pub fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.0.resources()
    }
}

/// A program with all its state, for a user who changes none of it.
#[derive(Clone)]
pub struct GraphicsPipeline {
    pub(crate) program: GraphicsProgram,
    pub(crate) state: Arc<State>,
}

impl GraphicsPipeline {
    pub fn compile(
        vertex: Shader,
        fragment: Option<Shader>,
        state: State,
    ) -> Result<Self, Diagnostic> {
        let mut shaders = vec![(Stage::Vertex, vertex)];
        shaders.extend(fragment.map(|shader| (Stage::Fragment, shader)));
        GraphicsPipeline::of_stages(shaders, state)
    }

    pub fn of_stages(shaders: Vec<(Stage, Shader)>, state: State) -> Result<Self, Diagnostic> {
        Ok(GraphicsPipeline {
            program: GraphicsProgram::compile(shaders, state.static_part())?,
            state: Arc::new(state),
        })
    }

    pub fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.program.resources()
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
