//! The stack of targets that lie ahead of a walk. No step scans it, since a chain of `else if` can make it as deep as
//! the function is long.

use std::collections::BTreeSet;

use super::walk::Level;
use crate::ops::Scope;
use crate::*;

pub struct OpenTargets<L> {
    /// The nearest last. Each has the groups of which nobody waits there yet.
    stack: Vec<(Target, L)>,
    depths: TargetTable<usize>,
    /// For each scope but the widest: the depths whose level has it.
    by_scope: [BTreeSet<usize>; Scope::Dispatch as usize],
    /// Each depth that has been set, with the level that it had.
    journal: Vec<(usize, L)>,
}

impl<L> Default for OpenTargets<L> {
    fn default() -> Self {
        OpenTargets {
            stack: Vec::new(),
            depths: TargetTable::default(),
            by_scope: Default::default(),
            journal: Vec::new(),
        }
    }
}

impl<L: Level> OpenTargets<L> {
    pub fn len(&self) -> usize {
        self.stack.len()
    }

    pub fn push(&mut self, target: Target, waiting: L) {
        let depth = self.len();
        self.depths[target] = depth;
        self.stack.push((target, L::UNIFORM));
        self.replace(depth, waiting);
    }

    pub fn truncate(&mut self, length: usize) {
        for depth in length..self.len() {
            self.replace(depth, L::UNIFORM);
        }
        self.stack.truncate(length);
    }

    pub fn depth_of(&self, target: Target) -> Option<usize> {
        let depth = self.depths[target];
        (self.stack.get(depth)?.0 == target).then_some(depth)
    }

    pub fn waiting(&self, depth: usize) -> L {
        self.stack[depth].1
    }

    /// The least uniform level from a depth on, and the nearest of those that are alike.
    pub fn least_from(&self, depth: usize) -> L {
        let mut nearest = self.by_scope.iter().filter_map(BTreeSet::last);
        nearest
            .find(|&&at| at >= depth)
            .map_or(L::UNIFORM, |&at| self.waiting(at))
    }

    pub fn set(&mut self, depth: usize, waiting: L) {
        let old = self.replace(depth, waiting);
        self.journal.push((depth, old));
    }

    pub fn mark(&self) -> usize {
        self.journal.len()
    }

    /// Takes back what has been set since a mark. Gives each depth that is still open with the level that it had reached.
    pub fn undo_since(&mut self, mark: usize) -> Vec<(usize, L)> {
        let mut reached = Vec::new();
        for (depth, old) in self.journal.split_off(mark).into_iter().rev() {
            if depth < self.len() {
                reached.push((depth, self.replace(depth, old)));
            }
        }
        reached.sort_by_key(|&(depth, _)| depth);
        reached.dedup_by_key(|&mut (depth, _)| depth);
        reached
    }

    fn replace(&mut self, depth: usize, waiting: L) -> L {
        let old = std::mem::replace(&mut self.stack[depth].1, waiting);
        if let Some(depths) = self.by_scope.get_mut(old.scope() as usize) {
            depths.remove(&depth);
        }
        if let Some(depths) = self.by_scope.get_mut(waiting.scope() as usize) {
            depths.insert(depth);
        }
        old
    }
}
