//! Ray queries, and the instructions through which the shaders of a ray tracing pipeline meet.
//!
//! A query is a [`Query`] in own memory. The shaders of a pipeline find a [`Ray`] and a [`Hit`] in the exchange, so a
//! built-in and the instruction that asks a query for the same thing are one [`Property`].

use glisten_grammar::BuiltIn;
use glisten_ir::*;

use super::image::{from_rows, to_rows};
use super::pointer::{Pointer, Space, fixed_word};
use super::scalars::{Scalars, Word};
use super::{Leaves, Lowered, Lowering, Words, leaves_of};
use crate::kernel::{PARAMETERS, parameter};
use crate::rays::ray::{
    FRONT_FACING, Hit, Place, Query, Ray, flag, progress, shape, word_of, words_of,
};
use crate::rays::request::RayRequest;
use crate::rays::stage::row;
use crate::routine::Request;
use crate::sanitize::Event;

#[derive(Clone, Copy)]
enum Property {
    /// From this word on.
    OfRay(usize),
    OfHit(usize),
    IsFrontFacing,
    ObjectToWorld,
    WorldToObject,
    ObjectOrigin,
    ObjectDirection,
    Corners,
    LaunchId,
    LaunchSize,
}

macro_rules! properties {
    ($($($built_in:ident)?, $($op:ident)? => $property:expr;)*) => {
        fn of_built_in(built_in: BuiltIn) -> Option<Property> {
            use Property::*;
            $($(if built_in == BuiltIn::$built_in { return Some($property); })?)*
            None
        }

        fn of_query(op: Op) -> Option<Property> {
            use Property::*;
            $($(if op == Op::$op { return Some($property); })?)*
            None
        }
    };
}

properties! {
    LaunchIdKHR, => LaunchId;
    LaunchSizeKHR, => LaunchSize;
    IncomingRayFlagsKHR, RayQueryGetRayFlagsKHR => OfRay(word_of!(Ray, flags));
    CullMaskKHR, => OfRay(word_of!(Ray, cull_mask));
    WorldRayOriginKHR, RayQueryGetWorldRayOriginKHR => OfRay(word_of!(Ray, origin));
    WorldRayDirectionKHR, RayQueryGetWorldRayDirectionKHR => OfRay(word_of!(Ray, direction));
    RayTminKHR, RayQueryGetRayTMinKHR => OfRay(word_of!(Ray, t_min));
    RayTmaxKHR, RayQueryGetIntersectionTKHR => OfHit(word_of!(Hit, t));
    HitKindKHR, => OfHit(word_of!(Hit, kind));
    , RayQueryGetIntersectionTypeKHR => OfHit(word_of!(Hit, shape));
    , RayQueryGetIntersectionBarycentricsKHR => OfHit(word_of!(Hit, barycentrics));
    , RayQueryGetIntersectionCandidateAABBOpaqueKHR => OfHit(word_of!(Hit, is_opaque));
    , RayQueryGetIntersectionFrontFaceKHR => IsFrontFacing;
    PrimitiveId, RayQueryGetIntersectionPrimitiveIndexKHR => OfHit(word_of!(Hit, primitive));
    RayGeometryIndexKHR, RayQueryGetIntersectionGeometryIndexKHR => OfHit(word_of!(Hit, geometry));
    InstanceId, RayQueryGetIntersectionInstanceIdKHR => OfHit(word_of!(Hit, instance));
    InstanceCustomIndexKHR, RayQueryGetIntersectionInstanceCustomIndexKHR => OfHit(word_of!(Hit, custom_index));
    , RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR => OfHit(word_of!(Hit, record_offset));
    ObjectToWorldKHR, RayQueryGetIntersectionObjectToWorldKHR => ObjectToWorld;
    WorldToObjectKHR, RayQueryGetIntersectionWorldToObjectKHR => WorldToObject;
    ObjectRayOriginKHR, RayQueryGetIntersectionObjectRayOriginKHR => ObjectOrigin;
    ObjectRayDirectionKHR, RayQueryGetIntersectionObjectRayDirectionKHR => ObjectDirection;
    HitTriangleVertexPositionsKHR, RayQueryGetIntersectionTriangleVertexPositionsKHR => Corners;
}

pub fn is_ray_built_in(built_in: BuiltIn) -> bool {
    of_built_in(built_in).is_some()
}

/// Words that lie a fixed distance apart.
#[derive(Clone)]
struct Record<'a, 'm> {
    s: &'a Scalars<'m>,
    first: Pointer,
    stride: u64,
}

impl<'a, 'm> Record<'a, 'm> {
    /// The record that starts at one of its words.
    fn from(&self, word: usize) -> Self {
        let mut part = self.clone();
        part.first.offset = part.first.offset.saturating_add(word as u64 * self.stride);
        part
    }

