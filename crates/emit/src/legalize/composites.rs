//! Takes composites apart and puts them together, looking through the instructions that made them.

use glisten_ir::*;

use crate::edit::*;

/// The instruction that defines a value, if the source did not name it, so that it may be looked through.
pub fn unnamed<'a>(b: &'a Builder, value: Value, op: Op) -> Option<&'a Inst> {
    b.func
        .defined_by(value, op)
        .filter(|inst| inst.name.is_none())
}

/// A part of a composite, taken from what that was made of where possible.
pub fn part(b: &mut Builder, whole: Value, index: u32) -> Value {
    if let Some(shuffle) = unnamed(b, whole, Op::VectorShuffle) {
        let source = shuffle.value(0);
        let index = shuffle.literal(2 + index as usize);
        return part(b, source, index);
    }
    let parts: Vec<Value> = unnamed(b, whole, Op::CompositeConstruct)
        .into_iter()
        .flat_map(Inst::values)
        .collect();
    let is_vector = b.type_of(whole).shape().is_some_and(Shape::is_vector);
    let mut first = 0;
    for value in parts {
        let Some(count) = (if is_vector {
            b.type_of(value).shape().map(Shape::components)
        } else {
            Some(1)
        }) else {
            break;
        };
        if index < first + count {
            return if count == 1 {
                value
            } else {
                part(b, value, index - first)
            };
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
        || origin(b, first)
            .zip(origin(b, second))
            .is_some_and(|(a, c)| a.1 == c.1 && is_same(b, a.0, c.0))
}

/// A composite of parts, in which those that come from one vector are a swizzle of it.
pub fn compose(b: &mut Builder, ty: Type, parts: &[Value]) -> Value {
    let from_one = |b: &Builder, run: &[Value]| {
        let origins: Vec<(Value, u32)> = run
            .iter()
            .map(|&part| origin(b, part))
            .collect::<Option<_>>()?;
        origins
            .iter()
            .all(|other| is_same(b, other.0, origins[0].0))
            .then_some(origins)
    };
    if let Some(origins) =
        from_one(b, parts).filter(|origins| !origins.is_empty() && b.type_of(origins[0].0) == ty)
        && origins
            .iter()
            .map(|origin| origin.1)
            .eq(0..default_count(b.module, ty).unwrap_or(0))
    {
        return origins[0].0;
    } else if !ty.shape().is_some_and(Shape::is_vector)
        || parts.len() > 1 && parts.iter().all(|&part| part == parts[0])
    {
        return b.folded(Op::CompositeConstruct, ty, parts);
    }
    let runs: Vec<&[Value]> = parts
        .chunk_by(|&first, &second| from_one(b, &[first, second]).is_some())
        .collect();
    let mut merged = Vec::new();
    for run in runs {
        match from_one(b, run)
            .filter(|origins| origins.len() > 1 && b.type_of(origins[0].0).shape().is_some())
        {
            Some(origins) => {
                merged.push(b.swizzle(origins[0].0, origins.iter().map(|origin| origin.1)))
            }
            None => merged.extend(run),
        }
    }
    if merged.len() == 1 && b.type_of(merged[0]) == ty {
        merged[0]
    } else {
        b.folded(Op::CompositeConstruct, ty, &merged)
    }
}

/// The scalar that every component of a vector is.
pub fn splat_of(b: &Builder, vector: Value) -> Option<Value> {
    let parts: Vec<Value> = match vector.as_const().map(|id| &b.module.consts[id].kind) {
        Some(ConstKind::Composite(parts)) => parts.iter().map(|&part| part.into()).collect(),
        _ => unnamed(b, vector, Op::CompositeConstruct)?
            .values()
            .collect(),
    };
    let is_splat = parts.len() > 1 && parts.iter().all(|&part| part == parts[0]);
    parts.first().copied().filter(|&first| {
        is_splat && b.type_of(first).as_scalar().is_some() && b.type_of(vector).shape().is_some()
    })
}
