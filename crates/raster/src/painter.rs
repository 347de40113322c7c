//! Draws a tile: finds the quads of its triangles, tests them, and has those that remain shaded.
//!
//! The quads of opaque draws wait, from draw to draw, so that only those which stay visible are shaded.

use glisten_exec::Worker;
use glisten_exec::memory::Turn;
use glisten_ir::SmallVec;

use crate::batch::{self, Batch};
use crate::coverage::{self, Coverage, Pattern, STEPS, intersection};
use crate::depth_stencil::Layout;
use crate::quad::{self, Quad, QuadRows, Quads, TriangleId};
use crate::sampling::{CENTRE, Sampling};
use crate::share::Share;
use crate::state::{Conservative, LineMode, PolygonMode};
use crate::surface::{self, Surface};
use crate::tile::{Group, TILE, Tile};
use crate::{Attachments, Call, Statistic};

/// About the quads that pass through a step together, which then stay in the first cache.
const STRETCH: usize = 512;

/// What all tiles of a wave share.
#[derive(Clone, Copy)]
pub struct Wave<'a> {
    pub calls: &'a [Call<'a>],
    pub attachments: &'a Attachments,
    pub layout: Option<Layout>,
    pub turn: &'a Turn<'a>,
    pub shares: &'a [Share],
}

impl Wave<'_> {
    /// The position of a share's call.
    #[inline]
    fn call_of(&self, share: u16) -> usize {
        self.shares[usize::from(share)].call
    }
}

/// The memory in which one worker draws tiles.
#[derive(Default)]
pub struct Scratch {
    colors: Vec<surface::Scratch>,
    depth_stencil: surface::Scratch,
    quads: Quads,
    batch: batch::Scratch,
}

/// A tile's attachments, which all its draws share.
pub struct Surfaces<'a> {
    pub colors: SmallVec<[Option<Surface<'a>>; 8]>,
    pub depth_stencil: Option<Surface<'a>>,
    /// How often a kernel has run for the tile.
    pub runs: u32,
}

pub fn draw(wave: Wave, worker: &mut Worker, scratch: &mut Scratch, mut tile: Tile) {
    let Wave {
        attachments, turn, ..
    } = wave;
    tile.pixels = intersection(
        &tile.pixels,
        &attachments.area.each_ref().map(|range| 0..range.end),
    );
    let colors = &mut scratch.colors;
    colors.resize_with(colors.len().max(attachments.colors.len()), Default::default);
    let open = |view, scratch| Surface::open(view, turn, &tile.pixels, tile.layer, scratch);
    let colors = attachments.colors.iter().zip(colors);
    let depth_stencil = attachments.depth_stencil();
    let mut painter = Painter {
        wave,
        tile: &tile,
        worker,
        surfaces: Surfaces {
            colors: colors
                .map(|(view, scratch)| Some(open(view.as_ref()?, scratch)))
                .collect(),
            depth_stencil: depth_stencil.map(|view| open(view, &mut scratch.depth_stencil)),
            runs: 0,
        },
        quads: &mut scratch.quads,
        batch: &mut scratch.batch,
        waiting_targets: None,
    };
    painter.quads.truncate(0);
    let samples_of = |group: &Group| wave.calls[wave.call_of(group.share)].pipeline.state.samples;
    for groups in tile.groups.chunk_by(|a, b| samples_of(a) == samples_of(b)) {
        match samples_of(&groups[0]) {
            1 => painter.draw_all::<1>(groups),
            2 => painter.draw_all::<2>(groups),
            4 => painter.draw_all::<4>(groups),
            8 => painter.draw_all::<8>(groups),
            _ => painter.draw_all::<16>(groups),
        }
    }
    let Surfaces {
        colors,
        depth_stencil,
        ..
    } = &mut painter.surfaces;
    for surface in colors.iter_mut().chain([depth_stencil]).flatten() {
        surface.close();
    }
}

struct Painter<'a, 'w> {
    wave: Wave<'a>,
    tile: &'a Tile<'a>,
    worker: &'a mut Worker<'w>,
    surfaces: Surfaces<'a>,
    quads: &'a mut Quads,
    batch: &'a mut batch::Scratch,
    /// If the quads are those of opaque draws: the colour attachments that all of them write.
    waiting_targets: Option<u32>,
}

