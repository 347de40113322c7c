//! Ray tracing pipelines and ray queries.

use glisten_caps::Stage;
use glisten_grammar::StorageClass;

use super::Class::*;
use super::*;
use crate::Vendor;
use crate::check::Form;

const XYZ: Shape = Shape::Vector(3);
const TRANSFORM: Shape = Shape::Matrix(4, 3);

pub(super) static TABLE: &[Intrinsic] = &[
    built_in("DispatchRaysIndex", BuiltIn::LaunchIdKHR, Base::Uint, XYZ),
    built_in(
        "DispatchRaysDimensions",
        BuiltIn::LaunchSizeKHR,
        Base::Uint,
        XYZ,
    ),
    built_in(
        "WorldRayOrigin",
        BuiltIn::WorldRayOriginKHR,
        Base::Float,
        XYZ,
    ),
    built_in(
        "WorldRayDirection",
        BuiltIn::WorldRayDirectionKHR,
        Base::Float,
        XYZ,
    ),
    built_in(
        "ObjectRayOrigin",
        BuiltIn::ObjectRayOriginKHR,
        Base::Float,
        XYZ,
    ),
    built_in(
        "ObjectRayDirection",
        BuiltIn::ObjectRayDirectionKHR,
        Base::Float,
        XYZ,
    ),
    built_in("RayTMin", BuiltIn::RayTminKHR, Base::Float, Shape::Scalar),
    built_in(
        "RayFlags",
        BuiltIn::IncomingRayFlagsKHR,
        Base::Uint,
        Shape::Scalar,
    ),
    built_in(
        "InstanceIndex",
        BuiltIn::InstanceId,
        Base::Uint,
        Shape::Scalar,
    ),
    built_in(
        "InstanceID",
        BuiltIn::InstanceCustomIndexKHR,
        Base::Uint,
        Shape::Scalar,
    ),
    built_in(
        "PrimitiveIndex",
        BuiltIn::PrimitiveId,
        Base::Uint,
        Shape::Scalar,
    ),
    built_in(
        "GeometryIndex",
        BuiltIn::RayGeometryIndexKHR,
        Base::Uint,
        Shape::Scalar,
    ),
    built_in("HitKind", BuiltIn::HitKindKHR, Base::Uint, Shape::Scalar),
    built_in(
        "ObjectToWorld4x3",
        BuiltIn::ObjectToWorldKHR,
        Base::Float,
        TRANSFORM,
    ),
    built_in(
        "WorldToObject4x3",
        BuiltIn::WorldToObjectKHR,
        Base::Float,
        TRANSFORM,
    ),
    whole("ObjectToWorld3x4", "", Any, |c, call| {
        transposed(c, call, BuiltIn::ObjectToWorldKHR)
    }),
    whole("ObjectToWorld", "", Any, |c, call| {
        transposed(c, call, BuiltIn::ObjectToWorldKHR)
    }),
    whole("WorldToObject3x4", "", Any, |c, call| {
        transposed(c, call, BuiltIn::WorldToObjectKHR)
    }),
    whole("WorldToObject", "", Any, |c, call| {
        transposed(c, call, BuiltIn::WorldToObjectKHR)
    }),
    whole("RayTCurrent", "", Any, |c, call| {
        let built_in =
            if c.options.ray_tracing == Vendor::Nvidia && c.stage() != Some(Stage::Intersection) {
                BuiltIn::HitTNV
            } else {
                BuiltIn::RayTmaxKHR
            };
        call.scalar(
            Base::Float,
            c.read_built_in(built_in, Base::Float.vector(1)),
        )
    }),
    whole("TraceRay", "*uuuuu*&", Any, |c, call| {
        c.require_stage(
            &[Stage::Raygen, Stage::ClosestHit, Stage::Miss],
            "`TraceRay`",
            call.span,
        )?;
        let terms = call.given.terms;
        let operands = [
            vec![c.scene(&terms[0], call.given)?],
            call.values.to_vec(),
            c.ray(&terms[6], call.given)?,
        ]
        .concat();
        with_payload(
            c,
            call,
            [Op::TraceRayKHR, Op::TraceNV],
            StorageClass::RayPayloadKHR,
            operands,
        )
    }),
    whole("CallShader", "u&", Any, |c, call| {
        c.require_stage(
            &[
                Stage::Raygen,
                Stage::ClosestHit,
                Stage::Miss,
                Stage::Callable,
            ],
            "`CallShader`",
            call.span,
        )?;
        with_payload(
            c,
            call,
            [Op::ExecuteCallableKHR, Op::ExecuteCallableNV],
            StorageClass::CallableDataKHR,
            call.values.to_vec(),
        )
    }),
    whole("ReportHit", "fu*", Any, |c, call| {
        c.require_stage(&[Stage::Intersection], "`ReportHit`", call.span)?;
        let attributes = &call.given.terms[2];
        c.require_data(attributes.ty, attributes.span)?;
        let variable = c.payload(StorageClass::HitAttributeKHR, attributes.ty);
        let value = c.load(attributes)?;
        c.b.store(variable, value);
        call.scalar(
            Base::Bool,
            c.b.op(Op::ReportIntersectionKHR, ir::Type::BOOL, &call.values),
        )
    }),
    whole("IgnoreHit", "", Any, |c, call| {
        end_hit(
            c,
            call,
            [Op::IgnoreIntersectionKHR, Op::IgnoreIntersectionNV],
        )
    }),
    whole("AcceptHitAndEndSearch", "", Any, |c, call| {
        end_hit(c, call, [Op::TerminateRayKHR, Op::TerminateRayNV])
    }),
];

