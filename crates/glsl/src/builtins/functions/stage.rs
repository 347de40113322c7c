//! Functions that belong to a stage or look at the running invocation: GLSL 4.60 sections 8.13 and 8.14.

use glisten_caps::Stage;
use glisten_grammar::Scope;

use super::*;
use crate::dialect::Apis;
use crate::tree::Template;
use crate::tree::signature::Arg::Const;

const DERIVATIVES: &Gate = &Gate::since(110, 300).or(&[OES_standard_derivatives]);
const CONTROL: &Gate = &Gate::since(450, NEVER).or(&[
    ARB_derivative_control,
    NV_compute_shader_derivatives,
    KHR_compute_shader_derivatives,
]);
const INTERPOLATION: &Gate = &Gate::since(400, 320)
    .or(&[
        ARB_gpu_shader5,
        NV_gpu_shader5,
        OES_shader_multisample_interpolation,
    ])
    .in_stages(Stages::Fragment);
const INTERLOCK: &Gate =
    &Gate::extension(&[ARB_fragment_shader_interlock]).in_stages(Stages::Fragment);
const GEOMETRY: &Gate = &Gate::since(150, 310).in_stages(Stages::Geometry);
const STREAMS: &Gate = &Gate::since(400, NEVER)
    .or(&[ARB_gpu_shader5, NV_gpu_shader5])
    .in_stages(Stages::Geometry);
const MESH: Gate = Gate::extension(&[EXT_mesh_shader]);
const CLOCK: &Gate = &Gate::extension(&[ARB_shader_clock]);
const REALTIME: &Gate = &Gate::extension(&[EXT_shader_realtime_clock]);
const GCN: &Gate = &Gate::extension(&[AMD_gcn_shader]);
const INTERPOLANT: Pattern = T.mode(Mode::Interpolant);

/// Where neighboring invocations give derivatives.
pub fn derivatives_gate(stage: Stage) -> &'static Gate {
    if Stages::WORKGROUP.contains(stage) {
        &const {
            Gate::extension(&[
                NV_compute_shader_derivatives,
                KHR_compute_shader_derivatives,
            ])
        }
    } else {
        &const { Gate::OPEN.in_stages(Stages::Fragment) }
    }
}

fn derivative(_: &Builtin, site: &mut Site) -> Option<Ty> {
    site.require(derivatives_gate(site.program.dialect.stage));
    let given = site.next();
    let types = &site.program.types;
    let is_vector = types
        .as_generic(given)
        .is_some_and(|generic| generic.template == Template::LongVector);
    let fits = is_vector || given.shape().is_some_and(|shape| !shape.is_matrix());
    let scalar = match types.component(given) {
        Some(scalar @ (F16 | F64)) => scalar,
        _ => F32,
    };
    site.ensure(fits, "takes a scalar or a vector")?;
    let ty = site.program.types.with_component(given, scalar);
    site.param(ty, Mode::In);
    Some(ty)
}

fn print(_: &Builtin, site: &mut Site) -> Option<Ty> {
    site.param(Ty::String, Mode::In);
    while site.has_more() {
        let ty = site.accept(Mode::In);
        site.ensure(
            site.program.types.component(ty).is_some() || matches!(ty, Ty::Reference(_)),
            "prints only numbers and references",
        )?;
    }
    Some(Ty::Void)
}

fn abort(row: &Builtin, site: &mut Site) -> Option<Ty> {
    if !site.has_more() {
        return Some(Ty::Void);
    }
    let is_plain = |at| site.ty(at).shape().is_some();
    site.ensure(
        (1..site.args.len()).all(is_plain),
        "reports only scalars, vectors and matrices",
    )?;
    print(row, site)
}

const fn slope(name: &'static str, op: Op, gate: &'static Gate) -> Builtin {
    Builtin::by_rule(name, derivative, Form::Custom(Custom::Derivative), gate).op(op)
}

const fn interpolation(name: &'static str, params: &'static [Pattern], op: Op) -> Builtin {
    Builtin::new(name, T, params, FLOATS)
        .op(op)
        .custom(Custom::Interpolate)
        .gate(INTERPOLATION)
}

const fn action(
    name: &'static str,
    params: &'static [Pattern],
    op: Op,
    gate: &'static Gate,
) -> Builtin {
    Builtin::fixed(name, VOID, params, op, gate)
}

const fn clock(
    name: &'static str,
    result: Pattern,
    scope: &'static [Arg],
    gate: &'static Gate,
) -> Builtin {
    Builtin::fixed(name, result, &[], Op::ReadClockKHR, gate).operands(scope)
}

