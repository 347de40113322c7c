//! Shades quads. The fragments of any triangles are gathered until they fill a workgroup, so that small triangles use
//! all lanes; what the kernel gives for them is then written in their order.

use std::ops::Range;

use bytemuck::cast;
use glisten_exec::Worker;
use wide::{f32x4, i32x4};

use crate::coverage::{self, Coverage, Edges, STEPS};
use crate::depth_stencil::select;
use crate::exchange::{self, LANES, Row, uniform};
use crate::painter::Surfaces;
use crate::quad::{IN_TILE, Quad, TriangleId};
use crate::sampling::{CENTRE, Sampling, offsets};
use crate::shader::{FragmentKernel, fragment_row as row, triangle_word};
use crate::share::Share;
use crate::triangle::Triangle;
use crate::{Call, Statistic};

/// How the pixels of a quad that are shaded lie in consecutive lanes.
#[derive(Clone, Copy)]
struct Packing {
    /// For each lane: the row of its pixel in the quad, then the column in the lower half.
    pixels: i32x4,
    /// For each pixel: its lane or, if it has none, that of the next.
    lanes: [u8; 4],
    count: u8,
}

/// By the mask of those pixels.
static PACKINGS: [Packing; 16] = {
    let mut all = [Packing {
        pixels: i32x4::ZERO,
        lanes: [0; 4],
        count: 0,
    }; 16];
    let mut mask = 0;
    while mask < 16 {
        let packing = &mut all[mask];
        let mut pixels = [0; 4];
        let mut pixel = 0;
        while pixel < 4 {
            pixels[packing.count as usize] = (((pixel / 2) << 16) | (pixel % 2)) as i32;
            packing.lanes[pixel] = packing.count;
            packing.count += (mask >> pixel & 1) as u8;
            pixel += 1;
        }
        packing.pixels = i32x4::from_array(pixels);
        mask += 1;
    }
    all
};

/// The lanes of a quad.
#[derive(Clone, Copy, Default)]
struct Seats {
    first: u8,
    /// The pixels that have one.
    mask: u8,
}

impl Seats {
    #[inline(always)]
    fn packing(self) -> &'static Packing {
        &PACKINGS[usize::from(self.mask) % 16]
    }

    /// Its own lanes of a row, and any others up to four. Those belong to later quads.
    #[inline(always)]
    fn four(self, row: &mut Row) -> &mut [u32; 4] {
        let first = usize::from(self.first).min(LANES - 4);
        row[first..].first_chunk_mut().expect("four lanes are left")
    }

    /// Gives each lane the word of its pixel.
    #[inline(always)]
    fn put(self, row: &mut Row, words: i32x4) {
        let four = self.four(row);
        for (lane, word) in self.packing().lanes.into_iter().zip(words.to_array()) {
            four[usize::from(lane) % 4] = word as u32;
        }
    }

    /// The reverse, in which a pixel without a lane gets anything. `is_whole` promises that it has all four.
    #[inline(always)]
    fn take(self, row: &mut Row, is_whole: bool) -> i32x4 {
        let four = self.four(row);
        if is_whole {
            return cast(*four);
        }
        let word = |pixel: usize| four[usize::from(self.packing().lanes[pixel]) % 4];
        cast([word(0), word(1), word(2), word(3)])
    }
}

pub struct Scratch {
    quads: [(Quad, Seats); LANES],
    /// For a shader whose fragments must not overlap in a workgroup: what those so far cover, by place. It is all zeros
    /// between workgroups.
    claimed: Box<[Coverage; IN_TILE]>,
}

impl Default for Scratch {
    fn default() -> Scratch {
        Scratch {
            quads: [Default::default(); LANES],
            claimed: Box::new([0; IN_TILE]),
        }
    }
}

/// How much of a workgroup is taken.
#[derive(Clone, Copy, Default)]
struct Filled {
    quads: usize,
    lanes: usize,
    triangles: usize,
    last_triangle: Option<TriangleId>,
}

/// Shades quads of one draw in one tile.
pub struct Batch<'a, 'w, 's, const SAMPLES: usize> {
    shares: &'a [Share],
    sampling: Sampling<'a, SAMPLES>,
    fragment: &'a FragmentKernel,
    worker: &'a mut Worker<'w>,
    surfaces: &'a mut Surfaces<'s>,
    scratch: &'a mut Scratch,
    filled: Filled,
}

