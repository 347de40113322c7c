//! Atomics, one lane after another. Workgroup memory belongs to one thread, and needs no locking.

use glisten_ir::{Class, Inst, Number, Op, Scalar};
use glisten_jit::Width::{W32, W64};
use glisten_jit::{self as jit, Address, IntOp, Relation, Val, Width};

use super::memory::width_of;
use super::{Rows, Vectorizer};
use crate::kernel::{self, Access, Memory};

impl Vectorizer<'_> {
    pub(super) fn atomic(&mut self, inst: &Inst, is_used: bool) -> Rows {
        let access = Access::of(inst);
        let op = Op(inst.literal(0));
        let scalar = self.scalar_type(inst.value(1));
        let width = width_of(access.bytes());
        let words = self.words(inst.value(1));
        let is_local = matches!(self.known_memory(access), Some(Memory::Context { .. }));
        // A uniform operand needs no trip through memory.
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
            is_local,
            &operands,
            if is_used { words } else { 0 },
            |this, address, inside, given| {
                let [value, comparator] = [1, varying].map(|index| {
                    fixed.unwrap_or_else(|| this.joined(&given[(index - 1) * words..][..words]))
                });
                let update = |this: &mut Self, old| {
                    this.updated(op, scalar, width, [old, value, comparator])
                };
                let old = match op {
                    _ if is_local => {
                        let old = this.b.load(jit::Access::Int(width), address);
                        let new = update(this, old);
                        this.b.store(jit::Access::Int(width), new, address);
                        old
                    }
                    Op::IAdd => this.b.atomic_add(width, value, address),
                    kernel::COMPARE_EXCHANGE => {
                        this.b.compare_exchange(width, comparator, value, address)
                    }
                    _ => this.retry(width, address, update),
                };
                let zero = this.b.int(0u32);
                let old = this.b.select(inside, old, zero);
                [old, this.b.scalar_with(IntOp::Shr, W64, old, 32)][..words].into()
            },
        )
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
        let found = self.b.compare_exchange(width, expected[0], new, address);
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
                    let [a, b] =
                        [a[0], b[0]].map(|half| self.b.unary(jit::UnaryOp::HalfToFloat, half));
                    let result = self.test(op, a, b);
                    [self.b.unary(jit::UnaryOp::FloatToHalf, result); 2]
                } else if width == W32 {
                    [self.test(op, a[0], b[0]); 2]
                } else {
                    self.wide_row(op, scalar, scalar, [a, b, b])
                        .expect("a float op")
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
