//! Draws a tile. Quads of any triangles are gathered until they fill a workgroup, so that small
//! triangles use all lanes; what the kernel gives for them is then written in their order.

use bytemuck::cast;
use glisten_exec::Worker;
use glisten_exec::memory::Turn;
use glisten_ir::SmallVec;
use wide::{f32x4, i32x4};

use crate::coverage::{self, Coverage, CoveredQuad, Edges, STEPS, intersection};
use crate::depth_stencil::{Layout, Samples, Tests, select};
use crate::exchange::LANES;
use crate::setup::Triangle;
use crate::shader::{FragmentKernel, fragment_row as row, fragment_state};
use crate::share::{Records, Share};
use crate::state::{Conservative, LineMode, PolygonMode};
use crate::surface::{self, Surface};
use crate::tile::{Group, TILE, Tile};
use crate::{Attachments, Call, Statistic};

const QUADS: usize = LANES / 4;
/// Eight layers of a whole tile.
const MAX_DEFERRED: usize = 2 * (TILE * TILE) as usize;
const HALF_PIXEL: i32 = STEPS as i32 / 2;
const CENTRE: [u8; 2] = [8; 2];
/// Where each pixel is within its quad.
const ACROSS: [i32; 4] = [0, 1, 0, 1];
const DOWN: [i32; 4] = [0, 0, 1, 1];

/// What all tiles of a wave share.
#[derive(Clone, Copy)]
pub struct Wave<'a> {
    pub calls: &'a [Call<'a>],
    pub attachments: &'a Attachments,
    pub layout: Option<Layout>,
    pub turn: &'a Turn<'a>,
    pub shares: &'a [Share],
}

/// The position of a share, and that of a triangle in the share.
type TriangleId = (u32, u32);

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

    /// All ones for each pixel that lies wholly within the triangle.
    fn fully_covered(&self) -> i32x4 {
        let edges = Edges::new(&self.triangle.corners, -HALF_PIXEL);
        let [x, y] = self.pixels().map(i32x4::to_array);
        let is_within = |lane: usize| edges.holds_centre([x[lane] as u32, y[lane] as u32]);
        i32x4::from_array([0, 1, 2, 3].map(|lane| -i32::from(is_within(lane))))
    }

    #[inline]
    fn clamp(&self, depths: f32x4) -> f32x4 {
        let [least, most] = self.triangle.depth_range.map(f32x4::splat);
        depths.fast_max(least).fast_min(most)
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
    colors: Vec<surface::Scratch>,
    depth_stencil: surface::Scratch,
    deferred: Vec<Deferred>,
    covered: Vec<CoveredQuad>,
}

/// A tile's attachments, which all its draws share.
struct Surfaces<'a> {
    colors: SmallVec<[Option<Surface<'a>>; 8]>,
    depth_stencil: Option<Surface<'a>>,
    /// How often a kernel has run for the tile.
    runs: u32,
}

pub fn draw(wave: Wave, worker: &mut Worker, scratch: &mut Scratch, mut tile: Tile) {
    let Wave {
        attachments, turn, ..
    } = wave;
    tile.pixels = intersection(
        &tile.pixels,
        &attachments.area.each_ref().map(|range| 0..range.end),
    );
    let Scratch {
        colors,
        depth_stencil,
        deferred,
        covered,
    } = scratch;
    colors.resize_with(colors.len().max(attachments.colors.len()), Default::default);
    let open = |view, scratch| Surface::open(view, turn, &tile.pixels, tile.layer, scratch);
    let colors = attachments.colors.iter().zip(colors);
    let mut surfaces = Surfaces {
        colors: colors
            .map(|(view, scratch)| Some(open(view.as_ref()?, scratch)))
            .collect(),
        depth_stencil: attachments
            .depth_stencil()
            .map(|view| open(view, depth_stencil)),
        runs: 0,
    };
    let call_of = |group: &Group| wave.shares[group.share as usize].call;
    for groups in tile.groups.chunk_by(|a, b| call_of(a) == call_of(b)) {
        let position = call_of(&groups[0]);
        let call = &wave.calls[position];
        if !call.pipeline.fragment.is_idle {
            worker.select(position);
            set_uniform_rows(call, tile.layer, rows(worker));
        }
        if call.pipeline.state.samples == 1 {
            Batch::<true>::new(wave, call, &tile, worker, &mut surfaces, deferred)
                .draw(groups, covered);
        } else {
            Batch::<false>::new(wave, call, &tile, worker, &mut surfaces, deferred)
                .draw(groups, covered);
        }
    }
    let all = surfaces
        .colors
        .iter_mut()
        .chain([&mut surfaces.depth_stencil]);
    for surface in all.flatten() {
        surface.close();
    }
}

