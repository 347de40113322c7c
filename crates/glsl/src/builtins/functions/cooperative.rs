//! Cooperative matrices and vectors.

use glisten_grammar::CooperativeMatrixUse as Use;
use glisten_ir::ConstId;

use super::*;
use crate::tree::{ExprKind, FunctionId, Generic, Storage, Template};

const MATRICES: &Gate = &Gate::extension(&[KHR_cooperative_matrix, NV_cooperative_matrix2]);
const MATRICES_NV: &Gate =
    &Gate::extension(&[NV_cooperative_matrix, NV_integer_cooperative_matrix]);
pub(super) const MATRICES2: &Gate = &Gate::extension(&[NV_cooperative_matrix2]);
const MAINTENANCE: &Gate = &Gate::extension(&[EXT_cooperative_matrix_maintenance1]);
const VECTORS: &Gate = &Gate::extension(&[NV_cooperative_vector]);
const QCOM: &Gate = &Gate::extension(&[QCOM_cooperative_matrix_conversion]);

pub(super) fn generic(
    site: &mut Site,
    mode: Mode,
    suits: impl Fn(&Generic) -> bool,
    problem: &'static str,
) -> Option<Generic> {
    let ty = site.accept(mode);
    let generic = site
        .program
        .types
        .as_generic(ty)
        .filter(|generic| suits(generic))
        .cloned();
    site.some(generic, problem)
}

pub(super) fn matrix(site: &mut Site, mode: Mode) -> Option<Generic> {
    generic(
        site,
        mode,
        |generic| generic.template == Template::Matrix,
        "needs a `coopmat`",
    )
}

/// A matrix of the extension that the function's name belongs to.
fn matrix_for(row: &Builtin, site: &mut Site, mode: Mode) -> Option<Generic> {
    if !row.name.ends_with("NV") {
        return matrix(site, mode);
    }
    generic(
        site,
        mode,
        |generic| generic.is_matrix() && generic.template != Template::Matrix,
        "needs an NV cooperative matrix",
    )
}

fn vector(site: &mut Site, mode: Mode) -> Option<()> {
    let ty = site.accept(mode);
    let is_plain = ty.shape().is_some_and(|shape| shape.is_vector())
        && site.program.dialect.extensions.contains(EXT_long_vector);
    site.ensure(
        is_plain
            || site
                .program
                .types
                .as_generic(ty)
                .is_some_and(Generic::is_vector),
        "needs a cooperative vector",
    )
}

/// An array in memory and an offset into it.
pub(super) fn buffer(site: &mut Site, mode: Mode) -> Option<()> {
    let ty = site.accept(mode);
    site.ensure(
        site.program.types.as_array(ty).is_some(),
        "needs an array to work on",
    )?;
    let is_wide = site
        .program
        .types
        .component(site.next())
        .is_some_and(|scalar| scalar.is_integer() && scalar.bits() == 64);
    if is_wide {
        site.require(&const { Gate::extension(&[EXT_shader_64bit_indexing]) });
    }
    site.param(if is_wide { Ty::scalar(U64) } else { Ty::UINT }, Mode::In);
    Some(())
}

fn transfer(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let loads = matches!(
        row.ops[0],
        Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixLoadNV
    );
    let matrix = matrix_for(row, site, if loads { Mode::Out } else { Mode::In })?;
    buffer(
        site,
        if loads {
            Mode::ReadMemory
        } else {
            Mode::Memory
        },
    )?;
    site.param(Ty::UINT, Mode::In);
    site.param(
        if matrix.template == Template::Matrix {
            Ty::INT
        } else {
            Ty::BOOL
        },
        Mode::Constant,
    );
    Some(Ty::Void)
}

/// Whether two parameters are equal, or may be after specialization.
fn agree(site: &Site, a: ConstId, b: ConstId) -> bool {
    site.program
        .module
        .as_u32(a)
        .zip(site.program.module.as_u32(b))
        .is_none_or(|(a, b)| a == b)
}

fn is_for(site: &Site, matrix: &Generic, wanted: Use) -> bool {
    matrix
        .args
        .get(3)
        .and_then(|&id| site.program.module.as_u32(id))
        .is_none_or(|given| given == wanted.0)
}

fn multiply_add(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let a = matrix_for(row, site, Mode::In)?;
    let b = matrix_for(row, site, Mode::In)?;
    let c = matrix_for(row, site, Mode::In)?;
    let uses = is_for(site, &a, Use::MatrixAKHR)
        && is_for(site, &b, Use::MatrixBKHR)
        && is_for(site, &c, Use::MatrixAccumulatorKHR);
    site.ensure(uses, "takes an A matrix, a B matrix and an accumulator")?;
    let pairs = [
        (a.args[0], b.args[0]),
        (a.args[0], c.args[0]),
        (a.args[1], c.args[1]),
        (a.args[2], b.args[1]),
        (b.args[2], c.args[2]),
    ];
    site.ensure(
        pairs.iter().all(|&(a, b)| agree(site, a, b)),
        "takes matrices of one scope, sized MxK, KxN and MxN",
    )?;
    if a.template == Template::Matrix && site.has_more() {
        site.param(Ty::INT, Mode::Range(0, 31));
    }
    Some(site.ty(2))
}

