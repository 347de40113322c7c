//! Accesses whose lanes have addresses that the analysis cannot relate: gathers, and one access a lane.

use glisten_ir::Inst;
use glisten_jit::Width::{W32, W64};
use glisten_jit::{self as jit, Address, IntOp, Ty, Val, VectorOp};

use super::address::Extent;
use super::memory::{is_store, width_of};
use super::{Rows, SCRATCH_ARRAYS, Vectorizer};
use crate::kernel::{Access, Memory, context};

/// The widest batch whose lanes each get their own copy of a store.
const MAX_UNROLLED: u32 = 32;
/// How many general registers such copies fill at a time.
const PRELOADED_WORDS: usize = 8;

/// Comparisons take their lanes as signed. Flipping this bit of an offset moves it into their range.
const SIGN: u32 = 1 << 31;

/// The addresses of a batch in one memory.
pub(super) struct Spread {
    /// What the offsets count from.
    pub start: Address,
    pub offsets: Rows,
    /// The lanes, active or not, whose bytes lie within the memory.
    pub inside: Rows,
}

impl Vectorizer<'_> {
    /// For an access to one memory, which is to take `span` bytes in each lane.
    pub(super) fn spread_of(&mut self, access: Access, span: u32) -> Spread {
        let mut offsets = Rows::new();
        let mut inside = Rows::new();
        let memory = self.scalar(access.memory(), 0);
        let extent = self.extent(memory);
        for row in 0..self.rows {
            let (offset, is_inside) = self.checked_offsets(access, extent, span, row);
            offsets.push(offset);
            inside.push(is_inside);
        }
        let zero = self.b.int(0u32);
        Spread {
            start: self.address_in(extent, zero, access.offset()),
            offsets,
            inside,
        }
    }

    fn checked_offsets(
        &mut self,
        access: Access,
        extent: Extent,
        span: u32,
        row: usize,
    ) -> (Val, Val) {
        let mut offsets = self.vector_offset(access, row);
        let mut inside = self.b.mask(true);
        let zero = self.b.int(0u32);
        if !self.is_always_inside(access, span) {
            let last = u64::from(access.offset()) + u64::from(span - 1);
            let has_room = self.fits(extent, zero, last);
            let limit = self.b.scalar_with(IntOp::Sub, W32, extent.size, last);
            let limit = self.b.select(has_room, limit, zero);
            let limit = self.b.scalar_with(IntOp::Xor, W32, limit, SIGN.into());
            let limit = self.b.splat(limit);
            let biased = self.b.binary_with(VectorOp::Xor, offsets, SIGN);
            inside = self.b.binary(VectorOp::Greater, limit, biased);
        }
        if extent.spacing > 1 {
            let first = row as u32 * self.lanes;
            let words = self.b.binary_with(VectorOp::Mul, offsets, extent.spacing);
            let lanes = self.b.lanes(Ty::Vector, |lane| 4 * (first + lane));
            offsets = self.b.binary(VectorOp::Add, words, lanes);
        }
        (offsets, inside)
    }

    /// Whether the masks hold in every active lane.
    pub(super) fn all_active(&mut self, masks: &[Val]) -> Val {
        let failing =
            self.each_row(|this, row| this.b.binary(VectorOp::AndNot, masks[row], this.mask[row]));
        let any = self.any(&failing);
        let zero = self.b.int(0u32);
        self.b.compare(jit::Relation::Equal, W32, any, zero)
    }

    /// One access, wherever its lanes are.
    pub(super) fn scattered(&mut self, inst: &Inst) -> Rows {
        let access = Access::of(inst);
        let kind = jit::Access::Int(width_of(access.bytes()));
        if is_store(inst) {
            let value = self.vectors(inst.value(0));
            // Where all lanes have one address, one of them is likely to be active.
            let may_unroll = access.terms().any(|(index, _)| self.step(index) != Some(0));
            return self.at_each_address(
                access,
                may_unroll,
                &value,
                0,
                |this, address, _, value| {
                    this.b.store(kind, value[0], address);
                    Rows::new()
                },
            );
        } else if access.bytes() == 4 && self.step(access.memory()) == Some(0) {
            return self.each_row(|this, row| this.gather(access, row));
        }
        let loaded = self.lane_by_lane(access, false, &[], 1, |this, address, _, _| {
            [this.b.load(kind, address)][..].into()
        });
        // The bounds of a narrow value hold in inactive lanes too.
        self.each_row(|this, row| this.low_bytes(loaded[row], access.bytes()))
    }

    /// `start`, where an access to one memory has its offset 0, if so many bytes can be read there. Else that of zeros.
    fn readable(&mut self, extent: Extent, access: Access, start: Address, bytes: u32) -> Address {
        let zero = self.b.int(0u32);
        let has_room = self.fits(extent, zero, u64::from(access.offset()) + u64::from(bytes));
        let context = self.b.context();
        let distance = i64::from(context::ZEROS) - i64::from(start.offset);
        let zeros = self
            .b
            .scalar_with(IntOp::Add, W64, context, distance as u64);
        Address {
            base: self.b.select(has_room, start.base, zeros),
            ..start
        }
    }

    pub(super) fn readable_start(&mut self, access: Access, start: Address, bytes: u32) -> Address {
        let memory = self.scalar(access.memory(), 0);
        let extent = self.extent(memory);
        self.readable(extent, access, start, bytes)
    }

    /// For an array of words in the context that fits two registers, permutations are faster than a gather.
    fn look_up(&mut self, access: Access, start: Address, row: usize) -> Option<Val> {
        let Some(Memory::Context { size, .. }) = self.known_memory(access) else {
            return None;
        };
        let mut terms = access.terms();
        let (Some((index, 4)), None) = (terms.next(), terms.next()) else {
            return None;
        };
        let last = self.upper_bound(index).max(self.lanes - 1);
        if last >= 2 * self.lanes
            || u64::from(access.offset()) + u64::from(4 * last + 4) > size.into()
        {
            return None;
        }
        let indices = self.vector(index, row);
        let skipped = last + 1 - self.lanes;
        let [early, late] = [0, skipped].map(|first| {
            let words = self.b.load(jit::Access::Vector, start.plus(4 * first));
            let within = self.b.binary_with(VectorOp::Sub, indices, first);
            self.b.binary(VectorOp::Permute, within, words)
        });
        let is_late = self
            .b
            .binary_with(VectorOp::Greater, indices, self.lanes - 1);
        Some(self.b.blend(is_late, late, early))
    }

    /// The word at each active lane's address.
    pub(super) fn gather(&mut self, access: Access, row: usize) -> Val {
        let memory = self.scalar(access.memory(), row);
        let zero = self.b.int(0u32);
        let extent = self.extent(memory);
        let start = self.address_in(extent, zero, access.offset());
        if let Some(words) = self.look_up(access, start, row) {
            return words;
        }
        let start = self.readable(extent, access, start, 4);
        // Any lane may read what is surely there.
        let is_inside = self.is_always_inside(access, 4);
        let mut mask = if is_inside {
            self.b.mask(true)
        } else {
            self.mask[row]
        };
        if extent.spacing == 1 && access.terms().all(|(_, stride)| stride.is_multiple_of(4)) {
            // Counted in words, every offset is a positive number.
            let words = self.word_offset(access, row);
            if !is_inside {
                let room = self
                    .b
                    .scalar_with(IntOp::Sub, W64, extent.size, access.offset().into());
                let limit = self.b.scalar_with(IntOp::Sar, W64, room, 2);
                let limit = self.b.splat(limit);
                let inside = self.b.binary(VectorOp::Greater, limit, words);
                mask = self.b.binary(VectorOp::And, mask, inside);
            }
            return self.b.gather(mask, start.indexed(words, 4), true);
        }
        let (offsets, inside) = self.checked_offsets(access, extent, 4, row);
        let mask = self.b.binary(VectorOp::And, mask, inside);
        self.b
            .gather(mask, start.indexed(offsets, 1), !extent.is_large)
    }

    /// A load whose lanes are likely to be within a row's length after the first: one load, and a permutation.
    pub(super) fn nearby(&mut self, inst: &Inst) -> Rows {
        let access = Access::of(inst);
        let bytes = 4 * self.lanes;
        let mut loads = Vec::new();
        let mut near = Rows::new();
        let mut fit = self.b.int(1u32);
        for row in 0..self.rows {
            let memory = self.scalar(access.memory(), row);
            let offsets = self.vector_offset(access, row);
            let extent = self.extent(memory);
            let first = self.b.first_lane(offsets);
            let firsts = self.b.splat(first);
            let fits = self.fits(extent, first, u64::from(access.offset() + bytes));
            let distances = self.b.binary(VectorOp::Sub, offsets, firsts);
            let stray = self.b.binary_with(VectorOp::And, distances, !(bytes - 4));
            near.push(self.b.binary_with(VectorOp::Equal, stray, 0));
            fit = self.both(fit, fits);
            loads.push((self.address_in(extent, first, access.offset()), distances));
        }
        let all_near = self.all_active(&near);
        let is_near = self.both(fit, all_near);
        let permuted = |this: &mut Self, row: usize| {
            let words = this.b.load(jit::Access::Vector, loads[row].0);
            let lanes = this.b.binary_with(VectorOp::Shr, loads[row].1, 2);
            this.b.binary(VectorOp::Permute, lanes, words)
        };
        self.either(is_near, false, |this, is_near| {
            if is_near {
                this.each_row(permuted)
            } else {
                this.scattered(inst)
            }
            .to_vec()
        })
        .into()
    }

    /// Runs `body` for each active lane, lowest first, with its checked address, whether that is inside, and
    /// its words of `operands`. It may also run for other lanes, with an address in the trash.
    pub(super) fn at_each_address(
        &mut self,
        access: Access,
        may_unroll: bool,
        operands: &[Val],
        outputs: usize,
        body: impl Fn(&mut Self, Address, Val, &[Val]) -> Rows,
    ) -> Rows {
        if !may_unroll
            || self.b.is_cold()
            || self.batches.width > MAX_UNROLLED
            || access.bytes() > 4
            || !self.is_uniform(access.memory())
        {
            return self.lane_by_lane(access, true, operands, outputs, body);
        }
        let Spread {
            start,
            offsets,
            inside,
        } = self.spread_of(access, access.bytes());
        let taken =
            self.each_row(|this, row| this.b.binary(VectorOp::And, this.mask[row], inside[row]));
        let trash = match self.known_memory(access) {
            Some(Memory::Context { .. }) => context::TRASH,
            Some(Memory::Own { .. }) => self.batches.array(SCRATCH_ARRAYS - 1),
            // No offset from a buffer is sure to be harmless.
            _ => {
                let all = self.all(&taken);
                let arm = |this: &mut Self, all| {
                    if all {
                        this.unrolled(start, &offsets, operands, outputs, &body)
                            .to_vec()
                    } else {
                        this.lane_by_lane(access, true, operands, outputs, &body)
                            .to_vec()
                    }
                };
                return self.either(all, false, arm).into();
            }
        };
        let offsets = self.each_row(|this, row| {
            let wanted = this
                .b
                .binary_with(VectorOp::Add, offsets[row], start.offset as u32);
            let trash = this.b.lanes(Ty::Vector, |lane| trash + 4 * lane);
            this.b.blend(taken[row], wanted, trash)
        });
        let results = self.unrolled(
            Address::at(start.base, 0),
            &offsets,
            operands,
            outputs,
            &body,
        );
        let zero = self.b.words(0);
        results
            .iter()
            .zip(inside.iter().cycle())
            .map(|(&result, &inside)| self.b.blend(inside, result, zero))
            .collect()
    }

    /// Runs `body` for every lane, without a loop or a check.
    fn unrolled(
        &mut self,
        start: Address,
        offsets: &[Val],
        operands: &[Val],
        outputs: usize,
        body: &impl Fn(&mut Self, Address, Val, &[Val]) -> Rows,
    ) -> Rows {
        let inputs = [offsets, operands].concat();
        let inside = self.b.int(1u32);
        let lanes: Vec<u32> = (0..self.batches.width).collect();
        // Where the CPU may not speculate past a store, a load waits for the addresses of all before it.
        for group in lanes.chunks(PRELOADED_WORDS * self.rows / inputs.len()) {
            let mut taken = Vec::new();
            for lane in group {
                let registers = inputs
                    .iter()
                    .skip((lane / self.lanes) as usize)
                    .step_by(self.rows);
                let words = registers.map(|&each| self.b.lane(each, lane % self.lanes));
                taken.push(words.collect::<Rows>());
            }
            for (&lane, words) in group.iter().zip(taken) {
                let results = body(self, start.indexed(words[0], 1), inside, &words[1..]);
                let lane = self.b.int(lane);
                self.set_lane_words(lane, &results[..outputs]);
            }
        }
        self.take_from_scratch(0, outputs)
    }

    /// A loop over the active lanes.
    fn lane_by_lane(
        &mut self,
        access: Access,
        writes: bool,
        operands: &[Val],
        outputs: usize,
        body: impl FnOnce(&mut Self, Address, Val, &[Val]) -> Rows,
    ) -> Rows {
        let memory = self
            .is_uniform(access.memory())
            .then(|| self.scalar(access.memory(), 0));
        let mut inputs = self
            .each_row(|this, row| this.vector_offset(access, row))
            .to_vec();
        inputs.extend(operands);
        if memory.is_none() {
            inputs.extend(self.vectors(access.memory()));
        }
        self.for_each_lane(&inputs, outputs, |this, lane, words| {
            let extent = this.extent(memory.unwrap_or(words[words.len() - 1]));
            let end = u64::from(access.offset()) + u64::from(access.bytes());
            let inside = if this.is_always_inside(access, access.bytes()) {
                this.b.int(1u32)
            } else {
                this.fits(extent, words[0], end)
            };
            let mut address = this.address_in(extent, words[0], access.offset());
            if extent.spacing > 1
                && let Some(index) = address.index
            {
                let within = this.b.scalar_with(IntOp::Shl, W64, lane, 2);
                address.index = Some(this.b.scalar(IntOp::Add, W64, index, within));
            }
            let address = this.or_elsewhere(inside, address, writes);
            body(this, address, inside, &words[1..])
        })
    }
}
