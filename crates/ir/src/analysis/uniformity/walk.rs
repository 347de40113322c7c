//! Follows which invocations are together at each point of a function.
//!
//! Invocations that take an exit while others of their group do not are said to *wait* at its target.
//! A target at which some wait is *split*: what arrives there mixes values from different exits, or from
//! different iterations of a loop, and so is no more uniform than the branch that caused the wait.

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

    /// Starts a pass over the function, unless the last one changed nothing that an earlier point reads.
    fn again(&mut self, control_changed: bool) -> bool;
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
    let open = Vec::new();
    let together = uniform();
    let left_behind = uniform();
    let mut walk = Walk {
        func,
        facts,
        open,
        together,
        left_behind,
        changed: true,
        is_reached: true,
    };
    while walk.facts.again(std::mem::take(&mut walk.changed)) {
        walk.open = vec![Open {
            target: Target::Return,
            waiting: F::Level::UNIFORM,
            repeats: None,
        }];
        walk.region(func.body());
    }
    walk.together
}

/// A target that lies ahead.
struct Open<L> {
    target: Target,
    /// The groups of which nobody waits there yet.
    waiting: L,
    /// The loop whose end it is.
    repeats: Option<ConstructId>,
}

struct Walk<'a, F: Facts> {
    func: &'a Function,
    facts: &'a mut F,
    /// The nearest last.
    open: Vec<Open<F::Level>>,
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

fn least<L: Level>(targets: &[Open<L>]) -> L {
    targets
        .iter()
        .rfold(L::UNIFORM, |least, open| least.meet(open.waiting))
}

impl<F: Facts> Walk<'_, F> {
    fn control(&self) -> F::Level {
        if self.is_reached {
            least(&self.open)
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
                    self.construct(construct);
                    control = self.control();
                }
            }
        }
        let target = region.exit.target;
        let mut left = None;
        if self.is_reached
            && let Some(at) = self.open.iter().rposition(|open| open.target == target)
        {
            let level = least(&self.open[at..]);
            left = self.open[at..].iter().find_map(|open| open.repeats);
            self.open[at].waiting = level;
            self.changed |= lower(&mut self.together[target], level);
            for open in self.open[at + 1..]
                .iter()
                .filter(|open| open.repeats.is_some())
            {
                self.changed |= lower(&mut self.left_behind[open.target], level);
            }
        }
        self.facts.exit(id, left, self.together[target]);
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
        self.open.push(Open {
            target: Target::Enter(self.func.body()),
            waiting: self.left_behind[after],
            repeats: None,
        });
        self.open.push(Open {
            target: after,
            waiting: if is_loop {
                self.together[after]
            } else {
                selector
            },
            repeats: is_loop.then_some(id),
        });
        // Those who leave the first arm of an `if` are not missed in the second, which they never enter.
        let mut apart: SmallVec<[F::Level; 12]> = match kind {
            ConstructKind::If(_) => self.open.iter().map(|open| open.waiting).collect(),
            _ => SmallVec::new(),
        };
        let is_reached = self.is_reached;
        let truth = if let ConstructKind::If(condition) = *kind {
            self.facts.truth(condition)
        } else {
            None
        };
        for (index, &arm) in arms.iter().enumerate() {
            if index == 1 {
                for (open, other) in self.open.iter_mut().zip(&mut apart) {
                    std::mem::swap(&mut open.waiting, other);
                }
            }
            self.changed |= lower(&mut self.together[Target::Enter(arm)], selector);
            self.facts.enter(
                arm,
                !is_loop || index == 0,
                self.together[Target::Enter(arm)],
            );
            let depth = self.open.len();
            self.open.extend(arms.get(index + 1).map(|&next| Open {
                target: Target::Enter(next),
                waiting: selector,
                repeats: None,
            }));
            self.is_reached = is_reached && truth.is_none_or(|truth| truth == (index == 0));
            self.region(arm);
            self.is_reached = is_reached;
            self.open.truncate(depth);
        }
        self.open.truncate(outer);
        for (open, first) in self.open.iter_mut().zip(apart) {
            open.waiting = first.meet(open.waiting);
        }
        self.facts.close(id, self.together[after]);
    }
}
