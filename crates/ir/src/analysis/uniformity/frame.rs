//! One function in one calling context: its variables, and how they merge where control does.

use glisten_base::{Id, SideTable, Span};
use glisten_grammar::StorageClass;

use super::causes::{Step, Traced};
use super::fact::{Fact, Leaf, Origin, State};
use super::program::{Analysis, Context, Fault, Input};
use super::walk::{Facts, Level, walk};
use crate::*;

/// The contents of the invocation's own variables: the globals, then those that parameters point to, then
/// the locals. On the way to a target, the exit's arguments follow.
pub type Memory = Vec<Fact>;

pub struct Frame<'a, 'm> {
    pub analysis: &'a mut Analysis<'m>,
    pub module: &'m Module,
    pub func: &'m Function,
    input: &'a Input,
    pub values: SideTable<InstId, Fact>,
    /// The place in `memory` of each local, and of what each parameter points to.
    pub slots: SideTable<InstId, Option<usize>>,
    pub memory: Memory,
    /// Counts the nodes of this pass, so that a node has the same time in each.
    time: u32,
    heads: Vec<Head>,
    arrivals: TargetTable<Option<Memory>>,
    /// For each loop, what its iterations change.
    changes: SideTable<ConstructId, Option<Memory>>,
    changed: bool,
    pub context: Context,
}

/// An open construct, with the memory at its head or, for a loop, at the start of an iteration.
struct Head {
    construct: ConstructId,
    time: u32,
    memory: Memory,
}

/// Whether a pointer of this type leads to memory that a call takes with it.
pub fn is_own_memory(module: &Module, ty: Type) -> bool {
    matches!(
        module.types.as_pointer(ty),
        Some((StorageClass::Function | StorageClass::Private, _))
    )
}

/// What a new variable holds. Instructions fill an extension's types in ways that are not followed here.
pub fn unset(module: &Module, pointer: Type, origin: Origin) -> Fact {
    let pointee = module
        .types
        .as_pointer(pointer)
        .map(|(_, ty)| module.types.kind(module.types.without_arrays(ty)));
    let state = if matches!(pointee, Some(TypeKind::Other(_))) {
        State::Set
    } else {
        State::Unset
    };
    Fact::Whole(Leaf {
        state,
        ..Leaf::new(Traced::UNIFORM, origin)
    })
}

impl<'a, 'm> Frame<'a, 'm> {
    pub fn run(analysis: &'a mut Analysis<'m>, input: &'a Input) -> Context {
        let module = analysis.module;
        let func = &analysis.module.functions[input.function];
        let mut slots = func.insts.table(None);
        let pointers = func
            .params()
            .iter()
            .filter(|&&param| is_own_memory(module, func.insts[param].ty));
        for (&id, slot) in pointers.chain(&func.locals).zip(analysis.global_count..) {
            slots[id] = Some(slot);
        }
        let mut values = func
            .insts
            .table(Fact::Whole(Leaf::new(Traced::UNIFORM, Origin::at(0))));
        for (&param, arg) in func.params().iter().zip(&input.args) {
            values[param] = arg.clone();
        }
        let (memory, heads, arrivals, changes) = Default::default();
        let context = Context::new(input.function);
        let mut frame = Frame {
            analysis,
            module,
            func,
            input,
            values,
            slots,
            memory,
            time: 0,
            heads,
            arrivals,
            changes,
            changed: false,
            context,
        };
        let together = walk(func, &mut frame)[Target::Return];
        frame.context.output = frame.settle(Target::Return, together);
        if frame.falls_off_end() {
            frame
                .context
                .found(Fault::NoResult, func.span, None, Traced::UNIFORM);
        }
        frame.context
    }

