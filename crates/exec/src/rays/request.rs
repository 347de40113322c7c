//! What a kernel asks the host to do for its rays, and the answers that need no other shader.
//!
//! Operands and results are records that lie across the rows of a call, one word in each.

use bytemuck::{Pod, Zeroable};
use glisten_base::HashMap;

use super::ray::{DESCRIPTOR_TAG, Hit, Place, Ray, progress, words_of};
use super::structure::{Kind, Link, Structure, Transform};
use super::trace::{Reported, TraceOperands, Verdicts};
use super::walk::{Scene, Walk};
use crate::routine::{Caller, row};
use crate::sanitize::Sanitizer;

/// The first row of the operands. Results start at [`row::OPERANDS`], as those of any call do.
pub const OPERANDS: usize = row::ACTIVE + 1;
pub const RESULTS: usize = row::OPERANDS;

/// The last three pass so many words of the shader's own after their operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RayRequest {
    /// From a [`Proceed`] to the hit that was committed meanwhile, if any, and the next candidate.
    Proceed,
    /// From a [`Whereabouts`] to the maps to the world and to the object.
    Transforms,
    /// From a [`Whereabouts`] to the corners of the triangle.
    Corners,
    /// From [`TraceOperands`] and a payload to a fault and the payload.
    Trace(usize),
    /// From the index of a record and the data to a fault and the data.
    Call(usize),
    /// From [`Reported`] and the attributes to [`Verdicts`].
    Report(usize),
}

impl RayRequest {
    /// The rows of the operands, without the shader's own words, which may be uninitialized.
    pub fn operand_rows(self) -> usize {
        match self {
            RayRequest::Proceed => words_of::<Proceed>(),
            RayRequest::Transforms | RayRequest::Corners => words_of::<Whereabouts>(),
            RayRequest::Trace(_) => words_of::<TraceOperands>(),
            RayRequest::Call(_) => 1,
            RayRequest::Report(_) => words_of::<Reported>(),
        }
    }

    pub fn result_rows(self) -> usize {
        match self {
            RayRequest::Proceed => words_of::<[Hit; 2]>(),
            RayRequest::Transforms => words_of::<[Transform; 2]>(),
            RayRequest::Corners => words_of::<Corners>(),
            RayRequest::Trace(words) | RayRequest::Call(words) => 1 + words,
            RayRequest::Report(_) => words_of::<Verdicts>(),
        }
    }

