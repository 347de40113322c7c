//! Keeps GLSL from computing at medium precision what SPIR-V computes in full.
//!
//! GLSL takes an operation's precision from its operands, and SPIR-V states it.
//! After: an operation that is not relaxed has an operand that is not, if need be as a named copy.

use glisten_grammar::Decoration;
use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::edit::*;
use crate::native::{Role, is_native};
use crate::shader::Shader;
use crate::support::Legal;

pub fn pin_precision(shader: &mut Shader) -> Legal {
    if shader.language() != Language::Glsl {
        return Ok(());
    }
    rewrite_all(&mut shader.module, |b, id| {
        let inst = b.func.insts[id].clone();
        let has_precision = |ty: Type| ty.component().is_some_and(|scalar| scalar.bits() == 32);
        let computes = ops::row(inst.op).effect == ops::Effect::Pure
            && !is_native(inst.op)
            && !glisten_targets::languages::is_structural(inst.op);
        let operands: Vec<Value> = inst
            .values()
            .filter(|&value| value.as_const().is_none() && has_precision(b.type_of(value)))
            .collect();
        // Two relaxed values compare alike at any precision, but a constant would be rounded.
        let compares = inst.ty.component() == Some(Scalar::Bool)
            && inst
                .values()
                .filter_map(Value::as_const)
                .any(|id| !fits_medium(b.module, id));
        if computes
            && (has_precision(inst.ty) || compares)
            && !inst.flags.has(Flags::RELAXED_PRECISION)
            && let Some(&first) = operands.first()
            && operands.iter().all(|&value| is_relaxed(b, value))
        {
            // A value with a name is declared, and so is not printed inside its uses.
            let ty = b.type_of(first);
            let copy = shader.natives.build(b, Role::Compute, ty, "$0", &[first]);
            b.name(copy, "full");
            for arg in b.func.insts[id]
                .args
                .iter_mut()
                .filter(|arg| **arg == first.into())
            {
                *arg = copy.into();
            }
        }
        Ok(Edit::Keep)
    })
}

/// Whether a constant keeps its value in 16 bits.
fn fits_medium(module: &Module, id: ConstId) -> bool {
    if let ConstKind::Composite(parts) = &module.consts[id].kind {
        return parts.iter().all(|&part| fits_medium(module, part));
    }
    module.as_number(id).is_some_and(|number| {
        if number.scalar.is_float() {
            Number::float(Scalar::F16, number.as_f64()).as_f64() == number.as_f64()
        } else {
            i16::try_from(number.as_i128()).is_ok()
        }
    })
}

fn is_relaxed(b: &Builder, value: Value) -> bool {
    match value {
        Value::Global(id) => b.module.globals[id]
            .decorations
            .has(Decoration::RelaxedPrecision),
        Value::Const(_) => false,
        Value::Inst(id) => {
            let inst = &b.func.insts[id];
            let passes_on = matches!(
                inst.op,
                Op::Load | Op::AccessChain | Op::CompositeExtract | Op::VectorShuffle
            ) && inst.name.is_none();
            inst.flags.has(Flags::RELAXED_PRECISION) || passes_on && is_relaxed(b, inst.value(0))
        }
    }
}
