//! Turns primitives into the triangles that are drawn: a line is two, and so is a point.

use std::ops::Range;

use crate::clip::{Point, Volume};
use crate::coverage::{Rectangle, STEPS, intersection};
use crate::depth_stencil::Layout;
use crate::limits::MAX_WIDTH;
use crate::share::{Head, Primitives, Records, Share};
use crate::state::*;
use crate::{Attachments, Call, Statistic};

/// Triangles are left unclipped this many pixels from the viewport's centre. The scissor cuts them.
const GUARD_BAND: f64 = 16384.0;

/// A value at a triangle's origin, and its change for each pixel across and down.
pub type Plane = [f32; 3];

/// What a fragment shader interpolates with. With `b` the weight of a vertex, `b / w` and `1 / w` are
/// linear on the screen.
#[derive(Clone, Copy)]
pub struct Interpolation {
    pub origin: [f32; 2],
    /// `1 / w`, then `b / w` for the second and third vertex. For a point, `b` is its coordinate.
    pub planes: [Plane; 3],
    /// Of the second and third vertex.
    pub w: [f32; 2],
}

#[derive(Clone, Copy)]
pub struct Primitive {
    /// Positions among the share's records. A line or a point repeats its last.
    pub vertices: [u32; 3],
    pub provoking: u32,
    pub id: u32,
}

pub struct Triangle {
    /// Snapped, and clockwise on the screen.
    pub corners: [[i32; 2]; 3],
    pub bounds: Rectangle,
    pub depth: Plane,
    /// What its depths are clamped to.
    pub depth_range: [f32; 2],
    pub interpolation: Interpolation,
    pub primitive: Primitive,
    pub layer: u16,
    pub is_front: bool,
}

/// A corner in the framebuffer.
#[derive(Clone, Copy)]
struct Corner {
    position: [f64; 2],
    snapped: [i32; 2],
    depth: f64,
    inverse_w: f64,
    weights: [f64; 3],
}

#[inline]
fn snap(position: [f64; 2]) -> [i32; 2] {
    // Adding this leaves the nearest integer in the low bits.
    position.map(|at| (at * STEPS as f64 + 1.5 * (1u64 << 52) as f64).to_bits() as i32)
}

impl Corner {
    fn moved(self, [x, y]: [f64; 2]) -> Corner {
        let position = [self.position[0] + x, self.position[1] + y];
        Corner {
            position,
            snapped: snap(position),
            ..self
        }
    }
}

/// Twice the area in steps, positive if the corners go clockwise on the screen.
fn area([a, b, c]: [[i32; 2]; 3]) -> i64 {
    let side = |to: [i32; 2], axis: usize| i64::from(to[axis]) - i64::from(a[axis]);
    side(b, 0) * side(c, 1) - side(c, 0) * side(b, 1)
}

fn fan(corners: &[Corner]) -> impl Iterator<Item = [Corner; 3]> {
    corners[1..]
        .windows(2)
        .map(|pair| [corners[0], pair[0], pair[1]])
}

/// The memory in which one worker sets up primitives.
#[derive(Default)]
pub struct Scratch {
    /// For each vertex that needs no clipping.
    projected: Vec<Option<Corner>>,
    /// Those of one primitive, after clipping and after projection.
    points: Vec<Point>,
    corners: Vec<Corner>,
}

/// Replaces a share's triangles by those of its primitives.
pub fn set_up(
    call: &Call,
    attachments: &Attachments,
    layout: Option<Layout>,
    scratch: &mut Scratch,
    share: &mut Share,
) {
    share.triangles.clear();
    let stream = share.streams.get(call.state.rasterized_stream as usize);
    let (Some(primitives), false) = (stream, call.state.discards) else {
        return;
    };
    call.count(Statistic::CLIPPING_INVOCATIONS, primitives.len() as u64);
    let stage = Stage {
        call,
        attachments,
        layout,
        vertices: &share.records,
        primitives,
    };
    let triangles = &mut share.triangles;
    let Some(word) = call.pipeline.record.viewport else {
        return stage.set_up_in(0, 0..primitives.len(), scratch, triangles);
    };
    let viewport_of = |head: &Head| stage.vertices.get(head.provoking)[word];
    let mut first = 0;
    for alike in (primitives.heads).chunk_by(|a, b| viewport_of(a) == viewport_of(b)) {
        let positions = first..first + alike.len();
        first = positions.end;
        stage.set_up_in(viewport_of(&alike[0]), positions, scratch, triangles);
    }
}

/// What the primitives of a share are set up with.
#[derive(Clone, Copy)]
struct Stage<'a> {
    call: &'a Call<'a>,
    attachments: &'a Attachments,
    layout: Option<Layout>,
    vertices: &'a Records,
    primitives: &'a Primitives,
}

