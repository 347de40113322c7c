//! What Vulkan's GLSL gets as SPIR-V has it, through `GL_EXT_spirv_intrinsics`.
//!
//! That is every op, built-in, mode and decoration that has no entry, so a vendor's extension needs none.

use glisten_caps::{Formula, Need, formula};
use glisten_grammar::{Capability, Decoration, StorageClass};
use glisten_ir::Op;

use super::{
    Facts, Language, built_ins, images, interface, is_of_heaps, is_structural, memory, spellings,
};
use crate::FeatureUse;

pub const VERBATIM: Formula = formula![(GL EXT_spirv_intrinsics) & glsl_450 & vulkan];

pub fn is_verbatim(used: FeatureUse) -> bool {
    let glsl = Facts::of(Language::Glsl);
    let has_entry = |op, facts| spellings(op, glsl | facts).next().is_some();
    match used {
        _ if is_of_heaps(used) => false,
        FeatureUse::Op(op, _) => is_callable(op) && !has_entry(op, Facts::NONE),
        FeatureUse::GroupOp(op, operation, _) => !has_entry(op, Facts::of_group(operation)),
        FeatureUse::ImageOp(op, image, operands) => {
            let lookup = images::Lookup::new(op, image, operands);
            is_callable(op) && images::spell(Language::Glsl, lookup).is_none()
        }
        FeatureUse::AtomicOp(_, _, StorageClass::AtomicCounter | StorageClass::Image) => false,
        FeatureUse::AtomicOp(op, scalar, class) => {
            memory::atomic(Language::Glsl, op, scalar, class).is_none()
        }
        FeatureUse::BuiltIn(built_in, class) => built_ins::entries(Language::Glsl, built_in, class)
            .next()
            .is_none(),
        FeatureUse::Mode(mode) => interface::modes(mode).next().is_none(),
        // It is said of a block of built-ins, which is not declared.
        FeatureUse::Decoration(Decoration::PassthroughNV) => false,
        FeatureUse::Decoration(decoration) => {
            interface::decoration_need(decoration) == Formula::NEVER
        }
        FeatureUse::Variant(need) => VARIANTS_OF_OPS
            .iter()
            .any(|&capability| need == Need::capability(capability)),
        _ => false,
    }
}

const VARIANTS_OF_OPS: [Capability; 3] = [
    Capability::AtomicFloat16VectorNV,
    Capability::BFloat16DotProductKHR,
    Capability::CooperativeMatrixLayoutsARM,
];

/// Whether a call of a function can stand for an op.
fn is_callable(op: Op) -> bool {
    // glslang would declare their stages with the capabilities of the extensions that replaced NVIDIA's.
    const OF_OLD_STAGES: [Op; 6] = [
        Op::TraceNV,
        Op::TraceMotionNV,
        Op::ExecuteCallableNV,
        Op::IgnoreIntersectionNV,
        Op::TerminateRayNV,
        Op::WritePackedPrimitiveIndices4x8NV,
    ];
    op.info().is_some() && !is_structural(op) && !OF_OLD_STAGES.contains(&op)
}
