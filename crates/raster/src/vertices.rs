//! Shades the vertices that primitives use, and keeps their outputs.

use glisten_exec::{Bindings, DispatchError, Stop};

use crate::assemble::Primitive;
use crate::exchange::{self, LANES};
use crate::shader::{VertexKernel, vertex_row};
use crate::state::{Attribute, Rate};
use crate::{Draw, Pipeline};

/// The vertices of one job.
const SHARE: usize = 16 * LANES;

/// One record of words for each vertex, laid out as the kernel says.
pub struct Vertices {
    words: Vec<u32>,
    stride: usize,
}

impl Vertices {
    #[inline]
    pub fn get(&self, vertex: u32) -> &[u32] {
        &self.words[vertex as usize * self.stride..][..self.stride]
    }
}

/// An instance and a vertex index.
type Source = (u32, u32);

/// Renumbers the primitives' vertices as positions in the result.
pub fn shade(
    pipeline: &Pipeline,
    draw: &Draw,
    primitives: &mut [Primitive],
    bindings: &mut Bindings,
    stop: &Stop,
) -> Result<Vertices, DispatchError> {
    let sources = share(primitives);
    let VertexKernel {
        kernel,
        record,
        output_row,
        ..
    } = &pipeline.vertex;
    let stride = record.words;
    let mut words = vec![0; sources.len() * stride];
    let jobs = sources.chunks(SHARE).zip(words.chunks_mut(SHARE * stride));
    kernel.drive(bindings, stop, jobs, |worker, (sources, records)| {
        for (sources, records) in sources
            .chunks(LANES)
            .zip(records.chunks_mut(LANES * stride))
        {
            fetch(pipeline, draw, sources, exchange::rows(worker));
            let name =
                |[instance, vertex]: [u32; 2]| format!("vertex {vertex} of instance {instance}");
            worker.name_invocations(name, |lane| sources.get(lane).map(|&source| source.into()));
            // Printed lines are sorted by this id.
            worker.run([sources[0].1, sources[0].0, 0]);
            let outputs = &exchange::rows(worker)[*output_row..];
            for (lane, record) in records.chunks_mut(stride).enumerate() {
                for (word, row) in record.iter_mut().zip(outputs) {
                    *word = row[lane];
                }
            }
        }
    })?;
    Ok(Vertices { words, stride })
}

/// Lists the vertices to shade. As in a GPU's cache, one whose entry was taken is shaded again.
fn share(primitives: &mut [Primitive]) -> Vec<Source> {
    let mut cache = vec![u32::MAX; (3 * primitives.len()).next_power_of_two()];
    let mut sources = Vec::<Source>::new();
    let mask = cache.len() - 1;
    for Primitive {
        vertices, instance, ..
    } in primitives
    {
        for vertex in vertices {
            let source = (*instance, *vertex);
            let entry = &mut cache[*vertex as usize & mask];
            if sources.get(*entry as usize) != Some(&source) {
                *entry = sources.len() as u32;
                sources.push(source);
            }
            *vertex = *entry;
        }
    }
    sources
}

/// An attribute that lies outside its buffer is read as zeros.
fn fetch(pipeline: &Pipeline, draw: &Draw, sources: &[Source], rows: &mut [exchange::Row]) {
    let base_vertex = draw
        .indices
        .as_ref()
        .map_or(draw.vertices.start, |all| all.base_vertex as u32);
    rows[vertex_row::IN_USE] = std::array::from_fn(|lane| (lane < sources.len()).into());
    rows[vertex_row::BASE_VERTEX].fill(base_vertex);
    rows[vertex_row::BASE_INSTANCE].fill(draw.instances.start);
    for (lane, &source) in sources.iter().enumerate() {
        (
            rows[vertex_row::INSTANCE][lane],
            rows[vertex_row::VERTEX][lane],
        ) = source;
    }
    for &(index, row) in &pipeline.vertex.attribute_rows {
        let Attribute {
            ref format,
            buffer,
            offset,
            stride,
            rate,
            ..
        } = pipeline.state.attributes[index];
        let buffer = draw.vertex_buffers.get(buffer).copied().unwrap_or_default();
        let size = format.bytes();
        for (lane, &(instance, vertex)) in sources.iter().enumerate() {
            let element = if rate == Rate::Instance {
                instance
            } else {
                vertex
            } as usize;
            let start = element.saturating_mul(stride).saturating_add(offset);
            let bytes = buffer
                .get(start..)
                .and_then(|rest| rest.get(..size as usize));
            exchange::put_bytes(
                &mut rows[row..],
                lane,
                bytes.unwrap_or(&[0; 32][..size as usize]),
            );
        }
    }
}