    fn word(&self, word: usize) -> Word<'a, 'm> {
        self.first
            .read(self.s, Scalar::U32, word as u64 * self.stride, 4)
    }

    fn float(&self, word: usize) -> Word<'a, 'm> {
        self.word(word).bitcast(Scalar::F32)
    }

    fn words(&self, first: usize, count: usize) -> Words<'a, 'm> {
        (first..first + count).map(|word| self.word(word)).collect()
    }

    fn write(&self, first: usize, words: &[Word]) {
        for (at, &word) in (first as u64..).zip(words) {
            self.first.write(word.as_unsigned(), at * self.stride, 4);
        }
    }
}

const HIT_WORDS: usize = words_of::<Hit>();
const PROGRESS: usize = word_of!(Query, progress);
const COMMITTED: usize = word_of!(Query, committed);
const CANDIDATE: usize = word_of!(Query, candidate);
const COMMITTED_T: usize = word_of!(Query, committed.t);

impl<'a, 'm> Lowering<'a, 'm> {
    /// `None` for an instruction that is not about rays.
    pub(super) fn ray_op(&mut self, inst: &Inst) -> Lowered<Option<Leaves>> {
        let words = match inst.op {
            Op::ConvertUToAccelerationStructureKHR => self.rows(inst.values())?,
            Op::RayQueryInitializeKHR => self.initialize(inst)?,
            Op::RayQueryProceedKHR => self.proceed(inst)?,
            Op::RayQueryConfirmIntersectionKHR | Op::RayQueryGenerateIntersectionKHR => {
                self.commit(inst)?
            }
            Op::RayQueryTerminateKHR => {
                let query = self.query(inst)?;
                query.write(PROGRESS, &[self.s.u32(progress::DONE)]);
                Words::new()
            }
            ops::RECEIVE => {
                let count = self.row_count(inst.ty)?;
                self.exchange(inst)?.words(inst.literal(1) as usize, count)
            }
            ops::SEND => {
                let words = self.rows([inst.value(2)])?;
                self.exchange(inst)?.write(inst.literal(1) as usize, &words);
                Words::new()
            }
            ops::RAY_BUILT_IN => {
                let property = of_built_in(BuiltIn(inst.literal(1))).expect("it is of rays");
                let exchange = self.exchange(inst)?;
                self.property(
                    property,
                    inst.ty,
                    &exchange.from(row::RAY),
                    &exchange.from(row::HIT),
                )?
            }
            ops::INVOKE => self.invoke(inst)?,
            op => match of_query(op) {
                Some(property) => self.ask_query(inst, property)?,
                None => return Ok(None),
            },
        };
        if words.len() < self.row_count(inst.ty)? {
            let message = "a built-in or an instruction of ray tracing has the wrong type";
            return Err(glisten_base::Code::InvalidSpirv.error(inst.span, message));
        }
        let mut words = words.into_iter();
        let types = self.s.leaf_types(inst.ty)?.into_iter();
        Ok(Some(leaves_of(
            types.map(|scalar| from_rows(scalar, &mut words)),
        )))
    }

    fn row_count(&self, ty: Type) -> Lowered<usize> {
        let types = self.s.leaf_types(ty)?;
        Ok(types
            .iter()
            .map(|each| each.bits().div_ceil(32) as usize)
            .sum())
    }

    /// The bits of some values, as `u32`s.
    fn rows(&mut self, values: impl IntoIterator<Item = Value>) -> Lowered<Words<'a, 'm>> {
        let mut rows = Words::new();
        for value in values {
            rows.extend(self.words(value)?.into_iter().flat_map(to_rows));
        }
        Ok(rows)
    }

    /// The same, for operands that have to fill a record of so many words.
    fn exact_rows(&mut self, values: &[Value], count: usize) -> Lowered<Words<'a, 'm>> {
        let rows = self.rows(values.iter().copied())?;
        if rows.len() != count {
            let message = "an instruction of ray tracing has operands of the wrong types";
            return Err(glisten_base::Code::InvalidSpirv.error(self.s.folder().b.span, message));
        }
        Ok(rows)
    }

    fn request(&mut self, request: RayRequest, operands: &[Word<'a, 'm>]) -> Words<'a, 'm> {
        let map = &mut self.variables.map;
        map.uses_addresses = true;
        let call = self.s.call_host(map, Request::Ray(request), operands);
        (0..request.result_rows() as u32)
            .map(|row| self.s.call_result(call, row))
            .collect()
    }

