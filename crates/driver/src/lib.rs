//! The pipeline from source to output, with every option. Internal to glisten: not a stable API.

mod compile;
mod includes;
mod stack;

pub use compile::{Compilation, Input, Options};
pub use includes::FileIncluder;
pub use stack::{STACK_BYTES, with_deep_stack};
