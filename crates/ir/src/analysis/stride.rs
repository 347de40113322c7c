//! Finds the values that grow by a fixed step from one lane to the next, in an executor kernel.
//!
//! A *row* is a run of invocations, a power of two long and so aligned, that share one register.

use glisten_base::SideTable;

use super::uniformity::Uniformity;
use crate::ops::{Effect, Scope};
use crate::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    /// Lane `i` holds `base + i * step`, wrapping, and the low `zeros` bits of `base` are clear.
    /// Only a 32-bit integer has a step other than zero.
    Linear {
        step: i32,
        zeros: u32,
    },
    /// The same in most rows, as for a clamped index, or nearly so. Worth a test at run time.
    Mostly {
        step: i32,
    },
    Scattered,
}

impl Stride {
    const SAME: Stride = Stride::Linear { step: 0, zeros: 0 };

    pub fn step(self) -> Option<i32> {
        if let Stride::Linear { step, .. } = self {
            Some(step)
        } else {
            None
        }
    }

    pub fn likely_step(self) -> Option<i32> {
        if let Stride::Mostly { step } = self {
            Some(step)
        } else {
            self.step()
        }
    }

    fn meet(self, other: Stride) -> Stride {
        match (self, other) {
            (
                Stride::Linear { step, zeros },
                Stride::Linear {
                    step: same,
                    zeros: more,
                },
            ) if step == same => Stride::Linear {
                step,
                zeros: zeros.min(more),
            },
            _ => match self.likely_step() {
                Some(step) if other.likely_step() == Some(step) => Stride::Mostly { step },
                _ => Stride::Scattered,
            },
        }
    }
}

pub struct Strides(SideTable<InstId, Option<Stride>>);

impl Strides {
    pub fn of(&self, module: &Module, value: Value) -> Stride {
        self.so_far(module, value).unwrap_or(Stride::Scattered)
    }

    fn so_far(&self, module: &Module, value: Value) -> Option<Stride> {
        let zeros = || {
            module
                .as_number(value)
                .map_or(32, |number| number.bits.trailing_zeros().min(32))
        };
        value.as_inst().map_or_else(
            || {
                Some(Stride::Linear {
                    step: 0,
                    zeros: zeros(),
                })
            },
            |inst| self.0[inst],
        )
    }
}

/// `row` is the number of lanes in a row.
pub fn strides(module: &Module, func: &Function, uniformity: &Uniformity, row: u32) -> Strides {
    let mut walk = Walk {
        module,
        func,
        uniformity,
        row,
        strides: Strides(func.insts.table(None)),
        changed: true,
    };
    for &param in func.params() {
        walk.meet(param, Stride::Scattered);
    }
    while std::mem::take(&mut walk.changed) {
        walk.region(func.body());
    }
    walk.strides
}

struct Walk<'a> {
    module: &'a Module,
    func: &'a Function,
    uniformity: &'a Uniformity,
    row: u32,
    strides: Strides,
    changed: bool,
}

