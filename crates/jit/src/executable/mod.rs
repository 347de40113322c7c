//! Machine code in memory. To no thread are its pages writable and executable at once.
#![allow(unsafe_code)]

#[cfg(all(target_os = "macos", target_arch = "aarch64"))]
mod apple;
#[cfg(all(test, target_arch = "x86_64"))]
mod tests;

use std::io;

use cranelift_jit::{JITBuilder, JITModule};
use memmap2::{Mmap, MmapMut};

pub struct Executable {
    /// Keeps the code mapped.
    _owner: Box<dyn Send + Sync>,
    /// The address of the entry, and the bytes of code from there on.
    entry: usize,
    length: usize,
    frame_bytes: u32,
    stack_bytes: usize,
}

/// Frees Cranelift's pages, which it would otherwise leak.
struct Compiled(std::sync::Mutex<Option<JITModule>>);

impl Drop for Compiled {
    fn drop(&mut self) {
        if let Some(module) = self.0.get_mut().ok().and_then(Option::take) {
            // SAFETY: the code is reached only through the executable, which is being dropped.
            unsafe { module.free_memory() }
        }
    }
}

impl Executable {
    /// `define` fills a module and finalizes it. It gives the entry, and the size of its code.
    pub(crate) fn from_module(
        builder: JITBuilder,
        define: impl FnOnce(&mut JITModule) -> io::Result<(cranelift_module::FuncId, usize)>,
        frame_bytes: u32,
        stack_bytes: usize,
    ) -> io::Result<Executable> {
        #[cfg(all(target_os = "macos", target_arch = "aarch64"))]
        let builder = apple::with_jit_pages(builder);
        #[cfg(all(target_os = "macos", target_arch = "aarch64"))]
        let _writing = apple::Writing::start();
        let mut module = JITModule::new(builder);
        let entry = define(&mut module).map(|(id, length)| {
            let address = module.get_finalized_function(id).expose_provenance();
            (address, length)
        });
        // The pages need their owner even after a failure.
        let _owner = Box::new(Compiled(Some(module).into()));
        let (entry, length) = entry?;
        Ok(Executable {
            _owner,
            entry,
            length,
            frame_bytes,
            stack_bytes,
        })
    }

    pub(crate) fn new(code: &[u8], frame_bytes: u32, stack_bytes: usize) -> io::Result<Executable> {
        let mut pages = MmapMut::map_anon(code.len())?;
        pages.copy_from_slice(code);
        let pages: Mmap = pages.make_exec()?;
        Ok(Executable {
            entry: pages.as_ptr().expose_provenance(),
            length: code.len(),
            _owner: Box::new(pages),
            frame_bytes,
            stack_bytes,
        })
    }

    /// The distance between the frames of two tasks.
    pub fn frame_bytes(&self) -> u32 {
        self.frame_bytes
    }

    /// The most that the code itself takes of its thread's stack.
    pub fn stack_bytes(&self) -> usize {
        self.stack_bytes
    }

    pub fn code(&self) -> &[u8] {
        // SAFETY: the owner keeps these bytes mapped, and nothing writes them.
        unsafe {
            std::slice::from_raw_parts(std::ptr::with_exposed_provenance(self.entry), self.length)
        }
    }

    /// Runs every task to its end.
    ///
    /// # Safety
    ///
    /// `frames` must hold one frame for each task, and every address that the program computes from
    /// `context` and a frame must be valid for the access that it makes.
    pub unsafe fn run(&self, context: *mut u8, frames: *mut u8) {
        // SAFETY: the code starts with an entry point of this signature, for an instruction set that
        // `compile` checked; the caller vouches for the memory that it touches.
        unsafe {
            let entry: extern "C" fn(*mut u8, *mut u8) = std::mem::transmute(self.code().as_ptr());
            entry(context, frames);
        }
    }
}
