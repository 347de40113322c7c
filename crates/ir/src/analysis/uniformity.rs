//! Finds among which invocations each value is the same, and where invocations part ways.
//!
//! Invocations that take an exit while others of their group do not are said to *wait* at its target.
//! A target at which some wait is *split*: its parameters mix values from different exits, or from
//! different iterations of a loop, and so are no more uniform than the branch that caused the wait.

use glisten_base::SideTable;
use glisten_grammar::{BuiltIn, Decoration, StorageClass};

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
        value.as_inst().map_or(Scope::Dispatch, |inst| self.values[inst])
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
    let mut walk = Walk {
        module,
        func,
        result,
        open: Vec::new(),
        left_behind: TargetTable::new(Scope::Dispatch),
        changed: true,
    };
    func.params().iter().zip(params).for_each(|(&param, &scope)| walk.lower(param, scope));
    while std::mem::take(&mut walk.changed) {
        walk.open = vec![Open { target: Target::Return, waiting: Scope::Dispatch, is_loop: false }];
        walk.region(func.body());
    }
    walk.result
}

/// A target that lies ahead.
struct Open {
    target: Target,
    /// The groups of which nobody waits there yet.
    waiting: Scope,
    is_loop: bool,
}

struct Walk<'a> {
    module: &'a Module,
    func: &'a Function,
    result: Uniformity,
    /// The nearest last.
    open: Vec<Open>,
    /// For the end of each loop: the groups of which nobody waits beyond it while others iterate.
    left_behind: TargetTable<Scope>,
    changed: bool,
}

impl Walk<'_> {
    fn lower(&mut self, inst: InstId, scope: Scope) {
        if scope < self.result.values[inst] {
            (self.result.values[inst], self.changed) = (scope, true);
        }
    }

    fn split(&mut self, target: Target, scope: Scope) {
        if scope < self.result.together[target] {
            (self.result.together[target], self.changed) = (scope, true);
        }
    }

    fn control(&self) -> Scope {
        self.open.iter().map(|open| open.waiting).min().unwrap_or(Scope::Dispatch)
    }

    fn region(&mut self, id: RegionId) {
        let func = self.func;
        let mut control = self.control();
        for &node in &func.regions[id].nodes {
            match node {
                Node::Inst(inst) => {
                    self.result.control[inst] = control;
                    self.lower(inst, self.inst(&func.insts[inst]));
                }
                Node::Construct(construct) => {
                    self.construct(construct);
                    control = self.control();
                }
            }
        }
        let Exit { target, args } = &func.regions[id].exit;
        let at = self.open.iter().rposition(|open| open.target == *target);
        let crossed = at.map_or(&[][..], |at| &self.open[at..]);
        let leaves_loop = crossed.iter().any(|open| open.is_loop);
        if let (Some(at), Some(scope)) = (at, crossed.iter().map(|open| open.waiting).min()) {
            self.open[at].waiting = scope;
            self.split(*target, scope);
            for open in self.open[at + 1..].iter().filter(|open| open.is_loop) {
                self.changed |= scope < self.left_behind[open.target];
                self.left_behind[open.target] = self.left_behind[open.target].min(scope);
            }
        }
        func.params_of(*target)
            .iter()
            .zip(args)
            .for_each(|(&param, &arg)| self.flow(*target, param, arg, leaves_loop));
    }

    fn flow(&mut self, target: Target, param: InstId, arg: Value, leaves_loop: bool) {
        let source = match self.result.copies[param] {
            Source::Unknown if !leaves_loop => Source::One(arg),
            Source::One(same) if same == arg && !leaves_loop => Source::One(arg),
            _ => Source::Several,
        };
        self.changed |=
            std::mem::replace(&mut self.result.copies[param], source) != source && source == Source::Several;
        let mixing = if source == Source::Several { self.result.together[target] } else { Scope::Dispatch };
        self.lower(param, self.result.of(arg).min(mixing));
    }

    fn enter_from_head(&mut self, arm: RegionId) {
        for &param in &self.func.regions[arm].params {
            self.flow(Target::Enter(arm), param, self.func.insts[param].value(0), false);
        }
    }

    fn construct(&mut self, id: ConstructId) {
        let Construct { kind, arms, .. } = &self.func.constructs[id];
        let (after, is_loop) = (Target::After(id), matches!(kind, ConstructKind::Loop));
        let selector = kind.selector().map_or(Scope::Dispatch, |selector| self.result.of(selector));
        self.split(after, selector);
        // Those who left a loop in an earlier iteration are waiting from the start of this one.
        let outer = self.open.len();
        self.open.push(Open {
            target: Target::Enter(self.func.body()),
            waiting: self.left_behind[after],
            is_loop: false,
        });
        self.open.push(Open {
            target: after,
            waiting: if is_loop { self.result.together[after] } else { selector },
            is_loop,
        });
        for (index, &arm) in arms.iter().enumerate() {
            if !is_loop || index == 0 {
                self.split(Target::Enter(arm), selector);
                self.enter_from_head(arm);
            }
            let depth = self.open.len();
            self.open.extend(arms.get(index + 1).map(|&next| Open {
                target: Target::Enter(next),
                waiting: selector,
                is_loop: false,
            }));
            self.region(arm);
            self.open.truncate(depth);
        }
        self.open.truncate(outer);
    }

    fn inst(&self, inst: &Inst) -> Scope {
        let operands = || inst.values().map(|value| self.result.of(value)).min().unwrap_or(Scope::Dispatch);
        match ops::row(inst.op).scope {
            ResultScope::Operands => operands(),
            ResultScope::Memory => operands().min(self.memory(inst.value(0))),
            ResultScope::Always(scope) => scope,
        }
    }

    /// The invocations that read one value through one pointer.
    fn memory(&self, pointer: Value) -> Scope {
        let class =
            self.module.types.as_pointer(self.module.type_of(self.func, pointer)).map(|(class, _)| class);
        match (class, self.func.root_pointer(pointer)) {
            (Some(StorageClass::Input), Value::Global(global)) => {
                let decorations = &self.module.globals[global].decorations;
                match decorations.literal(Decoration::BuiltIn).map(BuiltIn) {
                    Some(
                        BuiltIn::NumWorkgroups
                        | BuiltIn::NumSubgroups
                        | BuiltIn::SubgroupSize
                        | BuiltIn::DrawIndex,
                    ) => Scope::Dispatch,
                    Some(BuiltIn::BaseVertex | BuiltIn::BaseInstance | BuiltIn::DeviceIndex) => {
                        Scope::Dispatch
                    }
                    Some(BuiltIn::WorkgroupId) => Scope::Workgroup,
                    Some(BuiltIn::SubgroupId) => Scope::Subgroup,
                    None if decorations.has(Decoration::Flat) => Scope::Quad,
                    _ => Scope::Invocation,
                }
            }
            (Some(StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT), _) => Scope::Workgroup,
            (Some(StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::PushConstant), _) => {
                Scope::Dispatch
            }
            (Some(StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer), _) => Scope::Dispatch,
            _ => Scope::Invocation,
        }
    }
}
