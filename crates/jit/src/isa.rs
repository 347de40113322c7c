//! The machine back ends, and which of them this CPU runs.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isa {
    /// Cranelift, with the 128-bit vectors of any CPU that it knows.
    Portable,
    /// x86-64 with AVX2, FMA, F16C and BMI2.
    Avx2,
    /// That and AVX-512 F, BW, DQ and VL.
    Avx512,
    /// AVX-512's registers and masks, on vectors of 256 bits.
    Avx512Narrow,
}

impl Isa {
    /// The best back end that this CPU runs.
    pub fn detect() -> Option<Isa> {
        [Isa::Avx512, Isa::Avx2, Isa::Portable]
            .into_iter()
            .find(|isa| isa.is_supported())
    }

    pub fn is_supported(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        use std::arch::is_x86_feature_detected as has;
        match self {
            Isa::Portable => {
                cfg!(all(
                    target_endian = "little",
                    any(
                        target_arch = "x86_64",
                        target_arch = "aarch64",
                        target_arch = "riscv64"
                    )
                ))
            }
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => {
                has!("avx2") && has!("fma") && has!("f16c") && has!("bmi1") && has!("bmi2")
            }
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 | Isa::Avx512Narrow => {
                Isa::Avx2.is_supported()
                    && has!("avx512f")
                    && has!("avx512bw")
                    && has!("avx512dq")
                    && has!("avx512vl")
            }
            #[cfg(not(target_arch = "x86_64"))]
            _ => false,
        }
    }

    /// The 32-bit lanes of a vector.
    pub fn lanes(self) -> u32 {
        match self {
            Isa::Portable => 4,
            Isa::Avx2 | Isa::Avx512Narrow => 8,
            Isa::Avx512 => 16,
        }
    }

    /// Whether a gather beats a load for each lane. It does not on Zen 4 and before, nor on the Intel CPUs whose
    /// microcode guards against Downfall. Those that came after both have AVX-VNNI.
    pub(crate) fn gathers_fast(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        if self != Isa::Portable {
            return std::arch::is_x86_feature_detected!("avxvnni");
        }
        false
    }

    pub(crate) fn has_mask_registers(self) -> bool {
        matches!(self, Isa::Avx512 | Isa::Avx512Narrow)
    }
}

impl std::fmt::Display for Isa {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Isa::Portable => "a portable back end",
            Isa::Avx2 => "AVX2",
            Isa::Avx512 | Isa::Avx512Narrow => "AVX-512",
        })
    }
}
