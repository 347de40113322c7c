//! Gives each value that is ever stored a place on the stack. Values whose lifetimes are apart share one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glisten_base::SideTable;

use super::{Class, Distances, Move, Place};
use crate::*;

pub struct Slots {
    offsets: SideTable<Val, u32>,
    vector_bytes: u32,
    pub bytes: u32,
}

impl Slots {
    pub(super) fn new(isa: Isa, func: &Function, moves: &[Move], distances: &Distances) -> Slots {
        let mut stored = Vec::new();
        for each in moves {
            if let Place::Slot(value) = each.to {
                stored.push((distances.lifetimes[value], value));
            }
        }
        stored.sort_unstable();
        stored.dedup();
        let vector_bytes = 4 * isa.lanes();
        let mut slots = Slots {
            offsets: func.insts.table(0),
            vector_bytes,
            bytes: 2 * vector_bytes,
        };
        // Vectors first, which leaves no gaps.
        for (are_vectors, size) in [(true, vector_bytes), (false, 8)] {
            // Each with the end of its last lifetime.
            let mut used: BinaryHeap<Reverse<(u32, u32)>> = BinaryHeap::new();
            for &([first, last], value) in &stored {
                if (Class::of(isa, func.insts[value].ty) == Class::Vector) != are_vectors {
                    continue;
                }
                let offset = match used.peek() {
                    Some(&Reverse((end, offset))) if end < first => {
                        used.pop();
                        offset
                    }
                    _ => {
                        slots.bytes += size;
                        slots.bytes - size
                    }
                };
                used.push(Reverse((last, offset)));
                slots.offsets[value] = offset;
            }
        }
        slots
    }

    pub fn of(&self, value: Val) -> u32 {
        self.offsets[value]
    }

    pub fn spare(&self, index: u8) -> u32 {
        u32::from(index) * self.vector_bytes
    }
}
