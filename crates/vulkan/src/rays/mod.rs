//! Acceleration structures, ray tracing pipelines, and the deferred operations that come with them.

pub mod pipeline;
pub mod structure;

use ash::vk;

use crate::abi::Outcome;
use crate::object::{Allocator, Out, create};

/// No command is ever deferred, so an operation is always complete.
pub fn create_deferred_operation(_: vk::Device, _: Allocator, out: Out<()>) -> Outcome {
    create(out, ())
}

pub fn no_concurrency(_: vk::Device) -> u32 {
    0
}
