//! Atoms: single features, numbered densely so that a set of them is a few words.

use std::fmt;

use glisten_grammar::{Capability, Extension, Kind};

use crate::vulkan::FEATURES;
use crate::{GlslExtension, Term};

/// Numbered in this order: the table below, SPIR-V capabilities, SPIR-V extensions, GLSL extensions,
/// Vulkan features, and a project's own atoms.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Atom(u16);

macro_rules! atoms {
    ($($name:ident $(: $($implied:ident),+)?;)*) => {
        enum Position { $($name),* }

        impl Atom {
            $(pub const $name: Atom = Atom(Position::$name as u16);)*
        }

        impl Term {
            $(pub const $name: Term = Term::Atom(Atom::$name);)*
        }

        /// Each atom's name and the atoms that it implies directly.
        const TABLE: &[(&str, &[Atom])] = &[$((stringify!($name), &[$($(Atom::$implied),+)?])),*];
    };
}

atoms! {
    spirv; glsl; hlsl; metal; wgsl;
    vulkan; opengl;
    spirv_1_0: spirv; spirv_1_1: spirv_1_0; spirv_1_2: spirv_1_1; spirv_1_3: spirv_1_2;
    spirv_1_4: spirv_1_3; spirv_1_5: spirv_1_4; spirv_1_6: spirv_1_5;
    glsl_330: glsl; glsl_400: glsl_330; glsl_410: glsl_400; glsl_420: glsl_410; glsl_430: glsl_420;
    glsl_440: glsl_430; glsl_450: glsl_440; glsl_460: glsl_450;
    essl_300: glsl; essl_310: essl_300; essl_320: essl_310;
    sm_5_0: hlsl; sm_5_1: sm_5_0; sm_6_0: sm_5_1; sm_6_1: sm_6_0; sm_6_2: sm_6_1; sm_6_3: sm_6_2;
    sm_6_4: sm_6_3; sm_6_5: sm_6_4; sm_6_6: sm_6_5; sm_6_7: sm_6_6; sm_6_8: sm_6_7;
    metal_2_0: metal; metal_2_1: metal_2_0; metal_2_2: metal_2_1; metal_2_3: metal_2_2;
    metal_2_4: metal_2_3; metal_3_0: metal_2_4; metal_3_1: metal_3_0;
    wgsl_subgroups: wgsl; hlsl_spirv: sm_6_0;
}

/// No two atoms of one group can hold together.
const EXCLUSIVE: &[&[Atom]] = &[
    &Atom::TARGETS,
    &[Atom::vulkan, Atom::opengl],
    &[Atom::glsl_330, Atom::essl_300],
];

const CAPABILITIES: usize = TABLE.len();
const EXTENSIONS: usize = CAPABILITIES + Kind::Capability.enumerants().len();
const GLSL_EXTENSIONS: usize = EXTENSIONS + Extension::ALL.len();
const VULKAN_FEATURES: usize = GLSL_EXTENSIONS + GlslExtension::ALL.len();
const BUILT_IN: usize = VULKAN_FEATURES + FEATURES.len();
const WORDS: usize = (BUILT_IN + glisten_base::limits::OWN_CAPABILITIES.most as usize).div_ceil(64);

impl Atom {
    pub const TARGETS: [Atom; 5] = [Atom::spirv, Atom::glsl, Atom::hlsl, Atom::metal, Atom::wgsl];

    pub const fn spirv_version(minor: u8) -> Atom {
        assert!(minor <= 6);
        Atom(Atom::spirv_1_0.0 + minor as u16)
    }

    /// `None` for a capability that the grammar lacks.
    pub const fn try_capability(capability: Capability) -> Option<Atom> {
        match Kind::Capability.position(capability.0) {
            Some(position) => Some(Atom((CAPABILITIES + position) as u16)),
            None => None,
        }
    }

    pub const fn capability(capability: Capability) -> Atom {
        Self::try_capability(capability).expect("the grammar has the capability")
    }

    pub const fn extension(extension: Extension) -> Atom {
        Atom(EXTENSIONS as u16 + extension as u16)
    }

    pub const fn glsl_extension(extension: GlslExtension) -> Atom {
        Atom(GLSL_EXTENSIONS as u16 + extension as u16)
    }

    pub fn as_capability(self) -> Option<Capability> {
        let position = usize::from(self.0).checked_sub(CAPABILITIES)?;
        Kind::Capability
            .enumerants()
            .get(position)
            .map(|entry| Capability(entry.value))
    }

    pub fn as_extension(self) -> Option<Extension> {
        Extension::ALL
            .get(usize::from(self.0).checked_sub(EXTENSIONS)?)
            .copied()
    }

    pub fn as_glsl_extension(self) -> Option<GlslExtension> {
        GlslExtension::ALL
            .get(usize::from(self.0).checked_sub(GLSL_EXTENSIONS)?)
            .copied()
    }

