//! Finds what `GL_EXT_spirv_intrinsics` cannot state.
//!
//! After: modes and decorations without an entry are on the entry point, on variables or on members, and their
//! operands are numbers. No op without an entry takes a device address, and long vectors are in no block.

use glisten_base::Span;
use glisten_caps::{Atom, formula};
use glisten_grammar::{Capability, Decoration, StorageClass};
use glisten_ir::*;
use glisten_targets::FeatureUse;
use glisten_targets::languages::types::COOPERATIVE_VECTORS;
use glisten_targets::languages::{Language, is_verbatim};

use super::references::MATRIX_ACCESSES;
use crate::edit::{built_in, holds, live_instructions};
use crate::shader::Shader;
use crate::support::{Legal, refuse};

/// Those without an entry. A built-in that has any is declared as a plain variable, with its `BuiltIn` among them.
pub fn verbatim_decorations(
    all: &Decorations,
    class: StorageClass,
) -> Vec<(FeatureUse, &Attribute<Decoration>)> {
    let used = |kind: Decoration| match built_in(all) {
        Some(built_in) if kind == Decoration::BuiltIn => FeatureUse::BuiltIn(built_in, class),
        _ => FeatureUse::Decoration(kind),
    };
    let mut found: Vec<_> = all.0.iter().map(|each| (used(each.kind), each)).collect();
    let has_any = found.iter().any(|&(used, _)| is_verbatim(used));
    found.retain(|&(used, each)| is_verbatim(used) || has_any && each.kind == Decoration::BuiltIn);
    found
}

pub fn check_verbatim(shader: &mut Shader) -> Legal {
    if shader.language() != Language::Glsl {
        return Ok(());
    }
    let span = shader.module.functions[shader.entry().function].span;
    check_types(shader, span)?;
    check_declarations(shader, span)?;
    check_code(&shader.module)
}

pub fn is_long_vector(module: &Module, ty: Type) -> bool {
    matches!(
        module.types.other_op(ty),
        Some(Op::TypeVector | Op::TypeVectorIdEXT)
    )
}

fn check_types(shader: &mut Shader, span: Span) -> Legal {
    let Shader {
        module, support, ..
    } = shader;
    let vectors = Atom::capability(Capability::CooperativeVectorNV);
    if module.header.preferred.contains(vectors) || module.header.declared.contains(vectors) {
        support.require(COOPERATIVE_VECTORS, span, "a cooperative vector")?;
    }
    for (ty, _) in module.types.interned() {
        let component = module.types.part(ty, 0).and_then(Type::as_scalar);
        let Some(scalar) = component.filter(|scalar| scalar.encoding().is_some()) else {
            continue;
        };
        if module.types.other_op(ty) == Some(Op::TypeTensorARM) {
            let need = match scalar {
                Scalar::BF16 => formula![(GL ARM_tensors_bfloat16)],
                Scalar::E4M3 => formula![(GL ARM_tensors_float_e4m3)],
                _ => formula![(GL ARM_tensors_float_e5m2)],
            };
            support.require(need, span, "a tensor of this type")?;
        } else if is_long_vector(module, ty) && scalar.bits() < 8 {
            return refuse(span, "a long vector of floats of under 8 bits");
        }
    }
    Ok(())
}

fn check_declarations(shader: &Shader, span: Span) -> Legal {
    let module = &shader.module;
    let is_number = |arg: &Operand| match *arg {
        Operand::Literal(_) => true,
        Operand::Value(value) => module.as_number(value).is_some(),
        _ => false,
    };
    for mode in &shader.entry().modes.0 {
        if is_verbatim(FeatureUse::Mode(mode.kind)) && !mode.args.iter().all(is_number) {
            let what = format!("the execution mode {:?} with these operands", mode.kind);
            return refuse(span, what);
        }
    }
    for id in shader.declared_globals() {
        let global = &module.globals[id];
        let block = module.types.as_struct(module.element_type(id));
        let members = block.into_iter().flat_map(|block| &block.members);
        let all = members.map(|member| &member.decorations);
        for decorations in all.chain([&global.decorations]) {
            for (_, decoration) in verbatim_decorations(decorations, global.class) {
                if !decoration.args.iter().all(is_number) {
                    return refuse(global.span, format!("the decoration {:?}", decoration.kind));
                }
            }
        }
    }
    for definition in module.types.structs.values() {
        for member in &definition.members {
            let is_vector = |ty| is_long_vector(module, ty);
            if member.decorations.has(Decoration::Offset)
                && (is_vector(member.ty) || holds(module, member.ty, &is_vector))
            {
                return refuse(span, "a long vector in a block");
            }
        }
    }
    Ok(())
}

fn check_code(module: &Module) -> Legal {
    for id in module.live_functions() {
        let func = &module.functions[id];
        for (inst, decorations) in &func.inst_decorations {
            let found = verbatim_decorations(decorations, StorageClass::Function);
            if let Some((_, decoration)) = found.first() {
                let what = format!("the decoration {:?} on a value", decoration.kind);
                return refuse(func.insts[*inst].span, what);
            }
        }
    }
    for (func, inst) in live_instructions(module) {
        let is_address = |value| {
            let pointer = module.types.as_pointer(module.type_of(func, value));
            matches!(pointer, Some((StorageClass::PhysicalStorageBuffer, _)))
        };
        if inst.values().any(is_address)
            && !ops::is_atomic(inst.op)
            && !MATRIX_ACCESSES.contains(&inst.op)
            && is_verbatim(FeatureUse::Op(inst.op, None))
        {
            let what = format!("the instruction Op{:?} on a buffer reference", inst.op);
            return refuse(inst.span, what);
        }
    }
    Ok(())
}
