//! How GLSL, HLSL, MSL and WGSL spell each feature use, and what that spelling needs.
//!
//! The capability analysis and the printers read the same entries, so they agree on what a language has.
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
mod entry;

mod arithmetic;
pub mod built_ins;
pub mod images;
pub mod interface;
pub mod memory;
mod stages;
mod subgroups;
pub mod types;
mod verbatim;

pub use arithmetic::COOPERATIVE_MATRICES;
pub use entry::{Facts, Gives, Spelling};
use glisten_caps::{Atom, AtomSet, Formula, Requirement, formula};
use glisten_grammar::{BuiltIn, Dim, GroupOperation, Kind, MemoryModel, StorageClass};
pub use verbatim::{VERBATIM, is_verbatim};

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

    /// This language's column of an entry.
    pub fn pick<T: Copy>(self, columns: [T; 4]) -> T {
        columns[self as usize]
    }
}

/// What a feature use needs: an alternative for each spelling in each language. A language with none lacks it.
///
/// Alternatives for the `spirv` target are ignored, so an entry may name a portable alias.
pub fn requirement(used: FeatureUse) -> Requirement {
    Requirement::any(Language::ALL.into_iter().map(|language| {
        requirement_in(language, used).and(&Requirement::all_of([language.atom()]))
    }))
}

fn requirement_in(language: Language, used: FeatureUse) -> Requirement {
    let of_op = |op, facts| any_of(spellings(op, Facts::of(language) | facts));
    match used {
        _ if is_of_heaps(used) => HEAPS.requirement(),
        _ if language == Language::Glsl && is_verbatim(used) => VERBATIM.requirement(),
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
        FeatureUse::BuiltIn(built_in, class) => {
            let entries = built_ins::entries(language, built_in, class);
            Requirement::any(entries.map(|entry| entry.need.requirement()))
        }
        FeatureUse::Mode(mode) => {
            Requirement::any(interface::modes(mode).map(|entry| entry.need.requirement()))
        }
        FeatureUse::Image(image) => {
            Requirement::all(types::image_needs(language, image).map(Formula::requirement))
        }
        _ => formula_of(used).requirement(),
    }
}

const HEAPS: Formula = formula![(GL EXT_descriptor_heap) & glsl_450 & vulkan];

/// What SPIR-V views a descriptor heap with. A pass makes arrays of resources out of it.
fn is_of_heaps(used: FeatureUse) -> bool {
    matches!(
        used,
        FeatureUse::BuiltIn(BuiltIn::ResourceHeapEXT | BuiltIn::SamplerHeapEXT, _)
            | FeatureUse::Type(
                Op::TypeRuntimeArray | Op::TypeUntypedPointerKHR | Op::TypeBufferEXT
            )
            | FeatureUse::Op(
                Op::UntypedVariableKHR
                    | Op::UntypedAccessChainKHR
                    | Op::BufferPointerEXT
                    | Op::ConstantSizeOfEXT,
                _
            )
            | FeatureUse::Decoration(glisten_grammar::Decoration::ArrayStrideIdEXT)
    )
}

fn any_of(spellings: impl IntoIterator<Item = Spelling>) -> Requirement {
    let all_needs =
        |spelling: Spelling| Requirement::all(spelling.needs.iter().map(|need| need.requirement()));
    Requirement::any(spellings.into_iter().map(all_needs))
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

/// For the feature uses that have one entry for all languages.
fn formula_of(used: FeatureUse) -> Formula {
    match used {
        FeatureUse::Model(model) => interface::model_need(model),

        FeatureUse::Decoration(decoration) => interface::decoration_need(decoration),
        FeatureUse::Storage(class) => interface::storage_need(class),
        FeatureUse::Descriptors { kind, sized } => interface::array_need(kind, sized),
        FeatureUse::NonUniform(_) => formula![non_uniform | wgsl],
        FeatureUse::Scalar(scalar, _) => types::scalar_need(scalar),
        FeatureUse::Matrix(scalar) if scalar.is_float() => types::scalar_need(scalar),
        FeatureUse::Type(op) => types::other_need(op),
        FeatureUse::Variant(need) => types::variant_need(need),
        // Availability and visibility become `coherent`, and barriers order more than they are asked to.
        FeatureUse::MemoryModel(
            MemoryModel::Simple | MemoryModel::GLSL450 | MemoryModel::Vulkan,
        ) => Formula::ALWAYS,
        FeatureUse::Enumerant(Kind::FPRoundingMode | Kind::FPEncoding, _) => Formula::NEVER,
        FeatureUse::Enumerant(..) => Formula::ALWAYS,
        _ => Formula::NEVER,
    }
}

/// The items whose conditions hold.
pub fn present<T>(items: impl IntoIterator<Item = (bool, T)>) -> impl Iterator<Item = T> {
    items
        .into_iter()
        .filter_map(|(is_present, item)| is_present.then_some(item))
}

/// The words whose conditions hold, with `separator` between them.
pub fn joined(words: &[(bool, &str)], separator: &str) -> String {
    present(words.iter().copied())
        .collect::<Vec<_>>()
        .join(separator)
}

/// The spellings of an op that fit `facts`, best first.
pub fn spellings(op: Op, facts: Facts) -> impl Iterator<Item = Spelling> {
    let entries = arithmetic::entries(op)
        .iter()
        .chain(subgroups::entries(op))
        .chain(stages::entries(op));
    entries
        .filter(move |entry| entry.fits(facts))
        .map(entry::Entry::spelling)
}

/// Ops that every language has as syntax, or that passes rewrite, so that they have no entry.
pub fn is_structural(op: Op) -> bool {
    use glisten_ir::ops::{INTRINSIC, PARAM};
    #[rustfmt::skip]
    const OPS: &[Op] = &[
        Op::Variable, Op::Load, Op::Store, Op::AccessChain, Op::InBoundsAccessChain, Op::FunctionCall, PARAM,
        Op::CompositeConstruct, Op::CompositeExtract, Op::CompositeInsert, Op::VectorShuffle,
        Op::VectorInsertDynamic, Op::CopyObject, Op::CopyLogical, Op::CopyMemory, Op::Modf, Op::Frexp, Op::Nop,
        Op::SampledImage, Op::Image, Op::ControlBarrier, Op::MemoryBarrier, Op::ExpectKHR, Op::AssumeTrueKHR,
        Op::CompositeConstructReplicateEXT, INTRINSIC,
        Op::ConvertPtrToU, Op::ConvertUToPtr,
    ];
    OPS.contains(&op)
}

impl Facts {
    /// For the operand of a ray query's op that picks an intersection.
    pub fn of_intersection(is_committed: bool) -> Facts {
        if is_committed {
            entry::COMMITTED
        } else {
            Facts::NONE
        }
    }

    pub fn of_group(operation: GroupOperation) -> Facts {
        match operation {
            GroupOperation::Reduce => entry::REDUCE,
            GroupOperation::InclusiveScan => entry::INCLUSIVE,
            GroupOperation::ExclusiveScan => entry::EXCLUSIVE,
            GroupOperation::ClusteredReduce => entry::CLUSTERED,
            _ => Facts::NONE,
        }
    }
}
