//! Arm's tensors, and the tensor addressing of cooperative matrices.

use glisten_grammar::TensorOperands;

use super::cooperative::{MATRICES2, buffer, callback, generic, matrix, param_types};
use super::*;
use crate::tree::{ExprKind, Flag, Generic, Template};

const TENSORS: &Gate = &Gate::extension(&[ARM_tensors]);

/// A parameter of a type whose first argument is its rank, and that rank.
fn ranked(site: &mut Site, template: Template) -> Option<(Generic, u32)> {
    let generic = generic(
        site,
        Mode::In,
        |generic| generic.template == template,
        "does not apply to this type",
    )?;
    let rank = site.program.module.default_number(generic.args[0])?.bits as u32;
    Some((generic, rank))
}

fn size(_: &Builtin, site: &mut Site) -> Option<Ty> {
    let (_, rank) = ranked(site, Template::Tensor)?;
    site.param(Ty::UINT, Mode::Constant);
    site.some(
        site.known(1)
            .is_none_or(|axis| axis.bits < rank.into())
            .then_some(Ty::UINT),
        "needs a dimension below the tensor's rank",
    )
}

fn transfer(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let reads = row.ops[0] == Op::TensorReadARM;
    let (tensor, rank) = ranked(site, Template::Tensor)?;
    let forbidden = site.program.is_qualified(
        site.args[0],
        if reads {
            Flag::WriteOnly
        } else {
            Flag::ReadOnly
        },
    );
    site.ensure(!forbidden, "goes against the tensor's memory qualifier")?;
    let element = Ty::scalar(tensor.component?);
    let rank = site.program.module.u32(rank);
    match tensor.component? {
        BF16 => site.require(&const { Gate::extension(&[ARM_tensors_bfloat16]) }),
        E4M3 => site.require(&const { Gate::extension(&[ARM_tensors_float_e4m3]) }),
        E5M2 => site.require(&const { Gate::extension(&[ARM_tensors_float_e5m2]) }),
        _ => {}
    }
    let coordinates = site.program.types.array(Ty::UINT, Some(rank));
    site.param(coordinates, Mode::In);
    let data = site.accept(if reads { Mode::Out } else { Mode::In });
    let array = site
        .program
        .types
        .as_array(data)
        .filter(|array| array.length.is_some());
    site.ensure(
        array.map_or(data, |array| array.element) == element,
        "moves elements of the tensor's own type",
    )?;
    if site.has_more() {
        let has_fallback = site
            .known(3)
            .is_some_and(|mask| mask.bits as u32 & TensorOperands::OutOfBoundsValueARM.0 != 0);
        site.param(Ty::UINT, Mode::Range(0, if reads { 3 } else { 1 }));
        if has_fallback {
            site.ensure(
                site.next() == element,
                "needs a value of the tensor's own type for reads outside it",
            )?;
            site.param(element, Mode::Constant);
        }
    }
    Some(Ty::Void)
}

/// The arguments are the parameters of the result's type.
fn create(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let template = if row.ops[0] == Op::CreateTensorViewNV {
        Template::TensorView
    } else {
        Template::TensorLayout
    };
    let constant = |&arg| {
        if let ExprKind::Const(id) = site.program.exprs[arg].kind {
            Some(id)
        } else {
            None
        }
    };
    let args = site
        .args
        .iter()
        .map(constant)
        .collect::<Option<SmallVec<_>>>();
    let args = site.some(args, "takes constants")?;
    for _ in site.args {
        site.accept(Mode::Constant);
    }
    let made = site.program.instantiate(template, None, args);
    site.some(made.ok(), made.err().unwrap_or_default())
}

fn update(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let (_, rank) = ranked(
        site,
        if row.name.contains("View") {
            Template::TensorView
        } else {
            Template::TensorLayout
        },
    )?;
    let count = match row.ops[0] {
        Op::TensorLayoutSliceNV => 2 * rank,
        Op::TensorLayoutSetClampValueNV => 1,
        Op::TensorViewSetClipNV => 4,
        _ => rank,
    };
    for _ in 0..count {
        site.param(Ty::UINT, Mode::In);
    }
    Some(site.ty(0))
}

fn matrix_transfer(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let loads = row.ops[0] == Op::CooperativeMatrixLoadTensorNV;
    let element = matrix(site, if loads { Mode::InOut } else { Mode::In })?.component;
    buffer(
        site,
        if loads {
            Mode::ReadMemory
        } else {
            Mode::Memory
        },
    )?;
    let (layout, _) = ranked(site, Template::TensorLayout)?;
    if site.has_more() && site.next() != Ty::Function {
        ranked(site, Template::TensorView)?;
    }
    let coordinates = site.program.types.array(Ty::UINT, Some(layout.args[0]));
    for is_vector in [false, true] {
        if !loads || !site.has_more() {
            break;
        }
        let decode = callback(site)?;
        let result = site.program.functions[decode].result;
        if is_vector {
            site.require(&const { Gate::extension(&[NV_cooperative_matrix_decode_vector]) });
        }
        let fits = matches!(param_types(site, decode)[..], [Ty::Reference(_), a, b] if [a, b] == [coordinates; 2])
            && site.program.types.component(result) == element
            && result.shape().is_some_and(Shape::is_scalar) != is_vector;
        site.ensure(
            fits,
            "needs a function from a reference and two arrays of coordinates to the matrix's components",
        )?;
    }
    Some(Ty::Void)
}

const fn addressing(name: &'static str, op: Op) -> Builtin {
    Builtin::by_rule(name, update, Form::Plain, MATRICES2).op(op)
}

#[rustfmt::skip]
pub(super) const ROWS: &[Builtin] = &[
    Builtin::by_rule("tensorSizeARM", size, Form::Plain, TENSORS).op(Op::TensorQuerySizeARM),
    Builtin::by_rule("tensorReadARM", transfer, Form::Custom(Custom::TensorTransfer), TENSORS).op(Op::TensorReadARM),
    Builtin::by_rule("tensorWriteARM", transfer, Form::Custom(Custom::TensorTransfer), TENSORS).op(Op::TensorWriteARM),
    Builtin::by_rule("createTensorLayoutNV", create, Form::Operands(&[]), MATRICES2).op(Op::CreateTensorLayoutNV),
    Builtin::by_rule("createTensorViewNV", create, Form::Operands(&[]), MATRICES2).op(Op::CreateTensorViewNV),
    addressing("setTensorLayoutBlockSizeNV", Op::TensorLayoutSetBlockSizeNV),
    addressing("setTensorLayoutDimensionNV", Op::TensorLayoutSetDimensionNV),
    addressing("setTensorLayoutStrideNV", Op::TensorLayoutSetStrideNV),
    addressing("setTensorLayoutClampValueNV", Op::TensorLayoutSetClampValueNV),
    addressing("sliceTensorLayoutNV", Op::TensorLayoutSliceNV),
    addressing("setTensorViewDimensionsNV", Op::TensorViewSetDimensionNV),
    addressing("setTensorViewStrideNV", Op::TensorViewSetStrideNV),
    addressing("setTensorViewClipNV", Op::TensorViewSetClipNV),
    Builtin::by_rule("coopMatLoadTensorNV", matrix_transfer, Form::Custom(Custom::Cooperative), MATRICES2).op(Op::CooperativeMatrixLoadTensorNV),
    Builtin::by_rule("coopMatStoreTensorNV", matrix_transfer, Form::Custom(Custom::Cooperative), MATRICES2).op(Op::CooperativeMatrixStoreTensorNV),
];
