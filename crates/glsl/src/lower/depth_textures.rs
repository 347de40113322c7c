//! A `texture2D` does not say whether it holds depths. Translators to other languages need to know,
//! so one that is first combined with a `samplerShadow` is declared as a depth image, as glslang does.

use glisten_base::SideTable;
use glisten_ir::{self as ir, Module, TypeKind, Value};

use super::{Binding, Shared};
use crate::tree::*;

pub(super) fn mark(shared: &Shared, module: &mut Module) {
    let program = shared.program;
    let is_texture = |var: VarId| {
        program.vars[var]
            .ty
            .image()
            .is_some_and(|image| image.kind == ImageKind::Texture)
    };
    if !program.globals.iter().any(|&var| is_texture(var)) {
        return;
    }
    let compares =
        |&arg: &ExprId| program.exprs[arg].ty == Ty::Opaque(Opaque::Sampler { shadow: true });
    let mut uses = SideTable::<VarId, u32>::default();
    for expr in program.exprs.values() {
        match expr.kind {
            ExprKind::Var(var) => uses[var] += 1,
            ExprKind::Construct(args)
                if expr.ty.image().is_some() && program.list(args).iter().any(compares) =>
            {
                let texture = program
                    .root(program.list(args)[0])
                    .filter(|&var| uses[var] == 1 && is_texture(var));
                if let Some(Binding::Pointer(Value::Global(id))) =
                    texture.and_then(|var| shared.bindings[var])
                {
                    module.globals[id].ty = with_depth(&mut module.types, module.globals[id].ty);
                }
            }
            _ => {}
        }
    }
}

fn with_depth(types: &mut ir::Types, ty: ir::Type) -> ir::Type {
    let mut kind = types.kind(ty);
    match &mut kind {
        TypeKind::Pointer { pointee: inner, .. } => *inner = with_depth(types, *inner),
        TypeKind::Image(image) => image.depth = 1,
        _ => {}
    }
    types.intern(kind)
}
