//! Global variables and their decorations.

use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::{self as ir, Decorations, Global, GlobalId, Module, TypeKind, Value};

use super::{Binding, Shared};
use crate::builtins::LayoutEffect;
use crate::tree::*;

/// Declares every global, and returns the stage's inputs and outputs.
pub(super) fn declare(shared: &mut Shared, module: &mut Module) -> Vec<GlobalId> {
    let program = shared.program;
    let mut interface = Vec::new();
    for (id, var) in
        program.globals.iter().map(|&id| (id, &program.vars[id])).filter(|(_, var)| var.constant.is_none())
    {
        let class = storage_class(shared, var);
        let pointee = pointee(shared, module, var, var.ty, class);
        let initializer = var.initializer.and_then(|value| match program.exprs[value].kind {
            ExprKind::Const(constant) => Some(constant),
            _ => None,
        });
        let global = Global {
            name: Some(var.name.unwrap_or_else(|| module.names.intern(""))),
            ty: module.types.pointer(class, pointee),
            class,
            initializer,
            decorations: variable_decorations(program, var, class),
            span: var.span,
            kept: var.role == Role::Global && var.qualifiers.storage != Storage::None,
        };
        let is_interface = global.kept && matches!(class, StorageClass::Input | StorageClass::Output);
        let global = module.globals.push(global);
        interface.extend(is_interface.then_some(global));
        shared.bindings[id] = Some(Binding::Pointer(Value::Global(global)));
    }
    interface
}

fn is_block(program: &Program, var: &Var) -> bool {
    program
        .types
        .as_struct(program.types.without_arrays(var.ty))
        .is_some_and(|definition| definition.is_block)
}

fn storage_class(shared: &Shared, var: &Var) -> StorageClass {
    match var.qualifiers.storage {
        Storage::In => StorageClass::Input,
        Storage::Out => StorageClass::Output,
        Storage::Uniform if var.qualifiers.layout(Layout::PushConstant).is_some() => {
            StorageClass::PushConstant
        }
        Storage::Uniform if !is_block(shared.program, var) => StorageClass::UniformConstant,
        Storage::Buffer if shared.options.spirv_version >= 3 => StorageClass::StorageBuffer,
        Storage::Uniform | Storage::Buffer => StorageClass::Uniform,
        Storage::Shared => StorageClass::Workgroup,
        Storage::None | Storage::InOut => StorageClass::Private,
    }
}

/// The IR type of `ty`, which is the variable's type or an element of it.
fn pointee(shared: &mut Shared, module: &mut Module, var: &Var, ty: Ty, class: StorageClass) -> ir::Type {
    let types = &shared.program.types;
    match ty {
        Ty::Array(id) => {
            let element = pointee(shared, module, var, types.arrays[id].element, class);
            module.types.intern(TypeKind::Array { element, length: types.arrays[id].length, stride: None })
        }
        Ty::Struct(id) if types.structs[id].is_block => {
            let mut block = match class {
                StorageClass::Input | StorageClass::Output => {
                    let mut block =
                        module.types.as_struct(types.structs[id].plain).cloned().unwrap_or_default();
                    for (member, field) in block.members.iter_mut().zip(&types.structs[id].fields) {
                        decorate(&field.qualifiers, &mut member.decorations);
                    }
                    block
                }
                _ => shared.lay_out_block(module, id, &var.qualifiers),
            };
            let old_style = class == StorageClass::Uniform && var.qualifiers.storage == Storage::Buffer;
            block.decorations.add(if old_style { Decoration::BufferBlock } else { Decoration::Block }, &[]);
            module.types.add_struct(block)
        }
        _ => types.plain(module, ty),
    }
}

/// Adds the decorations that qualifiers stand for.
pub(super) fn decorate(qualifiers: &Qualifiers, decorations: &mut Decorations) {
    qualifiers.flags().flat_map(Flag::decorations).for_each(|&decoration| decorations.add(decoration, &[]));
    for item in &qualifiers.layout {
        if let LayoutEffect::Decorate(decoration) = item.id.row().effect {
            decorations.remove(decoration);
            decorations.add(decoration, &[item.value][..item.id.row().takes_value.into()]);
        }
    }
}

fn variable_decorations(program: &Program, var: &Var, class: StorageClass) -> Decorations {
    let mut decorations = Decorations::default();
    decorate(&var.qualifiers, &mut decorations);
    if let Role::BuiltIn(built_in) = var.role {
        decorations.add(Decoration::BuiltIn, &[built_in.0]);
    }
    if matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer) {
        for decoration in [Decoration::DescriptorSet, Decoration::Binding] {
            if !decorations.has(decoration)
                && (program.dialect.is_vulkan() || decoration == Decoration::Binding)
            {
                decorations.add(decoration, &[0]);
            }
        }
    }
    decorations
}