    pub fn as_vulkan_feature(self) -> Option<&'static str> {
        FEATURES
            .get(usize::from(self.0).checked_sub(VULKAN_FEATURES)?)
            .copied()
    }

    pub fn vulkan_feature(name: &str) -> Option<Atom> {
        FEATURES
            .iter()
            .position(|&known| known == name)
            .map(|index| Atom((VULKAN_FEATURES + index) as u16))
    }

    pub(crate) fn own(index: usize) -> Atom {
        Atom((BUILT_IN + index) as u16)
    }

    /// Its index among the project's own atoms.
    pub fn as_own(self) -> Option<usize> {
        usize::from(self.0).checked_sub(BUILT_IN)
    }

    pub fn is_version(self) -> bool {
        (Atom::spirv_1_0..=Atom::metal_3_1).contains(&self)
    }

    /// For a target, the version that is meant when none is named. Any other atom is itself.
    pub fn default_version(self) -> Atom {
        match self {
            Atom::spirv => Atom::spirv_1_0,
            Atom::glsl => Atom::glsl_450,
            Atom::hlsl => Atom::sm_6_0,
            Atom::metal => Atom::metal_2_3,
            other => other,
        }
    }

    /// Every atom but a project's own.
    pub fn all() -> impl Iterator<Item = Atom> {
        (0..BUILT_IN as u16).map(Atom)
    }

    pub fn from_name(name: &str) -> Option<Atom> {
        let capability = || Kind::Capability.enumerant_named(name.strip_prefix("spv")?);
        (TABLE
            .iter()
            .position(|entry| entry.0 == name)
            .map(|position| Atom(position as u16)))
        .or_else(|| capability().map(|entry| Atom::capability(Capability(entry.value))))
        .or_else(|| Extension::from_name(name).map(Atom::extension))
        .or_else(|| GlslExtension::from_name(name).map(Atom::glsl_extension))
        .or_else(|| Atom::vulkan_feature(name))
    }

    fn for_each_implied(self, mut visit: impl FnMut(Atom)) {
        match usize::from(self.0) {
            position @ ..CAPABILITIES => {
                for &implied in TABLE[position].1 {
                    visit(implied);
                }
            }
            position @ CAPABILITIES..EXTENSIONS => {
                let entry = &Kind::Capability.enumerants()[position - CAPABILITIES];
                for &implied in entry.availability.capabilities {
                    visit(Atom::capability(implied));
                }
                visit(Atom::spirv_1_0);
            }
            EXTENSIONS..GLSL_EXTENSIONS | VULKAN_FEATURES..BUILT_IN => visit(Atom::spirv_1_0),
            GLSL_EXTENSIONS..VULKAN_FEATURES => visit(Atom::glsl),
            // The vocabulary that declares an own atom adds what it implies.
            _ => {}
        }
    }
}

impl fmt::Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (
            self.as_capability(),
            self.as_extension(),
            self.as_glsl_extension(),
        ) {
            (Some(capability), ..) => write!(f, "spv{capability:?}"),
            (_, Some(extension), _) => f.write_str(extension.name()),
            (.., Some(extension)) => f.write_str(extension.name()),
            _ => match self
                .as_vulkan_feature()
                .or(TABLE.get(usize::from(self.0)).map(|entry| entry.0))
            {
                Some(name) => f.write_str(name),
                None => write!(f, "own_{}", usize::from(self.0) - BUILT_IN),
            },
        }
    }
}

impl fmt::Debug for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AtomSet([u64; WORDS]);

impl Default for AtomSet {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl AtomSet {
    pub const EMPTY: AtomSet = AtomSet([0; WORDS]);

    /// The given atoms and all that they imply.
    pub fn closure(atoms: impl IntoIterator<Item = Atom>) -> AtomSet {
        let mut set = AtomSet::EMPTY;
        for atom in atoms {
            set.insert_with_implied(atom);
        }
        set
    }

    #[inline]
    pub fn contains(&self, atom: Atom) -> bool {
        self.0[usize::from(atom.0 / 64)] >> (atom.0 % 64) & 1 != 0
    }

    pub fn insert(&mut self, atom: Atom) {
        self.0[usize::from(atom.0 / 64)] |= 1 << (atom.0 % 64);
    }

    pub fn insert_with_implied(&mut self, atom: Atom) {
        if !self.contains(atom) {
            self.insert(atom);
            atom.for_each_implied(|implied| self.insert_with_implied(implied));
        }
    }

    pub fn union(&self, other: &AtomSet) -> AtomSet {
        AtomSet(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    pub fn without(&self, other: &AtomSet) -> AtomSet {
        AtomSet(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    pub fn is_subset(&self, other: &AtomSet) -> bool {
        self.without(other).is_empty()
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    pub fn target(&self) -> Option<Atom> {
        Atom::TARGETS
            .into_iter()
            .find(|&target| self.contains(target))
    }

    pub fn vulkan_features() -> AtomSet {
        AtomSet::closure((VULKAN_FEATURES..BUILT_IN).map(|position| Atom(position as u16)))
    }

    /// Whether the set holds an atom of the project's own.
    pub fn has_own(&self) -> bool {
        self.0[BUILT_IN / 64] >> (BUILT_IN % 64) != 0
            || self.0[BUILT_IN / 64 + 1..].iter().any(|&word| word != 0)
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::EMPTY
    }

    pub fn iter(&self) -> impl Iterator<Item = Atom> + use<> {
        self.0.into_iter().enumerate().flat_map(|(index, word)| {
            glisten_base::set_bits(word).map(move |bit| Atom((index * 64 + bit) as u16))
        })
    }

    /// The atoms that no other atom of the set implies.
    pub fn strongest(&self) -> AtomSet {
        let mut implied = AtomSet::EMPTY;
        for atom in self.iter() {
            atom.for_each_implied(|weaker| implied.insert_with_implied(weaker));
        }
        self.without(&implied)
    }

    /// Two atoms of the set that exclude each other.
    pub fn conflict(&self) -> Option<(Atom, Atom)> {
        EXCLUSIVE.iter().find_map(|group| {
            let mut present = group.iter().copied().filter(|&atom| self.contains(atom));
            present.next().zip(present.next())
        })
    }
}

impl fmt::Debug for AtomSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.strongest().iter()).finish()
    }
}
