//! Control flow. A strand keeps its place in a stack of its own, so that it can pause anywhere.

use glisten_base::SideTable;
use glisten_ir::*;

use super::{Active, Columns, Machine};
use crate::kernel::Code;
use crate::sanitize::Datum;

pub struct Strand {
    first_invocation: usize,
    /// The innermost last.
    calls: Vec<Call>,
}

/// Why a strand has stopped running.
pub enum Pause<'a> {
    Yielded,
    AtBarrier(&'a Inst, Active),
    Ended,
}

struct Call {
    function: FuncId,
    /// What is open in it, the innermost last.
    cursors: Vec<Cursor>,
    /// The invocations that have left for each target.
    waiting: TargetTable<Active>,
}

enum Cursor {
    Region {
        id: RegionId,
        next_node: usize,
        active: Active,
    },
    Construct {
        id: ConstructId,
        next_arm: usize,
    },
}

impl Strand {
    pub fn new(code: &Code, members: Active) -> Strand {
        Strand {
            first_invocation: members[0],
            calls: vec![Call::new(
                code,
                code.functions[code.functions.len() - 1],
                members,
            )],
        }
    }

    pub fn first_invocation(&self) -> usize {
        self.first_invocation
    }
}

impl Call {
    fn new(code: &Code, function: FuncId, active: Active) -> Call {
        let id = code.module.functions[function].body();
        Call {
            function,
            cursors: vec![Cursor::Region {
                id,
                next_node: 0,
                active,
            }],
            waiting: TargetTable::default(),
        }
    }

    fn take(&mut self, target: Target) -> Active {
        let mut active = std::mem::take(&mut self.waiting[target]);
        active.sort_unstable();
        active
    }

    /// Enters the next arm of a construct at which anyone waits, or else goes on after the construct.
    fn choose_arm(&mut self, func: &Function, id: ConstructId, next_arm: usize) {
        let arms = &func.constructs[id].arms;
        let mut turns = (next_arm..arms.len()).chain(0..next_arm);
        if let Some(index) =
            turns.find(|&index| !self.waiting[Target::Enter(arms[index])].is_empty())
        {
            let active = self.take(Target::Enter(arms[index]));
            self.cursors.push(Cursor::Construct {
                id,
                next_arm: index + 1,
            });
            self.cursors.push(Cursor::Region {
                id: arms[index],
                next_node: 0,
                active,
            });
            return;
        }
        let arrived = self.take(Target::After(id));
        if let Some(Cursor::Region { active, .. }) = self.cursors.last_mut() {
            *active = arrived;
        }
    }
}

impl<'a> Machine<'a, '_> {
    pub(super) fn resume(
        &mut self,
        strand: &mut Strand,
        values: &mut SideTable<FuncId, Columns>,
    ) -> Pause<'a> {
        while let Some(call) = strand.calls.last_mut()
            && !self.stop.is_set()
        {
            let func = &self.code.module.functions[call.function];
            let columns = &mut values[call.function];
            match call.cursors.last_mut() {
                None => drop(strand.calls.pop()),
                Some(&mut Cursor::Construct { id, next_arm }) => {
                    call.cursors.pop();
                    call.choose_arm(func, id, next_arm);
                }
                Some(Cursor::Region {
                    id,
                    next_node,
                    active,
                }) => {
                    let region = &func.regions[*id];
                    let node = region.nodes.get(*next_node);
                    *next_node += 1;
                    match node {
                        _ if active.is_empty() => drop(call.cursors.pop()),
                        None => {
                            let Exit { target, args } = &region.exit;
                            self.pass(func, columns, active, *target, args);
                            call.waiting[*target].append(active);
                        }
                        Some(&Node::Construct(id)) => {
                            let active = std::mem::take(active);
                            self.part_ways(call, columns, id, &active);
                            call.choose_arm(func, id, 0);
                        }
                        Some(&Node::Inst(id)) => {
                            let inst = &func.insts[id];
                            match (inst.op, inst.callee()) {
                                (_, Some(callee)) => {
                                    let call = Call::new(self.code, callee, active.clone());
                                    strand.calls.push(call);
                                }
                                (ops::BARRIER, _) => return Pause::AtBarrier(inst, active.clone()),
                                (ops::YIELD, _) => return Pause::Yielded,
                                _ => self.inst(func, columns, id, active),
                            }
                        }
                    }
                    self.pass_on_findings();
                }
            }
        }
        Pause::Ended
    }

    /// Gives a target's parameters their values, all at once.
    fn pass(
        &self,
        func: &Function,
        columns: &mut Columns,
        active: &[usize],
        target: Target,
        args: &[Value],
    ) {
        let mut sent = Vec::with_capacity(args.len() * active.len());
        for &arg in args {
            let column = self.column(func, columns, arg);
            sent.extend(active.iter().map(|&invocation| column.at(invocation)));
        }
        for (&param, data) in func.params_of(target).iter().zip(sent.chunks(active.len())) {
            let column = &mut columns[param];
            column.resize(self.count, Datum::default());
            for (&invocation, &datum) in active.iter().zip(data) {
                column[invocation] = datum;
            }
        }
    }

    /// Has each invocation wait at the arm that it chooses.
    fn part_ways(
        &mut self,
        call: &mut Call,
        columns: &mut Columns,
        id: ConstructId,
        active: &[usize],
    ) {
        let func = &self.code.module.functions[call.function];
        let Construct {
            kind, arms, span, ..
        } = &func.constructs[id];
        let selector = kind
            .selector()
            .map(|value| self.column(func, columns, value));
        for &invocation in active {
            let datum = selector.map(|selector| selector.at(invocation));
            if let Some((sanitizer, datum)) = self.sanitizer.as_mut().zip(datum) {
                sanitizer.depend_on(datum, *span, invocation);
            }
            let arm = arms[datum.map_or(0, |datum| kind.chosen_arm(datum.bits))];
            call.waiting[Target::Enter(arm)].push(invocation);
        }
        for &arm in arms {
            let party = &call.waiting[Target::Enter(arm)];
            if !party.is_empty() {
                let params = &func.regions[arm].params;
                let initial: Values = params
                    .iter()
                    .map(|&param| func.insts[param].value(0))
                    .collect();
                self.pass(func, columns, party, Target::Enter(arm), &initial);
            }
        }
    }
}
