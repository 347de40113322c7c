//! The memory through which the host and a kernel pass values: *rows* of one word for each invocation, and after
//! them *tables* of one record for each vertex, primitive or patch.

use glisten_exec::Worker;
use glisten_exec::memory::Bytes;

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

/// The rows that so many bytes take.
pub fn words(bytes: u32) -> usize {
    bytes.div_ceil(4) as usize
}

/// Spreads `length` bytes at an offset over the first rows of one lane.
#[inline]
pub fn put_bytes(rows: &mut [Row], lane: usize, from: Bytes, offset: usize, length: usize) {
    let mut word = [0; 4];
    for (index, row) in rows[..length / 4].iter_mut().enumerate() {
        from.read(offset + 4 * index, &mut word);
        row[lane] = u32::from_le_bytes(word);
    }
    if !length.is_multiple_of(4) {
        word = [0; 4];
        from.read(offset + length / 4 * 4, &mut word[..length % 4]);
        rows[length / 4][lane] = u32::from_le_bytes(word);
    }
}

/// The reverse of [`put_bytes`].
#[inline]
pub fn take_bytes(rows: &[Row], lane: usize, to: Bytes, offset: usize, length: usize) {
    for (index, row) in rows[..length / 4].iter().enumerate() {
        to.write(offset + 4 * index, &row[lane].to_le_bytes());
    }
    if !length.is_multiple_of(4) {
        to.write(
            offset + length / 4 * 4,
            &rows[length / 4][lane].to_le_bytes()[..length % 4],
        );
    }
}
