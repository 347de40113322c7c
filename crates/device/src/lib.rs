//! A GPU's objects and commands, on the CPU. Internal to glisten: not a stable API.
//!
//! A [`Device`] makes [`Memory`], [`DescriptorSet`]s and a [`Queue`]. Images and their views lie in that memory.
//! Pipelines are compiled against a [`PipelineLayout`], and serve any device and whatever is bound. A [`CommandList`]
//! records work, and the queue runs it, any number of times. Each object keeps alive what it names.
//! A [`QueueThread`] does that in the background, and the host follows it through [`Signal`]s.
//!
//! This crate is safe Rust. It knows neither Vulkan's C types nor files, nor the names in a shader.
#![forbid(unsafe_code)]

mod commands;
mod convert;
mod fitted;
mod pipeline;
mod query;
mod queue;
pub mod rays;
mod set;
mod signal;
pub mod state;
mod thread;
mod transfer;

use std::sync::Arc;

pub use commands::{CommandList, Condition, FeedbackMemories, IndirectDraws};
pub use convert::{Blit, Converters};
pub use fitted::FittedSets;
use glisten_exec::memory::Heap;
pub use glisten_exec::memory::{Mapping, MappingMut, Memory};
pub use glisten_exec::{
    Backend, CodeCache, Descriptor, DispatchError, Log, MAX_BYTES, Options, PipelineLayout,
    Resource, ResourceType, SetLayout, Slot, image, observe,
};
pub use glisten_raster::limits::*;
pub use glisten_raster::{Attachments, ClearValue, DrawRange, Rectangle, Shader};
pub use pipeline::{ComputePipeline, GraphicsPipeline, GraphicsProgram, ResolvePipeline};
pub use query::{QueryFormat, QueryKind, QueryPool, timestamp};
pub use queue::Queue;
pub use set::DescriptorSet;
pub use signal::{Signal, WaitError};
pub use state::{Draw, Framebuffer, Indices, Viewport};
pub use thread::{QueueThread, Step};
pub use transfer::{Aspect, Texels, crop};

/// Clones are the same device. Memory, sets and queues of different devices do not mix.
#[derive(Clone, Default)]
pub struct Device {
    heap: Heap,
    progress: Arc<signal::Progress>,
}

impl Device {
    /// Makes memory of these bytes, without a copy. It has no device address.
    pub fn adopt(&self, bytes: Vec<u8>) -> Memory {
        self.heap.adopt(bytes)
    }

    /// Zeros that have a device address.
    pub fn allocate(&self, size: usize) -> Result<Memory, String> {
        self.heap.allocate(size)
    }

    /// An image of zeros, in memory of its own.
    pub fn image(&self, info: image::ImageInfo) -> Result<image::Image, String> {
        glisten_base::limits::BUFFER_BYTES.check(info.bytes())?;
        image::Image::new(info, self.adopt(vec![0; info.bytes() as usize]))
    }

    /// All its descriptors are null.
    pub fn descriptor_set(&self, layout: &SetLayout) -> DescriptorSet {
        DescriptorSet::new(&self.heap, layout)
    }

    /// The queues of one device take turns.
    pub fn queue(&self) -> Queue {
        Queue::new(self.clone())
    }

    /// Through this, a caller who may use `unsafe` can import memory.
    pub fn heap(&self) -> &Heap {
        &self.heap
    }
}
