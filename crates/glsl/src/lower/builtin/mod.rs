//! The built-in functions whose operands are not simply their arguments.

mod abort;
mod atomic;
mod bits;
mod cooperative;
mod derivative;
mod image;

pub use abort::abort;
pub use atomic::*;
pub use bits::on_words;
pub use cooperative::*;
pub use derivative::{derivative, interpolate};
use glisten_base::Code;
use glisten_grammar::{Decoration, PackedVectorFormat, StorageClass};
use glisten_ir::{Decorations, Op, Operand, Operands, Scalar, SmallVec, Type, Value, operands};
pub use image::*;

use super::{Call, Lowering};
use crate::tree::signature::Custom;
use crate::tree::*;

pub fn custom(this: &mut Lowering, custom: Custom, call: &Call) -> Option<Value> {
    match custom {
        Custom::Abort => abort(this, call),
        Custom::Atomic => atomic(this, call),
        Custom::BfloatDot => bfloat_dot(this, call),
        Custom::Cooperative => cooperative(this, call),
        Custom::CounterBarrier => counter_barrier(this, call),
        Custom::Derivative => derivative(this, call),
        Custom::EachComponent => each_component(this, call),
        Custom::EmitMeshTasks => emit_mesh_tasks(this, call),
        Custom::HintsLast => hints_last(this, call),
        Custom::ImageAccess => image_access(this, call),
        Custom::ImageAtomic => image_atomic(this, call),
        Custom::ImageProcessing => image_processing(this, call),
        Custom::ImageQuery => image_query(this, call),
        Custom::IntegerDot => integer_dot(this, call),
        Custom::Interpolate => interpolate(this, call),
        Custom::MultiplyAdd => multiply_add(this, call),
        Custom::OnWords => on_words(this, call),
        Custom::PatchBarrier => patch_barrier(this, call),
        Custom::Print => print(this, call),
        Custom::Refuse => refuse(this, call),
        Custom::SaturatedConvert => saturated_convert(this, call),
        Custom::TensorTransfer => tensor_transfer(this, call),
        Custom::TransposeMatrix => transpose_matrix(this, call),
        Custom::WideBallot => wide_ballot(this, call),
        Custom::Zero => zero(this, call),
    }
}

fn refuse(this: &mut Lowering, call: &Call) -> Option<Value> {
    this.report(Code::Unavailable.error(
        this.b.span,
        format!("`{}` cannot be compiled to SPIR-V", call.row.name),
    ));
    zero(this, call)
}

fn zero(this: &mut Lowering, call: &Call) -> Option<Value> {
    Some(this.b.module.zero(call.result).into())
}

fn saturated_convert(this: &mut Lowering, call: &Call) -> Option<Value> {
    let (op, _) =
        crate::numeric::conversion(this.program.types.component(call.types[1])?, Scalar::E4M3);
    let converted = this
        .b
        .op(op, this.b.pointee(call.values[0]).1, &call.values[1..]);
    store_decorated(
        this,
        call.values[0],
        converted,
        Decoration::SaturatedToLargestFloat8NormalConversionEXT,
    )
}

/// Stores the result of an instruction whose meaning a decoration changes.
fn store_decorated(
    this: &mut Lowering,
    to: Value,
    result: Value,
    decoration: Decoration,
) -> Option<Value> {
    let mut decorations = Decorations::default();
    decorations.add(decoration, &[]);
    this.b
        .func
        .inst_decorations
        .push((result.as_inst()?, decorations));
    this.b.store(to, result);
    None
}

/// There is no product of two scalars of this type, so they are padded to vectors.
fn bfloat_dot(this: &mut Lowering, call: &Call) -> Option<Value> {
    let pad = |&value: &Value| match this.b.type_of(value) {
        Type::BF16 => {
            let zero = this.b.module.zero(Type::BF16).into();
            this.compose(Type::vector(Scalar::BF16, 2), &[value, zero])
        }
        _ => value,
    };
    let values: SmallVec<[Value; 2]> = call.values.iter().map(pad).collect();
    Some(this.b.op(Op::Dot, call.result, &values))
}

fn integer_dot(this: &mut Lowering, call: &Call) -> Option<Value> {
    let [a, b] = [call.types[0].shape()?, call.types[1].shape()?];
    let ops = match (a.scalar.is_signed(), b.scalar.is_signed()) {
        (true, true) => [Op::SDot, Op::SDotAccSat],
        (false, false) => [Op::UDot, Op::UDotAccSat],
        _ => [Op::SUDot, Op::SUDotAccSat],
    };
    let mut args = operands(call.values);
    if b.scalar.is_signed() && !a.scalar.is_signed() {
        args.swap(0, 1);
    }
    args.extend(a.is_scalar().then_some(Operand::Literal(
        PackedVectorFormat::PackedVectorFormat4x8Bit.0,
    )));
    Some(this.b.inst(ops[call.values.len() - 2], call.result, args))
}

fn wide_ballot(this: &mut Lowering, call: &Call) -> Option<Value> {
    let words = this
        .b
        .op(call.op, Type::vector(Scalar::U32, 4), call.values);
    let low = this.shuffle(words, &[0, 1]);
    Some(this.b.op(Op::Bitcast, call.result, &[low]))
}

/// For ops that take scalars only.
fn each_component(this: &mut Lowering, call: &Call) -> Option<Value> {
    let Some(shape) = call.result.shape().filter(|shape| shape.is_vector()) else {
        return Some(this.b.op(call.op, call.result, call.values));
    };
    let part = |index| {
        let args = [&[this.b.extract(call.values[0], index)], &call.values[1..]].concat();
        this.b.op(call.op, shape.element().ty(), &args)
    };
    let parts: SmallVec<[Value; 4]> = (0..shape.elements()).map(part).collect();
    Some(this.compose(call.result, &parts))
}

fn emit_mesh_tasks(this: &mut Lowering, call: &Call) -> Option<Value> {
    let payload = this
        .b
        .module
        .globals
        .iter()
        .find(|(_, global)| global.class == StorageClass::TaskPayloadWorkgroupEXT);
    let args = call
        .values
        .iter()
        .copied()
        .chain(payload.map(|(id, _)| Value::Global(id)))
        .collect::<Vec<_>>();
    Some(this.b.op(call.op, Type::VOID, &args))
}

/// GLSL has a hint and its width before the payload; SPIR-V has them after it.
fn hints_last(this: &mut Lowering, call: &Call) -> Option<Value> {
    let mut args = operands(call.values);
    args[call.values.len() - 3..].rotate_right(1);
    Some(this.b.inst(call.op, Type::VOID, args))
}

fn print(this: &mut Lowering, call: &Call) -> Option<Value> {
    let ExprKind::String(format) = this.program.exprs[call.args[0]].kind else {
        return None;
    };
    let mut args = operands(call.values);
    args[0] = Operand::String(format);
    Some(this.b.inst(call.op, Type::VOID, args))
}