/// What a ray query tells of its candidate or of its committed hit, by what follows those words.
static OF_HIT: &[(&str, Op, Numeric)] = &[
    (
        "Type",
        Op::RayQueryGetIntersectionTypeKHR,
        Base::Uint.shaped(Shape::Scalar),
    ),
    (
        "Status",
        Op::RayQueryGetIntersectionTypeKHR,
        Base::Uint.shaped(Shape::Scalar),
    ),
    (
        "RayT",
        Op::RayQueryGetIntersectionTKHR,
        Base::Float.shaped(Shape::Scalar),
    ),
    (
        "TriangleRayT",
        Op::RayQueryGetIntersectionTKHR,
        Base::Float.shaped(Shape::Scalar),
    ),
    (
        "InstanceIndex",
        Op::RayQueryGetIntersectionInstanceIdKHR,
        Base::Uint.shaped(Shape::Scalar),
    ),
    (
        "InstanceID",
        Op::RayQueryGetIntersectionInstanceCustomIndexKHR,
        Base::Uint.shaped(Shape::Scalar),
    ),
    (
        "InstanceContributionToHitGroupIndex",
        Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR,
        Base::Uint.shaped(Shape::Scalar),
    ),
    (
        "GeometryIndex",
        Op::RayQueryGetIntersectionGeometryIndexKHR,
        Base::Uint.shaped(Shape::Scalar),
    ),
    (
        "PrimitiveIndex",
        Op::RayQueryGetIntersectionPrimitiveIndexKHR,
        Base::Uint.shaped(Shape::Scalar),
    ),
    (
        "ObjectRayOrigin",
        Op::RayQueryGetIntersectionObjectRayOriginKHR,
        Base::Float.shaped(XYZ),
    ),
    (
        "ObjectRayDirection",
        Op::RayQueryGetIntersectionObjectRayDirectionKHR,
        Base::Float.shaped(XYZ),
    ),
    (
        "ObjectToWorld4x3",
        Op::RayQueryGetIntersectionObjectToWorldKHR,
        Base::Float.shaped(TRANSFORM),
    ),
    (
        "WorldToObject4x3",
        Op::RayQueryGetIntersectionWorldToObjectKHR,
        Base::Float.shaped(TRANSFORM),
    ),
    (
        "TriangleBarycentrics",
        Op::RayQueryGetIntersectionBarycentricsKHR,
        Base::Float.shaped(Shape::Vector(2)),
    ),
    (
        "TriangleFrontFace",
        Op::RayQueryGetIntersectionFrontFaceKHR,
        Base::Bool.shaped(Shape::Scalar),
    ),
];

/// The methods that take the query alone, and their results.
static OF_QUERY: &[(&str, Op, Option<Numeric>)] = &[
    (
        "Proceed",
        Op::RayQueryProceedKHR,
        Some(Base::Bool.shaped(Shape::Scalar)),
    ),
    ("Abort", Op::RayQueryTerminateKHR, None),
    (
        "CommitNonOpaqueTriangleHit",
        Op::RayQueryConfirmIntersectionKHR,
        None,
    ),
    (
        "RayFlags",
        Op::RayQueryGetRayFlagsKHR,
        Some(Base::Uint.shaped(Shape::Scalar)),
    ),
    (
        "RayTMin",
        Op::RayQueryGetRayTMinKHR,
        Some(Base::Float.shaped(Shape::Scalar)),
    ),
    (
        "WorldRayOrigin",
        Op::RayQueryGetWorldRayOriginKHR,
        Some(Base::Float.shaped(XYZ)),
    ),
    (
        "WorldRayDirection",
        Op::RayQueryGetWorldRayDirectionKHR,
        Some(Base::Float.shaped(XYZ)),
    ),
];

/// The methods of a `RayQuery` that take nothing.
pub(crate) fn query_getters() -> Vec<String> {
    let mut names: Vec<String> = OF_QUERY.iter().map(|entry| entry.0.into()).collect();
    for hit in ["Committed", "Candidate"] {
        names.extend(OF_HIT.iter().map(|entry| format!("{hit}{}", entry.0)));
    }
    names
}

fn transpose(c: &mut Checker, matrix: Value, span: Span) -> Term {
    let ty = Base::Float.shaped(Shape::Matrix(3, 4)).ty();
    let lowered = c.lower(ty);
    Term::value(ty, c.op(Op::Transpose, lowered, &[matrix]), span)
}

