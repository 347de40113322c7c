//! Reads and writes SPIR-V. Internal to glisten: not a stable API.

mod write;

pub use write::{WriteOptions, write};

pub const MAGIC: u32 = 0x0723_0203;