/// A viewport, with what follows from it.
struct Window {
    viewport: Viewport,
    volume: Volume,
    scissor: Rectangle,
    depth_range: [f32; 2],
    /// How far within a pixel its samples are at least, in steps.
    margin: i32,
}

impl Stage<'_> {
    fn window(&self, index: u32) -> Option<Window> {
        let state = self.call.state;
        let record = &self.call.pipeline.record;
        let (viewport, scissor) = state.viewports.get(index as usize)?;
        let Viewport {
            corner,
            size,
            depth: [near, far],
        } = *viewport;
        // Where a pixel is either within the viewport or outside it, a scissor does as well as clipping.
        let is_guarded = self.primitives.corners == 3
            && state.polygon_mode == PolygonMode::Fill
            && corner
                .iter()
                .chain(&size)
                .all(|length| length.fract() == 0.0);
        let mut scissor = intersection(scissor, &self.attachments.area);
        let mut reach = [1.0; 2];
        if is_guarded {
            scissor = intersection(&scissor, &viewport.pixels());
            reach = size.map(|length| (2.0 * GUARD_BAND / f64::from(length.abs())).max(1.0));
        } else if self.primitives.corners == 2 {
            // Clipping cuts only the middle of a wide line.
            scissor = intersection(&scissor, &viewport.pixels());
        }
        // With one sample, a pixel counts only if its centre does.
        let is_centred = self.call.pipeline.state.samples == 1
            && state.conservative != Conservative::Overestimate;
        Some(Window {
            margin: if is_centred { STEPS as i32 / 2 } else { 0 },
            viewport: *viewport,
            volume: Volume {
                reach,
                clips_depth: state.clips_depth,
                is_depth_signed: state.is_depth_signed,
                clip_distances: record.clip_distances.clone(),
                cull_distances: record.cull_distances.clone(),
            },
            scissor,
            depth_range: if state.depth.clamp {
                [near.min(far), near.max(far)]
            } else {
                [f32::MIN, f32::MAX]
            },
        })
    }

    /// Adds the triangles of the primitives at some positions.
    fn set_up_in(
        &self,
        viewport: u32,
        positions: Range<usize>,
        scratch: &mut Scratch,
        triangles: &mut Vec<Triangle>,
    ) {
        let Some(window) = &self.window(viewport) else {
            return;
        };
        let Scratch {
            projected,
            points,
            corners,
        } = scratch;
        let state = self.call.state;
        let record = &self.call.pipeline.record;
        let count = self.primitives.corners;
        // Each vertex is projected once for all the triangles that lie within the volume.
        projected.clear();
        if count == 3 && positions.len() == self.primitives.len() {
            let records = self.vertices.iter();
            projected.extend(records.map(|record| window.project_inner(record)));
        }
        let mut clipped_away = 0;
        for position in positions.clone() {
            let given = self.primitives.vertices_of(position);
            let vertices = [given[0], given[count / 2], given[count - 1]];
            let known = match vertices.map(|vertex| projected.get(vertex as usize)) {
                [Some(Some(a)), Some(Some(b)), Some(Some(c))] => Some([a, b, c]),
                _ => None,
            };
            // Most triangles of a fine mesh end here.
            if let Some(corners) = known {
                let snapped = corners.map(|corner| corner.snapped);
                let is_filled = state.polygon_mode == PolygonMode::Fill;
                if facing(state, area(snapped)).is_none()
                    || (is_filled && window.bounds(snapped).is_none())
                {
                    continue;
                }
            }
            let Head { id, provoking } = self.primitives.heads[position];
            let output = |word: usize| self.vertices.get(provoking)[word];
            let layer = match self.attachments.view_mask {
                0 => record.layer.map_or(0, output),
                _ => self.call.view,
            };
            if layer >= self.attachments.layer_count() {
                continue;
            }
            let records = vertices.map(|vertex| self.vertices.get(vertex));
            let mut setup = Setup {
                stage: self,
                window,
                primitive: Primitive {
                    vertices,
                    provoking,
                    id: record.primitive_id.map_or(id, output),
                },
                records,
                layer: layer as u16,
                is_front: true,
                triangles,
            };
            if let Some(known) = known {
                let mut corners = known.map(|corner| *corner);
                for (vertex, corner) in corners.iter_mut().enumerate() {
                    corner.weights[vertex] = 1.0;
                }
                setup.polygon(&mut corners);
                continue;
            }
            window.volume.clip(&records[..count], points);
            clipped_away += usize::from(points.len() < count);
            corners.clear();
            corners.extend(points.iter().map_while(|point| window.project(point)));
            match (count, &mut corners[..]) {
                (_, corners) if corners.len() < points.len() => {}
                (1, &mut [centre]) => setup.point(centre, |[s, t]| [1.0 - s - t, s, t]),
                (2, &mut [from, to]) => setup.line(from, to),
                (3, corners @ [_, _, _, ..]) => setup.polygon(corners),
                _ => {}
            }
        }
        self.call.count(
            Statistic::CLIPPING_PRIMITIVES,
            (positions.len() - clipped_away) as u64,
        );
    }
}

