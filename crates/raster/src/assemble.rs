//! Groups a draw's vertices into points, lines and triangles.

use std::ops::Range;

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

/// The primitives in drawing order, with vertices as `VertexIndex` counts them.
pub fn primitives<'a>(draw: &'a Draw) -> impl Iterator<Item = Primitive> + 'a {
    let index = move |position: u32| match &draw.indices {
        Some(indices) => indices
            .values
            .get(position as usize)
            .unwrap_or(&0)
            .wrapping_add_signed(indices.base_vertex),
        None => position,
    };
    let mut runs = runs(draw);
    runs.retain(|run| draw.topology.count(run.len() as u32) > 0);
    if runs.is_empty() {
        0..0
    } else {
        draw.instances.clone()
    }
    .flat_map(move |instance| {
        let in_run = move |run: Range<u32>| {
            (0..draw.topology.count(run.len() as u32)).map(move |i| {
                draw.topology
                    .positions(i)
                    .map(|position| index(run.start + position))
            })
        };
        let all = runs.clone().into_iter().flat_map(in_run);
        all.zip(0..).map(move |(vertices, id)| Primitive {
            vertices,
            instance,
            id,
        })
    })
}

/// The parts of the draw's range between restarts.
fn runs(draw: &Draw) -> Vec<Range<u32>> {
    let mut runs = Vec::new();
    let mut start = draw.vertices.start;
    if let Some((values, restart)) = draw
        .indices
        .as_ref()
        .and_then(|all| Some((all.values, all.restart?)))
    {
        let given = draw
            .vertices
            .clone()
            .zip(values.iter().skip(start as usize));
        for (position, _) in given.filter(|&(_, &value)| value == restart) {
            runs.push(std::mem::replace(&mut start, position + 1)..position);
        }
    }
    runs.push(start..draw.vertices.end);
    runs
}
