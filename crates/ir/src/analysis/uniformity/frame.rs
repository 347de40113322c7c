//! One function in one calling context: its variables, and how they merge where control does.

use std::collections::BTreeMap;
use std::rc::Rc;

use glisten_base::{HashMap, Id, SideTable, Span};
use glisten_grammar::StorageClass;

use super::calls::{Input, Output};
use super::causes::{Step, Traced};
use super::fact::{Fact, Leaf, Origin, State};
use super::memory::Memory;
use super::program::{Analysis, Context, Fault};
use super::walk::{Facts, Level, walk};
use crate::*;

pub struct Frame<'a, 'm> {
    pub analysis: &'a mut Analysis<'m>,
    pub module: &'m Module,
    pub func: &'m Function,
    input: &'a Input,
    pub values: SideTable<InstId, Fact>,
    /// The globals that the function or its callees use, in order. Each has the slot of its position.
    pub globals: Rc<[GlobalId]>,
    /// The slot of each local, and of what each parameter points to.
    pub slots: SideTable<InstId, Option<usize>>,
    /// The globals, then what parameters point to, then the locals, then room for the arguments of an exit.
    pub memory: Memory,
    first_argument: usize,
    /// Counts the nodes of this pass, so that a node has the same time in each.
    time: u32,
    /// When some invocations last returned or were discarded.
    departure: u32,
    heads: Vec<Head>,
    arrivals: TargetTable<Option<Arrivals>>,
    /// For each loop, the slots that its iterations change.
    changes: HashMap<ConstructId, BTreeMap<usize, Fact>>,
    /// How often those have grown in this pass.
    revisions: u32,
    pub context: Context,
}

/// An open construct, with the memory at its head or, for a loop, at the start of an iteration.
struct Head {
    construct: ConstructId,
    time: u32,
    /// When some invocations last left an inner construct by a `break` or `continue` of this one.
    departure: u32,
    memory: Memory,
}

pub struct Mark {
    time: u32,
    revisions: u32,
    memory: Memory,
}

/// What the exits to one target have brought so far.
#[derive(Clone)]
struct Arrivals {
    joined: Memory,
    /// Joining a fact twice changes nothing, so the next exit need only join what differs from this.
    last: Departure,
}

#[derive(Clone)]
struct Departure {
    memory: Memory,
    /// When the outermost loop that the exit leaves was entered.
    loop_entry: Option<u32>,
}

impl Departure {
    /// Invocations that leave a loop in different iterations take different values with them.
    fn fact(&self, slot: usize) -> Fact {
        let Some(loop_entry) = self.loop_entry else {
            return self.memory[slot].clone();
        };
        self.memory[slot].map(Origin::MIXED, &mut |mut leaf, _| {
            if leaf.origin.time >= loop_entry {
                leaf.origin = Origin::MIXED;
                if leaf.state == State::AfterFirstIteration {
                    leaf.state = State::Set;
                }
            }
            leaf
        })
    }

    fn made_in_loop(&self) -> Vec<usize> {
        self.loop_entry
            .map_or(Vec::new(), |time| self.memory.made_since(time))
    }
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
        let func = &module.functions[input.function];
        let globals = analysis.globals_of(input.function);
        let mut slots = func.insts.table(None);
        let pointers = func
            .params()
            .iter()
            .filter(|&&param| is_own_memory(module, func.insts[param].ty));
        for (&id, slot) in pointers.chain(&func.locals).zip(globals.len()..) {
            slots[id] = Some(slot);
        }
        let mut values = func.insts.table(Fact::BLANK);
        for (&param, arg) in func.params().iter().zip(&input.args) {
            values[param] = arg.clone();
        }
        let mut frame = Frame {
            analysis,
            module,
            func,
            input,
            values,
            globals,
            slots,
            memory: Memory::new(&[Fact::BLANK]),
            first_argument: input.memory.len() + func.locals.len(),
            time: 0,
            departure: 0,
            heads: Vec::new(),
            arrivals: TargetTable::default(),
            changes: HashMap::default(),
            revisions: 0,
            context: Context::new(input.function),
        };
        let together = walk(func, &mut frame)[Target::Return];
        if let Some(memory) = frame.settle(Target::Return, together) {
            frame.context.output = Some(Rc::new(Output {
                memory: (0..input.memory.len())
                    .map(|slot| memory[slot].clone())
                    .collect(),
                result: memory[frame.first_argument].clone(),
            }));
        }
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

    /// Notes that some invocations take no further part, as after `discard`.
    pub fn depart(&mut self) {
        self.departure = self.now().time;
    }

