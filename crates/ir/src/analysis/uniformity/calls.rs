//! What passes between a caller and a callee.

use super::causes::{Step, Traced};
use super::fact::{Fact, Leaf, Origin};
use super::frame::{Frame, is_own_memory};
use super::walk::{Facts, Level};
use crate::*;

/// All that a callee can tell of its caller.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Input {
    pub function: FuncId,
    pub args: Vec<Fact>,
    /// For each argument, its value if that is a constant `true` or `false`.
    pub truths: Vec<Option<bool>>,
    /// The globals that the callee uses, then what the pointers among the arguments lead to.
    pub memory: Vec<Fact>,
    pub control: Traced,
}

pub struct Output {
    /// What has become of the input's.
    pub memory: Vec<Fact>,
    pub result: Fact,
}

impl Input {
    /// The caller's origins mean nothing to the callee, so each part gets one by its place.
    pub fn new(
        function: FuncId,
        args: &[Fact],
        truths: Vec<Option<bool>>,
        memory: &[Fact],
        control: Traced,
    ) -> Input {
        let renumbered = |kind, facts: &[Fact]| {
            let each =
                |(index, fact): (usize, &Fact)| fact.made_at(Origin::at(0).part(kind).part(index));
            facts.iter().enumerate().map(each).collect()
        };
        Input {
            function,
            args: renumbered(2, args),
            truths,
            memory: renumbered(3, memory),
            control,
        }
    }

    /// The input with each of its levels changed.
    pub fn map_levels(&self, change: impl Fn(Traced) -> Traced) -> Input {
        let mut change_leaf = |leaf: Leaf, _| Leaf {
            level: change(leaf.level),
            descriptor: change(leaf.descriptor),
            ..leaf
        };
        let mut change_all = |facts: &[Fact]| {
            facts
                .iter()
                .map(|fact| fact.map(Origin::MIXED, &mut change_leaf))
                .collect()
        };
        Input {
            function: self.function,
            args: change_all(&self.args),
            truths: self.truths.clone(),
            memory: change_all(&self.memory),
            control: change(self.control),
        }
    }

    /// What holds of both of two calls of one function.
    pub fn join(&self, other: &Input) -> Input {
        let join_all = |own: &[Fact], other: &[Fact]| {
            own.iter()
                .zip(other)
                .map(|(a, b)| a.zip(b, &mut Leaf::join))
                .collect()
        };
        let truths = self.truths.iter().zip(&other.truths);
        Input {
            function: self.function,
            args: join_all(&self.args, &other.args),
            truths: truths
                .map(|(&a, &b)| if a == b { a } else { None })
                .collect(),
            memory: join_all(&self.memory, &other.memory),
            control: self.control.meet(other.control),
        }
    }
}

impl Frame<'_, '_> {
    pub(super) fn call(&mut self, inst: &Inst, control: Traced, now: Origin) -> Fact {
        let Some(function) = inst
            .callee()
            .filter(|&id| !self.module.functions[id].regions.is_empty())
        else {
            return self.computed(inst, now);
        };
        let callee = &self.module.functions[function];
        let mut global_slots = Vec::new();
        for global in self.analysis.globals_of(function).iter() {
            let slot = self.globals.binary_search(global);
            global_slots.push(slot.expect("a caller uses what its callees use"));
        }
        let mut given: Vec<_> = global_slots
            .iter()
            .map(|&slot| self.memory[slot].clone())
            .collect();
        let mut args = Vec::new();
        let mut pointers = Vec::new();
        for (value, &param) in inst.values().zip(callee.params()) {
            let step = Step::Passed(callee.insts[param].name);
            let fact = self.value(value);
            if is_own_memory(self.module, callee.insts[param].ty) {
                let contents = if self.place(value).is_some() {
                    self.load(inst, value, now)
                } else {
                    Fact::Whole(fact.summary(now))
                };
                given.push(self.after(&contents, step, inst.span));
                pointers.push(value);
            }
            args.push(self.after(&fact, step, inst.span));
        }
        let truths = inst.values().map(|value| self.known_truth(value)).collect();
        let input = Input::new(function, &args, truths, &given, control);
        let context = self.analysis.context(&input);
        self.context.calls.push((inst.span, context));
        let Some(output) = self.analysis.output(context) else {
            return Fact::Whole(Leaf::new(Traced::UNIFORM, now));
        };

        for (index, (before, after)) in input.memory.iter().zip(&output.memory).enumerate() {
            if before == after {
                continue;
            }
            let merged = returned(&given[index], before, after, now.part(index));
            match global_slots.get(index) {
                Some(&slot) => self.memory.set(slot, merged),
                None => self.store(pointers[index - global_slots.len()], merged, inst.span, now),
            }
        }
        output.result.made_at(now.part(output.memory.len()))
    }

    fn known_truth(&self, value: Value) -> Option<bool> {
        match self.module.as_number(value) {
            Some(number) if number.scalar == Scalar::Bool => Some(number.bits != 0),
            _ => self.truth(value),
        }
    }
}

/// A variable after a call, which the callee knew as `before` and left as `after`. A part that the callee left
/// alone is what it was.
fn returned(given: &Fact, before: &Fact, after: &Fact, now: Origin) -> Fact {
    let changes = before.zip(after, &mut |before, after| Leaf {
        origin: if before.origin == after.origin {
            Origin::UNCHANGED
        } else {
            Origin::MIXED
        },
        ..after
    });
    let merged = given.zip(&changes, &mut |old, new| {
        if new.origin == Origin::UNCHANGED {
            old
        } else {
            new
        }
    });
    merged.map(now, &mut |leaf, origin| match leaf.origin {
        Origin::MIXED => Leaf { origin, ..leaf },
        _ => leaf,
    })
}