impl<'a, 'w, 's, const SAMPLES: usize> Batch<'a, 'w, 's, SAMPLES> {
    /// The worker has turned to the draw.
    pub fn new(
        shares: &'a [Share],
        sampling: Sampling<'a, SAMPLES>,
        worker: &'a mut Worker<'w>,
        surfaces: &'a mut Surfaces<'s>,
        scratch: &'a mut Scratch,
    ) -> Self {
        let call = sampling.call;
        let words = worker.exchange();
        words[uniform::VIEW] = call.view;
        words[uniform::LAYER] = sampling.layer;
        words[uniform::BLEND_CONSTANTS..][..4]
            .copy_from_slice(&call.state.blend_constants.map(f32::to_bits));
        Batch {
            shares,
            sampling,
            fragment: &call.pipeline.fragment,
            worker,
            surfaces,
            scratch,
            filled: Filled::default(),
        }
    }

    /// The surfaces hold the rows of the quads.
    pub fn shade(mut self, quads: &[Quad]) {
        if SAMPLES > 1 && self.fragment.shades_samples {
            for quads in quads.chunk_by(|a, b| a.triangle == b.triangle) {
                for sample in 0..SAMPLES {
                    self.add_all(quads, Some(sample));
                }
            }
        } else {
            self.add_all(quads, None);
        }
        self.flush();
    }

    fn add_all(&mut self, mut quads: &[Quad], sample: Option<usize>) {
        loop {
            quads = &quads[self.add(quads, sample)..];
            if quads.is_empty() {
                return;
            }
            self.flush();
        }
    }

    /// Gives lanes to as many quads as fit, and says how many those are.
    #[inline(never)]
    fn add(&mut self, quads: &[Quad], sample: Option<usize>) -> usize {
        let fragment = self.fragment;
        let (rows, table) = self
            .worker
            .exchange()
            .split_at_mut(fragment.triangles.start);
        let (rows, _) = rows.as_chunks_mut::<LANES>();
        let rows: &mut [Row; row::END] = rows.first_chunk_mut().expect("the kernel has its rows");
        let sample = if SAMPLES > 1 { sample } else { None };
        let wanted = sample.map_or(Coverage::MAX, |sample| 0xf << (4 * sample));
        let packs = fragment.packs_pixels;
        let must_not_overlap = fragment.reads_colors || fragment.is_interlocked;
        let mut filled = self.filled;
        let mut added = 0;
        for mut quad in quads.iter().copied() {
            quad.coverage &= wanted;
            if SAMPLES > 1 && quad.coverage == 0 {
                added += 1;
                continue;
            }
            if filled.lanes > LANES - 4 {
                break;
            }
            let pixels = coverage::pixels(quad.coverage, SAMPLES);
            if must_not_overlap {
                let claim = if fragment.is_interlocked {
                    pixels
                } else {
                    quad.coverage
                };
                let claimed = &mut self.scratch.claimed[quad.place()];
                if *claimed & claim != 0 {
                    break;
                }
                *claimed |= claim;
            }
            if filled.last_triangle != Some(quad.triangle) {
                let stride = fragment.triangles.stride;
                let record = &mut table[filled.triangles * stride..][..stride];
                describe(
                    &self.shares[usize::from(quad.triangle.share())],
                    quad.triangle,
                    self.sampling.call,
                    record,
                );
                filled.triangles += 1;
                filled.last_triangle = Some(quad.triangle);
            }
            let seats = Seats {
                first: filled.lanes as u8,
                mask: if packs { pixels as u8 } else { 0xf },
            };
            let [x, y] = quad.corner(self.sampling.origin);
            *seats.four(&mut rows[row::PIXEL]) =
                cast(seats.packing().pixels + (y << 16 | x) as i32);
            let source = (filled.triangles - 1) | sample.unwrap_or(0) << row::SAMPLE_SHIFT;
            *seats.four(&mut rows[row::QUAD]) = [source as u32; 4];
            if SAMPLES > 1 || !packs {
                let seen = coverage::by_pixel(quad.seen & wanted, SAMPLES);
                seats.put(
                    &mut rows[row::SAMPLES],
                    seen << 16 | coverage::by_pixel(quad.coverage, SAMPLES),
                );
            } else {
                *seats.four(&mut rows[row::SAMPLES]) = [1 << 16 | 1; 4];
            }
            self.scratch.quads[filled.quads % LANES] = (quad, seats);
            filled.quads += 1;
            filled.lanes += usize::from(seats.packing().count);
            added += 1;
        }
        let new = self.filled.quads..filled.quads;
        self.filled = filled;
        if fragment.reads_depth || fragment.reads_area {
            self.put_depths_and_areas(new, sample);
        }
        added
    }

