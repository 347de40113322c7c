//! A viewport and its scissor: from clip space to the framebuffer.

use super::Stage;
use crate::clip::Volume;
use crate::coverage::{Rectangle, STEPS, intersection};
use crate::state::{Conservative, PolygonMode};
use crate::triangle::Values;

/// Triangles are left unclipped this many pixels from the viewport's centre. The scissor cuts them.
const GUARD_BAND: f64 = 16384.0;

/// A corner in the framebuffer.
#[derive(Clone, Copy)]
pub struct Corner {
    pub position: [f64; 2],
    pub values: Values,
}

impl Corner {
    pub fn moved(self, [x, y]: [f64; 2]) -> Corner {
        Corner {
            position: [self.position[0] + x, self.position[1] + y],
            ..self
        }
    }

    #[inline]
    pub fn snapped(&self) -> [i32; 2] {
        // Adding this leaves the nearest integer in the low bits.
        let snap = |at: f64| (at * STEPS as f64 + 1.5 * (1u64 << 52) as f64).to_bits() as i32;
        [snap(self.position[0]), snap(self.position[1])]
    }
}

/// What all the triangles of a vertex need of it.
#[derive(Clone, Copy)]
pub struct Projected {
    pub snapped: [i32; 2],
    /// The planes of the volume that it lies outside of, and [`Projected::DOUBTFUL`]. The rest counts only without any.
    pub outside: u32,
    pub depth: f64,
    pub inverse_w: f64,
}

impl Projected {
    /// For a vertex that has a distance below zero, or no place in the framebuffer.
    pub const DOUBTFUL: u32 = 1 << 6;
}

pub struct Window {
    pub index: u8,
    pub volume: Volume,
    scissor: [[i32; 2]; 2],
    /// For x, y and depth.
    scale: [f64; 3],
    offset: [f64; 3],
    /// How far within a pixel its samples are at least, in steps.
    margin: i32,
    overestimates: bool,
}

impl Window {
    /// `None` if the draw has no such viewport.
    pub fn new(stage: &Stage, index: u32) -> Option<Window> {
        let state = stage.call.state;
        let record = &stage.call.pipeline.record;
        let (viewport, scissor) = state.viewports.get(index as usize)?;
        let corners = stage.primitives.corners;
        // Where a pixel is either within the viewport or outside it, a scissor does as well as clipping.
        let mut lengths = viewport.corner.iter().chain(&viewport.size);
        let is_guarded = corners == 3
            && state.polygon_mode == PolygonMode::Fill
            && lengths.all(|length| length.fract() == 0.0);
        let mut scissor: Rectangle = intersection(scissor, &stage.attachments.area);
        // Clipping cuts only the middle of a wide line.
        if is_guarded || corners == 2 {
            scissor = intersection(&scissor, &viewport.pixels());
        }
        let reach = if is_guarded {
            viewport
                .size
                .map(|length| (2.0 * GUARD_BAND / f64::from(length.abs())).max(1.0))
        } else {
            [1.0; 2]
        };
        let [left, top] = viewport.corner.map(f64::from);
        let [half_width, half_height] = viewport.size.map(|length| f64::from(length) / 2.0);
        let [near, far] = viewport.depth.map(f64::from);
        let at_zero = if state.is_depth_signed {
            (near + far) / 2.0
        } else {
            near
        };
        let overestimates = state.conservative == Conservative::Overestimate;
        // With one sample, a pixel counts only if its centre does.
        let is_centred = stage.call.pipeline.state.samples == 1 && !overestimates;
        Some(Window {
            index: index as u8,
            volume: Volume {
                reach,
                clips_depth: state.clips_depth,
                is_depth_signed: state.is_depth_signed,
                clip_distances: record.clip_distances.clone(),
                cull_distances: record.cull_distances.clone(),
            },
            scissor: scissor
                .map(|range| [range.start, range.end].map(|at| at.min(i32::MAX as u32) as i32)),
            scale: [half_width, half_height, far - at_zero],
            offset: [left + half_width, top + half_height, at_zero],
            margin: if is_centred { STEPS as i32 / 2 } else { 0 },
            overestimates,
        })
    }

    /// The start and the end of the pixels along an axis that a triangle reaches, before and after the scissor.
    #[inline(always)]
    fn extent(&self, [a, b, c]: [[i32; 2]; 3], axis: usize) -> [[i32; 2]; 2] {
        let least = a[axis].min(b[axis]).min(c[axis]);
        let most = a[axis].max(b[axis]).max(c[axis]);
        let start = least.wrapping_add((self.margin - 1).max(0)) >> STEPS.ilog2();
        let end = most.wrapping_add(STEPS as i32 - self.margin) >> STEPS.ilog2();
        let [first, last] = self.scissor[axis];
        [[start, end], [start.max(first), end.min(last)]]
    }

    /// Whether a triangle's bounds have any pixels. It takes no branch.
    #[inline(always)]
    pub fn shows(&self, corners: [[i32; 2]; 3]) -> bool {
        let [_, columns] = self.extent(corners, 0);
        let [_, rows] = self.extent(corners, 1);
        (columns[0] < columns[1]) & (rows[0] < rows[1])
    }

    /// For a triangle that it shows: the bounds, and whether those cut it.
    #[inline(always)]
    pub fn bounds(&self, corners: [[i32; 2]; 3]) -> ([[u16; 2]; 2], bool) {
        let [all_columns, columns] = self.extent(corners, 0);
        let [all_rows, rows] = self.extent(corners, 1);
        let narrow = |[start, end]: [i32; 2]| [start as u16, end as u16];
        let is_cut = self.overestimates | (all_columns != columns) | (all_rows != rows);
        ([narrow(columns), narrow(rows)], is_cut)
    }

    #[inline]
    pub fn project_vertex(&self, record: &[u32]) -> Projected {
        let number = |word: usize| f64::from(f32::from_bits(record[word]));
        let position = [number(0), number(1), number(2), number(3)];
        let (corner, mut is_sure) = self.place(position, [0.0; 2]);
        for word in self.volume.clip_distances.start..self.volume.cull_distances.end {
            is_sure &= number(word) >= 0.0;
        }
        let [depth, inverse_w, ..] = corner.values.to_array();
        Projected {
            snapped: corner.snapped(),
            outside: self.volume.planes_outside(position)
                | (u32::from(!is_sure) * Projected::DOUBTFUL),
            depth,
            inverse_w,
        }
    }

    /// `None` for a position that is not a number, or at the eye. `weights` are of the second and third vertex.
    pub fn project(&self, position: [f64; 4], weights: [f64; 2]) -> Option<Corner> {
        let (corner, is_real) = self.place(position, weights);
        is_real.then_some(corner)
    }

    #[inline(always)]
    fn place(&self, position: [f64; 4], weights: [f64; 2]) -> (Corner, bool) {
        let inverse_w = position[3].recip();
        let along = |axis: usize| self.offset[axis] + position[axis] * inverse_w * self.scale[axis];
        let [x, y, depth] = [along(0), along(1), along(2)];
        let is_near = |at: f64| at.abs() < 7.0 * GUARD_BAND;
        let corner = Corner {
            position: [x, y],
            values: Values::from_array([
                depth,
                inverse_w,
                weights[0] * inverse_w,
                weights[1] * inverse_w,
            ]),
        };
        (
            corner,
            (inverse_w > 0.0) & depth.is_finite() & is_near(x) & is_near(y),
        )
    }
}
