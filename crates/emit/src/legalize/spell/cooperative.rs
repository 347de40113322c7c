//! Cooperative matrices, which only Vulkan's GLSL has. There their types say what SPIR-V's ops and operands do, so
//! the two must agree on signs.

use glisten_ir::*;
use glisten_targets::languages::{self, COOPERATIVE_MATRICES, Facts, types};

use super::{Speller, numbered};
use crate::edit::*;
use crate::support::{Legal, refuse};

/// `None` for any other type.
fn component(module: &Module, ty: Type) -> Option<Scalar> {
    let TypeKind::Other(id) = module.types.kind(ty) else {
        return None;
    };
    if module.types.others[id].op != Op::TypeCooperativeMatrixKHR {
        return None;
    }
    module.types.part(ty, 0)?.as_scalar()
}

/// `None` if the instruction is spelled as it is for other types.
pub fn spell(speller: &mut Speller, b: &mut Builder, inst: &Inst) -> Legal<Option<Value>> {
    let mut values: Vec<Value> = inst.values().collect();
    if let (Op::CooperativeMatrixLengthKHR, &[Operand::Type(ty)]) = (inst.op, &inst.args[..]) {
        values.push(b.module.zero(ty).into());
    }
    let used = values
        .iter()
        .map(|&value| b.type_of(value))
        .chain([inst.ty]);
    let used = used.map(|ty| b.module.types.without_arrays(pointee(b.module, ty)));
    let components: Vec<Scalar> = used.filter_map(|ty| component(b.module, ty)).collect();
    for &scalar in &components {
        for need in [COOPERATIVE_MATRICES, types::scalar_need(scalar)] {
            speller
                .support
                .require(need, inst.span, "this cooperative matrix")?;
        }
    }
    let Some(&first) = components.first() else {
        return Ok(None);
    };
    if !agrees_on_signs(inst, &components) {
        return refuse(
            inst.span,
            "a cooperative matrix whose integers are read with the other sign",
        );
    }

    let mut facts = Facts::of(speller.support.language);
    match inst.op {
        Op::Bitcast
            if !components
                .iter()
                .all(|scalar| scalar.is_integer() && scalar.bits() == first.bits()) =>
        {
            return refuse(inst.span, "a cast of a cooperative matrix's bits");
        }
        Op::Bitcast
        | Op::FConvert
        | Op::SConvert
        | Op::UConvert
        | Op::ConvertFToS
        | Op::ConvertFToU
        | Op::ConvertSToF
        | Op::ConvertUToF => {
            return Ok(Some(b.op(Op::CompositeConstruct, inst.ty, &values)));
        }
        Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR => {
            let place = array_and_index(b, values[0])?;
            values.splice(..1, place);
            // The stride may be left out.
            values.push(b.uint(0));
        }
        Op::CooperativeMatrixMulAddKHR if operands_of(inst) != signs_of(&components) => {
            facts = facts | Facts::FLAGGED;
            values.push(b.uint(operands_of(inst)));
        }
        Op::CooperativeMatrixMulAddKHR | Op::CooperativeMatrixLengthKHR => {}
        _ => return Ok(None),
    }
    let spellings = languages::spellings(inst.op, facts);
    let spelling = speller
        .support
        .choose(spellings, inst.span, "this cooperative matrix")?;
    Ok(Some(speller.apply(
        b,
        inst.op,
        inst.ty,
        &spelling,
        &numbered(&values),
    )))
}

fn operands_of(product: &Inst) -> u32 {
    product.literals().next().unwrap_or(0)
}

/// The operands that a product's types imply: a bit for each of its three matrices and its result, if that is signed.
fn signs_of(components: &[Scalar]) -> u32 {
    (0..)
        .zip(components)
        .map(|(at, scalar)| u32::from(scalar.is_signed()) << at)
        .sum()
}

/// `components` are those of the operands that are matrices, and then of the result.
fn agrees_on_signs(inst: &Inst, components: &[Scalar]) -> bool {
    let is_signed = |at: usize| components[at].is_signed();
    match inst.op {
        Op::SConvert | Op::ConvertSToF | Op::SDiv => is_signed(0),
        Op::UConvert | Op::ConvertUToF | Op::UDiv => !is_signed(0),
        Op::ConvertFToS => is_signed(1),
        Op::CooperativeMatrixMulAddKHR => signs_of(components) & !operands_of(inst) == 0,
        _ => true,
    }
}

fn array_and_index(b: &mut Builder, element: Value) -> Legal<[Value; 2]> {
    let (variable, mut indices) = path(&b.func, element);
    if let Some(index) = indices.pop() {
        let array = b.access(variable, &indices);
        if is_array(b.module, b.pointee(array).1) {
            return Ok([array, index]);
        }
    }
    refuse(
        b.span,
        "a cooperative matrix in memory that is no plain array",
    )
}
