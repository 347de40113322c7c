//! Named requirements, which static rows in other crates refer to.

use std::fmt;

use glisten_grammar::{Availability, Capability, Extension};

use crate::{Atom, GlslExtension, Requirement, Stages};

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

    pub fn requirement(self) -> Requirement {
        match self {
            Need::Feature(feature) => feature.requirement(),
            Need::Atom(atom) => usable(atom),
            Need::Grammar(row) if row.capabilities.is_empty() => offered(row),
            Need::Grammar(row) => {
                // A row that entered the core with its capability is in that capability's extensions too.
                let is_implied = |c: Capability| {
                    row.extensions.is_empty()
                        && c.info().is_some_and(|own| own.availability.since == row.since)
                };
                any(row.capabilities.iter().map(|&c| match usable(Atom::capability(c)) {
                    alone if is_implied(c) => alone,
                    alone => alone.and(&offered(row)),
                }))
            }
        }
    }
}

fn any(requirements: impl Iterator<Item = Requirement>) -> Requirement {
    requirements.reduce(|a, b| a.or(&b)).unwrap_or(Requirement::NEVER)
}

/// The SPIR-V versions and extensions that have a grammar row.
fn offered(row: &Availability) -> Requirement {
    if row.since.is_none() && row.extensions.is_empty() {
        return Requirement::all_of([Atom::spirv_1_0]);
    }
    let ways = row.since.map(Atom::spirv_version).into_iter();
    any(ways
        .chain(row.extensions.iter().map(|&e| Atom::extension(e)))
        .map(|atom| Requirement::all_of([atom])))
}

/// An atom together with what it takes to declare it.
fn usable(atom: Atom) -> Requirement {
    let alone = Requirement::all_of([atom]);
    match atom.as_capability().and_then(Capability::info) {
        Some(row) if row.availability.since != Some(0) => alone.and(&offered(row.availability)),
        _ => alone,
    }
}

macro_rules! atom {
    ($name:ident) => {
        Atom::$name
    };
    ((spv $name:ident)) => {
        Atom::capability(Capability::$name)
    };
    ((SPV $name:ident)) => {
        Atom::extension(Extension::$name)
    };
    ((GL $name:ident)) => {
        Atom::glsl_extension(GlslExtension::$name)
    };
}

macro_rules! features {
    ($($name:ident = $($($atom:tt)&+)|+;)*) => {
        /// A portable alias: one name for each target's way to have something.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Feature { $($name),* }

        impl Feature {
            pub const ALL: &[Feature] = &[$(Feature::$name),*];

            fn alternatives(self) -> &'static [&'static [Atom]] {
                static ROWS: &[&[&[Atom]]] = &[$(&[$(&[$(atom!($atom)),+]),+]),*];
                ROWS[self as usize]
            }
        }
    };
}

features! {
    float16 = (spv Float16) | (GL EXT_shader_explicit_arithmetic_types_float16) | sm_6_2 | metal | wgsl;
    float64 = (spv Float64) | glsl_400 | (GL ARB_gpu_shader_fp64) & glsl_330 | hlsl;
    int8 = (spv Int8) | (GL EXT_shader_explicit_arithmetic_types_int8) | metal;
    int16 = (spv Int16) | (GL EXT_shader_explicit_arithmetic_types_int16) | sm_6_2 | metal;
    int64 = (spv Int64) | (GL EXT_shader_explicit_arithmetic_types_int64) | sm_6_0 | metal_2_2;
    atomic_int64 = (spv Int64Atomics) | (GL EXT_shader_atomic_int64) | sm_6_6;
    fine_derivatives = (spv DerivativeControl) | glsl_450 | hlsl | wgsl;
    subgroup_basic = (spv GroupNonUniform) | (GL KHR_shader_subgroup_basic) | sm_6_0 | metal_2_1;
    subgroup_vote = (spv GroupNonUniformVote) | (GL KHR_shader_subgroup_vote) | sm_6_0 | metal_2_1;
    subgroup_ballot = (spv GroupNonUniformBallot) | (GL KHR_shader_subgroup_ballot) | sm_6_0 | metal_2_1;
    subgroup_shuffle = (spv GroupNonUniformShuffle) | (GL KHR_shader_subgroup_shuffle) | sm_6_0 | metal_2_1;
    subgroup_shuffle_relative = (spv GroupNonUniformShuffleRelative)
        | (GL KHR_shader_subgroup_shuffle_relative) | sm_6_0 | metal_2_1;
    subgroup_arithmetic = (spv GroupNonUniformArithmetic) | (GL KHR_shader_subgroup_arithmetic)
        | sm_6_0 | metal_2_1;
    subgroup_clustered = (spv GroupNonUniformClustered) | (GL KHR_shader_subgroup_clustered);
    subgroup_quad = (spv GroupNonUniformQuad) | (GL KHR_shader_subgroup_quad) | sm_6_0 | metal_2_1;
    non_uniform = (spv ShaderNonUniform) | (GL EXT_nonuniform_qualifier) | sm_5_1 | metal;
    atomic_float16_add = (spv AtomicFloat16AddEXT) & (SPV SPV_EXT_shader_atomic_float_add)
        | (GL EXT_shader_atomic_float2);
}

impl Feature {
    pub fn requirement(self) -> Requirement {
        let all = |atoms: &&[Atom]| {
            atoms.iter().map(|&atom| usable(atom)).fold(Requirement::stages(Stages::ALL), |a, b| a.and(&b))
        };
        any(self.alternatives().iter().map(all))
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
