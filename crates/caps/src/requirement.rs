//! The algebra of requirements.

use std::fmt;

use crate::{Atom, AtomSet, Stage, Stages, Vocabulary};

/// One alternative of a requirement: all of these atoms, in any of these stages.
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
        Self::any_of([Conjunction {
            atoms: AtomSet::EMPTY,
            stages,
        }])
    }

    pub fn all_of(atoms: impl IntoIterator<Item = Atom>) -> Requirement {
        Self::any_of([Conjunction {
            atoms: AtomSet::closure(atoms),
            stages: Stages::ALL,
        }])
    }

    pub fn any_of(alternatives: impl IntoIterator<Item = Conjunction>) -> Requirement {
        let mut list: Vec<_> = alternatives
            .into_iter()
            .filter(|c| c.atoms.conflict().is_none())
            .collect();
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
            let (earlier, [this, ..]) = list.split_at_mut(index) else {
                continue;
            };
            for weaker in earlier
                .iter()
                .filter(|other| other.atoms.is_subset(&this.atoms))
            {
                this.stages = this.stages.without(weaker.stages);
            }
        }
        list.retain(|alternative| alternative.stages != Stages::NONE);
        Requirement(list)
    }

    /// What holds where any of `requirements` does.
    pub fn any(requirements: impl IntoIterator<Item = Requirement>) -> Requirement {
        Self::any_of(
            requirements
                .into_iter()
                .flat_map(|requirement| requirement.0),
        )
    }

    /// What holds where all of `requirements` do.
    pub fn all(requirements: impl IntoIterator<Item = Requirement>) -> Requirement {
        requirements
            .into_iter()
            .reduce(|a, b| a.and(&b))
            .unwrap_or_else(Self::always)
    }

    pub fn alternatives(&self) -> &[Conjunction] {
        &self.0
    }

    pub fn or(&self, other: &Requirement) -> Requirement {
        Self::any_of(self.0.iter().chain(&other.0).copied())
    }

    pub fn and(&self, other: &Requirement) -> Requirement {
        Self::any_of(self.0.iter().flat_map(|a| {
            other.0.iter().map(|b| Conjunction {
                atoms: a.atoms.union(&b.atoms),
                stages: a.stages.and(b.stages),
            })
        }))
    }

    /// Whether `other` holds wherever this does.
    pub fn implies(&self, other: &Requirement) -> bool {
        self.0.iter().all(|alternative| {
            alternative
                .stages
                .iter()
                .all(|stage| other.holds(&alternative.atoms, stage))
        })
    }

    pub fn holds(&self, atoms: &AtomSet, stage: Stage) -> bool {
        self.0.iter().any(|alternative| {
            alternative.stages.contains(stage) && alternative.atoms.is_subset(atoms)
        })
    }

    pub fn is_never(&self) -> bool {
        self.0.is_empty()
    }

    /// The stages in which some alternative holds.
    pub fn possible_stages(&self) -> Stages {
        self.0.iter().fold(Stages::NONE, |stages, alternative| {
            stages.or(alternative.stages)
        })
    }

    /// For each alternative that an upgrade of `atoms` can reach, what would have to be added. No upgrade
    /// contradicts `atoms` or adds an atom of the project's own.
    pub fn upgrades<'a>(
        &'a self,
        atoms: &'a AtomSet,
        stage: Stage,
    ) -> impl Iterator<Item = AtomSet> + 'a {
        (self.0.iter())
            .filter(move |alternative| {
                alternative.stages.contains(stage)
                    && alternative.atoms.union(atoms).conflict().is_none()
            })
            .map(|alternative| alternative.atoms.without(atoms))
            // Not every compiler of WGSL takes `enable subgroups`, so it must be asked for.
            .filter(|missing| !missing.has_own() && !missing.contains(Atom::wgsl_subgroups))
    }

    /// What is left to ask for where `atoms` hold in `stage`: always, never, or the possible upgrades.
    pub fn beyond(&self, atoms: &AtomSet, stage: Stage) -> Requirement {
        Self::any_of(self.upgrades(atoms, stage).map(|atoms| Conjunction {
            atoms,
            stages: Stages::ALL,
        }))
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vocabulary::BUILT_IN.spell(self))
    }
}
