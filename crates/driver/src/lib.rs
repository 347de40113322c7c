//! The pipeline from source to output, with every option. Internal to glisten: not a stable API.

mod carry_non_uniform;
mod compile;
mod includes;
mod invert_y;
mod options;
mod stack;

pub use compile::{Compilation, Input, named_stage};
pub use includes::FileIncluder;
pub use options::{DebugInfo, Options};
pub use stack::{STACK_BYTES, with_deep_stack};
