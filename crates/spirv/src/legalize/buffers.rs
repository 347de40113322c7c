//! The two kinds of buffer whose types changed between versions.

use glisten_base::SideTable;
use glisten_caps::Atom;
use glisten_grammar::{Decoration, Dim, Extension, StorageClass};
use glisten_ir::*;

/// Before SPIR-V 1.3 a storage buffer is a `Uniform` whose block is a `BufferBlock`, unless the source
/// prefers the extension that brings the class.
pub(super) fn use_buffer_blocks(module: &mut Module) {
    let keeps_class = module.header.preferred.contains(Atom::extension(
        Extension::SPV_KHR_storage_buffer_storage_class,
    ));
    let mut has_moved = false;
    for id in module.globals.ids() {
        match module.globals[id].class {
            StorageClass::StorageBuffer if !keeps_class => {
                module.globals[id].class = StorageClass::Uniform;
                has_moved = true;
            }
            StorageClass::ShaderRecordBufferKHR => {}
            _ => continue,
        }
        if let TypeKind::Struct(block) = module.types.kind(module.element_type(id)) {
            let decorations = &mut module.types.structs[block].decorations;
            decorations.remove(Decoration::Block);
            decorations.add(Decoration::BufferBlock, &[]);
        }
    }
    if has_moved {
        replace_types(module, |types, ty| match types.as_pointer(ty) {
            Some((StorageClass::StorageBuffer, pointee)) => {
                types.pointer(StorageClass::Uniform, pointee)
            }
            _ => ty,
        });
    }
}

/// From SPIR-V 1.6 a texel buffer cannot be combined with a sampler, which it never used.
pub(super) fn drop_texel_buffer_samplers(module: &mut Module) {
    if !module
        .types
        .interned()
        .any(|(ty, _)| is_combined_buffer(&module.types, ty))
    {
        return;
    }
    replace_types(module, without_sampler);
    for inst in module
        .functions
        .values_mut()
        .flat_map(|func| func.insts.values_mut())
    {
        let is_buffer = module
            .types
            .as_image(inst.ty)
            .is_some_and(|image| image.dim == Dim::Buffer);
        if matches!(inst.op, Op::Image | Op::SampledImage) && is_buffer {
            inst.op = Op::CopyObject;
            inst.args.truncate(1);
        }
    }
}

fn is_combined_buffer(types: &Types, ty: Type) -> bool {
    matches!(types.kind(ty), TypeKind::SampledImage(_))
        && types
            .as_image(ty)
            .is_some_and(|image| image.dim == Dim::Buffer)
}

fn without_sampler(types: &mut Types, ty: Type) -> Type {
    let mut kind = types.kind(ty);
    match &mut kind {
        TypeKind::SampledImage(image) if is_combined_buffer(types, ty) => return *image,
        TypeKind::Array { element: inner, .. } | TypeKind::Pointer { pointee: inner, .. } => {
            *inner = without_sampler(types, *inner)
        }
        _ => return ty,
    }
    types.intern(kind)
}

/// Changes the type of every global and instruction.
fn replace_types(module: &mut Module, replace: impl Fn(&mut Types, Type) -> Type) {
    let mut known = SideTable::<Type, Option<Type>>::with_length(None, module.types.id_bound());
    let globals = module.globals.values_mut().map(|global| &mut global.ty);
    let insts = module
        .functions
        .values_mut()
        .flat_map(|func| func.insts.values_mut());
    for ty in globals.chain(insts.map(|inst| &mut inst.ty)) {
        *ty = *known[*ty].get_or_insert_with(|| replace(&mut module.types, *ty));
    }
}

/// Undoes [`use_buffer_blocks`], so that a module of an old version can join one of any.
pub fn use_storage_buffers(module: &mut Module) {
    for id in module.globals.ids() {
        if module.effective_class(id) != module.globals[id].class {
            module.move_global(id, StorageClass::StorageBuffer);
        }
    }
    for block in module.types.structs.values_mut() {
        for decoration in &mut block.decorations.0 {
            if decoration.kind == Decoration::BufferBlock {
                decoration.kind = Decoration::Block;
            }
        }
    }
}
