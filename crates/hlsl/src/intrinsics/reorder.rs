//! Slang's `HitObject`, with which rays are traced apart from their shading and the threads are reordered in between.
//!
//! As a ray query is, it is a reference to a variable. What makes one is a method of a new variable, which it yields.

use glisten_grammar::StorageClass;

use super::*;
use crate::Vendor;
use crate::check::Form;

const BOOL: Numeric = Base::Bool.shaped(Shape::Scalar);
const UINT: Numeric = Base::Uint.shaped(Shape::Scalar);
const FLOAT: Numeric = Base::Float.shaped(Shape::Scalar);
const FLOAT3: Numeric = Base::Float.shaped(Shape::Vector(3));
const TRANSFORM: Numeric = Base::Float.shaped(Shape::Matrix(4, 3));

/// Each method that takes the object alone, what follows `OpHitObject` in the name of its op, and its result.
static QUERIES: &[(&str, &str, Numeric)] = &[
    ("IsHit", "IsHit", BOOL),
    ("IsMiss", "IsMiss", BOOL),
    ("IsNop", "IsEmpty", BOOL),
    ("GetInstanceIndex", "GetInstanceId", UINT),
    ("GetInstanceID", "GetInstanceCustomIndex", UINT),
    ("GetGeometryIndex", "GetGeometryIndex", UINT),
    ("GetPrimitiveIndex", "GetPrimitiveIndex", UINT),
    ("GetHitKind", "GetHitKind", UINT),
    (
        "GetShaderTableIndex",
        "GetShaderBindingTableRecordIndex",
        UINT,
    ),
    ("GetRayTMin", "GetRayTMin", FLOAT),
    ("GetRayTCurrent", "GetRayTMax", FLOAT),
    ("GetWorldRayOrigin", "GetWorldRayOrigin", FLOAT3),
    ("GetWorldRayDirection", "GetWorldRayDirection", FLOAT3),
    ("GetObjectRayOrigin", "GetObjectRayOrigin", FLOAT3),
    ("GetObjectRayDirection", "GetObjectRayDirection", FLOAT3),
    ("GetObjectToWorld", "GetObjectToWorld", TRANSFORM),
    ("GetWorldToObject", "GetWorldToObject", TRANSFORM),
];

/// `ReorderThread(hit)`, `ReorderThread(hint, bits)` or `ReorderThread(hit, hint, bits)`.
pub(super) fn reorder_thread(c: &mut Checker, call: &Call) -> Checked<Term> {
    let terms = call.given.terms;
    let mut operands = Vec::new();
    let mut name = "ReorderThreadWithHint";
    if terms.len() != 2 {
        operands.push(c.hit_object(&terms[0], call.given)?);
        name = "ReorderThreadWithHitObject";
    }
    for term in &terms[operands.len()..] {
        operands.push(c.implicit(term, UINT)?);
    }
    c.effect(c.reordering_op(name), &operands);
    call.void()
}

impl Checker<'_> {
    /// NVIDIA's extension and the common one name these ops alike.
    pub fn reordering_op(&self, stem: &str) -> Op {
        let suffix = match self.options.ray_reordering {
            Vendor::Khronos => "EXT",
            Vendor::Nvidia => "NV",
        };
        Op::from_name(&format!("{stem}{suffix}")).expect("both extensions have the op")
    }

    fn hit_object(&mut self, term: &Term, given: &Arguments) -> Checked<Value> {
        match term.form {
            Form::Pointer(variable)
                if self.types.object_kind(term.ty) == Some(ObjectKind::HitObject) =>
            {
                Ok(variable)
            }
            _ => self.no_overload(given),
        }
    }

    pub(super) fn hit_object_method(&mut self, object: &Term, given: &Arguments) -> Checked<Term> {
        let variable = self.hit_object(object, given)?;
        let terms = given.terms;
        let (stem, mut operands) = match given.name {
            "MakeNop" => {
                self.fit("", Class::Any, given)?;
                self.effect(self.reordering_op("HitObjectRecordEmpty"), &[variable]);
                return Ok(object.clone());
            }
            "TraceRay" => {
                let call = self.fit("*uuuuu*&", Class::Any, given)?;
                let mut operands = vec![variable, self.scene(&terms[0], given)?];
                operands.extend(call.values);
                operands.extend(self.ray(&terms[6], given)?);
                ("HitObjectTraceRay", operands)
            }
            "Invoke" => {
                self.fit("*&?&", Class::Any, given)?;
                (
                    "HitObjectExecuteShader",
                    vec![self.hit_object(&terms[terms.len() - 2], given)?],
                )
            }
            name => {
                let Some(&(_, stem, ty)) = QUERIES.iter().find(|entry| entry.0 == name) else {
                    return self.refuse(given.span, format!("`HitObject.{name}` is not supported"));
                };
                self.fit("", Class::Any, given)?;
                let op = self.reordering_op(&format!("HitObject{stem}"));
                let lowered = self.lower(ty.ty());
                return Ok(Term::value(
                    ty.ty(),
                    self.b.op(op, lowered, &[variable]),
                    given.span,
                ));
            }
        };
        let argument = &terms[terms.len() - 1];
        self.require_data(argument.ty, argument.span)?;
        let payload = self.payload(StorageClass::RayPayloadKHR, argument.ty);
        let copy = Term::variable(argument.ty, payload, argument.span);
        self.assign(&copy, argument)?;
        operands.push(payload);
        self.effect(self.reordering_op(stem), &operands);
        self.assign(argument, &copy)?;
        Ok(object.clone())
    }
}
