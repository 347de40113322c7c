//! Every name that a requirement can be spelled with, a project's own atoms included.

use crate::{Atom, AtomSet, Feature, Requirement, Stage, Stages, Term};
use glisten_base::limits;

#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    /// The name of each own atom, and what it implies.
    own: Vec<(String, Requirement)>,
}

impl Vocabulary {
    pub const BUILT_IN: &Vocabulary = &Vocabulary { own: Vec::new() };

    fn built_in(name: &str) -> Option<Term> {
        let stage = || {
            Stage::ALL
                .iter()
                .find(|stage| stage.name() == name)
                .map(|&stage| Term::Stages(Stages::of(stage)))
        };
        let alias = || {
            Feature::ALL
                .iter()
                .find(|alias| alias.name() == name)
                .map(|&alias| Term::Feature(alias))
        };
        stage()
            .or_else(alias)
            .or_else(|| Atom::from_name(name).map(Term::Atom))
    }

    /// What an atom, stage or alias asks for.
    pub fn meaning(&self, name: &str) -> Option<Requirement> {
        match self.own.iter().position(|own| own.0 == name) {
            Some(index) => Some(
                self.own[index]
                    .1
                    .and(&Requirement::all_of([Atom::own(index)])),
            ),
            None => Self::built_in(name).map(Term::requirement),
        }
    }

    /// Adds an atom of the project's own. A header may be read twice, so it may be there already.
    pub fn declare(&mut self, name: &str, implied: Requirement) -> Result<(), String> {
        match self.own.iter().find(|own| own.0 == name) {
            Some(own) if own.1 == implied => Ok(()),
            Some(_) => Err(format!(
                "the capability `{name}` is already declared, and implies something else"
            )),
            None if Self::built_in(name).is_some() => {
                Err(format!("`{name}` is a built-in capability"))
            }
            None if !limits::OWN_CAPABILITIES.allows(self.own.len() + 1) => {
                Err(limits::OWN_CAPABILITIES.into())
            }
            None => {
                self.own.push((name.into(), implied));
                Ok(())
            }
        }
    }

    pub fn names(&self) -> Vec<String> {
        let fixed = Stage::ALL
            .iter()
            .map(|stage| stage.name())
            .chain(Feature::ALL.iter().map(|alias| alias.name()));
        let words = fixed
            .chain(self.own.iter().map(|own| &own.0[..]))
            .map(String::from);
        words
            .chain(Atom::all().map(|atom| atom.to_string()))
            .collect()
    }

    pub fn name(&self, atom: Atom) -> String {
        atom.as_own()
            .and_then(|index| self.own.get(index))
            .map_or_else(|| atom.to_string(), |own| own.0.clone())
    }

    /// The names of the atoms that no other implies.
    pub fn terms(&self, atoms: &AtomSet) -> Vec<String> {
        atoms
            .strongest()
            .iter()
            .map(|atom| self.name(atom))
            .collect()
    }

    pub fn spell(&self, requirement: &Requirement) -> String {
        let mut alternatives: Vec<_> = requirement.alternatives().iter().collect();
        alternatives
            .sort_by_key(|alternative| (alternative.atoms.target(), alternative.atoms.cost(&[])));
        let spelled = alternatives.iter().map(|alternative| {
            let mut terms = self.terms(&alternative.atoms);
            let stages: Vec<_> = alternative.stages.iter().map(Stage::name).collect();
            match stages[..] {
                _ if alternative.stages == Stages::ALL => {}
                [_, _, ..] if !terms.is_empty() => terms.push(format!("({})", stages.join(" | "))),
                _ => terms.push(stages.join(" | ")),
            }
            if terms.is_empty() {
                "anything".into()
            } else {
                terms.join(" + ")
            }
        });
        if alternatives.is_empty() {
            "nothing".into()
        } else {
            spelled.collect::<Vec<_>>().join(" | ")
        }
    }
}