fn transposed(c: &mut Checker, call: &Call, built_in: BuiltIn) -> Checked<Term> {
    let matrix = c.read_built_in(built_in, Base::Float.shaped(TRANSFORM));
    Ok(transpose(c, matrix, call.span))
}

/// Hands the last argument to another shader, and takes it back. NVIDIA's op names the variable by its location.
fn with_payload(
    c: &mut Checker,
    call: &Call,
    ops: [Op; 2],
    class: StorageClass,
    mut operands: Vec<Value>,
) -> Checked<Term> {
    let payload = call.given.terms.last().expect("the pattern has a payload");
    c.require_data(payload.ty, payload.span)?;
    let variable = c.payload(class, payload.ty);
    let value = c.load(payload)?;
    c.b.store(variable, value);
    let location = match variable {
        Value::Global(id) if c.options.ray_tracing == Vendor::Nvidia => c.b.module.globals[id]
            .decorations
            .literal(glisten_grammar::Decoration::Location),
        _ => None,
    };
    operands.push(location.map_or(variable, |location| c.uint(location)));
    c.effect(ops[c.options.ray_tracing as usize], &operands);
    let value = c.b.load(variable);
    c.store(payload, value)?;
    call.void()
}

fn end_hit(c: &mut Checker, call: &Call, ops: [Op; 2]) -> Checked<Term> {
    c.require_stage(
        &[Stage::AnyHit],
        &format!("`{}`", call.given.name),
        call.span,
    )?;
    c.effect(ops[c.options.ray_tracing as usize], &[]);
    if c.options.ray_tracing == Vendor::Khronos {
        c.b.exit(ir::Target::Unreachable, &[]);
    }
    call.void()
}

impl Checker<'_> {
    pub(super) fn scene(&mut self, term: &Term, given: &Arguments) -> Checked<Value> {
        if self.types.object_kind(term.ty) != Some(ObjectKind::AccelerationStructure) {
            return self.no_overload(given);
        }
        self.load_descriptor(term)
    }

    /// The members of a `RayDesc`, which are in the order of SPIR-V's operands.
    pub(super) fn ray(&mut self, term: &Term, given: &Arguments) -> Checked<Vec<Value>> {
        if self.spell(term.ty) != "RayDesc" || self.types.leaf_count(term.ty) != 8 {
            return self.no_overload(given);
        }
        let ray = self.load(term)?;
        Ok(self.parts(ray).to_vec())
    }

    pub(super) fn ray_query_method(
        &mut self,
        object: &Term,
        instance: Instance,
        given: &Arguments,
    ) -> Checked<Option<Term>> {
        let span = given.span;
        let Form::Pointer(query) = object.form else {
            return self.refuse(object.span, "a `RayQuery` must be a variable");
        };
        if given.name == "TraceRayInline" {
            let call = self.fit("*uu*", Any, given)?;
            let flags = self.with_number(Op::BitwiseOr, call.values[0], instance.number.into());
            let first = [
                query,
                self.scene(&given.terms[0], given)?,
                flags,
                call.values[1],
            ];
            let ray = self.ray(&given.terms[3], given)?;
            self.effect(Op::RayQueryInitializeKHR, &[&first, &ray[..]].concat());
            return Ok(Some(Term::void(span)));
        }
        if given.name == "CommitProceduralPrimitiveHit" {
            let call = self.fit("f", Any, given)?;
            self.effect(
                Op::RayQueryGenerateIntersectionKHR,
                &[query, call.values[0]],
            );
            return Ok(Some(Term::void(span)));
        }
        self.fit("", Any, given)?;
        if given.name == "CandidateProceduralPrimitiveNonOpaque" {
            let is_opaque = self.b.op(
                Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR,
                ir::Type::BOOL,
                &[query],
            );
            return Ok(Some(Term::value(
                Ty::BOOL,
                self.alike(Op::LogicalNot, &[is_opaque]),
                span,
            )));
        }
        if let Some(&(_, op, result)) = OF_QUERY.iter().find(|entry| entry.0 == given.name) {
            let value = self
                .b
                .op(op, result.map_or(ir::Type::VOID, Numeric::row), &[query]);
            return Ok(Some(
                result.map_or(Term::void(span), |ty| Term::value(ty.ty(), value, span)),
            ));
        }
        let committed = given.name.strip_prefix("Committed");
        let Some(fact) = committed.or(given.name.strip_prefix("Candidate")) else {
            return Ok(None);
        };
        let plain = fact.replace("3x4", "4x3");
        let Some(&(_, op, ty)) = OF_HIT.iter().find(|entry| entry.0 == plain) else {
            return Ok(None);
        };
        let which = self.uint(committed.is_some().into());
        let lowered = self.lower(ty.ty());
        let value = self.b.op(op, lowered, &[query, which]);
        Ok(Some(if plain == fact {
            Term::value(ty.ty(), value, span)
        } else {
            transpose(self, value, span)
        }))
    }
}