impl Painter<'_, '_> {
    fn draw_all<const SAMPLES: usize>(&mut self, groups: &[Group]) {
        let wave = self.wave;
        for groups in groups.chunk_by(|a, b| wave.call_of(a.share) == wave.call_of(b.share)) {
            self.draw::<SAMPLES>(groups);
        }
        self.shade::<SAMPLES>();
    }

    /// One draw's part of the tile.
    fn draw<const SAMPLES: usize>(&mut self, groups: &[Group]) {
        let shares = self.wave.shares;
        let first = &shares[usize::from(groups[0].share)];
        let call = &self.wave.calls[first.call];
        let fragment = &call.pipeline.fragment;
        let targets = fragment.is_opaque.then_some(fragment.targets);
        if self.waiting_targets.is_none() || !(fragment.is_idle || targets == self.waiting_targets)
        {
            self.shade::<SAMPLES>();
            self.waiting_targets = targets;
        }
        let pattern = pattern_of::<SAMPLES>(call, first.streams[0].corners);
        let sampling = Sampling::<SAMPLES>::new(call, self.wave.layout, self.tile);
        if let (Some(tests), Some(surface)) = (&sampling.tests, &mut self.surfaces.depth_stencil) {
            surface.is_written |= tests.may_write();
        }
        for group in groups {
            let share = &shares[usize::from(group.share)];
            let mut left = group.triangles(shares);
            while !left.is_empty() && !self.worker.is_stopped() {
                if self.quads.is_full()
                    || (self.waiting_targets.is_none() && self.quads.len() >= STRETCH)
                {
                    self.shade::<SAMPLES>();
                }
                let start = self.quads.len();
                let rows = self.cover(&pattern, group.share, &mut left);
                if !share.strokes.is_empty() {
                    self.stipple(&pattern, share, start);
                }
                self.test(&sampling, share, start, rows);
                if fragment.is_idle {
                    self.quads.truncate(start);
                }
            }
        }
    }

    /// Adds the quads of the first of some triangles of a share, and gives the rows that they may be in.
    #[inline(never)]
    fn cover<const SAMPLES: usize>(
        &mut self,
        pattern: &Pattern<SAMPLES>,
        share: u16,
        left: &mut &[u32],
    ) -> QuadRows {
        let triangles = &self.wave.shares[usize::from(share)].triangles[..];
        let origin = self.tile.origin();
        let enough = self.quads.len() + STRETCH;
        let mut rows = 0;
        while self.quads.len() < enough
            && !self.quads.is_full()
            && let Some(&position) = left.split_off_first()
        {
            let triangle = &triangles[position as usize];
            let within = intersection(&triangle.pixels(), &self.tile.pixels);
            let id = TriangleId::new(share, position);
            let start = self.quads.len();
            self.quads
                .append(|room| pattern.list_quads(&triangle.corners, &within, id, room));
            if triangle.is_cut {
                self.quads.refine(start, |quad| {
                    quad.coverage &= coverage::of_rectangle(&within, quad.corner(origin));
                    quad.seen = quad.coverage;
                });
            }
            let [top, bottom] = [within[1].start % TILE / 2, (within[1].end - 1) % TILE / 2];
            rows |= (u32::MAX << top) & (u32::MAX >> (31 - bottom));
        }
        rows
    }

    /// Cuts the gaps out of lines.
    fn stipple<const SAMPLES: usize>(
        &mut self,
        pattern: &Pattern<SAMPLES>,
        share: &Share,
        start: usize,
    ) {
        let Some(stipple) = self.wave.calls[share.call].state.line_stipple else {
            return;
        };
        let origin = self.tile.origin();
        self.quads.refine(start, |quad| {
            let stroke = &share.strokes[share.triangles[quad.triangle.position()].stroke as usize];
            let corner = quad.corner(origin);
            for bit in glisten_base::set_bits(quad.coverage) {
                let along = |axis: usize| {
                    let pixel = corner[axis] + (bit >> axis & 1) as u32;
                    f64::from(pixel) + f64::from(pattern.positions[bit / 4][axis]) / 16.0
                };
                if !stroke.is_drawn_at([along(0), along(1)], stipple) {
                    quad.coverage &= !(1 << bit);
                }
            }
            quad.seen = quad.coverage;
        });
    }

