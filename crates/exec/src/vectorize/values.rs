//! Gives a value in the form that a use needs: scalar, vector or mask.

use glisten_ir::ops::Scope;
use glisten_ir::{InstId, Scalar, Value};
use glisten_jit::{Access, Address, IntOp, Ty, Val, VectorOp, Width::W32};

use super::{FIRST_INVOCATION, Rows, Vectorizer};

impl Vectorizer<'_> {
    pub(super) fn each_row(&mut self, mut make: impl FnMut(&mut Self, usize) -> Val) -> Rows {
        (0..self.rows).map(|row| make(self, row)).collect()
    }

    pub(super) fn scalar_type(&self, value: Value) -> Scalar {
        self.module
            .type_of(self.func, value)
            .component()
            .expect("kernels compute with scalars")
    }

    pub(super) fn words(&self, value: Value) -> usize {
        self.scalar_type(value).bits().div_ceil(32) as usize
    }

    /// The same in the whole batch.
    pub(super) fn is_uniform(&self, value: Value) -> bool {
        self.uniformity.of(value) >= Scope::Workgroup || self.settled_as(value).is_some()
    }

    fn settled_as(&self, value: Value) -> Option<Val> {
        let (memory, index) = self.settled_memory?;
        (memory == value).then_some(index)
    }

    pub(super) fn step(&self, value: Value) -> Option<i32> {
        match self.settled_as(value) {
            Some(_) => Some(0),
            None => self.strides.of(self.module, value).step(),
        }
    }

    /// Whether a general register for each row is enough to hold the value.
    pub(super) fn fits_scalars(&self, value: Value) -> bool {
        matches!(self.scalar_type(value), Scalar::U32 | Scalar::Bool) && self.step(value).is_some()
    }

    pub(super) fn upper_bound(&self, value: Value) -> u32 {
        super::bounds::of(self.module, &self.bounds, value)
    }

    /// The register with this index in the value's [`Rows`], in whatever form it has.
    fn held(&mut self, value: Value, index: usize) -> Val {
        let Some(inst) = value.as_inst() else {
            let bits = self.module.as_number(value).map_or(0, |number| number.bits);
            return self.b.int((bits >> (index / self.rows * 32)) as u32);
        };
        match self
            .settled_as(value)
            .or(self.values[inst].get(index).copied())
        {
            Some(held) => held,
            None => self.index_row(inst, index),
        }
    }

    /// Computes a row of a value with a pattern, or of the index of a load that is done ahead of its turn.
    fn index_row(&mut self, id: InstId, row: usize) -> Val {
        let inst = &self.func.insts[id];
        let is_scalar = inst.values().all(|value| self.step(value).is_some())
            && self.step(Value::Inst(id)).is_some();
        let [a, b] = [0, 1].map(|at| {
            if is_scalar {
                self.scalar(inst.value(at), row)
            } else {
                self.vector(inst.value(at), row)
            }
        });
        self.integer_op(inst.op, a, b)
            .expect("it is an op on indices")
    }

    /// The first lane of a row, for a value whose step is known.
    pub(super) fn scalar(&mut self, value: Value, row: usize) -> Val {
        let held = self.held(value, row);
        match self.b.ty(held) {
            Ty::Vector => self.b.first_lane(held),
            Ty::Mask => {
                let bits = self.b.mask_bits(held);
                self.b.scalar_with(IntOp::And, W32, bits, 1)
            }
            _ => held,
        }
    }

    /// A vector, or for a boolean, a mask. Indices past the rows give upper words.
    pub(super) fn vector(&mut self, value: Value, index: usize) -> Val {
        let held = self.held(value, index);
        if self.b.ty(held) != Ty::Int {
            return held;
        }
        let spread = self.spread(held, self.step(value).unwrap_or(0));
        if self.scalar_type(value) == Scalar::Bool {
            self.b.binary_with(VectorOp::Equal, spread, 1)
        } else {
            spread
        }
    }

    pub(super) fn vectors(&mut self, value: Value) -> Rows {
        (0..self.rows * self.words(value))
            .map(|index| self.vector(value, index))
            .collect()
    }

    /// `first + lane * step`
    pub(super) fn spread(&mut self, first: Val, step: i32) -> Val {
        let (core, bias) = self.b.as_sum(W32, first);
        let offsets = self.b.lanes(Ty::Vector, |lane| {
            lane.wrapping_mul(step as u32).wrapping_add(bias as u32)
        });
        core.map_or(offsets, |core| {
            let core = self.b.splat(core);
            self.b.binary(VectorOp::Add, core, offsets)
        })
    }

    pub(super) fn invocation_index(&mut self) -> Rows {
        let frame = self.b.frame();
        let first = if self.batches.count == 1 {
            self.b.int(0u32)
        } else {
            let address = Address::at(frame, FIRST_INVOCATION);
            let first = self.b.load_fixed(Access::Int(W32), address);
            // This changes nothing, but tells the builder which bits are clear.
            self.int_with(IntOp::And, first, !(self.batches.width - 1))
        };
        self.each_row(|this, row| {
            this.b
                .scalar_with(IntOp::Add, W32, first, row as u64 * u64::from(this.lanes))
        })
    }

    /// Not zero if any lane of the masks is set.
    pub(super) fn any(&mut self, masks: &[Val]) -> Val {
        let union = masks
            .iter()
            .copied()
            .reduce(|a, b| self.b.binary(VectorOp::Or, a, b))
            .expect("a batch has a row");
        self.b.mask_bits(union)
    }

    /// Whether every lane of the masks is set.
    pub(super) fn all(&mut self, masks: &[Val]) -> Val {
        let common = masks
            .iter()
            .copied()
            .reduce(|a, b| self.b.binary(VectorOp::And, a, b))
            .expect("a batch has a row");
        let bits = self.b.mask_bits(common);
        let full = self.b.int((1u32 << self.lanes) - 1);
        self.b
            .compare(glisten_jit::Relation::Equal, W32, bits, full)
    }

    /// The masks of consecutive rows as the bits of one integer.
    pub(super) fn mask_bits(&mut self, masks: &[Val]) -> Val {
        (0..)
            .zip(masks)
            .fold(self.b.int(0u32), |all, (row, &mask)| {
                let bits = self.b.mask_bits(mask);
                let placed = self.b.scalar_with(
                    IntOp::Shl,
                    glisten_jit::Width::W64,
                    bits,
                    row * u64::from(self.lanes),
                );
                self.b
                    .scalar(IntOp::Or, glisten_jit::Width::W64, all, placed)
            })
    }
}
