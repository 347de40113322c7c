//! Draws a tile. Quads of any triangles are gathered until they fill a workgroup, so that small
//! triangles use all lanes; what the kernel gives for them is then written in their order.

use bytemuck::cast;
use glisten_exec::Worker;
use glisten_exec::memory::Turn;
use glisten_ir::SmallVec;
use wide::{f32x4, i32x4};

use crate::coverage::{self, Coverage, Edges, intersection, sample_positions};
use crate::depth_stencil::{Samples, Tests, select};
use crate::exchange::LANES;
use crate::setup::{Share, Triangle};
use crate::shader::{fragment_row as row, fragment_state};
use crate::surface::Surface;
use crate::tile::{TILE, Tile, TriangleId};
use crate::vertices::Vertices;
use crate::{Framebuffer, Pipeline};

const QUADS: usize = LANES / 4;
/// Eight layers of a whole tile.
const MAX_DEFERRED: usize = 2 * (TILE * TILE) as usize;
const CENTRE: [u8; 2] = [8; 2];
/// Where each pixel is within its quad.
const ACROSS: [i32; 4] = [0, 1, 0, 1];
const DOWN: [i32; 4] = [0, 0, 1, 1];

/// What all tiles of a draw share.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub pipeline: &'a Pipeline,
    pub framebuffer: &'a Framebuffer,
    pub turn: &'a Turn<'a>,
    pub vertices: &'a Vertices,
    pub shares: &'a [Share],
    pub tests: Option<&'a Tests>,
    pub depth_range: [f32; 2],
}

impl Job<'_> {
    #[inline]
    fn clamp(&self, depths: f32x4) -> f32x4 {
        depths
            .fast_max(f32x4::splat(self.depth_range[0]))
            .fast_min(f32x4::splat(self.depth_range[1]))
    }
}

#[derive(Clone, Copy)]
struct Quad<'a> {
    triangle: &'a Triangle,
    corner: [u32; 2],
    coverage: Coverage,
}

impl Quad<'_> {
    /// The columns and the rows of its pixels.
    #[inline]
    fn pixels(&self) -> [i32x4; 2] {
        [
            i32x4::from_array(ACROSS) + self.corner[0] as i32,
            i32x4::from_array(DOWN) + self.corner[1] as i32,
        ]
    }

    /// The depth in each pixel, at a position that is given in sixteenths.
    #[inline]
    fn depths(&self, position: [u8; 2]) -> f32x4 {
        let origin = self.triangle.interpolation.origin;
        let [depth, across, down] = self.triangle.depth;
        let distance = |axis: usize| {
            self.pixels()[axis].round_float() + (f32::from(position[axis]) / 16.0 - origin[axis])
        };
        distance(0) * across + distance(1) * down + depth
    }
}

/// The exchange, with one vector for each quad of a row.
#[inline]
fn rows<'a>(worker: &'a mut Worker) -> &'a mut [[i32x4; QUADS]] {
    bytemuck::cast_slice_mut(worker.exchange())
}

/// A quad that passed the early tests, and that later ones may still hide.
struct Deferred {
    triangle: TriangleId,
    corner: [u32; 2],
    coverage: Coverage,
    seen: Coverage,
}

/// The memory in which one worker draws tiles.
#[derive(Default)]
pub struct Scratch {
    colors: Vec<Vec<i32x4>>,
    depth_stencil: Vec<i32x4>,
    deferred: Vec<Deferred>,
}

