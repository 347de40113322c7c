//! Makes and takes apart types and globals.

use glisten_grammar::{BuiltIn, Decoration, StorageClass};
use glisten_ir::*;

pub fn array_of(module: &mut Module, element: Type, length: Option<ConstId>) -> Type {
    module.types.intern(TypeKind::Array {
        element,
        length,
        stride: None,
    })
}

/// `ty` with `element` in place of what its arrays hold.
pub fn with_element(module: &mut Module, ty: Type, element: Type) -> Type {
    let TypeKind::Array {
        element: inner,
        length,
        ..
    } = module.types.kind(ty)
    else {
        return element;
    };
    let inner = with_element(module, inner, element);
    array_of(module, inner, length)
}

/// How many parts a composite has when nothing is specialized.
pub fn default_count(module: &Module, ty: Type) -> Option<u32> {
    match module.types.kind(ty) {
        TypeKind::Array { length, .. } => Some(module.default_number(length?)?.bits as u32),
        _ => module.part_count(ty),
    }
}

/// How many scalars a type holds when nothing is specialized; saturates.
pub fn default_scalars(module: &Module, ty: Type) -> u64 {
    if !is_aggregate(module, ty) {
        return module.leaf_count(ty).into();
    }
    let parts = part_types(module, ty).map(|part| default_scalars(module, part));
    let once = parts.fold(0, u64::saturating_add);
    if is_array(module, ty) {
        once.saturating_mul(default_count(module, ty).unwrap_or(1).into())
    } else {
        once
    }
}

pub fn is_array(module: &Module, ty: Type) -> bool {
    matches!(module.types.kind(ty), TypeKind::Array { .. })
}

pub fn is_aggregate(module: &Module, ty: Type) -> bool {
    matches!(
        module.types.kind(ty),
        TypeKind::Array { .. } | TypeKind::Struct(_)
    )
}

/// What a pointer points to; any other type itself.
pub fn pointee(module: &Module, ty: Type) -> Type {
    module
        .types
        .as_pointer(ty)
        .map_or(ty, |(_, pointee)| pointee)
}

pub fn add_global(module: &mut Module, name: &str, class: StorageClass, ty: Type) -> GlobalId {
    let id = module.add_global(class, ty);
    module.globals[id].name = Some(module.names.intern(name));
    id
}

pub fn retype_global(module: &mut Module, id: GlobalId, class: StorageClass, ty: Type) {
    module.globals[id].class = class;
    module.globals[id].ty = module.types.pointer(class, ty);
}

pub fn member(module: &mut Module, name: &str, ty: Type) -> Member {
    Member {
        name: Some(module.names.intern(name)),
        ty,
        decorations: Decorations::default(),
    }
}

pub fn add_struct(module: &mut Module, name: &str, members: Vec<Member>) -> Type {
    let name = Some(module.names.intern(name));
    module.types.add_struct(Struct {
        name,
        members,
        decorations: Decorations::default(),
    })
}

/// Records a built-in's name in the language.
pub fn set_semantic(module: &mut Module, decorations: &mut Decorations, name: &str) {
    let args = smallvec![Operand::Text(module.names.intern(name))];
    decorations.0.push(Attribute {
        kind: Decoration::UserSemantic,
        args,
    });
}

pub fn semantic<'a>(module: &'a Module, decorations: &Decorations) -> Option<&'a str> {
    match decorations.get(Decoration::UserSemantic)? {
        [Operand::Text(name)] => Some(&module.names[*name]),
        _ => None,
    }
}

pub fn built_in(decorations: &Decorations) -> Option<BuiltIn> {
    decorations.literal(Decoration::BuiltIn).map(BuiltIn)
}

/// The variable for a built-in input, which is declared with the type `ty` if the module has none.
pub fn built_in_input(module: &mut Module, wanted: BuiltIn, ty: Type) -> GlobalId {
    let known = module.globals.iter().find(|(_, global)| {
        global.class == StorageClass::Input && built_in(&global.decorations) == Some(wanted)
    });
    if let Some((id, _)) = known {
        return id;
    }
    let id = module.add_global(StorageClass::Input, ty);
    let decorations = &mut module.globals[id].decorations;
    decorations.add(Decoration::BuiltIn, &[wanted.0]);
    id
}

/// Turns an input or output into a variable of the shader's own.
pub fn make_private(module: &mut Module, id: GlobalId) {
    let ty = module.global_type(id);
    retype_global(module, id, StorageClass::Private, ty);
    let decorations = &mut module.globals[id].decorations.0;
    decorations.retain(|decoration| decoration.kind == Decoration::RelaxedPrecision);
    if let TypeKind::Struct(block) = module.types.kind(module.types.without_arrays(ty)) {
        let definition = &mut module.types.structs[block];
        definition.decorations.remove(Decoration::Block);
    }
    module.entry_points[0]
        .interface
        .retain(|&other| other != id);
}

/// Whether a type, or that of a member or element at any depth, is one that is wanted.
pub fn holds(module: &Module, ty: Type, is_wanted: &impl Fn(Type) -> bool) -> bool {
    is_wanted(ty) || part_types(module, ty).any(|part| holds(module, part, is_wanted))
}

/// The types of a struct's members, or of an array's element.
pub fn part_types(module: &Module, ty: Type) -> impl Iterator<Item = Type> {
    let count = match module.types.as_struct(ty) {
        Some(definition) => definition.members.len() as u32,
        None => is_array(module, ty).into(),
    };
    (0..count).filter_map(move |index| module.types.part(ty, index))
}

/// Whether a variable is an array without a size.
pub fn is_unbounded(module: &Module, id: GlobalId) -> bool {
    matches!(
        module.types.kind(module.global_type(id)),
        TypeKind::Array { length: None, .. }
    )
}