/// Whether a polygon of this area faces the front. `None` if it is culled.
#[inline]
fn facing(state: &DynamicState, area: i64) -> Option<bool> {
    let is_front = match state.front_face {
        FrontFace::Clockwise => area > 0,
        FrontFace::CounterClockwise => area < 0,
    };
    match (state.cull_mode, is_front) {
        (CullMode::Front, true) | (CullMode::Back, false) | (CullMode::FrontAndBack, _) => None,
        _ => Some(is_front),
    }
}

impl Window {
    /// The pixels that a triangle may cover, if there are any.
    #[inline]
    fn bounds(&self, [a, b, c]: [[i32; 2]; 3]) -> Option<Rectangle> {
        let pixel = |steps: i32| (steps.max(0) / STEPS as i32) as u32;
        let extent = |axis: usize| {
            let least = a[axis].min(b[axis]).min(c[axis]);
            let most = a[axis].max(b[axis]).max(c[axis]);
            pixel(least + (self.margin - 1).max(0))..pixel(most + STEPS as i32 - self.margin)
        };
        let bounds = intersection(&[extent(0), extent(1)], &self.scissor);
        (!bounds[0].is_empty() && !bounds[1].is_empty()).then_some(bounds)
    }

    /// A corner without weights, or `None` if the vertex lies outside the volume or has a distance below zero.
    #[inline]
    fn project_inner(&self, record: &[u32]) -> Option<Corner> {
        let point = Point {
            position: [0, 1, 2, 3].map(|word| f64::from(f32::from_bits(record[word]))),
            weights: [0.0; 3],
        };
        let volume = &self.volume;
        let mut distances = volume
            .clip_distances
            .clone()
            .chain(volume.cull_distances.clone());
        if !volume.contains(&point) || !distances.all(|word| f32::from_bits(record[word]) >= 0.0) {
            return None;
        }
        self.project(&point)
    }

    /// `None` for a position that is not a number, or at the eye.
    #[inline]
    fn project(&self, point: &Point) -> Option<Corner> {
        let viewport = &self.viewport;
        let inverse_w = point.position[3].recip();
        let [near, far] = viewport.depth.map(f64::from);
        let position = [0, 1].map(|axis| {
            f64::from(viewport.corner[axis])
                + (point.position[axis] * inverse_w + 1.0) * f64::from(viewport.size[axis]) / 2.0
        });
        let mut z = point.position[2] * inverse_w;
        if self.volume.is_depth_signed {
            z = (z + 1.0) / 2.0;
        }
        let depth = near + z * (far - near);
        let is_real = inverse_w > 0.0
            && depth.is_finite()
            && position.iter().all(|at| at.abs() < 7.0 * GUARD_BAND);
        is_real.then_some(Corner {
            position,
            snapped: snap(position),
            depth,
            inverse_w,
            weights: point.weights,
        })
    }
}

/// The set-up of one primitive.
struct Setup<'a> {
    stage: &'a Stage<'a>,
    window: &'a Window,
    primitive: Primitive,
    records: [&'a [u32]; 3],
    layer: u16,
    is_front: bool,
    triangles: &'a mut Vec<Triangle>,
}

