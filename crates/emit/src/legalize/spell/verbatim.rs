//! Makes an op that GLSL has no entry for the call of a function that `spirv_instruction` declares.

use glisten_caps::Need;
use glisten_grammar::{Decoration, Dim};
use glisten_ir::*;
use glisten_targets::languages::types::COOPERATIVE_VECTORS;
use glisten_targets::languages::{Language, VERBATIM, is_verbatim};
use glisten_targets::spirv;
use glisten_targets::uses::{Ask, scan_operation};

use super::{Speller, images};
use crate::legalize::handles::sources;
use crate::legalize::verbatim::is_long_vector;
use crate::native::Role;
use crate::shader::{Intrinsic, Parameter, Usage};
use crate::support::{Legal, refuse};

pub fn is_needed(speller: &Speller, b: &Builder, inst: &Inst) -> bool {
    if speller.support.language != Language::Glsl || inst.op.info().is_none() {
        return false;
    }
    let mut is_needed = false;
    if !is_syntax(inst.op) {
        scan_operation(b.module, &b.func, inst, |ask| {
            is_needed |= matches!(ask, Ask::Feature(used) if is_verbatim(used));
        });
        let mut types = inst.values().map(|value| b.type_of(value)).chain([inst.ty]);
        is_needed |= types.any(|ty| is_foreign(b.module, ty)) && !has_own_syntax(speller, b, inst);
    }
    is_needed
}

/// The ops that are alike for all types.
fn is_syntax(op: Op) -> bool {
    matches!(
        op,
        Op::Variable
            | Op::Load
            | Op::Store
            | Op::AccessChain
            | Op::FunctionCall
            | Op::CompositeExtract
            | Op::SampledImage
            | Op::ImageTexelPointer
    )
}

/// Whether the entries of ops were not written for a type.
fn is_foreign(module: &Module, ty: Type) -> bool {
    match module.types.other_op(ty) {
        Some(Op::TypeVector | Op::TypeVectorIdEXT | Op::TypeCooperativeMatrixNV) => true,
        _ => ty
            .component()
            .is_some_and(|scalar| scalar.encoding().is_some()),
    }
}

#[rustfmt::skip]
const LONG_VECTOR_FUNCTIONS: &[Op] = &[
    Op::FAbs, Op::FSign, Op::Floor, Op::Ceil, Op::Trunc, Op::Fract, Op::Sqrt, Op::InverseSqrt, Op::Exp, Op::Exp2,
    Op::Log, Op::Log2, Op::Pow, Op::Sin, Op::Cos, Op::Tanh, Op::FMin, Op::FMax, Op::FClamp, Op::Dot,
];

/// glslang cannot pass these to a function that `spirv_instruction` declares, though it can cooperative vectors.
fn has_long_vectors(speller: &Speller, b: &Builder, inst: &Inst) -> bool {
    let mut types = inst.values().map(|value| b.type_of(value)).chain([inst.ty]);
    types.any(|ty| is_long_vector(b.module, ty)) && !speller.support.has(COOPERATIVE_VECTORS)
}

/// For an op with a foreign type.
fn has_own_syntax(speller: &Speller, b: &Builder, inst: &Inst) -> bool {
    let has_long_vectors = has_long_vectors(speller, b, inst);
    match inst.op {
        Op::CompositeConstruct => {
            inst.ty.shape().is_some() || !is_foreign(b.module, inst.ty) || has_long_vectors
        }
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FNegate | Op::VectorTimesScalar => {
            inst.ty.shape().is_none()
        }
        Op::IAdd | Op::ISub | Op::IMul => {
            has_long_vectors && inst.values().all(|value| b.type_of(value) == inst.ty)
        }
        op if LONG_VECTOR_FUNCTIONS.contains(&op) => has_long_vectors,
        Op::FConvert | Op::VectorShuffle => {
            inst.ty.shape().is_some() && b.type_of(inst.value(0)).shape().is_some()
        }
        Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR => true,
        _ => false,
    }
}

