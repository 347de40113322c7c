//! Reads subpass inputs as textures, outside Vulkan.
//!
//! After: each is a two-dimensional texture that is fetched at the fragment's position.

use glisten_grammar::{BuiltIn, Dim};
use glisten_ir::*;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::Legal;

pub fn fetch_subpass_inputs(shader: &mut Shader) -> Legal {
    if shader.support.is_vulkan() {
        return Ok(());
    }

    let module = &mut shader.module;
    for id in module.globals.ids() {
        module.globals[id].ty = as_texture(module, module.globals[id].ty);
    }
    rewrite_all(module, |b, id| {
        let inst = b.func.insts[id].clone();
        b.func.insts[id].ty = as_texture(b.module, inst.ty);
        if inst.op == Op::ImageRead
            && b.module
                .types
                .as_image(b.type_of(inst.value(0)))
                .is_some_and(|image| !image.storage)
        {
            let position =
                built_in_input(b.module, BuiltIn::FragCoord, Type::vector(Scalar::F32, 4));
            let whole = b.load(Value::Global(position));
            let point = b.swizzle(whole, 0..2);
            b.func.insts[id].args[1] = b
                .op(Op::ConvertFToS, Type::vector(Scalar::I32, 2), &[point])
                .into();
            b.func.insts[id].op = Op::ImageFetch;
        }
        Ok(Edit::Keep)
    })
}

fn as_texture(module: &mut Module, ty: Type) -> Type {
    let kind = match module.types.kind(ty) {
        TypeKind::Image(image) if image.dim == Dim::SubpassData => TypeKind::Image(Image {
            dim: Dim::D2,
            storage: false,
            ..image
        }),
        TypeKind::Array {
            element,
            length,
            stride,
        } => TypeKind::Array {
            element: as_texture(module, element),
            length,
            stride,
        },
        TypeKind::Pointer {
            class,
            pointee,
            stride,
        } => TypeKind::Pointer {
            class,
            pointee: as_texture(module, pointee),
            stride,
        },
        _ => return ty,
    };
    module.types.intern(kind)
}
