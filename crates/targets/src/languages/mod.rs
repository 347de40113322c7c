//! How GLSL, HLSL, MSL and WGSL spell each feature use, and what that spelling needs.
//!
//! The capability analysis and the printers read the same rows, so they agree on what a language has.
//!
//! A template is that of a `__target_intrinsic`, with more placeholders:
//!
//! | Placeholder | Stands for |
//! | --- | --- |
//! | `$0`, `$point` | An operand, by number or, for images and atomics, by role |
//! | `$i:1`, `$u:lod` | An integer operand as 32-bit signed or unsigned |
//! | `$n:0` | An integer operand as unsigned, of its own width |
//! | `$T`, `$U`, `$F` | The type of the result; that shape of 32-bit unsigned integers, and of floats |
//! | `$r` | A variable for the result, which makes the template a list of statements |
//!
//! `@name` in place of a template asks for a function of that name, made from the op's formula in
//! [`glisten_ir::expand`].

#[macro_use]
mod row;

mod arithmetic;
pub mod built_ins;
pub mod images;
pub mod interface;
pub mod memory;
mod subgroups;
pub mod types;

use glisten_caps::{Atom, AtomSet, Formula, Requirement, formula};
use glisten_grammar::{BuiltIn, Dim, GroupOperation, Kind, MemoryModel, StorageClass};
pub use row::{Facts, Gives, Spelling};

use super::FeatureUse;
use glisten_ir::{Op, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Glsl,
    Hlsl,
    Msl,
    Wgsl,
}

impl Language {
    pub const ALL: [Language; 4] = [
        Language::Glsl,
        Language::Hlsl,
        Language::Msl,
        Language::Wgsl,
    ];

    pub fn atom(self) -> Atom {
        self.pick([Atom::glsl, Atom::hlsl, Atom::metal, Atom::wgsl])
    }

    /// The word that `--emit` takes.
    pub fn name(self) -> &'static str {
        self.pick(["glsl", "hlsl", "msl", "wgsl"])
    }

    pub fn of(profile: &AtomSet) -> Option<Language> {
        Self::ALL
            .into_iter()
            .find(|language| profile.contains(language.atom()))
    }

    /// This language's column of a row.
    pub fn pick<T: Copy>(self, columns: [T; 4]) -> T {
        columns[self as usize]
    }
}

/// The ways in which the source languages can express a feature use. A language that has no way lacks it.
///
/// Ways for the `spirv` target are ignored, so a row may name a portable alias.
pub fn requirement(used: FeatureUse) -> Requirement {
    let ways = |language: Language| {
        let needs = |spelling: Spelling| {
            Requirement::all(spelling.needs.iter().map(|need| need.requirement()))
        };
        let any_of =
            |spellings: Option<Spelling>| Requirement::any(spellings.into_iter().map(needs));
        let of_op =
            |op, facts| Requirement::any(spellings(op, Facts::of(language) | facts).map(needs));
        let ways = match used {
            FeatureUse::Op(op, _) | FeatureUse::ImageOp(op, ..) if is_structural(op) => {
                Requirement::always()
            }
            FeatureUse::Op(op, _) => of_op(op, Facts::NONE),
            FeatureUse::GroupOp(op, operation, _) => of_op(op, Facts::of_group(operation)),
            FeatureUse::ImageOp(op, image, operands) => any_of(images::spell(
                language,
                images::Lookup::new(op, image, operands),
            )),
            FeatureUse::AtomicOp(op, scalar, class) => {
                any_of(memory::atomic(language, op, scalar, class))
            }
            FeatureUse::BuiltIn(built_in, class) => Requirement::any(
                built_ins::entries(language, built_in, class).map(|row| row.need.requirement()),
            ),
            FeatureUse::Image(image) => {
                Requirement::all(types::image_needs(language, image).map(Formula::requirement))
            }
            _ => formula_of(used).requirement(),
        };
        ways.and(&Requirement::all_of([language.atom()]))
    };
    Requirement::any(Language::ALL.into_iter().map(ways))
}

