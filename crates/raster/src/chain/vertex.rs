//! Assembles primitives, and shades the vertices that they use.

use glisten_exec::Worker;
use glisten_exec::memory::Turn;

use super::Job;
use crate::assemble::Assembler;
use crate::exchange::{self, LANES};
use crate::shader::{VertexKernel, vertex_row};
use crate::share::{Primitives, Share};
use crate::state::ProvokingVertex;
use crate::{Call, Statistic};

/// An instance and a vertex index.
type Source = (u32, u32);

/// Finds the vertices that are used again. As in a GPU's cache, one whose entry was taken is shaded again.
#[derive(Default)]
pub struct Cache {
    sources: Vec<Source>,
    /// By the low bits of a vertex index: where among the sources the latest such vertex is.
    entries: Vec<u32>,
}

struct Renumbering<'a> {
    cache: &'a mut Cache,
    primitives: &'a mut Primitives,
    provoking: ProvokingVertex,
}

impl Assembler for Renumbering<'_> {
    #[inline]
    fn vertex(&mut self, instance: u32, index: u32) {
        let Cache { sources, entries } = &mut *self.cache;
        let mask = entries.len() - 1;
        let entry = &mut entries[index as usize & mask];
        if sources.get(*entry as usize) != Some(&(instance, index)) {
            *entry = sources.len() as u32;
            sources.push((instance, index));
        }
        self.primitives.vertices.push(*entry);
    }

    #[inline]
    fn primitive(&mut self, id: u32) {
        self.primitives.close(id, self.provoking);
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
    let assembly = &job.source.assembly;
    let corners = assembly.grouping.corners();
    share.reset(kernel.outputs.stride, corners);
    cache.sources.clear();
    cache.entries.clear();
    let most = corners * job.positions().len();
    cache.entries.resize(most.next_power_of_two(), u32::MAX);
    let mut renumbering = Renumbering {
        cache,
        primitives: &mut share.streams[0],
        provoking: call.state.provoking_vertex,
    };
    assembly.list(call, turn, job.units.clone(), &mut renumbering);

    call.count(Statistic::VERTEX_INVOCATIONS, cache.sources.len() as u64);
    set_uniform_rows(call, exchange::rows(worker));
    for sources in cache.sources.chunks(LANES) {
        fetch(kernel, call, turn, sources, exchange::rows(worker));
        let name = |[instance, vertex]: [u32; 2]| format!("vertex {vertex} of instance {instance}");
        worker.name_invocations(name, |lane| sources.get(lane).map(|&source| source.into()));
        // Printed lines are sorted by this id.
        worker.run([sources[0].1, sources[0].0, 0]);
        let outputs = &kernel.outputs;
        let words = &outputs.words(worker)[..sources.len() * outputs.stride];
        share.records.extend(words);
    }
}

fn set_uniform_rows(call: &Call, rows: &mut [exchange::Row]) {
    let base_vertex = match call.state.indices {
        Some(_) => call.range.base_vertex as u32,
        None => call.range.first,
    };
    rows[vertex_row::BASE_VERTEX].fill(base_vertex);
    rows[vertex_row::BASE_INSTANCE].fill(call.range.first_instance);
    rows[vertex_row::DRAW].fill(call.range.draw_index);
    rows[vertex_row::VIEW].fill(call.view);
}

/// An attribute that lies outside its buffer is read as zeros.
fn fetch(
    kernel: &VertexKernel,
    call: &Call,
    turn: &Turn,
    sources: &[Source],
    rows: &mut [exchange::Row],
) {
    rows[vertex_row::IN_USE] = std::array::from_fn(|lane| (lane < sources.len()).into());
    for (lane, &(instance, vertex)) in sources.iter().enumerate() {
        rows[vertex_row::INSTANCE][lane] = instance;
        rows[vertex_row::VERTEX][lane] = vertex;
    }
    let first_instance = call.range.first_instance;
    for &(index, row) in &kernel.attribute_rows {
        let (_, format) = call.pipeline.state.attributes[index];
        let size = format.bytes() as usize;
        let rows = &mut rows[row..][..size.div_ceil(4)];
        let Some(Some(stream)) = call.state.streams.get(index) else {
            rows.fill([0; LANES]);
            continue;
        };
        let buffer = turn.bytes(&stream.memory);
        for (lane, &(instance, vertex)) in sources.iter().enumerate() {
            let element = match stream.divisor {
                None => vertex,
                Some(divisor) => {
                    let steps = instance.wrapping_sub(first_instance).checked_div(divisor);
                    first_instance.wrapping_add(steps.unwrap_or(0))
                }
            };
            let start = (element as usize).saturating_mul(stream.stride);
            if buffer.contains(start, size) {
                exchange::put_bytes(rows, lane, buffer, start, size);
            } else {
                for row in rows.iter_mut() {
                    row[lane] = 0;
                }
            }
        }
    }
}
