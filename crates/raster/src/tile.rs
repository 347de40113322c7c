//! Cuts the framebuffer into tiles. One thread draws all of a tile, in order, so that the picture does
//! not depend on the number of threads.

use std::ops::Range;

use crate::Framebuffer;
use crate::coverage::{Edges, Rectangle, intersection};
use crate::setup::Triangle;
use crate::surface::Surface;

/// A row of a tile is one word of bits.
pub const TILE: u32 = u64::BITS;

pub struct Tile<'a> {
    pub pixels: Rectangle,
    pub triangles: Vec<&'a Triangle>,
    pub colors: Vec<Surface<'a>>,
    pub depth_stencil: Surface<'a>,
}

/// The tiles that some triangle may touch. Each attachment has the size of the framebuffer.
pub fn bin<'a>(
    framebuffer: &'a mut Framebuffer,
    triangles: impl Iterator<Item = &'a Triangle>,
) -> Vec<Tile<'a>> {
    let [width, height] = framebuffer.size;
    let across = framebuffer.size[0].div_ceil(TILE);
    let new_tile = |index: u32| Tile {
        pixels: [index % across, index / across].map(|at| at * TILE..(at + 1) * TILE),
        triangles: Vec::new(),
        colors: framebuffer
            .colors
            .iter()
            .map(|_| Surface::default())
            .collect(),
        depth_stencil: Surface::default(),
    };
    let mut tiles: Vec<Tile> = (0..across * height.div_ceil(TILE)).map(new_tile).collect();
    for triangle in triangles {
        let [columns, rows]: [Range<u32>; 2] = triangle
            .bounds
            .clone()
            .map(|pixels| pixels.start / TILE..pixels.end.div_ceil(TILE));
        let edges = (columns.len() > 1 && rows.len() > 1).then(|| Edges::new(&triangle.corners));
        for row in rows {
            for tile in &mut tiles[(row * across + columns.start) as usize..][..columns.len()] {
                if edges.as_ref().is_none_or(|edges| {
                    edges.may_touch(&intersection(&tile.pixels, &triangle.bounds))
                }) {
                    tile.triangles.push(triangle);
                }
            }
        }
    }
    let count = framebuffer.colors.len();
    for (index, texels) in framebuffer
        .colors
        .iter_mut()
        .chain(&mut framebuffer.depth_stencil)
        .enumerate()
    {
        let pixel_bytes = texels.len() / (width * height) as usize;
        for (y, row) in texels.chunks_mut(width as usize * pixel_bytes).enumerate() {
            let parts = row
                .chunks_mut(TILE as usize * pixel_bytes)
                .zip(&mut tiles[y / TILE as usize * across as usize..]);
            for (part, tile) in parts.filter(|(_, tile)| !tile.triangles.is_empty()) {
                let surface = if index < count {
                    &mut tile.colors[index]
                } else {
                    &mut tile.depth_stencil
                };
                surface
                    .rows
                    .reserve_exact(TILE as usize - surface.rows.len());
                surface.rows.push(part);
            }
        }
    }
    tiles.retain(|tile| !tile.triangles.is_empty());
    tiles
}
