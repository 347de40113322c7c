//! Puts back together what SPIR-V takes apart, so that the output reads as it was written.
//!
//! After: constants are folded. No instruction inserts into a composite, copies between layouts or
//! shuffles two vectors, and a fence directly before a barrier is part of it.

use glisten_base::Id;
use glisten_ir::*;

use super::composites::{compose, part, splat_of, unnamed};
use crate::edit::*;
use crate::native::is_native;
use crate::shader::Shader;
use crate::support::Legal;

pub fn tidy(shader: &mut Shader) -> Legal {
    for id in shader.module.live_functions() {
        rewrite(&mut shader.module, id, |b, id| {
            Ok(instruction(b, id).map_or(Edit::Keep, Edit::Replace))
        })?;
        shader.module.with_function(id, merge_barriers);
    }
    Ok(())
}

fn instruction(b: &mut Builder, id: InstId) -> Option<Value> {
    let inst = b.func.insts[id].clone();
    if ops::row(inst.op).effect != ops::Effect::Pure || is_native(inst.op) {
        return None;
    } else if let Some(constant) = fold_constant(b.module, inst.op, inst.ty, &inst.args) {
        return Some(constant.into());
    }
    let values: Vec<Value> = inst.values().collect();
    match inst.op {
        // How a specialization constant changes its sign.
        Op::IAdd if b.module.as_u32(values[1]) == Some(0) => {
            Some(b.cast(values[0], inst.ty.component()?))
        }
        // Compilers that assume no NaN would fold this test for one.
        Op::FUnordNotEqual | Op::FOrdEqual if is_same_read(b, values[0], values[1]) => {
            let is_nan = b.op(Op::IsNan, inst.ty, &values[..1]);
            Some(if inst.op == Op::FOrdEqual {
                b.op(Op::LogicalNot, inst.ty, &[is_nan])
            } else {
                is_nan
            })
        }
        Op::CopyLogical => Some(convert(b, values[0], inst.ty)),
        Op::Transpose => Some(unnamed(b, values[0], Op::Transpose)?.value(0)),
        Op::CompositeExtract => Some(
            inst.literals()
                .fold(values[0], |whole, index| part(b, whole, index)),
        ),
        Op::CompositeConstruct => Some(compose(b, inst.ty, &values)),
        Op::VectorShuffle => {
            let first = u32::from(b.shape_of(values[0]).rows);
            let pick = |index| match index {
                u32::MAX => part(b, values[0], 0),
                _ if index < first => part(b, values[0], index),
                _ => part(b, values[1], index - first),
            };
            let parts: Vec<Value> = inst.literals().map(pick).collect();
            Some(compose(b, inst.ty, &parts))
        }
        Op::CompositeInsert if inst.ty.shape().is_some_and(Shape::is_vector) => {
            let pick = |index| {
                if index == inst.literal(2) {
                    values[0]
                } else {
                    part(b, values[1], index)
                }
            };
            let parts: Vec<Value> = (0..inst.ty.shape()?.elements()).map(pick).collect();
            Some(compose(b, inst.ty, &parts))
        }
        Op::CompositeInsert => {
            let indices: Vec<Value> = inst.literals().map(|index| b.uint(index)).collect();
            Some(insert(b, values[1], &indices, values[0]))
        }
        Op::VectorInsertDynamic => Some(insert(b, values[0], &values[2..], values[1])),
        Op::Select => select(b, inst.ty, values[0], [values[1], values[2]]),
        _ => None,
    }
}

/// Whether two values are one, or are loads of one variable with no instruction between them.
fn is_same_read(b: &Builder, first: Value, second: Value) -> bool {
    let load = |value: Value| {
        Some((
            value.as_inst()?,
            b.func.defined_by(value, Op::Load)?.value(0),
        ))
    };
    match (load(first), load(second)) {
        (Some((earlier, from)), Some((later, again))) if first != second => {
            from == again && earlier.index() + 1 == later.index()
        }
        _ => first == second,
    }
}

/// A value as another type with the same parts.
fn convert(b: &mut Builder, value: Value, ty: Type) -> Value {
    if b.type_of(value) == ty {
        return value;
    }
    let count = default_count(b.module, ty).unwrap_or(0);
    let converted = |index| {
        let part = part(b, value, index);
        let ty = b.module.types.part(ty, index).expect("the types match");
        convert(b, part, ty)
    };
    let parts: Vec<Value> = (0..count).map(converted).collect();
    b.folded(Op::CompositeConstruct, ty, &parts)
}

fn insert(b: &mut Builder, whole: Value, indices: &[Value], part: Value) -> Value {
    let copy = b.local(b.type_of(whole), None);
    b.store(copy, whole);
    let place = b.access(copy, indices);
    b.store(place, part);
    b.load(copy)
}

fn select(b: &mut Builder, ty: Type, condition: Value, arms: [Value; 2]) -> Option<Value> {
    let Some(shape) = ty.shape().filter(|shape| !shape.is_matrix()) else {
        // Only GLSL and MSL can choose between anything else in an expression.
        let after = Target::After(b.open(ConstructKind::If(condition)));
        for (index, arm) in arms.into_iter().enumerate() {
            b.enter(index);
            b.exit(after, &[arm]);
        }
        b.close();
        return Some(Value::Inst(b.func.add_param(after, ty, None)));
    };
    let one_and_zero =
        [1, 0].map(|number| Value::Const(b.module.splat(shape, Number::int(shape.scalar, number))));
    if arms == one_and_zero && b.shape_of(condition).rows == shape.rows {
        return Some(b.op(Op::UConvert, ty, &[condition]));
    }
    let scalar = splat_of(b, condition)?;
    Some(b.op(Op::Select, ty, &[scalar, arms[0], arms[1]]))
}

/// Makes a barrier order what a fence does too. `None` if the two are something else.
fn absorb_fence(
    module: &mut Module,
    func: &mut Function,
    barrier: InstId,
    fence: InstId,
) -> Option<()> {
    if func.insts[barrier].op != Op::ControlBarrier || func.insts[fence].op != Op::MemoryBarrier {
        return None;
    }
    let word = |inst: InstId, at| module.as_u32(func.insts[inst].value(at));
    // A wider scope has a lower number.
    let scope = word(barrier, 1)?.min(word(fence, 0)?);
    let semantics = word(barrier, 2)? | word(fence, 1)?;
    func.insts[barrier].args[1] = module.u32(scope).into();
    func.insts[barrier].args[2] = module.u32(semantics).into();
    Some(())
}

fn merge_barriers(module: &mut Module, func: &mut Function) {
    for region in func.live_regions() {
        let mut nodes: Vec<Node> = Vec::new();
        for node in std::mem::take(&mut func.regions[region].nodes) {
            while let Node::Inst(barrier) = node
                && let Some(&Node::Inst(fence)) = nodes.last()
                && absorb_fence(module, func, barrier, fence).is_some()
            {
                nodes.pop();
            }
            nodes.push(node);
        }
        func.regions[region].nodes = nodes;
    }
}
