//! Command lists. Whatever a command needs to be worked out or stored is done as it is recorded.

use glisten_base::Diagnostic;
use glisten_exec::image::ImageView;
use glisten_raster::{Clear, ClearValue, Draw, Framebuffer};

use crate::{ComputePipeline, DescriptorSet, GraphicsPipeline, ResolvePipeline};

pub(crate) enum Command {
    BindSet(u32, DescriptorSet),
    PushConstants(Vec<u8>),
    SetFramebuffer(Box<Framebuffer>),
    Dispatch(ComputePipeline, [u32; 3]),
    Draw(GraphicsPipeline, Draw),
    Clear(Box<Clear>),
    Resolve(ResolvePipeline, Box<[ImageView; 2]>),
}

/// Commands run one after another, and each sees all that those before it wrote. A list starts with nothing bound.
#[derive(Default)]
pub struct CommandList {
    pub(crate) commands: Vec<Command>,
}

impl CommandList {
    pub fn bind_set(&mut self, number: u32, set: &DescriptorSet) {
        self.commands.push(Command::BindSet(number, set.clone()));
    }

    /// Replaces all of them. Bytes past the end are zeros.
    pub fn push_constants(&mut self, bytes: &[u8]) {
        self.commands.push(Command::PushConstants(bytes.into()));
    }

    pub fn set_framebuffer(&mut self, framebuffer: &Framebuffer) {
        self.commands
            .push(Command::SetFramebuffer(Box::new(framebuffer.clone())));
    }

    pub fn dispatch(&mut self, pipeline: &ComputePipeline, groups: [u32; 3]) {
        self.commands
            .push(Command::Dispatch(pipeline.clone(), groups));
    }

    pub fn draw(&mut self, pipeline: &GraphicsPipeline, draw: Draw) {
        self.commands.push(Command::Draw(pipeline.clone(), draw));
    }

    /// Gives every texel in the first level of a view one value.
    pub fn clear(&mut self, view: &ImageView, value: ClearValue) -> Result<(), Diagnostic> {
        self.commands
            .push(Command::Clear(Box::new(Clear::new(view, value)?)));
        Ok(())
    }

    /// `to` has one texel for each pixel of `from`.
    pub fn resolve(&mut self, pipeline: &ResolvePipeline, from: &ImageView, to: &ImageView) {
        self.commands.push(Command::Resolve(
            pipeline.clone(),
            Box::new([from.clone(), to.clone()]),
        ));
    }
}
