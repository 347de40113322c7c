//! Amber's test scripts: AmberScript and the older VkScript. Internal to glisten: not a stable API.
//!
//! [`parse`] reads either language into one [`script::Script`], whose commands then run on a `glisten_device` as a
//! Vulkan program's would. The crate knows nothing of how the device compiles or runs a shader.

mod expect;
pub mod format;
mod parse;
mod pictures;
pub mod rays;
mod run;
pub mod script;
pub mod state;

pub use parse::parse;
pub use pictures::Pictures;
pub use run::{Options, Report, Verdict, run};