/// A parameter that names one of the shader's functions, whose parameters must all be `const in`.
pub(super) fn callback(site: &mut Site) -> Option<FunctionId> {
    let kind = site
        .args
        .get(site.params.len())
        .map(|&arg| site.program.exprs[arg].kind);
    let id = site.some(
        kind.and_then(|kind| {
            if let ExprKind::Function(id) = kind {
                Some(id)
            } else {
                None
            }
        }),
        "needs a function",
    )?;
    site.accept(Mode::In);
    let by_value = site.program.functions[id].params.iter().all(|&param| {
        let qualifiers = &site.program.vars[param].qualifiers;
        qualifiers.storage == Storage::In && qualifiers.has(crate::tree::Flag::Const)
    });
    site.some(
        by_value.then_some(id),
        "needs a function whose parameters are `const in`",
    )
}

pub(super) fn param_types(site: &Site, id: FunctionId) -> Vec<Ty> {
    site.program.functions[id]
        .params
        .iter()
        .map(|&param| site.program.vars[param].ty)
        .collect()
}

fn reduce(_: &Builtin, site: &mut Site) -> Option<Ty> {
    let result = matrix(site, Mode::Out)?;
    let source = matrix(site, Mode::In)?;
    let accumulate = [&result, &source]
        .iter()
        .all(|matrix| is_for(site, matrix, Use::MatrixAccumulatorKHR));
    site.ensure(
        accumulate && result.component == source.component,
        "takes accumulators of one component type",
    )?;
    site.param(Ty::INT, Mode::Range(1, 4));
    let combine = callback(site)?;
    let element = Ty::scalar(source.component?);
    let fits = site.program.functions[combine].result == element
        && param_types(site, combine) == [element; 2];
    site.some(
        fits.then_some(Ty::Void),
        "needs a function from two components to one",
    )
}

fn per_element(_: &Builtin, site: &mut Site) -> Option<Ty> {
    let result = matrix(site, Mode::Out)?;
    let source = matrix(site, Mode::In)?;
    site.ensure(result == source, "takes a result of its matrix's type")?;
    let function = callback(site)?;
    let element = Ty::scalar(source.component?);
    let params = param_types(site, function);
    let fits = site.program.functions[function].result == element
        && params.starts_with(&[Ty::UINT, Ty::UINT, element]);
    site.ensure(
        fits,
        "needs a function from a row, a column and a component to a component",
    )?;
    for &param in &params[3..] {
        // A further matrix passes its matching component.
        let is_matrix = site
            .program
            .types
            .as_generic(site.next())
            .is_some_and(|other| {
                other.is_matrix() && other.component.map(Ty::scalar) == Some(param)
            });
        site.param(if is_matrix { site.next() } else { param }, Mode::In);
    }
    Some(Ty::Void)
}

fn coordinate(_: &Builtin, site: &mut Site) -> Option<Ty> {
    matrix(site, Mode::In)?;
    site.param(Ty::UINT, Mode::In);
    Some(Ty::vector(U32, 2))
}

fn transpose(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let result = matrix(site, Mode::Out)?;
    let source = matrix(site, Mode::In)?;
    let may_make_a = row.ops[0] == Op::CooperativeMatrixConvertUseEXT;
    let fits = (is_for(site, &result, Use::MatrixBKHR)
        || (may_make_a && is_for(site, &result, Use::MatrixAKHR)))
        && is_for(site, &source, Use::MatrixAccumulatorKHR)
        && [(0, 0), (1, 2), (2, 1)]
            .iter()
            .all(|&(a, b)| agree(site, result.args[a], source.args[b]));
    site.some(
        fits.then_some(Ty::Void),
        "turns an accumulator into a factor with rows and columns swapped",
    )
}

fn vector_multiply(row: &Builtin, site: &mut Site) -> Option<Ty> {
    vector(site, Mode::Out)?;
    vector(site, Mode::In)?;
    site.param(Ty::INT, Mode::Constant);
    for _ in 0..1 + usize::from(row.ops[0] == Op::CooperativeVectorMatrixMulAddNV) {
        buffer(site, Mode::ReadMemory)?;
        site.param(Ty::INT, Mode::Constant);
    }
    for ty in [Ty::UINT, Ty::UINT, Ty::INT, Ty::BOOL] {
        site.param(ty, Mode::Constant);
    }
    site.param(Ty::UINT, Mode::In);
    Some(Ty::Void)
}

fn vector_transfer(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let loads = row.ops[0] == Op::CooperativeVectorLoadNV;
    vector(site, if loads { Mode::Out } else { Mode::In })?;
    buffer(
        site,
        if loads {
            Mode::ReadMemory
        } else {
            Mode::Memory
        },
    )
    .map(|()| Ty::Void)
}