    fn with_arguments(&self, memory: &Memory, facts: impl Iterator<Item = Fact>) -> Memory {
        let mut memory = memory.clone();
        for (fact, slot) in facts.zip(self.first_argument..) {
            memory.set(slot, fact);
        }
        memory
    }

    fn arrive(&mut self, target: Target, departure: Departure) {
        let Some(known) = &mut self.arrivals[target] else {
            let mut joined = departure.memory.clone();
            for slot in departure.made_in_loop() {
                joined.set(slot, departure.fact(slot));
            }
            self.arrivals[target] = Some(Arrivals {
                joined,
                last: departure,
            });
            return;
        };
        let mut slots = departure.memory.differences(&known.last.memory);
        if departure.loop_entry != known.last.loop_entry {
            slots.extend(departure.made_in_loop());
            slots.extend(known.last.made_in_loop());
        }
        for slot in slots {
            let both = known.joined[slot].zip(&departure.fact(slot), &mut Leaf::join);
            known.joined.set(slot, both);
        }
        known.last = departure;
    }

    /// What has arrived at a target, if anything has. What is mixed there is as split as the target is.
    fn settle(&mut self, target: Target, together: Traced) -> Option<Memory> {
        let now = self.now();
        let mut memory = self.arrivals[target].take()?.joined;
        let mut settle = |leaf: Leaf, origin| match leaf.origin {
            Origin::MIXED => Leaf {
                level: leaf.level.meet(together),
                origin,
                ..leaf
            },
            _ => leaf,
        };
        for slot in memory.made_since(Origin::MIXED.time) {
            memory.set(slot, memory[slot].map(now.part(slot), &mut settle));
        }
        Some(memory)
    }

