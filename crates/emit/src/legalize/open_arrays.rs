//! Zeroes and copies arrays whose length is a specialization constant, which no list of elements could.
//!
//! After: neither a zero of such a type nor a loaded value is stored whole; a loop stores the elements.

use glisten_base::HashMap;
use glisten_ir::*;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::Legal;

pub fn store_by_loops(shader: &mut Shader) -> Legal {
    for function in shader.module.live_functions() {
        let copies = find_copies(&shader.module, &shader.module.functions[function]);
        // For each load that is stored later on, where its value is until then.
        let mut sources = HashMap::default();
        rewrite(&mut shader.module, function, |b, id| {
            let inst = b.func.insts[id].clone();
            if let Some(&is_stored_at_once) = copies.get(&id) {
                let mut source = inst.value(0);
                if !is_stored_at_once {
                    let snapshot = b.local(inst.ty, None);
                    fill(b, snapshot, Some(source));
                    source = snapshot;
                }
                sources.insert(id, source);
            }
            if inst.op != Op::Store || !has_open_length(b.module, b.type_of(inst.value(1))) {
                return Ok(Edit::Keep);
            }
            let source = match inst.value(1) {
                Value::Const(zero) if b.module.consts[zero].kind == ConstKind::Null => None,
                value => match load_of(&b.func, value) {
                    Some(load) => Some(sources[&load]),
                    None => return Ok(Edit::Keep),
                },
            };
            fill(b, inst.value(0), source);
            Ok(Edit::Remove)
        })?;
    }
    Ok(())
}

pub fn has_open_length(module: &Module, ty: Type) -> bool {
    match module.types.kind(ty) {
        TypeKind::Array { element, .. } => {
            module.part_count(ty).is_none() || has_open_length(module, element)
        }
        TypeKind::Struct(id) => {
            let mut members = module.types.structs[id].members.iter();
            members.any(|member| has_open_length(module, member.ty))
        }
        _ => false,
    }
}

/// The load that a value comes from, perhaps through a change of layout.
fn load_of(func: &Function, value: Value) -> Option<InstId> {
    let id = value.as_inst()?;
    match func.insts[id].op {
        Op::Load => Some(id),
        Op::CopyLogical => load_of(func, func.insts[id].value(0)),
        _ => None,
    }
}

/// The loads of such arrays that are stored, each with whether nothing can change its source before that.
fn find_copies(module: &Module, func: &Function) -> HashMap<InstId, bool> {
    let mut copies = HashMap::default();
    for region in func.live_regions() {
        let mut since_last_write = Vec::new();
        for &node in &func.regions[region].nodes {
            let Node::Inst(id) = node else {
                since_last_write.clear();
                continue;
            };
            let inst = &func.insts[id];
            if inst.op == Op::Store
                && has_open_length(module, module.type_of(func, inst.value(1)))
                && let Some(load) = load_of(func, inst.value(1))
            {
                *copies.entry(load).or_insert(true) &= since_last_write.contains(&load);
            }
            if ops::row(inst.op).effect >= ops::Effect::Writes {
                since_last_write.clear();
            } else {
                since_last_write.push(id);
            }
        }
    }
    copies
}

/// Sets each part of a place to that part of `source`, or to zero.
fn fill(b: &mut Builder, place: Value, source: Option<Value>) {
    let ty = b.pointee(place).1;
    if !has_open_length(b.module, ty) {
        let mut value = match source {
            Some(source) => b.load(source),
            None => b.module.zero(ty).into(),
        };
        if b.type_of(value) != ty {
            value = b.op(Op::CopyLogical, ty, &[value]);
        }
        b.store(place, value);
        return;
    }
    let fill_part = |b: &mut Builder, index: Value| {
        let part = b.access(place, &[index]);
        let source = source.map(|source| b.access(source, &[index]));
        fill(b, part, source);
    };
    if let TypeKind::Array {
        length: Some(length),
        ..
    } = b.module.types.kind(ty)
    {
        count_up_to(b, length, fill_part);
    } else {
        for member in 0..b.module.part_count(ty).unwrap_or(0) {
            let index = b.uint(member);
            fill_part(b, index);
        }
    }
}
