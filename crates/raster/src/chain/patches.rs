//! Runs the two tessellation shaders, and the tessellator between them.

use std::ops::Range;

use glisten_exec::Worker;

use super::{Job, PIECE};
use crate::Statistic;
use crate::exchange::{self, LANES, uniform};
use crate::shader::{ControlKernel, EvaluationKernel};
use crate::share::{Head, Share};
use crate::state::DomainOrigin;
use crate::tessellator::{Levels, Pattern};

/// Makes one record of each patch.
pub fn control(kernel: &ControlKernel, job: &Job, worker: &mut Worker, share: &mut Share) {
    let input = &job.source.streams[0];
    let [of_patch, of_vertex] = [&kernel.patch_outputs, &kernel.vertex_outputs];
    share.reset(
        of_patch.positions.len() + kernel.vertices * of_vertex.positions.len(),
        0,
    );
    let all = job.positions();
    job.call.count(Statistic::CONTROL_PATCHES, all.len() as u64);
    job.set_uniforms(worker);
    worker.exchange()[uniform::PATCH_SIZE] = input.corners as u32;
    for first in all.clone().step_by(kernel.patches) {
        let patches = first..all.end.min(first + kernel.patches);
        let heads = &input.heads[patches.clone()];
        let exchange = worker.exchange();
        let vertices = &input.vertices[first * input.corners..patches.end * input.corners];
        for (index, &vertex) in vertices.iter().enumerate() {
            let record = job.source.records.get(vertex);
            kernel.inputs.table.put(exchange, index, record);
        }
        for (index, head) in heads.iter().enumerate() {
            kernel.primitive_ids.put(exchange, index, &[head.id]);
        }
        of_patch.reset(worker);
        of_vertex.reset(worker);
        worker.name_invocations(
            |[patch, invocation]| format!("invocation {invocation} of patch {patch}"),
            |lane| {
                let head = heads.get(lane / kernel.vertices)?;
                Some([head.id, (lane % kernel.vertices) as u32])
            },
        );
        job.run_lanes(worker, heads.len() * kernel.vertices, first);

        let exchange = worker.exchange();
        for patch in 0..heads.len() {
            of_patch.pass_on(exchange, patch, &mut share.records);
            for vertex in patch * kernel.vertices..(patch + 1) * kernel.vertices {
                of_vertex.pass_on(exchange, vertex, &mut share.records);
            }
        }
        share.streams[0].heads.extend(heads);
    }
}

fn levels_of(patch: &[u32]) -> Levels {
    let level = |word: usize| f32::from_bits(patch[word]);
    Levels {
        outer: [0, 1, 2, 3].map(level),
        inner: [4, 5].map(level),
    }
}

/// Takes whole patches until they make enough for a piece.
pub fn cut(kernel: &EvaluationKernel, source: &Share, left: Range<u64>) -> (u64, usize) {
    let mut weight = 0;
    for patch in left.clone() {
        let levels = levels_of(source.records.get(patch as u32));
        weight += kernel.modes.subdivision.most_primitives(&levels) + 1;
        if weight >= PIECE {
            return (patch + 1, weight);
        }
    }
    (left.end, weight)
}

pub fn evaluate(
    kernel: &EvaluationKernel,
    job: &Job,
    pattern: &mut Pattern,
    worker: &mut Worker,
    share: &mut Share,
) {
    let state = job.call.state;
    let subdivision = kernel.modes.subdivision;
    let corners = subdivision.corners();
    // The tessellator's triangles go counter-clockwise where `v` points up.
    let is_reversed = corners == 3
        && kernel.modes.is_clockwise == (state.domain_origin == DomainOrigin::LowerLeft);
    share.reset(kernel.outputs.stride, corners);
    job.set_uniforms(worker);
    let mut round = 0;
    for patch in job.positions() {
        let record = job.source.records.get(patch as u32);
        let Head { id, .. } = job.source.streams[0].heads[patch];
        pattern.fill(subdivision, &levels_of(record));

        let (of_patch, of_vertices) = record[6..].split_at(kernel.patch_inputs.keys.len());
        let exchange = worker.exchange();
        exchange[uniform::PRIMITIVE] = id;
        kernel.patch_inputs.table.put(exchange, 0, of_patch);
        kernel.vertex_inputs.table.put(exchange, 0, of_vertices);
        let first = share.records.count();
        for (chunk, points) in pattern.points.chunks(LANES).enumerate() {
            let rows = exchange::rows(worker);
            for (axis, row) in EvaluationKernel::COORDINATE_ROWS.into_iter().enumerate() {
                for (word, point) in rows[row].iter_mut().zip(points) {
                    *word = point[axis].to_bits();
                }
            }
            worker.name_invocations(
                |[patch, vertex]| format!("vertex {vertex} of tessellated patch {patch}"),
                |lane| (lane < points.len()).then_some([id, (chunk * LANES + lane) as u32]),
            );
            job.run_lanes(worker, points.len(), round);
            round += 1;
            let words = &kernel.outputs.words(worker)[..points.len() * kernel.outputs.stride];
            share.records.extend(words);
        }

        let primitives = &mut share.streams[0];
        let start = primitives.vertices.len();
        let indices = pattern.indices.iter();
        primitives
            .vertices
            .extend(indices.map(|&index| first + index));
        // Vulkan leaves it open which vertex provokes.
        for vertices in primitives.vertices[start..].chunks_exact_mut(corners) {
            if is_reversed {
                vertices.swap(1, 2);
            }
            let provoking = vertices[0];
            primitives.heads.push(Head {
                id,
                provoking,
                is_joined: false,
            });
        }
    }
    let vertices = share.records.count().into();
    job.call.count(Statistic::EVALUATION_INVOCATIONS, vertices);
}