    /// Does the tests that need not wait for the shader, on the quads from `start` on.
    #[inline(never)]
    fn test<const SAMPLES: usize>(
        &mut self,
        sampling: &Sampling<SAMPLES>,
        share: &Share,
        start: usize,
        rows: QuadRows,
    ) {
        let call = sampling.call;
        let fragment = &call.pipeline.fragment;
        let triangles = &share.triangles[..];
        if let (Some(tests), Some(surface)) = (sampling.tests, &mut self.surfaces.depth_stencil) {
            surface.need(rows);
            let each = SAMPLES * surface.texel_words();
            let words = surface.words();
            if fragment.tests_early && tests.is_of_depth_alone() {
                // In this copy of the loop, the compiler knows that the other tests are off.
                sampling.test_all(
                    tests.of_depth_alone(),
                    words,
                    each,
                    triangles,
                    self.quads,
                    start,
                );
            } else if fragment.tests_early {
                sampling.test_all(tests, words, each, triangles, self.quads, start);
            } else if fragment.skips_hidden && tests.failure_is_final() {
                self.quads.refine(start, |quad| {
                    let triangle = &triangles[quad.triangle.position()];
                    let words = &words[quad.place() * each..][..each];
                    let is_visible = sampling.may_pass(&tests, words, triangle, quad);
                    quad.coverage *= u64::from(is_visible);
                });
            }
        }
        if fragment.sees_tested_coverage {
            self.quads.refine(start, |quad| quad.seen = quad.coverage);
        }
        if call.statistics.is_some() {
            let quads = self.quads.from(start);
            let count = |bits: &dyn Fn(Coverage) -> Coverage| {
                quads
                    .iter()
                    .map(|quad| u64::from(bits(quad.coverage).count_ones()))
                    .sum()
            };
            let samples = count(&|coverage| coverage);
            let invocations = if fragment.shades_samples {
                samples
            } else {
                count(&|coverage| coverage::pixels(coverage, SAMPLES))
            };
            call.count(Statistic::FRAGMENT_INVOCATIONS, invocations);
            if fragment.tests_early {
                call.count(Statistic::SAMPLES, samples);
            }
        }
    }

    /// Shades the quads so far.
    fn shade<const SAMPLES: usize>(&mut self) {
        if self.quads.len() == 0 {
            return;
        }
        let wave = self.wave;
        let (quads, whole_rows) = match self.waiting_targets {
            Some(_) => self
                .quads
                .take_visible(coverage::of_samples(u32::MAX, SAMPLES)),
            None => (self.quads.take_all(), 0),
        };
        let is_of_one_call = |a: &Quad, b: &Quad| {
            let [a, b] = [a.triangle.share(), b.triangle.share()];
            a == b || wave.call_of(a) == wave.call_of(b)
        };
        for quads in quads.chunk_by(is_of_one_call) {
            let position = wave.call_of(quads[0].triangle.share());
            let call = &wave.calls[position];
            let rows = quad::rows_of(quads);
            for color in &call.pipeline.fragment.colors {
                if let Some(Some(surface)) = self.surfaces.colors.get_mut(color.target) {
                    surface.forget(whole_rows);
                    surface.need(rows);
                    surface.is_written = true;
                }
            }
            self.worker.select(position);
            let sampling = Sampling::<SAMPLES>::new(call, wave.layout, self.tile);
            Batch::new(
                wave.shares,
                sampling,
                self.worker,
                &mut self.surfaces,
                self.batch,
            )
            .shade(quads);
        }
    }
}

/// For a draw whose primitives have so many corners.
fn pattern_of<const SAMPLES: usize>(call: &Call, corners: usize) -> Pattern<SAMPLES> {
    const HALF_PIXEL: i32 = STEPS as i32 / 2;
    let state = call.state;
    let outset = match state.conservative {
        _ if corners != 3 || state.polygon_mode != PolygonMode::Fill => 0,
        Conservative::Disabled => 0,
        Conservative::Overestimate => HALF_PIXEL,
        Conservative::Underestimate => -HALF_PIXEL,
    };
    let draws_lines = corners == 2 || (corners == 3 && state.polygon_mode == PolygonMode::Line);
    let covers_whole_pixels =
        outset != 0 || (draws_lines && state.line_mode != LineMode::Rectangular);
    let own = call.pipeline.state.positions();
    Pattern {
        positions: std::array::from_fn(|sample| {
            if covers_whole_pixels {
                CENTRE
            } else {
                own[sample]
            }
        }),
        enabled: coverage::of_samples(state.sample_mask, SAMPLES),
        outset,
    }
}