    fn query(&mut self, inst: &Inst) -> Lowered<Record<'a, 'm>> {
        let first = self.pointer(inst.value(0))?;
        if first.space != Space::Own {
            return Err(self.s.unsupported("a ray query in this kind of variable"));
        }
        Ok(Record {
            s: self.s,
            first,
            stride: 4,
        })
    }

    fn exchange(&mut self, inst: &Inst) -> Lowered<Record<'a, 'm>> {
        let mut first = self.pointer(inst.value(0))?;
        first.terms.push((self.invocation.index().part.value, 4));
        Ok(Record {
            s: self.s,
            first,
            stride: 4 * u64::from(self.invocation.workgroup_size[0]),
        })
    }

    /// From the operands that `OpRayQueryInitializeKHR` has after the query.
    fn ray(&mut self, values: &[Value]) -> Lowered<Words<'a, 'm>> {
        let mut ray = self.exact_rows(values, words_of::<Ray>())?;
        let mask = word_of!(Ray, cull_mask);
        ray[mask] = ray[mask] & 0xff;
        if self.options.sanitize {
            let float = |word: usize| ray[word].bitcast(Scalar::F32);
            let t_min = float(word_of!(Ray, t_min));
            let mut is_valid = t_min.ge(0.0) & t_min.le(float(word_of!(Ray, t_max)));
            for first in [word_of!(Ray, origin), word_of!(Ray, direction)] {
                for word in first..first + 3 {
                    is_valid = is_valid & float(word).abs().lt(f64::INFINITY);
                }
            }
            self.observe(Event::Ray as u32, None, &[is_valid]);
        }
        Ok(ray)
    }

    fn initialize(&mut self, inst: &Inst) -> Lowered<Words<'a, 'm>> {
        let query = self.query(inst)?;
        let ray = self.ray(&inst.values().skip(1).collect::<Values>())?;
        query.write(word_of!(Query, ray), &ray);
        query.write(PROGRESS, &[self.s.u32(progress::FRESH)]);
        query.write(COMMITTED, &[self.s.u32(shape::NONE)]);
        query.write(COMMITTED_T, &[ray[word_of!(Ray, t_max)]]);
        Ok(Words::new())
    }

    fn proceed(&mut self, inst: &Inst) -> Lowered<Words<'a, 'm>> {
        let s = self.s;
        let query = self.query(inst)?;
        let offset = s.word(Scalar::U64, self.collapse(&query.first)?);
        let so_far = query.word(PROGRESS);
        let goes_on = so_far.differs(i64::from(progress::DONE));
        let has_candidate = s.only_if(goes_on, [s.u32(0)], || {
            let mut operands = query.words(word_of!(Query, ray), words_of::<Ray>());
            operands.extend([so_far, query.word(COMMITTED_T)]);
            operands.extend([offset.convert(Scalar::U32), self.invocation.index()]);
            let hits = self.request(RayRequest::Proceed, &operands);
            let exists = |hit: &[Word<'a, 'm>]| hit[word_of!(Hit, shape)].differs(0);
            for (hit, place) in hits.chunks(HIT_WORDS).zip([COMMITTED, CANDIDATE]) {
                s.only_if(exists(hit), [], || {
                    query.write(place, hit);
                    []
                });
            }
            let has_candidate = exists(&hits[HIT_WORDS..]);
            let [suspended, done] = [progress::SUSPENDED, progress::DONE].map(|each| s.u32(each));
            query.write(PROGRESS, &[has_candidate.select(suspended, done)]);
            [has_candidate.convert(Scalar::U32)]
        });
        Ok(has_candidate[..].into())
    }

    /// Confirms a triangle, or generates a hit in a box.
    fn commit(&mut self, inst: &Inst) -> Lowered<Words<'a, 'm>> {
        let s = self.s;
        let query = self.query(inst)?;
        let mut hit = query.words(CANDIDATE, HIT_WORDS);
        let has_shape = |shape: u32| {
            query
                .word(word_of!(Query, candidate.shape))
                .equals(i64::from(shape))
        };
        let counts = match inst.values().nth(1) {
            None => has_shape(shape::TRIANGLE),
            Some(t) => {
                hit[word_of!(Hit, t)] = self.exact_rows(&[t], 1)?[0];
                let t = hit[word_of!(Hit, t)].bitcast(Scalar::F32);
                let t_min = query.float(word_of!(Query, ray.t_min));
                has_shape(shape::BOX) & t.ge(t_min) & t.le(query.float(COMMITTED_T))
            }
        };
        s.only_if(counts, [], || {
            query.write(COMMITTED, &hit);
            let flags = query.word(word_of!(Query, ray.flags));
            let is_last = (flags & i64::from(flag::TERMINATE_ON_FIRST_HIT)).differs(0);
            let next = is_last.select(s.u32(progress::DONE), query.word(PROGRESS));
            query.write(PROGRESS, &[next]);
            []
        });
        Ok(Words::new())
    }

