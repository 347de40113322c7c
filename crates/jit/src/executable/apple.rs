//! Pages for code on Apple silicon.
//!
//! A program that has the hardened runtime may run only the code that it writes into pages mapped with `MAP_JIT`. Their
//! protection never changes. Instead each thread chooses whether it sees all such pages as writable or as executable.

use std::ffi::c_void;
use std::io;

use cranelift_jit::{BranchProtection, JITBuilder, JITMemoryKind, JITMemoryProvider};
use cranelift_module::ModuleResult;

unsafe extern "C" {
    fn sys_icache_invalidate(start: *mut c_void, length: usize);
}

/// Only a thread that is [`Writing`] may then define functions.
pub fn with_jit_pages(mut builder: JITBuilder) -> JITBuilder {
    builder.memory_provider(Box::new(JitPages::default()));
    builder
}

/// The address and the length of each mapping.
#[derive(Default)]
struct JitPages(Vec<(usize, usize)>);

impl JITMemoryProvider for JitPages {
    fn allocate(&mut self, size: usize, _align: u64, _: JITMemoryKind) -> io::Result<*mut u8> {
        let rights = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_JIT;
        // SAFETY: the system chooses the address, so no mapping is replaced.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), size, rights, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::other(format!(
                "{}; a signed program needs the entitlement com.apple.security.cs.allow-jit, or the interpreter",
                io::Error::last_os_error()
            )));
        }
        self.0.push((start.expose_provenance(), size));
        Ok(start.cast())
    }

    unsafe fn free_memory(&mut self) {
        for (start, size) in self.0.drain(..) {
            // SAFETY: the mapping is ours, and the caller runs its code no more.
            unsafe { libc::munmap(std::ptr::with_exposed_provenance_mut(start), size) };
        }
    }

    fn finalize(&mut self, _: BranchProtection) -> ModuleResult<()> {
        for &(start, size) in &self.0 {
            // SAFETY: the bytes are mapped.
            unsafe { sys_icache_invalidate(std::ptr::with_exposed_provenance_mut(start), size) };
        }
        Ok(())
    }
}

/// While this lives, its thread may write generated code, and must run none.
pub struct Writing(());

impl Writing {
    pub fn start() -> Writing {
        // SAFETY: the caller only compiles until this is dropped.
        unsafe { libc::pthread_jit_write_protect_np(0) };
        Writing(())
    }
}

impl Drop for Writing {
    fn drop(&mut self) {
        // SAFETY: this is the state in which every thread starts.
        unsafe { libc::pthread_jit_write_protect_np(1) };
    }
}
