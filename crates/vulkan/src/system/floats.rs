//! The word that controls a thread's floating point: MXCSR on x86-64, and FPCR on 64-bit Arm.

/// Runs `work` with IEEE's default rounding and subnormal numbers, whatever the program has chosen for its thread.
/// Threads that start meanwhile have those too.
pub fn with_default_floats<T>(work: impl FnOnce() -> T) -> T {
    let _restore = Restore(control::swap(control::DEFAULT));
    work()
}

struct Restore(u32);

impl Drop for Restore {
    fn drop(&mut self) {
        control::swap(self.0);
    }
}

#[cfg(target_arch = "x86_64")]
mod control {
    pub const DEFAULT: u32 = 0x1f80;

    pub fn swap(new: u32) -> u32 {
        let mut old = 0;
        // SAFETY: both places are ours, and the new word is the one that Rust assumes, or the program's own.
        unsafe { std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old, in(reg) &new) };
        old
    }
}

#[cfg(target_arch = "aarch64")]
mod control {
    pub const DEFAULT: u32 = 0;

    pub fn swap(new: u32) -> u32 {
        let old: u64;
        // SAFETY: the new word is the one that Rust assumes, or the program's own.
        unsafe {
            std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) old, in(reg) u64::from(new))
        };
        old as u32
    }
}

/// On other CPUs the program's choice stays.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod control {
    pub const DEFAULT: u32 = 0;

    pub fn swap(new: u32) -> u32 {
        new
    }
}

#[cfg(all(test, any(target_arch = "x86_64", target_arch = "aarch64")))]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[test]
    fn subnormal_numbers_are_kept_while_the_program_flushes_them() {
        let flush_to_zero = if cfg!(target_arch = "x86_64") {
            1 << 15
        } else {
            1 << 24
        };
        let halved = || black_box(black_box(f32::MIN_POSITIVE) / 2.0).to_bits();
        let _restore = Restore(control::swap(control::DEFAULT | flush_to_zero));
        assert_eq!(with_default_floats(halved), 1 << 22);
        assert_eq!(halved(), 0);
    }
}
