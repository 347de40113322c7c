//! The shapes of a stage's inputs and outputs, and the locations that they take.
//!
//! The rules are those of Vulkan's chapter "Shader Interfaces".

use glisten_caps::Stage;
use glisten_grammar::{Decoration, StorageClass};

use crate::*;

/// Whether a variable has a decoration, or is a block whose members all have it.
pub fn has_throughout(module: &Module, global: GlobalId, decoration: Decoration) -> bool {
    let on_members = |block: &Struct| {
        let mut members = block.members.iter();
        members.all(|member| member.decorations.has(decoration))
    };
    let block = module.types.as_struct(module.element_type(global));
    module.globals[global].decorations.has(decoration) || block.is_some_and(on_members)
}

/// Whether an input or output of the shader's own has an element for each vertex or primitive.
pub fn is_arrayed(module: &Module, global: GlobalId, stage: Stage) -> bool {
    let has = |decoration| has_throughout(module, global, decoration);
    match (stage, module.globals[global].class) {
        (Stage::Geometry, StorageClass::Input) => true,
        (Stage::TessControl, StorageClass::Input | StorageClass::Output)
        | (Stage::TessEvaluation, StorageClass::Input) => !has(Decoration::Patch),
        (Stage::Fragment, StorageClass::Input) => has(Decoration::PerVertexKHR),
        (Stage::Mesh, StorageClass::Output) => !has(Decoration::PerTaskNV),
        _ => false,
    }
}

/// What one vertex or primitive has of a variable, in one view.
pub fn per_vertex_type(module: &Module, global: GlobalId, stage: Stage) -> Type {
    let ty = module.global_type(global);
    let ty = match module.types.kind(ty) {
        TypeKind::Array { element, .. } if is_arrayed(module, global, stage) => element,
        _ => ty,
    };
    per_view_type(module, &module.globals[global].decorations, ty)
}

pub fn per_view_type(module: &Module, decorations: &Decorations, ty: Type) -> Type {
    match module.types.kind(ty) {
        TypeKind::Array { element, .. } if decorations.has(Decoration::PerViewNV) => element,
        _ => ty,
    }
}

/// How many locations an input or output takes.
pub fn location_count(module: &Module, ty: Type) -> u32 {
    sum_over_leaves(module, ty, &|shape| {
        let is_long = shape.scalar.bits() == 64 && shape.rows > 2;
        u32::from(shape.columns) << u32::from(is_long)
    })
}

/// Adds up a count for each scalar, vector and matrix in a type. Anything else counts as one.
pub fn sum_over_leaves(module: &Module, ty: Type, count: &dyn Fn(Shape) -> u32) -> u32 {
    let element = module.types.without_arrays(ty);
    let one = match module.types.kind(element) {
        TypeKind::Numeric(shape) => count(shape),
        TypeKind::Struct(id) => {
            let members = module.types.structs[id].members.iter();
            members
                .map(|member| per_view_type(module, &member.decorations, member.ty))
                .map(|ty| sum_over_leaves(module, ty, count))
                .fold(0, u32::saturating_add)
        }
        _ => 1,
    };
    one.saturating_mul(element_count(module, ty))
}

/// How many elements an array has in all its dimensions; 1 for a size that is not known.
pub fn element_count(module: &Module, ty: Type) -> u32 {
    let TypeKind::Array {
        element, length, ..
    } = module.types.kind(ty)
    else {
        return 1;
    };
    let length = length.and_then(|length| module.default_number(length));
    length
        .map_or(1, |length| length.bits as u32)
        .saturating_mul(element_count(module, element))
}
