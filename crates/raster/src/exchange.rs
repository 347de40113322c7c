//! The memory through which the host and a kernel pass values: *rows* of one word for each invocation.

use glisten_exec::Worker;
use glisten_exec::memory::Bytes;

/// The invocations of a workgroup, which is enough for the largest subgroup.
pub const LANES: usize = 64;

pub type Row = [u32; LANES];

pub fn rows<'a>(worker: &'a mut Worker) -> &'a mut [Row] {
    worker.exchange().as_chunks_mut().0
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
