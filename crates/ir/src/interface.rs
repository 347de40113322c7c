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

/// How a value is carried from one stage to the next.
pub const INTERPOLATION: [Decoration; 4] = [
    Decoration::Flat,
    Decoration::NoPerspective,
    Decoration::Centroid,
    Decoration::Sample,
];

/// No device has this many locations, so what lies beyond is not looked at.
const MAX_VARYINGS: usize = 1024;

/// A scalar or vector of an input or output, which has a location to itself or shares it by components.
#[derive(Clone, Debug)]
pub struct Varying {
    pub global: GlobalId,
    pub location: u32,
    pub component: u32,
    pub shape: Shape,
    /// Its own, and those of the members and the variable that hold it.
    pub decorations: Decorations,
}

impl Varying {
    /// The 32-bit components that it takes, counted from its location's first.
    pub fn components(&self) -> std::ops::Range<u32> {
        let words = u32::from(self.shape.rows) * self.shape.scalar.bytes().div_ceil(4);
        self.component..self.component.saturating_add(words)
    }

    pub fn overlaps(&self, other: &Varying) -> bool {
        let [ours, theirs] = [self.components(), other.components()];
        self.location == other.location && ours.start < theirs.end && theirs.start < ours.end
    }
}

/// The located inputs or outputs that an entry point uses or lists.
pub fn varyings(module: &Module, entry: &EntryPoint, class: StorageClass) -> Vec<Varying> {
    let is_used = module.globals_used_by(module.call_order([entry.function]));
    let mut found = Vec::new();
    for (id, global) in module.globals.iter() {
        if global.class == class && (is_used[id] || entry.interface.contains(&id)) {
            let ty = per_vertex_type(module, id, entry.stage);
            let mut location = global.decorations.literal(Decoration::Location);
            add_varyings(
                module,
                id,
                ty,
                &global.decorations,
                &mut location,
                &mut found,
            );
        }
    }
    found
}

fn add_varyings(
    module: &Module,
    global: GlobalId,
    ty: Type,
    decorations: &Decorations,
    next: &mut Option<u32>,
    found: &mut Vec<Varying>,
) {
    match module.types.kind(ty) {
        TypeKind::Numeric(shape) if !shape.is_matrix() => {
            let Some(location) = *next else { return };
            *next = location.checked_add(location_count(module, ty));
            found.push(Varying {
                global,
                location,
                component: decorations.literal(Decoration::Component).unwrap_or(0),
                shape,
                decorations: decorations.clone(),
            });
        }
        TypeKind::Struct(id) => {
            for member in &module.types.structs[id].members {
                *next = member.decorations.literal(Decoration::Location).or(*next);
                let mut all = member.decorations.clone();
                all.0.extend(decorations.0.iter().cloned());
                add_varyings(module, global, member.ty, &all, next, found);
            }
        }
        TypeKind::Numeric(_) | TypeKind::Array { .. } => {
            let part = module.types.part(ty, 0).expect("it has elements");
            let count = match ty.shape() {
                Some(matrix) => matrix.columns.into(),
                None => element_count(module, ty) / element_count(module, part).max(1),
            };
            for _ in 0..count {
                let known = found.len();
                add_varyings(module, global, part, decorations, next, found);
                if found.len() == known || found.len() >= MAX_VARYINGS {
                    break;
                }
            }
        }
        _ => {}
    }
}
