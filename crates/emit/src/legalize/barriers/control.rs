//! Finds the conditions on which WGSL takes a barrier to depend.
//!
//! Its rules are structural. What is in a construct depends on the condition. Invocations meet again after a
//! construct unless some exit leaves it early; then what follows depends on the ends of all its arms. The start
//! of a loop depends on its end. A call leaves the caller's control flow as it was.

use glisten_base::{HashSet, SideTable, Span};
use glisten_ir::*;

use super::Conditions;

#[derive(Default)]
pub struct Control {
    /// Each `if` and `switch` that a barrier depends on.
    pub conditions: Conditions,
    /// The constructs that some exit leaves on its way to an outer target.
    left_early: HashSet<(FuncId, ConstructId)>,
    /// A barrier in each construct that has one, or in a function that it calls.
    within: Conditions,
    in_function: SideTable<FuncId, Option<Span>>,
    has_barriers: bool,
}

impl Control {
    pub fn of(module: &Module) -> Control {
        let mut control = Control::default();
        for id in module.live_functions() {
            let func = &module.functions[id];
            control.in_function[id] = control.survey(func, id, func.body(), &mut Vec::new());
            if control.in_function[id].is_some() {
                control.has_barriers = true;
                control.dependent(func, id, func.body(), None);
            }
        }
        control
    }

    pub fn has_barriers(&self) -> bool {
        self.has_barriers
    }

    pub fn is_left_early(&self, function: FuncId, id: ConstructId) -> bool {
        self.left_early.contains(&(function, id))
    }

    pub fn loops_with_barriers(&self, func: &Function, function: FuncId) -> Vec<ConstructId> {
        let regions = func.live_regions().into_iter();
        regions
            .flat_map(|region| func.constructs_in(region))
            .filter(|&id| matches!(func.constructs[id].kind, ConstructKind::Loop))
            .filter(|&id| self.within.contains_key(&(function, id)))
            .collect()
    }

    fn barrier_at(&self, inst: &Inst) -> Option<Span> {
        match inst.op {
            Op::ControlBarrier | Op::MemoryBarrier => Some(inst.span),
            _ => self.in_function[inst.callee()?],
        }
    }

    /// Notes the barriers and early exits in a region, and returns its first barrier.
    fn survey(
        &mut self,
        func: &Function,
        function: FuncId,
        region: RegionId,
        around: &mut Vec<ConstructId>,
    ) -> Option<Span> {
        let mut first = None;
        for &node in &func.regions[region].nodes {
            match node {
                Node::Inst(id) => first = first.or(self.barrier_at(&func.insts[id])),
                Node::Construct(id) => {
                    around.push(id);
                    for &arm in &func.constructs[id].arms {
                        if let Some(barrier) = self.survey(func, function, arm, around) {
                            self.within.entry((function, id)).or_insert(barrier);
                            first.get_or_insert(barrier);
                        }
                    }
                    around.pop();
                }
            }
        }
        let is_crossed = |&&id: &&ConstructId| match func.regions[region].exit.target {
            Target::After(owner) => owner != id,
            Target::Enter(arm) => !func.constructs[id].arms.contains(&arm),
            Target::Return => true,
            Target::Unreachable => false,
        };
        let crossed = around.iter().rev().take_while(is_crossed);
        self.left_early.extend(crossed.map(|&id| (function, id)));
        first
    }

    /// Walks a region backwards. Given a barrier that depends on its end, returns one that depends on its start.
    fn dependent(
        &mut self,
        func: &Function,
        function: FuncId,
        region: RegionId,
        mut barrier: Option<Span>,
    ) -> Option<Span> {
        for &node in func.regions[region].nodes.iter().rev() {
            let nearer = match node {
                Node::Inst(id) => self.barrier_at(&func.insts[id]),
                Node::Construct(id) => self.dependent_on_construct(func, function, id, barrier),
            };
            barrier = nearer.or(barrier);
        }
        barrier
    }

    fn dependent_on_construct(
        &mut self,
        func: &Function,
        function: FuncId,
        id: ConstructId,
        later: Option<Span>,
    ) -> Option<Span> {
        let construct = &func.constructs[id];
        let mut on_ends = None;
        if matches!(construct.kind, ConstructKind::Loop) {
            on_ends = self.within.get(&(function, id)).copied();
        }
        if self.is_left_early(function, id) {
            on_ends = on_ends.or(later);
        }
        let mut on_head = None;
        let mut next: Option<(RegionId, Option<Span>)> = None;
        for &arm in construct.arms.iter().rev() {
            let by_fall_through = match next {
                Some((next, barrier)) if func.regions[arm].exit.target == Target::Enter(next) => {
                    barrier
                }
                _ => None,
            };
            let on_start = self.dependent(func, function, arm, on_ends.or(by_fall_through));
            on_head = on_start.or(on_head);
            next = Some((arm, on_start));
        }
        if let (Some(barrier), Some(_)) = (on_head, construct.kind.selector()) {
            self.conditions.insert((function, id), barrier);
        }
        on_head
    }
}
