//! Requirements as static data, for the entries of tables.

use crate::need::usable;
use crate::{Atom, Feature, Requirement, Stages};

/// An OR of ANDs of terms, as [`formula!`](crate::formula) spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Formula(pub &'static [&'static [Term]]);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Atom(Atom),
    Stages(Stages),
    Feature(Feature),
    Group(Formula),
}

/// Spells a [`Formula`]: `formula![sm_6_0 | metal_2_1 & [fragment | compute] | (GL EXT_multiview)]`.
///
/// A bare word is a target, version, client, stage or alias. `(GL name)` is a GLSL extension without its
/// prefix, `(SPV name)` a SPIR-V extension, and `(spv name)` a SPIR-V capability. Square brackets group.
#[macro_export]
macro_rules! formula {
    (@ $name:ident) => { $crate::Term::$name };
    (@ (spv $name:ident)) => { $crate::Term::Atom($crate::Atom::capability($crate::Capability::$name)) };
    (@ (SPV $name:ident)) => { $crate::Term::Atom($crate::Atom::extension($crate::Extension::$name)) };
    (@ (GL $name:ident)) => { $crate::Term::Atom($crate::Atom::glsl_extension($crate::GlslExtension::$name)) };
    (@ [$($inner:tt)*]) => { $crate::Term::Group($crate::formula![$($inner)*]) };
    ($($($term:tt)&+)|+) => { const { $crate::Formula(&[$(&[$($crate::formula![@ $term]),+]),+]) } };
}

impl Formula {
    pub const NEVER: Formula = Formula(&[]);
    pub const ALWAYS: Formula = Formula(&[&[]]);

    pub fn requirement(self) -> Requirement {
        Requirement::any(
            self.0
                .iter()
                .map(|terms| Requirement::all(terms.iter().map(|t| t.requirement()))),
        )
    }
}

impl Term {
    pub fn requirement(self) -> Requirement {
        match self {
            Term::Atom(atom) => usable(atom),
            Term::Stages(stages) => Requirement::stages(stages),
            Term::Feature(feature) => feature.requirement(),
            Term::Group(formula) => formula.requirement(),
        }
    }
}
