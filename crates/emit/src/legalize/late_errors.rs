//! Keeps WGSL from refusing what SPIR-V only leaves undefined.
//!
//! WGSL rejects a shader for a constant divisor of zero, a constant shift past the width, a constant index out of range, or bounds
//! in the wrong order, even in code that never runs, as specialized shaders often have.
//! After: such an operand is a variable, which is no constant expression. No derived constant can fail.

use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::edit::*;
use crate::native::is_native;
use crate::shader::Shader;
use crate::support::Legal;

/// How many instructions back an expression of constants is followed.
const DEPTH: u32 = 8;

pub fn defer_to_run_time(shader: &mut Shader) -> Legal {
    if shader.language() != Language::Wgsl {
        return Ok(());
    }
    if let Some(definitions) = shader.definitions {
        rewrite(&mut shader.module, definitions, |b, id| {
            make_harmless(b, id);
            Ok(Edit::Keep)
        })?;
    }
    for function in shader.module.call_order([shader.entry().function]) {
        rewrite(&mut shader.module, function, |b, id| {
            for at in overridable_operands(b, id)
                .into_iter()
                .chain(offending_operand(b, id))
                .collect::<SmallVec<[usize; 2]>>()
            {
                let value = b.func.insts[id].value(at);
                if b.func.defined_by(value, Op::Load).is_some() {
                    continue;
                }
                let name = b.module.names.intern("operand");
                let variable = b.local(b.type_of(value), Some(name));
                b.store(variable, value);
                b.func.insts[id].args[at] = b.load(variable).into();
            }
            Ok(Edit::Keep)
        })?;
    }
    Ok(())
}

/// An `override` can have no variable. It divides by one where SPIR-V would by zero, and its shifts wrap round.
fn make_harmless(b: &mut Builder, id: InstId) {
    let inst = b.func.insts[id].clone();
    let divides = matches!(
        inst.op,
        Op::SDiv | Op::UDiv | Op::SRem | Op::SMod | Op::UMod
    );
    let shifts = matches!(
        inst.op,
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic
    );
    if !(divides || shifts) || !is_overridable(b, inst.value(1)) {
        return;
    }
    let operand = inst.value(1);
    let shape = b.shape_of(operand);
    let [zero, one, widest] = [0, 1, 31]
        .map(|value| Value::Const(b.module.splat(shape, Number::int(shape.scalar, value))));
    let harmless = if divides {
        let is_zero = b.op(Op::IEqual, shape.with(Scalar::Bool).ty(), &[operand, zero]);
        b.op(Op::Select, shape.ty(), &[is_zero, one, operand])
    } else {
        b.op(Op::BitwiseAnd, shape.ty(), &[operand, widest])
    };
    b.func.insts[id].args[1] = harmless.into();
}

/// The operands that some value of a specialization constant would make wrong.
fn overridable_operands(b: &mut Builder, id: InstId) -> Vec<usize> {
    let inst = b.func.insts[id].clone();
    let is_constant = |b: &mut Builder, at: usize| by_default(b, inst.value(at), DEPTH).is_some();
    let risky = match inst.op {
        Op::ShiftLeftLogical | Op::IMul if is_constant(b, 0) && is_constant(b, 1) => 0..2,
        Op::Log | Op::Log2 | Op::Sqrt | Op::InverseSqrt | Op::Exp | Op::Exp2 | Op::Normalize => {
            0..1
        }
        Op::Asin | Op::Acos | Op::Acosh | Op::Atanh => 0..1,
        Op::Pow | Op::FDiv if is_constant(b, 0) && is_constant(b, 1) => 0..2,
        Op::SDiv
        | Op::UDiv
        | Op::SRem
        | Op::UMod
        | Op::ShiftLeftLogical
        | Op::ShiftRightLogical
        | Op::ShiftRightArithmetic
        | Op::VectorExtractDynamic => 1..2,
        Op::AccessChain => 1..inst.args.len(),
        _ => 0..0,
    };
    risky
        .filter(|&at| is_constant(b, at) && is_overridable(b, inst.value(at)))
        .collect()
}

/// For an expression of constants.
fn is_overridable(b: &Builder, value: Value) -> bool {
    match value {
        Value::Inst(id) => b.func.insts[id]
            .values()
            .any(|operand| is_overridable(b, operand)),
        _ => value
            .as_const()
            .is_some_and(|id| b.module.is_specialized(id)),
    }
}

fn offending_operand(b: &mut Builder, id: InstId) -> Option<usize> {
    let inst = b.func.insts[id].clone();
    let bits = inst.ty.component()?.bits();
    let mut numbers = |at: usize| {
        let constant = by_default(b, inst.value(at), DEPTH)?;
        let parts = b
            .module
            .part_count(b.module.consts[constant].ty)
            .map(|count| 0..count);
        let parts = parts.map_or(vec![Some(constant)], |all| {
            all.map(|index| b.module.const_part(constant, index))
                .collect()
        });
        parts
            .into_iter()
            .map(|part| Some(b.module.as_number(part?)?.as_f64()))
            .collect::<Option<Vec<f64>>>()
    };
    let (at, is_wrong) = match inst.op {
        Op::SDiv | Op::UDiv | Op::SRem | Op::UMod | Op::FDiv => (1, numbers(1)?.contains(&0.0)),
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => (
            1,
            numbers(1)?
                .iter()
                .any(|count| !(0.0..bits.into()).contains(count)),
        ),
        Op::FClamp | Op::SClamp | Op::UClamp => (
            1,
            numbers(1)?
                .iter()
                .zip(numbers(2)?)
                .any(|(&low, high)| low > high),
        ),
        Op::SmoothStep => (
            0,
            numbers(0)?
                .iter()
                .zip(numbers(1)?)
                .any(|(&low, high)| low >= high),
        ),
        Op::BitFieldSExtract | Op::BitFieldUExtract => {
            (1, numbers(1)?[0] + numbers(2)?[0] > bits.into())
        }
        _ => return None,
    };
    is_wrong.then_some(at)
}

/// What an expression of constants is when nothing is specialized, looking `depth` instructions back.
fn by_default(b: &mut Builder, value: Value, depth: u32) -> Option<ConstId> {
    match value {
        Value::Const(id) if b.module.is_specialized(id) => b
            .module
            .default_number(id)
            .map(|number| b.module.number(number)),
        Value::Const(id) => Some(id),
        Value::Inst(id)
            if depth > 0 && ops::row(b.func.insts[id].op).effect == ops::Effect::Pure =>
        {
            let inst = Some(b.func.insts[id].clone())
                .filter(|inst| inst.op != ops::PARAM && !is_native(inst.op))?;
            let known = |&arg: &Operand| {
                arg.as_value().map_or(Some(arg), |value| {
                    Some(by_default(b, value, depth - 1)?.into())
                })
            };
            let args = inst.args.iter().map(known).collect::<Option<Operands>>()?;
            fold_constant(b.module, inst.op, inst.ty, &args)
        }
        _ => None,
    }
}
