//! Runs a geometry shader, and joins the vertices that it emits into primitives.

use glisten_exec::Worker;

use super::Job;
use crate::Statistic;
use crate::assemble::Grouping;
use crate::exchange::{self, LANES};
use crate::limits::MAX_STREAMS;
use crate::shader::{GeometryKernel, geometry_row as row};
use crate::share::{Primitives, Share};

pub fn shade(kernel: &GeometryKernel, job: &Job, worker: &mut Worker, share: &mut Share) {
    let input = &job.source.streams[0];
    let grouping = Grouping {
        topology: kernel.topology,
        provoking: job.call.state.provoking_vertex,
        ..Grouping::default()
    };
    share.reset(kernel.outputs.stride, grouping.corners());
    job.set_uniforms(worker);
    let all = job.positions();
    let numbers = |unit: usize| {
        let invocation = (unit % kernel.invocations) as u32;
        [input.heads[unit / kernel.invocations].id, invocation]
    };
    for first in all.clone().step_by(LANES) {
        let units = first..all.end.min(first + LANES);
        for (lane, unit) in units.clone().enumerate() {
            let rows = exchange::rows(worker);
            [rows[row::PRIMITIVE][lane], rows[row::INVOCATION][lane]] = numbers(unit);
            let vertices = input.vertices_of(unit / kernel.invocations);
            for (index, &vertex) in (lane * kernel.input_size..).zip(vertices) {
                let record = job.source.records.get(vertex);
                kernel.inputs.table.put(worker.exchange(), index, record);
            }
        }
        worker.name_invocations(
            |[primitive, invocation]| format!("invocation {invocation} for primitive {primitive}"),
            |lane| (lane < units.len()).then(|| numbers(first + lane)),
        );
        job.run_lanes(worker, units.len(), first);

        let emitted = exchange::rows(worker)[row::EMITTED];
        let exchange = worker.exchange();
        for (lane, unit) in units.enumerate() {
            let count = kernel.most_vertices.min(emitted[lane] as usize);
            let start = lane * kernel.most_vertices;
            let first_vertex = share.records.count();
            let outputs = &exchange[kernel.outputs.start + start * kernel.outputs.stride..];
            share
                .records
                .extend(&outputs[..count * kernel.outputs.stride]);
            let marks = &exchange[kernel.marks.start + start..][..count];
            let [id, _] = numbers(unit);
            join(grouping, first_vertex, marks, id, &mut share.streams);
        }
    }
    let made: usize = share.streams.iter().map(Primitives::len).sum();
    job.call
        .count(Statistic::GEOMETRY_INVOCATIONS, all.len() as u64);
    job.call.count(Statistic::GEOMETRY_PRIMITIVES, made as u64);
}

/// The vertices of one invocation, whose streams may take turns.
fn join(
    grouping: Grouping,
    first_vertex: u32,
    marks: &[u32],
    id: u32,
    streams: &mut [Primitives; MAX_STREAMS],
) {
    // The last three vertices of each stream's strip, by their position in it.
    let mut recent = [[0; 3]; MAX_STREAMS];
    let mut lengths = [0; MAX_STREAMS];
    for (vertex, &mark) in (first_vertex..).zip(marks) {
        let stream = (mark >> 1) as usize % MAX_STREAMS;
        let position = if mark & 1 == 1 { 0 } else { lengths[stream] };
        recent[stream][position as usize % 3] = vertex;
        lengths[stream] = position + 1;
        let count = grouping.count(position + 1);
        if count > 0 {
            let primitives = &mut streams[stream];
            grouping.positions(count - 1, count, |position| {
                primitives
                    .vertices
                    .push(recent[stream][position as usize % 3])
            });
            primitives.close(id, grouping.provoking, count > 1);
        }
    }
}
