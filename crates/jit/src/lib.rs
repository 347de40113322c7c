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
mod suspend;
mod x64;

pub use builder::Builder;
pub use cfg::*;
pub use executable::{Executable, HostFunction};

/// A machine back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isa {
    /// x86-64 with AVX2, FMA, F16C and BMI2.
    Avx2,
}

impl Isa {
    /// The best back end that this CPU runs.
    pub fn detect() -> Option<Isa> {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx2") && has!("fma") && has!("f16c") && has!("bmi1") && has!("bmi2") {
                return Some(Isa::Avx2);
            }
        }
        None
    }

    /// The 32-bit lanes of a vector.
    pub fn lanes(self) -> u32 {
        8
    }
}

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
    if Isa::detect() != Some(isa) {
        return Err(std::io::Error::other(format!("this CPU lacks {isa:?}")));
    }
    program.functions.iter_mut().for_each(dead_code::remove_dead_code);
    let used = suspend::split_at_suspends(&mut program.functions[0], program.frame_bytes, isa.lanes() * 4);
    // An odd number of cache lines, so that the frames of many tasks do not fight for one cache set.
    program.frame_bytes = used.next_multiple_of(ALIGN) | ALIGN;
    Executable::new(&x64::assemble(&mut program)?, program.frame_bytes)
}