impl Setup<'_> {
    #[inline(always)]
    fn polygon(&mut self, corners: &mut [Corner]) {
        let state = self.stage.call.state;
        let area: i64 = fan(corners)
            .map(|part| area(part.map(|corner| corner.snapped)))
            .sum();
        let Some(is_front) = facing(state, area) else {
            return;
        };
        self.is_front = is_front;
        if let Some(bias) = state.depth.bias {
            let offset = self.depth_offset(bias, corners);
            for corner in corners.iter_mut() {
                corner.depth += offset;
            }
        }
        match state.polygon_mode {
            PolygonMode::Fill => {
                for part in fan(corners) {
                    self.triangle(part);
                }
            }
            PolygonMode::Line => {
                for at in 0..corners.len() {
                    self.line(
                        corners[(at + corners.len() - 1) % corners.len()],
                        corners[at],
                    )
                }
            }
            PolygonMode::Point => {
                for &centre in corners.iter() {
                    self.point(centre, |_| centre.weights);
                }
            }
        }
    }

    fn depth_offset(&self, bias: DepthBias, corners: &[Corner]) -> f64 {
        let largest = fan(corners).max_by_key(|part| area(part.map(|corner| corner.snapped)).abs());
        let plane = largest.and_then(|part| {
            Some(Gradients::new(part.map(|c| c.snapped))?.plane(part.map(|c| c.depth)))
        });
        let slope = plane.map_or(0.0, |[_, across, down]| across.abs().max(down.abs()));
        let deepest = corners
            .iter()
            .fold(0.0, |most, corner| corner.depth.abs().max(most));
        let resolution = self
            .stage
            .layout
            .map_or(0.0, |layout| layout.bias_unit(&bias, deepest as f32));
        let offset = slope * bias.slope + resolution * bias.constant;
        f64::from(if bias.clamp > 0.0 {
            offset.min(bias.clamp)
        } else if bias.clamp < 0.0 {
            offset.max(bias.clamp)
        } else {
            offset
        })
    }

    /// A rectangle around the segment, as for Vulkan's strict lines. Bresenham's pixels are those of a parallelogram
    /// whose ends lie along the minor axis.
    fn line(&mut self, from: Corner, to: Corner) {
        let state = self.stage.call.state;
        let [x, y] = [0, 1].map(|axis| to.position[axis] - from.position[axis]);
        let width = f64::from(state.line_width).clamp(0.0, MAX_WIDTH);
        let left = match state.line_mode {
            LineMode::Rectangular => [y, -x].map(|part| part * (width / 2.0 / x.hypot(y))),
            LineMode::Bresenham if x.abs() >= y.abs() => [0.0, width.round().max(1.0) / 2.0],
            LineMode::Bresenham => [width.round().max(1.0) / 2.0, 0.0],
        };
        if left.iter().all(|part| part.is_finite()) {
            let right = left.map(|part| -part);
            for part in fan(&[
                from.moved(left),
                to.moved(left),
                to.moved(right),
                from.moved(right),
            ]) {
                self.triangle(part);
            }
        }
    }

    /// `weights` gives those of a corner, from its coordinates within the square.
    fn point(&mut self, centre: Corner, weights: impl Fn([f64; 2]) -> [f64; 3]) {
        let size = self
            .stage
            .call
            .pipeline
            .record
            .point_size
            .map_or(1.0, |word| {
                let parts = self.records.iter().zip(centre.weights);
                parts
                    .map(|(record, weight)| f64::from(f32::from_bits(record[word])) * weight)
                    .sum::<f64>()
                    .clamp(1.0, MAX_WIDTH)
            });
        let corner = |at: [f64; 2]| Corner {
            weights: weights(at),
            ..centre.moved(at.map(|at| (at - 0.5) * size))
        };
        for part in fan(&[[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(corner)) {
            self.triangle(part);
        }
    }

    fn triangle(&mut self, corners: [Corner; 3]) {
        let snapped @ [a, b, c] = corners.map(|corner| corner.snapped);
        let Some(bounds) = self.window.bounds(snapped) else {
            return;
        };
        let Some(gradients) = Gradients::new(snapped) else {
            return;
        };
        let over_w = |vertex: usize| {
            gradients.plane(corners.map(|corner| corner.weights[vertex] * corner.inverse_w))
        };
        self.triangles.push(Triangle {
            corners: if area(snapped) > 0 {
                snapped
            } else {
                [a, c, b]
            },
            bounds,
            depth: gradients.plane(corners.map(|corner| corner.depth)),
            interpolation: Interpolation {
                origin: a.map(|steps| steps as f32 / STEPS as f32),
                planes: [
                    gradients.plane(corners.map(|corner| corner.inverse_w)),
                    over_w(1),
                    over_w(2),
                ],
                w: [1, 2].map(|vertex| f32::from_bits(self.records[vertex][3])),
            },
            depth_range: self.window.depth_range,
            primitive: self.primitive,
            layer: self.layer,
            is_front: self.is_front,
        });
    }
}

/// How the weights of a triangle's second and third corner change for each pixel across and down.
struct Gradients([[f64; 2]; 2]);

impl Gradients {
    /// `None` if the triangle has no area.
    fn new(snapped @ [a, b, c]: [[i32; 2]; 3]) -> Option<Gradients> {
        let scale = STEPS as f64 / Some(area(snapped)).filter(|&area| area != 0)? as f64;
        let [[bx, by], [cx, cy]] =
            [b, c].map(|to| [0, 1].map(|axis| f64::from(to[axis] - a[axis]) * scale));
        Some(Gradients([[cy, -cx], [-by, bx]]))
    }

    fn plane(&self, [a, b, c]: [f64; 3]) -> Plane {
        let change = |axis: usize| (b - a) * self.0[0][axis] + (c - a) * self.0[1][axis];
        [a, change(0), change(1)].map(|value| value as f32)
    }
}
