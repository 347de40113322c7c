//! Rebuilds a function through the [`Folder`], inlining, unrolling and dropping dead branches.
//!
//! Before: valid IR. After: valid IR in which an exit may name any enclosing construct. Instructions
//! that folding made useless are left for `remove_dead_code`.

use std::ops::ControlFlow::{self, Break, Continue};

use glisten_base::{Id, SideTable};

use super::trip_count::trip_count;
use crate::*;

#[derive(Clone, Copy)]
pub struct Policy<'a> {
    /// The bodies of the functions to inline.
    pub inlined: &'a SideTable<FuncId, Option<Function>>,
    /// The most nodes that an unrolled loop may have.
    pub unroll_budget: usize,
}

pub fn simplify(module: &mut Module, func: &Function, policy: Policy) -> Function {
    let folder = Folder::new(Builder::new(module, func.empty_like()));
    let mut copier = Copier {
        f: folder,
        policy,
        exits: TargetTable::default(),
    };
    let args: Vec<Value> = func
        .params()
        .iter()
        .map(|&param| {
            let id = copier.f.b.param(func.insts[param].ty);
            copier.f.b.func.insts[id] = func.insts[param].clone();
            Value::Inst(id)
        })
        .collect();
    let mut frame = copier.frame(func, &args, Target::Return);
    let exit = copier.region(&mut frame, func.body());
    copier.exit(exit);
    copier.f.b.finish()
}

/// One copy of a source function.
struct Frame<'a> {
    source: &'a Function,
    values: SideTable<InstId, Option<Value>>,
    targets: TargetTable<Target>,
}

impl Frame<'_> {
    fn value(&self, value: Value) -> Value {
        value.as_inst().map_or(value, |inst| {
            self.values[inst].expect("a value is defined before its use")
        })
    }

    fn bind(&mut self, params: &[InstId], values: impl IntoIterator<Item = Value>) {
        for (&param, value) in params.iter().zip(values) {
            self.values[param] = Some(value);
        }
    }

    fn initial_values(&self, arm: RegionId) -> Values {
        self.source.regions[arm]
            .params
            .iter()
            .map(|&param| self.value(self.source.insts[param].value(0)))
            .collect()
    }
}

/// How control goes on after a node: to the next one with the node's results, or by an exit that the
/// enclosing region is to take.
type Flow<T = Values> = ControlFlow<Exit, T>;

struct Copier<'a, 'p> {
    f: Folder<'a>,
    policy: Policy<'p>,
    /// The new regions that exit to each new target.
    exits: TargetTable<Vec<RegionId>>,
}

