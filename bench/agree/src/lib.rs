//! Generates compute shaders that have one right result, and runs them in every way that there is.

mod generate;
mod layout;
pub mod paths;
pub mod program;
mod reduce;
mod translated;
mod types;

pub use generate::generate;
pub use reduce::reduce;
