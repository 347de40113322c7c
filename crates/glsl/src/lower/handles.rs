//! SPIR-V lets a function take a pointer to a whole variable, or to an element of an array of images
//! or samplers, but not to one ray query of an array or to a descriptor in a heap. Where a shader
//! passes such an argument, the functions that take opaque parameters are inlined.

use glisten_base::{Code, Diagnostic, limits};
use glisten_grammar::StorageClass;
use glisten_ir::passes::{Inlining, inline};
use glisten_ir::{self as ir, Module, TypeKind};

use crate::tree::*;

pub(super) fn can_be_passed(program: &Program, arg: ExprId) -> bool {
    let Expr { kind, ty, .. } = program.exprs[arg];
    if matches!(kind, ExprKind::Var(_)) {
        return true;
    }
    let is_in_heap = program.qualifiers_of(arg).any(|qualifiers| {
        matches!(
            qualifiers.storage,
            Storage::ResourceHeap | Storage::SamplerHeap
        ) || qualifiers.layout(Layout::DescriptorHeap).is_some()
    });
    let is_state = matches!(ty, Ty::Opaque(opaque) if opaque.is_local());
    let is_attachment = ty
        .image()
        .is_some_and(|image| image.kind == ImageKind::Attachment);
    !(is_in_heap || is_state || is_attachment)
}

pub(super) fn inline_takers(module: &mut Module, diagnostics: &mut Vec<Diagnostic>) {
    let choose = |module: &Module, func: &ir::Function| {
        let is_handle = |&param: &ir::InstId| match module.types.as_pointer(func.insts[param].ty) {
            Some((StorageClass::UniformConstant | StorageClass::TileImageEXT, _)) => true,
            Some((_, pointee)) => matches!(
                module.types.kind(module.types.without_arrays(pointee)),
                TypeKind::Other(_)
            ),
            None => false,
        };
        if func.params().iter().any(is_handle) {
            Inlining::Always
        } else {
            Inlining::Never
        }
    };
    if let Err(id) = inline(module, 0, choose) {
        diagnostics
            .push(Code::TooLarge.error(module.functions[id].span, limits::INLINED_INSTRUCTIONS));
    }
}
