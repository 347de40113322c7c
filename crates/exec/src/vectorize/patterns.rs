//! Predicts how an index differs from lane to lane, so that an access can have constant offsets from one address.
//!
//! The stride analysis proves a fixed step. Indices such as `(base + 8 * lane) / 32` have none, but follow a constant
//! pattern whenever `base` is a round number, as it mostly is. Their *samples* are what the lanes would hold if all
//! uniform variables were zero. The first lane is then computed in a general register, along with *doubts*: bits that
//! are all clear if the other lanes do differ from it as the samples do.

use glisten_ir::{Inst, InstId, Op, SmallVec, Type, Value};
use glisten_jit::{IntOp, Val, VectorOp};

use super::{Rows, Vectorizer};

/// The most ops that a pattern is derived through. Each use computes them anew.
const MOST_STEPS: u32 = 24;
/// A number is not likely to be a multiple of any greater power of two.
const MOST_ALIGNED_BITS: u32 = 10;
const SIGN: u32 = 1 << 31;

/// One for each lane of a row.
pub(super) type Samples = SmallVec<[u32; 16]>;

/// That of a value without a known step, derived from those of its operands.
#[derive(Clone)]
pub(super) struct Pattern {
    samples: Samples,
    steps: u32,
    premise: Premise,
}

/// What must hold of the first lane of the first operand.
#[derive(Clone, Copy, Default)]
struct Premise {
    /// These bits are as in its sample.
    fixed: u32,
    /// Adding `reach` to the bits in `low` carries no further.
    low: u32,
    reach: u32,
    is_not_negative: bool,
}

/// The reasons for which lanes may not follow their samples.
pub(super) struct Doubts {
    /// Zero if all premises hold.
    pub bits: Val,
    /// For the indices that only a comparison can confirm: the lanes that agree.
    pub agreeing: Rows,
}

/// An op with a constant that moves, keeps or drops bits.
struct BitOp {
    apply: fn(u32, u32) -> u32,
    constant: u32,
    /// So many of the lowest bits are all kept, or else all dropped.
    low_bits: u32,
    keeps_low_bits: bool,
    /// The bits from this one on are all treated alike.
    high_start: u32,
    is_shift: bool,
}

impl BitOp {
    fn of(op: Op, constant: u32) -> Option<BitOp> {
        let shift = |count: u32| BitOp {
            apply: |value, count| value >> count,
            constant: count,
            low_bits: count,
            keeps_low_bits: false,
            high_start: count,
            is_shift: true,
        };
        let mask = |mask: u32| BitOp {
            apply: |value, mask| value & mask,
            constant: mask,
            low_bits: mask.trailing_zeros().max(mask.trailing_ones()),
            keeps_low_bits: mask & 1 == 1,
            high_start: 32 - mask.leading_zeros().max(mask.leading_ones()),
            is_shift: false,
        };
        let marking = |apply| BitOp {
            apply,
            low_bits: constant.trailing_zeros(),
            keeps_low_bits: true,
            ..mask(constant)
        };
        let is_round = constant.is_power_of_two() && constant != SIGN;
        Some(match op {
            Op::ShiftRightLogical | Op::ShiftRightArithmetic => shift(constant % 32),
            Op::UDiv | Op::SDiv if is_round => shift(constant.ilog2()),
            Op::UMod | Op::SRem if is_round => mask(constant - 1),
            Op::BitwiseAnd => mask(constant),
            Op::BitwiseOr => marking(|value, bits| value | bits),
            Op::BitwiseXor => marking(|value, bits| value ^ bits),
            _ => return None,
        })
    }

    fn derive(&self, samples: &[u32]) -> Option<(Samples, Premise)> {
        let first = samples[0];
        let reach = samples.iter().map(|each| each.wrapping_sub(first)).max()?;
        let low = 1u32.checked_shl(self.low_bits)? - 1;
        if reach >= SIGN / 2 {
            return None;
        } else if reach <= low {
            let start = (self.apply)(first, self.constant);
            let kept = |each: &u32| each.wrapping_sub(first) * u32::from(self.keeps_low_bits);
            let samples = samples.iter().map(|each| start.wrapping_add(kept(each)));
            let premise = Premise {
                low,
                reach,
                ..Premise::default()
            };
            return Some((samples.collect(), premise));
        } else if self.high_start > MOST_ALIGNED_BITS || first.checked_add(reach)? >= SIGN {
            return None;
        }
        let premise = Premise {
            fixed: (1 << self.high_start) - 1,
            // Then no lane wraps around, which a shift would turn into a jump.
            is_not_negative: self.is_shift,
            ..Premise::default()
        };
        let applied = |&each: &u32| (self.apply)(each, self.constant);
        Some((samples.iter().map(applied).collect(), premise))
    }
}