fn set_uniform_rows(call: &Call, layer: u32, rows: &mut [[i32x4; QUADS]]) {
    let mut fill = |row: usize, word: u32| rows[row].fill(i32x4::splat(word as i32));
    fill(row::VIEW, call.view);
    fill(row::LAYER, layer);
    if call.pipeline.fragment.reads_colors {
        for (row, constant) in (row::BLEND_CONSTANTS..).zip(call.state.blend_constants) {
            fill(row, constant.to_bits());
        }
    }
}

/// One draw's part of a tile. `SINGLE` says that a pixel has one sample, so that the loops over samples compile to
/// nothing.
struct Batch<'a, 'w, 's, const SINGLE: bool> {
    shares: &'a [Share],
    call: &'a Call<'a>,
    fragment: &'a FragmentKernel,
    tests: Option<Tests>,
    tile: &'a Tile<'a>,
    worker: &'a mut Worker<'w>,
    surfaces: &'a mut Surfaces<'s>,
    deferred: &'a mut Vec<Deferred>,
    quads: SmallVec<[Quad<'a>; QUADS]>,
    /// The triangle whose planes and vertices each slot of the exchange still holds.
    held: [Option<&'a Triangle>; QUADS],
    /// The samples that have passed the tests.
    passed: u64,
    invocations: u64,
    /// Those of the draw's primitives.
    corners: usize,
}

impl<'a, 'w, 's, const SINGLE: bool> Batch<'a, 'w, 's, SINGLE> {
    fn new(
        wave: Wave<'a>,
        call: &'a Call<'a>,
        tile: &'a Tile<'a>,
        worker: &'a mut Worker<'w>,
        surfaces: &'a mut Surfaces<'s>,
        deferred: &'a mut Vec<Deferred>,
    ) -> Self {
        let tests = wave
            .layout
            .and_then(|layout| Tests::new(layout, call.state));
        if let (Some(tests), Some(surface)) = (&tests, &mut surfaces.depth_stencil) {
            surface.is_written |= tests.may_write();
        }
        deferred.clear();
        Batch {
            shares: wave.shares,
            call,
            fragment: &call.pipeline.fragment,
            tests,
            tile,
            worker,
            surfaces,
            deferred,
            quads: SmallVec::new(),
            held: [None; QUADS],
            passed: 0,
            invocations: 0,
            corners: 0,
        }
    }

    fn draw(mut self, groups: &[Group], covered: &mut Vec<CoveredQuad>) {
        let state = self.call.state;
        self.corners = self.shares[groups[0].share as usize].streams[0].corners;
        let draws_lines = match self.corners {
            3 => state.polygon_mode == PolygonMode::Line,
            corners => corners == 2,
        };
        let outset = match state.conservative {
            _ if self.corners != 3 || state.polygon_mode != PolygonMode::Fill => 0,
            Conservative::Disabled => 0,
            Conservative::Overestimate => HALF_PIXEL,
            Conservative::Underestimate => -HALF_PIXEL,
        };
        let covers_whole_pixels =
            outset != 0 || (draws_lines && state.line_mode == LineMode::Bresenham);
        let positions = if !SINGLE && covers_whole_pixels {
            &[CENTRE; 16][..self.positions().len()]
        } else {
            self.positions()
        };
        for group in groups {
            let share = &self.shares[group.share as usize];
            for &position in group.triangles(self.shares) {
                if self.worker.is_stopped() {
                    return;
                }
                let triangle = &share.triangles[position as usize];
                let within = intersection(&triangle.bounds, &self.tile.pixels);
                coverage::list_quads(
                    &triangle.corners,
                    outset,
                    &within,
                    positions,
                    state.sample_mask,
                    covered,
                );
                for &(corner, coverage) in covered.iter() {
                    let quad = Quad {
                        triangle,
                        corner,
                        coverage,
                    };
                    self.quad((group.share, position), quad);
                }
            }
        }
        if !self.deferred.is_empty() {
            self.shade_visible();
        }
        self.flush();
        self.call
            .count(Statistic::FRAGMENT_INVOCATIONS, self.invocations);
        self.call.count(Statistic::SAMPLES, self.passed);
    }

    #[inline(always)]
    fn positions(&self) -> &'a [[u8; 2]] {
        if SINGLE {
            &[CENTRE]
        } else {
            self.call.pipeline.state.positions()
        }
    }

    #[inline(always)]
    fn quad(&mut self, triangle: TriangleId, mut quad: Quad<'a>) {
        let fragment = self.fragment;
        let covered = quad.coverage;
        if fragment.tests_early {
            quad.coverage = self.test(&quad, None, None);
        } else if fragment.skips_hidden && self.is_hidden(&quad) {
            return;
        }
        if self.call.statistics.is_some() {
            let shaded = if fragment.shades_samples {
                quad.coverage
            } else {
                coverage::pixels(quad.coverage)
            };
            self.invocations += u64::from(shaded.count_ones());
        }
        if quad.coverage == 0 || fragment.is_idle {
            return;
        }
        let seen = if fragment.sees_tested_coverage {
            quad.coverage
        } else {
            covered
        };
        if !fragment.is_opaque {
            return self.shade(quad, &self.shares[triangle.0 as usize].records, seen);
        }
        self.deferred.push(Deferred {
            triangle,
            corner: quad.corner,
            coverage: quad.coverage,
            seen,
        });
        if self.deferred.len() == MAX_DEFERRED {
            self.shade_visible();
        }
    }

    fn is_hidden(&mut self, quad: &Quad) -> bool {
        let positions = self.positions();
        let (Some(tests), Some(surface)) = (&self.tests, &mut self.surfaces.depth_stencil) else {
            return false;
        };
        let words = surface.quad(quad.corner);
        let each = words.len() / positions.len();
        let fails = |(sample, &position): (usize, &[u8; 2])| {
            let passes =
                tests.passes_now(&words[sample * each..], quad.clamp(quad.depths(position)));
            coverage::of_lanes(passes, sample) & quad.coverage == 0
        };
        tests.failure_is_final() && positions.iter().enumerate().all(fails)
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
                let share = &self.shares[quad.triangle.0 as usize];
                let triangle = &share.triangles[quad.triangle.1 as usize];
                self.shade(
                    Quad {
                        triangle,
                        corner: quad.corner,
                        coverage,
                    },
                    &share.records,
                    quad.seen,
                );
            }
        }
    }

    #[inline(always)]
    fn shade(&mut self, quad: Quad<'a>, vertices: &Records, seen: Coverage) {
        if SINGLE || !self.fragment.shades_samples {
            return self.add(quad, vertices, seen, None);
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
                vertices,
                seen & only,
                Some(sample),
            );
        }
    }

    /// The samples that pass. The shader may have given its own depths and stencil references.
    #[inline(always)]
    fn test(&mut self, quad: &Quad, depths: Option<f32x4>, references: Option<i32x4>) -> Coverage {
        let positions = self.positions();
        let mut passed = quad.coverage;
        if let (Some(tests), Some(surface)) = (&self.tests, &mut self.surfaces.depth_stencil) {
            let words = surface.quad(quad.corner);
            let each = words.len() / positions.len();
            passed = 0;
            for (sample, &position) in positions.iter().enumerate() {
                if !SINGLE && quad.coverage >> (4 * sample) & 0xf == 0 {
                    continue;
                }
                let samples = Samples {
                    covered: coverage::lanes(quad.coverage, sample),
                    depths: quad.clamp(depths.unwrap_or_else(|| quad.depths(position))),
                    is_front: quad.triangle.is_front,
                    references,
                };
                passed |=
                    coverage::of_lanes(tests.apply(&mut words[sample * each..], samples), sample);
            }
        }
        if self.call.statistics.is_some() {
            self.passed += u64::from(passed.count_ones());
        }
        passed
    }

    /// Gives a quad the next slot. The shader's `SampleMask` is `seen`.
    fn add(&mut self, quad: Quad<'a>, vertices: &Records, seen: Coverage, sample: Option<usize>) {
        let pipeline = self.call.pipeline;
        let positions = self.positions();
        let samples = positions.len();
        let fragment = self.fragment;
        let shares_a_sample =
            |other: &Quad| other.corner == quad.corner && other.coverage & quad.coverage != 0;
        let shares_a_pixel = |other: &Quad| {
            let [ours, theirs] = [&quad, other].map(|each| coverage::pixels(each.coverage));
            other.corner == quad.corner && ours & theirs != 0
        };
        if self.quads.len() == QUADS
            || (fragment.reads_colors && self.quads.iter().any(shares_a_sample))
            || (fragment.is_interlocked && self.quads.iter().any(shares_a_pixel))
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
            | (u32::from(self.corners == 1) * fragment_state::POINT)
            | (sample.unwrap_or(0) as u32) << fragment_state::SAMPLE_SHIFT;
        let fixed = &mut rows[..row::END];
        fixed[row::STATE][slot] =
            coverage::by_pixel(quad.coverage, samples) | i32x4::splat(shared as i32);
        if fragment.asks_if_fully_covered {
            fixed[row::STATE][slot] |=
                quad.fully_covered() & i32x4::splat(fragment_state::FULLY_COVERED as i32);
        }
        fixed[row::SAMPLE_MASK][slot] = coverage::by_pixel(seen, samples);
        fixed[row::PIXEL][slot] = y << 16 | x;
        fixed[row::DEPTH][slot] =
            cast(quad.clamp(quad.depths(sample.map_or(CENTRE, |sample| positions[sample]))));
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
            let varyings = |vertex: u32| &vertices.get(vertex)[pipeline.record.varyings..];
            for (rows, &vertex) in fragment
                .varying_rows
                .iter()
                .zip(&triangle.primitive.vertices)
            {
                spread(rows.start, &varyings(vertex)[..rows.len()]);
            }
            let flat = &fragment.flat_rows;
            if !flat.is_empty() {
                let words =
                    &varyings(triangle.primitive.provoking)[fragment.varying_rows[0].len()..];
                spread(flat.start, &words[..flat.len()]);
            }
        }
        for color in self.fragment.colors.iter().filter(|color| color.is_read) {
            let Some(Some(surface)) = self.surfaces.colors.get_mut(color.target) else {
                continue;
            };
            let words = surface.quad(quad.corner);
            for sample in sample.map_or(0..samples, |only| only..only + 1) {
                let texel = &words[sample * color.words..][..color.words];
                for (row, word) in rows[color.row(sample)..].iter_mut().zip(texel) {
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
        let fragment = self.fragment;
        let samples = self.positions().len();
        if fragment.drops_samples || !fragment.tests_early {
            self.test_late();
        }
        let rows = rows(self.worker);
        for color in &fragment.colors {
            let Some(Some(surface)) = self.surfaces.colors.get_mut(color.target) else {
                continue;
            };
            surface.is_written = true;
            for (slot, quad) in self.quads.iter().enumerate() {
                let words = surface.quad(quad.corner);
                for sample in 0..samples {
                    let covered = coverage::lanes(quad.coverage, sample);
                    let texel = &mut words[sample * color.words..][..color.words];
                    for (old, row) in texel.iter_mut().zip(&rows[color.row(sample)..]) {
                        *old = select(covered, row[slot % QUADS], *old);
                    }
                }
            }
        }
        self.quads.clear();
    }

    /// Takes from each quad the samples that the shader dropped, and those that fail tests which had to wait for it.
    fn test_late(&mut self) {
        let fragment = self.fragment;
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
        let [x, y] = self.tile.pixels.each_ref().map(|range| range.start);
        self.worker.run([self.surfaces.runs, x, y]);
        self.surfaces.runs += 1;
    }
}
