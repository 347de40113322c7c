//! Moves values between lanes. A subgroup may be a part of a row, or several rows.

use glisten_grammar::GroupOperation;
use glisten_ir::{Inst, Op, Scalar};
use glisten_jit::Width::W64;
use glisten_jit::{IntOp, Ty, Val, VectorOp};

use super::{Rows, Vectorizer};

impl Vectorizer<'_> {
    /// The first of the rows that hold the subgroups of `row`, and their number.
    fn subgroup_rows(&self, row: usize) -> (usize, usize) {
        let count = self.code.subgroup_size.div_ceil(self.lanes) as usize;
        (row / count * count, count)
    }

    /// Each lane takes the lane of the batch that `source` names, or else that of `fill`.
    fn rearrange(
        &mut self,
        value: &[Val],
        fill: &[Val],
        source: impl Fn(u32) -> Option<u32>,
    ) -> Rows {
        let rows = self.rows;
        let lanes = self.lanes;
        let register = |index: usize| {
            let source = |lane| source((index % rows) as u32 * lanes + lane);
            let pattern = self
                .b
                .lanes(Ty::Vector, |lane| source(lane).unwrap_or(lane) % lanes);
            (0..rows as u32).fold(fill[index], |result, from| {
                let takes = self.b.lanes(Ty::Mask, |lane| {
                    u32::from(source(lane).is_some_and(|at| at / lanes == from)).wrapping_neg()
                });
                let moved = self.b.binary(
                    VectorOp::Permute,
                    pattern,
                    value[index / rows * rows + from as usize],
                );
                self.b.blend(takes, moved, result)
            })
        };
        (0..value.len()).map(register).collect()
    }

    pub(super) fn combine(&mut self, inst: &Inst) -> Rows {
        let op = Op(inst.literal(0));
        let operation = GroupOperation(inst.literal(1));
        let cluster = inst.literal(2);
        let scalar = self.scalar_type(inst.value(3));
        let identity = self.vectors(inst.value(4));
        let given = self.vectors(inst.value(3));
        self.combined(op, scalar, operation, cluster, [given, identity])
    }

    /// Reduces or scans the active lanes of each cluster.
    pub(super) fn combined(
        &mut self,
        op: Op,
        scalar: Scalar,
        operation: GroupOperation,
        cluster: u32,
        [given, identity]: [Rows; 2],
    ) -> Rows {
        let mut value: Rows = (0..given.len())
            .map(|index| {
                self.b
                    .blend(self.mask[index % self.rows], given[index], identity[index])
            })
            .collect();
        let behind =
            |distance: u32| move |lane: u32| (lane % cluster >= distance).then(|| lane - distance);
        if operation == GroupOperation::ExclusiveScan {
            value = self.rearrange(&value, &identity, behind(1));
        }
        for distance in (0..cluster.ilog2()).map(|step| 1 << step) {
            let partner = match operation {
                GroupOperation::Reduce => {
                    self.rearrange(&value, &identity, |lane| Some(lane ^ distance))
                }
                _ => self.rearrange(&value, &identity, behind(distance)),
            };
            value = self.apply(op, scalar, &[scalar; 2], &[value, partner]);
        }
        value
    }

    pub(super) fn shuffle(&mut self, inst: &Inst) -> Rows {
        let value = self.vectors(inst.value(0));
        let size = self.code.subgroup_size;
        let lanes = self.lanes;
        let register = |index: usize| {
            let (first, count) = self.subgroup_rows(index);
            let wanted = self.vector(inst.value(1), index % self.rows);
            let within = self.b.binary_with(VectorOp::And, wanted, size - 1);
            let start = self.b.lanes(Ty::Vector, |lane| lane / size * size);
            let pattern = self.b.binary(VectorOp::Or, within, start);
            let row = self.b.binary_with(VectorOp::Shr, within, lanes.ilog2());
            (1..count).fold(
                self.b.binary(VectorOp::Permute, pattern, value[first]),
                |result, other| {
                    let takes = self.b.binary_with(VectorOp::Equal, row, other as u32);
                    let moved = self
                        .b
                        .binary(VectorOp::Permute, pattern, value[first + other]);
                    self.b.blend(takes, moved, result)
                },
            )
        };
        (0..value.len()).map(register).collect()
    }

    pub(super) fn ballot(&mut self, inst: &Inst) -> Rows {
        let votes = self.each_row(|this, row| {
            let condition = this.vector(inst.value(0), row);
            this.b.binary(VectorOp::And, condition, this.mask[row])
        });
        let size = self.code.subgroup_size;
        self.each_row(|this, row| {
            let (first, count) = this.subgroup_rows(row);
            let bits = this.mask_bits(&votes[first..first + count]);
            let word = this
                .b
                .scalar_with(IntOp::Shr, W64, bits, 32 * u64::from(inst.literal(1)));
            let word = this.b.scalar_with(IntOp::And, W64, word, u32::MAX.into());
            let word = this.b.splat(word);
            let starts = this.b.lanes(Ty::Vector, |lane| lane / size * size);
            let shifted = this.b.binary(VectorOp::Shr, word, starts);
            this.b.binary_with(
                VectorOp::And,
                shifted,
                u32::MAX >> 32u32.saturating_sub(size),
            )
        })
    }
}
