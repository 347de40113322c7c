//! Windows.

use std::ffi::c_void;

use ash::vk;
use glisten_device::Memory;
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
};
use windows_sys::Win32::System::Memory::{MEM_RESET, PAGE_READWRITE, VirtualAlloc};
use windows_sys::Win32::System::Performance::QueryPerformanceCounter;
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};

/// The system's clock, which [`read_clock`] reads.
pub const CLOCK: vk::TimeDomainKHR = vk::TimeDomainKHR::QUERY_PERFORMANCE_COUNTER;

pub fn read_clock() -> u64 {
    let mut ticks = 0;
    // SAFETY: the place for the result is ours.
    unsafe { QueryPerformanceCounter(&mut ticks) };
    ticks as u64
}

/// The bytes of the machine's memory.
pub fn physical_memory() -> u64 {
    let mut status = MEMORYSTATUSEX {
        dwLength: size_of::<MEMORYSTATUSEX>() as u32,
        ..Default::default()
    };
    // SAFETY: the record is ours, and states its own size.
    unsafe { GlobalMemoryStatusEx(&mut status) };
    status.ullTotalPhys
}

/// Lets the system take back the pages of a whole allocation. Its addresses stay valid.
pub fn discard_pages(memory: &Memory) {
    // SAFETY: the pages are the allocation's own, and by valid usage nothing uses their contents any more.
    unsafe {
        VirtualAlloc(
            memory.start().cast(),
            memory.size(),
            MEM_RESET,
            PAGE_READWRITE,
        )
    };
}

pub fn pin_library_of(address: *const c_void) {
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    let mut library = std::ptr::null_mut();
    // SAFETY: under these flags the name is an address, which is not read.
    unsafe { GetModuleHandleExW(flags, address.cast(), &mut library) };
}
