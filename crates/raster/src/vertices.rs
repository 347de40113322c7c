//! Shades the vertices that primitives use, and keeps their outputs.

use glisten_exec::memory::Turn;
use glisten_exec::{Bindings, DispatchError, Execution};

use crate::assemble::Primitive;
use crate::exchange::{self, LANES};
use crate::shader::{VertexKernel, vertex_row};
use crate::state::{Attribute, Rate};
use crate::{Draw, Pipeline};

/// The vertices of one job.
const SHARE: usize = 16 * LANES;

/// An instance and a vertex index.
type Source = (u32, u32);

/// One record of words for each vertex, laid out as the kernel says.
#[derive(Default)]
pub struct Vertices {
    words: Vec<u32>,
    stride: usize,
    sources: Vec<Source>,
    /// By the low bits of a vertex index: where among the sources the latest such vertex is.
    cache: Vec<u32>,
}

impl Vertices {
    #[inline]
    pub fn get(&self, vertex: u32) -> &[u32] {
        &self.words[vertex as usize * self.stride..][..self.stride]
    }

    /// Replaces the records by those of the primitives' vertices, which are renumbered to match.
    pub fn shade(
        &mut self,
        pipeline: &Pipeline,
        draw: &Draw,
        primitives: &mut [Primitive],
        bindings: Bindings,
        execution: &mut Execution,
    ) -> Result<(), DispatchError> {
        self.list_sources(primitives);
        let VertexKernel {
            kernel,
            record,
            output_row,
            ..
        } = &pipeline.vertex;
        let stride = record.words;
        let turn = execution.turn;
        self.stride = stride;
        self.words
            .resize(self.words.len().max(self.sources.len() * stride), 0);
        let jobs = self
            .sources
            .chunks(SHARE)
            .zip(self.words.chunks_mut(SHARE * stride));
        kernel.drive(bindings, execution, jobs, |worker, (sources, records)| {
            for (sources, records) in sources
                .chunks(LANES)
                .zip(records.chunks_mut(LANES * stride))
            {
                fetch(pipeline, draw, turn, sources, exchange::rows(worker));
                let name = |[instance, vertex]: [u32; 2]| {
                    format!("vertex {vertex} of instance {instance}")
                };
                worker
                    .name_invocations(name, |lane| sources.get(lane).map(|&source| source.into()));
                // Printed lines are sorted by this id.
                worker.run([sources[0].1, sources[0].0, 0]);
                let outputs = &exchange::rows(worker)[*output_row..];
                for (lane, record) in records.chunks_mut(stride).take(sources.len()).enumerate() {
                    for (word, row) in record.iter_mut().zip(outputs) {
                        *word = row[lane];
                    }
                }
            }
        })
    }

    /// Lists the vertices to shade. As in a GPU's cache, one whose entry was taken is shaded again.
    fn list_sources(&mut self, primitives: &mut [Primitive]) {
        let Vertices { sources, cache, .. } = self;
        sources.clear();
        cache.clear();
        cache.resize((3 * primitives.len()).next_power_of_two(), u32::MAX);
        let mask = cache.len() - 1;
        for primitive in primitives {
            for vertex in &mut primitive.vertices {
                let source = (primitive.instance, *vertex);
                let entry = &mut cache[*vertex as usize & mask];
                if sources.get(*entry as usize) != Some(&source) {
                    *entry = sources.len() as u32;
                    sources.push(source);
                }
                *vertex = *entry;
            }
        }
    }
}

/// An attribute that lies outside its buffer is read as zeros.
fn fetch(
    pipeline: &Pipeline,
    draw: &Draw,
    turn: &Turn,
    sources: &[Source],
    rows: &mut [exchange::Row],
) {
    let base_vertex = draw
        .indices
        .as_ref()
        .map_or(draw.vertices.start, |all| all.base_vertex as u32);
    rows[vertex_row::IN_USE] = std::array::from_fn(|lane| (lane < sources.len()).into());
    rows[vertex_row::BASE_VERTEX].fill(base_vertex);
    rows[vertex_row::BASE_INSTANCE].fill(draw.instances.start);
    for (lane, &(instance, vertex)) in sources.iter().enumerate() {
        rows[vertex_row::INSTANCE][lane] = instance;
        rows[vertex_row::VERTEX][lane] = vertex;
    }
    for &(index, row) in &pipeline.vertex.attribute_rows {
        let Attribute {
            format,
            buffer,
            offset,
            stride,
            rate,
            ..
        } = pipeline.state.attributes[index];
        let buffer = draw
            .vertex_buffers
            .get(buffer)
            .map(|memory| turn.bytes(memory))
            .unwrap_or_default();
        let size = format.bytes() as usize;
        for (lane, &(instance, vertex)) in sources.iter().enumerate() {
            let element = if rate == Rate::Instance {
                instance
            } else {
                vertex
            } as usize;
            let start = element.saturating_mul(stride).saturating_add(offset);
            if buffer.contains(start, size) {
                exchange::put_bytes(&mut rows[row..], lane, buffer, start, size);
            } else {
                for row in &mut rows[row..][..size.div_ceil(4)] {
                    row[lane] = 0;
                }
            }
        }
    }
}
