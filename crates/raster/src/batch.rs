//! Draws a tile. Quads of any triangles are gathered until they fill a workgroup, so that small
//! triangles use all lanes; what the kernel gives for them is then written in their order.

use glisten_exec::Worker;

use crate::Pipeline;
use crate::coverage::{Edges, intersection, sample_positions};
use crate::depth_stencil::Tests;
use crate::exchange::{self, LANES, Row};
use crate::setup::{Interpolation, Triangle};
use crate::shader::{fragment_row as row, fragment_state};
use crate::tile::{TILE, Tile};
use crate::vertices::Vertices;

const QUADS: usize = LANES / 4;

/// Four bits for each sample: one for each pixel of a quad.
type Coverage = u64;
const FIRST_PIXEL: Coverage = 0x1111_1111_1111_1111;

/// What all tiles of a draw share.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub pipeline: &'a Pipeline,
    pub vertices: &'a Vertices,
    pub tests: Option<&'a Tests>,
    pub depth_range: [f32; 2],
}

#[derive(Clone, Copy)]
struct Quad<'a> {
    triangle: &'a Triangle,
    corner: [u32; 2],
    coverage: Coverage,
}

impl Quad<'_> {
    fn pixel(&self, index: usize) -> [u32; 2] {
        [self.corner[0] + (index & 1) as u32, self.corner[1] + (index >> 1) as u32]
    }

    /// The depth in each pixel, at a position that is given in sixteenths.
    #[inline]
    fn depths(&self, position: [u8; 2]) -> [f32; 4] {
        let (origin, [depth, across, down]) = (self.triangle.interpolation.origin, self.triangle.depth);
        let [x, y] =
            [0, 1].map(|axis| self.corner[axis] as f32 + f32::from(position[axis]) / 16.0 - origin[axis]);
        [(x, y), (x + 1.0, y), (x, y + 1.0), (x + 1.0, y + 1.0)].map(|(x, y)| depth + (across * x + down * y))
    }
}

