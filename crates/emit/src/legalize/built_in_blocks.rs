//! Takes blocks of built-ins, such as `gl_PerVertex`, apart.
//!
//! After: each built-in that code uses is a global of its own, and the interface lists none. That of an array of
//! blocks is an array.

use glisten_base::HashMap;
use glisten_grammar::Decoration;
use glisten_ir::*;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::{Legal, refuse};

pub fn split_built_in_blocks(shader: &mut Shader) -> Legal {
    let module = &mut shader.module;
    let mut interface = std::mem::take(&mut module.entry_points[0].interface);
    interface.retain(|&id| {
        !is_block(module, id) && !module.globals[id].decorations.has(Decoration::BuiltIn)
    });
    module.entry_points[0].interface = interface;
    let mut parts = Parts::default();
    rewrite_all(module, |b, id| {
        let inst = b.func.insts[id].clone();
        let Some((block, indices)) = inst.values().next().and_then(|first| into_block(b, first))
        else {
            return Ok(Edit::Keep);
        };
        let dimensions = usize::from(is_array(b.module, b.module.global_type(block)));
        match inst.op {
            Op::AccessChain => {
                let indices: Vec<Value> =
                    indices.into_iter().chain(inst.values().skip(1)).collect();
                let Some(&member) = indices.get(dimensions) else {
                    return Ok(Edit::Keep);
                };
                let member = b
                    .module
                    .as_u32(member)
                    .expect("a member's index is a constant");
                let rest = [&indices[..dimensions], &indices[dimensions + 1..]].concat();
                Ok(Edit::Replace(parts.pointer(b, block, member, &rest)))
            }
            // An initializer, which would switch on every output of the block, clipping included.
            Op::Store if inst.value(1).as_const().is_some() => Ok(Edit::Remove),
            Op::Load if indices.len() == dimensions => {
                let mut members = Vec::new();
                for member in 0..b.module.part_count(inst.ty).unwrap_or(0) {
                    let pointer = parts.pointer(b, block, member, &indices);
                    members.push(b.load(pointer));
                }
                Ok(Edit::Replace(b.op(
                    Op::CompositeConstruct,
                    inst.ty,
                    &members,
                )))
            }
            Op::Store if indices.len() == dimensions => {
                let whole = b
                    .func
                    .defined_by(inst.value(1), Op::CompositeConstruct)
                    .cloned();
                for (member, value) in (0..).zip(whole.iter().flat_map(Inst::values)) {
                    let pointer = parts.pointer(b, block, member, &indices);
                    b.store(pointer, value);
                }
                whole.map_or_else(|| refuse(inst.span, WHOLE_COPY), |_| Ok(Edit::Remove))
            }
            _ => refuse(inst.span, WHOLE_COPY),
        }
    })
}

const WHOLE_COPY: &str = "a copy of a whole block of built-ins";

fn is_block(module: &Module, id: GlobalId) -> bool {
    let block = module.types.as_struct(module.element_type(id));
    let mut members = block.into_iter().flat_map(|block| &block.members);
    members.any(|member| member.decorations.has(Decoration::BuiltIn))
}

/// The block of built-ins that a pointer leads into, and the indices on the way.
fn into_block(b: &Builder, pointer: Value) -> Option<(GlobalId, Vec<Value>)> {
    match path(&b.func, pointer) {
        (Value::Global(id), indices) if is_block(b.module, id) => Some((id, indices)),
        _ => None,
    }
}

/// The variable for each member of each block.
#[derive(Default)]
struct Parts(HashMap<(GlobalId, u32), GlobalId>);

impl Parts {
    fn pointer(
        &mut self,
        b: &mut Builder,
        block: GlobalId,
        member: u32,
        indices: &[Value],
    ) -> Value {
        let entry = self.0.entry((block, member));
        let part = *entry.or_insert_with(|| member_variable(b.module, block, member));
        b.access(Value::Global(part), indices)
    }
}

fn member_variable(module: &mut Module, block: GlobalId, index: u32) -> GlobalId {
    let definition = module
        .types
        .as_struct(module.element_type(block))
        .expect("a block is a struct");
    let Member {
        name,
        ty,
        mut decorations,
    } = definition.members[index as usize].clone();
    let mut global = module.globals[block].clone();
    decorations.0.append(&mut global.decorations.0);
    let ty = with_element(module, module.global_type(block), ty);
    let ty = module.types.pointer(global.class, ty);
    module.globals.push(Global {
        name,
        ty,
        decorations,
        initializer: None,
        ..global
    })
}
