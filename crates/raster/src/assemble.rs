//! Groups a draw's vertices into points, lines and triangles.

use std::ops::Range;

use glisten_exec::memory::{Bytes, Turn};

use crate::Draw;
use crate::state::Topology;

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

/// The primitives in drawing order, with vertices as `VertexIndex` counts them. `runs` is scratch memory.
pub fn primitives<'a>(
    draw: &'a Draw,
    turn: &'a Turn,
    runs: &'a mut Vec<Range<u32>>,
) -> impl Iterator<Item = Primitive> + 'a {
    let topology = draw.topology;
    let indices = draw
        .indices
        .as_ref()
        .map(|indices| (turn.bytes(&indices.values), indices.base_vertex));
    let vertex = move |position: u32| match indices {
        Some((values, base_vertex)) => index_at(values, position)
            .unwrap_or(0)
            .wrapping_add_signed(base_vertex),
        None => position,
    };
    split_at_restarts(draw, turn, runs);
    runs.retain(|run| topology.count(run.len() as u32) > 0);
    let runs = &*runs;
    let instances = if runs.is_empty() {
        0..0
    } else {
        draw.instances.clone()
    };
    let in_run = move |run: &Range<u32>| {
        let start = run.start;
        (0..topology.count(run.len() as u32)).map(move |i| {
            topology
                .positions(i)
                .map(|position| vertex(start + position))
        })
    };
    instances.flat_map(move |instance| {
        let all = runs.iter().flat_map(in_run);
        all.zip(0..).map(move |(vertices, id)| Primitive {
            vertices,
            instance,
            id,
        })
    })
}

#[inline]
fn index_at(values: Bytes, position: u32) -> Option<u32> {
    let offset = 4 * position as usize;
    let mut index = [0; 4];
    values.contains(offset, 4).then(|| {
        values.read(offset, &mut index);
        u32::from_le_bytes(index)
    })
}

/// Fills `runs` with the parts of the draw's range between restarts.
fn split_at_restarts(draw: &Draw, turn: &Turn, runs: &mut Vec<Range<u32>>) {
    runs.clear();
    let mut start = draw.vertices.start;
    if let Some(indices) = &draw.indices
        && let Some(restart) = indices.restart
    {
        let values = turn.bytes(&indices.values);
        for position in draw.vertices.clone() {
            let Some(index) = index_at(values, position) else {
                break;
            };
            if index == restart {
                runs.push(start..position);
                start = position + 1;
            }
        }
    }
    runs.push(start..draw.vertices.end);
}
