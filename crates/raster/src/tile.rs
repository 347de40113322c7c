//! Cuts the framebuffer into tiles. One thread draws all of a tile, in order, so that the picture does
//! not depend on the number of threads.

use glisten_exec::Stop;

use crate::coverage::{Edges, Rectangle, intersection};
use crate::setup::{Share, Triangle};

/// A row of a tile is one word of bits.
pub const TILE: u32 = u64::BITS;

/// The position of a share in the upper byte, and that of a triangle in the share.
#[derive(Clone, Copy)]
pub struct TriangleId(u32);

impl TriangleId {
    const SHARE_SHIFT: u32 = 24;

    #[inline]
    pub fn find(self, shares: &[Share]) -> &Triangle {
        let share = &shares[(self.0 >> Self::SHARE_SHIFT) as usize];
        &share.triangles[(self.0 % (1 << Self::SHARE_SHIFT)) as usize]
    }
}

pub struct Tile<'a> {
    pub pixels: Rectangle,
    pub triangles: &'a [TriangleId],
}

/// For each tile, the triangles that may touch it.
#[derive(Default)]
pub struct Bins {
    across: u32,
    lists: Vec<Vec<TriangleId>>,
    /// The lists that are not empty, in order.
    used: Vec<u32>,
}

impl Bins {
    pub fn fill(&mut self, size: [u32; 2], shares: &[Share], stop: &Stop) {
        for index in self.used.drain(..) {
            self.lists[index as usize].clear();
        }
        let [across, down] = size.map(|length| length.div_ceil(TILE));
        self.across = across;
        self.lists
            .resize_with(self.lists.len().max((across * down) as usize), Vec::new);
        for (number, share) in (0u32..).zip(shares).take_while(|_| !stop.is_set()) {
            for (id, triangle) in (number << TriangleId::SHARE_SHIFT..).zip(&share.triangles) {
                self.add(TriangleId(id), triangle);
            }
        }
        self.used.sort_unstable();
    }

    #[inline]
    fn add(&mut self, id: TriangleId, triangle: &Triangle) {
        let [columns, rows] = triangle
            .bounds
            .clone()
            .map(|pixels| pixels.start / TILE..pixels.end.div_ceil(TILE));
        let edges = (columns.len() > 1 && rows.len() > 1).then(|| Edges::new(&triangle.corners));
        for row in rows {
            for column in columns.clone() {
                if let Some(edges) = &edges
                    && !edges.may_touch(&intersection(&pixels_of([column, row]), &triangle.bounds))
                {
                    continue;
                }
                let index = row * self.across + column;
                let list = &mut self.lists[index as usize];
                if list.is_empty() {
                    self.used.push(index);
                }
                list.push(id);
            }
        }
    }

    /// Those that have triangles.
    pub fn tiles(&self) -> impl Iterator<Item = Tile<'_>> {
        self.used.iter().map(|&index| Tile {
            pixels: pixels_of([index % self.across, index / self.across]),
            triangles: &self.lists[index as usize],
        })
    }
}

fn pixels_of(tile: [u32; 2]) -> Rectangle {
    tile.map(|at| at * TILE..(at + 1) * TILE)
}