/// What an author can do about a feature use that a language lacks, where there is something short to say.
pub fn advice(language: Language, used: FeatureUse) -> Option<&'static str> {
    Some(match used {
        FeatureUse::Image(image) | FeatureUse::ImageOp(_, image, _)
            if language == Language::Wgsl
                && image.storage
                && types::format(image.format).is_none() =>
        {
            "WGSL needs a storage image's format: name it, as in `layout(rgba8)`"
        }
        FeatureUse::Image(image) if image.dim == Dim::Buffer => {
            "use a storage buffer in place of a texel buffer"
        }
        FeatureUse::Image(image) if image.dim == Dim::Rect => {
            "use a 2D texture, and divide coordinates by its size"
        }
        FeatureUse::AtomicOp(_, _, StorageClass::Image) => "keep the counters in a storage buffer",
        FeatureUse::Storage(StorageClass::PhysicalStorageBuffer) => {
            "bind the buffer, and pass an index in place of the reference"
        }
        FeatureUse::Storage(StorageClass::AtomicCounter) => {
            "use `atomicAdd` on a `uint` in a storage buffer"
        }
        FeatureUse::Descriptors { sized: false, .. } => "give the array a size",
        FeatureUse::Scalar(Scalar::F64, _) | FeatureUse::Matrix(Scalar::F64) => "use `float`",
        FeatureUse::Scalar(scalar, _) if scalar.is_integer() && scalar.bits() < 32 => {
            "use `uint`, and take it apart with `bitfieldExtract`"
        }
        FeatureUse::BuiltIn(
            BuiltIn::DrawIndex | BuiltIn::BaseVertex | BuiltIn::BaseInstance,
            _,
        ) => "pass the value in a push constant or a uniform buffer",
        FeatureUse::BuiltIn(BuiltIn::PointCoord, _) => "draw each point as an instanced quad",
        _ => return None,
    })
}

/// For the feature uses that have one row for all languages.
fn formula_of(used: FeatureUse) -> Formula {
    match used {
        FeatureUse::Model(model) => interface::model_need(model),
        FeatureUse::Mode(mode) => interface::mode(mode).map_or(Formula::NEVER, |row| row.need),
        FeatureUse::Decoration(decoration) => interface::decoration_need(decoration),
        FeatureUse::Storage(class) => interface::storage_need(class),
        FeatureUse::Descriptors { kind, sized } => interface::array_need(kind, sized),
        FeatureUse::NonUniform(_) => formula![non_uniform | wgsl],
        FeatureUse::Scalar(scalar, _) => types::scalar_need(scalar),
        FeatureUse::Matrix(scalar) if scalar.is_float() => types::scalar_need(scalar),
        FeatureUse::Type(Op::TypeRayQueryKHR | Op::TypeAccelerationStructureKHR) => {
            arithmetic::RAY_QUERY
        }
        // Availability and visibility become `coherent`, and barriers order more than they are asked to.
        FeatureUse::MemoryModel(
            MemoryModel::Simple | MemoryModel::GLSL450 | MemoryModel::Vulkan,
        ) => Formula::ALWAYS,
        FeatureUse::Enumerant(Kind::FPRoundingMode | Kind::FPEncoding, _) => Formula::NEVER,
        FeatureUse::Enumerant(..) => Formula::ALWAYS,
        _ => Formula::NEVER,
    }
}

/// The words whose conditions hold.
pub fn present<'a>(
    words: impl IntoIterator<Item = (bool, &'a str)>,
) -> impl Iterator<Item = &'a str> {
    words
        .into_iter()
        .filter_map(|(is_present, word)| is_present.then_some(word))
}

/// The spellings of an op that fit `facts`, best first.
pub fn spellings(op: Op, facts: Facts) -> impl Iterator<Item = Spelling> {
    let rows = arithmetic::rows(op).iter().chain(subgroups::rows(op));
    rows.filter(move |row| row.fits(facts))
        .map(row::Row::spelling)
}

/// Ops that every language has as syntax, or that passes rewrite, so that they have no row.
pub fn is_structural(op: Op) -> bool {
    use glisten_ir::ops::{INTRINSIC, PARAM};
    #[rustfmt::skip]
    const OPS: &[Op] = &[
        Op::Variable, Op::Load, Op::Store, Op::AccessChain, Op::InBoundsAccessChain, Op::FunctionCall, PARAM,
        Op::CompositeConstruct, Op::CompositeExtract, Op::CompositeInsert, Op::VectorShuffle,
        Op::VectorInsertDynamic, Op::CopyObject, Op::CopyLogical, Op::CopyMemory, Op::Modf, Op::Frexp, Op::Nop,
        Op::SampledImage, Op::Image, Op::ControlBarrier, Op::MemoryBarrier, Op::ExpectKHR, Op::AssumeTrueKHR,
        Op::CompositeConstructReplicateEXT, INTRINSIC,
    ];
    OPS.contains(&op)
}

impl Facts {
    pub fn of_group(operation: GroupOperation) -> Facts {
        match operation {
            GroupOperation::Reduce => row::REDUCE,
            GroupOperation::InclusiveScan => row::INCLUSIVE,
            GroupOperation::ExclusiveScan => row::EXCLUSIVE,
            GroupOperation::ClusteredReduce => row::CLUSTERED,
            _ => Facts::NONE,
        }
    }
}
