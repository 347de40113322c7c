//! Cuts the framebuffer into tiles. One thread draws all of a tile, in order, so that the picture does
//! not depend on the number of threads.
//!
//! Each share sorts its own triangles by tile. Only the groups that result are then put in order by one thread.

use std::ops::Range;

use glisten_exec::Stop;

use crate::coverage::{Edges, Rectangle, intersection};
use crate::share::Share;
use crate::triangle::Triangle;

/// A row of a tile is one word of bits.
pub const TILE: u32 = u64::BITS;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    layer: u16,
    /// A byte each for its row and its column.
    tile: u16,
}

fn tile_at(row: u32, column: u32) -> u16 {
    (row << 8 | column) as u16
}

fn pixels_of(tile: u16) -> Rectangle {
    tile.to_le_bytes()
        .map(|at| u32::from(at) * TILE..(u32::from(at) + 1) * TILE)
}

/// For each tile, the triangles of one share that may touch it.
#[derive(Default)]
pub struct Bins {
    /// By group, and then in order.
    triangles: Vec<u32>,
    groups: Vec<(Place, Range<u32>)>,
}

/// The memory in which one worker sorts triangles.
pub struct Scratch {
    /// The tiles of each triangle: their rows and columns, with its position.
    entries: Vec<(u16, u32)>,
    /// For each tile of a layer. Between sorts they are all zero.
    counts: Vec<u32>,
}

impl Default for Scratch {
    fn default() -> Scratch {
        Scratch {
            entries: Vec::new(),
            counts: vec![0; 1 << u16::BITS],
        }
    }
}

impl Bins {
    pub fn fill(&mut self, triangles: &[Triangle], scratch: &mut Scratch, stop: &Stop) {
        self.triangles.clear();
        self.groups.clear();
        let mut position = 0;
        for alike in triangles.chunk_by(|a, b| a.layer == b.layer) {
            scratch.entries.clear();
            for triangle in alike {
                list_tiles(triangle, position, &mut scratch.entries, stop);
                position += 1;
            }
            self.sort(alike[0].layer, scratch);
        }
    }

    /// Adds groups for the entries, by a counting sort.
    fn sort(&mut self, layer: u16, Scratch { entries, counts }: &mut Scratch) {
        let first_group = self.groups.len();
        for &(tile, _) in &*entries {
            let count = &mut counts[usize::from(tile)];
            if *count == 0 {
                self.groups.push((Place { layer, tile }, 0..0));
            }
            *count += 1;
        }
        let mut end = self.triangles.len() as u32;
        for (place, range) in &mut self.groups[first_group..] {
            let count = std::mem::replace(&mut counts[usize::from(place.tile)], end);
            *range = end..end + count;
            end += count;
        }
        self.triangles.resize(end as usize, 0);
        for &(tile, position) in &*entries {
            let next = &mut counts[usize::from(tile)];
            self.triangles[*next as usize] = position;
            *next += 1;
        }
        for (place, _) in &self.groups[first_group..] {
            counts[usize::from(place.tile)] = 0;
        }
    }
}

#[inline]
fn list_tiles(triangle: &Triangle, position: u32, entries: &mut Vec<(u16, u32)>, stop: &Stop) {
    let pixels = triangle.pixels();
    let [left, top] = [pixels[0].start / TILE, pixels[1].start / TILE];
    let [right, bottom] = [(pixels[0].end - 1) / TILE, (pixels[1].end - 1) / TILE];
    if (left == right) & (top == bottom) {
        return entries.push((tile_at(top, left), position));
    }
    let is_large = left < right && top < bottom;
    if is_large && stop.is_set() {
        return;
    }
    let edges = is_large.then(|| Edges::new(&triangle.corners, 0));
    for row in top..=bottom {
        for column in left..=right {
            let tile = tile_at(row, column);
            let within = || intersection(&pixels_of(tile), &pixels);
            if edges
                .as_ref()
                .is_none_or(|edges| edges.may_touch(&within()))
            {
                entries.push((tile, position));
            }
        }
    }
}

/// Triangles that one share has in one tile.
pub struct Group {
    place: Place,
    pub share: u16,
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

impl Tile<'_> {
    #[inline]
    pub fn origin(&self) -> [u32; 2] {
        [self.pixels[0].start, self.pixels[1].start]
    }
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
            .sort_unstable_by_key(|group| (group.place, group.share, group.entries.start));
    }

    pub fn iter(&self) -> impl Iterator<Item = Tile<'_>> {
        let tiles = self.groups.chunk_by(|a, b| a.place == b.place);
        tiles.map(|groups| Tile {
            pixels: pixels_of(groups[0].place.tile),
            layer: groups[0].place.layer.into(),
            groups,
        })
    }
}
