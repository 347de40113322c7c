//! What the driver asks of the operating system and the CPU.
#![allow(unsafe_code)]

mod floats;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

use std::sync::Once;

pub use floats::with_default_floats;
pub use native::{CLOCK, discard_pages, physical_memory, read_clock};

/// The loader unloads a driver with each instance. Ours stays, since threads may still hold its thread-local values,
/// and so that the routines which it has compiled serve the next instance.
pub fn stay_loaded() {
    static PINNED: Once = Once::new();
    PINNED.call_once(|| native::pin_library_of((&raw const PINNED).cast()));
}