fn outer_product(_: &Builtin, site: &mut Site) -> Option<Ty> {
    for _ in 0..2 {
        vector(site, Mode::In)?;
    }
    let types = &site.program.types;
    site.ensure(
        types.component(site.ty(0)) == types.component(site.ty(1)),
        "takes vectors of one component type",
    )?;
    buffer(site, Mode::Memory)?;
    site.param(Ty::UINT, Mode::In);
    for _ in 0..2 {
        site.param(Ty::INT, Mode::Constant);
    }
    Some(Ty::Void)
}

/// From an array or a matrix to an array or a matrix.
fn regroup(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let side = |site: &mut Site, matrix_op: Op, mode: Mode| {
        if row.ops[0] == matrix_op {
            return matrix(site, mode).map(drop);
        }
        let ty = site.accept(mode);
        let is_scalars = |array: crate::tree::Array| {
            array.length.is_some() && array.element.shape().is_some_and(Shape::is_scalar)
        };
        site.ensure(
            site.program.types.as_array(ty).is_some_and(is_scalars),
            "needs a sized array of scalars",
        )
    };
    side(site, Op::CompositeExtractCoopMatQCOM, Mode::In)?;
    if row.ops[0] == Op::ExtractSubArrayQCOM {
        site.param(
            if site.next() == Ty::UINT {
                Ty::UINT
            } else {
                Ty::INT
            },
            Mode::In,
        );
    }
    side(site, Op::CompositeConstructCoopMatQCOM, Mode::Out).map(|()| Ty::Void)
}

const fn row(name: &'static str, rule: Rule, op: Op, gate: &'static Gate) -> Builtin {
    Builtin::by_rule(name, rule, Form::Custom(Custom::Cooperative), gate).op(op)
}

#[rustfmt::skip]
pub(super) const ROWS: &[Builtin] = &[
    row("coopMatLoad", transfer, Op::CooperativeMatrixLoadKHR, MATRICES),
    row("coopMatStore", transfer, Op::CooperativeMatrixStoreKHR, MATRICES),
    row("coopMatMulAdd", multiply_add, Op::CooperativeMatrixMulAddKHR, MATRICES).custom(Custom::MultiplyAdd),
    row("coopMatLoadNV", transfer, Op::CooperativeMatrixLoadNV, MATRICES_NV),
    row("coopMatStoreNV", transfer, Op::CooperativeMatrixStoreNV, MATRICES_NV),
    row("coopMatMulAddNV", multiply_add, Op::CooperativeMatrixMulAddNV, MATRICES_NV).form(Form::Plain),
    row("coopMatReduceNV", reduce, Op::CooperativeMatrixReduceEXT, MATRICES2),
    row("coopMatPerElementNV", per_element, Op::CooperativeMatrixPerElementOpEXT, MATRICES2),
    row("coopMatTransposeNV", transpose, Op::CooperativeMatrixTransposeNV, MATRICES2),
    row("coopMatReduceEXT", reduce, Op::CooperativeMatrixReduceEXT, MAINTENANCE),
    row("coopMatPerElementEXT", per_element, Op::CooperativeMatrixPerElementOpEXT, MAINTENANCE),
    row("coopMatTransposeEXT", transpose, Op::CooperativeMatrixConvertUseEXT, MAINTENANCE).custom(Custom::TransposeMatrix),
    row("coopMatGetCoordinateEXT", coordinate, Op::CooperativeMatrixGetCoordinateEXT, MAINTENANCE).form(Form::Plain),
    row("coopVecMatMulNV", vector_multiply, Op::CooperativeVectorMatrixMulNV, VECTORS),
    row("coopVecMatMulAddNV", vector_multiply, Op::CooperativeVectorMatrixMulAddNV, VECTORS),
    row("coopVecLoadNV", vector_transfer, Op::CooperativeVectorLoadNV, VECTORS),
    row("coopVecStoreNV", vector_transfer, Op::CooperativeVectorStoreNV, VECTORS),
    row("coopVecReduceSumAccumulateNV", vector_transfer, Op::CooperativeVectorReduceSumAccumulateNV, VECTORS),
    row("coopVecOuterProductAccumulateNV", outer_product, Op::CooperativeVectorOuterProductAccumulateNV, VECTORS),
    row("bitcastQCOM", regroup, Op::BitCastArrayQCOM, QCOM).form(Form::IntoLast),
    row("extractSubArrayQCOM", regroup, Op::ExtractSubArrayQCOM, QCOM).form(Form::IntoLast),
    row("vectorToCoopmatQCOM", regroup, Op::CompositeConstructCoopMatQCOM, QCOM).form(Form::IntoLast),
    row("coopmatToVectorQCOM", regroup, Op::CompositeExtractCoopMatQCOM, QCOM).form(Form::IntoLast),
];
