//! What each target needs for each feature that a module uses, and how the source languages spell it.
//! Internal to glisten: not a stable API.
//!
//! [`uses::scan`] names every [`FeatureUse`] of a module. [`spirv::needs`] and [`languages::requirement`] look
//! one up, and [`stages::stages`] says which stages have it at all. The capability check and the printers read
//! the same entries, so they cannot disagree on what a language has.
//!
//! This crate changes no IR and knows no profile's policy: whether a need is an error is the compiler's decision.

mod feature_use;
pub mod languages;
pub mod spirv;
pub mod stages;
pub mod uses;

pub use feature_use::{FeatureUse, Usage};
