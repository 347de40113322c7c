//! A small vector CFG and its machine back ends. It knows nothing of shaders.
//! Internal to glisten: not a stable API.
//!
//! A [`Program`] runs a fixed number of *tasks* on one thread. All share a *context*, and each has a
//! *frame*; both are plain memory. A task may suspend, and goes on when all others have suspended or
//! ended.
//!
//! A [`Builder`] makes each function, and [`compile`] turns the program into an [`Executable`] for one [`Isa`].

mod builder;
mod cache;
mod cfg;
mod convention;
mod dead_code;
mod executable;
mod isa;
mod live_ranges;
mod portable;
mod spill;
mod suspend;
mod x64;

use std::sync::Arc;

pub use builder::Builder;
pub use cache::CodeCache;
pub use cfg::*;
use convention::Convention;
pub use executable::Executable;
pub use isa::Isa;

pub struct Program {
    /// Each task starts in the first, which alone may suspend.
    pub functions: Vec<Function>,
    pub tasks: u32,
    /// The part of a frame that the functions address. Its first [`FRAME_RESERVED`] bytes are the JIT's.
    pub frame_bytes: u32,
}

pub const FRAME_RESERVED: u32 = 8;
/// The alignment of contexts and frames.
pub const ALIGN: u32 = 64;

/// The portable back end does not use the cache.
pub fn compile(
    program: Program,
    isa: Isa,
    cache: Option<&CodeCache>,
) -> std::io::Result<Executable> {
    compile_for(program, isa, Convention::HOST, cache)
}

fn compile_for(
    mut program: Program,
    isa: Isa,
    convention: Convention,
    cache: Option<&CodeCache>,
) -> std::io::Result<Executable> {
    if !isa.is_supported() {
        return Err(std::io::Error::other(format!("this CPU lacks {isa}")));
    }
    if isa == Isa::Portable {
        settle_frames(&mut program, isa);
        return portable::compile(&program, convention);
    }
    let place = cache.map(|cache| (cache, cache::key_of(&program, isa, convention)));
    let made = match place.and_then(|(cache, key)| cache.get(key)) {
        Some(known) => known,
        None => {
            settle_frames(&mut program, isa);
            let (code, stack_bytes) = x64::assemble(&program, isa, convention);
            Arc::new(cache::MachineCode {
                code,
                frame_bytes: program.frame_bytes,
                stack_bytes,
            })
        }
    };
    if let Some((cache, key)) = place {
        cache.insert(key, Arc::clone(&made));
    }
    Executable::new(&made.code, made.frame_bytes, made.stack_bytes)
}

/// Gives a place in the frame to each value that needs one.
fn settle_frames(program: &mut Program, isa: Isa) {
    let mut frame_slots = spill::FrameSlots {
        used_bytes: program.frame_bytes,
        vector_bytes: isa.lanes() * 4,
    };
    for func in &mut program.functions {
        dead_code::remove_dead_code(func);
        live_ranges::bound_live_ranges(func, &mut frame_slots);
    }
    suspend::split_at_suspends(&mut program.functions[0], &mut frame_slots);
    // An odd number of cache lines, so that the frames of many tasks do not fight for one cache set.
    program.frame_bytes = frame_slots.used_bytes.next_multiple_of(ALIGN) | ALIGN;
}
