//! Turns a failed allocation of the host's memory into an error code, where Rust would abort.
//!
//! The driver holds a reserve that it never touches. If an allocation fails, the reserve is freed and the allocation
//! tried again, so the command that is running can finish. From then on, commands that would take more memory are
//! refused, until the reserve can be had again.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering::SeqCst};

use ash::vk;

use crate::abi::Outcome;

/// The reserve is in blocks, so that it can be renewed from a heap that has holes.
const BLOCK: Layout = Layout::new::<[u8; 1 << 20]>();

static RESERVE: [AtomicPtr<u8>; 64] = [const { AtomicPtr::new(null_mut()) }; _];
static IS_WHOLE: AtomicBool = AtomicBool::new(false);
static REFUSALS: AtomicU64 = AtomicU64::new(0);

/// Fails if the reserve is spent and cannot be renewed.
pub fn check() -> Outcome {
    if IS_WHOLE.load(SeqCst) {
        return Ok(());
    }
    for place in &RESERVE {
        // SAFETY: the layout has a size.
        let block = unsafe { System.alloc(BLOCK) };
        if block.is_null() {
            spend();
            REFUSALS.fetch_add(1, SeqCst);
            return Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY);
        }
        replace(place, block);
    }
    IS_WHOLE.store(true, SeqCst);
    Ok(())
}

/// For an object that may be too large for the reserve.
pub fn check_room(bytes: usize) -> Outcome {
    check()?;
    if bytes < BLOCK.size() {
        return Ok(());
    }
    let mut room = Vec::<u8>::new();
    let is_there = room.try_reserve_exact(bytes).is_ok();
    // Trying may have spent the reserve, which must fit beside the object.
    let outcome = check();
    drop(std::hint::black_box(room));
    outcome.and(
        is_there
            .then_some(())
            .ok_or(vk::Result::ERROR_OUT_OF_HOST_MEMORY),
    )
}

/// How often a command has been refused. If this changes while a buffer is recorded, the buffer may lack commands.
pub fn refusal_count() -> u64 {
    REFUSALS.load(SeqCst)
}

fn replace(place: &AtomicPtr<u8>, block: *mut u8) {
    let old = place.swap(block, SeqCst);
    if !old.is_null() {
        // SAFETY: it was allocated with this layout, and the swap has made it ours alone.
        unsafe { System.dealloc(old, BLOCK) };
    }
}

fn spend() {
    IS_WHOLE.store(false, SeqCst);
    for place in &RESERVE {
        replace(place, null_mut());
    }
}

fn with_second_try(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let block = allocate();
    if block.is_null() {
        spend();
        return allocate();
    }
    block
}

struct WithReserve;

#[global_allocator]
static ALLOCATOR: WithReserve = WithReserve;

// SAFETY: each method passes its caller's promises on to the system's, and a try that fails changes nothing.
unsafe impl GlobalAlloc for WithReserve {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as for the whole.
        with_second_try(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as for the whole.
        with_second_try(|| unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as for the whole.
        with_second_try(|| unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as for the whole.
        unsafe { System.dealloc(block, layout) }
    }
}
