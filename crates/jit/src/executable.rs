//! Machine code in memory. Its pages are never writable and executable at once.
#![allow(unsafe_code)]

use memmap2::{Mmap, MmapMut};

/// A function of the host that generated code calls with an integer and a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HostFunction(pub(crate) usize);

impl HostFunction {
    pub fn new(function: unsafe extern "C" fn(u64, *mut u8)) -> Self {
        HostFunction(function as usize)
    }
}

pub struct Executable {
    pages: Mmap,
    frame_bytes: u32,
}

impl Executable {
    pub(crate) fn new(code: &[u8], frame_bytes: u32) -> std::io::Result<Executable> {
        let mut pages = MmapMut::map_anon(code.len())?;
        pages.copy_from_slice(code);
        Ok(Executable { pages: pages.make_exec()?, frame_bytes })
    }

    /// The distance between the frames of two tasks.
    pub fn frame_bytes(&self) -> u32 {
        self.frame_bytes
    }

    pub fn code(&self) -> &[u8] {
        &self.pages
    }

    /// Runs every task to its end.
    ///
    /// # Safety
    ///
    /// `frames` must hold one frame for each task, and every address that the program computes from
    /// `context` and a frame must be valid for the access that it makes.
    pub unsafe fn run(&self, context: *mut u8, frames: *mut u8) {
        // SAFETY: the pages start with an entry point of this signature, for an instruction set that
        // `compile` checked; the caller vouches for the memory that it touches.
        unsafe {
            let entry: extern "C" fn(*mut u8, *mut u8) = std::mem::transmute(self.pages.as_ptr());
            entry(context, frames);
        }
    }
}
