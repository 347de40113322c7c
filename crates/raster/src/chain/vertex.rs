//! Assembles primitives, and shades the vertices that they use.

use std::hint::select_unpredictable;

use glisten_exec::Worker;
use glisten_exec::memory::{Bytes, Turn};

use super::Job;
use crate::assemble::Indices;
use crate::exchange::{self, LANES, uniform};
use crate::shader::{VertexKernel, vertex_row};
use crate::share::{Primitives, Share};
use crate::{Call, Statistic};

/// An instance and a vertex index.
type Source = [u32; 2];

/// Finds the vertices that are used again. As in a GPU's cache, one whose entry was taken is shaded again.
#[derive(Default)]
pub struct Cache {
    /// The first `count` are those to be shaded.
    sources: Vec<Source>,
    count: usize,
    /// By the low bits of a vertex index: where among the sources the latest such vertex is.
    entries: Vec<u32>,
}

impl Cache {
    /// For so many uses of vertices.
    fn reset(&mut self, uses: usize) {
        self.sources
            .resize(self.sources.len().max(uses + 1), [0; 2]);
        self.count = 0;
        self.entries.clear();
        self.entries.resize(uses.next_power_of_two(), u32::MAX);
    }

    /// Replaces each position by that of its vertex among the sources. `index_at` gives its `VertexIndex`.
    #[inline(always)]
    fn renumber(&mut self, instance: u32, positions: &mut [u32], index_at: impl Fn(u32) -> u32) {
        let sources = &mut self.sources[..];
        let entries = &mut self.entries[..];
        let mut count = self.count as u32;
        for position in positions {
            let source = [instance, index_at(*position)];
            let entry = &mut entries[source[1] as usize & (entries.len() - 1)];
            // Unless it is found earlier, it is found here.
            sources[count as usize] = source;
            let known = (*entry).min(count);
            *entry = select_unpredictable(sources[known as usize] == source, known, count);
            *position = *entry;
            count += u32::from(*entry == count);
        }
        self.count = count as usize;
    }
}

pub fn shade(
    kernel: &VertexKernel,
    job: &Job,
    cache: &mut Cache,
    worker: &mut Worker,
    share: &mut Share,
) {
    let Job { call, turn, .. } = *job;
    share.reset(
        kernel.outputs.stride,
        job.source.assembly.grouping.corners(),
    );
    assemble(job, cache, &mut share.streams[0]);

    call.count(Statistic::VERTEX_INVOCATIONS, cache.count as u64);
    job.set_uniforms(worker);
    worker.exchange()[uniform::BASE_INSTANCE] = call.range.first_instance;
    worker.exchange()[uniform::BASE_VERTEX] = match call.state.indices {
        Some(_) => call.range.base_vertex as u32,
        None => call.range.first,
    };
    for sources in cache.sources[..cache.count].chunks(LANES) {
        fetch(kernel, call, turn, sources, worker);
        let name = |[instance, vertex]: Source| format!("vertex {vertex} of instance {instance}");
        worker.name_invocations(name, |lane| sources.get(lane).copied());
        worker.exchange()[uniform::IN_USE] = sources.len() as u32;
        // Printed lines are sorted by this id.
        worker.run([sources[0][1], sources[0][0], 0]);
        let outputs = &kernel.outputs;
        let words = &outputs.words(worker)[..sources.len() * outputs.stride];
        share.records.extend(words);
    }
}

/// Lists the job's primitives, and has the cache list their vertices.
fn assemble(job: &Job, cache: &mut Cache, primitives: &mut Primitives) {
    let Job { call, turn, .. } = *job;
    let assembly = &job.source.assembly;
    let grouping = assembly.grouping;
    let indices = Indices::of(call, turn);
    let base = call.range.base_vertex;
    cache.reset(primitives.corners * job.positions().len());
    for stretch in assembly.stretches(call.range.first_instance, job.units.clone()) {
        let start = primitives.vertices.len();
        stretch.list(grouping, &mut primitives.vertices);
        let positions = &mut primitives.vertices[start..];
        match indices {
            Some(indices) => cache.renumber(stretch.instance, positions, |at| {
                indices.get(at).wrapping_add_signed(base)
            }),
            None => cache.renumber(stretch.instance, positions, |at| at),
        }
        for id in stretch.ids.clone() {
            primitives.close(id, grouping.provoking, stretch.is_joined(grouping, id));
        }
    }
}

fn fetch(kernel: &VertexKernel, call: &Call, turn: &Turn, sources: &[Source], worker: &mut Worker) {
    let rows = exchange::rows(worker);
    for (lane, &[instance, vertex]) in sources.iter().enumerate() {
        rows[vertex_row::INSTANCE][lane] = instance;
        rows[vertex_row::VERTEX][lane] = vertex;
    }
    let first_instance = call.range.first_instance;
    for &(index, table) in &kernel.attributes {
        let (_, format) = call.pipeline.state.attributes[index];
        let words = table.words(worker);
        let Some(Some(stream)) = call.state.streams.get(index) else {
            words.fill(0);
            continue;
        };
        let starts = sources.iter().map(|&[instance, vertex]| {
            let element = match stream.divisor {
                None => vertex,
                Some(divisor) => {
                    let steps = instance.wrapping_sub(first_instance).checked_div(divisor);
                    first_instance.wrapping_add(steps.unwrap_or(0))
                }
            };
            (element as usize).saturating_mul(stream.stride)
        });
        let buffer = turn.bytes(&stream.memory);
        let bytes = format.bytes() as usize;
        match table.stride {
            1 => copy_values::<1>(buffer, starts, bytes, words),
            4 => copy_values::<4>(buffer, starts, bytes, words),
            _ => copy_values::<8>(buffer, starts, bytes, words),
        }
    }
}

/// A value is copied with the bytes that follow it, which its format ignores. One outside the buffer is zeros.
#[inline(always)]
fn copy_values<const WORDS: usize>(
    buffer: Bytes,
    starts: impl Iterator<Item = usize>,
    bytes: usize,
    words: &mut [u32],
) {
    for (record, start) in words.as_chunks_mut::<WORDS>().0.iter_mut().zip(starts) {
        let record: &mut [u8] = bytemuck::cast_slice_mut(record);
        if buffer.contains(start, 4 * WORDS) {
            buffer.read(start, record);
        } else if buffer.contains(start, bytes) {
            buffer.read(start, &mut record[..bytes]);
        } else {
            record.fill(0);
        }
    }
}
