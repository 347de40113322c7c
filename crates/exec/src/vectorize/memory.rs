//! Chooses how to load and store: at one address, at constant offsets from one, or wherever each lane says.

use glisten_grammar::GroupOperation;
use glisten_ir::{Inst, InstId, Node, Op, Scalar, Value, ops};
use glisten_jit::Width::{self, W32, W64};
use glisten_jit::{self as jit, Address, IntOp, Relation, Val};

use super::patterns::{Doubts, Samples};
use super::{Rows, Vectorizer};
use crate::kernel::{self, Access};

/// The greatest distance between lanes or rows that is folded into addresses.
const FARTHEST: u32 = 1 << 22;

/// Where the lanes of each row are expected to access.
pub(super) struct Footprint {
    /// For each row: what the lanes' offsets count from.
    pub starts: Vec<Address>,
    /// Whether the lanes are there, with all their bytes inside the memory.
    pub holds: Val,
    pub certainty: Certainty,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Certainty {
    /// Only a bounds check can fail.
    Proven,
    /// It holds if some uniform numbers are round.
    Derived,
    /// It holds in most rows, as for a clamped index.
    Guessed,
}

pub(super) fn width_of(bytes: u32) -> Width {
    [Width::W8, Width::W16, W32, W64][bytes.ilog2() as usize]
}

pub(super) fn is_store(inst: &Inst) -> bool {
    matches!(inst.op, ops::STORE_SHARED | ops::STORE_OWN)
}

impl Vectorizer<'_> {
    pub(super) fn access(&mut self, id: InstId, following: &[Node]) {
        if !self.values[id].is_empty() {
            return;
        } else if self.held_stores.is_some() && is_store(&self.func.insts[id]) {
            // Only a load of what never changes can come between the stores of a record.
            return self.store_record(id, following);
        }
        let inst = &self.func.insts[id];
        let access = Access::of(inst);
        let one_memory = self.step(access.memory()) == Some(0);
        let one_address =
            one_memory && access.terms().all(|(index, _)| self.step(index) == Some(0));
        let is_own = matches!(inst.op, ops::LOAD_OWN | ops::STORE_OWN);
        self.values[id] = match is_store(inst) {
            _ if one_address && is_own => self.own_rows(inst),
            false if one_address => self.each_row(|this, row| this.load_one(inst, row)),
            true if one_address && inst.values().all(|value| self.is_uniform(value)) => {
                let (address, _) = self.checked_address(access, 0, true);
                let value = self.scalar(inst.value(0), 0);
                self.b
                    .store(jit::Access::Int(width_of(access.bytes())), value, address);
                Rows::new()
            }
            _ if is_own => self.scattered(inst),
            true if !one_memory => self
                .in_likely_memory(access, |this| this.scattered(inst).to_vec())
                .into(),
            false => return self.load_record(id, following),
            true => return self.store_record(id, following),
        };
    }

    /// Emits an access whose lanes may have different memories twice, since they mostly have the same.
    pub(super) fn in_likely_memory(
        &mut self,
        access: Access,
        emit: impl Fn(&mut Self) -> Vec<Val>,
    ) -> Vec<Val> {
        let memories = self.vectors(access.memory());
        let nowhere = self.each_row(|this, _| this.b.words(kernel::NOWHERE));
        let operands = [memories.clone(), nowhere];
        let width = self.batches.width;
        let greatest = self.combined(
            Op::UMax,
            Scalar::U32,
            GroupOperation::Reduce,
            width,
            operands,
        );
        let agree = self.each_row(|this, row| this.test(Op::IEqual, memories[row], greatest[0]));
        let is_one = self.all_active(&agree);
        let index = self.b.first_lane(greatest[0]);
        self.either(is_one, false, |this, is_one| {
            this.settled_memory = is_one.then_some((access.memory(), index));
            let values = emit(this);
            this.settled_memory = None;
            values
        })
    }

    /// How far each lane of an index is likely to be above the least, and how far that is below the first.
    fn above_least(&self, index: Value) -> Option<(Samples, u32)> {
        let samples = self.samples(index)?;
        let differences = samples
            .iter()
            .map(|each| each.wrapping_sub(samples[0]) as i32);
        let least = differences.clone().min()?;
        let above = differences.map(|each| each.abs_diff(least)).collect();
        Some((above, least.unsigned_abs()))
    }

    /// The likely bytes from a row's start to the address of each of its lanes.
    pub(super) fn lane_offsets(&self, access: Access) -> Option<Samples> {
        let mut offsets = Samples::from_elem(0, self.lanes as usize);
        for (index, stride) in access.terms() {
            for (offset, above) in offsets.iter_mut().zip(self.above_least(index)?.0) {
                let sum = above.checked_mul(stride)?.checked_add(*offset)?;
                *offset = (sum < FARTHEST).then_some(sum)?;
            }
        }
        Some(offsets)
    }