    /// Whether the body ends by returning an undefined value. That end may be out of reach after a
    /// `discard`, or behind a constant condition such as that of `while (true)`.
    fn falls_off_end(&self) -> bool {
        let func = self.func;
        let body = self.func.body();
        let is_undefined = |value: &Value| {
            value
                .as_const()
                .is_some_and(|id| self.module.consts[id].kind == ConstKind::Undef)
        };
        func.regions[body].exit.args.iter().any(is_undefined)
            && !func
                .constructs
                .values()
                .any(|it| matches!(it.kind, ConstructKind::If(Value::Const(_))))
            && !func
                .insts_in(body)
                .any(|id| func.insts[id].op == Op::DemoteToHelperInvocation)
    }

    /// An origin for what is made now.
    pub fn now(&mut self) -> Origin {
        self.time += 1;
        Origin::at(self.time)
    }

    pub fn value(&self, value: Value) -> Fact {
        let fixed = |kind, index| {
            Fact::Whole(Leaf::new(
                Traced::UNIFORM,
                Origin::at(0).part(kind).part(index),
            ))
        };
        match value {
            Value::Inst(id) => self.values[id].clone(),
            Value::Const(id) => fixed(0, id.index()),
            Value::Global(id) => fixed(1, id.index()),
        }
    }

    /// How uniform control is, counting the way to this call.
    pub fn control(&self, within: Traced) -> Traced {
        within.meet(self.input.control)
    }

    fn arrive(&mut self, target: Target, memory: Memory) {
        let known = &mut self.arrivals[target];
        *known = Some(match known.take() {
            Some(known) => known
                .into_iter()
                .zip(memory)
                .map(|(a, b)| {
                    if a == b {
                        a
                    } else {
                        a.zip(&b, &mut Leaf::join)
                    }
                })
                .collect(),
            None => memory,
        });
    }

    /// What has arrived at a target, if anything has. What is mixed there is as split as the target is.
    fn settle(&mut self, target: Target, together: Traced) -> Option<Memory> {
        let now = self.now();
        let mut memory = self.arrivals[target].take()?;
        let mut settle = |leaf: Leaf, origin| match leaf.origin {
            Origin::MIXED => Leaf {
                level: leaf.level.meet(together),
                origin,
                ..leaf
            },
            _ => leaf,
        };
        for (index, fact) in memory
            .iter_mut()
            .enumerate()
            .filter(|(_, fact)| fact.any(|leaf| leaf.origin == Origin::MIXED))
        {
            *fact = fact.map(now.part(index), &mut settle);
        }
        Some(memory)
    }

    /// Goes on at a target. Code that nothing reaches keeps whatever memory there was.
    fn resume(&mut self, target: Target, together: Traced) {
        let Some(mut memory) = self.settle(target, together) else {
            return;
        };
        let params = self.func.params_of(target);
        for (&param, mut fact) in params.iter().zip(memory.split_off(self.memory.len())) {
            // A handle that differs names a descriptor that does.
            if self.module.types.is_handle(self.func.insts[param].ty)
                && fact.any(|leaf| leaf.origin.time == self.time)
            {
                fact = fact.map(Origin::MIXED, &mut |leaf, _| Leaf {
                    descriptor: leaf.descriptor.meet(together),
                    ..leaf
                });
            }
            self.define(param, fact);
        }
        self.memory = memory;
    }

    /// The start of an iteration: what the loop was entered with, unless an iteration changes it.
    fn begin_iteration(&mut self, construct: ConstructId, mut entry: Memory) -> Memory {
        let mut carry = |first: Leaf, later: Leaf| match (later.origin, first.state, later.state) {
            (Origin::UNCHANGED, ..) => first,
            (_, State::Unset | State::AfterFirstIteration, State::Set) => Leaf {
                state: State::AfterFirstIteration,
                ..first.join(later)
            },
            _ => first.join(later),
        };
        for (fact, change) in entry
            .iter_mut()
            .zip(self.changes[construct].iter().flatten())
        {
            if change.any(|leaf| leaf.origin != Origin::UNCHANGED) {
                *fact = fact.zip(change, &mut carry);
            }
        }
        entry
    }

