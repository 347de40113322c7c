//! Interned requirements with memoized joins, for inference over a call graph.

use rustc_hash::FxHashMap;

use crate::Requirement;

/// A join keeps only its cheapest alternatives beyond this many. That asks for more, never for less.
const MAX_ALTERNATIVES: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequirementId(u32);

impl RequirementId {
    pub const ALWAYS: RequirementId = RequirementId(0);
    pub const NEVER: RequirementId = RequirementId(1);
}

pub struct Pool {
    items: Vec<Requirement>,
    ids: FxHashMap<Requirement, RequirementId>,
    joins: FxHashMap<[RequirementId; 2], RequirementId>,
}

impl Default for Pool {
    fn default() -> Pool {
        let mut pool = Pool {
            items: Vec::new(),
            ids: FxHashMap::default(),
            joins: FxHashMap::default(),
        };
        pool.intern(Requirement::always());
        pool.intern(Requirement::NEVER);
        pool
    }
}

impl Pool {
    pub fn intern(&mut self, requirement: Requirement) -> RequirementId {
        *self
            .ids
            .entry(requirement)
            .or_insert_with_key(|requirement| {
                self.items.push(requirement.clone());
                RequirementId(self.items.len() as u32 - 1)
            })
    }

    pub fn and(&mut self, a: RequirementId, b: RequirementId) -> RequirementId {
        let pair = [a.min(b), a.max(b)];
        if pair[0] == RequirementId::ALWAYS || a == b {
            return pair[1];
        }
        if let Some(&known) = self.joins.get(&pair) {
            return known;
        }
        let mut joined = self[a].and(&self[b]);
        if joined.alternatives().len() > MAX_ALTERNATIVES {
            let mut alternatives = joined.alternatives().to_vec();
            alternatives.sort_by_cached_key(|alternative| alternative.atoms.cost(&[]));
            joined = Requirement::any_of(alternatives.into_iter().take(MAX_ALTERNATIVES));
        }
        let id = self.intern(joined);
        self.joins.insert(pair, id);
        id
    }
}

impl std::ops::Index<RequirementId> for Pool {
    type Output = Requirement;

    fn index(&self, id: RequirementId) -> &Requirement {
        &self.items[id.0 as usize]
    }
}
