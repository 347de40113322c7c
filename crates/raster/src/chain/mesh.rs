//! Runs task and mesh shaders. The record of a *grid* of workgroups is its three counts, and then its payload.

use glisten_exec::{Kernel, Worker};

use super::Job;
use crate::Statistic;
use crate::exchange::{Table, uniform};
use crate::shader::{MeshKernel, TaskKernel};
use crate::share::Share;

/// Makes the one grid of a draw.
pub fn start(groups: [u32; 3], root: &mut Share) {
    root.reset(groups.len(), 0);
    add_grid(groups, &[], root);
}

fn add_grid(groups: [u32; 3], payload: &[u32], share: &mut Share) {
    let count = groups
        .into_iter()
        .map(u64::from)
        .fold(1, u64::saturating_mul);
    if count > 0 {
        let before = share.grid_ends.last().copied().unwrap_or(0);
        share.grid_ends.push(before.saturating_add(count));
        share.records.extend(&groups);
        share.records.extend(payload);
    }
}

/// Gives `run` the id of each workgroup of a job, with the exchange set for its grid.
fn for_each_workgroup(
    job: &Job,
    payload: Option<Table>,
    worker: &mut Worker,
    mut run: impl FnMut(&mut Worker, [u32; 3]),
) {
    job.set_uniforms(worker);
    let ends = &job.source.grid_ends;
    let mut next = job.units.start;
    while next < job.units.end {
        let grid = ends.partition_point(|&end| end <= next);
        let start = grid.checked_sub(1).map_or(0, |before| ends[before]);
        let (groups, given) = job.source.records.get(grid as u32).split_at(3);
        worker.exchange()[uniform::GROUPS..][..3].copy_from_slice(groups);
        if let Some(payload) = payload {
            let words = payload.words(worker);
            let length = words.len().min(given.len());
            words[..length].copy_from_slice(&given[..length]);
            words[length..].fill(0);
        }
        let [width, height] = [groups[0], groups[1]].map(u64::from);
        let end = ends[grid].min(job.units.end);
        for index in next - start..end - start {
            let id = [
                index % width,
                index / width % height,
                index / width / height,
            ];
            worker.exchange()[uniform::COUNTS..][..3].fill(0);
            run(worker, id.map(|axis| axis as u32));
        }
        next = end;
    }
}

fn count_invocations(job: &Job, statistic: Statistic, kernel: &Kernel) {
    let each: u32 = kernel.workgroup_size().iter().product();
    job.call.count(
        statistic,
        (job.units.end - job.units.start) * u64::from(each),
    );
}

fn counts(exchange: &[u32]) -> [u32; 3] {
    [0, 1, 2].map(|index| exchange[uniform::COUNTS + index])
}

pub fn run_tasks(kernel: &TaskKernel, job: &Job, worker: &mut Worker, share: &mut Share) {
    share.reset(3 + kernel.payload.map_or(0, |payload| payload.stride), 0);
    count_invocations(job, Statistic::TASK_INVOCATIONS, &kernel.kernel);
    for_each_workgroup(job, None, worker, |worker, id| {
        if let Some(payload) = kernel.payload {
            payload.words(worker).fill(0);
        }
        worker.run(id);
        let exchange = worker.exchange();
        let payload = kernel.payload.map(|payload| payload.record(exchange, 0));
        add_grid(counts(exchange), payload.unwrap_or_default(), share);
    });
}

pub fn run_meshes(kernel: &MeshKernel, job: &Job, worker: &mut Worker, share: &mut Share) {
    share.reset(kernel.vertex_outputs.positions.len(), kernel.corners);
    count_invocations(job, Statistic::MESH_INVOCATIONS, &kernel.kernel);
    for_each_workgroup(job, kernel.payload, worker, |worker, id| {
        kernel.vertex_outputs.reset(worker);
        kernel.primitive_outputs.reset(worker);
        worker.run(id);
        take_mesh(kernel, job, worker.exchange(), share);
    });
}

/// A primitive with an index past the mesh's vertices is dropped.
fn take_mesh(kernel: &MeshKernel, job: &Job, exchange: &[u32], share: &mut Share) {
    let primitive_words = &kernel.primitive_outputs.positions;
    let [vertex_count, primitive_count, _] = counts(exchange);
    let vertex_count = vertex_count.min(kernel.most_vertices as u32);
    let primitive_count = primitive_count.min(kernel.most_primitives as u32);
    let first = share.records.count();
    for vertex in 0..vertex_count as usize {
        kernel
            .vertex_outputs
            .pass_on(exchange, vertex, &mut share.records);
    }
    let has_own_words = primitive_words.iter().any(Option::is_some);
    let mut next_record = first + vertex_count;
    let primitives = &mut share.streams[0];
    for primitive in 0..primitive_count {
        let record = kernel
            .primitive_outputs
            .table
            .record(exchange, primitive as usize);
        let indices = match kernel.indices {
            Some(word) => &record[word..][..kernel.corners],
            None => &[0; 3][..kernel.corners],
        };
        let is_culled = kernel.culled.is_some_and(|word| record[word] != 0);
        if is_culled || indices.iter().any(|&index| index >= vertex_count) {
            continue;
        }
        primitives
            .vertices
            .extend(indices.iter().map(|index| first + index));
        primitives.close(primitive, job.call.state.provoking_vertex, false);
        // A primitive's own outputs join those of its provoking vertex, in a record that nothing else uses.
        if has_own_words && let Some(head) = primitives.heads.last_mut() {
            let words = share.records.duplicate(head.provoking);
            for (word, position) in words.iter_mut().zip(primitive_words) {
                *word = position.map_or(*word, |at| record[at]);
            }
            head.provoking = next_record;
            next_record += 1;
        }
    }
}
