//! One channel of a texel: where its bits are, and what they stand for.

use glisten_ir::Class;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Unorm,
    Snorm,
    Srgb,
    /// An integer that shaders see as a float.
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel {
    /// `R`, `G`, `B`, `A`, `D` for depth, `S` for stencil, `E` for a shared exponent, or `X` for padding.
    pub name: char,
    /// From the lowest bit of the texel's first byte.
    pub shift: u32,
    pub bits: u32,
    pub encoding: Encoding,
}

impl Channel {
    pub fn class(self) -> Class {
        match self.encoding {
            Encoding::Float => Class::Float,
            Encoding::Snorm | Encoding::Sscaled | Encoding::Sint => Class::Signed,
            Encoding::Unorm | Encoding::Srgb | Encoding::Uscaled | Encoding::Uint => {
                Class::Unsigned
            }
        }
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// The integer that stands for 1 if the channel is normalized.
    pub fn greatest(self) -> f64 {
        (self.mask() >> u32::from(self.class() == Class::Signed)) as f64
    }

    pub(super) fn raw(self, texel: &[u8]) -> u64 {
        let bytes = &texel[self.shift as usize / 8..(self.shift + self.bits).div_ceil(8) as usize];
        (bytes
            .iter()
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u128::from(byte))
            >> (self.shift % 8)) as u64
            & self.mask()
    }
}
