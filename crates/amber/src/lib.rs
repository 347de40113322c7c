//! Amber's test scripts: AmberScript and the older VkScript. Internal to glisten: not a stable API.

mod expect;
pub mod format;
mod parse;
mod pictures;
mod run;
pub mod script;
pub mod state;

pub use parse::parse;
pub use pictures::Pictures;
pub use run::{Options, Report, Verdict, run};