    fn ask_query(&mut self, inst: &Inst, property: Property) -> Lowered<Words<'a, 'm>> {
        let query = self.query(inst)?;
        let which = inst
            .values()
            .nth(1)
            .map(|value| self.s.module().as_u32(value));
        let hit = match which {
            None | Some(Some(0)) => CANDIDATE,
            Some(Some(_)) => COMMITTED,
            Some(None) => {
                return Err(self
                    .s
                    .unsupported("an intersection that is chosen at run time"));
            }
        };
        let ray = query.from(word_of!(Query, ray));
        let mut words = self.property(property, inst.ty, &ray, &query.from(hit))?;
        // A candidate always has a shape, so SPIR-V counts those from zero.
        if let (Op::RayQueryGetIntersectionTypeKHR, CANDIDATE, [shape]) =
            (inst.op, hit, &mut words[..])
        {
            *shape = *shape - 1;
        }
        Ok(words)
    }

    fn property(
        &mut self,
        property: Property,
        ty: Type,
        ray: &Record<'a, 'm>,
        hit: &Record<'a, 'm>,
    ) -> Lowered<Words<'a, 'm>> {
        let s = self.s;
        let count = self.row_count(ty)?.min(3);
        let mut look_up = |request| {
            let mut operands = ray.words(word_of!(Ray, structure), 2);
            operands.extend(hit.words(word_of!(Hit, place), words_of::<Place>()));
            self.request(request, &operands)
        };
        Ok(match property {
            Property::OfRay(first) => ray.words(first, count),
            Property::OfHit(first) => hit.words(first, count),
            Property::IsFrontFacing => {
                let is_front = hit
                    .word(word_of!(Hit, kind))
                    .equals(i64::from(FRONT_FACING));
                to_rows(is_front)
            }
            Property::Corners => look_up(RayRequest::Corners),
            Property::ObjectToWorld => look_up(RayRequest::Transforms),
            Property::WorldToObject => look_up(RayRequest::Transforms)[12..].into(),
            Property::ObjectOrigin | Property::ObjectDirection => {
                let transforms = look_up(RayRequest::Transforms);
                let entry = |column: usize, axis: usize| {
                    transforms[12 + 3 * column + axis].bitcast(Scalar::F32)
                };
                let is_point = matches!(property, Property::ObjectOrigin);
                let first = if is_point {
                    word_of!(Ray, origin)
                } else {
                    word_of!(Ray, direction)
                };
                let [x, y, z] = [0, 1, 2].map(|axis| ray.float(first + axis));
                // As the walk computes them, so that a shader sees the ray that met the box.
                let moved = |axis| {
                    let turned = entry(0, axis) * x + entry(1, axis) * y + entry(2, axis) * z;
                    if is_point {
                        turned + entry(3, axis)
                    } else {
                        turned
                    }
                    .as_unsigned()
                };
                s.plainly(|| (0..3).map(moved).collect())
            }
            Property::LaunchId => {
                let mut exchange = ray.clone();
                exchange.first.offset = 0;
                exchange.words(row::LAUNCH_ID, 3)
            }
            Property::LaunchSize => (0..3)
                .map(|axis| fixed_word(s, PARAMETERS, parameter::WORKGROUP_COUNT + 4 * axis))
                .collect(),
        })
    }

    /// The operands are those of SPIR-V's instruction, with the value of a variable in the place of its pointer.
    fn invoke(&mut self, inst: &Inst) -> Lowered<Words<'a, 'm>> {
        let values: Vec<Value> = inst.values().collect();
        let (mut operands, passed, request): (_, _, fn(usize) -> RayRequest) =
            match Op(inst.literal(0)) {
                Op::TraceRayKHR => {
                    let mut operands = self.ray(&[&values[..3], &values[6..10]].concat())?;
                    operands.extend(self.exact_rows(&values[3..6], 3)?);
                    (operands, &values[10..], RayRequest::Trace)
                }
                Op::ExecuteCallableKHR => (
                    self.exact_rows(&values[..1], 1)?,
                    &values[1..],
                    RayRequest::Call,
                ),
                _ => (
                    self.exact_rows(&values[..2], 2)?,
                    &values[2..],
                    RayRequest::Report,
                ),
            };
        let passed = self.rows(passed.iter().copied())?;
        let request = request(passed.len());
        operands.extend(passed);
        let mut results = self.request(request, &operands);
        if !matches!(request, RayRequest::Report(_)) {
            let fault = results.remove(0);
            if self.options.sanitize {
                self.observe(Event::Call as u32, None, &[fault]);
            }
        }
        Ok(results)
    }
}
