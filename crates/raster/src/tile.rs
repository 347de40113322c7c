//! Cuts the framebuffer into tiles. One thread draws all of a tile, in order, so that the picture does
//! not depend on the number of threads.
//!
//! Each share sorts its own triangles by tile. Only the groups that result are then put in order by one thread.

use std::ops::Range;

use glisten_exec::Stop;

use crate::coverage::{Edges, Rectangle, intersection};
use crate::setup::Triangle;
use crate::share::Share;

/// A row of a tile is one word of bits.
pub const TILE: u32 = u64::BITS;

/// A tile's layer, then a byte each for its row and its column.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place(u32);

impl Place {
    fn new(layer: u32, row: u32, column: u32) -> Place {
        Place(layer << 16 | row << 8 | column)
    }

    fn pixels(self) -> Rectangle {
        [self.0 & 0xff, self.0 >> 8 & 0xff].map(|at| at * TILE..(at + 1) * TILE)
    }
}

/// For each tile, the triangles of one share that may touch it.
#[derive(Default)]
pub struct Bins {
    /// By tile, and then in order.
    triangles: Vec<u32>,
    groups: Vec<(Place, Range<u32>)>,
}

impl Bins {
    /// `sorted` is scratch memory.
    pub fn fill(&mut self, triangles: &[Triangle], sorted: &mut Vec<u64>, stop: &Stop) {
        sorted.clear();
        for (position, triangle) in (0u64..).zip(triangles) {
            let [columns, rows] = triangle
                .bounds
                .clone()
                .map(|pixels| pixels.start / TILE..pixels.end.div_ceil(TILE));
            let is_large = columns.len() > 1 && rows.len() > 1;
            if is_large && stop.is_set() {
                break;
            }
            let edges = is_large.then(|| Edges::new(&triangle.corners, 0));
            for row in rows {
                for column in columns.clone() {
                    let place = Place::new(triangle.layer.into(), row, column);
                    let within = || intersection(&place.pixels(), &triangle.bounds);
                    if edges
                        .as_ref()
                        .is_none_or(|edges| edges.may_touch(&within()))
                    {
                        sorted.push(u64::from(place.0) << 32 | position);
                    }
                }
            }
        }
        sorted.sort_unstable();
        self.triangles.clear();
        self.groups.clear();
        for group in sorted.chunk_by(|a, b| a >> 32 == b >> 32) {
            let start = self.triangles.len() as u32;
            self.triangles
                .extend(group.iter().map(|&entry| entry as u32));
            let place = Place((group[0] >> 32) as u32);
            self.groups
                .push((place, start..self.triangles.len() as u32));
        }
    }
}

/// The triangles that one share has in one tile.
pub struct Group {
    place: Place,
    pub share: u32,
    entries: Range<u32>,
}

impl Group {
    /// Their positions in the share.
    pub fn triangles<'a>(&self, shares: &'a [Share]) -> &'a [u32] {
        let all = &shares[self.share as usize].bins.triangles;
        &all[self.entries.start as usize..self.entries.end as usize]
    }
}

pub struct Tile<'a> {
    pub pixels: Rectangle,
    pub layer: u32,
    /// In drawing order.
    pub groups: &'a [Group],
}

/// The tiles of a wave that have triangles.
#[derive(Default)]
pub struct Tiles {
    groups: Vec<Group>,
}

impl Tiles {
    pub fn gather(&mut self, shares: &[Share]) {
        self.groups.clear();
        for (share, Share { bins, .. }) in (0..).zip(shares) {
            for (place, entries) in bins.groups.iter().cloned() {
                self.groups.push(Group {
                    place,
                    share,
                    entries,
                });
            }
        }
        self.groups
            .sort_unstable_by_key(|group| (group.place, group.share));
    }

    pub fn iter(&self) -> impl Iterator<Item = Tile<'_>> {
        let tiles = self.groups.chunk_by(|a, b| a.place == b.place);
        tiles.map(|groups| Tile {
            pixels: groups[0].place.pixels(),
            layer: groups[0].place.0 >> 16,
            groups,
        })
    }
}
