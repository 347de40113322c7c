//! Follows which invocations are together at each point of a function.
//!
//! Invocations that take an exit while others of their group do not are said to *wait* at its target.
//! A target at which some wait is *split*: what arrives there mixes values from different exits, or from
//! different iterations of a loop, and so is no more uniform than the branch that caused the wait.

use super::open_targets::OpenTargets;
use crate::ops::Scope;
use crate::*;

/// A scope, perhaps with more beside it.
pub trait Level: Copy {
    const UNIFORM: Self;

    fn scope(self) -> Scope;

    /// The less uniform of the two; the first, if they are alike.
    #[inline]
    fn meet(self, other: Self) -> Self {
        if other.scope() < self.scope() {
            other
        } else {
            self
        }
    }
}

impl Level for Scope {
    const UNIFORM: Scope = Scope::Dispatch;

    fn scope(self) -> Scope {
        self
    }
}

/// What is learned of values during a walk. `together` is always how split the target in question is.
pub trait Facts {
    type Level: Level;
    /// What is needed to walk a loop again.
    type Mark;

    /// Starts a pass over the function, unless the last one changed nothing that an earlier point reads.
    fn again(&mut self, control_changed: bool) -> bool;
    fn mark(&self) -> Self::Mark;
    /// Goes back to the mark before a loop, if its end has brought news to its start.
    fn rewind(&mut self, mark: Self::Mark) -> bool;
    fn inst(&mut self, id: InstId, control: Self::Level);
    /// Gives the level of the construct's selector.
    fn open(&mut self, construct: ConstructId) -> Self::Level;
    /// The value of a condition, if it is the same throughout the walk.
    fn truth(&self, _condition: Value) -> Option<bool> {
        None
    }
    /// `from_head` is false for the continuing part of a loop.
    fn enter(&mut self, arm: RegionId, from_head: bool, together: Self::Level);
    /// `left` is the outermost loop that the region's exit leaves.
    fn exit(&mut self, region: RegionId, left: Option<ConstructId>, together: Self::Level);
    fn close(&mut self, construct: ConstructId, together: Self::Level);
}

/// Walks until nothing changes. Gives, for each target, the groups that come to it by one exit at one time.
pub fn walk<F: Facts>(func: &Function, facts: &mut F) -> TargetTable<F::Level> {
    let uniform = || TargetTable::new(F::Level::UNIFORM);
    let mut walk = Walk {
        func,
        facts,
        open: OpenTargets::default(),
        loops: Vec::new(),
        together: uniform(),
        left_behind: uniform(),
        changed: true,
        is_reached: true,
    };
    while walk.facts.again(std::mem::take(&mut walk.changed)) {
        walk.open.truncate(0);
        walk.open.push(Target::Return, F::Level::UNIFORM);
        walk.region(func.body());
    }
    walk.together
}

struct Walk<'a, F: Facts> {
    func: &'a Function,
    facts: &'a mut F,
    open: OpenTargets<F::Level>,
    /// The loops around this point, the innermost last, each with the depth of its end among the open targets.
    loops: Vec<(usize, ConstructId)>,
    together: TargetTable<F::Level>,
    /// For the end of each loop: the groups of which nobody waits beyond it while others iterate.
    left_behind: TargetTable<F::Level>,
    changed: bool,
    /// False in an arm that its condition rules out. Nobody is missed there, and nobody leaves from there.
    is_reached: bool,
}

fn lower<L: Level>(known: &mut L, level: L) -> bool {
    let is_lower = level.scope() < known.scope();
    *known = known.meet(level);
    is_lower
}

impl<F: Facts> Walk<'_, F> {
    fn control(&self) -> F::Level {
        if self.is_reached {
            self.open.least_from(0)
        } else {
            F::Level::UNIFORM
        }
    }

    fn region(&mut self, id: RegionId) {
        let region = &self.func.regions[id];
        let mut control = self.control();
        for &node in &region.nodes {
            match node {
                Node::Inst(inst) => self.facts.inst(inst, control),
                Node::Construct(construct) => {
                    self.until_settled(construct);
                    control = self.control();
                }
            }
        }
        let target = region.exit.target;
        let mut left = None;
        if self.is_reached
            && let Some(depth) = self.open.depth_of(target)
        {
            let level = self.open.least_from(depth);
            self.open.set(depth, level);
            self.changed |= lower(&mut self.together[target], level);
            let outermost = self.loops.partition_point(|&(end, _)| end < depth);
            left = self.loops.get(outermost).map(|&(_, id)| id);
            for &(end, id) in &self.loops[outermost..] {
                if end > depth {
                    self.changed |= lower(&mut self.left_behind[Target::After(id)], level);
                }
            }
        }
        self.facts.exit(id, left, self.together[target]);
    }

    /// Settling each loop before going on keeps a row of loops from taking one pass over the function each.
    fn until_settled(&mut self, id: ConstructId) {
        if !matches!(self.func.constructs[id].kind, ConstructKind::Loop) {
            return self.construct(id);
        }
        loop {
            let mark = self.facts.mark();
            self.construct(id);
            if !self.facts.rewind(mark) {
                return;
            }
        }
    }

    fn construct(&mut self, id: ConstructId) {
        let Construct { kind, arms, .. } = &self.func.constructs[id];
        let after = Target::After(id);
        let is_loop = matches!(kind, ConstructKind::Loop);
        let outer = self.open.len();
        let selector = self.facts.open(id);
        self.changed |= lower(&mut self.together[after], selector);
        // Those who left a loop in an earlier iteration are waiting from the start of this one. No exit
        // has the function's body as its target.
        self.open
            .push(Target::Enter(self.func.body()), self.left_behind[after]);
        if is_loop {
            self.loops.push((self.open.len(), id));
        }
        self.open.push(
            after,
            if is_loop {
                self.together[after]
            } else {
                selector
            },
        );
        let mark = self.open.mark();
        let mut left_first_arm = Vec::new();
        let is_reached = self.is_reached;
        let truth = if let ConstructKind::If(condition) = *kind {
            self.facts.truth(condition)
        } else {
            None
        };
        for (index, &arm) in arms.iter().enumerate() {
            // Those who leave the first arm of an `if` are not missed in the second, which they never enter.
            if index == 1 && matches!(kind, ConstructKind::If(_)) {
                left_first_arm = self.open.undo_since(mark);
            }
            self.changed |= lower(&mut self.together[Target::Enter(arm)], selector);
            self.facts.enter(
                arm,
                !is_loop || index == 0,
                self.together[Target::Enter(arm)],
            );
            let depth = self.open.len();
            if let Some(&next) = arms.get(index + 1) {
                self.open.push(Target::Enter(next), selector);
            }
            self.is_reached = is_reached && truth.is_none_or(|truth| truth == (index == 0));
            self.region(arm);
            self.is_reached = is_reached;
            self.open.truncate(depth);
        }
        self.open.truncate(outer);
        if is_loop {
            self.loops.pop();
        }
        for (depth, first) in left_first_arm {
            if depth < outer {
                self.open.set(depth, first.meet(self.open.waiting(depth)));
            }
        }
        self.facts.close(id, self.together[after]);
    }
}