    /// For the quads at some positions in the workgroup.
    fn put_depths_and_areas(&mut self, positions: Range<usize>, sample: Option<usize>) {
        let rows = exchange::rows(self.worker);
        let offsets = sample.map_or(offsets(CENTRE), |sample| self.sampling.samples[sample]);
        for (quad, seats) in &self.scratch.quads[positions] {
            let share = &self.shares[usize::from(quad.triangle.share())];
            let triangle = &share.triangles[quad.triangle.position()];
            seats.put(
                &mut rows[row::DEPTH],
                cast(self.sampling.depths(triangle, quad, offsets)),
            );
            if self.fragment.reads_area {
                seats.put(
                    &mut rows[row::AREA],
                    cast(areas(&self.sampling, share, triangle, quad)),
                );
            }
        }
    }

    /// Runs the shader for the quads so far, and writes what it gives.
    #[inline(never)]
    fn flush(&mut self) {
        let fragment = self.fragment;
        let count = self.filled.quads;
        if fragment.reads_colors || fragment.is_interlocked {
            for (quad, _) in &self.scratch.quads[..count] {
                self.scratch.claimed[quad.place()] = 0;
            }
        }
        if count > 0 && !self.worker.is_stopped() {
            if fragment.reads_colors {
                self.put_colors();
            }
            self.run();
            if fragment.drops_samples || !fragment.tests_early {
                self.test_late();
            }
            self.take_colors();
        }
        self.filled = Filled::default();
    }

    fn put_colors(&mut self) {
        let rows = exchange::rows(self.worker);
        for color in self.fragment.colors.iter().filter(|color| color.is_read) {
            let Some(Some(surface)) = self.surfaces.colors.get_mut(color.target) else {
                continue;
            };
            let words = surface.words();
            for (quad, seats) in &self.scratch.quads[..self.filled.quads] {
                let only = quad.coverage.trailing_zeros() as usize / 4;
                let samples = if SAMPLES > 1 && self.fragment.shades_samples {
                    only..only + 1
                } else {
                    0..SAMPLES
                };
                for sample in samples {
                    let texel =
                        &words[(quad.place() * SAMPLES + sample) * color.words..][..color.words];
                    for (row, &word) in rows[color.row(sample)..].iter_mut().zip(texel) {
                        seats.put(row, word);
                    }
                }
            }
        }
    }

    fn run(&mut self) {
        let quads = &self.scratch.quads[..self.filled.quads];
        let origin = self.sampling.origin;
        let pixel = |lane: usize| {
            let (quad, seats) = quads
                .iter()
                .rfind(|(_, seats)| usize::from(seats.first) <= lane)?;
            let pixel =
                glisten_base::set_bits(seats.mask.into()).nth(lane - usize::from(seats.first))?;
            let [x, y] = quad.corner(origin);
            let is_drawn = coverage::pixels(quad.coverage, SAMPLES) >> pixel & 1 != 0;
            is_drawn.then_some([x + pixel as u32 % 2, y + pixel as u32 / 2])
        };
        self.worker
            .name_invocations(|[x, y]| format!("the fragment at ({x}, {y})"), pixel);
        self.worker.exchange()[uniform::IN_USE] = self.filled.lanes as u32;
        // Printed lines are sorted by this id.
        self.worker.run([self.surfaces.runs, origin[0], origin[1]]);
        self.surfaces.runs += 1;
    }

    /// Takes from each quad the samples that the shader dropped, and those that fail tests which had to wait for it.
    fn test_late(&mut self) {
        let fragment = self.fragment;
        let rows = exchange::rows(self.worker);
        let is_whole = self.filled.lanes == 4 * self.filled.quads;
        let quads = &mut self.scratch.quads[..self.filled.quads];
        if fragment.drops_samples {
            for (quad, seats) in &mut *quads {
                quad.coverage &=
                    coverage::of_pixels(seats.take(&mut rows[row::KEPT], is_whole), SAMPLES);
            }
        }
        if fragment.tests_early {
            return;
        }
        if let (Some(tests), Some(surface)) =
            (&self.sampling.tests, &mut self.surfaces.depth_stencil)
        {
            let each = SAMPLES * surface.texel_words();
            for (quad, seats) in &mut *quads {
                let share = &self.shares[usize::from(quad.triangle.share())];
                let triangle = &share.triangles[quad.triangle.position()];
                let mut given = |row: usize| seats.take(&mut rows[row], is_whole);
                let depths = fragment.writes_depth.then(|| cast(given(row::DEPTH)));
                let references = fragment.writes_stencil.then(|| given(row::STENCIL));
                let words = &mut surface.words()[quad.place() * each..][..each];
                quad.coverage = self
                    .sampling
                    .test(tests, words, triangle, quad, depths, references);
            }
        }
        if self.sampling.call.statistics.is_some() {
            let passed = quads
                .iter()
                .map(|(quad, _)| u64::from(quad.coverage.count_ones()));
            self.sampling.call.count(Statistic::SAMPLES, passed.sum());
        }
    }

