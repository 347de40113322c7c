//! The stages before the rasterizer, as a chain of kernels.
//!
//! A stage takes the *units* of a share: primitives, patches, invocations or workgroups. Those are cut into *pieces*,
//! each so small that all it can make fits a share of its own. A piece is one job.

mod geometry;
mod mesh;
mod patches;
mod vertex;

use std::ops::Range;

use glisten_exec::memory::Turn;
use glisten_exec::{Kernel, Worker};

use crate::assemble::Grouping;
use crate::exchange::{LANES, uniform};
use crate::shader::*;
use crate::share::Share;
use crate::tessellator::Pattern;
use crate::{Call, Statistic};

/// About the primitives that a piece makes.
const PIECE: usize = 1 << 10;

pub enum Link {
    Vertex(VertexKernel),
    Control(ControlKernel),
    Evaluation(EvaluationKernel),
    Geometry(GeometryKernel),
    Task(TaskKernel),
    Mesh(MeshKernel),
}

/// Some consecutive units of one share.
pub struct Piece {
    /// Its position among the shares of the stage before.
    pub source: usize,
    pub units: Range<u64>,
}

pub struct Job<'a> {
    pub call: &'a Call<'a>,
    pub turn: &'a Turn<'a>,
    pub source: &'a Share,
    pub units: Range<u64>,
    /// Its position among the jobs that run together.
    pub number: u32,
}

impl Job<'_> {
    /// The units, where they are stored in the source.
    fn positions(&self) -> Range<usize> {
        self.units.start as usize..self.units.end as usize
    }

    fn set_uniforms(&self, worker: &mut Worker) {
        let words = worker.exchange();
        words[uniform::VIEW] = self.call.view;
        words[uniform::DRAW] = self.call.range.draw_index;
    }

    /// Runs a workgroup of which so many lanes are in use. Printed lines are sorted by the job, then by `round`.
    fn run_lanes(&self, worker: &mut Worker, lanes: usize, round: usize) {
        worker.exchange()[uniform::IN_USE] = lanes as u32;
        worker.run([round as u32, self.number, 0]);
    }
}

/// The memory in which one worker runs stages.
#[derive(Default)]
pub struct Scratch {
    cache: vertex::Cache,
    pattern: Pattern,
}

/// Makes the share that a call's first stage takes its units from.
pub fn start(call: &Call, turn: &Turn, root: &mut Share) {
    if call.pipeline.draws_meshes() {
        return mesh::start(call.groups, root);
    }
    let assembly = &mut root.assembly;
    assembly.find_runs(call, turn, grouping(call));
    let instances = u64::from(call.range.instances);
    let [vertices, primitives] = [assembly.vertices, assembly.per_instance].map(u64::from);
    call.count(Statistic::ASSEMBLED_VERTICES, vertices * instances);
    call.count(Statistic::ASSEMBLED_PRIMITIVES, primitives * instances);
}

pub fn grouping(call: &Call) -> Grouping {
    Grouping {
        topology: call.state.topology,
        provoking: call.state.provoking_vertex,
        patch_size: call.state.patch_size,
        keeps_adjacent: matches!(call.pipeline.links.get(1), Some(Link::Geometry(_))),
    }
}

impl Link {
    pub fn kernel(&self) -> &Kernel {
        match self {
            Link::Vertex(link) => &link.kernel,
            Link::Control(link) => &link.kernel,
            Link::Evaluation(link) => &link.kernel,
            Link::Geometry(link) => &link.kernel,
            Link::Task(link) => &link.kernel,
            Link::Mesh(link) => &link.kernel,
        }
    }

    pub fn unit_count(&self, call: &Call, source: &Share) -> u64 {
        let primitives = source.streams[0].len() as u64;
        match self {
            Link::Vertex(_) => {
                u64::from(source.assembly.per_instance) * u64::from(call.range.instances)
            }
            Link::Control(_) | Link::Evaluation(_) => primitives,
            Link::Geometry(link) => primitives * link.invocations as u64,
            Link::Task(_) | Link::Mesh(_) => source.grid_ends.last().copied().unwrap_or(0),
        }
    }

    /// The first piece of the units that are left: its end, and its *weight*, which is about the most primitives or
    /// records that it makes.
    pub fn cut(&self, source: &Share, left: Range<u64>) -> (u64, usize) {
        // The weight of a unit, and the number of them that a piece has a multiple of.
        let (each, together) = match self {
            Link::Vertex(_) => (source.assembly.grouping.corners().div_ceil(3), 1),
            Link::Control(link) => (link.vertices.max(4), link.patches),
            Link::Evaluation(link) => return patches::cut(link, source, left),
            Link::Geometry(link) => (link.most_vertices.div_ceil(3).max(1), LANES),
            Link::Task(_) => (PIECE / 16, 1),
            Link::Mesh(link) => (link.most_vertices.max(link.most_primitives).max(16), 1),
        };
        let step = (PIECE / each).max(1).next_multiple_of(together);
        let count = (left.end - left.start).min(step as u64);
        (left.start + count, count as usize * each)
    }

    /// Replaces what `share` holds by what the stage makes of a piece.
    pub fn run(&self, job: &Job, scratch: &mut Scratch, worker: &mut Worker, share: &mut Share) {
        match self {
            Link::Vertex(link) => vertex::shade(link, job, &mut scratch.cache, worker, share),
            Link::Control(link) => patches::control(link, job, worker, share),
            Link::Evaluation(link) => {
                patches::evaluate(link, job, &mut scratch.pattern, worker, share)
            }
            Link::Geometry(link) => geometry::shade(link, job, worker, share),
            Link::Task(link) => mesh::run_tasks(link, job, worker, share),
            Link::Mesh(link) => mesh::run_meshes(link, job, worker, share),
        }
    }
}