#[rustfmt::skip]
pub(super) const ROWS: &[Builtin] = &[
    slope("dFdx", Op::DPdx, DERIVATIVES),
    slope("dFdy", Op::DPdy, DERIVATIVES),
    slope("fwidth", Op::Fwidth, DERIVATIVES),
    slope("dFdxFine", Op::DPdxFine, CONTROL),
    slope("dFdyFine", Op::DPdyFine, CONTROL),
    slope("fwidthFine", Op::FwidthFine, CONTROL),
    slope("dFdxCoarse", Op::DPdxCoarse, CONTROL),
    slope("dFdyCoarse", Op::DPdyCoarse, CONTROL),
    slope("fwidthCoarse", Op::FwidthCoarse, CONTROL),
    interpolation("interpolateAtCentroid", &[INTERPOLANT], Op::InterpolateAtCentroid),
    interpolation("interpolateAtSample", &[INTERPOLANT, INT], Op::InterpolateAtSample),
    interpolation("interpolateAtOffset", &[INTERPOLANT, VEC2], Op::InterpolateAtOffset),
    Builtin { scalars: Scalars::of(&[F64]), ..interpolation("interpolateAtOffset", &[INTERPOLANT, T.sized(2)], Op::InterpolateAtOffset) },
    Builtin { scalars: NUMBERS, form: Form::Plain, ..interpolation("interpolateAtVertexAMD", &[INTERPOLANT, UINT.mode(Mode::Range(0, 2))], Op::InterpolateAtVertexAMD) }
        .gate(&Gate::extension(&[AMD_shader_explicit_vertex_parameter]).in_stages(Stages::Fragment)),
    action("beginInvocationInterlockARB", &[], Op::BeginInvocationInterlockEXT, INTERLOCK),
    action("endInvocationInterlockARB", &[], Op::EndInvocationInterlockEXT, INTERLOCK),
    Builtin::fixed("helperInvocationEXT", BOOL, &[], Op::IsHelperInvocationEXT, &Gate::extension(&[EXT_demote_to_helper_invocation]).in_stages(Stages::Fragment)),

    Builtin::fixed("ftransform", VEC4, &[], Op::Nop, &Gate::since(110, NEVER).until(140, NEVER).in_stages(Stages::Vertex).for_apis(Apis::NotVulkan))
        .custom(Custom::Refuse),
    action("EmitVertex", &[], Op::EmitVertex, GEOMETRY),
    action("EndPrimitive", &[], Op::EndPrimitive, GEOMETRY),
    action("EmitStreamVertex", &[CONSTANT_INT], Op::EmitStreamVertex, STREAMS),
    action("EndStreamPrimitive", &[CONSTANT_INT], Op::EndStreamPrimitive, STREAMS),
    action("SetMeshOutputsEXT", &[UINT, UINT], Op::SetMeshOutputsEXT, &MESH.in_stages(Stages::Mesh)),
    action("EmitMeshTasksEXT", &[UINT, UINT, UINT], Op::EmitMeshTasksEXT, &MESH.in_stages(Stages::Task)).custom(Custom::EmitMeshTasks),
    action("writePackedPrimitiveIndices4x8NV", &[UINT, UINT], Op::WritePackedPrimitiveIndices4x8NV, &Gate::extension(&[NV_mesh_shader]).in_stages(Stages::Mesh)),

    clock("clock2x32ARB", UINT.sized(2), &[Const(Scope::Subgroup.0)], CLOCK),
    clock("clockARB", S.of(U64), &[Const(Scope::Subgroup.0)], CLOCK),
    clock("clockRealtime2x32EXT", UINT.sized(2), &[Const(Scope::Device.0)], REALTIME),
    clock("clockRealtimeEXT", S.of(U64), &[Const(Scope::Device.0)], REALTIME),
    Builtin::fixed("timeAMD", S.of(U64), &[], Op::TimeAMD, GCN),
    Builtin::fixed("cubeFaceIndexAMD", FLOAT, &[VEC3], Op::CubeFaceIndexAMD, GCN),
    Builtin::fixed("cubeFaceCoordAMD", VEC2, &[VEC3], Op::CubeFaceCoordAMD, GCN),
    Builtin::by_rule("debugPrintfEXT", print, Form::Custom(Custom::Print), &Gate::extension(&[EXT_debug_printf])).op(Op::DebugPrintf),
    Builtin::by_rule("abortEXT", abort, Form::Custom(Custom::Abort), &Gate::extension(&[EXT_abort])).op(Op::AbortKHR),
];
