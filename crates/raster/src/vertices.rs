//! Shades the vertices that a share's primitives use, and keeps their outputs.

use glisten_exec::Worker;
use glisten_exec::memory::Turn;

use crate::assemble::Primitive;
use crate::exchange::{self, LANES};
use crate::shader::{VertexKernel, vertex_row};
use crate::{Call, Statistic};

/// An instance and a vertex index.
type Source = (u32, u32);

/// One record of words for each vertex, laid out as the kernel says.
#[derive(Default)]
pub struct Vertices {
    words: Vec<u32>,
    stride: usize,
    count: u32,
}

/// Finds the vertices that are used again. As in a GPU's cache, one whose entry was taken is shaded again.
#[derive(Default)]
pub struct Cache {
    sources: Vec<Source>,
    /// By the low bits of a vertex index: where among the sources the latest such vertex is.
    entries: Vec<u32>,
}

impl Vertices {
    #[inline]
    pub fn get(&self, vertex: u32) -> &[u32] {
        &self.words[vertex as usize * self.stride..][..self.stride]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        (0..self.count).map(|vertex| self.get(vertex))
    }

    /// Replaces the records by those of the primitives' vertices, which are renumbered to match.
    pub fn shade(
        &mut self,
        call: &Call,
        turn: &Turn,
        primitives: &mut [Primitive],
        cache: &mut Cache,
        worker: &mut Worker,
    ) {
        let sources = cache.list_sources(primitives);
        let VertexKernel {
            record, output_row, ..
        } = &call.pipeline.vertex;
        let stride = record.words;
        call.count(Statistic::VertexInvocations, sources.len() as u64);
        self.stride = stride;
        self.count = sources.len() as u32;
        self.words
            .resize(self.words.len().max(sources.len() * stride), 0);
        set_uniform_rows(call, exchange::rows(worker));
        for (sources, records) in sources
            .chunks(LANES)
            .zip(self.words.chunks_mut(LANES * stride))
        {
            fetch(call, turn, sources, exchange::rows(worker));
            let name =
                |[instance, vertex]: [u32; 2]| format!("vertex {vertex} of instance {instance}");
            worker.name_invocations(name, |lane| sources.get(lane).map(|&source| source.into()));
            // Printed lines are sorted by this id.
            worker.run([sources[0].1, sources[0].0, 0]);
            let outputs = &exchange::rows(worker)[*output_row..];
            for (lane, record) in records.chunks_mut(stride).take(sources.len()).enumerate() {
                for (word, row) in record.iter_mut().zip(outputs) {
                    *word = row[lane % LANES];
                }
            }
        }
    }
}

impl Cache {
    fn list_sources(&mut self, primitives: &mut [Primitive]) -> &[Source] {
        let Cache { sources, entries } = self;
        sources.clear();
        entries.clear();
        entries.resize((3 * primitives.len()).next_power_of_two(), u32::MAX);
        let mask = entries.len() - 1;
        for primitive in primitives {
            for vertex in &mut primitive.vertices {
                let source = (primitive.instance, *vertex);
                let entry = &mut entries[*vertex as usize & mask];
                if sources.get(*entry as usize) != Some(&source) {
                    *entry = sources.len() as u32;
                    sources.push(source);
                }
                *vertex = *entry;
            }
        }
        sources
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
fn fetch(call: &Call, turn: &Turn, sources: &[Source], rows: &mut [exchange::Row]) {
    rows[vertex_row::IN_USE] = std::array::from_fn(|lane| (lane < sources.len()).into());
    for (lane, &(instance, vertex)) in sources.iter().enumerate() {
        rows[vertex_row::INSTANCE][lane] = instance;
        rows[vertex_row::VERTEX][lane] = vertex;
    }
    let first_instance = call.range.first_instance;
    for &(index, row) in &call.pipeline.vertex.attribute_rows {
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
