//! Linux, macOS and their kin.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use ash::vk;
use glisten_device::Memory;

/// The system's clock, which [`read_clock`] reads.
pub const CLOCK: vk::TimeDomainKHR = vk::TimeDomainKHR::CLOCK_MONOTONIC;

pub fn read_clock() -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the place for the result is ours.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// The bytes of the machine's memory.
pub fn physical_memory() -> u64 {
    // SAFETY: `sysconf` takes any name.
    let [pages, page_bytes] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    pages.max(0) as u64 * page_bytes.max(0) as u64
}

/// Gives the pages of a whole allocation back to the system. Its addresses stay valid.
pub fn discard_pages(memory: &Memory) {
    // To other systems than Linux, `MADV_DONTNEED` means that the contents are still wanted.
    let advice = if cfg!(target_os = "linux") {
        libc::MADV_DONTNEED
    } else {
        libc::MADV_FREE
    };
    // SAFETY: the pages are the allocation's own, and by valid usage nothing uses their contents any more.
    unsafe { libc::madvise(memory.start().cast(), memory.size(), advice) };
}

pub fn pin_library_of(address: *const c_void) {
    let mut library = MaybeUninit::uninit();
    let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
    // SAFETY: `dladdr` has filled the record if it succeeds, and nothing new is loaded.
    unsafe {
        if libc::dladdr(address, library.as_mut_ptr()) != 0 {
            libc::dlopen(library.assume_init().dli_fname, flags);
        }
    }
}
