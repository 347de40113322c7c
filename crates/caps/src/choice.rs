//! Chooses among the cases of a switch or the definitions of a function.

use crate::{Atom, AtomSet, Requirement, Stage};

/// The outcome, by the index of a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Choice {
    /// The most specific label that is supported or, failing all else, the one that is cheapest to support.
    Label(usize),
    /// The default case, or the general definition.
    Default,
    /// Two supported labels, neither of which is more specific than the other.
    Tie(usize, usize),
    /// No upgrade would support any label.
    Nothing,
}

/// Prefers a label that `atoms` support in `stage`, then the default, then a label that needs an upgrade.
///
/// One label is more specific than another if each of its alternatives that hold implies the other, and not the
/// reverse. Ways that do not hold are left out so that an alias competes as its alternative for this target.
pub fn choose(labels: &[&Requirement], has_default: bool, atoms: &AtomSet, stage: Stage) -> Choice {
    let held = |label: &Requirement| {
        let alternatives = label.alternatives().iter().filter(|alternative| {
            alternative.stages.contains(stage) && alternative.atoms.is_subset(atoms)
        });
        Requirement::any_of(alternatives.copied())
    };
    let supported: Vec<_> = labels
        .iter()
        .map(|label| held(label))
        .enumerate()
        .filter(|(_, held)| !held.is_never())
        .collect();
    let beats = |a: &Requirement, b: &Requirement| a.implies(b) && !b.implies(a);
    let mut best = supported
        .iter()
        .filter(|(_, this)| !supported.iter().any(|(_, other)| beats(other, this)));
    match (best.next(), best.next()) {
        (Some(a), Some(b)) => Choice::Tie(a.0, b.0),
        (Some(only), None) => Choice::Label(only.0),
        _ if has_default => Choice::Default,
        _ => {
            let cost = |label: &Requirement| {
                label
                    .upgrades(atoms, stage)
                    .map(|missing| missing.cost(&[]))
                    .min()
            };
            let costs = labels
                .iter()
                .enumerate()
                .filter_map(|(index, label)| Some((cost(label)?, index)));
            costs
                .min()
                .map_or(Choice::Nothing, |(_, index)| Choice::Label(index))
        }
    }
}

impl AtomSet {
    /// Ranks upgrades, least first. An extension is better than a newer version; after that, the atoms in
    /// each set of `preferred` are better than others.
    pub fn cost(&self, preferred: &[&AtomSet]) -> [u32; 4] {
        let outside = |tier: usize| {
            preferred
                .get(tier)
                .map_or(0, |atoms| self.without(atoms).len())
        };
        [
            self.iter().filter(|&atom| Atom::is_version(atom)).count() as u32,
            outside(0),
            outside(1),
            self.len(),
        ]
    }
}
