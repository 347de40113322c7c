//! Analyses. Each returns side tables and leaves the IR alone.

pub mod stride;
pub mod uniformity;
