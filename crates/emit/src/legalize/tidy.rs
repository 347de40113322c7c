//! Puts back together what SPIR-V takes apart, so that the output reads as it was written.
//!
//! After: constants are folded. No instruction inserts into a composite, copies between layouts or
//! shuffles two vectors, and a fence directly before a barrier is part of it.

use glisten_ir::*;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::Legal;

pub fn tidy(shader: &mut Shader) -> Legal {
    for id in shader.module.live_functions() {
        rewrite(&mut shader.module, id, |b, id| Ok(instruction(b, id).map_or(Edit::Keep, Edit::Replace)))?;
        shader.module.with_function(id, merge_barriers);
    }
    Ok(())
}

fn instruction(b: &mut Builder, id: InstId) -> Option<Value> {
    let inst = b.func.insts[id].clone();
    if ops::row(inst.op).effect != ops::Effect::Pure || template(b.module, &inst).is_some() {
        return None;
    } else if let Some(constant) = fold_constant(b.module, inst.op, inst.ty, &inst.args) {
        return Some(constant.into());
    }
    let values: Vec<Value> = inst.values().collect();
    match inst.op {
        // How a specialization constant changes its sign.
        Op::IAdd if b.module.as_u32(values[1]) == Some(0) => Some(b.cast(values[0], inst.ty.component()?)),
        Op::CopyLogical => Some(convert(b, values[0], inst.ty)),
        Op::Transpose => Some(unnamed(b, values[0], Op::Transpose)?.value(0)),
        Op::CompositeExtract => Some(inst.literals().fold(values[0], |whole, index| part(b, whole, index))),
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
            let pick = |index| if index == inst.literal(2) { values[0] } else { part(b, values[1], index) };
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

/// The instruction that defines a value, if the source did not name it, so that it may be looked through.
fn unnamed<'a>(b: &'a Builder, value: Value, op: Op) -> Option<&'a Inst> {
    b.func.defined_by(value, op).filter(|inst| inst.name.is_none())
}

/// A part of a composite, taken from what that was made of where possible.
pub fn part(b: &mut Builder, whole: Value, index: u32) -> Value {
    if let Some(shuffle) = unnamed(b, whole, Op::VectorShuffle) {
        let (source, index) = (shuffle.value(0), shuffle.literal(2 + index as usize));
        return part(b, source, index);
    }
    let parts: Vec<Value> =
        unnamed(b, whole, Op::CompositeConstruct).into_iter().flat_map(Inst::values).collect();
    let (is_vector, mut first) = (b.type_of(whole).shape().is_some_and(Shape::is_vector), 0);
    for value in parts {
        let Some(count) = (if is_vector { b.type_of(value).shape().map(Shape::components) } else { Some(1) })
        else {
            break;
        };
        if index < first + count {
            return if count == 1 { value } else { part(b, value, index - first) };
        }
        first += count;
    }
    b.extract(whole, index)
}

/// The composite that a value is a part of, and its index there.
fn origin(b: &Builder, value: Value) -> Option<(Value, u32)> {
    unnamed(b, value, Op::CompositeExtract).map(|extract| (extract.value(0), extract.literal(1)))
}

fn is_same(b: &Builder, first: Value, second: Value) -> bool {
    first == second
        || origin(b, first).zip(origin(b, second)).is_some_and(|(a, c)| a.1 == c.1 && is_same(b, a.0, c.0))
}

/// A composite of parts, in which those that come from one vector are a swizzle of it.
pub fn compose(b: &mut Builder, ty: Type, parts: &[Value]) -> Value {
    let from_one = |b: &Builder, run: &[Value]| {
        let origins: Vec<(Value, u32)> = run.iter().map(|&part| origin(b, part)).collect::<Option<_>>()?;
        origins.iter().all(|other| is_same(b, other.0, origins[0].0)).then_some(origins)
    };
    if let Some(origins) =
        from_one(b, parts).filter(|origins| !origins.is_empty() && b.type_of(origins[0].0) == ty)
        && origins.iter().map(|origin| origin.1).eq(0..default_count(b.module, ty).unwrap_or(0))
    {
        return origins[0].0;
    } else if !ty.shape().is_some_and(Shape::is_vector)
        || parts.len() > 1 && parts.iter().all(|&part| part == parts[0])
    {
        return b.folded(Op::CompositeConstruct, ty, parts);
    }
    let runs: Vec<&[Value]> =
        parts.chunk_by(|&first, &second| from_one(b, &[first, second]).is_some()).collect();
    let mut merged = Vec::new();
    for run in runs {
        match from_one(b, run)
            .filter(|origins| origins.len() > 1 && b.type_of(origins[0].0).shape().is_some())
        {
            Some(origins) => merged.push(b.swizzle(origins[0].0, origins.iter().map(|origin| origin.1))),
            None => merged.extend(run),
        }
    }
    if merged.len() == 1 && b.type_of(merged[0]) == ty {
        merged[0]
    } else {
        b.folded(Op::CompositeConstruct, ty, &merged)
    }
}

/// A value as another type with the same parts.
fn convert(b: &mut Builder, value: Value, ty: Type) -> Value {
    if b.type_of(value) == ty {
        return value;
    }
    let count = default_count(b.module, ty).unwrap_or(0);
    let converted = |index| {
        let (part, ty) = (part(b, value, index), b.module.types.part(ty, index).expect("the types match"));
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

/// The scalar that every component of a vector is.
pub fn splat_of(b: &Builder, vector: Value) -> Option<Value> {
    let parts: Vec<Value> = match vector.as_const().map(|id| &b.module.consts[id].kind) {
        Some(ConstKind::Composite(parts)) => parts.iter().map(|&part| part.into()).collect(),
        _ => unnamed(b, vector, Op::CompositeConstruct)?.values().collect(),
    };
    let is_splat = parts.len() > 1 && parts.iter().all(|&part| part == parts[0]);
    parts.first().copied().filter(|&first| {
        is_splat && b.type_of(first).as_scalar().is_some() && b.type_of(vector).shape().is_some()
    })
}

fn merge_barriers(module: &mut Module, func: &mut Function) {
    for region in func.live_regions() {
        let mut nodes: Vec<Node> = Vec::new();
        for node in std::mem::take(&mut func.regions[region].nodes) {
            while let (Node::Inst(barrier), Some(&Node::Inst(fence))) = (node, nodes.last())
                && (func.insts[barrier].op, func.insts[fence].op) == (Op::ControlBarrier, Op::MemoryBarrier)
            {
                let word = |inst: InstId, at| module.as_u32(func.insts[inst].value(at));
                let (Some(own_scope), Some(own), Some(scope), Some(added)) =
                    (word(barrier, 1), word(barrier, 2), word(fence, 0), word(fence, 1))
                else {
                    break;
                };
                // A wider scope has a lower number.
                func.insts[barrier].args[1] = module.u32(own_scope.min(scope)).into();
                func.insts[barrier].args[2] = module.u32(own | added).into();
                nodes.pop();
            }
            nodes.push(node);
        }
        func.regions[region].nodes = nodes;
    }
}
