//! The scope of each SSA value of one function. What comes from variables or calls may differ anywhere.

use glisten_base::SideTable;

use super::sources;
use super::walk::{Facts, walk};
use crate::ops::{ResultScope, Scope};
use crate::*;

pub struct Uniformity {
    values: SideTable<InstId, Scope>,
    control: SideTable<InstId, Scope>,
    together: TargetTable<Scope>,
    /// Parameters that get one and the same value from every exit, all in one iteration.
    copies: SideTable<InstId, Source>,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Unknown,
    One(Value),
    Several,
}

impl Uniformity {
    /// Among the invocations that compute the value.
    pub fn of(&self, value: Value) -> Scope {
        value
            .as_inst()
            .map_or(Scope::Dispatch, |inst| self.values[inst])
    }

    /// The groups of which either all or none of those that entered the function run the instruction.
    pub fn control(&self, inst: InstId) -> Scope {
        self.control[inst]
    }

    /// The groups whose invocations come to a target by one exit at one time.
    pub fn together(&self, target: Target) -> Scope {
        self.together[target]
    }

    /// Whether a parameter has the same value whichever exit sets it.
    pub fn is_copy(&self, param: InstId) -> bool {
        matches!(self.copies[param], Source::One(_))
    }
}

/// `params` gives the uniformity of the function's parameters.
pub fn uniformity(module: &Module, func: &Function, params: &[Scope]) -> Uniformity {
    let result = Uniformity {
        values: func.insts.table(Scope::Dispatch),
        control: func.insts.table(Scope::Dispatch),
        together: TargetTable::new(Scope::Dispatch),
        copies: func.insts.table(Source::Unknown),
    };
    let mut scopes = Scopes {
        module,
        func,
        result,
        changed: false,
        revisions: 0,
    };
    for (&param, &scope) in func.params().iter().zip(params) {
        scopes.lower(param, scope);
    }
    let together = walk(func, &mut scopes);
    Uniformity {
        together,
        ..scopes.result
    }
}

struct Scopes<'a> {
    module: &'a Module,
    func: &'a Function,
    result: Uniformity,
    changed: bool,
    /// How often an exit has lowered a parameter of an arm.
    revisions: u32,
}

impl Scopes<'_> {
    fn lower(&mut self, inst: InstId, scope: Scope) {
        if scope < self.result.values[inst] {
            self.result.values[inst] = scope;
            self.changed = true;
        }
    }

    fn flow(&mut self, param: InstId, arg: Value, leaves_loop: bool, together: Scope) {
        let source = match self.result.copies[param] {
            Source::Unknown if !leaves_loop => Source::One(arg),
            Source::One(same) if same == arg && !leaves_loop => Source::One(arg),
            _ => Source::Several,
        };
        self.changed |= std::mem::replace(&mut self.result.copies[param], source) != source
            && source == Source::Several;
        let mixing = if source == Source::Several {
            together
        } else {
            Scope::Dispatch
        };
        self.lower(param, self.result.of(arg).min(mixing));
    }
}

impl Facts for Scopes<'_> {
    type Level = Scope;
    type Mark = u32;

    fn mark(&self) -> u32 {
        self.revisions
    }

    fn rewind(&mut self, mark: u32) -> bool {
        self.revisions != mark
    }

    fn again(&mut self, control_changed: bool) -> bool {
        std::mem::take(&mut self.changed) || control_changed
    }

    fn inst(&mut self, id: InstId, control: Scope) {
        let inst = &self.func.insts[id];
        let operands = || {
            inst.values()
                .map(|value| self.result.of(value))
                .min()
                .unwrap_or(Scope::Dispatch)
        };
        let scope = match ops::row(inst.op).scope {
            ResultScope::Operands => operands(),
            ResultScope::Memory => {
                operands().min(sources::memory(self.module, self.func, inst.value(0)))
            }
            ResultScope::Always(scope) => scope,
        };
        self.result.control[id] = control;
        self.lower(id, scope);
    }

    fn open(&mut self, construct: ConstructId) -> Scope {
        self.func.constructs[construct]
            .kind
            .selector()
            .map_or(Scope::Dispatch, |selector| self.result.of(selector))
    }

    fn enter(&mut self, arm: RegionId, from_head: bool, together: Scope) {
        if !from_head {
            return;
        }
        for &param in &self.func.regions[arm].params {
            self.flow(param, self.func.insts[param].value(0), false, together);
        }
    }

    fn exit(&mut self, region: RegionId, left: Option<ConstructId>, together: Scope) {
        let Exit { target, args } = &self.func.regions[region].exit;
        for (&param, &arg) in self.func.params_of(*target).iter().zip(args) {
            let before = self.result.values[param];
            self.flow(param, arg, left.is_some(), together);
            if matches!(target, Target::Enter(_)) && self.result.values[param] != before {
                self.revisions += 1;
            }
        }
    }

    fn close(&mut self, _: ConstructId, _: Scope) {}
}