    fn take_colors(&mut self) {
        let rows = exchange::rows(self.worker);
        let is_whole = self.filled.lanes == 4 * self.filled.quads;
        let quads = &self.scratch.quads[..self.filled.quads];
        for color in &self.fragment.colors {
            let Some(Some(surface)) = self.surfaces.colors.get_mut(color.target) else {
                continue;
            };
            let words = surface.words();
            let each = color.words;
            let has_one_texel = color.row(0) == color.row(SAMPLES - 1);
            for word in 0..each {
                for (quad, seats) in quads {
                    let first = quad.place() * SAMPLES * each + word;
                    let mut new = seats.take(&mut rows[color.row(0) + word], is_whole);
                    for sample in 0..SAMPLES {
                        if sample > 0 && !has_one_texel {
                            new = seats.take(&mut rows[color.row(sample) + word], is_whole);
                        }
                        let old = &mut words[first + sample * each];
                        *old = select(coverage::lanes(quad.coverage, sample), new, *old);
                    }
                }
            }
        }
    }
}

/// Writes the record that the kernel interpolates with. It is moved four words at a time.
#[inline(always)]
fn describe(share: &Share, id: TriangleId, call: &Call, record: &mut [u32]) {
    let fragment = &call.pipeline.fragment;
    let triangle = &share.triangles[id.position()];
    let primitive = &triangle.primitive;
    let vertex = |corner: usize| {
        share
            .records
            .get(primitive.vertices[corner])
            .as_chunks::<4>()
            .0
    };
    let vertices = [vertex(0), vertex(1), vertex(2)];
    let (head, varyings) = record
        .split_first_chunk_mut::<{ triangle_word::VARYINGS }>()
        .expect("it has a head");
    head[..12].copy_from_slice(bytemuck::cast_slice(&triangle.planes));
    let [x, y] = triangle.origin();
    head[triangle_word::ORIGIN[0]] = x.to_bits();
    head[triangle_word::ORIGIN[1]] = y.to_bits();
    head[triangle_word::IS_FRONT] = triangle.is_front.into();
    head[triangle_word::PRIMITIVE] = primitive.id;
    head[triangle_word::W] = vertices[1][0][3];
    head[triangle_word::W + 1] = vertices[2][0][3];
    head[triangle_word::CORNERS] = share.streams[0].corners as u32;

    let first = call.pipeline.record.varyings / 4;
    let (smooth, flat) = varyings
        .as_chunks_mut::<4>()
        .0
        .split_at_mut(3 * fragment.smooth_fours);
    for (index, three) in (first..).zip(smooth.as_chunks_mut::<3>().0) {
        *three = [vertices[0][index], vertices[1][index], vertices[2][index]];
    }
    if !flat.is_empty() {
        let (provoking, _) = share.records.get(primitive.provoking).as_chunks();
        flat.copy_from_slice(&provoking[first + fragment.smooth_fours..][..flat.len()]);
    }
}

/// Where lines are smooth, the share of each pixel that the primitive covers. Elsewhere it is 1 if the pixel lies wholly
/// within the triangle, and else 0.
fn areas<const SAMPLES: usize>(
    sampling: &Sampling<SAMPLES>,
    share: &Share,
    triangle: &Triangle,
    quad: &Quad,
) -> f32x4 {
    let call = sampling.call;
    let [x, y] = quad.corner(sampling.origin);
    let pixels = [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]];
    if call.pipeline.state.smooths_lines {
        let stroke = share.strokes.get(triangle.stroke as usize);
        let area = |pixel: [u32; 2]| {
            stroke.map_or(1.0, |line| {
                line.area_at(pixel.map(|at| f64::from(at) + 0.5))
            })
        };
        return f32x4::from_array(pixels.map(area));
    }
    let edges = Edges::new(&triangle.corners, -(STEPS as i32) / 2);
    f32x4::from_array(pixels.map(|pixel| f32::from(edges.holds_centre(pixel))))
}