    fn end_iteration(&mut self, end: Memory) {
        let Head {
            construct,
            memory: start,
            ..
        } = self.heads.last().expect("a loop is open");
        let unchanged = Leaf::new(Traced::UNIFORM, Origin::UNCHANGED);
        let changes =
            self.changes[*construct].get_or_insert_with(|| vec![Fact::Whole(unchanged); end.len()]);
        let mut difference = |start: Leaf, end: Leaf| {
            if start.origin == end.origin {
                unchanged
            } else {
                Leaf {
                    origin: Origin::MIXED,
                    ..end
                }
            }
        };
        for ((known, start), end) in changes
            .iter_mut()
            .zip(start)
            .zip(&end)
            .filter(|((_, start), end)| start != end)
        {
            *known = known.zip(&start.zip(end, &mut difference), &mut |old, new| {
                let both = match (old.origin, new.origin) {
                    (_, Origin::UNCHANGED) => old,
                    (Origin::UNCHANGED, _) => new,
                    // Later passes know more of what inner loops set.
                    _ => Leaf {
                        state: old.state.min(new.state),
                        ..old.join(new)
                    },
                };
                let news = |leaf: Leaf| {
                    (
                        leaf.origin,
                        leaf.level.scope(),
                        leaf.descriptor.scope(),
                        leaf.state,
                    )
                };
                self.changed |= news(both) != news(old);
                both
            });
        }
    }

    /// The state of a leaf that is read now. A branch since it was made may repeat the test that set it.
    pub fn state_here(&self, leaf: &Leaf) -> State {
        let is_branch = |head: &Head| {
            head.time > leaf.origin.time
                && self.func.constructs[head.construct]
                    .kind
                    .selector()
                    .is_some()
        };
        let is_likely = matches!(leaf.state, State::AfterFirstIteration | State::Skipped);
        if is_likely && self.heads.iter().any(is_branch) {
            State::Maybe
        } else {
            leaf.state
        }
    }

    /// Whether a construct is an `if` without an `else`, on a condition that is no constant.
    fn may_skip(&self, id: ConstructId) -> bool {
        let Construct { kind, arms, .. } = &self.func.constructs[id];
        let is_empty = |&arm: &RegionId| {
            self.func.regions[arm].nodes.is_empty()
                && self.func.regions[arm].exit.target == Target::After(id)
        };
        matches!(kind, ConstructKind::If(Value::Inst(_))) && arms.iter().any(is_empty)
    }

    fn is_back_edge(&self, target: Target) -> bool {
        let construct = self
            .heads
            .last()
            .map(|head| &self.func.constructs[head.construct]);
        construct.is_some_and(|it| {
            matches!(it.kind, ConstructKind::Loop) && target == Target::Enter(it.arms[0])
        })
    }

    pub fn after(&mut self, fact: &Fact, step: Step, span: Span) -> Fact {
        let causes = &mut self.analysis.causes;
        fact.map(Origin::MIXED, &mut |leaf, _| Leaf {
            level: causes.after(leaf.level, step, span),
            ..leaf
        })
    }
}

impl Facts for Frame<'_, '_> {
    type Level = Traced;

    fn again(&mut self, control_changed: bool) -> bool {
        // Without loops, a pass sees every exit to a target before it goes on there.
        let has_loops = || {
            self.func
                .constructs
                .values()
                .any(|construct| matches!(construct.kind, ConstructKind::Loop))
        };
        if self.time > 0 && !std::mem::take(&mut self.changed) && !(control_changed && has_loops())
        {
            return false;
        }
        (self.time, self.context, self.arrivals[Target::Return]) =
            (0, Context::new(self.input.function), None);
        let now = self.now();
        let locals = self.func.locals.iter().enumerate();
        let initial = locals.map(|(index, &id)| {
            self.func.insts[id].values().next().map_or_else(
                || unset(self.module, self.func.insts[id].ty, now.part(index)),
                |value| self.value(value),
            )
        });
        self.memory = self.input.memory.iter().cloned().chain(initial).collect();
        for &param in self.func.params() {
            self.note_descriptor(param);
        }
        true
    }

