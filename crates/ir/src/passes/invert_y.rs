//! Negates the `y` of the position that a stage hands on.
//!
//! Before: valid IR. After: the output is negated before each emitted vertex of a geometry stage, and
//! before each return from a vertex or tessellation evaluation entry point. The shader reads back what it wrote.

use glisten_base::Span;
use glisten_caps::Stage;
use glisten_grammar::{BuiltIn, Decoration, StorageClass};

use crate::*;

pub fn invert_y(module: &mut Module) {
    let Some((global, path)) = position(module) else {
        return;
    };
    let mut chain: Operands = smallvec![Value::Global(global).into()];
    chain.extend(
        path.into_iter()
            .chain([1])
            .map(|index| Operand::from(module.u32(index))),
    );
    let pointer = module.types.pointer(StorageClass::Output, Type::F32);
    let negation = |func: &mut Function| {
        let mut add = |op, ty, args| func.insts.push(Inst::new(op, ty, args, Span::NONE));
        let value = |id| Operand::Value(Value::Inst(id));
        let y = add(Op::AccessChain, pointer, chain.clone());
        let old = add(Op::Load, Type::F32, smallvec![value(y)]);
        let new = add(Op::FNegate, Type::F32, smallvec![value(old)]);
        [
            y,
            old,
            new,
            add(Op::Store, Type::VOID, smallvec![value(y), value(new)]),
        ]
        .map(Node::Inst)
    };
    for id in module.live_functions() {
        let hands_on = |entry: &EntryPoint| {
            entry.function == id && matches!(entry.stage, Stage::Vertex | Stage::TessEvaluation)
        };
        let returns_count = module.entry_points.iter().any(hands_on);
        let func = &mut module.functions[id];
        for region in func.live_regions() {
            let mut nodes = Vec::new();
            for node in std::mem::take(&mut func.regions[region].nodes) {
                if matches!(node, Node::Inst(inst) if matches!(func.insts[inst].op, Op::EmitVertex | Op::EmitStreamVertex))
                {
                    nodes.extend(negation(func));
                }
                nodes.push(node);
            }
            if returns_count && func.regions[region].exit.target == Target::Return {
                nodes.extend(negation(func));
            }
            func.regions[region].nodes = nodes;
        }
    }
}

/// The output that holds the position, and its member if it is a block.
fn position(module: &Module) -> Option<(GlobalId, Option<u32>)> {
    let is_position = |decorations: &Decorations| {
        decorations.literal(Decoration::BuiltIn) == Some(BuiltIn::Position.0)
    };
    module
        .globals
        .iter()
        .filter(|(_, global)| global.class == StorageClass::Output)
        .find_map(|(id, global)| {
            let ty = module.global_type(id);
            match module.types.as_struct(ty) {
                Some(block) => Some((
                    id,
                    Some(
                        block
                            .members
                            .iter()
                            .position(|member| is_position(&member.decorations))?
                            as u32,
                    ),
                )),
                None => {
                    (is_position(&global.decorations) && ty.shape().is_some()).then_some((id, None))
                }
            }
        })
}
