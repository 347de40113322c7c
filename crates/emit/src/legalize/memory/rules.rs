//! Where each language puts things when it is left to itself.

use glisten_ir::Shape;
use glisten_ir::layout::{Layout, Major, Packing, round_up};

/// With `has_offsets`, the members of a block, though not of the structs in it, can state their offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    Glsl {
        packing: Packing,
        has_offsets: bool,
    },
    /// Those of a constant buffer: registers of 16 bytes, whose ends later members may fill.
    /// With `is_tight`, all gaps must be spelled out, since a compiler to SPIR-V may pack the block as C would.
    Hlsl {
        has_offsets: bool,
        is_tight: bool,
    },
    Metal,
    Wgsl {
        is_uniform: bool,
    },
}

const REGISTER: u64 = 16;

impl Rules {
    pub fn has_offsets(self) -> bool {
        matches!(
            self,
            Rules::Glsl {
                has_offsets: true,
                ..
            } | Rules::Hlsl {
                has_offsets: true,
                ..
            }
        )
    }

    pub fn is_tight(self) -> bool {
        matches!(self, Rules::Hlsl { is_tight: true, .. })
    }

    /// Whether a member of a block can say that its matrices are held by rows.
    pub fn has_row_major(self) -> bool {
        matches!(self, Rules::Glsl { .. } | Rules::Hlsl { .. })
    }

    fn packing(self) -> Packing {
        if let Rules::Glsl { packing, .. } = self {
            packing
        } else {
            Packing::Std430
        }
    }

    pub fn vector(self, shape: Shape) -> Layout {
        let layout = self.packing().numeric(shape, Major::Column);
        match self {
            Rules::Hlsl { .. } => Layout {
                align: shape.scalar.bytes().into(),
                ..layout
            },
            Rules::Metal => Layout {
                size: layout.align,
                ..layout
            },
            _ => layout,
        }
    }

    /// The distance between the elements of an array or the columns of a matrix.
    pub fn stride(self, element: Layout) -> u64 {
        if let Rules::Hlsl { .. } = self {
            round_up(element.size, REGISTER)
        } else {
            self.packing().stride(element)
        }
    }

    pub fn array(self, element: Layout, length: u64) -> Layout {
        match self {
            Rules::Hlsl { .. } => Layout {
                size: self
                    .stride(element)
                    .saturating_mul(length.saturating_sub(1))
                    + element.size,
                align: REGISTER,
            },
            _ => self.packing().array(element, length),
        }
    }

    pub fn structure(self, end: u64, align: u64) -> Layout {
        if let Rules::Hlsl { .. } = self {
            Layout {
                size: end,
                align: REGISTER,
            }
        } else {
            self.packing().structure(end, align)
        }
    }

    /// The first offset from `end` on at which a member can be.
    pub fn place(self, end: u64, member: Layout) -> u64 {
        let offset = round_up(end, member.align);
        let straddles =
            matches!(self, Rules::Hlsl { .. }) && offset % REGISTER + member.size > REGISTER;
        if straddles {
            round_up(offset, REGISTER)
        } else {
            offset
        }
    }

    /// What the offset of an array or struct, an array's stride, and the room for a struct must be multiples of.
    pub fn granule(self) -> u64 {
        if self == (Rules::Wgsl { is_uniform: true }) {
            REGISTER
        } else {
            1
        }
    }
}
