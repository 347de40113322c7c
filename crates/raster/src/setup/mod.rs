//! Turns primitives into the triangles that are drawn: a line is two, and so is a point.
//!
//! Most triangles need no clipping. For those, each vertex is projected once, and a first pass without branches drops all
//! that face away or miss every pixel.

mod line;
mod window;

use std::ops::Range;

pub use line::Stroke;
use window::{Corner, Projected, Window};

use crate::clip::Point;
use crate::depth_stencil::Layout;
use crate::limits::MAX_WIDTH;
use crate::share::{Head, Primitives, Records, Share};
use crate::state::*;
use crate::triangle::{Primitive, Triangle, Values, area, narrow, planes};
use crate::{Attachments, Call, Statistic};

/// The memory in which one worker sets up primitives.
#[derive(Default)]
pub struct Scratch {
    projected: Vec<Projected>,
    /// The positions of the triangles that may be seen.
    survivors: Vec<u32>,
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
    share.strokes.clear();
    if call.state.discards {
        return;
    }
    let Some(primitives) = share.streams.get(call.state.rasterized_stream as usize) else {
        return;
    };
    let stage = Stage {
        call,
        attachments,
        layout,
        vertices: &share.records,
        primitives,
    };
    let word = call.pipeline.record.viewport;
    let viewport_of = |head: &Head| word.map_or(0, |word| stage.vertices.get(head.provoking)[word]);
    let mut clipped_away = 0;
    let mut first = 0;
    while let Some(head) = primitives.heads.get(first) {
        let viewport = viewport_of(head);
        let rest = &primitives.heads[first..];
        let count = match word {
            Some(_) => rest
                .iter()
                .take_while(|head| viewport_of(head) == viewport)
                .count(),
            None => rest.len(),
        };
        let positions = first..first + count;
        first = positions.end;
        if let Some(window) = Window::new(&stage, viewport) {
            let mut setup = Setup {
                stage,
                window,
                triangles: &mut share.triangles,
                strokes: &mut share.strokes,
            };
            clipped_away += setup.primitives(positions, scratch);
        }
    }
    call.count(Statistic::CLIPPING_INVOCATIONS, primitives.len() as u64);
    call.count(
        Statistic::CLIPPING_PRIMITIVES,
        (primitives.len() - clipped_away) as u64,
    );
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

/// What all the triangles of one primitive have in common.
#[derive(Clone, Copy)]
struct Face {
    primitive: Primitive,
    layer: u16,
    is_front: bool,
    stroke: u32,
}

#[inline]
fn is_front(state: &DynamicState, area: i64) -> bool {
    match state.front_face {
        FrontFace::Clockwise => area > 0,
        FrontFace::CounterClockwise => area < 0,
    }
}

/// A mode's number has one bit for front faces and one for back faces.
#[inline]
fn is_culled(state: &DynamicState, area: i64) -> bool {
    state.cull_mode as u32 >> u32::from(!is_front(state, area)) & 1 != 0
}

fn fan(corners: &[Corner]) -> impl Iterator<Item = [Corner; 3]> {
    corners[1..]
        .windows(2)
        .map(|pair| [corners[0], pair[0], pair[1]])
}

fn snapped(corners: &[Corner; 3]) -> [[i32; 2]; 3] {
    corners.each_ref().map(Corner::snapped)
}

/// The set-up of primitives that have one viewport.
struct Setup<'a> {
    stage: Stage<'a>,
    window: Window,
    triangles: &'a mut Vec<Triangle>,
    strokes: &'a mut Vec<Stroke>,
}