impl<'p> Copier<'_, 'p> {
    fn frame<'s>(&mut self, source: &'s Function, args: &[Value], returns_to: Target) -> Frame<'s> {
        let mut frame = Frame {
            source,
            values: source.insts.table(None),
            targets: TargetTable::default(),
        };
        frame.targets[Target::Return] = returns_to;
        frame.bind(source.params(), args.iter().copied());
        for &local in &source.locals {
            let id = self.f.b.func.insts.push(source.insts[local].clone());
            self.f.b.func.locals.push(id);
            frame.values[local] = Some(Value::Inst(id));
        }
        frame
    }

    fn exit(&mut self, exit: Exit) {
        self.exits[exit.target].extend(self.f.b.region());
        self.f.b.exit(exit.target, &exit.args);
    }

    /// Copies a region's nodes, and returns the exit that is to end them.
    fn region(&mut self, frame: &mut Frame, id: RegionId) -> Exit {
        let region = &frame.source.regions[id];
        self.nodes(frame, &region.nodes)
            .break_value()
            .unwrap_or_else(|| Self::mapped_exit(frame, id))
    }

    fn mapped_exit(frame: &Frame, id: RegionId) -> Exit {
        let exit = &frame.source.regions[id].exit;
        Exit {
            target: frame.targets[exit.target],
            args: exit.args.iter().map(|&arg| frame.value(arg)).collect(),
        }
    }

    fn nodes(&mut self, frame: &mut Frame, nodes: &[Node]) -> Flow<()> {
        for &node in nodes {
            match node {
                Node::Inst(id) => frame.values[id] = self.inst(frame, id)?,
                Node::Construct(id) => {
                    let results = self.construct(frame, id)?;
                    frame.bind(&frame.source.constructs[id].results, results);
                }
            }
        }
        Continue(())
    }

    #[inline]
    fn inst(&mut self, frame: &Frame, id: InstId) -> Flow<Option<Value>> {
        let mut inst = frame.source.insts[id].clone();
        for arg in &mut inst.args {
            if let Operand::Value(value) = arg {
                *value = frame.value(*value);
            }
        }
        self.f.b.span = inst.span;
        if let Some(callee) = inst
            .callee()
            .and_then(|callee| self.policy.inlined[callee].as_ref())
        {
            let args: Vec<Value> = inst.values().collect();
            let results = self.block(|this, after| {
                let mut frame = this.frame(callee, &args, after);
                this.region(&mut frame, callee.body())
            });
            return results.map_continue(|results| results.first().copied());
        }
        let Some((_, decorations)) = frame
            .source
            .inst_decorations
            .iter()
            .find(|(other, _)| *other == id)
        else {
            return Continue(Some(self.f.add(inst)));
        };
        // A decoration such as a rounding mode can change the value.
        let copy = self.f.b.push(inst);
        self.f
            .b
            .func
            .inst_decorations
            .push((copy, decorations.clone()));
        Continue(Some(Value::Inst(copy)))
    }

    /// Wraps what `fill` adds in a block, if anything but its last exit leaves for the block's end.
    fn block(&mut self, fill: impl FnOnce(&mut Self, Target) -> Exit) -> Flow {
        let first = self.f.b.func.insts.next_id();
        let mark = self.f.mark();
        let draft = self.f.b.draft();
        let after = Target::After(draft.block);
        let exit = fill(self, after);
        if self.exits[after].is_empty() {
            self.f.b.dissolve(draft);
            return if exit.target == after {
                Continue(exit.args)
            } else {
                Break(exit)
            };
        }
        self.f.b.keep(draft);
        self.exit(exit);
        self.f.leave(mark);
        self.close(after, first)
    }

    fn close(&mut self, after: Target, first: InstId) -> Flow {
        self.f.b.close();
        match self.join(after, first, None) {
            Some(results) => Continue(results),
            None => Break(Exit::default()),
        }
    }

    /// The values at a target, given its exits and the values from the construct's head, or `None` if
    /// control never gets there. Instructions before `first` are visible there.
    fn join(&mut self, target: Target, first: InstId, initial: Option<Values>) -> Option<Values> {
        let regions = std::mem::take(&mut self.exits[target]);
        let b = &mut self.f.b;
        if initial.as_ref().is_none_or(Values::is_empty)
            && regions
                .iter()
                .all(|&id| b.func.regions[id].exit.args.is_empty())
        {
            return (initial.is_some() || !regions.is_empty()).then(Values::new);
        }
        let mut incoming: Vec<Values> = regions
            .iter()
            .map(|&id| std::mem::take(&mut b.func.regions[id].exit.args))
            .collect();
        let has_initial = initial.is_some();
        incoming.extend(initial);
        let merge = |index: usize| {
            let values = || incoming.iter().map(|args| args[index]);
            let is_defined = |value: &Value| {
                value
                    .as_const()
                    .is_none_or(|id| b.module.consts[id].kind != ConstKind::Undef)
            };
            let only = values().find(is_defined).unwrap_or(incoming[0][index]);
            if values().filter(is_defined).all(|value| value == only)
                && only.as_inst().is_none_or(|inst| inst < first)
            {
                return only;
            }
            for (&id, value) in regions.iter().zip(values()) {
                b.func.regions[id].exit.args.push(value);
            }
            let param = b.func.add_param(
                target,
                b.type_of(only),
                if has_initial {
                    values().next_back()
                } else {
                    None
                },
            );
            b.func.insts[param].name =
                values().find_map(|value| b.func.insts[value.as_inst()?].name);
            Value::Inst(param)
        };
        Some((0..incoming.first()?.len()).map(merge).collect())
    }

    fn open(&mut self, frame: &mut Frame, id: ConstructId) -> ConstructId {
        let source = &frame.source.constructs[id];
        let mut kind = source.kind.clone();
        if let Some(selector) = kind.selector_mut() {
            *selector = frame.value(*selector);
        }
        let new = self.f.b.open(kind);
        self.f.b.func.constructs[new].control = source.control.clone();
        frame.targets[Target::After(id)] = Target::After(new);
        for (index, &arm) in source.arms.iter().enumerate() {
            frame.targets[Target::Enter(arm)] = Target::Enter(self.f.b.arm(new, index));
        }
        new
    }

    fn construct(&mut self, frame: &mut Frame, id: ConstructId) -> Flow {
        let source = &frame.source.constructs[id];
        self.f.b.span = source.span;
        let known = source
            .kind
            .selector()
            .and_then(|selector| self.f.b.module.as_number(frame.value(selector)));
        match (&source.kind, known) {
            (ConstructKind::Loop, _) => self.repeat(frame, id),
            (ConstructKind::Block, _) => self.run_arms(frame, id, 0),
            (kind, Some(selector)) => self.run_arms(frame, id, kind.chosen_arm(selector.bits)),
            (ConstructKind::Switch(_, cases), None) if cases.len() == 1 => {
                self.run_arms(frame, id, 0)
            }
            (_, None) => self.choice(frame, id),
        }
    }

    /// Copies the arm that is sure to be chosen, and those that it falls through to.
    fn run_arms(&mut self, frame: &mut Frame, id: ConstructId, first: usize) -> Flow {
        let arms = &frame.source.constructs[id].arms[first..];
        self.block(|this, after| {
            frame.targets[Target::After(id)] = after;
            let mut args = frame.initial_values(arms[0]);
            for pair in arms.windows(2) {
                match this.run_until(frame, pair[0], args, pair[1]) {
                    Continue(next) => args = next,
                    Break(exit) => return exit,
                }
            }
            let last = arms[arms.len() - 1];
            frame.bind(&frame.source.regions[last].params, args);
            this.region(frame, last)
        })
    }

    /// Copies `arm` in line, and gives the arguments with which it enters `next`.
    fn run_until(
        &mut self,
        frame: &mut Frame,
        arm: RegionId,
        args: Values,
        next: RegionId,
    ) -> Flow {
        frame.bind(&frame.source.regions[arm].params, args);
        self.block(|this, after| {
            frame.targets[Target::Enter(next)] = after;
            this.region(frame, arm)
        })
    }

    fn choice(&mut self, frame: &mut Frame, id: ConstructId) -> Flow {
        let first = self.f.b.func.insts.next_id();
        let new = self.open(frame, id);
        for (index, &arm) in frame.source.constructs[id].arms.iter().enumerate() {
            let mark = self.f.mark();
            let target = frame.targets[Target::Enter(arm)];
            self.f.b.enter(index);
            let args = self.join(target, first, Some(frame.initial_values(arm)));
            frame.bind(
                &frame.source.regions[arm].params,
                args.into_iter().flatten(),
            );
            let exit = self.region(frame, arm);
            self.exit(exit);
            self.f.leave(mark);
        }
        self.as_selects(new)
            .map_or_else(|| self.close(Target::After(new), first), Continue)
    }

    /// Replaces an `if` that only chooses between scalars.
    fn as_selects(&mut self, id: ConstructId) -> Option<Values> {
        let b = &mut self.f.b;
        let ConstructKind::If(condition) = b.func.constructs[id].kind else {
            return None;
        };
        let [yes, no] = [0, 1].map(|index| &b.func.regions[b.arm(id, index)]);
        let is_bare = |arm: &Region| arm.nodes.is_empty() && arm.exit.target == Target::After(id);
        if !is_bare(yes)
            || !is_bare(no)
            || yes
                .exit
                .args
                .iter()
                .any(|&arg| b.type_of(arg).as_scalar().is_none())
        {
            return None;
        }
        let pairs: Vec<_> = yes
            .exit
            .args
            .iter()
            .copied()
            .zip(no.exit.args.iter().copied())
            .collect();
        b.close();
        let region = b.region()?;
        b.func.regions[region].nodes.pop();
        Some(
            pairs
                .into_iter()
                .map(|(yes, no)| {
                    self.f
                        .op(Op::Select, self.f.b.type_of(yes), &[condition, yes, no])
                })
                .collect(),
        )
    }

    fn repeat(&mut self, frame: &mut Frame, id: ConstructId) -> Flow {
        let source = frame.source;
        let body = source.constructs[id].arms[0];
        let continuing = source.constructs[id].arms[1];
        let outside = |inst: InstId| frame.values[inst];
        let Some(trips) = trip_count(
            self.f.b.module,
            source,
            id,
            self.policy.unroll_budget,
            &outside,
        ) else {
            return self.keep_loop(frame, id, body, continuing);
        };
        // Inner loops share what is left, or nested ones would multiply without bound.
        let budget = self.policy.unroll_budget;
        self.policy.unroll_budget /=
            trips.saturating_sub(1).max(1).isqrt() + usize::from(trips > 2);
        let flow = self.block(|this, after| {
            frame.targets[Target::After(id)] = after;
            let mut args = frame.initial_values(body);
            for _ in 0..trips {
                for [arm, next] in [[body, continuing], [continuing, body]] {
                    match this.run_until(frame, arm, args, next) {
                        Continue(values) => args = values,
                        Break(exit) => return exit,
                    }
                }
            }
            Exit::default()
        });
        self.policy.unroll_budget = budget;
        flow
    }

    fn keep_loop(
        &mut self,
        frame: &mut Frame,
        id: ConstructId,
        body: RegionId,
        continuing: RegionId,
    ) -> Flow {
        let source = frame.source;
        let first = self.f.b.func.insts.next_id();
        let mark = self.f.mark();
        let new = self.open(frame, id);
        let head = frame.targets[Target::Enter(body)];
        let params = &source.regions[body].params;
        let back_edge = &source.regions[continuing].exit.args;
        let changes = |index: usize| {
            back_edge
                .get(index)
                .is_some_and(|&next| next != Value::Inst(params[index]))
        };
        let mut carried = Values::new();
        for (index, initial) in frame.initial_values(body).into_iter().enumerate() {
            frame.values[params[index]] = Some(initial);
            if changes(index) {
                let param =
                    self.f
                        .b
                        .func
                        .add_param(head, source.insts[params[index]].ty, Some(initial));
                self.f.b.func.insts[param].name = source.insts[params[index]].name;
                frame.values[params[index]] = Some(Value::Inst(param));
                carried.push(Value::Inst(param));
            }
        }
        let first_in_body = InstId::new(first.index() + carried.len());
        self.f.b.enter(0);
        let exit = self.region(frame, body);
        self.exit(exit);
        self.f.leave(mark);

        self.f.b.enter(1);
        if let Some(args) = self.join(
            frame.targets[Target::Enter(continuing)],
            first_in_body,
            None,
        ) {
            frame.bind(&source.regions[continuing].params, args);
            if self.continuing(frame, continuing).is_continue() {
                carried = (0..params.len())
                    .filter(|&index| changes(index))
                    .map(|index| frame.value(back_edge[index]))
                    .collect();
            }
        }
        self.f.b.exit(head, &carried);
        self.f.leave(mark);
        self.close(Target::After(new), first)
    }

    /// The test at the end of a continuing part keeps its form even if its condition is constant.
    fn continuing(&mut self, frame: &mut Frame, id: RegionId) -> Flow<()> {
        match &frame.source.regions[id].nodes[..] {
            [before @ .., Node::Construct(last)]
                if frame.source.as_conditional_exit(*last).is_some() =>
            {
                self.nodes(frame, before)?;
                self.choice(frame, *last).map_continue(drop)
            }
            nodes => self.nodes(frame, nodes),
        }
    }
}
