//! Copies the resources and specialization constants of one module into another.

use glisten_grammar::StorageClass;
use glisten_ir::*;

/// Leaves out a resource that `to` has at the same slot under the same name.
pub fn import_interface(from: &Module, to: &mut Module) {
    for (id, global) in from.globals.iter() {
        let slot = global.set_and_binding();
        let name = from.global_name(id);
        let is_known = to.globals.iter().any(|(other, known)| {
            slot.is_some() && known.set_and_binding() == slot && to.global_name(other) == name
        });
        if (slot.is_some() || global.class == StorageClass::PushConstant) && !is_known {
            let name = import_name(from, to, global.name);
            let ty = import_type(from, to, global.ty);
            to.globals.push(Global {
                name,
                ty,
                initializer: None,
                ..global.clone()
            });
        }
    }
    for id in from
        .consts
        .items()
        .ids()
        .filter(|&id| matches!(from.consts[id].kind, ConstKind::Spec { .. }))
    {
        let copy = import_constant(from, to, id);
        let name = import_name(from, to, from.const_names.get(&id).copied());
        to.const_names.extend(copy.zip(name));
    }
}

fn import_name(
    from: &Module,
    to: &mut Module,
    name: Option<glisten_base::Symbol>,
) -> Option<glisten_base::Symbol> {
    name.map(|name| to.names.intern(&from.names[name]))
}

/// A scalar. One that is computed from specialization constants keeps its default.
fn import_constant(from: &Module, to: &mut Module, id: ConstId) -> Option<ConstId> {
    let number = from.default_number(id)?;
    Some(match from.consts[id].kind {
        ConstKind::Spec { id, .. } => to.spec_constant(id, number),
        _ => to.number(number),
    })
}

/// What a device address points to is of no use to the host, and may have no end.
fn import_type(from: &Module, to: &mut Module, ty: Type) -> Type {
    let kind = match from.types.kind(ty) {
        TypeKind::Void | TypeKind::Numeric(_) => return ty,
        TypeKind::Other(_)
        | TypeKind::Pointer {
            class: StorageClass::PhysicalStorageBuffer,
            ..
        } => {
            return Type::U64;
        }
        TypeKind::Array {
            element,
            length,
            stride,
        } => {
            let length = length.and_then(|length| import_constant(from, to, length));
            TypeKind::Array {
                element: import_type(from, to, element),
                length,
                stride,
            }
        }
        TypeKind::Pointer {
            class,
            pointee,
            stride,
        } => TypeKind::Pointer {
            class,
            pointee: import_type(from, to, pointee),
            stride,
        },
        TypeKind::SampledImage(image) => TypeKind::SampledImage(import_type(from, to, image)),
        kind @ (TypeKind::Image(_) | TypeKind::Sampler) => kind,
        TypeKind::Struct(id) => {
            let mut definition = from.types.structs[id].clone();
            definition.name = import_name(from, to, definition.name);
            for member in &mut definition.members {
                member.name = import_name(from, to, member.name);
                member.ty = import_type(from, to, member.ty);
            }
            return to.types.add_struct(definition);
        }
    };
    to.types.intern(kind)
}
