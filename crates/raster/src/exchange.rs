//! The memory through which the host and a kernel pass values: *rows* of one word for each invocation, and after
//! them *tables* of one record for each vertex, primitive or patch.

use glisten_exec::Worker;

/// The invocations of a workgroup, which is enough for the largest subgroup.
pub const LANES: usize = 64;

pub type Row = [u32; LANES];

pub fn rows<'a>(worker: &'a mut Worker) -> &'a mut [Row] {
    worker.exchange().as_chunks_mut().0
}

/// The words of the first row, in the stages that have one value of each for a whole workgroup.
pub mod uniform {
    pub const VIEW: usize = 0;
    pub const DRAW: usize = 1;
    /// How many invocations are in use.
    pub const IN_USE: usize = 2;
    /// The vertices of an input patch.
    pub const PATCH_SIZE: usize = 3;
    pub const PRIMITIVE: usize = 4;
    /// The three counts of workgroups.
    pub const GROUPS: usize = 5;
    /// From the kernel: the counts of mesh workgroups, or those of vertices and primitives.
    pub const COUNTS: usize = 8;
    /// The kernel writes it, so that it has an exchange even if the shader does nothing.
    pub const SPARE: usize = 11;
    pub const LAYER: usize = 12;
    /// Four floats.
    pub const BLEND_CONSTANTS: usize = 13;
    pub const BASE_VERTEX: usize = 17;
    pub const BASE_INSTANCE: usize = 18;
}

/// Records of equal length, each of which a kernel may index freely.
#[derive(Clone, Copy, Debug)]
pub struct Table {
    /// Its position among the members of the exchange's struct.
    pub member: u32,
    /// In words.
    pub start: usize,
    pub stride: usize,
    pub count: usize,
}

impl Table {
    #[inline]
    pub fn words<'a>(&self, worker: &'a mut Worker) -> &'a mut [u32] {
        &mut worker.exchange()[self.start..][..self.count * self.stride]
    }

    #[inline]
    pub fn record<'a>(&self, exchange: &'a [u32], index: usize) -> &'a [u32] {
        &exchange[self.start + index * self.stride..][..self.stride]
    }

    /// Writes one record, or several that follow each other.
    #[inline]
    pub fn put(&self, exchange: &mut [u32], index: usize, words: &[u32]) {
        exchange[self.start + index * self.stride..][..words.len()].copy_from_slice(words);
    }
}

/// The words that so many bytes take.
pub fn words(bytes: u32) -> usize {
    bytes.div_ceil(4) as usize
}