    /// The address of a row's first lane, or a harmless one if that is outside its memory; and whether it is inside.
    pub(super) fn checked_address(
        &mut self,
        access: Access,
        row: usize,
        writes: bool,
    ) -> (Address, Val) {
        let memory = self.scalar(access.memory(), row);
        let extent = self.extent(memory);
        let offset = self.scalar_offset(access, |this, index| this.scalar(index, row));
        let mut address = self.address_in(extent, offset, access.offset());
        if extent.spacing > 1 {
            address = address.plus(row as u32 * 4 * self.lanes);
        }
        if self.is_always_inside(access, access.bytes()) {
            return (address, self.b.int(1u32));
        }
        let inside = self.fits(
            extent,
            offset,
            u64::from(access.offset()) + u64::from(access.bytes()),
        );
        (self.or_elsewhere(inside, address, writes), inside)
    }

    fn load_one(&mut self, inst: &Inst, row: usize) -> Val {
        let access = Access::of(inst);
        let is_float = inst.ty.component() == Some(Scalar::F32);
        let (address, _) = self.checked_address(access, row, false);
        let kind = if is_float {
            jit::Access::Splat
        } else {
            jit::Access::Int(width_of(access.bytes()))
        };
        if inst.op == ops::LOAD_FIXED {
            self.b.load_fixed(kind, address)
        } else {
            self.b.load(kind, address)
        }
    }

    /// Own memory is interleaved by lane, so one address in all lanes is a row.
    fn own_rows(&mut self, inst: &Inst) -> Rows {
        self.each_row(|this, row| {
            let (address, _) = this.checked_address(Access::of(inst), row, is_store(inst));
            if is_store(inst) {
                let value = this.vector(inst.value(0), row);
                this.store_over(value, row, address)
            } else {
                this.b.load(jit::Access::Vector, address)
            }
        })
    }

    /// Stores a row by writing the inactive lanes' words back, in memory that no other thread has.
    pub(super) fn store_over(&mut self, new: Val, row: usize, address: Address) -> Val {
        let old = self.b.load(jit::Access::Vector, address);
        let merged = self.b.blend(self.mask[row], new, old);
        self.b.store(jit::Access::Vector, merged, address);
        merged
    }

    /// For an access with lane offsets. Each lane needs `lane_bytes`, and `row_bytes` are touched from a row's start.
    ///
    /// Each index counts from its least lane. If it wraps on the way to another, the least is too large for the check.
    pub(super) fn footprint(
        &mut self,
        access: Access,
        lane_bytes: u32,
        row_bytes: u32,
    ) -> Footprint {
        let zero = self.b.int(0u32);
        let mut doubts = Doubts {
            bits: zero,
            agreeing: Rows::new(),
        };
        let mut leasts = Vec::new();
        for (index, _) in access.terms() {
            let (_, below) = self.above_least(index).expect("the access has offsets");
            leasts.push(self.each_row(|this, row| {
                let first = this.first_of(index, row, &mut doubts);
                this.int_with(IntOp::Sub, first, below)
            }));
        }
        let distances = self.row_distances(access, &leasts);
        let farthest = distances.as_ref().and_then(|all| all.iter().copied().max());
        let is_inside = self.is_always_inside(access, lane_bytes);
        let mut holds = self.b.compare(Relation::Equal, W32, doubts.bits, zero);
        let mut starts = Vec::new();
        for row in 0..self.rows {
            let (model, skip) = distances.as_ref().map_or((row, 0), |all| (0, all[row]));
            let mut leasts = leasts.iter();
            let offset =
                self.scalar_offset(access, |_, _| leasts.next().expect("one a term")[model]);
            let memory = self.scalar(access.memory(), row);
            let extent = self.extent(memory);
            starts.push(self.address_in(extent, offset, access.offset()).plus(skip));
            if !is_inside && row == model {
                let end = u64::from(access.offset()) + u64::from(farthest.unwrap_or(0) + row_bytes);
                let fits = self.fits(extent, offset, end);
                holds = self.both(holds, fits);
            }
        }
        let mut certainty = match self.b.func().as_int(doubts.bits) {
            Some(0) => Certainty::Proven,
            _ => Certainty::Derived,
        };
        if !doubts.agreeing.is_empty() {
            let all_agree = self.all(&doubts.agreeing);
            holds = self.both(holds, all_agree);
            certainty = Certainty::Guessed;
        }
        Footprint {
            starts,
            holds,
            certainty,
        }
    }

    /// The bytes from the first row's start to each row's, if they are small constants. Then one check serves the batch.
    fn row_distances(&self, access: Access, leasts: &[Rows]) -> Option<Vec<u32>> {
        if !self.is_uniform(access.memory()) || leasts.len() >= 8 {
            return None;
        }
        let mut distances = vec![0u32; self.rows];
        for ((_, stride), rows) in access.terms().zip(leasts) {
            let (core, start) = self.b.as_sum(W32, rows[0]);
            for (distance, &least) in distances.iter_mut().zip(rows) {
                let (same, bias) = self.b.as_sum(W32, least);
                *distance += (bias as u32)
                    .wrapping_sub(start as u32)
                    .checked_mul(stride)
                    .filter(|&bytes| same == core && bytes < FARTHEST)?;
            }
        }
        Some(distances)
    }
}