impl Walk<'_> {
    fn meet(&mut self, inst: InstId, stride: Stride) {
        let old = self.strides.0[inst];
        let mut new = old.map_or(stride, |old| old.meet(stride));
        if new.step() != Some(0) && self.uniformity.of(Value::Inst(inst)) >= Scope::Workgroup {
            new = Stride::SAME;
        }
        self.changed |= old.is_some_and(|old| old != new);
        self.strides.0[inst] = Some(new);
    }

    fn flow(&mut self, target: Target, param: InstId, arg: Value) {
        let mixes =
            self.uniformity.together(target) < Scope::Workgroup && !self.uniformity.is_copy(param);
        let stride = self.strides.of(self.module, arg);
        let stride = match stride.likely_step() {
            _ if !mixes => stride,
            // Lanes that may part ways often do not.
            Some(step @ 1..) => Stride::Mostly { step },
            _ => Stride::Scattered,
        };
        self.meet(param, stride);
    }

    fn region(&mut self, id: RegionId) {
        let func = self.func;
        for &param in &func.regions[id].params {
            for initial in func.insts[param].values() {
                self.flow(Target::Enter(id), param, initial);
            }
        }
        for &node in &func.regions[id].nodes {
            match node {
                Node::Inst(inst) => self.meet(inst, self.inst(&func.insts[inst])),
                Node::Construct(construct) => {
                    for &arm in &func.constructs[construct].arms {
                        self.region(arm);
                    }
                }
            }
        }
        let Exit { target, args } = &func.regions[id].exit;
        for (&param, &arg) in func.params_of(*target).iter().zip(args) {
            self.flow(*target, param, arg);
        }
    }

    fn inst(&self, inst: &Inst) -> Stride {
        use Stride::*;
        if matches!(inst.op, ops::INVOCATION_INDEX | ops::INDEX_IN_STEP) {
            return Linear {
                step: 1,
                zeros: self.row.ilog2(),
            };
        }
        let args: SmallVec<[Stride; 3]> = inst
            .values()
            .map(|value| self.strides.of(self.module, value))
            .collect();
        let follows_operands =
            ops::row(inst.op).effect == Effect::Pure || inst.op == ops::LOAD_SHARED;
        let otherwise = if follows_operands && args.iter().all(|arg| arg.step() == Some(0)) {
            Stride::SAME
        } else {
            Scattered
        };
        if inst.ty != Type::U32 {
            return otherwise;
        }
        let constant = inst
            .values()
            .nth(1)
            .and_then(|value| self.module.as_u32(value));
        let known = match (inst.op, &args[..], constant) {
            (Op::IAdd, &[a, b], _) => sum(a, b, i32::wrapping_add),
            (Op::ISub, &[a, b], _) => sum(a, b, i32::wrapping_sub),
            (Op::IMul, &[a, _], Some(factor)) => scaled(a, factor),
            (Op::ShiftLeftLogical, &[a, _], Some(count)) => scaled(a, 1 << (count % 32)),
            (Op::UDiv, &[a, _], Some(divisor)) => self.block_bits(a, divisor).map(|_| Stride::SAME),
            (Op::ShiftRightLogical, &[a, _], Some(count)) => {
                self.block_bits(a, 1 << (count % 32)).map(|_| Stride::SAME)
            }
            (Op::UMod, &[a @ Linear { step, .. }, _], Some(divisor)) => self
                .block_bits(a, divisor)
                .map(|zeros| Linear { step, zeros }),
            (Op::BitwiseAnd, &[a @ Linear { step, .. }, _], Some(mask)) if mask & 1 == 1 => self
                .block_bits(a, mask.wrapping_add(1))
                .map(|zeros| Linear { step, zeros }),
            (Op::BitwiseAnd, &[a, _], Some(mask)) => self.block_bits(a, mask).map(|_| Stride::SAME),
            (Op::UMin | Op::UMax | Op::SMin | Op::SMax, &[a, b], _)
            | (Op::Select, &[_, a, b], _)
                if otherwise == Scattered =>
            {
                a.likely_step()
                    .zip(b.likely_step())
                    .filter(|&(a, b)| (a == 0) != (b == 0))
                    .map(|(a, b)| Mostly { step: a | b })
            }
            _ => None,
        };
        let likely = |index: usize| args.get(index).and_then(|arg| arg.likely_step());
        // A divisor or mask that is only known at run time tends to be larger than a row.
        let guessed = match (inst.op, likely(0), likely(1), constant) {
            _ if otherwise != Scattered || !follows_operands => None,
            (Op::UMod | Op::SRem | Op::BitwiseAnd, Some(step @ 1..), Some(0), None)
            | (Op::BitwiseAnd, Some(0), Some(step @ 1..), _) => Some(step),
            (
                Op::UDiv | Op::SDiv | Op::ShiftRightLogical | Op::ShiftRightArithmetic,
                Some(0 | 1),
                Some(0),
                _,
            ) => Some(0),
            (Op::IMul | Op::ShiftLeftLogical, Some(0), Some(0), _) => Some(0),
            _ => None,
        };
        known
            .or(guessed.map(|step| Mostly { step }))
            .unwrap_or(otherwise)
    }

    /// The size in bits of an aligned block that holds a whole row and divides `multiple`.
    fn block_bits(&self, value: Stride, multiple: u32) -> Option<u32> {
        let Stride::Linear { step, zeros } = value else {
            return None;
        };
        let bits = zeros.min(multiple.trailing_zeros());
        let span = u64::try_from(step).ok()? * u64::from(self.row - 1);
        (multiple != 0 && span < 1 << bits).then_some(bits)
    }
}

fn sum(a: Stride, b: Stride, combine: fn(i32, i32) -> i32) -> Option<Stride> {
    let step = combine(a.likely_step()?, b.likely_step()?);
    Some(match (a, b) {
        (Stride::Linear { zeros: a, .. }, Stride::Linear { zeros: b, .. }) => Stride::Linear {
            step,
            zeros: a.min(b),
        },
        _ => Stride::Mostly { step },
    })
}

fn scaled(value: Stride, factor: u32) -> Option<Stride> {
    let step = value.likely_step()?.wrapping_mul(factor as i32);
    Some(match value {
        Stride::Linear { zeros, .. } => Stride::Linear {
            step,
            zeros: (zeros + factor.trailing_zeros()).min(32),
        },
        _ => Stride::Mostly { step },
    })
}
