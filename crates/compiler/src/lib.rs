//! The pipeline from source to output, with every option. Internal to glisten: not a stable API.
//!
//! A [`Compilation`] gathers the sources and the diagnostics of one job, and its methods are the steps: source or SPIR-V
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
mod pipeline;
mod profiles;
pub mod reflect;
mod sketch;
mod slot_map;
mod source;
mod specialization;
mod spirv;
mod stack;
mod stage;
mod target;
mod warnings;

pub use check::{Least, Origin, Shader, least};
pub use compile::{Compilation, Input};
pub use editing::{Depth, Draft, Reading};
pub use glisten_emit::{DepthRange, Language, Pin, Resource, Scheme, SlotApi, SlotMap};
pub use glisten_spirv::DebugInfo;
pub use includes::{FileIncluder, IncludeCache, include_paths};
pub use lints::Lints;
pub use names::{name_of, real_path, with_real_names};
pub use options::Options;
pub use output::{Destination, is_windows_device, write_whole};
pub use pipeline::Pipeline;
pub use profiles::{ReadProfile, device_profile, platforms, profile_file, unknown_atoms};
pub use reflect::{reflect, reflect_pipeline};
pub use sketch::{LOOSE_SET, Sketch, Tab};
pub use slot_map::{read_slot_map, scheme};
pub use specialization::Specialization;
pub use spirv::version_of;
pub use stack::{STACK_BYTES, on_deep_thread, with_deep_stack};
pub use stage::{Entry, NoStage, named_stage, stage_of};
pub use warnings::Warnings;
