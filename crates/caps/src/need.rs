//! The names by which static rows refer to requirements.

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

    /// The need of a grammar row, unless every shader module meets it.
    pub fn of_row(row: &'static Availability) -> Option<Need> {
        let free = |c: &Capability| matches!(*c, Capability::Shader | Capability::Matrix);
        let enabled = row.capabilities.is_empty() || row.capabilities.iter().any(free);
        (row.since != Some(0) || !enabled).then_some(Need::Grammar(row))
    }

    /// If SPIR-V 1.`minor` meets the need in just one way and with no extension: the capability that this
    /// takes, if any. Most needs are so, and then no requirement has to be built.
    pub(crate) fn in_core(self, minor: u8) -> Option<Option<Atom>> {
        let is_core = |row: &Availability| row.since.is_some_and(|since| since <= minor);
        let (atom, row) = self.only_atom()?;
        let own = atom.map_or(Some(true), |atom| {
            Some(is_core(atom.as_capability()?.info()?.availability))
        })?;
        (own && row.is_none_or(is_core)).then_some(atom)
    }

    /// The same where the one way takes extensions: its capability, and the extensions for that and for the need.
    pub(crate) fn by_extension(self, minor: u8) -> Option<[Option<Atom>; 3]> {
        let offer = |row: &Availability| match row.extensions {
            _ if row.since.is_some_and(|since| since <= minor) => Some(None),
            &[only] => Some(Some(Atom::extension(only))),
            [] if row.since.is_none() => Some(None),
            _ => None,
        };
        let (atom, row) = self.only_atom()?;
        let of_atom = atom
            .and_then(Atom::as_capability)
            .and_then(Capability::info)
            .map(|own| own.availability);
        // A row that entered the core with its capability is in that capability's extensions too.
        let row = row.filter(|row| {
            !row.extensions.is_empty() || of_atom.is_none_or(|own| own.since != row.since)
        });
        Some([
            atom,
            of_atom.map_or(Some(None), offer)?,
            row.map_or(Some(None), offer)?,
        ])
    }

    /// The atom that SPIR-V takes for the need, if any, and its grammar row. `None` if there is a choice.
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
            Need::Grammar(row) => match *row.capabilities {
                [] => Some((None, Some(row))),
                [only] => Some((Some(Atom::capability(only)), Some(row))),
                _ => None,
            },
        }
    }

    /// Whether `atoms` meet the need, if that can be told without building its requirement.
    pub(crate) fn is_plainly_met(self, atoms: &AtomSet, minor: u8) -> bool {
        let is_offered = |row: &Availability| {
            row.since.is_some_and(|since| since <= minor)
                || row
                    .extensions
                    .iter()
                    .any(|&extension| atoms.contains(Atom::extension(extension)))
        };
        let is_usable = |atom: Atom| {
            atoms.contains(atom)
                && atom
                    .as_capability()
                    .and_then(Capability::info)
                    .is_none_or(|row| is_offered(row.availability))
        };
        match self {
            Need::Atom(atom) => is_usable(atom),
            Need::Feature(_) => false,
            Need::Grammar(row) => {
                is_offered(row)
                    && row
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
            Need::Grammar(row) if row.capabilities.is_empty() => offered(row),
            Need::Grammar(row) => {
                // A row that entered the core with its capability is in that capability's extensions too.
                let is_implied = |c: Capability| {
                    row.extensions.is_empty()
                        && c.info()
                            .is_some_and(|own| own.availability.since == row.since)
                };
                // No shader can declare what is OpenCL's.
                let is_open =
                    |&&c: &&Capability| c != Capability::Kernel || row.capabilities.len() == 1;
                Requirement::any(row.capabilities.iter().filter(is_open).map(|&c| {
                    match usable(Atom::capability(c)) {
                        alone if is_implied(c) => alone,
                        alone => alone.and(&offered(row)),
                    }
                }))
            }
        }
    }
}

/// The SPIR-V versions and extensions that have a grammar row.
fn offered(row: &Availability) -> Requirement {
    if row.since.is_none() && row.extensions.is_empty() {
        return Requirement::all_of([Atom::spirv_1_0]);
    }
    let ways = row.since.map(Atom::spirv_version).into_iter();
    Requirement::any(
        ways.chain(row.extensions.iter().map(|&e| Atom::extension(e)))
            .map(|atom| Requirement::all_of([atom])),
    )
}

/// An atom together with what it takes to declare it.
pub(crate) fn usable(atom: Atom) -> Requirement {
    let alone = Requirement::all_of([atom]);
    match atom.as_capability().and_then(Capability::info) {
        Some(row) if row.availability.since != Some(0) => alone.and(&offered(row.availability)),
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