    /// Goes on at a target. Code that nothing reaches keeps whatever memory there was.
    fn resume(&mut self, target: Target, together: Traced) {
        let Some(mut memory) = self.settle(target, together) else {
            return;
        };
        for (&param, slot) in self
            .func
            .params_of(target)
            .iter()
            .zip(self.first_argument..)
        {
            let mut fact = memory[slot].clone();
            memory.set(slot, Fact::BLANK);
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
    fn begin_iteration(&self, construct: ConstructId, entry: &mut Memory) {
        let mut carry = |first: Leaf, later: Leaf| match (later.origin, first.state, later.state) {
            (Origin::UNCHANGED, ..) => first,
            (_, State::Unset | State::AfterFirstIteration, State::Set) => Leaf {
                state: State::AfterFirstIteration,
                ..first.join(later)
            },
            _ => first.join(later),
        };
        for (&slot, change) in self.changes.get(&construct).into_iter().flatten() {
            if change.any(|leaf| leaf.origin != Origin::UNCHANGED) {
                entry.set(slot, entry[slot].zip(change, &mut carry));
            }
        }
    }

    fn end_iteration(&mut self, end: &Memory) {
        const UNCHANGED: Leaf = Leaf::new(Traced::UNIFORM, Origin::UNCHANGED);
        let head = self.heads.last().expect("a loop is open");
        let changes = self.changes.entry(head.construct).or_default();
        let mut difference = |start: Leaf, end: Leaf| {
            if start.origin == end.origin {
                UNCHANGED
            } else {
                Leaf {
                    origin: Origin::MIXED,
                    ..end
                }
            }
        };
        let news = |leaf: Leaf| {
            (
                leaf.origin,
                leaf.level.scope(),
                leaf.descriptor.scope(),
                leaf.state,
            )
        };
        for slot in head.memory.differences(end) {
            let known = changes.entry(slot).or_insert(Fact::Whole(UNCHANGED));
            let change = head.memory[slot].zip(&end[slot], &mut difference);
            *known = known.zip(&change, &mut |old, new| {
                let both = match (old.origin, new.origin) {
                    (_, Origin::UNCHANGED) => old,
                    (Origin::UNCHANGED, _) => new,
                    // Later passes know more of what inner loops set.
                    _ => Leaf {
                        state: old.state.min(new.state),
                        ..old.join(new)
                    },
                };
                if news(both) != news(old) {
                    self.revisions += 1;
                }
                both
            });
        }
    }

    /// The state of a leaf that is read now. A branch since it was made may repeat the test that set it, whether
    /// the read is inside that branch or those who failed the test have left by it.
    pub fn state_here(&self, leaf: &Leaf) -> State {
        if !matches!(leaf.state, State::AfterFirstIteration | State::Skipped) {
            return leaf.state;
        }
        let made = leaf.origin.time;
        let is_in_branch = self.heads.iter().any(|head| {
            let is_branch = self.func.constructs[head.construct]
                .kind
                .selector()
                .is_some();
            is_branch && head.time > made
        });
        // A loop's own test leaves it too, and says nothing of what its first iteration finds.
        let is_after_exit = leaf.state == State::Skipped
            && (self.departure > made || self.heads.iter().any(|head| head.departure > made));
        if is_in_branch || is_after_exit {
            State::Maybe
        } else {
            leaf.state
        }
    }

    /// Records an exit that takes invocations past the end of the innermost construct.
    fn note_departure(&mut self, target: Target) {
        let now = self.now().time;
        let Some((_, outer)) = self.heads.split_last_mut() else {
            return;
        };
        if matches!(target, Target::Return | Target::Unreachable) {
            self.departure = now;
        }
        for head in outer {
            let is_its_own = match target {
                Target::After(construct) => construct == head.construct,
                Target::Enter(arm) => self.func.constructs[head.construct].arms.contains(&arm),
                _ => false,
            };
            if is_its_own {
                head.departure = now;
            }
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
    type Mark = Mark;

    fn mark(&self) -> Mark {
        Mark {
            time: self.time,
            revisions: self.revisions,
            memory: self.memory.clone(),
        }
    }

    /// What the abandoned walk found is stale, but a pass with revisions is never the last.
    fn rewind(&mut self, mark: Mark) -> bool {
        if self.revisions == mark.revisions {
            return false;
        }
        self.time = mark.time;
        self.memory = mark.memory;
        true
    }

    fn again(&mut self, control_changed: bool) -> bool {
        // Without loops, a pass sees every exit to a target before it goes on there.
        let has_loops = || {
            self.func
                .constructs
                .values()
                .any(|construct| matches!(construct.kind, ConstructKind::Loop))
        };
        if self.time > 0 && self.revisions == 0 && !(control_changed && has_loops()) {
            return false;
        }
        self.time = 0;
        self.departure = 0;
        self.revisions = 0;
        self.context = Context::new(self.input.function);
        self.arrivals[Target::Return] = None;
        let now = self.now();
        let mut facts = self.input.memory.clone();
        for (index, &id) in self.func.locals.iter().enumerate() {
            let local = &self.func.insts[id];
            facts.push(match local.values().next() {
                Some(initializer) => self.value(initializer),
                None => unset(self.module, local.ty, now.part(index)),
            });
        }
        let regions = self.func.regions.values();
        let arguments = regions.map(|region| region.exit.args.len().max(region.params.len()));
        facts.resize(facts.len() + arguments.fold(1, usize::max), Fact::BLANK);
        self.memory = Memory::new(&facts);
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
            departure: 0,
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
            id = self.func.insts[id].value(0).as_inst()?;
            is_negated = !is_negated;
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
            let mut memory = self.with_arguments(&self.heads[depth].memory, initial);
            if is_iteration {
                self.begin_iteration(self.heads[depth].construct, &mut memory);
            }
            self.arrive(
                target,
                Departure {
                    memory,
                    loop_entry: None,
                },
            );
        }
        self.resume(target, together);
        if is_iteration {
            let facts = params.iter().map(|&param| self.values[param].clone());
            self.heads[depth].memory = self.with_arguments(&self.memory, facts);
        }
    }

    fn exit(&mut self, region: RegionId, left: Option<ConstructId>, _: Traced) {
        let Exit { target, args } = &self.func.regions[region].exit;
        self.note_departure(*target);
        let memory = self.with_arguments(&self.memory, args.iter().map(|&arg| self.value(arg)));
        let left = self.heads.iter().find(|head| Some(head.construct) == left);
        let loop_entry = left.map(|head| head.time);
        match *target {
            Target::Unreachable => {}
            target if self.is_back_edge(target) => self.end_iteration(&memory),
            target => self.arrive(target, Departure { memory, loop_entry }),
        }
    }

    fn close(&mut self, construct: ConstructId, together: Traced) {
        let head = self.heads.pop().expect("the construct is open");
        self.resume(Target::After(construct), together);
        if !self.may_skip(construct) {
            return;
        }
        let mut skip = |before: Leaf, after: Leaf| match (before.state, after.state) {
            (State::Unset, State::Maybe) => Leaf {
                state: State::Skipped,
                ..after
            },
            _ => after,
        };
        for slot in head.memory.differences(&self.memory) {
            if self.memory[slot].any(|leaf| leaf.state == State::Maybe) {
                let fact = head.memory[slot].zip(&self.memory[slot], &mut skip);
                self.memory.set(slot, fact);
            }
        }
    }
}