/// `SINGLE` says that a pixel has one sample, so that the loops over samples compile to nothing.
struct Batch<'a, 'w, const SINGLE: bool> {
    job: Job<'a>,
    worker: &'a mut Worker<'w>,
    /// The tile's first pixel.
    corner: [u32; 2],
    /// One for each colour that the kernel gives.
    colors: SmallVec<[Surface<'a>; 8]>,
    depth_stencil: Option<Surface<'a>>,
    deferred: &'a mut Vec<Deferred>,
    quads: SmallVec<[Quad<'a>; QUADS]>,
    runs: u32,
    /// The triangle whose planes and vertices each slot of the exchange still holds.
    held: [Option<&'a Triangle>; QUADS],
}

pub fn draw<'a>(job: Job<'a>, worker: &'a mut Worker, scratch: &'a mut Scratch, tile: Tile) {
    if job.pipeline.state.samples == 1 {
        Batch::<true>::draw(job, worker, scratch, tile)
    } else {
        Batch::<false>::draw(job, worker, scratch, tile)
    }
}

impl<'a, 'w, const SINGLE: bool> Batch<'a, 'w, SINGLE> {
    fn draw(job: Job<'a>, worker: &'a mut Worker<'w>, scratch: &'a mut Scratch, tile: Tile) {
        let Job {
            pipeline,
            framebuffer,
            turn,
            ..
        } = job;
        let pixels = intersection(&tile.pixels, &framebuffer.size.map(|length| 0..length));
        let Scratch {
            colors,
            depth_stencil,
            deferred,
        } = scratch;
        colors.resize_with(colors.len().max(pipeline.fragment.colors.len()), Vec::new);
        deferred.clear();
        let colors = pipeline.fragment.colors.iter().zip(colors);
        let depth_view = framebuffer.depth_stencil.as_ref();
        let mut batch = Self {
            job,
            worker,
            corner: [pixels[0].start, pixels[1].start],
            colors: colors
                .map(|(color, words)| {
                    Surface::open(&framebuffer.colors[color.target], turn, &pixels, words)
                })
                .collect(),
            depth_stencil: depth_view.map(|view| Surface::open(view, turn, &pixels, depth_stencil)),
            deferred,
            quads: SmallVec::new(),
            runs: 0,
            held: [None; QUADS],
        };
        for &id in tile.triangles {
            if batch.worker.is_stopped() {
                return;
            }
            let triangle = id.find(job.shares);
            let edges = Edges::new(&triangle.corners);
            let within = intersection(&triangle.bounds, &pixels);
            edges.for_each_quad(
                &within,
                batch.positions(),
                pipeline.state.sample_mask,
                |corner, coverage| {
                    batch.quad(
                        id,
                        Quad {
                            triangle,
                            corner,
                            coverage,
                        },
                    )
                },
            );
        }
        batch.shade_visible();
        batch.flush();
        for surface in batch.colors.iter_mut().chain(&mut batch.depth_stencil) {
            surface.close();
        }
    }

    #[inline(always)]
    fn positions(&self) -> &'static [[u8; 2]] {
        if SINGLE {
            &[CENTRE]
        } else {
            sample_positions(self.job.pipeline.state.samples)
        }
    }

    #[inline(always)]
    fn quad(&mut self, triangle: TriangleId, mut quad: Quad<'a>) {
        let fragment = &self.job.pipeline.fragment;
        let covered = quad.coverage;
        if fragment.tests_early {
            quad.coverage = self.test(&quad, None, None);
        }
        let seen = if fragment.sees_tested_coverage {
            quad.coverage
        } else {
            covered
        };
        if quad.coverage != 0 && fragment.is_opaque {
            self.deferred.push(Deferred {
                triangle,
                corner: quad.corner,
                coverage: quad.coverage,
                seen,
            });
            if self.deferred.len() == MAX_DEFERRED {
                self.shade_visible();
            }
        } else if quad.coverage != 0 {
            self.shade(quad, seen);
        }
    }

    /// Shades each sample only for the last quad that covers it.
    #[inline(never)]
    fn shade_visible(&mut self) {
        let mut hidden: [[Coverage; TILE as usize / 2]; TILE as usize / 2] = [[0; _]; _];
        while let Some(quad) = self.deferred.pop() {
            let hidden = &mut hidden[(quad.corner[1] % TILE / 2) as usize]
                [(quad.corner[0] % TILE / 2) as usize];
            let coverage = quad.coverage & !std::mem::replace(hidden, *hidden | quad.coverage);
            if coverage != 0 {
                let triangle = quad.triangle.find(self.job.shares);
                self.shade(
                    Quad {
                        triangle,
                        corner: quad.corner,
                        coverage,
                    },
                    quad.seen,
                );
            }
        }
    }

    #[inline(always)]
    fn shade(&mut self, quad: Quad<'a>, seen: Coverage) {
        if SINGLE || !self.job.pipeline.fragment.shades_samples {
            return self.add(quad, seen, None);
        }
        for sample in
            (0..self.positions().len()).filter(|sample| quad.coverage >> (4 * sample) & 0xf != 0)
        {
            let only = 0xf << (4 * sample);
            self.add(
                Quad {
                    coverage: quad.coverage & only,
                    ..quad
                },
                seen & only,
                Some(sample),
            );
        }
    }

    /// The samples that pass. The shader may have given its own depths and stencil references.
    #[inline(always)]
    fn test(&mut self, quad: &Quad, depths: Option<f32x4>, references: Option<i32x4>) -> Coverage {
        let positions = self.positions();
        let (Some(tests), Some(surface)) = (self.job.tests, &mut self.depth_stencil) else {
            return quad.coverage;
        };
        let mut passed = 0;
        for (sample, &position) in positions.iter().enumerate() {
            let covered = coverage::lanes(quad.coverage, sample);
            let depths = self
                .job
                .clamp(depths.unwrap_or_else(|| quad.depths(position)));
            let samples = Samples {
                covered,
                depths,
                is_front: quad.triangle.is_front,
                references,
            };
            passed |= coverage::of_lanes(
                tests.apply(surface.quad(quad.corner, sample), samples),
                sample,
            );
        }
        passed
    }

    /// Gives a quad the next slot. The shader's `SampleMask` is `seen`.
    fn add(&mut self, quad: Quad<'a>, seen: Coverage, sample: Option<usize>) {
        let job @ Job {
            pipeline, vertices, ..
        } = self.job;
        let positions = self.positions();
        let samples = positions.len();
        let overlaps =
            |other: &Quad| other.corner == quad.corner && other.coverage & quad.coverage != 0;
        if self.quads.len() == QUADS
            || (pipeline.fragment.reads_colors && self.quads.iter().any(overlaps))
        {
            self.flush();
        }
        let slot = self.quads.len() % QUADS;
        let rows = rows(self.worker);
        let triangle = quad.triangle;
        let [x, y] = quad.pixels();
        self.quads.push(quad);
        let facing = if triangle.is_front {
            fragment_state::FRONT
        } else {
            0
        };
        let shared = fragment_state::IN_USE
            | facing
            | (sample.unwrap_or(0) as u32) << fragment_state::SAMPLE_SHIFT;
        let fixed = &mut rows[..row::END];
        fixed[row::STATE][slot] =
            coverage::by_pixel(quad.coverage, samples) | i32x4::splat(shared as i32);
        fixed[row::SAMPLE_MASK][slot] = coverage::by_pixel(seen, samples);
        fixed[row::PIXEL][slot] = y << 16 | x;
        fixed[row::DEPTH][slot] =
            cast(job.clamp(quad.depths(sample.map_or(CENTRE, |sample| positions[sample]))));
        if self.held[slot]
            .replace(triangle)
            .is_none_or(|held| !std::ptr::eq(held, triangle))
        {
            let mut spread = |first: usize, words: &[u32]| {
                for (row, &word) in rows[first..][..words.len()].iter_mut().zip(words) {
                    row[slot] = i32x4::splat(word as i32);
                }
            };
            spread(row::PRIMITIVE, &[triangle.primitive.id]);
            spread(
                row::ORIGIN,
                bytemuck::cast_slice(&triangle.interpolation.origin),
            );
            spread(
                row::PLANES,
                bytemuck::cast_slice(&triangle.interpolation.planes),
            );
            spread(row::W, bytemuck::cast_slice(&triangle.interpolation.w));
            for (rows, &vertex) in pipeline
                .fragment
                .varying_rows
                .iter()
                .zip(&triangle.primitive.vertices)
            {
                spread(
                    rows.start,
                    &vertices.get(vertex)[pipeline.vertex.record.varyings..][..rows.len()],
                );
            }
        }
        for (color, surface) in pipeline.fragment.colors.iter().zip(&mut self.colors) {
            if !color.is_read {
                continue;
            }
            for sample in sample.map_or(0..samples, |only| only..only + 1) {
                let words = surface.quad(quad.corner, sample);
                for (row, word) in rows[color.row(sample)..].iter_mut().zip(words) {
                    row[slot] = *word;
                }
            }
        }
    }

    /// Runs the shader for the quads so far, and writes what it gives.
    fn flush(&mut self) {
        if self.quads.is_empty() || self.worker.is_stopped() {
            return self.quads.clear();
        }
        self.run();
        let fragment = &self.job.pipeline.fragment;
        let samples = self.positions().len();
        if fragment.drops_samples || !fragment.tests_early {
            self.test_late();
        }
        let rows = rows(self.worker);
        for (color, surface) in fragment.colors.iter().zip(&mut self.colors) {
            for sample in 0..samples {
                for (word, row) in rows[color.row(sample)..][..color.bytes.div_ceil(4)]
                    .iter()
                    .enumerate()
                {
                    for (quad, &new) in self.quads.iter().zip(row) {
                        let old = &mut surface.quad(quad.corner, sample)[word];
                        *old = select(coverage::lanes(quad.coverage, sample), new, *old);
                    }
                }
            }
        }
        self.quads.clear();
    }

    /// Takes from each quad the samples that the shader dropped, and those that fail tests which had to wait for it.
    fn test_late(&mut self) {
        let fragment = &self.job.pipeline.fragment;
        let samples = self.positions().len();
        for slot in 0..self.quads.len() {
            let [kept, depths, references] =
                [row::KEPT, row::DEPTH, row::STENCIL].map(|row| rows(self.worker)[row][slot]);
            let mut quad = self.quads[slot];
            quad.coverage &= coverage::of_pixels(kept, samples);
            let depths = fragment.writes_depth.then_some(cast(depths));
            let references = fragment.writes_stencil.then_some(references);
            self.quads[slot].coverage = if fragment.tests_early {
                quad.coverage
            } else {
                self.test(&quad, depths, references)
            };
        }
    }

    fn run(&mut self) {
        rows(self.worker)[row::STATE][self.quads.len()..].fill(i32x4::ZERO);
        let samples = self.positions().len();
        let pixel = |lane: usize| {
            let quad = self.quads.get(lane / 4)?;
            let is_drawn = coverage::by_pixel(quad.coverage, samples).to_array()[lane % 4] != 0;
            is_drawn.then(|| quad.pixels().map(|all| all.to_array()[lane % 4] as u32))
        };
        self.worker
            .name_invocations(|[x, y]| format!("the fragment at ({x}, {y})"), pixel);
        // Printed lines are sorted by this id.
        self.worker.run([self.runs, self.corner[0], self.corner[1]]);
        self.runs += 1;
    }
}
