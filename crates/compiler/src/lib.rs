//! The pipeline from source to output, with every option. Internal to glisten: not a stable API.
//!
//! A [`Compilation`] gathers the sources and the diagnostics of one job, and its methods are the steps: GLSL or SPIR-V
//! to IR, and IR to SPIR-V or to source. [`Compilation::check`] holds a shader to a profile, [`reflect`] describes its
//! interface, and a [`Draft`] serves an editor. Nothing here knows of flags or of the terminal.

mod binding_conflicts;
mod check;
mod compile;
mod declared;
mod editing;
mod fit;
mod hlsl;
mod includes;
mod lints;
mod names;
mod options;
mod output;
mod profiles;
pub mod reflect;
mod sketch;
mod source;
mod stack;
mod warnings;

pub use check::{Least, Origin, Shader, least};
pub use compile::{Compilation, Input, named_stage, stage_of, version_of};
pub use editing::Draft;
pub use glisten_emit::{DepthRange, Language};
pub use glisten_spirv::DebugInfo;
pub use includes::{FileIncluder, IncludeCache};
pub use lints::Lints;
pub use names::{name_of, real_path, with_real_names};
pub use options::Options;
pub use output::{Destination, write_whole};
pub use profiles::{platforms, profile_file, unknown_atoms};
pub use reflect::reflect;
pub use stack::{STACK_BYTES, on_deep_thread, with_deep_stack};
pub use warnings::Warnings;
