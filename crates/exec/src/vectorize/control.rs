//! Control flow: real branches where a batch agrees, and masks where it does not.
//!
//! Each target that lies ahead is a *label* with *slots*: the mask of the lanes that wait there, and the
//! values that they bring. An exit to a label that is not split fills the slots and jumps. An exit to a
//! split one adds its lanes to those waiting, and control goes to the nearest label where any may wait.

use std::collections::BTreeSet;

use glisten_base::HashSet;
use glisten_ir::ops::{Effect, Scope};
use glisten_ir::*;
use glisten_jit::{Access, Address, BlockId, Builder, IntOp, Relation, Ty, Val, VectorOp, Width};

use super::slots::Slots;
use super::{Rows, Vectorizer};
use crate::kernel::context;

/// An arm of at most this many harmless instructions is run without asking whether any lane takes it.
const CHEAP_ARM: usize = 6;

#[derive(Default)]
pub(super) struct Flow {
    /// The nearest last.
    labels: Vec<Label>,
    slots: Slots,
    loops: Vec<OpenLoop>,
}

struct Label {
    target: Target,
    first_slot: usize,
    block: Option<BlockId>,
    /// The blocks that jump here, each with the slots up to this label's.
    edges: Vec<(BlockId, Slots)>,
    /// The mask with which all lanes come, unless some have gone past.
    whole_mask: Option<Rows>,
}

struct OpenLoop {
    header: BlockId,
    carries_mask: bool,
    carried_slots: Vec<usize>,
}

