//! Rays and hits, as the host and kernels pass them to each other: one word after another.

use bytemuck::{Pod, Zeroable};

/// SPIR-V's ray flags.
pub mod flag {
    pub const OPAQUE: u32 = 1;
    pub const NO_OPAQUE: u32 = 2;
    pub const TERMINATE_ON_FIRST_HIT: u32 = 4;
    pub const SKIP_CLOSEST_HIT_SHADER: u32 = 8;
    pub const CULL_BACK_FACING: u32 = 0x10;
    pub const CULL_FRONT_FACING: u32 = 0x20;
    pub const CULL_OPAQUE: u32 = 0x40;
    pub const CULL_NO_OPAQUE: u32 = 0x80;
    pub const SKIP_TRIANGLES: u32 = 0x100;
    pub const SKIP_BOXES: u32 = 0x200;
}

/// Vulkan's flags of an instance.
pub mod instance_flag {
    pub const CULL_DISABLE: u32 = 1;
    pub const FLIP_FACING: u32 = 2;
    pub const FORCE_OPAQUE: u32 = 4;
    pub const FORCE_NO_OPAQUE: u32 = 8;
}

/// In a shader a structure is its device address, or this upper word over the handle of its descriptor.
pub const DESCRIPTOR_TAG: u32 = u32::MAX;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Ray {
    /// The lower and the upper word.
    pub structure: [u32; 2],
    pub flags: u32,
    pub cull_mask: u32,
    pub origin: [f32; 3],
    pub t_min: f32,
    pub direction: [f32; 3],
    pub t_max: f32,
}

impl Ray {
    #[inline]
    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

/// What was hit. These are SPIR-V's numbers for a committed intersection.
pub mod shape {
    pub const NONE: u32 = 0;
    pub const TRIANGLE: u32 = 1;
    pub const BOX: u32 = 2;
}

pub const FRONT_FACING: u32 = 0xfe;
pub const BACK_FACING: u32 = 0xff;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Hit {
    pub shape: u32,
    /// Without a hit, or for a box that no shader has looked into, how far the ray may go.
    pub t: f32,
    pub barycentrics: [f32; 2],
    /// The side of a triangle, or what an intersection shader reported.
    pub kind: u32,
    pub is_opaque: u32,
    pub primitive: u32,
    pub geometry: u32,
    pub instance: u32,
    pub custom_index: u32,
    pub record_offset: u32,
    pub place: Place,
}

/// Where in the structures a hit lies.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Place {
    /// The links to the leaves at the two levels.
    pub instance: u32,
    pub leaf: u32,
    pub position_in_leaf: u32,
}

impl Hit {
    #[inline]
    pub fn none(t: f32) -> Hit {
        Hit {
            t,
            ..Hit::default()
        }
    }
}

/// How far a ray query has come.
pub mod progress {
    pub const DONE: u32 = 0;
    pub const FRESH: u32 = 1;
    /// At a candidate. The host keeps the walk meanwhile.
    pub const SUSPENDED: u32 = 2;
}

/// A ray query, as it lies in an invocation's own memory.
#[repr(C)]
pub struct Query {
    pub ray: Ray,
    pub progress: u32,
    pub committed: Hit,
    pub candidate: Hit,
}

pub const fn words_of<T>() -> usize {
    size_of::<T>() / 4
}

/// The position of a field's first word.
macro_rules! word_of {
    ($record:ty, $($field:ident).+) => {
        std::mem::offset_of!($record, $($field).+) / 4
    };
}
pub(crate) use word_of;