    pub fn rows(self) -> usize {
        let passed = match self {
            RayRequest::Trace(words) | RayRequest::Call(words) | RayRequest::Report(words) => words,
            _ => 0,
        };
        (OPERANDS + self.operand_rows() + passed).max(RESULTS + self.result_rows())
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Proceed {
    pub ray: Ray,
    pub progress: u32,
    pub committed_t: f32,
    /// The query's offset in own memory and the invocation's index, by which its walk is found again.
    pub identity: [u32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Whereabouts {
    pub structure: [u32; 2],
    pub place: Place,
}

type Corners = [[f32; 3]; 3];

/// Rows of one word a lane.
pub struct Rows<'r> {
    pub words: &'r mut [u32],
    pub width: usize,
}

impl Rows<'_> {
    #[inline]
    pub fn get<T: Pod>(&self, row: usize, lane: usize) -> T {
        let mut record = [T::zeroed()];
        let words: &mut [u32] = bytemuck::cast_slice_mut(&mut record);
        for (row, word) in (row..).zip(words) {
            *word = self.words[row * self.width + lane];
        }
        record[0]
    }

    #[inline]
    pub fn put<T: Pod>(&mut self, row: usize, lane: usize, record: T) {
        let record = [record];
        let words: &[u32] = bytemuck::cast_slice(&record);
        for (row, &word) in (row..).zip(words) {
            self.words[row * self.width + lane] = word;
        }
    }

    #[inline]
    pub fn range(&mut self, first: usize, count: usize) -> &mut [u32] {
        &mut self.words[first * self.width..][..count * self.width]
    }

    #[inline]
    pub fn is_active(&self, lane: usize) -> bool {
        self.get::<u32>(row::ACTIVE, lane) != 0
    }
}

/// The walks of one worker's ray queries.
#[derive(Default)]
pub struct Queries {
    /// Most queries end in their first step, and only ever have this one.
    current: Walk,
    /// By the depth of the shader and the query's identity. An entry stays, for the next query in its place.
    suspended: HashMap<(usize, [u32; 2]), Walk>,
}

impl<'a> Caller<'a> {
    pub(crate) fn serve_rays(
        &mut self,
        request: RayRequest,
        mut rows: Rows,
        sanitizer: Option<&mut Sanitizer<'a>>,
    ) {
        match request {
            RayRequest::Proceed => self.each_lane(&mut rows, Caller::proceed),
            RayRequest::Transforms => self.each_lane(&mut rows, Caller::transforms),
            RayRequest::Corners => self.each_lane(&mut rows, Caller::corners),
            RayRequest::Trace(words) => self.trace(rows, words, sanitizer),
            RayRequest::Call(words) => self.call_callable(rows, words, sanitizer),
            RayRequest::Report(words) => self.report(rows, words, sanitizer),
        }
    }

    /// Without an answer, the results are zeros.
    #[inline]
    fn each_lane<Operands: Pod, Results: Pod>(
        &mut self,
        rows: &mut Rows,
        answer: impl Fn(&mut Self, Operands) -> Option<Results>,
    ) {
        for lane in 0..rows.width {
            if rows.is_active(lane) {
                let results = answer(self, rows.get(OPERANDS, lane));
                rows.put(RESULTS, lane, results.unwrap_or(Results::zeroed()));
            }
        }
    }

    /// `None` for a null structure, or for memory that holds none of the top level.
    #[inline]
    pub(super) fn scene(&self, [lower, upper]: [u32; 2]) -> Option<Scene<'a>> {
        let addresses = self.environment.addresses?;
        let bytes = if upper == DESCRIPTOR_TAG {
            addresses.turn.bytes(self.descriptor(lower)?.0.memory()?)
        } else {
            addresses.at(u64::from(upper) << 32 | u64::from(lower))
        };
        let top = Structure::open(bytes).filter(|top| top.kind == Kind::Instances)?;
        Some(Scene { top, addresses })
    }

    fn proceed(&mut self, query: Proceed) -> Option<[Hit; 2]> {
        let scene = self.scene(query.ray.structure)?;
        let key = (self.memory.tracer.depth, query.identity);
        let Queries { current, suspended } = &mut self.memory.queries;
        let mut committed = Hit::none(query.committed_t);
        let candidate = if query.progress == progress::FRESH {
            current.start(&scene);
            let candidate = current.advance(&scene, &query.ray, &mut committed);
            if candidate.is_some() {
                std::mem::swap(current, suspended.entry(key).or_default());
            }
            candidate
        } else {
            let walk = suspended.get_mut(&key)?;
            walk.advance(&scene, &query.ray, &mut committed)
        };
        Some([committed, candidate.unwrap_or_default()])
    }

    fn transforms(&mut self, hit: Whereabouts) -> Option<[Transform; 2]> {
        let top = self.scene(hit.structure)?.top;
        let instance = top.instance(Link(hit.place.instance))?;
        Some([instance.to_world, instance.to_object])
    }

    fn corners(&mut self, Whereabouts { structure, place }: Whereabouts) -> Option<Corners> {
        let (_, bottom) = self.scene(structure)?.instance(Link(place.instance))?;
        let mut corners = Corners::zeroed();
        for (at, coordinate) in corners.as_flattened_mut().iter_mut().enumerate() {
            let row = bottom.coordinate_row(Link(place.leaf), at / 3, at % 3);
            *coordinate = bottom
                .bytes
                .get(row + 4 * place.position_in_leaf as usize)?;
        }
        Some(corners)
    }
}
