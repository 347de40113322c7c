//! The memory through which the host and a kernel pass values: *rows* of one word for each invocation.

use glisten_exec::Worker;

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

/// Spreads bytes over the first rows of one lane.
#[inline]
pub fn put_bytes(rows: &mut [Row], lane: usize, bytes: &[u8]) {
    let (whole, rest) = bytes.as_chunks();
    for (row, &word) in rows.iter_mut().zip(whole) {
        row[lane] = u32::from_le_bytes(word);
    }
    if !rest.is_empty() {
        rows[whole.len()][lane] = rest
            .iter()
            .rfold(0, |word, &byte| word << 8 | u32::from(byte));
    }
}

/// The reverse of [`put_bytes`].
#[inline]
pub fn take_bytes(rows: &[Row], lane: usize, bytes: &mut [u8]) {
    let (whole, rest) = bytes.as_chunks_mut();
    for (word, row) in whole.iter_mut().zip(rows) {
        *word = row[lane].to_le_bytes();
    }
    for (index, byte) in (0..).zip(rest) {
        *byte = (rows[whole.len()][lane] >> (8 * index)) as u8;
    }
}
