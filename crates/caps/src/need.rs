//! The names by which static entries refer to requirements.

use std::fmt;

use glisten_grammar::{Availability, Capability, Extension};

use crate::{Atom, AtomSet, Feature, Requirement, Term};

/// What one use of an op, type or decoration asks for. Small, and cheap to compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    Feature(Feature),
    Atom(Atom),
    /// What the SPIR-V grammar says of an instruction or enumerant. It binds the `spirv` target only.
    Grammar(&'static Availability),
}

impl Need {
    pub const fn capability(capability: Capability) -> Need {
        Need::Atom(Atom::capability(capability))
    }

    pub const fn extension(extension: Extension) -> Need {
        Need::Atom(Atom::extension(extension))
    }

    /// The need of a grammar entry, unless every shader module meets it.
    pub fn of_entry(entry: &'static Availability) -> Option<Need> {
        let free = |c: &Capability| matches!(*c, Capability::Shader | Capability::Matrix);
        let enabled = entry.capabilities.is_empty() || entry.capabilities.iter().any(free);
        (entry.since != Some(0) || !enabled).then_some(Need::Grammar(entry))
    }

    /// If SPIR-V 1.`minor` meets the need by just one alternative and with no extension: the capability that this
    /// takes, if any. Most needs are so, and then no requirement has to be built.
    pub(crate) fn in_core(self, minor: u8) -> Option<Option<Atom>> {
        let is_core = |entry: &Availability| entry.since.is_some_and(|since| since <= minor);
        let (atom, entry) = self.only_atom()?;
        let own = atom.map_or(Some(true), |atom| {
            Some(is_core(atom.as_capability()?.info()?.availability))
        })?;
        (own && entry.is_none_or(is_core)).then_some(atom)
    }

    /// The same where the one alternative takes extensions: its capability, and the extensions for that and for the need.
    pub(crate) fn by_extension(self, minor: u8) -> Option<[Option<Atom>; 3]> {
        let offer = |entry: &Availability| match entry.extensions {
            _ if entry.since.is_some_and(|since| since <= minor) => Some(None),
            &[only] => Some(Some(Atom::extension(only))),
            [] if entry.since.is_none() => Some(None),
            _ => None,
        };
        let (atom, entry) = self.only_atom()?;
        let of_atom = atom
            .and_then(Atom::as_capability)
            .and_then(Capability::info)
            .map(|own| own.availability);
        // An entry that entered the core with its capability is in that capability's extensions too.
        let entry = entry.filter(|entry| {
            !entry.extensions.is_empty() || of_atom.is_none_or(|own| own.since != entry.since)
        });
        Some([
            atom,
            of_atom.map_or(Some(None), offer)?,
            entry.map_or(Some(None), offer)?,
        ])
    }

    /// The atom that SPIR-V takes for the need, if any, and its grammar entry. `None` if there is a choice.
    fn only_atom(self) -> Option<(Option<Atom>, Option<&'static Availability>)> {
        match self {
            Need::Atom(atom) if atom.as_capability().is_some() || atom.as_extension().is_some() => {
                Some((Some(atom), None))
            }
            Need::Atom(_) => None,
            Need::Feature(feature) => match feature.formula().0 {
                [[Term::Atom(first)], ..] => Need::Atom(*first).only_atom(),
                _ => None,
            },
            Need::Grammar(entry) => match *entry.capabilities {
                [] => Some((None, Some(entry))),
                [only] => Some((Some(Atom::capability(only)), Some(entry))),
                _ => None,
            },
        }
    }

    /// Whether `atoms` meet the need, if that can be told without building its requirement.
    pub(crate) fn is_plainly_met(self, atoms: &AtomSet, minor: u8) -> bool {
        let is_offered = |entry: &Availability| {
            entry.since.is_some_and(|since| since <= minor)
                || entry
                    .extensions
                    .iter()
                    .any(|&extension| atoms.contains(Atom::extension(extension)))
        };
        let is_usable = |atom: Atom| {
            atoms.contains(atom)
                && atom
                    .as_capability()
                    .and_then(Capability::info)
                    .is_none_or(|entry| is_offered(entry.availability))
        };
        match self {
            Need::Atom(atom) => is_usable(atom),
            Need::Feature(_) => false,
            Need::Grammar(entry) => {
                is_offered(entry)
                    && entry
                        .capabilities
                        .iter()
                        .any(|&it| is_usable(Atom::capability(it)))
            }
        }
    }

    pub fn requirement(self) -> Requirement {
        match self {
            Need::Feature(feature) => feature.requirement(),
            Need::Atom(atom) => usable(atom),
            Need::Grammar(entry) if entry.capabilities.is_empty() => offered(entry),
            Need::Grammar(entry) => {
                // An entry that entered the core with its capability is in that capability's extensions too.
                let is_implied = |c: Capability| {
                    entry.extensions.is_empty()
                        && c.info()
                            .is_some_and(|own| own.availability.since == entry.since)
                };
                // No shader can declare what is OpenCL's.
                let is_open =
                    |&&c: &&Capability| c != Capability::Kernel || entry.capabilities.len() == 1;
                Requirement::any(entry.capabilities.iter().filter(is_open).map(|&c| {
                    match usable(Atom::capability(c)) {
                        alone if is_implied(c) => alone,
                        alone => alone.and(&offered(entry)),
                    }
                }))
            }
        }
    }
}

/// The SPIR-V versions and extensions that have a grammar entry.
fn offered(entry: &Availability) -> Requirement {
    if entry.since.is_none() && entry.extensions.is_empty() {
        return Requirement::all_of([Atom::spirv_1_0]);
    }
    let alternatives = entry.since.map(Atom::spirv_version).into_iter();
    Requirement::any(
        alternatives
            .chain(entry.extensions.iter().map(|&e| Atom::extension(e)))
            .map(|atom| Requirement::all_of([atom])),
    )
}

/// An atom together with what it takes to declare it.
pub(crate) fn usable(atom: Atom) -> Requirement {
    let alone = Requirement::all_of([atom]);
    match atom.as_capability().and_then(Capability::info) {
        Some(entry) if entry.availability.since != Some(0) => {
            alone.and(&offered(entry.availability))
        }
        _ => alone,
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Need::Feature(feature) => write!(f, "{feature:?}"),
            Need::Atom(atom) => write!(f, "{atom}"),
            Need::Grammar(_) => write!(f, "{}", self.requirement()),
        }
    }
}
