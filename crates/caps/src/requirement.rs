//! The algebra of requirements.

use std::fmt;

use crate::{Atom, AtomSet, Stage, Stages};

/// One way to meet a requirement: all of these atoms, in any of these stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Conjunction {
    /// Closed under implication.
    pub atoms: AtomSet,
    pub stages: Stages,
}

/// An OR of ANDs of atoms, in a canonical form: two requirements that mean the same are equal.
///
/// An alternative that holds in many stages is stored once, and not for the stages in which a weaker
/// one serves.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Requirement(Vec<Conjunction>);

impl Requirement {
    pub const NEVER: Requirement = Requirement(Vec::new());

    pub fn always() -> Requirement {
        Self::stages(Stages::ALL)
    }

    pub fn stages(stages: Stages) -> Requirement {
        Self::any_of([Conjunction { atoms: AtomSet::EMPTY, stages }])
    }

    pub fn all_of(atoms: impl IntoIterator<Item = Atom>) -> Requirement {
        Self::any_of([Conjunction { atoms: AtomSet::closure(atoms), stages: Stages::ALL }])
    }

    pub fn any_of(alternatives: impl IntoIterator<Item = Conjunction>) -> Requirement {
        let mut list: Vec<_> = alternatives.into_iter().filter(|c| c.atoms.conflict().is_none()).collect();
        list.sort_unstable();
        list.dedup_by(|later, kept| {
            let same = later.atoms == kept.atoms;
            if same {
                kept.stages = kept.stages.or(later.stages);
            }
            same
        });
        // A subset sorts before its supersets.
        for index in 1..list.len() {
            let (earlier, [this, ..]) = list.split_at_mut(index) else { continue };
            for weaker in earlier.iter().filter(|other| other.atoms.is_subset(&this.atoms)) {
                this.stages = this.stages.without(weaker.stages);
            }
        }
        list.retain(|alternative| alternative.stages != Stages::NONE);
        Requirement(list)
    }

    /// What holds where any of `requirements` does.
    pub fn any(requirements: impl IntoIterator<Item = Requirement>) -> Requirement {
        Self::any_of(requirements.into_iter().flat_map(|requirement| requirement.0))
    }

    /// What holds where all of `requirements` do.
    pub fn all(requirements: impl IntoIterator<Item = Requirement>) -> Requirement {
        requirements.into_iter().reduce(|a, b| a.and(&b)).unwrap_or_else(Self::always)
    }

    pub fn alternatives(&self) -> &[Conjunction] {
        &self.0
    }

    pub fn or(&self, other: &Requirement) -> Requirement {
        Self::any_of(self.0.iter().chain(&other.0).copied())
    }

    pub fn and(&self, other: &Requirement) -> Requirement {
        Self::any_of(self.0.iter().flat_map(|a| {
            other
                .0
                .iter()
                .map(|b| Conjunction { atoms: a.atoms.union(&b.atoms), stages: a.stages.and(b.stages) })
        }))
    }

    /// Whether `other` holds wherever this does.
    pub fn implies(&self, other: &Requirement) -> bool {
        self.0.iter().all(|way| way.stages.iter().all(|stage| other.holds(&way.atoms, stage)))
    }

    pub fn holds(&self, atoms: &AtomSet, stage: Stage) -> bool {
        self.0.iter().any(|way| way.stages.contains(stage) && way.atoms.is_subset(atoms))
    }

    /// For each alternative that does not contradict `atoms`, what would have to be added.
    pub fn upgrades<'a>(&'a self, atoms: &'a AtomSet, stage: Stage) -> impl Iterator<Item = AtomSet> + 'a {
        (self.0.iter())
            .filter(move |way| way.stages.contains(stage) && way.atoms.union(atoms).conflict().is_none())
            .map(|way| way.atoms.without(atoms))
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |way: &Conjunction| {
            let mut terms: Vec<_> = way.atoms.strongest().iter().map(|atom| atom.to_string()).collect();
            if way.stages != Stages::ALL {
                let names: Vec<_> = way.stages.iter().map(Stage::name).collect();
                terms.push(if let [name] = names[..] {
                    name.into()
                } else {
                    format!("({})", names.join(" | "))
                });
            }
            if terms.is_empty() { "anything".into() } else { terms.join(" + ") }
        };
        let ways: Vec<_> = self.0.iter().map(spell).collect();
        f.write_str(&if ways.is_empty() { "nothing".into() } else { ways.join(" | ") })
    }
}