impl Vectorizer<'_> {
    pub(super) fn function(&mut self, is_entry: bool) {
        let frame = self.b.frame();
        let invocations = self.code.invocations();
        self.mask = if !is_entry {
            self.each_row(|this, row| {
                this.b.reload(
                    Ty::Mask,
                    this.row_address(frame, this.batches.call_mask(), row),
                )
            })
        } else if invocations.is_multiple_of(self.batches.width) {
            self.each_row(|this, _| this.b.mask(true))
        } else {
            let firsts = self.invocation_index();
            let count = self.b.words(invocations);
            self.each_row(|this, row| {
                let indices = this.spread(firsts[row], 1);
                this.b.binary(VectorOp::Greater, count, indices)
            })
        };
        if !is_entry {
            self.poll();
        }
        self.push_label(Target::Return, None);
        self.region(self.func.body());
        if self.arrive(true) {
            self.b.ret();
        }
    }

    pub(super) fn call(&mut self, callee: FuncId) {
        let frame = self.b.frame();
        for row in 0..self.rows {
            self.b.store(
                Access::Vector,
                self.mask[row],
                self.row_address(frame, self.batches.call_mask(), row),
            );
        }
        self.b.call(self.function_indices[callee]);
    }

    fn is_split(&self, target: Target) -> bool {
        self.uniformity.together(target) < Scope::Workgroup
    }

    /// The types of the registers that carry a parameter. A uniform one has one row's.
    fn param_types(&self, param: InstId) -> impl Iterator<Item = Ty> + use<> {
        let value = Value::Inst(param);
        let ty = if self.fits_scalars(value) {
            Ty::Int
        } else if self.scalar_type(value) == Scalar::Bool {
            Ty::Mask
        } else {
            Ty::Vector
        };
        std::iter::repeat_n(
            ty,
            self.words(value) * if self.is_uniform(value) { 1 } else { self.rows },
        )
    }

    fn param_registers(&mut self, param: InstId, arg: Value) -> Rows {
        let every = if self.is_uniform(Value::Inst(param)) {
            self.rows
        } else {
            1
        };
        let types = self.param_types(param).enumerate();
        let registers = types
            .map(|(index, ty)| {
                if ty == Ty::Int {
                    self.scalar(arg, index * every)
                } else {
                    self.vector(arg, index * every)
                }
            })
            .collect();
        self.in_form(param, registers, Builder::join)
    }

    /// Changes the form of a parameter's registers if it has 64 bits. Those are carried joined, as arithmetic wants them.
    fn in_form(
        &mut self,
        param: InstId,
        mut registers: Rows,
        change: fn(&mut Builder, [Val; 2]) -> [Val; 2],
    ) -> Rows {
        if self.words(Value::Inst(param)) == 2 {
            let rows = registers.len() / 2;
            for row in 0..rows {
                [registers[row], registers[rows + row]] =
                    change(&mut self.b, [registers[row], registers[rows + row]]);
            }
        }
        registers
    }

    fn bind_params(&mut self, params: &[InstId], registers: &mut impl Iterator<Item = Val>) {
        for &param in params {
            let copies = if self.is_uniform(Value::Inst(param)) {
                self.rows
            } else {
                1
            };
            let own = registers.take(self.param_types(param).count()).collect();
            self.values[param] = self
                .in_form(param, own, Builder::split)
                .into_iter()
                .flat_map(|value| std::iter::repeat_n(value, copies))
                .collect();
        }
    }

    fn slot_types(&self, target: Target) -> Vec<Ty> {
        std::iter::repeat_n(Ty::Mask, self.rows)
            .chain(
                self.func
                    .params_of(target)
                    .iter()
                    .flat_map(|&param| self.param_types(param)),
            )
            .collect()
    }

    fn push_label(&mut self, target: Target, whole_mask: Option<Rows>) -> usize {
        let first_slot = self.flow.slots.len();
        self.flow
            .slots
            .resize(first_slot + self.slot_types(target).len());
        self.flow.labels.push(Label {
            target,
            first_slot,
            block: None,
            edges: Vec::new(),
            whole_mask,
        });
        self.flow.labels.len() - 1
    }

    /// Brings the lanes of `mask` to a label with `args`.
    fn fill(&mut self, label: usize, mask: &[Val], args: &[Value]) {
        let Label {
            target, first_slot, ..
        } = self.flow.labels[label];
        let merges = self.is_split(target);
        let mut at = first_slot + self.rows;
        for (&param, &arg) in self.func.params_of(target).iter().zip(args) {
            let blends = merges && !self.uniformity.is_copy(param);
            for (index, new) in self.param_registers(param, arg).into_iter().enumerate() {
                self.flow.slots[at] = Some(match self.flow.slots[at] {
                    Some(old) if blends && self.words(arg) == 2 => {
                        let halves = self.b.join_mask(mask[index % self.rows]);
                        self.b.blend(halves[index / self.rows], new, old)
                    }
                    Some(old) if blends => self.b.blend(mask[index], new, old),
                    _ => new,
                });
                at += 1;
            }
        }
        for (slot, &new) in (first_slot..).zip(mask) {
            self.flow.slots[slot] = Some(match self.flow.slots[slot] {
                Some(old) if merges => self.b.binary(VectorOp::Or, old, new),
                _ => new,
            });
        }
    }

    /// The nearest label at which lanes may be waiting.
    fn nearest_waiting(&self) -> Option<usize> {
        self.flow
            .labels
            .iter()
            .rposition(|label| self.flow.slots[label.first_slot].is_some())
    }

    fn jump_to(&mut self, label: usize) {
        let end = self
            .flow
            .labels
            .get(label + 1)
            .map_or(self.flow.slots.len(), |next| next.first_slot);
        let block = *self.flow.labels[label]
            .block
            .get_or_insert_with(|| self.b.block());
        self.b.set_cold(block, false);
        let mut slots = self.flow.slots.clone();
        slots.resize(end);
        let edge = (self.b.jump(block, &[]), slots);
        self.flow.labels[label].edges.push(edge);
    }

    /// Like `jump_to` at the end of a region, where the nearest label needs no block of its own.
    fn go_on_at(&mut self, label: usize) {
        if label + 1 < self.flow.labels.len() || !self.flow.labels[label].edges.is_empty() {
            self.jump_to(label);
        }
    }

    /// Takes the nearest label and goes on there, unless control never does. With `tolerates_none`,
    /// what follows may run without active lanes.
    fn arrive(&mut self, tolerates_none: bool) -> bool {
        let label = self.flow.labels.pop().expect("a label is open");
        if let Some(block) = label.block {
            self.merge(block, &label.edges);
        }
        let own = label.first_slot..self.flow.slots.len();
        let own: Vec<Option<Val>> = own.map(|slot| self.flow.slots[slot]).collect();
        self.flow.slots.resize(label.first_slot);
        if self.b.current().is_none() {
            return false;
        }
        let mut registers = own
            .into_iter()
            .zip(self.slot_types(label.target))
            .map(|(slot, ty)| slot.unwrap_or_else(|| self.b.zero(ty)))
            .collect::<Vec<_>>()
            .into_iter();
        let waiting: Rows = registers.by_ref().take(self.rows).collect();
        self.bind_params(self.func.params_of(label.target), &mut registers);
        let may_be_empty = label.whole_mask.is_none() && self.is_split(label.target);
        self.mask = label.whole_mask.unwrap_or(waiting);
        if may_be_empty && !tolerates_none {
            self.skip_if_empty();
        }
        true
    }

    /// Goes to the nearest label where lanes may be waiting, if none is active here.
    fn skip_if_empty(&mut self) {
        if let Some(onward) = self.nearest_waiting() {
            let any = self.any(&self.mask.clone());
            let [some, none] = self.b.branch(any);
            self.b.start(none);
            self.jump_to(onward);
            self.b.start(some);
        }
    }

    /// Starts a block, with a parameter for each slot that its edges disagree on.
    fn merge(&mut self, block: BlockId, edges: &[(BlockId, Slots)]) {
        let first = &edges[0].1;
        self.flow.slots = first.clone();
        let disputed: BTreeSet<usize> = edges[1..]
            .iter()
            .flat_map(|(_, slots)| slots.differences(first))
            .collect();
        for index in disputed {
            let any = edges.iter().find_map(|(_, slots)| slots[index]);
            let ty = any.map_or(Ty::Int, |value| self.b.ty(value));
            for (from, slots) in edges {
                let arg = slots[index].unwrap_or_else(|| self.b.zero(ty));
                self.b.add_jump_arg(*from, arg);
            }
            self.flow.slots[index] = Some(self.b.param(block, ty));
        }
        self.b.start(block);
    }

    fn region(&mut self, id: RegionId) {
        let Region { nodes, exit, .. } = &self.func.regions[id];
        for (index, &node) in nodes.iter().enumerate() {
            match node {
                Node::Inst(inst) => self.inst(inst, &nodes[index + 1..]),
                Node::Construct(construct) if self.construct(construct) => {}
                Node::Construct(_) => return,
            }
        }
        let target = if exit.target == Target::Unreachable {
            Target::Return
        } else {
            exit.target
        };
        let Some(label) = self
            .flow
            .labels
            .iter()
            .rposition(|label| label.target == target)
        else {
            return self.repeat(exit);
        };
        for passed in &mut self.flow.labels[label + 1..] {
            passed.whole_mask = None;
        }
        self.fill(label, &self.mask.clone(), &exit.args);
        let parks = self.is_split(target) || exit.target == Target::Unreachable;
        let nearest = if parks { self.nearest_waiting() } else { None };
        self.go_on_at(nearest.unwrap_or(label));
    }

    /// Whether control goes on after it.
    fn construct(&mut self, id: ConstructId) -> bool {
        let Construct { kind, arms, .. } = &self.func.constructs[id];
        self.push_label(Target::After(id), Some(self.mask.clone()));
        match kind {
            ConstructKind::Block => self.region(arms[0]),
            ConstructKind::Loop => self.run_loop(arms[0], arms[1]),
            ConstructKind::If(selector) | ConstructKind::Switch(selector, _)
                if self.is_uniform(*selector) =>
            {
                // An arm can only fall into the next, so no other's label need be open, however many there are.
                let mut labels = self.branch(kind, arms).into_iter().flatten();
                self.reopen(labels.next());
                for &arm in arms {
                    let is_reached = self.arrive(self.is_cheap(arm));
                    self.reopen(labels.next());
                    if is_reached {
                        self.region(arm);
                    }
                }
            }
            ConstructKind::If(_) | ConstructKind::Switch(..) => self.take_turns(kind, arms),
        }
        self.arrive(false)
    }

    fn is_cheap(&self, arm: RegionId) -> bool {
        let Region { nodes, exit, .. } = &self.func.regions[arm];
        let harmless = |node: &Node| match *node {
            Node::Inst(inst) => ops::row(self.func.insts[inst].op).effect == Effect::Pure,
            Node::Construct(_) => false,
        };
        nodes.len() <= CHEAP_ARM && nodes.iter().all(harmless) && self.is_split(exit.target)
    }

    fn initial_values(&self, arm: RegionId) -> Values {
        self.func.regions[arm]
            .params
            .iter()
            .map(|&param| self.func.insts[param].value(0))
            .collect()
    }

    /// The values that choose each arm but one, which takes the rest.
    fn cases(kind: &ConstructKind) -> (Vec<(usize, &[u64])>, usize) {
        let ConstructKind::Switch(_, cases) = kind else {
            return (vec![(0, &[1])], 1);
        };
        let listed = cases
            .iter()
            .enumerate()
            .filter(|(_, case)| !case.is_default)
            .map(|(arm, case)| (arm, &case.values[..]));
        (
            listed.collect(),
            cases
                .iter()
                .position(|case| case.is_default)
                .expect("a switch has a default"),
        )
    }

    /// Makes a label that was put aside the nearest.
    fn reopen(&mut self, label: Option<Label>) {
        if let Some(label) = label {
            let at = self.push_label(label.target, None);
            self.flow.labels[at] = label;
        }
    }

    /// Jumps to the arm that the whole batch takes. Gives each arm's label, put aside.
    fn branch(&mut self, kind: &ConstructKind, arms: &[RegionId]) -> Vec<Option<Label>> {
        let selector = kind.selector().expect("it has one");
        let (cases, default) = Self::cases(kind);
        let mut labels: Vec<_> = arms.iter().map(|_| None).collect();
        let mut enter = |this: &mut Self, arm: usize| {
            let label = this.push_label(Target::Enter(arms[arm]), None);
            this.fill(label, &this.mask.clone(), &this.initial_values(arms[arm]));
            this.jump_to(label);
            this.flow.slots.resize(this.flow.labels[label].first_slot);
            labels[arm] = this.flow.labels.pop();
        };
        for (arm, values) in cases {
            let chosen = match self.scalar_type(selector) {
                Scalar::Bool => self.scalar(selector, 0),
                Scalar::U32 => values.iter().fold(self.b.int(0u32), |any, &bits| {
                    let selector = self.scalar(selector, 0);
                    let bits = self.b.int(bits);
                    let same = self.b.compare(Relation::Equal, Width::W32, selector, bits);
                    self.b.scalar(IntOp::Or, Width::W32, any, same)
                }),
                _ => {
                    let mask = self.matches(selector, values, 0);
                    self.b.mask_bits(mask)
                }
            };
            let [yes, no] = self.b.branch(chosen);
            self.b.start(yes);
            enter(self, arm);
            self.b.start(no);
        }
        enter(self, default);
        labels
    }

    /// The lanes of a row in which the selector has one of `values`.
    fn matches(&mut self, selector: Value, values: &[u64], row: usize) -> Val {
        if self.scalar_type(selector) == Scalar::Bool {
            return self.vector(selector, row);
        }
        values.iter().fold(self.b.mask(false), |any, &bits| {
            let same = (0..self.words(selector)).fold(self.b.mask(true), |all, word| {
                let lanes = self.vector(selector, word * self.rows + row);
                let same = self
                    .b
                    .binary_with(VectorOp::Equal, lanes, (bits >> (32 * word)) as u32);
                self.b.binary(VectorOp::And, all, same)
            });
            self.b.binary(VectorOp::Or, any, same)
        })
    }

    /// Runs each arm in turn, for the lanes that choose it or fall into it. Only the next arm's label is open
    /// meanwhile, so an arm costs the same however many there are.
    fn take_turns(&mut self, kind: &ConstructKind, arms: &[RegionId]) {
        let selector = kind.selector().expect("it has one");
        let (cases, _) = Self::cases(kind);
        let mut rest = self.mask.clone();
        let mut choosers: Vec<Option<Rows>> = vec![None; arms.len()];
        for (arm, values) in cases {
            choosers[arm] = Some(self.each_row(|this, row| {
                let chosen = this.matches(selector, values, row);
                rest[row] = this.b.binary(VectorOp::AndNot, chosen, rest[row]);
                this.b.binary(VectorOp::And, this.mask[row], chosen)
            }));
        }
        let open = |this: &mut Self, index: usize| {
            if let Some(&arm) = arms.get(index) {
                let label = this.push_label(Target::Enter(arm), None);
                let lanes = choosers[index].as_ref().unwrap_or(&rest);
                this.fill(label, lanes, &this.initial_values(arm));
            }
        };
        open(self, 0);
        for (index, &arm) in arms.iter().enumerate() {
            if !self.arrive(true) {
                return;
            }
            open(self, index + 1);
            if !self.is_cheap(arm) {
                self.skip_if_empty();
            }
            self.region(arm);
        }
    }

    fn run_loop(&mut self, body: RegionId, continuing: RegionId) {
        let func = self.func;
        let regions: Vec<RegionId> = [body, continuing]
            .iter()
            .flat_map(|&arm| func.regions_within(arm))
            .collect();
        let targets: HashSet<Target> = regions
            .iter()
            .map(|&id| func.regions[id].exit.target)
            .collect();
        let mut initial = Vec::new();
        let mut carried_slots = Vec::new();
        for (&param, arg) in func.regions[body]
            .params
            .iter()
            .zip(self.initial_values(body))
        {
            initial.extend(self.param_registers(param, arg));
        }
        // Lanes may leave for these labels in one iteration and be found waiting in the next.
        for index in 0..self.flow.labels.len() {
            let Label {
                target, first_slot, ..
            } = self.flow.labels[index];
            if self.is_split(target) && targets.contains(&target) {
                for passed in &mut self.flow.labels[index + 1..] {
                    passed.whole_mask = None;
                }
                for (slot, ty) in (first_slot..).zip(self.slot_types(target)) {
                    initial.push(self.flow.slots[slot].unwrap_or_else(|| self.b.zero(ty)));
                    carried_slots.push(slot);
                }
            }
        }
        let carries_mask = !carried_slots.is_empty();
        if carries_mask {
            initial.extend(&self.mask);
        }
        let waits = self.batches.count > 1
            && regions
                .iter()
                .flat_map(|&region| func.insts_in(region))
                .any(|inst| matches!(func.insts[inst].op, ops::BARRIER | ops::YIELD));
        let (header, params) = self.b.begin_loop(&initial, waits);
        let mut params = params.into_iter();
        self.bind_params(&func.regions[body].params, &mut params);
        for &slot in &carried_slots {
            self.flow.slots[slot] = params.next();
        }
        if carries_mask {
            self.mask = params.collect();
        }
        self.flow.loops.push(OpenLoop {
            header,
            carries_mask,
            carried_slots,
        });
        self.push_label(Target::Enter(continuing), Some(self.mask.clone()));
        self.region(body);
        if self.arrive(false) {
            self.region(continuing);
        }
        self.flow.loops.pop();
        self.b.end_loop();
    }

    /// Returns if the dispatch has been stopped. Only loops and calls can make a kernel run for long.
    fn poll(&mut self) {
        if !self.polls {
            return;
        }
        let context = self.b.context();
        let flag = self
            .b
            .load_fixed(Access::Int(Width::W64), Address::at(context, context::STOP));
        let stopped = self.b.load(Access::Int(Width::W32), Address::at(flag, 0));
        let [stop, go_on] = self.b.branch(stopped);
        self.b.set_cold(stop, true);
        self.b.start(stop);
        self.b.ret();
        self.b.start(go_on);
    }

    /// The back edge of the innermost loop.
    fn repeat(&mut self, exit: &Exit) {
        self.poll();
        let mut args = Vec::new();
        for (&param, &arg) in self.func.params_of(exit.target).iter().zip(&exit.args) {
            args.extend(self.param_registers(param, arg));
        }
        let OpenLoop {
            header,
            carries_mask,
            carried_slots,
        } = self.flow.loops.last().expect("a loop is open");
        args.extend(
            carried_slots
                .iter()
                .filter_map(|&slot| self.flow.slots[slot]),
        );
        if *carries_mask {
            args.extend(&self.mask);
        }
        self.b.jump(*header, &args);
    }
}