impl Setup<'_> {
    /// Adds the triangles of the primitives at some positions, and tells how many of those clipping left nothing of.
    fn primitives(&mut self, positions: Range<usize>, scratch: &mut Scratch) -> usize {
        let Stage {
            call,
            vertices,
            primitives,
            ..
        } = self.stage;
        let is_usual = primitives.corners == 3
            && call.state.polygon_mode == PolygonMode::Fill
            && positions.len() == primitives.len();
        if !is_usual {
            let mut clipped_away = 0;
            for position in positions {
                clipped_away += usize::from(!self.clip_and_add(position, scratch));
            }
            return clipped_away;
        }
        scratch.projected.clear();
        let projected = vertices
            .iter()
            .map(|record| self.window.project_vertex(record));
        scratch.projected.extend(projected);
        let mut clipped_away = self.cull(scratch);
        let (triples, _) = primitives.vertices.as_chunks::<3>();
        for index in 0..scratch.survivors.len() {
            let position = scratch.survivors[index] as usize;
            let corner = |at: usize| &scratch.projected[triples[position][at] as usize];
            let [a, b, c] = [corner(0), corner(1), corner(2)];
            if a.outside | b.outside | c.outside != 0 {
                clipped_away += usize::from(!self.clip_and_add(position, scratch));
            } else if let Some(face) = self.face(position, triples[position]) {
                self.whole_triangle(face, [a, b, c]);
            }
        }
        clipped_away
    }

    /// Lists the survivors, and tells how many triangles lie wholly outside the volume.
    fn cull(&self, scratch: &mut Scratch) -> usize {
        let Scratch {
            projected,
            survivors,
            ..
        } = scratch;
        let (triples, _) = self.stage.primitives.vertices.as_chunks::<3>();
        survivors.resize(triples.len(), 0);
        let mut count = 0;
        let mut clipped_away = 0;
        for (position, triple) in (0..).zip(triples) {
            let corner = |at: usize| &projected[triple[at] as usize];
            let [a, b, c] = [corner(0), corner(1), corner(2)];
            survivors[count] = position;
            if a.outside | b.outside | c.outside != 0 {
                let is_gone = a.outside & b.outside & c.outside & !Projected::DOUBTFUL != 0;
                clipped_away += usize::from(is_gone);
                count += usize::from(!is_gone);
                continue;
            }
            let corners = [a.snapped, b.snapped, c.snapped];
            let area = area(corners);
            let is_kept = (area != 0) & !is_culled(self.stage.call.state, area);
            count += usize::from(is_kept & self.window.shows(corners));
        }
        survivors.truncate(count);
        clipped_away
    }

    /// `None` if the framebuffer lacks the primitive's layer.
    #[inline(always)]
    fn face(&self, position: usize, vertices: [u32; 3]) -> Option<Face> {
        let Stage {
            call, attachments, ..
        } = self.stage;
        let record = &call.pipeline.record;
        let Head { id, provoking, .. } = self.stage.primitives.heads[position];
        let output = |word: usize| self.stage.vertices.get(provoking)[word];
        let layer = match attachments.view_mask {
            0 => record.layer.map_or(0, output),
            _ => call.view,
        };
        (layer < attachments.layer_count()).then(|| Face {
            primitive: Primitive {
                vertices,
                provoking,
                id: record.primitive_id.map_or(id, output),
            },
            layer: layer as u16,
            is_front: true,
            stroke: 0,
        })
    }

    /// One that has survived, and needs no clipping.
    #[inline(always)]
    fn whole_triangle(&mut self, mut face: Face, [a, b, c]: [&Projected; 3]) {
        let state = self.stage.call.state;
        let corners = [a.snapped, b.snapped, c.snapped];
        let values = [
            Values::from_array([a.depth, a.inverse_w, 0.0, 0.0]),
            Values::from_array([b.depth, b.inverse_w, b.inverse_w, 0.0]),
            Values::from_array([c.depth, c.inverse_w, 0.0, c.inverse_w]),
        ];
        let mut planes = planes(corners, values);
        if let Some(bias) = &state.depth.bias {
            let deepest = a.depth.abs().max(b.depth.abs()).max(c.depth.abs());
            planes[0] += self.depth_offset(bias, &planes, deepest);
        }
        face.is_front = is_front(state, area(corners));
        self.push(face, corners, planes);
    }

    /// Adds any primitive, and says whether clipping left anything of it.
    #[inline(never)]
    fn clip_and_add(&mut self, position: usize, scratch: &mut Scratch) -> bool {
        let Scratch {
            points, corners, ..
        } = scratch;
        let primitives = self.stage.primitives;
        let count = primitives.corners;
        let given = primitives.vertices_of(position);
        let vertices = [given[0], given[count / 2], given[count - 1]];
        let records = vertices.map(|vertex| self.stage.vertices.get(vertex));
        self.window.volume.clip(&records[..count], points);
        let project =
            |&Point { position, weights }| self.window.project(position, [weights[1], weights[2]]);
        corners.clear();
        corners.extend(points.iter().map_while(project));
        if let Some(face) = self.face(position, vertices)
            && corners.len() == points.len()
        {
            match (count, &mut corners[..]) {
                (1, &mut [centre]) => self.point(face, centre),
                (2, &mut [from, to]) => {
                    self.line(face, [from, to], primitives.heads[position].is_joined)
                }
                (3, corners @ [_, _, _, ..]) => self.polygon(face, corners),
                _ => {}
            }
        }
        points.len() >= count
    }

    fn polygon(&mut self, mut face: Face, corners: &mut [Corner]) {
        let state = self.stage.call.state;
        let whole_area: i64 = fan(corners).map(|part| area(snapped(&part))).sum();
        if is_culled(state, whole_area) {
            return;
        }
        face.is_front = is_front(state, whole_area);
        if let Some(bias) = &state.depth.bias {
            let parts = fan(corners).filter(|part| area(snapped(part)) != 0);
            let largest = parts.max_by_key(|part| area(snapped(part)).abs());
            let planes =
                largest.map(|part| planes(snapped(&part), part.map(|corner| corner.values)));
            let depths = corners
                .iter()
                .map(|corner| corner.values.to_array()[0].abs());
            let offset = self.depth_offset(
                bias,
                &planes.unwrap_or_default(),
                depths.fold(0.0, f64::max),
            );
            for corner in corners.iter_mut() {
                corner.values += offset;
            }
        }
        match state.polygon_mode {
            PolygonMode::Fill => self.fill(face, corners),
            PolygonMode::Line => {
                for (index, &from) in corners.iter().enumerate() {
                    self.line(
                        face,
                        [from, corners[(index + 1) % corners.len()]],
                        index > 0,
                    );
                }
            }
            PolygonMode::Point => {
                for &centre in corners.iter() {
                    self.point(face, centre);
                }
            }
        }
    }

    /// What a bias adds to the values.
    #[inline]
    fn depth_offset(&self, bias: &DepthBias, planes: &[Values; 3], deepest: f64) -> Values {
        let steepness = |axis: usize| planes[1 + axis].to_array()[0].abs() as f32;
        let layout = self.stage.layout;
        let unit = layout.map_or(0.0, |layout| layout.bias_unit(bias, deepest as f32));
        let mut offset = steepness(0).max(steepness(1)) * bias.slope + unit * bias.constant;
        if bias.clamp > 0.0 {
            offset = offset.min(bias.clamp);
        } else if bias.clamp < 0.0 {
            offset = offset.max(bias.clamp);
        }
        Values::from_array([offset.into(), 0.0, 0.0, 0.0])
    }

    fn line(&mut self, mut face: Face, ends: [Corner; 2], is_joined: bool) {
        let state = self.stage.call.state;
        let Some((corners, stroke)) = line::outline(state, ends, is_joined) else {
            return;
        };
        if state.line_stipple.is_some() || state.line_mode == LineMode::Smooth {
            face.stroke = self.strokes.len() as u32;
            self.strokes.push(stroke);
        }
        self.fill(face, &corners);
    }

    /// A point, or a corner of a polygon.
    fn point(&mut self, face: Face, centre: Corner) {
        let [depth, inverse_w, second, third] = centre.values.to_array();
        let mut size = 1.0;
        if let Some(word) = self.stage.call.pipeline.record.point_size {
            let size_of = |vertex| f64::from(f32::from_bits(self.stage.vertices.get(vertex)[word]));
            let [a, b, c] = face.primitive.vertices.map(size_of);
            size = a;
            if second != 0.0 || third != 0.0 {
                size += ((b - a) * second + (c - a) * third) / inverse_w;
            }
        }
        let size = size.clamp(1.0, MAX_WIDTH);
        let corner = |at: [f64; 2]| {
            let mut corner = centre.moved(at.map(|at| (at - 0.5) * size));
            if self.stage.primitives.corners == 1 {
                corner.values =
                    Values::from_array([depth, inverse_w, at[0] * inverse_w, at[1] * inverse_w]);
            }
            corner
        };
        let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(corner);
        if !size.is_nan() {
            self.fill(face, &corners);
        }
    }

    fn fill(&mut self, face: Face, outline: &[Corner]) {
        for part in fan(outline) {
            let corners = snapped(&part);
            if self.window.shows(corners) && area(corners) != 0 {
                self.push(
                    face,
                    corners,
                    planes(corners, part.map(|corner| corner.values)),
                );
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, face: Face, corners @ [a, b, c]: [[i32; 2]; 3], planes: [Values; 3]) {
        let (bounds, is_cut) = self.window.bounds(corners);
        self.triangles.push(Triangle {
            planes: [narrow(planes[0]), narrow(planes[1]), narrow(planes[2])],
            corners: if area(corners) > 0 {
                corners
            } else {
                [a, c, b]
            },
            bounds,
            primitive: face.primitive,
            layer: face.layer,
            viewport: self.window.index,
            is_front: face.is_front,
            is_cut,
            stroke: face.stroke,
        });
    }
}
