//! Loads and stores: as one scalar, as whole rows, or in one of the ways of `records` and `scatter`.

use glisten_ir::{Inst, InstId, Node, Op, Scalar, Value, ops};
use glisten_jit::Width::{self, W32, W64};
use glisten_jit::{self as jit, Address, IntOp, Val, VectorOp};

use super::{Rows, Vectorizer};
use crate::kernel::{Access, Memory};

/// The greatest distance between lanes that is folded into addresses.
const MAX_RECORD: u64 = 1 << 16;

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
        }
        let inst = &self.func.insts[id];
        let access = Access::of(inst);
        let one_memory = self.step(access.memory()) == Some(0);
        let one_address =
            one_memory && access.terms().all(|(index, _)| self.step(index) == Some(0));
        let is_own = matches!(inst.op, ops::LOAD_OWN | ops::STORE_OWN);
        let whole_words = one_memory && access.bytes() == 4 && !is_own;
        self.values[id] = match self.lane_distance(access) {
            _ if one_address && is_own => self.own_rows(inst),
            _ if one_address && !is_store(inst) => {
                self.each_row(|this, row| this.load_one(inst, row))
            }
            _ if one_address && inst.values().all(|value| self.is_uniform(value)) => {
                let address = self.checked_address(access, 0, true);
                let value = self.scalar(inst.value(0), 0);
                self.b
                    .store(jit::Access::Int(width_of(access.bytes())), value, address);
                Rows::new()
            }
            Some(4) if whole_words => self.consecutive(inst),
            Some(distance @ 8..=MAX_RECORD) if whole_words && is_store(inst) => {
                return self.store_records(id, distance as u32, following);
            }
            Some(distance @ 8..=MAX_RECORD) if whole_words => {
                return self.load_records(&self.record_members(id, following), distance as u32);
            }
            distance if whole_words && !is_store(inst) => {
                match self.record_members(id, following) {
                    members if members.len() > 2 && self.is_uniform(access.memory()) => {
                        return self.gather_records(&members);
                    }
                    _ if distance == Some(0) => self.nearby(inst),
                    _ => self.scattered(inst),
                }
            }
            _ => self.scattered(inst),
        };
    }

    /// The bytes from one lane's address to the next in most rows, if they only go up.
    fn lane_distance(&self, access: Access) -> Option<u64> {
        let distance = |(index, stride)| {
            Some(
                u64::try_from(self.strides.of(self.module, index).likely_step()?).ok()?
                    * u64::from(stride),
            )
        };
        access
            .terms()
            .map(distance)
            .try_fold(0u64, |sum, distance| sum.checked_add(distance?))
    }

    /// Whether the lanes are always at their usual distance, so that only a bounds check can fail.
    pub(super) fn has_sure_steps(&self, access: Access) -> bool {
        access.terms().all(|(index, _)| self.step(index).is_some())
    }

    /// The address of a row's first lane, or a harmless one if that is outside its memory.
    fn checked_address(&mut self, access: Access, row: usize, writes: bool) -> Address {
        let memory = self.scalar(access.memory(), row);
        let extent = self.extent(memory);
        let offset = self.scalar_offset(access, |this, index| this.scalar(index, row));
        let mut address = self.address_in(extent, offset, access.offset());
        if extent.spacing > 1 {
            address = address.plus(row as u32 * 4 * self.lanes);
        }
        if self.is_always_inside(access, access.bytes()) {
            return address;
        }
        let inside = self.fits(
            extent,
            offset,
            u64::from(access.offset()) + u64::from(access.bytes()),
        );
        self.or_elsewhere(inside, address, writes)
    }

    fn load_one(&mut self, inst: &Inst, row: usize) -> Val {
        let access = Access::of(inst);
        let is_float = inst.ty.component() == Some(Scalar::F32);
        let address = self.checked_address(access, row, false);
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
            let address = this.checked_address(Access::of(inst), row, is_store(inst));
            if is_store(inst) {
                this.store_over(inst.value(0), row, address)
            } else {
                this.b.load(jit::Access::Vector, address)
            }
        })
    }

    /// Stores a row by writing the inactive lanes' words back, in memory that no other thread has.
    fn store_over(&mut self, value: Value, row: usize, address: Address) -> Val {
        let new = self.vector(value, row);
        let old = self.b.load(jit::Access::Vector, address);
        let merged = self.b.blend(self.mask[row], new, old);
        self.b.store(jit::Access::Vector, merged, address);
        merged
    }

    /// Whether each row's lanes are `span` bytes inside the memory at the expected distances, and the
    /// address of each row's first lane.
    pub(super) fn regular_rows(&mut self, access: Access, span: u64) -> (Val, Vec<Address>) {
        let mut regular = Rows::new();
        let mut inside = self.b.int(1u32);
        let mut addresses = Vec::new();
        let offsets = self.each_row(|this, row| {
            this.scalar_offset(access, |this, index| {
                this.first_if_regular(index, row, &mut regular)
            })
        });
        let distances = self.row_distances(access);
        for row in 0..self.rows {
            let memory = self.scalar(access.memory(), row);
            let (offset, skip) = distances
                .as_ref()
                .map_or((offsets[row], 0), |distances| (offsets[0], distances[row]));
            let extent = self.extent(memory);
            addresses.push(self.address_in(extent, offset, access.offset()).plus(skip));
            if distances
                .as_ref()
                .is_none_or(|distances| distances.iter().max() == Some(&skip))
            {
                let fits = self.fits(
                    extent,
                    offset,
                    u64::from(access.offset()) + u64::from(skip) + span,
                );
                inside = if self.b.func().as_int(inside) == Some(1) || inside == fits {
                    fits
                } else {
                    self.b.scalar(IntOp::And, W32, inside, fits)
                };
            }
        }
        // Past the last lane's address, only what one lane accesses is left of the span.
        let last_lane = u64::from(self.lanes - 1) * self.lane_distance(access).unwrap_or(0);
        if self.is_always_inside(access, (span - last_lane) as u32) {
            inside = self.b.int(1u32);
        }
        if !regular.is_empty() {
            let all = self.all(&regular);
            inside = self.b.scalar(IntOp::And, W32, inside, all);
        }
        (inside, addresses)
    }

    /// The first lane of a row of an index. Adds the masks that say whether the others follow at their
    /// likely step. Only the doubtful part of a sum is tested, so the taps of a stencil share their tests.
    fn first_if_regular(&mut self, index: Value, row: usize, regular: &mut Rows) -> Val {
        let (None, Some(step)) = (
            self.step(index),
            self.strides.of(self.module, index).likely_step(),
        ) else {
            return self.scalar(index, row);
        };
        if let Some(sum) = self
            .func
            .defined_by(index, Op::IAdd)
            .filter(|sum| sum.values().any(|term| self.step(term).is_some()))
        {
            let [a, b] = [0, 1].map(|at| self.first_if_regular(sum.value(at), row, regular));
            return self.int(IntOp::Add, a, b);
        }
        let lanes = self.vector(index, row);
        let first = self.b.first_lane(lanes);
        let expected = self.spread(first, step);
        regular.push(self.b.binary(VectorOp::Equal, lanes, expected));
        first
    }

    /// The bytes from the first row's address to each row's, if they are small constants. Then one check
    /// serves the batch: an index that wrapped on the way would have been too large to pass it.
    fn row_distances(&mut self, access: Access) -> Option<Vec<u32>> {
        if !self.is_uniform(access.memory()) || access.terms().count() >= 8 {
            return None;
        }
        let mut distances = vec![0u32; self.rows];
        for (index, stride) in access.terms() {
            self.step(index)?;
            let firsts = self.each_row(|this, row| this.scalar(index, row));
            let (core, start) = self.b.as_sum(W32, firsts[0]);
            for (distance, &first) in distances.iter_mut().zip(&firsts) {
                let (same, bias) = self.b.as_sum(W32, first);
                *distance += (bias as u32)
                    .wrapping_sub(start as u32)
                    .checked_mul(stride)
                    .filter(|&bytes| same == core && bytes < 1 << 20)?;
            }
        }
        Some(distances)
    }

    fn consecutive(&mut self, inst: &Inst) -> Rows {
        let access = Access::of(inst);
        let (regular, addresses) = self.regular_rows(access, (4 * self.lanes).into());
        let values = self.either(
            regular,
            self.has_sure_steps(access),
            |this, regular| match regular {
                false => this.scattered(inst).to_vec(),
                true if is_store(inst) => this.store_rows(inst, &addresses),
                true => addresses
                    .iter()
                    .map(|&address| this.b.load(jit::Access::Vector, address))
                    .collect(),
            },
        );
        values.into()
    }

    fn store_rows(&mut self, inst: &Inst, addresses: &[Address]) -> Vec<Val> {
        let value = inst.value(0);
        if let Some(Memory::Context { .. }) = self.known_memory(Access::of(inst)) {
            self.each_row(|this, row| this.store_over(value, row, addresses[row]));
            return Vec::new();
        }
        // A masked store is many times slower than a plain one on some CPUs.
        let rows = self.vectors(value);
        let full = self.all(&self.mask.clone());
        self.either(full, false, |this, full| {
            for (row, &address) in addresses.iter().enumerate() {
                let mask = if full {
                    this.b.mask(true)
                } else {
                    this.mask[row]
                };
                this.b.store_masked(rows[row], mask, address);
            }
            Vec::new()
        })
    }
}
