//! Atomics, one lane after another, or one for all lanes if they have one address.
//!
//! Workgroup memory belongs to one thread, and needs no locking. Elsewhere, an atomic that would change nothing is only
//! a load, so that threads can share its cache line. Lowering has added the fences that its semantics ask for.

use glisten_grammar::GroupOperation;
use glisten_ir::{Class, Inst, Number, Op, Scalar};
use glisten_jit::Width::{W32, W64};
use glisten_jit::{self as jit, Address, IntOp, Relation, Val, Width};

use super::memory::width_of;
use super::{Rows, Vectorizer};
use crate::kernel::{self, Access, Memory};

/// For an op whose updates can be merged: the op that merges their operands, and its identity.
fn merging(op: Op, scalar: Scalar) -> Option<(Op, u64)> {
    let most = scalar.mask() >> 1;
    Some(match op {
        Op::IAdd | Op::ISub => (Op::IAdd, 0),
        Op::BitwiseOr | Op::BitwiseXor | Op::UMax => (op, 0),
        Op::BitwiseAnd | Op::UMin => (op, scalar.mask()),
        Op::SMin => (op, most),
        Op::SMax => (op, most + 1),
        _ => return None,
    })
}

impl Vectorizer<'_> {
    pub(super) fn atomic(&mut self, inst: &Inst, is_used: bool) -> Rows {
        let access = Access::of(inst);
        let op = Op(inst.literal(0));
        let words = self.words(inst.value(1));
        let has_one_address = self.is_uniform(access.memory())
            && access.terms().all(|(index, _)| self.is_uniform(index));
        if has_one_address && let Some(merging) = merging(op, self.scalar_type(inst.value(1))) {
            return self.merged_atomic(inst, merging, is_used);
        }
        // A uniform operand need not be taken from each lane.
        let fixed =
            (words == 1 && op != kernel::COMPARE_EXCHANGE && self.is_uniform(inst.value(1)))
                .then(|| self.scalar(inst.value(1), 0));
        let varying = if fixed.is_some() {
            0
        } else {
            1 + usize::from(op == kernel::COMPARE_EXCHANGE)
        };
        let operands: Vec<Val> = (1..=varying)
            .flat_map(|index| self.vectors(inst.value(index)))
            .collect();
        self.at_each_address(
            access,
            self.is_local(access),
            &operands,
            if is_used { words } else { 0 },
            |this, address, inside, given| {
                let operands = [1, varying].map(|index| {
                    fixed.unwrap_or_else(|| this.joined(&given[(index - 1) * words..][..words]))
                });
                let old = this.update_at(inst, address, operands);
                let zero = this.b.int(0u32);
                let old = this.b.select(inside, old, zero);
                [old, this.b.scalar_with(IntOp::Shr, W64, old, 32)][..words].into()
            },
        )
    }

    fn is_local(&self, access: Access) -> bool {
        matches!(self.known_memory(access), Some(Memory::Context { .. }))
    }

    /// Each lane gets what it would have found after the lanes below it.
    fn merged_atomic(&mut self, inst: &Inst, (merge, identity): (Op, u64), is_used: bool) -> Rows {
        let access = Access::of(inst);
        let scalar = self.scalar_type(inst.value(1));
        let given = self.vectors(inst.value(1));
        let rows = self.rows;
        let word_of = |index: usize| 32 * (index / rows) as u64;
        let identity: Rows = (0..given.len())
            .map(|index| self.b.words((identity >> word_of(index)) as u32))
            .collect();
        let combine = |this: &mut Self, operation| {
            let operands = [given.clone(), identity.clone()];
            this.combined(merge, scalar, operation, this.batches.width, operands)
        };
        let total = combine(self, GroupOperation::Reduce);
        let words: Rows = total
            .iter()
            .step_by(rows)
            .map(|&word| self.b.first_lane(word))
            .collect();
        let total = self.joined(&words);
        let (address, inside) = self.checked_address(access, 0, true);
        let old = self.update_at(inst, address, [total; 2]);
        if !is_used {
            return Rows::new();
        }
        let old = (0..given.len())
            .map(|index| {
                let word = self.b.scalar_with(IntOp::Shr, W64, old, word_of(index));
                let word = self.b.scalar_with(IntOp::And, W64, word, u32::MAX.into());
                self.b.splat(word)
            })
            .collect();
        let before = combine(self, GroupOperation::ExclusiveScan);
        let found = self.apply(Op(inst.literal(0)), scalar, &[scalar; 2], &[old, before]);
        let inside = self.b.splat(inside);
        let inside = self.b.binary_with(jit::VectorOp::Equal, inside, 1);
        let zero = self.b.words(0);
        found
            .iter()
            .map(|&each| self.b.blend(inside, each, zero))
            .collect()
    }

    /// Does the instruction once, with a value and a comparator. Gives what was there.
    fn update_at(&mut self, inst: &Inst, address: Address, [value, comparator]: [Val; 2]) -> Val {
        let access = Access::of(inst);
        let op = Op(inst.literal(0));
        let scalar = self.scalar_type(inst.value(1));
        let width = width_of(access.bytes());
        let update =
            |this: &mut Self, old| this.updated(op, scalar, width, [old, value, comparator]);
        if self.is_local(access) {
            let old = self.b.load(jit::Access::Int(width), address);
            let new = update(self, old);
            self.b.store(jit::Access::Int(width), new, address);
            old
        } else if op == Op::IAdd {
            self.b.atomic_add(width, value, address)
        } else {
            self.retry(width, address, update)
        }
    }

    fn joined(&mut self, words: &[Val]) -> Val {
        let [lower, upper] = *words else {
            return words[0];
        };
        let upper = self.b.scalar_with(IntOp::Shl, W64, upper, 32);
        self.b.scalar(IntOp::Or, W64, upper, lower)
    }

    /// Applies `update` until no other thread gets in between, and gives the old value.
    fn retry(
        &mut self,
        width: Width,
        address: Address,
        update: impl FnOnce(&mut Self, Val) -> Val,
    ) -> Val {
        let first = self.b.load(jit::Access::Int(width), address);
        let (header, expected) = self.b.begin_loop(&[first], false);
        let new = update(self, expected[0]);
        let changes = self
            .b
            .compare(Relation::NotEqual, whole(width), new, expected[0]);
        let found = self.either(changes, false, |this, changes| {
            if changes {
                vec![this.b.compare_exchange(width, expected[0], new, address)]
            } else {
                vec![expected[0]]
            }
        })[0];
        let won = self
            .b
            .compare(Relation::Equal, whole(width), found, expected[0]);
        let [done, again] = self.b.branch(won);
        self.b.start(again);
        self.b.jump(header, &[found]);
        self.b.end_loop();
        self.b.start(done);
        found
    }

    fn updated(
        &mut self,
        op: Op,
        scalar: Scalar,
        width: Width,
        [old, value, comparator]: [Val; 3],
    ) -> Val {
        let take_if = |this: &mut Self, relation, than| {
            let holds = this.b.compare(relation, whole(width), old, than);
            this.b.select(holds, value, old)
        };
        match op {
            kernel::EXCHANGE => value,
            kernel::COMPARE_EXCHANGE => take_if(self, Relation::Equal, comparator),
            Op::UMin => take_if(self, Relation::Above, value),
            Op::UMax => take_if(self, Relation::Below, value),
            Op::SMin => take_if(self, Relation::Greater, value),
            Op::SMax => take_if(self, Relation::Less, value),
            Op::IAdd => self.b.scalar(IntOp::Add, width, old, value),
            Op::ISub => self.b.scalar(IntOp::Sub, width, old, value),
            Op::BitwiseAnd => self.b.scalar(IntOp::And, width, old, value),
            Op::BitwiseOr => self.b.scalar(IntOp::Or, width, old, value),
            Op::BitwiseXor => self.b.scalar(IntOp::Xor, width, old, value),
            _ => {
                let [a, b] = [old, value].map(|bits| {
                    [bits, self.b.scalar_with(IntOp::Shr, W64, bits, 32)]
                        .map(|word| self.b.splat(word))
                });
                let result = if width == Width::W16 {
                    let [a, b] = [a[0], b[0]].map(|half| self.b.half_to_float(half));
                    let result = self.test(op, a, b);
                    [self.b.float_to_half(result); 2]
                } else if width == W32 {
                    [self.test(op, a[0], b[0]); 2]
                } else {
                    self.wide_row(op, scalar, [a, b, b])
                };
                let words = result.map(|word| self.b.first_lane(word));
                let new = self.joined(&words[..whole(width) as usize / 4]);
                if op == Op::FAdd {
                    return new;
                }
                // An atomic minimum or maximum passes over a NaN.
                let float = Scalar::of(Class::Float, 8 * width as u32).expect("it is a float");
                let magnitude = self.b.scalar_with(IntOp::And, W64, old, float.mask() >> 1);
                let infinity = self.b.int(Number::float(float, f64::INFINITY).bits);
                let is_nan = self.b.compare(Relation::Above, W64, magnitude, infinity);
                self.b.select(is_nan, value, new)
            }
        }
    }
}

/// The width to compute in. An atomic on 16 bits is on an `f16`.
fn whole(width: Width) -> Width {
    if width == W64 { W64 } else { W32 }
}
