//! How generated code and the host's functions call each other on x86-64.
//!
//! The convention is a value, and no `cfg`, so that one system can test both.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Convention {
    SystemV,
    Windows,
}

impl Convention {
    /// What `extern "C"` means here.
    pub const HOST: Convention = if cfg!(windows) {
        Convention::Windows
    } else {
        Convention::SystemV
    };

    /// The numbers of the registers that hold the first two arguments.
    pub fn arguments(self) -> [u8; 2] {
        match self {
            Convention::SystemV => [7, 6],
            Convention::Windows => [1, 2],
        }
    }

    /// The numbers of the vector registers whose first 16 bytes a callee preserves.
    pub fn saved_vectors(self) -> std::ops::Range<u8> {
        match self {
            Convention::SystemV => 0..0,
            Convention::Windows => 6..16,
        }
    }
}
