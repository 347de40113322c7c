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

    /// Whether each primitive has vertices of its own.
    #[inline]
    pub fn is_list(self) -> bool {
        let [first, each] = self.steps();
        first == each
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

/// Consecutive primitives of one run in one instance.
pub struct Stretch<'a> {
    pub instance: u32,
    /// They count from zero in each instance.
    pub ids: Range<u32>,
    run: &'a Run,
}

impl Stretch<'_> {
    /// Whether the primitive with this id shares a vertex with the one before.
    #[inline]
    pub fn is_joined(&self, grouping: Grouping, id: u32) -> bool {
        !grouping.is_list() && id > self.run.ids.start
    }

    /// Adds the position of each vertex of each primitive: a vertex index, or a position among the indices.
    pub fn list(&self, grouping: Grouping, positions: &mut Vec<u32>) {
        let Run { start, ids } = self.run;
        let [first, end] = [self.ids.start, self.ids.end].map(|id| id - ids.start);
        let [_, step] = grouping.steps();
        if grouping.is_list() && grouping.corners() == step as usize {
            return positions.extend(start + first * step..start + end * step);
        }
        for primitive in first..end {
            grouping.positions(primitive, ids.end - ids.start, |position| {
                positions.push(start + position)
            });
        }
    }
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
            let end = end.min(stored);
            for first in (start..end).step_by(Indices::BLOCK) {
                if indices.block_lacks(first, restart) {
                    continue;
                }
                for position in (first..end).take(Indices::BLOCK) {
                    if indices.get(position) == restart {
                        self.add_run(start..position);
                        start = position + 1;
                    }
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

    /// Those of the primitives with these ordinals, which count through all instances.
    pub fn stretches(
        &self,
        first_instance: u32,
        mut ordinals: Range<u64>,
    ) -> impl Iterator<Item = Stretch<'_>> {
        let per_instance = u64::from(self.per_instance);
        std::iter::from_fn(move || {
            if ordinals.is_empty() {
                return None;
            }
            let id = (ordinals.start % per_instance) as u32;
            let instance = first_instance.wrapping_add((ordinals.start / per_instance) as u32);
            let run = &self.runs[self.runs.partition_point(|run| run.ids.end <= id)];
            let count = u64::from(run.ids.end - id).min(ordinals.end - ordinals.start);
            ordinals.start += count;
            Some(Stretch {
                instance,
                ids: id..id + count as u32,
                run,
            })
        })
    }
}

#[derive(Clone, Copy)]
pub struct Indices<'a> {
    values: Bytes<'a>,
    bytes: usize,
    restart: Option<u32>,
}

impl<'a> Indices<'a> {
    /// How many are searched for a restart at once.
    const BLOCK: usize = 64;

    pub fn of(call: &Call<'a>, turn: &'a Turn) -> Option<Indices<'a>> {
        let buffer = call.state.indices.as_ref()?;
        let values = buffer.memory.as_ref().map(|memory| turn.bytes(memory));
        Some(Indices {
            values: values.unwrap_or_default(),
            bytes: buffer.bytes,
            restart: buffer.restart,
        })
    }

    #[inline(always)]
    pub fn get(self, position: u32) -> u32 {
        let position = position as usize;
        let index = match self.bytes {
            1 => self.values.get::<u8>(position).map(u32::from),
            2 => self.values.get::<u16>(2 * position).map(u32::from),
            _ => self.values.get(4 * position),
        };
        index.unwrap_or(0)
    }

    /// True only if a whole block is stored from a position on, and none of it has this value.
    fn block_lacks(self, position: u32, value: u32) -> bool {
        match self.bytes {
            1 => self.lacks(position, value as u8),
            2 => self.lacks(position, value as u16),
            _ => self.lacks(position, value),
        }
    }

    fn lacks<T: bytemuck::Pod + Eq>(self, position: u32, value: T) -> bool {
        let block = self
            .values
            .get::<[T; Indices::BLOCK]>(size_of::<T>() * position as usize);
        // Without an early exit, this is vectorized.
        block.is_some_and(|block| {
            block
                .iter()
                .fold(true, |all, &index| all & (index != value))
        })
    }
}
