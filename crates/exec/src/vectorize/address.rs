//! Addresses and their bounds checks. Every access of generated code to a memory goes through here.

use glisten_ir::{Inst, Value};
use glisten_jit::Width::{W32, W64};
use glisten_jit::{self as jit, Address, IntOp, Relation, Val, VectorOp};

use super::{Rows, Vectorizer};
use crate::kernel::{Access, EXTENT_BYTES, EXTENT_SIZE, MAX_BYTES, Memory, context, space};

/// An instruction's displacement has 32 bits with a sign. This leaves room for what is added to it later.
const GREATEST_DISPLACEMENT: u32 = 1 << 30;

/// Where a memory is.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub start: Address,
    pub size: Val,
    /// The bytes from one of its bytes to the next: more than 1 where lanes are interleaved.
    pub spacing: u32,
    /// Whether it is neither in the context nor in own memory, and so may have any size.
    pub is_large: bool,
}

impl Vectorizer<'_> {
    /// The memory that an access names, if that is the same on every run.
    pub(super) fn known_memory(&self, access: Access) -> Option<Memory> {
        let index = self.module.as_u32(access.memory())?;
        self.code.memory.memories.get(index as usize).copied()
    }

    /// The extent of the memory whose index is in a general register.
    pub(super) fn extent(&mut self, index: Val) -> Extent {
        let context = self.b.context();
        let frame = self.b.frame();
        let width = self.batches.width;
        match self
            .b
            .func()
            .as_int(index)
            .and_then(|index| self.code.memory.memories.get(index as usize))
        {
            Some(&Memory::Context { offset, size, .. }) => Extent {
                start: Address::at(context, offset),
                size: self.b.int(size),
                spacing: 1,
                is_large: false,
            },
            Some(&Memory::Own { offset, size }) => Extent {
                start: Address::at(frame, self.batches.own_memory() + offset * width),
                size: self.b.int(size),
                spacing: width,
                is_large: false,
            },
            _ => {
                let space = self
                    .b
                    .scalar_with(IntOp::Shr, W32, index, space::SHIFT.into());
                let position =
                    self.b
                        .scalar_with(IntOp::And, W32, index, (space::CAPACITY - 1).into());
                let [space, position] = [space, position]
                    .map(|at| self.b.scalar_with(IntOp::Mul, W64, at, EXTENT_BYTES.into()));
                let spaces = Address::at(context, context::SPACES);
                let extents = self
                    .b
                    .load_fixed(jit::Access::Int(W64), spaces.indexed(space, 1));
                let extent = Address::at(extents, 0).indexed(position, 1);
                let [start, size] = [0, EXTENT_SIZE]
                    .map(|field| self.b.load_fixed(jit::Access::Int(W64), extent.plus(field)));
                Extent {
                    start: Address::at(start, 0),
                    size,
                    spacing: 1,
                    is_large: true,
                }
            }
        }
    }

    pub(super) fn memory_size(&mut self, inst: &Inst) -> Rows {
        let memory = inst.value(0);
        if self.step(memory) == Some(0) {
            return self.each_row(|this, row| {
                let index = this.scalar(memory, row);
                this.extent(index).size
            });
        }
        let indices = self.vectors(memory);
        self.for_each_lane(&indices, 1, |this, _, index| {
            [this.extent(index[0]).size][..].into()
        })
    }

    /// Whether `span` bytes from the access's address are within its memory in every lane.
    pub(super) fn is_always_inside(&self, access: Access, span: u32) -> bool {
        let Some(Memory::Context { size, .. } | Memory::Own { size, .. }) =
            self.known_memory(access)
        else {
            return false;
        };
        let terms = access
            .terms()
            .map(|(index, stride)| u64::from(self.upper_bound(index)) * u64::from(stride));
        terms.fold(
            u64::from(access.offset()) + u64::from(span),
            u64::saturating_add,
        ) <= size.into()
    }

    /// The sum of the terms in 64 bits, where each index has the value that `first` gives it.
    pub(super) fn scalar_offset(
        &mut self,
        access: Access,
        mut first: impl FnMut(&mut Self, Value) -> Val,
    ) -> Val {
        access
            .terms()
            .fold(self.b.int(0u32), |sum, (index, stride)| {
                let mut value = first(self, index);
                if stride > 1 << 24 {
                    // A sum of such terms could otherwise pass 63 bits.
                    let limit = self.b.int(MAX_BYTES / stride + 1);
                    let is_small = self.b.compare(Relation::Below, W32, value, limit);
                    value = self.b.select(is_small, value, limit);
                }
                let term = self.b.scalar_with(IntOp::Mul, W64, value, stride.into());
                self.b.scalar(IntOp::Add, W64, sum, term)
            })
    }

    /// Whether `offset + end` is within an extent.
    pub(super) fn fits(&mut self, extent: Extent, offset: Val, end: u64) -> Val {
        let limit = self.b.scalar_with(IntOp::Sub, W64, extent.size, end);
        self.b.compare(Relation::LessOrEqual, W64, offset, limit)
    }

    /// The address `offset + constant` bytes into an extent.
    pub(super) fn address_in(&mut self, extent: Extent, offset: Val, constant: u32) -> Address {
        let scaled = self
            .b
            .scalar_with(IntOp::Mul, W64, offset, extent.spacing.into());
        if extent.is_large && constant > GREATEST_DISPLACEMENT {
            let base = self
                .b
                .scalar_with(IntOp::Add, W64, extent.start.base, constant.into());
            return Address::at(base, 0).indexed(scaled, 1);
        }
        // A constant past the end of a small memory is never used, but must not overflow here.
        let displacement = constant
            .saturating_mul(extent.spacing)
            .min(GREATEST_DISPLACEMENT);
        extent.start.indexed(scaled, 1).plus(displacement)
    }

    /// `address` if `inside`, and else the context's zeros or its trash.
    pub(super) fn or_elsewhere(&mut self, inside: Val, address: Address, writes: bool) -> Address {
        let context = self.b.context();
        let index = address.index.expect("the address has an index");
        let distance = self.b.scalar(IntOp::Sub, W64, context, address.base);
        let place = i64::from(if writes {
            context::TRASH
        } else {
            context::ZEROS
        }) - i64::from(address.offset);
        let elsewhere = self.b.scalar_with(IntOp::Add, W64, distance, place as u64);
        address.indexed(self.b.select(inside, index, elsewhere), 1)
    }

    /// The sum of the terms in each lane of a row. It saturates somewhere from `MAX_BYTES` on.
    pub(super) fn vector_offset(&mut self, access: Access, row: usize) -> Val {
        let mut sum = self.b.words(0);
        let mut greatest_sum = 0u32;
        for (index, stride) in access.terms() {
            let (term, greatest) = self.vector_term(index, stride, row);
            if greatest_sum.checked_add(greatest).is_none() {
                let room = self.b.binary_with(VectorOp::Xor, term, u32::MAX);
                sum = self.b.binary(VectorOp::MinUnsigned, sum, room);
            }
            sum = self.b.binary(VectorOp::Add, sum, term);
            greatest_sum = greatest_sum.saturating_add(greatest);
        }
        sum
    }

    /// The same in words, for strides that are whole words. It saturates between 2³⁰ and 2³¹.
    pub(super) fn word_offset(&mut self, access: Access, row: usize) -> Val {
        const OUTSIDE: u32 = 1 << 30;
        let mut sum = self.b.words(0);
        let mut greatest = 0;
        for (index, stride) in access.terms() {
            let words = stride / 4;
            let cap = OUTSIDE.div_ceil(words.max(1));
            let mut term = self.vector(index, row);
            if self.upper_bound(index) > cap {
                term = self.b.binary_with(VectorOp::MinUnsigned, term, cap);
            }
            term = self.b.binary_with(VectorOp::Mul, term, words);
            sum = self.b.binary(VectorOp::Add, sum, term);
            greatest += self.upper_bound(index).min(cap) * words;
            if greatest > i32::MAX as u32 {
                sum = self.b.binary_with(VectorOp::MinUnsigned, sum, OUTSIDE);
                greatest = OUTSIDE;
            }
        }
        sum
    }

    /// A product that saturates, and a bound on it.
    fn vector_term(&mut self, index: Value, stride: u32, row: usize) -> (Val, u32) {
        let lanes = self.vector(index, row);
        if let Some(greatest) = self.upper_bound(index).checked_mul(stride) {
            return (self.b.binary_with(VectorOp::Mul, lanes, stride), greatest);
        }
        let cap = u32::MAX / stride;
        let capped = self.b.binary_with(VectorOp::MinUnsigned, lanes, cap);
        let product = self.b.binary_with(VectorOp::Mul, capped, stride);
        if cap * stride >= MAX_BYTES {
            return (product, cap * stride);
        }
        let fits = self.b.binary(VectorOp::Equal, capped, lanes);
        let outside = self.b.words(u32::MAX);
        (self.b.blend(fits, product, outside), u32::MAX)
    }
}
