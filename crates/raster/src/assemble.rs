//! Groups vertices into points, lines, triangles and patches.

use std::ops::Range;

use glisten_exec::memory::{Bytes, Turn};

use crate::Call;
use crate::state::{ProvokingVertex, Topology};

/// A topology, with all else that tells which vertices a primitive has.
#[derive(Clone, Copy, Default)]
pub struct Grouping {
    pub topology: Topology,
    pub provoking: ProvokingVertex,
    pub patch_size: u32,
    /// Only a geometry shader sees the adjacent vertices.
    pub keeps_adjacent: bool,
}

impl Grouping {
    /// How many vertices the first primitive of a run takes, and how many each further one adds.
    fn steps(self) -> [u32; 2] {
        use Topology::*;
        match self.topology {
            PointList => [1, 1],
            LineList => [2, 2],
            LineStrip => [2, 1],
            TriangleList => [3, 3],
            TriangleStrip | TriangleFan => [3, 1],
            LineListWithAdjacency => [4, 4],
            LineStripWithAdjacency => [4, 1],
            TriangleListWithAdjacency => [6, 6],
            TriangleStripWithAdjacency => [6, 2],
            PatchList => [self.patch_size.max(1); 2],
        }
    }

    /// How many vertices of each primitive are kept.
    pub fn corners(self) -> usize {
        match self.steps()[0] as usize {
            all @ (4 | 6) if !self.keeps_adjacent && self.topology != Topology::PatchList => {
                all / 2
            }
            all => all,
        }
    }

    /// How many primitives a run of vertices holds.
    pub fn count(self, vertices: u32) -> u32 {
        let [first, each] = self.steps();
        vertices
            .checked_sub(first)
            .map_or(0, |rest| rest / each + 1)
    }

    /// Tells where in a run of `count` primitives each vertex of primitive `i` is.
    #[inline(always)]
    pub fn positions(self, i: u32, count: u32, mut visit: impl FnMut(u32)) {
        use Topology::*;
        let [size, step] = self.steps();
        let first = i * step;
        let is_odd = i % 2 == 1;
        // A triangle is turned so that its provoking vertex is the first or the last.
        let is_turned = self.provoking == ProvokingVertex::Last;
        let mut visit_all = |positions: &[u32]| {
            for &position in positions {
                visit(position);
            }
        };
        match self.topology {
            TriangleStrip if is_odd && is_turned => visit_all(&[i + 1, i, i + 2]),
            TriangleStrip if is_odd => visit_all(&[i, i + 2, i + 1]),
            TriangleFan if is_turned => visit_all(&[0, i + 1, i + 2]),
            TriangleFan => visit_all(&[i + 1, i + 2, 0]),
            TriangleStripWithAdjacency => {
                let behind = if i == 0 { 1 } else { first - 2 };
                let ahead = first + if i + 1 == count { 5 } else { 6 };
                let all = match (is_odd, is_turned) {
                    (false, _) => [first, behind, first + 2, ahead, first + 4, first + 3],
                    (true, false) => [first, first + 3, first + 4, ahead, first + 2, behind],
                    (true, true) => [first + 2, behind, first, first + 3, first + 4, ahead],
                };
                if self.keeps_adjacent {
                    visit_all(&all);
                } else {
                    visit_all(&[all[0], all[2], all[4]]);
                }
            }
            TriangleListWithAdjacency if !self.keeps_adjacent => {
                visit_all(&[first, first + 2, first + 4])
            }
            LineListWithAdjacency | LineStripWithAdjacency if !self.keeps_adjacent => {
                visit_all(&[first + 1, first + 2])
            }
            _ => {
                for position in first..first + size {
                    visit(position);
                }
            }
        }
    }
}

/// Vertices between two restarts that hold at least one primitive.
struct Run {
    start: u32,
    /// The ids of its primitives.
    ids: Range<u32>,
}

/// Where the primitives of a draw start, so that any of them can be found without those before it.
#[derive(Default)]
pub struct Assembly {
    pub grouping: Grouping,
    runs: Vec<Run>,
    /// The primitives of one instance, and its vertices without the restarts.
    pub per_instance: u32,
    pub vertices: u32,
}

/// What becomes of the primitives that are listed.
pub trait Assembler {
    /// `index` is what `VertexIndex` has for it.
    fn vertex(&mut self, instance: u32, index: u32);
    /// Comes after a primitive's vertices. Its id counts from zero in each instance.
    fn primitive(&mut self, id: u32);
}

impl Assembly {
    pub fn find_runs(&mut self, call: &Call, turn: &Turn, grouping: Grouping) {
        self.grouping = grouping;
        self.runs.clear();
        self.per_instance = 0;
        self.vertices = 0;
        let mut start = call.range.first;
        let end = start.saturating_add(call.range.count);
        if let Some(indices) = Indices::of(call, turn)
            && let Some(restart) = indices.restart
        {
            let stored = (indices.values.size() / indices.bytes) as u32;
            for position in call.range.first..end.min(stored) {
                if indices.get(position) == restart {
                    self.add_run(start..position);
                    start = position + 1;
                }
            }
        }
        self.add_run(start..end);
    }

    fn add_run(&mut self, positions: Range<u32>) {
        self.vertices += positions.len() as u32;
        let count = self.grouping.count(positions.len() as u32);
        if count > 0 {
            self.runs.push(Run {
                start: positions.start,
                ids: self.per_instance..self.per_instance + count,
            });
            self.per_instance += count;
        }
    }

    /// Lists the primitives with these ordinals, which count through all instances.
    #[inline]
    pub fn list(&self, call: &Call, turn: &Turn, ordinals: Range<u64>, to: &mut impl Assembler) {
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
        let mut run = self.runs.partition_point(|run| run.ids.end <= id);
        for _ in ordinals {
            let Run { start, ids } = &self.runs[run];
            self.grouping
                .positions(id - ids.start, ids.end - ids.start, |position| {
                    to.vertex(instance, vertex(start + position))
                });
            to.primitive(id);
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