pub fn spell(speller: &mut Speller, b: &mut Builder, inst: &Inst) -> Legal<Value> {
    let what = format!("the instruction Op{:?}", inst.op);
    speller.support.require(VERBATIM, inst.span, &what)?;
    if b.module.types.as_pointer(inst.ty).is_some() {
        return refuse(inst.span, what);
    }
    if has_long_vectors(speller, b, inst) {
        return refuse(inst.span, what + " on a long vector");
    }
    let mut needs = Vec::<Need>::new();
    scan_operation(b.module, &b.func, inst, |ask| match ask {
        Ask::Feature(used) => {
            spirv::needs(used, speller.support.stage, &mut |need| needs.push(need))
        }
        Ask::Spirv(need) => needs.push(need),
    });

    let mut parameters = Vec::new();
    let mut arguments = Vec::new();
    let mut values = Vec::new();
    for &arg in &inst.args {
        match arg {
            Operand::Literal(word) => {
                parameters.push(Parameter::Literal);
                arguments.push(format!("{}", word as i32));
            }
            Operand::Value(value) => {
                let (parameter, value) = operand(speller, b, inst, value)?;
                parameters.push(parameter);
                arguments.push(format!("${}", values.len()));
                values.push(value);
            }
            Operand::Func(_) => return refuse(inst.span, what + ", which takes a function"),
            _ => return refuse(inst.span, what),
        }
    }
    let name = declare(speller, inst.op, inst.ty, parameters, needs);
    let template = format!("{name}({})", arguments.join(", "));
    Ok(speller
        .natives
        .build(b, Role::of(inst.op), inst.ty, &template, &values))
}

fn operand(
    speller: &mut Speller,
    b: &mut Builder,
    inst: &Inst,
    value: Value,
) -> Legal<(Parameter, Value)> {
    let ty = b.type_of(value);
    if let Some((_, pointee)) = b.module.types.as_pointer(ty) {
        let block = b.module.types.as_struct(pointee);
        let is_block = block.is_some_and(|block| block.decorations.has(Decoration::Block));
        let is_open = matches!(
            b.module.types.kind(pointee),
            TypeKind::Array { length: None, .. }
        );
        if is_block || is_open || b.func.defined_by(value, Op::ImageTexelPointer).is_some() {
            let what = format!("the instruction Op{:?} on this memory", inst.op);
            return refuse(inst.span, what);
        }
        return Ok((Parameter::Reference(pointee), value));
    }
    let Some(image) = b.module.types.as_image(ty) else {
        return Ok((Parameter::Value(ty, Usage::default()), value));
    };
    // glslang wants a parameter to have its argument's format, and lets it have none.
    if image.storage && image.dim != Dim::SubpassData {
        let what = format!("the instruction Op{:?} with these operands", inst.op);
        return refuse(inst.span, what);
    }
    let handles = sources(speller.function, &b.func, value);
    let usage = handles.last().and_then(|handle| speller.usage.get(handle));
    let usage = usage.copied().unwrap_or_default();
    let value = images::handle_in_glsl(speller, b, value, image, usage.compared)?;
    let parameter = Parameter::Value(ty, usage);
    let fetches = matches!(
        inst.op,
        Op::ImageFetch | Op::ImageSparseFetch | Op::FragmentFetchAMD | Op::FragmentMaskFetchAMD
    );
    match b.module.types.kind(ty) {
        // GLSL fetches from a combined sampler too, so an earlier pass has dropped the op that takes it apart.
        TypeKind::SampledImage(texture) if fetches => {
            let name = declare(speller, Op::Image, texture, vec![parameter], Vec::new());
            let template = format!("{name}($0)");
            let alone = speller
                .natives
                .build(b, Role::Query, texture, &template, &[value]);
            Ok((Parameter::Value(texture, usage), alone))
        }
        _ => Ok((parameter, value)),
    }
}

/// Gives the function's name. Each list of types has its own, so that no argument is converted to fit another.
fn declare(
    speller: &mut Speller,
    op: Op,
    result: Type,
    parameters: Vec<Parameter>,
    needs: Vec<Need>,
) -> String {
    let mut name = format!("Op{op:?}");
    let mut count = 1;
    for known in speller.intrinsics.iter().filter(|known| known.op == op) {
        if known.result == result && known.parameters == parameters && known.needs == needs {
            return known.name.clone();
        }
        count += 1;
    }
    if count > 1 {
        name += &format!("_{count}");
    }
    speller.intrinsics.push(Intrinsic {
        name: name.clone(),
        op,
        result,
        parameters,
        needs,
    });
    name
}
