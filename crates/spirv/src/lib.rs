//! Reads and writes SPIR-V. Internal to glisten: not a stable API.
//!
//! [`read_words`] makes IR of a module. The way back is [`legalize()`], which gives IR the forms of one
//! version, and then [`write()`]. [`assemble`] and [`disassemble`] go between words and text.
//!
//! This crate knows no source language. The capabilities that a module declares are its caller's to work out.

mod assembly;
mod binary;
mod legalize;
mod read;
mod write;

pub use assembly::{assemble, disassemble};
pub use binary::{is_spirv, words};
pub use legalize::{Forms, check_version, legalize, use_storage_buffers};
pub use read::{Debugging, read_to_run, read_words};
pub use write::{DebugInfo, WriteOptions, write};

pub const MAGIC: u32 = 0x0723_0203;
