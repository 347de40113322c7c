//! A small vector CFG and its machine back ends. It knows nothing of shaders.
//! Internal to glisten: not a stable API.
//!
//! A [`Program`] runs a fixed number of *tasks* on one thread. All share a *context*, and each has a
//! *frame*; both are plain memory. A task may suspend, and goes on when all others have suspended or
//! ended.

mod builder;
mod cfg;
mod dead_code;
mod executable;
mod isa;
mod live_ranges;
mod portable;
mod spill;
mod suspend;
mod x64;

pub use builder::Builder;
pub use cfg::*;
pub use executable::{Executable, HostFunction};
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

pub fn compile(mut program: Program, isa: Isa) -> std::io::Result<Executable> {
    if !isa.is_supported() {
        return Err(std::io::Error::other(format!("this CPU lacks {isa}")));
    }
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
    if isa == Isa::Portable {
        return portable::compile(&program);
    }
    let (code, stack_bytes) = x64::assemble(&mut program, isa)?;
    Executable::new(&code, program.frame_bytes, stack_bytes)
}
