//! Runs the shaders of a ray tracing pipeline for one tile.
//!
//! A kernel that traces rays calls the host, which walks each ray until it needs a shader. The lanes that need the same
//! one then run it together, as a call within the call. So recursion is the host's own, and is bounded only by a limit.

use bytemuck::{Pod, Zeroable};
use glisten_base::{Code, Span, limits, set_bits};
use glisten_caps::Stage;

use super::pipeline::{Group, HANDLE_BYTES, Table, Tracing};
use super::ray::{Hit, Ray, flag, shape, words_of};
use super::request::{OPERANDS, RESULTS, Rows};
use super::stage::{MAX_ATTRIBUTE_WORDS, row, verdict};
use super::walk::Walk;
use crate::routine::Caller;
use crate::sanitize::Sanitizer;

/// One bit for each lane.
type Lanes = u64;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct TraceOperands {
    pub ray: Ray,
    pub record_offset: u32,
    pub record_stride: u32,
    pub miss_index: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Reported {
    pub t: f32,
    pub kind: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Verdicts {
    pub is_accepted: u32,
    /// Whether the ray has ended.
    pub is_last: u32,
}

/// What the sanitizer is to report of a call, counted from 1.
pub const FAULTS: [&str; 3] = [
    "this needs a record past the end of its shader binding table",
    "this needs a record of a shader binding table that holds no handle of the pipeline",
    "this ray recurses more deeply than the pipeline's `maxPipelineRayRecursionDepth`",
];
const PAST_THE_TABLE: u32 = 1;
const NO_HANDLE: u32 = 2;
const TOO_DEEP: u32 = 3;

/// What one worker keeps for tracing.
#[derive(Default)]
pub struct Tracer {
    /// How many shaders are running, and how many of those trace a ray.
    pub depth: usize,
    ray_depth: usize,
    origin: [u32; 3],
    /// The rows of the tile's launch ids.
    launch_ids: Vec<u32>,
    spare_calls: Vec<Call>,
    /// The call for whose rays an intersection shader is running.
    intersecting: Option<Call>,
}

/// One call from a shader to others.
#[derive(Default)]
struct Call {
    /// What the callee is to find in its exchange.
    words: Vec<u32>,
    payload_words: usize,
    lanes: Vec<Lane>,
    /// The rays that want no more hits.
    ended: Lanes,
}

#[derive(Default)]
struct Lane {
    operands: TraceOperands,
    walk: Walk,
    committed: Hit,
    /// Those of the committed hit, if an intersection shader reported it.
    attributes: [u32; MAX_ATTRIBUTE_WORDS],
    candidate: Hit,
    /// That of the record which was looked up last.
    group: Group,
    fault: u32,
}

impl Call {
    fn rows(&mut self) -> Rows<'_> {
        Rows {
            words: &mut self.words,
            width: self.lanes.len(),
        }
    }

    /// Shows a hit to the shader that runs next.
    #[inline]
    fn present(&mut self, lane: usize, hit: Hit) {
        let mut rows = self.rows();
        rows.put(row::HIT, lane, hit);
        if hit.shape == shape::TRIANGLE {
            rows.put(row::ATTRIBUTES, lane, hit.barycentrics);
        }
    }

    /// Takes the hit that was presented last, unless the verdict is against it. Says whether it did.
    fn settle(&mut self, lane: usize, verdict: u32) -> bool {
        if verdict == verdict::IGNORE {
            return false;
        }
        let hit: Hit = self.rows().get(row::HIT, lane);
        if hit.shape == shape::BOX {
            self.lanes[lane].attributes = self.rows().get(row::ATTRIBUTES, lane);
        }
        let state = &mut self.lanes[lane];
        state.committed = hit;
        if verdict == verdict::TERMINATE || state.operands.ray.has(flag::TERMINATE_ON_FIRST_HIT) {
            self.ended |= 1 << lane;
        }
        true
    }
}

impl Lane {
    /// Only the low bits of the ray's operands count.
    fn hit_record(&self, hit: &Hit) -> u64 {
        let stride = u64::from(self.operands.record_stride & 0xf);
        let offset = hit.record_offset + (self.operands.record_offset & 0xf);
        u64::from(offset) + u64::from(hit.geometry) * stride
    }
}

fn active_lanes(rows: &Rows) -> Lanes {
    (0..rows.width)
        .map(|lane| Lanes::from(rows.is_active(lane)) << lane)
        .sum()
}

type Watcher<'s, 'a> = Option<&'s mut Sanitizer<'a>>;

impl<'a> Caller<'a> {
    /// `None` once the trace has failed, or for a shader that is no part of a ray tracing pipeline.
    fn tracing(&self) -> Option<&'a Tracing<'a>> {
        if self.refusal.is_some() {
            return None;
        }
        self.launch.tracing
    }

    fn begin(&mut self, tracing: &Tracing, payload: &[u32]) -> Call {
        let mut call = self.memory.tracer.spare_calls.pop().unwrap_or_default();
        call.lanes.resize_with(tracing.lanes, Lane::default);
        call.words.resize(row::PAYLOAD * tracing.lanes, 0);
        call.words.extend_from_slice(payload);
        call.payload_words = payload.len() / tracing.lanes;
        call.ended = 0;
        for lane in &mut call.lanes {
            lane.fault = 0;
        }
        let launch_ids = &self.memory.tracer.launch_ids;
        call.rows()
            .range(row::LAUNCH_ID, 3)
            .copy_from_slice(launch_ids);
        call
    }

    /// Gives the caller the faults and its payload.
    fn finish(&mut self, mut call: Call, mut rows: Rows) {
        for (lane, state) in call.lanes.iter().enumerate() {
            rows.put(RESULTS, lane, state.fault);
        }
        let words = call.payload_words;
        rows.range(RESULTS + 1, words)
            .copy_from_slice(call.rows().range(row::PAYLOAD, words));
        self.memory.tracer.spare_calls.push(call);
    }

    /// Finds a lane's group and the data of its record.
    #[inline]
    fn look_up(&self, tracing: &Tracing, table: Table, index: u64, call: &mut Call, lane: usize) {
        let offset = index.wrapping_mul(table.stride);
        let address = table.address.wrapping_add(offset);
        let addresses = self.environment.addresses;
        let number = addresses.and_then(|addresses| addresses.at(address).get::<u32>(0));
        let group = match number {
            Some(0) => Some(Group::default()),
            Some(number) => tracing.pipeline.groups.get(number as usize - 1).copied(),
            None => None,
        };
        let state = &mut call.lanes[lane];
        state.group = group.unwrap_or_default();
        if table.size > 0 && offset >= table.size {
            state.fault = PAST_THE_TABLE;
        } else if table.size > 0 && group.is_none() {
            state.fault = NO_HANDLE;
        }
        let data = address.wrapping_add(HANDLE_BYTES as u64);
        call.rows()
            .put(row::RECORD, lane, [data as u32, (data >> 32) as u32]);
    }

    /// Runs each shader of this stage that the groups of some lanes have, once for all of them.
    fn run_stage(
        &mut self,
        stage: Stage,
        mut lanes: Lanes,
        call: &mut Call,
        sanitizer: &mut Watcher<'_, 'a>,
    ) {
        let shader_of = |call: &Call, lane: usize| {
            let group = &call.lanes[lane].group;
            match stage {
                Stage::ClosestHit => group.closest_hit,
                Stage::AnyHit => group.any_hit,
                Stage::Intersection => group.intersection,
                _ => group.general,
            }
        };
        while lanes != 0 {
            let shader = shader_of(call, lanes.trailing_zeros() as usize);
            let alike = set_bits(lanes).filter(|&lane| shader_of(call, lane) == shader);
            let party: Lanes = alike.map(|lane| 1 << lane).sum();
            lanes &= !party;
            if let Some(shader) = shader {
                self.run_shader(stage, shader, party, call, sanitizer);
            }
        }
    }

    fn run_shader(
        &mut self,
        stage: Stage,
        index: usize,
        lanes: Lanes,
        call: &mut Call,
        sanitizer: &mut Watcher<'_, 'a>,
    ) {
        let Some(tracing) = self.tracing() else {
            return;
        };
        let shader = tracing.pipeline.shaders.get(index);
        let Some(shader) = shader.filter(|shader| shader.stage == stage) else {
            return;
        };
        if self.memory.tracer.depth == tracing.nesting {
            self.refusal = Some(Code::TooLarge.refusal(Span::NONE, limits::NESTED_SHADERS));
            return;
        }
        let width = tracing.lanes;
        for (lane, word) in call.rows().range(row::ACTIVE, 1).iter_mut().enumerate() {
            *word = (lanes >> lane & 1) as u32;
        }
        let head = ..(row::ATTRIBUTES + shader.signature.attribute_words) * width;
        let shared_words = call.payload_words.min(shader.signature.payload_words);
        let payload = row::PAYLOAD * width..(row::PAYLOAD + shared_words) * width;
        let verdicts = row::VERDICT * width..(row::VERDICT + 1) * width;

        let mut callee = self.callee(index);
        let exchange = callee.exchange();
        exchange[head].copy_from_slice(&call.words[head]);
        exchange[payload.clone()].copy_from_slice(&call.words[payload.clone()]);
        exchange[payload.end..].fill(0);
        let origin = self.memory.tracer.origin;
        self.memory.tracer.depth += 1;
        if stage == Stage::Intersection {
            let outer = self
                .memory
                .tracer
                .intersecting
                .replace(std::mem::take(call));
            self.run_callee(&mut callee, origin, sanitizer.as_deref_mut());
            let own = std::mem::replace(&mut self.memory.tracer.intersecting, outer);
            *call = own.expect("a report puts the call back");
        } else {
            self.run_callee(&mut callee, origin, sanitizer.as_deref_mut());
            // A kernel leaves the words of its inactive lanes as they were.
            let exchange = callee.exchange();
            call.words[payload.clone()].copy_from_slice(&exchange[payload]);
            call.words[verdicts.clone()].copy_from_slice(&exchange[verdicts]);
        }
        self.memory.tracer.depth -= 1;
        self.release(callee);
    }

    pub(crate) fn generate_rays(&mut self, origin: [u32; 3], mut sanitizer: Watcher<'_, 'a>) {
        let Some(tracing) = self.tracing() else {
            return;
        };
        let tracer = &mut self.memory.tracer;
        tracer.origin = origin;
        tracer.launch_ids.resize(3 * tracing.lanes, 0);
        let mut launch_ids = Rows {
            words: &mut tracer.launch_ids,
            width: tracing.lanes,
        };
        let [width, height, _] = tracing.trace.size;
        let mut lanes = 0;
        for lane in 0..tracing.lanes {
            let id = tracing.launch_id(origin, lane);
            launch_ids.put(0, lane, id);
            lanes |= Lanes::from(id[0] < width && id[1] < height) << lane;
        }
        let mut call = self.begin(tracing, &[]);
        let table = Table {
            address: tracing.trace.raygen[0],
            ..Table::default()
        };
        for lane in set_bits(lanes) {
            self.look_up(tracing, table, 0, &mut call, lane);
        }
        self.run_stage(Stage::Raygen, lanes, &mut call, &mut sanitizer);
        self.memory.tracer.spare_calls.push(call);
    }

    pub(super) fn call_callable(
        &mut self,
        mut rows: Rows,
        words: usize,
        mut sanitizer: Watcher<'_, 'a>,
    ) {
        let Some(tracing) = self.tracing() else {
            return;
        };
        let lanes = active_lanes(&rows);
        let mut call = self.begin(tracing, rows.range(OPERANDS + 1, words));
        for lane in set_bits(lanes) {
            let index: u32 = rows.get(OPERANDS, lane);
            self.look_up(
                tracing,
                tracing.trace.callable,
                index.into(),
                &mut call,
                lane,
            );
        }
        self.run_stage(Stage::Callable, lanes, &mut call, &mut sanitizer);
        self.finish(call, rows);
    }

    pub(super) fn trace(&mut self, mut rows: Rows, words: usize, mut sanitizer: Watcher<'_, 'a>) {
        let Some(tracing) = self.tracing() else {
            return;
        };
        let lanes = active_lanes(&rows);
        let payload = rows.range(OPERANDS + words_of::<TraceOperands>(), words);
        let mut call = self.begin(tracing, payload);
        call.rows()
            .range(row::RAY, words_of::<Ray>())
            .copy_from_slice(rows.range(OPERANDS, words_of::<Ray>()));
        self.memory.tracer.ray_depth += 1;
        for lane in set_bits(lanes) {
            let state = &mut call.lanes[lane];
            state.operands = rows.get(OPERANDS, lane);
            state.operands.ray.flags |= tracing.pipeline.flags;
            state.committed = Hit::none(state.operands.ray.t_max);
            if self.memory.tracer.ray_depth > tracing.pipeline.recursion_depth {
                state.fault = TOO_DEEP;
            }
        }
        self.find_hits(tracing, lanes, &mut call, &mut sanitizer);
        self.shade(tracing, lanes, &mut call, &mut sanitizer);
        self.memory.tracer.ray_depth -= 1;
        self.finish(call, rows);
    }

    /// In rounds, in each of which every ray goes on to its next candidate.
    fn find_hits(
        &mut self,
        tracing: &Tracing,
        mut lanes: Lanes,
        call: &mut Call,
        sanitizer: &mut Watcher<'_, 'a>,
    ) {
        let mut is_fresh = true;
        while lanes != 0 && !self.environment.stop.is_set() {
            let mut triangles: Lanes = 0;
            let mut boxes: Lanes = 0;
            for lane in set_bits(lanes) {
                let state = &mut call.lanes[lane];
                let ray = &state.operands.ray;
                let Some(scene) = self.scene(ray.structure) else {
                    continue;
                };
                if is_fresh {
                    state.walk.start(&scene);
                }
                let Some(candidate) = state.walk.advance(&scene, ray, &mut state.committed) else {
                    continue;
                };
                state.candidate = candidate;
                let record = state.hit_record(&candidate);
                self.look_up(tracing, tracing.trace.hit, record, call, lane);
                call.present(lane, candidate);
                match candidate.shape {
                    shape::TRIANGLE => triangles |= 1 << lane,
                    _ => boxes |= 1 << lane,
                }
            }
            self.judge(triangles, triangles, call, sanitizer);
            self.run_stage(Stage::Intersection, boxes, call, sanitizer);
            lanes = (triangles | boxes) & !call.ended;
            is_fresh = false;
        }
    }

    /// Settles the hits that have been presented, asking the any-hit shaders of the `doubtful` ones. Gives those taken.
    fn judge(
        &mut self,
        lanes: Lanes,
        doubtful: Lanes,
        call: &mut Call,
        sanitizer: &mut Watcher<'_, 'a>,
    ) -> Lanes {
        call.rows().range(row::VERDICT, 1).fill(verdict::ACCEPT);
        self.run_stage(Stage::AnyHit, doubtful, call, sanitizer);
        let mut accepted = 0;
        for lane in set_bits(lanes) {
            let verdict = call.rows().get(row::VERDICT, lane);
            accepted |= Lanes::from(call.settle(lane, verdict)) << lane;
        }
        accepted
    }

    pub(super) fn report(&mut self, mut rows: Rows, words: usize, mut sanitizer: Watcher<'_, 'a>) {
        let Some(mut call) = self.memory.tracer.intersecting.take() else {
            return rows.range(RESULTS, words_of::<Verdicts>()).fill(0);
        };
        let attributes = rows.range(OPERANDS + words_of::<Reported>(), words);
        let mut lanes: Lanes = 0;
        let mut doubtful: Lanes = 0;
        // The rows of other lanes may hold the attributes of their own hits by now, and those have been settled.
        call.rows()
            .range(row::ATTRIBUTES, words)
            .copy_from_slice(attributes);
        for lane in set_bits(active_lanes(&rows)) {
            let Reported { t, kind } = rows.get(OPERANDS, lane);
            let state = &call.lanes[lane];
            if (state.operands.ray.t_min..=state.committed.t).contains(&t) {
                let hit = Hit {
                    t,
                    kind,
                    ..state.candidate
                };
                call.present(lane, hit);
                lanes |= 1 << lane;
                doubtful |= Lanes::from(hit.is_opaque == 0) << lane;
            }
        }
        let accepted = self.judge(lanes, doubtful, &mut call, &mut sanitizer);
        for lane in 0..rows.width {
            let verdicts = Verdicts {
                is_accepted: (accepted >> lane & 1) as u32,
                is_last: (call.ended >> lane & 1) as u32,
            };
            rows.put(RESULTS, lane, verdicts);
        }
        self.memory.tracer.intersecting = Some(call);
    }

    /// Runs the closest-hit and the miss shaders.
    fn shade(
        &mut self,
        tracing: &Tracing,
        lanes: Lanes,
        call: &mut Call,
        sanitizer: &mut Watcher<'_, 'a>,
    ) {
        let mut hits: Lanes = 0;
        let mut misses: Lanes = 0;
        for lane in set_bits(lanes) {
            let state = &call.lanes[lane];
            let hit = state.committed;
            if hit.shape == shape::NONE {
                let index = state.operands.miss_index & 0xffff;
                self.look_up(tracing, tracing.trace.miss, index.into(), call, lane);
                misses |= 1 << lane;
            } else if state.operands.ray.has(flag::SKIP_CLOSEST_HIT_SHADER) {
                continue;
            } else {
                self.look_up(
                    tracing,
                    tracing.trace.hit,
                    state.hit_record(&hit),
                    call,
                    lane,
                );
                hits |= 1 << lane;
            }
            if hit.shape == shape::BOX {
                let attributes = call.lanes[lane].attributes;
                call.rows().put(row::ATTRIBUTES, lane, attributes);
            }
            call.present(lane, hit);
        }
        self.run_stage(Stage::ClosestHit, hits, call, sanitizer);
        self.run_stage(Stage::Miss, misses, call, sanitizer);
    }
}
