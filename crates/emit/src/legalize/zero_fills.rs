//! Zeroes arrays whose length is a specialization constant, which no list of zeros could.
//!
//! After: no zero of such a type is stored whole; a loop stores its elements.

use glisten_ir::*;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::Legal;

pub fn fill_by_loops(shader: &mut Shader) -> Legal {
    rewrite_all(&mut shader.module, |b, id| {
        let inst = &b.func.insts[id];
        let stored = (inst.op == Op::Store)
            .then(|| inst.value(1).as_const())
            .flatten()
            .map(|id| &b.module.consts[id]);
        if !stored
            .is_some_and(|zero| zero.kind == ConstKind::Null && has_open_length(b.module, zero.ty))
        {
            return Ok(Edit::Keep);
        }
        fill(b, inst.value(0));
        Ok(Edit::Remove)
    })
}

pub fn has_open_length(module: &Module, ty: Type) -> bool {
    match module.types.kind(ty) {
        TypeKind::Array { element, .. } => {
            module.part_count(ty).is_none() || has_open_length(module, element)
        }
        TypeKind::Struct(id) => module.types.structs[id]
            .members
            .iter()
            .any(|member| has_open_length(module, member.ty)),
        _ => false,
    }
}

fn fill(b: &mut Builder, place: Value) {
    let ty = b.pointee(place).1;
    match b.module.types.kind(ty) {
        _ if !has_open_length(b.module, ty) => {
            let zero = b.module.zero(ty).into();
            b.store(place, zero);
        }
        TypeKind::Array {
            length: Some(length),
            ..
        } => {
            let counter = b.module.consts[length].ty;
            let name = b.module.names.intern("i");
            let scalar = counter.component().expect("a length is an integer");
            let [zero, one] =
                [0, 1].map(|value| Value::Const(b.module.number(Number::int(scalar, value))));
            let repeat = b.open(ConstructKind::Loop);
            let [body, continuing] = [0, 1].map(|index| Target::Enter(b.arm(repeat, index)));
            let param = b.func.add_param(body, counter, Some(zero));
            b.func.insts[param].name = Some(name);
            b.enter(0);
            let less = if scalar.is_signed() {
                Op::SLessThan
            } else {
                Op::ULessThan
            };
            let goes_on = b.op(less, Type::BOOL, &[Value::Inst(param), length.into()]);
            b.exit_if(goes_on, false, Target::After(repeat), &[]);
            let element = b.access(place, &[Value::Inst(param)]);
            fill(b, element);
            b.exit(continuing, &[]);
            b.enter(1);
            let next = b.op(Op::IAdd, counter, &[Value::Inst(param), one]);
            b.exit(body, &[next]);
            b.close();
        }
        _ => {
            for index in 0..b.module.part_count(ty).unwrap_or(0) {
                let member = b.part_pointer(place, index);
                fill(b, member);
            }
        }
    }
}
