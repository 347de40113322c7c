//! What a fragment's kernel reads of its triangle. A table of the exchange has a record for each triangle of the
//! workgroup.

use std::cell::RefCell;

use glisten_base::HashMap;
use glisten_ir::Scalar;

use super::code::{Code, Word};
use super::fragment::row;
use crate::exchange::{LANES, Table};

/// The words of a record. It starts with the three [planes](crate::triangle::Triangle::planes), in which other things
/// take the place of depth.
pub mod word {
    pub const ORIGIN: [usize; 2] = [0, 4];
    pub const IS_FRONT: usize = 8;
    pub const PRIMITIVE: usize = 12;
    /// Those of the second and the third vertex.
    pub const W: usize = 13;
    /// How many the primitive has.
    pub const CORNERS: usize = 15;
    /// For each four interpolated words: those of each vertex in turn. The other words of the provoking vertex follow.
    pub const VARYINGS: usize = 16;
}

/// Reads four words at a time, which the executor does with one load for each lane.
pub struct TriangleReader<'a, 'm> {
    pub code: &'a Code<'m>,
    table: Table,
    slot: Word<'a, 'm>,
    fours: RefCell<HashMap<usize, [Word<'a, 'm>; 4]>>,
}

impl<'a, 'm> TriangleReader<'a, 'm> {
    pub fn new(code: &'a Code<'m>, table: Table) -> Self {
        TriangleReader {
            code,
            table,
            slot: code.read(row::QUAD) & (LANES as i64 - 1),
            fours: RefCell::default(),
        }
    }

    pub fn word(&self, position: usize) -> Word<'a, 'm> {
        let code = self.code;
        let first = position / 4 * 4;
        let read = |index: usize| code.read_table(self.table, self.slot, code.index(first + index));
        let mut fours = self.fours.borrow_mut();
        fours
            .entry(first)
            .or_insert_with(|| std::array::from_fn(read))[position % 4]
    }

    pub fn float(&self, position: usize) -> Word<'a, 'm> {
        self.word(position).bitcast(Scalar::F32)
    }
}
