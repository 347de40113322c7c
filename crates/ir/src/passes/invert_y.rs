//! Negates the `y` of the position that a stage hands on.
//!
//! Before: valid IR. After: the output is negated before each emitted vertex of a geometry stage, and
//! before each return from a vertex or tessellation evaluation entry point. A mesh stage negates it in each store,
//! and again in each load. The shader reads back what it wrote.

use glisten_base::Span;
use glisten_caps::Stage;
use glisten_grammar::{BuiltIn, Decoration, StorageClass};

use crate::*;

pub fn invert_y(module: &mut Module) {
    let Some((global, path)) = position(module) else {
        return;
    };
    if module.entry_points.iter().any(|it| it.stage == Stage::Mesh) {
        return invert_in_place(module, global, path);
    }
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

/// For an array of vertices, of which any invocation may write any.
fn invert_in_place(module: &mut Module, positions: GlobalId, member: Option<u32>) {
    for id in module.live_functions() {
        let func = std::mem::take(&mut module.functions[id]);
        let mut b = Builder::new(module, func);
        let scratch = b.region().expect("a new builder has a region");
        for region in b.func.live_regions() {
            let mut nodes = Vec::new();
            for node in std::mem::take(&mut b.func.regions[region].nodes) {
                if let Node::Inst(inst) = node {
                    invert_access(&mut b, inst, positions, member);
                    nodes.append(&mut b.func.regions[scratch].nodes);
                }
                nodes.push(node);
            }
            b.func.regions[region].nodes = nodes;
        }
        module.functions[id] = b.finish();
    }
}

/// What it builds goes before the instruction.
fn invert_access(b: &mut Builder, id: InstId, positions: GlobalId, member: Option<u32>) {
    let inst = b.func.insts[id].clone();
    if !matches!(inst.op, Op::Load | Op::Store) {
        return;
    }
    let mut pointer = inst.value(0);
    let mut indices = Vec::new();
    while let Some(chain) = b.func.defined_by(pointer, Op::AccessChain) {
        indices.splice(0..0, chain.values().skip(1));
        pointer = chain.value(0);
    }
    // The way from a vertex to its `y`.
    let way: Vec<u32> = member.into_iter().chain([1]).collect();
    let Some((_, within)) = indices.split_first() else {
        return;
    };
    let strays = |(&index, &step)| b.module.as_u32(index).is_some_and(|known| known != step);
    if pointer != Value::Global(positions) || within.iter().zip(&way).any(strays) {
        return;
    }
    let rest = &way[within.len()..];
    if inst.op == Op::Store {
        b.func.insts[id].args[1] = inverted(b, inst.value(1), within, rest).into();
    } else {
        let loaded = Value::Inst(b.push(inst));
        let value = inverted(b, loaded, within, rest);
        b.func.insts[id].op = Op::CopyObject;
        b.func.insts[id].args = smallvec![value.into()];
    }
}

/// `value` is at the indices `within` a vertex, and `rest` leads on to its `y`.
fn inverted(b: &mut Builder, value: Value, within: &[Value], rest: &[u32]) -> Value {
    let ty = b.type_of(value);
    if let Some((&step, rest)) = rest.split_first() {
        let part = b.extract(value, step);
        let part = inverted(b, part, &[], rest);
        let args = smallvec![part.into(), value.into(), Operand::Literal(step)];
        return b.inst(Op::CompositeInsert, ty, args);
    }
    let negated = b.op(Op::FNegate, ty, &[value]);
    match within.last() {
        Some(&index) if b.module.as_u32(index).is_none() => {
            let scalar = b.type_of(index).as_scalar().expect("an index is a number");
            let one = b.module.number(Number::int(scalar, 1));
            let is_y = b.op(Op::IEqual, Type::BOOL, &[index, one.into()]);
            b.op(Op::Select, ty, &[is_y, negated, value])
        }
        _ => negated,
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
            let ty = module.element_type(id);
            let is_meshes = module.entry_points.iter().any(|it| it.stage == Stage::Mesh);
            if ty != module.global_type(id) && !is_meshes {
                return None;
            }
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