    fn inst(&mut self, id: InstId, control: Traced) {
        self.instruction(id, self.control(control));
    }

    fn open(&mut self, construct: ConstructId) -> Traced {
        let now = self.now();
        let Construct { kind, span, .. } = &self.func.constructs[construct];
        self.heads.push(Head {
            construct,
            time: now.time,
            memory: self.memory.clone(),
        });
        let Some(selector) = kind.selector() else {
            return Traced::UNIFORM;
        };
        let span = selector
            .as_inst()
            .map_or(*span, |inst| self.func.insts[inst].span);
        let level = self.consume(selector, span).level;
        self.analysis.causes.after(level, Step::Branch, span)
    }

    fn truth(&self, condition: Value) -> Option<bool> {
        let mut id = condition.as_inst()?;
        let mut is_negated = false;
        while self.func.insts[id].op == Op::LogicalNot {
            (id, is_negated) = (self.func.insts[id].value(0).as_inst()?, !is_negated);
        }
        let position = self.func.params().iter().position(|&param| param == id)?;
        self.input.truths[position].map(|truth| truth != is_negated)
    }

    fn enter(&mut self, arm: RegionId, from_head: bool, together: Traced) {
        let target = Target::Enter(arm);
        let params = &self.func.regions[arm].params;
        let depth = self.heads.len() - 1;
        let is_iteration = self.is_back_edge(target);
        if from_head {
            let initial = params
                .iter()
                .map(|&param| self.value(self.func.insts[param].value(0)));
            let entry = self.heads[depth]
                .memory
                .iter()
                .cloned()
                .chain(initial)
                .collect();
            let entry = if is_iteration {
                self.begin_iteration(self.heads[depth].construct, entry)
            } else {
                entry
            };
            self.arrive(target, entry);
        }
        self.resume(target, together);
        if is_iteration {
            self.heads[depth].memory = self
                .memory
                .iter()
                .chain(params.iter().map(|&param| &self.values[param]))
                .cloned()
                .collect();
        }
    }

    fn exit(&mut self, region: RegionId, left: Option<ConstructId>, _: Traced) {
        let Exit { target, args } = &self.func.regions[region].exit;
        let mut memory: Memory = self
            .memory
            .iter()
            .cloned()
            .chain(args.iter().map(|&arg| self.value(arg)))
            .collect();
        // Invocations that leave a loop in different iterations take different values with them.
        if let Some(since) = left
            .and_then(|left| self.heads.iter().find(|head| head.construct == left))
            .map(|head| head.time)
        {
            let mut leave = |leaf: Leaf, _| match leaf.state {
                _ if leaf.origin.time < since => leaf,
                State::AfterFirstIteration => Leaf {
                    origin: Origin::MIXED,
                    state: State::Set,
                    ..leaf
                },
                _ => Leaf {
                    origin: Origin::MIXED,
                    ..leaf
                },
            };
            for fact in memory
                .iter_mut()
                .filter(|fact| fact.any(|leaf| leaf.origin.time >= since))
            {
                *fact = fact.map(Origin::MIXED, &mut leave);
            }
        }
        match *target {
            Target::Unreachable => {}
            target if self.is_back_edge(target) => self.end_iteration(memory),
            target => self.arrive(target, memory),
        }
    }

    fn close(&mut self, construct: ConstructId, together: Traced) {
        let head = self.heads.pop().expect("the construct is open");
        self.resume(Target::After(construct), together);
        if self.may_skip(construct) {
            let mut skip = |before: Leaf, after: Leaf| match (before.state, after.state) {
                (State::Unset, State::Maybe) => Leaf {
                    state: State::Skipped,
                    ..after
                },
                _ => after,
            };
            let facts = self
                .memory
                .iter_mut()
                .zip(&head.memory)
                .filter(|(fact, _)| fact.any(|leaf| leaf.state == State::Maybe));
            for (fact, before) in facts {
                *fact = before.zip(fact, &mut skip);
            }
        }
    }
}
