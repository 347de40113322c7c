//! What the things that a module uses need in each target, and how the source languages spell them.

pub mod languages;
pub mod spirv;
pub mod stages;
pub mod template;
mod thing;

pub use thing::{Descriptor, Thing, Usage};
