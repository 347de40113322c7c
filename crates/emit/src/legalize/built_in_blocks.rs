//! Takes blocks of built-ins, such as `gl_PerVertex`, apart.
//!
//! After: each built-in that code uses is a global of its own, and the interface lists none.

use glisten_base::HashMap;
use glisten_grammar::Decoration;
use glisten_ir::*;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::{Legal, refuse};

pub fn split_built_in_blocks(shader: &mut Shader) -> Legal {
    let module = &mut shader.module;
    let is_block = |module: &Module, id: GlobalId| {
        let block = module.types.as_struct(module.global_type(id));
        block.is_some_and(|block| {
            block
                .members
                .iter()
                .any(|member| member.decorations.has(Decoration::BuiltIn))
        })
    };
    let mut interface = std::mem::take(&mut module.entry_points[0].interface);
    interface.retain(|&id| {
        !is_block(module, id) && !module.globals[id].decorations.has(Decoration::BuiltIn)
    });
    module.entry_points[0].interface = interface;
    let mut parts = HashMap::default();
    rewrite_all(module, |b, id| {
        let inst = b.func.insts[id].clone();
        let Some(Value::Global(block)) = inst.values().next() else {
            return Ok(Edit::Keep);
        };
        match inst.op {
            _ if !is_block(b.module, block) => Ok(Edit::Keep),
            Op::AccessChain => {
                let index = b
                    .module
                    .as_u32(inst.value(1))
                    .expect("a member's index is a constant");
                let part = *parts
                    .entry((block, index))
                    .or_insert_with(|| member_variable(b.module, block, index));
                Ok(Edit::Replace(b.access(
                    Value::Global(part),
                    &inst.values().skip(2).collect::<Vec<_>>(),
                )))
            }
            // An initializer, which would switch on every output of the block, clipping included.
            Op::Store if inst.value(1).as_const().is_some() => Ok(Edit::Remove),
            _ => refuse(inst.span, "a copy of a whole block of built-ins"),
        }
    })
}

fn member_variable(module: &mut Module, block: GlobalId, index: u32) -> GlobalId {
    let definition = module
        .types
        .as_struct(module.global_type(block))
        .expect("a block is a struct");
    let Member {
        name,
        ty,
        mut decorations,
    } = definition.members[index as usize].clone();
    let mut global = module.globals[block].clone();
    decorations.0.append(&mut global.decorations.0);
    let ty = module.types.pointer(global.class, ty);
    module.globals.push(Global {
        name,
        ty,
        decorations,
        ..global
    })
}