/// The numbers of the bits that are set.
fn bits(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

/// For each pixel, a mask of its samples.
#[inline]
fn by_pixel(coverage: Coverage, samples: usize) -> [u32; 4] {
    (0..samples).fold([0; 4], |masks, sample| {
        std::array::from_fn(|pixel| masks[pixel] | ((coverage >> (4 * sample + pixel) & 1) as u32) << sample)
    })
}

#[inline]
fn quad_of(row: &mut Row, slot: usize) -> &mut [u32; 4] {
    &mut row.as_chunks_mut().0[slot]
}

pub struct Batch<'a, 'w> {
    job: &'a Job<'a>,
    worker: &'a mut Worker<'w>,
    tile: Tile<'a>,
    positions: &'static [[u8; 2]],
    quads: Vec<Quad<'a>>,
    /// The triangle whose planes and vertices each slot of the exchange still holds.
    held: [Option<&'a Triangle>; QUADS],
}

impl<'a, 'w> Batch<'a, 'w> {
    pub fn draw(job: &'a Job<'a>, worker: &'a mut Worker<'w>, mut tile: Tile<'a>) {
        let (triangles, positions) =
            (std::mem::take(&mut tile.triangles), sample_positions(job.pipeline.state.samples));
        let mut batch =
            Batch { job, worker, tile, positions, quads: Vec::with_capacity(QUADS), held: [None; QUADS] };
        triangles.into_iter().for_each(|triangle| batch.triangle(triangle));
        batch.flush();
    }

    fn triangle(&mut self, triangle: &'a Triangle) {
        let ([columns, rows], edges) =
            (intersection(&triangle.bounds, &self.tile.pixels), Edges::new(&triangle.corners));
        let (left, sample_mask) = (self.tile.pixels[0].start, self.job.pipeline.state.sample_mask);
        let mut spans = [[0u64; 2]; 16];
        for y in (rows.start & !1..rows.end).step_by(2) {
            let mut any = 0;
            for (sample, (pair, &position)) in spans.iter_mut().zip(self.positions).enumerate() {
                *pair = [y, y + 1].map(|y| {
                    let counts = rows.contains(&y) && sample_mask >> sample & 1 != 0;
                    let span = if counts { edges.span(&columns, y, position) } else { 0..0 };
                    if span.is_empty() {
                        0
                    } else {
                        u64::MAX >> (TILE - span.len() as u32) << (span.start - left)
                    }
                });
                any |= pair[0] | pair[1];
            }
            for x in bits((any | any >> 1) & 0x5555_5555_5555_5555) {
                let add = |all, [upper, lower]: &[u64; 2]| all << 4 | upper >> x & 3 | (lower >> x & 3) << 2;
                let coverage = spans[..self.positions.len()].iter().rfold(0, add);
                self.quad(Quad { triangle, corner: [left + x as u32, y], coverage });
            }
        }
    }

    #[inline]
    fn quad(&mut self, mut quad: Quad<'a>) {
        let (fragment, covered) = (&self.job.pipeline.fragment, quad.coverage);
        if fragment.tests_early {
            quad.coverage = self.test(&quad, None);
        }
        let seen = if fragment.sees_tested_coverage { quad.coverage } else { covered };
        if fragment.shades_samples {
            for sample in 0..self.positions.len() {
                let only = 0xf << (4 * sample);
                self.add(Quad { coverage: quad.coverage & only, ..quad }, seen & only, Some(sample));
            }
        } else {
            self.add(quad, seen, None);
        }
    }

    /// The samples that pass. With a `slot`, the shader has run there, and may have given its own values.
    #[inline]
    fn test(&mut self, quad: &Quad, slot: Option<usize>) -> Coverage {
        let Some(tests) = self.job.tests else { return quad.coverage };
        let (fragment, [least, most]) = (&self.job.pipeline.fragment, self.job.depth_range);
        let mut written = |row: usize, is_written: bool| {
            slot.filter(|_| is_written).map(|slot| *quad_of(&mut exchange::rows(self.worker)[row], slot))
        };
        let (depths, references) =
            (written(row::DEPTH, fragment.writes_depth), written(row::STENCIL, fragment.writes_stencil));
        let mut passed = 0;
        for (sample, &position) in self.positions.iter().enumerate() {
            let depths = depths.map_or_else(|| quad.depths(position), |words| words.map(f32::from_bits));
            for pixel in bits(quad.coverage >> (4 * sample) & 0xf) {
                let (depth, reference) = (depths[pixel].clamp(least, most), references.map(|all| all[pixel]));
                let bytes = self.tile.depth_stencil.texel(quad.pixel(pixel), sample, tests.layout.bytes);
                let passes =
                    update(bytes, |texel| tests.apply(texel, depth, quad.triangle.is_front, reference));
                passed |= u64::from(passes) << (4 * sample + pixel);
            }
        }
        passed
    }

    /// Gives a quad the next slot. The shader's `SampleMask` is `seen`.
    #[inline]
    fn add(&mut self, quad: Quad<'a>, seen: Coverage, sample: Option<usize>) {
        let (Job { pipeline, vertices, depth_range: [least, most], .. }, samples) =
            (*self.job, self.positions.len());
        let fragment = &pipeline.fragment;
        let overlaps = |other: &Quad| other.corner == quad.corner && other.coverage & quad.coverage != 0;
        if quad.coverage == 0 {
            return;
        } else if self.quads.len() == QUADS || (fragment.reads_colors && self.quads.iter().any(overlaps)) {
            self.flush();
        }
        let (slot, rows, triangle) = (self.quads.len(), exchange::rows(self.worker), quad.triangle);
        self.quads.push(quad);
        let shared = fragment_state::IN_USE
            | if triangle.is_front { fragment_state::FRONT } else { 0 }
            | (sample.unwrap_or(0) as u32) << fragment_state::SAMPLE_SHIFT;
        *quad_of(&mut rows[row::STATE], slot) = by_pixel(quad.coverage, samples).map(|mask| mask | shared);
        *quad_of(&mut rows[row::SAMPLE_MASK], slot) = by_pixel(seen, samples);
        *quad_of(&mut rows[row::PIXEL], slot) =
            [0, 1, 2, 3].map(|index| quad.pixel(index)).map(|[x, y]| y << 16 | x);
        let depths = quad.depths(sample.map_or([8; 2], |sample| self.positions[sample]));
        *quad_of(&mut rows[row::DEPTH], slot) = depths.map(|depth| depth.clamp(least, most).to_bits());
        if self.held[slot].replace(triangle).is_none_or(|held| !std::ptr::eq(held, triangle)) {
            let mut spread = |first: usize, words: &[u32]| {
                rows[first..].iter_mut().zip(words).for_each(|(row, &word)| *quad_of(row, slot) = [word; 4]);
            };
            let Interpolation { origin, planes, w } = triangle.interpolation;
            spread(row::PRIMITIVE, &[triangle.primitive.id]);
            spread(row::ORIGIN, &origin.map(f32::to_bits));
            spread(row::PLANES, planes.map(|plane| plane.map(f32::to_bits)).as_flattened());
            spread(row::W, &w.map(f32::to_bits));
            for (rows, vertex) in fragment.varying_rows.iter().zip(triangle.primitive.vertices) {
                spread(rows.start, &vertices.get(vertex)[pipeline.vertex.record.varyings..][..rows.len()]);
            }
        }
        for color in fragment.colors.iter().filter(|color| color.is_read) {
            for bit in bits(quad.coverage) {
                let texel = self.tile.colors[color.target].texel(quad.pixel(bit % 4), bit / 4, color.bytes);
                exchange::put_bytes(&mut rows[color.row(bit / 4)..], 4 * slot + bit % 4, texel);
            }
        }
    }

    /// Runs the shader for the quads so far, and writes what it gives.
    fn flush(&mut self) {
        if self.quads.is_empty() {
            return;
        }
        exchange::rows(self.worker)[row::STATE][4 * self.quads.len()..].fill(0);
        self.worker.run([0; 3]);
        let fragment = &self.job.pipeline.fragment;
        for slot in 0..self.quads.len() {
            let mut quad = self.quads[slot];
            if fragment.drops_samples {
                let kept = quad_of(&mut exchange::rows(self.worker)[row::KEPT], slot);
                let samples = |pixel: usize| {
                    bits(u64::from(kept[pixel] as u16)).fold(0, |all, sample| all | 1 << (4 * sample))
                };
                quad.coverage &= (0..4).fold(0, |all, pixel| all | (samples(pixel) & FIRST_PIXEL) << pixel);
            }
            if !fragment.tests_early {
                quad.coverage = self.test(&quad, Some(slot));
            }
            let rows = exchange::rows(self.worker);
            for color in &fragment.colors {
                for bit in bits(quad.coverage) {
                    let texel =
                        self.tile.colors[color.target].texel(quad.pixel(bit % 4), bit / 4, color.bytes);
                    exchange::take_bytes(&rows[color.row(bit / 4)..], 4 * slot + bit % 4, texel);
                }
            }
        }
        self.quads.clear();
    }
}

/// Lets `change` work on up to eight bytes as one number.
#[inline]
fn update<R>(bytes: &mut [u8], change: impl FnOnce(&mut u64) -> R) -> R {
    let mut number = match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)),
    };
    let result = change(&mut number);
    match <&mut [u8; 4]>::try_from(&mut *bytes) {
        Ok(word) => *word = (number as u32).to_le_bytes(),
        Err(_) => bytes.iter_mut().zip(number.to_le_bytes()).for_each(|(slot, byte)| *slot = byte),
    }
    result
}