impl Vectorizer<'_> {
    fn pattern(&self, value: Value) -> Option<&Pattern> {
        self.patterns[value.as_inst()?].as_deref()
    }

    pub(super) fn samples(&self, value: Value) -> Option<Samples> {
        if let Some(pattern) = self.pattern(value) {
            return Some(pattern.samples.clone());
        }
        let step = self.strides.of(self.module, value).likely_step()? as u32;
        let first = self.affine(value).constant;
        let lanes = (0..self.lanes).map(|lane| first.wrapping_add(lane.wrapping_mul(step)));
        Some(lanes.collect())
    }

    pub(super) fn derive_pattern(&self, id: InstId) -> Option<Box<Pattern>> {
        let inst = &self.func.insts[id];
        if inst.ty != Type::U32 || inst.args.len() != 2 || self.step(Value::Inst(id)).is_some() {
            return None;
        }
        let [a, b] = [inst.args[0].as_value()?, inst.args[1].as_value()?];
        let steps_of = |value| self.pattern(value).map_or(0, |pattern| pattern.steps);
        let steps = 1 + steps_of(a) + steps_of(b);
        let constant = self.module.as_u32(b);
        let combine = match (inst.op, constant) {
            _ if steps > MOST_STEPS => return None,
            (Op::IAdd, _) => u32::wrapping_add,
            (Op::ISub, _) => u32::wrapping_sub,
            (Op::IMul, Some(_)) => u32::wrapping_mul,
            (Op::ShiftLeftLogical, Some(_)) => u32::wrapping_shl,
            (op, constant) => {
                let bit_op = BitOp::of(op, constant?)?;
                let (samples, mut premise) = bit_op.derive(&self.samples(a)?)?;
                premise.is_not_negative |= matches!(op, Op::SDiv | Op::SRem);
                premise.is_not_negative &= self.upper_bound(a) >= SIGN;
                return Some(Box::new(Pattern {
                    samples,
                    steps,
                    premise,
                }));
            }
        };
        let pairs = self.samples(a)?.into_iter().zip(self.samples(b)?);
        Some(Box::new(Pattern {
            samples: pairs.map(|(a, b)| combine(a, b)).collect(),
            steps,
            premise: Premise::default(),
        }))
    }

    /// The first lane of a row of a value that has samples.
    pub(super) fn first_of(&mut self, value: Value, row: usize, doubts: &mut Doubts) -> Val {
        if self.step(value).is_some() {
            return self.scalar(value, row);
        }
        let id = value.as_inst().expect("a constant has a step");
        let Some(premise) = self.pattern(value).map(|pattern| pattern.premise) else {
            let step = self.strides.of(self.module, value).likely_step();
            let lanes = self.vector(value, row);
            let first = self.b.first_lane(lanes);
            let expected = self.spread(first, step.expect("the value has samples"));
            let agreeing = self.b.binary(VectorOp::Equal, lanes, expected);
            doubts.agreeing.push(agreeing);
            return first;
        };
        let inst = &self.func.insts[id];
        let [a, b] = [0, 1].map(|at| self.first_of(inst.value(at), row, doubts));
        self.doubt(premise, inst, a, doubts);
        self.integer_op(inst.op, a, b)
            .expect("a divisor is a constant")
    }

    fn doubt(&mut self, premise: Premise, inst: &Inst, first: Val, doubts: &mut Doubts) {
        let samples = self
            .samples(inst.value(0))
            .expect("the operand has samples");
        let mut add = |this: &mut Self, value, mask| {
            let bits = this.int_with(IntOp::And, value, mask);
            doubts.bits = this.int(IntOp::Or, doubts.bits, bits);
        };
        if premise.fixed != 0 {
            let difference = self.int_with(IntOp::Xor, first, samples[0] & premise.fixed);
            add(self, difference, premise.fixed);
        }
        if premise.reach != 0 {
            let low = self.int_with(IntOp::And, first, premise.low);
            let last = self.int_with(IntOp::Add, low, premise.reach);
            add(self, last, !premise.low);
        }
        if premise.is_not_negative {
            // From below 2³⁰, no sample that is added to it can reach the sign.
            add(self, first, SIGN | SIGN >> 1);
        }
    }
}
