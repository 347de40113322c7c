//! Scalar code for one lane at a time, for what vectors cannot do.

use glisten_jit::Width::{W32, W64};
use glisten_jit::{Access, Address, IntOp, Relation, Val};

use super::{Rows, Vectorizer};

impl Vectorizer<'_> {
    /// The address of a row within arrays of one word a lane that start at `base + offset`.
    pub(super) fn row_address(&self, base: Val, offset: u32, row: usize) -> Address {
        Address::at(base, offset + row as u32 * 4 * self.lanes)
    }

    pub(super) fn put_in_scratch(&mut self, array: u32, rows: &[Val]) {
        let frame = self.b.frame();
        for (row, &value) in rows.iter().enumerate() {
            self.b.store(
                Access::Vector,
                value,
                self.row_address(frame, self.batches.array(array), row),
            );
        }
    }

    pub(super) fn take_from_scratch(&mut self, array: u32, words: usize) -> Rows {
        let frame = self.b.frame();
        (0..words * self.rows)
            .map(|row| {
                self.b.load(
                    Access::Vector,
                    self.row_address(frame, self.batches.array(array), row),
                )
            })
            .collect()
    }

    /// Runs `body` for each active lane, lowest first. It gets the lane's number and its word of each
    /// row set in `inputs`, and gives `outputs` words, which are returned as rows.
    pub(super) fn for_each_lane(
        &mut self,
        inputs: &[Val],
        outputs: usize,
        body: impl FnOnce(&mut Self, Val, &[Val]) -> Rows,
    ) -> Rows {
        self.put_in_scratch(0, inputs);
        let bits = self.mask_bits(&self.mask.clone());
        // Arms that hold a fixed load may run without active lanes, so the test comes first.
        let (header, remaining) = self.b.begin_loop(&[bits], false);
        let zero = self.b.int(0u32);
        let any = self.b.compare(Relation::NotEqual, W64, remaining[0], zero);
        let [more, done] = self.b.branch(any);
        self.b.start(more);
        let lane = self.b.trailing_zeros(remaining[0]);
        let words = self.lane_words(lane, inputs.len());
        let results = body(self, lane, &words);
        self.set_lane_words(lane, &results[..outputs]);
        let below = self.b.scalar_with(IntOp::Sub, W64, remaining[0], 1);
        let rest = self.b.scalar(IntOp::And, W64, below, remaining[0]);
        self.b.jump(header, &[rest]);
        self.b.end_loop();
        self.b.start(done);
        self.take_from_scratch(0, outputs)
    }

    /// One lane's word of each array that the first `rows` rows in scratch make.
    fn lane_words(&mut self, lane: Val, rows: usize) -> Rows {
        let frame = self.b.frame();
        let arrays = 0..(rows / self.rows) as u32;
        arrays
            .map(|array| {
                self.b.load(
                    Access::Int(W32),
                    Address::at(frame, self.batches.array(array)).indexed(lane, 4),
                )
            })
            .collect()
    }

    pub(super) fn set_lane_words(&mut self, lane: Val, words: &[Val]) {
        let frame = self.b.frame();
        for (array, &word) in (0..).zip(words) {
            self.b.store(
                Access::Int(W32),
                word,
                Address::at(frame, self.batches.array(array)).indexed(lane, 4),
            );
        }
    }

    /// Whether two conditions hold.
    pub(super) fn both(&mut self, a: Val, b: Val) -> Val {
        match [a, b].map(|each| self.b.func().as_int(each)) {
            [Some(1), _] => b,
            [_, Some(1)] => a,
            _ if a == b => a,
            _ => self.int(IntOp::And, a, b),
        }
    }

    /// `if condition { likely } else { other }`, with the values that each gives.
    pub(super) fn either(
        &mut self,
        condition: Val,
        other_is_cold: bool,
        mut arm: impl FnMut(&mut Self, bool) -> Vec<Val>,
    ) -> Vec<Val> {
        if let Some(known) = self.b.func().as_int(condition) {
            return arm(self, known != 0);
        }
        let join = self.b.block();
        let blocks = self.b.branch(condition);
        let mut values = Vec::new();
        if other_is_cold {
            self.b.set_cold(blocks[1], true);
        }
        for (block, holds) in blocks.into_iter().zip([true, false]) {
            self.b.start(block);
            values = arm(self, holds);
            self.b.jump(join, &values);
        }
        self.b.start(join);
        values
            .iter()
            .map(|&value| self.b.param(join, self.b.ty(value)))
            .collect()
    }
}
