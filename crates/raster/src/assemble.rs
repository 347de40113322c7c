//! Groups a draw's vertices into points, lines and triangles.

use std::ops::Range;

use glisten_exec::memory::{Bytes, Turn};

use crate::Call;
use crate::state::{ProvokingVertex, Topology};

#[derive(Clone, Copy, Debug)]
pub struct Primitive {
    /// The provoking vertex first. A line or a point repeats its last.
    pub vertices: [u32; 3],
    pub instance: u32,
    /// Counts from zero in each instance.
    pub id: u32,
}

impl Topology {
    /// How many vertices of each primitive are drawn.
    pub(crate) fn corners(self) -> usize {
        use Topology::*;
        match self {
            PointList => 1,
            LineList | LineStrip | LineListWithAdjacency | LineStripWithAdjacency => 2,
            _ => 3,
        }
    }

    /// How many primitives a run of vertices holds.
    fn count(self, vertices: u32) -> u32 {
        use Topology::*;
        let (first, each) = match self {
            PointList => (1, 1),
            LineList => (2, 2),
            LineStrip => (2, 1),
            TriangleList => (3, 3),
            TriangleStrip | TriangleFan => (3, 1),
            LineListWithAdjacency => (4, 4),
            LineStripWithAdjacency => (4, 1),
            TriangleListWithAdjacency => (6, 6),
            TriangleStripWithAdjacency => (6, 2),
        };
        vertices
            .checked_sub(first)
            .map_or(0, |rest| rest / each + 1)
    }

    /// Where in its run the vertices of primitive `i` are.
    fn positions(self, i: u32) -> [u32; 3] {
        use Topology::*;
        let strip = || [i, i + 1 + i % 2, i + 2 - i % 2];
        match self {
            PointList => [i; 3],
            LineList => [2 * i, 2 * i + 1, 2 * i + 1],
            LineStrip => [i, i + 1, i + 1],
            TriangleList => [3 * i, 3 * i + 1, 3 * i + 2],
            TriangleStrip => strip(),
            TriangleFan => [i + 1, i + 2, 0],
            LineListWithAdjacency => [4 * i + 1, 4 * i + 2, 4 * i + 2],
            LineStripWithAdjacency => [i + 1, i + 2, i + 2],
            TriangleListWithAdjacency => [6 * i, 6 * i + 2, 6 * i + 4],
            TriangleStripWithAdjacency => strip().map(|position| 2 * position),
        }
    }
}

/// Vertices between two restarts that hold at least one primitive.
pub struct Run {
    start: u32,
    /// The ids of its primitives.
    ids: Range<u32>,
}

/// Where the primitives of a draw start, so that any of them can be found without those before it.
#[derive(Clone, Default)]
pub struct Assembly {
    /// Its own, among the runs of all draws.
    runs: Range<usize>,
    /// The primitives of one instance, and its vertices without the restarts.
    pub per_instance: u32,
    pub vertices: u32,
}

impl Assembly {
    pub fn new(call: &Call, turn: &Turn, runs: &mut Vec<Run>) -> Assembly {
        let first_run = runs.len();
        let mut per_instance = 0;
        let mut vertices = 0;
        let mut add = |positions: Range<u32>| {
            vertices += positions.len() as u32;
            let count = call.state.topology.count(positions.len() as u32);
            if count > 0 {
                runs.push(Run {
                    start: positions.start,
                    ids: per_instance..per_instance + count,
                });
                per_instance += count;
            }
        };
        let mut start = call.range.first;
        let end = start.saturating_add(call.range.count);
        if let Some(indices) = Indices::of(call, turn)
            && let Some(restart) = indices.restart
        {
            let stored = (indices.values.size() / indices.bytes) as u32;
            for position in call.range.first..end.min(stored) {
                if indices.get(position) == restart {
                    add(start..position);
                    start = position + 1;
                }
            }
        }
        add(start..end);
        Assembly {
            runs: first_run..runs.len(),
            per_instance,
            vertices,
        }
    }

    /// Replaces `primitives` by those with these ordinals, with vertices as `VertexIndex` counts them.
    pub fn list(
        &self,
        call: &Call,
        turn: &Turn,
        runs: &[Run],
        ordinals: Range<u64>,
        primitives: &mut Vec<Primitive>,
    ) {
        let runs = &runs[self.runs.clone()];
        let topology = call.state.topology;
        let indices = Indices::of(call, turn);
        let vertex = |position: u32| match indices {
            Some(indices) => indices
                .get(position)
                .wrapping_add_signed(call.range.base_vertex),
            None => position,
        };
        let skipped = (ordinals.start / u64::from(self.per_instance)) as u32;
        let mut instance = call.range.first_instance.wrapping_add(skipped);
        let mut id = (ordinals.start % u64::from(self.per_instance)) as u32;
        let mut run = runs.partition_point(|run| run.ids.end <= id);
        primitives.clear();
        for _ in ordinals {
            let Run { start, ids } = &runs[run];
            let mut positions = topology.positions(id - ids.start);
            if call.state.provoking_vertex == ProvokingVertex::Last {
                positions = last_first(positions);
            }
            primitives.push(Primitive {
                vertices: positions.map(|position| vertex(start + position)),
                instance,
                id,
            });
            id += 1;
            if id == self.per_instance {
                instance = instance.wrapping_add(1);
                id = 0;
                run = 0;
            } else if id == ids.end {
                run += 1;
            }
        }
    }
}

/// Starts a primitive with its latest vertex. A triangle keeps its winding.
fn last_first([a, b, c]: [u32; 3]) -> [u32; 3] {
    match b.cmp(&c) {
        std::cmp::Ordering::Equal => [b, a, a],
        std::cmp::Ordering::Greater => [b, c, a],
        std::cmp::Ordering::Less => [c, a, b],
    }
}

#[derive(Clone, Copy)]
struct Indices<'a> {
    values: Bytes<'a>,
    bytes: usize,
    restart: Option<u32>,
}

impl<'a> Indices<'a> {
    fn of(call: &Call<'a>, turn: &'a Turn) -> Option<Indices<'a>> {
        let buffer = call.state.indices.as_ref()?;
        let values = buffer.memory.as_ref().map(|memory| turn.bytes(memory));
        Some(Indices {
            values: values.unwrap_or_default(),
            bytes: buffer.bytes,
            restart: buffer.restart,
        })
    }

    #[inline]
    fn get(self, position: u32) -> u32 {
        let offset = self.bytes * position as usize;
        let mut index = [0; 4];
        if self.values.contains(offset, self.bytes) {
            // A length that is a constant needs no call of `memcpy`.
            match self.bytes {
                1 => self.values.read(offset, &mut index[..1]),
                2 => self.values.read(offset, &mut index[..2]),
                _ => self.values.read(offset, &mut index),
            }
        }
        u32::from_le_bytes(index)
    }
}
