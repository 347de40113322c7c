//! The depths of a quad's samples, and their tests.

use wide::{f32x4, i32x4};

use crate::Call;
use crate::coverage::{self, Coverage, STEPS};
use crate::depth_stencil::{Layout, Samples, Tests};
use crate::quad::{Quad, Quads};
use crate::tile::Tile;
use crate::triangle::Triangle;

/// Of a pixel, in sixteenths.
pub const CENTRE: [u8; 2] = [8; 2];

/// Where something is in each pixel of a quad, from the quad's corner: across, and down.
pub type Offsets = [f32x4; 2];

#[inline]
pub fn offsets([x, y]: [u8; 2]) -> Offsets {
    [
        f32x4::from_array([0.0, 1.0, 0.0, 1.0]) + f32::from(x) / 16.0,
        f32x4::from_array([0.0, 0.0, 1.0, 1.0]) + f32::from(y) / 16.0,
    ]
}

/// What one draw has in one tile.
pub struct Sampling<'a, const SAMPLES: usize> {
    pub call: &'a Call<'a>,
    pub tests: Option<Tests>,
    /// The tile's first pixel, and its layer.
    pub origin: [u32; 2],
    pub layer: u32,
    pub samples: [Offsets; SAMPLES],
    clamps: bool,
}

impl<'a, const SAMPLES: usize> Sampling<'a, SAMPLES> {
    pub fn new(call: &'a Call<'a>, layout: Option<Layout>, tile: &Tile) -> Self {
        let positions = call.pipeline.state.positions();
        Sampling {
            call,
            tests: layout.and_then(|layout| Tests::new(layout, call.state)),
            origin: tile.origin(),
            layer: tile.layer,
            samples: std::array::from_fn(|sample| offsets(positions[sample])),
            clamps: call.state.depth.clamp,
        }
    }

    #[inline(always)]
    pub fn depths(&self, triangle: &Triangle, quad: &Quad, offsets: Offsets) -> f32x4 {
        let [x, y] = quad
            .corner(self.origin)
            .map(|at| (at * STEPS as u32) as i32);
        let [left, top] = triangle.corners[0];
        let from_origin =
            i32x4::from_array([x - left, y - top, 0, 0]).round_float() * (1.0 / STEPS as f32);
        let plane = |part: usize| triangle.planes[part].to_array()[0];
        let distance = |axis: usize| offsets[axis] + from_origin.to_array()[axis];
        self.clamp(
            triangle,
            distance(0) * plane(1) + distance(1) * plane(2) + plane(0),
        )
    }

    #[inline(always)]
    fn clamp(&self, triangle: &Triangle, depths: f32x4) -> f32x4 {
        if !self.clamps {
            return depths;
        }
        let (viewport, _) = &self.call.state.viewports[usize::from(triangle.viewport)];
        let [near, far] = viewport.depth.map(f32x4::splat);
        depths
            .fast_max(near.fast_min(far))
            .fast_min(near.fast_max(far))
    }

    /// Updates a quad's words, and gives its samples that pass. The shader may have given its own depths and stencil
    /// references.
    #[inline(always)]
    pub fn test(
        &self,
        tests: &Tests,
        words: &mut [i32x4],
        triangle: &Triangle,
        quad: &Quad,
        depths: Option<f32x4>,
        references: Option<i32x4>,
    ) -> Coverage {
        let each = words.len() / SAMPLES;
        let mut passed = 0;
        for (sample, &offsets) in self.samples.iter().enumerate() {
            let samples = Samples {
                covered: coverage::lanes(quad.coverage, sample),
                depths: match depths {
                    Some(given) => self.clamp(triangle, given),
                    None => self.depths(triangle, quad, offsets),
                },
                is_front: triangle.is_front,
                references,
            };
            passed |= coverage::of_lanes(tests.apply(&mut words[sample * each..], samples), sample);
        }
        passed
    }

    /// Tests the quads from `start` on, whose triangles are these. The tile has `each` words for a quad.
    #[inline(always)]
    pub fn test_all(
        &self,
        tests: Tests,
        words: &mut [i32x4],
        each: usize,
        triangles: &[Triangle],
        quads: &mut Quads,
        start: usize,
    ) {
        quads.refine(
            start,
            #[inline(always)]
            |quad| {
                let triangle = &triangles[quad.triangle.position()];
                let words = &mut words[quad.place() * each..][..each];
                quad.coverage = self.test(&tests, words, triangle, quad, None, None);
            },
        );
    }

    /// Whether any sample passes the depth test as the words are now.
    #[inline(always)]
    pub fn may_pass(
        &self,
        tests: &Tests,
        words: &[i32x4],
        triangle: &Triangle,
        quad: &Quad,
    ) -> bool {
        let each = words.len() / SAMPLES;
        let mut passed = 0;
        for (sample, &offsets) in self.samples.iter().enumerate() {
            let passes = tests.passes_now(
                &words[sample * each..],
                self.depths(triangle, quad, offsets),
            );
            passed |= coverage::of_lanes(passes, sample);
        }
        passed & quad.coverage != 0
    }
}
